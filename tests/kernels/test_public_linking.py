"""The way out, for a numba whose internals are not as `linking.py` expects."""

import os
import subprocess
import sys
import tomllib
from pathlib import Path

import numba
import pytest

from mass.kernels import compiling, linking, public_linking

WORK = """
import sys
import mass
from mass.kernels import interpreting

# To save time, only the learner, its scoring and the measure psi are compiled.
interpreting.ALLOWANCE = interpreting.LONGEST_CALL = 60
trained = mass.train("woods101", "q-learning", trials=20)
print(trained.text("json"), mass.tabulate([mass.analyze("woods101", q_runs=1)], "json"))
print("private:", sys.modules.get("mass.kernels.linking") is not None)
"""


def output_of(code, **environment):
    command = [sys.executable, "-W", "error", "-c", code]
    done = subprocess.run(command, env=os.environ | environment, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done.stdout, done.stderr


def test_after_a_failed_import_the_results_are_the_same(tmp_path):
    usual, _ = output_of(WORK)
    broken = "import sys; sys.modules['mass.kernels.linking'] = None" + WORK
    public, note = output_of(broken, NUMBA_CACHE_DIR=str(tmp_path))
    assert usual.endswith("private: True\n")
    assert public == usual.replace("private: True", "private: False")
    assert note.startswith("MASS runs more slowly")
    assert note.count("\n") == 1
    assert len(list(tmp_path.rglob("*.nbi"))) >= 2  # They were compiled, and kept.


def test_it_is_taken_in_silence_when_asked_for(monkeypatch, caplog):
    monkeypatch.setenv("MASS_PUBLIC_NUMBA", "0")
    assert compiling._chosen_linking() is linking
    monkeypatch.setenv("MASS_PUBLIC_NUMBA", "1")
    assert compiling._chosen_linking() is public_linking
    assert not caplog.text


@pytest.mark.parametrize(
    ("name", "value", "cause"),
    [
        ("NEWEST_TESTED", (0, 60), "newer than any that was tested"),
        ("_RELIED_ON", {numba.typeof: "context"}, "typeof takes other parameters"),
        ("_FLAGS_SET", ("withdrawn",), "other options"),
    ],
)
def test_it_is_taken_when_the_quick_check_fails(monkeypatch, caplog, name, value, cause):
    monkeypatch.delenv("MASS_PUBLIC_NUMBA", raising=False)
    monkeypatch.setattr(linking, name, value)
    assert compiling._chosen_linking() is public_linking
    assert cause in caplog.text


def test_pip_installs_no_numba_newer_than_the_newest_tested():
    project = tomllib.loads((Path(__file__).parents[2] / "pyproject.toml").read_text("utf-8"))
    major, minor = linking.NEWEST_TESTED
    bound = next(each for each in project["project"]["dependencies"] if each.startswith("numba"))
    assert bound.endswith(f",<{major}.{minor + 1}")
