"""The percepts that a learner has met, numbered as it met them."""

from typing import Final, NamedTuple

import numpy as np

from mass.kernels.arrays import Flags, Indices, Offsets, Reals, grown
from mass.kernels.compiling import kernel, step
from mass.maze.cells import EMPTY, FOOD, SECOND_FOOD, SECOND_WALL, WALL
from mass.pomdp.model import UNSEEN, Percept, Spaces

# Row 0 holds the percept in view, and is the number of any that has never been met. The next two
# are for learners that tell the ends of a trial from percepts.
IN_VIEW, GOAL, FAILURE, FIRST_PERCEPT = range(4)
_NEW_A_STEP: Final = 2  # at a start, and after the action
_KNUTH_MULTIPLIER: Final = 2654435761  # of multiplicative hashing


class PerceptTable(NamedTuple):
    symbols: Indices  # [percept, attribute]
    slots: Indices  # a hash table of the percepts' numbers; 0 is free
    used: Offsets  # of one entry: the number of rows
    ahead: Offsets  # [action, 3] the attributes that show its target and the corners it may not cut
    possible: Flags  # [attribute, symbol] whether it can be seen before an action
    weights: Reals  # [action] scratch space for choosing one


def new_percept_table(spaces: Spaces) -> PerceptTable:
    ahead = np.full((len(spaces.actions), 3), UNSEEN, np.int64)
    ahead[:, 0] = spaces.ahead or UNSEEN
    ahead[:, 1:] = spaces.beside or UNSEEN
    symbols = np.zeros((64, len(spaces.symbols)), np.int32)
    possible = np.zeros((len(spaces.symbols), spaces.size), bool)
    for attribute, shown in enumerate(spaces.symbols):
        possible[attribute, shown] = True
    slots = np.zeros(128, np.int32)
    used = np.full(1, FIRST_PERCEPT, np.int64)
    return PerceptTable(symbols, slots, used, ahead, possible, np.zeros(len(ahead)))


@step
def has_room(percepts: PerceptTable) -> bool:
    """For the percepts of one more step."""
    return has_room_for(percepts, _NEW_A_STEP)


@step
def has_room_for(percepts: PerceptTable, more: int) -> bool:
    return bool(percepts.used[0] + more <= len(percepts.symbols))


def with_room(percepts: PerceptTable, more: int = _NEW_A_STEP) -> PerceptTable:
    while not has_room_for(percepts, more):
        symbols = grown(percepts.symbols, 2 * len(percepts.symbols))
        percepts = percepts._replace(symbols=symbols, slots=np.zeros(2 * len(symbols), np.int32))
        _rehash(percepts)
    return percepts


@kernel
def _rehash(percepts: PerceptTable) -> None:
    for percept in range(FIRST_PERCEPT, percepts.used[0]):
        percepts.slots[_slot(percepts, percept)] = percept


@kernel
def intern(percepts: PerceptTable) -> int:
    """The number of the percept in view, which is added if it is new."""
    slot = _slot(percepts, IN_VIEW)
    new = percepts.used[0]
    if not percepts.slots[slot]:
        for attribute in range(percepts.symbols.shape[1]):
            percepts.symbols[new, attribute] = percepts.symbols[IN_VIEW, attribute]
        percepts.slots[slot] = new
        percepts.used[0] = new + 1
    # As wide as Python's, or a learner is compiled again when Python takes the steps.
    return int(np.int64(percepts.slots[slot]))


def number_of(percepts: PerceptTable, percept: Percept) -> int:
    percepts.symbols[IN_VIEW] = percept
    return intern(percepts)


@step
def recognise(percepts: PerceptTable) -> int:
    """The number of the percept in view, or IN_VIEW if it is new. Nothing is added."""
    return int(percepts.slots[_slot(percepts, IN_VIEW)])


def recognise_all(percepts: PerceptTable, rows: Indices) -> Offsets:
    numbers = np.empty(len(rows), np.int64)
    _recognise_each(percepts, rows, numbers)
    return numbers


@kernel
def _recognise_each(percepts: PerceptTable, rows: Indices, numbers: Offsets) -> None:
    for row in range(len(rows)):
        for attribute in range(rows.shape[1]):
            percepts.symbols[IN_VIEW, attribute] = rows[row, attribute]
        numbers[row] = recognise(percepts)


@step
def _slot(percepts: PerceptTable, row: int) -> int:
    """Where a row's percept is in the hash table, or would go."""
    symbols, slots = percepts.symbols, percepts.slots
    digest = 0
    for attribute in range(symbols.shape[1]):
        digest = (digest * 31 + int(symbols[row, attribute])) & 0x7FFFFFFF
    last = len(slots) - 1  # The size is a power of two, so this is a mask.
    slot = (digest * _KNUTH_MULTIPLIER >> 24) & last
    while slots[slot] and not _are_same(symbols, row, slots[slot]):
        slot = (slot + 1) & last
    return slot


@step
def _are_same(symbols: Indices, row: int, other: int) -> bool:
    attribute = 0
    while attribute < symbols.shape[1] and symbols[row, attribute] == symbols[other, attribute]:
        attribute += 1
    return bool(attribute == symbols.shape[1])


@step
def kind_ahead(percepts: PerceptTable, percept: int, action: int) -> int:
    """The kind of cell that a move meets, as far as the percept shows. Unseen cells are empty."""
    kind = EMPTY
    for each in range(3):
        attribute = percepts.ahead[action, each]
        if attribute == UNSEEN:
            break
        seen = int(percepts.symbols[percept, attribute])
        is_target = each == 0  # The others are corners, which matter only as walls.
        if is_target or WALL <= seen <= SECOND_WALL:
            kind = seen
    return kind


@step
def is_open(percepts: PerceptTable, percept: int, action: int) -> bool:
    """Whether a move meets no wall or enemy, as far as the percept shows."""
    kind = kind_ahead(percepts, percept, action)
    return kind == EMPTY or FOOD <= kind <= SECOND_FOOD


@step
def is_onto_food(percepts: PerceptTable, percept: int, action: int) -> bool:
    return FOOD <= kind_ahead(percepts, percept, action) <= SECOND_FOOD


@step
def weigh_open(percepts: PerceptTable, percept: int, weights: Reals) -> None:
    """Give the open moves equal weights."""
    for action in range(len(weights)):
        weights[action] = is_open(percepts, percept, action)
