"""`mass report`."""

from pathlib import Path
from typing import Annotated

from typer import Option

from mass.cli.console import announcing_compilation
from mass.cli.options import Force, Jobs, Mazes, Measuring, measures_mazes
from mass.cli.reading import Reading, reads_mazes


@reads_mazes
@measures_mazes
def report(
    measuring: Measuring,
    reading: Reading,
    mazes: Mazes,
    output: Annotated[Path, Option("--output", "-o", metavar="FILE", help="The .html to write.")],
    force: Force = False,
    jobs: Jobs = 1,
) -> None:
    """Write a web page about mazes, a POMDP or stored results.

    The page is one file, and works offline.

    \b
    Example:
      mass report woods102 -o woods102.html
    """
    from mass.cli.batch import Batch
    from mass.measures.analysis import useful_threads
    from mass.show.pages.report import check_report_path, entry_of, write_report
    from mass.show.pages.results import results_among, write_results

    check_report_path(output, force)
    if results := results_among(mazes):
        write_results(results, output, force)
        return
    batch, threads = Batch(mazes, reading, takes_pomdps=True), useful_threads(jobs, measuring)
    with announcing_compilation():
        entries = list(batch.map(lambda maze: entry_of(maze, **measuring), "Analysing", threads))
        paths = (source for source in batch.sources if source not in batch.refusals)
        entries = [entry._replace(path=path) for entry, path in zip(entries, paths, strict=True)]
        if entries:
            write_report(entries, output, force, list(batch.refusals.values()))
    batch.finish()
