"""The regret behind φ′, by following every branch of the walk.

A cell's *regret* is the expected steps that the walk wastes from there, beyond the shortest route.
A *belief* is a set of cells where the agent may be. A move splits it into *parts*, one for each
percept that can follow.
"""

from typing import NamedTuple

import numpy as np

from mass.kernels.arrays import Flags, Offsets, Reals
from mass.kernels.compiling import kernel, step
from mass.kernels.interpreting import check_deadline
from mass.maze.world import World
from mass.solvers.exact.beliefs import Beliefs, has_room, intern, new_beliefs
from mass.solvers.exact.moves import Parts, count_moves, optimistic_moves, regret, split


class MixedBeliefs(NamedTuple):
    """Beliefs whose cells differ in their best moves. Each is the members of one observation."""

    world: World
    observations: Offsets
    weight: Reals  # [cell]
    parts: Parts  # room to split them


class _Exact(NamedTuple):
    beliefs: Beliefs
    regret: Reals  # beside each of the beliefs' cells
    done: Flags  # [belief]
    stack: Offsets
    ahead: Reals  # [cell] its regret in the part that holds it; zero between calls


def exact_regret(mixed: MixedBeliefs, cells: int, budget: int) -> float:
    """The beliefs' weighted regret. Negative if the budget or the room for cells runs out."""
    world, observations, weight, parts = mixed
    beliefs = cells // 8
    exact = _Exact(
        beliefs=new_beliefs(world, beliefs, cells),
        regret=np.zeros(cells),
        done=np.zeros(beliefs, np.bool_),
        stack=np.empty(beliefs, np.int64),
        ahead=np.zeros(len(world.observation)),
    )
    return _sum_exact(world, exact, observations, weight, parts, budget)


@kernel
def _sum_exact(
    world: World, exact: _Exact, mixed: Offsets, weight: Reals, parts: Parts, budget: int
) -> float:
    """The weighted regret of the mixed beliefs, or -1 if the work or the room runs out."""
    total, beliefs = 0.0, exact.beliefs
    for observation in mixed:
        low, high = world.first_member[observation], world.first_member[observation + 1]
        if not has_room(beliefs, high - low):
            return -1.0
        root = intern(beliefs, world.members, low, high)
        budget = _evaluate(world, exact, root, parts, budget)
        if budget < 0:
            return -1.0
        for index in range(beliefs.first[root], beliefs.first[root + 1]):
            if weight[beliefs.cells[index]]:  # Its regret may be infinite.
                total += weight[beliefs.cells[index]] * exact.regret[index]
    return total


@step
def _evaluate(world: World, exact: _Exact, root: int, parts: Parts, budget: int) -> int:
    """Find a belief's regrets, after those of its parts. Returns the work left, or below 0."""
    beliefs, stack = exact.beliefs, exact.stack
    stack[0], depth = root, 1
    while depth and budget >= 0:
        check_deadline()
        belief = stack[depth - 1]
        if exact.done[belief]:
            depth -= 1
            continue
        low, high = beliefs.first[belief], beliefs.first[belief + 1]
        moves = optimistic_moves(world, beliefs.cells, low, high)
        moved = (high - low) * count_moves(moves)
        if not has_room(beliefs, moved) or depth + moved // 2 > len(stack):
            return -1
        budget -= moved
        waiting = _average_over_moves(world, exact, belief, moves, parts, stack[depth:])
        exact.done[belief] = not waiting
        depth += waiting
    return budget


@step
def _average_over_moves(
    world: World, exact: _Exact, belief: int, moves: int, parts: Parts, waiting: Offsets
) -> int:
    """Set a belief's regrets from those of its parts.

    Parts that are not yet done go into `waiting`. Returns their number, so 0 means that it is done.
    """
    beliefs, share, count = exact.beliefs, 1 / count_moves(moves), 0
    low, high = beliefs.first[belief], beliefs.first[belief + 1]
    for index in range(low, high):
        exact.regret[index] = 0.0
    for move in range(8):
        if not moves >> move & 1:
            continue
        for part in range(split(world, beliefs.cells, low, high, move, parts)):
            child = intern(beliefs, parts.cell, parts.first[part], parts.first[part + 1])
            if not exact.done[child]:
                waiting[count] = child
                count += 1
            for index in range(beliefs.first[child], beliefs.first[child + 1]):
                exact.ahead[beliefs.cells[index]] = exact.regret[index]
        for index in range(low, high):
            cell = beliefs.cells[index]
            target = world.successor[cell, move]
            exact.regret[index] += share * (regret(world, cell, move) + exact.ahead[target])
        for cell in beliefs.cells[low:high]:
            exact.ahead[world.successor[cell, move]] = 0.0
    return count
