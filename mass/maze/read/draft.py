"""What the user says about a file, and the stages between the file and a `Maze`."""

import re
import shlex
from collections.abc import Callable, Iterator, Mapping, Sequence, Set
from dataclasses import dataclass, field
from functools import cached_property
from itertools import cycle
from typing import Any, NamedTuple, TypedDict

from mass.errors import MazeError
from mass.maze.cells import (
    EMPTY,
    ENEMY,
    FOOD,
    SECOND_FOOD,
    SECOND_WALL,
    WALL,
    Cell,
    Grid,
    check_size,
)
from mass.maze.read.dialects import Dialect
from mass.maze.read.header import Header

_LIST = re.compile(r"[-\w]\w,.|.,[-#\w]\w")

MAX_BYTES = 150 * 2**20  # Enough for the largest maze drawn with partitions.
TOO_MANY_BYTES = f"too large: the limit is {MAX_BYTES // 2**20} MB"
NO_GRID = "no grid: the file holds words or code, not rows of cells"
BLANKS_HINT = "if every blank is an empty cell, give --empty ' '"
# The options that name symbols or colours, and the kinds of cell that each gives.
NAMING = {
    "wall": (WALL, SECOND_WALL),
    "empty": (EMPTY,),
    "food": (FOOD, SECOND_FOOD),
    "enemy": (ENEMY,),
}
NAMING_FLAGS = "--wall, --empty, --food or --enemy"


class ReadOptions(TypedDict, total=False):
    """The keywords of `mass.load`, once they are parsed. None leaves the choice to the file."""

    dialect: str | None
    wall: str | None
    empty: str | None
    food: str | None
    enemy: str | None
    goal: Sequence[Cell] | None
    toroidal: bool | None
    moves: int | None
    sensor: str | None
    starts: tuple[Cell, ...] | str | None  # or "marked", or "all"
    corners: str | None
    cells: str | tuple[int, int] | None  # "9x7", or (width, height)


def named_symbols(options: ReadOptions) -> str:
    """The characters that the user has named, less the commas between longer symbols."""
    texts = [str(options.get(option) or "") for option in NAMING]
    return "".join(each.replace(",", "") if _LIST.search(each) else each for each in texts)


def named_kinds(options: ReadOptions, split: Callable[[str], list[str]]) -> dict[str, int]:
    """The kind of each symbol or colour that the user has named."""
    named: dict[str, int] = {}
    for option, kinds in NAMING.items():
        names = split(str(text)) if (text := options.get(option)) else []
        if len(names) > len(kinds) > 1:
            raise MazeError(f"--{option} takes two at most: a maze has two kinds of {option}")
        for name, kind in zip(names, cycle(kinds)):
            if name in named:
                raise MazeError(f"{name[:20]!r} is named twice; give it once, to {NAMING_FLAGS}")
            named[name] = kind
    return named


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

    >>> flags({"empty": "-a", "goal": [(1, 2)], "toroidal": False, "moves": None})
    '--empty=-a --goal 1,2 --flat'
    """
    words = []
    for key, value in options.items():
        if value in (None, ""):
            continue
        if key == "toroidal":
            words.append("--toroidal" if value else "--flat")
            continue
        values = [value]
        if key in ("goal", "starts") and not isinstance(value, str):
            values = [f"{row},{column}" for row, column in value]
        elif key == "cells" and not isinstance(value, str):
            values = ["{}x{}".format(*value)]
        for text in map(str, values):
            gap = "=" if text.startswith("-") else " "
            words.append(f"--{'start' if key == 'starts' else key}{gap}{shlex.quote(text)}")
    return " ".join(words)


class Line(NamedTuple):
    number: int
    text: str


class Row(NamedTuple):
    line: int
    symbols: Sequence[str]  # a blank cell is a space

    @property
    def shape(self) -> str:
        """The row with one character to a cell."""
        symbols = self.symbols
        return symbols if isinstance(symbols, str) else "".join(symbol[0] for symbol in symbols)

    @property
    def filled_width(self) -> int:
        """The number of cells from the first that is not blank to the last."""
        return len(self.shape.strip())


def filled_rows(rows: list[Row]) -> list[Row]:
    return [row for row in rows if row.filled_width]


@dataclass
class Page:
    """A text file's rectangle of symbols, before they have a meaning."""

    rows: list[Row]
    notes: list[str] = field(default_factory=list)
    stated: str | None = None  # the dialect, where the layout leaves no doubt
    likely: str | None = None  # the dialect that the layout suggests, if the symbols fit it
    doubt: str | None = None  # why to refuse it, unless a header says that it is meant
    partitions: Grid | None = None
    edges_match: bool = True  # a drawing's opposite edges have the same gaps
    closed: bool = False  # a drawing's outline has no gap
    framed: bool = False  # blank cells are written out, so the size is not in doubt

    @cached_property
    def symbols(self) -> set[str]:
        return set[str]().union(*(row.symbols for row in self.rows))

    @cached_property
    def edge(self) -> set[str]:
        """The symbols in the outermost rows and columns."""
        ends = (symbol for row in self.rows for symbol in (row.symbols[0], row.symbols[-1]))
        return {*self.rows[0].symbols, *self.rows[-1].symbols, *ends}

    def places(self, symbols: Set[str]) -> Iterator[Cell]:
        """Where these symbols are, in reading order."""
        for row, (_, cells) in enumerate(self.rows):
            if not symbols.isdisjoint(cells):
                yield from ((row, column) for column, each in enumerate(cells) if each in symbols)


@dataclass
class Draft:
    """A maze as its file gives it, before the header and the options are applied."""

    cells: Grid
    dialect: Dialect
    header: Header
    notes: list[str]
    # The header or the user may overrule these three.
    toroidal: bool = False
    moves: int = 8
    corners: str = "cut"
    guessed: bool = False  # whether those three are guesses, since many programs write such files
    partitions: Grid | None = None
    start: Cell | None = None
    goals: Sequence[Cell] = ()  # the cells of --goal, if it was given in pixels
