"""Choosing an action by weight. Where every weight is zero, all actions are equally likely."""

import numpy as np

from mass.compiled import step
from mass.records import Reals


@step
def normalise(weights: Reals) -> None:
    total = 0.0
    for weight in weights:
        total += weight
    for action in range(len(weights)):
        weights[action] = weights[action] / total if total else 1 / len(weights)


@step
def choose(weights: Reals, rng: np.random.Generator) -> int:
    normalise(weights)
    mark, chosen = rng.random(), 0
    for action in range(len(weights)):
        if weights[action] and mark >= 0:
            chosen, mark = action, mark - weights[action]
    return chosen


@step
def clear(weights: Reals) -> None:
    for action in range(len(weights)):
        weights[action] = 0.0


@step
def weigh_only(chosen: int, weights: Reals) -> None:
    clear(weights)
    weights[chosen] = 1.0
