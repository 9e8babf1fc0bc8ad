"""BACS, by Orhand and others: ACS2 with behavioural sequences."""

import numpy as np

from mass.kernels.compiling import step
from mass.learners.acs.classifier import (
    OBSERVED,
    anticipates_correctly,
    clean,
    decrease_quality,
    reinforce,
)
from mass.learners.acs.operators.alp import (
    count_application,
    cover,
    delete_if_inadequate,
    expected_case,
    lower_all,
    passes_aliasing_test,
    unexpected_case,
)
from mass.learners.acs.operators.arrays import ACS2Arrays
from mass.learners.acs.operators.compaction import CompactingSystem
from mass.learners.acs.operators.decisions import (
    act,
    action_probabilities,
    end_decision,
    is_ready,
    record_move,
    reinforcement_target,
)
from mass.learners.acs.operators.genetics import apply_ga
from mass.learners.acs.operators.offspring import offer
from mass.learners.acs.operators.sequences import can_chain, chain_of
from mass.learners.classifiers.patterns import is_blank
from mass.learners.classifiers.population import ACTION_SET, MATCH_SET, members
from mass.learners.core.compiled import Kernels
from mass.learners.core.percepts import PerceptTable
from mass.learners.core.trials import Transition
from mass.pomdp.model import Spaces


@step
def _learn(
    agent: ACS2Arrays, percepts: PerceptTable, made: Transition, rng: np.random.Generator
) -> None:
    if not record_move(agent, percepts, made):
        return
    state = agent.state
    target = reinforcement_target(agent, percepts, made)
    if state.explore:
        for _ in range(state.returns):
            lower_all(agent)
        _apply_alp(agent, percepts, rng)
    reinforce(agent.population, target, agent.params.beta)
    if state.explore and state.moves == 1:
        apply_ga(agent, rng)
    end_decision(agent)


@step
def _apply_alp(agent: ACS2Arrays, percepts: PerceptTable, rng: np.random.Generator) -> None:
    """A sequence that changes nothing is useless. Only a single move is chained or covered."""
    is_single = agent.state.moves == 1
    any_correct = False
    is_useless = not is_single and is_blank(agent.effects[OBSERVED])
    for id in members(agent.population, ACTION_SET):
        count_application(agent, id)
        if is_useless:
            decrease_quality(agent.population.classifiers[id], agent.params.beta)
        elif anticipates_correctly(agent.effects, id):
            any_correct = True
            if not (is_single and _offer_chain(agent, percepts, id)):
                expected_case(agent, id, rng)
        else:
            unexpected_case(agent, id)
        delete_if_inadequate(agent, id)
    if is_single and not any_correct:
        cover(agent)


@step
def _offer_chain(agent: ACS2Arrays, percepts: PerceptTable, id: int) -> bool:
    """Offer a chain if this percept is aliased and the predecessor unmarked. True if it did."""
    predecessor = agent.population.classifiers[agent.state.predecessor]
    if predecessor.marked or not (passes_aliasing_test(agent, id) and can_chain(agent, id)):
        return False
    chain = chain_of(agent, percepts, id)
    agent.population.classifiers[chain].quality = predecessor.quality
    clean(agent.population, agent.effects, chain)
    offer(agent, chain, MATCH_SET)
    return True


class BACS(CompactingSystem):
    """`loose_subsumption` is a fault that the published figures rest on."""

    kernels = Kernels(act, _learn, action_probabilities, is_ready=is_ready)

    def __init__(
        self,
        spaces: Spaces,
        rng: np.random.Generator,
        beta: float = 0.05,
        gamma: float = 0.95,
        epsilon: float = 0.8,
        most_moves: int = 3,
        ga: bool = True,
        mutation: float = 0.3,
        crossover: float = 0.8,
        ga_interval: int = 100,
        action_set_size: int = 20,
        loose_subsumption: bool = False,
    ) -> None:
        super().__init__(spaces, rng)
        self.make_arrays(beta, gamma, epsilon, most_moves, loose_subsumption=loose_subsumption)
        self.set_ga(ga, mutation, crossover, ga_interval, action_set_size)
