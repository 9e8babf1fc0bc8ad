"""The prediction array: a value for each action in the match set, and the ways to choose one.

A register of eight bits makes 52,488 actions of eight moves, so only those present have entries.
"""

from typing import Final, NamedTuple

import numpy as np

from mass.kernels.arrays import Offsets, Reals, Record, Records, layout, record
from mass.kernels.choosing import random_below
from mass.kernels.compiling import inlined, step

ANY_MOVE: Final = -1
_TALLY: Final = layout(action="i8", total="f8", weight="f8")  # free while its weight is zero
_COUNTS: Final = layout(entries="i8", moves="i8")


class PredictionArray(NamedTuple):
    actions: Offsets  # [entry]
    values: Reals  # [entry]
    tallies: Records  # a hash table by action, in use while the match set votes
    slots: Offsets  # [entry] its place in that table
    counts: Record


def new_prediction_array(most_entries: int, moves: int) -> PredictionArray:
    actions, slots = np.zeros((2, most_entries), np.int64)
    tallies = np.zeros(2 << most_entries.bit_length(), _TALLY)
    counts = record(_COUNTS, moves=moves)
    return PredictionArray(actions, np.zeros(most_entries), tallies, slots, counts)


@inlined
def add_vote(array: PredictionArray, entries: int, action: int, value: float, weight: float) -> int:
    """Add to an action's total, with a positive weight. Gives the new number of entries."""
    tallies = array.tallies
    last = len(tallies) - 1  # The size is a power of two, so this is a mask.
    slot = action & last
    while tallies[slot].action != action and tallies[slot].weight:
        slot = (slot + 1) & last
    tally = tallies[slot]
    if not tally.weight:
        tally.action = action
        array.slots[entries] = slot
        entries += 1
    tally.total += value
    tally.weight += weight
    return entries


@step
def count_votes(array: PredictionArray, entries: int, as_means: bool) -> None:
    """Give each action its total, or its total over its weight."""
    array.counts.entries = entries
    for entry in range(entries):
        tally = array.tallies[array.slots[entry]]
        array.actions[entry] = tally.action
        array.values[entry] = tally.total / tally.weight if as_means else tally.total
        tally.total = tally.weight = 0.0


@step
def largest_value(array: PredictionArray) -> float:
    largest = -np.inf
    for entry in range(array.counts.entries):
        largest = max(largest, array.values[entry])
    return largest


@step
def best_action(array: PredictionArray, move: int, rng: np.random.Generator) -> int:
    """Of those with this move, or with `ANY_MOVE`. Ties are broken at random.

    If there is none, it is the move alone.
    """
    chosen = move
    best = -np.inf
    ties = 0
    for entry in range(array.counts.entries):
        action, value = array.actions[entry], array.values[entry]
        if value >= best and (move == ANY_MOVE or action % array.counts.moves == move):
            ties = 1 if value > best else ties + 1
            best = value
            if ties == 1 or random_below(ties, rng) == 0:
                chosen = action
    return chosen


@step
def random_action_like(array: PredictionArray, like: int, rng: np.random.Generator) -> int:
    """Any action that has the same internal action as this one."""
    chosen = like
    seen = 0
    moves = array.counts.moves
    for entry in range(array.counts.entries):
        if array.actions[entry] // moves == like // moves:
            seen += 1
            if random_below(seen, rng) == 0:
                chosen = array.actions[entry]
    return chosen
