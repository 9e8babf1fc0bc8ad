"""`mass analyze` and `mass list`."""

import sys
from functools import partial
from typing import Annotated

from typer import Argument, BadParameter, Option

from mass.cli.console import announcing_compilation, show
from mass.cli.options import (
    MAZES_HELP,
    FormatOption,
    Jobs,
    ReachableOnly,
    Reading,
    Seed,
    reads_mazes,
)
from mass.errors import MazeError
from mass.settings import ALPHA, GAMMA, Q_RUNS, check_settings


@reads_mazes
def analyze(
    reading: Reading,
    mazes: Annotated[list[str], Argument(metavar="MAZE", help=MAZES_HELP)],
    format: FormatOption = "table",
    quick: Annotated[
        bool, Option("--quick", help="Only the physical measures and aliasing.")
    ] = False,
    reachable_only: ReachableOnly = False,
    locations: Annotated[
        bool | None,
        Option(
            "--locations/--no-locations",
            help="List each aliasing cell. By default, where there are up to 10,000.",
        ),
    ] = None,
    q_runs: Annotated[int, Option(metavar="N", help="Q-learning runs; 0 for none.")] = Q_RUNS,
    alpha: Annotated[float, Option(metavar="X", help="Q-learning's rate.")] = ALPHA,
    gamma: Annotated[float, Option(metavar="X", help="Q-learning's discount.")] = GAMMA,
    effort: Annotated[float, Option(metavar="X", help="Multiplies the work budgets.")] = 1,
    seed: Seed = 0,
    jobs: Jobs = 1,
) -> None:
    """Measure how hard mazes are."""
    try:
        check_settings(seed, q_runs, alpha, gamma, effort)
    except MazeError as error:
        raise BadParameter(str(error)) from None

    import mass
    from mass.cli.batch import Batch

    batch = Batch(mazes, reading)
    in_full = format == "table" and len(batch.sources) == 1

    def measure(maze: mass.Maze) -> tuple[mass.Maze | None, mass.Profile]:
        return maze if in_full else None, mass.analyze(
            maze,
            quick=quick,
            reachable_only=reachable_only,
            locations=locations if in_full or format == "json" else False,
            seed=seed,
            q_runs=q_runs,
            alpha=alpha,
            gamma=gamma,
            effort=effort,
        )

    with announcing_compilation():
        results = list(batch.map(measure, "Analysing", jobs))
    if results and (maze := results[0][0]):
        from mass.reporting.terminal import profile_view

        show(partial(profile_view, maze, results[0][1]))
    elif results:
        sys.stdout.write(mass.tabulate([profile for _, profile in results], format))
    batch.finish()


def list_mazes(format: FormatOption = "table") -> None:
    """Show the built-in mazes, with their classes and sources."""
    import mass
    from mass.maze.sources import load_builtin
    from mass.reporting.profiles import catalogue

    mazes = (load_builtin(name, {}) for name in mass.builtin_names())
    with announcing_compilation():
        profiles = [mass.analyze(maze, quick=True, locations=False) for maze in mazes]
    sys.stdout.write(catalogue(profiles, format))
