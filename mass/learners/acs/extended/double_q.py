"""BEACS's double Q-learning. A classifier has two rewards, each learnt from the other's maximum."""

from typing import Final

import numpy as np

from mass.kernels.compiling import step
from mass.learners.acs.extended.arrays import Arrays
from mass.learners.acs.extended.decisions import form_next_match_set
from mass.learners.classifiers.population import ACTION_SET, MATCH_SET, members
from mass.learners.core.percepts import PerceptTable
from mass.learners.core.trials import Transition

_TIE_BREAK: Final = 1e-6  # in favour of fewer moves


@step
def double_targets(agent: Arrays, percepts: PerceptTable, made: Transition) -> tuple[float, float]:
    """For each reward: reward + γ max q r′, where r′ is the other reward."""
    form_next_match_set(agent, percepts, made)
    first, second = -np.inf, -np.inf
    for id in members(agent.population, MATCH_SET):
        this = agent.population.classifiers[id]
        if this.anticipates_change:
            first = max(first, this.quality * this.rewards[1])
            second = max(second, this.quality * this.rewards[0])
    reward, gamma = agent.state.reward, agent.params.gamma
    return (
        (reward + gamma * first, reward + gamma * second) if first > -np.inf else (reward, reward)
    )


@step
def reinforce_either(agent: Arrays, targets: tuple[float, float], rng: np.random.Generator) -> None:
    for id in members(agent.population, ACTION_SET):
        rewards, which = agent.population.classifiers[id].rewards, int(rng.random() < 0.5)
        rewards[which] += agent.params.beta * (targets[which] - rewards[which])
        appraise(agent, id)


@step
def average_rewards(agent: Arrays, id: int, other: int) -> None:
    """Give a classifier the means of its own rewards and another's."""
    classifiers = agent.population.classifiers
    for which in range(2):
        mean = (classifiers[id].rewards[which] + classifiers[other].rewards[which]) / 2
        classifiers[id].rewards[which] = mean
    appraise(agent, id)


@step
def copy_rewards(agent: Arrays, source: int, id: int) -> None:
    new, old = agent.population.classifiers[id], agent.population.classifiers[source]
    new.rewards[0], new.rewards[1] = old.rewards[0], old.rewards[1]
    appraise(agent, id)


@step
def appraise(agent: Arrays, id: int) -> None:
    """Set the reward in its fitness: the higher for one move, down to the lower for the most."""
    this = agent.population.classifiers[id]
    this.reward = max(this.rewards[0], this.rewards[1])
    if this.moves > 1:
        gap = abs(this.rewards[0] - this.rewards[1]) + _TIE_BREAK
        this.reward -= gap * (this.moves - 1) / (agent.params.most_moves - 1)
