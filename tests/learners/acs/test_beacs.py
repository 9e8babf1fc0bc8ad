"""BEACS's steps, worked by hand with β = 0.05."""

import pytest

from mass.learners.acs.beacs import double_q
from mass.learners.acs.beacs.agent import BEACS, _mutate
from mass.learners.acs.operators import decisions, effect_lists
from mass.learners.classifiers.match_sets import form_match_set
from mass.learners.classifiers.population import delete
from tests.learners.acs.bench import Bench
from tests.learners.xcs.bench import Draws

PROVEN = {"quality": 0.95, "experience": 30, "origin": "000", "last_detection": -2000}


def test_an_enhanced_rule_counts_its_effects_and_anticipates_the_most_counted():
    bench = Bench(BEACS).trial()
    rule = bench.add("0## R ### 1##", counts=[2, 2], origin="000")
    assert not bench[rule].anticipates_change
    assert bench.play(rule, "000>100").field("quality") == {"0## R 1## ×3 | ### ×2": 0.525}
    assert bench[rule].anticipates_change


def test_a_correct_enhanced_rule_holds_its_origin_against_its_mark():
    bench = Bench(BEACS).trial()
    rule = bench.add("0## R 1## 2##", counts=[1, 1], origin="020", mark=["000"])
    assert "02# R 1## ×2 | 2## ×1" in bench.play(rule, "010>110").field("quality")


def test_a_wrong_enhanced_rule_gains_the_effect_at_its_origin():
    bench = Bench(BEACS).trial()
    bench.play(bench.add("0## R 1## 2##", counts=[4, 3], origin="000"), "000>001")
    expected = {"0## R 1## ×4 | 2## ×3": 0.475, "0#0 R 1## ×4 | 2## ×3 | ##1 ×1": 0.5}
    assert bench.field("quality") == expected | {"##0 R ##1": 0.5}


def test_elsewhere_its_child_keeps_to_the_origin_and_is_not_made_twice():
    bench = Bench(BEACS).trial()
    rule, child = bench.add("0## R 1## 2##", counts=[4, 3], origin="000"), "00# R 1## ×4 | 2## ×3"
    assert bench.play(rule, "010>011", reward=100.0).field("reward")[child] == 0
    assert bench.play(rule, "010>011").field("quality")[child] == 0.525


def test_merging_adds_the_counts_and_passes_over_a_rule_that_is_contained():
    bench, flagged = Bench(BEACS).trial(), {"mark": ["000"], "enhanceable": True}
    first = bench.add("0## R 1## 2##", counts=[4, 3], origin="000", rewards=(10, 20), **flagged)
    bench.add("0## R 1##", mark=["000"])
    bench.add("0#0 R 2## ##1", counts=[2, 1], origin="010", **flagged)  # from another origin
    bench.add("00# R #1# 1##", counts=[6, 2], origin="000", rewards=(30, 0), **flagged)
    bench.play(first, "000>100", ends=True)
    merger = "00# R 1## ×8 | #1# ×6 | 2## ×3"
    assert bench.field("quality")[merger] == 0.525
    assert bench.field("reward")[merger] == 19  # 0.95 × the higher of 20 and 10


def detecting(left, right, **changes):
    """A trial that comes to 000, where each move has a proven rule, and leaves it by R."""
    bench = Bench(BEACS).trial()
    predecessor = bench.add("2## L 0##")
    bench.add(f"0## L {left}", counts=[90, 10], **PROVEN | changes)
    rule = bench.add(f"0## R {right}", counts=[90, 10], rewards=(40, 60), **PROVEN)
    return bench, lambda: bench.play(predecessor, "200>000").play(rule, "000>010")


def is_listed(bench):
    return bench.agent.is_aliased[bench.number("000")]


@pytest.mark.parametrize(
    ("left", "right", "changes", "listed"),
    [
        ("1## #1#", "#1# 1##", {}, False),  # Each slips to the other's usual result.
        ("1## ###", "#1# ###", {}, False),
        ("1## #1#", "#1# ##1", {}, True),
        ("1## #1#", "#1# ##1", {"experience": 20}, False),
        ("1## #1#", "#1# ##1", {"mark": ["010"]}, False),
        ("1## #1#", "#1# ##1", {"last_detection": 2, "numerosity": 2}, False),  # not yet due
    ],
)
def test_a_percept_is_aliased_if_a_result_is_no_moves_usual_one(left, right, changes, listed):
    bench, run = detecting(left, right, **changes)
    run()
    assert is_listed(bench) == listed
    assert bench.learner.rule_count() == 3 + listed


def test_a_chain_leads_to_the_result_and_has_the_signalling_rules_rewards():
    _, run = detecting("1## #1#", "##1 #1#")
    chain = run().learner.rules()[-1]
    # The first effect's symbol gives way to what came, and the second is found in the list.
    assert (chain["rule"], chain["quality"], chain["built_for"]) == ("2## –L,R→ 010", 0.5, "000")
    assert chain["reward"] == pytest.approx(50)


def test_unlisting_a_percept_deletes_the_sequences_built_for_it():
    bench, run = detecting("1## #1#", "#1# 1##")
    bench.add("2## LR 01#", built_for="000"), bench.add("2## LL 1##", built_for="111")
    bench.agent.is_aliased[bench.number("000")] = True
    assert [rule for rule in run().field("quality") if rule[0] == "2"] == [
        "2## L 0##",
        "2## LL 1##",
    ]
    assert not is_listed(bench)


@pytest.mark.parametrize(("toss", "rewards"), [(0.9, [0.05 * 39, 0]), (0.1, [0, 0.05 * 96])])
def test_each_reward_learns_from_the_others_maximum(toss, rewards):
    bench = Bench(BEACS).trial(explore=False)
    rule = bench.add("0## R 1##")
    bench.add("1## L 0##", quality=1.0, rewards=(100, 20)), bench.add("1## R 2##", rewards=(10, 80))
    assert bench.play(rule, "000>100", toss, reward=1.0)[rule].rewards == pytest.approx(rewards)


def test_fitness_falls_from_the_higher_reward_to_the_lower_as_the_moves_grow():
    bench = Bench(BEACS)
    for moves in ("L", "LL", "LLL"):
        double_q.appraise(bench.agent, bench.add(f"0## {moves} 1##", rewards=(20, 100)))
    assert list(bench.field("reward").values()) == pytest.approx([100, 60, 20], abs=2e-6)


def test_mutation_spares_mixed_effects_and_what_two_sequences_share():
    bench = Bench(BEACS)
    enhanced = bench.add("000 R 11# 2##", counts=[1, 1])
    sequence, sibling = bench.add("000 LR 1##"), bench.add("0#0 LR 1##")
    _mutate(bench.agent, enhanced, enhanced, Draws(rest=0.0))
    _mutate(bench.agent, sequence, sibling, Draws(rest=0.0))
    assert [rule["condition"] for rule in bench.learner.rules()] == ["#0#", "0#0", "0#0"]


def test_greedy_play_takes_the_fittest_even_if_none_anticipates_a_change():
    bench = Bench(BEACS)
    _, best = bench.add("0## L ###", reward=1.0), bench.add("0## R ###", reward=2.0)
    form_match_set(bench.agent.population, bench.percepts, bench.number("000"), 0)
    assert decisions.fittest(bench.agent) == best


def test_it_explores_in_so_many_settling_trials():
    bench = Bench(BEACS)
    bench.add("0## L 1##")
    bench.agent.state.settling, percept = 1 + 2, bench.number("000")
    moves = [
        decisions.act(bench.agent, bench.percepts, percept, True, False, Draws(0.1, 0.1, 0.9))
        for _ in range(4)
    ]
    assert moves == [1, 1, 0, 0]


def test_repacking_keeps_the_lists_of_the_living():
    bench = Bench(BEACS)
    first = bench.add("0## L 1## 2## #1#", counts=[1, 2, 3])
    bench.add("0## R 1##"), bench.add("0## R #2# ##2", counts=[5, 4])
    delete(bench.agent.population, first)
    before = bench.learner.rules()
    bench.learner.arrays = effect_lists.repacked(bench.agent)
    assert (bench.learner.rules(), bench.agent.state.entries) == (before, 2)
