"""The best memoryless policy: one move for each percept, scored like φ^Q.

Branch and bound. With the moves of some observations decided, a search outward from food that
leaves the rest free gives a lower bound. It is met if each free observation has a move that is best
for all its cells; otherwise the largest that has none is decided next.
"""

from typing import Final, NamedTuple

import numpy as np

from mass.kernels.arrays import Indices, Offsets, Reals
from mass.kernels.compiling import kernel, step
from mass.kernels.interpreting import check_deadline, interpreted_if_small
from mass.maze.world import UNREACHABLE, World, at_starts, start_count, stuck_cap

WORK: Final = 200_000_000  # moves looked at, at effort 1
_FREE: Final = -1


class Memoryless(NamedTuple):
    """The best policy found. It is proven if its mean is the lower bound."""

    policy: Offsets  # [observation] its move
    steps: Indices  # [empty cell] the cap where stuck
    from_starts: Indices  # those of the starts
    cap: int
    lower: float

    @property
    def mean(self) -> float:
        return int(self.from_starts.sum(dtype=np.int64)) / len(self.from_starts)

    @property
    def stuck(self) -> int:
        return int(np.count_nonzero(self.from_starts == self.cap))


class _Search(NamedTuple):
    policy: Offsets  # [observation] a move, or _FREE
    best: Offsets
    steps: Indices  # [cell]
    queue: Indices
    decided: Offsets  # [depth] an observation
    bounds: Reals  # [depth, move] infinite once the move has been taken up
    votes: Offsets  # [move]
    starts: int  # how many
    cap: int


@interpreted_if_small
def best_memoryless(world: World, effort: float = 1) -> Memoryless:
    """The deterministic memoryless policy with the least mean steps, or the best found."""
    search = _new_search(world, stuck_cap(world))
    lower = _branch_and_bound(world, search, int(effort * WORK / world.successor.size))
    steps = np.minimum(search.steps[: len(world.successor)], search.cap)
    return Memoryless(
        search.best, steps, at_starts(world, steps), search.cap, lower / search.starts
    )


@interpreted_if_small
def steps_under(world: World, policy: Indices | Offsets, cap: int) -> Indices:
    """[empty cell] the steps to food with this move for each observation, or the cap if stuck."""
    search = _new_search(world, cap)
    _total(world, search, policy.astype(np.int64))
    return np.minimum(search.steps[: len(world.successor)], cap)


def _new_search(world: World, cap: int) -> _Search:
    empty, moves = world.successor.shape
    observations = len(world.percept_key)
    return _Search(
        policy=np.full(observations, _FREE, np.int64),
        best=np.zeros(observations, np.int64),
        steps=world.distance.copy(),
        queue=np.empty(empty, np.int32),
        decided=np.empty(observations, np.int64),
        bounds=np.empty((observations, moves)),
        votes=np.zeros(moves, np.int64),
        starts=start_count(world),
        cap=cap,
    )


@kernel
def _branch_and_bound(world: World, search: _Search, searches: int) -> float:
    """Search for the best policy, leaving it in `search`. Gives a proven lower bound."""
    policy = search.policy
    bounds = search.bounds
    depth = 0
    bound = _total(world, search, policy)
    _complete(world, search, search.best)
    least = _total(world, search, search.best)
    while searches > 0:
        bound = _total(world, search, policy)
        observation = _complete(world, search, search.best[:0])  # An empty array takes no policy.
        if observation == _FREE:
            least = bound
            _complete(world, search, search.best)
        else:
            for move in range(bounds.shape[1]):
                policy[observation] = move
                bounds[depth, move] = _total(world, search, policy)
            search.decided[depth] = observation
            depth += 1
        searches -= 2 + bounds.shape[1]
        depth, bound = _next_branch(search, depth, least)
        if not depth:
            break
    for level in range(depth):
        for untaken in bounds[level]:
            bound = min(bound, untaken)
    _total(world, search, search.best)
    return min(bound, least)


@step
def _next_branch(search: _Search, depth: int, least: float) -> tuple[int, float]:
    """Take up the deepest move that may beat `least`. Gives its depth, 0 if none, and its bound."""
    while depth:
        bounds = search.bounds[depth - 1]
        best = 0
        for move in range(len(bounds)):
            best = move if bounds[move] < bounds[best] else best
        if bounds[best] < least:
            bound = bounds[best]
            bounds[best] = np.inf
            search.policy[search.decided[depth - 1]] = best
            return depth, bound
        search.policy[search.decided[depth - 1]] = _FREE
        depth -= 1
    return 0, least


@kernel
def _total(world: World, search: _Search, policy: Offsets) -> float:
    """The steps summed over the starts. Each cell of a free observation takes its best move."""
    empty, moves = world.successor.shape
    steps = search.steps
    queue = search.queue
    check_deadline()
    head = tail = total = arriving = 0
    for cell in range(empty):
        steps[cell] = UNREACHABLE
        move = policy[world.observation[cell]]
        if world.distance[cell] == 1 and (move == _FREE or world.best[cell] >> move & 1):
            steps[cell] = 1
            queue[tail] = cell
            tail += 1
    while head < tail:
        cell = queue[head]
        head += 1
        if world.is_start[cell]:
            total += min(int(steps[cell]), search.cap)
            arriving += 1
        for move in range(moves):
            opposite = (move + moves // 2) & (moves - 1)
            behind = world.successor[cell, opposite]
            if behind < empty and steps[behind] == UNREACHABLE:
                allowed = policy[world.observation[behind]]
                if allowed == _FREE or allowed == move:  # noqa: SIM109
                    steps[behind] = steps[cell] + 1
                    queue[tail] = behind
                    tail += 1
    return float(total + (search.starts - arriving) * search.cap)


@step
def _complete(world: World, search: _Search, completed: Offsets) -> int:
    """Gives the largest free observation with no move that suits all its cells, or _FREE.

    `completed`, unless empty, gets the policy with each free observation's most popular move.
    """
    votes = search.votes
    torn = _FREE
    largest = 0
    for observation in range(len(search.policy)):
        chosen = search.policy[observation]
        voters = 0
        if chosen == _FREE:
            for move in range(len(votes)):
                votes[move] = 0
            low, high = world.first_member[observation], world.first_member[observation + 1]
            for cell in world.members[low:high]:
                voters += search.steps[cell] != UNREACHABLE
                for move, there in enumerate(world.successor[cell]):
                    votes[move] += search.steps[there] == search.steps[cell] - 1
            chosen = 0
            for move in range(len(votes)):
                chosen = move if votes[move] > votes[chosen] else chosen
            if votes[chosen] < voters and voters > largest:
                torn = observation
                largest = voters
        if len(completed):
            completed[observation] = chosen
    return torn
