"""What the best agents score on a task, counted as the evaluator counts a learner's score."""

from typing import Any, Final

import numpy as np

from mass.kernels.arrays import Indices, Reals
from mass.learners.scoring.compiled import EvalSpec
from mass.maze.world import UNREACHABLE
from mass.pomdp.model import POMDP, entry_rows
from mass.solvers.hsvi.coarsening import Bracket, bracket
from mass.solvers.hsvi.costs import cost_model, cut_after
from mass.solvers.hsvi.optima import is_within_reach, optima, rounded
from mass.solvers.informed import capped_informed_steps, informed_steps
from mass.utils.seeding import Use, stream

_MOST_INDUCTION: Final = 100_000_000  # transitions times steps


def informed_yardstick(spec: EvalSpec, distance: Indices) -> float | None:
    """The least expected steps of an agent that knows where it is."""
    pomdp, cap = spec.pomdp, spec.cap
    if pomdp.slips.noise and not pomdp.is_goal[pomdp.nonterminal :].all():
        steps = capped_informed_steps(pomdp.successor, pomdp.is_goal, pomdp.slips, cap)
    else:
        steps = informed_steps(pomdp.successor, distance, pomdp.slips, cap)
    return None if steps is None else float(steps[pomdp.starts].mean())


def noisy_phi_star(spec: EvalSpec, distance: Indices) -> dict[str, Any]:
    """The fields `phi_star` and `phi_star_bounds`, unless the task is too large.

    A walk that fails counts as the cap in all, so where one can, the plan must count its steps.
    """
    pomdp, can_fail = spec.pomdp, bool((distance == UNREACHABLE).any())
    if not is_within_reach(pomdp, copies=spec.cap if can_fail else 1):
        return {}
    models = bracket(pomdp._replace(reward=-np.ones_like(pomdp.reward)))
    if can_fail:
        ends = pomdp.transitions.outcome
        fails = (ends >= pomdp.nonterminal) & ~pomdp.is_goal[ends]
        forfeit = cost_model(pomdp._replace(reward=-fails.astype(float))).cost
        optimistic = cut_after(models.optimistic, spec.cap, forfeit)
        is_one = models.optimistic is models.pessimistic
        models = Bracket(
            optimistic, optimistic if is_one else cut_after(models.pessimistic, spec.cap, forfeit)
        )
    found = optima(models, stream(0, Use.PLANNING))
    return {"phi_star": found.optimum, "phi_star_bounds": (found.lower, found.upper)}


def episode_q(pomdp: POMDP, steps: int) -> Reals | None:
    """[state, action] the most reward in so many steps, knowing the state. None if too large."""
    if steps * len(pomdp.reward) > _MOST_INDUCTION:
        return None
    (outcome, chance, _), rows = pomdp.transitions, entry_rows(pomdp.transitions)
    values, q = np.zeros(len(pomdp.is_goal)), np.zeros((pomdp.nonterminal, pomdp.actions))
    for _ in range(steps):
        q[:] = np.bincount(rows, chance * (pomdp.reward + values[outcome])).reshape(q.shape)
        values[: pomdp.nonterminal] = q.max(axis=1)
    return q


def episode_yardsticks(pomdp: POMDP, q: Reals) -> dict[str, Any]:
    """From `episode_q`. The informed value is the optimum if no two states look alike."""
    value = rounded(q[pomdp.starts].max(axis=1) @ pomdp.start_probability)
    is_seen = len(pomdp.percepts) == pomdp.nonterminal
    return {"informed_value": value, "optimal_value_bounds": (value, value) if is_seen else None}
