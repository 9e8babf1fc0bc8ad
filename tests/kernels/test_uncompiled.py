"""Kernels run as plain Python give the compiled results."""

import os
import subprocess
import sys
from dataclasses import replace

import numba
import numpy as np
import pytest
from hypothesis import given, settings

import mass
from mass.kernels import interpreting
from mass.kernels.compiling import kernel
from mass.kernels.interpreting import check_deadline, interpreted_if_small
from mass.learners.catalogue import BUILT_IN
from tests.strategies import varied_mazes


def both_ways(work):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(interpreting, "ALLOWANCE", 0)
        compiled = work()
        patch.setattr(numba.config, "DISABLE_JIT", True)
        return compiled, work()


@settings(max_examples=120)
@given(varied_mazes(largest=7))
def test_every_measure(maze):
    def measures():
        study = {"reachable_only": True, "q_runs": 1, "effort": 1e-4}
        noisy = mass.analyze(replace(maze, sensor="radius:2"), effector_noise=0.2, **study)
        return mass.tabulate([mass.analyze(maze, memory=True, **study), noisy], "json")

    compiled, interpreted = both_ways(measures)
    assert compiled == interpreted


@pytest.mark.parametrize(("name", "effort"), [("e2", 1e-3), ("e3", 2e-5), ("woods7", 2e-4)])
def test_searches_that_run_out_of_work(name, effort):
    compiled, interpreted = both_ways(lambda: mass.analyze(name, q_runs=0, effort=effort))
    assert compiled == interpreted


def test_generating():
    order = {"type": "I", "starts": (1, 1), "corners": "blocked", "toroidal": True}
    compiled, interpreted = both_ways(lambda: list(mass.generate("7x7", 2, **order)))
    assert compiled == interpreted


LEARNING = """
import sys, mass
wide = mass.load("maze7", sensor="radius:2")  # Its percepts fill a machine word, and more.
for agent in sys.argv[1:]:
    for task, study in (
        ("woods101", {"trials": 8}),
        (wide, {"trials": 1}),
        ("woods100", {"trials": 2, "effector_noise": 0.2}),
        ("rmpx", {"trials": 300, "settings": {"bins": 2, "bits": 6}}),
    ):
        trained = mass.train(task, agent, final_trials=0, explore_only=False, **study)
        print(trained.result.history, trained.text("json"))
"""


def test_every_learner_under_numbas_own_switch():
    def without_timings(text):
        return [part for part in text.split(", ") if not part.startswith("trial_seconds")]

    compiled, interpreted = (
        subprocess.run(
            [sys.executable, "-W", "error", "-c", LEARNING, *BUILT_IN],
            env=os.environ | {"NUMBA_DISABLE_JIT": switch},
            capture_output=True,
            text=True,
        )
        for switch in "01"
    )
    assert (compiled.stderr, interpreted.stderr) == ("", "")
    assert without_timings(compiled.stdout) == without_timings(interpreted.stdout)


def test_a_search_that_proves_long_starts_again_compiled(monkeypatch, tmp_path):
    monkeypatch.setattr(numba.config, "CACHE_DIR", str(tmp_path))
    monkeypatch.setattr(interpreting, "_spent", 0)
    calls = []

    @kernel
    def count(total, limit):
        for _ in range(limit):
            check_deadline()
            total[0] += 1

    @interpreted_if_small
    def counted(job, limit):
        calls.append(limit)
        total = job.copy()
        count(total, limit)
        return total[0]

    assert (counted(np.zeros(1, int), 10), list(tmp_path.rglob("*.nbi"))) == (10, [])
    assert counted(np.zeros(1, int), 10**9) == 10**9
    assert (calls, len(list(tmp_path.rglob("*.nbi")))) == ([10, 10**9, 10**9], 1)


def test_the_papers_mazes_wait_for_one_kernel_only(tmp_path):
    code = """
import mass
from mass.kernels import interpreting
interpreting.ALLOWANCE = interpreting.LONGEST_CALL = 60  # however busy this machine is
for name in ("woods102", "maze10"):
    mass.report(name, name + ".html", q_runs=1)
    mass.render(name, "memoryless").png()
"""
    environment = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path)}
    subprocess.run([sys.executable, "-c", code], cwd=tmp_path, env=environment, check=True)
    assert [path.name.partition(".")[0] for path in tmp_path.rglob("*.nbi")] == ["q_learning"]
