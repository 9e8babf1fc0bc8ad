"""The best that an agent can earn in a POMDP, or a Gymnasium environment with a table."""

from typing import Final, NamedTuple

import numpy as np

from mass.kernels.arrays import Reals
from mass.measures.optima import Optimum, yardsticks
from mass.pomdp.model import POMDP, is_fully_observed
from mass.problem.environments import GymProblem
from mass.problem.problem import FiniteProblem, GoalProblem, ModelProblem, Objective
from mass.solvers.caps import counts_its_steps, raised, settling_cap, sufficient_to_end
from mass.solvers.hsvi.costs import bracket, cost_model
from mass.solvers.hsvi.horizon import memoryless_within, optima_within
from mass.solvers.hsvi.optima import (
    Optima,
    greedy_policy,
    is_closed,
    is_within_reach,
    optima,
    rounded,
)
from mass.solvers.hsvi.policy_evaluation import informed_q
from mass.solvers.informed import WORK, informed_q_within
from mass.solvers.witnesses import (
    CountingPlan,
    InformedPlan,
    Witness,
    beside_memoryless,
    witness_of,
)
from mass.utils.seeding import Use, stream

_ROUNDING: Final = 1e-9


class Values(NamedTuple):
    """The best that an agent can earn, and the cap that goes with it."""

    cap: int
    informed: Reals | None = None  # [state, action] costs, for an agent that knows its state
    informed_value: float | None = None
    bounds: tuple[float, float] | None = None
    memoryless: float | None = None
    witness: Witness | None = None  # the plan behind the lower bound
    optimum: float | None = None  # if the bounds are near enough to give it
    policy: Reals | None = None  # [observation, action] the memoryless one

    @property
    def least_cost(self) -> Optimum:
        most = np.inf if self.informed_value is None else self.informed_value
        lower, upper = self.bounds or (-np.inf, most)
        return Optimum(self.cap, -upper, -lower, self.witness)


def optimum_of(problem: FiniteProblem, effort: float = 1) -> Optimum:
    if isinstance(problem, GoalProblem):
        return yardsticks(problem, effort).optimum
    assert isinstance(problem, ModelProblem)
    return model_values(problem, effort=effort).least_cost


def model_values(problem: ModelProblem, quick: bool = False, effort: float = 1) -> Values:
    """Within the cap that was chosen, or else without end."""
    pomdp = problem.pomdp
    objective = problem.objective
    cap = objective.cap
    if not is_within_reach(pomdp, effort):
        return Values(cap)
    found = witness = None
    if not objective.is_endless:
        informed = informed_q_within(pomdp, objective, effort * WORK)
        if not quick:
            found, witness = _optima_within(pomdp, objective, informed, effort)
    elif quick:
        informed = informed_q(cost_model(pomdp, objective.discount))
    else:
        models = bracket(pomdp, objective.discount)
        found = optima(models, stream(0, Use.PLANNING), effort)
        witness = witness_of(found)
        informed = found.informed
        if objective.discount == 1:
            cap = raised(cap, sufficient_to_end(models.pessimistic, found.solution))
    most = None if informed is None else _start_value(pomdp, informed)
    costs = None if found is None else (found.lower, found.upper)
    if informed is not None and most is not None and not quick and is_fully_observed(pomdp):
        seeing = InformedPlan(-most, informed)
        witness = seeing if objective.is_endless else CountingPlan(-most, objective)
        costs = -most, -most
    unit = cost_model(pomdp).unit
    values = Values(cap, informed, None if most is None else _value(-most, unit), witness=witness)
    memoryless, policy = (found.memoryless, found.policy) if found else (None, None)
    if memoryless is None and informed is not None and isinstance(witness, CountingPlan):
        policy = greedy_policy(bracket(pomdp).pessimistic, informed)  # It was too large to search.
        memoryless = memoryless_within(pomdp, objective, policy)
    values = values._replace(policy=policy)
    return _with_bounds(values, costs, memoryless, unit) if costs else values


def _with_bounds(
    values: Values, costs: tuple[float, float], memoryless: float | None, unit: float
) -> Values:
    """From the least cost and the plan's. Rounding cannot put any value above a better one."""
    most = np.inf if values.informed_value is None else values.informed_value
    upper = min(_value(costs[0], unit), most)
    lower = min(_value(costs[1], unit), upper)
    optimum = 0.0 if lower <= 0 <= upper else lower
    return values._replace(
        bounds=(lower, upper),
        optimum=optimum if is_closed(lower, upper, unit) else None,
        memoryless=None if memoryless is None else min(_value(memoryless, unit), lower),
    )


def _optima_within(
    pomdp: POMDP, objective: Objective, informed: Reals | None, effort: float
) -> tuple[Optima, Witness] | tuple[None, None]:
    """With a discount, the optimum without end is near, and has fewer states to search."""
    rng = stream(0, Use.PLANNING)
    cap, _, discount, *_ = objective
    fits = is_within_reach(pomdp, effort, copies=cap)
    if fits and counts_its_steps(objective):
        return optima_within(pomdp, objective, rng, effort)
    if discount == 1:
        return None, None
    found = optima(bracket(pomdp, discount), rng, effort)
    endless = witness_of(found)
    tail = discount**cap / (1 - discount)  # the weight of all the steps after the cap
    least = -np.inf if informed is None else -_start_value(pomdp, informed)
    most_missed = discount**cap * max(0, -found.informed.min())  # by a plan that is cut
    found = found._replace(
        lower=max(least, rounded(found.lower + tail * pomdp.reward.min(initial=0))),
        upper=rounded(found.upper + most_missed),
    )
    memoryless = memoryless_within(pomdp, objective, found.policy)
    return beside_memoryless(found, endless._replace(cost=found.upper), memoryless, found.policy)


def episode_values(problem: GymProblem) -> tuple[Values, POMDP | None]:
    """With the environment's table, if it shows one that it follows.

    The optimum is known only where no two states look alike, and is then the informed value.
    """
    objective = problem.objective
    unknown = Values(objective.cap), None
    if (table := problem.adapter.table()) is None:
        return unknown
    if not (problem.cap or problem.adapter.own_limit):
        objective = objective._replace(cap=settling_cap(table, objective))
    informed = informed_q_within(table, objective)
    if informed is None or not problem.adapter.follows(table, informed.argmin(axis=1)):
        return unknown
    value = _start_value(table, informed)
    bounds = (value, value) if is_fully_observed(table) else None
    return Values(objective.cap, informed, value, bounds), table


def _start_value(pomdp: POMDP, informed: Reals) -> float:
    return rounded(-informed[pomdp.starts].min(axis=1) @ pomdp.start_probability)


def _value(cost: float, unit: float) -> float:
    """A cost as a reward. What is only rounding beside the model's unit is 0, and never −0."""
    return -cost if abs(cost) > _ROUNDING * unit else 0.0
