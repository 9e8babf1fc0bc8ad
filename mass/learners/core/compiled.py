"""What the built-in learners share: their steps go into the trial loop and the scorer."""

from abc import abstractmethod
from typing import Any

import numpy as np

from mass.errors import check_range
from mass.kernels.compiling import kernel
from mass.learners.core.frozen import CompiledPolicy, chooser
from mass.learners.core.learner import Learner
from mass.learners.core.percepts import (
    FAILURE,
    GOAL,
    PerceptTable,
    has_room,
    new_percept_table,
    number_of,
    with_room,
)
from mass.learners.core.trials import (
    Hook,
    Progress,
    Schedule,
    advance_pomdp,
    always,
    reset_pomdp,
    trial_loop,
)
from mass.learners.scoring.callables import Policy
from mass.learners.scoring.compiled import WALKS, EvalSpec, Score, Scorer, sampled_starts
from mass.learners.scoring.markov_chain import keep_memory
from mass.learners.scoring.precision import close_score
from mass.pomdp.model import Spaces
from mass.pomdp.sampling import EnvState, PythonEnv


class Kernels:
    """A learner's kernels, made from its steps. `agent` is its arrays, and `percepts` its table.

    Args:
        act: (agent, percepts, percept, first, explore, rng) → the action. `first` begins a trial.
        learn: (agent, percepts, transition, rng).
        action_probabilities: With `next_memory`, the frozen policy; see `markov_chain.py`.
        is_ready: (agent) → whether it can take another step without `prepare`.
    """

    def __init__(
        self,
        act: Hook,
        learn: Hook,
        action_probabilities: Hook,
        next_memory: Hook = keep_memory,
        is_ready: Hook = always,
    ) -> None:
        hooks = reset_pomdp, advance_pomdp, has_room, is_ready, act, learn
        self.is_ready = is_ready
        self.train_in_pomdp = kernel(trial_loop(*hooks), *hooks)
        self.train_from_python = trial_loop(
            _reset, _advance, has_room, is_ready, kernel(act), kernel(learn)
        )
        frozen = action_probabilities, next_memory
        self.scorer = Scorer(*frozen)
        self.choose = kernel(chooser(*frozen), *frozen)


class CompiledLearner(Learner):
    """Kernels cannot allocate, so they return when `is_ready` fails, for `prepare` to make room.

    A subclass takes its settings as keywords, and keeps all that its steps work on in `arrays`.
    """

    kernels: Kernels
    arrays: Any
    cause_to_stop = ""  # set by a learner in a `Succession`, when it gives up
    # Whether its `next_memory` reads the percept that `action_probabilities` was last given.
    compares_percepts = False

    def __init__(self, spaces: Spaces, rng: np.random.Generator) -> None:
        self.spaces = spaces
        self.percepts = new_percept_table(spaces)
        self.rng = rng

    @abstractmethod
    def prepare(self, percepts: int) -> None:
        """Make the arrays ready for another step, with room for so many percepts."""

    def most_choices(self) -> int:
        """How many (action, next memory) pairs its frozen policy may list at once."""
        return len(self.spaces.actions)

    def train(self, env: EnvState | PythonEnv, schedule: Schedule) -> Progress:
        return self.resume(env, schedule, Progress())

    def resume(self, env: EnvState | PythonEnv, schedule: Schedule, progress: Progress) -> Progress:
        """Go on until the trials are over, or it has cause to stop."""
        kernels = self.kernels
        loop = kernels.train_in_pomdp if isinstance(env, EnvState) else kernels.train_from_python
        self.get_ready()
        while not self.cause_to_stop:
            progress = loop(env, self.arrays, self.percepts, schedule, progress, self.rng)
            self.get_ready()
            if progress.trial == schedule.trials:
                break
        return progress

    def get_ready(self) -> None:
        self.percepts = with_room(self.percepts)
        self.prepare(len(self.percepts.symbols))

    def correctness(self, spec: EvalSpec, rng: np.random.Generator) -> Score:
        return self._score(spec, rng)

    def last_correctness(self, spec: EvalSpec, rng: np.random.Generator) -> Score | None:
        """A closer score for the end of a run, in place of a sampled one, or None to keep that.

        Without detector noise, only a vast maze is sampled, and there more walks would take long.
        """
        return self.close_score(spec, rng) if spec.pomdp.detector_noise else None

    def close_score(self, spec: EvalSpec, rng: np.random.Generator, effort: float = 1) -> Score:
        """Exact, or else sampled to 0.5%."""

        def batch() -> tuple[Score, float]:
            score = self._score(spec, rng)
            walks = 0 if score.error is None else len(sampled_starts(spec, WALKS, rng))
            return score, walks * (spec.cap if spec.by_reward else score.mean)

        return close_score(batch, spec, effort)

    def _score(self, spec: EvalSpec, rng: np.random.Generator) -> Score:
        return self.kernels.scorer.score(spec, self.arrays, self.percepts, self.most_choices(), rng)

    def policy(self) -> Policy:
        return CompiledPolicy(self)

    def percept_text(self, percept: int) -> str:
        ends = {GOAL: "food" if self.spaces.ahead else "goal", FAILURE: "failure"}
        return ends.get(percept) or self.spaces.text(self.percepts.symbols[percept].tolist())


class EpsilonGreedy(CompiledLearner):
    """A learner whose explore trials act at random with probability `arrays.params.epsilon`.

    Unless that is given, it is 1 where exploit trials supply the greedy actions, and else 0.5.
    """

    epsilon: float | None = None

    def train(self, env: EnvState | PythonEnv, schedule: Schedule) -> Progress:
        usual = 1.0 if schedule.exploit_cap else 0.5
        self.arrays.params.epsilon = usual if self.epsilon is None else self.epsilon
        return super().train(env, schedule)

    def set_epsilon(self, epsilon: float | None) -> None:
        if epsilon is not None:
            check_range(0, 1, epsilon=epsilon)
        self.epsilon = epsilon


def _reset(env: PythonEnv, percepts: PerceptTable, trial: int, _: object) -> int:
    return number_of(percepts, env.reset(trial))


def _advance(env: PythonEnv, percepts: PerceptTable, action: int, _: object) -> tuple[Any, ...]:
    percept, *others = env.step(action)
    return number_of(percepts, percept), *others
