"""Whether a subject fails on a maze: first a glance, and then a test on fresh runs."""

import gc
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import partial
from math import comb, inf
from typing import Any, Final

from mass.counterexamples.subjects import Outcome, Subject
from mass.experiments.protocol import Resources
from mass.experiments.results import Run
from mass.experiments.run import TOLERANCE
from mass.experiments.tasks import Task, task_of
from mass.learners.user.sources import with_importer
from mass.maze.maze import Maze
from mass.problem.conditions import Conditions
from mass.problem.problem import MazeProblem
from mass.utils.parallel import in_order
from mass.utils.processes import Children, Died, Request

Glance = Sequence[tuple[int, int]]  # so many runs, of which so many must fail for more to be made

RISK: Final = 0.01  # the most chance that a search confirms any maze that fails in half its runs
_LOOKS: Final = (10, 20, 40, 80)  # the fresh runs after which a confirmation may end
_HOPELESS: Final = 0.6  # a share of failures with which the last look would hardly confirm it
_FIRST_GLANCE: Final = 1_000_000  # the number of a glance's first run. Fresh runs count from 0.
_ERRORS_APART: Final = 3  # by which a sampled c must be above the limit
_DEATH_WORK: Final = 1_000_000  # of a run whose process ends, so that another must start
# The work of finding φ*, in the units of `Learner.work`: for a maze, and for each of its cells.
_TASK_WORK: Final = 3000
_CELL_WORK: Final = 200
_SEARCHED_CELL_WORK: Final = {"effector_noise": 4000, "cap": 8000, "detector_noise": 70_000}


@dataclass
class Case:
    """A maze, and the runs that were made on it."""

    maze: Maze
    task: Task
    limit: float | None  # A run with more steps fails. None if φ* has no upper bound.
    glimpsed: list[Run] = field(default_factory=list)
    fresh: list[Run] = field(default_factory=list)
    work: float = 0  # of those runs

    def fails(self, run: Run) -> bool:
        """A run that raised or was stopped counts as one whose walks never arrive."""
        steps = self.task.problem.objective.cap if run.correctness is None else run.correctness
        least = steps - _ERRORS_APART * (run.correctness_error or 0)
        return self.limit is not None and least > self.limit + TOLERANCE

    def failures(self, runs: Sequence[Run]) -> int:
        return sum(map(self.fails, runs))


class Judge:
    """It keeps every run, and counts the work. Close it to end its processes.

    Attributes:
        most_work: Beyond this, a confirmation gets only its first look.
        unconfirmed: The mazes that passed a glance, and no more.
        cut_short: How often the work ran out before a maze was decided.
    """

    def __init__(
        self, subject: Subject, conditions: Conditions, tolerance: float, resources: Resources
    ) -> None:
        if subject.is_built_in:
            resources.refuse(["time_limit"], "applies only to your own agent or policy")
        self.cases: dict[Maze, Case] = {}
        self.work = 0.0
        self.most_work = inf
        self.cut_short = 0
        self._subject = subject
        self._conditions = conditions
        self._tolerance = tolerance
        self._resources = resources
        self._children = Children(resources.jobs)
        self._prepare = with_importer(subject.importer(), partial(_asking, subject), subject.name)
        self.unconfirmed = 0

    def close(self) -> None:
        self._children.close()

    def first_failure(self, mazes: Sequence[Maze], glance: Glance) -> Case | None:
        """The first of these mazes that passes the glance, and is then confirmed."""
        cases = [each for each in self._cases_of(mazes) if each.limit and not each.fresh]
        for runs, failures in ((1, 1),) if self._subject.is_fixed else glance:
            self._fill([(each, each.glimpsed) for each in cases], runs, _FIRST_GLANCE)
            cases = [each for each in cases if each.failures(each.glimpsed[:runs]) >= failures]
        for case in cases:
            if self._confirms(case):
                return case
            if self.work > self.most_work:
                self.cut_short += 1
                break
        return None

    def ask(self, calls: Sequence[Callable[[Subject], Any]]) -> list[Any]:
        """What each gives for the subject, or how its process `Died`."""
        subject = self._subject
        if subject.is_built_in and self._resources.jobs == 1:
            return [call(subject) for call in calls]
        seconds = self._resources.time_limit
        is_isolated = subject.needs_isolation
        requests = (
            Request(self._prepare, item, seconds, is_isolated, may_fork=not is_isolated)
            for item in enumerate(calls)
        )
        answers = {place: answer for (place, _), answer in self._children.outcomes(requests)}
        return [answers[place] for place in range(len(calls))]

    def _confirms(self, case: Case) -> bool:
        """By a sign test on fresh runs, which may end at any of a few looks.

        Each maze that is not confirmed makes the test stricter for the rest. The levels sum to
        `RISK`, so a long search does not get more chances to be fooled.
        """
        if self._subject.is_fixed:
            self._fill([(case, case.fresh)], 1, 0)
            return case.fails(case.fresh[0])
        tests = self.unconfirmed + 1
        level = RISK / (tests * (tests + 1)) / len(_LOOKS)
        for runs in _LOOKS:
            a_run = case.work / (len(case.glimpsed) + len(case.fresh))
            if case.fresh and self.work + a_run * (runs - len(case.fresh)) > self.most_work:
                self.cut_short += 1
                break
            self._fill([(case, case.fresh)], runs, 0)
            failures = case.failures(case.fresh)
            if sum(comb(runs, more) for more in range(failures, runs + 1)) <= level * 2**runs:
                return True
            if failures <= _HOPELESS * runs:
                break
        self.unconfirmed += 1
        return False

    def _cases_of(self, mazes: Sequence[Maze]) -> list[Case]:
        distinct = list(dict.fromkeys(mazes))
        new = [maze for maze in distinct if maze not in self.cases]
        for case in list(in_order(self._new_case, new, self._resources.jobs)):
            self.cases[case.maze] = case
            self.work += self._work_of(case.task)
            if len(self.cases) == 1:
                self._subject.compile(case.task)
        return [self.cases[maze] for maze in distinct]

    def _new_case(self, maze: Maze) -> Case:
        """Where φ* has only bounds, the limit rests on the upper, which some plan reaches."""
        task = task_of(MazeProblem(maze, self._conditions))
        bounds = task.facts.phi_star_bounds
        return Case(maze, task, (1 + self._tolerance) * bounds[1] if bounds else None)

    def _work_of(self, task: Task) -> float:
        assert task.model
        chosen = self._conditions.changed()
        searched = (work for name, work in _SEARCHED_CELL_WORK.items() if name in chosen)
        return _TASK_WORK + task.model.nonterminal * max(searched, default=_CELL_WORK)

    def _fill(self, wanted: Sequence[tuple[Case, list[Run]]], runs: int, first: int) -> None:
        """Make runs until each of these lists has so many, numbered from `first`."""
        jobs = [(case, kept, first + n) for case, kept in wanted for n in range(len(kept), runs)]
        calls = [partial(_outcome, case.task, number) for case, _, number in jobs]
        for (case, kept, number), answer in zip(jobs, self.ask(calls), strict=True):
            if isinstance(answer, Died):
                answer = Outcome(Run(run=number, error=f"its process {answer.cause}"), _DEATH_WORK)
            kept.append(answer.run)
            case.work += answer.work
            self.work += answer.work


def _asking(subject: Subject, item: tuple[int, Callable[[Subject], Any]]) -> Callable[[], Any]:
    _, call = item
    return partial(call, subject)


def _outcome(task: Task, number: int, subject: Subject) -> Outcome:
    outcome = subject.outcome(task, number)
    gc.collect(1)  # A policy may hold large arrays in a cycle, as the expert does.
    return outcome
