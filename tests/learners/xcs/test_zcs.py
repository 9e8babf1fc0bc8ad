"""Each step of ZCS, worked by hand."""

import pytest

from mass.learners.classifiers.population import MATCH_SET, PREVIOUS_ACTION_SET
from mass.learners.core.percepts import number_of
from mass.learners.core.trials import Transition
from mass.learners.xcs import zcs as steps
from mass.learners.xcs.cycle import begin_step, commit_to
from tests.learners.xcs.bench import NEVER, Draws, add, by_rule, field, fill, zcs


def four(*strengths, **settings):
    """Three match 000, and two of those go north. The last matches only 111."""
    learner = zcs(population=4, **settings)
    strings = ("0## 00", "#0# 00", "##0 01", "111 10")
    return learner, [add(learner, s, strength=x) for s, x in zip(strings, strengths, strict=True)]


def test_it_begins_with_a_full_random_population():
    learner = zcs()
    steps.populate(learner.arrays, learner.rng)
    rules = learner.rules()
    assert sum(rule["numerosity"] for rule in rules) == 400
    assert all(rule["strength"] == 20 * rule["numerosity"] for rule in rules)
    assert learner.rule_count() == len(rules) <= 27 * 4
    assert learner.generalisation() == pytest.approx(0.33, abs=0.05)


@pytest.mark.parametrize(
    ("explore", "draw", "move"), [(True, 0.54, 0), (True, 0.56, 1), (False, 0.9, 0)]
)
def test_it_chooses_by_the_total_strength_of_each_action(explore, draw, move):
    learner, _ = four(25, 30, 45, 100)
    percept = number_of(learner.percepts, (0, 0, 0))
    assert steps.act(learner.arrays, learner.percepts, percept, True, explore, Draws(draw)) == move


def test_bid_tax_reward_and_bucket_brigade():
    learner, ids = four(10, 30, 50, 100, gamma=0.5)
    agent, percept = learner.arrays, number_of(learner.percepts, (0, 0, 0))
    fill(learner, MATCH_SET, ids[:3])
    fill(learner, PREVIOUS_ACTION_SET, ids[3:])
    commit_to(agent, 0)
    made = Transition(percept, 0, 1000.0, percept, True, False, True)
    steps.learn(agent, learner.percepts, made, Draws())
    # The bids are 2 and 6, the tax 5, and a fifth of the reward is shared by two.
    assert field(learner, "strength", ids) == pytest.approx([108, 124, 45, 100 + 0.5 * 8])


@pytest.mark.parametrize(("strengths", "covers"), [((4, 4, 4, 88), True), ((4, 4, 5, 87), False)])
def test_it_covers_a_match_set_below_half_the_mean_strength(strengths, covers):
    learner, _ = four(*strengths)
    begin_step(learner.arrays, (0, 0, 0), True, True)
    steps.match_and_cover(learner.arrays, 3, Draws(0.0, rest=NEVER))
    rules = by_rule(learner, "strength")
    assert len(rules) == 4
    assert (rules.get("0 0 0 → W"), "0 # # → N" in rules) == (
        (25, False) if covers else (None, True)
    )


def test_victims_are_drawn_by_the_inverse_of_strength():
    victims = []
    for eighths in range(8):
        learner, ids = four(1, 2, 4, 4)
        steps.delete_victim(learner.arrays, Draws(eighths / 8))
        victims.append(field(learner, "alive", ids).index(False))
    assert victims == [0, 0, 0, 0, 1, 1, 2, 3]


def test_the_ga_halves_the_parents_and_crosses_their_copies():
    learner, _ = four(40, 1, 1, 80)
    parents, crossed, after_two_genes, victims = (0.0, 0.9), 0.0, 0.3, (0.3, 0.5)
    draws = Draws(*parents, crossed, after_two_genes, *victims, rest=NEVER)
    steps.run_ga(learner.arrays, draws)
    assert by_rule(learner, "strength") == {
        "0 # # → N": 20,
        "1 1 1 → S": 40,
        "0 # 1 → S": 30,
        "1 1 # → N": 30,
    }
