"""Friedman's test, and Nemenyi's test of each pair, for k methods ranked on each of N tasks.

    χ² = 12N / (k(k + 1)) · Σ (R − (k + 1) / 2)²        CD = q · √(k(k + 1) / 6N)

R is a method's mean rank, and q a quantile of the Studentised range, over √2.
"""

from math import sqrt
from typing import Final, NamedTuple

import numpy as np

from mass.kernels.arrays import Reals

LEVEL: Final = 0.05


class Friedman(NamedTuple):
    mean_ranks: Reals
    uncorrected: float  # χ² as above
    statistic: float  # χ² corrected for ties
    p_value: float
    critical_difference: float
    pair_p_values: Reals  # [method, method]


def ranks_of(scores: Reals) -> Reals:
    """Ranks along the last axis, from 1 for the highest. Ties share the mean of their ranks.

    >>> ranks_of(np.array([5, 9, 5, 1])).tolist()
    [2.5, 1.0, 2.5, 4.0]
    """
    own, others = scores[..., :, None], scores[..., None, :]
    return np.asarray((others > own).sum(axis=-1) + ((others == own).sum(axis=-1) + 1) / 2)


def friedman(ranks: Reals) -> Friedman:
    """Both tests, from [task, method] ranks. The p-values rest on large-sample approximations."""
    from scipy.stats import chi2, studentized_range

    (tasks, methods), means = ranks.shape, ranks.mean(axis=0)
    middle = (methods + 1) / 2
    between = tasks * float(np.square(means - middle).sum())
    variance = float(np.square(ranks - middle).sum()) / (tasks * (methods - 1))
    statistic = between / variance if variance else 0.0
    error = sqrt(methods * (methods + 1) / (12 * tasks))
    gaps = np.abs(np.subtract.outer(means, means))
    return Friedman(
        mean_ranks=means,
        uncorrected=12 * between / (methods * (methods + 1)),
        statistic=statistic,
        p_value=float(chi2.sf(statistic, methods - 1)),
        critical_difference=float(studentized_range.ppf(1 - LEVEL, methods, np.inf)) * error,
        pair_p_values=np.asarray(studentized_range.sf(gaps / error, methods, np.inf)),
    )
