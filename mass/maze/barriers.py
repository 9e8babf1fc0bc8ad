"""Which moves are blocked by partitions, or by the edge of a flat maze."""

import numpy as np
from numpy.typing import NDArray

from mass.maze.cells import COLUMN_STEP, EAST_PARTITION, ROW_STEP, SOUTH_PARTITION, Grid

_NORTHWARD = 0b10000011
_EASTWARD = 0b00001110
_SOUTHWARD = 0b00111000
_WESTWARD = 0b11100000


def barriers(
    shape: tuple[int, ...],
    toroidal: bool,
    partitions: Grid | None = None,
    *,
    cut_corners: bool = True,
) -> Grid:
    """For each cell, a bit for each compass point (N lowest) in which it cannot move or see."""
    barred = np.zeros(shape, np.uint8)
    if partitions is not None:
        barred = _partition_barriers(partitions, cut_corners)
    if not toroidal:
        barred[0] |= _NORTHWARD
        barred[-1] |= _SOUTHWARD
        barred[:, 0] |= _WESTWARD
        barred[:, -1] |= _EASTWARD
    return barred


def _partition_barriers(partitions: Grid, cut_corners: bool) -> Grid:
    east = partitions & EAST_PARTITION > 0
    south = partitions & SOUTH_PARTITION > 0
    across = {1: east, -1: np.roll(east, 1, axis=1)}
    down = {1: south, -1: np.roll(south, 1, axis=0)}

    def crosses(rows: int, columns: int) -> NDArray[np.bool_]:
        if not rows:
            return across[columns]
        if not columns:
            return down[rows]
        # A diagonal needs one of the two ways round the corner or, if it may not cut it, both.
        row_first = down[rows] | np.roll(across[columns], -rows, axis=0)
        column_first = across[columns] | np.roll(down[rows], -columns, axis=1)
        return row_first & column_first if cut_corners else row_first | column_first

    barred = np.zeros(partitions.shape, np.uint8)
    for point, step in enumerate(zip(ROW_STEP, COLUMN_STEP, strict=True)):
        barred[crosses(*step)] |= 1 << point
    return barred
