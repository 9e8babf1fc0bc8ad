"""An order as the kernels see it, and how far a maze is from meeting it."""

from typing import Final, NamedTuple

import numpy as np

from mass.kernels.arrays import Offsets, layout
from mass.kernels.compiling import allocating_step, step
from mass.maze.cells import EMPTY, Grid
from mass.maze.world import UNREACHABLE, Rules, World, build_world
from mass.measures.aliasing import DISTINCT, classify

ANY_TYPE: Final = -1
# Closing a cell removes its aliasing too, so being a cell short must cost more than that gains.
_OPEN_WEIGHT: Final = 3


class Target(NamedTuple):
    """The conditions of an order. Each range includes its ends."""

    rules: Rules
    starts: Offsets  # [start, row or column]; with none, trials start anywhere
    margin: int  # 1 where the outermost cells are the surrounding wall, else 0
    foods: int
    straightness: float
    least_open: int  # empty cells and food
    most_open: int
    type: int
    least_phi: float
    most_phi: float
    least_valency: float
    most_valency: float


class Assessment(NamedTuple):
    shortfall: float  # about the number of cells that must change; 0 if the order is met
    open: int
    type: int
    phi: float
    valency: int
    max_steps: int
    aliased: int


ASSESSMENT: Final = layout(**Assessment.__annotations__)


@allocating_step
def assess(cells: Grid, target: Target) -> tuple[Assessment, World, Grid]:
    """The measures of a maze, with its arrays and its cells' types."""
    world = build_world(cells, cells, target.rules)
    types = classify(world)
    empty = len(types)
    steps = farthest = highest = offenders = aliased = 0
    for cell in range(empty):
        steps += world.distance[cell]
        farthest = max(farthest, world.distance[cell])
        highest = max(highest, types[cell])
        aliased += int(types[cell] > DISTINCT)
        offenders += int(ANY_TYPE < target.type < types[cell])
    if not empty or farthest == UNREACHABLE or not _starts_are_empty(cells, target):
        return Assessment(np.inf, 0, DISTINCT, 0.0, 0, 0, 0), world, types
    valency, crowding = _valency(world, target)
    opened = empty + target.foods
    phi = steps / empty
    if len(target.starts):
        phi, farthest = _from_starts(world, target, cells.shape[1])
    shortfall = (
        offenders
        + int(highest < target.type)
        + crowding
        + _OPEN_WEIGHT * _outside(opened, target.least_open, target.most_open)
        + _outside(phi, target.least_phi, target.most_phi) * target.least_open / phi
    )
    return Assessment(shortfall, opened, highest, phi, valency, farthest, aliased), world, types


@step
def _starts_are_empty(cells: Grid, target: Target) -> bool:
    taken = 0
    for start in range(len(target.starts)):
        taken += cells[target.starts[start, 0], target.starts[start, 1]] != EMPTY
    return not taken


@step
def _from_starts(world: World, target: Target, columns: int) -> tuple[float, int]:
    """The starts' mean and greatest distance. Starts and cells both come in reading order."""
    cell = steps = farthest = 0
    for start in range(len(target.starts)):
        while world.position[cell] != target.starts[start, 0] * columns + target.starts[start, 1]:
            cell += 1
        steps = steps + world.distance[cell]
        farthest = max(farthest, world.distance[cell])
    return steps / len(target.starts), farthest


@step
def _valency(world: World, target: Target) -> tuple[int, float]:
    """The highest valency, and how many cells too many or too few the states have."""
    highest = 0
    excess = 0.0
    for state in range(len(world.percept_key)):
        valency = world.first_member[state + 1] - world.first_member[state]
        highest = max(highest, valency)
        excess += max(0.0, valency - target.most_valency)
    return highest, excess + max(0.0, target.least_valency - highest)


@step
def _outside(value: float, least: float, most: float) -> float:
    return max(0.0, least - value, value - most)
