"""The cases of the anticipatory learning process that the extended systems share."""

import numpy as np

from mass.kernels.compiling import step
from mass.learners.acs.anticipation import differs_from_mark, specialise, specify_unchanging
from mass.learners.acs.effects import OBSERVED
from mass.learners.acs.extended.arrays import Arrays
from mass.learners.acs.extended.marks import lower_and_mark, passes_aliasing_test
from mass.learners.acs.extended.offspring import (
    bare_child,
    child_with_effects,
    newborn,
    offer,
)
from mass.learners.acs.quality import THETA_I, decrease_quality, increase_quality
from mass.learners.classifiers.patterns import covers, generalise
from mass.learners.classifiers.population import ACTION_SET, NO_CLASSIFIER, delete, members


@step
def expected_case(agent: Arrays, id: int, rng: np.random.Generator) -> None:
    """Specify unchanging attributes if the mark shows any that matter, or else gain quality."""
    seen = agent.population.conditions[OBSERVED]
    if passes_aliasing_test(agent, id) or not differs_from_mark(agent, id, seen):
        increase_quality(agent.population.classifiers[id], agent.params.beta)
        return
    child = child_with_effects(agent, id)
    specify_unchanging(agent, id, child, seen, rng)
    offer(agent, child, ACTION_SET)


@step
def unexpected_case(agent: Arrays, id: int) -> None:
    lower_and_mark(agent, id)
    if is_correctable(agent, id):
        offer_correction(agent, id)


@step
def is_correctable(agent: Arrays, id: int) -> bool:
    """Whether every change that its one effect anticipates came true."""
    return covers(agent.effects[id], agent.effects[OBSERVED])


@step
def offer_correction(agent: Arrays, id: int) -> None:
    child = bare_child(agent, id)
    specialise(agent, child)
    offer(agent, child, ACTION_SET)


@step
def cover(agent: Arrays) -> None:
    """Offer a classifier that anticipates what a single move has just done."""
    id = newborn(agent, NO_CLASSIFIER, agent.state.made, 1)
    generalise(agent.population.conditions[id])
    specialise(agent, id)
    offer(agent, id, ACTION_SET)


@step
def lower_all(agent: Arrays) -> None:
    """Lower the quality of the whole action set."""
    for id in members(agent.population, ACTION_SET):
        decrease_quality(agent.population.classifiers[id], agent.params.beta)


@step
def delete_if_inadequate(agent: Arrays, id: int) -> None:
    if agent.population.classifiers[id].quality < THETA_I:
        delete(agent.population, id)
