"""Which rule describes the move that was just made."""

from typing import Final

from mass.kernels.compiling import step
from mass.learners.agentp.population import (
    INITIAL,
    NO_RULE,
    RESULT,
    UNFIXED,
    AgentPArrays,
    count_rules,
    create,
    ends_trial,
    holder,
    is_known,
)
from mass.learners.agentp.revision import record_discovery, withdraw

LOST: Final = -1  # in place of a rule: IDs were withdrawn, and the agent has lost track


@step
def candidates(
    agent: AgentPArrays, percept: int, move: int, result: int, id: int
) -> tuple[int, int, int]:
    """Of the rules for this step: their count, the sole one, and the one that the ID points to.

    An ID points to the rule that holds it or, failing that, to one that holds none.
    """
    rule, count, last, indicated = agent.oldest[percept, move, INITIAL], 0, NO_RULE, NO_RULE
    while rule:
        this = agent.rules[rule]
        if this.percept[RESULT] == result:
            count, last = count + 1, rule
            fits = this.id[INITIAL] == id or (this.id[INITIAL] == UNFIXED and not indicated)
            if id != UNFIXED and fits:
                indicated = rule
        rule = this.next[INITIAL]
    return count, last if count == 1 else NO_RULE, indicated


@step
def match(agent: AgentPArrays, percept: int, move: int, result: int) -> int:
    """The current rule, which may be new. NO_RULE if the step is ambiguous, or else LOST."""
    state, id = agent.state, _carried_id(agent)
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
    state, ahead = agent.state, agent.percepts[result]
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
