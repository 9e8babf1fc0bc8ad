"""What the user says about a file, over and above what the file says."""

import re
import shlex
from collections.abc import Callable, Mapping, Sequence
from typing import Any, TypedDict

from mass.errors import MazeError, suggestion
from mass.maze.cells import EMPTY, FOOD, SECOND_FOOD, SECOND_WALL, WALL, Cell, as_cells, check_size
from mass.maze.read.dialects import dialect_named

_LIST = re.compile(r"[-\w]\w,.|.,[-#\w]\w")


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
    starts: Cell | Sequence[Cell] | str | None  # or "marked", or "all"
    corners: str | None
    cells: str | tuple[int, int] | None  # "9x7", or (width, height)


def check_options(options: ReadOptions) -> None:
    known = ReadOptions.__annotations__
    for key in options.keys() - known:
        raise TypeError(f"unexpected keyword argument {key!r}{suggestion(key, known)}")
    if dialect := options.get("dialect"):
        dialect_named(dialect)
    grid_shape(options)


def goals(options: ReadOptions) -> list[Cell]:
    goal = options.get("goal")
    return [] if goal is None else as_cells(goal, "a goal")


def named_symbols(options: ReadOptions) -> str:
    """The characters of --wall, --empty and --food, less the commas between longer symbols."""
    texts = [options.get("wall") or "", options.get("empty") or "", options.get("food") or ""]
    return "".join(each.replace(",", "") if _LIST.search(each) else each for each in texts)


def named_kinds(options: ReadOptions, split: Callable[[str], list[str]]) -> dict[str, int]:
    """The kind of each symbol or colour that --wall, --empty and --food name."""
    walls, floors, foods = (
        split(text) if text else []
        for text in (options.get("wall"), options.get("empty"), options.get("food"))
    )
    for names, option in ((walls, "wall"), (foods, "food")):
        if len(names) > 2:
            raise MazeError(f"--{option} takes two at most: a maze has two kinds of {option}")
    kinds = dict(zip(walls, (WALL, SECOND_WALL), strict=False)) | dict.fromkeys(floors, EMPTY)
    kinds |= zip(foods, (FOOD, SECOND_FOOD), strict=False)
    if len(kinds) < len(walls + floors + foods):
        raise MazeError("--wall, --empty and --food must not name the same thing twice")
    return kinds


def grid_shape(options: ReadOptions) -> tuple[int, int] | None:
    """The rows and columns that --cells asks for.

    >>> grid_shape({"cells": "9x7"}), grid_shape({"cells": (9, 7)})
    ((7, 9), (7, 9))
    """
    if (given := options.get("cells")) is None:
        return None
    text = "x".join(map(str, given)) if isinstance(given, tuple | list) else str(given)
    if not (match := re.fullmatch(r"\s*([1-9]\d{0,8})\s*[xX×]\s*([1-9]\d{0,8})\s*", text)):
        raise MazeError(f"cells must be WIDTHxHEIGHT, as 9x7, not {str(given)[:40]!r}")
    columns, rows = int(match[1]), int(match[2])
    check_size(rows, columns)
    return rows, columns


def size_text(shape: tuple[int, ...]) -> str:
    """Rows and columns as --cells takes them."""
    return f"{shape[1]}x{shape[0]}"


def flags(options: Mapping[str, Any]) -> str:
    """Options as they are typed on the command line.

    >>> flags({"empty": "-a", "goal": (1, 2), "toroidal": False, "moves": None})
    '--empty=-a --goal 1,2 --flat'
    """
    words = []
    for key, value in options.items():
        if value is None or (isinstance(value, str) and not value):
            continue
        if key == "toroidal":
            words.append("--toroidal" if value else "--flat")
            continue
        values = [value]
        if key in ("goal", "starts") and not (isinstance(value, str) and value.isalpha()):
            values = [f"{row},{column}" for row, column in as_cells(value, "a cell")]
        elif key == "cells" and not isinstance(value, str):
            values = ["{}x{}".format(*value)]
        for text in map(str, values):
            gap = "=" if text.startswith("-") else " "
            words.append(f"--{'start' if key == 'starts' else key}{gap}{shlex.quote(text)}")
    return " ".join(words)
