"""Sweeps, and runs that differ: they are labelled apart wherever they are shown."""

import json
import os
import pickle
import sys
from dataclasses import replace
from pathlib import Path

import gymnasium
import numpy as np
import pytest

import mass
from mass.learners.agent import agent_from
from mass.learners.catalogue import BUILT_IN

SHORT = {"runs": 2, "trials": 20}


def labels(figure):
    return [text.get_text().strip() for text in figure.legends[0].get_texts()]


def names(results, kind):
    return [each[kind] for each in json.loads(mass.tabulate(results, "json", metric="steps"))]


def test_a_sweep_joined_in_python_keeps_every_setting():
    alphas = [0.1, 0.2, 0.4, 0.8]
    joined = [
        mass.evaluate("maze4", "q-learning", settings={"alpha": alpha}, **SHORT)[0]
        for alpha in alphas
    ]
    expected = [f"q-learning[alpha={alpha}]" for alpha in alphas]
    assert names(joined, "agent") == expected
    assert labels(mass.plot(joined))[:4] == [f"§{name}" for name in expected]
    assert [each.agent for each in mass.compare(joined, "steps")] == expected
    swept = mass.evaluate("maze4", "q-learning", sweep={"alpha": np.array(alphas)}, **SHORT)
    named = mass.evaluate("maze4", expected, **SHORT)
    assert swept == named
    assert [each.history for each in swept] == [each.history for each in joined]


def test_runs_pool_across_seeds_and_count_once():
    first, more, other = (
        mass.evaluate("maze4", "q-learning", trials=5, runs=runs, seed=seed)[0]
        for runs, seed in ((2, 0), (3, 0), (2, 1))
    )
    [pooled] = json.loads(mass.tabulate([first, more, other], "json"))
    assert (pooled["runs"], pooled["seeds"]) == (5, [0, 1])
    assert pooled["steps"]["mean"] == np.mean(more.values("steps") + other.values("steps"))


@pytest.mark.parametrize(
    ("condition", "plain", "changed"),
    [
        ({"effector_noise": 0.2}, "effector_noise=0", "effector_noise=0.2"),
        ({"sensor": "4"}, "sensor=8", "sensor=4"),
        ({"starts": [(1, 1)]}, "starts=all", "starts=[[1,1]]"),
        ({"cap": 20}, "cap=50", "cap=20"),
    ],
)
def test_conditions_are_never_pooled(condition, plain, changed):
    both = [mass.evaluate("woods101", "q-learning", **SHORT, **c)[0] for c in ({}, condition)]
    expected = [f"woods101[{plain}]", f"woods101[{changed}]"]
    assert names(both, "task") == [each.task for each in mass.compare(both, "steps")] == expected
    assert all(name in mass.tabulate(both) for name in expected)
    assert len(mass.plot(both).axes) == len(mass.plot(both, "types").axes[0].get_xticks()) == 2


def test_a_condition_that_no_table_knows_is_shown_too():
    [plain] = mass.evaluate("woods101", "random", runs=1, trials=1)
    windy, stormy = (
        replace(plain, task_hash=str(wind), conditions=plain.conditions | {"wind": wind})
        for wind in (1, 9)
    )
    assert "With wind 1." in mass.tabulate(windy)
    assert names([windy, stormy], "task") == ["woods101[wind=1]", "woods101[wind=9]"]
    assert names([plain, windy], "task") == ["woods101", "woods101[wind=1]"]
    assert mass.tabulate([windy, stormy], sweep=True).split()[:3] == ["task", "agent", "wind"]
    apart = [windy, replace(stormy, task="other")]
    assert "With wind 9: other." in mass.tabulate(apart)
    assert len(mass.plot(apart, "types").axes[0].get_xticks()) == 2


def test_a_name_that_looks_like_a_label_is_only_a_name():
    maze = replace(mass.load("woods101"), name="m[effector_noise=0]")
    noisy = mass.evaluate(maze, "random", effector_noise=0.2, runs=1, trials=1)
    assert "With effector noise 0.2." in mass.tabulate(noisy)
    odd = [replace(noisy[0], agent="a[x=1, big]", settings={"y": y}) for y in (1, 2)]
    assert mass.tabulate(odd, sweep=True).count("a[x=1, big] ") == 2


def test_labelled_estimates_can_be_pickled():
    both = mass.evaluate("woods101", "random", sweep={"cap": [20, 30]}, **SHORT)
    estimates = mass.compare(both, "steps")
    assert mass.tabulate(pickle.loads(pickle.dumps(estimates))) == mass.tabulate(estimates)


def test_tables_and_the_page_state_the_conditions(tmp_path):
    noisy = mass.evaluate("woods101", "q-learning", effector_noise=0.2, cap=30, **SHORT)
    assert noisy[0].conditions == {
        **{"sensor": "8", "effector_noise": 0.2, "detector_noise": 0, "slip": "any"},
        **{"starts": None, "corners": "cut", "cap": 30},
    }
    for latex in (
        mass.tabulate(noisy, "latex"),
        mass.tabulate(noisy, "latex", metric="correctness"),
        mass.tabulate(mass.compare(noisy), "latex"),
    ):
        assert "With effector noise 0.2.\nThe cap on a walk is 30 steps." in latex
    both = [*noisy, *mass.evaluate("woods101", ["q-learning", "random"], cap=30, **SHORT)]
    mass.report(both, tmp_path / "page.html")
    page = (tmp_path / "page.html").read_text("utf-8")
    assert "woods101[effector_noise=0.2]" in page
    assert "random has no runs on 1 of the 2 tasks" in page


def test_two_keys_give_a_table_and_a_heat_map(run):
    sweeps = ("--sweep", "alpha=0.1,0.5,0.9", "--sweep", "effector_noise=0,0.2")
    command = ("evaluate", "maze4", "--agent", "q-learning[gamma=0.9]", "--runs", 1, "--trials", 20)
    printed = json.loads(run(*command, *sweeps, "-o", "out", "--format", "json").stdout)
    assert printed[1]["agent"] == "q-learning[gamma=0.9,alpha=0.5]"
    means = [each["correctness"]["mean"] for each in printed]
    table = json.loads(run("tabulate", "out", "--sweep", "--format", "json").stdout)
    settings = [(alpha, noise) for noise in (0, 0.2) for alpha in (0.1, 0.5, 0.9)]
    assert [(row["alpha"], row["effector_noise"]) for row in table] == settings
    assert [row["mean"] for row in table] == means
    [image] = mass.plot("out", "sweep").axes[0].images
    assert image.get_array().tolist() == [means[:3], means[3:]]
    assert Path("out/charts/sweep.png").exists()
    run("report", "out", "-o", "page.html")
    page = Path("page.html").read_text("utf-8")
    assert f"{min(means[:3]):.2f}</td>" in page
    assert "</b></td>" not in page  # One run shows no leader.


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["acs2", "acs2", "--set", "beta=0.05", "--set", "beta=0.2"], "--sweep beta=0.05,0.2"),
        (["acs2[bta=0.1]"], "did you mean beta?"),
        (["acs2[beta=0.1,beta=0.2]"], "beta is given twice"),
        (["acs2", "--sweep", "beta=0.1,"], "lacks a value"),
        (["acs2", "--sweep", "beta=0.1,0.2", "--set", "beta=0.3"], "--sweep beta overrules it"),
        (["acs2", "--sweep", "effector_noise=0,2"], "noise must be from 0 to 1"),
        (["acs2", "--jobs", 100_000], "1,024"),
        (["acs2", "--cap", "9" * 20], "cap must be"),
        (["acs2", "--time-limit", "nan"], "time_limit must be"),
        (["acs2", "--set", "beta=" + "9" * 400], "beta must be"),
    ],
)
def test_a_wrong_call_is_refused(run, arguments, cause):
    result = run("evaluate", "woods101", "--agent", *arguments)
    assert result.exit_code == 2
    assert cause in result.stderr


@pytest.mark.parametrize("digits", [20, 400])
def test_absurd_numbers_are_refused(run, digits):
    huge = "9" * digits
    assert run("analyze", "woods101", "--q-runs", huge).exit_code == 2
    assert run("generate", "--size", "9x9", "--count", huge, "-o", "set").exit_code == 2
    for name in BUILT_IN:
        for key in agent_from(name).defaults:
            with pytest.raises(mass.MazeError):
                mass.evaluate("woods1", name, runs=1, trials=1, settings={key: huge})


def test_the_cap_cuts_walks_and_exploit_trials():
    [result] = mass.evaluate(mass.parse("#######\n#....F#\n#######"), "random", cap=1, **SHORT)
    # One move in eight, from one start in four, arrives.
    assert (result.correctness.mean, result.cut_share.mean) == pytest.approx((1, 31 / 32))
    assert list(result.history[0].exploit_steps) == [1] * 20


def test_an_environment_is_named_and_set_as_gymnasium_makes_it():
    made = gymnasium.make("FrozenLake-v1", is_slippery=False)
    firm, slippery = mass.evaluate(
        "FrozenLake", "q-learning", sweep={"is_slippery": "false,true"}, **SHORT
    )
    assert firm.history == mass.evaluate(made, "q-learning", **SHORT)[0].history != slippery.history
    assert names([firm, slippery], "task")[0] == "FrozenLake-v1[is_slippery=false]"


def test_an_endless_integer_space_asks_for_bounds():
    space = gymnasium.spaces.Box(0, np.inf, (1,), np.int64)
    with pytest.raises(mass.MazeError, match="high"):
        mass.Discretiser.of(space)
    assert mass.Discretiser.of(space, 10, None, [99])(np.array([55])) == (5,)


@pytest.mark.skipif(sys.platform != "linux", reason="needs such a name")
def test_a_file_name_that_is_not_utf_8(run):
    name = os.fsdecode(b"caf\xe9.txt")
    Path(name).write_text("#####\n#..F#\n#####\n")
    result = run("evaluate", name, "--agent", "random", "--runs", 1, "--trials", 1, "-o", "out")
    assert result.exit_code == 0
    assert mass.load_results("out")[0].task.startswith("caf")
