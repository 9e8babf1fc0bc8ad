"""The cartographer's map laid out on a grid, for drawing."""

from collections import defaultdict
from typing import Final

import numpy as np

from mass.errors import MazeError
from mass.kernels.arrays import Reals
from mass.learners.cartographer.chart import Chart
from mass.learners.core.maps import Layout
from mass.learners.core.percepts import FAILURE, FIRST_PERCEPT, GOAL, PerceptTable
from mass.maze.cells import COLUMN_STEP, EMPTY, ENEMY, FOOD, ROW_STEP, WALL, Cell
from mass.maze.world import UNREACHABLE
from mass.pomdp.spaces import UNSEEN

_GAP: Final = 4  # columns from one part of a map to the next


def laid_out(chart: Chart, percepts: PerceptTable, chances: Reals | None = None) -> Layout:
    """The cartographer's places on a grid, by the compass points of the moves between them.

    `chances` are by place and move, as a `Layout` has them by cell.
    """
    stride = len(ROW_STEP) // chart.links.shape[1]  # With four moves, it skips the diagonals.
    moves = list(zip(ROW_STEP[::stride], COLUMN_STEP[::stride], strict=True))
    at = _positions(chart, moves)
    if not at or not (chart.links == GOAL).any():
        raise MazeError("the cartographer has no map with food on it yet")
    shape = np.max(list(at.values()), axis=0) + 2
    layout = Layout(
        np.full(shape, WALL, np.uint8),
        np.zeros(shape, bool),
        np.zeros(shape, np.int32),
        np.zeros(shape, bool),
        None if chances is None else np.zeros((*shape, len(moves)), np.float32),
    )
    for place, (row, column) in at.items():
        seen = percepts.symbols[chart.places[place].percept]
        for move, (down, across) in enumerate(moves):
            kind = seen[percepts.ahead[move, 0]] if percepts.ahead[move, 0] != UNSEEN else None
            kind = kind or {GOAL: FOOD, FAILURE: ENEMY}.get(chart.links[place, move])
            if kind and layout.kinds[row + down, column + across] == WALL:
                layout.kinds[row + down, column + across] = kind
                layout.known[row + down, column + across] = True
    for place, cell in at.items():
        distance = chart.places[place].distance
        layout.clashes[cell] = layout.kinds[cell] == EMPTY
        layout.kinds[cell], layout.known[cell] = EMPTY, True
        layout.steps[cell] = 0 if distance == UNREACHABLE else distance
        if chances is not None and layout.chances is not None:
            layout.chances[cell] = chances[place]
    return layout


def _positions(chart: Chart, moves: list[Cell]) -> dict[int, Cell]:
    """The row and column of each place. Unconnected parts lie side by side."""
    ways = defaultdict[int, list[tuple[int, Cell]]](list)
    for place, move in np.argwhere(chart.links >= FIRST_PERCEPT).tolist():
        there, (down, across) = int(chart.links[place, move]), moves[move]
        ways[place].append((there, (down, across)))
        ways[there].append((place, (-down, -across)))
    positions, left = dict[int, Cell](), 1
    for first in np.argsort(chart.places["distance"], kind="stable").tolist():
        if first in positions or first < FIRST_PERCEPT:
            continue
        part, waiting = {first: (0, 0)}, [first]
        for place in waiting:
            for there, (down, across) in ways[place]:
                if there not in part:
                    part[there] = part[place][0] + down, part[place][1] + across
                    waiting.append(there)
        top, least = map(min, zip(*part.values(), strict=True))
        positions |= {place: (r - top + 1, c - least + left) for place, (r, c) in part.items()}
        left = max(positions[place][1] for place in part) + _GAP
    return positions
