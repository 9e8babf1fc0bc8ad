"""All the optimal moves: from one belief, or from every belief that an optimal plan can meet."""

from typing import Final

import numpy as np

from mass.kernels.arrays import Indices
from mass.kernels.compiling import kernel, step
from mass.maze.world import World, total_distance
from mass.solvers.controllers.options import Options
from mass.solvers.exact.beliefs import first_beliefs, has_room
from mass.solvers.exact.planner import (
    SEARCH_WORK,
    Search,
    bound,
    deepen,
    expand,
    intern_with_bounds,
    is_finished,
    is_solved,
    largest_unsolved,
    plan,
)

MOST_BELIEFS: Final = 50_000  # at effort 1


def optimal_plans(world: World, effort: float) -> tuple[int, Options] | None:
    """The least steps from all starts together, and the plans that take them, within the work."""
    search, roots = plan(world, effort, rollouts=False)
    if not is_finished(search, roots):
        return None
    options = optimal_options(world, search, MOST_BELIEFS, int(effort * SEARCH_WORK))
    total = total_distance(world) + search.lower[roots].sum()
    return (int(total), options) if options else None


def every_optimal_plan(world: World, effort: float) -> Options | None:
    """Those plans, with all the work that `mass.analyze` gives the search."""
    search, roots = plan(world, effort)
    if not is_finished(search, roots):
        return None
    return optimal_options(world, search, int(effort * MOST_BELIEFS), int(effort * SEARCH_WORK))


def optimal_options(world: World, search: Search, most_beliefs: int, work: int) -> Options | None:
    """The optimal plans' beliefs and moves, or None if they are past the budgets."""
    budget = search.work[0] + work
    successor = world.successor.tolist()
    observation = world.observation.tolist()
    beliefs = [tuple(sorted(cells)) for cells in first_beliefs(world)]
    number = {belief: index for index, belief in enumerate(beliefs)}
    options = Options([*number.values()], [], [])
    for belief in beliefs:  # It grows as they are met.
        moves = optimal_moves(world, search, belief, budget)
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


def optimal_moves(
    world: World, search: Search, cells: tuple[int, ...], budget: int
) -> tuple[int, ...]:
    """Every optimal move from a belief, or none if they are past the budget.

    A belief is its cells in order. A cell that two starts have come to is there twice.
    """
    bits = int(world.best[cells[0]])
    if len(cells) > 1:
        bits = _optimal_bits(world, search, np.array(cells, np.int32), budget)
    return tuple(move for move in range(8) if bits >> move & 1)


@kernel
def _optimal_bits(world: World, search: Search, cells: Indices, budget: int) -> int:
    """A bit for each of those moves, or 0 if the search cannot settle them."""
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
