"""Ctrl-C, as a real signal to a real process."""

import inspect
import os
import signal
import subprocess
import sys
import time

import pytest

import mass
from tests import users

pytestmark = pytest.mark.skipif(os.name != "posix", reason="it sends POSIX signals")

# `mass`, but it says so when it first calls a given function.
ANNOUNCING = """
import functools, os, pkgutil, sys
from mass.cli import main
home, _, name = sys.argv.pop(1).rpartition(".")
owner = pkgutil.resolve_name(home)
function, stdout = getattr(owner, name), os.dup(1)  # While runs are made, 1 is standard error.

@functools.wraps(function)
def announce(*arguments, **keywords):
    setattr(owner, name, function)
    os.write(stdout, b"now\\n")
    return function(*arguments, **keywords)

setattr(owner, name, announce)
main()
"""
STORING = "mass.experiments.store:Store.add"


def interrupted(folder, function, *words, delay=0.1, number=signal.SIGINT, **environment):
    """What a command says on standard error, having exited as it should."""
    with subprocess.Popen(
        [sys.executable, "-c", ANNOUNCING, function, *map(str, words)],
        cwd=folder,
        env=os.environ | environment,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
        start_new_session=True,
    ) as process:
        try:
            assert process.stdout.readline() == "now\n", process.stderr.read()
            time.sleep(delay)
            os.killpg(process.pid, number)  # As a terminal does: to the workers too.
            process.wait(5)  # The work would take far longer. `benchmarks/` times the exit.
        finally:
            process.kill()
        said = [line for line in process.stderr if "compiling" not in line]
    assert process.returncode == 130, said
    assert not list(folder.rglob("*.part"))
    return "".join(said)


@pytest.mark.parametrize(
    ("delay", "jobs", "number"),
    [(0.05, 1, "SIGINT"), (0.13, 1, "SIGINT"), (0.21, 1, "SIGTERM"), (0.1, 2, "SIGINT")],
)
def test_evaluate_keeps_its_runs(tmp_path, delay, jobs, number):
    study = ("evaluate", "maze10", "--agent", "agentp-gradual", "--runs", 9999, "--jobs", jobs)
    said = interrupted(
        tmp_path, STORING, *study, "-o", "d", delay=delay, number=getattr(signal, number)
    )
    assert said.splitlines()[1:] == ["mass: stopped; d keeps the runs, and this command resumes"]
    [kept] = mass.load_results(tmp_path / "d")
    assert (kept.runs > 0, kept.failed_runs) == (True, 0)


@pytest.mark.skipif(sys.platform != "linux", reason="needs the fork server")
def test_while_the_fork_server_starts(tmp_path):
    (tmp_path / "mine.py").write_text(inspect.getsource(users.Fixed))
    study = ("evaluate", "woods1", "--agent", "mine:Fixed", "--runs", 9999)
    said = interrupted(tmp_path, "multiprocessing.forkserver.connect_to_new_process", *study)
    assert said.splitlines()[1:] == ["mass: stopped"]


def test_inside_a_long_kernel(tmp_path):
    mass.train("maze10", "random", trials=1)
    study = ("evaluate", "corridor", "--agent", "random", "--set", "size=2000", "--trials", 100_000)
    training = "mass.learners.core.compiled:CompiledLearner.train"
    said = interrupted(
        tmp_path, training, *study, "--every", 100_000, "-o", "d", "--force", delay=1
    )
    assert said == "mass: stopped; d keeps the runs, and this command without --force resumes\n"


def test_while_compiling(tmp_path):
    words = ("train", "maze4", "--agent", "acs2", "-o", "rules.csv")
    cold = {"NUMBA_CACHE_DIR": str(tmp_path / "cache")}
    said = interrupted(tmp_path, "numba.core.compiler.compile_extra", *words, **cold)
    assert said == "mass: maze4: read as MASS's own format, flat (no wrapping), 8 moves\n"


@pytest.mark.parametrize("mazes", [["e3"], ["e3", "e3", "--jobs", 2]])
def test_inside_the_sat_solver(tmp_path, mazes):
    words = ("analyze", *mazes, "--memory", "--q-runs", 0, "--effort", 10)
    assert interrupted(tmp_path, "pysat.solvers:Solver.solve_limited", *words, delay=2) == ""


def test_a_program_gets_a_keyboard_interrupt_and_can_go_on():
    code = """
import os, signal, threading, mass
mass.train("maze10", "agentp-gradual", trials=1)
for attempt in range(10):
    threading.Timer(0.05 + attempt / 100, os.kill, [os.getpid(), signal.SIGINT]).start()
    try:
        mass.evaluate("maze10", "agentp-gradual", runs=9999, every=500)
    except KeyboardInterrupt:
        print(signal.getsignal(signal.SIGINT) is signal.default_int_handler, end=" ")
"""
    result = subprocess.run(
        [sys.executable, "-c", code], capture_output=True, text=True, timeout=200
    )
    assert (result.returncode, result.stdout, result.stderr) == (0, "True " * 10, "")


def test_inside_exec_when_run_as_a_module(tmp_path):
    (tmp_path / "mine.py").write_text('exec("import signal; signal.raise_signal(signal.SIGINT)")')
    command = [sys.executable, "-m", "mass", "train", "maze4", "--agent", "mine:Agent"]
    result = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, timeout=50)
    assert result.returncode == 130
    assert "Traceback" not in result.stderr
