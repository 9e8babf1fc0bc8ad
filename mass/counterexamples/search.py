"""`mass.counterexample`: find a maze on which a learner fails, and shrink it.

Small mazes are tried first. A failure is shrunk by closing cells, and the search then goes on for
a while among smaller mazes, since closing cells cannot reach them all.
"""

from collections import Counter
from collections.abc import Callable, Iterable, Mapping
from contextlib import closing
from dataclasses import replace
from functools import partial
from itertools import islice
from math import inf
from typing import Any, Final

from mass.counterexamples.candidates import Candidates, empty_cells
from mass.counterexamples.counterexample import Counterexample
from mass.counterexamples.judge import Case, Glance, Judge
from mass.counterexamples.options import SEARCHING, Failing
from mass.counterexamples.subjects import Subject, subject_of
from mass.counterexamples.walk import failing_walk
from mass.defaults import MAZE_TYPES
from mass.errors import MazeError
from mass.experiments.experiment import warn_of_faults
from mass.experiments.protocol import Protocol, Resources
from mass.experiments.results import summarise
from mass.generation.options import ORDERING
from mass.maze.maze import Maze
from mass.problem.conditions import MAZE_RULES, Conditions
from mass.training.trace import Trace
from mass.utils.options import Keywords, takes
from mass.utils.progress import progress

_WORK: Final = 100_000_000  # at effort 1, in the units of `Learner.work`
_PATIENCE: Final = 0.1  # the share of that which is spent, after each find, on smaller mazes
_OVERRUN: Final = 2  # A find is confirmed and shrunk for up to so many times the budget.
_AT_ONCE: Final = 4  # mazes. It is fixed, so that the search does not depend on the cores.
_AT_A_NEW_MAZE: Final[Glance] = ((1, 1), (3, 2))
_AT_A_CLOSURE: Final[Glance] = ((2, 1), (4, 2))  # To overlook one here leaves a cell too many.


@takes(*SEARCHING)
def counterexample(
    agent: str | type | Callable[..., Any],
    *,
    settings: Mapping[str, Any] | None = None,
    **options: Any,
) -> Counterexample:
    """Search for a small maze on which a learner or a policy fails. Returns a `Counterexample`.

    To fail is to end more than 10% above φ* in most runs. The keys of an order, such as `type` or
    `size`, bound the search.

    Args:
        agent: A built-in name, a class or "module:Class". Or a policy, or a function that takes a
            maze and gives one, as `mass.expert` does.
        settings: A dict of settings for a learner.
        **options: Listed here by `takes`.

    >>> found = counterexample("acs2", effort=0.01)
    >>> found.empty_cells <= 6, found.failed_runs == found.runs
    (True, True)
    """
    found = Search(subject_of(agent, settings, Protocol.among(options)), options).conduct()
    warn_of_faults([found.result] if found.result else [])
    return found


class Search:
    """Making one checks the options, and does no work."""

    def __init__(self, subject: Subject, options: Keywords) -> None:
        self._subject = subject
        self._failing = Failing.among(options)
        self._budget = self._failing.effort * _WORK
        self._seed = Protocol.among(options).seed
        self._chosen = Conditions.among(options)
        ordered = {name: options.get(name) for name in (*ORDERING, *MAZE_RULES)}
        self._candidates = Candidates(ordered, self._seed)
        others = Conditions.among({k: v for k, v in options.items() if k not in MAZE_RULES})
        self._judge = Judge(subject, others, self._failing.tolerance, Resources.among(options))
        self._judge.most_work = _OVERRUN * max(self._budget, _WORK)
        self._best: Case | None = None
        self._is_minimal = False
        self._is_exhausted = False

    def conduct(self) -> Counterexample:
        with closing(self._judge), progress("Searching", self._budget) as self._show:
            limit = self._budget
            while found := self._next_failure(limit):
                self._shrink(found)
                limit = min(self._budget, self._work + _PATIENCE * self._budget)
            if not self._judge.cases:
                raise MazeError("the generator found no maze that meets the order")
            return self._report()

    @property
    def _work(self) -> float:
        return self._judge.work + self._candidates.work

    def _next_failure(self, limit: float) -> Case | None:
        """Among mazes that are smaller than the best so far."""
        best = self._best
        if best and self._work >= limit:
            return None
        batch: list[Maze] = []
        for maze in self._candidates.ascending(empty_cells(best.maze) if best else inf):
            batch += filter(None, [maze, self._candidates.nearby(best.maze) if best else None])
            has_tried = batch or self._judge.cases  # However low the effort, it tries something.
            is_spent = self._work >= (limit if has_tried else max(limit, _WORK))
            if len(batch) >= _AT_ONCE or is_spent:
                found = self._first_failure(batch, _AT_A_NEW_MAZE)
                if found or is_spent:
                    return found
                batch = []
        self._is_exhausted = not best
        return self._first_failure(batch, _AT_A_NEW_MAZE)

    def _shrink(self, found: Case) -> None:
        """Close one cell after another, for as long as the failure stays."""
        self._best = found
        self._is_minimal = False
        judge = self._judge
        closures = self._candidates.closures(found.maze)
        cut_before = judge.cut_short
        while batch := list(islice(closures, _AT_ONCE)):
            if judge.work >= judge.most_work:
                return
            if smaller := self._first_failure(batch, _AT_A_CLOSURE):
                self._best = smaller
                closures = self._candidates.closures(smaller.maze)
                cut_before = judge.cut_short
        self._is_minimal = judge.cut_short == cut_before

    def _first_failure(self, mazes: Iterable[Maze], glance: Glance) -> Case | None:
        found = self._judge.first_failure(sorted(mazes, key=empty_cells), glance)
        self._show(self._work)
        return found

    def _report(self) -> Counterexample:
        cases = list(self._judge.cases.values())
        sizes = [empty_cells(each.maze) for each in cases]
        types = Counter(each.task.facts.aliasing_type for each in cases)
        best = self._best
        configuration = self._subject.configuration((best or cases[0]).task)
        tried = Counterexample(
            agent=self._subject.name,
            tolerance=self._failing.tolerance,
            mazes_tried=len(cases),
            runs_made=sum(len(each.glimpsed) + len(each.fresh) for each in cases),
            empty_cells_tried=(min(sizes), max(sizes)),
            types_tried={kind: types[kind] for kind in MAZE_TYPES if types[kind]},
            mazes_not_judged=sum(each.limit is None for each in cases),
            mazes_not_confirmed=self._judge.unconfirmed,
            exhausted=self._is_exhausted,
            conditions=self._chosen.changed(),
            trials=configuration.trials + configuration.final_trials,
            shortfall=configuration.shortfall,
        )
        if not best:
            return tried
        return replace(
            tried,
            maze=best.maze,
            empty_cells=empty_cells(best.maze),
            runs=len(best.fresh),
            failed_runs=best.failures(best.fresh),
            minimal=self._is_minimal,
            result=summarise(configuration, best.fresh),
            trace=self._trace(best),
        )

    def _trace(self, case: Case) -> Trace | None:
        """Of the first fresh run that failed, and came to its end."""
        for run in case.fresh:
            if run.error is None and case.fails(run):
                [walk] = self._judge.ask([partial(failing_walk, case.task, run, self._seed)])
                return walk if isinstance(walk, Trace) else None
        return None
