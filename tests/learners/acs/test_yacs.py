"""YACS's steps, worked by hand with β = 0.1 and γ = 0.9.

A trace is written oldest first, with + for a good outcome and - for a bad one.
"""

import numpy as np
import pytest

from mass.learners.acs import yacs
from mass.learners.acs.classifier import OBSERVED, observe
from mass.learners.classifiers.population import insert, living
from mass.learners.core.trials import Transition
from mass.learners.scoring.markov_chain import new_choices
from tests.learners.acs.bench import Bench, pattern
from tests.learners.xcs.bench import Draws


@pytest.fixture(autouse=True)
def _interpreted(monkeypatch):
    """So that this kernel too can take a test's draws."""
    monkeypatch.setattr(yacs, "_revise_if_room", yacs._revise_if_room.__wrapped__)


class YACSBench(Bench):
    def __init__(self, **settings):
        super().__init__(yacs.YACS, **settings)

    def add(self, rule, trace="", scores=0.0, reward=0.0):
        condition, move, effect = rule.split()
        id = yacs._new_classifier(self.agent, OBSERVED, "LR".index(move))
        self.agent.population.conditions[id] = pattern(condition)
        self.agent.effects[id] = pattern(effect)
        insert(self.agent.population, id)
        self.agent.traces["score"][id] = scores
        self[id].outcomes = len(trace)
        self[id].bad = sum(2**age for age, outcome in enumerate(trace[::-1]) if outcome == "-")
        self[id].reward = reward
        return id

    def made(self, walk, reward=0.0):
        before, after = map(self.number, walk.split(">"))
        return Transition(before, "LR".index("R"), reward, after, False, False, False)

    def play(self, walk, *draws, reward=0.0):
        """A whole step to the right."""
        yacs._learn(self.agent, self.percepts, self.made(walk, reward), Draws(*draws, rest=0.0))
        return self

    def revise(self, *draws):
        """The action set of a step to the right from 000, with its traces as they are."""
        observe(self.agent.population, self.agent.effects, self.percepts, self.made("000>000"))
        yacs._revise(self.agent, self.percepts, Draws(*draws, rest=0.0))
        return self

    def act(self, percept, draw, explore=False):
        number = self.number(percept)
        return "LR"[yacs._act(self.agent, self.percepts, number, True, explore, Draws(draw))]

    def traces(self):
        ids = living(self.learner.population)
        classifiers = self.learner.population.classifiers[ids]
        return {
            f"{rule['condition']} {rule['action']} {rule['effect']}": "".join(
                "+-"[this.bad >> age & 1] for age in reversed(range(this.outcomes))
            )
            for rule, this in zip(self.learner.rules(), classifiers, strict=True)
        }


def test_an_actions_first_classifier_is_wholly_general():
    bench = YACSBench()
    bench.add("1## L ###")
    assert bench.play("000>010").traces() == {"1## L ###": "", "### R #1#": "+"}


@pytest.mark.parametrize(("draw", "condition"), [(0.9, "0#0"), (0.0, "#00")])
def test_covering_draws_conditions_until_one_is_not_nested(draw, condition):
    bench = YACSBench()
    bench.add("1#0 R ###")
    # A draw of 0.7 asks for two wildcards: ##0, which is more general than 1#0. Then 0.4 asks for
    # one, which the first attribute takes with chance 1/2.
    bench.play("000>010", 0.7, 0.0, 0.0, 0.4, draw, 0.0)
    assert bench.traces() == {"1#0 R ###": "", f"{condition} R #1#": "+"}


def test_covering_gives_up_and_frees_its_draft(monkeypatch):
    monkeypatch.setattr(yacs, "_COVERING_TRIES", 2)
    bench = YACSBench()
    bench.add("1#0 R ###")
    assert bench.play("000>010", *[0.7] * 6).traces() == {"1#0 R ###": ""}
    assert bench.add("111 R ###") == 2


@pytest.mark.parametrize(("draw", "child"), [(0.0, "0## R ##1"), (0.9, "#0# R ##1")])
def test_an_unforeseen_effect_gets_the_condition_of_a_random_member(draw, child):
    bench = YACSBench()
    bench.add("0## R 1##", reward=5)
    bench.add("#0# R 2##", reward=5)
    assert bench.play("000>001", draw).traces() == {"0## R 1##": "-", "#0# R 2##": "-", child: "+"}
    assert bench.field("reward")[child] == 0


def test_a_trace_keeps_the_last_three_outcomes_of_the_action_set():
    bench = YACSBench()
    bench.add("0## R 1##", "-++")
    bench.add("0## R 2##", "+")
    bench.add("1## R ###", "+")
    bench.play("000>100")
    assert bench.traces() == {"0## R 1##": "+++", "0## R 2##": "+-", "1## R ###": "+"}


@pytest.mark.parametrize(("guided", "scores"), [(True, [0.1, 0.19, 0]), (False, [0, 0, 0])])
def test_an_attribute_scores_by_differing_between_good_and_bad_outcomes(guided, scores):
    bench = YACSBench(guided=guided)
    id = bench.add("### R ##1")
    # Good 200 against bad 210 gives 0, 0.1, 0. Good 100 against it gives 0.1, 0.1 + 0.09, 0.
    bench.play("200>201").play("210>210").play("100>101")
    assert bench.agent.traces["score"][id].tolist() == pytest.approx(scores)


@pytest.mark.parametrize(
    ("trace", "prune_oscillating", "survives"),
    [
        ("---", False, False),
        ("--", False, True),
        ("+-+", False, True),  # Its group has a steady member, so it is not split either.
        ("+-+", True, False),
        ("+-", True, True),
    ],
)
def test_a_classifier_is_pruned_on_a_full_trace(trace, prune_oscillating, survives):
    bench = YACSBench(prune_oscillating=prune_oscillating)
    bench.add("0## R 1##", trace)
    bench.add("0## R 2##", "+++")
    assert bench.revise().traces().keys() == {"0## R 2##", *["0## R 1##"] * survives}


def test_a_split_gives_each_possible_symbol_a_fresh_copy_with_the_reward():
    bench = YACSBench()
    bench.percepts.possible[1, 2] = False
    bench.add("0## R #1#", "+-+", scores=[0, 0.5, 0], reward=7)
    bench.add("#0# R ##1", "+++")  # of another group
    # Where the condition has the 1 already, the effect does not name it.
    assert bench.revise().traces() == {"#0# R ##1": "+++", "00# R #1#": "", "01# R ###": ""}
    assert bench.field("reward") == {"#0# R ##1": 0, "00# R #1#": 7, "01# R ###": 7}
    assert not bench.agent.traces["score"][living(bench.agent.population)].any()


def test_a_group_is_split_at_the_wildcard_with_the_highest_sum_of_scores():
    bench = YACSBench()
    bench.add("0## R 1##", "+-+", scores=[0.9, 0.5, 0.3])
    bench.add("0## R 2##", "-+-", scores=[0.9, 0.0, 0.3])
    bench.add("### R ###", "+++", scores=[0.0, 0.9, 0.0])  # of another group
    # The first attribute is specified, and 0.3 + 0.3 beats 0.5.
    split = {f"0#{symbol} R {effect}" for symbol in "012" for effect in ("1##", "2##")}
    assert bench.revise().traces().keys() == {"### R ###", *split}


@pytest.mark.parametrize(
    ("draws", "condition"),
    # The second takes over with chance 1/2, and the third with chance 1/3.
    [((0.9, 0.6, 0.4), "0##"), ((0.9, 0.4, 0.4), "#0#"), ((0.9, 0.6, 0.3), "##0")],
)
def test_tied_attributes_are_drawn_evenly(draws, condition):
    bench = YACSBench()
    bench.add("### R ###", "+-+")
    assert f"{condition} R ###" in bench.revise(*draws).traces()


def test_a_group_that_pruning_leaves_oscillating_is_split_in_the_same_step():
    bench = YACSBench()
    bench.add("00# R 1##", "+-+")
    bench.add("00# R 2##", "---")
    assert bench.revise().traces().keys() == {"000 R 1##", "001 R 1##", "002 R 1##"}


def test_a_group_is_split_before_it_can_be_pruned():
    bench = YACSBench(prune_oscillating=True)
    bench.add("00# R 1##", "+-+")
    assert bench.revise().traces().keys() == {"000 R 1##", "001 R 1##", "002 R 1##"}


def test_an_oscillating_group_without_a_wildcard_is_dropped():
    bench = YACSBench()
    bench.add("000 R 1##", "+-+")
    assert bench.revise().traces() == {}


def test_the_step_that_fills_an_oscillating_trace_splits_it():
    bench = YACSBench()
    bench.add("00# R 1##", "+-")
    assert bench.play("000>100").traces().keys() == {"000 R 1##", "001 R 1##", "002 R 1##"}


def test_a_split_waits_for_room():
    bench = YACSBench()
    bench.add("00# R 1##", "+-")
    while bench.agent.population.counts.used < len(bench.agent.population.classifiers) - 2:
        bench.add("222 L ###")
    # Two IDs are free, and one classifier may need three.
    assert bench.play("000>100").traces()["00# R 1##"] == "+-+"
    assert not yacs._is_ready(bench.agent)
    bench.learner.get_ready()
    assert bench.traces().keys() == {"222 L ###", "000 R 1##", "001 R 1##", "002 R 1##"}
    assert yacs._is_ready(bench.learner.arrays)


def test_a_percept_is_worth_its_best_reward_and_the_value_that_it_predicts():
    bench = YACSBench()
    bench.add("0## R 1##")
    bench.add("1## R 2##", reward=10)
    bench.add("0## L ###", reward=1)
    bench.play("100>200", reward=110).play("000>100", reward=10)
    # The rewards are 10 + 0.1 × 100 and 0.1 × 10. From 000, right is worth 1 + 0.9 × 20, left 1.
    assert bench.field("reward") == {"0## R 1##": 1, "1## R 2##": 20, "0## L ###": 1}
    values = bench.agent.values[[bench.number(each) for each in ("000", "100", "200")]]
    assert values.tolist() == pytest.approx([19, 20, 0])


def test_a_new_classifier_counts_in_that_value_at_once():
    bench = YACSBench()
    bench.add("0## R 1##")
    bench.agent.values[bench.number("001")] = 10
    assert bench.play("000>001").agent.values[bench.number("000")] == pytest.approx(0.9 * 10)


def test_where_nothing_matches_it_draws_any_action():
    bench = YACSBench()
    bench.add("0## L ###")
    assert (bench.act("000", 0.9), bench.act("100", 0.9)) == ("L", "R")


def test_it_exploits_the_best_prediction_and_draws_among_ties():
    bench = YACSBench()
    bench.add("### L 1##", reward=2)
    bench.add("### R 2##")
    bench.agent.values[bench.number("200")] = 10
    bench.agent.values[bench.number("201")] = 2
    assert bench.act("000", 0.0) == "R"  # 0.9 × 10 against 2
    assert bench.act("001", 0.9) == "L"  # 0.9 × 2 against 2
    assert bench.act("000", 0.0) == "R"  # from a match set that was kept
    assert bench.act("000", 0.0, explore=True) == "L"
    bench.add("##2 R ###", reward=2)
    assert (bench.act("002", 0.4), bench.act("002", 0.6)) == ("L", "R")


def test_its_frozen_policy_is_the_same_choice():
    bench = YACSBench()
    bench.add("0## L ###", reward=1)
    bench.add("### R ###")
    choices = new_choices(2)
    for percept, weights in ("000", [1, 0]), ("100", [0, 1]):
        yacs._action_probabilities(bench.agent, bench.percepts, 0, bench.number(percept), choices)
        assert choices.weight.tolist() == weights


def test_a_classifier_is_reliable_unless_it_oscillates():
    bench = YACSBench()
    ids = [bench.add("### R ###", trace) for trace in ("", "++", "--", "---", "+-", "--+")]
    reliable = bench.learner.reliable(bench.agent.population.classifiers[ids])
    assert np.array_equal(reliable, [True, True, True, True, False, False])
