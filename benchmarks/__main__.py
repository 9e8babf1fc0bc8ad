"""Run the benchmarks named on the command line, or all of them.

`solver FOLDER` runs that benchmark on the POMDP files in a folder.
"""

import sys
from importlib import import_module
from pathlib import Path

from benchmarks.measuring import Line, Result

SUITES = (
    "first_use",
    "q_learning",
    "analysis",
    "optima",
    "solver",
    "models",
    "controllers",
    "rendering",
    "environments",
    "set_environments",
    "generation",
    "bits",
    "agentp",
    "classifiers",
    "anticipatory",
    "xcs",
    "cartographer",
    "noisy_cartographer",
    "experiments",
    "counterexamples",
    "scaling",
)


def main() -> None:
    suites = sys.argv[1:] or SUITES
    arguments = {}
    if len(suites) > 1 and suites[-2] == "solver" and suites[-1] not in SUITES:
        if not (folder := Path(suites.pop())).is_dir():
            sys.exit(f"no folder or benchmark {str(folder)!r}")
        arguments["solver"] = [folder]
    if unknown := [suite for suite in suites if suite not in SUITES]:
        sys.exit(f"no benchmark {unknown[0]!r}; there are {', '.join(SUITES)}")
    verdicts: list[tuple[str, bool]] = []
    for suite in suites:
        print(suite)
        result: Result | Line
        for result in import_module(f"benchmarks.{suite}").run(*arguments.get(suite, ())):
            print(f"  {result}", flush=True)
            if result.is_met is not None:
                verdicts.append((suite, result.is_met))
    missed = [suite for suite, met in verdicts if not met]
    where = f"; missed in {', '.join(dict.fromkeys(missed))}" if missed else ""
    print(f"{len(verdicts) - len(missed)} of {len(verdicts)} targets met{where}")


main()
