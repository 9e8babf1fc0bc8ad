"""`mass analyze` and `mass list`."""

import sys
from functools import partial
from typing import Annotated, Any

from typer import Option

from mass.cli.console import announcing_compilation, show
from mass.cli.options import FormatOption, Jobs, Mazes, Measuring, measures_mazes
from mass.cli.reading import Reading, reads_mazes


@reads_mazes
@measures_mazes
def analyze(
    measuring: Measuring,
    reading: Reading,
    mazes: Mazes,
    format: FormatOption = "table",
    locations: Annotated[
        bool | None,
        Option(
            "--locations/--no-locations",
            help="Say where each look-alike cell is. By default, if there are at most 10,000.",
        ),
    ] = None,
    jobs: Jobs = 1,
) -> None:
    """Measure how hard mazes and POMDPs are.

    It finds the cells that look alike (aliasing), and the fewest steps to food with memory and
    without. One maze is drawn and explained, and several give a table.

    \b
    Examples:
      mass analyze woods101
      mass analyze woods102 --memory
      mass analyze maze7 maze10 --quick --format csv
    """
    import mass
    from mass.cli.batch import Batch
    from mass.measures.analysis import useful_threads
    from mass.problem.sources import Subject

    batch = Batch(mazes, reading, takes_pomdps=True)
    in_full = format == "table" and len(batch.sources) == 1
    listed = locations if in_full or format == "json" else False

    def measure(maze: Subject) -> tuple[Subject | None, Any]:
        return maze if in_full else None, mass.analyze(maze, locations=listed, **measuring)

    with announcing_compilation():
        results = list(batch.map(measure, "Analysing", useful_threads(jobs, measuring)))
    if results and (maze := results[0][0]):
        from mass.show.terminal import pomdp_view, profile_view

        profile = results[0][1]
        if isinstance(maze, mass.Maze):
            show(partial(profile_view, maze, profile))
        else:
            show(lambda _: pomdp_view(profile))
    elif results:
        sys.stdout.write(mass.tabulate([profile for _, profile in results], format))
    batch.finish()


def list_mazes(format: FormatOption = "table") -> None:
    """List the built-in mazes, with their classes and sources.

    \b
    Example:
      mass list
    """
    import mass
    from mass.maze.sources import load_builtin
    from mass.show.tables.profiles import catalogue

    mazes = (load_builtin(name, {}) for name in mass.builtin_names())
    with announcing_compilation():
        profiles = [mass.analyze(maze, quick=True, locations=False) for maze in mazes]
    sys.stdout.write(catalogue(profiles, format))
