"""What the best agents score on a task, counted as the evaluator counts a learner's score."""

from typing import Final

import numpy as np

from mass.kernels.arrays import Indices
from mass.maze.world import UNREACHABLE
from mass.problem.environments import GymProblem
from mass.problem.problem import FiniteProblem
from mass.solvers.hsvi.coarsening import Bracket, bracket
from mass.solvers.hsvi.costs import cost_model, cut_after
from mass.solvers.hsvi.optima import is_within_reach, optima, rounded
from mass.solvers.informed import informed_q_within, informed_steps
from mass.utils.seeding import Use, stream

Optimum = tuple[float | None, tuple[float, float] | None]  # a figure, and the optimum's bounds

_MOST_INDUCTION: Final = 100_000_000  # transitions times steps


def informed_yardstick(problem: FiniteProblem, distance: Indices) -> float | None:
    """The least expected steps of an agent that knows where it is."""
    pomdp, cap = problem.pomdp, problem.objective.cap
    if pomdp.slips.noise and not pomdp.is_goal[pomdp.nonterminal :].all():
        q = informed_q_within(pomdp, cap)
        steps = None if q is None else q.min(axis=1)
    else:
        steps = informed_steps(pomdp.successor, distance, pomdp.slips, cap)
    return None if steps is None else float(steps[pomdp.starts].mean())


def noisy_phi_star(problem: FiniteProblem, distance: Indices) -> Optimum:
    """φ* and its bounds, unless the problem is too large.

    A walk that fails counts as the cap in all, so where one can, the plan must count its steps.
    """
    pomdp, cap = problem.pomdp, problem.objective.cap
    can_fail = bool((distance == UNREACHABLE).any())
    if not is_within_reach(pomdp, copies=cap if can_fail else 1):
        return None, None
    models = bracket(pomdp._replace(reward=-np.ones_like(pomdp.reward)))
    if can_fail:
        ends = pomdp.transitions.outcome
        fails = (ends >= pomdp.nonterminal) & ~pomdp.is_goal[ends]
        forfeit = cost_model(pomdp._replace(reward=-fails.astype(float))).cost
        optimistic = cut_after(models.optimistic, cap, forfeit)
        is_one = models.optimistic is models.pessimistic
        models = Bracket(
            optimistic, optimistic if is_one else cut_after(models.pessimistic, cap, forfeit)
        )
    found = optima(models, stream(0, Use.PLANNING))
    return found.optimum, (found.lower, found.upper)


def episode_optimum(problem: GymProblem) -> Optimum:
    """The informed value and the optimum, if the environment shows a table that it follows.

    The optimum is known only where no two states look alike, and is then the informed value.
    """
    table = problem.adapter.table()
    q = (
        informed_q_within(table, problem.objective.cap, by_reward=True, work=_MOST_INDUCTION)
        if table
        else None
    )
    if table is None or q is None or not problem.adapter.follows(table, q.argmin(axis=1)):
        return None, None
    value = rounded(-q[table.starts].min(axis=1) @ table.start_probability)
    is_seen = len(table.percepts) == table.nonterminal
    return value, (value, value) if is_seen else None
