"""What an anticipatory classifier has beside its condition and action.

Its *effect* has the new symbol of each attribute that is to change, and a wildcard for the rest.
Its *quality* is how often that has come true, and its *reward* is the payoff that it predicts.
"""

from typing import Final

from mass.kernels.arrays import Indices, Offsets, Record
from mass.kernels.compiling import step
from mass.learners.classifiers.match_sets import NO_REGISTER, form_match_set
from mass.learners.classifiers.patterns import WILDCARD, Pattern, assign, pack, put, same, symbol_at
from mass.learners.classifiers.population import (
    ACTION_SET,
    NO_CLASSIFIER,
    Population,
    add_member,
    draft,
    form_action_set,
    insert,
    members,
)
from mass.learners.core.percepts import PerceptTable
from mass.learners.core.trials import Transition

Effects = Offsets  # [ID, word]

# The ID that no classifier has holds the latest step: its percept as the condition, and the change
# that followed as the effect.
OBSERVED: Final = NO_CLASSIFIER

FIRST_QUALITY: Final = 0.5
FIRST_REWARD: Final = 0.5
THETA_R: Final = 0.9  # the quality above which a classifier is reliable
THETA_I: Final = 0.1  # and below which it is inadequate


@step
def observe(
    population: Population, effects: Effects, percepts: PerceptTable, made: Transition
) -> None:
    """Record a step, and form its action set."""
    before = percepts.symbols[made.percept]
    bits = population.counts.bits
    pack(before, population.conditions[OBSERVED], bits)
    write_change(before, percepts.symbols[made.result], effects[OBSERVED], bits)
    form_match_set(population, percepts, made.percept, NO_REGISTER)
    form_action_set(population, made.action)


@step
def write_change(before: Indices, after: Indices, effect: Pattern, bits: int) -> None:
    for attribute in range(len(before)):
        symbol = WILDCARD if after[attribute] == before[attribute] else after[attribute]
        put(effect, attribute, symbol, bits)


@step
def condition_at(population: Population, id: int, attribute: int) -> int:
    return symbol_at(population.conditions[id], attribute, population.counts.bits)


@step
def set_condition(population: Population, id: int, attribute: int, symbol: int) -> None:
    put(population.conditions[id], attribute, symbol, population.counts.bits)


@step
def clean(population: Population, effects: Effects, id: int) -> None:
    """An effect names no symbol that the condition says is there already."""
    bits = population.counts.bits
    for attribute in range(population.counts.attributes):
        if symbol_at(effects[id], attribute, bits) == condition_at(population, id, attribute):
            put(effects[id], attribute, WILDCARD, bits)


@step
def anticipates_correctly(effects: Effects, id: int) -> bool:
    return same(effects[id], effects[OBSERVED])


@step
def copy_of(population: Population, effects: Effects, like: int, action: int) -> int:
    """A draft with the condition and effect of another."""
    id = draft(population, like, action)
    assign(effects[like], effects[id])
    return id


@step
def insert_in_action_set(population: Population, id: int) -> None:
    """Bring a draft to life. It joins the action set, whether or not it matches."""
    insert(population, id)
    add_member(population, ACTION_SET, id)


@step
def increase_quality(classifier: Record, beta: float) -> None:
    classifier.quality += beta * (1 - classifier.quality)


@step
def decrease_quality(classifier: Record, beta: float) -> None:
    classifier.quality -= beta * classifier.quality


@step
def reinforce(population: Population, target: float, beta: float) -> None:
    """Move the rewards of the action set towards a target."""
    for id in members(population, ACTION_SET):
        this = population.classifiers[id]
        this.reward += beta * (target - this.reward)


@step
def fitness(classifier: Record) -> float:
    return float(classifier.quality * classifier.reward)
