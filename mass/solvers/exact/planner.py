"""The best plan from an unknown start. φ* is its value, and the cartographer follows it.

It is found by heuristic search for the least regret of each belief:

    regret(belief) = min over moves of [the move's own regret + the regrets of its parts]

Each belief met has a lower bound, at first 0, and an upper bound, at first infinite. The search
follows the moves with the least lower bound until it finds a bound that rises, and passes the news
back up. A belief is solved when its bounds meet.
"""

from typing import Final, NamedTuple

import numpy as np

from mass.kernels.arrays import Flags, Indices, Offsets, Reals
from mass.kernels.compiling import kernel, step
from mass.kernels.interpreting import check_deadline, interpreted_if_small
from mass.maze.world import World, among_starts, valencies
from mass.solvers.exact.beliefs import (
    Beliefs,
    Parts,
    has_room,
    intern,
    least_regret_move,
    new_beliefs,
    new_parts,
    new_stack,
    split,
    stack_parts,
    total_regret,
)

# At effort 1. Work is counted in cells moved and bounds read, so that results repeat.
SEARCH_WORK: Final = 250_000_000
ROLLOUT_WORK: Final = 150_000_000
MOST_BELIEFS: Final = 4_000_000
MOST_CELLS: Final = 40_000_000
# Looking a belief up misses the processor's cache, which takes as long as moving this many cells.
_LOOKUP_WORK: Final = 8
_CHOICES_A_BELIEF: Final = 4  # of room, on average


class Search(NamedTuple):
    """An expanded belief has one *choice* for each move, numbered from `first_choice` on."""

    beliefs: Beliefs
    parts: Parts
    lower: Reals  # [belief]
    upper: Reals  # [belief]
    first_choice: Offsets  # [belief] 0 until it is expanded
    cost: Reals  # [choice] infinite if the move is no use
    first_child: Indices  # [choice] and one entry to end the last
    children: Offsets
    queue: Offsets  # roots, and after them the path of a descent
    choices: Offsets  # of one entry: the next free choice
    work: Offsets  # of one entry: cells moved and bounds read so far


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
    search = _new_search(world, largest, len(aliased) + beliefs, len(world.successor) + cells)
    with_less_room = _holding_back(search, beliefs // 4, cells // 4)
    _solve(world, with_less_room, aliased, int(effort * SEARCH_WORK))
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
    choices = len(search.cost) - _CHOICES_A_BELIEF * beliefs
    return search._replace(
        beliefs=table, cost=search.cost[:choices], children=search.children[:choices]
    )


def _new_search(world: World, largest: int, most_beliefs: int, most_cells: int) -> Search:
    """Room for a search among beliefs of up to `largest` cells."""
    most_choices = most_children = _CHOICES_A_BELIEF * most_beliefs
    return Search(
        beliefs=new_beliefs(world, most_beliefs, most_cells),
        parts=new_parts(world, largest),
        lower=np.empty(most_beliefs),
        upper=np.empty(most_beliefs),
        first_choice=np.empty(most_beliefs, np.int64),
        cost=np.empty(most_choices),
        first_child=np.zeros(most_choices + 1, np.int32),
        children=np.empty(most_children, np.int64),
        queue=np.empty(2 * most_beliefs, np.int64),
        choices=np.ones(1, np.int64),
        work=np.zeros(1, np.int64),
    )


@step
def intern_with_bounds(search: Search, cells: Indices) -> int:
    """The number of a belief, with its first bounds if it is new."""
    known = search.beliefs.filled[0]
    belief = intern(search.beliefs, cells)
    if belief == known:
        search.lower[belief], search.upper[belief], search.first_choice[belief] = 0.0, np.inf, 0
    search.work[0] += _LOOKUP_WORK
    return belief


@kernel
def _solve(world: World, search: Search, observations: Offsets, budget: int) -> None:
    """Deepen the members of each observation in turn, until solved or out of work or room.

    They become beliefs 0, 1, 2 and so on of a new search.
    """
    for index, observation in enumerate(observations):
        low, high = world.first_member[observation], world.first_member[observation + 1]
        search.queue[index] = intern_with_bounds(search, world.members[low:high])
    roots = search.queue
    path = search.queue[len(observations) :]
    waiting = len(observations)
    while waiting:
        kept = 0
        for root in roots[:waiting]:
            if search.work[0] > budget:
                return
            if not is_solved(search, root) and deepen(world, search, root, path):
                roots[kept] = root
                kept += 1
        waiting = kept


@step
def is_solved(search: Search, belief: int) -> bool:
    return bool(search.lower[belief] == search.upper[belief])


@step
def deepen(world: World, search: Search, belief: int, path: Offsets) -> bool:
    """One descent from a root, and the way back. False if it ran out of room."""
    depth = 0
    while expand(world, search, belief):
        check_deadline()
        before = search.lower[belief]
        choice = _back_up(world, search, belief)
        if search.lower[belief] > before or is_solved(search, belief):
            for level in range(depth - 1, -1, -1):
                _back_up(world, search, path[level])
            return True
        path[depth] = belief  # No belief recurs: a loop would have raised a bound.
        depth += 1
        belief = largest_unsolved(search, choice)
    return False


@step
def expand(world: World, search: Search, belief: int) -> bool:
    """Find a belief's choices, unless that is done. False if there is no room for them."""
    if search.first_choice[belief]:
        return True
    parts = search.parts
    moves = world.successor.shape[1]
    cells = search.beliefs.cells[search.beliefs.first[belief] : search.beliefs.first[belief + 1]]
    first, most = search.choices[0], moves * len(cells)
    child = search.first_child[first]
    fits = first + moves <= len(search.cost) and child + most // 2 <= len(search.children)
    if not (fits and has_room(search.beliefs, most)):
        return False
    for move in range(moves):
        cost = total_regret(world, cells, move)
        if cost < np.inf:
            for part in range(split(world, cells, move, parts)):
                alike = parts.cell[parts.first[part] : parts.first[part + 1]]
                search.children[child] = intern_with_bounds(search, alike)
                child += 1
            search.work[0] += len(cells)
        search.cost[first + move], search.first_child[first + move + 1] = cost, child
    search.first_choice[belief] = first
    search.choices[0] = first + moves
    return True


@step
def _back_up(world: World, search: Search, belief: int) -> int:
    """Bring a belief's bounds up to date, and give its choice with the least lower bound."""
    first = search.first_choice[belief]
    moves = world.successor.shape[1]
    best = first
    best_lower = np.inf
    best_upper = np.inf
    for choice in range(first, first + moves):
        lower = bound(search, search.lower, choice)
        upper = bound(search, search.upper, choice)
        if lower < best_lower or (lower == best_lower and upper < best_upper):
            best = choice
            best_lower = lower
            best_upper = upper
        search.upper[belief] = min(search.upper[belief], upper)
    search.lower[belief] = best_lower
    search.work[0] += moves + search.first_child[first + moves] - search.first_child[first]
    return int(best)


@step
def bound(search: Search, bounds: Reals, choice: int) -> float:
    """A choice's own regret plus the bounds of its parts."""
    total = float(search.cost[choice])
    for child in range(search.first_child[choice], search.first_child[choice + 1]):
        total += bounds[search.children[child]]
    return total


@step
def largest_unsolved(search: Search, choice: int) -> int:
    largest = -1
    size = 0
    for child in search.children[search.first_child[choice] : search.first_child[choice + 1]]:
        cells = search.beliefs.first[child + 1] - search.beliefs.first[child]
        if cells > size and not is_solved(search, child):
            largest = child
            size = cells
    return largest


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
        _back_up(world, search, queue[index])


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
