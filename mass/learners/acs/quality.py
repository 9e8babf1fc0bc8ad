"""An anticipatory classifier's reward, and its quality: how often its effect has come true."""

from typing import Final

from mass.kernels.arrays import Record
from mass.kernels.compiling import step
from mass.learners.classifiers.population import ACTION_SET, Population, members

FIRST_QUALITY: Final = 0.5
FIRST_REWARD: Final = 0.5
THETA_R: Final = 0.9  # above which a classifier is reliable
THETA_I: Final = 0.1  # below which it is inadequate


@step
def increase_quality(classifier: Record, beta: float) -> None:
    classifier.quality += beta * (1 - classifier.quality)


@step
def decrease_quality(classifier: Record, beta: float) -> None:
    classifier.quality -= beta * classifier.quality


@step
def reinforce(population: Population, target: float, beta: float) -> None:
    """Move the rewards of the action set towards a target."""
    for id in members(population, ACTION_SET):
        this = population.classifiers[id]
        this.reward += beta * (target - this.reward)


@step
def fitness(classifier: Record) -> float:
    return float(classifier.quality * classifier.reward)
