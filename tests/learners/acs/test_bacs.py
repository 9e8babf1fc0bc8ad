"""BACS, and what it shares with PEPACS and BEACS, worked by hand with β = 0.05."""

import pytest

from mass.learners.acs.acs2 import ACS2
from mass.learners.acs.bacs import BACS
from mass.learners.acs.operators import decisions
from mass.learners.acs.operators.compaction import compact
from mass.learners.acs.pepacs import PEPACS
from tests.learners.acs.bench import Bench
from tests.learners.xcs.bench import NEVER, Draws

PROVEN = {"quality": 0.95, "experience": 30}


def test_covering():
    [rule] = Bench(BACS).trial().play("R", "000>010").learner.rules()
    assert (rule["rule"], rule["quality"], rule["experience"]) == ("#0# –R→ #1#", 0.5, 1)
    assert rule["reward"] == 0.475


def test_the_future_is_valued_before_the_rules_learn():
    bench = Bench(BACS).trial()
    rule = bench.add("0## R 1##", reward=100.0)
    assert bench.play(rule, "000>000")[rule].reward == pytest.approx(95 + 0.05 * 0.95 * 50)


def chains_after(**predecessor):
    bench = Bench(BACS).trial()
    first, aliased = bench.add("00# L 11#", **predecessor), bench.add("#10 R #02", mark=["110"])
    bench.play(first, "000>110").play(aliased, "110>102")
    return bench.field("quality"), bench.field("reward")


def test_a_chain_takes_its_predecessors_quality_and_the_aliased_rule_keeps_its_own():
    quality, reward = chains_after(quality=0.8)
    assert quality == {"00# L 11#": 0.81, "#10 R #02": 0.5, "00# LR 1#2": 0.81}
    assert reward["00# LR 1#2"] == 0.5  # It has no share in this step's reward.


def test_a_marked_predecessor_is_not_chained():
    assert chains_after(mark=["000"])[0] == {"00# L 11#": 0.525, "#10 R #02": 0.525}


def test_a_bare_move_and_the_last_trials_rule_are_not_chained():
    bench = Bench(BACS).trial()
    first, aliased = bench.add("00# L 11#"), bench.add("#10 R #02", mark=["110"])
    bench.play("L", "000>110").play(aliased, "110>102")
    bench.play(first, "000>110").trial().play(aliased, "110>102")
    assert bench.learner.rule_count() == 2


@pytest.mark.parametrize(
    ("walk", "quality"),
    [
        ("000>000>100>200", 0.525),  # Only moves after the first count.
        ("000>100>000>200", 0.475 + 0.05 * 0.525),
        ("000>100>200>000", 0.5 * 0.95**2),  # It is also useless.
        ("000>100>100>000", 0.5 * 0.95**3),
    ],
)
def test_a_sequence_is_lowered_for_each_return_and_never_marked_for_it(walk, quality):
    bench = Bench(BACS).trial()
    rule = bench.add("0## LRR 2##")
    assert bench.play(rule, walk)[rule].quality == pytest.approx(quality)
    assert (bench[rule].marked, bench.learner.rule_count()) == (False, 1)


def test_a_sequence_is_not_covered_and_does_not_breed():
    bench = Bench(BACS).trial()
    rule = bench.add("00# LR 2##", last_evolved=-1000)
    assert bench.play(rule, "000>100>101", *[0.0] * 20).field("numerosity") == {"00# LR 2##": 1}


@pytest.mark.parametrize("loose", [False, True])
def test_only_loose_subsumption_absorbs_a_rule_that_is_not_covered(loose):
    bench = Bench(BACS, loose_subsumption=loose).trial()
    bench.add("#00 R ##1", **PROVEN)
    bench.play(bench.add("##0 R ##1", mark=["100"]), "000>001")
    assert ("0#0 R ##1" in bench.field("quality")) != loose


@pytest.mark.parametrize(("kind", "marked"), [(ACS2, False), (BACS, True)])
def test_only_acs2_leaves_a_rule_with_no_wildcard_unmarked(kind, marked):
    bench = Bench(kind).trial()
    rule = bench.add("000 R ##1")
    assert bench.play(rule, "000>000")[rule].marked == marked


@pytest.mark.parametrize(("kind", "is_subsumed"), [(ACS2, False), (BACS, True)])
def test_only_acs2_needs_a_subsumer_to_have_more_wildcards(kind, is_subsumed):
    bench = Bench(kind, loose_subsumption=True).trial()
    bench.add("#00 R ##1", **PROVEN)
    bench.play(bench.add("##0 R ##1", mark=["100"]), "000>001")
    assert ("0#0 R ##1" not in bench.field("quality")) == is_subsumed


def test_the_ga_generalises_a_copy_with_half_the_quality():
    bench = Bench(BACS).trial()
    rule = bench.add("000 R ##1", quality=0.8, last_evolved=-1000)
    bench.play(rule, "000>001", 0, 0, 0, NEVER, NEVER)  # two parents, and one mutation
    assert bench.field("quality") == {"000 R ##1": 0.81, "#00 R ##1": 0.405}
    assert bench.field("numerosity") == {"000 R ##1": 2, "#00 R ##1": 1}


def chosen(kind, rules, *draws, explore=True):
    bench = Bench(kind)
    ids = [bench.add(rule, **fields) for rule, fields in rules.items()]
    bench.agent.state.time, rng = 50, Draws(*draws, rest=0.0)
    move = decisions.act(bench.agent, bench.percepts, bench.number("000"), True, explore, rng)
    return ids.index(bench.agent.state.chosen) if bench.agent.state.chosen else "LR"[move]


RULES = {
    "0## L 1##": {"quality": 0.9, "reward": 10.0, "last_applied": 9},
    "#0# LR #1#": {"quality": 0.1, "reward": 90.0, "last_applied": 3, "numerosity": 3},
    "##0 R ###": {"quality": 0.4, "reward": 900.0, "last_applied": 5},
}


def test_greedy_choice_takes_the_earliest_that_anticipates_a_change():
    assert chosen(BACS, RULES, explore=False) == 0


def test_random_choice_is_among_rules_and_bare_moves_but_in_pepacs_only_moves():
    assert [chosen(BACS, RULES, 0, 0, draw / 5 + 0.1) for draw in range(5)] == [0, 1, 2, "L", "R"]
    assert [chosen(PEPACS, RULES, 0, 0, draw) for draw in (0.4, 0.6)] == ["L", "R"]


def test_action_delay_bias():
    assert chosen(BACS, RULES, 0, 0.6) == 1
    assert chosen(BACS, {"0## L 1##": {}}, 0, 0.6) == "R"


def test_knowledge_array_bias():
    # L's mean quality is (0.9 + 3 × 0.1) / 4, below R's 0.4.
    assert [chosen(BACS, RULES, 0, 0.8, 0, draw) for draw in (0.9, 0.1)] == [0, 1]
    assert chosen(BACS, {"0## L 1##": {}}, 0, 0.8) == 0  # R has no rule, so any is drawn.
    assert chosen(PEPACS, {"0## L 1##": {}}, 0, 0.8) == "R"


@pytest.mark.parametrize(
    ("general", "specific", "is_removed"),
    [
        (PROVEN, {"quality": 0.99}, True),
        ({"quality": 0.6}, {}, True),
        ({}, {"quality": 0.6}, False),
        (PROVEN | {"mark": ["000"]}, {}, False),
        (PROVEN | {"mark": ["000", "010"]}, {"mark": ["010", "000"]}, True),
        (PROVEN | {"mark": ["000", "010"]}, {"mark": ["020", "000"]}, False),
    ],
)
def test_compaction_removes_a_rule_that_a_better_one_covers(general, specific, is_removed):
    bench = Bench(BACS)
    bench.add("0#0 R ##1", **specific), bench.add("##0 R ##1", **general)
    bench.add("0#0 L ##1"), bench.add("000 R ##2")
    compact(bench.agent, False)
    assert ("0#0 R ##1" not in bench.field("quality")) == is_removed
    assert bench.learner.rule_count() == 4 - is_removed


@pytest.mark.parametrize("drop_idle", [False, True])
def test_compaction_removes_duplicates_and_untried_sequences(drop_idle):
    bench = Bench(BACS)
    bench.add("##0 R ##1", quality=0.3), bench.add("##0 R ##1")
    bench.add("0## LR 1##", experience=20), bench.add("0## RL 1##", experience=21)
    bench.add("0## LL ###", experience=21)
    compact(bench.agent, drop_idle)
    idle = {} if drop_idle else {"0## LL ###": 0.5}
    assert bench.field("quality") == {"##0 R ##1": 0.3, "0## RL 1##": 0.5} | idle
