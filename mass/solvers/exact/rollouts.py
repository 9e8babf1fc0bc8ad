"""Upper bounds for beliefs that the search did not solve, from plans that are played out."""

from typing import NamedTuple

import numpy as np

from mass.kernels.arrays import Flags, Indices, Offsets
from mass.kernels.compiling import kernel, step
from mass.kernels.interpreting import check_deadline
from mass.maze.world import World
from mass.solvers.exact.moves import least_regret_move, new_stack, split, stack_parts
from mass.solvers.exact.search import Search, back_up, bound, expand, is_solved


class Rollouts(NamedTuple):
    cells: Indices  # the stack of beliefs still being played
    ends: Offsets
    played: Flags  # [belief]
    queued: Flags  # [belief]


def new_rollouts(search: Search) -> Rollouts:
    played, queued = np.zeros((2, len(search.lower)), np.bool_)
    return Rollouts(*new_stack(search.parts), played, queued)


@kernel
def improve(world: World, search: Search, rollouts: Rollouts, roots: Offsets, budget: int) -> None:
    """Play out every choice of the roots, take the best, and do the same for its parts."""
    queue, head, tail = search.queue, 0, 0
    for root in roots:
        _play_out(world, search, rollouts, root, budget)
        tail = _enqueue(search, rollouts, root, tail)
    while head < tail and search.work[0] <= budget and expand(world, search, queue[head]):
        choice = _best_played_choice(world, search, rollouts, queue[head], budget)
        for child in search.children[search.first_child[choice] : search.first_child[choice + 1]]:
            tail = _enqueue(search, rollouts, child, tail)
        head += 1
    for index in range(head - 1, -1, -1):
        back_up(world, search, queue[index])


@step
def _enqueue(search: Search, rollouts: Rollouts, belief: int, tail: int) -> int:
    if rollouts.queued[belief] or is_solved(search, belief):
        return tail
    search.queue[tail], rollouts.queued[belief] = belief, True
    return tail + 1


@step
def _best_played_choice(
    world: World, search: Search, rollouts: Rollouts, belief: int, budget: int
) -> int:
    first, moves = search.first_choice[belief], world.successor.shape[1]
    for child in search.children[search.first_child[first] : search.first_child[first + moves]]:
        _play_out(world, search, rollouts, child, budget)
    best = first
    for choice in range(first, first + moves):
        if bound(search, search.upper, choice) < bound(search, search.upper, best):
            best = choice
    return int(best)


@step
def _play_out(world: World, search: Search, rollouts: Rollouts, belief: int, budget: int) -> None:
    """Lower a belief's upper bound to the regret of always heading for the nearest food."""
    if rollouts.played[belief] or is_solved(search, belief) or search.work[0] > budget:
        return
    rollouts.played[belief] = True
    cells, ends, depth, total = rollouts.cells, rollouts.ends, 1, 0.0
    start = search.beliefs.first[belief]
    ends[1] = search.beliefs.first[belief + 1] - start
    for index in range(ends[1]):
        cells[index] = search.beliefs.cells[start + index]
    while depth:
        check_deadline()
        low, high = ends[depth - 1], ends[depth]
        move, wasted = least_regret_move(world, cells, low, high)
        total += wasted
        search.work[0] += 2 * (high - low)
        if search.work[0] > budget or wasted == np.inf:
            return
        count = split(world, cells, low, high, move, search.parts)
        depth = stack_parts(search.parts, count, cells, ends, depth)
    search.upper[belief] = min(search.upper[belief], total)
