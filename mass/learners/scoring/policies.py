"""The one form of a frozen policy: (memory, percept) → weighted (action, next memory).

A memory is a whole number, 0 as a trial begins. A policy is two steps:

    action_probabilities(agent, percepts, memory, percept, choices) → how many choices it listed
    next_memory(agent, percepts, memory, percept, action, result) → the memory for the next step

`next_memory` gets the memory that was chosen, and may change it once the result has been seen.
"""

from typing import Any, NamedTuple

import numpy as np

from mass.kernels.arrays import Offsets, Reals
from mass.kernels.compiling import step
from mass.learners.core.percepts import PerceptTable


class Choices(NamedTuple):
    """What a policy may do next. If every weight is zero, all are equally likely."""

    weight: Reals
    action: Offsets
    memory: Offsets


def new_choices(most: int) -> Choices:
    return Choices(np.zeros(most), np.zeros(most, np.int64), np.zeros(most, np.int64))


@step
def choices_from(weights: Reals, memory: int, choices: Choices) -> int:
    """List each action with its weight, for a policy that does not choose its memory."""
    for action in range(len(weights)):
        choices.weight[action], choices.action[action] = weights[action], action
        choices.memory[action] = memory
    return len(weights)


@step
def keep_memory(
    agent: Any, percepts: PerceptTable, memory: int, percept: int, action: int, result: int
) -> int:
    """`next_memory`, for a policy whose memory does not depend on the result."""
    return memory
