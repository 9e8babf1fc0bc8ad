"""What is put to the test, a learner or a policy, and how one run of it is made on a maze."""

import traceback
from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import replace
from typing import Any, Final, NamedTuple

from mass.controller.controller import Controller
from mass.errors import MazeError, brief
from mass.experiments.design import Design
from mass.experiments.experiment import configuration_of
from mass.experiments.policies import PolicySource, policy_source
from mass.experiments.protocol import Protocol
from mass.experiments.results import Configuration, Run
from mass.experiments.run import attempt, attempt_with_learner, measures_in
from mass.experiments.tasks import Task
from mass.learners.agent import EXPERT, Agent, is_expert
from mass.learners.scoring.callables import LearnersPolicy, Policy, check_policy
from mass.learners.scoring.controllers import check_fit
from mass.learners.scoring.python import score_policy
from mass.learners.user.sources import Importer
from mass.problem.problem import MazeProblem
from mass.solvers.expert import expert
from mass.training.train import Trained
from mass.utils.importing import import_named
from mass.utils.seeding import Use, stream
from mass.utils.settings import base_name

# Beside that of the learner itself, and in the units of `Learner.work`.
_RUN_WORK: Final = 3000
_PYTHON_RUN_WORK: Final = 25_000  # with a process to start, or a policy to check
_CALL_WORK: Final = 40  # of a policy, with its share of the scoring
_SCORING_EFFORT: Final = 0.05  # A sample of a policy's walks then errs by about 2%.


class Outcome(NamedTuple):
    run: Run
    work: float


class Subject(ABC):
    name: str
    is_fixed: bool = False  # whether it is the same in every run
    is_built_in: bool = False
    needs_isolation: bool = False  # whether each run must have a process to itself

    @abstractmethod
    def outcome(self, task: Task, number: int) -> Outcome: ...

    @abstractmethod
    def policy(self, task: Task, number: int) -> Policy:
        """How it acts at the end of that run."""

    @abstractmethod
    def configuration(self, task: Task) -> Configuration: ...

    def compile(self, task: Task) -> None:
        """Once, here: not in every worker, and not within a run's time limit."""
        assert task.spec
        uniform = [1 / task.spec.pomdp.actions] * task.spec.pomdp.actions
        rng = stream(0, Use.MEASURING)
        score_policy(
            lambda percept, last_action, memory: (uniform, None), task.spec, rng, _SCORING_EFFORT
        )

    def importer(self) -> Importer | None:
        """What another process needs first, so as to have the user's code."""
        return None


class LearnerSubject(Subject):
    def __init__(self, agent: Agent, protocol: Protocol) -> None:
        self.name = agent.name
        self.is_built_in = agent.built_in
        self.needs_isolation = not agent.built_in
        self._agent = agent
        self._protocol = protocol

    def outcome(self, task: Task, number: int) -> Outcome:
        protocol = self._protocol.measured_at_ends(self._agent, task)
        learner, run = attempt_with_learner(task, self._agent, protocol, number)
        work = learner.work(run.steps or 0) if learner else 0
        work += _RUN_WORK if self.is_built_in else _PYTHON_RUN_WORK
        return Outcome(replace(run, curve={}, exploit_steps=()), work)

    def policy(self, task: Task, number: int) -> Policy:
        protocol = self._protocol.measured_at_ends(self._agent, task)
        return Trained(task, self._agent, protocol, number).policy

    def configuration(self, task: Task) -> Configuration:
        return configuration_of(task, self._agent, self._protocol)

    def compile(self, task: Task) -> None:
        if self.is_built_in:
            attempt(task, self._agent, Protocol(trials=1), 0)
        else:
            super().compile(task)

    def importer(self) -> Importer | None:
        return Importer(self._agent.code) if self._agent.code else None


class PolicySubject(Subject):
    """A run is one score. A function that gives policies is asked anew for each."""

    def __init__(self, source: PolicySource, seed: int) -> None:
        self.name = source.name
        self.is_fixed = not source.gives_policies
        self._source = source
        self._seed = seed

    def outcome(self, task: Task, number: int) -> Outcome:
        assert task.spec
        rng = stream(self._seed, Use.MEASURING, task.stream, number)
        calls = 0
        try:
            policy = self.policy(task, number)

            def counting(percept: Any, last_action: int | None, memory: Any) -> tuple[Any, Any]:
                nonlocal calls
                calls += 1
                return policy(percept, last_action, memory)

            is_compiled = isinstance(policy, Controller | LearnersPolicy)
            score = score_policy(
                policy if is_compiled else counting, task.spec, rng, _SCORING_EFFORT
            )
            measures: dict[str, Any] = measures_in(score, task)
        except BaseException:  # `sys.exit` too. Ctrl-C does not reach this process.
            measures = {"error": traceback.format_exc()}
        return Outcome(
            Run(run=number, seed=self._seed, **measures), _PYTHON_RUN_WORK + calls * _CALL_WORK
        )

    def policy(self, task: Task, number: int) -> Policy:
        problem = MazeProblem.required(task.problem, "a counterexample is a maze")
        policy = self._source.policy_for(problem.maze, problem.conditions)
        check_policy(policy)
        if isinstance(policy, Controller):
            check_fit(policy, problem)
        return policy

    def configuration(self, task: Task) -> Configuration:
        facts = vars(task.facts)
        return Configuration(agent=self.name, seed=self._seed, trials=0, settings={}, **facts)


def policy_in(given: Any) -> PolicySource | None:
    """The policy that this is or names, or None if it is a learner."""
    if isinstance(given, str):
        if is_expert(given):
            return PolicySource(EXPERT, expert)
        name = base_name(given)
        if ":" not in name or isinstance(import_named(name, callable, "class or function"), type):
            return None
    elif isinstance(given, type | Agent) or not callable(given):
        return None
    return policy_source(given)


def subject_of(given: Any, settings: Mapping[str, Any] | None, protocol: Protocol) -> Subject:
    """`given` may be a `PolicySource`, or anything that `mass.counterexample` takes."""
    if source := given if isinstance(given, PolicySource) else policy_in(given):
        protocol.refuse(
            Protocol.without("seed"), "does not apply to a policy, which is not trained"
        )
        if settings:
            raise MazeError("--set does not apply to a policy, which has no settings")
        return PolicySubject(source, protocol.seed)
    if not isinstance(given, str | type | Agent) and not hasattr(given, "act"):
        raise MazeError(f"give one learner or one policy, not {brief(given)}")
    [agent] = Design((), [given], settings).agents
    return LearnerSubject(agent, protocol)
