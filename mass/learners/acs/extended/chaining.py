"""Chaining: the predecessor's moves and then a classifier's, to cross an aliased percept blind."""

from mass.kernels.compiling import step
from mass.learners.acs.extended.arrays import Arrays
from mass.learners.acs.extended.offspring import newborn
from mass.learners.acs.extended.sequences import joined
from mass.learners.classifiers.match_sets import NO_REGISTER, form_match_set
from mass.learners.classifiers.patterns import assign, copy_where
from mass.learners.core.percepts import PerceptTable


@step
def can_chain(agent: Arrays, id: int) -> bool:
    """Both must anticipate a change, which NO_CLASSIFIER does not, and their moves must fit."""
    classifiers = agent.population.classifiers
    first, second = classifiers[agent.state.predecessor], classifiers[id]
    fits = first.moves + second.moves <= agent.params.most_moves
    return bool(fits and first.anticipates_change and second.anticipates_change)


@step
def chain_of(agent: Arrays, percepts: PerceptTable, id: int) -> int:
    """A draft with the predecessor's condition, and the passthrough of the two effects.

    The match set becomes the predecessor's. That holds every classifier that could subsume it.
    """
    population, predecessor = agent.population, agent.state.predecessor
    first, second = population.classifiers[predecessor], population.classifiers[id]
    form_match_set(population, percepts, agent.state.previous_percept, NO_REGISTER)
    action = joined(first.action, first.moves, second.action, agent.params.actions)
    chain = newborn(agent, predecessor, action, first.moves + second.moves)
    assign(agent.effects[predecessor], agent.effects[chain])
    copy_where(agent.effects[id], agent.effects[id], agent.effects[chain])
    return chain
