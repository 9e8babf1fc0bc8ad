import numpy as np
import pytest
from hypothesis import given, settings

import mass
from mass.experiments.tasks import task_of
from mass.learners.scoring import compiled as scoring
from mass.problem.sources import problem_of
from tests import strategies, users
from tests.reference import Reference


def only(*arguments, **keywords):
    [result] = mass.evaluate(*arguments, runs=1, **{"trials": 1} | keywords)
    assert result.history[0].error is None
    return result.history[0]


@settings(max_examples=25)
@given(strategies.mazes())
def test_the_random_walk_is_scored_exactly(maze):
    reference = Reference(maze)
    cap = max(50, 5 * max(reference.distance.values()))
    # Backwards from the cap, with an enemy holding its victim until then.
    steps = dict.fromkeys(reference.cells, 0.0)
    for left in range(1, cap + 1):
        ends = dict.fromkeys(reference.food, 0) | steps
        steps = {
            cell: 1
            + np.mean([ends.get(reference.next[cell, m], left - 1) for m in reference.moves])
            for cell in steps
        }
    run = only(maze, "random", reachable_only=True)
    assert run.correctness == pytest.approx(np.mean(list(steps.values())))
    assert (run.sampled, run.correctness_error) == (False, 0)


def test_a_deterministic_plain_agent_is_scored_exactly():
    # Woods100 is three cells, food, three cells: those to the east never arrive.
    run = only("woods100", users.Fixed)
    assert (run.correctness, run.cut_share, run.sampled) == ((3 + 2 + 1 + 3 * 50) / 6, 0.5, False)
    run = only("woods100", users.Pacer)
    assert (run.correctness, run.cut_share, run.sampled) == ((3 + 2 + 1 + 5 + 4 + 3) / 6, 0, False)


def test_a_plain_agent_that_draws_from_its_own_generator_is_scored_exactly():
    run, built_in = only("woods100", users.Wanderer), only("woods100", "random")
    assert (run.correctness, run.sampled) == (pytest.approx(built_in.correctness), False)


def test_one_that_draws_from_another_is_sampled_and_marked():
    results = mass.evaluate("woods100", users.Unseeded, runs=1, trials=1)
    [run] = results[0].history
    exact = only("woods100", "random")
    assert run.sampled
    assert 0 < run.correctness_error <= 0.005 * run.correctness
    assert abs(run.correctness - exact.correctness) < 6 * run.correctness_error
    assert "≈" in mass.tabulate(results)


def test_past_the_work_budget_a_compiled_agent_is_sampled(monkeypatch):
    exact = only("woods102", "agentp-gradual", trials=200)
    monkeypatch.setattr(scoring, "_EXACT_WORK", 0)
    run = only("woods102", "agentp-gradual", trials=200)
    assert run.sampled
    assert abs(run.correctness - exact.correctness) < 4 * run.correctness_error < 0.2


def test_caps_scale_with_the_maze():
    small, long = task_of(problem_of("woods101", {})), task_of(problem_of("woods14", {}))
    assert (small.explore_cap, small.exploit_cap, small.spec.cap) == (200, 50, 50)
    assert (long.explore_cap, long.exploit_cap, long.spec.cap) == (360, 90, 90)


def test_a_plan_that_has_not_changed_is_not_sampled_again():
    trained = mass.train("woods100", "cartographer", trials=60, every=1, detector_noise=0.05)
    curve = trained.result.history[0].curve
    sampled = [
        c
        for c, error in zip(curve["correctness"], curve["correctness_error"], strict=True)
        if error
    ]
    assert 0 < len(set(sampled)) < len(sampled) / 2
