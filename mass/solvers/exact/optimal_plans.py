"""All the optimal moves: from one belief, or from every belief that an optimal plan can meet."""

from typing import Final, NamedTuple

import numpy as np

from mass.kernels.arrays import Indices
from mass.kernels.compiling import kernel, step
from mass.maze.world import World
from mass.solvers.exact.beliefs import first_beliefs, has_room, least_regret_move
from mass.solvers.exact.controller import searched_move
from mass.solvers.exact.planner import SEARCH_WORK, is_finished, plan
from mass.solvers.exact.safety import any_is_lost, hides_enemies
from mass.solvers.exact.search import (
    Search,
    bound,
    deepen,
    expand,
    intern_with_bounds,
    is_solved,
    largest_unsolved,
)

_UNSOLVED_SHARE: Final = 0.002  # of the work, for each belief, where the first search did not end


class Options(NamedTuple):
    """The situations that a controller may meet, and the moves that it may make in each."""

    starts: list[int]  # the situations in which a trial can begin
    observation: list[int]  # [situation]
    moves: list[dict[int, list[int]]]  # [situation] those that each move may lead to


def optimal_options(world: World, search: Search, most_beliefs: int, work: int) -> Options | None:
    """The optimal plans' beliefs and moves, or None if they are past the budgets."""
    budget = search.work[0] + work
    successor = world.successor.tolist()
    observation = world.observation.tolist()
    beliefs = [tuple(sorted(cells)) for cells in first_beliefs(world)]
    number = {belief: index for index, belief in enumerate(beliefs)}
    options = Options([*number.values()], [], [])
    for belief in beliefs:  # It grows as they are met.
        moves = _moves_from(world, search, belief, budget)
        if not moves or len(beliefs) > most_beliefs:
            return None
        options.observation.append(observation[belief[0]])
        options.moves.append({})
        for move in moves:
            parts: dict[int, list[int]] = {}
            for there in sorted(successor[cell][move] for cell in belief):
                if there < len(successor):
                    parts.setdefault(observation[there], []).append(there)
            for part in map(tuple, parts.values()):
                if part not in number:
                    number[part] = len(beliefs)
                    beliefs.append(part)
            options.moves[-1][move] = [number[tuple(part)] for part in parts.values()]
    return options


class Adviser:
    """The best moves from any belief, searched for when they are asked for.

    A belief is its cells in order. A cell that two starts have come to is there twice.
    """

    def __init__(self, world: World, effort: float = 1) -> None:
        self._world = world
        self._search, roots = plan(world, effort)
        share = 1 if is_finished(self._search, roots) else _UNSOLVED_SHARE
        self._work = int(effort * SEARCH_WORK * share)
        self._hides_enemies = hides_enemies(world)

    def best(self, cells: tuple[int, ...]) -> tuple[int, ...]:
        """Every optimal move, or none if they are past the budget."""
        if self._hides_enemies and any_is_lost(self._world, [frozenset(cells)]):
            return ()
        return _moves_from(self._world, self._search, cells, self._search.work[0] + self._work)

    def planned(self, cells: tuple[int, ...]) -> int | None:
        """The move of the best plan found, if there is one."""
        move = searched_move(self._world, self._search, np.array(cells, np.int32))
        return move if move >= 0 else None

    def optimistic(self, cells: tuple[int, ...]) -> int:
        """A move towards the nearest food that there may be."""
        return least_regret_move(self._world, np.array(cells, np.int32))[0]


def _moves_from(
    world: World, search: Search, cells: tuple[int, ...], budget: int
) -> tuple[int, ...]:
    bits = int(world.best[cells[0]])
    if len(cells) > 1:
        bits = _optimal_moves(world, search, np.array(cells, np.int32), budget)
    return tuple(move for move in range(8) if bits >> move & 1)


@kernel
def _optimal_moves(world: World, search: Search, cells: Indices, budget: int) -> int:
    """A belief's optimal moves as bits, or 0 if the search cannot settle them."""
    if not has_room(search.beliefs, len(cells)):
        return 0
    belief = intern_with_bounds(search, cells)
    moves = 0
    while not is_solved(search, belief):
        if not _look_deeper(world, search, belief, budget):
            return 0
    if not expand(world, search, belief):
        return 0
    for move in range(world.successor.shape[1]):
        choice = search.first_choice[belief] + move
        while bound(search, search.lower, choice) <= search.upper[belief]:
            child = largest_unsolved(search, choice)
            if child < 0:
                moves |= 1 << move
                break
            if not _look_deeper(world, search, child, budget):
                return 0
    return moves


@step
def _look_deeper(world: World, search: Search, belief: int, budget: int) -> bool:
    return bool(search.work[0] <= budget and deepen(world, search, belief, search.queue))
