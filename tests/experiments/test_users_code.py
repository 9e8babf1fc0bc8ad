"""Stored runs are used again only while all the user's code that made them is unchanged."""

import inspect
import json
import subprocess
import sys
from pathlib import Path
from types import ModuleType

import pytest

import mass
from tests import users

EAST = "#####\n#..F#\n#####\n"  # c is 1.5 by move 2, and the cap of 50 by move 6
FIXED = inspect.getsource(users.Fixed)
STUDY = {"trials": 1, "output": "out"}


def agent_that_returns(expression, before=""):
    method = f"    def act(self, percept, explore):\n        {expression}\n"
    return f"{before}\n{FIXED}\nclass Agent(Fixed):\n{method}"


@pytest.fixture
def evaluate(run):
    """As a new command would, with none of the user's modules imported yet."""
    Path("east.txt").write_text(EAST)

    def evaluated(agent="mine:Agent", runs=2, **options):
        for source in Path().glob("*.py"):
            sys.modules.pop(source.stem, None)
        [result] = mass.evaluate("east.txt", agent, runs=runs, **STUDY | options)
        assert result.failed_runs == 0, result.history[0].error
        return result

    return evaluated


def labels():
    return [each["agent"] for each in json.loads(mass.tabulate("out", "json", metric="steps"))]


def stored():
    return Path("out/runs.jsonl").read_bytes()


@pytest.mark.parametrize(
    "source",
    [
        agent_that_returns("return MOVE", "from helper import MOVE"),
        agent_that_returns("import helper; return helper.MOVE"),
        agent_that_returns("return __import__('HELPER'.lower()).MOVE"),
    ],
    ids=["at the top", "in a method", "by a computed name"],
)
def test_an_edited_helper_gets_new_runs_and_undoing_that_finds_the_old(evaluate, source):
    Path("mine.py").write_text(source)
    Path("helper.py").write_text("MOVE = 2")
    first = evaluate()
    Path("helper.py").write_text("MOVE = 6")
    assert (first.correctness.mean, evaluate(runs=3).correctness.mean) == (1.5, 50)
    assert [each.runs for each in mass.load_results("out")] == [2, 3]
    assert [label.partition("=")[0] for label in set(labels())] == ["mine:Agent[code"] * 2
    before = stored()
    Path("helper.py").write_text("MOVE = 2")
    Path("unrelated.py").write_text("MOVE = 4")
    assert evaluate() == first
    assert stored() == before


def test_runs_that_load_different_modules_are_pooled_until_one_is_edited(evaluate):
    choosing = "    def start(self):\n        __import__(f'part_{self.part}')\n"
    making = "    def __init__(self, actions, rng):\n        self.part = rng.integers(2**30) % 4\n"
    Path("mine.py").write_text(agent_that_returns("return 2") + choosing + making)
    for number in range(4):
        Path(f"part_{number}.py").write_text("A = 1")
    few, many = evaluate(runs=1), evaluate(runs=6)
    elsewhere = evaluate(runs=1, seed=1, output="other")
    assert few.code_parts.items() < many.code_parts.items()
    assert [each.runs for each in mass.load_results("out")] == [6]
    assert list(mass.to_frame(["out", "other", elsewhere])["runs"]) == [7]
    Path(min(many.code_parts.keys() - few.code_parts.keys())).write_text("A = 2")
    evaluate(runs=1)
    assert [each.runs for each in mass.load_results("out")] == [6, 1]


def test_a_run_imports_the_text_that_was_digested(evaluate):
    editing = "open('helper.py', 'w').write('MOVE = 6'); import helper; return helper.MOVE"
    Path("mine.py").write_text(agent_that_returns(editing))
    Path("helper.py").write_text("MOVE = 2")
    assert evaluate().correctness.mean == 1.5


def test_a_class_typed_at_a_prompt_is_known_by_all_that_it_uses(evaluate, monkeypatch):
    def typed(cell):
        namespace = {"__name__": "__main__"}
        exec(agent_that_returns("return [turn() for _ in 'a'][0]", cell), namespace)
        return evaluate(namespace["Agent"])

    first = typed("MOVE = 2\ndef turn(): return MOVE")
    assert typed("\n\nMOVE = 2; move = act = 1\ndef turn(): return MOVE") == first
    assert typed("MOVE = 6\ndef turn(): return MOVE").correctness.mean == 50
    assert typed("MOVE = 2\ndef turn(): return MOVE + 4").correctness.mean == 50
    assert len(set(labels())) == 3
    monkeypatch.setattr("mass.utils.forking.can_fork", lambda: False)
    cached = "import functools\n@functools.cache\ndef turn(n=2): return n and 1 + turn(n - 1)"
    assert typed(cached).correctness.mean == 1.5


def test_a_constant_that_the_program_assigns_reaches_the_runs_and_their_key(evaluate):
    source = agent_that_returns("return TURN + MOVES[0]", "from helper import MOVES\nTURN = 0")
    Path("mine.py").write_text(source)
    Path("helper.py").write_text("MOVES = [2]")
    first = evaluate()
    mine = sys.modules["mine"]
    mine.TURN = 5
    sys.modules["helper"].MOVES[0] = -3
    [same] = mass.evaluate("east.txt", mine.Agent, runs=1, **STUDY)
    assert same.correctness.mean == 1.5
    mine.TURN = 9
    [second] = mass.evaluate("east.txt", mine.Agent, runs=1, **STUDY)
    assert second.correctness.mean == 50
    assert len({first.code_hash, same.code_hash, second.code_hash}) == 3


CONFIGURABLE = """
import os, threading, types
import numpy as np
from random import choice
EXPRESSION = 2 * 3
FIRST, SECOND = 6, 0
TABLE = dict(move=6)
CONFIG = types.SimpleNamespace(move=6)
WEIGHTS = np.random.default_rng().random(2) + 6
LOCK, IMPORTED_BY, LOG = threading.Lock(), os.getpid(), []
def turn(): return 6
"""


@pytest.mark.parametrize("by_name", [False, True])
@pytest.mark.parametrize(
    ("move", "change"),
    [
        ("EXPRESSION", "mine.EXPRESSION = 2"),
        ("FIRST", "mine.FIRST = 2"),
        ("TABLE['move']", "mine.TABLE['move'] = 2"),
        ("CONFIG.move", "mine.CONFIG.move = 2"),
        ("int(WEIGHTS[0])", "mine.WEIGHTS[0] = 2"),
        ("turn()", "mine.turn = lambda: 2"),
        ("getattr(self, 'new', 6)", "mine.Agent.new = 2"),
        ("6", "mine.Agent.act = lambda self, percept, explore: 2"),
    ],
)
def test_whatever_the_program_changes_in_a_module_reaches_the_runs(evaluate, move, change, by_name):
    Path("mine.py").write_text(agent_that_returns(f"return {move}", CONFIGURABLE))
    assert evaluate(runs=1).correctness.mean == 50
    exec(change, {"mine": (mine := sys.modules["mine"]), "__name__": "__main__"})
    [result] = mass.evaluate("east.txt", "mine:Agent" if by_name else mine.Agent, runs=1, **STUDY)
    assert result.correctness.mean == 1.5


def test_what_each_process_has_of_its_own_is_no_change(evaluate):
    acting = "with LOCK: return choice([2]) if IMPORTED_BY in (os.getpid(), os.getppid()) else 6"
    Path("mine.py").write_text(agent_that_returns(acting, CONFIGURABLE))
    first = evaluate()
    sys.modules["mine"].LOG.append("no function reads this")
    [again] = mass.evaluate("east.txt", sys.modules["mine"].Agent, runs=1, trials=1)
    assert (again.code_hash, again.correctness.mean) == (first.code_hash, 1.5)


@pytest.mark.skipif(sys.platform != "linux", reason="needs fork")
def test_an_edit_without_a_reload_mixes_no_versions(evaluate, monkeypatch):
    Path("mine.py").write_text(agent_that_returns("return MOVE", "MOVE = 2"))
    results = [evaluate()]
    Path("mine.py").write_text(agent_that_returns("return 8 - MOVE", "MOVE = 6"))
    results += mass.evaluate(
        "east.txt", [sys.modules["mine"].Agent, "mine:Agent"], runs=1, trials=1
    )
    assert [each.correctness.mean for each in results] == [1.5] * 3
    assert len({each.code_hash for each in results}) == 3
    monkeypatch.setattr("mass.utils.forking.can_fork", lambda: False)
    with pytest.raises(mass.MazeError, match=r"mine.Agent.act is not as its file has it"):
        mass.evaluate("east.txt", sys.modules["mine"].Agent, runs=1, trials=1)


def test_a_scripts_environments_and_global_draws_work_in_other_processes(tmp_path):
    (tmp_path / "paying.py").write_text("""
import gymnasium
REWARD = 1
class Paying(gymnasium.Env):
    action_space = observation_space = gymnasium.spaces.Discrete(2)
    def reset(self, seed=None, options=None): return 0, {}
    def step(self, action): return 0, float(REWARD), True, False, {}
""")
    (tmp_path / "script.py").write_text(
        agent_that_returns("return randint(0, 7)", "from random import randint")
        + """
import gymnasium, mass, paying
paying.REWARD = 5
class Own(paying.Paying): pass
gymnasium.register("Own-v0", "__main__:Own", disable_env_checker=True)
results = mass.evaluate([paying.Paying(), "Own-v0"], "random", runs=2, trials=1, jobs=2)
print([each.values("reward") for each in results])
[result] = mass.evaluate("woods1", Agent, runs=4, trials=10)
print(len(set(result.values("correctness"))) > 1, result.code_hash)
"""
    )
    command = [sys.executable, "script.py"]
    first, second = (subprocess.run(command, cwd=tmp_path, capture_output=True) for _ in range(2))
    assert first.stdout.startswith(b"[[5.0, 5.0], [5.0, 5.0]]\nTrue "), first.stderr
    assert first.stdout == second.stdout


def test_a_script_needs_no_guard_and_its_constants_count(tmp_path):
    script = agent_that_returns("return min(MOVES)", "import mass, sys\nMOVES = {MOVE, 7}")
    script += "[result] = mass.evaluate('east.txt', Agent, runs=RUNS, trials=1, output='out')\n"
    script += "print(result.correctness.mean)"
    (tmp_path / "east.txt").write_text(EAST)
    (tmp_path / "numbers.py").write_text("raise ImportError")  # in the folder, but not on the path
    (tmp_path / "code").mkdir()
    printed = []
    for move, runs in (("2", "1"), ("2", "2"), ("6", "1")):
        text = script.replace("{MOVE,", f"{{{move},").replace("RUNS", runs)
        (tmp_path / "code" / "script.py").write_text(text)
        command = [sys.executable, "-W", "error", "code/script.py"]
        done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
        printed.append(done.stdout + done.stderr)
    assert printed == ["1.5\n", "1.5\n", "50.0\n"]
    assert [each.runs for each in mass.load_results(tmp_path / "out")] == [2, 1]


@pytest.mark.skipif(sys.platform != "linux", reason="needs fork")
def test_a_script_counts_whole_if_the_agent_imports_from_it(evaluate, monkeypatch):
    Path("mine.py").write_text(agent_that_returns("from __main__ import MOVE; return MOVE"))
    monkeypatch.setattr("__main__.__file__", str(Path("script.py").resolve()), raising=False)
    for move, steps in ((2, 1.5), (6, 50)):
        Path("script.py").write_text(f"MOVE = {move}")
        monkeypatch.setattr("__main__.MOVE", move, raising=False)
        assert evaluate().correctness.mean == steps


@pytest.mark.skipif(sys.platform != "linux", reason="needs fork")
def test_a_module_that_evaluates_its_own_agent_as_it_is_imported(evaluate):
    ending = "import mass\n[result] = mass.evaluate('east.txt', Agent, runs=1, trials=1)\n"
    Path("mine.py").write_text(agent_that_returns("return 2") + ending)
    assert evaluate().correctness.mean == sys.modules["mine"].result.correctness.mean == 1.5


@pytest.mark.skipif(sys.platform != "linux", reason="needs fork")
def test_a_module_that_has_no_file_is_known_by_what_it_holds(evaluate, monkeypatch):
    monkeypatch.setitem(sys.modules, "made", made := ModuleType("made"))
    exec(agent_that_returns("return MOVE", "MOVE = 2"), vars(made))
    assert evaluate(made.Agent).correctness.mean == 1.5
    made.MOVE = 6
    assert evaluate(made.Agent).correctness.mean == 50


def test_the_leaderboard_notices_an_edited_helper(run):
    Path("mine.py").write_text(agent_that_returns("import helper; return helper.MOVE"))
    for move in (2, 4):
        Path("helper.py").write_text(f"MOVE = {move}")
        short = ("--runs", 1, "--trials", 1, "-o", "out")
        assert run("leaderboard", "woods100", "--agent", "mine:Agent", *short).exit_code == 0
    assert len(set(labels())) == 2
