"""AgentP's execution cycle, as the hooks of the trial loop."""

import numpy as np

from mass.kernels.choosing import random_below, roulette
from mass.kernels.compiling import step
from mass.learners.agentp.correction import correct, extend_trail, keep_track
from mass.learners.agentp.differentiation import differentiate, eliminate
from mass.learners.agentp.matching import LOST, match, next_id
from mass.learners.agentp.population import NO_RULE, RESULT, UNFIXED, AgentPArrays, is_aliased
from mass.learners.agentp.reinforcement import reinforce, weigh_nearest
from mass.learners.agentp.revision import has_stalled, lose_track, start_afresh
from mass.learners.core.percepts import PerceptTable, is_open, weigh_open
from mass.learners.core.trials import Transition, outcome
from mass.learners.scoring.policies import Choices, choices_from


@step
def learn(
    agent: AgentPArrays, percepts: PerceptTable, made: Transition, rng: np.random.Generator
) -> None:
    state, result = agent.state, outcome(made)
    if agent.params.bumps and not is_open(percepts, made.percept, made.action):
        if result != made.percept:  # It slipped or met an enemy. A mere bump changes nothing.
            lose_track(agent, result)
        return
    state.quiet += 1
    rule = match(agent, made.percept, made.action, result)
    if rule == NO_RULE:  # An ambiguous step teaches nothing.
        state.previous, state.sure = NO_RULE, not is_aliased(agent, result)
        if agent.params.gradual:
            extend_trail(agent, made.percept, made.action, result, rule, False)
    elif rule == LOST or not _apply_operators(agent, rule, made.percept):
        lose_track(agent, result)
    if agent.params.stall_reset and has_stalled(agent):
        start_afresh(agent)
        lose_track(agent, result)


@step
def _apply_operators(agent: AgentPArrays, rule: int, percept: int) -> bool:
    """Differentiate, correct, eliminate and reinforce. False if that deleted the rule."""
    was_aliased = is_aliased(agent, percept)
    for end in range(2):
        differentiate(agent, rule, end)
    if is_aliased(agent, percept) and not was_aliased:
        agent.state.sure = False
    correct(agent, rule)
    if not agent.rules[rule].alive:
        return False
    if agent.params.elimination:
        for end in range(2):
            eliminate(agent, rule, end)
    if agent.params.gradual:
        keep_track(agent, rule)
    if not agent.rules[rule].alive:
        return False
    reinforce(agent, rule)
    agent.state.previous = rule
    return True


@step
def act(
    agent: AgentPArrays,
    percepts: PerceptTable,
    percept: int,
    first: bool,
    explore: bool,
    rng: np.random.Generator,
) -> int:
    if first:
        lose_track(agent, percept)
    previous = agent.state.previous
    if explore and agent.params.bumps:
        return random_below(len(percepts.weights), rng)
    if explore:
        weigh_open(percepts, percept, percepts.weights)
    else:
        id = agent.rules[previous].id[RESULT] if previous else UNFIXED
        _weigh_moves(agent, percepts, percept, id)
    return roulette(percepts.weights, rng)


@step
def _weigh_moves(agent: AgentPArrays, percepts: PerceptTable, percept: int, id: int) -> None:
    """The moves nearest to food or, if none is known to lead there, the open ones."""
    if not weigh_nearest(agent, percept, id, percepts.weights):
        weigh_open(percepts, percept, percepts.weights)


@step
def action_probabilities(
    agent: AgentPArrays, percepts: PerceptTable, memory: int, percept: int, choices: Choices
) -> int:
    _weigh_moves(agent, percepts, percept, memory - 1)
    return choices_from(percepts.weights, memory, choices)


@step
def next_memory(
    agent: AgentPArrays, percepts: PerceptTable, memory: int, percept: int, action: int, result: int
) -> int:
    """The frozen agent's memory is its ID plus one, so that UNFIXED is 0."""
    return next_id(agent, memory - 1, percept, action, result) + 1


@step
def is_ready(agent: AgentPArrays) -> bool:
    return bool(agent.state.slots < len(agent.rules) and agent.state.trail < len(agent.trail))
