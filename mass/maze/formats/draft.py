"""The stages between a file and a `Maze`."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from mass.maze.cells import Cell, Grid
from mass.maze.formats.dialects import Dialect
from mass.maze.formats.header import Header

BLANKS_HINT = "if every blank is an empty cell, give --empty ' '"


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


@dataclass
class Page:
    """A text file's rectangle of symbols, before they have a meaning."""

    rows: list[Row]
    notes: list[str] = field(default_factory=list)
    stated: str | None = None  # the dialect, where the layout leaves no doubt
    likely: str | None = None  # the dialect, if the symbols bear it out
    doubt: str | None = None  # why to refuse it, unless a header says that it is meant
    partitions: Grid | None = None
    edges_match: bool = True  # a drawing's opposite edges have the same gaps
    closed: bool = False  # a drawing's outline has no gap


@dataclass
class Draft:
    """What a file says, before the user's options have their say."""

    cells: Grid
    dialect: Dialect
    header: Header
    notes: list[str]
    toroidal: bool  # unless the header or the user says otherwise, as are the moves
    moves: int
    partitions: Grid | None = None
    start: Cell | None = None
