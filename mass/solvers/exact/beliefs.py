"""Beliefs: the cells where an agent may be, their numbers, and what a move does to them.

Costs are *regrets*, the steps taken beyond the shortest route, so a belief of one cell costs
nothing and is dropped.
"""

from typing import NamedTuple

import numpy as np

from mass.kernels.arrays import GOLDEN, HALF, Indices, Offsets
from mass.kernels.compiling import step
from mass.maze.world import UNREACHABLE, World, among_starts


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


class Parts(NamedTuple):
    """The beliefs that the latest move split a belief into."""

    cell: Indices  # where each cell went, part after part
    origin: Indices  # its index in the belief that was split
    first: Offsets  # [part] where it begins, and one entry to end the last
    observation: Indices  # the observations met
    tally: Indices  # [observation] zero between calls


def first_beliefs(world: World) -> list[list[int]]:
    """For each percept that a trial can begin with, the starts that give it."""
    starts = among_starts(world)
    groups = np.split(starts.members, starts.first_member[1:-1])
    return [cells.tolist() for cells in groups if len(cells)]


def new_parts(world: World, largest: int) -> Parts:
    """Room to split beliefs of up to `largest` cells."""
    cell, origin, observation = np.empty((3, largest), np.int32)
    first, tally = np.zeros(largest + 1, np.int64), np.zeros(len(world.percept_key) + 2, np.int32)
    return Parts(cell, origin, first, observation, tally)


@step
def split(world: World, cells: Indices, move: int, parts: Parts) -> int:
    """Move every cell and group them by what is then seen. Gives the number of parts.

    Cells that reach food, or that are alone with their percept, are left out.
    """
    met = 0
    for index in range(len(cells)):
        observation = world.observation[world.successor[cells[index], move]]
        if not parts.tally[observation]:
            parts.observation[met] = observation
            met += 1
        parts.tally[observation] += 1
    count = 0
    # Each tally becomes the place to write that observation's next cell.
    for observation in parts.observation[:met]:
        size = parts.tally[observation]
        parts.tally[observation] = -1
        if size > 1 and observation < len(world.percept_key):
            parts.tally[observation] = parts.first[count]
            parts.first[count + 1] = parts.first[count] + size
            count += 1
    for index in range(len(cells)):
        cell = world.successor[cells[index], move]
        place = parts.tally[world.observation[cell]]
        if place >= 0:
            parts.cell[place] = cell
            parts.origin[place] = index
            parts.tally[world.observation[cell]] = place + 1
    for observation in parts.observation[:met]:
        parts.tally[observation] = 0
    return count


@step
def regret(world: World, cell: int, move: int) -> float:
    """The steps that a move wastes: 0 if it is one of the best, and infinite into an enemy."""
    ahead = world.distance[world.successor[cell, move]]
    return np.inf if ahead == UNREACHABLE else float(1 + ahead - world.distance[cell])


@step
def total_regret(world: World, cells: Indices, move: int) -> float:
    """A move's regret summed over a belief. Infinite if it is blocked from every cell."""
    total = 0.0
    blocked = True
    for cell in cells:
        total += regret(world, cell, move)
        blocked &= world.successor[cell, move] == cell
    return np.inf if blocked else total


@step
def optimistic_moves(world: World, cells: Indices) -> int:
    """The best moves, as bits, of the cells nearest to food.

    Taking any of them again and again must end: each brings the nearest cell nearer, or rules
    it out.
    """
    least = UNREACHABLE
    moves = 0
    for cell in cells:
        if world.distance[cell] < least:
            least = world.distance[cell]
            moves = 0
        if world.distance[cell] == least:
            moves |= int(world.best[cell])
    return moves


@step
def least_regret_move(world: World, cells: Indices) -> tuple[int, float]:
    """Of the optimistic moves, the one with the least regret, and that regret."""
    moves = optimistic_moves(world, cells)
    best = -1
    least = np.inf
    for move in range(8):
        if moves >> move & 1:
            wasted = total_regret(world, cells, move)
            if best < 0 or wasted < least:
                best = move
                least = wasted
    return best, least


@step
def count_moves(moves: int) -> int:
    count = 0
    for move in range(8):
        count += moves >> move & 1
    return count


def new_stack(parts: Parts) -> tuple[Indices, Offsets]:
    """The `cells` and `ends` of a stack of beliefs, all split from one."""
    return np.empty(len(parts.cell), np.int32), np.zeros(len(parts.cell) + 1, np.int64)


@step
def stack_parts(parts: Parts, count: int, cells: Indices, ends: Offsets, depth: int) -> int:
    """Put the parts in place of the top belief of a stack, and give the new depth.

    Belief i of the stack is ``cells[ends[i]:ends[i + 1]]``.
    """
    base = ends[depth - 1]
    for index in range(parts.first[count]):
        cells[base + index] = parts.cell[index]
    for part in range(count):
        ends[depth + part] = base + parts.first[part + 1]
    return depth - 1 + count
