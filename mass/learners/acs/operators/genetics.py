"""Genetic generalisation, which works within the action set.

`apply_ga` is that of BACS and PEPACS. ACS2 and BEACS put the same steps together in other ways.
"""

from typing import Final

import numpy as np

from mass.kernels.arrays import Record
from mass.kernels.choosing import random_below
from mass.kernels.compiling import step
from mass.learners.acs.classifier import condition_at, set_condition
from mass.learners.acs.operators.arrays import ACS2Arrays
from mass.learners.acs.operators.offspring import (
    admit,
    child_of,
    find_subsumer,
    give_up,
    has_same_effects,
)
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
def apply_ga(agent: ACS2Arrays, rng: np.random.Generator) -> None:
    copies = copies_if_due(agent)
    if copies:
        first, second = breed(agent, True, rng), breed(agent, True, rng)
        mutate(agent.population, first, agent.params.mu, rng)
        mutate(agent.population, second, agent.params.mu, rng)
        recombine(agent, first, second, rng)
        replace(agent, first, second, copies, False, rng)


@step
def copies_if_due(agent: ACS2Arrays) -> int:
    """If the GA is to run now, stamp the action set and give its numerosity. Else 0."""
    if not agent.params.ga:
        return 0
    classifiers = agent.population.classifiers
    time = agent.state.time
    action_set = members(agent.population, ACTION_SET)
    copies = waited = 0
    for id in action_set:
        this = classifiers[id]
        if this.alive:
            copies += this.numerosity
            waited += (time - this.last_evolved) * this.numerosity
    if waited <= agent.params.theta_ga * copies:
        return 0
    for id in action_set:
        classifiers[id].last_evolved = time
    return copies


@step
def choose_parent(population: Population, by_numerosity: bool, rng: np.random.Generator) -> int:
    """From the action set, by a roulette wheel on the cube of the quality."""
    parent = NO_CLASSIFIER
    total = 0.0
    for id in members(population, ACTION_SET):
        this = population.classifiers[id]
        if this.alive:
            copies = this.numerosity if by_numerosity else 1
            weight = this.quality * this.quality * this.quality * copies
            total += weight
            if rng.random() * total <= weight:
                parent = id
    return parent


@step
def breed(agent: ACS2Arrays, by_numerosity: bool, rng: np.random.Generator) -> int:
    """A child of a member of the action set, with half its quality."""
    child = child_of(agent, choose_parent(agent.population, by_numerosity, rng))
    agent.population.classifiers[child].quality /= 2
    return child


@step
def mutate(population: Population, child: int, mu: float, rng: np.random.Generator) -> None:
    for attribute in range(population.counts.attributes):
        if rng.random() < mu:
            set_condition(population, child, attribute, WILDCARD)


@step
def recombine(agent: ACS2Arrays, first: int, second: int, rng: np.random.Generator) -> bool:
    """Perhaps cross two children that have the same effects. True if they were crossed."""
    is_crossed = has_same_effects(agent, first, second) and rng.random() < agent.params.chi
    if is_crossed:
        crossover(agent.population, first, second, rng)
    return is_crossed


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
def replace(
    agent: ACS2Arrays,
    first: int,
    second: int,
    copies: int,
    draws_victim: bool,
    rng: np.random.Generator,
) -> None:
    """Make room in the action set, and insert the children that are not all wildcards."""
    population = agent.population
    conditions = agent.population.conditions
    same_condition = same(conditions[first], conditions[second])
    are_twins = same_condition and has_same_effects(agent, first, second)
    keep_first = not is_blank(conditions[first])
    keep_second = not (are_twins or is_blank(conditions[second]))
    for deleted in range(copies + keep_first + keep_second - agent.params.theta_as):
        victim = _any_copy(population, copies - deleted, rng) if draws_victim else NO_CLASSIFIER
        delete_a_copy(population, victim, rng)
    first_joined = keep_first and _insert(agent, first)
    second_joined = keep_second and _insert(agent, second)
    if not second_joined:  # The later draft goes first, so that both IDs are free again.
        give_up(agent, second)
    if not first_joined:
        give_up(agent, first)


@step
def _any_copy(population: Population, copies: int, rng: np.random.Generator) -> int:
    chosen = NO_CLASSIFIER
    to_skip = random_below(copies, rng)
    for id in members(population, ACTION_SET):
        this = population.classifiers[id]
        if this.alive and to_skip >= 0:
            chosen = id
            to_skip -= this.numerosity
    return chosen


@step
def delete_a_copy(population: Population, victim: int, rng: np.random.Generator) -> None:
    """Copies in the action set contend at random to replace the victim, which may be none yet."""
    classifiers = population.classifiers
    while True:
        for id in members(population, ACTION_SET):
            this = classifiers[id]
            for _ in range(this.numerosity if this.alive else 0):
                contends = rng.random() < _CONTENDS
                if contends and (not victim or _is_worse(this, classifiers[victim])):
                    victim = id
        if victim:
            break
    classifiers[victim].numerosity -= 1
    if not classifiers[victim].numerosity:
        delete(population, victim)


@step
def _is_worse(one: Record, other: Record) -> bool:
    """By quality if that differs clearly, then by being marked, then by being used less often."""
    if abs(one.quality - other.quality) > _CLEARLY_WORSE:
        return bool(one.quality < other.quality)
    if one.marked != other.marked:
        return bool(one.marked)
    return bool(one.interval > other.interval)


@step
def _insert(agent: ACS2Arrays, child: int) -> bool:
    """False if it is subsumed or is a duplicate. Then the other gains a copy, unless marked."""
    subsumer = find_subsumer(agent, child, ACTION_SET)
    if not subsumer:
        admit(agent, child)
    elif not agent.population.classifiers[subsumer].marked:
        agent.population.classifiers[subsumer].numerosity += 1
    return not subsumer
