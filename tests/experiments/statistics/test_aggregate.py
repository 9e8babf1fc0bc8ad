"""The interquartile mean of c/φ*, and performance profiles."""

import json
from pathlib import Path

import numpy as np
import pytest
from scipy.stats import binom, trim_mean

import mass
from mass.experiments.statistics.aggregate import summary
from mass.show.charts.comparisons import performance_profiles
from tests.experiments.statistics.invented import page_text, result

# Over φ*, these are 1, 1, 2, 25 and 1.5, 3, 4, 10. The middle four are 1.5, 2, 3 and 4.
TWO_TASKS = [result("a", [2, 2, 4, 50], "m"), result("a", [3, 6, 8, 20], "n")]


def test_values_worked_by_hand():
    [found] = mass.compare(TWO_TASKS, aggregate=True)
    assert (found.estimate, found.tasks, found.runs, found.steps) == (2.625, 2, 8, 1234)
    assert 1 <= found.interval[0] < 2.625 < found.interval[1]
    profile = {1: 2 / 8, 1.5: 3 / 8, 2: 4 / 8, 3: 5 / 8, 4: 6 / 8, 10: 7 / 8, 25: 1}
    assert {each.ratio: each.share for each in found.profile} == profile
    [line] = performance_profiles([found]).axes[0].lines
    assert dict(line.get_xydata()[1:-1].tolist()) == profile


def test_it_is_scipys_trimmed_mean():
    rng = np.random.default_rng(0)
    runs = 1 + rng.lognormal(size=(7, 3))
    assert summary(list(runs), rng)[0] == pytest.approx(trim_mean(runs, 0.25, axis=None))


def test_a_task_with_more_runs_weighs_no_more():
    [found] = mass.compare([result("a", [2] * 2, "m"), result("a", [6] * 14, "n")], aggregate=True)
    assert (found.estimate, found.profile[0].share) == (2, 0.5)


def test_a_failed_run_never_arrives_and_one_run_has_no_interval():
    results = [result("a", [None], "m"), result("a", [None, 10], "n")]
    [found] = mass.compare(results, aggregate=True)
    assert (found.estimate, found.interval, found.failed_runs, found.capped) == (20, None, 2, True)
    assert "2 failed runs of a" in mass.tabulate(found)


def test_what_is_left_out_or_bounded_is_said():
    bounded = {"phi_star": None, "phi_star_bounds": (2.5, 3)}
    results = [
        *(result(agent, [5, 5], "bounded", **bounded) for agent in "ab"),
        *(result(agent, [5, 5], "no optimum", phi_star=None) for agent in "ab"),
        result("a", [9, 9], "only a"),
        result("a", [9, 9], "noisy", phi_star=None, under={"effector_noise": 0.5}),
    ]
    first, _ = found = mass.compare(results, aggregate=True)
    assert (first.estimate, first.tasks, first.bounded_tasks) == (2, 1, 1)
    assert (first.tasks_left_out, first.tasks_elsewhere) == (2, 1)
    assert all(each in mass.tabulate(found) for each in ("‡2.00", "2 tasks that", "1 task under"))
    with pytest.raises(mass.MazeError, match=r"has a φ\*"):
        mass.compare(results[2:4], aggregate=True)


@pytest.mark.parametrize(("tasks", "runs"), [(1, 3), (3, 2), (10, 2), (10, 3), (5, 10)])
def test_the_interval_covers_with_few_runs(tasks, runs):
    rng = np.random.default_rng(1)
    typical = rng.uniform(0, 1, (tasks, 1))

    def draw(runs):
        return 1 + rng.lognormal(typical, 0.5, (tasks, runs))

    truth = trim_mean(draw(100_000), 0.25, axis=None)
    intervals = [summary(list(draw(runs)), rng)[1] for _ in range(120)]
    assert sum(not low <= truth <= high for low, high in intervals) <= binom.ppf(0.99, 120, 0.06)


def test_the_seed_fixes_the_interval():
    first, again, other = (mass.compare(TWO_TASKS, aggregate=True, seed=n) for n in (0, 0, 1))
    assert first == again != other


def test_the_command_prints_and_draws_each_condition(run):
    noises = {"sweep": {"effector_noise": [0, 0.2]}}
    mass.evaluate(["woods1", "woods100"], "q-learning", runs=2, trials=5, output="out", **noises)
    printed = run("compare", "out", "--aggregate", "--format", "json", "-o", "profiles.svg").stdout
    conditions = ["effector_noise=0", "effector_noise=0.2"]
    assert [each["condition"] for each in json.loads(printed)] == conditions
    assert "effector_noise=0.2" in Path("profiles.svg").read_text("utf-8")
    found = mass.compare("out", aggregate=True)
    assert list(mass.to_frame(found).lower) == [each.interval[0] for each in found]
    assert r"IQM of c/$\phi^*$" in mass.tabulate(found, "latex")
    assert len(mass.tabulate(found, "csv").splitlines()) == 3
    for wrong in (
        ["--across-tasks"],
        ["--metric", "rules"],
        ["--metric", "correctness", "--rope", 1],
    ):
        assert run("compare", "out", "--aggregate", *wrong).exit_code == 2


def test_the_page_has_it_where_there_are_several_tasks(tmp_path, monkeypatch):
    assert "IQM of c/φ*" in page_text(TWO_TASKS, tmp_path / "page.html", monkeypatch)
    assert "IQM" not in page_text(TWO_TASKS[:1], tmp_path / "page.html", monkeypatch)


def test_a_long_profile_is_right_to_a_hundredth():
    rng = np.random.default_rng(2)
    runs = np.append(1 + rng.random(700), [1.5] * 300)
    profile = summary([runs], rng)[2]
    assert len(profile) <= 101
    assert all(each.share == pytest.approx(np.mean(runs <= each.ratio)) for each in profile)
    drawn = [max(each.share for each in profile if each.ratio <= x) for x in runs]
    assert drawn == pytest.approx([np.mean(runs <= x) for x in runs], abs=0.01)
