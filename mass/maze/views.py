"""What is seen from the cells that an agent can stand on, food and enemies included."""

import numpy as np
from numpy.typing import NDArray

from mass.kernels.arrays import Indices
from mass.kernels.compiling import kernel
from mass.kernels.interpreting import interpreted_if_small
from mass.maze.barriers import barriers
from mass.maze.cells import FOOD, SYMBOLS, WALL, Grid
from mass.maze.maze import Maze
from mass.maze.sensors import Sight, sight_of
from mass.maze.world import World, see

Chosen = NDArray[np.integer] | list[int] | slice
_ALL = slice(None)


def views(maze: Maze, world: World, cells: Chosen = _ALL) -> Grid:
    """The percept of each cell: the kind that each of its attributes shows."""
    return _views(world.position[cells], maze, maze.sensor)


def neighbours(maze: Maze, world: World) -> Grid:
    """For each empty cell and move, the kind of cell that it meets, whatever the sensor shows."""
    kinds = _views(world.position[: len(world.successor)], maze, None)
    if maze.corners == "blocked":
        diagonals = kinds[:, 1::2]
        cells = np.arange(len(kinds))[:, None]
        diagonals[world.successor[:, 1::2] == cells] = WALL
    return kinds


def observation_views(maze: Maze, world: World, observations: Chosen = _ALL) -> Grid:
    return views(maze, world, world.members[world.first_member[:-1][observations]])


def percept_texts(maze: Maze, world: World, observations: Chosen = _ALL) -> list[str]:
    """The observations' percepts in native symbols, clockwise from north."""
    return as_text(observation_views(maze, world, observations))


def as_text(seen: Grid) -> list[str]:
    return [row.tobytes().decode() for row in np.frombuffer(SYMBOLS.encode(), np.uint8)[seen]]


def kinds_shown(maze: Maze) -> list[int]:
    """The kinds that the sensor can show in this maze."""
    kinds: list[int] = np.union1d(maze.cells, [WALL]).tolist()
    return [kind for kind in kinds if maze.sensor != "walls" or kind < FOOD]


@interpreted_if_small
def _views(positions: Indices, maze: Maze, sensor: str | None) -> Grid:
    sight = sight_of(sensor, maze.moves, maze.toroidal)
    seen = np.empty((len(positions), len(sight.places)), np.uint8)
    barred = barriers(maze.cells.shape, maze.toroidal, maze.partitions)
    _look_from_each(maze.cells.copy(), barred, sight, positions, seen)
    return seen


@kernel
def _look_from_each(
    cells: Grid, barred: Grid, sight: Sight, positions: Indices, seen: Grid
) -> None:
    for cell in range(len(positions)):
        row, column = divmod(positions[cell], cells.shape[1])
        for place in range(seen.shape[1]):
            seen[cell, place] = see(cells, barred, sight, row, column, place)
