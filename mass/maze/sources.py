"""Where mazes come from: files, folders, standard input and the built-in catalogue."""

import re
import sys
from collections.abc import Collection, Iterable, Iterator
from importlib.resources import files
from os import PathLike, fspath
from pathlib import Path
from typing import Any, Unpack

from mass.errors import MazeError, blaming, suggestion
from mass.maze.maze import Maze
from mass.maze.read.draft import ReadOptions
from mass.maze.read.reader import read
from mass.maze.read.refusals import AdviceError
from mass.maze.write import BITMAP_SUFFIXES, TEXT_SUFFIXES

Source = str | PathLike[str]

_GRID_SUFFIXES = (*TEXT_SUFFIXES, ".lay", ".npy", ".xlsx")
_SUFFIXES = {*_GRID_SUFFIXES, *BITMAP_SUFFIXES, ".pbm", ".pgm", ".jpg", ".jpeg", ".webp"}
_NEVER_MAZES = re.compile(r"[._~].*|(readme|licen[cs]e|manifest|recipe)(\.\w+)?", re.IGNORECASE)


def load(source: Source, **options: Unpack[ReadOptions]) -> Maze:
    """A maze, and never a POMDP. The options have been parsed already."""
    with blaming(label(source)):
        return read_source(source, options)


def read_source(source: Source, options: ReadOptions) -> Maze:
    """Read a file, standard input or a built-in maze. The caller adds its name to any error."""
    name = fspath(source)
    path = Path(source)
    if name == "-":
        return read(sys.stdin.buffer, "stdin", options)
    if path.exists() and not path.is_dir():
        with path.open("rb") as stream:
            try:
                return read(stream, path.stem, options)
            except AdviceError as error:
                raise error.with_command(name) from None
    if name.lower() in builtin_names():
        return load_builtin(name.lower(), options)
    if name and path.is_dir():
        raise MazeError("is a folder, and one maze is needed here")
    hint = suggestion(path.stem if path.suffix in _SUFFIXES else name, builtin_names())
    raise MazeError(f"no such file or built-in maze{hint or '; mass list names those'}")


def opened(sources: Any, or_else: Collection[str] = ()) -> Iterator[Any]:
    """One source or many, with each folder replaced by its files, as `maze_files` finds them."""
    for each in (
        [sources] if isinstance(sources, str) or not isinstance(sources, Iterable) else sources
    ):
        if each and isinstance(each, str | PathLike) and Path(each).is_dir():
            with blaming(label(each)):
                paths, _ = maze_files(Path(each), or_else)
            yield from paths
        else:
            yield each


def load_builtin(name: str, options: ReadOptions) -> Maze:
    with (files("mass.mazes") / f"{name}.txt").open("rb") as stream:
        return read(stream, name, options)  # type: ignore[arg-type]


def builtin_names() -> list[str]:
    """The names of the published mazes that come with MASS, in order: maze7 before maze10.

    >>> import mass
    >>> mass.builtin_names()[:3]
    ['cassandra4x4', 'e1', 'e2']
    """
    names = (entry.name for entry in files("mass.mazes").iterdir())
    return sorted((name[:-4] for name in names if name.endswith(".txt")), key=_natural_order)


def label(source: Source) -> str:
    """How messages name a source."""
    return "standard input" if source == "-" else fspath(source)


def maze_files(folder: Path, or_else: Collection[str] = ()) -> tuple[list[Path], list[Path]]:
    """A folder's maze files, known by their extensions, and the other files that it holds.

    `or_else` has the extensions to take from a folder with no mazes.
    """
    paths = [path for path in sorted(folder.iterdir()) if not _NEVER_MAZES.fullmatch(path.name)]
    paths = sorted(filter(Path.is_file, paths), key=lambda path: _natural_order(path.stem))
    for suffixes in (_SUFFIXES, or_else):
        if found := [path for path in paths if path.suffix.lower() in suffixes]:
            return found, [path for path in paths if path.suffix.lower() not in suffixes]
    raise MazeError(f"no maze files in this folder ({', '.join(_GRID_SUFFIXES)} or images)")


def _natural_order(name: str) -> list[str]:
    """A key that puts maze7 before maze10."""
    return [part.zfill(20) if part.isdigit() else part for part in re.split(r"(\d+)", name.lower())]
