"""The best plan from an unknown start. φ* is its value, and the cartographer follows it."""

from typing import Final, NamedTuple

import numpy as np

from mass.kernels.arrays import Flags, Indices, Offsets
from mass.kernels.compiling import kernel, step
from mass.kernels.interpreting import check_deadline, interpreted_if_small
from mass.maze.world import World, among_starts, valencies
from mass.solvers.exact.beliefs import least_regret_move, new_stack, split, stack_parts
from mass.solvers.exact.search import (
    CHOICES_A_BELIEF,
    Search,
    back_up,
    bound,
    expand,
    is_solved,
    new_search,
    solve,
)

# At effort 1. Work is counted in cells moved and bounds read, so that results repeat.
SEARCH_WORK: Final = 250_000_000
ROLLOUT_WORK: Final = 150_000_000
MOST_BELIEFS: Final = 4_000_000
MOST_CELLS: Final = 40_000_000


@interpreted_if_small
def plan(world: World, effort: float = 1, rollouts: bool = True) -> tuple[Search, slice]:
    """Search for the best plan. Gives the search, and its beliefs that are look-alike starts.

    Where it does not finish, `rollouts` give those beliefs upper bounds.
    """
    largest = int(valencies(world).max(initial=1))  # so that it can go on from any belief
    world = among_starts(world)
    sizes = valencies(world)
    aliased = np.flatnonzero(sizes > 1)
    beliefs, cells = int(effort * MOST_BELIEFS), int(effort * MOST_CELLS)
    roots = slice(len(aliased))
    search = new_search(world, largest, len(aliased) + beliefs, len(world.successor) + cells)
    with_less_room = _holding_back(search, beliefs // 4, cells // 4)
    solve(world, with_less_room, aliased, int(effort * SEARCH_WORK))
    if rollouts and not is_finished(search, roots):
        budget = int(search.work[0] + effort * ROLLOUT_WORK)
        played, queued = np.zeros((2, len(search.lower)), np.bool_)
        room = _Rollouts(*new_stack(search.parts), played, queued)
        _improve(world, search, room, np.arange(len(aliased)), budget)
    return search, roots


def is_finished(search: Search, roots: slice) -> bool:
    """Whether its plan is proven to be the best from every start."""
    return bool((search.lower[roots] == search.upper[roots]).all())


def _holding_back(search: Search, beliefs: int, cells: int) -> Search:
    """The same search with less room, so that some is left for the rollouts."""
    table = search.beliefs
    table = table._replace(
        digest=table.digest[: len(table.digest) - beliefs],
        cells=table.cells[: len(table.cells) - cells],
    )
    choices = len(search.cost) - CHOICES_A_BELIEF * beliefs
    return search._replace(
        beliefs=table, cost=search.cost[:choices], children=search.children[:choices]
    )


class _Rollouts(NamedTuple):
    """Room to play out plans, whose regrets are upper bounds for beliefs that are not solved."""

    cells: Indices  # the stack of beliefs still being played
    ends: Offsets
    played: Flags  # [belief]
    queued: Flags  # [belief]


@kernel
def _improve(
    world: World, search: Search, rollouts: _Rollouts, roots: Offsets, budget: int
) -> None:
    """Play out every choice of the roots, take the best, and do the same for its parts."""
    queue = search.queue
    head = 0
    tail = 0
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
def _enqueue(search: Search, rollouts: _Rollouts, belief: int, tail: int) -> int:
    if rollouts.queued[belief] or is_solved(search, belief):
        return tail
    search.queue[tail] = belief
    rollouts.queued[belief] = True
    return tail + 1


@step
def _best_played_choice(
    world: World, search: Search, rollouts: _Rollouts, belief: int, budget: int
) -> int:
    first = search.first_choice[belief]
    moves = world.successor.shape[1]
    for child in search.children[search.first_child[first] : search.first_child[first + moves]]:
        _play_out(world, search, rollouts, child, budget)
    best = first
    for choice in range(first, first + moves):
        if bound(search, search.upper, choice) < bound(search, search.upper, best):
            best = choice
    return int(best)


@step
def _play_out(world: World, search: Search, rollouts: _Rollouts, belief: int, budget: int) -> None:
    """Lower a belief's upper bound to the regret of always heading for the nearest food."""
    if rollouts.played[belief] or is_solved(search, belief) or search.work[0] > budget:
        return
    rollouts.played[belief] = True
    cells = rollouts.cells
    ends = rollouts.ends
    depth = 1
    total = 0.0
    start = search.beliefs.first[belief]
    ends[1] = search.beliefs.first[belief + 1] - start
    for index in range(ends[1]):
        cells[index] = search.beliefs.cells[start + index]
    while depth:
        check_deadline()
        top = cells[ends[depth - 1] : ends[depth]]
        move, wasted = least_regret_move(world, top)
        total += wasted
        search.work[0] += 2 * len(top)
        if search.work[0] > budget or wasted == np.inf:
            return
        count = split(world, top, move, search.parts)
        depth = stack_parts(search.parts, count, cells, ends, depth)
    search.upper[belief] = min(search.upper[belief], total)
