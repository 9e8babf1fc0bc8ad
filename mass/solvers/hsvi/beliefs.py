"""Beliefs, and where an action takes them.

A belief is a weight for each of the states that can show the last observation. In a maze those are
the few cells with one percept. Observations that the same states can show have the same *support*.
"""

from typing import NamedTuple

import numpy as np

from mass.kernels.arrays import Flags, Indices, Offsets, Reals
from mass.kernels.compiling import step
from mass.pomdp.model import Distributions, entry_rows, number_alike, sparse_rows
from mass.solvers.hsvi.costs import CostModel


class BeliefSpace(NamedTuple):
    """A model, with room for the beliefs that follow one action."""

    cost: Reals
    discount: float
    transitions: Distributions
    observations: Distributions
    sources: Distributions  # [observation] the states that show it, and how often each does
    support: Indices  # [observation]

    arrival: Reals  # [state] the chance of coming there
    reached: Indices  # the states that the action can lead to, from any state of the support
    is_reached: Flags
    shown: Indices  # the observations that those can show
    is_shown: Flags
    chance: Reals  # [observation]
    joint: Reals  # [entry of the sources] the next beliefs, each summing to its chance


def belief_space(model: CostModel) -> BeliefSpace:
    rows = model.observations
    states = len(model.cost)
    count = model.observation_count
    sources = sparse_rows(rows.outcome.astype(np.int64), entry_rows(rows), rows.probability, count)
    return BeliefSpace(
        cost=np.ascontiguousarray(model.cost),
        discount=model.discount,
        transitions=model.transitions,
        observations=rows,
        sources=sources,
        support=number_alike(sources.first, sources.outcome).astype(np.int32),
        arrival=np.zeros(states),
        reached=np.zeros(states, np.int32),
        is_reached=np.zeros(states, bool),
        shown=np.zeros(count, np.int32),
        is_shown=np.zeros(count, bool),
        chance=np.zeros(count),
        joint=np.zeros(len(sources.outcome)),
    )


@step
def size_of(space: BeliefSpace, observation: int) -> int:
    return int(space.sources.first[observation + 1] - space.sources.first[observation])


@step
def state_at(space: BeliefSpace, observation: int, place: int) -> int:
    return int(space.sources.outcome[space.sources.first[observation] + place])


@step
def expected_cost(space: BeliefSpace, observation: int, belief: Reals, action: int) -> float:
    total = 0.0
    for place in range(len(belief)):
        total += belief[place] * space.cost[state_at(space, observation, place), action]
    return total


@step
def predict(space: BeliefSpace, observation: int, belief: Reals, action: int) -> int:
    """Work out the next beliefs. Gives how many observations are `shown`."""
    reached = 0
    for place in range(len(belief)):
        reached = _leave(space, state_at(space, observation, place), belief[place], action, reached)
    return _split_by_observation(space, reached)


@step
def predict_from(space: BeliefSpace, state: int, action: int) -> int:
    """As `predict`, from a state that is known."""
    return _split_by_observation(space, _leave(space, state, 1.0, action, 0))


@step
def begin(space: BeliefSpace, starts: Offsets, probability: Reals) -> int:
    """Work out the first beliefs of a trial, as `predict` does the next."""
    reached = 0
    for index in range(len(starts)):
        reached = _arrive(space, starts[index], probability[index], reached)
    return _split_by_observation(space, reached)


@step
def _leave(space: BeliefSpace, state: int, weight: float, action: int, reached: int) -> int:
    rows, row = space.transitions, state * space.cost.shape[1] + action
    for entry in range(rows.first[row], rows.first[row + 1]):
        reached = _arrive(space, rows.outcome[entry], weight * rows.probability[entry], reached)
    return reached


@step
def _arrive(space: BeliefSpace, state: int, weight: float, reached: int) -> int:
    space.arrival[state] += weight
    if space.is_reached[state]:
        return reached
    space.is_reached[state] = True
    space.reached[reached] = state
    return reached + 1


@step
def _split_by_observation(space: BeliefSpace, reached: int) -> int:
    rows = space.observations
    sources = space.sources
    shown = 0
    for state in space.reached[:reached]:
        for observation in rows.outcome[rows.first[state] : rows.first[state + 1]]:
            if not space.is_shown[observation]:
                space.is_shown[observation] = True
                space.shown[shown] = observation
                shown += 1
    for observation in space.shown[:shown]:
        chance = 0.0
        for entry in range(sources.first[observation], sources.first[observation + 1]):
            space.joint[entry] = space.arrival[sources.outcome[entry]] * sources.probability[entry]
            chance += space.joint[entry]
        space.is_shown[observation] = False
        space.chance[observation] = chance
    for state in space.reached[:reached]:
        space.is_reached[state] = False
        space.arrival[state] = 0.0
    return shown
