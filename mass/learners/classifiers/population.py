"""The store of classifiers that every classifier system uses.

A classifier has a condition on the percept, a condition on a memory register, and an action. The
action is a number that only its system interprets: a move, a sequence of moves, or a move with a
change to the register. The system keeps all else, such as an effect, under the classifier's ID.

An ID is stable: it is the classifier's for life, and is used again only after `recycle`. No
condition changes once its classifier has been inserted.
"""

from math import ceil
from typing import Any, Final, NamedTuple

import numpy as np

from mass.kernels.arrays import Indices, Offsets, Record, Records, grown, layout, record
from mass.kernels.compiling import inlined, step
from mass.learners.classifiers.patterns import WILDCARD, Pattern, assign, field_bits, symbol_at
from mass.pomdp.model import Spaces

NO_CLASSIFIER: Final = 0  # an ID that is never given out
MATCH_SET, ACTION_SET, PREVIOUS_ACTION_SET = range(3)
_LEAST_POOL: Final = 2_000_000
# Entries of the pool for each ID: the fewest that it may have, and the most that a step takes.
_POOL_AN_ID: Final = 16
_POOL_A_STEP: Final = 5

# The register matches if `register & register_mask == register_value`. `rank` is its place by age.
_FIELDS: Final = {
    **dict.fromkeys(("action", "specificity", "rank", "register_mask", "register_value"), "i8"),
    "alive": "?",
}
_COUNTS: Final = layout(
    attributes="i8",
    bits="i8",  # for each attribute, in a pattern
    alive="i8",
    used="i8",  # the IDs given out, with NO_CLASSIFIER
    members=("i8", 3),  # of each set
    pool_used="i8",
    filed="i8",  # the rank up to which classifiers are in the hash table
    masks="i8",
)
# A percept's stretch of the pool, how far that may grow, and the first rank not yet tried on it.
_PERCEPT: Final = layout(start="i8", end="i8", limit="i8", tried_up_to="i8")
_LINKS: Final = layout(  # three lists of IDs, each with an index of its own
    newest="i4",  # by bucket of the hash table
    older="i4",  # by ID, the next in its bucket
    example="i4",  # by mask, a classifier that has it
)


class Population(NamedTuple):
    classifiers: Records  # [ID] with the fields that the system adds
    conditions: Offsets  # [ID, word]
    by_age: Indices  # the IDs in use, oldest first, and then the free ones
    sets: Indices  # [set, member] IDs
    input: Pattern  # the percept that is being matched
    counts: Record
    # The index of `match_sets.py`.
    percepts: Records  # each with its stretch of the pool
    pool: Indices
    links: Records


def new_population(spaces: Spaces, **fields: Any) -> Population:
    """An empty one, whose classifiers have these further fields."""
    attributes = len(spaces.symbols)
    bits = field_bits(spaces.size)
    words = 2 * ceil(attributes * bits / 64)
    return Population(
        classifiers=np.zeros(1, _with_words(layout(**fields, **_FIELDS))),
        conditions=np.zeros((1, words), np.int64),
        by_age=np.zeros(1, np.int32),
        sets=np.zeros((3, 1), np.int32),
        input=np.zeros(words, np.int64),
        counts=record(_COUNTS, attributes=attributes, bits=bits, used=1),
        percepts=np.zeros(0, _PERCEPT),
        pool=np.zeros(0, np.int32),
        links=np.zeros(0, _LINKS),
    )


def _with_words(kind: np.dtype[Any]) -> np.dtype[Any]:
    """With a field, `words`, that lies over all the others, so that a loop can clear a record.

    numba would copy a blank record byte by byte, which is slow to compile.
    """
    fields: Any = kind.fields
    words = np.dtype(("i8", kind.itemsize // 8))
    return np.dtype((np.record, np.dtype(fields | {"words": (words, 0)}, align=True)))


def with_capacity(population: Population, ids: int) -> Population:
    """With room for so many IDs. The index is emptied, and fills again as percepts are met."""
    classifiers = grown(population.classifiers, ids)
    counts = population.counts
    capacity = len(classifiers)
    pool = population.pool
    if len(pool) < _POOL_AN_ID * capacity:
        pool = np.empty(max(_LEAST_POOL, 2 * _POOL_AN_ID * capacity), np.int32)
    population.percepts[:] = counts.pool_used = counts.masks = 0
    counts.filed = 1
    new_ids = np.arange(len(population.by_age), capacity, dtype=np.int32)
    return population._replace(
        classifiers=classifiers,
        conditions=grown(population.conditions, capacity),
        by_age=np.append(population.by_age, new_ids),
        sets=np.pad(population.sets, [(0, 0), (0, len(new_ids))]),
        pool=pool,
        links=np.zeros(capacity, _LINKS),
    )


def recycle(population: Population) -> Population:
    """Free the IDs of deleted classifiers, and take them out of the sets."""
    classifiers, counts = population.classifiers, population.counts
    in_use = population.by_age[1 : counts.used]
    alive = classifiers["alive"]
    in_use[:] = in_use[np.argsort(~alive[in_use], kind="stable")]
    classifiers["rank"][in_use] = np.arange(1, counts.used)
    counts.used = 1 + counts.alive
    for which, row in enumerate(population.sets):
        listed = row[: counts.members[which]]
        kept = listed[alive[listed]]
        row[: len(kept)] = kept
        counts.members[which] = len(kept)
    return with_capacity(population, 0)


def living(population: Population) -> Indices:
    """The IDs, oldest first."""
    in_use = population.by_age[: population.counts.used]
    return np.asarray(in_use[population.classifiers["alive"][in_use]])


@step
def has_room(population: Population, newcomers: int) -> bool:
    """For so many new classifiers, and for the few match sets of a step."""
    counts = population.counts
    capacity = len(population.classifiers)
    fits = counts.pool_used + _POOL_A_STEP * capacity <= len(population.pool)
    return bool(fits and counts.used + newcomers <= capacity)


@inlined
def members(population: Population, which: int) -> Indices:
    """The IDs in a set. It still lists those that were deleted after it was formed."""
    return population.sets[which, : population.counts.members[which]]


@step
def empty(population: Population, which: int) -> None:
    population.counts.members[which] = 0


@step
def add_member(population: Population, which: int, id: int) -> None:
    sizes = population.counts.members
    population.sets[which, sizes[which]] = id
    sizes[which] += 1


@step
def drop_deleted(population: Population, which: int) -> None:
    """Take the deleted classifiers out of a set."""
    sizes = population.counts.members
    sets = population.sets
    size = 0
    for index in range(sizes[which]):
        id = sets[which, index]
        if population.classifiers[id].alive:
            sets[which, size] = id
            size += 1
    sizes[which] = size


@step
def form_action_set(population: Population, action: int) -> None:
    """The members of the match set that have this action."""
    sizes = population.counts.members
    sets = population.sets
    size = 0
    for index in range(sizes[MATCH_SET]):  # All are written and some kept, to save a branch.
        id = sets[ACTION_SET, size] = sets[MATCH_SET, index]
        size += population.classifiers[id].action == action
    sizes[ACTION_SET] = size


@step
def draft(population: Population, like: int, action: int) -> int:
    """An ID for a classifier that is not yet alive, with the conditions of another."""
    counts, classifiers = population.counts, population.classifiers
    id = int(population.by_age[counts.used])
    assign(population.conditions[like], population.conditions[id])
    new, old = classifiers[id], classifiers[like]
    for word in range(len(new.words)):
        new.words[word] = 0
    new.register_mask, new.register_value = old.register_mask, old.register_value
    new.action, new.rank = action, counts.used
    counts.used += 1
    return id


@step
def specificity(population: Population, id: int) -> int:
    """How many attributes its condition specifies."""
    condition = population.conditions[id]
    counts = population.counts
    count = 0
    for attribute in range(counts.attributes):
        count += symbol_at(condition, attribute, counts.bits) != WILDCARD
    return count


@step
def insert(population: Population, id: int) -> None:
    """Bring a draft to life."""
    new = population.classifiers[id]
    new.alive, new.specificity = True, specificity(population, id)
    population.counts.alive += 1


@step
def discard(population: Population, id: int) -> None:
    """Give up a draft. The ID of the latest is free again at once."""
    if population.classifiers[id].rank == population.counts.used - 1:
        population.counts.used -= 1


@step
def delete(population: Population, id: int) -> None:
    population.classifiers[id].alive = False
    population.counts.alive -= 1
