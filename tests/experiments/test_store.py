import inspect
import json
import os
import shutil
import signal
import subprocess
import sys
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
    [result] = mass.load_results(ROOT / "tests" / "data" / "results-v1")
    assert (result.task, result.agent, result.runs) == ("woods101", "agentp-gradual", 2)
    assert (result.correctness.mean, result.rules.mean, result.phi_star) == (2.9, 27, 2.9)
    assert list(result.history[1].curve["trial"]) == [10, 20, 30]


def test_results_of_format_2_open_whole():
    plain, noisy = mass.load_results(ROOT / "tests" / "data" / "results-v2")
    assert (plain.agent, plain.runs, plain.phi_star) == ("q-learning[alpha=0.5]", 2, 2.9)
    assert (noisy.conditions["effector_noise"], noisy.conditions["cap"]) == (0.2, 30)
    lines = (ROOT / "tests" / "data" / "results-v2" / "runs.jsonl").read_text().splitlines()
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
    folder = shutil.copytree(ROOT / "tests" / "data" / sample, tmp_path / "old")
    before = mass.load_results(folder)
    extended = mass.evaluate(**study, runs=3, output=folder)
    # One run of a Gymnasium environment is made again, to see that it has not changed.
    assert made == [0 for each in before if each.task_kind == "gymnasium"] + [2] * len(before)
    assert [each.history[:2] for each in extended] == [each.history for each in before]
    assert extended == mass.load_results(folder)
    for old, fresh in zip(extended, mass.evaluate(**study, runs=3), strict=True):
        # Format 1 did not record the online steps.
        first = (replace(run, online_steps=None, online_capped=False) for run in fresh.history[:2])
        assert old == summarise(fresh, (*first, fresh.history[2]))
    assert list(pd.read_json(folder / "runs.jsonl", lines=True).run) == [0, 1, 2] * len(before)
    assert "Left out: " in mass.plot(folder, "exploit-steps").get_supxlabel()
    assert "=null" not in mass.tabulate([*before, *extended], metric="reward")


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
        check_an_agent_that_imports_a_file_beside_it(tmp_path / "own", cluster.scheduler_address)
    assert stored(tmp_path) == stored(unbroken)


def check_an_agent_that_imports_a_file_beside_it(folder, address):
    folder.mkdir()
    (folder / "beside.py").write_text("import os\n" + inspect.getsource(users.Fixed))
    (folder / "mine.py").write_text(
        "import os, beside\n"
        "class Mine(beside.Fixed): pass\n"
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
