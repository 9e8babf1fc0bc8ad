"""Forming the match set: the classifiers that match a percept and the register, oldest first.

Those that match each percept are kept in a pool, and brought up to date with the classifiers that
have come since. A few of those are tried one by one. Many are looked up in a hash table of
conditions: of each *mask*, or choice of attributes to specify, only one condition can match.
"""

from typing import Final

from mass.kernels.arrays import Record
from mass.kernels.compiling import step
from mass.learners.classifiers.patterns import Symbols, covers, digest, pack, same_mask
from mass.learners.classifiers.population import (
    MATCH_SET,
    NO_CLASSIFIER,
    Population,
    add_member,
    empty,
)
from mass.learners.core.percepts import PerceptTable

NO_REGISTER: Final = 0
_MOST_MASKS: Final = 256  # Past this, filing a classifier costs more than it is likely to save.
_TRIES_A_LOOK_UP: Final = 4  # the classifiers that can be tried in the time of one look-up


@step
def form_match_set(
    population: Population, percepts: PerceptTable, percept: int, register: int
) -> None:
    match_input(population, percepts.symbols[percept], percept, register)


@step
def match_input(population: Population, symbols: Symbols, percept: int, register: int) -> None:
    """Form the match set from the symbols in which a system encodes this percept."""
    known = population.percepts[percept]
    counts = population.counts
    pool = population.pool
    if known.tried_up_to < counts.used:
        pack(symbols, population.input, counts.bits)
        _add_newcomers(population, known)
    end = known.start
    size = 0
    for index in range(known.start, known.end):  # The deleted ones drop out of the pool too.
        id = pool[index]
        this = population.classifiers[id]
        if this.alive:
            pool[end] = id
            end += 1
            if _matches_register(this, register):
                population.sets[MATCH_SET, size] = id
                size += 1
    known.end = end
    known.tried_up_to = counts.used
    counts.members[MATCH_SET] = size


@step
def scan_match_set(
    population: Population, percepts: PerceptTable, percept: int, register: int
) -> None:
    """Form a frozen learner's match set. The percept may be new, and the index must not change."""
    scan_for_input(population, percepts.symbols[percept], percept, register)


@step
def scan_for_input(population: Population, symbols: Symbols, percept: int, register: int) -> None:
    known = population.percepts[percept]
    counts = population.counts
    seen = population.input
    pack(symbols, seen, counts.bits)
    empty(population, MATCH_SET)
    for index in range(known.start, known.end):
        _add_if_it_matches(population, population.pool[index], register)
    for rank in range(known.tried_up_to or 1, counts.used):
        if covers(population.conditions[population.by_age[rank]], seen):
            _add_if_it_matches(population, population.by_age[rank], register)


@step
def _add_if_it_matches(population: Population, id: int, register: int) -> None:
    """For a classifier that is known to match the percept."""
    this = population.classifiers[id]
    if this.alive and _matches_register(this, register):
        add_member(population, MATCH_SET, id)


@step
def _matches_register(classifier: Record, register: int) -> bool:
    return bool((register & classifier.register_mask) == classifier.register_value)


@step
def _add_newcomers(population: Population, known: Record) -> None:
    """Add to a percept's stretch of the pool those that match it and have not been tried."""
    counts, links, conditions = population.counts, population.links, population.conditions
    seen = population.input
    since = known.tried_up_to or 1
    _file_newcomers(population)
    if counts.masks > _MOST_MASKS or counts.used - since < _TRIES_A_LOOK_UP * counts.masks:
        for rank in range(since, counts.used):
            if covers(conditions[population.by_age[rank]], seen):
                _add_to_pool(population, known, population.by_age[rank])
        return
    for each in range(counts.masks):
        mask = conditions[links[each].example]
        bucket = links[digest(seen, mask) % len(links)]
        id = bucket.newest = _first_alive(population, bucket.newest)
        while population.classifiers[id].rank >= since:
            if same_mask(conditions[id], mask) and covers(conditions[id], seen):
                _add_to_pool(population, known, id)
            link = links[id]
            id = link.older = _first_alive(population, link.older)


@step
def _first_alive(population: Population, id: int) -> int:
    """The next living one in a bucket. Callers link past the deleted: a GA leaves very many."""
    while id != NO_CLASSIFIER and not population.classifiers[id].alive:
        id = population.links[id].older
    return id


@step
def _file_newcomers(population: Population) -> None:
    """Put the latest classifiers in the hash table, and list any new mask."""
    counts, links = population.counts, population.links
    while counts.filed < counts.used and counts.masks <= _MOST_MASKS:
        id = population.by_age[counts.filed]
        each = 0
        condition = population.conditions[id]
        bucket = links[digest(condition, condition) % len(links)]
        links[id].older = bucket.newest
        bucket.newest = id
        links[counts.masks].example = id  # So that the search below must end.
        while not same_mask(population.conditions[links[each].example], condition):
            each += 1
        if each == counts.masks:
            counts.masks += 1
        counts.filed += 1


@step
def _add_to_pool(population: Population, known: Record, id: int) -> None:
    """Into a percept's stretch, in order of age."""
    counts, pool, classifiers = population.counts, population.pool, population.classifiers
    if known.end == known.limit:
        size = known.end - known.start
        if known.limit != counts.pool_used:  # Only the last stretch of the pool can grow.
            for index in range(size):
                pool[counts.pool_used + index] = pool[known.start + index]
            known.start, known.end = counts.pool_used, counts.pool_used + size
        known.limit = counts.pool_used = known.end + 1 + size // 4
    index = known.end
    while index > known.start and classifiers[pool[index - 1]].rank > classifiers[id].rank:
        pool[index] = pool[index - 1]
        index -= 1
    pool[index] = id
    known.end += 1
