"""What the user says about a file, over and above what the file says."""

from collections.abc import Sequence
from typing import TypedDict, cast

import numpy as np

from mass.errors import MazeError, suggestion
from mass.maze.cells import Cell
from mass.maze.formats.dialects import dialect_named


class ReadOptions(TypedDict, total=False):
    """The keywords of `mass.load` and `mass.parse`. None leaves the choice to the file."""

    dialect: str | None
    wall: str | None
    empty: str | None
    food: str | None
    goal: Cell | Sequence[Cell] | None
    toroidal: bool | None
    moves: int | None
    sensor: str | int | None


def check_options(options: ReadOptions) -> None:
    known = ReadOptions.__annotations__
    for key in options.keys() - known:
        raise TypeError(f"unexpected keyword argument {key!r}{suggestion(key, known)}")
    if dialect := options.get("dialect"):
        dialect_named(dialect)


def goals(options: ReadOptions) -> list[Cell]:
    goal = options.get("goal")
    if goal is None or not len(goal):
        return []
    cells = np.atleast_2d(np.asarray(goal))
    if cells.shape[1:] != (2,) or cells.dtype.kind not in "iu":
        raise MazeError(f"a goal is (row, column), not {goal!r}")
    return cast(list[Cell], [tuple(cell) for cell in cells.tolist()])


def named_symbols(options: ReadOptions) -> str:
    return (options.get("wall") or "") + (options.get("empty") or "") + (options.get("food") or "")
