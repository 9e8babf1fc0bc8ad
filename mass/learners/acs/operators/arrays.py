"""The arrays of ACS2 and of the systems that are built on it.

Those that a system does not use are None. A step that all systems share takes such an array as an
argument, and returns at once if it is None. numba then compiles none of the rest, so no system pays
for another's features.
"""

from typing import Any, Final, NamedTuple

import numpy as np
from numpy.typing import NDArray

from mass.kernels.arrays import Offsets, Record, layout
from mass.learners.acs.classifier import Effects
from mass.learners.classifiers.population import Population

MOST_MOVES: Final = 8  # in a sequence
THETA_EXP: Final = 20  # the experience above which a classifier may subsume
NO_PERCEPT: Final = 0
SEVERAL_PERCEPTS: Final = -1

FIELDS: Final = {
    "quality": "f8",
    "reward": "f8",
    "interval": "f8",  # the mean time between its applications
    "numerosity": "i8",
    "experience": "i8",
    "last_applied": "i8",
    "last_evolved": "i8",
    "moves": "i8",  # how many its action has
    "first_move": "i8",
    "marked_at": "i8",  # the one percept in its mark, NO_PERCEPT or SEVERAL_PERCEPTS
    "entries": "i8",  # in its list of effects, if it has one
    "marked": "?",
    "anticipates_change": "?",
    "enhanceable": "?",
    "enhanced": "?",  # with PEPs or a list of effects
}

PARAMS: Final = layout(
    **dict.fromkeys(("beta", "gamma", "epsilon", "mu", "chi"), "f8"),
    **dict.fromkeys(("actions", "most_moves", "theta_ga", "theta_as", "theta_detection"), "i8"),
    **dict.fromkeys(("ga", "subsumption", "loose_subsumption", "collapse_unchanged"), "?"),
    first_quality="f8",  # these three are of a classifier with no parent
    first_reward="f8",
    first_experience="i8",
    strict_subsumption="?",  # a subsumer must have more wildcards, and not just as many
    marks_need_wildcards="?",  # a classifier with no wildcard is never marked
    weigh_numerosity="?",  # in ACS2's greedy choice
    whole_set_learns="?",  # or only the chosen classifier
    explores_by_move="?",  # and never by classifier
    fittest_anyway="?",  # where no classifier anticipates a change
    settling_trials="i8",
)

# A *decision* is the choice of a classifier or of a bare move, with all the moves that follow.
STATE: Final = layout(
    time="i8",
    explore="?",
    settling="i8",  # the trials that may still explore in a final phase, with this one
    # This decision:
    percept="i8",  # at which it was made
    chosen="i8",
    action="i8",  # its moves so far
    moves="i8",  # how many those are
    unfinished="i8",
    reward="f8",
    met=("i8", MOST_MOVES + 1),  # the percept after each number of moves
    returns="i8",  # the moves after the first that came to a percept already met
    # The trial's previous decision:
    previous_percept="i8",
    predecessor="i8",  # its classifier
    # The lists of effects:
    entries="i8",  # in use
    longest_list="i8",
)


class ACS2Arrays(NamedTuple):
    population: Population
    effects: Effects  # of an enhanced classifier, only the first in its list, or where its PEPs are
    marks: NDArray[np.uint8]  # [ID, attribute, byte] a bit for each symbol
    by_move: Offsets  # scratch space
    params: Record
    state: Record
    peps: Any = None  # PEPACS's probabilities, by ID, attribute and symbol
    lists: Any = None  # BEACS's `EffectLists`
    is_aliased: Any = None  # [percept] as BEACS has detected
