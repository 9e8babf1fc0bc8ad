"""What the searches for memory need to know of a problem, and the judge of what they find."""

from contextlib import suppress
from functools import cached_property
from math import inf, isinf
from typing import Final

import numpy as np

from mass.controller.controller import Controller
from mass.controller.machine import (
    OTHER,
    Machine,
    choices_of,
    machine_of,
    reduced,
    rules_for,
    with_likeliest_actions,
)
from mass.errors import MazeError
from mass.learners.scoring.compiled import EvalSpec, Score
from mass.learners.scoring.controllers import controller_score, situations, true_percepts
from mass.learners.scoring.markov_chain import InexactError
from mass.maze.world import UNREACHABLE
from mass.measures.controllers import machine_for, named, numbering_of
from mass.measures.memoryless import best_memoryless
from mass.measures.optima import Optimum, optimal_steps
from mass.problem.problem import FiniteProblem, GoalProblem, MazeProblem, walk_cap
from mass.solvers.controllers.arriving import can_arrive, memoryless_arrives, safe_options, within
from mass.solvers.controllers.branch_and_bound import PRECISION
from mass.solvers.controllers.curve import Target
from mass.solvers.controllers.evaluation import Trials, trials_of
from mass.solvers.controllers.folding import folded
from mass.solvers.controllers.options import Options, UndecidedError
from mass.solvers.controllers.table import ControllerTable, kept_to, renumbered, size_of, tidied
from mass.solvers.exact.backward_induction import (
    belief_plan,
    most_rewarding_options,
    optimal_options,
)
from mass.solvers.exact.optimal_plans import every_optimal_plan
from mass.solvers.hsvi.costs import cost_model, readings
from mass.solvers.hsvi.optima import CLOSED
from mass.solvers.witnesses import BeliefPlan

TOLERANCE: Final = 0.01  # by default, where there is chance
_ROUNDING: Final = 1e-8  # of a bound, which has nine figures
_MOST_PLANNED: Final = (
    50_000_000  # internal states times states, for the plan to count as a controller
)


class MemoryTask:
    """Controllers are tables here, over the observations that the solver reads."""

    def __init__(
        self, problem: FiniteProblem, optimum: Optimum, tolerance: float | None, effort: float
    ) -> None:
        self.problem = problem
        self.pomdp = problem.pomdp
        self.effort = effort
        self.is_certain = self.pomdp.is_deterministic
        self.tolerance = (0.0 if self.is_certain else TOLERANCE) if tolerance is None else tolerance
        self.objective = problem.with_default_cap(optimum.cap).objective
        self._optimum = optimum
        self.numbering, self._rest = numbering_of(self.pomdp)
        unread = sorted(set(true_percepts(self.pomdp).values()) - self.numbering.keys())
        self.numbering |= dict.fromkeys(unread, OTHER)

    @cached_property
    def trials(self) -> Trials:
        return trials_of(self.pomdp, self.objective)

    @cached_property
    def sees_all(self) -> bool:
        """Whether no percepts are read as one. If any are, a size cannot be ruled out."""
        return readings(self.pomdp) is None

    @cached_property
    def _exact(self) -> tuple[float | None, Options | None]:
        """Without chance: the least cost if the solver has only bounds, and the optimal plans."""
        problem = self.problem
        if not self.is_certain:
            return None, None
        if not isinstance(problem, GoalProblem):
            return most_rewarding_options(self.pomdp, self.objective, self.effort) or (None, None)
        plan = self._optimum.witness
        if isinstance(problem, MazeProblem):
            if not self._cap_matters:
                return None, every_optimal_plan(problem.world, self.effort)
            plan = belief_plan(problem, self.effort)
        return (plan.cost, optimal_options(plan)) if isinstance(plan, BeliefPlan) else (None, None)

    @cached_property
    def _cap_matters(self) -> bool:
        """Whether a maze's cap was chosen, and may change which plans are optimal."""
        assert isinstance(self.problem, MazeProblem)
        cap = self.problem.conditions.cap
        return bool(cap and cap <= optimal_steps(self.problem.world, self.effort)[2])

    @property
    def optimal(self) -> Options | None:
        """Every optimal plan, if they can be listed."""
        return self._exact[1]

    @cached_property
    def target(self) -> Target:
        exact = self._exact[0]
        lower, upper = (
            (self._optimum.lower, self._optimum.upper) if exact is None else (exact, exact)
        )
        least_scale = CLOSED * self.trials.model.unit

        def above(cost: float, share: float) -> float:
            return cost if isinf(cost) else cost + share * max(abs(cost), least_scale)

        tolerance = self.tolerance
        return Target(
            lower, above(lower, tolerance + _ROUNDING), above(upper, tolerance + PRECISION)
        )

    @cached_property
    def safe(self) -> Options | None:
        """Every way to be sure of arriving, if there is a goal and they can be listed."""
        problem = self.problem
        if not isinstance(problem, GoalProblem):
            return None
        with suppress(UndecidedError):
            options = safe_options(self.pomdp, self.trials.model, self.effort)
            cap = problem.conditions.cap
            usual = walk_cap(int(problem.distance[problem.distance < UNREACHABLE].max()))
            is_tight = self.is_certain and cap and cap < usual
            return within(options, self.objective.cap, self.effort) if is_tight else options
        return None

    @cached_property
    def is_solvable(self) -> bool | None:
        """Whether an agent with any memory can be sure to arrive, if that is proven."""
        problem = self.problem
        if not isinstance(problem, GoalProblem):
            return None
        if not (problem.has_enemies or (self.is_certain and problem.conditions.cap)):
            return True  # A random walk arrives.
        if self._optimum.lower == inf:
            return False
        if any(map(self.arrives, self.known)):
            return True
        with suppress(UndecidedError):
            if self.pomdp.detector_noise:  # Any cell can give any percept, so none rules one out.
                seeing = safe_options(self.pomdp, cost_model(self.pomdp), self.effort)
                return can_arrive(seeing._replace(observation=[0] * len(seeing.moves)), self.effort)
            if self.safe and self.sees_all:
                return can_arrive(self.safe, self.effort)
        return None

    @cached_property
    def plan(self) -> Machine | None:
        """The solver's, drawing no lots."""
        with suppress(MazeError):  # It may be too large to write.
            if witness := self._optimum.witness:
                return reduced(with_likeliest_actions(machine_for(witness, self.problem)[0]))
        return None

    @cached_property
    def known(self) -> list[ControllerTable]:
        """What other searches found: a maze's best policy without memory, and a useful plan."""
        tables = []
        if self.is_certain and isinstance(self.problem, MazeProblem):
            policy = best_memoryless(self.problem.world, self.effort).policy.tolist()
            tables.append({(0, seen): (move, 0) for seen, move in enumerate(policy)})
        is_useful = self.is_certain or self._optimum.upper <= self.target.enough
        if is_useful and self.plan and self.plan.states * self.pomdp.nonterminal <= _MOST_PLANNED:
            with suppress(InexactError):
                table = folded(self._table_of(self.plan), self.effort)
                tables.append(renumbered(tidied(self.optimal, table) if self.optimal else table))
        return tables

    def _table_of(self, machine: Machine) -> ControllerTable:
        """The rules that some trial comes to."""
        read = {percept: seen for percept, seen in self.numbering.items() if seen != OTHER}
        state, seen = situations(machine, self.pomdp, read, self._rest)
        rule = rules_for(machine, state, np.where(seen == self._rest, OTHER, seen))
        entries = zip(state.tolist(), seen.tolist(), strict=True)
        moves = zip(machine.choice[rule].tolist(), machine.following[rule].tolist(), strict=True)
        return dict(zip(entries, moves, strict=True))

    def machine_of(self, table: ControllerTable) -> Machine:
        state, seen, move, following = np.array(
            [(*entry, *rule) for entry, rule in table.items()]
        ).T
        seen = np.where(seen == self._rest, OTHER, seen)
        return machine_of(state, seen, move, following, choices_of(self.pomdp.actions)[0])

    def used(self, table: ControllerTable) -> ControllerTable:
        """With just the rules that some trial comes to."""
        return renumbered(self._table_of(self.machine_of(table)))

    def controller(self, table: ControllerTable) -> Controller:
        return named(self.problem, self.machine_of(table), self.numbering)

    @property
    def spec(self) -> EvalSpec:
        return EvalSpec(self.pomdp, *self.objective)

    def score(self, table: ControllerTable) -> Score | None:
        """By the exact scorer, which knows nothing of the searches. None past its budgets."""
        with suppress(InexactError):
            return controller_score(self.controller(table), self.spec)
        return None

    def cost(self, score: Score) -> float:
        return -score.mean if self.objective.by_reward else score.mean

    def is_optimal(self, table: ControllerTable) -> bool:
        if self.optimal and not self.tolerance and not kept_to(self.optimal, table):
            return False
        score = self.score(table)
        if score is None or self.cost(score) > self.target.enough:
            return False
        return not (self.must_arrive and score.fall_share)

    @property
    def must_arrive(self) -> bool:
        """Without chance or a chosen cap, a maze's optimum is that of the plans that arrive."""
        problem = self.problem
        return isinstance(problem, MazeProblem) and self.is_certain and not problem.conditions.cap

    def arrives(self, table: ControllerTable) -> bool:
        """With probability 1. Without chance, it must do so within any cap that was chosen."""
        if not isinstance(self.problem, GoalProblem):
            return False
        if self.safe is None:
            is_sure = size_of(table) == 1 and memoryless_arrives(
                self.pomdp, self.trials.model, table
            )
        else:
            is_sure = kept_to(self.safe, table) is not None
        if not (is_sure and (score := self.score(table))):
            return False
        is_late = self.is_certain and self.problem.conditions.cap and score.cut_share
        return not (is_late or score.fall_share)
