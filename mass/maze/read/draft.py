"""The stages between a file and a `Maze`."""

from collections.abc import Iterator, Sequence, Set
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

from mass.maze.cells import Cell, Grid
from mass.maze.read.dialects import Dialect
from mass.maze.read.header import Header

MAX_BYTES = 150 * 2**20  # Enough for the largest maze drawn with partitions.
TOO_MANY_BYTES = f"too large: the limit is {MAX_BYTES // 2**20} MB"
NO_GRID = "no grid: the file holds words or code, not rows of cells"
BLANKS_HINT = "if every blank is an empty cell, give --empty ' '"


def line_at(text: str, index: int) -> int:
    """The number, from 1, of the line that holds a character."""
    return text.count("\n", 0, index) + 1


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
    goals: list[Cell] | None = None  # the cells of --goal, if it was given in pixels
