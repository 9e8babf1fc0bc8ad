"""Associative correction, and taking back the IDs that it gave.

So an ID can pass between them. Self-Adjusting passes it at once, and settles conflicts by the rule
of trust. Gradual passes it only when sure of where it is, and overwrites nothing.
"""

from typing import Final

from mass.kernels.compiling import step
from mass.learners.agentp.population import (
    INITIAL,
    NO_RULE,
    RESULT,
    UNFIXED,
    AgentPArrays,
    count_rules,
    delete,
    find_twin,
    has_twin,
    holder,
    is_aliased,
    is_known,
)

_STALL: Final = 100  # quiet steps for each rule

# How far an end's ID is trusted, by the rule of trust. The middle three describe the far end.
_NO_ID, _OPPOSITE_UNFIXED, _OPPOSITE_FIXED, _OPPOSITE_DISTINCT, _ARROW = range(5)


@step
def record_discovery(agent: AgentPArrays) -> None:
    """Record a new rule or a new cell, which outdates the evidence gathered so far."""
    state = agent.state
    state.quiet = state.trail = 0
    state.discoveries += 1


@step
def lose_track(agent: AgentPArrays, percept: int) -> None:
    state = agent.state
    state.previous = NO_RULE
    state.trail = 0
    state.sure = not is_aliased(agent, percept)


@step
def unfix(agent: AgentPArrays, rule: int, end: int) -> None:
    """Take an end's ID, unless it is an arrow. A rule that then repeats a twin is dropped."""
    this = agent.rules[rule]
    far = 1 - end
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


@step
def correct(agent: AgentPArrays, rule: int) -> None:
    previous = agent.state.previous
    if not previous or not agent.rules[rule].alive:
        return
    carried = agent.rules[previous].id[RESULT]
    held = agent.rules[rule].id[INITIAL]
    if carried == held:
        return
    if agent.params.gradual:
        if agent.state.sure and held == UNFIXED:
            _write(agent, rule, INITIAL, carried, _OPPOSITE_UNFIXED)
        return
    behind, ahead = _trust(agent, previous, RESULT), _trust(agent, rule, INITIAL)
    if behind >= ahead:
        _write(agent, rule, INITIAL, carried, behind)
    else:
        _write(agent, previous, RESULT, held, ahead)


@step
def _trust(agent: AgentPArrays, rule: int, end: int) -> int:
    this = agent.rules[rule]
    far = 1 - end
    if this.id[end] == UNFIXED:
        return _NO_ID
    if this.arrow[end]:
        return _ARROW
    if not is_aliased(agent, this.percept[far]):
        return _OPPOSITE_DISTINCT
    return _OPPOSITE_UNFIXED if this.id[far] == UNFIXED else _OPPOSITE_FIXED


@step
def _write(agent: AgentPArrays, rule: int, end: int, id: int, trust: int) -> None:
    """Give an end an ID, which no sibling may hold as well."""
    this = agent.rules[rule]
    far = 1 - end
    if this.arrow[end]:
        return
    other = holder(agent, this.percept[end], this.move, end, id)
    if other:
        that = agent.rules[other]
        agrees = this.id[far] == UNFIXED or this.id[far] == that.id[far]
        if that.percept[far] == this.percept[far] and agrees and not this.arrow[far]:
            delete(agent, rule)  # It was a duplicate.
            return
        if agent.params.gradual or that.arrow[end] or _trust(agent, other, end) > trust:
            return
        unfix(agent, other, end)
    this.id[end] = id


@step
def keep_track(agent: AgentPArrays, rule: int) -> None:
    """Update whether Gradual is sure of its place, and correct earlier steps if it now can."""
    this = agent.rules[rule]
    state = agent.state
    percept, result, id = this.percept[INITIAL], this.percept[RESULT], this.id[INITIAL]
    locates = _result_locates(agent, rule)
    followed = state.sure and state.previous and agent.rules[state.previous].id[RESULT] == id
    located = not is_aliased(agent, percept) or locates or bool(followed and id != UNFIXED)
    if locates:
        _look_back(agent, id)
    extend_trail(agent, percept, this.move, result, rule if this.alive else NO_RULE, located)
    state.sure = not is_aliased(agent, result) or (located and this.id[RESULT] != UNFIXED)


@step
def _result_locates(agent: AgentPArrays, rule: int) -> bool:
    """Whether the result alone shows which cell the move was made from."""
    this = agent.rules[rule]
    if this.id[INITIAL] == UNFIXED or has_twin(agent, rule):
        return False
    _, fixed = count_rules(agent, this.percept[INITIAL], this.move, INITIAL)
    all_placed = fixed == agent.percepts[this.percept[INITIAL]].valency
    return all_placed or not is_aliased(agent, this.percept[RESULT])


@step
def _look_back(agent: AgentPArrays, id: int) -> None:
    """Follow the rules backwards from a cell to the last step that began at a known one."""
    for index in range(agent.state.trail - 1, -1, -1):
        earlier = agent.trail[index]
        if earlier.located and earlier.rule:
            if agent.rules[earlier.rule].id[RESULT] == UNFIXED:
                _write(agent, earlier.rule, RESULT, id, _OPPOSITE_UNFIXED)
            return
        if not agent.params.whole_trail:
            return
        rule = holder(agent, earlier.result, earlier.move, RESULT, id)
        id = agent.rules[rule].id[INITIAL]
        if not rule or agent.rules[rule].percept[INITIAL] != earlier.percept or id == UNFIXED:
            return


@step
def extend_trail(
    agent: AgentPArrays, percept: int, move: int, result: int, rule: int, located: bool
) -> None:
    new = agent.trail[agent.state.trail]
    new.percept, new.move, new.result, new.rule, new.located = percept, move, result, rule, located
    agent.state.trail += 1
