"""The exact optimum of a model and all its optimal plans, if its beliefs are few enough to list."""

from functools import lru_cache
from itertools import islice
from typing import Final

import numpy as np

from mass.kernels.arrays import Flags
from mass.pomdp.model import POMDP, distances
from mass.problem.problem import GoalProblem, Objective
from mass.solvers.controllers.options import Options, every_option, moves_where, reachable, without
from mass.solvers.exact.belief_mdp import BeliefMDP, belief_mdp, known_states, with_rewards
from mass.solvers.hsvi.costs import cost_model
from mass.solvers.hsvi.horizon import memoryless_within
from mass.solvers.hsvi.optima import is_within_reach
from mass.solvers.hsvi.policy_evaluation import informed_q
from mass.solvers.informed import WORK, best_actions, expected_after, informed_qs, most_steps
from mass.solvers.witnesses import BeliefPlan

_TIE: Final = 1e-10
_SETTLED: Final = 1e-14
_MOST_SITUATIONS: Final = 300_000


def belief_plan(problem: GoalProblem, effort: float = 1) -> BeliefPlan | None:
    """None if that is past the budgets."""
    graph = belief_mdp(problem.pomdp, effort)
    return graph and _solved(graph, problem.conditions.cap, effort)


def informed_plan(problem: GoalProblem, effort: float = 1) -> BeliefPlan | None:
    """The same for an agent that knows the state."""
    return _solved(known_states(problem.pomdp), problem.conditions.cap, effort)


def _solved(graph: BeliefMDP, cap: int | None, effort: float) -> BeliefPlan | None:
    """Without a cap, every belief must have a way to arrive."""
    mdp = graph.mdp
    if mdp.transitions.are_certain:
        return _by_distance(graph, cap)
    flags: list[Flags] = []
    costs: list[float] = []
    last = np.zeros(mdp.nonterminal)
    for left, q in enumerate(informed_qs(mdp, Objective(0)), 1):
        least = q.min(axis=1)
        best = q <= least[:, None] * (1 + _TIE)
        flags.append(flags[-1] if flags and np.array_equal(flags[-1], best) else best)
        costs.append(float(least[mdp.starts] @ mdp.start_probability))
        if left == cap or (least - last <= _SETTLED * least).all():
            break
        if left > most_steps(mdp, effort * WORK):
            return None
        last = least
    settled = 1 + int(np.searchsorted(costs, costs[-1] * (1 - _TIE)))
    plan = BeliefPlan(_rounded(costs[-1]), graph, flags, cap or 2 * len(flags), settled)
    steady = np.eye(mdp.actions)[plan.steady.argmax(axis=1)]
    cost = memoryless_within(mdp, Objective(plan.cap), steady)
    assert cost is not None
    return plan._replace(counts=cost > plan.cost * (1 + 1e-8))


def _by_distance(graph: BeliefMDP, cap: int | None) -> BeliefPlan:
    mdp = graph.mdp
    distance = distances(mdp)
    ahead = distance[mdp.successor]
    best = ahead == ahead.min(axis=1, keepdims=True)
    steps = distance[mdp.starts].clip(max=cap or np.inf)
    cost = _rounded(steps @ mdp.start_probability)
    plan = BeliefPlan(cost, graph, [best], cap or int(steps.max()), int(steps.max()))
    return plan._replace(distance=distance[: len(best)]) if cap else plan


def _rounded(cost: float) -> float:
    return float(f"{cost:.12g}")


def optimal_options(plan: BeliefPlan) -> Options | None:
    """Every optimal plan at once, with a situation for each belief and step. None if too many."""
    graph = plan.graph
    best = lru_cache(1)(plan.best)
    situations = [(belief, 0) for belief in graph.following(None, 0)]
    number = {situation: index for index, situation in enumerate(situations)}
    options = Options([*number.values()], [], [])
    for belief, taken in situations:  # It grows as they are met.
        if len(situations) > _MOST_SITUATIONS:
            return None
        moves: dict[int, list[int]] = {}
        for action in np.flatnonzero(best(taken)[belief]).tolist():
            following = graph.following(belief, action) if taken + 1 < plan.cap else []
            for each in following:
                if number.setdefault((each, taken + 1), len(situations)) == len(situations):
                    situations.append((each, taken + 1))
            moves[action] = [number[each, taken + 1] for each in following]
        options.observation.append(graph.shown.item(belief))
        options.moves.append(moves)
    return options


def most_rewarding_options(
    pomdp: POMDP, objective: Objective, effort: float = 1
) -> tuple[float, Options] | None:
    """The least cost by reward, and every plan that has it. None if that is past the budgets."""
    graph = belief_mdp(pomdp, effort)
    if not (graph and is_within_reach(mdp := with_rewards(graph, pomdp), effort)):
        return None
    if not objective.discount:  # Only the first step counts.
        objective = objective._replace(cap=1, is_endless=False)
    if not objective.is_endless:
        if objective.cap > most_steps(mdp, effort * WORK):
            return None
        flags = []
        for q in islice(informed_qs(mdp, objective), objective.cap):
            flags.append(best_actions(mdp, q))
        cost = float(q[mdp.starts].min(axis=1) @ mdp.start_probability)
        timed = optimal_options(BeliefPlan(cost, graph, flags, objective.cap, objective.cap))
        return (cost, timed) if timed else None
    model = cost_model(mdp, objective.discount)
    q = informed_q(model)
    options = every_option(model, np.inf)._replace(observation=graph.shown[: len(q)].tolist())
    if objective.discount == 1:  # Only the plans that end their trials count.
        is_end = mdp.transitions.outcome >= mdp.nonterminal
        options = options._replace(
            ends=moves_where(model, expected_after(mdp, is_end.astype(float)) > 0)
        )
    options = without(options, moves_where(model, ~best_actions(mdp, q)))
    return float(model.start @ q.min(axis=1)), reachable(options)
