"""A built-in learner, frozen, as a policy that Python can call."""

from collections import defaultdict
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from mass.errors import MazeError
from mass.kernels.arrays import Reals
from mass.learners.core.percepts import IN_VIEW, PerceptTable, recognise
from mass.learners.core.trials import Hook
from mass.learners.scoring.callables import LearnersPolicy
from mass.learners.scoring.compiled import EvalSpec, Score
from mass.learners.scoring.markov_chain import Choices, new_choices
from mass.pomdp.model import Percept

if TYPE_CHECKING:
    from mass.learners.core.compiled import CompiledLearner

_FIRST = -1  # in place of an action, as a trial begins


def chooser(action_probabilities: Hook, next_memory: Hook) -> Hook:
    def choose(
        agent: Any, percepts: PerceptTable, choices: Choices, memory: int, percept: int, action: int
    ) -> tuple[int, int, int]:
        """Take in the percept in view. Gives its number, the new memory and how many choices."""
        result = recognise(percepts)
        if action != _FIRST:
            memory = next_memory(agent, percepts, memory, percept, action, result)
        return result, memory, action_probabilities(agent, percepts, memory, result, choices)

    return choose


class LearnerMemory(NamedTuple):
    percept: int  # by the learner's number
    held: tuple[int, ...]  # the memories that it may have had on seeing that
    choices: tuple[tuple[int, int, float], ...]  # an action, the memory that goes with it, a chance
    symbols: Percept | None  # the percept itself, if the learner compares the next with it

    def __repr__(self) -> str:
        return " or ".join(map(str, self.held))


class CompiledPolicy(LearnersPolicy):
    """A built-in learner chooses its action and its memory together, and a policy does not.

    So this keeps the chance of each pair, and narrows them down when it is told the action. Its
    trials have the same distribution as the learner's own.
    """

    def __init__(self, learner: "CompiledLearner") -> None:
        self._learner = learner
        self._actions = len(learner.spaces.actions)
        self._choices = new_choices(learner.most_choices())

    def score(self, spec: EvalSpec, rng: np.random.Generator, effort: float) -> Score:
        """By the learner's own chain, which is finite even where those chances never repeat."""
        learner = self._learner
        pomdp = spec.pomdp
        self._check(tuple(pomdp.percepts.max(axis=0).tolist()))
        if pomdp.actions != self._actions:
            raise MazeError(f"has {pomdp.actions} actions, and the learner knows {self._actions}")
        return learner.close_score(spec, rng, effort)

    def _check(self, percept: Percept) -> None:
        """Kernels do not check their indices."""
        spaces = self._learner.spaces
        attributes = len(spaces.symbols)
        if len(percept) != attributes or not all(0 <= each < spaces.size for each in percept):
            raise MazeError(
                f"the learner's percepts have length {attributes} and symbols from 0 to "
                f"{spaces.size - 1}; give it the sensor that it was trained with"
            )

    def __call__(
        self, percept: Percept, last_action: int | None, memory: LearnerMemory | None
    ) -> tuple[Reals, LearnerMemory]:
        self._check(percept)
        before = 0
        action = _FIRST
        chances = {0: 1.0}
        if memory is not None and last_action is not None:
            before = memory.percept
            action = int(last_action)
            chances = _given(memory, last_action)
        if not _FIRST <= action < self._actions:
            raise MazeError(f"the learner's actions are 0 to {self._actions - 1}, not {action}")
        pairs = defaultdict[tuple[int, int], float](float)
        held = set[int]()
        for old, chance in chances.items():
            if memory is not None and memory.symbols is not None:
                # Other trials may have come between, so it is shown the last percept again.
                self._choose(memory.symbols, 0, 0, _FIRST)
            number, new, count = self._choose(percept, old, before, action)
            held.add(new)
            weights, actions, memories = (each[:count].tolist() for each in self._choices)
            weights = weights if any(weights) else [1] * count
            for weight, chosen, following in zip(weights, actions, memories, strict=True):
                pairs[chosen, following] += chance * weight / sum(weights)
        # Rounded, so that histories with the same chances get the same memory.
        choices = tuple((*pair, round(p, 14)) for pair, p in sorted(pairs.items()) if p > 1e-14)
        probabilities = np.bincount([a for a, _ in pairs], [*pairs.values()], self._actions)
        symbols = tuple(percept) if self._learner.compares_percepts else None
        kept = LearnerMemory(number, tuple(sorted(held)), choices, symbols)
        return probabilities.astype(float), kept

    def _choose(self, percept: Percept, memory: int, before: int, action: int) -> Any:
        learner = self._learner
        learner.percepts.symbols[IN_VIEW] = percept
        return learner.kernels.choose(
            learner.arrays, learner.percepts, self._choices, memory, before, action
        )


def _given(memory: LearnerMemory, action: int) -> dict[int, float]:
    """The chance of each memory after an action. One that it did not choose tells nothing."""
    with_action = [each for each in memory.choices if each[0] == action]
    chances = defaultdict[int, float](float)
    for _, held, chance in with_action or memory.choices:
        chances[held] += chance
    total = sum(chances.values())
    return {held: chance / total for held, chance in chances.items()}
