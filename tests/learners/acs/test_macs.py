"""MACS's steps, worked by hand with β = 0.1, and its covering against brute force."""

from itertools import combinations

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import mass
from mass.learners.acs.macs import latent
from mass.learners.acs.macs.agent import MACS
from mass.learners.classifiers.patterns import WILDCARD, only_conflict, pack, unpacked
from mass.learners.core.trials import Transition
from mass.pomdp.model import Spaces
from tests.learners.acs.bench import Bench, pattern
from tests.learners.xcs.bench import Draws

ACCURATE = {"good": 5}


class MACSBench(Bench):
    def __init__(self, *remembered):
        super().__init__(MACS)
        for percept in remembered:
            self.play("L", f"{percept}>{percept}")

    def add(self, rule, scores=0.5, **fields):
        condition, move, effect = rule.split()
        attribute, self.agent.candidate[:] = (
            len(effect) - len(effect.lstrip("?")),
            pattern(condition),
        )
        id = latent.add_classifier(self.agent, "LR".index(move), attribute, int(effect[attribute]))
        self.agent.traces["score"][id] = scores
        for name, value in fields.items():
            self[id][name] = value
        return id

    def play(self, move, walk, reward=0.0, ends=False):
        before, after = map(self.number, walk.split(">"))
        made = Transition(before, "LR".index(move), reward, after, ends, False, ends)
        self.module._learn(self.agent, self.percepts, made, Draws(rest=0.0))
        return self

    def conditions(self, effect):
        rules = self.learner.rules()
        return [r["condition"] for r in rules if (r["action"], r["effect"]) == ("R", effect)]


def test_each_attribute_is_covered_and_then_evaluated():
    bench = MACSBench().play("R", "000>012").play("R", "100>112")
    assert bench.field("good") == {"### R 0??": 1, "### R ?1?": 2, "### R ??2": 2, "### R 1??": 1}
    assert bench.field("bad")["### R 0??"] == 1
    assert bench.agent.traces["score"][1].tolist() == pytest.approx([0.55, 0.45, 0.45])


def test_an_inaccurate_rule_is_deleted():
    bench = MACSBench()
    bench.add("### R 2??", bad=3)
    assert bench.play("R", "000>000").conditions("2??") == ["###"]
    assert bench.play("R", "000>000").conditions("2??") == []


@pytest.mark.parametrize(("scores", "children"), [([0.4, 0.6, 0.5], ["#0#", "#2#"]), (0.4, [])])
def test_an_oscillating_rule_splits_among_remembered_percepts(scores, children):
    bench = MACSBench("000", "020")
    bench.add("### R 1??", scores, good=3, bad=2)
    assert bench.play("R", "000>100").conditions("1??") == ["###"]
    assert bench.play("L", "000>000").conditions("1??") == children


def test_a_near_miss_that_held_is_generalised_and_covers_its_sibling():
    bench = MACSBench()
    bench.add("01# R 1??", **ACCURATE), bench.add("02# R 1??", [0.1, 0.1, 0.5], **ACCURATE)
    assert bench.play("R", "000>100").conditions("1??") == ["0##"]
    assert bench.field("good")["0## R 1??"] == 1


def test_a_near_miss_stays_if_it_failed_or_its_group_is_not_all_accurate():
    bench = MACSBench()
    failed = bench.add("01# R 2??", **ACCURATE)
    bench.add("01# R 1??", **ACCURATE), bench.add("02# R 1??", good=4)
    assert bench.play("R", "000>100").conditions("1??") == ["01#", "02#", "#0#"]
    assert bench.agent.traces["score"][failed].tolist() == [0.5, 0.45, 0.5]


@pytest.mark.parametrize(("remembered", "conditions"), [("020", ["01#", "#0#"]), ("120", ["0##"])])
def test_a_conflict_needs_a_remembered_percept(remembered, conditions):
    bench = MACSBench(remembered)
    bench.add("01# R 1??", **ACCURATE), bench.add("#2# R 2??")
    assert bench.play("R", "000>100").conditions("1??") == conditions


def test_values_come_from_the_last_rewards_through_accurate_rules():
    bench = MACSBench()
    for effect in ("1??", "?0?", "??0"):
        bench.add(f"0## R {effect}", [0, 0.5, 0.5], good=3)
    bench.play("R", "100>000", reward=10.0, ends=True).play("R", "000>100")
    values = bench.agent.percepts["value"]
    assert values[[bench.number("100"), bench.number("000")]].tolist() == [10, 0]
    bench.play("R", "000>100")
    assert values[bench.number("000")] == 9


def test_where_accurate_rules_disagree_the_best_remembered_successor_counts():
    bench = MACSBench().play("L", "100>000", 10.0, True).play("L", "200>000", 20.0, True)
    for effect in ("0??", "1??", "?0?", "??0"):
        bench.add(f"0## R {effect}", **ACCURATE)
    assert bench.play("L", "000>000").agent.percepts["value"][bench.number("000")] == 9


@given(st.data(), st.sampled_from([1, 4, 32]), st.integers(1, 40))
def test_the_only_conflict(data, bits, places):
    symbols = st.sampled_from([WILDCARD, 0, 0, 0, 0, (1 << min(bits, 31)) - 1])
    condition = data.draw(st.lists(symbols, min_size=places, max_size=places))
    packed = np.zeros((2, 2 * -(-places * bits // 64)), np.int64)
    pack(condition, packed[0], bits), pack([0] * places, packed[1], bits)
    conflicts = [attribute for attribute, symbol in enumerate(condition) if symbol > 0]
    assert only_conflict(*packed, bits) == (conflicts[0] if len(conflicts) == 1 else WILDCARD)


@pytest.mark.parametrize("attributes", [6, 14])
def test_a_cover_contradicts_every_rival_with_the_fewest_symbols(attributes):
    rng = np.random.default_rng(0)
    for _ in range(12):
        learner = MACS(Spaces("R", [range(2)] * attributes, 2), rng)
        learner.get_ready()
        agent, rivals = learner.arrays, [set(rng.choice(attributes, 3)) for _ in range(8)]
        pack([0] * attributes, agent.population.conditions[0], 1)
        for rival in rivals:
            pack(
                [1 if each in rival else WILDCARD for each in range(attributes)], agent.candidate, 1
            )
            latent.add_classifier(agent, 0, 0, 0)
        new = unpacked(
            agent.population.conditions[latent.cover(agent, 0, 0, 0, rng)], attributes, 1
        )
        chosen = {attribute for attribute, symbol in enumerate(new) if symbol == 0}
        assert all(rival & chosen for rival in rivals)
        if len(set().union(*rivals)) <= 10:
            smaller = map(set, combinations(range(attributes), len(chosen) - 1))
            assert not any(all(rival & subset for rival in rivals) for subset in smaller)


def test_it_gives_up_among_endless_misreadings():
    with pytest.raises(mass.MazeError, match="gave up with over 1,000 percepts"):
        mass.train("maze4", "macs", sensor="radius:2", detector_noise=0.05, every=1000)
