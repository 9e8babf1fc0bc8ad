"""A round of work on an order that names its bits, its window or its gap.

A maze is edited until its largest set of conflicting beliefs has the size that the bits call for.
That is quick to find, and leaves the solver little to prove. Carved mazes seldom get past two bits,
so the search also starts from open rooms, where an agent must count its steps.
"""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import islice
from math import ceil, floor, inf
from typing import Final, NamedTuple

import numpy as np

from mass.generation.carving import search
from mass.generation.likeness import signatures
from mass.generation.order import ANY, MOST_WINDOW, Order, open_counts
from mass.generation.rounds import Attempt, Candidate, Memory, Round, closest_to, target_of
from mass.generation.target import Target
from mass.maze.cells import EMPTY, FOOD, WALL
from mass.maze.maze import Maze
from mass.maze.world import World, start_count
from mass.measures.memoryless import best_memoryless
from mass.measures.optima import best_stochastic_memoryless
from mass.solvers.controllers.conflicts import conflicting_sets
from mass.solvers.controllers.needed import (
    MOST_BITS,
    bits,
    proven_bits,
)
from mass.solvers.controllers.table import ControllerTable
from mass.solvers.controllers.windows import shortest_window
from mass.solvers.exact.optimal_plans import optimal_plans

_SEEDS: Final = 20  # mazes, of which the nearest to the order is edited
_PATIENCE: Final = 150  # edits that bring it no nearer, at effort 1
_WANDERING: Final = 30  # edits to a room that meets the order, so that no two are nearly alike
_PROOFS: Final = 4  # that may fail, from one seed
_REPAIRS: Final = 2000  # edits, for a room to meet the rest of the order
# The efforts, as `mass.analyze` takes them, for φ*, for the bits and for a first look at the gap.
_PLANNING = 0.004
_PROVING = 0.05
_SCREENING = 0.01
_MOST_CARVED_BITS: Final = 3
# The work, in the units of `rounds.py`, to plan for a cell, find a window for a belief, find a
# gap and prove a memory state.
_CELL_COST = 200
_WINDOW_COST = 2000
_GAP_COST = 200_000
_STATE_COST = 500_000


class _Tried(NamedTuple):
    miss: float  # 0 if the quick measures meet the order
    candidate: Candidate
    world: World


def play_memory_round(order: Order, rng: np.random.Generator) -> Round:
    """Find at most one maze: by carving, then from rooms, then with wider open shares."""
    result = Round()
    for target, in_rooms in _stages(order):
        climb = _Climb(order, target, result, rng)
        seeds = climb.rooms() if in_rooms else climb.draw_or_search()
        if found := climb.from_nearest(islice(seeds, _SEEDS), _WANDERING if in_rooms else 0):
            result.found = [found]
            result.signatures = signatures(found.cells[None], order.toroidal)
            break
    return result


def _stages(order: Order) -> Iterator[tuple[Target, bool]]:
    """The targets to try in turn, each with whether to start from rooms."""
    targets = [target_of(order, counts) for counts in open_counts(order)]
    if order.bits.least <= _MOST_CARVED_BITS:
        yield targets[0], False
    if order.bits.least > 0 or order.window.least > 2:
        yield targets[-1], True
    for target in targets[2:]:  # The second only repeats the usual share.
        yield target, False


@dataclass
class _Climb(Attempt):
    """Hill climbing towards an order's bits, window and gap, among mazes that meet one target."""

    def __post_init__(self) -> None:
        wanted = self.order.bits
        self._fewest = 2 ** max(ceil(wanted.least), 0) // 2 + 1
        # The upper quarter is left free, since the fewest states are often a few above the bound.
        self._most = max(self._fewest, 2 ** floor(min(wanted.most, MOST_BITS)) * 3 // 4)

    def rooms(self) -> Iterator[Candidate]:
        """Rectangles of random sizes, edited until they meet the rest of the order."""
        target = self.target
        rng = self.rng
        inside = np.array(target.rules.barred.shape) - 2 * target.margin
        for _ in range(_SEEDS):
            usual = max(3 + 2 * bits(self._fewest), 2 * ceil(self.order.window.least) - 1)
            sides = np.minimum(rng.integers(usual - 2, usual + 3, 2), inside)
            corner = target.margin + rng.integers(inside - sides + 1)
            first, last = corner, corner + sides - 1
            for start in target.starts:
                first, last = np.minimum(first, start), np.maximum(last, start)
            cells = np.full(target.rules.barred.shape, WALL, np.uint8)
            cells[first[0] : last[0] + 1, first[1] : last[1] + 1] = EMPTY
            is_free = cells == EMPTY
            is_free[tuple(target.starts.T)] = False
            if np.count_nonzero(is_free) > target.foods:
                cells.flat[rng.choice(np.flatnonzero(is_free), target.foods, replace=False)] = FOOD
                cells, measures, tried = search(cells, target, _REPAIRS, _REPAIRS, rng)
                self.result.work += tried * cells.size
                if measures.shortfall == 0:
                    yield Candidate(cells, measures, "room")

    def from_nearest(self, seeds: Iterable[Candidate], wandering: int) -> Candidate | None:
        """Edit the seed that is nearest to the order, until a maze is proven to meet it."""
        current = None
        for tried in map(self._tried, seeds):
            current = tried if current is None or tried.miss < current.miss else current
            if current.miss == 0:
                break
        if current is None or current.miss == inf:
            return None
        idle = proofs = 0
        is_new = True
        while idle < self.order.effort * _PATIENCE + wandering and proofs < _PROOFS:
            if current.miss == 0 and is_new and wandering <= 0:
                if found := self._proven(current):
                    return found
                proofs += 1
                is_new = False
            tried = self._tried(self.nudged(current.candidate))
            idle = 0 if tried.miss < current.miss else idle + 1
            if tried.miss <= current.miss:
                current = tried
                is_new = True
                if tried.miss == 0:
                    wandering -= 1
        if current.miss:
            self._keep_if_closest(current.candidate)
        return None

    def _tried(self, candidate: Candidate) -> _Tried:
        """Each measure is taken only once those before it are met."""
        order = self.order
        world = self.world_of(candidate)
        self.result.work += _CELL_COST * (len(world.successor) + 50)
        if not (plans := optimal_plans(world, _PLANNING * order.effort)):
            return _Tried(inf, candidate, world)
        total_steps, options = plans
        memory = Memory(phi_star=total_steps / start_count(world))
        miss = 0.0
        if order.bits != ANY:
            sizes = [len(each) for each in conflicting_sets(options)]
            memory = memory._replace(least_bits=bits(max(sizes)))
            too_few = max(0, self._fewest - max(sizes))
            too_many = sum(max(0, size - self._most) for size in sizes)
            miss = too_few + too_many
        if order.window != ANY and not miss:
            self.result.work += _WINDOW_COST * len(options.moves)
            memory = memory._replace(window=shortest_window(options, _PROVING * order.effort).exact)
            miss = order.window.misses(memory.window or inf)
        elif order.window != ANY:
            miss += MOST_WINDOW  # A miss in the bits outweighs one in the window.
        if order.phi_ratio != ANY and not miss:
            ratio = self.ratio_of(candidate, world) or inf
            candidate = candidate._replace(ratio=ratio)
            miss = _below_one(order.phi_ratio.misses(ratio))
        if order.gap != ANY and not miss:
            self.result.work += _GAP_COST
            maze = order.maze(candidate.cells)
            gap = _memory_gap(maze, world, memory.phi_star, _SCREENING * order.effort)
            memory = memory._replace(gap=gap)
            miss = _below_one(order.gap.misses(gap) if gap else inf) / 2
        elif order.gap != ANY and miss < 1:
            miss = (1 + miss) / 2  # A miss in φ′/φ outweighs any in the gap.
        return _Tried(miss, candidate._replace(memory=memory), world)

    def _proven(self, tried: _Tried) -> Candidate | None:
        order = self.order
        candidate = tried.candidate
        self.result.work += _STATE_COST * self._fewest
        maze = order.maze(candidate.cells)
        memory = _with_gap(memory_of(maze, tried.world, order), maze, tried.world, order)
        memory = memory._replace(window=candidate.memory and candidate.memory.window)
        if _is_as_ordered(memory, order):
            return candidate._replace(memory=memory)
        self._keep_if_closest(candidate._replace(memory=memory))
        return None

    def _keep_if_closest(self, candidate: Candidate) -> None:
        self.result.closest = closest_to(self.order, self.result.closest, candidate)


def meets_memory(order: Order, maze: Maze, world: World) -> bool:
    """Whether a maze is proven to have the bits, the window and the gap that were ordered."""
    memory = memory_of(maze, world, order)
    if order.gap != ANY:
        memory = _with_gap(memory, maze, world, order)
    if order.window != ANY and (plans := optimal_plans(world, _PLANNING * order.effort)):
        memory = memory._replace(window=shortest_window(plans[1], _PROVING * order.effort).exact)
    return _is_as_ordered(memory, order)


def _is_as_ordered(memory: Memory, order: Order) -> bool:
    pairs = (order.bits, memory.bits), (order.window, memory.window), (order.gap, memory.gap)
    return all(
        wanted == ANY or (value is not None and not wanted.misses(value)) for wanted, value in pairs
    )


def _below_one(miss: float) -> float:
    """A miss on a scale from 0 to 1, so that it never outweighs a miss in the bits."""
    return 1 - 1 / (1 + miss)


def memory_of(
    maze: Maze, world: World, order: Order, known: ControllerTable | None = None
) -> Memory:
    """A maze's φ*, and its bits if they can be proven."""
    plans = optimal_plans(world, 1 if known else _PLANNING * order.effort)
    if not plans:
        return Memory()
    sizes = len(world.percept_key), maze.moves
    count = proven_bits(plans[1], *sizes, order.bits.most, _PROVING * order.effort, known)
    return Memory(plans[0] / start_count(world), count)


def _with_gap(memory: Memory, maze: Maze, world: World, order: Order) -> Memory:
    """The gap takes a long search, so it is left out if the bits are not those ordered."""
    misses_bits = order.bits != ANY and (memory.bits is None or order.bits.misses(memory.bits))
    if memory.phi_star is None or misses_bits:
        return memory
    return memory._replace(gap=_memory_gap(maze, world, memory.phi_star, 1))


def _memory_gap(maze: Maze, world: World, phi_star: float | None, effort: float) -> float | None:
    """The best memoryless policy's steps over φ*. At effort 1, it is `mass.analyze`'s figure."""
    deterministic = best_memoryless(world, effort)
    if deterministic.mean == phi_star:
        return 1.0
    # A large maze needs more than a small effort for any search at all.
    found = best_stochastic_memoryless(maze, world, deterministic, effort)
    if effort < 1 and found is None:
        return _memory_gap(maze, world, phi_star, min(1, 4 * effort))
    return found.cost / phi_star if found and phi_star else None
