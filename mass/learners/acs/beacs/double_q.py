"""BEACS's double Q-learning. A classifier has two rewards, each learnt from the other's maximum."""

from typing import Final

import numpy as np

from mass.kernels.compiling import step
from mass.learners.acs.operators.arrays import ACS2Arrays
from mass.learners.classifiers.match_sets import NO_REGISTER, form_match_set
from mass.learners.classifiers.population import ACTION_SET, MATCH_SET, members
from mass.learners.core.percepts import PerceptTable
from mass.learners.core.trials import Transition

_TIE_BREAK: Final = 1e-6  # in favour of fewer moves


@step
def double_targets(
    agent: ACS2Arrays, percepts: PerceptTable, made: Transition
) -> tuple[float, float]:
    """For each reward: reward + γ max q r′, where r′ is the other reward."""
    reward = agent.state.reward
    gamma = agent.params.gamma
    first = second = -np.inf
    if not (made.terminated or made.truncated):
        form_match_set(agent.population, percepts, made.result, NO_REGISTER)
        for id in members(agent.population, MATCH_SET):
            this = agent.population.classifiers[id]
            if this.anticipates_change:
                first = max(first, this.quality * this.rewards[1])
                second = max(second, this.quality * this.rewards[0])
    if first == -np.inf:
        return reward, reward
    return reward + gamma * first, reward + gamma * second


@step
def reinforce_either(
    agent: ACS2Arrays, targets: tuple[float, float], rng: np.random.Generator
) -> None:
    for id in members(agent.population, ACTION_SET):
        rewards = agent.population.classifiers[id].rewards
        which = 1 if rng.random() < 0.5 else 0
        rewards[which] += agent.params.beta * (targets[which] - rewards[which])
        appraise(agent, id)


@step
def average_rewards(agent: ACS2Arrays, id: int, other: int) -> None:
    """Give a classifier the means of its own rewards and another's."""
    classifiers = agent.population.classifiers
    for which in range(2):
        mean = (classifiers[id].rewards[which] + classifiers[other].rewards[which]) / 2
        classifiers[id].rewards[which] = mean
    appraise(agent, id)


@step
def copy_rewards(agent: ACS2Arrays, source: int, id: int) -> None:
    new, old = agent.population.classifiers[id], agent.population.classifiers[source]
    new.rewards[0], new.rewards[1] = old.rewards[0], old.rewards[1]
    appraise(agent, id)


@step
def appraise(agent: ACS2Arrays, id: int) -> None:
    """Set the reward in its fitness: the higher for one move, down to the lower for the most."""
    this = agent.population.classifiers[id]
    this.reward = max(this.rewards[0], this.rewards[1])
    if this.moves > 1:
        gap = abs(this.rewards[0] - this.rewards[1]) + _TIE_BREAK
        this.reward -= gap * (this.moves - 1) / (agent.params.most_moves - 1)
