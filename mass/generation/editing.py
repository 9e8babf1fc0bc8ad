"""Searching for a rare kind of maze by small edits to a common one."""

from typing import Final

import numpy as np

from mass.generation.carving import is_inside
from mass.generation.target import ANY_TYPE, Target, assess, note_down
from mass.kernels.arrays import Record
from mass.kernels.choosing import random_below
from mass.kernels.compiling import allocating_kernel, step
from mass.maze.cells import EMPTY, FOOD, WALL, Grid
from mass.maze.world import World, look

_TEMPERATURE: Final = 0.3  # An edit that leaves one more cell wrong is kept one time in 28.
_AIMED: Final = 0.6  # the share of edits made beside a cell of too high a type
_FOOD_MOVES: Final = 0.02  # the share that move a food
_CLOSE_ITSELF: Final = 0.2  # the share of the rest that close the chosen cell, not a neighbour
_NUDGES: Final = 30  # edits tried before a nudge gives up


@allocating_kernel
def search(
    cells: Grid,
    target: Target,
    edits: int,
    patience: int,
    closest: Record,
    rng: np.random.Generator,
) -> tuple[Grid, int]:
    """Edit until the target is met, or so many edits in all, or in a row, have not met it.

    Gives the last maze and the edits tried, and records the closest that it came.
    """
    current, world, types = assess(cells, target)
    note_down(current, closest)
    tried, idle, least = 0, 0, current.shortfall
    while current.shortfall > 0 and tried < edits and idle < patience:
        tried, idle = tried + 1, idle + 1
        trial = cells.copy()
        if not _edit(trial, target, world, types, rng):
            continue
        changed, new_world, new_types = assess(trial, target)
        if changed.shortfall <= current.shortfall - _TEMPERATURE * np.log(1 - rng.random()):
            cells, current, world, types = trial, changed, new_world, new_types
            if current.shortfall < least:
                note_down(current, closest)
                idle, least = 0, current.shortfall
    return cells, tried


@allocating_kernel
def nudge(cells: Grid, target: Target, measures: Record, rng: np.random.Generator) -> Grid:
    """A maze one edit away that still meets the target, or the same maze if none turns up."""
    current, world, types = assess(cells, target)
    note_down(current, measures)
    for _ in range(_NUDGES):
        trial = cells.copy()
        if _edit(trial, target, world, types, rng):
            changed = assess(trial, target)[0]
            if changed.shortfall == 0:
                note_down(changed, measures)
                return trial
    return cells


@step
def _edit(cells: Grid, target: Target, world: World, types: Grid, rng: np.random.Generator) -> bool:
    """Move a food, or open or close a cell. False if the edit drawn cannot be made."""
    cell, columns = _choose_cell(target, types, rng), cells.shape[1]
    row, column = divmod(world.position[cell], columns)
    if rng.random() < _FOOD_MOVES:
        food = world.position[len(types) + random_below(target.foods, rng)]
        cells[food // columns, food % columns], cells[row, column] = EMPTY, FOOD
        return True
    if rng.random() >= _CLOSE_ITSELF:
        move = random_below(target.rules.moves, rng)
        index = look(cells, target.rules.barred, row, column, move * 8 // target.rules.moves)[1]
        cell, (row, column) = world.successor[cell, move], divmod(index, columns)
        if cells[row, column] == EMPTY and world.position[cell] != index:
            return False  # It lies beyond a blocked corner.
    if not is_inside(cells, target, row, column) or cells[row, column] == FOOD:
        return False
    if cells[row, column] == EMPTY and target.foods > 1 and world.distance[cell] == 1:
        return False  # With other food to go to, this food could be walled in unnoticed.
    cells[row, column] = WALL if cells[row, column] == EMPTY else EMPTY
    return True


@step
def _choose_cell(target: Target, types: Grid, rng: np.random.Generator) -> int:
    cell = random_below(len(types), rng)
    if target.type != ANY_TYPE and rng.random() < _AIMED:
        for _ in range(len(types)):
            if types[cell] > target.type:
                break
            cell = random_below(len(types), rng)
    return cell
