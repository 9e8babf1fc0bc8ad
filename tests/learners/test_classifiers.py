import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import mass
from mass.kernels.compiling import kernel
from mass.learners.acs.acs import ACS
from mass.learners.acs.acs2 import ACS2
from mass.learners.acs.yacs import YACS
from mass.learners.classifiers import match_sets, patterns
from mass.learners.classifiers.patterns import WILDCARD, field_bits, unpacked
from mass.learners.classifiers.population import MATCH_SET
from mass.learners.core.percepts import FIRST_PERCEPT
from mass.learners.core.trials import Schedule
from mass.papers.published import table
from mass.pomdp.model import Spaces
from mass.pomdp.sampling import Outcome

TABLE_3 = {(row.pop("task"), row.pop("agent")): row for row in table("alcs-table-3")}
# What independent runs give: the paper's shared their random numbers.
TABLE_3["grid", "dyna-q"] |= {"knowledge": 0.76, "rules": 1225}


@kernel
def pack_and_compare(one, other, packed, bits):
    patterns.pack(one, packed[0], bits)
    patterns.pack(other, packed[1], bits)
    first, second = packed[0], packed[1]
    return (
        patterns.covers(first, second),
        patterns.agrees(first, second),
        patterns.same(first, second),
    )


@given(st.data(), st.sampled_from([2, 6, 16, 300]), st.integers(1, 40))
def test_packed_patterns_behave_as_lists(data, size, places):
    symbols = st.sampled_from([WILDCARD, WILDCARD, 0, size - 1])
    one = data.draw(st.lists(symbols, min_size=places, max_size=places))
    other = [
        data.draw(st.just(each) | symbols) if data.draw(st.booleans()) else each for each in one
    ]
    bits = field_bits(size)
    packed = np.zeros((2, 2 * -(-places * bits // 64)), np.int64)
    verdicts = pack_and_compare(np.array(one, np.int32), np.array(other, np.int32), packed, bits)
    pairs = list(zip(one, other, strict=True))
    covers = all(a in (WILDCARD, b) for a, b in pairs)
    assert verdicts == (covers, all(a == b or WILDCARD in (a, b) for a, b in pairs), one == other)
    assert unpacked(packed[0], places, bits) == one


class Script:
    """A world of one action, whose trials are the given steps, such as "00>01"."""

    def __init__(self, steps):
        self.steps = [[tuple(map(int, side)) for side in step.split(">")] for step in steps]

    def reset(self, trial):
        self.before, self.after = self.steps[trial]
        return self.before

    def step(self, action):
        return Outcome(self.after, 100.0, True, False, True)


def after(system, *steps, **settings):
    """The rules, by their text."""
    agent = system(
        Spaces("a", [range(2)] * 2, 2, alphabet="01"), np.random.default_rng(0), **settings
    )
    agent.train(Script(steps), Schedule(len(steps), 1, 0))
    return {f"{rule['condition']}>{rule['effect']}": rule for rule in agent.rules()}


def qualities(rules):
    return {text: round(rule["quality"], 6) for text, rule in rules.items()}


def test_acs_specialises_on_what_changed_and_never_on_what_did_not():
    assert qualities(after(ACS, "00>01")) == {"##>##": 0.5, "#0>#1": 0.5}
    assert qualities(after(ACS, "00>00")) == {"##>##": 0.45}


def test_acs2_covers_and_then_trusts():
    assert qualities(after(ACS2, "00>01")) == {"#0>#1": 0.5}
    assert qualities(after(ACS2, "00>01", oiq=True)) == {"#0>#1": 0.8}
    [rule] = after(ACS2, "00>01", "10>11").values()
    assert (rule["quality"], rule["reward"]) == pytest.approx((0.55, 19))


def test_acs2_marks_a_wrong_rule_and_specialises_it_when_it_is_next_right():
    rules = after(ACS2, "00>01", "10>10")
    assert qualities(rules) == {"#0>#1": 0.45, "##>##": 0.5}
    assert rules["#0>#1"]["marked"]
    # The general no-change rule is wrong in turn. Its child is there already, and gains quality.
    expected = {"#0>#1": 0.505, "##>##": 0.45, "00>#1": 0.5}
    assert qualities(after(ACS2, "00>01", "10>10", "00>01")) == expected


def test_acs2_deletes_an_inadequate_rule():
    assert "#0>#1" in after(ACS2, "00>01", *["00>00"] * 15)  # 0.5 × 0.9¹⁵ is just above 0.1
    assert "#0>#1" not in after(ACS2, "00>01", *["00>00"] * 16)


def test_yacs_splits_an_oscillating_group_at_the_place_that_explains_it():
    steps = ["00>01", "10>10", "00>01", "10>10"]
    assert after(YACS, *steps[:2]).keys() == {"##>#1", "##>##"}
    assert after(YACS, *steps).keys() == {"0#>#1", "1#>#1", "0#>##", "1#>##"}
    assert after(YACS, *steps, *steps * 2).keys() == {"0#>#1", "1#>##"}


@kernel
def match(population, percepts, percept, indexed):
    if indexed:
        match_sets.form_match_set(population, percepts, percept, 0)
    else:
        match_sets.scan_match_set(population, percepts, percept, 0)
    return population.counts.members[MATCH_SET]


def indexed_and_scanned(population, percepts, percept):
    for indexed in (True, False):
        size = match(population, percepts, percept, indexed)
        yield population.sets[MATCH_SET, :size].tolist()


@pytest.mark.parametrize(
    ("task", "trials", "masks"),
    [
        ("rmpx", 2000, range(2, 17)),
        ("e2", 60, range(17, 257)),
        (mass.load("e2", sensor="radius:2"), 60, [257]),  # too many to file
    ],
)
def test_the_index_gives_the_match_sets_of_a_scan(task, trials, masks):
    learner = mass.train(task, "acs2-ga", trials=trials)._learner
    assert learner.rule_count() > 500  # It has grown, and recycled its IDs, several times.
    assert learner.population.counts.masks in masks
    for percept in range(FIRST_PERCEPT, learner.percepts.used[0]):
        indexed, scanned = indexed_and_scanned(learner.population, learner.percepts, percept)
        assert indexed == scanned


def test_the_index_does_not_fill_with_what_the_ga_has_deleted():
    learner = mass.train("rmpx", "bacs", trials=20_000, settings={"bins": 14})._learner
    percepts, counts = learner.percepts.used[0], learner.population.counts
    assert percepts > 5000
    assert percepts < counts.pool_used < 50 * percepts


def test_the_published_table():
    tasks, agents = (list(dict.fromkeys(each)) for each in zip(*TABLE_3, strict=True))
    study = {"as_published": True, "every": 15_000}
    results = mass.evaluate(tasks[:3], [a for a in agents if a != "yacs"], runs=8, **study)
    # These vary most from run to run.
    results += mass.evaluate(tasks[:3], "yacs", runs=30, **study)
    results += mass.evaluate("simple-maze", agents, runs=150, **study)
    assert len(results) == len(TABLE_3) == 28
    for result in results:
        pair = result.task, result.agent
        published = {key: float(value) for key, value in TABLE_3[pair].items()}
        for measure in ("knowledge", "generalisation"):
            assert getattr(result, measure).mean == pytest.approx(published[measure], abs=0.03), (
                pair
            )
        slack = 0.25 if pair == ("grid", "yacs") else 0.1
        assert result.rules.mean == pytest.approx(published["rules"], rel=slack), pair


def test_the_correct_grid_can_be_known_whole():
    [result] = mass.evaluate("grid", "acs2-ga", runs=2, trials=1000, every=1000)
    assert result.knowledge.mean == 1
    assert 80 <= result.rules.mean <= 85


def test_acs2_with_the_ga_learns_maze4_and_maze5():
    for result in mass.evaluate(["maze4", "maze5"], "acs2-ga", runs=3, every=1000):
        assert result.knowledge.mean == 1
        assert result.correctness.mean <= 1.02 * result.phi
