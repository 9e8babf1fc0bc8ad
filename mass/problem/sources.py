"""`mass.load`, which reads POMDP files as well as mazes."""

from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Unpack

from mass.errors import MazeError, blaming
from mass.maze.maze import Maze
from mass.maze.read.foreign import POMDPTextError
from mass.maze.read.options import ReadOptions, check_options
from mass.maze.sources import Source, label, opened, read_source
from mass.pomdp.cassandra.reader import parse_pomdp, read_pomdp
from mass.pomdp.named import POMDPModel

Subject = Maze | POMDPModel
POMDP_SUFFIXES = (".pomdp", ".mdp")


def load(source: Source, **options: Unpack[ReadOptions]) -> Subject:
    """Read a maze or a POMDP.

    Args:
        source: A path, a built-in name, or "-" for standard input. A file that exists comes before
            a built-in maze of the same name.
        **options: For mazes only. Each overrules what the file says.
            dialect: The file's format, if it is not recognised.
            wall, empty, food: Their symbols or, in a picture, their colours.
            goal: A (row, column), or several, to put the food on.
            cells: The size of the grid in a picture, as "9x7" or (9, 7).
            toroidal: Whether the edges wrap.
            moves: 8, or 4 without the diagonals.
            corners: "cut", or "blocked" if a diagonal move needs both cells beside it free.
            sensor: What the agent sees: "8", "4", "radius:2", "walls", or such as "N,E,SW".
            starts: Where trials begin: a (row, column), several, "marked" or "all".

    Raises:
        MazeError: If the file cannot be read, or could be read in more than one way.

    >>> import mass
    >>> mass.load("Woods101")
    <Maze 'woods101': 7×5, flat, 8 moves>
    """
    check_options(options)
    path, text = Path(source), None
    with blaming(label(source)):
        if path.suffix.lower() not in POMDP_SUFFIXES:
            try:
                return read_source(source, options)
            except POMDPTextError as error:
                text = error.text
        if given := [key for key, value in options.items() if value not in (None, [], ())]:
            raise MazeError(f"is a POMDP model, and {given[0]} is an option for mazes")
        if text is not None:
            return parse_pomdp(text, "stdin" if source == "-" else path.stem)
        with path.open("rb") as stream:
            return read_pomdp(stream, path.stem)


def as_subject(subject: Subject | Source) -> Subject:
    return subject if isinstance(subject, Subject) else load(subject)


def as_subjects(subjects: Subject | Source | Iterable[Subject | Source]) -> Iterator[Subject]:
    """Mazes and POMDPs from whatever a caller has: one or many, loaded or not, folders too."""
    return map(as_subject, opened(subjects, POMDP_SUFFIXES))
