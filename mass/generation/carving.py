"""Carving mazes, and editing them into rarer kinds.

In Zatuchna and Bagnall's method, a random walk opens solid wall, and food goes on its trail.
"""

from typing import Final

import numpy as np

from mass.generation.target import ANY_TYPE, Assessment, Target, assess
from mass.kernels.arrays import Offsets, Records
from mass.kernels.choosing import random_below
from mass.kernels.compiling import allocating_kernel, step
from mass.maze.cells import COLUMN_STEP, EMPTY, FOOD, ROW_STEP, WALL, Grid
from mass.maze.world import World, look, wrap

_TEMPERATURE: Final = 0.3  # An edit that leaves one more cell wrong is kept one time in 28.
_AIMED: Final = 0.6  # the share of edits made beside a cell of too high a type
_FOOD_MOVES: Final = 0.02  # the share that move a food
_CLOSE_ITSELF: Final = 0.2  # the share of the rest that close the chosen cell, not a neighbour
_NUDGES: Final = 30  # edits tried before a nudge gives up


@step
def _carve(cells: Grid, target: Target, opened: int, rng: np.random.Generator) -> None:
    """Fill the cells with wall, walk until so many are open, and place the food."""
    rows, columns = cells.shape
    for row in range(rows):
        for column in range(columns):
            cells[row, column] = WALL
    row = target.margin + random_below(rows - 2 * target.margin, rng)
    column = target.margin + random_below(columns - 2 * target.margin, rng)
    point = _any_direction(target, rng)
    left = opened
    if len(target.starts):
        left -= _join_starts(cells, target.starts, rng)
        row, column = target.starts[0, 0], target.starts[0, 1]
    while left > 0:
        if cells[row, column] == WALL:
            cells[row, column] = EMPTY
            left -= 1
        if rng.random() >= target.straightness:
            point = _any_direction(target, rng)
        while not _is_inside(cells, target, row + ROW_STEP[point], column + COLUMN_STEP[point]):
            point = _any_direction(target, rng)
        row, column = wrap(row + ROW_STEP[point], rows), wrap(column + COLUMN_STEP[point], columns)
    _paint(cells, target.starts, WALL)  # So that no food goes there.
    _place_food(cells, target.foods, opened - left - len(target.starts), rng)
    _paint(cells, target.starts, EMPTY)


@step
def _join_starts(cells: Grid, starts: Offsets, rng: np.random.Generator) -> int:
    """Open a random staircase from each start to the next. Gives the number of cells opened."""
    row = starts[0, 0]
    column = starts[0, 1]
    opened = 0
    for start in range(len(starts)):
        while True:
            opened += cells[row, column] == WALL
            cells[row, column] = EMPTY
            down, across = starts[start, 0] - row, starts[start, 1] - column
            if not (down or across):
                break
            if random_below(abs(down) + abs(across), rng) < abs(down):
                row += 1 if down > 0 else -1
            else:
                column += 1 if across > 0 else -1
    return opened


@step
def _paint(cells: Grid, where: Offsets, kind: int) -> None:
    for index in range(len(where)):
        cells[where[index, 0], where[index, 1]] = kind


@step
def _place_food(cells: Grid, foods: int, opened: int, rng: np.random.Generator) -> None:
    """Selection sampling: every choice of open cells is as likely as any other."""
    for row in range(cells.shape[0]):
        for column in range(cells.shape[1]):
            if foods and cells[row, column] == EMPTY:
                if random_below(opened, rng) < foods:
                    cells[row, column] = FOOD
                    foods -= 1
                opened -= 1


@step
def _is_inside(cells: Grid, target: Target, row: int, column: int) -> bool:
    """Whether a cell may be opened: any on a torus, and all but the surrounding wall if flat."""
    rows, columns = cells.shape
    return not target.margin or bool(0 < row < rows - 1 and 0 < column < columns - 1)


@step
def _any_direction(target: Target, rng: np.random.Generator) -> int:
    """A random compass point. Where corners are blocked, a diagonal would open no way through."""
    moves = 4 if len(target.rules.corner_barred) else target.rules.moves
    return random_below(moves, rng) * 8 // moves


@allocating_kernel
def draw(
    target: Target, draws: int, kept: Grid, measures: Records, rng: np.random.Generator
) -> int:
    """Carve so many mazes, keep those that meet the target, and count them.

    If none does, the last one drawn is left in the first place.
    """
    count = 0
    for _ in range(draws):
        opened = target.least_open + random_below(target.most_open - target.least_open + 1, rng)
        _carve(kept[count], target, opened, rng)
        assessment = assess(kept[count], target)[0]
        noted = measures[count]
        noted.shortfall, noted.open, noted.type, noted.phi = assessment[:4]
        noted.valency, noted.max_steps, noted.aliased = assessment[4:]
        count += int(assessment.shortfall == 0)
    return count


@allocating_kernel
def search(
    cells: Grid, target: Target, edits: int, patience: int, rng: np.random.Generator
) -> tuple[Grid, Assessment, int]:
    """Edit until the target is met, or so many edits in all, or in a row, have not met it.

    Gives the last maze, the measures of the closest, and the number of edits tried.
    """
    current, world, types = assess(cells, target)
    closest = current
    tried = idle = 0
    while current.shortfall > 0 and tried < edits and idle < patience:
        tried += 1
        idle += 1
        trial = cells.copy()
        if not _edit(trial, target, world, types, rng):
            continue
        changed, new_world, new_types = assess(trial, target)
        if changed.shortfall <= current.shortfall - _TEMPERATURE * np.log(1 - rng.random()):
            cells = trial
            current = changed
            world = new_world
            types = new_types
            if current.shortfall < closest.shortfall:
                closest = current
                idle = 0
    return cells, closest, tried


@allocating_kernel
def nudge(cells: Grid, target: Target, rng: np.random.Generator) -> tuple[Grid, Assessment]:
    """A maze one edit away that still meets the target, or the same maze if none turns up."""
    current, world, types = assess(cells, target)
    for _ in range(_NUDGES):
        trial = cells.copy()
        if _edit(trial, target, world, types, rng):
            changed = assess(trial, target)[0]
            if changed.shortfall == 0:
                return trial, changed
    return cells, current


@step
def _edit(cells: Grid, target: Target, world: World, types: Grid, rng: np.random.Generator) -> bool:
    """Move a food, or open or close a cell. False if the edit drawn cannot be made."""
    cell = _choose_cell(target, types, rng)
    columns = cells.shape[1]
    row, column = divmod(world.position[cell], columns)
    if rng.random() < _FOOD_MOVES:
        food = world.position[len(types) + random_below(target.foods, rng)]
        cells[food // columns, food % columns], cells[row, column] = EMPTY, FOOD
        return True
    if rng.random() >= _CLOSE_ITSELF:
        move = random_below(target.rules.moves, rng)
        index = look(cells, target.rules.barred, row, column, move * 8 // target.rules.moves)[1]
        cell = world.successor[cell, move]
        row, column = divmod(index, columns)
        if cells[row, column] == EMPTY and world.position[cell] != index:
            return False  # It lies beyond a blocked corner.
    if not _is_inside(cells, target, row, column) or cells[row, column] == FOOD:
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
