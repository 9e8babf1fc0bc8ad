"""Learners on POMDP files and on Gymnasium's tables, and the commands that take such files."""

import csv
import json
from io import StringIO

import gymnasium
import pytest
from gymnasium.envs.toy_text import FrozenLakeEnv
from hypothesis import given, settings

import mass
from tests.pomdps import FORK, TIGER, dense_pomdps, model


class Remembering:
    """It repeats the last cue of the fork."""

    def __init__(self, actions, rng):
        self.cue = 0

    def act(self, percept, explore):
        self.cue = {(1,): 0, (2,): 1}.get(percept, self.cue)
        return self.cue

    def learn(self, percept, action, reward, result, done):
        pass


class Listening(Remembering):
    def act(self, percept, explore):
        return 0


@pytest.fixture
def files(run, tmp_path):
    (tmp_path / "models").mkdir()
    (tmp_path / "models/tiger.pomdp").write_text(TIGER.replace("hear-left", "<b>\x1b"))
    (tmp_path / "models/fork.POMDP").write_text(FORK)


@settings(max_examples=25)
@given(dense_pomdps(0.6))
def test_the_value_of_acting_at_random_is_exact(dense):
    [result] = mass.evaluate(model(dense.text()), "random", runs=1, trials=1)
    assert result.value.mean == pytest.approx(dense.random_value(), abs=1e-5)
    assert not result.sampled_runs


def test_a_learner_without_memory_is_worth_half_the_optimum():
    [result] = mass.evaluate(model(FORK), "q-learning", runs=3, trials=50)
    assert result.value.mean == result.memoryless_value == pytest.approx(1)
    assert result.optimal_value_bounds == pytest.approx((2, 2))
    assert result.correctness is None
    assert "value 1" in repr(result)


def test_a_users_agent_is_scored_exactly():
    [fork] = mass.evaluate(model(FORK), Remembering, runs=1, trials=1)
    assert (fork.value.mean, fork.sampled_runs) == (2, 0)
    [tiger] = mass.evaluate(model(TIGER), Listening, runs=1, trials=1, cap=10)
    assert tiger.value.mean == pytest.approx(-(1 - 0.95**10) / 0.05)
    assert " †-8.025" in mass.tabulate(tiger, metric="value")


def test_the_commands(run, files, tmp_path):
    rows = json.loads(run("analyze", "models", "woods100", "--format", "json").stdout)
    assert [row["name"] for row in rows] == ["fork", "tiger", "woods100"]
    sizes = [rows[0][key] for key in ("states", "actions", "observations", "discount")]
    assert sizes == [7, 2, 3, 0.5]
    fork, _, maze = csv.DictReader(
        StringIO(run("analyze", "models", "woods100", "--format", "csv").stdout)
    )
    assert (fork["optimal_value_upper"], fork["phi"], maze["phi"]) == ("2.0", "", "2.0")
    shown = run("analyze", "models/tiger.pomdp").stdout
    assert "19.37" in shown
    assert "\x1b" not in shown
    run("report", "models/tiger.pomdp", "-o", "one.html")
    assert "&lt;b&gt;" in (tmp_path / "one.html").read_text()
    run("report", "models", "woods100", "-o", "all.html")
    assert "1 maze and 2 POMDPs" in (tmp_path / "all.html").read_text()
    assert "value" in run("train", "models/fork.POMDP", "--agent", "q-learning").stdout


def test_results_are_stored_drawn_and_compared(run, files, tmp_path):
    command = "evaluate", "models", "--agent", "random", "q-learning", "--runs", 2, "--trials", 20
    assert run(*command, "-o", "runs").exit_code == 0
    results = mass.load_results("runs")
    assert results[0].optimal_value_bounds == (2, 2)
    assert (tmp_path / "runs/charts/curves.png").exists()
    assert "value" in {estimate.metric for estimate in mass.compare(results)}
    assert run("report", "runs", "-o", "runs.html").exit_code == 0


@pytest.mark.parametrize(
    "command",
    [
        "analyze models/fork.POMDP --effector-noise 0.1",
        "analyze models/fork.POMDP --alpha 0.5",
        "analyze models/fork.POMDP --flat",
        "evaluate models/fork.POMDP --agent random --detector-noise 0.1",
        "render models/fork.POMDP",
        "convert models/fork.POMDP -o fork.txt",
    ],
)
def test_what_is_only_for_mazes_is_refused(run, files, command):
    result = run(*command.split())
    assert result.exit_code == 1
    assert "a POMDP model" in result.stderr + str(result.exception)


@pytest.mark.parametrize(
    ("name", "optimum"), [("FrozenLake", 0.7442), ("Taxi", 7.93), ("CliffWalking", -13)]
)
def test_gymnasiums_tables_give_the_known_optima(name, optimum):
    [result] = mass.evaluate(name, "random", runs=1, trials=1)
    assert result.informed_value == pytest.approx(optimum, abs=0.0001)
    assert result.optimal_value_bounds == (result.informed_value,) * 2


def test_a_goal_that_costs_no_more_than_a_step_is_no_failure():
    for result in mass.evaluate(
        "CliffWalking", ["agentp-gradual", "cartographer"], runs=1, trials=60
    ):
        assert result.value.mean == pytest.approx(-13, abs=2)


def test_the_optimum_is_within_the_step_limit():
    lake = FrozenLakeEnv(desc=["SG"])  # Each of three moves slides east a third of the time.
    [result] = mass.evaluate(lake, "random", runs=1, trials=1, cap=2)
    assert result.informed_value == pytest.approx(1 - (2 / 3) ** 2)


class Generous(FrozenLakeEnv):
    def step(self, action):
        state, reward, *rest = super().step(action)
        return state, 2 * reward, *rest


@pytest.mark.parametrize(
    "make",
    [
        Generous,
        lambda: gymnasium.wrappers.TransformReward(FrozenLakeEnv(), abs),
        lambda: gymnasium.make("CartPole-v1"),
    ],
)
def test_a_table_that_may_be_untrue_gives_no_yardstick(make):
    settings = {"low": -4, "high": 4} if "CartPole" in str(env := make()) else {}
    [result] = mass.evaluate(env, "random", runs=1, trials=1, settings=settings)
    assert result.informed_value is result.optimal_value_bounds is None
