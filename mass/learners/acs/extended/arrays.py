"""The extended systems' arrays, of one type so that a step is translated once for them all."""

from typing import Final, NamedTuple

import numpy as np
from numpy.typing import NDArray

from mass.kernels.arrays import Flags, Offsets, Reals, Record, layout
from mass.learners.acs.anticipation import FIELDS as ACS2_FIELDS
from mass.learners.acs.effects import Effects
from mass.learners.classifiers.patterns import Pattern
from mass.learners.classifiers.population import Population

MOST_MOVES: Final = 8  # in a sequence
NO_PERCEPT: Final = 0
SEVERAL_PERCEPTS: Final = -1

FIELDS: Final = ACS2_FIELDS | {
    "moves": "i8",  # how many its action has
    "first_move": "i8",
    "marked_at": "i8",  # the one percept in its mark, NO_PERCEPT or SEVERAL_PERCEPTS
    "anticipates_change": "?",
    "enhanceable": "?",
    "enhanced": "?",
    # The rest are BEACS's.
    "signals": "?",
    "rewards": ("f8", 2),  # of double Q-learning, from which `reward` is worked out
    "first_entry": "i8",  # of its list of effects
    "entries": "i8",
    "origin": "i8",  # the percept at which it was merged
    "built_for": "i8",  # the aliased percept that its sequence crosses
    "last_detection": "i8",
}

PARAMS: Final = layout(
    **dict.fromkeys(("beta", "gamma", "epsilon", "first_reward", "mu", "chi"), "f8"),
    **dict.fromkeys(("actions", "most_moves", "theta_ga", "theta_as", "theta_detection"), "i8"),
    **dict.fromkeys(("ga", "subsumption", "loose_subsumption", "collapse_unchanged"), "?"),
    whole_set_learns="?",  # or only the chosen classifier
    explores_by_move="?",  # and never by classifier
    fittest_anyway="?",  # where no classifier anticipates a change
    settling_trials="i8",
    settling_epsilon="f8",
)

# A *decision* is the choice of a classifier or of a bare move, with all the moves that follow.
STATE: Final = layout(
    time="i8",
    explore="?",
    settling="i8",  # the trials that may still explore in a final phase, with this one
    chosen="i8",
    predecessor="i8",  # the classifier of the trial's previous decision
    previous_percept="i8",  # at which that was made
    met=("i8", MOST_MOVES + 1),  # the percepts of this decision, from the one at which it was made
    unfinished="i8",
    made="i8",  # the moves so far, as an action
    moves="i8",
    reward="f8",
    returns="i8",  # the moves after the first that came to a percept already met
    entries="i8",  # in use, of all the lists of effects
    longest_list="i8",
)


class Arrays(NamedTuple):
    population: Population
    effects: Effects  # of an enhanced classifier, only the first in its list, or where its PEPs are
    marks: NDArray[np.uint8]
    params: Record
    state: Record
    by_move: Offsets  # scratch space
    origin: Pattern  # scratch space
    probabilities: Reals  # [ID, attribute, symbol] PEPACS's, and empty for the others
    listed_effects: Effects  # [entry, word] BEACS's
    counts: Offsets  # [entry] how often each has come true
    is_aliased: Flags  # [percept] as BEACS has detected
