"""`mass reproduce`."""

import time
from pathlib import Path
from typing import Annotated, Final

from typer import Argument, Option

from mass.cli.console import announcing_compilation, complain, saying_how_to_resume, with_progress
from mass.cli.options import as_wrong_call, with_flags
from mass.utils.options import Keywords, Parallel, Seeded

_USUAL_JOBS: Final = 8  # by default, since each takes some 250 MB


_JOBS = Parallel.declared()["jobs"]._replace(default=f"all, up to {_USUAL_JOBS}")


@with_flags(Seeded, {"jobs": _JOBS})
def reproduce(
    options: Keywords,
    output: Annotated[
        Path, Option("--output", "-o", metavar="DIR", help="Write the pages here, and resume.")
    ],
    tables: Annotated[
        list[str] | None,
        Argument(
            metavar="[TABLE...]",
            help="Such as table7, figure12 or reading; agentp or alcs for a whole paper; "
            "leaderboard, anticipatory, baselines, published-mazes, memory or all. "
            "[default: both papers]",
        ),
    ] = None,
    runs: Annotated[
        int | None,
        Option(min=2, max=1000, metavar="N", help="Of each learner. [default: 50, or 20 or 10]"),
    ] = None,
    force: Annotated[
        bool, Option("--force", help="Start again, replacing what MASS wrote.")
    ] = False,
) -> None:
    """Reproduce published tables and figures, beside the originals.

    The two papers are Zatuchna and Bagnall's on AgentP (2009), and Kozlowski and Unold's on
    anticipatory classifier systems (2022).

    \b
    Example:
      mass reproduce table9 -o papers
    """
    from mass.papers import folder
    from mass.papers.catalogue import choose
    from mass.papers.studies import Studies
    from mass.utils.parallel import usable_cores

    with as_wrong_call():
        items = choose(tables or ())
    studies = Studies(
        output,
        lambda study: lambda finished, total: with_progress(finished, total, f"Running {study}"),
        seed=Seeded.among(options).seed,
        runs=runs,
        jobs=options.get("jobs") or min(usable_cores(), _USUAL_JOBS),
        force=force,
    )
    began = time.perf_counter()
    with announcing_compilation(), saying_how_to_resume(output, force):
        for item in folder.reproduce(items, studies):
            agree, differ = folder.verdicts(output, item)
            tally = f": {agree} agree, {differ} differ" if item.paper else ""
            print(f"{output / item.name}.md{tally}", flush=True)
    complain(f"done in {time.perf_counter() - began:.0f} s; start at {output / 'README.md'}")
