"""Mazes that are a few edits from a given one, and that still meet an order."""

from collections.abc import Iterator
from math import inf

import numpy as np

from mass.generation.carving import nudge, search
from mass.generation.memory_rounds import meets_memory
from mass.generation.order import ANY, Order, allowed_counts
from mass.generation.rounds import Attempt, Candidate, Round, target_of
from mass.generation.target import Target
from mass.maze.cells import EMPTY, WALL, Grid
from mass.maze.world import UNREACHABLE, build_world


def with_a_cell_closed(order: Order, cells: Grid) -> Iterator[Grid]:
    """For each empty cell, the maze without it and without whatever that cuts off from food."""
    rules = _target_for(order).rules
    for place in np.flatnonzero(cells == EMPTY):
        closed = cells.copy()
        closed.flat[place] = WALL
        world = build_world(closed, closed, rules)
        empty = slice(len(world.successor))
        closed.flat[world.position[empty][world.distance[empty] == UNREACHABLE]] = WALL
        yield closed


def nudged(order: Order, cells: Grid, edits: int, rng: np.random.Generator) -> Iterator[Grid]:
    """The maze after each of so many random edits, with never more than one cell gained."""
    target = _target_for(order)
    opened = int(np.count_nonzero(cells != WALL))
    target = target._replace(most_open=min(target.most_open, opened + 1))
    for _ in range(edits):
        cells, _ = nudge(cells, target, rng)
        yield cells


def meets(order: Order, cells: Grid, rng: np.random.Generator) -> bool:
    """Whether the generator could have given this maze for the order."""
    target = _target_for(order)
    _, measures, _ = search(cells, target, 0, 0, rng)  # With no edits, it only assesses.
    if measures.shortfall:
        return False
    attempt = Attempt(order, target, Round(), rng)
    candidate = Candidate(cells, measures, "search")
    world = attempt.world_of(candidate)
    if order.phi_ratio != ANY and order.phi_ratio.misses(attempt.ratio_of(candidate, world) or inf):
        return False
    return not order.is_by_memory or meets_memory(order, order.maze(cells), world)


def _target_for(order: Order) -> Target:
    """With all that the order allows, and not only the open share that is preferred."""
    return target_of(order, allowed_counts(order))
