"""The optimum of so many steps: a model with a copy of each state for each step."""

from itertools import islice
from typing import Final

import numpy as np

from mass.kernels.arrays import Offsets, Reals
from mass.pomdp.model import POMDP, Distributions, entry_rows, falls, sparse_rows
from mass.problem.problem import Objective
from mass.solvers.hsvi.costs import Bracket, CostModel, bracket, cost_model, with_step_costs
from mass.solvers.hsvi.memoryless import best_stochastic_policy
from mass.solvers.hsvi.optima import Optima, greedy_policy, optima, rounded
from mass.solvers.hsvi.policy_evaluation import by_state
from mass.solvers.informed import informed_qs
from mass.solvers.witnesses import Witness, beside_memoryless, witness_of

_SPENT: Final = 1e-16  # the share of walks that is left when following them stops


def timed(pomdp: POMDP, objective: Objective) -> tuple[Bracket, Reals]:
    """The models whose trials are cut at the cap, and the informed cost of each action in them."""
    models = untimed(pomdp, objective)
    forfeit = cost_for_each_step_left(pomdp, objective)
    informed = [*islice(informed_qs(pomdp, objective), objective.cap)]
    pessimistic = _cut_after(models.pessimistic, objective.cap, forfeit)
    optimistic = pessimistic
    if models.optimistic is not models.pessimistic:
        optimistic = _cut_after(models.optimistic, objective.cap, forfeit)
    return Bracket(optimistic, pessimistic), np.concatenate(informed[::-1])


def optima_within(
    pomdp: POMDP, objective: Objective, rng: np.random.Generator, effort: float = 1
) -> tuple[Optima, Witness]:
    """The plans may count their steps, but the memoryless policy may not."""
    models, informed = timed(pomdp, objective)
    found = optima(models, rng, effort, informed)
    model = untimed(pomdp, objective).pessimistic
    guess = greedy_policy(model, informed[: len(model.cost)])
    memoryless = best_stochastic_policy(_unaware(model, pomdp, objective), rng, effort, [guess])
    cost, policy = (memoryless.cost, memoryless.probability) if memoryless else (None, None)
    if policy is None and model.discount < 1:  # The copies were too many to search.
        endless = best_stochastic_policy(model, rng, effort, [guess])
        policy = endless.probability if endless else None
        cost = memoryless_within(pomdp, objective, policy)
    return beside_memoryless(found, witness_of(found, objective.cap), cost, policy)


def unaware(pomdp: POMDP, objective: Objective) -> CostModel:
    """The model whose trials are cut at the cap, for an agent that is not shown the step."""
    return _unaware(untimed(pomdp, objective).pessimistic, pomdp, objective)


def _unaware(model: CostModel, pomdp: POMDP, objective: Objective) -> CostModel:
    return _cut_after(
        model, objective.cap, cost_for_each_step_left(pomdp, objective), shows_step=False
    )


def memoryless_within(pomdp: POMDP, objective: Objective, memoryless: Reals | None) -> float | None:
    """What a policy costs within the cap. It is [observation, action], if one was found."""
    if memoryless is None:
        return None
    model = untimed(pomdp, objective).pessimistic
    states, actions = model.cost.shape
    [policy] = by_state(model, memoryless[None])
    rows = entry_rows(model.transitions)
    flows = model.discount * policy.ravel()[rows] * model.transitions.probability
    chain = sparse_rows(rows // actions, model.transitions.outcome, flows, states)
    sources = entry_rows(chain)
    cost = (policy * model.cost).sum(axis=1)
    forfeit = (policy * cost_for_each_step_left(pomdp, objective)).sum(axis=1)
    total = 0.0
    walking = model.start
    for to_go in reversed(range(objective.cap)):
        total += walking @ (cost + to_go * forfeit)
        flows = walking[sources] * chain.probability
        walking = np.bincount(chain.outcome, flows, states).astype(float)
        if walking.sum() < _SPENT:
            break
    return rounded(total)


def untimed(pomdp: POMDP, objective: Objective) -> Bracket:
    """The models with the objective's costs, in which no trial is cut."""
    return bracket(pomdp if objective.by_reward else with_step_costs(pomdp), objective.discount)


def cost_for_each_step_left(pomdp: POMDP, objective: Objective) -> Reals:
    """[state, action] the cost for each step still to go. By steps, a fall counts as the cap."""
    lost = falls(pomdp) & (not objective.by_reward)
    return cost_model(pomdp._replace(reward=-lost.astype(float))).cost


def _cut_after(model: CostModel, steps: int, forfeit: Reals, shows_step: bool = True) -> CostModel:
    states = len(model.cost)
    shift = model.observation_count if shows_step else 0
    to_go = np.arange(steps)[::-1, None, None]
    return CostModel(
        cost=(model.cost + to_go * forfeit).reshape(steps * states, -1),
        discount=model.discount,
        transitions=_stacked(model.transitions, states * np.arange(1, steps), steps),
        observations=_stacked(model.observations, shift * np.arange(steps), steps),
        start=np.pad(model.start, (0, (steps - 1) * states)),
    )


def _stacked(rows: Distributions, shifts: Offsets, copies: int) -> Distributions:
    """A copy of the rows for each shift of their outcomes. Any further copies are empty."""
    height = len(rows.first) - 1
    return sparse_rows(
        np.add.outer(height * np.arange(len(shifts)), entry_rows(rows)).ravel(),
        np.add.outer(shifts, rows.outcome).ravel(),
        np.tile(rows.probability, len(shifts)),
        copies * height,
    )
