"""Behavioural sequences: several moves as one action, made without consulting the population.

A single move is its own number, and a sequence is `first + actions × (rest + 1)`. The *unfinished*
part of one is `rest + 1`, or 0 when no move is left, and is the memory of a frozen policy.

A sequence is made by *chaining*: the predecessor's moves and then a classifier's, so as to cross an
aliased percept blind.
"""

from collections.abc import Iterator
from typing import Final

from mass.kernels.compiling import step
from mass.learners.acs.operators.arrays import ACS2Arrays
from mass.learners.acs.operators.offspring import newborn
from mass.learners.classifiers.match_sets import NO_REGISTER, form_match_set
from mass.learners.classifiers.patterns import copy_where
from mass.learners.core.percepts import PerceptTable

FINISHED: Final = 0


def moves_of(action: int, actions: int) -> Iterator[int]:
    """In the order in which they are made.

    >>> list(moves_of(joined(joined(3, 1, 0, 8), 2, 7, 8), 8))
    [3, 0, 7]
    """
    unfinished = action + 1
    while unfinished != FINISHED:
        unfinished, move = divmod(unfinished - 1, actions)
        yield move


def longest_possible(actions: int) -> int:
    """The most moves that fit in one number."""
    return 62 // actions.bit_length()


@step
def joined(first: int, first_moves: int, second: int, actions: int) -> int:
    """One action and then another."""
    rest = second + 1
    for _ in range(first_moves):
        rest *= actions
    return first + rest


@step
def can_chain(agent: ACS2Arrays, id: int) -> bool:
    """Both must anticipate a change, which NO_CLASSIFIER does not, and their moves must fit."""
    classifiers = agent.population.classifiers
    first, second = classifiers[agent.state.predecessor], classifiers[id]
    fits = first.moves + second.moves <= agent.params.most_moves
    return bool(fits and first.anticipates_change and second.anticipates_change)


@step
def chain_of(agent: ACS2Arrays, percepts: PerceptTable, id: int) -> int:
    """A draft with the predecessor's condition, and the passthrough of the two effects.

    The match set becomes the predecessor's. That holds every classifier that could subsume it.
    """
    population = agent.population
    predecessor = agent.state.predecessor
    first, second = population.classifiers[predecessor], population.classifiers[id]
    form_match_set(population, percepts, agent.state.previous_percept, NO_REGISTER)
    action = joined(first.action, first.moves, second.action, agent.params.actions)
    chain = newborn(agent, predecessor, action, first.moves + second.moves)
    copy_where(agent.effects[id], agent.effects[id], agent.effects[chain])
    return chain
