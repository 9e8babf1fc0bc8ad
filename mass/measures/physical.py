"""The measures that do not depend on what an agent can see."""

import numpy as np

from mass.maze.cells import EMPTY, is_food, is_wall
from mass.maze.maze import Maze
from mass.maze.views import neighbours
from mass.maze.world import World


def obstacles(maze: Maze) -> int:
    """Inner walls, partitions and half the surrounding wall, which is met from one side only."""
    walls = int(np.count_nonzero(is_wall(maze.cells)))
    surround = counted_cells(maze.width, maze.height, maze.toroidal) - maze.cells.size
    partitions = 0 if maze.partitions is None else int(np.bitwise_count(maze.partitions).sum())
    return walls + surround + partitions


def density(maze: Maze) -> float:
    return obstacles(maze) / counted_cells(maze.width, maze.height, maze.toroidal)


def counted_cells(width: int, height: int, toroidal: bool) -> int:
    """The cells that density is a share of: all but half the surrounding wall."""
    return width * height - (0 if toroidal else width + height - 2)


def possible_moves(maze: Maze, world: World) -> int:
    """The (empty cell, move) pairs that lead onto an empty cell or food."""
    kinds = neighbours(maze, world)
    return int(np.count_nonzero(kinds == EMPTY) + np.count_nonzero(is_food(kinds)))


def size_class(size: int) -> str:
    return "small" if size < 50 else "medium" if size <= 100 else "large"


def density_class(density: float) -> str:
    return "spacious" if density <= 0.5 else "average" if density < 0.7 else "restricted"


def distance_class(phi: float) -> str:
    if phi <= 3:
        return "extra-short"
    return "short" if phi <= 5 else "medium" if phi < 10 else "long"
