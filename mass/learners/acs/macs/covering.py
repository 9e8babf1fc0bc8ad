"""MACS's covering, with the fewest symbols that keep a condition apart from those like it.

A *rival* has the same action and effect, and a condition that the new one does not yet contradict.
"""

from typing import Final

import numpy as np

from mass.kernels.choosing import random_below
from mass.kernels.compiling import step
from mass.learners.acs.attribute_scores import reset_scores
from mass.learners.acs.classifier import OBSERVED, condition_at
from mass.learners.acs.macs.arrays import FIRST_SCORE, MACSArrays, with_action
from mass.learners.classifiers.patterns import WILDCARD, agrees, assign, count_bits, generalise, put
from mass.learners.classifiers.population import (
    MATCH_SET,
    NO_CLASSIFIER,
    add_member,
    draft,
    empty,
    insert,
    members,
)

_MOST_SEARCHED: Final = 10  # attributes, of which every subset is tried


@step
def add_classifier(agent: MACSArrays, action: int, attribute: int, symbol: int) -> int:
    """Insert one with the candidate as its condition."""
    population = agent.population
    id = draft(population, NO_CLASSIFIER, action)
    assign(agent.candidate, population.conditions[id])
    population.classifiers[id].attribute, population.classifiers[id].symbol = attribute, symbol
    reset_scores(agent.traces[id], FIRST_SCORE)
    insert(population, id)
    agent.by_action[action, agent.sizes[action]] = id
    agent.sizes[action] += 1
    return id


@step
def cover(
    agent: MACSArrays, action: int, attribute: int, symbol: int, rng: np.random.Generator
) -> int:
    """While too many attributes are in question to search, the most telling is taken."""
    generalise(agent.candidate)
    while _tally_rivals(agent, action, attribute, symbol) > _MOST_SEARCHED:
        best = 0
        for each in range(len(agent.tally)):
            if agent.tally[each] > agent.tally[best]:
                best = each
        _specify(agent, best)
    subset = _fewest_that_contradict(agent, rng)
    for each in range(len(agent.tally)):
        if agent.tally[each]:
            if subset & 1:
                _specify(agent, each)
            subset >>= 1
    return add_classifier(agent, action, attribute, symbol)


@step
def _specify(agent: MACSArrays, attribute: int) -> None:
    seen = condition_at(agent.population, OBSERVED, attribute)
    put(agent.candidate, attribute, seen, agent.population.counts.bits)


@step
def _misses_at(agent: MACSArrays, id: int, attribute: int) -> bool:
    """Whether its condition contradicts the percept there."""
    symbol = condition_at(agent.population, id, attribute)
    return symbol != WILDCARD and symbol != condition_at(agent.population, OBSERVED, attribute)


@step
def _tally_rivals(agent: MACSArrays, action: int, attribute: int, symbol: int) -> int:
    """Put the rivals in the match set, and count those that miss at each attribute.

    Gives the number of attributes at which any does.
    """
    population, in_question = agent.population, 0
    empty(population, MATCH_SET)
    for id in with_action(agent, action):
        this = population.classifiers[id]
        is_alike = this.alive and this.attribute == attribute and this.symbol == symbol
        if is_alike and agrees(population.conditions[id], agent.candidate):
            add_member(population, MATCH_SET, id)
            this.misses = 0
    for each in range(len(agent.tally)):
        agent.tally[each] = 0
        for id in members(population, MATCH_SET):
            if _misses_at(agent, id, each):
                agent.tally[each] += 1
                population.classifiers[id].misses |= 1 << min(in_question, _MOST_SEARCHED)
        in_question += agent.tally[each] > 0
    return int(in_question)


@step
def _fewest_that_contradict(agent: MACSArrays, rng: np.random.Generator) -> int:
    """The smallest set of attributes that contradicts every rival. Ties are drawn.

    A set has a bit for each attribute in question, as a rival's `misses` has.
    """
    population, everything = agent.population, 0
    for id in members(population, MATCH_SET):
        everything |= population.classifiers[id].misses
    best, fewest, ties = everything, _MOST_SEARCHED + 1, 0
    for subset in range(everything + 1):
        size = count_bits(subset)
        if size <= fewest and _contradicts_all(agent, subset):
            ties = ties + 1 if size == fewest else 1
            fewest = size
            if random_below(ties, rng) == 0:
                best = subset
    return int(best)


@step
def _contradicts_all(agent: MACSArrays, subset: int) -> bool:
    population, index = agent.population, 0
    rivals = members(population, MATCH_SET)
    while index < len(rivals) and population.classifiers[rivals[index]].misses & subset:
        index += 1
    return index == len(rivals)
