"""The cartographer where the world is not deterministic."""

from itertools import product

import gymnasium
import numpy as np
import pytest

import mass
from mass.learners.cartographer.hidden.inference import STEP, Evidence, expect
from mass.learners.cartographer.hidden.misreadings import readings_of
from mass.learners.cartographer.hidden.model import (
    REWARD_KINDS,
    Counts,
    no_counts,
    prices,
    probabilities,
    regrouped,
    split,
)
from mass.learners.core.percepts import new_percept_table, number_of, with_room
from mass.pomdp.model import Spaces
from tests.pomdps import TIGER, model

READING = np.array([0, 1, 2, 2, 3])  # the two ends, two look-alikes, and one more


def some_counts(rng):
    shapes = (2, 5, 5), (2, 5, REWARD_KINDS), 5
    return Counts(READING, *(1 + 9 * rng.random(shape) for shape in shapes))


def run_of(task, **study):
    [result] = mass.evaluate(task, "cartographer", runs=1, **{"every": 1000} | study)
    assert not result.failed_runs, result.history[0].error
    return result


def test_forward_backward_agrees_with_a_sum_over_every_path():
    counts, confusion = some_counts(np.random.default_rng(0)), np.eye(4)
    confusion[2:, 2:] = [[0.9, 0.1], [0.2, 0.8]]
    seen, actions, kinds = [2, 3, 2, 0], [1, 0, 1], [0, 0, 1]
    steps = np.zeros(3, STEP)
    steps["percept"], steps["result"] = seen[:-1], seen[1:]
    steps["action"], steps["reward_kind"] = actions, kinds
    steps[0].opens_stretch = steps[0].opens_trial = True
    chances, total, flows = probabilities(counts), 0.0, np.zeros((2, 5, 5))
    for path in product(range(5), repeat=4):
        moves = actions, path[:-1], path[1:]
        chance = chances.starts[path[0]] * confusion[READING[[*path]], seen].prod()
        chance *= (
            chances.transitions[moves].prod() * chances.rewards[actions, path[:-1], kinds].prod()
        )
        total += chance
        np.add.at(flows, moves, chance)
    fit = expect(counts, Evidence(steps, confusion))
    assert fit.likelihood == pytest.approx(np.log(total))
    assert fit.counts.transitions == pytest.approx(flows / total)
    assert (fit.counts.starts.sum(), fit.counts.rewards[1, :, 1].sum()) == pytest.approx((1, 1))


def test_twins_share_their_counts_and_merge_back():
    counts, rng = some_counts(np.random.default_rng(1)), np.random.default_rng(2)
    twins = [split(counts, np.array([4]), rng) for _ in range(300)]
    assert twins[0].reading.tolist() == [*READING, 3]
    merged = [regrouped(each, np.array([0, 1, 2, 3, 4, 4]), READING) for each in twins]
    assert merged[0].starts == pytest.approx(counts.starts)
    mean = np.mean([each.transitions for each in merged], axis=0)
    assert mean == pytest.approx(counts.transitions, rel=0.1)


def test_the_price_of_a_place_by_hand():
    counts = no_counts(READING, 2)
    counts.transitions[:, 2, 4] = 99  # One successor among five, by both actions.
    assert prices(counts) == pytest.approx([0, 0, np.log(5) + 2 * (1 + np.log(100) / 2), 0, 0])


@pytest.mark.parametrize("noise", [0, 0.02, 0.1])
def test_true_percepts_are_told_from_misreadings(noise):
    rng = np.random.default_rng(0)
    true = np.array([[0, 0, 0, 0, 0], [0, 0, 0, 0, 1], [1, 2, 0, 1, 1]])
    shown = true[rng.choice(3, 5000, p=[0.6, 0.15, 0.25])]
    shown = (shown + rng.integers(1, 3, shown.shape) * (rng.random(shown.shape) < noise)) % 3
    table, seen = new_percept_table(Spaces(["wait"], [range(3)] * 5, 3)), []
    for percept in shown:
        table = with_room(table)
        seen.append(number_of(table, percept))
    percepts, confusion = readings_of(table, np.array(seen), 100)
    assert table.symbols[percepts[2:]].tolist() == true[[0, 2, 1]].tolist()
    assert confusion[2, 4] == pytest.approx(noise / 2, abs=0.02)


@pytest.mark.parametrize(
    ("name", "noise", "cells"),
    [
        ("woods102", {"effector_noise": 0.25}, 26),
        ("maze10", {"effector_noise": 0.25}, 18),
        ("woods101", {"effector_noise": 0.4, "slip": "sideways"}, 10),
    ],
)
def test_it_finds_the_cells_and_comes_within_two_per_cent(name, noise, cells):
    trained = mass.train(name, "cartographer", **noise)
    assert len({rule["id"] for rule in trained.rules}) == cells
    assert 0.999 <= trained.result.correctness_over_phi_star.mean <= 1.02
    assert "went on by a map of probabilities" in trained.result.notes[0]


def test_under_detector_noise_its_sample_is_precise():
    result = run_of(mass.load("woods100", sensor="4"), detector_noise=0.05)
    [run] = result.history
    assert 0 < run.correctness_error <= 0.005 * run.correctness
    assert run.correctness <= 1.1 * result.phi_star_bounds[1]


def test_it_learns_to_listen_for_the_tiger():
    result = run_of(model(TIGER), trials=100)
    assert result.value.mean > 0.9 * result.optimal_value_bounds[0]


@pytest.mark.parametrize(
    "task",
    [
        "corridor",
        mass.load("woods101", sensor="4"),
        mass.load("maze7", starts=[(4, 3)]),
        "russell-norvig",
    ],
)
def test_other_senses_starts_and_enemies(task):
    result = run_of(task, effector_noise=0.25)
    assert result.correctness.mean <= 1.1 * result.phi_star_bounds[1]


def test_it_runs_with_nothing_to_see():
    result = run_of(mass.load("woods100", sensor="none"), effector_noise=0.25, trials=200)
    assert result.correctness.mean >= result.phi_star_bounds[0]
    assert "map of probabilities" in result.notes[0]


def test_missing_food_that_it_saw_proves_the_noise():
    result = run_of("maze4", settings={"undo": False}, effector_noise=0.1, trials=50)
    assert "a step onto food did not reach it" in result.notes[0]


def test_its_experience_is_bounded():
    maze, settings = mass.load("maze4", sensor="walls"), {"undo": False, "most_experience": 2000}
    result = run_of(maze, settings=settings, effector_noise=0.3, trials=200, every=10)
    assert 1000 < max(result.history[0].curve["experience"]) <= 2000
    assert "no exact map fitted" in result.notes[0]


def test_its_map_is_drawn_with_its_probabilities():
    trained = mass.train("woods101", "cartographer", effector_noise=0.25, trials=300)
    lines = trained.draw().text().splitlines()
    assert lines[8:12] == lines[1:5]
    assert "; where the best move goes" in lines
    onto_food = [r for r in trained.rules if (r["action"], r["result"]) == ("S", "food")]
    assert max(rule["probability"] for rule in onto_food) == pytest.approx(0.78, abs=0.07)


class Static(gymnasium.Env):
    """Nothing that it shows is related to anything."""

    observation_space = gymnasium.spaces.Discrete(2000)
    action_space = gymnasium.spaces.Discrete(9)

    def reset(self, seed=None, options=None):
        super().reset(seed=seed)
        return self.step(0)[0], {}

    def step(self, action):
        return int(self.np_random.integers(2000)), 0.0, False, False, {}


def test_where_no_model_is_found_it_says_so_and_goes_on():
    result = run_of(Static(), trials=30, cap=50)
    assert "different percepts, so it went on by Q-learning" in result.notes[1]
    assert result.experience.mean == 0
