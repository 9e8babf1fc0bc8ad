"""Cued T-mazes: the cues say how much must be remembered, and the corridor for how long.

There is a lane for each way of setting the cues, and a trial starts at the west end of any. A cue
is a second wall to the north or to the south. After the corridor comes a junction for each cue, in
the same order, at which the arm on the cue's side leads on and the other holds an enemy. The sensor
shows only walls, so the arms look alike.
"""

from collections.abc import Generator
from dataclasses import replace
from itertools import product

import numpy as np

from mass.generation.likeness import signatures
from mass.generation.memory_rounds import memory_of
from mass.generation.order import Order
from mass.generation.rounds import Candidate, Round, target_of
from mass.generation.target import assess
from mass.maze.cells import EMPTY, ENEMY, FOOD, SECOND_WALL, WALL, Cell, Grid
from mass.maze.maze import Maze
from mass.maze.views import observation_views
from mass.maze.world import World, world_of
from mass.solvers.controllers.table import ControllerTable

_NORTH, _EAST, _SOUTH, _WEST = range(4)


def t_maze_rounds(order: Order) -> Generator[Round, None, None]:
    """One for each length, from the shortest."""
    for length in range(int(order.length.least), int(order.length.most) + 1):
        cells, starts = _t_maze(order.cues, length)
        own = replace(order, size=cells.shape[::-1], starts=starts, food=len(starts))
        maze = own.maze(cells)
        world = world_of(maze)
        opened = int(np.count_nonzero(cells == EMPTY)) + own.food
        memory = memory_of(maze, world, own, _shift_register(maze, world, order.cues))
        measures = assess(cells, target_of(own, range(opened, opened + 1)))[0]
        found = Candidate(cells, measures, "t-maze", memory=memory, order=own)
        yield Round([found], signatures(cells[None], False))


def _t_maze(cues: int, length: int) -> tuple[Grid, tuple[Cell, ...]]:
    """Its cells and its starts. `length` plain cells lie between the last cue and a junction."""
    height = 2 * cues + 2
    junction = cues + length + 1
    cells = np.full((2**cues * height + 1, junction + 2 * cues), WALL, np.uint8)
    starts = tuple((lane * height + cues + 1, 1) for lane in range(2**cues))
    for (row, _), sides in zip(starts, product((-1, 1), repeat=cues), strict=True):
        cells[row, 1 : junction + 1] = EMPTY
        cells[np.add(row, sides), range(1, cues + 1)] = SECOND_WALL
        for turn, side in enumerate(sides):
            column = junction + 2 * turn
            cells[row - side, column] = ENEMY
            row += side
            if turn < cues - 1:
                cells[row, column : column + 3] = EMPTY
        cells[row, column] = FOOD
    return cells, starts


def _shift_register(maze: Maze, world: World, cues: int) -> ControllerTable:
    """A controller that shifts a bit in at each cue, and the oldest out at each junction."""
    table = ControllerTable()
    size = 2**cues
    percepts = observation_views(maze, world).tolist()
    for (observation, seen), held in product(enumerate(percepts), range(size)):
        move = _EAST
        following = held
        if SECOND_WALL in (seen[_NORTH], seen[_SOUTH]):
            cue = int(seen[_SOUTH] == SECOND_WALL)
            following = (2 * held + cue) % size
        elif seen[_EAST] != EMPTY:
            oldest_cue, following = divmod(2 * held, size)
            move = _SOUTH if oldest_cue else _NORTH
        table[held, observation] = move, following
    return table
