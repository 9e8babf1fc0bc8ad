"""Stolzmann's ACS in full, and Métivier and Lattaud's ACS with behavioural sequences.

Both begin with a classifier for each move that is all wildcards, and is never deleted. They have no
covering, subsumption or GA, and in exploit trials they learn only rewards.
"""

import numpy as np

from mass.kernels.choosing import random_below
from mass.kernels.compiling import step
from mass.learners.acs.classifier import OBSERVED, anticipates_correctly, clean, reinforce
from mass.learners.acs.operators.alp import (
    delete_if_inadequate,
    expected_case,
    is_correctable,
    lower_all,
    lower_and_mark,
    offer_specialised,
    passes_aliasing_test,
)
from mass.learners.acs.operators.arrays import ACS2Arrays
from mass.learners.acs.operators.decisions import (
    action_probabilities,
    begin_trial,
    decide,
    end_decision,
    fittest,
    is_ready,
    next_move,
    record_move,
    reinforcement_target,
)
from mass.learners.acs.operators.family import ACS2Family
from mass.learners.acs.operators.offspring import admit, child_of, give_up, newborn, offer
from mass.learners.acs.operators.sequences import FINISHED, can_chain, chain_of
from mass.learners.classifiers.classifier_system import SPARE_IDS
from mass.learners.classifiers.match_sets import NO_REGISTER, form_match_set
from mass.learners.classifiers.patterns import is_blank
from mass.learners.classifiers.population import (
    ACTION_SET,
    MATCH_SET,
    NO_CLASSIFIER,
    add_member,
    empty,
    members,
)
from mass.learners.core.compiled import Kernels
from mass.learners.core.percepts import PerceptTable
from mass.learners.core.trials import Transition
from mass.pomdp.model import Spaces


@step
def _act(
    agent: ACS2Arrays,
    percepts: PerceptTable,
    percept: int,
    first: bool,
    explore: bool,
    rng: np.random.Generator,
) -> int:
    population = agent.population
    if first:
        begin_trial(agent, explore)
    if agent.state.unfinished == FINISHED:
        form_match_set(population, percepts, percept, NO_REGISTER)
        at_random = explore and rng.random() < agent.params.epsilon
        id = NO_CLASSIFIER if at_random else fittest(agent)
        if not id:
            matching = members(population, MATCH_SET)
            id = matching[random_below(len(matching), rng)]
        decide(agent, percept, id, population.classifiers[id].action)
    return next_move(agent)


@step
def _learn(
    agent: ACS2Arrays, percepts: PerceptTable, made: Transition, rng: np.random.Generator
) -> None:
    if not record_move(agent, percepts, made):
        return
    population, state = agent.population, agent.state
    if agent.params.whole_set_learns:
        if state.explore:
            _learn_in_action_set(agent, percepts, rng)
    else:
        if state.explore:
            _learn_effect(agent, state.chosen, rng)
        empty(population, ACTION_SET)
        add_member(population, ACTION_SET, state.chosen)
    reinforce(population, reinforcement_target(agent, percepts, made), agent.params.beta)
    end_decision(agent)


@step
def _learn_effect(agent: ACS2Arrays, id: int, rng: np.random.Generator) -> bool:
    """The useless, expected, correctable or not correctable case. True in the expected case."""
    has_changed = not is_blank(agent.effects[OBSERVED])
    if has_changed and anticipates_correctly(agent.effects, id):
        expected_case(agent, id, rng)
        return True
    correctable = has_changed and is_correctable(agent, id)
    if agent.params.whole_set_learns or not correctable:
        lower_and_mark(agent, id)
    if correctable:
        offer_specialised(agent, child_of(agent, id))
    if agent.population.classifiers[id].specificity:  # The first, general classifiers stay.
        delete_if_inadequate(agent, id)
    return False


@step
def _learn_in_action_set(
    agent: ACS2Arrays, percepts: PerceptTable, rng: np.random.Generator
) -> None:
    state = agent.state
    has_looped = state.returns > 0 or state.met[1] == state.percept
    if has_looped and state.met[state.moves] != state.percept:
        lower_all(agent)
    for id in members(agent.population, ACTION_SET):
        was_expected = _learn_effect(agent, id, rng)
        if was_expected and passes_aliasing_test(agent, id) and can_chain(agent, id):
            _offer_chain(agent, percepts, id)


@step
def _offer_chain(agent: ACS2Arrays, percepts: PerceptTable, id: int) -> None:
    chain = chain_of(agent, percepts, id)
    classifiers = agent.population.classifiers
    classifiers[chain].reward = classifiers[agent.state.predecessor].reward
    clean(agent.population, agent.effects, chain)
    if is_blank(agent.effects[chain]):
        give_up(agent, chain)
    else:
        offer(agent, chain, MATCH_SET)


class _FormOfACS(ACS2Family):
    kernels = Kernels(_act, _learn, action_probabilities, is_ready=is_ready)
    shown = ("quality", "reward", "marked")
    trials_needed = 3000
    final_trials_needed = 1000
    explore_only_needed = True


class FullACS(_FormOfACS):
    """Only the chosen classifier learns."""

    def __init__(
        self,
        spaces: Spaces,
        rng: np.random.Generator,
        beta: float = 0.05,
        gamma: float = 0.95,
        epsilon: float = 0.8,
    ) -> None:
        super().__init__(spaces, rng)
        self.make_arrays(beta, gamma, epsilon)
        _add_general_classifiers(self)


class ACSWithSequences(_FormOfACS):
    """The whole action set learns."""

    def __init__(
        self,
        spaces: Spaces,
        rng: np.random.Generator,
        beta: float = 0.05,
        gamma: float = 0.95,
        epsilon: float = 0.8,
        most_moves: int = 2,
    ) -> None:
        super().__init__(spaces, rng)
        self.make_arrays(beta, gamma, epsilon, most_moves, whole_set_learns=True)
        _add_general_classifiers(self)


def _add_general_classifiers(system: ACS2Family) -> None:
    system.reserve(len(system.spaces.actions) + SPARE_IDS)
    for move in range(len(system.spaces.actions)):
        admit(system.arrays, newborn(system.arrays, NO_CLASSIFIER, move, 1))
