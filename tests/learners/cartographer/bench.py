"""Corridors that run north and south, walked by hand.

A trial is written as percepts with the moves between them: "aNbNc". It may end in "!" for food, or
in "x" for failure. Visits, places and the percepts a to g are all numbered from 3.
"""

import numpy as np

from mass.learners.cartographer import cycle
from mass.learners.cartographer.mapper import Mapper
from mass.learners.cartographer.visits import NO_LINK, STEP, add_trials, new_visits, root, with_room
from mass.learners.core.percepts import FIRST_PERCEPT, number_of
from mass.learners.core.trials import Transition
from mass.maze.cells import EMPTY, FOOD, WALL
from mass.pomdp.model import Spaces
from tests.learners.xcs.bench import Draws

N, S = range(2)
SEEN = {  # to the north, and to the south
    "a": (EMPTY, WALL),
    "b": (EMPTY, EMPTY),
    "c": (FOOD, EMPTY),
    "d": (WALL, EMPTY),
    "e": (WALL, WALL),
    "f": (EMPTY, FOOD),
    "g": (EMPTY, EMPTY),
}
PERCEPTS = FIRST_PERCEPT + len(SEEN)
CORRIDOR = "aNbNbNcN!"  # Its places are 3 to 6, and it has 7 rules: 4 north and 3 south.

# The link that leads back after each move.
OPPOSITE = np.array([S, N])
OWN = np.array([2, 3])
NONE = np.array([NO_LINK, NO_LINK])


def number(percept):
    return " !xabcdefg".index(percept)


def moves_in(trial):
    """(percept, move, result) for each step."""
    return [
        (number(trial[at - 1]), "NS".index(trial[at]), number(trial[at + 1]))
        for at in range(1, len(trial), 2)
    ]


def steps(*trials):
    rows = [(*made, at == 0) for trial in trials for at, made in enumerate(moves_in(trial))]
    return np.array(rows, STEP)


def graph_of(back, *trials):
    graph = with_room(new_visits(back), len(steps(*trials)))
    assert add_trials(graph, steps(*trials))
    return graph


def links_of(graph):
    return graph.links[FIRST_PERCEPT : graph.counts.visits].tolist()


def roots(graph):
    return [root(graph, visit) for visit in range(FIRST_PERCEPT, graph.counts.visits)]


class Bench:
    """A mapper that has surveyed these trials."""

    def __init__(self, *trials, undo=True, most_experience=10_000, **spaces):
        spaces = {"actions": "NS", "ahead": (0, 1)} | spaces
        spaces = Spaces(symbols=[range(8)] * 3, size=8, alphabet="01234567", **spaces)
        self.mapper = Mapper(spaces, np.random.default_rng(0), undo, 1, most_experience)
        self.percepts = self.mapper.percepts
        for name, seen in enumerate(SEEN.values()):
            number_of(self.percepts, (*seen, name))
        self.tend()
        for trial in trials:
            self.play(trial)
        self.tend()

    @property
    def agent(self):
        return self.mapper.arrays

    @property
    def state(self):
        return self.agent.state

    @property
    def chart(self):
        return self.agent.chart

    @property
    def candidates(self):
        return sorted(self.agent.candidates[: self.state.candidates].tolist())

    def tend(self, **state):
        for name, value in state.items():
            self.state[name] = value
        self.mapper.get_ready()
        return self

    def act(self, percept, first=True, explore=True, draw=0.0):
        rng = Draws(rest=draw)
        return cycle.act(self.agent, self.percepts, number(percept), first, explore, rng)

    def play(self, trial, first=True, cut=False, pay=0.0):
        """Make these moves, whatever it would choose. The last is paid, and may be cut short."""
        if first:
            self.act(trial[0])
        moves = moves_in(trial)
        for at, (percept, move, result) in enumerate(moves, 1):
            is_last = at == len(moves)
            ends = result < FIRST_PERCEPT, cut and is_last, result == number("!")
            made = Transition(percept, move, pay * is_last, result, *ends)
            cycle.learn(self.agent, self.percepts, made, Draws())
        return self
