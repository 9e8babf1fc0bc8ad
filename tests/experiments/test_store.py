import inspect
import json
import os
import re
import shutil
import signal
import subprocess
import sys
import threading
import time
from dataclasses import replace
from pathlib import Path

import gymnasium
import pandas as pd
import pytest
from distributed import Client, LocalCluster

import mass
from mass.experiments.results import summarise
from mass.experiments.run import attempt
from mass.learners.agent import agent_from
from tests import users

ROOT = Path(__file__).parents[2]
DATA = ROOT / "tests" / "data"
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


def rows(folder):
    """The task, the agent and the runs of each row of its table."""
    records = json.loads(mass.tabulate(folder, "json", metric="steps"))
    return [(each["task"], each["agent"], each["runs"]) for each in records]


@pytest.fixture
def made(monkeypatch):
    """A list that gains the number of each run that is made in this process."""
    numbers = []

    def counting(task, agent, protocol, number):
        numbers.append(number)
        return attempt(task, agent, protocol, number)

    monkeypatch.setattr("mass.experiments.pool.attempt", counting)
    return numbers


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
    [result] = mass.load_results(DATA / "results-v1")
    assert (result.task, result.agent, result.runs) == ("woods101", "agentp-gradual", 2)
    assert (result.correctness.mean, result.rules.mean, result.phi_star) == (2.9, 27, 2.9)
    assert list(result.history[1].curve["trial"]) == [10, 20, 30]


@pytest.mark.parametrize("sample", ["results-v2", "results-v3"])
def test_results_of_later_formats_open_whole(sample):
    plain, noisy = mass.load_results(DATA / sample)
    assert (plain.task_kind, plain.revision) == ("maze", 1)
    assert (plain.agent, plain.runs, plain.phi_star) == ("q-learning[alpha=0.5]", 2, 2.9)
    assert (noisy.conditions["effector_noise"], noisy.conditions["cap"]) == (0.2, 30)
    lines = (DATA / sample / "runs.jsonl").read_text().splitlines()
    for run, row in zip((*plain.history, *noisy.history), map(json.loads, lines), strict=True):
        assert {key: list(values) for key, values in run.curve.items()} == row["curve"]
        assert (run.exploit_steps, run.correctness) == (row["exploit_steps"], row["correctness"])


@pytest.mark.parametrize(
    ("sample", "study"),
    [
        ("results-v1", {"tasks": "woods101", "agents": "agentp-gradual", "trials": 30}),
        (
            "results-v1-mixed",
            {"tasks": ["FrozenLake-v1", "rmpx", "maze4", mass.load("maze7", sensor="4")]}
            | {"agents": "q-learning", "trials": 20, "every": 10},
        ),
    ],
)
def test_a_folder_of_format_1_is_extended(tmp_path, made, sample, study):
    folder = shutil.copytree(DATA / sample, tmp_path / "old")
    before = mass.load_results(folder)
    extended = mass.evaluate(**study, runs=3, output=folder)
    # Format 1 did not record what a Gymnasium environment does, so those runs are kept apart.
    apart = [each for each in before if each.task_kind == "gymnasium"]
    assert made == [0, 1] * len(apart) + [2] * len(before)
    for new, old in zip(extended, before, strict=True):
        assert [run.steps for run in new.history[:2]] == [run.steps for run in old.history]
        assert (new.history[:2] == old.history) == (old not in apart)  # Those had no value.
    assert apart + extended == mass.load_results(folder)
    for old, fresh in zip(extended, mass.evaluate(**study, runs=3), strict=True):
        # Format 1 did not record the online steps.
        lacking = {"online_steps": None, "online_steps_error": None, "online_capped": False}
        first = []
        for run, kept in zip(fresh.history[:2], old.history, strict=False):
            assert kept.cut_share == pytest.approx(run.cut_share)  # It kept more figures.
            first.append(replace(run, cut_share=kept.cut_share, **lacking))
        assert old == summarise(fresh, (*first, fresh.history[2]))
    runs = pd.read_json(folder / "runs.jsonl", lines=True)
    assert list(runs.run) == [0, 1] * len(apart) + [0, 1, 2] * len(before)
    assert set(runs.format_version) == {3}
    assert "Left out: " in mass.plot(folder, "exploit-steps").get_supxlabel()
    assert "=null" not in mass.tabulate([*before, *extended], metric="reward")


@pytest.mark.parametrize("sample", ["results-v2", "results-v3"])
def test_a_folder_of_a_later_format_is_extended(tmp_path, made, sample):
    folder = shutil.copytree(DATA / sample, tmp_path / "old")
    before = mass.load_results(folder)
    study = {"trials": 20, "cap": 30, "sweep": {"effector_noise": [0, 0.2]}, "output": folder}
    extended = mass.evaluate("woods101", "q-learning[alpha=0.5]", runs=3, **study)
    assert made == [2, 2]
    assert [each.history[:2] for each in extended] == [each.history for each in before]
    assert extended == mass.load_results(folder)


@pytest.mark.parametrize("sample", ["results-v1", "results-v1-mixed", "results-v2"])
def test_reading_an_old_folder_writes_nothing(tmp_path, sample):
    folder = shutil.copytree(DATA / sample, tmp_path / "old")
    before = {path: path.stat().st_mtime_ns for path in (folder, *folder.iterdir())}
    assert "unfinished" not in mass.tabulate(folder)
    assert {path: path.stat().st_mtime_ns for path in (folder, *folder.iterdir())} == before


def edited_sample(folder, edit):
    """The sample of format 2, with some fields of each line changed."""
    shutil.copytree(DATA / "results-v2", folder)
    lines = map(json.loads, (folder / "runs.jsonl").read_text().splitlines())
    (folder / "runs.jsonl").write_text("".join(f"{json.dumps(row | edit(row))}\n" for row in lines))
    return mass.load_results(folder)


@pytest.mark.parametrize(("cap", "in_protocol"), [(100, 100), (120, None)])
def test_an_explore_cap_moves_from_an_old_task_to_its_protocol(tmp_path, made, cap, in_protocol):
    def edit(row):
        return {"task_settings": row["task_settings"] | {"explore_cap": cap}}

    plain, _ = edited_sample(tmp_path / "old", edit)
    assert (plain.task_settings, plain.explore_cap) == ({}, in_protocol)
    study = {"runs": 2, "trials": 20, "cap": 30, "explore_cap": cap, "output": tmp_path / "old"}
    mass.evaluate("woods101", plain.agent, **study)
    assert made == []


@pytest.mark.parametrize(("code_hash", "revisions"), [(None, [1, 0]), ("5e", [1, 1])])
def test_old_runs_of_the_cartographer_under_noise_have_their_revision(
    tmp_path, code_hash, revisions
):
    def edit(row):
        return {"agent": "cartographer", "code_hash": code_hash if row["task_settings"] else None}

    results = edited_sample(tmp_path / "old", edit)
    assert [(each.revision, each.code_hash) for each in results] == [(n, None) for n in revisions]


def test_a_line_is_read_whatever_its_layout_and_its_text(tmp_path):
    note = 'a "run":7,"curve":{ of \udcff'
    plain, _ = edited_sample(tmp_path / "old", lambda row: {"notes": [note], "mine": {"run": 9}})
    assert [run.run for run in plain.history] == [0, 1]
    assert plain.notes == (note[:-1] + "?", "had fewer trials than it needs (--trials 20000)")
    log = tmp_path / "old" / "runs.jsonl"
    log.write_text(log.read_text().replace("[30, 8,", "[30,, 8,"))
    with pytest.raises(mass.MazeError, match="line 1: is damaged"):
        mass.load_results(log.parent)


def test_exploit_steps_are_unpacked_once_to_be_read_one_by_one(monkeypatch):
    steps = mass.load_results(DATA / "results-v3")[0].history[0].exploit_steps
    whole, first = list(steps), steps[0]
    monkeypatch.delattr("zlib.decompress")
    assert [first, *(steps[index] for index in range(1, len(steps)))] == whole


def test_a_new_revision_of_a_learner_gets_new_runs(tmp_path, made, monkeypatch):
    study = {"tasks": "woods1", "agents": "random", "runs": 1, "trials": 1, "output": tmp_path}
    [old] = mass.evaluate(**study)
    monkeypatch.setattr(agent_from("random").kind, "revision", old.revision + 1)
    mass.evaluate(**study)
    assert made == [0, 0]
    assert len({agent for _, agent, _ in rows(tmp_path)}) == 2


def test_a_run_that_raised_is_made_again(tmp_path, monkeypatch):
    study = {"tasks": "woods1", "agents": users.Needy, "runs": 2, "trials": 1, "output": tmp_path}
    assert mass.evaluate(**study)[0].failed_runs == 2
    monkeypatch.setenv("NEEDED", "1")
    assert mass.evaluate(**study)[0].failed_runs == 0
    assert lines_in(tmp_path) == 2


@pytest.mark.parametrize("fault", ["no dask", "no scheduler", "cannot be sent", "cannot load"])
def test_force_removes_nothing_until_all_is_checked(tmp_path, monkeypatch, fault):
    study = {"tasks": "woods1", "agents": "random", "runs": 1, "trials": 1, "output": tmp_path}
    mass.evaluate(**study)
    before = {path: path.read_bytes() for path in tmp_path.iterdir()}

    class Burdened(users.Fixed):
        burden = threading.Lock() if fault == "cannot be sent" else users.Unloadable()

    if fault == "no dask":
        monkeypatch.setitem(sys.modules, "distributed", None)
    monkeypatch.setattr("mass.utils.forking.can_fork", lambda: False)
    change = {"agents": Burdened} if "cannot" in fault else {"scheduler": "nonsense://"}
    cause = {"no dask": "cluster extra", "no scheduler": "no dask scheduler"}.get(fault, fault)
    with pytest.raises(mass.MazeError, match=cause):
        mass.evaluate(**study | change, force=True)
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == before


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
    ("change", "expected"),
    [
        ({"seed": 1}, [("woods1", "q-learning", 4)]),
        ({"runs": 3}, [("woods1", "q-learning", 3)]),
        ({"runs": 1}, [("woods1", "q-learning", 2)]),
        ({"agents": "random"}, [("woods1", "q-learning", 2), ("woods1", "random", 2)]),
        (
            {"settings": {"alpha": 0.5}},
            [("woods1", "q-learning[alpha=0.2]", 2), ("woods1", "q-learning[alpha=0.5]", 2)],
        ),
        (
            {"trials": 6},
            [("woods1", "q-learning[trials=5]", 2), ("woods1", "q-learning[trials=6]", 2)],
        ),
        ({"cap": 9}, [("woods1[cap=50]", "q-learning", 2), ("woods1[cap=9]", "q-learning", 2)]),
    ],
)
def test_other_runs_are_added_and_lose_nothing(tmp_path, change, expected):
    study = {"tasks": "woods1", "agents": "q-learning", "runs": 2, "trials": 5, "output": tmp_path}
    mass.evaluate(**study)
    before = set((tmp_path / "runs.jsonl").read_text().splitlines())
    assert mass.evaluate(**study | change) == mass.evaluate(**study | change | {"output": None})
    assert before <= set((tmp_path / "runs.jsonl").read_text().splitlines())
    assert rows(tmp_path) == expected
    assert mass.evaluate(**study | change, force=True) == mass.load_results(tmp_path)


def test_a_setting_that_ends_like_a_key_of_the_protocol_does_not_hide_it():
    [short] = mass.evaluate("woods1", "random", runs=1, trials=5)
    short = replace(short, agent="mine[settling_trials=2]")
    assert mass.to_frame([short, replace(short, trials=6)])["agent"].tolist() == [
        "mine[settling_trials=2,trials=5]",
        "mine[settling_trials=2,trials=6]",
    ]


def test_an_edited_maze_keeps_its_runs_apart(tmp_path):
    for row in ("#..F#", "#.F.#"):
        maze = mass.parse(f"; name: mine\n#####\n{row}\n#####")
        mass.evaluate(maze, "random", runs=1, trials=1, output=tmp_path)
    names = [task for task, _, _ in rows(tmp_path)]
    assert len(set(names)) == 2
    assert all(name.startswith("mine[hash=") for name in names)


def test_a_folder_that_grew_is_as_one_command_makes_it(tmp_path, made):
    whole = {"tasks": ["woods1", "maze7"], "agents": ["random", "q-learning"], "runs": 3}
    whole |= {"trials": 5, "sweep": {"alpha": [0.1, 0.5]}}
    parts = [{"runs": 1, "tasks": "maze7"}, {"sweep": {"alpha": [0.5]}}, {}]
    for part in parts:
        mass.evaluate(**whole | part, output=tmp_path / "grown")
    assert len(made) == 2 * 3 * 3
    mass.evaluate(**whole, output=tmp_path / "once")
    assert stored(tmp_path / "grown") == stored(tmp_path / "once")
    assert (
        len({(tmp_path / each / "experiment.json").read_bytes() for each in ("grown", "once")}) == 1
    )


def test_a_changed_environment_never_gets_the_runs_of_the_old_one(tmp_path):
    def cliff(steps):
        return gymnasium.make("CliffWalking-v1", max_episode_steps=steps)

    study = {"agents": "q-learning", "runs": 1, "trials": 30, "output": tmp_path}
    scaled = gymnasium.wrappers.TransformReward(cliff(5), lambda reward: 100 * reward)
    environments = [cliff(100), cliff(5), scaled]
    fresh = [mass.evaluate(each, **study | {"output": None}) for each in environments]
    assert [mass.evaluate(each, **study) for each in environments] == fresh
    assert len({result.reward.mean for [result] in fresh}) == 3
    mass.evaluate(cliff(5), **study)
    assert len({task for task, _, _ in rows(tmp_path)}) == lines_in(tmp_path) == 3


def test_force_keeps_the_users_files(run):
    command = ("evaluate", "woods1", "--agent", "random", "--runs", 1, "--trials", 2, "-o", "out")
    run(*command)
    mine = [Path("out/charts", name) for name in ("my-figure.png", "curves.png", "latent-1.png")]
    for path in mine:
        path.write_text("mine")
    result = run(*command, "--force", "--seed", 1)
    assert [path.read_text() for path in mine] == ["mine"] * 3
    assert "charts/curves.png is not as MASS wrote it" in result.stderr
    assert mass.load_results("out")[0].seeds == (1,)


@pytest.mark.parametrize("name", ["runs.jsonl", "experiment.json"])
def test_force_names_a_file_of_the_users_that_is_in_the_way(tmp_path, name):
    (tmp_path / name).write_text('{"mine": 1}\n')
    with pytest.raises(mass.MazeError, match=f"{name} was not written by MASS"):
        mass.evaluate("woods1", "random", runs=1, trials=1, output=tmp_path, force=True)
    assert [path.read_text() for path in tmp_path.iterdir()] == ['{"mine": 1}\n']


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
    [crashed] = mass.evaluate("maze7", users.Crashing, runs=2, jobs=2)
    assert [run.error for run in crashed.history] == ["its process exited with status 3"] * 2


# `mass`, but it says how many threads it has whenever it forks.
COUNTING = """
import os, sys, threading
from mass.cli import main
os.register_at_fork(before=lambda: print("threads:", len(os.listdir("/proc/self/task"))))
"""


@pytest.mark.skipif(sys.platform != "linux", reason="needs fork")
@pytest.mark.parametrize(
    ("task", "before", "forks"),
    [
        ("woods1", "", 2),
        ("woods1", "sys.stderr.isatty = lambda: True", 2),  # A progress bar has threads.
        ("woods1", "threading.Thread(target=threading.Event().wait, daemon=True).start()", 0),
        ("woods1", "sys.modules['jax'] = sys", 0),
        ("FrozenLake-v1", "", 0),
    ],
    ids=["alone", "at a terminal", "beside a thread", "beside JAX", "on another's environment"],
)
def test_the_command_forks_for_built_in_learners_only_if_that_loses_nothing(task, before, forks):
    command = [sys.executable, "-c", f"{COUNTING}{before}\nmain()", "evaluate", task]
    command += ["--agent", "random", "--runs", "2", "--trials", "1", "--jobs", "2"]
    done = subprocess.run(command, capture_output=True, text=True, check=True)
    assert re.findall(r"threads: (\d+)", done.stderr) == ["1"] * forks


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
        check_an_agent_that_imports_files_beside_it(tmp_path / "own", cluster.scheduler_address)
    assert stored(tmp_path) == stored(unbroken)


def check_an_agent_that_imports_files_beside_it(folder, address):
    folder.mkdir()
    (folder / "beside.py").write_text("import os\n" + inspect.getsource(users.Fixed))
    (folder / "parts").mkdir()
    (folder / "parts" / "late.py").write_text("from . import later\n")
    (folder / "parts" / "later.py").write_text("")
    (folder / "move_2.py").write_text("MOVE = 2\n")
    (folder / "mine.py").write_text(
        "import importlib, os, beside\n"
        "class Mine(beside.Fixed):\n"
        "    def start(self):\n"
        "        import parts.late\n"
        "        self.move = importlib.import_module(f'move_{self.move}').MOVE\n"
        "class Crashing(Mine):\n    def start(self): os.abort()\n"
    )
    command = [sys.executable, "-m", "mass", "evaluate", "woods1", "--runs", "2", "--trials", "1"]
    command += ["--agent", "mine:Mine", "mine:Crashing", "--format", "json", "--scheduler", address]
    printed = subprocess.run(command, cwd=folder, capture_output=True, text=True)
    assert [each["failed_runs"] for each in json.loads(printed.stdout)] == [0, 2], printed.stderr


def test_an_edit_to_an_agents_base_class_is_noticed(tmp_path):
    (tmp_path / "base.py").write_text(inspect.getsource(users.Fixed))
    (tmp_path / "mine.py").write_text("from base import Fixed\nclass Mine(Fixed): pass\n")
    command = [sys.executable, "-B", "-m", "mass", "evaluate", "woods1", "--agent", "mine:Mine"]
    command += ["--runs", "1", "--trials", "1", "-o", "out"]
    subprocess.run(command, cwd=tmp_path, check=True, capture_output=True)
    (tmp_path / "base.py").write_text(inspect.getsource(users.Fixed).replace("self.move\n", "0\n"))
    subprocess.run(command, cwd=tmp_path, check=True, capture_output=True)
    agents = {agent for _, agent, _ in rows(tmp_path / "out")}
    assert len(agents) == 2
    assert all(agent.startswith("mine:Mine[code=") for agent in agents)
