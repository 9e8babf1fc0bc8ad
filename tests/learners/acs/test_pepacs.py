"""PEPACS's steps, worked by hand with β = 0.05."""

import pytest

from mass.learners.acs.operators.offspring import contains_effects, has_same_effects
from mass.learners.acs.pepacs import PEPACS
from tests.learners.acs.bench import Bench


def with_peps(bench, rule, peps, **fields):
    """The effect has a 0 wherever there is a PEP."""
    id = bench.add(rule, enhanced=True, **fields)
    for attribute, pep in peps.items():
        bench.agent.peps[id, attribute] = pep
    return id


def test_a_pep_is_right_for_any_of_its_symbols_and_moves_towards_the_one_that_came():
    bench = Bench(PEPACS).trial()
    rule = with_peps(bench, "0## R 0##", {0: [0.5, 0.5, 0]})
    assert bench.play(rule, "000>000")[rule].quality == 0.525
    assert bench.agent.peps[rule, 0] == pytest.approx([0.505 / 1.005, 0.5 / 1.005, 0])
    assert bench.play(rule, "000>100")[rule].quality == pytest.approx(0.54875)
    assert bench[rule].anticipates_change


def test_a_rule_is_enhanceable_from_the_aliasing_test_until_its_mark_grows():
    bench = Bench(PEPACS).trial()
    rule, flags = bench.add("0## R 1##"), []
    for walk in ("000>100", "000>200", "000>100", "000>200", "010>210"):
        flags.append(bench.play(rule, walk)[rule].enhanceable)
    assert flags == [False, False, True, True, False]


def test_two_enhanceable_rules_merge():
    bench = Bench(PEPACS).trial()
    first = bench.add("0## R 1##", mark=["000"], quality=0.8, reward=10.0)
    bench.add("00# R 12#", mark=["000"], enhanceable=True, quality=0.6, reward=30.0)
    bench.add("0#0 R 2#2", mark=["010"], enhanceable=True)
    bench.play(first, "000>100", ends=True)
    # The second's own offers are the same merger, and a correction that is there already.
    merger = "00# R 1{0 50%, 2 50%}#"
    assert bench.field("quality")[merger] == pytest.approx(0.69 + 0.05 * 0.31)
    assert bench.field("reward")[merger] == 19
    assert bench.learner.rule_count() == 4


def test_a_plain_symbol_weighs_less_against_a_pep_of_several():
    bench = Bench(PEPACS).trial()
    first = with_peps(bench, "0## R 0##", {0: [0.5, 0.5, 0]}, mark=["000"], enhanceable=True)
    bench.add("0## R 2##", mark=["000"])
    merger = bench.play(first, "000>200").agent.population.by_age[3]
    assert bench.agent.peps[merger, 0] == pytest.approx([1 / 3] * 3)


@pytest.mark.parametrize(("fault", "child"), [(False, "00# R #2#"), (True, "00# R 02#")])
def test_a_wrong_rule_always_has_a_child_whose_peps_collapse(fault, child):
    bench = Bench(PEPACS, collapse_unchanged=fault).trial()
    bench.play(with_peps(bench, "0## R 0##", {0: [0.5, 0.5, 0]}), "000>020")
    assert bench.field("quality")[child] == 0.5


def test_identity_ignores_probabilities_and_a_subsumer_contains_the_symbols():
    bench = Bench(PEPACS)
    narrow, alike, wide = (
        with_peps(bench, "0## R 0##", {0: pep})
        for pep in ([0.5, 0.5, 0], [0.9, 0.1, 0], [0.2, 0.2, 0.6])
    )
    others = [narrow, alike, wide, *map(bench.add, ("0## R 1##", "0## R 2##", "00# R 11#"))]
    assert [has_same_effects(bench.agent, narrow, id) for id in others] == [1, 1, 0, 0, 0, 0]
    assert [contains_effects(bench.agent, narrow, id) for id in others] == [1, 1, 0, 1, 0, 0]
    assert [contains_effects(bench.agent, wide, id) for id in others] == [1, 1, 1, 1, 1, 0]
