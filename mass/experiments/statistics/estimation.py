"""What the runs say of a typical value: Student's interval, and the posterior of a paper's model.

Kozlowski and Unold's Table 3 rests on Kruschke's model, which is a Student-t distribution whose
heavy tails discount outliers. Its prior is as narrow as the sample, so it needs dozens of runs.

    μ ~ Normal(mean, sd)      σ ~ Uniform(sd / 1000, 1000 sd)      ν − 1 ~ Exponential(mean 29)

where mean and sd are the sample's. Three parameters are few enough to integrate on a grid.
"""

from math import lgamma
from typing import Final, NamedTuple

import numpy as np

from mass.kernels.arrays import Reals

DRAWS: Final = 20_000
CREDIBLE: Final = 0.95
ROUNDING: Final = 1e-9  # values this near, as a share of their size, are the same
_TIED_SHARE: Final = 1 / 3
_AS_GOOD_AS_TIED: Final = 0.003  # standard deviations
_MEAN_NORMALITY: Final = 29
_SCALE_RANGE: Final = 1000
_NEGLIGIBLE: Final = 1e-7


class Posterior(NamedTuple):
    method: str
    mean: float
    draws: Reals


def is_constant(values: Reals) -> bool:
    """Whether they differ by rounding alone, as two sums of the same steps can."""
    return bool(np.ptp(values) <= ROUNDING * np.abs(values).max())


def t_quantile(freedom: float) -> float:
    """The standard errors to each end of a 95% interval."""
    from scipy.special import stdtrit

    return float(stdtrit(freedom, (1 + CREDIBLE) / 2))


def posterior(
    values: Reals, rng: np.random.Generator, bounds: tuple[float, float] = (-np.inf, np.inf)
) -> Posterior:
    """The posterior of the typical value under the Student-t model, unless many values are tied.

    That model would shrink onto the tied value and call the rest outliers: 40 runs of 50 at 100
    would give 100 with no doubt, whatever the other ten were. A Bayesian bootstrap of the mean has
    no such fault.

    If the interval would leave the `bounds` of the measure, the prior is cut off at them.
    """
    if is_constant(values):
        return Posterior("constant", float(values[0]), np.full(DRAWS, values[0]))
    if not _has_many_ties(values):
        locations, below = _location_posterior(values)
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
    ordered = np.sort(draws)
    inside = int(CREDIBLE * len(draws))
    first = np.argmin(ordered[inside:] - ordered[:-inside])
    return float(ordered[first]), float(ordered[first + inside])


def _has_many_ties(values: Reals) -> bool:
    ordered = np.sort(values)
    many = max(2, int(np.ceil(_TIED_SHARE * len(values))))
    narrowest = (ordered[many - 1 :] - ordered[: 1 - many]).min()
    return bool(narrowest <= _AS_GOOD_AS_TIED * values.std())


def _location_posterior(values: Reals) -> tuple[Reals, Reals]:
    """Points for μ, and the posterior probability below each. The values must not be tied."""
    median = np.median(values)
    sd = values.std(ddof=1)
    # Points are spaced by the median absolute deviation, which outliers do not stretch, and
    # further apart in the tails.
    unit = np.median(np.abs(values - median)) / np.sqrt(len(values))
    reach = np.arcsinh((values.mean() + np.array([-6, 6]) * sd - median) / unit)
    log_scales = np.log(sd) + np.log(_SCALE_RANGE) * np.array([-1, 1])
    for points in (41, 101):  # A rough look first, to find where the probability is.
        spacing = np.linspace(reach[0], reach[1], points)
        scales = np.linspace(log_scales[0], log_scales[1], 40)
        locations = median + unit * np.sinh(spacing)
        mass = _density(values, locations, np.exp(scales)) * np.cosh(spacing)[:, None]
        reach, log_scales = _support(spacing, mass.sum(axis=1)), _support(scales, mass.sum(axis=0))
    marginal = mass.sum(axis=1)
    below = np.append(0, np.cumsum(marginal[1:] + marginal[:-1]))
    return locations, below / below[-1]


def _density(values: Reals, locations: Reals, scales: Reals) -> Reals:
    """[μ, log σ] in proportion to the posterior density, with ν summed out."""
    distinct, counts = np.unique(values, return_counts=True)
    excess = np.geomspace(0.01, 12 * _MEAN_NORMALITY, 16)
    logs = np.empty((len(excess), len(locations), len(scales)))
    squares = (distinct - locations[:, None]) ** 2
    for index, normality in enumerate(excess + 1):
        constant = lgamma((normality + 1) / 2) - lgamma(normality / 2) - np.log(normality) / 2
        prior = np.log(excess[index]) - excess[index] / _MEAN_NORMALITY
        for column, scale in enumerate(scales):
            misfit = np.log1p(squares / (normality * scale**2)) @ counts
            logs[index, :, column] = len(values) * constant + prior - (normality + 1) / 2 * misfit
    logs -= (len(values) - 1) * np.log(scales)
    logs -= ((locations - values.mean()) ** 2 / (2 * values.var(ddof=1)))[:, None]
    return np.asarray(np.exp(logs - logs.max()).sum(axis=0))


def _support(points: Reals, mass: Reals) -> Reals:
    """The ends of the stretch that matters, with a point to spare at each."""
    kept = np.flatnonzero(mass > _NEGLIGIBLE * mass.max())
    return points[[max(kept[0] - 1, 0), min(kept[-1] + 1, len(points) - 1)]]
