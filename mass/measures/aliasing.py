"""Aliasing: its types, how its cells lie among their neighbours, and what a narrower sensor adds.

Two cells of one state have the same direction when their best moves have one in common.

                         same direction    different direction
    same distance        pseudo            III
    different distance   I                 II

A cell takes the highest type that it forms with any other; a state, the highest of its cells.

A narrower sensor merges states. The merge is *beneficial* if the cells that it brings together
form only pseudo-aliasing, *mixed* if type I, and *over-general* if type II or III.
"""

from dataclasses import replace
from typing import Final

import numpy as np
from numpy.typing import NDArray

from mass.defaults import MAZE_TYPES
from mass.kernels.arrays import Flags, Indices
from mass.kernels.compiling import allocating_kernel, kernel, step
from mass.kernels.interpreting import interpreted_if_small
from mass.maze.cells import Grid
from mass.maze.maze import Maze
from mass.maze.sensors import mask_name, points_of
from mass.maze.views import observation_views
from mass.maze.world import World, solvable_world

DISTINCT, PSEUDO, TYPE_I, TYPE_II, TYPE_III = range(5)
CELL_TYPES: Final = ("distinct", *MAZE_TYPES[1:])
TYPE_MEANINGS = {
    "none": "no two cells look alike",
    "pseudo": "same distance, same direction",
    "I": "other distance, same direction",
    "II": "other distance, other direction",
    "III": "same distance, other direction",
}

_AGREES = 1
_CONFLICTS = 2
_MOST_STATES: Final = 4000  # Every pair of them is compared.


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
            verdict[best[cell]] = _AGREES
            best_sets[count] = best[cell]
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


@interpreted_if_small
def mismatched_states(world: World) -> Flags:
    """The states in which one move, made from two cells, can give different percepts."""
    mismatched = np.zeros(len(world.percept_key), np.bool_)
    _compare_next_percepts(world, mismatched)
    return mismatched


@kernel
def _compare_next_percepts(world: World, mismatched: Flags) -> None:
    for cell in range(len(world.successor)):
        state = world.observation[cell]
        first = world.members[world.first_member[state]]
        for move in range(world.successor.shape[1]):
            seen = world.observation[world.successor[cell, move]]
            mismatched[state] |= seen != world.observation[world.successor[first, move]]


@interpreted_if_small
def chain_lengths(world: World, types: Grid) -> list[int]:
    """The sizes of the connected groups of two or more aliasing cells, longest first."""
    stack, lengths = np.empty((2, len(types)), np.int32)
    count = _follow_chains(world.successor, types > 0, stack, lengths)
    return sorted(lengths[:count].tolist(), reverse=True)


@kernel
def _follow_chains(successor: Indices, unvisited: Flags, stack: Indices, lengths: Indices) -> int:
    count = 0
    for start in range(len(successor)):
        if not unvisited[start]:
            continue
        stack[0] = start
        unvisited[start] = False
        depth = 1
        length = 0
        while depth:
            depth -= 1
            length += 1
            for neighbour in successor[stack[depth]]:
                if neighbour < len(successor) and unvisited[neighbour]:
                    stack[depth] = neighbour
                    unvisited[neighbour] = False
                    depth += 1
        if length > 1:
            lengths[count] = length
            count += 1
    return count


@interpreted_if_small
def communicating_cells(world: World) -> Flags:
    """The cells that share an empty neighbour with another cell of their state."""
    communicating = np.zeros(len(world.successor), np.bool_)
    _compare_neighbours(world.successor, world.observation, communicating)
    return communicating


@kernel
def _compare_neighbours(successor: Indices, state: Indices, communicating: Flags) -> None:
    empty, moves = successor.shape
    for cell in range(empty):
        for move in range(moves):
            one = successor[cell, move]
            if one == cell or one >= empty:
                continue
            for other in successor[cell, :move]:
                if state[one] == state[other] and other != one and other != cell:
                    communicating[one] = communicating[other] = True


def generalisation(maze: Maze, world: World) -> tuple[str | None, str | None]:
    """The verdict on the maze's sensor, and the mask with fewest neighbours that is harmless.

    The verdict is None unless the sensor hides something. Both are None above `_MOST_STATES`.
    """
    points, usual = points_of(maze.sensor, maze.moves), points_of(None, maze.moves)
    full = replace(maze, sensor=None if set(points) <= set(usual) else "8")
    every = points_of(full.sensor, maze.moves)
    whole = world if full.sensor == maze.sensor else solvable_world(full, reachable_only=True)
    if len(whole.percept_key) > _MOST_STATES:
        return None, None
    conflict = _conflicts(whole)
    verdict = None
    if maze.sensor == "walls" or len(points) < len(every):
        verdict = _verdict(whole, world, conflict)
    return verdict, _smallest_mask(observation_views(full, whole), conflict, every)


def _conflicts(world: World) -> NDArray[np.bool_]:
    """For each pair of observations, whether a cell of each has no best move in common."""
    sets, which = np.unique(world.best, return_inverse=True)
    has = np.zeros((len(world.percept_key), len(sets)), np.float32)  # [observation, set of moves]
    has[world.observation[: len(which)], which] = 1
    are_disjoint = (sets[:, None] & sets) == 0
    conflict = has @ are_disjoint.astype(np.float32) @ has.T > 0
    np.fill_diagonal(conflict, False)
    return np.asarray(conflict)


def _verdict(whole: World, narrow: World, conflict: NDArray[np.bool_]) -> str:
    first, last = whole.members[whole.first_member[:-1]], whole.members[whole.first_member[1:] - 1]
    merged = narrow.observation[first][:, None] == narrow.observation[first]
    np.fill_diagonal(merged, False)
    if (merged & conflict).any():
        return "over-general"
    # Members come nearest first, so this sets the nearest of one beside the farthest of the other.
    differ = whole.distance[first][:, None] != whole.distance[last]
    return "mixed" if (merged & differ).any() else "beneficial"


def _smallest_mask(
    seen: NDArray[np.uint8], conflict: NDArray[np.bool_], points: tuple[str, ...]
) -> str:
    """The fewest neighbours that still tell apart every pair of observations in conflict."""
    differences = np.zeros(conflict.shape, np.uint8)
    for place, kinds in enumerate(seen.T):
        differences |= (kinds[:, None] != kinds).astype(np.uint8) << place
    # A mask is enough if it keeps, of each pair in conflict, some place where they differ.
    needed = np.flatnonzero(np.bincount(differences[conflict]))
    masks = np.arange(2 ** len(points))
    enough = masks[(masks[:, None] & needed).all(axis=1)]
    smallest = enough[np.bitwise_count(enough).argmin()]
    return mask_name([point for place, point in enumerate(points) if smallest >> place & 1])
