"""A model as arrays and Cassandra's format hold it, where the first action is blind."""

import numpy as np

from mass.pomdp.model import (
    Distributions,
    chosen_rows,
    entry_rows,
    explicit,
    number_alike,
    with_rows,
)
from mass.pomdp.tables import Tables


def needs_free_step(tables: Tables) -> bool:
    """Whether its starts are seen, and do not all look alike."""
    if not tables.start_is_seen:
        return False
    shown, _ = chosen_rows(
        explicit(tables.observations), np.flatnonzero(tables.start) * tables.actions
    )
    return bool(number_alike(shown.first, shown.outcome, shown.probability).any())


def with_mean_rewards(tables: Tables) -> Tables:
    """With one entry for each next state, which pays the mean of those that it replaces."""
    rows = tables.transitions
    row = entry_rows(rows)
    keys, first, entry = np.unique(
        row * len(tables.start) + rows.outcome, return_index=True, return_inverse=True
    )
    chance = np.bincount(entry, rows.probability).astype(float)
    excess = np.bincount(entry, rows.probability * (tables.reward - tables.reward[first][entry]))
    starts = (keys // len(tables.start)).searchsorted(np.arange(len(rows.first)))
    merged = Distributions(rows.outcome[first], chance, starts)
    return tables._replace(transitions=merged, reward=tables.reward[first] + excess / chance)


def with_free_step(tables: Tables, discount: float | None) -> Tables:
    """With one more state, in which trials begin, and from which any action leads to a start.

    All else comes a step later, so rewards are divided by the discount. Values are then the same.
    """
    starts = np.flatnonzero(tables.start)
    actions = tables.actions
    to_starts = Distributions(
        np.tile(starts.astype(np.int32), actions),
        np.tile(tables.start[starts], actions),
        len(starts) * np.arange(actions + 1),
    )
    # Nothing leads back there, but every state needs an observation.
    any_observation = Distributions(tables.observations.outcome[:1].repeat(actions))
    return tables._replace(
        transitions=with_rows(tables.transitions, to_starts),
        observations=with_rows(tables.observations, any_observation),
        reward=np.pad(tables.reward / (discount or 1), (0, actions * len(starts))),
        start=np.append(np.zeros_like(tables.start), 1),
        start_is_seen=False,
    )


def without_free_step(tables: Tables, discount: float | None) -> Tables:
    """What `with_free_step` was given."""
    states = len(tables.start) - 1
    kept = np.arange(states * tables.actions)
    moves, entry = chosen_rows(tables.transitions, kept)
    first, _ = chosen_rows(tables.transitions, np.array([len(kept)]))
    paid, of_each = np.unique(tables.reward[entry] * (discount or 1), return_inverse=True)
    return tables._replace(
        transitions=moves,
        observations=chosen_rows(explicit(tables.observations), kept)[0],
        reward=np.array([float(f"{each:.15g}") for each in paid])[of_each],
        start=np.bincount(first.outcome, first.probability, states).astype(float),
        start_is_seen=True,
    )
