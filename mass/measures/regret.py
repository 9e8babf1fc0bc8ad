"""The regret behind φ′: from every branch of the walk or, where they are too many, from samples.

A cell's *regret* is the expected steps that the walk wastes from there, beyond the shortest route.
A *belief* is a set of cells where the agent may be. A move splits it into *parts*, one for each
percept that can follow.
"""

from typing import Final, NamedTuple

import numpy as np

from mass.kernels.arrays import Flags, Indices, Offsets, Reals
from mass.kernels.compiling import kernel, step
from mass.kernels.interpreting import check_deadline
from mass.maze.world import World
from mass.solvers.exact.beliefs import Beliefs, has_room, intern, new_beliefs
from mass.solvers.exact.moves import (
    Parts,
    count_moves,
    new_stack,
    optimistic_moves,
    regret,
    split,
    stack_parts,
)

# At effort 1, in cells moved and cells held.
EXACT_WORK: Final = 60_000_000
SAMPLING_WORK: Final = 400_000_000
MOST_CELLS: Final = 16_000_000

FEWEST_SAMPLES, MOST_SAMPLES = 4, 500
_FIRST_CELLS: Final = 4_000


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


def exact_regret(mixed: MixedBeliefs, effort: float) -> float | None:
    """The beliefs' weighted regret, or None if the work or the room runs out."""
    world, observations, weight, parts = mixed
    most_cells = int(effort * MOST_CELLS)
    # A small table first: most mazes need no more, and a large one takes long to map.
    for cells in sorted({min(_FIRST_CELLS, most_cells), most_cells}):
        beliefs = cells // 8
        exact = _Exact(
            beliefs=new_beliefs(world, beliefs, cells),
            regret=np.zeros(cells),
            done=np.zeros(beliefs, np.bool_),
            stack=np.empty(beliefs, np.int64),
            ahead=np.zeros(len(world.observation)),
        )
        total = _sum_exact(world, exact, observations, weight, parts, int(effort * EXACT_WORK))
        if total >= 0:
            return total
    return None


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


class _Walk(NamedTuple):
    cells: Indices  # the stack of beliefs still walking
    ends: Offsets
    weight: Reals  # beside each of the cells
    moved_weight: Reals


def sampled_regrets(
    mixed: list[MixedBeliefs], rng: np.random.Generator, effort: float
) -> list[float]:
    """The weighted regret in each of several samples. There are none if one is too much work."""
    parts = mixed[0].parts
    walk = _Walk(*new_stack(parts), *np.empty((2, len(parts.cell))))
    budget = int(effort * SAMPLING_WORK)
    samples: list[float] = []
    spent = 0
    # Every walk that is begun counts, however long: dropping long ones would bias the mean.
    while len(samples) < FEWEST_SAMPLES or (spent < budget // 8 and len(samples) < MOST_SAMPLES):
        allowed = budget // FEWEST_SAMPLES if not samples else budget
        walked = [_walk_every_start(walk, *each, rng, allowed) for each in mixed]
        total, work = map(sum, zip(*walked, strict=True))
        if work > allowed:
            return []
        samples.append(total)
        spent += work
    return samples


@kernel
def _walk_every_start(
    walk: _Walk,
    world: World,
    mixed: Offsets,
    weight: Reals,
    parts: Parts,
    rng: np.random.Generator,
    budget: int,
) -> tuple[float, int]:
    """One sample of the weighted regret, and its work. Starts with one belief walk together."""
    total, work = 0.0, 0
    for observation in mixed:
        low, high = world.first_member[observation], world.first_member[observation + 1]
        members = world.members[low:high]
        for index, cell in enumerate(members):
            walk.cells[index], walk.weight[index] = cell, weight[cell]
        walk.ends[1], depth = len(members), 1
        while depth and work <= budget:
            low, high = walk.ends[depth - 1], walk.ends[depth]
            move = _pick(optimistic_moves(world, walk.cells, low, high), rng.random())
            for index in range(low, high):
                if walk.weight[index]:  # Its regret may be infinite.
                    total += walk.weight[index] * regret(world, walk.cells[index], move)
            count = split(world, walk.cells, low, high, move, parts)
            for index in range(parts.first[count]):
                walk.moved_weight[index] = walk.weight[parts.origin[index]]
            for index in range(parts.first[count]):
                walk.weight[low + index] = walk.moved_weight[index]
            depth = stack_parts(parts, count, walk.cells, walk.ends, depth)
            work += high - low
    return total, work


@step
def _pick(moves: int, draw: float) -> int:
    """One of the moves, uniformly, for a draw from [0, 1)."""
    to_skip, move = int(draw * count_moves(moves)), -1
    while to_skip >= 0:
        move += 1
        to_skip -= moves >> move & 1
    return move
