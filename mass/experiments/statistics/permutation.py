"""Whether a lead could be luck: an exact permutation test of two means, and Holm's correction.

If two agents are alike, every way of dealing their runs out between them is as likely as the real
one, whatever the runs' distribution. The p-value is the share of deals with at least the real lead.

Among hundreds of pairs only a p-value of a few in a million will do, which is past the reach of
random deals. So all of them are counted. The best deal for the leader gives it the highest runs.
Any other swaps some of those for as many of the lowest, and its *cost* is what the leader's total
loses by that. Deals are counted by their cost, in a table that ends at the cost of the real one.
"""

from collections.abc import Sequence
from itertools import count
from math import ceil, comb, log2, sqrt
from typing import Final

import numpy as np

from mass.experiments.statistics.estimation import ROUNDING
from mass.kernels.arrays import Reals

LEVEL: Final = 0.05  # the most chance of calling any lead clear that is luck
_COSTS: Final = 512  # the columns of that table. Runs are rounded to fit, to a 256th of its width.
_BLOCKS: Final = 50


def chances(one: Reals, other: Reals) -> tuple[float, float]:
    """The one-sided p-values of a lead by each sample, where more is better.

    Three runs can be dealt from six in 20 ways, and only one of those gives this lead:

    >>> chances(np.array([7, 8, 9]), np.array([1, 2, 3]))
    (0.05, 1.0)
    """
    for_one, for_other = _chances_by_total(*_in_blocks(one, other))
    # Beside an outlier, most deals can be worse still for a sample that has no lead at all.
    if one.mean() <= other.mean():
        for_one = max(for_one, 0.5)
    if other.mean() <= one.mean():
        for_other = max(for_other, 0.5)
    return for_one, for_other


def holm(p_values: Sequence[float]) -> list[bool]:
    """Which of these two-sided p-values are significant, allowing for them all.

    >>> holm([0.04, 0.001, 0.03]), holm([0.04, 0.001, 0.02])
    ([False, True, False], [True, True, True])
    """
    ordered = enumerate(sorted(p_values))
    first_to_fail = next((p for place, p in ordered if p * (len(p_values) - place) >= LEVEL), 1)
    return [p < first_to_fail for p in p_values]


def runs_needed(pairs: int) -> int:
    """The fewest runs of each agent with which any lead can be clear, among so many pairs.

    >>> runs_needed(1), runs_needed(253)
    (4, 8)
    """
    return next(runs for runs in count(2) if can_be_clear(runs, runs, pairs))


def can_be_clear(runs: int, other_runs: int, pairs: int) -> bool:
    """Whether the first lead would be, if every run of one agent beat every run of the other."""
    return 2 * pairs / comb(runs + other_runs, runs) < LEVEL


def _in_blocks(one: Reals, other: Reals) -> tuple[Reals, Reals]:
    """Hundreds of runs are averaged in blocks of one size, which can be dealt as runs are."""
    size = max(1, min(len(one), len(other)) // _BLOCKS)
    first, second = (
        runs[: len(runs) // size * size].reshape(-1, size).mean(axis=1) for runs in (one, other)
    )
    return first, second


def _chances_by_total(leader: Reals, rival: Reals) -> tuple[float, float]:
    if leader.mean() < rival.mean():
        return _chances_by_total(rival, leader)[::-1]
    runs = np.sort(np.append(leader, rival))
    pivot = runs[len(rival)]  # the lowest of the leader's best deal
    margin = _margin(leader, rival)
    real = _cost(leader - pivot, rival - pivot) + margin
    if not (finest := max(real / _COSTS, ROUNDING * np.abs(runs).max())):
        return 1.0, 1.0
    unit = 2.0 ** ceil(log2(finest))  # A power of two keeps whole numbers whole.

    def rounded(values: Reals) -> Reals:
        return np.asarray(np.rint((values - pivot) / unit))

    limit = int(_cost(rounded(leader), rounded(rival)) + margin / unit)
    swaps = min(len(leader), len(rival))
    given = _subsets(rounded(runs[len(rival) :]), swaps, limit)
    taken = _subsets(-rounded(runs[: len(rival)]), swaps, limit)
    rows = min(len(given), len(taken))
    at_the_limit = taken[:rows, ::-1] * given[:rows]
    within = np.cumsum(taken[:rows], axis=1)[:, ::-1] * given[:rows]
    deals = comb(len(runs), swaps)
    cheaper = float((within - at_the_limit).sum()) / deals
    return min(float(within.sum()) / deals, 1.0), max(1 - cheaper, 0.0)


def _cost(leader: Reals, rival: Reals) -> float:
    """Of a deal, whose runs are measured from the pivot."""
    return float(np.maximum(rival, 0).sum() - np.minimum(leader, 0).sum())


def _margin(leader: Reals, rival: Reals) -> float:
    """The part of the lead, as a cost, that is set aside where the fewer runs vary the more.

    Dealing pools the variances, which then understates the error of the difference. The lead is
    shrunk in the ratio of that error to Welch's. With as many runs on each side, they are equal.
    """
    n, m = len(leader), len(rival)
    variances = leader.var(ddof=1), rival.var(ddof=1)
    pooled = ((n - 1) * variances[0] + (m - 1) * variances[1]) / (n + m - 2) * (1 / n + 1 / m)
    welch = variances[0] / n + variances[1] / m
    if n == m or welch <= pooled:
        return 0.0
    return float((1 - sqrt(pooled / welch)) * (leader.mean() - rival.mean()) * n * m / (n + m))


def _subsets(costs: Reals, most: int, limit: int) -> Reals:
    """[size, total] how many subsets of the whole-number costs there are, up to these limits."""
    affordable = np.sort(costs[costs <= limit]).astype(int)
    largest = min(most, int(np.count_nonzero(np.cumsum(affordable) <= limit)))
    ways = np.zeros((largest + 1, limit + 1))
    ways[0, 0] = 1
    for cost in affordable.tolist():
        ways[1:, cost:] += ways[:-1, : limit + 1 - cost]
    return ways
