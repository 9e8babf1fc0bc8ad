"""Detector noise: each attribute of a percept may show any other of the symbols, equally often.

P(shown | true) = (noise / (symbols − 1)) ^ errors × (1 − noise) ^ (attributes − errors)
"""

import numpy as np
from numpy.typing import NDArray

from mass.kernels.arrays import Reals

Integers = NDArray[np.integer]


def chance_by_errors(noise: float, symbols: int, attributes: int) -> Reals:
    """[errors] the chance of being shown one given percept that is wrong in so many attributes.

    >>> chance_by_errors(0.5, 3, 2).tolist()
    [0.25, 0.125, 0.0625]
    """
    errors = np.arange(attributes + 1)
    each_other = noise / max(symbols - 1, 1)
    return np.asarray(each_other**errors * (1 - noise) ** (attributes - errors))


def chances_shown(true: Integers, shown: Integers, noise: float, symbols: int) -> Reals:
    """[true percept, shown percept] the chance. Both are given as rows of attributes."""
    attributes = true.shape[1]
    errors = np.zeros((len(true), len(shown)), np.int64)
    for attribute in range(attributes):
        errors += true[:, None, attribute] != shown[:, attribute]
    return chance_by_errors(noise, symbols, attributes)[errors]
