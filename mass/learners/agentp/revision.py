"""Taking IDs back, and what the agent forgets when it does."""

from typing import Final

from mass.kernels.compiling import step
from mass.learners.agentp.population import (
    INITIAL,
    NO_RULE,
    RESULT,
    UNFIXED,
    AgentPArrays,
    delete,
    find_twin,
    is_aliased,
    is_known,
)

_STALL: Final = 100  # quiet steps for each rule


@step
def record_discovery(agent: AgentPArrays) -> None:
    """Record a new rule or a new cell, which outdates the evidence gathered so far."""
    state = agent.state
    state.quiet = state.trail = 0
    state.discoveries += 1


@step
def lose_track(agent: AgentPArrays, percept: int) -> None:
    state = agent.state
    state.previous, state.trail, state.sure = NO_RULE, 0, not is_aliased(agent, percept)


@step
def unfix(agent: AgentPArrays, rule: int, end: int) -> None:
    """Take an end's ID, unless it is an arrow. A rule that then repeats a twin is dropped."""
    this, far = agent.rules[rule], 1 - end
    if not this.alive or this.arrow[end] or this.id[end] == UNFIXED:
        return
    this.id[end] = UNFIXED
    twin = find_twin(agent, rule, far, this.id[far], this.id[far] == UNFIXED)
    if twin:
        agent.rules[twin].arrow[far] |= this.arrow[far]
        delete(agent, rule)


@step
def withdraw(agent: AgentPArrays, percept: int) -> None:
    """Unfix the ends of one percept or, in Gradual, of all."""
    for rule in range(1, agent.state.slots):
        for end in range(2):
            if agent.params.gradual or agent.rules[rule].percept[end] == percept:
                unfix(agent, rule, end)


@step
def retire_id(agent: AgentPArrays, percept: int, id: int) -> None:
    """Lower a percept's valency. Its last ID takes this one's number, unless no ID is needed."""
    last = agent.percepts[percept].valency - 1
    agent.percepts[percept].valency = last
    for rule in range(1, agent.state.slots):
        this = agent.rules[rule]
        for end in range(2):
            if this.percept[end] == percept and (last == 1 or this.id[end] == id):
                this.arrow[end] = False
                unfix(agent, rule, end)
    for this in agent.rules[1 : agent.state.slots]:
        for end in range(2):
            if this.percept[end] == percept and this.id[end] == last:
                this.id[end] = id


@step
def has_stalled(agent: AgentPArrays) -> bool:
    """Whether nothing has been learnt for long, though some end is still without an ID."""
    state = agent.state
    if state.quiet == 0 or state.quiet % (_STALL * max(state.rules, 1)):
        return False
    for rule in range(1, state.slots):
        known = is_known(agent, rule, INITIAL) and is_known(agent, rule, RESULT)
        if agent.rules[rule].alive and not known:
            return True
    return False


@step
def start_afresh(agent: AgentPArrays) -> None:
    """Forget all that concerns aliased percepts."""
    for rule in range(1, agent.state.slots):
        this = agent.rules[rule]
        initial, result = this.percept[INITIAL], this.percept[RESULT]
        if this.alive and (is_aliased(agent, initial) or is_aliased(agent, result)):
            delete(agent, rule)
    for percept in agent.percepts:
        percept.valency = 1
    record_discovery(agent)
