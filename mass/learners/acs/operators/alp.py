"""The anticipatory learning process (ALP): its marks, its cases, and covering.

A classifier that anticipates wrongly is *marked* with the percept: its mark is a set of symbols for
each attribute. When it is later right, the mark shows what to add to the condition.
"""

import numpy as np

from mass.kernels.choosing import random_below
from mass.kernels.compiling import step
from mass.learners.acs.classifier import (
    OBSERVED,
    THETA_I,
    condition_at,
    decrease_quality,
    increase_quality,
    set_condition,
)
from mass.learners.acs.operators.arrays import SEVERAL_PERCEPTS, ACS2Arrays
from mass.learners.acs.operators.offspring import child_of, newborn, offer
from mass.learners.classifiers.patterns import (
    Pattern,
    assign,
    copy_where,
    covers,
    generalise,
    symbol_at,
)
from mass.learners.classifiers.population import ACTION_SET, NO_CLASSIFIER, delete, members


@step
def count_application(agent: ACS2Arrays, id: int) -> None:
    """Update its experience, and the mean interval between its applications."""
    this = agent.population.classifiers[id]
    time = agent.state.time
    this.experience += 1
    rate = 1 / this.experience
    if rate < agent.params.beta:
        rate = agent.params.beta
    this.interval += rate * (time - this.last_applied - this.interval)
    this.last_applied = time


@step
def expected_case(agent: ACS2Arrays, id: int, rng: np.random.Generator) -> None:
    """Specify unchanging attributes if the mark shows any that matter, or else gain quality."""
    seen = agent.population.conditions[OBSERVED]
    if passes_aliasing_test(agent, id) or not differs_from_mark(agent, id, seen):
        increase_quality(agent.population.classifiers[id], agent.params.beta)
        return
    child = child_of(agent, id)
    specify_unchanging(agent, id, child, seen, rng)
    offer(agent, child, ACTION_SET)


@step
def unexpected_case(agent: ACS2Arrays, id: int) -> None:
    lower_and_mark(agent, id)
    if is_correctable(agent, id):
        offer_specialised(agent, child_of(agent, id))


@step
def is_correctable(agent: ACS2Arrays, id: int) -> bool:
    """Whether every change that its one effect anticipates came true."""
    return covers(agent.effects[id], agent.effects[OBSERVED])


@step
def cover(agent: ACS2Arrays) -> None:
    """Offer a classifier that anticipates what a single move has just done."""
    id = newborn(agent, NO_CLASSIFIER, agent.state.action, 1)
    generalise(agent.population.conditions[id])
    offer_specialised(agent, id)


@step
def offer_specialised(agent: ACS2Arrays, id: int) -> None:
    """Give a draft the attributes that changed, as they were before and after, and offer it."""
    change = agent.effects[OBSERVED]
    conditions = agent.population.conditions
    copy_where(conditions[OBSERVED], change, conditions[id])
    assign(change, agent.effects[id])
    offer(agent, id, ACTION_SET)


@step
def lower_all(agent: ACS2Arrays) -> None:
    """Lower the quality of the whole action set."""
    for id in members(agent.population, ACTION_SET):
        decrease_quality(agent.population.classifiers[id], agent.params.beta)


@step
def delete_if_inadequate(agent: ACS2Arrays, id: int) -> None:
    if agent.population.classifiers[id].quality < THETA_I:
        delete(agent.population, id)


@step
def lower_and_mark(agent: ACS2Arrays, id: int) -> None:
    """Lower its quality, and add the percept to its mark. A mark that grows ends enhanceability."""
    population = agent.population
    percept = agent.state.percept
    this = population.classifiers[id]
    decrease_quality(this, agent.params.beta)
    if this.marked_at == percept:
        return
    if agent.params.marks_need_wildcards and this.specificity == population.counts.attributes:
        return
    for attribute in range(population.counts.attributes):
        symbols = agent.marks[id, attribute]
        if not this.marked:  # The row may hold the mark of a deleted classifier.
            for byte in range(len(symbols)):
                symbols[byte] = 0
        seen = condition_at(population, OBSERVED, attribute)
        symbols[seen >> 3] |= 1 << (seen & 7)
    this.marked_at = SEVERAL_PERCEPTS if this.marked else percept
    this.marked = True
    this.enhanceable = False


@step
def passes_aliasing_test(agent: ACS2Arrays, id: int) -> bool:
    """For a correct classifier: whether it has also failed at this percept, and nowhere else."""
    return bool(agent.population.classifiers[id].marked_at == agent.state.percept)


@step
def differs_from_mark(agent: ACS2Arrays, id: int, seen: Pattern) -> bool:
    """Whether its mark holds a symbol that is not the percept's."""
    if agent.population.classifiers[id].marked:
        for attribute in range(agent.population.counts.attributes):
            _, holds_others = _compare_mark(agent, id, attribute, seen)
            if holds_others:
                return True
    return False


@step
def specify_unchanging(
    agent: ACS2Arrays, parent: int, child: int, seen: Pattern, rng: np.random.Generator
) -> None:
    """Specify one attribute whose symbol is not in the parent's mark.

    If the mark holds every symbol of the percept, specify all where it holds another as well.
    """
    population = agent.population
    counts = agent.population.counts
    absent = 0
    for attribute in range(counts.attributes):
        holds_it, _ = _compare_mark(agent, parent, attribute, seen)
        absent += not holds_it
    to_skip = random_below(absent, rng) if absent else 0
    for attribute in range(counts.attributes):
        holds_it, holds_others = _compare_mark(agent, parent, attribute, seen)
        is_chosen = (not holds_it and to_skip == 0) if absent else holds_others
        if is_chosen:
            set_condition(population, child, attribute, symbol_at(seen, attribute, counts.bits))
        to_skip -= not holds_it


@step
def _compare_mark(
    agent: ACS2Arrays, id: int, attribute: int, percept: Pattern
) -> tuple[bool, bool]:
    """Whether an attribute's set holds the percept's symbol, and whether it holds any other."""
    symbols = agent.marks[id, attribute]
    seen = symbol_at(percept, attribute, agent.population.counts.bits)
    own_byte = seen >> 3
    own_bit = 1 << (seen & 7)
    holds_it = bool(symbols[own_byte] & own_bit)
    for byte in range(len(symbols)):
        if symbols[byte] and not (byte == own_byte and symbols[byte] == own_bit):
            return holds_it, True
    return holds_it, False
