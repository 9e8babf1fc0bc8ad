"""What an agent that knows its state can do: within a horizon, and in a maze without one.

For any POMDP without a horizon there is `informed_q`, by policy iteration. On a maze of 8,000 cells
that takes 200 times as long as the value iteration here.
"""

from collections.abc import Iterator
from itertools import count, islice
from typing import Final

import numpy as np

from mass.kernels.arrays import Indices, Offsets, Reals
from mass.kernels.compiling import kernel
from mass.kernels.interpreting import check_deadline, interpreted_if_small
from mass.maze.noise import Slips
from mass.pomdp.model import POMDP, Distributions, falls
from mass.problem.problem import Objective

WORK: Final = 1_000_000_000  # moves weighed, at effort 1
_WORK_A_STEP: Final = 5000  # what numpy's calls cost, however small the model
_SETTLED: Final = 1e-13


def informed_qs(pomdp: POMDP, objective: Objective) -> Iterator[Reals]:
    """[state, action] the least expected cost with 1 step to go, then 2, and so on without end.

    By steps, a walk that fails or is cut counts as all those to go. By reward, costs are the
    rewards, negated. This is backward induction.
    """
    step_cost = -_expected(pomdp, pomdp.reward) if objective.by_reward else 1.0
    costs = np.zeros(len(pomdp.is_goal))
    for to_go in count(1):
        q = step_cost + objective.discount * _expected(pomdp, costs[pomdp.transitions.outcome])
        yield q
        if not objective.by_reward:
            costs = np.where(pomdp.is_goal, 0.0, to_go)
        costs[: pomdp.nonterminal] = q.min(axis=1)


def informed_q_within(pomdp: POMDP, objective: Objective, work: float = WORK) -> Reals | None:
    """Those with the whole cap to go, or None if that is past the work."""
    if objective.cap > most_steps(pomdp, work):
        return None
    return next(islice(informed_qs(pomdp, objective), objective.cap - 1, None))


def most_steps(pomdp: POMDP, work: float) -> int:
    """Of backward induction, for so much work."""
    return int(work // (len(pomdp.reward) + _WORK_A_STEP))


def _expected(pomdp: POMDP, values: Reals) -> Reals:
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
    """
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
    stays = np.arange(pomdp.nonterminal, dtype=np.int32).repeat(pomdp.actions)
    outcome = np.where(falls(pomdp), stays, pomdp.transitions.outcome)
    return pomdp._replace(transitions=Distributions(outcome))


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
