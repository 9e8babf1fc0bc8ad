import inspect
import json
import os
import signal
import subprocess
import sys
import time
from pathlib import Path

import pandas as pd
import pytest
from distributed import Client, LocalCluster

import mass
from tests import users

ROOT = Path(__file__).parents[2]
AGENTS = ["q-learning", "tests.users:Learner"]
STUDY = {"runs": 12, "trials": 20, "settings": {"pause": 0.08}}
COMMAND = [
    "evaluate",
    "maze7",
    "--agent",
    *AGENTS,
    "--runs",
    "12",
    "--trials",
    "20",
    "--set",
    "pause=0.08",
]
needs_signals = pytest.mark.skipif(sys.platform == "win32", reason="needs signals")


def stored(folder):
    """The runs as they stand in the file, but for their timings."""
    rows = [json.loads(line) for line in Path(folder, "runs.jsonl").read_text().splitlines()]
    for row in rows:
        del row["trial_seconds"], row["curve"]["trial_seconds"]
    return rows


def lines_in(folder):
    log = Path(folder, "runs.jsonl")
    return log.read_bytes().count(b"\n") if log.exists() else 0


@pytest.fixture(scope="module")
def unbroken(tmp_path_factory):
    folder = tmp_path_factory.mktemp("unbroken")
    results = mass.evaluate("maze7", AGENTS, output=folder, **STUDY)
    assert mass.load_results(folder) == results
    return folder


def test_pandas_reads_the_runs_in_one_line(unbroken):
    runs = pd.read_json(unbroken / "runs.jsonl", lines=True)
    assert list(runs.run) == [*range(12)] * 2
    assert {"format_version", "seed", "settings", "task_hash", "correctness"} <= set(runs)
    assert runs.settings[12] == {"alpha": 0.2, "pause": 0.08}


def test_results_of_format_1_open_whole():
    [result] = mass.load_results(ROOT / "tests" / "data" / "results-v1")
    assert (result.task, result.agent, result.runs) == ("woods101", "agentp-gradual", 2)
    assert (result.correctness.mean, result.rules.mean, result.phi_star) == (2.9, 27, 2.9)
    assert list(result.history[1].curve["trial"]) == [10, 20, 30]


@needs_signals
@pytest.mark.parametrize(("stop", "jobs"), [("SIGKILL", 2), ("SIGINT", 1)])
def test_an_interrupted_experiment_resumes(run, unbroken, stop, jobs):
    command = [sys.executable, "-m", "mass", *COMMAND, "-o", "out", "--jobs", str(jobs)]
    environment = os.environ | {"PYTHONPATH": str(ROOT)}
    with subprocess.Popen(command, env=environment, stderr=subprocess.PIPE, text=True) as process:
        while process.poll() is None and lines_in("out") < 14:
            time.sleep(0.005)
        process.send_signal(signal.SIGSTOP)
        assert "another process" in str(run(*COMMAND, "-o", "out").exception)
        process.send_signal(getattr(signal, stop))
        process.send_signal(signal.SIGCONT)
        complaints = process.communicate(timeout=20)[1]  # A worker left alive would hold the pipe.
    assert "Traceback" not in complaints
    kept = Path("out/runs.jsonl").read_text().splitlines()
    assert 14 <= len(kept) < 24
    with Path("out/runs.jsonl").open("a") as log:
        log.write('{"format_version":1,"ta')
    assert run(*COMMAND, "-o", "out").exit_code == 0
    assert stored("out") == stored(unbroken)
    assert set(kept) <= set(Path("out/runs.jsonl").read_text().splitlines())


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"seed": 1}, "seed is 0 there, and 1 here"),
        ({"runs": 3}, "runs is 2 there, and 3 here"),
        ({"settings": {"alpha": 0.5}}, "alpha is 0.2 there, and 0.5 here"),
        ({"agents": "random"}, "its agents differ: q-learning, random"),
        ({"tasks": mass.parse("; name: woods1\n#####\n#..F#\n#####")}, "woods1 has changed"),
    ],
)
def test_other_settings_are_refused_and_lose_nothing(tmp_path, change, cause):
    study = {"tasks": "woods1", "agents": "q-learning", "runs": 2, "trials": 5, "output": tmp_path}
    mass.evaluate(**study)
    before = (tmp_path / "runs.jsonl").read_bytes()
    with pytest.raises(mass.MazeError, match=cause):
        mass.evaluate(**study | change)
    assert (tmp_path / "runs.jsonl").read_bytes() == before
    assert mass.evaluate(**study | change, force=True) == mass.load_results(tmp_path)


def test_a_folder_of_other_files_or_damaged_runs_is_refused(tmp_path):
    (tmp_path / "notes.txt").write_text("mine")
    study = {"tasks": "woods1", "agents": "random", "runs": 2, "trials": 1, "output": tmp_path}
    with pytest.raises(mass.MazeError, match="holds other files"):
        mass.evaluate(**study)
    mass.evaluate(**study, force=True)
    (tmp_path / "runs.jsonl").write_text("[1]\n")
    with pytest.raises(mass.MazeError, match=r"runs\.jsonl, line 1: is damaged"):
        mass.evaluate(**study)
    assert (tmp_path / "notes.txt").read_text() == "mine"


def test_cores_give_the_same_results_and_a_crash_is_explained(tmp_path, unbroken):
    mass.evaluate("maze7", AGENTS, output=tmp_path, jobs=2, **STUDY)
    assert stored(tmp_path) == stored(unbroken)
    with pytest.raises(mass.MazeError, match="a worker process died"):
        mass.evaluate("maze7", users.Crashing, runs=2, jobs=2)


@needs_signals
@pytest.mark.filterwarnings("ignore::ResourceWarning", "ignore:::distributed", "ignore:::tornado")
def test_a_cluster_gives_the_same_results_though_a_worker_is_killed(tmp_path, unbroken):
    options = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "threads_per_worker": 1}
    with LocalCluster(n_workers=2, **options) as cluster, Client(cluster) as client:
        victim = next(iter(client.run(os.getpid).values()))
        command = [sys.executable, "-m", "mass", *COMMAND, "-o", tmp_path]
        command += ["--scheduler", cluster.scheduler_address]
        with subprocess.Popen(command, cwd=ROOT, stdout=subprocess.DEVNULL) as process:
            while process.poll() is None and lines_in(tmp_path) < 3:
                time.sleep(0.005)
            os.kill(victim, signal.SIGKILL)
            assert lines_in(tmp_path) < 24
        assert process.returncode == 0
    assert stored(tmp_path) == stored(unbroken)


def test_an_edit_to_an_agents_base_class_is_noticed(tmp_path):
    (tmp_path / "base.py").write_text(inspect.getsource(users.Fixed))
    (tmp_path / "mine.py").write_text("from base import Fixed\nclass Mine(Fixed): pass\n")
    command = [sys.executable, "-B", "-m", "mass", "evaluate", "woods1", "--agent", "mine:Mine"]
    command += ["--runs", "1", "--trials", "1", "-o", "out"]
    subprocess.run(command, cwd=tmp_path, check=True, capture_output=True)
    (tmp_path / "base.py").write_text(inspect.getsource(users.Fixed).replace("self.move\n", "0\n"))
    again = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert "mine:Mine has changed" in again.stderr
