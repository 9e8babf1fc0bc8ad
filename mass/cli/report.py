"""`mass report`."""

from pathlib import Path
from typing import Annotated

from typer import Option

from mass.cli.console import announcing_compilation
from mass.cli.options import Force, Mazes, as_wrong_call, with_flags
from mass.measures.options import ANALYSING, Measuring
from mass.utils.options import Keywords, Parallel


@with_flags(Parallel, *ANALYSING)
def report(
    options: Keywords,
    mazes: Mazes,
    output: Annotated[Path, Option("--output", "-o", metavar="FILE", help="The .html to write.")],
    force: Force = False,
) -> None:
    """Write a web page about mazes, a POMDP or stored results.

    The page is one file, and works offline.

    \b
    Example:
      mass report woods102 -o woods102.html
    """
    with as_wrong_call():
        measuring = Measuring.among(options)
    from mass.cli.batch import Batch
    from mass.show.pages.report import check_report_path, check_unmeasured, entry_of, write_report
    from mass.show.pages.results import results_among, write_results

    check_report_path(output, force)
    if results := results_among(mazes):
        with as_wrong_call():
            check_unmeasured(options)
        write_results(results, output, force)
        return
    batch = Batch(mazes, options)
    threads = measuring.useful_threads(Parallel.among(options).jobs)
    with announcing_compilation():
        entries = list(
            batch.map(lambda problem: entry_of(problem, measuring), "Analysing", threads)
        )
        paths = (source for source in batch.sources if source not in batch.refusals)
        entries = [entry._replace(path=path) for entry, path in zip(entries, paths, strict=True)]
        if entries:
            write_report(entries, output, force, list(batch.refusals.values()))
    batch.finish()
