"""The baseline that learns nothing: every action is equally likely, blocked or not."""

import numpy as np

from mass.kernels.choosing import clear, random_below
from mass.kernels.compiling import step
from mass.learners.core.compiled import CompiledLearner, Kernels
from mass.learners.core.percepts import PerceptTable
from mass.learners.core.trials import Transition
from mass.learners.scoring.markov_chain import Choices, choices_from


@step
def _act(
    _: int,
    percepts: PerceptTable,
    percept: int,
    first: bool,
    explore: bool,
    rng: np.random.Generator,
) -> int:
    return random_below(len(percepts.weights), rng)


@step
def _learn(_: int, percepts: PerceptTable, made: Transition, rng: np.random.Generator) -> None:
    pass


@step
def _action_probabilities(
    _: int, percepts: PerceptTable, memory: int, percept: int, choices: Choices
) -> int:
    clear(percepts.weights)
    return choices_from(percepts.weights, memory, choices)


class RandomWalker(CompiledLearner):
    kernels = Kernels(_act, _learn, _action_probabilities)
    arrays = 0

    def prepare(self, percepts: int) -> None:
        pass

    def rules(self) -> tuple[()]:
        return ()
