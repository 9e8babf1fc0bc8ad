"""What one move does to a belief: the cells, all of one percept, where the agent may be.

Costs are *regrets*, the steps taken beyond the shortest route, so a belief of one cell costs
nothing and is dropped.
"""

from typing import NamedTuple

import numpy as np

from mass.kernels.arrays import Indices, Offsets
from mass.kernels.compiling import step
from mass.maze.world import UNREACHABLE, World, among_starts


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
        size, parts.tally[observation] = parts.tally[observation], -1
        if size > 1 and observation < len(world.percept_key):
            parts.tally[observation] = parts.first[count]
            parts.first[count + 1] = parts.first[count] + size
            count += 1
    for index in range(len(cells)):
        cell = world.successor[cells[index], move]
        place = parts.tally[world.observation[cell]]
        if place >= 0:
            parts.cell[place], parts.origin[place] = cell, index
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
    total, blocked = 0.0, True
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
    least, moves = UNREACHABLE, 0
    for cell in cells:
        if world.distance[cell] < least:
            least, moves = world.distance[cell], 0
        if world.distance[cell] == least:
            moves |= int(world.best[cell])
    return moves


@step
def least_regret_move(world: World, cells: Indices) -> tuple[int, float]:
    """Of the optimistic moves, the one with the least regret, and that regret."""
    moves = optimistic_moves(world, cells)
    best, least = -1, np.inf
    for move in range(8):
        if moves >> move & 1:
            wasted = total_regret(world, cells, move)
            if best < 0 or wasted < least:
                best, least = move, wasted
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
