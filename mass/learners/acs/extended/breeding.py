"""ACS2's genetic generalisation, for classifiers whose effects may be enhanced."""

import numpy as np

from mass.kernels.choosing import random_below
from mass.kernels.compiling import step
from mass.learners.acs.extended.arrays import Arrays
from mass.learners.acs.extended.offspring import (
    admit,
    child_with_effects,
    find_subsumer,
    give_up,
    has_same_effects,
)
from mass.learners.acs.genetics import (
    choose_parent,
    copies_if_due,
    crossover,
    delete_a_copy,
    mutate,
)
from mass.learners.classifiers.patterns import is_blank, same
from mass.learners.classifiers.population import ACTION_SET, NO_CLASSIFIER, members


@step
def apply_ga(agent: Arrays, rng: np.random.Generator) -> None:
    """The GA of BACS and PEPACS. BEACS makes its own from the same parts."""
    copies = copies_to_breed(agent)
    if copies:
        first, second = breed(agent, True, rng), breed(agent, True, rng)
        mutate(agent.population, first, agent.params.mu, rng)
        mutate(agent.population, second, agent.params.mu, rng)
        recombine(agent, first, second, rng)
        replace(agent, first, second, copies, False, rng)


@step
def copies_to_breed(agent: Arrays) -> int:
    """The action set's numerosity if the GA is to run in it now. Else 0."""
    if not agent.params.ga:
        return 0
    return copies_if_due(agent.population, agent.state.time, agent.params.theta_ga)


@step
def breed(agent: Arrays, by_numerosity: bool, rng: np.random.Generator) -> int:
    child = child_with_effects(agent, choose_parent(agent.population, by_numerosity, rng))
    agent.population.classifiers[child].quality /= 2
    return child


@step
def recombine(agent: Arrays, first: int, second: int, rng: np.random.Generator) -> bool:
    """Whether they were crossed."""
    is_crossed = has_same_effects(agent, first, second) and rng.random() < agent.params.chi
    if is_crossed:
        crossover(agent.population, first, second, rng)
    return is_crossed


@step
def replace(
    agent: Arrays,
    first: int,
    second: int,
    copies: int,
    draws_victim: bool,
    rng: np.random.Generator,
) -> None:
    """Make room in the action set, and insert the children that are not all wildcards."""
    population, conditions = agent.population, agent.population.conditions
    are_twins = same(conditions[first], conditions[second]) and has_same_effects(
        agent, first, second
    )
    keep_first = not is_blank(conditions[first])
    keep_second = not (are_twins or is_blank(conditions[second]))
    for deleted in range(copies + keep_first + keep_second - agent.params.theta_as):
        victim = _any_copy(agent, copies - deleted, rng) if draws_victim else NO_CLASSIFIER
        delete_a_copy(population, victim, rng)
    is_new = keep_first and _insert(agent, first)
    if not (keep_second and _insert(agent, second)):
        give_up(agent, second)
    if not is_new:
        give_up(agent, first)


@step
def _any_copy(agent: Arrays, copies: int, rng: np.random.Generator) -> int:
    to_skip, chosen = random_below(copies, rng), NO_CLASSIFIER
    for id in members(agent.population, ACTION_SET):
        this = agent.population.classifiers[id]
        if this.alive and to_skip >= 0:
            chosen, to_skip = id, to_skip - this.numerosity
    return chosen


@step
def _insert(agent: Arrays, child: int) -> bool:
    """False if it is subsumed or is a duplicate. Then the other gains a copy, unless marked."""
    subsumer = find_subsumer(agent, child, ACTION_SET)
    if not subsumer:
        admit(agent, child)
    elif not agent.population.classifiers[subsumer].marked:
        agent.population.classifiers[subsumer].numerosity += 1
    return not subsumer
