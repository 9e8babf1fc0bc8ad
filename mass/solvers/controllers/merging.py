"""A small controller from a large one, by merging the internal states whose beliefs are alike."""

from typing import Any, Final

import numpy as np

from mass.controller.machine import Machine, rules_for
from mass.kernels.arrays import Indices, Offsets, Reals
from mass.pomdp.model import Distributions, entry_rows
from mass.solvers.controllers.evaluation import Trials

_WALKS: Final = 4000
_MOST_STEPS: Final = 200
_MOST_CANDIDATES: Final = 1500  # of the states that are visited most


def merged(machine: Machine, trials: Trials, size: int, rng: np.random.Generator) -> Indices:
    """[observation, internal state] the rules of so many of its states, or fewer.

    The first is its first. A rule that led to any other leads to the likest of them instead.
    """
    model = trials.model
    kept = number = np.arange(machine.states)
    if machine.states > size:
        visits = _sampled_visits(machine, trials, rng)
        lengths = np.sqrt(visits.multiply(visits).sum(axis=1))
        beliefs = visits.multiply(1 / np.maximum(lengths, 1e-300)[:, None]).tocsr()
        weight = visits.sum(axis=1)
        busiest = np.union1d(0, np.argsort(-weight, kind="stable")[:_MOST_CANDIDATES])
        likeness = (beliefs[busiest] @ beliefs[busiest].T).toarray()
        kept = busiest[_representatives(likeness, weight[busiest], size)]
        number = np.asarray((beliefs @ beliefs[kept].T).argmax(axis=1))
        number[kept] = np.arange(len(kept))
    seen, state = np.meshgrid(np.arange(model.observation_count), kept, indexing="ij")
    rule = rules_for(machine, state, seen)
    return np.asarray(machine.choice[rule] * len(kept) + number[machine.following[rule]], np.int32)


def _representatives(likeness: Reals, weight: Reals, count: int) -> list[int]:
    """From the first on, each is the one that most raises how like the rest are to some chosen."""
    chosen = [0]
    nearest = likeness[0]
    while len(chosen) < min(count, len(weight)):
        gain = np.maximum(likeness - nearest, 0) @ weight + 1e-9 * weight
        gain[chosen] = -1
        chosen.append(int(gain.argmax()))
        nearest = np.maximum(nearest, likeness[chosen[-1]])
    return chosen


def _sampled_visits(machine: Machine, trials: Trials, rng: np.random.Generator) -> Any:
    """[internal state, state] how often some walks are there, discounted, as a sparse matrix."""
    from scipy.sparse import csr_array

    model = trials.model
    states, actions = model.cost.shape
    show, move = _Sampler(model.observations), _Sampler(model.transitions)
    state = rng.choice(states, _WALKS, p=model.start / model.start.sum())
    internal = np.zeros_like(state)
    steps = []
    for taken in range(min(trials.cap, _MOST_STEPS)):
        steps.append((np.full(len(state), model.discount**taken), internal, state))
        rule = rules_for(machine, internal, show.draw(state, rng).clip(0))
        state = move.draw(state * actions + machine.choice[rule], rng)
        internal = machine.following[rule][state >= 0].astype(np.int64)
        state = state[state >= 0]
    weight, rows, columns = map(np.concatenate, zip(*steps, strict=True))
    return csr_array((weight, (rows, columns)), (machine.states, states))


class _Sampler:
    """Draws from many rows at once. What a row lacks of 1 is the chance of −1."""

    def __init__(self, rows: Distributions) -> None:
        self._rows = rows
        summed = np.append(0, rows.probability.cumsum())
        row = entry_rows(rows)
        self._marks = row + summed[1:] - summed[rows.first[row]]

    def draw(self, rows: Offsets, rng: np.random.Generator) -> Offsets:
        entry = self._marks.searchsorted(rows + rng.random(len(rows)))
        outcome = np.append(self._rows.outcome, -1)[entry]
        return np.where(entry < self._rows.first[rows + 1], outcome, -1)
