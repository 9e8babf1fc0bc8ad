"""A user's plain Python agent, as a learner."""

import traceback
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from functools import cached_property
from typing import Any, Final, TypeVar

import numpy as np

from mass.errors import MazeError, brief
from mass.kernels.arrays import Flags
from mass.learners.core.learner import KnowledgeTest, Learner, Rule
from mass.learners.core.trials import Hook, Progress, Schedule, Transition, always, trial_loop
from mass.learners.scoring.callables import Policy
from mass.learners.scoring.compiled import EvalSpec, Score
from mass.learners.scoring.precision import rough_score
from mass.learners.scoring.python import Measurement, PolicyAgent
from mass.learners.scoring.walks import checked_action, generator_states
from mass.learners.user.classes import takes_truncated
from mass.learners.user.copies import (
    CopiedPolicy,
    attributes_of,
    copy_of,
    silence_crashes,
    survives_copying,
)
from mass.learners.user.draws import Draws
from mass.learners.user.frozen import Layout, score_copy
from mass.learners.user.misplaced import MemoryWatch
from mass.pomdp.model import Percept
from mass.pomdp.sampling import EnvState, Outcome, PythonEnv, Simulator
from mass.utils import forking, processes
from mass.utils.fingerprints import fingerprint
from mass.utils.generators import GENERATORS

Value = TypeVar("Value")
Measure = Callable[[Any, Iterable[object]], Value]  # of an agent, and the objects that it holds

SHARED_RANDOMNESS: Final = (
    "draws from the random module or numpy.random, so the seed does not fix its results; "
    "use the rng that it is given"
)
CHANGED_BY_MEASURING: Final = (
    "measuring changes it, so its results may depend on --every; see that acting, rules() and "
    "knows() change nothing that it shares with a copy, such as a lambda's self"
)
MEMORY_IN_LEARN: Final = (
    "keeps its memory of the trial in learn, which is not called while it is measured, so its "
    "score is that of an agent without it; update that memory in act, or give it a frozen_policy"
)
WARNINGS: Final = CHANGED_BY_MEASURING, MEMORY_IN_LEARN

_ROUGH_EFFORT: Final = 0.03  # of listing, for a point of the learning curve
_STEP_WORK: Final = 10  # of a simple agent in Python
_RETRY_GAP: Final = 8  # checkpoints, after its memory could not be listed


class PlainLearner(Learner):
    """It is measured by its own `frozen_policy`, or else on a copy that never learns.

    The copy is a deep one. An agent that cannot be copied so is measured in a fork of the process.
    """

    def __init__(
        self, kind: Hook, actions: int, rng: np.random.Generator, settings: dict[str, Any]
    ) -> None:
        self._global_states = generator_states()
        self.agent = kind(actions, rng, **settings)
        self._actions = actions
        self._rng = rng
        self._takes_truncated = takes_truncated(self.agent.learn)
        self._has_policy = hasattr(kind, "frozen_policy")
        self._hears_of_end = hasattr(kind, "end_trial")
        self._watch = MemoryWatch(self.agent, rng, self._teach)
        self._layout = Layout()
        self._rough: Measurement | None = None
        self._checkpoints = 0
        self._was_changed = False

    def train(self, env: EnvState | PythonEnv, schedule: Schedule) -> Progress:
        stepped = Simulator(env, self._rng) if isinstance(env, EnvState) else env
        loop = trial_loop(_reset, _advance, always, always, self._act, self._learn)
        return loop(stepped, self.agent, None, schedule, Progress(), None)

    @contextmanager
    def being_measured(self) -> Iterator[None]:
        """Its generator is watched at every checkpoint, and the rest at the 1st, 2nd, 4th, 8th…"""
        self._checkpoints += 1
        in_full = self._checkpoints.bit_count() == 1 and not self._was_changed

        def state() -> object:
            return self._rng.bit_generator.state, in_full and fingerprint(self.agent)

        before = state()
        yield
        self._was_changed |= state() != before

    def correctness(self, spec: EvalSpec, rng: np.random.Generator) -> Score:
        if not (self._rough and self._rough.spec is spec and self._rough.rng is rng):
            self._rough = Measurement(spec, rng, _ROUGH_EFFORT, rough_score)
        if self._checkpoints % _RETRY_GAP == 0:
            self._layout = self._layout._replace(can_be_listed=True)
        return self._score(self._rough)

    def last_correctness(
        self, spec: EvalSpec, rng: np.random.Generator, effort: float = 1
    ) -> Score:
        self._layout = Layout()
        return self._score(Measurement(spec, rng, effort))

    def _score(self, measurement: Measurement) -> Score:
        rng = measurement.rng
        draws = Draws(rng.bit_generator)

        def of_policy(agent: Any, parts: Iterable[object]) -> Score:
            policy = agent.frozen_policy()
            walked = measurement.walker.exact(PolicyAgent(policy, self._actions, rng), parts)
            return walked or measurement.of_policy(policy)

        def of_copy(agent: Any, parts: Iterable[object]) -> Score | Layout:
            for name, value in attributes_of(agent).items():
                if value is self._rng:  # The agent itself, in a fork.
                    object.__setattr__(agent, name, draws)
            generators = [each for each in (self._rng, *parts) if isinstance(each, GENERATORS)]
            return score_copy(agent, generators, draws, self._layout, measurement)

        if self._has_policy:
            return self._frozen(of_policy, rng)
        while isinstance(outcome := self._frozen(of_copy, draws), Layout):
            self._layout = outcome
        return outcome

    def policy(self) -> Policy:
        if self._has_policy:
            own: Policy = self.agent.frozen_policy()
            return own
        if not self._is_copyable:
            raise MazeError("cannot be copied, so to be a policy it needs a frozen_policy method")
        return CopiedPolicy(self.agent, self._rng, self.last_correctness)

    def rules(self) -> Sequence[Rule] | None:
        if not hasattr(self.agent, "rules"):
            return None
        return [{"rule": str(rule)} for rule in self._own_rules()]

    def rule_count(self) -> int | None:
        return len(self._own_rules()) if hasattr(self.agent, "rules") else None

    def knows(self, test: KnowledgeTest) -> Flags | None:
        if not hasattr(self.agent, "knows"):
            return None
        percepts = [*map(tuple, test.percepts.tolist())]
        moves = np.column_stack([test.before, test.action, test.after]).tolist()

        def ask(agent: Any, _: object) -> Flags:
            answers = [agent.knows(percepts[p], action, percepts[n]) for p, action, n in moves]
            for answer in answers:
                if isinstance(answer, str | bytes):
                    raise MazeError(f"knows must return True or False, not {brief(answer)}")
            return np.array(answers, bool)

        twin = np.random.default_rng(0)
        twin.bit_generator.state = self._rng.bit_generator.state
        return self._frozen(ask, twin)

    def work(self, steps: int) -> float:
        return steps * _STEP_WORK

    def notes(self) -> list[str]:
        found = {
            SHARED_RANDOMNESS: generator_states() != self._global_states,
            CHANGED_BY_MEASURING: self._was_changed,
            MEMORY_IN_LEARN: self._remembers_in_learn(),
        }
        return [note for note, applies in found.items() if applies]

    def _remembers_in_learn(self) -> bool:
        """It is tried in a fork where there can be one, since `learn` may change what is shared."""
        is_frozen_as_a_copy = self._rough and not self._has_policy
        if not (is_frozen_as_a_copy and (places := self._watch.suspects())):
            return False

        def attempt() -> bool:
            try:
                return self._watch.is_at_fault(places)
            except Exception:  # The copy was put in a state that the agent does not expect.
                return False

        def in_fork() -> bool:
            silence_crashes()
            return attempt()

        return processes.in_fork(in_fork) is True if forking.can_fork() else attempt()

    def _frozen(self, measure: Measure[Value], rng: np.random.Generator) -> Value:
        """Take a measure of an agent that draws from `rng` in place of its own generator."""
        if self._has_policy:
            return self._in_place(measure, rng)
        if self._is_copyable or not forking.can_fork():
            memo: dict[int, Any] = {id(self._rng): rng}
            try:
                copied = copy_of(self.agent, memo)
            except Exception as error:
                if not forking.can_fork():
                    cause = f"copy.deepcopy fails on it ({error}); give it a frozen_policy method"
                    raise MazeError(cause) from error
            else:
                return measure(copied, memo.values())
        return self._in_fork(measure, rng)

    @cached_property
    def _is_copyable(self) -> bool:
        return survives_copying(self.agent)

    def _in_place(self, measure: Measure[Value], rng: np.random.Generator) -> Value:
        own = self._rng.bit_generator
        kept = self._rng.bit_generator.state
        own.state = rng.bit_generator.jumped().state  # type: ignore[attr-defined]
        try:
            attributes = attributes_of(self.agent).values()
            return measure(self.agent, [rng, self._rng, *attributes])
        finally:
            own.state = kept
            rng.random()  # So that the next measure draws other numbers.

    def _in_fork(self, measure: Measure[Value], rng: np.random.Generator) -> Value:
        from threadpoolctl import ThreadpoolController

        # OpenMP's limit belongs to a thread, so the fork would lose one that the agent has set.
        openmp = ThreadpoolController().select(user_api="openmp")
        limits = openmp.info()

        def work() -> tuple[Value, Any]:
            openmp.limit(limits=limits)
            try:
                return self._in_place(measure, rng), rng.bit_generator.state
            except MazeError:
                raise
            except BaseException as error:
                raise MazeError(traceback.format_exception_only(error)[0].strip()) from None

        outcome = processes.in_fork(work)
        if isinstance(outcome, processes.Died):
            raise MazeError(f"the process that was measuring it {outcome.cause}")
        value, rng.bit_generator.state = outcome
        return value

    def _own_rules(self) -> list[object]:
        rules = self.agent.rules
        rules = rules() if callable(rules) else rules
        if not isinstance(rules, Iterable):
            raise MazeError(f"rules must give the rules themselves, to be listed, not {rules!r}")
        return list(rules)

    def _act(
        self, agent: Any, _: None, percept: Percept, first: bool, explore: bool, rng: None
    ) -> int:
        if first:
            if hasattr(agent, "start"):
                agent.start()
            self._watch.start()
        return checked_action(agent.act(percept, explore), self._actions)

    def _learn(self, agent: Any, _: None, made: Transition, rng: None) -> None:
        self._watch.learn(made)
        if self._hears_of_end and (made.terminated or made.truncated):
            agent.end_trial(made.terminated, made.truncated)

    def _teach(self, agent: Any, made: Transition) -> None:
        if self._takes_truncated:
            agent.learn(*made[:5], truncated=made.truncated)
        else:
            agent.learn(*made[:5])


def _reset(env: PythonEnv, _: None, trial: int, rng: None) -> Percept:
    return env.reset(trial)


def _advance(env: PythonEnv, _: None, action: int, rng: None) -> Outcome:
    return env.step(action)
