"""What every built-in agent must do."""

import json

import numpy as np
import pytest

import mass
from mass.learners.agent import agent_from
from mass.learners.catalogue import BUILT_IN
from mass.learners.core.trials import Schedule
from mass.pomdp.sampling import Simulator, new_env_state
from mass.problem.sources import problem_of
from tests.reference import Reference

pytestmark = pytest.mark.parametrize("agent", BUILT_IN)

# Partitions' four moves, an enemy, and two kinds of wall and of food.
AWKWARD = mass.parse("; moves: 4\n#######\n#..Q.G#\n#.E...#\n#...#F#\n#######")
ALTERNATING = {"final_trials": 0, "explore_only": False}  # A final phase would take long.


def test_it_passes_the_checker(agent):
    mass.check_agent(agent)


def test_measuring_does_not_change_it(agent):
    often, once = (
        mass.evaluate("maze7", agent, runs=2, trials=30, every=every, **ALTERNATING)[0]
        for every in (1, 30)
    )
    for measure in ("steps", "rules", "correctness"):
        assert often.values(measure) == once.values(measure)


def test_it_never_beats_the_true_optimum(agent):
    for result in mass.evaluate([AWKWARD, "e2", "woods1"], agent, runs=2, trials=60, **ALTERNATING):
        assert [run.error for run in result.history] == [None, None]
        for run in result.history:
            assert result.phi_star - 1e-9 <= min(run.curve["correctness"])
            assert max(run.curve["correctness"]) <= result.walk_cap + 1e-9


def test_it_learns_the_same_when_python_takes_each_step(agent):
    problem = problem_of("maze10", {})
    env, outcomes = new_env_state(problem.pomdp, np.arange(12)), []
    for in_python in (False, True):
        rng = np.random.default_rng(1)
        learner = agent_from(agent).learner(problem.spaces, rng)
        progress = learner.train(Simulator(env, rng) if in_python else env, Schedule(12, 60, 20))
        outcomes.append((progress, learner.rules()))
    assert outcomes[0] == outcomes[1]


def test_its_rules_can_be_counted_printed_and_saved(agent):
    trained = mass.train("woods101", agent, trials=20, run=1, **ALTERNATING)
    assert len(trained.rules) == trained.result.rules.mean
    assert json.loads(trained.text("json")) == trained.rules
    text = trained.text()
    assert all(rule["rule"] in text for rule in trained.rules)
    second = mass.evaluate("woods101", agent, runs=2, trials=20, **ALTERNATING)[0].history[1]
    assert trained.result.history == (second,)


def test_it_follows_starts_corners_and_sideways_slips(agent):
    maze = mass.load("maze7", starts=[(1, 1), (4, 3)], corners="blocked")
    [plain] = mass.evaluate(maze, agent, runs=1, trials=60, **ALTERNATING)
    [noisy] = mass.evaluate(
        maze, agent, runs=1, trials=60, effector_noise=0.2, slip="sideways", **ALTERNATING
    )
    assert plain.phi_star == float(Reference(maze).phi_star())
    assert plain.phi_star - 1e-9 <= plain.correctness.mean
    assert plain.phi < noisy.informed_steps <= noisy.correctness.mean + 1e-9


def test_it_runs_with_nothing_to_see(agent):
    blind = mass.load("woods101", sensor="none")
    [result] = mass.evaluate(blind, agent, runs=1, trials=20, **ALTERNATING)
    assert result.failed_runs == 0
    assert result.correctness.mean >= result.phi_star
    assert "NaN" not in mass.tabulate(result, "json")
    if "acs" in agent:
        assert result.generalisation is None


@pytest.mark.parametrize("conditions", [{}, {"effector_noise": 0.2}])
def test_its_policy_scores_what_it_does_itself(agent, conditions):
    trained = mass.train("woods101", agent, trials=60, **ALTERNATING, **conditions)
    c, policy = trained.result.correctness.mean, trained.policy
    own = mass.score(policy, "woods101", **conditions)
    assert (own.steps, own.exact) == (c, True)
    # Wrapped, it is called step by step like any other function.
    called = mass.score(lambda *seen: policy(*seen), "woods101", effort=0.05, **conditions)
    assert called.steps == pytest.approx(c, abs=4 * called.error + 1e-9)
