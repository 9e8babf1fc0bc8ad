"""`mass analyze` and `mass list`."""

import sys
from functools import partial
from typing import Annotated, Any

from typer import Option

from mass.cli.console import announcing_compilation, show
from mass.cli.options import FormatOption, Mazes, as_wrong_call, with_flags
from mass.measures.options import ANALYSING, Measuring
from mass.utils.options import Keywords, Parallel


@with_flags(Parallel, *ANALYSING)
def analyze(
    options: Keywords,
    mazes: Mazes,
    format: FormatOption = "table",
    locations: Annotated[
        bool | None,
        Option(
            "--locations/--no-locations",
            help="Say where each look-alike cell is. By default, if there are at most 10,000.",
        ),
    ] = None,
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
    with as_wrong_call():
        measuring = Measuring.among(options)
    import mass
    from mass.cli.batch import Batch
    from mass.measures.analysis import profile_of
    from mass.problem.problem import MazeProblem, Problem

    batch = Batch(mazes, options)
    in_full = format == "table" and len(batch.sources) == 1
    listed = locations if in_full or format == "json" else False

    def measure(problem: Problem) -> tuple[mass.Maze | None, Any]:
        drawn = problem.maze if in_full and isinstance(problem, MazeProblem) else None
        return drawn, profile_of(problem, measuring, listed)

    threads = measuring.useful_threads(Parallel.among(options).jobs)
    with announcing_compilation():
        results = list(batch.map(measure, "Analysing", threads))
    if results and in_full:
        from mass.show.terminal import pomdp_view, profile_view

        [(maze, profile)] = results
        show(partial(profile_view, maze, profile) if maze else lambda _: pomdp_view(profile))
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
