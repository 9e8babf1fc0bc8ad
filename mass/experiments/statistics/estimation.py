"""The posterior of a sample's typical value, by the method that suits the sample."""

from typing import Final, NamedTuple

import numpy as np

from mass.experiments.statistics.student_t import location_posterior
from mass.kernels.arrays import Reals

DRAWS: Final = 20_000
CREDIBLE: Final = 0.95
ROUNDING: Final = 1e-9  # values this near, as a share of their size, are the same
_TIED_SHARE: Final = 1 / 3
_AS_GOOD_AS_TIED: Final = 0.003  # standard deviations


class Posterior(NamedTuple):
    method: str
    mean: float
    draws: Reals


def posterior(
    values: Reals, rng: np.random.Generator, bounds: tuple[float, float] = (-np.inf, np.inf)
) -> Posterior:
    """The posterior of the typical value under the Student-t model, unless many values are tied.

    That model would shrink onto the tied value and call the rest outliers: 40 runs of 50 at 100
    would give 100 with no doubt, whatever the other ten were. A Bayesian bootstrap of the mean has
    no such fault.

    If the interval would leave the `bounds` of the measure, the prior is cut off at them.
    """
    if np.ptp(values) <= ROUNDING * np.abs(values).max():
        return Posterior("constant", float(values[0]), np.full(DRAWS, values[0]))
    if not _has_many_ties(values):
        locations, below = location_posterior(values)
        shares = (np.arange(DRAWS) + 0.5) / DRAWS
        quantiles = np.interp(shares, below, locations)
        low, high = credible_interval(quantiles)
        if low < bounds[0] or high > bounds[1]:
            first, last = np.interp(bounds, locations, below)
            quantiles = np.interp(first + shares * (last - first), below, locations).clip(*bounds)
        return Posterior("student-t", float(quantiles.mean()), rng.permutation(quantiles))
    distinct, counts = np.unique(values, return_counts=True)
    draws = [rng.dirichlet(counts, DRAWS // 100) @ distinct for _ in range(100)]
    return Posterior("bootstrap", float(values.mean()), np.concatenate(draws).clip(*bounds))


def credible_interval(draws: Reals) -> tuple[float, float]:
    """The narrowest interval that holds 95% of the draws."""
    ordered, inside = np.sort(draws), int(CREDIBLE * len(draws))
    first = np.argmin(ordered[inside:] - ordered[:-inside])
    return float(ordered[first]), float(ordered[first + inside])


def _has_many_ties(values: Reals) -> bool:
    ordered, many = np.sort(values), max(2, int(np.ceil(_TIED_SHARE * len(values))))
    narrowest = (ordered[many - 1 :] - ordered[: 1 - many]).min()
    return bool(narrowest <= _AS_GOOD_AS_TIED * values.std())
