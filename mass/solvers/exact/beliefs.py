"""A table that gives each distinct belief a number."""

from typing import NamedTuple

import numpy as np

from mass.kernels.arrays import Indices, Offsets
from mass.kernels.compiling import step
from mass.kernels.hashing import GOLDEN, HALF
from mass.maze.world import World


class Beliefs(NamedTuple):
    """Belief b is ``cells[first[b]:first[b + 1]]``, in no particular order.

    A cell is there twice if two starts have come to it, as they can past a wall that is not seen.
    """

    cells: Indices
    first: Offsets
    digest: Offsets
    slots: Indices  # open addressing: a belief's number plus one
    marks: Indices  # [cell] zero between calls
    filled: Offsets  # of one entry: the number of beliefs


def new_beliefs(world: World, most_beliefs: int, most_cells: int) -> Beliefs:
    """An empty table. The system lends the memory only as it is filled."""
    return Beliefs(
        cells=np.empty(most_cells, np.int32),
        first=np.zeros(most_beliefs + 1, np.int64),
        digest=np.empty(most_beliefs, np.int64),
        slots=np.zeros(1 << (2 * most_beliefs).bit_length(), np.int32),
        marks=np.zeros(len(world.successor), np.int32),
        filled=np.zeros(1, np.int64),
    )


@step
def has_room(beliefs: Beliefs, cells: int) -> bool:
    """Whether this many more cells fit, however they are split into beliefs of two or more."""
    count = beliefs.filled[0]
    fits = beliefs.first[count] + cells <= len(beliefs.cells)
    return bool(fits and count + cells // 2 <= len(beliefs.digest))


@step
def find(beliefs: Beliefs, cells: Indices) -> int:
    """The number of a belief, or -1."""
    return int(beliefs.slots[_slot(beliefs, _digest(cells), cells)] - 1)


@step
def intern(beliefs: Beliefs, cells: Indices) -> int:
    """The number of a belief, which is added if it is new."""
    digest = _digest(cells)
    slot = _slot(beliefs, digest, cells)
    if beliefs.slots[slot]:
        return int(beliefs.slots[slot] - 1)
    new = int(beliefs.filled[0])
    start = beliefs.first[new]
    for index in range(len(cells)):
        beliefs.cells[start + index] = cells[index]
    beliefs.first[new + 1], beliefs.digest[new] = start + len(cells), digest
    beliefs.slots[slot] = beliefs.filled[0] = new + 1
    return new


@step
def _slot(beliefs: Beliefs, digest: int, cells: Indices) -> int:
    last_slot = len(beliefs.slots) - 1
    slot = (digest >> 16) & last_slot
    while beliefs.slots[slot]:
        known = beliefs.slots[slot] - 1
        if beliefs.digest[known] == digest and _holds(beliefs, known, cells):
            break
        slot = (slot + 1) & last_slot
    return slot


@step
def _digest(cells: Indices) -> int:
    """A sum of scrambled cells, so that their order does not matter."""
    total = np.uint64(0)
    for cell in cells:
        scrambled = np.uint64(cell + 1) * GOLDEN
        scrambled = (scrambled ^ scrambled >> HALF) * GOLDEN
        total += scrambled ^ scrambled >> HALF
    return np.int64(total)  # type: ignore[return-value]


@step
def _holds(beliefs: Beliefs, belief: int, cells: Indices) -> bool:
    """Whether a belief has just these cells, each as often."""
    stored = beliefs.cells[beliefs.first[belief] : beliefs.first[belief + 1]]
    same = len(stored) == len(cells)
    for cell in stored:
        beliefs.marks[cell] += 1
    for cell in cells:
        same = same and beliefs.marks[cell] > 0
        beliefs.marks[cell] -= same
    for cell in stored:
        beliefs.marks[cell] = 0
    return same
