"""What ignoring some neighbours does to aliasing, and how many can be ignored.

A narrower sensor merges states. The merge is *beneficial* if the cells that it brings together
form only pseudo-aliasing, *mixed* if type I, and *over-general* if type II or III.
"""

from dataclasses import replace
from typing import Final

import numpy as np
from numpy.typing import NDArray

from mass.maze.maze import Maze
from mass.maze.sensors import mask_name, points_of
from mass.maze.views import observation_views
from mass.maze.world import World, solvable_world

MOST_STATES: Final = 4000  # Every pair of them is compared.


def generalisation(maze: Maze, world: World) -> tuple[str | None, str | None]:
    """The verdict on the maze's sensor, and the mask with fewest neighbours that is harmless.

    The verdict is None unless the sensor hides something. Both are None above `MOST_STATES`.
    """
    points, usual = points_of(maze.sensor, maze.moves), points_of(None, maze.moves)
    full = replace(maze, sensor=None if set(points) <= set(usual) else "8")
    every = points_of(full.sensor, maze.moves)
    whole = world if full.sensor == maze.sensor else solvable_world(full, reachable_only=True)
    if len(whole.percept_key) > MOST_STATES:
        return None, None
    conflict, verdict = _conflicts(whole), None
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
