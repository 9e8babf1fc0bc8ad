"""A cloned hidden Markov model (George and others, 2021), kept as the counts behind it.

Each *place* belongs to one *reading*, a percept as it is when no detector errs. Places 0 and 1 are
the ends of a trial, the goal and failure, and have readings of their own.
"""

from typing import Final, NamedTuple

import numpy as np

from mass.kernels.arrays import Offsets, Reals

ENDS: Final = 2
REWARD_KINDS: Final = 8  # The first rewards met have one each, and any others share the last.
_UNHEARD_OF: Final = 1e-4  # the count of a transition that has never been seen


class Counts(NamedTuple):
    """How often each thing is expected to have happened."""

    reading: Offsets  # [place]
    transitions: Reals  # [action, place, next place]
    rewards: Reals  # [action, place, kind of reward]
    starts: Reals  # [place]

    @property
    def visits(self) -> Reals:
        return np.asarray(self.transitions.sum(axis=(0, 2)))


def no_counts(reading: Offsets, actions: int) -> Counts:
    size = len(reading)
    transitions, rewards = np.zeros((actions, size, size)), np.zeros((actions, size, REWARD_KINDS))
    return Counts(reading, transitions, rewards, np.zeros(size))


def probabilities(counts: Counts, borrowed: float = 0.5) -> Counts:
    """The same arrays, with each row summing to 1 and nothing impossible.

    Each action borrows so many counts from what the place's actions do on average.
    """

    def smoothed(table: Reals) -> Reals:
        return _normalised(table + borrowed * _normalised(table.sum(axis=0) + _UNHEARD_OF))

    transitions, rewards = smoothed(counts.transitions + _UNHEARD_OF), smoothed(counts.rewards)
    return Counts(counts.reading, transitions, rewards, _normalised(counts.starts + _UNHEARD_OF))


def _normalised(table: Reals) -> Reals:
    return np.asarray(table / table.sum(axis=-1, keepdims=True))


def prices(counts: Counts) -> Reals:
    """[place] the nats that it takes to write a place down, by minimum description length.

    Each successor must be named among all the places. Each transition costs a nat or so to say
    that it is used, and half the logarithm of its count to give its probability.
    """
    used = counts.transitions
    successors = np.minimum(used.sum(axis=0), 1).sum(axis=1)
    entries = (np.minimum(used, 1) + np.log1p(used) / 2).sum(axis=(0, 2))
    return np.asarray(successors * np.log(len(counts.reading)) + entries)


def split(counts: Counts, chosen: Offsets, rng: np.random.Generator) -> Counts:
    """With a twin for each chosen place. They share its counts unevenly, so as to part."""
    origin = np.append(np.arange(len(counts.reading)), chosen)
    share = 1 / np.bincount(origin)[origin]
    transitions = counts.transitions[:, origin][:, :, origin] * np.outer(share, share)
    rewards = counts.rewards[:, origin] * share[:, None]
    is_twin = share < 1
    transitions *= np.where(is_twin | is_twin[:, None], rng.uniform(0.2, 1.8, transitions.shape), 1)
    rewards *= np.where(is_twin[:, None], rng.uniform(0.2, 1.8, rewards.shape), 1)
    return Counts(counts.reading[origin], transitions, rewards, counts.starts[origin] * share)


def regrouped(counts: Counts, into: Offsets, reading: Offsets) -> Counts:
    """With each place's counts given to a new place, which has this reading, or to none for -1."""
    new = no_counts(reading, len(counts.transitions))
    kept = np.flatnonzero(into >= 0)
    actions = np.arange(len(counts.transitions))[:, None]
    to = into[kept]
    moved = counts.transitions[:, kept][:, :, kept]
    np.add.at(new.transitions, (actions[..., None], to[:, None], to), moved)
    np.add.at(new.rewards, (actions, to), counts.rewards[:, kept])
    np.add.at(new.starts, to, counts.starts[kept])
    return new
