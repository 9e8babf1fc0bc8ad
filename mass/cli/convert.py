"""`mass convert`."""

import sys
from pathlib import Path
from typing import Annotated

from typer import Option

from mass.cli.console import note, say_how_read
from mass.cli.options import LOADING, Force, OneMaze, as_wrong_call, with_flags
from mass.problem.reading import DIALECT_NAMES, known_dialect
from mass.utils.escaping import printable
from mass.utils.options import Keywords


@with_flags(*LOADING)
def convert(
    options: Keywords,
    maze: OneMaze,
    output: Annotated[
        Path, Option("--output", "-o", metavar="FILE", help="The file to write, or - to print it.")
    ],
    to: Annotated[
        str | None,
        Option(
            metavar="DIALECT",
            help=f"One of {DIALECT_NAMES}. By default native, or as the extension implies.",
        ),
    ] = None,
    force: Force = False,
) -> None:
    """Rewrite a maze in another program's format, or as a bitmap.

    \b
    Examples:
      mass convert maze4 --to xcsf -o maze4.txt
      mass convert woods2 -o woods2.png
    """
    import mass
    from mass.maze.sources import label, load
    from mass.maze.write import encode

    with as_wrong_call("--to"):
        to = to and known_dialect("to", to)
    read = load(maze, **options)
    if str(output) == "-":
        data, notes = encode(read, to, "")
        if sys.stdout.isatty():  # A name could hold escape codes. A file or a pipe keeps them.
            data = "\n".join(map(printable, data.decode().split("\n"))).encode()
        sys.stdout.buffer.write(data)
    else:
        notes = mass.save(read, output, to, force=force)
    say_how_read(label(maze), read)
    note(str(output), notes)
