import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

import mass
from mass.maze.read.dialects import DIALECTS
from mass.problem.reading import DIALECT_NAMES


def process(*arguments, **environment):
    command = [sys.executable, *map(str, arguments)]
    return subprocess.run(
        command, capture_output=True, encoding="utf-8", env=os.environ | environment
    )


def test_one_maze_is_drawn_and_explained(run):
    result = run("analyze", "Woods101")
    assert result.exit_code == 0
    lines = [" ".join(line.split()) for line in result.stdout.splitlines()]
    assert "read as MASS's own format, flat (no wrapping), 8 moves" in lines
    assert "███ · 1 · 1 · ███" in lines
    assert "1 III ##..#..# (1, 2) (1, 4)" in lines
    assert "mean distance φ 2.70 knowing where it is; classed as" in " ".join(lines)
    assert "classed as extra-short" in " ".join(lines)
    assert any(line.startswith("learning complexity ψ 149") for line in lines)


def test_the_percepts_and_types_shown_are_explained(run):
    shown = run("analyze", "woods101", "--quick").stdout
    assert "clockwise from north: . empty, # wall.\n" in shown
    assert "III: same distance, other direction" in shown
    assert " I: " not in shown
    assert "clockwise" not in run("analyze", "woods101", "--quick", "--sensor", "none").stdout


def test_a_wide_percept_is_not_cut_short(run):
    shown = run("analyze", "-", "--quick", "--sensor", "radius:5", stdin="." * 30 + "F").stdout
    assert "A percept is" in shown
    assert "…" not in shown


def test_partitions_are_drawn(run):
    assert "| · | · | · |" in run("analyze", "gerard-sigaud", "--quick").stdout


def test_a_name_cannot_steer_the_terminal(run):
    result = run("analyze", "-", "--quick", stdin="; name: [/bold]\x1b[2J:smile:\n..F")
    assert result.stdout.startswith(r"[/bold]\x1b[2J:smile:")


def test_json_equals_python_whatever_the_jobs(run):
    names = ["e1", "maze10", "woods1", "littman57", "e2", "maze7"]
    options = ["--format", "JSON", "--seed", 3, "--q-runs", 2]
    alone, together = (run("analyze", *names, *options, "--jobs", n).stdout for n in (1, 2))
    assert alone == together
    assert json.loads(alone) == [mass.analyze(name, seed=3, q_runs=2).to_dict() for name in names]


def test_reading_options(run):
    options = ["--wall=x", "--empty=o", "--goal=0,0", "--flat", "--moves=4", "--format=json"]
    (found,) = json.loads(run("analyze", "-", *options, stdin="ooo\nxxo").stdout)
    assert (found["phi"], found["width"], found["toroidal"]) == (2, 5, False)


def test_a_bad_maze_is_reported_and_the_rest_still_run(run):
    folder = Path("set")
    folder.mkdir()
    files = {"m10.txt": "..F", "m2.txt": ".F", "m3.txt": "...", "README.md": "", "notes.doc": ""}
    for name, text in files.items():
        (folder / name).write_text(text)
    result = run("analyze", folder, "maze4", "--quick", "--format", "json")
    assert result.exit_code == 1
    assert [each["name"] for each in json.loads(result.stdout)] == ["m2", "m10", "maze4"]
    assert f"{folder / 'm3.txt'}: no food" in result.stderr
    assert "passed over notes.doc" in result.stderr


def test_cut_off_cells_name_the_file(run):
    Path("split.txt").write_text("#######\n#.F.#.#\n#######")
    assert "split.txt: 1 of 3 empty cells" in run("analyze", "split.txt").stderr
    assert "without 1 that cannot" in run("analyze", "split.txt", "--reachable-only").stdout


@pytest.mark.parametrize(
    "options",
    [
        "--moves 6",
        "--goal 3",
        "--dialect nope",
        "--format xml",
        "--seed -1",
        "--alpha 7",
        "--jobs 0",
    ],
)
def test_a_wrong_call_exits_2(run, options):
    assert run("analyze", "woods1", *options.split()).exit_code == 2


def test_list(run):
    listed = json.loads(run("list", "--format", "json").stdout)
    assert [each["name"] for each in listed] == mass.builtin_names()
    (line,) = (line for line in run("list").stdout.splitlines() if line.startswith("woods101 "))
    assert " ".join(line.split()) == "woods101 III 7×5 small flat average extra-short McCallum 1993"


def test_convert_says_how_it_read_and_keeps_what_is_there(run):
    result = run("convert", "woods1", "-o", "w.map", "--to", "movingai")
    assert "read as MASS's own format, toroidal (edges wrap), 8 moves" in result.stderr
    assert "--goal 2,2 --toroidal" in result.stderr
    before = Path("w.map").read_text()
    assert run("convert", "maze4", "-o", "w.map").exit_code == 1
    assert Path("w.map").read_text() == before
    assert run("convert", "maze4", "-o", "w.map", "--force").exit_code == 0
    assert Path("w.map").read_text() == run("convert", "maze4", "-o", "-").stdout


def test_help_lists_every_dialect():
    assert DIALECT_NAMES.split(", ") == list(DIALECTS)


@pytest.mark.parametrize("command", [["analyze"], ["convert", "-o", "-"]])
def test_bad_input_is_one_line_and_exit_1(command):
    result = process("-m", "mass", *command, "wods101")
    assert (result.returncode, result.stdout) == (1, "")
    assert result.stderr == "mass: wods101: no such file or built-in maze; did you mean woods101?\n"


def test_help_imports_nothing_heavy():
    imported = process("-X", "importtime", "-m", "mass", "analyze", "--help").stderr
    assert "typer" in imported
    assert "numpy" not in imported


def test_only_a_first_run_says_that_it_is_compiling(tmp_path):
    command = "-m", "mass", "analyze", "maze4", "--q-runs", "1"
    first, second = (
        process(*command, NUMBA_CACHE_DIR=str(tmp_path), PYTHONIOENCODING="ascii") for _ in range(2)
    )
    assert first.stderr.count("compiling") == 1
    assert (second.stderr, second.stdout) == ("", first.stdout)
    assert "φ" in second.stdout
