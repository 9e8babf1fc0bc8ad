"""python-sat has no build for Windows on Arm. Only what needs it is refused there."""

import subprocess
import sys

import pytest

import mass

NO_SOLVER = "needs a SAT solver: pip install python-sat"


@pytest.fixture(autouse=True)
def _no_solver(monkeypatch):
    for name in ("pysat", "pysat.solvers", "pysolvers"):
        monkeypatch.setitem(sys.modules, name, None)


def test_no_module_needs_it_to_be_imported():
    code = """
import importlib, pkgutil, sys
sys.modules["pysat"] = sys.modules["pysolvers"] = None
import mass
for module in pkgutil.walk_packages(mass.__path__, "mass."):
    if not module.name.endswith("__main__"):
        importlib.import_module(module.name)
"""
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (0, "")


@pytest.mark.parametrize("option", ["bits", "window", "gap"])
def test_an_order_by_memory_is_refused_before_anything_is_written(tmp_path, option):
    with pytest.raises(mass.MazeError, match=f"{option} {NO_SOLVER}") as refusal:
        mass.generate("9x9", 2, output=tmp_path / "set", **{option: "1:"})
    assert "\n" not in str(refusal.value)
    assert not list(tmp_path.iterdir())


def test_the_memory_needed_is_refused():
    with pytest.raises(mass.MazeError, match=NO_SOLVER):
        mass.analyze("woods102", quick=True, memory=True)
    with pytest.raises(mass.MazeError, match=NO_SOLVER):
        mass.render("woods102", "controller")


def test_the_report_of_memory_is_refused_before_anything_is_written(run, tmp_path):
    assert NO_SOLVER in str(run("reproduce", "table9", "memory", "-o", "papers").exception)
    assert not list(tmp_path.iterdir())


def test_the_rest_works():
    assert mass.analyze("woods101", q_runs=0).phi_star == 2.9
    assert len(list(mass.generate("7x7", 2, type="I"))) == 2
    assert len(list(mass.generate(cues=2, length="1:2"))) == 2
