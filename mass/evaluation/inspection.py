"""Setting what a learner believes beside the real maze, for those who study it."""

from collections import defaultdict
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from mass.agents.agentp.agent import AgentP
from mass.agents.agentp.matching import next_id
from mass.agents.agentp.population import UNFIXED
from mass.agents.cartographer.chart import Chart
from mass.agents.senses import FAILURE, FIRST_PERCEPT, GOAL, Senses, recognise_all
from mass.environments.arrays import UNSEEN, Arrays
from mass.errors import MazeError
from mass.maze.cells import COLUMN_STEP, EMPTY, ENEMY, FOOD, ROW_STEP, WALL, Cell, Grid
from mass.maze.world import UNREACHABLE


def ids_held(agent: AgentP, arrays: Arrays) -> list[set[int]]:
    """For each cell, the IDs that the frozen agent can have on arriving there, counted from 1."""
    number = np.empty(len(arrays.percepts), np.int64)
    recognise_all(agent.senses, arrays.percepts, number)
    percept, cells = number[arrays.state].tolist(), range(len(arrays.successor))
    held, waiting = defaultdict[int, set[int]](set), [(cell, UNFIXED) for cell in cells]
    while waiting:
        cell, id = waiting.pop()
        for move, there in enumerate(arrays.successor[cell].tolist()):
            if there != cell and there in cells:
                new = next_id(agent.state, id, percept[cell], move, percept[there])
                if new != UNFIXED and new not in held[there]:
                    held[there].add(new)
                    waiting.append((there, new))
    return [{id + 1 for id in held[cell]} for cell in cells]


class Layout(NamedTuple):
    kinds: Grid  # wall where nothing is known
    known: NDArray[np.bool_]
    steps: NDArray[np.int32]  # to food from each place, or 0
    clashes: NDArray[np.bool_]


def laid_out(chart: Chart, senses: Senses) -> Layout:
    """The cartographer's places on a grid, by the compass points of the moves between them."""
    moves = [(ROW_STEP[p], COLUMN_STEP[p]) for p in range(0, 8, 8 // chart.links.shape[1])]
    at = _positions(chart, moves)
    if not at or not (chart.links == GOAL).any():
        raise MazeError("the cartographer has no map with food on it yet")
    shape = np.max(list(at.values()), axis=0) + 2
    layout = Layout(
        np.full(shape, WALL, np.uint8),
        np.zeros(shape, bool),
        np.zeros(shape, np.int32),
        np.zeros(shape, bool),
    )
    for place, (row, column) in at.items():
        seen = senses.symbols[chart.places[place].percept]
        for move, (down, across) in enumerate(moves):
            kind = seen[senses.ahead[move]] if senses.ahead[move] != UNSEEN else None
            kind = kind or {GOAL: FOOD, FAILURE: ENEMY}.get(chart.links[place, move])
            if kind and layout.kinds[row + down, column + across] == WALL:
                layout.kinds[row + down, column + across] = kind
                layout.known[row + down, column + across] = True
    for place, cell in at.items():
        distance = chart.places[place].distance
        layout.clashes[cell] = layout.kinds[cell] == EMPTY
        layout.kinds[cell], layout.known[cell] = EMPTY, True
        layout.steps[cell] = distance * (distance != UNREACHABLE)
    return layout


def _positions(chart: Chart, moves: list[Cell]) -> dict[int, Cell]:
    """Each connected part in turn, from left to right."""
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
        left = max(positions[place][1] for place in part) + 4
    return positions
