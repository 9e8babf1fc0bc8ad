"""The least expected steps of an agent that knows where it is, when its moves may slip.

    V(cell) = 1 + min over moves of [(1 − p) V(next) + p mean V(next after a slip)]

with V = 0 on food. A step onto an enemy costs the cap in all.
"""

from typing import Final

import numpy as np

from mass.kernels.arrays import Flags, Indices, Offsets, Reals
from mass.kernels.compiling import kernel
from mass.kernels.interpreting import check_deadline, interpreted_if_small
from mass.maze.noise import Slips
from mass.maze.world import UNREACHABLE

WORK: Final = 1_000_000_000  # moves weighed, at effort 1
_SETTLED: Final = 1e-13


@interpreted_if_small
def informed_steps(
    successor: Indices, distance: Indices, slips: Slips, cap: int, effort: float = 1
) -> Reals | None:
    """The steps from each empty cell, or None if they have not settled within the work budget."""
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
            least, slipped = np.inf, 0.0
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


def capped_informed_steps(
    successor: Indices, is_goal: Flags, slips: Slips, cap: int
) -> Reals | None:
    """Like `informed_steps`, but a walk that meets an enemy or passes the cap counts as the cap.

    The values are found backwards from the cap. None if that is past the work budget.
    """
    if cap * successor.size > WORK:
        return None
    values = np.zeros(len(is_goal))
    for left in range(1, cap + 1):
        ahead = values[successor] @ slips.probability.T
        values = np.where(is_goal, 0.0, left)
        values[: len(successor)] = 1 + ahead.min(axis=1)
    return values[: len(successor)]
