"""Learners in succession: when one gives up, the next goes on from the same step."""

from collections.abc import Callable, Mapping, Sequence

import numpy as np

from mass.errors import MazeError
from mass.learners.core.compiled import CompiledLearner
from mass.learners.core.learner import Learner, LearntMap, Rule
from mass.learners.core.trials import Progress, Schedule
from mass.learners.scoring.callables import Policy
from mass.learners.scoring.compiled import EvalSpec, Score
from mass.pomdp.model import POMDP
from mass.pomdp.sampling import EnvState, PythonEnv


class Succession(Learner):
    """It is measured as whichever learner is at work. The last must never give up."""

    def __init__(
        self, first: CompiledLearner, later: Mapping[str, Callable[[], CompiledLearner]]
    ) -> None:
        """`later` maps a phrase for the notes, such as "by Q-learning", to that learner's maker."""
        self.current = first
        self._later = iter(later.items())
        self._changes: list[str] = []

    def train(self, env: EnvState | PythonEnv, schedule: Schedule) -> Progress:
        progress = self.current.resume(env, schedule, Progress())
        while self.current.cause_to_stop:
            last = self.current
            how, make = next(self._later)
            self._changes.append(f"{last.cause_to_stop}, so it went on {how}")
            self.current = make()
            self.current.percepts = last.percepts
            progress = self.current.resume(env, schedule, progress)
        return progress

    def correctness(self, spec: EvalSpec, rng: np.random.Generator) -> Score:
        return self.current.correctness(spec, rng)

    def last_correctness(self, spec: EvalSpec, rng: np.random.Generator) -> Score | None:
        return self.current.last_correctness(spec, rng)

    def policy(self) -> Policy:
        return self.current.policy()

    def rules(self) -> Sequence[Rule] | None:
        return self.current.rules()

    def rule_count(self) -> int | None:
        return self.current.rule_count()

    def experience(self) -> int:
        return self.current.experience() or 0

    def work(self, steps: int) -> float:
        return self.current.work(steps)

    def notes(self) -> list[str]:
        return [*self._changes, *self.current.notes()]

    def learnt_map(self, pomdp: POMDP) -> LearntMap:
        if not self.current.has_map:
            raise MazeError(f"there is no map to draw: {self._changes[-1]}")
        return self.current.learnt_map(pomdp)
