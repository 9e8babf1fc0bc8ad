"""Spearman's rank correlation, plain or partial, with an interval that can be trusted under ties.

The interval is Fisher's, with the standard error of Bonett and Wright (Psychometrika 65, 2000).
That is too narrow where most values are tied: one odd maze can then give a correlation of 1. So it
is widened until it leaves out 0 only if a permutation test does too. For a partial correlation,
that test permutes the residuals, as Freedman and Lane do.
"""

from math import ceil, floor
from typing import Final, NamedTuple

import numpy as np

from mass.kernels.arrays import Reals

FEWEST_MAZES: Final = 8  # With fewer, not even a perfect order is shown among a dozen measures.
_IN_THE_TAIL: Final = 10  # permutations, beyond the critical value
_MOST_PERMUTATIONS: Final = 200_000
_MOST_AT_ONCE: Final = 1_000_000  # values permuted
_ROWS_A_POWER: Final = 30  # A control's ranks enter squared from 60 rows, and cubed from 90.
_MOST_POWER: Final = 3
_ROUNDING: Final = 1e-9


class RankCorrelation(NamedTuple):
    value: float
    interval: tuple[float, float]

    @property
    def sign(self) -> int:
        """1 or -1 if the interval shows it, and otherwise 0."""
        low, high = self.interval
        return (low > 0) - (high < 0)


def rank_correlations(
    outcome: Reals,
    predictors: Reals,
    level: float,
    rng: np.random.Generator,
    controls: Reals | None = None,
) -> list[RankCorrelation | None]:
    """Of the outcome with each column of the predictors, allowing for each column of the controls.

    `level` is the chance that an interval may miss. There is none where nothing is left to vary.

    >>> rng = np.random.default_rng(0)
    >>> [found] = rank_correlations(np.arange(20.0), np.arange(20.0)[:, None] ** 2, 0.05, rng)
    >>> round(found.value, 9), found.sign
    (1.0, 1)
    """
    from scipy.special import ndtri

    rows = len(outcome)
    basis = _basis(np.empty((rows, 0)) if controls is None else controls)
    residuals = _unit_residuals(ranks(np.column_stack([outcome, predictors])), basis)
    own, others = residuals[:, 0], residuals[:, 1:]
    values = (own @ others).clip(-1, 1)
    nearly_one = 1 - 1 / rows**2  # So that a perfect order is not taken for certain.
    centres = np.arctanh(values.clip(-nearly_one, nearly_one))
    freedom = rows - 2 - basis.shape[1]
    reaches = ndtri(1 - level / 2) * np.sqrt((1 + values**2 / 2) / freedom)
    if (np.abs(centres) > reaches).any():
        critical = _critical_values(own, others, basis, level, rng) + _ROUNDING
        reaches = np.maximum(reaches, np.arctanh(critical.clip(max=1 - _ROUNDING)))
    lows = np.minimum(np.tanh(centres - reaches), values)
    highs = np.maximum(np.tanh(centres + reaches), values)
    vary = np.abs(others).sum(axis=0) > 0
    return [
        RankCorrelation(float(value), (float(low), float(high))) if own.any() and varies else None
        for value, low, high, varies in zip(values, lows, highs, vary, strict=True)
    ]


def ranks(columns: Reals) -> Reals:
    """Within each column. Values that agree to nine places share their mean rank."""
    from scipy.stats import rankdata

    return np.asarray(rankdata(columns.round(9), axis=0))


def _basis(controls: Reals) -> Reals:
    """Orthonormal columns for a constant and the controls' ranks, curved if there are rows enough.

    Two quantities that bend alike with a control would otherwise seem to go with each other.
    """
    from scipy.linalg import orth

    rows = len(controls)
    scaled = ranks(controls) / rows - 1 / 2
    powers = range(1, min(_MOST_POWER, max(1, rows // _ROWS_A_POWER)) + 1)
    terms = np.column_stack([np.ones(rows), *(scaled**power for power in powers)])
    return np.asarray(orth(terms, _ROUNDING))


def _unit_residuals(columns: Reals, basis: Reals) -> Reals:
    """What the basis leaves of each column, with length 1, or zeros if it leaves nothing."""
    residuals = columns - basis @ (basis.T @ columns)
    lengths = np.linalg.norm(residuals, axis=0)
    is_left = lengths > _ROUNDING * np.linalg.norm(columns, axis=0)
    return np.asarray(residuals / np.where(is_left, lengths, np.inf))


def _critical_values(
    own: Reals, others: Reals, basis: Reals, level: float, rng: np.random.Generator
) -> Reals:
    """For each column, the size of correlation that shuffling passes at most so often."""
    count = min(ceil(_IN_THE_TAIL / level), _MOST_PERMUTATIONS)
    tail = max(1, floor(level * (count + 1)))
    batch = max(1, _MOST_AT_ONCE // len(own))
    highest = np.zeros((0, others.shape[1]))
    for done in range(0, count, batch):
        shuffled = rng.permuted(np.tile(own, (min(batch, count - done), 1)), axis=1)
        left = 1 - np.square(shuffled @ basis).sum(axis=1, keepdims=True)
        sizes = np.abs(shuffled @ others) / np.sqrt(left.clip(min=_ROUNDING))
        highest = np.sort(np.vstack([highest, sizes]), axis=0)[-tail:]
    return np.asarray(highest[0])
