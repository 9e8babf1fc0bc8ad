"""Butz and Stolzmann's ACS2: anticipatory learning, reinforcement and genetic generalisation."""

from typing import Final

import numpy as np

from mass.kernels.arrays import Reals
from mass.kernels.choosing import clear, random_below, roulette
from mass.kernels.compiling import step
from mass.learners.acs.classifier import (
    FIRST_QUALITY,
    anticipates_correctly,
    fitness,
    observe,
    reinforce,
)
from mass.learners.acs.operators.alp import (
    count_application,
    cover,
    delete_if_inadequate,
    expected_case,
    unexpected_case,
)
from mass.learners.acs.operators.arrays import ACS2Arrays
from mass.learners.acs.operators.decisions import reinforcement_target
from mass.learners.acs.operators.family import ACS2Family
from mass.learners.acs.operators.genetics import breed, copies_if_due, mutate, recombine, replace
from mass.learners.classifiers.match_sets import NO_REGISTER, form_match_set, scan_match_set
from mass.learners.classifiers.population import ACTION_SET, MATCH_SET, has_room, members
from mass.learners.core.compiled import EpsilonGreedy, Kernels
from mass.learners.core.percepts import PerceptTable
from mass.learners.core.trials import Transition
from mass.learners.scoring.markov_chain import Choices, choices_from
from mass.pomdp.model import Spaces

_OPTIMISTIC_QUALITY: Final = 0.8


@step
def _weigh_fittest(agent: ACS2Arrays, weights: Reals) -> None:
    """Count each action's fittest classifiers, of those that match and anticipate a change."""
    best = -np.inf
    clear(weights)
    for id in members(agent.population, MATCH_SET):
        this = agent.population.classifiers[id]
        strength = fitness(this) * (this.numerosity if agent.params.weigh_numerosity else 1)
        if strength >= best and this.anticipates_change:
            if strength > best:
                clear(weights)
            best = strength
            weights[this.action] += 1


@step
def _act(
    agent: ACS2Arrays,
    percepts: PerceptTable,
    percept: int,
    first: bool,
    explore: bool,
    rng: np.random.Generator,
) -> int:
    if explore and rng.random() < agent.params.epsilon:
        return random_below(len(percepts.weights), rng)
    form_match_set(agent.population, percepts, percept, NO_REGISTER)
    _weigh_fittest(agent, percepts.weights)
    return roulette(percepts.weights, rng)


@step
def _learn(
    agent: ACS2Arrays, percepts: PerceptTable, made: Transition, rng: np.random.Generator
) -> None:
    state = agent.state
    state.time += 1
    state.percept, state.action, state.reward = made.percept, made.action, made.reward
    observe(agent.population, agent.effects, percepts, made)
    _apply_alp(agent, rng)
    reinforce(agent.population, reinforcement_target(agent, percepts, made), agent.params.beta)
    _apply_ga(agent, rng)


@step
def _apply_alp(agent: ACS2Arrays, rng: np.random.Generator) -> None:
    any_correct = False
    for id in members(agent.population, ACTION_SET):
        count_application(agent, id)
        if anticipates_correctly(agent.effects, id):
            any_correct = True
            expected_case(agent, id, rng)
        else:
            unexpected_case(agent, id)
            delete_if_inadequate(agent, id)
    if not any_correct:
        cover(agent)


@step
def _apply_ga(agent: ACS2Arrays, rng: np.random.Generator) -> None:
    """The first child mutates before the second parent is drawn."""
    copies = copies_if_due(agent)
    if copies:
        first = breed(agent, True, rng)
        mutate(agent.population, first, agent.params.mu, rng)
        second = breed(agent, True, rng)
        mutate(agent.population, second, agent.params.mu, rng)
        recombine(agent, first, second, rng)
        replace(agent, first, second, copies, False, rng)


@step
def _action_probabilities(
    agent: ACS2Arrays, percepts: PerceptTable, memory: int, percept: int, choices: Choices
) -> int:
    scan_match_set(agent.population, percepts, percept, NO_REGISTER)
    _weigh_fittest(agent, percepts.weights)
    return choices_from(percepts.weights, memory, choices)


@step
def _is_ready(agent: ACS2Arrays) -> bool:
    newcomers = agent.population.counts.alive + 3  # A child each, a cover, and two by the GA.
    return has_room(agent.population, newcomers)


class ACS2(ACS2Family, EpsilonGreedy):
    """`loose_subsumption` and `weigh_numerosity` are faults that a published table depends on."""

    kernels = Kernels(_act, _learn, _action_probabilities, is_ready=_is_ready)
    growth = 3

    def __init__(
        self,
        spaces: Spaces,
        rng: np.random.Generator,
        ga: bool = False,
        oiq: bool = False,
        beta: float = 0.1,
        gamma: float = 0.95,
        epsilon: float | None = None,
        mutation: float = 0.3,
        crossover: float = 0.8,
        ga_interval: int = 100,
        action_set_size: int = 20,
        loose_subsumption: bool = False,
        weigh_numerosity: bool = False,
    ) -> None:
        super().__init__(spaces, rng)
        self.make_arrays(
            beta,
            gamma,
            epsilon=0.0,  # until it is trained
            first_quality=_OPTIMISTIC_QUALITY if oiq else FIRST_QUALITY,
            first_reward=0.0,
            first_experience=0,
            strict_subsumption=True,
            marks_need_wildcards=True,
            loose_subsumption=loose_subsumption,
            weigh_numerosity=weigh_numerosity,
        )
        self.set_ga(ga, mutation, crossover, ga_interval, action_set_size)
        self.set_epsilon(epsilon)
