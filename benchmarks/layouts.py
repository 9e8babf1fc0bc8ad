"""Mazes to time things on."""

import numpy as np
from scipy import ndimage

from mass import Maze
from mass.maze.cells import COLUMN_STEP, EMPTY, FOOD, ROW_STEP, WALL


def random_walk(side: int, open_share: float, rng: np.random.Generator) -> Maze:
    """A torus opened by a random walk, with food where the walk ends."""
    cells = np.full((side, side), WALL)
    row = column = opened = 0
    while opened < open_share * cells.size:
        move = rng.integers(8)
        row, column = (row + ROW_STEP[move]) % side, (column + COLUMN_STEP[move]) % side
        opened += cells[row, column] == WALL
        cells[row, column] = EMPTY
    cells[row, column] = FOOD
    return Maze(cells, toroidal=True)


def scattered(side: int, rng: np.random.Generator) -> Maze:
    """A flat maze with 30% of its cells wall at random, and its pockets filled."""
    regions, _ = ndimage.label(rng.random((side, side)) > 0.3, np.ones((3, 3)))
    largest = np.bincount(regions.ravel())[1:].argmax() + 1
    cells = np.where(regions == largest, EMPTY, WALL)
    cells.flat[rng.choice(np.flatnonzero(cells == EMPTY))] = FOOD
    return Maze(cells)


def room(side: int) -> Maze:
    cells = np.full((side, side), EMPTY)
    cells[side // 3, side // 2] = FOOD
    return Maze(cells)


def snake(side: int) -> Maze:
    cells = np.full((side, side), EMPTY)
    cells[1::2] = WALL
    cells[1::4, -1] = cells[3::4, 0] = EMPTY
    cells[0, 0] = FOOD
    return Maze(cells)
