"""Telling whether a maze has been seen before, however it is turned, mirrored or shifted."""

import sqlite3
from itertools import product
from typing import Final

import numpy as np

from mass.kernels.arrays import GOLDEN, HALF, Offsets
from mass.kernels.compiling import kernel, step
from mass.maze.cells import FOOD, WALL, Grid
from mass.maze.maze import Maze
from mass.maze.world import wrap

# The step between rows, the step between columns, and 1 to read column by column.
_WAYS_TO_READ: Final = tuple(product((1, -1), (1, -1), (0, 1)))


class Seen:
    """A set of signatures, kept on disk so that memory does not grow with it."""

    def __init__(self) -> None:
        # No name gives a temporary file, which is gone when it is closed.
        self._store = sqlite3.connect("", check_same_thread=False)
        self._store.execute("create table seen (signature integer primary key)")

    def is_new(self, signature: int) -> bool:
        """Add a signature. False if it was there already."""
        added = self._store.execute("insert or ignore into seen values (?)", (signature,))
        return added.rowcount == 1

    def close(self) -> None:
        self._store.close()


def signature_of(maze: Maze) -> int:
    """A maze's signature, with the wall around a flat maze whether it was drawn or not."""
    is_bare = maze.cells.shape != (maze.height, maze.width)
    cells = np.pad(maze.cells, int(is_bare), constant_values=WALL)
    return signatures(cells[None], maze.toroidal)[0]


def signatures(mazes: Grid, toroidal: bool) -> list[int]:
    """The signature of each grid in a stack."""
    found = np.empty(len(mazes), np.int64)
    _sign_each(mazes, toroidal, found)
    return list(found.tolist())


@kernel
def _sign_each(mazes: Grid, toroidal: bool, found: Offsets) -> None:
    for index in range(len(mazes)):
        found[index] = _signature(mazes[index], toroidal)


@step
def _signature(cells: Grid, toroidal: bool) -> int:
    """A number that is the same for all rotations and mirrorings, and all shifts of a torus.

    It is the least digest of the ways to read the grid: from each corner or, on a torus, from
    each food. Two different mazes that shared one would only cost a set one candidate.
    """
    rows, columns = cells.shape
    least = 2**63 - 1
    for row in range(rows):
        for column in range(columns):
            is_origin = cells[row, column] == FOOD if toroidal else row + column == 0
            if not is_origin:
                continue
            for down, across, by_column in _WAYS_TO_READ:
                first_row = row if toroidal or down > 0 else rows - 1
                first_column = column if toroidal or across > 0 else columns - 1
                least = min(least, _digest(cells, first_row, first_column, down, across, by_column))
    return least + toroidal


@step
def _digest(cells: Grid, row: int, column: int, down: int, across: int, by_column: int) -> int:
    """A hash of the cells as read from one place in the given directions, wrapping at the edges."""
    rows, columns = cells.shape
    lines, length = (columns, rows) if by_column else (rows, columns)
    total = np.uint64(length)
    for _ in range(lines):
        for _ in range(length):
            total = (total ^ total >> HALF) * GOLDEN + np.uint64(cells[row, column] + 1)
            if by_column:
                row = wrap(row + down, rows)
            else:
                column = wrap(column + across, columns)
        if by_column:
            column = wrap(column + across, columns)
        else:
            row = wrap(row + down, rows)
    return np.int64(total * GOLDEN >> np.uint64(2))  # type: ignore[return-value]
