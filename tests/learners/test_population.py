"""The store of classifiers, apart from any system."""

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from mass.kernels.arrays import grown
from mass.learners.classifiers import population as store
from mass.learners.classifiers.match_sets import form_match_set, scan_match_set
from mass.learners.classifiers.patterns import WILDCARD, pack
from mass.learners.core.percepts import new_percept_table, number_of
from mass.pomdp.model import Spaces

SPACES = Spaces("ab", [range(2)] * 2, 2)
BIT, TERNARY = st.integers(0, 1), st.sampled_from([WILDCARD, 0, 1])
# Two attributes and then two bits of a register; any number will do for an action.
CLASSIFIERS = st.tuples(st.tuples(*[TERNARY] * 4), st.sampled_from([0, 1, 52_487]))
EVENTS = st.one_of(CLASSIFIERS, CLASSIFIERS, st.integers(0, 99), st.just("recycle"))


def listed(population, which):
    return population.sets[which, : population.counts.members[which]].tolist()


def add(population, condition, action):
    id = store.draft(population, store.NO_CLASSIFIER, action)
    pack(np.array(condition[:2]), population.conditions[id], population.counts.bits)
    new, register = population.classifiers[id], list(enumerate(condition[2:]))
    new.register_mask = sum(1 << bit for bit, symbol in register if symbol != WILDCARD)
    new.register_value = sum(1 << bit for bit, symbol in register if symbol == 1)
    store.insert(population, id)
    return id


@given(st.lists(st.tuples(EVENTS, st.tuples(*[BIT] * 4)), max_size=40))
@np.errstate(over="ignore")  # as in an interpreted kernel
def test_it_behaves_as_a_list_with_stable_ids(events):
    population, percepts = (
        store.with_capacity(store.new_population(SPACES), 2),
        new_percept_table(SPACES),
    )
    population, plain = population._replace(percepts=grown(population.percepts, 64)), {}
    for event, seen in events:
        if event == "recycle":
            population = store.recycle(population)
        elif isinstance(event, tuple):
            if not store.has_room(population, 1):
                population = store.with_capacity(population, population.counts.used + 1)
            id = add(population, *event)
            assert id not in plain
            plain[id] = event
        elif plain:
            id = list(plain)[event % len(plain)]
            store.delete(population, id)
            del plain[id]
        matching = [
            id
            for id, (condition, _) in plain.items()
            if all(symbol in (WILDCARD, bit) for symbol, bit in zip(condition, seen, strict=True))
        ]
        for match in (scan_match_set, form_match_set, scan_match_set):
            match(population, percepts, number_of(percepts, seen[:2]), seen[2] + 2 * seen[3])
            assert listed(population, store.MATCH_SET) == matching
        store.form_action_set(population, 52_487)
        assert listed(population, store.ACTION_SET) == [id for id in matching if plain[id][1] > 1]
        assert store.living(population).tolist() == list(plain)


def test_a_recycled_id_has_left_the_previous_action_set():
    population = store.with_capacity(store.new_population(SPACES), 4)
    ids = [add(population, [WILDCARD] * 4, 0) for _ in range(3)]
    for id in ids:
        store.add_member(population, store.PREVIOUS_ACTION_SET, id)
    store.delete(population, ids[0])
    assert not store.has_room(population, 1)
    population = store.recycle(population)
    assert add(population, [0] * 4, 1) == ids[0]
    assert listed(population, store.PREVIOUS_ACTION_SET) == ids[1:]
    assert store.living(population).tolist() == [*ids[1:], ids[0]]
