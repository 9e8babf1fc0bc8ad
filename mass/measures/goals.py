"""The measures of a model that is judged in steps: its chance of arriving, and what memory buys."""

from contextlib import suppress
from importlib.util import find_spec
from math import exp
from typing import Final, NamedTuple

import numpy as np

from mass.defaults import MOST_EFFORT
from mass.kernels.arrays import Reals
from mass.measures.bootstrap import plan_scorer
from mass.measures.optima import Yardsticks
from mass.pomdp.model import POMDP, distances, is_fully_observed
from mass.problem.problem import GoalModelProblem, Objective
from mass.solvers.controllers.needed import controller_of_size
from mass.solvers.controllers.options import UndecidedError
from mass.solvers.exact.backward_induction import optimal_options
from mass.solvers.hsvi import memoryless as descent
from mass.solvers.hsvi.costs import bracket
from mass.solvers.hsvi.enemies import discounted
from mass.solvers.hsvi.horizon import memoryless_within, unaware
from mass.solvers.hsvi.optima import greedy_policy, is_closed, is_within_reach, optima, rounded
from mass.solvers.hsvi.policy_evaluation import evaluation_work, informed_q
from mass.solvers.informed import WORK, informed_q_within
from mass.solvers.witnesses import BeliefPlan, Witness, witness_of
from mass.utils.seeding import Use, stream

_FEWEST_POLICIES: Final = 150  # that the descent evaluates, up to the highest effort
_MOST_COPIES: Final = 2000  # states times steps
_SLIGHT: Final = 1e-4  # what a discount takes off over the whole cap


class Memoryless(NamedTuple):
    """The best policy found that has no memory."""

    policy: Reals  # [observation, action]
    steps: float
    success: float


def arriving(pomdp: POMDP) -> POMDP:
    """The model in which arriving pays 1, and nothing else pays."""
    return pomdp._replace(reward=pomdp.is_goal[pomdp.transitions.outcome].astype(float))


def memoryless_of(pomdp: POMDP, cap: int, policy: Reals) -> Memoryless:
    steps = memoryless_within(pomdp, Objective(cap), policy)
    assert steps is not None
    return Memoryless(policy, steps, _success_of(pomdp, cap, policy))


def _success_of(pomdp: POMDP, cap: int, policy: Reals) -> float:
    cost = memoryless_within(arriving(pomdp), Objective(cap, by_reward=True), policy)
    assert cost is not None
    return _chance(-cost)


def _chance(chance: float) -> float:
    return min(round(float(chance), 8), 1.0) + 0.0


def best_memoryless(
    problem: GoalModelProblem, found: Yardsticks, effort: float
) -> tuple[Memoryless | None, bool | None]:
    """With whether it is proven that memory is needed to be optimal, or that it is not.

    If a stochastic policy is optimal, so is any that keeps one of its actions for each observation.
    So only those need be ruled out, which is done where only the start is left to chance.
    """
    pomdp = problem.pomdp
    plan = found.witness
    is_needed = None
    if isinstance(plan, BeliefPlan) and is_fully_observed(pomdp) and not plan.counts:
        action = np.zeros(len(pomdp.percepts), np.int64)
        action[plan.graph.shown[: len(plan.steady)]] = plan.steady.argmax(axis=1)
        success = plan_success(problem, plan, found.cap)
        return Memoryless(np.eye(pomdp.actions)[action], plan.cost, success), False
    if isinstance(plan, BeliefPlan):
        with suppress(UndecidedError):
            if (policy := _optimal_policy(pomdp, plan, effort)) is not None:
                return Memoryless(policy, plan.cost, _success_of(pomdp, found.cap, policy)), False
            is_needed = True
    if (policy := _descended(pomdp, found.cap, effort)) is None:
        return None, is_needed
    best = memoryless_of(pomdp, found.cap, policy)
    best = best._replace(steps=max(best.steps, found.lower))
    return best, is_needed or (False if is_closed(found.lower, best.steps) else None)


def _optimal_policy(pomdp: POMDP, plan: BeliefPlan, effort: float) -> Reals | None:
    """A deterministic one, or None if there is none. Raises `UndecidedError` if it cannot tell."""
    if not (pomdp.is_deterministic and find_spec("pysat") and (options := optimal_options(plan))):
        raise UndecidedError
    if (table := controller_of_size(options, 1, effort)) is None:
        return None
    moves = [table.get((0, seen), (0, 0))[0] for seen in range(len(pomdp.percepts))]
    return np.eye(pomdp.actions)[moves]


def _descended(pomdp: POMDP, cap: int, effort: float) -> Reals | None:
    if not is_within_reach(pomdp, effort):
        return None
    model = discounted(pomdp, cap + 1).pessimistic
    work = _FEWEST_POLICIES * evaluation_work(len(model.cost), len(model.transitions.outcome))
    effort *= np.clip(work / descent.WORK, 1, MOST_EFFORT)
    guess = greedy_policy(model, informed_q(model))
    rng = stream(0, Use.PLANNING)
    found = descent.best_stochastic_policy(model, rng, effort, [guess])
    # A discount is a poor guide to a low cap.
    if found and cap * pomdp.nonterminal <= _MOST_COPIES:
        guesses = [guess, found.probability]
        timed = descent.best_stochastic_policy(unaware(pomdp, Objective(cap)), rng, effort, guesses)
        policies = [each.probability for each in (found, timed) if each]
        return min(policies, key=lambda each: memoryless_of(pomdp, cap, each).steps)
    return found and found.probability


def plan_success(problem: GoalModelProblem, witness: Witness | None, cap: int) -> float:
    """The chance that a plan arrives within the cap, or 0 if that is past the budgets."""
    if isinstance(witness, BeliefPlan) and not witness.counts:
        mdp = witness.graph.mdp
        if mdp.transitions.are_certain:
            return _chance(mdp.start_probability[distances(mdp)[mdp.starts] <= cap].sum())
        return _success_of(mdp, cap, np.eye(mdp.actions)[witness.steady.argmax(axis=1)])
    score = plan_scorer(witness, problem, cap)(problem)
    return _chance(1 - score.cut_share - score.fall_share) if score else 0.0


def success_bounds(
    problem: GoalModelProblem, plan: Witness | None, cap: int, reached: float, effort: float
) -> tuple[float, float]:
    """On the best chance of arriving within the cap. Some policy has `reached` so much."""
    if reached == 1:
        return 1.0, 1.0
    is_exact = isinstance(plan, BeliefPlan)
    pomdp = arriving(plan.graph.mdp if isinstance(plan, BeliefPlan) else problem.pomdp)
    q = informed_q_within(pomdp, Objective(cap, by_reward=True), effort * WORK)
    most = 1.0
    if q is not None:
        most = _chance(-q[pomdp.starts].min(axis=1) @ pomdp.start_probability)
    if is_exact:
        return (reached if q is None else most), most
    if not is_closed(reached, most) and is_within_reach(problem.pomdp, effort):
        discount = exp(-_SLIGHT / cap)
        models = bracket(arriving(problem.pomdp), discount)
        searched = optima(models, stream(0, Use.PLANNING), effort)
        most = min(most, rounded(-searched.lower * exp(_SLIGHT)))
        reached = max(reached, plan_success(problem, witness_of(searched), cap))
    return reached, max(reached, most)
