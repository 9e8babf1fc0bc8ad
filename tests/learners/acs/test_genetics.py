"""ACS2's genetic operators, worked by hand."""

import pytest

from mass.learners.acs.acs2 import ACS2, _apply_ga
from mass.learners.acs.operators import genetics
from mass.learners.classifiers.population import ACTION_SET, NO_CLASSIFIER
from tests.learners.acs.bench import Bench
from tests.learners.xcs.bench import NEVER, Draws, fill


def action_set(*rules, **settings):
    """Of (condition, fields), all with one action and effect."""
    bench = Bench(ACS2, ga=True, **settings)
    for condition, fields in rules:
        bench.add(f"{condition} R ##1", **fields)
    bench.agent.state.time = 1000
    fill(bench.learner, ACTION_SET, range(1, len(rules) + 1))
    return bench, bench.agent.population


@pytest.mark.parametrize(("stamp", "copies"), [(920, 0), (919, 4)])
def test_the_ga_waits_for_the_mean_time_over_copies(stamp, copies):
    rules = ("000", {"last_evolved": 840}), ("#00", {"last_evolved": stamp, "numerosity": 3})
    bench, _ = action_set(*rules)
    assert genetics.copies_if_due(bench.agent) == copies
    assert bench[1].last_evolved == (1000 if copies else 840)


@pytest.mark.parametrize(("by_numerosity", "share"), [(True, 0.5), (False, 1 / 9)])
def test_a_parent_is_drawn_by_the_cube_of_its_quality(by_numerosity, share):
    _, population = action_set(
        ("000", {"quality": 0.8}), ("#00", {"quality": 0.4, "numerosity": 8})
    )
    draws = (Draws(0.5, share + offset) for offset in (-0.01, 0.01))
    assert [genetics.choose_parent(population, by_numerosity, each) for each in draws] == [2, 1]


def test_mutation_only_generalises():
    bench, population = action_set(("0#0", {}))
    genetics.mutate(population, 1, 0.3, Draws(0.29, 0.0, 0.31))
    assert bench.field("quality") == {"##0 R ##1": 0.5}


def test_crossover_swaps_a_stretch_and_shares_quality_and_reward():
    bench, population = action_set(("000", {"quality": 0.9, "reward": 10}), ("1#1", {"reward": 30}))
    genetics.crossover(population, 1, 2, Draws(0.3, 0.4))  # between the points 1 and 3
    assert bench.field("quality") == {"0#1 R ##1": 0.7, "100 R ##1": 0.7}
    assert set(bench.field("reward").values()) == {20}


@pytest.mark.parametrize(
    ("first", "second", "victim"),
    [
        ({"marked": True}, {"quality": 0.39}, 2),
        ({"marked": True}, {"quality": 0.41, "interval": 9}, 1),
        ({"interval": 9}, {"marked": True}, 2),
        ({}, {"interval": 9}, 2),
        ({}, {}, 1),
    ],
)
def test_deletion_prefers_the_worse_then_the_marked_then_the_less_used(first, second, victim):
    bench, population = action_set(("000", first), ("#00", second))
    genetics.delete_a_copy(population, NO_CLASSIFIER, Draws(NEVER, NEVER, 0.2, 0.2))
    assert [bench[id].alive for id in (1, 2)] == [victim != 1, victim != 2]


def test_a_full_set_makes_room_and_a_subsumed_child_is_a_copy():
    proven = {"quality": 1.0, "experience": 21, "numerosity": 2}
    bench, _ = action_set(("##0", proven), ("000", {"quality": 0.8}), action_set_size=4)
    first, second = (0, 0, 0, NEVER, NEVER), (0, 0, NEVER, NEVER, 0)  # both of 000: #00 and 00#
    _apply_ga(bench.agent, Draws(*first, *second, NEVER, 0, 0, 0))
    assert bench.field("numerosity") == {"##0 R ##1": 3, "00# R ##1": 1}
    assert bench.field("quality")["00# R ##1"] == 0.4
