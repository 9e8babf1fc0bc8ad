import csv
import errno
import subprocess
import sys
import time
from hashlib import sha256
from pathlib import Path
from signal import SIGINT

import pytest

import mass
from mass.generation.recipes import recipe_names
from mass.utils.files import locked

STORED = Path(__file__).parents[1] / "data" / "set-v1"
ORDER = ("generate", "--size", "9x8", "--type", "II")


def contents(folder):
    return {path.name: path.read_bytes() for path in Path(folder).iterdir()}


def manifest(folder):
    return list(csv.DictReader(Path(folder, "manifest.csv").read_text().splitlines()))


def test_the_manifest_agrees_with_the_files(run):
    assert run(*ORDER, "--count", 6, "--seed", 7, "-o", "set").exit_code == 0
    rows = manifest("set")
    assert len(rows) == len(list(Path("set").glob("*.txt"))) == 6
    for row in rows:
        path = Path("set", row["file"])
        assert row["sha256"] == sha256(path.read_bytes()).hexdigest()
        assert (row["seed"], row["format_version"]) == ("7", "1")
        profile = mass.analyze(path, q_runs=0).to_dict()
        shared = row.keys() & profile.keys()
        assert {"phi", "phi_prime", "density", "aliasing_type", "max_valency"} <= shared
        assert {key: row[key] for key in shared} == {key: str(profile[key]) for key in shared}
    assert run("analyze", "set", "--quick").exit_code == 0


def test_jobs_continuing_and_the_stored_recipe_all_give_the_same_bytes(run):
    run(*ORDER, "--count", 8, "-o", "one")
    run(*ORDER, "--count", 8, "-o", "two", "--jobs", 2)
    run(*ORDER, "--count", 3, "-o", "grown")
    run(*ORDER, "--count", 8, "-o", "grown")
    run("generate", "--recipe", "one/recipe.toml", "-o", "again")
    assert contents("one") == contents("two") == contents("grown") == contents("again")


def test_a_set_of_format_1_is_made_again_to_the_byte(tmp_path):
    assert len(list(mass.generate(recipe=STORED / "recipe.toml", output=tmp_path))) == 2
    assert contents(tmp_path) == contents(STORED)


def test_another_set_is_replaced_only_by_force_and_other_files_never(run):
    run(*ORDER, "--count", 4, "-o", "set")
    Path("set/notes.md").write_text("mine")
    before = contents("set")
    for change in (("--count", 4, "--seed", 1), ("--count", 2)):
        assert "holds another set" in str(run(*ORDER, *change, "-o", "set").exception)
        assert contents("set") == before
    assert run(*ORDER, "--count", 2, "--seed", 1, "-o", "set", "--force").exit_code == 0
    assert len(manifest("set")) == len(list(Path("set").glob("*.txt"))) == 2
    assert Path("set/notes.md").read_text() == "mine"


def test_force_keeps_files_that_only_look_like_ours(run):
    run(*ORDER, "--count", 4, "-o", "set")
    mine = [Path("set/maze-2024.txt"), Path("set/maze-0004.txt")]
    for path in mine:
        path.write_text("mine")
    before = contents("set")
    refused = run(*ORDER, "--count", 4, "--seed", 1, "-o", "set", "--force")
    assert "maze-0004.txt: was not written by MASS, or has been edited" in str(refused.exception)
    assert contents("set") == before
    assert run(*ORDER, "--count", 2, "--seed", 1, "-o", "set", "--force").exit_code == 0
    assert [path.read_text() for path in mine] == ["mine"] * 2
    assert not Path("set/maze-0003.txt").exists()


def test_a_set_that_is_being_written_is_locked(run):
    with locked(Path("set")):
        result = run(*ORDER, "--count", 1, "-o", "set", "--force")
    assert "another process is writing" in str(result.exception)


@pytest.mark.skipif(sys.platform != "linux", reason="mocks flock")
def test_a_file_system_without_flock(run, monkeypatch):
    def unsupported(*_):
        raise OSError(errno.ENOSYS, "Function not implemented")

    monkeypatch.setattr("fcntl.flock", unsupported)
    assert run(*ORDER, "--count", 1, "-o", "set").exit_code == 0
    assert contents("set").keys() == {"maze-0001.txt", "manifest.csv", "recipe.toml"}


@pytest.mark.skipif(sys.platform == "win32", reason="needs signals")
def test_the_manifest_is_published_though_ctrl_c_cannot_unwind(tmp_path):
    code = """
import os, signal, time
from itertools import islice
from mass.cli import main
from mass.generation import folder
from mass.utils.interrupts import uninterrupted

def stuck():
    os.kill(os.getpid(), signal.SIGINT)
    time.sleep(60)

def make(*arguments, real=folder.make):
    yield from islice(real(*arguments), 3)
    uninterrupted(stuck, ())

folder.make = make
main()
"""
    command = [sys.executable, "-c", code, *ORDER, "--count", "9", "-o", tmp_path]
    assert subprocess.run(command, timeout=50).returncode == 130
    assert len(manifest(tmp_path)) == len(list(tmp_path.glob("*.txt"))) == 3


def test_an_unfilled_order_keeps_what_was_found(run):
    result = run("generate", "--size", "4x4", "--count", 100, "-o", "set")
    assert result.exit_code == 1
    assert "found 5 of 100" in Path("set/INCOMPLETE").read_text()
    assert len(manifest("set")) == len(list(Path("set").glob("*.txt"))) == 5


@pytest.mark.skipif(sys.platform == "win32", reason="needs signals")
@pytest.mark.parametrize("kill", [False, True])
def test_an_interrupted_run_leaves_whole_files_and_can_be_finished(run, kill):
    order = ("generate", "--size", "10x10", "--count", "1500")
    run(*order, "-o", "whole")
    with subprocess.Popen([sys.executable, "-m", "mass", *order, "-o", "cut"]) as process:
        while process.poll() is None and not Path("cut/maze-0020.txt").exists():
            time.sleep(0.002)
        process.kill() if kill else process.send_signal(SIGINT)
    whole = contents("whole")
    assert Path("cut/INCOMPLETE").exists()
    assert all(path.read_bytes() == whole[path.name] for path in Path("cut").glob("*.txt"))
    run(*order, "-o", "cut")
    assert contents("cut") == whole


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ('size = "9x9"\ncuont = 2', "unknown key 'cuont'; did you mean count?"),
        ('count = 2\n[[mazes]]\nsise = "9x9"', "[[mazes]] 1: unknown key 'sise'"),
        ("count = 2", "size is missing"),
        ("size = 9x9", "not TOML"),
        pytest.param(f"count = {'9' * 5000}", "not TOML", id="too long for an int"),
        pytest.param(f"size = 9\ncount = 1\nphi = {10**400}", "phi must be", id="or for a float"),
        ('size = "9x9"\ncount = 2\nformat_version = 2', "needs a later release"),
        ('size = 9\ncount = 1\n[[mazes]]\nname = "a"\n[[mazes]]\nname = "A"', "are named a"),
    ],
)
def test_a_bad_recipe_is_named_with_its_cause(run, text, cause):
    Path("mine.toml").write_text(text)
    result = run("generate", "--recipe", "mine.toml", "-o", "set")
    assert result.exit_code == 1
    assert str(result.exception).startswith("mine.toml: ")
    assert cause in str(result.exception)
    assert not Path("set").exists()


def test_a_recipe_saved_on_windows_reads_the_same(tmp_path):
    (tmp_path / "mine.toml").write_bytes('size = "9x9"\r\ncount = 2\r\n'.encode("utf-8-sig"))
    assert list(mass.generate(recipe=tmp_path / "mine.toml")) == list(mass.generate("9x9", 2))


def test_wrong_calls_exit_2_and_the_help_names_every_recipe(run):
    assert run("generate", "-o", "set").exit_code == 2
    assert run("generate", "--size", "big", "--count", 1, "-o", "set").exit_code == 2
    assert run("generate", "--recipe", "large", "--type", "I", "-o", "set").exit_code == 2
    unwrapped = "".join(run("generate", "--help").output.split())  # A line may end at a hyphen.
    assert all(name in unwrapped for name in recipe_names())
