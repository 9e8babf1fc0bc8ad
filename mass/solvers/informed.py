"""What an agent that knows its state can do: within a horizon, and in a maze without one.

For any POMDP without a horizon there is `informed_q`, by policy iteration. On a maze of 8,000 cells
that takes 200 times as long as the value iteration here.
"""

from collections.abc import Iterator
from itertools import count, islice
from typing import Final

import numpy as np

from mass.kernels.arrays import Flags, Indices, Offsets, Reals
from mass.kernels.compiling import kernel
from mass.kernels.interpreting import check_deadline, interpreted_if_small
from mass.maze.noise import Slips
from mass.pomdp.model import POMDP, Distributions, explicit, falls
from mass.problem.problem import Objective
from mass.solvers.hsvi.costs import cost_model, with_step_costs
from mass.solvers.hsvi.optima import is_within_reach
from mass.solvers.hsvi.policy_evaluation import informed_q

WORK: Final = 1_000_000_000  # moves weighed, at effort 1
_WORK_A_STEP: Final = 5000  # what numpy's calls cost, however small the model
_SETTLED: Final = 1e-13
# Actions tie if their values differ by no more than rounding can, which is these shares of
_OF_THE_REWARDS: Final = 1e-9  # what the two actions pay,
_OF_THE_VALUE: Final = 1e-11  # the state's value,
_OF_ANY_VALUE: Final = 1e-13  # and the largest value, since all are solved for together.


def informed_qs(pomdp: POMDP, objective: Objective) -> Iterator[Reals]:
    """[state, action] the least expected cost with 1 step to go, then 2, and so on without end.

    By steps, a walk that fails or is cut counts as all those to go. By reward, costs are the
    rewards, negated. This is backward induction.
    """
    step_cost = -expected_after(pomdp, pomdp.reward) if objective.by_reward else 1.0
    costs = np.zeros(len(pomdp.is_goal))
    for to_go in count(1):
        q = step_cost + objective.discount * expected_after(pomdp, costs[pomdp.transitions.outcome])
        yield q
        if not objective.by_reward:
            costs = np.where(pomdp.is_goal, 0.0, to_go)
        costs[: pomdp.nonterminal] = q.min(axis=1)


def informed_q_within(pomdp: POMDP, objective: Objective, work: float = WORK) -> Reals | None:
    """Those with the whole cap to go, or None if that is past the work."""
    if objective.cap > most_steps(pomdp, work):
        return None
    return next(islice(informed_qs(pomdp, objective), objective.cap - 1, None))


def best_actions(pomdp: POMDP, informed: Reals) -> Flags:
    """[state, action] whether it is among the best. A penalty that is avoided blurs no others."""
    rows = explicit(pomdp.transitions)
    paid = np.add.reduceat(rows.probability * np.abs(pomdp.reward), rows.first[:-1])
    paid = paid.reshape(informed.shape)
    best = informed.argmin(axis=1, keepdims=True)
    least = np.take_along_axis(informed, best, axis=1)
    tolerance = (
        _OF_THE_REWARDS * (paid + np.take_along_axis(paid, best, axis=1))
        + _OF_THE_VALUE * np.abs(least)
        + _OF_ANY_VALUE * np.abs(least).max()
    )
    return np.asarray(informed - least <= tolerance)


def most_steps(pomdp: POMDP, work: float) -> int:
    """Of backward induction, for so much work."""
    return int(work // (len(pomdp.reward) + _WORK_A_STEP))


def expected_after(pomdp: POMDP, values: Reals) -> Reals:
    """[state, action chosen] the mean of values that are given by entry of the transitions."""
    rows = pomdp.transitions
    if not rows.are_certain:
        values = np.add.reduceat(rows.probability * values, rows.first[:-1])
    by_action_made = values.reshape(-1, pomdp.actions)
    return by_action_made @ pomdp.slips.probability.T if pomdp.slips.noise else by_action_made


def informed_steps(pomdp: POMDP, distance: Indices, effort: float = 1) -> Reals | None:
    """The least expected steps from each empty cell, or None if the work runs out first.

        V(cell) = 1 + min over moves of [(1 − p) V(next) + p mean V(next after a slip)]

    with V = 0 on food. An enemy is taken for a wall, since what a fall costs depends on the cap.
    A model with other kinds of chance must have no enemies.
    """
    if not pomdp.transitions.are_certain:
        model = cost_model(with_step_costs(pomdp))
        return informed_q(model).min(axis=1) if is_within_reach(pomdp, effort) else None
    return _settled(walled_off(pomdp).successor, distance, pomdp.slips, effort)


@interpreted_if_small
def _settled(successor: Indices, distance: Indices, slips: Slips, effort: float) -> Reals | None:
    values = distance.astype(np.float64)
    nearest_first = np.argsort(distance[: len(successor)], kind="stable")
    # Where all moves slip alike, one row of replacements serves for all.
    to = slips.to[:1] if (slips.to == slips.to[0]).all() else slips.to
    sweeps = int(effort * WORK / successor.size)
    settled = not slips.noise or _iterate(successor, nearest_first, slips.noise, to, sweeps, values)
    return values[: len(successor)] if settled else None


def walled_off(pomdp: POMDP) -> POMDP:
    """A maze's model in which a move onto an enemy goes nowhere."""
    if not (is_fall := falls(pomdp)).any():
        return pomdp
    stays = np.arange(pomdp.nonterminal, dtype=np.int32).repeat(pomdp.actions)
    return pomdp._replace(
        transitions=Distributions(np.where(is_fall, stays, pomdp.successor.ravel()))
    )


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
