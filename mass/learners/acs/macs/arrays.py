"""MACS's arrays. A classifier counts its good and bad outcomes, and has no quality or reward."""

from typing import Final, NamedTuple

from mass.kernels.arrays import Indices, Offsets, Reals, Record, Records, layout
from mass.kernels.compiling import inlined, step
from mass.learners.classifiers.patterns import Pattern
from mass.learners.classifiers.population import Population

EVALUATIONS: Final = 5  # the outcomes after which a classifier is judged
FIRST_SCORE: Final = 0.5

# It anticipates that `attribute` will show `symbol`, changed or not.
FIELDS: Final = dict.fromkeys(("attribute", "symbol", "good", "bad", "misses"), "i8")
PARAMS: Final = layout(beta="f8", gamma="f8")
STATE: Final = layout(remembered="i8", met_once="i8", in_turn="i8", stamp="i8")
PERCEPT: Final = layout(value="f8", visits="i8")
MOVE: Final = layout(reward="f8", ends_trial="?")  # as it last was
PREDICTION: Final = layout(symbols="i8", symbol="i8")  # how many are predicted, and one of them


class MACSArrays(NamedTuple):
    population: Population  # whose previous action set holds those that have begun to oscillate
    traces: Records  # [ID, attribute] YACS's scores
    by_action: Indices  # [action, member] IDs, oldest first, of which some may be deleted
    sizes: Offsets  # [action] its members
    remembered: Offsets  # [index, word] the percepts at which it has acted
    numbers: Offsets  # [index] their numbers
    percepts: Records  # [percept]
    moves: Records  # [percept, action]
    predictions: Records  # [action, attribute] by the match set
    stamps: Offsets  # [action, attribute, symbol] the state's stamp, if that symbol is predicted
    tally: Offsets  # [attribute] scratch space
    candidate: Pattern  # scratch space
    worths: Reals  # [action] scratch space
    params: Record
    state: Record


@inlined
def with_action(agent: MACSArrays, action: int) -> Indices:
    return agent.by_action[action, : agent.sizes[action]]


@step
def is_accurate(classifier: Record) -> bool:
    return bool(classifier.bad == 0 and classifier.good >= EVALUATIONS)


@step
def is_inaccurate(classifier: Record) -> bool:
    return bool(classifier.good == 0 and classifier.bad >= EVALUATIONS)


@step
def oscillates(classifier: Record) -> bool:
    good, bad = classifier.good, classifier.bad
    return bool(good > 0 and bad > 0 and good + bad > EVALUATIONS)
