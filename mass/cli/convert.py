"""`mass convert`."""

import sys
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from mass.cli.console import complain, note
from mass.cli.options import DIALECT_NAMES, MAZE_HELP, Force, Reading, known_dialect, reads_mazes


@reads_mazes
def convert(
    reading: Reading,
    maze: Annotated[str, Argument(metavar="MAZE", help=MAZE_HELP)],
    output: Annotated[
        Path, Option("--output", "-o", metavar="FILE", help="Where to write; - prints the text.")
    ],
    to: Annotated[
        str | None,
        Option(
            metavar="DIALECT",
            callback=known_dialect,
            help=f"One of {DIALECT_NAMES}. By default native, or as the extension implies.",
        ),
    ] = None,
    force: Force = False,
) -> None:
    """Rewrite a maze in another dialect, or as a bitmap."""
    import mass
    from mass.maze.formats.writer import encode
    from mass.maze.sources import label
    from mass.reporting.figures import reading as read_as

    read = mass.load(maze, **reading)
    if str(output) == "-":
        data, notes = encode(read, to, "")
        sys.stdout.buffer.write(data)
    else:
        notes = mass.save(read, output, to, force=force)
    complain(f"{label(maze)}: read as {read_as(read.dialect, read.toroidal, read.moves)}")
    note(label(maze), read.notes)
    note(str(output), notes)
