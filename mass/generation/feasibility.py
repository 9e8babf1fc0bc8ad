"""What an order implies before any maze is made: its open cells, and its contradictions."""

from bisect import bisect_left, bisect_right
from collections.abc import Callable
from math import ceil, floor
from typing import Final

from mass.errors import MazeError
from mass.generation.order import ANY, RANGES, Order, Range
from mass.maze.cells import MAX_SIDE
from mass.measures.physical import counted_cells
from mass.solvers.controllers.formula import check_solver
from mass.solvers.controllers.needed import MOST_BITS

# The open shares tried in turn when the order says nothing of them. The first comes twice, so that
# one unlucky search does not shrink a maze.
_SHARES: Final = ((0.33, 0.5), (0.33, 0.5), (0.2, 0.65), (0.1, 0.8), (0.03, 1), (0, 1))
_TINY: Final = 30  # Up to so many cells, a narrow share would leave few mazes to choose from.


def check_feasible(order: Order) -> None:
    """Refuse an order that no maze can meet, where that is plain without searching."""
    if order.cues:
        return
    if max(order.size) > MAX_SIDE:
        raise MazeError(f"size: the limit is {MAX_SIDE} cells a side")
    for key in RANGES:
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
    (width, height), margin = order.size, 0 if order.toroidal else 1
    for row, column in order.starts:
        if not (margin <= row < height - margin and margin <= column < width - margin):
            raise MazeError(
                f"the start {row, column} is outside the maze, or on the wall around it"
            )
    open_counts(order)
    if order.is_by_memory:
        check_solver("gap" if order.bits == ANY else "bits")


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


def open_counts(order: Order) -> list[range]:
    """The numbers of open cells, food included, to try in turn."""
    least_empty = max(len(order.starts), 1 if order.type in (None, "none") else 2)
    width, height = (max(0, side - (0 if order.toroidal else 2)) for side in order.size)
    room, needed = width * height, order.food + least_empty
    if room < needed:
        kind = f"type {order.type}" if order.type else "a maze"
        raise MazeError(
            f"{kind} with {order.food} food needs {needed} open cells, and a "
            f"{'toroidal' if order.toroidal else 'flat'} {order.size[0]}×{order.size[1]} maze "
            f"has room for {room}"
        )
    counts, met = range(needed, room + 1), list[str]()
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
