"""The full ACS, and what behavioural sequences add to it, worked by hand with β = 0.05."""

from itertools import product

import pytest

from mass.learners.acs.full_acs import ACSWithSequences, FullACS
from mass.learners.acs.operators import alp, decisions
from mass.learners.acs.operators.sequences import joined, longest_possible, moves_of
from mass.learners.scoring.markov_chain import new_choices
from tests.learners.acs.bench import Bench, action

GENERAL_L, GENERAL_R = 1, 2


@pytest.mark.parametrize("actions", [1, 2, 8])
def test_every_sequence_has_a_number_of_its_own(actions):
    for length in (1, 2, 3):
        for moves in product(range(actions), repeat=length):
            code = moves[0]
            for made, move in enumerate(moves[1:], 1):
                code = joined(code, made, move, actions)
            assert tuple(moves_of(code, actions)) == moves


@pytest.mark.parametrize("actions", [2, 127, 128, 5000])
def test_the_longest_sequence_fits_in_a_word(actions):
    code = actions - 1
    for made in range(1, longest_possible(actions)):
        code = joined(code, made, actions - 1, actions)
    assert code < 2**63 - 1


def test_the_useless_case_lowers_and_marks_even_a_rule_that_foresaw_it():
    bench = Bench(FullACS).trial().play(GENERAL_L, "000>000")
    assert (bench[GENERAL_L].quality, bench[GENERAL_L].marked) == (0.475, True)


def test_the_correctable_case_leaves_the_parent_alone_and_discards_a_duplicate():
    bench = Bench(FullACS).trial().play(GENERAL_R, "000>012")
    assert bench.field("quality") == {"#00 R #12": 0.5}
    assert (bench[GENERAL_R].quality, bench[GENERAL_R].marked) == (0.5, False)
    assert bench.play(GENERAL_R, "000>012").field("quality") == {"#00 R #12": 0.5}


def test_a_rule_that_cannot_be_corrected_is_marked_and_later_specifies_what_differs():
    bench = Bench(FullACS).trial()
    rule = bench.add("##0 R ##1", reward=8.0)
    assert bench.play(rule, "100>102").field("quality") == {"##0 R ##1": 0.475}
    bench.play(rule, "000>001", ends=True)
    assert bench.field("quality") == {"##0 R ##1": 0.475, "0#0 R ##1": 0.5}
    assert bench.field("reward") == {"##0 R ##1": 7.22, "0#0 R ##1": 7.6}


def test_only_the_chosen_rule_learns_and_it_earns_its_own_reward():
    bench = Bench(FullACS).trial()
    rule, _ = bench.add("##0 R ##1"), bench.add("0#0 R ##1")
    bench.add("##1 L ##0", quality=0.8, reward=100.0)
    bench.play(rule, "000>001", reward=10.0)
    assert bench.field("quality") == {"##0 R ##1": 0.525, "0#0 R ##1": 0.5, "##1 L ##0": 0.8}
    assert bench[rule].reward == pytest.approx(0.5 + 0.05 * (10 + 0.95 * 80 - 0.5))
    assert bench.field("reward")["0#0 R ##1"] == 0.5


def test_inadequate_rules_go_but_the_general_ones_stay():
    bench = Bench(FullACS).trial()
    bench[GENERAL_R].quality = 0.1
    bench.play(bench.add("##0 R ##1", quality=0.1), "000>000").play(GENERAL_R, "000>000")
    assert [rule["rule"] for rule in bench.learner.rules()] == ["### –L→ ###", "### –R→ ###"]


def test_an_exploit_trial_learns_only_rewards():
    bench = Bench(FullACS).trial(explore=False)
    bench.play(bench.add("##0 R ##1"), "000>002", reward=100.5, ends=True)
    assert (bench.field("quality"), bench.field("reward")) == (
        {"##0 R ##1": 0.5},
        {"##0 R ##1": 5.5},
    )


def test_the_aliasing_test_needs_this_percept_in_the_mark_and_no_other():
    bench = Bench(FullACS).trial()
    rule = bench.add("##0 R ##1")
    for walk, passes in (("000>001", False), ("000>000", True), ("100>100", False)):
        bench.play(rule, walk)
        assert alp.passes_aliasing_test(bench.agent, rule) == passes
    assert bench.agent.marks[rule, :, 0].tolist() == [0b11, 1, 1]


def test_with_sequences_the_whole_set_learns_and_a_duplicate_gains_quality():
    bench = Bench(ACSWithSequences).trial()
    bench.play(bench.add("##0 R ##1"), "000>001")
    # The general rule offers it again before it is found correct itself.
    assert bench.field("quality") == {"##0 R ##1": 0.54875}
    assert (bench[GENERAL_R].quality, bench[GENERAL_R].marked) == (0.475, True)


def chained(first, second, walks, **settings):
    bench = Bench(ACSWithSequences, **settings).trial()
    predecessor = bench.add(first, reward=40.0)
    aliased = bench.add(second, mark=[walks[1][:3]])
    bench.play(predecessor, walks[0]).play(aliased, walks[1])
    chains = [rule for rule in bench.learner.rules() if "," in rule["action"]]
    return [(rule["rule"], rule["quality"], rule["reward"]) for rule in chains], bench[predecessor]


def test_a_chain_has_the_first_condition_and_the_cleaned_passthrough():
    chains, predecessor = chained("00# L 11#", "#10 R #02", ["000>110", "110>102"])
    assert chains == [("00# –L,R→ 1#2", 0.5, predecessor.reward)]


def test_no_chain_is_made_that_changes_nothing_or_is_too_long():
    assert chained("0## L 1##", "1## R 0##", ["000>100", "100>000"])[0] == []
    assert chained("00# L 11#", "#10 R #02", ["000>110", "110>102"], most_moves=1)[0] == []


def test_a_sequence_learns_once_from_first_to_last_with_one_discount():
    bench = Bench(ACSWithSequences).trial()
    rule = bench.add("0## LR 2##")
    bench.add("2## L 0##", quality=1.0, reward=100.0)
    bench.play(rule, "000>100>200")
    assert (bench[rule].quality, bench[rule].reward) == pytest.approx((0.525, 0.475 + 0.05 * 95))


def test_a_sequence_that_meets_a_percept_twice_is_lowered_first():
    bench = Bench(ACSWithSequences).trial()
    rule = bench.add("0## LR 2##")
    assert bench.play(rule, "000>000>200")[rule].quality == pytest.approx(0.475 + 0.05 * 0.525)


def test_if_the_trial_ends_early_the_rules_for_the_moves_made_are_rewarded():
    bench = Bench(ACSWithSequences).trial()
    rule, _ = bench.add("0## LR 2##"), bench.add("0## L 1##")
    bench.play(rule, "000>100", reward=100.5, ends=True)
    assert bench.field("reward") == {"0## LR 2##": 0.5, "0## L 1##": 5.5}


def test_the_frozen_policy_remembers_the_unfinished_sequence():
    bench, choices, memory, made = Bench(ACSWithSequences, most_moves=3), new_choices(2), 0, []
    bench.add("0## RLR 2##", reward=9.0), bench.add("1## R 2##", reward=99.0)
    for percept in ("000", "100", "100"):
        number = bench.number(percept)
        assert (
            decisions.action_probabilities(bench.agent, bench.percepts, memory, number, choices)
            == 1
        )
        memory = choices.memory[0]
        made.append(choices.action[0])
    assert (made, memory) == ([action(move) for move in "RLR"], 0)
