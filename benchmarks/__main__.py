"""Run the benchmarks named on the command line, or all of them."""

import sys
from importlib import import_module

from benchmarks.measuring import Result

SUITES = (
    "q_learning",
    "analysis",
    "rendering",
    "environments",
    "generation",
    "agentp",
    "classifiers",
    "cartographer",
)


def main() -> None:
    for suite in sys.argv[1:] or SUITES:
        if suite not in SUITES:
            sys.exit(f"no benchmark {suite!r}; there are {', '.join(SUITES)}")
        print(suite)
        result: Result
        for result in import_module(f"benchmarks.{suite}").run():
            print(f"  {result}", flush=True)


main()
