"""What an agent that knows its state can do: within a horizon, and in a maze without one.

For any POMDP without a horizon there is `informed_q`, by policy iteration. On a maze of 8,000 cells
that takes 200 times as long as the value iteration here.
"""

from typing import Final

import numpy as np

from mass.kernels.arrays import Indices, Offsets, Reals
from mass.kernels.compiling import kernel
from mass.kernels.interpreting import check_deadline, interpreted_if_small
from mass.maze.noise import Slips
from mass.maze.world import UNREACHABLE
from mass.pomdp.model import POMDP

WORK: Final = 1_000_000_000  # moves weighed, at effort 1
_SETTLED: Final = 1e-13


def informed_q_within(
    pomdp: POMDP, horizon: int, *, by_reward: bool = False, work: int = WORK
) -> Reals | None:
    """[state, action] the least expected cost in so many steps, or None if that is past the work.

    By steps, a walk that fails or is cut counts as the horizon. By reward, costs are the rewards,
    negated. They are found by backward induction.
    """
    if horizon * len(pomdp.reward) > work:
        return None
    step_cost = -_expected(pomdp, pomdp.reward) if by_reward else 1.0
    costs, q = np.zeros(len(pomdp.is_goal)), np.zeros((pomdp.nonterminal, pomdp.actions))
    for left in range(1, horizon + 1):
        q = step_cost + _expected(pomdp, costs[pomdp.transitions.outcome])
        if not by_reward:
            costs = np.where(pomdp.is_goal, 0.0, left)
        costs[: pomdp.nonterminal] = q.min(axis=1)
    return q


def _expected(pomdp: POMDP, values: Reals) -> Reals:
    """[state, action chosen] the mean of values that are given by entry of the transitions."""
    rows = pomdp.transitions
    if not rows.are_certain:
        values = np.add.reduceat(rows.probability * values, rows.first[:-1])
    by_action_made = values.reshape(-1, pomdp.actions)
    return by_action_made @ pomdp.slips.probability.T if pomdp.slips.noise else by_action_made


@interpreted_if_small
def informed_steps(
    successor: Indices, distance: Indices, slips: Slips, cap: int, effort: float = 1
) -> Reals | None:
    """The least expected steps from each empty cell, or None if the work runs out first.

        V(cell) = 1 + min over moves of [(1 − p) V(next) + p mean V(next after a slip)]

    with V = 0 on food. A step onto an enemy costs the cap in all.
    """
    values = np.where(distance == UNREACHABLE, cap - 1, distance).astype(np.float64)
    nearest_first = np.argsort(distance[: len(successor)], kind="stable")
    # Where all moves slip alike, one row of replacements serves for all.
    to = slips.to[:1] if (slips.to == slips.to[0]).all() else slips.to
    sweeps = int(effort * WORK / successor.size)
    settled = not slips.noise or _iterate(successor, nearest_first, slips.noise, to, sweeps, values)
    return values[: len(successor)] if settled else None


@kernel
def _iterate(
    successor: Indices, order: Offsets, noise: float, to: Indices, sweeps: int, values: Reals
) -> bool:
    for _ in range(sweeps):
        check_deadline()
        settled = True
        for cell in order:
            least = np.inf
            slipped = 0.0
            for move in range(successor.shape[1]):
                if move < len(to):
                    total = 0.0
                    for other in range(to.shape[1]):
                        total += values[successor[cell, to[move, other]]]
                    slipped = noise * total / to.shape[1]
                least = min(least, 1 + (1 - noise) * values[successor[cell, move]] + slipped)
            settled &= abs(least - values[cell]) <= _SETTLED * least
            values[cell] = least
        if settled:
            return True
    return False
