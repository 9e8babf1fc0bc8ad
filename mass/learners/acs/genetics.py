"""ACS2's genetic generalisation, which works within the action set."""

from typing import Final

import numpy as np

from mass.kernels.arrays import Record
from mass.kernels.choosing import random_below
from mass.kernels.compiling import step
from mass.learners.acs.anticipation import Arrays, child_of, find_subsumer
from mass.learners.acs.effects import admit, are_identical, condition_at, set_condition
from mass.learners.classifiers.patterns import WILDCARD, is_blank, same
from mass.learners.classifiers.population import (
    ACTION_SET,
    NO_CLASSIFIER,
    Population,
    delete,
    members,
)

_CONTENDS: Final = 0.3  # the chance that a copy is considered for deletion
_CLEARLY_WORSE: Final = 0.1


@step
def apply_ga(agent: Arrays, rng: np.random.Generator) -> None:
    population, effects, params = agent.population, agent.effects, agent.params
    copies = copies_if_due(population, agent.state.time, params.theta_ga)
    if not copies:
        return
    first, second = _offspring(agent, rng), _offspring(agent, rng)
    if same(effects[first], effects[second]) and rng.random() < params.chi:
        crossover(population, first, second, rng)
    keep_first = not is_blank(population.conditions[first])
    keep_second = not (
        is_blank(population.conditions[second]) or are_identical(population, effects, first, second)
    )
    for _ in range(copies + keep_first + keep_second - params.theta_as):
        delete_a_copy(population, NO_CLASSIFIER, rng)
    if keep_first:
        _insert(agent, first)
    if keep_second:
        _insert(agent, second)


@step
def copies_if_due(population: Population, time: int, theta_ga: int) -> int:
    """The action set's numerosity if it has waited long enough, when it is stamped. Else 0."""
    action_set, copies, waited = members(population, ACTION_SET), 0, 0
    for id in action_set:
        this = population.classifiers[id]
        copies += this.numerosity * this.alive
        waited += (time - this.last_evolved) * this.numerosity * this.alive
    if waited <= theta_ga * copies:
        return 0
    for id in action_set:
        population.classifiers[id].last_evolved = time
    return copies


@step
def choose_parent(population: Population, by_numerosity: bool, rng: np.random.Generator) -> int:
    """From the action set, by a roulette wheel on the cube of the quality."""
    parent, total = NO_CLASSIFIER, 0.0
    for id in members(population, ACTION_SET):
        this = population.classifiers[id]
        copies = this.numerosity if by_numerosity else 1
        weight = this.quality * this.quality * this.quality * copies * this.alive
        total += weight
        if this.alive and rng.random() * total <= weight:
            parent = id
    return parent


@step
def _offspring(agent: Arrays, rng: np.random.Generator) -> int:
    """A child with half its parent's quality, and some symbols mutated to wildcards."""
    child = child_of(agent, choose_parent(agent.population, True, rng))
    agent.population.classifiers[child].quality /= 2
    mutate(agent.population, child, agent.params.mu, rng)
    return child


@step
def mutate(population: Population, child: int, mu: float, rng: np.random.Generator) -> None:
    for attribute in range(population.counts.attributes):
        if rng.random() < mu:
            set_condition(population, child, attribute, WILDCARD)


@step
def crossover(population: Population, first: int, second: int, rng: np.random.Generator) -> None:
    """Swap the conditions between two points, and share the quality and the reward."""
    attributes = population.counts.attributes
    cut = random_below(attributes + 1, rng)
    other_cut = (cut + 1 + random_below(attributes, rng)) % (attributes + 1)
    for attribute in range(attributes):
        if (attribute < cut) != (attribute < other_cut):
            symbol = condition_at(population, first, attribute)
            set_condition(population, first, attribute, condition_at(population, second, attribute))
            set_condition(population, second, attribute, symbol)
    this, that = population.classifiers[first], population.classifiers[second]
    this.quality = that.quality = (this.quality + that.quality) / 2
    this.reward = that.reward = (this.reward + that.reward) / 2


@step
def delete_a_copy(population: Population, victim: int, rng: np.random.Generator) -> None:
    """Copies in the action set contend at random to replace the victim, which may be none yet."""
    classifiers, has_scanned = population.classifiers, False
    while not (victim and has_scanned):
        has_scanned = True
        for id in members(population, ACTION_SET):
            this = classifiers[id]
            for _ in range(this.numerosity * this.alive):
                if rng.random() < _CONTENDS and (
                    not victim or _is_worse(this, classifiers[victim])
                ):
                    victim = id
    classifiers[victim].numerosity -= 1
    if not classifiers[victim].numerosity:
        delete(population, victim)


@step
def _is_worse(one: Record, other: Record) -> bool:
    """By quality if that differs clearly, then by being marked, then by being used less often."""
    if abs(one.quality - other.quality) > _CLEARLY_WORSE:
        return bool(one.quality < other.quality)
    return bool(one.interval > other.interval if one.marked == other.marked else one.marked)


@step
def _insert(agent: Arrays, child: int) -> None:
    subsumer = find_subsumer(agent, child)
    if not subsumer:
        admit(agent.population, child)
    elif not agent.population.classifiers[subsumer].marked:
        agent.population.classifiers[subsumer].numerosity += 1
