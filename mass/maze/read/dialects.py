"""The dialects of maze file, a row of data each."""

from collections.abc import Mapping, Sequence, Set
from dataclasses import dataclass, field
from functools import cached_property, lru_cache
from typing import Final, Literal

from mass.errors import MazeError, hint
from mass.maze.cells import EMPTY, ENEMY, FOOD, SECOND_FOOD, SECOND_WALL, SYMBOLS, WALL


@dataclass(frozen=True)
class Dialect:
    """What a family of files means by its symbols, and what it leaves unsaid.

    Attributes:
        kinds: The kind of cell of each symbol. The first symbol of a kind is the one written.
        wraps: Whether an open edge means a torus.
        corners: Whether a diagonal move may cut a corner.
        starts: The symbols of the start, which is an empty cell.
        marks: A file must show one of these symbols to be recognised. "" means that symbols
            alone never identify the dialect, and None that no particular one is needed.
        needs: A file must show all of these symbols to be recognised.
        if_stated: Symbols that are read only when the file or the user names the dialect.
        generic: Whether many programs use these symbols, so that the moves are a guess.
        walled: Whether its mazes always have a wall all round.
        doubts: The note to give for each symbol that other programs read differently.
        header: The lines above the grid.
        row: A written row, around its symbols joined by `separator`.
    """

    name: str
    kinds: Mapping[str, int]
    wraps: bool = False
    moves: int = 8
    corners: str = "cut"
    starts: Sequence[str] = ""
    marks: Sequence[str] | None = None
    needs: str = ""
    if_stated: str = ""
    generic: bool = False
    walled: bool = False
    doubts: Mapping[str, str] = field(default_factory=dict)
    layout: Literal["grid", "drawing", "bitmap"] = "grid"
    header: str = ""
    row: str = "{}"
    separator: str = ""
    lower_case: bool = False

    @cached_property
    def symbols(self) -> frozenset[str]:
        return frozenset({*self.kinds, *self.starts})

    @cached_property
    def telling(self) -> frozenset[str]:
        """The symbols by which the dialect may be recognised."""
        return self.symbols - set(self.if_stated)

    @cached_property
    def foods(self) -> frozenset[str]:
        return frozenset(each for each, kind in self.kinds.items() if kind in (FOOD, SECOND_FOOD))

    def is_marked_by(self, symbols: Set[str]) -> bool:
        """Whether the symbols include those that a file must show to be recognised."""
        is_marked = self.marks is None or not symbols.isdisjoint(self.marks)
        return is_marked and symbols >= set(self.needs)


_NATIVE = {symbol: kind for kind, symbol in enumerate(SYMBOLS)}
_NUMERIC = {"0": EMPTY, "1": WALL, "9": FOOD}
_WOODS = {"O": WALL, "Q": SECOND_WALL, "F": FOOD, "G": SECOND_FOOD}
# Minigrid prints the initial of an object, then that of its colour.
_MINIGRID = {" ": EMPTY, "VR": ENEMY} | {
    initial + colour: kind
    for initial, kind in (("W", WALL), ("G", FOOD), ("F", EMPTY))
    for colour in "GRBPY"
}
# The symbols that mean the same in nearly every program that has them.
PLAIN: Final = {"#": WALL, "1": WALL, ".": EMPTY, "0": EMPTY} | _MINIGRID

NATIVE: Final = Dialect("native", _NATIVE, wraps=True, starts="S", if_stated="S")
_ROWS = (
    NATIVE,
    Dialect("wilson", {".": EMPTY, **_WOODS}, wraps=True),
    Dialect("xcsf", {"*": EMPTY, **_WOODS}, wraps=True),
    Dialect("xcslib", {".": EMPTY, "T": WALL, "F": FOOD}, wraps=True),
    Dialect(
        "flake",
        {".": EMPTY, "O": WALL, "F": FOOD},
        wraps=True,
        marks="",
        header="{width} {height}\n",
    ),
    Dialect("pyalcs", {".": EMPTY, "#": WALL, "$": FOOD}, marks="$", header="{width}\n{height}\n"),
    Dialect("numeric", _NUMERIC, wraps=True, separator=" "),
    Dialect("python", _NUMERIC, wraps=True, marks="", row="[{}],", separator=", "),
    Dialect(
        "rlpy",
        {"0": EMPTY, "1": WALL, "3": FOOD, "4": ENEMY},
        moves=4,
        starts="2",
        marks="34",
        generic=True,
        doubts={
            "2": "read 2 as the start; --food 2 makes it the food, and any 3 the start",
            "4": "read 4 as an enemy; --wall, --empty or --food makes it something else",
        },
        separator=" ",
    ),
    Dialect("frozenlake", {"F": EMPTY, "G": FOOD, "H": ENEMY}, moves=4, starts="S", marks="SH"),
    Dialect(
        "mazelib",
        {" ": EMPTY, "+": EMPTY, "X": EMPTY, "#": WALL, "E": FOOD},
        moves=4,
        starts="S",
        marks=" +",
        needs="#",
        generic=True,
        doubts={
            "X": "read X as a path drawn on empty cells; --food X, --wall X or --enemy X if not"
        },
    ),
    Dialect(
        "movingai",
        # Water cannot be entered from land, where the agent is.
        dict.fromkeys(".GS", EMPTY) | dict.fromkeys("@O", WALL) | dict.fromkeys("TW", SECOND_WALL),
        corners="blocked",
        marks="@",
        if_stated="GSOW",
        header="type octile\nheight {height}\nwidth {width}\nmap\n",
    ),
    Dialect(
        "start-end",
        {".": EMPTY, "#": WALL, "E": FOOD},
        moves=4,
        starts="S",
        needs="SE",
        generic=True,
    ),
    Dialect(
        "start-goal",
        {".": EMPTY, " ": EMPTY, "#": WALL, "G": FOOD},
        moves=4,
        starts="S",
        needs="S",
        generic=True,
    ),
    Dialect(
        "a-to-b",
        {".": EMPTY, " ": EMPTY, "#": WALL, "B": FOOD},
        moves=4,
        starts="A",
        needs="AB",
        generic=True,
    ),
    Dialect(
        "pacman",
        {" ": EMPTY, "%": WALL, ".": FOOD, "O": SECOND_FOOD, "G": ENEMY},
        moves=4,
        starts="P",
        needs="%P",
        walled=True,
        doubts={"G": "read each ghost, G, as an enemy that stays put; --empty G leaves them out"},
    ),
    Dialect(
        "labmaze",
        {" ": EMPTY, "*": WALL, "G": FOOD},
        moves=4,
        starts="P",
        marks="PG",
        needs="* ",
        walled=True,
    ),
    Dialect(
        "pointmaze",
        {"0": EMPTY, "1": WALL, "G": FOOD},
        moves=4,
        starts="R",
        marks="RG",
        needs="1",
        walled=True,
        row="[{}],",
        separator=", ",
    ),
    Dialect("d4rl", {"O": EMPTY, "#": WALL, "G": FOOD}, moves=4, needs="#OG", walled=True),
    Dialect(
        "simple_rl",
        {"-": EMPTY, "W": WALL, "G": FOOD, "L": ENEMY},
        moves=4,
        starts="A",
        marks="AW",
        needs="-",
        lower_case=True,
    ),
    Dialect(
        "minigrid", _MINIGRID, moves=4, starts=(">>", "VV", "<<", "^^"), marks=("WG",), walled=True
    ),
    Dialect("mms", _NATIVE, moves=4, starts="S", marks="", layout="drawing"),
    Dialect("bitmap", {}, marks="", generic=True, layout="bitmap"),
)
DIALECTS: Final = {dialect.name: dialect for dialect in _ROWS}

BLOCKS: Final = "█▓■⬛"
_SPELLINGS = dict.fromkeys(BLOCKS, "#") | dict.fromkeys("░□⬜", ".") | {"TRUE": "1", "FALSE": "0"}
KNOWN_SYMBOLS: Final = frozenset(symbol for dialect in _ROWS for symbol in dialect.symbols)


@lru_cache(maxsize=1024)
def standard(symbol: str) -> str:
    """A symbol as the dialects spell it: in upper case, and with # for a solid block."""
    return _SPELLINGS.get(symbol.upper(), symbol.upper())


def dialect_named(name: str) -> Dialect:
    if name.lower() not in DIALECTS:
        raise MazeError(f"no dialect {name!r}{hint(name, DIALECTS)}")
    return DIALECTS[name.lower()]


def fitting_dialects(symbols: Set[str]) -> list[Dialect]:
    """The dialects that these symbols identify. All of them read the symbols the same way."""
    return [
        dialect
        for dialect in DIALECTS.values()
        if symbols <= dialect.telling and dialect.is_marked_by(symbols)
    ]


def dialect_with_start(symbols: Set[str]) -> Dialect | None:
    """The first dialect that has all these symbols, a start among them. For a file with no food."""
    fitting = (each for each in DIALECTS.values() if symbols <= each.telling)
    return next((each for each in fitting if symbols & set(each.starts)), None)


def default_dialect(symbols: Set[str]) -> Dialect:
    """The dialect whose moves and geometry go to a file that fits none."""
    if "WG" in symbols:  # Only Minigrid writes a wall so, and some of its tasks have no goal.
        return DIALECTS["minigrid"]
    for dialect in DIALECTS.values():
        if symbols & dialect.foods and symbols & {*dialect.starts, *(dialect.marks or ())}:
            return dialect
    return NATIVE
