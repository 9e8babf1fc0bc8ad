"""The aliasing type of each cell and state.

Two cells of one state have the same direction when their best moves have one in common.

                         same direction    different direction
    same distance        pseudo            III
    different distance   I                 II

A cell takes the highest type that it forms with any other; a state, the highest of its cells.
"""

from typing import Final

import numpy as np

from mass.defaults import MAZE_TYPES
from mass.kernels.arrays import Indices
from mass.kernels.compiling import allocating_kernel, step
from mass.kernels.interpreting import interpreted_if_small
from mass.maze.cells import Grid
from mass.maze.world import World

DISTINCT, PSEUDO, TYPE_I, TYPE_II, TYPE_III = range(5)
CELL_TYPES: Final = ("distinct", *MAZE_TYPES[1:])
TYPE_MEANINGS = {
    "none": "no two cells look alike",
    "pseudo": "same distance, same direction",
    "I": "other distance, same direction",
    "II": "other distance, other direction",
    "III": "same distance, other direction",
}

_AGREES, _CONFLICTS = 1, 2


@interpreted_if_small
def cell_types(world: World) -> Grid:
    """The type of each empty cell."""
    return classify(world)


@allocating_kernel
def classify(world: World) -> Grid:
    types = np.zeros(len(world.successor), np.uint8)
    verdict, best_sets = np.zeros(256, np.uint8), np.zeros(256, np.uint8)
    for state in range(len(world.percept_key)):
        cells = world.members[world.first_member[state] : world.first_member[state + 1]]
        if len(cells) == 1:
            continue
        one_distance = world.distance[cells[0]] == world.distance[cells[-1]]
        for cell in cells:
            types[cell] = PSEUDO if one_distance else TYPE_I
        _mark_conflicts(world.best, cells, types, np.uint8(TYPE_II), verdict, best_sets)
        start = 0  # Members come nearest first, so those at one distance are side by side.
        for end in range(1, len(cells) + 1):
            if end == len(cells) or world.distance[cells[end]] != world.distance[cells[start]]:
                level = cells[start:end]
                _mark_conflicts(world.best, level, types, np.uint8(TYPE_III), verdict, best_sets)
                start = end
    return types


@step
def _mark_conflicts(
    best: Grid, cells: Indices, types: Grid, mark: np.uint8, verdict: Grid, best_sets: Grid
) -> None:
    """Mark each cell that shares no best move with some other of these cells.

    The distinct sets of best moves are compared, not the cells: there are at most 255.
    """
    count = 0
    for cell in cells:
        if not verdict[best[cell]]:
            verdict[best[cell]], best_sets[count] = _AGREES, best[cell]
            count += 1
    for one in best_sets[:count]:
        for other in best_sets[:count]:
            if not one & other:
                verdict[one] = _CONFLICTS
    for cell in cells:
        if verdict[best[cell]] == _CONFLICTS:
            types[cell] = mark
    for one in best_sets[:count]:
        verdict[one] = 0


def state_types(world: World, types: Grid) -> Grid:
    return np.maximum.reduceat(types[world.members], world.first_member[:-1])


def count_by_type(types: Grid) -> dict[str, int]:
    return {name: int(np.count_nonzero(types == code)) for code, name in enumerate(CELL_TYPES)}
