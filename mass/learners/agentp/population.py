"""AgentP's rules, and the questions that its operators ask of them.

A rule has two *ends*, its initial percept and its result. An end is *fixed* when it holds an ID,
which tells one cell from others that look like it. The end that defines an ID is its *arrow*.
The *siblings* of an end are the other rules with the same move and the same percept at that end;
*twins* are siblings at both ends.
"""

from typing import Final, NamedTuple

from mass.kernels.arrays import Offsets, Record, Records, layout
from mass.kernels.compiling import step
from mass.learners.core.percepts import FIRST_PERCEPT

INITIAL = 0
RESULT = 1
NO_RULE: Final = 0
UNFIXED: Final = -1
FAR: Final = 2**30  # the distance of a rule that is not known to lead to food

RULE: Final = layout(
    percept=("i8", 2),
    id=("i8", 2),
    next=("i8", 2),  # the next younger sibling at each end; of a free slot, the next free one
    move="i8",
    distance="i8",
    arrow=("u1", 2),
    alive="?",
)
PERCEPT: Final = layout(
    valency="i8",  # the cells that it is known to cover
    votes="i8",  # for its covering one more
    voted_after="i8",  # so many discoveries; a later one cancels the votes
)
TRAIL_STEP: Final = layout(percept="i8", move="i8", result="i8", rule="i8", located="?")
PARAMS: Final = layout(  # `agent.py` says what each means.
    gradual="?",
    stall_reset="?",
    bumps="?",
    move_arrows="?",
    elimination="?",
    whole_trail="?",
    withdraw_contradicted="?",
    keep_valency="?",
    patience="i8",
    votes="i8",
)
STATE: Final = layout(
    rules="i8",
    slots="i8",  # used so far, with slot 0
    free="i8",  # the first of the slots that were given back
    quiet="i8",  # steps since the last new rule or new cell
    discoveries="i8",  # how many of those there have been
    calm="?",  # whether it has been quiet long enough to trust its IDs
    sure="?",  # whether it knows where it is
    previous="i8",  # the rule of the last step
    trail="i8",  # its length
)


class AgentPArrays(NamedTuple):
    rules: Records
    oldest: Offsets  # [percept, move, end] where the list of siblings begins
    percepts: Records
    trail: Records  # Gradual's steps since the trial began, or since it last lost track
    params: Record
    state: Record


@step
def is_aliased(agent: AgentPArrays, percept: int) -> bool:
    return bool(agent.percepts[percept].valency > 1)


@step
def is_known(agent: AgentPArrays, rule: int, end: int) -> bool:
    this = agent.rules[rule]
    return this.id[end] != UNFIXED or not is_aliased(agent, this.percept[end])


@step
def ends_trial(percept: int) -> bool:
    return percept < FIRST_PERCEPT


@step
def first_sibling(agent: AgentPArrays, rule: int, end: int) -> int:
    """The head of the list that holds a rule and its siblings."""
    return int(agent.oldest[agent.rules[rule].percept[end], agent.rules[rule].move, end])


@step
def holder(agent: AgentPArrays, percept: int, move: int, end: int, id: int) -> int:
    """The rule that has this ID at this end."""
    rule = int(agent.oldest[percept, move, end])
    while rule and agent.rules[rule].id[end] != id:
        rule = agent.rules[rule].next[end]
    return rule


@step
def count_rules(agent: AgentPArrays, percept: int, move: int, end: int) -> tuple[int, int]:
    """How many rules have this percept at this end, and how many of those ends are fixed."""
    rule = agent.oldest[percept, move, end]
    count = 0
    fixed = 0
    while rule:
        count += 1
        fixed += agent.rules[rule].id[end] != UNFIXED
        rule = agent.rules[rule].next[end]
    return count, fixed


@step
def find_twin(agent: AgentPArrays, rule: int, end: int, id: int, any_id: bool) -> int:
    """The oldest twin of a rule, or the oldest with this ID at this end."""
    this = agent.rules[rule]
    other = first_sibling(agent, rule, INITIAL)
    while other:
        that = agent.rules[other]
        is_twin = other != rule and that.percept[RESULT] == this.percept[RESULT]
        if is_twin and (any_id or that.id[end] == id):
            break
        other = that.next[INITIAL]
    return other


@step
def has_twin(agent: AgentPArrays, rule: int) -> bool:
    return find_twin(agent, rule, INITIAL, UNFIXED, True) != NO_RULE


@step
def is_separable(agent: AgentPArrays, rule: int, end: int) -> bool:
    """Whether the far ends show that the rule and its twins are different moves."""
    far = 1 - end
    if agent.rules[rule].id[far] == UNFIXED:
        return not has_twin(agent, rule)
    return find_twin(agent, rule, far, UNFIXED, False) == NO_RULE


@step
def create(agent: AgentPArrays, percept: int, move: int, result: int, id: int) -> int:
    state = agent.state
    rule = int(state.free or state.slots)
    new = agent.rules[rule]
    state.free = new.next[INITIAL]
    state.slots = max(state.slots, rule + 1)
    new.percept[INITIAL], new.move, new.percept[RESULT] = percept, move, result
    new.id[INITIAL], new.id[RESULT] = id, UNFIXED
    new.distance = FAR
    new.alive = True
    for end in range(2):
        new.arrow[end], new.next[end] = False, NO_RULE
        _relink(agent, rule, end, NO_RULE, rule)
    state.rules += 1
    return rule


@step
def delete(agent: AgentPArrays, rule: int) -> None:
    state = agent.state
    old = agent.rules[rule]
    for end in range(2):
        _relink(agent, rule, end, rule, old.next[end])
    old.alive = False
    old.next[INITIAL] = state.free
    state.free = rule
    state.rules -= 1
    if state.previous == rule:
        state.previous = NO_RULE
    for earlier in agent.trail[: state.trail]:
        if earlier.rule == rule:
            earlier.rule = NO_RULE


@step
def _relink(agent: AgentPArrays, rule: int, end: int, old: int, new: int) -> None:
    """Among a rule's siblings, point the link to `old` at `new`."""
    other = first_sibling(agent, rule, end)
    if other == old:
        agent.oldest[agent.rules[rule].percept[end], agent.rules[rule].move, end] = new
        return
    while agent.rules[other].next[end] != old:
        other = agent.rules[other].next[end]
    agent.rules[other].next[end] = new
