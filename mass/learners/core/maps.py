"""What a learner that builds a map can show of it: its rules, and something to draw."""

from collections.abc import Iterable
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from mass.maze.cells import Grid


class End(NamedTuple):
    """Where a map's rule begins or leads."""

    percept: str
    id: int | None
    needs_id: bool

    def __str__(self) -> str:
        return f"{self.percept}:{self.id or '?'}" if self.needs_id else self.percept


def place_ends(percepts: Iterable[str], unnumbered: int) -> list[End]:
    """An end for each place of a map. The first few rows are no places, and have no ID."""
    return [
        End(percept, id if id > 0 else None, needs_id=id > 0)
        for id, percept in enumerate(percepts, 1 - unnumbered)
    ]


def map_rule(initial: End, action: str, result: End, distance: int | None) -> dict[str, Any]:
    return {
        "rule": f"{initial} –{action}→ {result}",
        "distance": distance,
        "percept": initial.percept,
        "id": initial.id,
        "action": action,
        "result": result.percept,
        "result_id": result.id,
    }


class CellIds(NamedTuple):
    """How a learner tells look-alikes apart, to be drawn on the real maze."""

    ids: list[set[int]]  # [empty cell] those that it can have on arriving there, counted from 1


class Layout(NamedTuple):
    """A learner's own map on a grid, to be drawn beside the real maze."""

    kinds: Grid  # wall where nothing is known
    known: NDArray[np.bool_]
    steps: NDArray[np.int32]  # to food from each place, or 0
    clashes: NDArray[np.bool_]  # where places fall on one another
    # [row, column, move] if it is unsure: the chance that its move towards food goes that way
    chances: NDArray[np.float32] | None = None


LearntMap = CellIds | Layout
