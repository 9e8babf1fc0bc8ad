"""`mass export`."""

from pathlib import Path
from typing import Annotated, Literal

from typer import BadParameter, Option

from mass.cli.console import announcing_compilation, say_how_read
from mass.cli.options import DetectorNoise, EffectorNoise, Force, OneMaze, ReachableOnly, SlipOption
from mass.cli.reading import Reading, reads_mazes
from mass.defaults import DISCOUNT, Export


@reads_mazes
def export(
    reading: Reading,
    maze: OneMaze,
    output: Annotated[
        Path,
        Option("--output", "-o", metavar="FILE", help="A .csv, .npz, .graphml or .POMDP to write."),
    ],
    to: Annotated[
        Export | None,
        Option(case_sensitive=False, help="What to write. By default, as the extension implies."),
    ] = None,
    by: Annotated[
        Literal["percept", "cell"],
        Option(help="Whether transitions are between percepts or between cells."),
    ] = "percept",
    discount: Annotated[float, Option(metavar="X", help="The POMDP's discount.")] = DISCOUNT,
    first_look: Annotated[
        bool, Option("--first-look", help="Begin the POMDP with a free step that shows a percept.")
    ] = False,
    effector_noise: EffectorNoise = 0,
    detector_noise: DetectorNoise = 0,
    slip: SlipOption = "any",
    reachable_only: ReachableOnly = False,
    force: Force = False,
) -> None:
    """Write a maze as a transition matrix, a graph or a POMDP.

    \b
    Examples:
      mass export maze10 -o maze10.POMDP
      mass export maze10 --by cell -o maze10.csv
    """
    if not 0 < discount <= 1:
        raise BadParameter("must be above 0 and at most 1", param_hint="--discount")
    import mass
    from mass.exporting.export import choose_format
    from mass.maze.sources import label, load

    choose_format(output, to)
    read = load(maze, **reading)
    with announcing_compilation():
        mass.export(
            read,
            output,
            to,
            by=by,
            discount=discount,
            first_look=first_look,
            effector_noise=effector_noise,
            detector_noise=detector_noise,
            slip=slip,
            reachable_only=reachable_only,
            force=force,
        )
    say_how_read(label(maze), read)
