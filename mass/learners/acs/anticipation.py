"""ACS2's anticipatory learning process.

A classifier that anticipates wrongly is *marked* with the percept: a set of symbols for each
wildcard of its condition. When it is later right, the mark shows what to add to the condition.
"""

from typing import Any, Final, NamedTuple

import numpy as np
from numpy.typing import NDArray

from mass.kernels.arrays import Record
from mass.kernels.choosing import random_below
from mass.kernels.compiling import step
from mass.learners.acs.effects import (
    OBSERVED,
    Effects,
    admit,
    anticipates_correctly,
    condition_at,
    copy_of,
    set_condition,
)
from mass.learners.acs.quality import (
    FIRST_QUALITY,
    THETA_I,
    THETA_R,
    decrease_quality,
    increase_quality,
)
from mass.learners.classifiers.patterns import (
    WILDCARD,
    Pattern,
    agrees,
    assign,
    copy_where,
    covers,
    generalise,
    same,
    symbol_at,
)
from mass.learners.classifiers.population import (
    ACTION_SET,
    NO_CLASSIFIER,
    Population,
    delete,
    discard,
    members,
    specificity,
)
from mass.pomdp.spaces import Spaces

THETA_EXP: Final = 20  # the experience above which a classifier may subsume
FIELDS: Final = {
    **dict.fromkeys(("quality", "reward", "interval"), "f8"),
    **dict.fromkeys(("numerosity", "experience", "last_applied", "last_evolved"), "i8"),
    "marked": "?",
}


class Arrays(NamedTuple):
    population: Population
    effects: Effects
    marks: NDArray[np.uint8]  # [ID, attribute, byte] a bit for each symbol
    params: Record
    state: Record


Store = Any  # these arrays, or those of a system that adds to them


def new_marks(spaces: Spaces) -> NDArray[np.uint8]:
    return np.zeros((1, len(spaces.symbols), -(-spaces.size // 8)), np.uint8)


@step
def apply_alp(agent: Arrays, action: int, rng: np.random.Generator) -> None:
    any_correct = False
    for id in members(agent.population, ACTION_SET):
        count_application(agent, id)
        if anticipates_correctly(agent.effects, id):
            any_correct = True
            _expected_case(agent, id, rng)
        else:
            _unexpected_case(agent, id)
    if not any_correct:
        _cover(agent, action)


@step
def count_application(agent: Store, id: int) -> None:
    """Update its experience, and the mean interval between its applications."""
    this, time = agent.population.classifiers[id], agent.state.time
    this.experience += 1
    rate = 1 / this.experience if 1 / this.experience > agent.params.beta else agent.params.beta
    this.interval += rate * (time - this.last_applied - this.interval)
    this.last_applied = time


@step
def _expected_case(agent: Arrays, id: int, rng: np.random.Generator) -> None:
    seen = agent.population.conditions[OBSERVED]
    if differs_from_mark(agent, id, seen):
        child = child_of(agent, id)
        specify_unchanging(agent, id, child, seen, rng)
        _offer(agent, child, FIRST_QUALITY)
    else:
        increase_quality(agent.population.classifiers[id], agent.params.beta)


@step
def differs_from_mark(agent: Store, id: int, seen: Pattern) -> bool:
    """Whether its mark holds a symbol that is not the percept's."""
    population = agent.population
    for attribute in range(population.counts.attributes * population.classifiers[id].marked):
        if _compare_mark(agent, id, attribute, seen)[1]:
            return True
    return False


@step
def specify_unchanging(
    agent: Store, parent: int, child: int, seen: Pattern, rng: np.random.Generator
) -> None:
    """Specify one attribute whose symbol is not in the parent's mark, or else all mixed ones."""
    population, counts, differing = agent.population, agent.population.counts, 0
    for attribute in range(counts.attributes):
        holds_it, holds_others = _compare_mark(agent, parent, attribute, seen)
        differing += holds_others and not holds_it
    to_skip = random_below(differing, rng) if differing else 0
    for attribute in range(counts.attributes):
        holds_it, holds_others = _compare_mark(agent, parent, attribute, seen)
        if holds_others and not (differing and holds_it):
            if not differing or to_skip == 0:
                set_condition(population, child, attribute, symbol_at(seen, attribute, counts.bits))
            to_skip -= 1


@step
def _unexpected_case(agent: Arrays, id: int) -> None:
    this = agent.population.classifiers[id]
    decrease_quality(this, agent.params.beta)
    extend_mark(agent, id, False)
    this.marked = this.specificity < agent.population.counts.attributes
    if covers(agent.effects[id], agent.effects[OBSERVED]):
        child = child_of(agent, id)
        specialise(agent, child)
        _offer(agent, child, FIRST_QUALITY)
    if this.quality < THETA_I:
        delete(agent.population, id)


@step
def _cover(agent: Arrays, action: int) -> None:
    id = copy_of(agent.population, agent.effects, OBSERVED, action)
    generalise(agent.population.conditions[id])
    specialise(agent, id)
    new = agent.population.classifiers[id]
    new.numerosity, new.last_applied, new.last_evolved = 1, agent.state.time, agent.state.time
    _offer(agent, id, agent.params.first_quality)


@step
def specialise(agent: Store, id: int) -> None:
    """Specify the attributes that changed, as they were before and after."""
    change, conditions = agent.effects[OBSERVED], agent.population.conditions
    copy_where(conditions[OBSERVED], change, conditions[id])
    assign(change, agent.effects[id])


@step
def extend_mark(agent: Store, id: int, everywhere: bool) -> None:
    """Add the percept's symbols to its mark: at every attribute, or only at its wildcards."""
    population = agent.population
    this = population.classifiers[id]
    for attribute in range(population.counts.attributes):
        symbols, seen = agent.marks[id, attribute], condition_at(population, OBSERVED, attribute)
        for byte in range(0 if this.marked else len(symbols)):
            symbols[byte] = 0
        if everywhere or condition_at(population, id, attribute) == WILDCARD:
            symbols[seen >> 3] |= 1 << (seen & 7)


@step
def _compare_mark(agent: Store, id: int, attribute: int, percept: Pattern) -> tuple[bool, bool]:
    """Whether an attribute's set holds the percept's symbol, and whether it holds any other."""
    symbols, others = agent.marks[id, attribute], 0
    seen = symbol_at(percept, attribute, agent.population.counts.bits)
    for byte in range(len(symbols)):
        others |= int(symbols[byte]) & ~((byte == seen >> 3) << (seen & 7))
    return symbols[seen >> 3] >> (seen & 7) & 1 != 0, others != 0


@step
def child_of(agent: Store, parent: int) -> int:
    old = agent.population.classifiers[parent]
    child = copy_of(agent.population, agent.effects, parent, old.action)
    new = agent.population.classifiers[child]
    new.quality, new.reward, new.interval = old.quality, old.reward, old.interval
    new.numerosity = new.experience = 1
    new.last_applied = new.last_evolved = agent.state.time
    return child


@step
def _offer(agent: Arrays, id: int, least_quality: float) -> None:
    """Insert a draft, unless another subsumes it or is the same: then that one gains quality."""
    population, subsumer = agent.population, find_subsumer(agent, id)
    if subsumer:
        increase_quality(population.classifiers[subsumer], agent.params.beta)
        discard(population, id)
        return
    if population.classifiers[id].quality < least_quality:
        population.classifiers[id].quality = least_quality
    admit(population, id)


@step
def find_subsumer(agent: Arrays, new: int) -> int:
    """The action set's most general subsumer of a draft or, failing that, one identical to it."""
    population, effects = agent.population, agent.effects
    subsumer, identical, least = NO_CLASSIFIER, NO_CLASSIFIER, specificity(population, new)
    for id in members(population, ACTION_SET):
        this = population.classifiers[id]
        if not (this.alive and same(effects[id], effects[new])):
            continue
        mine, its = population.conditions[id], population.conditions[new]
        includes = agrees(mine, its) if agent.params.loose_subsumption else covers(mine, its)
        if may_subsume(this) and this.specificity < least and includes:
            subsumer, least = id, this.specificity
        if not identical and same(mine, its):
            identical = id
    return subsumer or identical


@step
def may_subsume(classifier: Record) -> bool:
    experienced = classifier.experience > THETA_EXP
    return bool(classifier.quality > THETA_R and experienced and not classifier.marked)
