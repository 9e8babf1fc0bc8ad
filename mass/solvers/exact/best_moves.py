"""The best moves from any belief, searched for when they are asked for."""

from typing import Final

import numpy as np

from mass.maze.world import World
from mass.solvers.exact.controller import searched_move
from mass.solvers.exact.moves import least_regret_move
from mass.solvers.exact.optimal_plans import optimal_moves
from mass.solvers.exact.planner import SEARCH_WORK, is_finished, plan
from mass.solvers.exact.safety import any_is_lost, hides_enemies

_UNSOLVED_SHARE: Final = 0.002  # of the work, for each belief, where the first search did not end


class Adviser:
    """A belief is its cells in order. One that two starts have come to is there twice."""

    def __init__(self, world: World, effort: float = 1) -> None:
        self._world, (self._search, roots) = world, plan(world, effort)
        share = 1 if is_finished(self._search, roots) else _UNSOLVED_SHARE
        self._work = int(effort * SEARCH_WORK * share)
        self._hides_enemies = hides_enemies(world)

    def best(self, cells: tuple[int, ...]) -> tuple[int, ...]:
        """Every optimal move, or none if they are past the budget."""
        world, search = self._world, self._search
        if len(cells) == 1:
            bits = int(world.best[cells[0]])
        elif self._hides_enemies and any_is_lost(world, [frozenset(cells)]):
            bits = 0
        else:
            budget = search.work[0] + self._work
            bits = optimal_moves(world, search, np.array(cells, np.int32), budget)
        return tuple(move for move in range(8) if bits >> move & 1)

    def planned(self, cells: tuple[int, ...]) -> int | None:
        """The move of the best plan found, if there is one."""
        move = searched_move(self._world, self._search, np.array(cells, np.int32), 0, len(cells))
        return move if move >= 0 else None

    def optimistic(self, cells: tuple[int, ...]) -> int:
        """A move towards the nearest food that there may be."""
        return least_regret_move(self._world, np.array(cells, np.int32), 0, len(cells))[0]
