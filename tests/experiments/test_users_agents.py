"""Other people's agents: each harms its own run at most, and is measured without being changed."""

import json
import re
import signal
import subprocess
import sys
import threading
from collections import defaultdict
from pathlib import Path

import numpy as np
import psutil
import pytest
from threadpoolctl import ThreadpoolController

import mass
from mass.learners.user.copies import copy_of
from mass.utils import forking
from tests import users

ROOT = Path(__file__).parents[2]
SHORT = {"runs": 3, "trials": 20}
needs_fork = pytest.mark.skipif(not forking.CAN_FORK, reason="needs fork")


def evaluated(agent, **options):
    [result] = mass.evaluate("maze4", agent, **SHORT | options)
    return result


@pytest.mark.parametrize("jobs", [1, 2])
def test_a_class_attribute_does_not_pass_from_run_to_run(jobs):
    assert evaluated(users.Sharing, jobs=jobs).history == evaluated(users.Learner).history
    assert not users.Sharing.table


def test_without_fork_a_run_has_a_new_interpreter(monkeypatch):
    forked = evaluated(users.Learner, runs=1)
    monkeypatch.setattr(forking, "CAN_FORK", False)
    assert evaluated(users.Sharing, runs=1).history == forked.history


@pytest.mark.parametrize(
    ("agent", "cause"),
    [
        (users.Exiting, "SystemExit: 0"),
        (users.Interrupting, "KeyboardInterrupt"),
        (users.Crashing, "its process exited with status 3"),
        pytest.param(users.Aborting, "its process crashed with signal 6", marks=needs_fork),
        (users.Doubting, "knows must return True or False"),
    ],
)
def test_a_run_that_goes_wrong_says_how_and_stops_no_other(agent, cause):
    bad, good = mass.evaluate("woods1", [agent, users.Fixed], runs=2, trials=1)
    assert (bad.failed_runs, good.failed_runs) == (2, 0)
    assert cause in bad.history[1].error


def test_a_fault_in_a_class_that_is_sent_whole_is_placed_in_its_file():
    class Faulty(users.Fixed):
        def start(self):
            raise OSError

    with pytest.raises(mass.MazeError, match=r"start raised OSError \(test_users_agents.py, line"):
        mass.check_agent(Faulty)


def test_a_run_past_the_time_limit_fails_and_is_tried_again(tmp_path):
    study = {"runs": 1, "settings": {"pause": 1.0}, "output": tmp_path}
    stopped = evaluated(users.Learner, **study, time_limit=0.1)
    assert stopped.history[0].error == "its process was stopped at the time limit of 0.1 s"
    assert evaluated(users.Learner, **study).failed_runs == 0
    assert len((tmp_path / "runs.jsonl").read_text().splitlines()) == 1


@pytest.mark.parametrize("command", [("check",), ("train", "woods1", "--agent")])
@pytest.mark.parametrize(
    ("agent", "cause"),
    [("Exiting", "raised SystemExit"), ("Crashing", "status 3"), ("Hanging", "limit of 0.2 s")],
)
def test_check_and_train_fail_with_the_agent(run, command, agent, cause):
    limit = 0.2 if agent == "Hanging" else 60
    result = run(*command, f"tests.users:{agent}", "--time-limit", limit)
    assert result.exit_code == 1
    assert cause in str(result.exception)


def test_printing_and_changing_folder_spoil_neither_the_json_nor_the_output(tmp_path):
    (tmp_path / "mine.py").write_text((ROOT / "tests" / "users.py").read_text())
    command = [sys.executable, "-m", "mass", "evaluate", "woods1", "--agent", "mine:Meddling"]
    command += ["--runs", "2", "--trials", "1", "--format", "json", "-o", "out"]
    printed = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=True)
    assert json.loads(printed.stdout)[0]["failed_runs"] == 0
    assert printed.stderr.count("native chatter") == 2
    assert mass.load_results(tmp_path / "out")[0].runs == 2


@pytest.mark.parametrize(
    "agent",
    [
        users.OwnPolicy,
        pytest.param(users.Locked, marks=needs_fork),
        pytest.param(users.Native, marks=needs_fork),
    ],
)
def test_an_agent_that_cannot_be_copied_is_measured_all_the_same(agent):
    assert evaluated(agent).history == evaluated(users.Learner).history
    mass.check_agent(agent)


# As with JAX, a thread that starts on import does the work, and a fork would wait for it for ever.
THREADED = """
from concurrent.futures import ThreadPoolExecutor
from tests.users import Fixed

device = ThreadPoolExecutor(1)
device.submit(int).result()

class Agent(Fixed):
    def act(self, percept, explore):
        return device.submit(int, 2).result()
"""


def test_an_agent_may_depend_on_threads_that_its_module_starts(run):
    Path("threaded.py").write_text(THREADED)
    short = ("woods100", "--agent", "threaded:Agent", "--trials", 1, "--time-limit", 20)
    evaluation = run("evaluate", *short, "--runs", 2, "--format", "json")
    assert json.loads(evaluation.stdout)[0]["failed_runs"] == 0
    assert run("train", *short).exit_code == 0
    sys.modules["threaded"].device.shutdown()


@needs_fork
def test_beside_a_library_that_hangs_in_a_fork_an_agent_is_not_measured_in_one(monkeypatch):
    monkeypatch.setitem(sys.modules, "jax", sys)
    monkeypatch.delattr("os.fork")
    assert mass.train("woods1", users.Learner, trials=1).result.correctness
    with pytest.raises(mass.MazeError, match="give it a frozen_policy"):
        mass.train("woods1", users.Locked, trials=1)


@needs_fork
@pytest.mark.parametrize("burden", [threading.Lock(), users.Unloadable()], ids=["out", "in"])
def test_a_class_that_cannot_be_sent_runs_in_a_fork(burden):
    class Careful(users.Learner):
        def start(self):
            assert burden

    assert evaluated(Careful).history == evaluated(users.Learner).history


@needs_fork
@pytest.mark.parametrize("stop", ["SIGKILL", "SIGINT"])
def test_no_process_outlives_the_command(stop):
    command = [sys.executable, "-m", "mass", "evaluate", "woods1", "--runs", "1"]
    command += ["--agent", "tests.users:Spawning"]
    with subprocess.Popen(command, cwd=ROOT, stderr=subprocess.PIPE, text=True) as process:
        assert "spawned\n" in process.stderr
        family = psutil.Process(process.pid).children(recursive=True)
        assert "sleep" in [each.name() for each in family]
        process.send_signal(getattr(signal, stop))
        assert "Traceback" not in process.communicate(timeout=20)[1]  # Each holds the pipe open.


def test_a_frozen_policy_has_memory_and_may_give_probabilities():
    class Remembering(users.Fixed):
        def frozen_policy(self):
            def policy(percept, last_action, turned):
                turned = turned or percept[2] == 1
                return np.eye(8)[6 if turned else 2], turned

            return policy

    class Tossing(users.Fixed):
        def frozen_policy(self):
            return lambda *_: ([0, 0, 0.5, 0, 0, 0, 0.5, 0], None)

    maze = mass.parse("#####\n#F..#\n#####")
    remembering, tossing = mass.evaluate(maze, [Remembering, Tossing], runs=1, trials=1)
    # East to the wall and back: 3 and 2 steps. A fair walk takes 4 and 6.
    assert (remembering.correctness.mean, remembering.sampled_runs) == (2.5, 0)
    assert (tossing.correctness.mean, tossing.sampled_runs) == (pytest.approx(5, abs=0.01), 0)


def test_an_agent_hears_of_truncation_and_of_the_end_of_each_trial():
    heard = []

    class Listening(users.Fixed):
        def learn(self, percept, action, reward, result, terminated, truncated):
            heard.append((terminated, truncated))

        def end_trial(self, terminated, truncated):
            heard.append("food" if terminated else "cut")

    maze = mass.parse("####\n#.F#\n####")
    mass.train(maze, Listening, trials=1)
    assert heard == [(True, False), "food"] * 2
    heard.clear()
    mass.train(maze, Listening, trials=1, cap=1, settings={"move": 0})
    assert heard == [*[(False, False)] * 3, (False, True), "cut", (False, True), "cut"]


def test_evaluate_warns_when_measuring_changes_an_agent():
    class Tallying(users.Fixed):
        asked = 0

        def rules(self):
            self.asked += 1
            return []

    for agent in (users.Lazy, Tallying):
        with pytest.warns(UserWarning, match=f"{agent.__name__}: measuring changes it"):
            evaluated(agent, every=1)
    often, seldom = (evaluated(users.Learner, every=every) for every in (1, 20))
    assert (often.notes, often.steps) == ((), seldom.steps)


def test_the_quick_copy_shares_and_parts_what_a_deep_copy_does():
    agent, row = users.Fixed(8, None), [1.0, 2.0]
    agent.lists, agent.row = defaultdict(list, {(0, 1): row, (1, 1): row}), row
    agent.arrays, agent.nested = {0: np.zeros(2)}, {0: [[1]]}
    copied = copy_of(agent, {})
    assert copied.lists[0, 1] is copied.lists[1, 1] is copied.row is not row
    copied.arrays[0][0] = copied.nested[0][0][0] = 7
    assert (agent.arrays[0][0], agent.nested, copied.lists["new"]) == (0, {0: [[1]]}, [])


@needs_fork
def test_a_fork_keeps_the_agents_limit_on_openmp_threads():
    class Limited(users.Locked):
        def __init__(self, actions, rng):
            import xcsf  # noqa: F401 - loads OpenMP

            super().__init__(actions, rng)
            self.openmp = ThreadpoolController().select(user_api="openmp")
            self.openmp.limit(limits=7)

        def start(self):
            super().start()
            assert {each["num_threads"] for each in self.openmp.info()} == {7}

    [result] = mass.evaluate("woods1", Limited, runs=1, trials=1)
    assert result.history[0].error is None


@needs_fork
def test_xcsf_as_the_manual_wraps_it(run):
    manual = (ROOT / "docs" / "own-agents.md").read_text("utf-8")
    code = re.search(r"as `xcs_agent.py`:\n\n```python\n(.*?)```", manual, re.DOTALL)[1]
    assert len(code.splitlines()) < 25
    Path("xcs_agent.py").write_text(code)
    assert run("check", "xcs_agent:XCS").exit_code == 0
    agents = ("--agent", "xcs_agent:XCS", "--runs", 1, "--trials", 200, "--format", "json")
    often, seldom = (
        json.loads(run("evaluate", "woods1", *agents, "--every", every).stdout)[0]
        for every in (20, 200)
    )
    assert (often["failed_runs"], often["notes"], often["steps"]) == (0, [], seldom["steps"])
    assert often["correctness_over_phi_star"]["mean"] < 1.2
