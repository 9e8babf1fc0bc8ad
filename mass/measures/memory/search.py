"""The fewest internal states and the shortest window: to arrive, and to be optimal.

Where it is enough to keep to some options, a SAT solver decides each size. Otherwise costs decide,
by local search and by branch and bound.
"""

from collections.abc import Callable, Iterable
from contextlib import suppress
from functools import cached_property, partial
from graphlib import CycleError
from itertools import takewhile
from math import inf
from typing import Final, NamedTuple

from mass.learners.scoring.compiled import Score
from mass.measures.memory.task import MemoryTask
from mass.problem.problem import GoalProblem
from mass.solvers.controllers.branch_and_bound import PRECISION
from mass.solvers.controllers.conflicts import conflicting_sets
from mass.solvers.controllers.curve import (
    MOST_STATES,
    Point,
    WindowSearch,
    best_by_size,
    gains_little,
    proven,
)
from mass.solvers.controllers.forgetting import defeats_every_window
from mass.solvers.controllers.needed import (
    IMPOSSIBLE,
    Attempt,
    Needed,
    controller_of_size,
    narrowed,
)
from mass.solvers.controllers.options import Options, UndecidedError, without_twins
from mass.solvers.controllers.table import ControllerTable, size_of, tidied
from mass.solvers.controllers.windows import Window, policy_with
from mass.utils.seeding import Use, stream

MOST_STATES_OF_A_MODEL: Final = 20_000  # at effort 1
_AGREEING: Final = 10 * PRECISION  # how nearly the search's cost must be the scorer's

Check = Callable[[ControllerTable], bool]


class Best(NamedTuple):
    """The best controller found with at most so many internal states."""

    controller: ControllerTable
    score: Score
    floor: float  # None of that size costs less.
    is_proven: bool


class MemorySearch:
    """Each result is found when it is first asked for, and has been replayed by the scorer."""

    def __init__(self, task: MemoryTask) -> None:
        self.task = task
        self._fits = task.pomdp.nonterminal <= task.effort * MOST_STATES_OF_A_MODEL

    @cached_property
    def _exactly_optimal(self) -> Needed:
        """What the SAT solver and the known controllers show."""
        task = self.task
        known = _met(Needed(), task.known, task.is_optimal)
        if known.is_decided or not (options := task.optimal):
            return known
        exact = known if not task.tolerance else Needed(1, known.upper)
        with suppress(CycleError):
            exact = exact.at_least(max(map(len, conflicting_sets(options, exact.upper))))
        exact = narrowed(exact, self._checked(partial(self._of_size, options), task.is_optimal))
        return _met(known, [exact.controller], task.is_optimal) if task.tolerance else exact

    def _of_size(self, options: Options, size: int) -> ControllerTable | None:
        table = controller_of_size(without_twins(options), size, self.task.effort)
        if table is None and not self.task.sees_all:
            raise UndecidedError
        return table and tidied(options, table)

    def _checked(self, attempt: Attempt, check: Check) -> Attempt:
        """A controller that the scorer does not bear out, as past a cap, decides nothing."""

        def checked(size: int) -> ControllerTable | None:
            if (table := attempt(size)) and not check(table):
                raise UndecidedError
            return table

        return checked

    @cached_property
    def _surely_arriving(self) -> Needed:
        task = self.task
        known = _met(Needed(), [*task.known, self._exactly_optimal.controller], task.arrives)
        if known.is_decided or not task.safe:
            return known
        return narrowed(known, self._checked(partial(self._of_size, task.safe), task.arrives))

    @cached_property
    def _points(self) -> dict[int, Point]:
        task = self.task
        optimal = self._exactly_optimal
        tables = [optimal.controller]
        if task.is_certain and self._has_a_way:
            tables.append(self._surely_arriving.controller)
        known = [task.machine_of(each) for each in tables if each]
        known += [task.plan] if task.plan and not optimal.controller else []
        rng = stream(0, Use.PLANNING)
        most = min(optimal.upper or MOST_STATES, MOST_STATES)
        return best_by_size(task.trials, task.target, known, rng, task.effort, most)

    @property
    def _has_a_way(self) -> bool:
        return isinstance(self.task.problem, GoalProblem) and self.task.is_solvable is not False

    @cached_property
    def curve(self) -> list[Best]:
        """For 1 state, 2 and so on, until one is optimal or the work runs out."""
        if not self._fits:
            return []
        task, optimal = self.task, self._exactly_optimal
        target = task.target
        if optimal.controller and optimal.upper == 1 and not task.tolerance:
            score = task.score(optimal.controller)
            return [Best(optimal.controller, score, target.least, True)] if score else []
        curve: list[Best] = []
        for point in self._proven_points():
            if (best := self._replayed(point)) is None:
                break
            if curve and task.cost(curve[-1].score) <= task.cost(best.score):
                best = best._replace(controller=curve[-1].controller, score=curve[-1].score)
            curve.append(best)
            # A gain can be too slight to show in a cost, and yet be needed to be exactly optimal.
            if task.cost(best.score) <= target.enough and len(curve) >= optimal.lower:
                break
        return curve

    def _proven_points(self) -> Iterable[Point]:
        """Where none is optimal, the last sizes are left out if they gain little."""
        task, optimal = self.task, self._exactly_optimal
        sizes = takewhile(self._points.__contains__, range(1, MOST_STATES + 1))
        points = [self._points[size] for size in sizes]
        least = min(each.cost for each in points)
        if least > task.target.enough:
            last = next(at for at, each in enumerate(points) if gains_little(each.cost, least))
            del points[last + 1 :]
        if not task.sees_all:
            return points
        return proven(task.trials, points, task.target, optimal.lower, task.effort)

    def _replayed(self, point: Point) -> Best | None:
        task = self.task
        table = task.used(point.table)
        if (score := task.score(table)) is None:
            return None
        scale = abs(point.cost) + task.trials.model.unit
        if abs(task.cost(score) - point.cost) > _AGREEING * scale:
            raise AssertionError("the search and the scorer disagree on a controller's cost")
        return Best(table, score, point.floor, point.is_proven)

    @cached_property
    def to_be_optimal(self) -> Needed:
        if not self._fits:
            return Needed()
        task, known = self.task, self._exactly_optimal
        if known.is_decided:
            return known
        if task.must_arrive and not task.tolerance:
            known = known.at_least(self._surely_arriving.lower)
        for size, best in enumerate(self.curve, 1):
            known = known.at_least(size + 1) if best.floor >= task.target.too_much else known
        larger = (
            task.used(point.table)
            for point in self._points.values()
            if point.cost <= task.target.enough
        )
        return _met(
            known, [*(best.controller for best in self.curve[-1:]), *larger], task.is_optimal
        )

    @cached_property
    def to_solve(self) -> Needed | None:
        """None if there is no goal."""
        task = self.task
        if not isinstance(task.problem, GoalProblem):
            return None
        if not self._fits:
            return Needed()
        if not self._has_a_way:
            return IMPOSSIBLE
        # With chance, the best controller of one state often arrives, and is better to look at.
        tables = [best.controller for best in self.curve]
        known = _met(Needed(), tables[:1], task.arrives)
        return known if known.is_decided else _met(self._surely_arriving, tables, task.arrives)

    def window_to_be_optimal(self, has_actions: bool) -> Needed:
        task = self.task
        known = _as_a_window(self.to_be_optimal)
        if known.is_decided or not self._fits:
            return known
        if options := task.optimal:
            exact = self._window(known, options, has_actions, task.is_optimal)
            if not task.tolerance:
                return exact
            known = known._replace(upper=exact.upper, controller=exact.controller)
        search = WindowSearch(task.trials, task.target, stream(0, Use.PLANNING), task.effort)
        search.can_refute = task.sees_all
        attempt = self._checked(
            lambda size: search.optimal_with(Window(size, has_actions)), task.is_optimal
        )
        return narrowed(known, attempt, counts_states=False)

    def window_to_solve(self, has_actions: bool, optimal: Needed) -> Needed | None:
        """`optimal` is the window to be optimal, whose policy may arrive."""
        task = self.task
        if self.to_solve is None or self.to_solve.is_impossible:
            return self.to_solve
        known = _as_a_window(self.to_solve)
        if optimal.controller and task.arrives(optimal.controller):
            known = known.met_by(optimal.controller, optimal.upper)
        if known.is_decided or not (self._fits and task.safe and task.sees_all):
            return known
        return self._window(known, task.safe, has_actions, task.arrives)

    def _window(self, known: Needed, options: Options, has_actions: bool, check: Check) -> Needed:
        task = self.task
        # Without chance, a window as long as a trial holds all that has happened.
        may_forget = not task.is_certain or task.objective.is_endless
        if (
            may_forget
            and not known.upper
            and defeats_every_window(options, has_actions, task.effort)
        ):
            return IMPOSSIBLE

        def attempt(size: int) -> ControllerTable | None:
            if has_actions:  # A policy that needs no actions is far quicker to find.
                with suppress(UndecidedError):
                    if table := policy_with(Window(size, False), options, task.effort):
                        return table
            return policy_with(Window(size, has_actions), options, task.effort)

        return narrowed(known, self._checked(attempt, check), counts_states=False)


def _met(known: Needed, tables: Iterable[ControllerTable | None], check: Check) -> Needed:
    """With the smallest of the controllers that pass the check."""
    for table in sorted(filter(None, tables), key=size_of):
        if size_of(table) < (known.upper or inf) and check(table):
            return known.met_by(table)
    return known


def _as_a_window(states: Needed) -> Needed:
    """A window of one percept is a controller of one state."""
    return states if states.upper == 1 else Needed(min(states.lower, 2))
