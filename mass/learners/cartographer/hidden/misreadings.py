"""Telling true percepts from their misreadings, by how often each has been seen.

Suppose that each attribute errs with one small chance. A percept is then a true one if it is seen
more often than the misreadings of commoner ones explain. The chance, perhaps 0, is the one that
describes the counts most briefly.
"""

from typing import Final, NamedTuple

import numpy as np

from mass.kernels.arrays import Indices, Offsets, Reals
from mass.kernels.compiling import kernel, step
from mass.learners.cartographer.hidden.model import ENDS
from mass.learners.core.percepts import FAILURE, FIRST_PERCEPT, GOAL, PerceptTable
from mass.maze.noise import chance_by_errors

_CHANCES: Final = np.geomspace(0.002, 0.3, 24)
_SIGMAS: Final = 4  # by which a count must exceed what misreadings explain
_MOST_WEIGHED: Final = 2000  # percepts
_LEAST_CONFUSION: Final = 0.002


class Readings(NamedTuple):
    percept: Offsets  # [reading] the ends of a trial, and then the true percepts, commonest first
    confusion: Reals  # [reading, the one that it is taken for] the chance


def readings_of(percepts: PerceptTable, seen: Indices, most: int) -> Readings | None:
    """None if there are more true percepts than the most."""
    counts = np.bincount(seen[seen >= FIRST_PERCEPT], minlength=FIRST_PERCEPT)
    order = np.argsort(-counts, kind="stable")[: np.count_nonzero(counts)]
    order, symbols = order[:_MOST_WEIGHED], percepts.symbols[order[:_MOST_WEIGHED]]
    errors = np.zeros((min(len(order), most + 1), len(order)), np.int64)
    for column in symbols.T:
        errors += column[: len(errors), None] != column
    attributes = symbols.shape[1]
    kinds = max(percepts.possible.sum(axis=1).max(initial=0), 2)  # of symbol
    price = attributes * np.log(kinds) + np.log(len(seen)) / 2  # in nats, of a true percept
    # One attribute cannot show that it errs: any counts could be those of true percepts.
    error_rates = (0.0, *_CHANCES) if attributes > 1 else (0.0,)
    chances = (chance_by_errors(p, kinds, attributes) for p in error_rates)
    explanations = (_explained(counts[order], errors, chance, price) for chance in chances)
    _, true, shown = min(explanations, key=lambda each: each[0])
    if len(true) > most:
        return None
    percept = np.append([GOAL, FAILURE], order[true])
    confusion = np.eye(len(percept))
    confusion[ENDS:] = 0
    np.add.at(confusion.T[:, ENDS:], read_all(percepts, percept)[order], shown.T)
    confusion[confusion < _LEAST_CONFUSION * confusion.sum(axis=1, keepdims=True)] = 0
    return Readings(percept, confusion / confusion.sum(axis=1, keepdims=True))


def _explained(
    counts: Offsets, errors: Offsets, chance: Reals, price: float
) -> tuple[float, list[int], Reals]:
    """The description length, the true percepts, and how often each showed as each percept.

    `chance` is that of one given misreading with so many errors.
    """
    expected = np.zeros(len(counts))
    true = []
    shown = []
    for percept in range(len(errors)):
        excess = counts[percept] - expected[percept]
        margin = _SIGMAS * np.sqrt(expected[percept]) + 2 if expected[percept] else 0
        if excess > margin:
            true.append(percept)
            shown.append(excess / chance[0] * chance[errors[percept]])
            expected += shown[-1]
    total = sum(each[percept] for percept, each in zip(true, shown, strict=True)) / chance[0]
    expected = np.maximum(expected, total * np.exp(-2 * price))
    length = price * len(true) - counts @ np.log(expected / total)
    return float(length), true, np.array(shown) * counts / expected


def read_all(percepts: PerceptTable, true: Offsets) -> Indices:
    """[percept] its reading, for those met so far."""
    readings = np.zeros(percepts.used[0], np.int32)
    _read_each(percepts, true, readings)
    readings[true[:ENDS]] = range(ENDS)
    return readings


@kernel
def _read_each(percepts: PerceptTable, true: Offsets, readings: Indices) -> None:
    for percept in range(FIRST_PERCEPT, len(readings)):
        readings[percept] = nearest_reading(percepts, true, percept)


@step
def nearest_reading(percepts: PerceptTable, true: Offsets, percept: int) -> int:
    """The commonest of those that differ in the fewest attributes. 0 if there is none yet."""
    symbols = percepts.symbols
    nearest = 0
    fewest = percepts.symbols.shape[1] + 1
    for reading in range(ENDS, len(true)):
        errors = 0
        for attribute in range(symbols.shape[1]):
            errors += symbols[percept, attribute] != symbols[true[reading], attribute]
        if errors < fewest:
            nearest = reading
            fewest = errors
    return nearest
