"""New classifiers: children, covers and mergers, and the offering of them to the population.

The match sets' index must never see a draft, so a set of rivals is formed before the draft is made.
"""

from mass.kernels.compiling import step
from mass.learners.acs.anticipation import child_of, may_subsume
from mass.learners.acs.effects import OBSERVED, anticipates_correctly
from mass.learners.acs.extended.arrays import Arrays
from mass.learners.acs.extended.effect_lists import (
    NO_ENTRY,
    add_effects,
    effect_of,
    find_entry,
    list_contains,
    most_counted,
)
from mass.learners.acs.extended.peps import collapse, peps_are_correct, peps_contain
from mass.learners.acs.quality import FIRST_QUALITY, increase_quality
from mass.learners.classifiers.patterns import agrees, copy_where, covers, is_blank, same
from mass.learners.classifiers.population import (
    ACTION_SET,
    NO_CLASSIFIER,
    add_member,
    discard,
    draft,
    insert,
    members,
    specificity,
)


@step
def is_correct(agent: Arrays, id: int) -> bool:
    this = agent.population.classifiers[id]
    if not this.enhanced:
        return anticipates_correctly(agent.effects, id)
    if this.entries:
        return find_entry(agent, id, agent.effects[OBSERVED]) != NO_ENTRY
    return peps_are_correct(agent, id)


@step
def contains_effects(agent: Arrays, id: int, other: int) -> bool:
    """Whether it anticipates all that another classifier does."""
    this = agent.population.classifiers[id]
    if not this.enhanced:
        is_plain = not agent.population.classifiers[other].enhanced
        return is_plain and same(agent.effects[id], agent.effects[other])
    return list_contains(agent, id, other) if this.entries else peps_contain(agent, id, other)


@step
def has_same_effects(agent: Arrays, one: int, other: int) -> bool:
    """Probabilities and counts are ignored."""
    classifiers = agent.population.classifiers
    if classifiers[one].entries != classifiers[other].entries:
        return False
    return contains_effects(agent, one, other) and contains_effects(agent, other, one)


@step
def note_change(agent: Arrays, id: int) -> None:
    """Work out whether it anticipates a change."""
    usual = effect_of(agent, id, most_counted(agent, id))
    agent.population.classifiers[id].anticipates_change = not is_blank(usual)


@step
def newborn(agent: Arrays, like: int, action: int, moves: int) -> int:
    """A draft that has another's condition, and inherits nothing else. It has no effect yet."""
    id, time = draft(agent.population, like, action), agent.state.time
    new = agent.population.classifiers[id]
    new.quality, new.reward, new.moves = FIRST_QUALITY, agent.params.first_reward, moves
    new.numerosity = new.experience = 1
    new.last_applied = new.last_evolved = new.last_detection = time
    return id


@step
def bare_child(agent: Arrays, parent: int) -> int:
    """A draft that inherits all but its parent's list of effects or PEPs."""
    child = child_of(agent, parent)
    old, new = agent.population.classifiers[parent], agent.population.classifiers[child]
    new.moves, new.origin, new.built_for = old.moves, old.origin, old.built_for
    new.rewards[0], new.rewards[1] = old.rewards[0], old.rewards[1]
    new.last_detection = agent.state.time
    return child


@step
def child_with_effects(agent: Arrays, parent: int) -> int:
    """A list of effects is inherited, but PEPs collapse."""
    child, old = bare_child(agent, parent), agent.population.classifiers[parent]
    if old.entries:
        add_effects(agent, child, parent)
    elif old.enhanced:
        collapse(agent, child)
    return child


@step
def merger_of(agent: Arrays, first: int, second: int) -> int:
    """A bare child with the symbols of both conditions, and the mean quality and reward."""
    child, population = bare_child(agent, first), agent.population
    new, other = population.classifiers[child], population.classifiers[second]
    condition = population.conditions[second]
    copy_where(condition, condition, population.conditions[child])
    new.quality, new.reward = (new.quality + other.quality) / 2, (new.reward + other.reward) / 2
    return child


@step
def find_subsumer(agent: Arrays, new: int, rivals: int) -> int:
    """A set's most general subsumer of a draft or, failing that, one identical to it.

    Unlike in ACS2, a subsumer may be as specific as the draft.
    """
    population, params = agent.population, agent.params
    subsumer, identical, least = NO_CLASSIFIER, NO_CLASSIFIER, specificity(population, new) + 1
    action, its = population.classifiers[new].action, population.conditions[new]
    for id in members(population, rivals):
        this, mine = population.classifiers[id], population.conditions[id]
        if this.action != action or not this.alive:
            continue
        if params.subsumption and may_subsume(this) and this.specificity < least:
            includes = agrees(mine, its) if params.loose_subsumption else covers(mine, its)
            if includes and contains_effects(agent, id, new):
                subsumer, least = id, this.specificity
        if not identical and same(mine, its) and has_same_effects(agent, id, new):
            identical = id
    return subsumer or identical


@step
def offer(agent: Arrays, id: int, rivals: int) -> None:
    """Admit a draft, unless one of a set subsumes it or is the same: that one gains quality."""
    classifiers, subsumer = agent.population.classifiers, find_subsumer(agent, id, rivals)
    if not subsumer:
        if classifiers[id].quality < FIRST_QUALITY:
            classifiers[id].quality = FIRST_QUALITY
        admit(agent, id)
        return
    if agent.params.whole_set_learns:
        increase_quality(classifiers[subsumer], agent.params.beta)
    give_up(agent, id)


@step
def admit(agent: Arrays, id: int) -> None:
    """Insert a draft. It joins the action set if it matches and has that action."""
    population, conditions = agent.population, agent.population.conditions
    insert(population, id)
    note_change(agent, id)
    new = population.classifiers[id]
    new.first_move = new.action % agent.params.actions
    if new.action == agent.state.made and covers(conditions[id], conditions[OBSERVED]):
        add_member(population, ACTION_SET, id)


@step
def give_up(agent: Arrays, id: int) -> None:
    new = agent.population.classifiers[id]
    if new.first_entry + new.entries == agent.state.entries:
        agent.state.entries = new.first_entry
    discard(agent.population, id)
