"""What is seen from every cell that an agent can stand on, food and enemies included."""

import numpy as np

from mass.compiled import kernel
from mass.maze.barriers import barriers
from mass.maze.cells import Grid
from mass.maze.maze import Maze
from mass.maze.world import Indices, World, look


def views(maze: Maze, world: World) -> Grid:
    """[cell, move] the kind of the neighbour."""
    seen = np.empty((len(world.position), maze.moves), np.uint8)
    barred = barriers(maze.cells.shape, maze.toroidal, maze.partitions)
    _look_from_each(maze.cells.copy(), barred, world.position, seen)
    return seen


@kernel
def _look_from_each(cells: Grid, barred: Grid, position: Indices, seen: Grid) -> None:
    moves = seen.shape[1]
    for cell in range(len(position)):
        row, column = divmod(position[cell], cells.shape[1])
        for move in range(moves):
            seen[cell, move] = look(cells, barred, row, column, move * 8 // moves)[0]
