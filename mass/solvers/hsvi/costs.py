"""A POMDP as a problem of least expected cost, with its slips multiplied out."""

from typing import NamedTuple

import numpy as np

from mass.kernels.arrays import Offsets, Reals
from mass.pomdp.model import POMDP, Distributions, entry_rows, explicit, sparse_rows


class CostModel(NamedTuple):
    """Terminal states are left out, so a row of transitions sums to the chance of going on."""

    cost: Reals  # [state, action] the expected cost of one step
    discount: float
    transitions: Distributions  # [state * actions + action] the next state
    observations: Distributions  # [state]
    start: Reals  # [state] its probability

    @property
    def observation_count(self) -> int:
        return int(self.observations.outcome.max()) + 1


def cost_model(pomdp: POMDP, discount: float = 1.0) -> CostModel:
    """Costs are the rewards, negated. Detector noise is left to `coarsening.py`."""
    states, actions = pomdp.nonterminal, pomdp.actions
    transitions, observations = explicit(pomdp.transitions), explicit(pomdp.observations)
    rows, target, chance = entry_rows(transitions), transitions.outcome, transitions.probability
    cost: Reals = -np.bincount(rows, chance * pomdp.reward).astype(float).reshape(states, actions)
    goes_on = target < states
    rows, target, chance = rows[goes_on], target[goes_on], chance[goes_on]
    if pomdp.slips.noise:
        slips, made = pomdp.slips.probability, rows % actions
        cost, chance = cost @ slips.T, (chance * slips[:, made]).ravel()
        rows = (rows - made + np.arange(actions)[:, None]).ravel()
        target = np.tile(target, actions)
    shown = slice(observations.first[states])
    return CostModel(
        cost=cost,
        discount=float(discount),
        transitions=sparse_rows(rows, target, chance, states * actions),
        observations=Distributions(
            observations.outcome[shown],
            observations.probability[shown],
            observations.first[: states + 1],
        ),
        start=np.bincount(pomdp.starts, pomdp.start_probability, states).astype(float),
    )


def cut_after(model: CostModel, steps: int, forfeit: Reals) -> CostModel:
    """The model with its trials cut after so many steps: a copy of each state for each step.

    `forfeit` is by state and action, and is charged for each step that is still to go.
    """
    states, count = len(model.cost), model.observation_count
    to_go = np.arange(steps)[::-1, None, None]
    return CostModel(
        cost=(model.cost + to_go * forfeit).reshape(steps * states, -1),
        discount=model.discount,
        transitions=_stacked(model.transitions, states * np.arange(1, steps), steps),
        observations=_stacked(model.observations, count * np.arange(steps), steps),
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
