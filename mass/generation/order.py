"""An order: how many mazes, of what kind, and whether any could be so."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, fields
from math import ceil, floor, inf, isnan
from numbers import Integral, Real
from typing import Any, Final, NamedTuple

from mass.defaults import MAZE_TYPES
from mass.errors import MazeError, brief, hint
from mass.maze.cells import MAX_SIDE, Cell, Grid, as_cells, cells_text
from mass.maze.maze import Maze
from mass.measures.physical import counted_cells
from mass.problem.conditions import MAZE_RULES, Conditions
from mass.solvers.controllers.formula import check_solver
from mass.solvers.controllers.needed import MOST_BITS
from mass.utils.options import ORDER_EFFORT, Parser

_RANGES: Final = (
    "open",
    "empty_cells",
    "density",
    "phi",
    "valency",
    "phi_ratio",
    "bits",
    "gap",
    "window",
)
_WHOLE_NUMBERS: Final = {"count": 2**63 - 1, "food": 1000, "cues": 6}  # from 1 to this
_NAME: Final = re.compile(r"[a-zA-Z0-9][\w-]{0,80}", re.ASCII)
MOST_WINDOW: Final = 32
_MOST_LENGTH: Final = 4000
_OF_T_MAZES: Final = ("cues", "length", "count", "name")

# The open shares tried in turn when the order says nothing of them. The first comes twice, so that
# one unlucky search does not shrink a maze.
_SHARES: Final = ((0.33, 0.5), (0.33, 0.5), (0.2, 0.65), (0.1, 0.8), (0.03, 1), (0, 1))
_TINY: Final = 30  # Up to so many cells, a narrow share would leave few mazes to choose from.


class Range(NamedTuple):
    """From one value to another, both included."""

    least: float = 0
    most: float = inf

    def misses(self, value: float) -> float:
        """How far a value lies outside the range. Infinity, a figure not found, is in none."""
        return inf if value == inf else max(0, self.least - value, value - self.most)

    def __str__(self) -> str:
        return f"{self.least:.15g}:{self.most:.15g}".removesuffix("inf")


ANY: Final = Range()


@dataclass(frozen=True)
class Order:
    """The fields are the keys of a recipe, and the options of `mass generate`."""

    size: tuple[int, int]  # width and height, with the wall around a flat maze
    count: int
    name: str = "maze"
    type: str | None = None
    toroidal: bool = False
    moves: int = 8
    sensor: str | None = None
    food: int = 1
    straightness: float = 0.5
    open: Range = ANY
    empty_cells: Range = ANY
    density: Range = ANY
    phi: Range = ANY
    valency: Range = ANY
    phi_ratio: Range = ANY
    effort: float = 1.0
    corners: str = "cut"
    starts: tuple[Cell, ...] = ()  # none is every empty cell
    bits: Range = ANY
    gap: Range = ANY
    cues: int = 0  # With any, the mazes are T-mazes, which take only a length, count and name.
    length: Range = ANY
    window: Range = ANY

    @property
    def is_by_memory(self) -> bool:
        return bool(self.cues) or (self.bits, self.gap, self.window) != (ANY, ANY, ANY)

    def maze_name(self, number: int) -> str:
        return f"{self.name}-{number:04}"

    def maze(self, cells: Grid, **labels: Any) -> Maze:
        rules: dict[str, Any] = {"sensor": self.sensor, "corners": self.corners}
        return Maze(cells, self.toroidal, self.moves, starts=self.starts or None, **rules, **labels)

    def settings(self) -> dict[str, Any]:
        """What `order_from` would make this order from, leaving out what is unrestricted."""
        values = {field.name: getattr(self, field.name) for field in fields(self)}
        values |= {key: str(values[key]) if values[key] != ANY else None for key in _RANGES}
        values["corners"] = self.corners if self.corners != "cut" else None
        values["starts"] = cells_text(self.starts) or None
        values["size"] = "{}x{}".format(*self.size)
        values["length"] = str(self.length)
        keys = _OF_T_MAZES if self.cues else [k for k in values if k not in ("cues", "length")]
        return {key: values[key] for key in keys if values[key] is not None}


def order_from(settings: Mapping[str, Any]) -> Order:
    """An order from values as a person writes them. Only their form is checked here."""
    check_keys(settings)
    given = {key: value for key, value in settings.items() if value is not None}
    if "cues" in given or "length" in given:
        return _t_maze_order(given)
    for key in ("size", "count"):
        if key not in given:
            raise MazeError(f"{key} is missing")
    return Order(**{key: _PARSERS[key](key, value) for key, value in given.items()})


def _t_maze_order(given: Mapping[str, Any]) -> Order:
    """One maze for each length, unless the count is smaller."""
    if extra := [key for key in given if key not in _OF_T_MAZES]:
        raise MazeError(f"a T-maze has its own {extra[0]}; give only its cues and length")
    if "length" not in given:
        raise MazeError("length is missing")
    values = {key: _PARSERS[key](key, value) for key, value in {"cues": 1, **given}.items()}
    least, most = values["length"]
    if not (1 <= least <= most <= _MOST_LENGTH and least == int(least) and most == int(most)):
        raise MazeError(
            f"length must be a whole number from 1 to {_MOST_LENGTH:,}, or a range of them, "
            f"not {brief(given['length'])}"
        )
    lengths = int(most - least) + 1
    if values.setdefault("count", lengths) > lengths:
        raise MazeError(f"there is one T-maze of each length, so the count is at most {lengths:,}")
    return Order(size=(0, 0), moves=4, sensor="walls", **values)


def check_keys(settings: Mapping[str, Any], also: Sequence[str] = ()) -> None:
    known = [field.name for field in fields(Order)] + list(also)
    for key in settings:
        if key not in known:
            raise MazeError(f"unknown key {key!r}{hint(key, known)}")


def _whole_number(key: str, value: Any) -> int:
    most = _WHOLE_NUMBERS[key]
    if isinstance(value, bool) or not (isinstance(value, Integral) and 1 <= int(value) <= most):
        limit = f"{most:,}" if key == "count" else most
        raise MazeError(f"{key} must be a whole number from 1 to {limit}, not {brief(value)}")
    return int(value)


def _straightness(key: str, value: Any) -> float:
    is_number = isinstance(value, Real) and not isinstance(value, bool)
    if not (is_number and 0 <= value <= 0.99):
        raise MazeError(f"{key} must be from 0 to 0.99, not {brief(value)}")
    return float(value)


def _name(key: str, value: Any) -> str:
    if not _NAME.fullmatch(str(value)):
        raise MazeError(f"name must be letters, digits, - and _, not {brief(value)}")
    return str(value)


def _type(key: str, value: Any) -> str:
    for name in MAZE_TYPES:
        if name.lower() == str(value).lower():
            return name
    raise MazeError(f"type must be one of {', '.join(MAZE_TYPES)}, not {brief(value)}")


def _size(key: str, value: Any) -> tuple[int, int]:
    text = "x".join(map(str, value)) if isinstance(value, list | tuple) else str(value)
    if not (match := re.fullmatch(r"\s*(\d{1,9})(?:\s*[xX×]\s*(\d{1,9}))?\s*", text)):
        raise MazeError(f"size must be WIDTHxHEIGHT, such as 10x10, not {value!r}")
    return int(match[1]), int(match[2] or match[1])


def _range(key: str, value: Any) -> Range:
    """From "A:B", "A:", ":B", a pair, or one number for both ends."""
    ends = value.split(":") if isinstance(value, str) else value
    ends = list(ends) if isinstance(ends, list | tuple) else [ends]
    try:
        least, most = (
            default if end in ("", None) else float(end)
            for end, default in zip(ends * 2 if len(ends) == 1 else ends, ANY, strict=True)
        )
    except (TypeError, ValueError, OverflowError):
        least = most = float("nan")
    if isnan(least) or isnan(most) or any(isinstance(end, bool) for end in ends):
        raise MazeError(f"{key} must be a range such as 2:5, 2: or :5, not {brief(value)}")
    return Range(least, most)


_PARSERS: Final[dict[str, Parser]] = {
    **{key: rule.parse for key, rule in Conditions.only(*MAZE_RULES).items()},
    # A maze that is yet to be made has no marked start, so only cells will do.
    "starts": lambda _, value: tuple(sorted(set(as_cells(value, "a start")))),
    **dict.fromkeys((*_RANGES, "length"), _range),
    "size": _size,
    "name": _name,
    "type": _type,
    **dict.fromkeys(_WHOLE_NUMBERS, _whole_number),
    "straightness": _straightness,
    "effort": ORDER_EFFORT.parse,
}


def check_feasible(order: Order) -> None:
    """Refuse an order that no maze can meet, where that is plain without searching."""
    if order.cues:
        return
    if max(order.size) > MAX_SIDE:
        raise MazeError(f"size: the limit is {MAX_SIDE} cells a side")
    for key in _RANGES:
        wanted: Range = getattr(order, key)
        if wanted.least > wanted.most:
            raise MazeError(f"{key} {wanted} is a reversed range; the smaller end comes first")
    least_valency = 1 if order.type in (None, "none") else 2
    for key, least in (("phi", 1), ("phi_ratio", 1), ("gap", 1), ("valency", least_valency)):
        if getattr(order, key).most < least:
            kind = f" in a type {order.type} maze" if least > 1 else ""
            raise MazeError(
                f"{key} {getattr(order, key)} cannot be met: it is at least {least}{kind}"
            )
    for key in ("valency", "phi_ratio", "gap"):
        if order.type == "none" and getattr(order, key).least > 1:
            raise MazeError(f"{key} {getattr(order, key)} cannot be met: it is 1 without aliasing")
    _check_memory(order)
    _check_window(order)
    width, height = order.size
    margin = 0 if order.toroidal else 1
    for row, column in order.starts:
        if not (margin <= row < height - margin and margin <= column < width - margin):
            raise MazeError(
                f"the start {row, column} is outside the maze, or on the wall around it"
            )
    open_counts(order)
    if order.is_by_memory:
        check_solver(next(key for key in ("bits", "window", "gap") if getattr(order, key) != ANY))


def _check_memory(order: Order) -> None:
    bits = order.bits
    if bits.least > MOST_BITS:
        raise MazeError(f"bits {bits} cannot be met: the limit is {MOST_BITS}")
    if bits.most < 0 or ceil(max(bits.least, 0)) > bits.most:
        raise MazeError(f"bits {bits} cannot be met: they are a whole number from 0")
    if bits.least > 0 and (order.type == "none" or order.valency.most < 2):
        raise MazeError(f"bits {bits} cannot be met: they are 0 without aliasing")
    if bits.most < 1 and order.gap.least > 1:
        raise MazeError(f"gap {order.gap} cannot be met: it is 1 with 0 bits")
    if bits.least > 0 and order.gap.most == 1:
        raise MazeError(f"gap {order.gap} cannot be met: it is above 1 where bits are needed")


def _check_window(order: Order) -> None:
    """A window of 1 is no memory."""
    window = order.window
    if window.least > MOST_WINDOW:
        raise MazeError(f"window {window} cannot be met: the limit is {MOST_WINDOW}")
    if window.most < 1 or ceil(max(window.least, 1)) > window.most:
        raise MazeError(f"window {window} cannot be met: it is a whole number from 1")
    if window.least > 1 and (order.type == "none" or order.valency.most < 2):
        raise MazeError(f"window {window} cannot be met: it is 1 without aliasing")
    if window.least > 1 and (order.bits.most < 1 or order.gap.most == 1):
        raise MazeError(f"window {window} cannot be met: it is 1 with 0 bits, or a gap of 1")
    if window.most < 2 and (order.bits.least > 0 or order.gap.least > 1):
        raise MazeError(f"window {window} cannot be met: it is above 1 where memory is needed")


def _room(order: Order) -> int:
    """The cells that may be opened."""
    width, height = (max(0, side - (0 if order.toroidal else 2)) for side in order.size)
    return width * height


def allowed_counts(order: Order) -> range:
    """The numbers of open cells, food included, that a maze of the order may have."""
    least_empty = max(len(order.starts), 1 if order.type in (None, "none") else 2)
    room = _room(order)
    needed = order.food + least_empty
    if room < needed:
        kind = f"type {order.type}" if order.type else "a maze"
        raise MazeError(
            f"{kind} with {order.food} food needs {needed} open cells, and a "
            f"{'toroidal' if order.toroidal else 'flat'} {order.size[0]}×{order.size[1]} maze "
            f"has room for {room}"
        )
    counts = range(needed, room + 1)
    met = list[str]()
    rising: dict[str, Callable[[int], float]] = {
        "open": lambda count: count / room,
        "empty_cells": lambda count: count - order.food,
        "density": lambda count: -density(order, count),
    }
    for key, measure in rising.items():
        wanted = getattr(order, key)
        if wanted != ANY:
            met.append(f"{key} {wanted}")
            counts = _within(counts, measure, wanted, key)
        if not counts:
            raise MazeError(f"{' with '.join(met)} cannot be met at this size, with this food")
    return counts


def open_counts(order: Order) -> list[range]:
    """Those numbers, in ranges to try in turn."""
    counts = allowed_counts(order)
    room = _room(order)
    if room <= _TINY or order.open != ANY:
        return [counts]
    # The usual share is only a preference: it yields to the order, and then to need.
    preferred = (
        range(max(counts[0], ceil(least * room)), min(counts[-1], floor(most * room)) + 1)
        for least, most in _SHARES
    )
    return [each for each in preferred if each]


def _within(counts: range, measure: Callable[[int], float], wanted: Range, key: str) -> range:
    """The counts whose measure is wanted. It must rise with the count, so density is negated."""
    least, most = (-wanted.most, -wanted.least) if key == "density" else wanted
    is_one_share = least == most and key != "empty_cells" and abs(least) <= 1
    if is_one_share:  # Few shares can be met exactly, so the nearest count will do.
        above = bisect_left(counts, least, key=measure)
        nearest = min(counts[max(0, above - 1) : above + 1], key=lambda n: abs(measure(n) - least))
        is_close = abs(measure(nearest) - least) <= measure(nearest + 1) - measure(nearest)
        return range(nearest, nearest + 1) if is_close else range(0)
    return counts[bisect_left(counts, least, key=measure) : bisect_right(counts, most, key=measure)]


def density(order: Order, opened: int) -> float:
    counted = counted_cells(*order.size, order.toroidal)
    return (counted - opened) / counted
