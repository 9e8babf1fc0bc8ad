"""The immutable maze."""

from __future__ import annotations

from dataclasses import dataclass, fields
from functools import cached_property
from typing import TYPE_CHECKING, Any, Literal

import numpy as np

from mass.errors import MazeError
from mass.maze.cells import (
    EAST_PARTITION,
    EMPTY,
    ENEMY,
    FOOD,
    SECOND_FOOD,
    SOUTH_PARTITION,
    Cell,
    Grid,
    as_cells,
    check_size,
    corners_named,
    is_walled,
)
from mass.maze.sensors import sensor_named

if TYPE_CHECKING:
    import networkx as nx
    from scipy.sparse import csr_array


@dataclass(frozen=True, eq=False, repr=False)
class Maze:
    """A grid of cells, and how an agent moves on it. `mass.load` and `mass.parse` make one.

    Two mazes are equal if they differ only in `name`, `source`, `dialect` and `notes`.
    `dataclasses.replace` gives a changed copy.

    Attributes:
        cells: The file's own grid: 0 empty, 1 and 2 wall, 3 and 4 food, 5 enemy.
        toroidal: Whether the edges wrap. A flat maze has a wall around it, drawn or not.
        moves: 8, or 4 without the diagonals.
        partitions: For each cell, 1 if a partition is to its east, plus 2 if one is to its south.
        start: The start that the file marked. It changes no measure unless it is among `starts`.
        name: What tables and pictures call it.
        source: Where it was published.
        dialect: The dialect that the file was read as.
        notes: What the reader decided that its user may want to check.
        sensor: What the agent sees: "8", "4", "radius:2", "walls", or the neighbours kept, as
            "N,E,SW". None is the neighbours that the moves reach.
        starts: The cells where trials begin, in reading order. None is every empty cell.
        corners: "cut", or "blocked" if a diagonal move needs both cells beside it to be free.

    >>> import mass
    >>> mass.Maze([[0, 0, 3], [0, 1, 0]], moves=4, name="tiny")
    <Maze 'tiny': 5×4, flat, 4 moves>
    """

    cells: Grid
    toroidal: bool = False
    moves: int = 8
    partitions: Grid | None = None
    start: Cell | None = None
    name: str = "maze"
    source: str = ""
    dialect: str = "native"
    notes: tuple[str, ...] = ()
    sensor: str | None = None
    starts: tuple[Cell, ...] | None = None
    corners: str = "cut"

    def __post_init__(self) -> None:
        cells = _frozen(self.cells, "cells", ENEMY)
        if self.moves not in (4, 8):
            raise MazeError(f"moves must be 4 or 8, not {self.moves!r}")
        kinds = cells.tobytes()  # Searching bytes is ten times quicker on a small maze.
        if EMPTY not in kinds:
            raise MazeError("no empty cell")
        if FOOD not in kinds and SECOND_FOOD not in kinds:
            raise MazeError("no food")
        settled = {
            "cells": cells,
            "toroidal": bool(self.toroidal),
            "moves": int(self.moves),
            "partitions": _inner_partitions(self.partitions, cells, self.toroidal),
            "sensor": sensor_named(self.sensor, self.moves),
            "start": None if self.start is None else _checked_start(self.start, cells),
            "starts": _checked_starts(self.starts, cells),
            "corners": corners_named(self.corners, self.moves),
            # One line each, so that a file's header can hold them.
            "name": " ".join(self.name.split()) or "maze",
            "source": " ".join(self.source.split()),
        }
        vars(self).update(settled)  # The fields are frozen.

    @cached_property
    def _margin(self) -> int:
        return 0 if self.toroidal or is_walled(self.cells) else 1

    @property
    def width(self) -> int:
        """Columns, with the surrounding wall, whether the file drew it or not."""
        return int(self.cells.shape[1]) + 2 * self._margin

    @property
    def height(self) -> int:
        """Rows, with the surrounding wall, whether the file drew it or not."""
        return int(self.cells.shape[0]) + 2 * self._margin

    def graph(self) -> nx.DiGraph[Cell]:
        """The moves as a directed graph over (row, column). No edge leaves food or an enemy.

        Nodes have a `kind`; empty ones a `percept` and, if they can reach food, a `distance`.
        Edges have a `move`.
        """
        from mass.maze.graph import graph

        return graph(self)

    def transition_matrix(
        self,
        by: Literal["percept", "cell"] = "percept",
        move: int | str | None = None,
        *,
        effector_noise: float | None = None,
        detector_noise: float = 0,
        slip: str = "any",
    ) -> csr_array:
        """P(next | current, move), between percepts or between cells.

        With a `move`, by number or compass point, the matrix is square. Without, row
        ``current * moves + move`` holds that pair. `transition_labels` names the columns.
        With detector noise, rows are true percepts and columns are perceived ones.
        """
        from mass.maze.transitions import transition_matrix
        from mass.problem.conditions import Conditions

        noises = {"effector_noise": effector_noise, "detector_noise": detector_noise, "slip": slip}
        return transition_matrix(self, by, move, Conditions.among(noises).noise)

    def transition_labels(
        self, by: Literal["percept", "cell"] = "percept", *, detector_noise: float = 0
    ) -> list[str] | list[Cell]:
        """What each column of `transition_matrix` stands for."""
        from mass.maze.transitions import transition_labels
        from mass.problem.conditions import Conditions

        return transition_labels(self, by, Conditions(detector_noise=detector_noise).detector_noise)

    def _identity(self) -> tuple[object, ...]:
        partitions = None if self.partitions is None else self.partitions.tobytes()
        layout = self.cells.shape, self.cells.tobytes(), partitions
        rules = self.toroidal, self.moves, self.corners, self.sensor
        return *layout, *rules, self.start, self.starts

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Maze) and self._identity() == other._identity()

    def __hash__(self) -> int:
        return hash(self._identity())

    def __reduce__(self) -> tuple[Any, ...]:
        # Copies go through the constructor, which makes their arrays read-only again.
        return Maze, tuple(getattr(self, field.name) for field in fields(self))

    def __repr__(self) -> str:
        geometry = "toroidal" if self.toroidal else "flat"
        return f"<Maze {self.name!r}: {self.width}×{self.height}, {geometry}, {self.moves} moves>"

    def _repr_svg_(self) -> str:
        """How Jupyter shows it."""
        from mass.show.maps.drawing import render

        return render(self).svg()

    def __str__(self) -> str:
        """The maze as a native file."""
        from mass.maze.write import native_text

        return native_text(self)


def _frozen(values: Grid, what: str, highest: int) -> Grid:
    array = np.asarray(values)
    if array.ndim != 2 or not array.size or array.dtype.kind not in "biu":
        raise MazeError(f"{what} must be a grid of whole numbers; mass.parse reads text")
    check_size(*array.shape)
    if (array.dtype.kind == "i" and array.min() < 0) or array.max() > highest:
        raise MazeError(f"{what} must be numbers from 0 to {highest}")
    # An array over bytes cannot be made writable again.
    return np.ndarray(array.shape, np.uint8, array.astype(np.uint8, copy=False).tobytes())


def _inner_partitions(partitions: Grid | None, cells: Grid, toroidal: bool) -> Grid | None:
    if partitions is None:
        return None
    both = EAST_PARTITION | SOUTH_PARTITION
    inner = _frozen(partitions, "partitions", both).copy()
    if inner.shape != cells.shape:
        raise MazeError("partitions and cells must have the same shape")
    if not toroidal:  # The surrounding wall stands there.
        inner[:, -1] &= SOUTH_PARTITION
        inner[-1] &= EAST_PARTITION
    return _frozen(inner, "partitions", both) if inner.any() else None


def chosen_starts(
    given: tuple[Cell, ...] | str | None, marked: Cell | None
) -> tuple[Cell, ...] | None:
    """The starts that an option names: cells, "marked" for the file's own, or "all"."""
    if not isinstance(given, str):
        return given
    if given == "all":
        return None
    if marked is None:
        raise MazeError("marks no start; --start ROW,COL names one")
    return (marked,)


def _checked_starts(starts: object, cells: Grid) -> tuple[Cell, ...] | None:
    if starts is None:
        return None
    chosen = {_checked_start(start, cells) for start in as_cells(starts, "a start")}
    return tuple(sorted(chosen)) or None


def _checked_start(start: Cell, cells: Grid) -> Cell:
    row, column = start
    inside = 0 <= row < cells.shape[0] and 0 <= column < cells.shape[1]
    if not inside or cells[row, column] != EMPTY:
        raise MazeError(f"the start ({row}, {column}) is not an empty cell")
    return int(row), int(column)
