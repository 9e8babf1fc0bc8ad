"""Differentiation: finding that one percept covers more cells than was thought.

Moves are deterministic, and no move takes two cells to one. So two rules with one move and one
percept in common, whose far ends differ, show two cells. This holds at either end.
"""

from mass.kernels.compiling import step
from mass.learners.agentp.correction import record_discovery, retire_id, unfix
from mass.learners.agentp.population import (
    INITIAL,
    UNFIXED,
    AgentPArrays,
    count_rules,
    delete,
    ends_trial,
    first_sibling,
    is_known,
    is_separable,
)


@step
def differentiate(agent: AgentPArrays, rule: int, end: int) -> None:
    this = agent.rules[rule]
    if not this.alive or this.id[end] != UNFIXED or ends_trial(this.percept[end]):
        return
    percept = agent.percepts[this.percept[end]]
    valency = percept.valency
    rules, fixed = count_rules(agent, this.percept[end], this.move, end)
    if rules == 1 or (valency > 1 and fixed < valency) or not is_separable(agent, rule, end):
        return
    far_percepts = _count_far_percepts(agent, rule, end)
    rests_on_ids = far_percepts < rules
    if rests_on_ids and far_percepts <= valency and not agent.state.calm:
        return
    if valency == 1:
        first = first_sibling(agent, rule, end)
        sibling = this.next[end] if first == rule else first
        agent.rules[sibling].id[end] = 0
    elif agent.params.gradual and not _witnesses_are_placed(agent, rule, end):
        return
    this.id[end] = valency
    this.arrow[end] = True
    percept.valency = valency + 1
    record_discovery(agent)
    if valency == 1 or (agent.params.move_arrows and not (end == INITIAL and rests_on_ids)):
        _move_arrows(agent, rule, end)
    if valency == 1 and agent.params.gradual and not agent.params.keep_valency:
        _retract_neighbours(agent, this.percept[end])
    _clean_up(agent, rule, this.percept[end])


@step
def _count_far_percepts(agent: AgentPArrays, rule: int, end: int) -> int:
    """How many different percepts a rule and its siblings have at their far ends."""
    count = 0
    other = first_sibling(agent, rule, end)
    while other:
        far, later = agent.rules[other].percept[1 - end], agent.rules[other].next[end]
        while later and agent.rules[later].percept[1 - end] != far:
            later = agent.rules[later].next[end]
        if not later:  # Each percept counts at the last rule that has it.
            count += 1
        other = agent.rules[other].next[end]
    return count


@step
def _witnesses_are_placed(agent: AgentPArrays, rule: int, end: int) -> bool:
    """Whether the rule and its fixed siblings all have a known far end."""
    other = first_sibling(agent, rule, end)
    while other:
        is_witness = other == rule or agent.rules[other].id[end] != UNFIXED
        if is_witness and not is_known(agent, other, 1 - end):
            return False
        other = agent.rules[other].next[end]
    return True


@step
def _move_arrows(agent: AgentPArrays, rule: int, end: int) -> None:
    """Make the witnesses the percept's only arrows: they are proven to be different cells."""
    this = agent.rules[rule]
    for other in agent.rules[1 : agent.state.slots]:
        for side in range(2):
            if other.percept[side] == this.percept[end]:
                is_sibling = side == end and other.move == this.move
                other.arrow[side] = is_sibling and other.id[side] != UNFIXED


@step
def _retract_neighbours(agent: AgentPArrays, percept: int) -> None:
    """Delete the rules whose arrows rested on this percept's being distinct, with their IDs."""
    for other in range(1, agent.state.slots):
        that = agent.rules[other]
        for end in range(2):
            far = 1 - end
            rests_on_it = that.percept[end] == percept != that.percept[far] and not that.arrow[end]
            if that.alive and rests_on_it and that.arrow[far]:
                delete(agent, other)
                retire_id(agent, that.percept[far], that.id[far])


@step
def _clean_up(agent: AgentPArrays, rule: int, percept: int) -> None:
    """Take back the IDs that were passed on while the percept had a cell too few."""
    for other in range(1, agent.state.slots):
        that = agent.rules[other]
        for end in range(2):
            if other == rule or not that.alive or that.percept[end] != percept or that.arrow[end]:
                continue
            far = 1 - end
            if that.id[far] == UNFIXED or that.arrow[far]:
                unfix(agent, other, end)
            elif agent.params.gradual:
                delete(agent, other)
            else:
                unfix(agent, other, end)
                unfix(agent, other, far)


@step
def eliminate(agent: AgentPArrays, rule: int, end: int) -> None:
    """Give an end the only ID that its siblings leave."""
    this = agent.rules[rule]
    if is_known(agent, rule, end):
        return
    valency = agent.percepts[this.percept[end]].valency
    rules, fixed = count_rules(agent, this.percept[end], this.move, end)
    if rules == valency and fixed == valency - 1 and is_separable(agent, rule, end):
        unused = valency * (valency - 1) // 2  # the sum of all IDs, less those that are held
        other = first_sibling(agent, rule, end)
        while other:
            unused -= max(agent.rules[other].id[end], 0)
            other = agent.rules[other].next[end]
        this.id[end] = unused
