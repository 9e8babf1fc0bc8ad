"""`mass export`."""

from pathlib import Path
from typing import Annotated

from typer import Option

from mass.cli.console import announcing_compilation, say_how_read
from mass.cli.options import Force, OneMaze, as_wrong_call, with_flags
from mass.defaults import Export
from mass.exporting.options import EXPORTING, checked_for
from mass.problem.reading import Reading
from mass.utils.options import Keywords


@with_flags(*EXPORTING)
def export(
    options: Keywords,
    maze: OneMaze,
    output: Annotated[
        Path,
        Option("--output", "-o", metavar="FILE", help="A .csv, .npz, .graphml or .POMDP to write."),
    ],
    to: Annotated[
        Export | None,
        Option(case_sensitive=False, help="What to write. By default, as the extension implies."),
    ] = None,
    force: Force = False,
) -> None:
    """Write a maze as a transition matrix, a graph or a POMDP.

    \b
    Examples:
      mass export maze10 -o maze10.POMDP
      mass export maze10 --by cell -o maze10.csv
    """
    import mass
    from mass.exporting.export import choose_format
    from mass.maze.sources import label, load
    from mass.problem.sources import read_options

    to, _ = choose_format(output, to)
    with as_wrong_call():
        checked_for(to, options)
    read = load(maze, **read_options(options))
    rest = {name: value for name, value in options.items() if name not in Reading.declared()}
    with announcing_compilation():
        mass.export(read, output, to, force=force, **rest)
    say_how_read(label(maze), read)
