"""The manual's example of adding a condition, applied to a copy of the package."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).parents[2]
INSTALLED_AS = {"mass": "mass", "mazes": "mass/mazes"}
TRYING = """
import os, gymnasium, mass
from typer.testing import CliRunner
from mass.cli import app

assert mass.__file__.startswith(os.getcwd())
maze = mass.Maze([[0, 3], [0, 0]], moves=4, partitions=[[1, 0], [0, 0]], name="m")
mass.save(maze, "m.txt")
print([mass.analyze(maze, quick=True, open_plan=each).phi for each in (False, True)])
env = gymnasium.make("mass/Maze-v0", maze=maze, open_plan=True)
env.reset(options={"start": (0, 0)})
print(env.step(1)[2], "open_plan: Take" in mass.score.__doc__)
study = "--agent random --runs 1 --trials 2 -o runs"
for words in ("m.txt --sweep open_plan=no,yes", "m.txt --open-plan", "corridor --open-plan"):
    shown = CliRunner().invoke(app, f"evaluate {words} {study}")
    print(shown.output)
print(len(mass.load_results("runs")), "results")
"""


def test_one_field_and_its_effect_reach_everywhere(tmp_path):
    for name, place in INSTALLED_AS.items():
        shutil.copytree(ROOT / name, tmp_path / place, ignore=shutil.ignore_patterns("__pycache__"))
    manual = (ROOT / "docs" / "architecture.md").read_text("utf-8")
    diff = re.search(r"```diff\n(.*?)```", manual, re.DOTALL)[1]
    for hunk in diff.split("--- ")[1:]:
        name, *lines = hunk.splitlines()
        old, new = ("\n".join(each[1:] for each in lines if each[0] != sign) for sign in "+-")
        source = (tmp_path / name).read_text("utf-8")
        assert source.count(old) == 1
        (tmp_path / name).write_text(source.replace(old, new), "utf-8")
    done = subprocess.run(
        [sys.executable, "-c", TRYING],
        cwd=tmp_path,
        env=os.environ | {"NUMBA_DISABLE_JIT": "1"},
        capture_output=True,
        encoding="utf-8",
    )
    assert done.stdout.startswith(f"[2.0, {4 / 3}]\nTrue True\n"), done.stderr
    assert "m[open_plan=true]" in done.stdout
    assert "With sensor 4, open plan." in done.stdout
    assert "corridor: --open-plan does not apply" in done.stdout
    assert done.stdout.endswith("2 results\n")
