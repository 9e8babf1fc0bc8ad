"""Every optimal plan at once: the beliefs that one can meet, each with all its optimal moves."""

from typing import NamedTuple

import numpy as np

from mass.kernels.arrays import Indices
from mass.kernels.compiling import kernel, step
from mass.maze.world import World
from mass.solvers.exact.beliefs import has_room
from mass.solvers.exact.moves import first_beliefs
from mass.solvers.exact.search import (
    Search,
    bound,
    deepen,
    expand,
    intern_with_bounds,
    is_solved,
    largest_unsolved,
)


class Options(NamedTuple):
    """The situations that a controller may meet, and the moves that it may make in each."""

    starts: list[int]  # the situations in which a trial can begin
    observation: list[int]  # [situation]
    moves: list[dict[int, list[int]]]  # [situation] those that each move may lead to


def optimal_options(world: World, search: Search, most_beliefs: int, work: int) -> Options | None:
    """The optimal plans' beliefs and moves, or None if they are past the budgets."""
    budget = search.work[0] + work
    successor, observation = world.successor.tolist(), world.observation.tolist()
    beliefs = [tuple(sorted(cells)) for cells in first_beliefs(world)]
    number = {belief: index for index, belief in enumerate(beliefs)}
    options = Options([*number.values()], [], [])
    for belief in beliefs:  # It grows as they are met.
        moves = int(world.best[belief[0]])
        if len(belief) > 1:
            moves = optimal_moves(world, search, np.array(belief, np.int32), budget)
        if not moves or len(beliefs) > most_beliefs:
            return None
        options.observation.append(observation[belief[0]])
        options.moves.append({})
        for move in (move for move in range(8) if moves >> move & 1):
            parts: dict[int, list[int]] = {}
            for there in sorted(successor[cell][move] for cell in belief):
                if there < len(successor):
                    parts.setdefault(observation[there], []).append(there)
            for part in map(tuple, parts.values()):
                if number.setdefault(part, len(beliefs)) == len(beliefs):
                    beliefs.append(part)
            options.moves[-1][move] = [number[tuple(part)] for part in parts.values()]
    return options


@kernel
def optimal_moves(world: World, search: Search, cells: Indices, budget: int) -> int:
    """A belief's optimal moves as bits, or 0 if the search cannot settle them."""
    if not has_room(search.beliefs, len(cells)):
        return 0
    belief, moves = intern_with_bounds(search, cells, 0, len(cells)), 0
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
