"""AgentP's execution cycle: matching, reinforcement, and the hooks of the trial loop.

The *match set* is a percept's rules whose initial end has the agent's ID, or none.
"""

from typing import Final

import numpy as np

from mass.kernels.arrays import Reals, Record
from mass.kernels.choosing import random_below, roulette
from mass.kernels.compiling import step
from mass.learners.agentp.correction import (
    correct,
    extend_trail,
    has_stalled,
    keep_track,
    lose_track,
    record_discovery,
    start_afresh,
    withdraw,
)
from mass.learners.agentp.differentiation import differentiate, eliminate
from mass.learners.agentp.population import (
    FAR,
    INITIAL,
    NO_RULE,
    RESULT,
    UNFIXED,
    AgentPArrays,
    count_rules,
    create,
    ends_trial,
    holder,
    is_aliased,
    is_known,
)
from mass.learners.core.percepts import GOAL, PerceptTable, is_open, weigh_open
from mass.learners.core.trials import Transition, outcome
from mass.learners.scoring.markov_chain import Choices, choices_from

LOST: Final = -1  # in place of a rule: IDs were withdrawn, and the agent has lost track


@step
def candidates(
    agent: AgentPArrays, percept: int, move: int, result: int, id: int
) -> tuple[int, int, int]:
    """Of the rules for this step: their count, the sole one, and the one that the ID points to.

    An ID points to the rule that holds it or, failing that, to one that holds none.
    """
    rule = agent.oldest[percept, move, INITIAL]
    count = 0
    last = NO_RULE
    indicated = NO_RULE
    while rule:
        this = agent.rules[rule]
        if this.percept[RESULT] == result:
            count = count + 1
            last = rule
            fits = this.id[INITIAL] == id or (this.id[INITIAL] == UNFIXED and not indicated)
            if id != UNFIXED and fits:
                indicated = rule
        rule = this.next[INITIAL]
    return count, last if count == 1 else NO_RULE, indicated


@step
def match(agent: AgentPArrays, percept: int, move: int, result: int) -> int:
    """The current rule, which may be new. NO_RULE if the step is ambiguous, or else LOST."""
    state = agent.state
    id = _carried_id(agent)
    count, sole, rule = candidates(agent, percept, move, result, id)
    if not count:
        record_discovery(agent)
        state.calm = agent.params.patience == 0
        return create(agent, percept, move, result, UNFIXED)
    state.calm = state.quiet >= agent.params.patience * state.rules
    if id == UNFIXED:
        return sole
    other = holder(agent, percept, move, INITIAL, id)
    has_rival = other != NO_RULE and agent.rules[other].percept[RESULT] != result
    if not rule and not has_rival:
        rule = _new_twin(agent, percept, move, result, id)
    rule = rule or sole
    if rule != LOST and agent.params.withdraw_contradicted and state.calm:
        held = agent.rules[rule].id[INITIAL]
        if has_rival or not rule or (held != id and held != UNFIXED):  # The map is contradicted.
            withdraw(agent, percept)
            return LOST
    return rule


@step
def _carried_id(agent: AgentPArrays) -> int:
    """The ID that the previous rule leads to, if that can be trusted."""
    previous = agent.state.previous
    if not previous:
        return UNFIXED
    is_trusted = agent.state.sure if agent.params.gradual else is_known(agent, previous, INITIAL)
    return int(agent.rules[previous].id[RESULT]) if is_trusted else UNFIXED


@step
def _new_twin(agent: AgentPArrays, percept: int, move: int, result: int, id: int) -> int:
    """Create the rule for a cell that has none, unless it implies a new cell on weak evidence."""
    state = agent.state
    ahead = agent.percepts[result]
    arrivals, _ = count_rules(agent, result, move, RESULT)
    if not ends_trial(result) and arrivals >= ahead.valency:
        if not state.calm:
            return NO_RULE
        ahead.votes = 1 + (ahead.votes if ahead.voted_after == state.discoveries else 0)
        ahead.voted_after = state.discoveries
        if ahead.votes < agent.params.votes:
            withdraw(agent, percept)
            return LOST
    return create(agent, percept, move, result, id)


@step
def next_id(agent: AgentPArrays, id: int, percept: int, move: int, result: int) -> int:
    """The ID that a move leads to, with nothing learnt."""
    _, sole, indicated = candidates(agent, percept, move, result, id)
    rule = indicated or sole
    return agent.rules[rule].id[RESULT] if rule else UNFIXED


@step
def reinforce(agent: AgentPArrays, rule: int) -> None:
    this = agent.rules[rule]
    if not is_known(agent, rule, INITIAL):
        return
    result, id = this.percept[RESULT], this.id[RESULT]
    nearest = 0 if result == GOAL else _least_distance(agent, result, id)
    if nearest < this.distance:
        this.distance = nearest + 1
    elif this.distance < FAR or nearest < FAR:  # The predictions ahead do not bear this one out.
        this.distance = FAR
        _reset_match_set(agent, result, id)


@step
def weigh_nearest(agent: AgentPArrays, percept: int, id: int, weights: Reals) -> bool:
    """Equal weights for the moves that predict the least distance. False if none predicts any."""
    least = _least_distance(agent, percept, id)
    for move in range(len(weights)):
        weights[move] = _predicted(agent, percept, id, move) == least
    return least < FAR


@step
def _least_distance(agent: AgentPArrays, percept: int, id: int) -> int:
    least = FAR
    for move in range(agent.oldest.shape[1]):
        least = min(least, _predicted(agent, percept, id, move))
    return least


@step
def _predicted(agent: AgentPArrays, percept: int, id: int, move: int) -> int:
    least = FAR
    rule = agent.oldest[percept, move, INITIAL]
    while rule:
        if _matches(agent.rules[rule], id):
            least = min(least, agent.rules[rule].distance)
        rule = agent.rules[rule].next[INITIAL]
    return least


@step
def _reset_match_set(agent: AgentPArrays, percept: int, id: int) -> None:
    for move in range(agent.oldest.shape[1]):
        rule = agent.oldest[percept, move, INITIAL]
        while rule:
            if _matches(agent.rules[rule], id):
                agent.rules[rule].distance = FAR
            rule = agent.rules[rule].next[INITIAL]


@step
def _matches(rule: Record, id: int) -> bool:
    return bool(id == UNFIXED or rule.id[INITIAL] == id or rule.id[INITIAL] == UNFIXED)


@step
def learn(
    agent: AgentPArrays, percepts: PerceptTable, made: Transition, rng: np.random.Generator
) -> None:
    state = agent.state
    result = outcome(made)
    if agent.params.bumps and not is_open(percepts, made.percept, made.action):
        if result != made.percept:  # It slipped or met an enemy. A mere bump changes nothing.
            lose_track(agent, result)
        return
    state.quiet += 1
    rule = match(agent, made.percept, made.action, result)
    if rule == NO_RULE:  # An ambiguous step teaches nothing.
        state.previous = NO_RULE
        state.sure = not is_aliased(agent, result)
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
