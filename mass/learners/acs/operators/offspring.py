"""New classifiers: how they are made, and how subsumption decides whether they join the population.

The match sets' index must never see a draft, so a set of rivals is formed before the draft is made.
"""

from mass.kernels.arrays import Record
from mass.kernels.compiling import step
from mass.learners.acs.classifier import FIRST_QUALITY, OBSERVED, THETA_R, copy_of, increase_quality
from mass.learners.acs.operators.arrays import THETA_EXP, ACS2Arrays
from mass.learners.acs.operators.effect_lists import (
    admit_list,
    inherit_list,
    list_contains,
    release_list,
)
from mass.learners.acs.operators.peps import collapse_peps, peps_contain
from mass.learners.classifiers.patterns import agrees, copy_where, covers, is_blank, same
from mass.learners.classifiers.population import (
    ACTION_SET,
    NO_CLASSIFIER,
    add_member,
    discard,
    insert,
    members,
    specificity,
)


@step
def newborn(agent: ACS2Arrays, like: int, action: int, moves: int) -> int:
    """A draft that has another's condition and effect, and inherits nothing else."""
    id = copy_of(agent.population, agent.effects, like, action)
    new = agent.population.classifiers[id]
    params = agent.params
    new.quality = params.first_quality
    new.reward = params.first_reward
    new.experience = params.first_experience
    new.moves = moves
    new.numerosity = 1
    new.last_applied = new.last_evolved = agent.state.time
    return id


@step
def _bare_child(agent: ACS2Arrays, parent: int) -> int:
    """A draft that inherits what every system's classifiers have."""
    old = agent.population.classifiers[parent]
    child = newborn(agent, parent, old.action, old.moves)
    new = agent.population.classifiers[child]
    new.quality = old.quality
    new.reward = old.reward
    new.interval = old.interval
    new.experience = 1
    return child


@step
def child_of(agent: ACS2Arrays, parent: int) -> int:
    """A draft like its parent. A list of effects is inherited, but PEPs collapse."""
    child = _bare_child(agent, parent)
    inherit_list(agent, agent.lists, parent, child)
    collapse_peps(agent, agent.peps, parent, child)
    return child


@step
def merger_of(agent: ACS2Arrays, first: int, second: int) -> int:
    """A draft with the symbols of both conditions, and the mean quality and reward."""
    population = agent.population
    child = _bare_child(agent, first)
    new, other = population.classifiers[child], population.classifiers[second]
    condition = population.conditions[second]
    copy_where(condition, condition, population.conditions[child])
    new.quality = (new.quality + other.quality) / 2
    new.reward = (new.reward + other.reward) / 2
    return child


@step
def contains_effects(agent: ACS2Arrays, id: int, other: int) -> bool:
    """Whether it anticipates all that another classifier does."""
    classifiers = agent.population.classifiers
    if classifiers[id].entries:
        return list_contains(agent, agent.lists, id, other)
    if classifiers[id].enhanced:
        return peps_contain(agent, agent.peps, id, other)
    return not classifiers[other].enhanced and same(agent.effects[id], agent.effects[other])


@step
def has_same_effects(agent: ACS2Arrays, one: int, other: int) -> bool:
    """Whether each anticipates all that the other does. Probabilities and counts are ignored."""
    classifiers = agent.population.classifiers
    if classifiers[one].entries != classifiers[other].entries:
        return False
    return contains_effects(agent, one, other) and contains_effects(agent, other, one)


@step
def find_subsumer(agent: ACS2Arrays, new: int, rivals: int) -> int:
    """A set's most general subsumer of a draft or, failing that, one identical to it."""
    population, params = agent.population, agent.params
    action = population.classifiers[new].action
    wanted = population.conditions[new]
    subsumer = identical = NO_CLASSIFIER
    too_specific = specificity(population, new) + (0 if params.strict_subsumption else 1)
    for id in members(population, rivals):
        this, own = population.classifiers[id], population.conditions[id]
        if this.action != action or not this.alive:
            continue
        may_subsume = params.subsumption and is_proven(this) and not this.marked
        if may_subsume and this.specificity < too_specific:
            includes = agrees(own, wanted) if params.loose_subsumption else covers(own, wanted)
            if includes and contains_effects(agent, id, new):
                subsumer = id
                too_specific = this.specificity
        if not identical and same(own, wanted) and has_same_effects(agent, id, new):
            identical = id
    return subsumer or identical


@step
def is_proven(classifier: Record) -> bool:
    """Whether it is both reliable and experienced."""
    return bool(classifier.quality > THETA_R and classifier.experience > THETA_EXP)


@step
def offer(agent: ACS2Arrays, id: int, rivals: int) -> None:
    """Admit a draft, unless one of a set subsumes it or is the same: that one gains quality."""
    classifiers = agent.population.classifiers
    subsumer = find_subsumer(agent, id, rivals)
    if not subsumer:
        if classifiers[id].quality < FIRST_QUALITY:
            classifiers[id].quality = FIRST_QUALITY
        admit(agent, id)
        return
    if agent.params.whole_set_learns:
        increase_quality(classifiers[subsumer], agent.params.beta)
    give_up(agent, id)


@step
def admit(agent: ACS2Arrays, id: int) -> None:
    """Insert a draft. It joins the action set if it matches and has that action."""
    population = agent.population
    conditions = agent.population.conditions
    insert(population, id)
    new = population.classifiers[id]
    new.first_move = new.action % agent.params.actions
    new.anticipates_change = not is_blank(agent.effects[id])
    admit_list(agent, agent.lists, id)
    if new.action == agent.state.action and covers(conditions[id], conditions[OBSERVED]):
        add_member(population, ACTION_SET, id)


@step
def give_up(agent: ACS2Arrays, id: int) -> None:
    """Discard a draft."""
    release_list(agent, agent.lists, id)
    discard(agent.population, id)
