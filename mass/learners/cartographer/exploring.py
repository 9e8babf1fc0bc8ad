"""Exploring on purpose: untried moves first, then those from look-alikes, then the least tried."""

from typing import Final

import numpy as np

from mass.kernels.arrays import Indices, Record
from mass.kernels.choosing import random_below
from mass.kernels.compiling import step
from mass.learners.cartographer.chart import Chart
from mass.learners.core.percepts import (
    FIRST_PERCEPT,
    PerceptTable,
    is_onto_food,
    is_open,
    weigh_open,
)

_NO_MOVE: Final = -1
_RELUCTANCE: Final = 0.01  # the weight of turning back, or of ending the trial


@step
def wander(percepts: PerceptTable, percept: int, back: int) -> None:
    """Weigh the moves of an agent that does not know where it is."""
    weigh_open(percepts, percept, percepts.weights)
    for move in range(len(percepts.weights)):
        if move == back or is_onto_food(percepts, percept, move):
            percepts.weights[move] *= _RELUCTANCE


@step
def head_for_doubt(
    chart: Chart, percepts: PerceptTable, queue: Indices, state: Record, rng: np.random.Generator
) -> int:
    """The next move towards the nearest link that has been tried too few times.

    The agent's own place is the first in the queue.
    """
    here = chart.places[queue[0]]
    while here.searched != state.searches or here.heading == _NO_MOVE:
        state.searches += 1
        state.doubt = _find_route(chart, percepts, queue, state, rng)
    move, here.heading = here.heading, _NO_MOVE
    return int(move)


@step
def _find_route(
    chart: Chart, percepts: PerceptTable, queue: Indices, state: Record, rng: np.random.Generator
) -> int:
    """Set the headings to the nearest doubtful link, breadth first.

    Gives the number of tries under which a link is doubtful, raised if no link was.
    """
    moves, head, tail, fewest = chart.links.shape[1], 0, 1, 2**31
    _reach(chart, queue[0], 0, _NO_MOVE, state)
    while head < tail:
        place, offset = queue[head], random_below(moves, rng)
        head += 1
        for turn in range(moves):
            move = (turn + offset) % moves
            there, tries = chart.links[place, move], chart.tries[place, move]
            if not (there or is_open(percepts, chart.places[place].percept, move)):
                continue
            if tries < state.doubt:
                _set_headings(chart, place, move)
                return int(state.doubt)
            fewest = min(fewest, tries)
            if there >= FIRST_PERCEPT and chart.places[there].searched != state.searches:
                _reach(chart, there, place, move, state)
                queue[tail], tail = there, tail + 1
    if fewest == 2**31:  # No move looks open, as can happen with noise.
        _set_headings(chart, queue[0], random_below(moves, rng))
    return fewest + 1


@step
def _reach(chart: Chart, place: int, came_from: int, came_by: int, state: Record) -> None:
    this = chart.places[place]
    this.searched, this.heading = state.searches, _NO_MOVE
    this.came_from, this.came_by = came_from, came_by


@step
def _set_headings(chart: Chart, place: int, move: int) -> None:
    while place:
        this = chart.places[place]
        this.heading, place, move = move, this.came_from, this.came_by
