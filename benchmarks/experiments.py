"""A folder of 100,000 runs, and the cost of measuring a plain Python agent."""

import subprocess
import sys
import time
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory
from typing import Any

import mass
from benchmarks.measuring import Result, command
from mass.experiments.design import Design
from mass.experiments.protocol import Protocol
from mass.experiments.records import line_of
from mass.experiments.run import attempt

_MAZES = ("woods1", "maze4", "maze7", "woods101")
_AGENT = "dyna-q"  # It has every measure, and so the longest lines.
_STORED = 100_000


class Tabular:
    """The tutorial's Q-learner."""

    def __init__(self, actions: int, rng: Any) -> None:
        self.actions, self.rng = actions, rng
        self.values: dict[Any, list[float]] = defaultdict(lambda: [0.0] * actions)

    def act(self, percept: Any, explore: bool) -> Any:
        values = self.values[percept]
        return self.rng.integers(self.actions) if explore else values.index(max(values))

    def learn(self, percept: Any, action: int, reward: float, result: Any, ended: bool) -> None:
        ahead = 0 if ended else max(self.values[result])
        self.values[percept][action] += 0.2 * (reward + 0.9 * ahead - self.values[percept][action])

    def rules(self) -> Any:
        return self.values.items()


def run() -> Iterator[Result]:
    for maze in ("woods1", "maze4", "woods101", "maze10", "e2"):
        ratio = median(_measuring_over_learning(maze, number) for number in range(5))
        yield Result(f"measuring a tabular agent on {maze}", ratio, "× learning", at_most=1)
    with TemporaryDirectory() as scratch:
        log = _fill(Path(scratch))
        yield Result(f"{_STORED:,} stored runs of 1,000 trials", log.stat().st_size / 1e6, "MB")
        seconds, memory = command("tabulate", scratch, repeats=1)
        yield Result("  tabulating them", seconds, "s")
        yield Result("  its memory", memory, "MB", at_most=1000)
        waits = [_until_a_run_is_added(log) for _ in range(3)]
        yield Result("  resuming, until the first new run is stored", median(waits), "s", at_most=5)


def _measuring_over_learning(maze: str, number: int) -> float:
    """A run's time outside its trials, over the time inside them, with the usual checkpoints."""
    design, protocol = Design(maze, Tabular), Protocol()
    [task], [agent] = design.tasks(), design.agents
    began = time.perf_counter()
    made = attempt(task, agent, protocol, number)
    whole = time.perf_counter() - began
    learning = 2 * protocol.every_on(task) * sum(made.curve["trial_seconds"])
    return (whole - learning) / learning


def _fill(folder: Path) -> Path:
    """Copies of one real run on each maze, under new numbers."""
    results = mass.evaluate(_MAZES, _AGENT, runs=1, output=folder)
    with (folder / "runs.jsonl").open("ab") as log:
        for result in results:
            line = line_of(result, replace(result.history[0], run=-1))
            for number in range(1, _STORED // len(_MAZES)):
                log.write(line.replace(b'"run":-1', b'"run":%d' % number))
    return folder / "runs.jsonl"


def _until_a_run_is_added(log: Path) -> float:
    words = ["evaluate", *_MAZES, "--agent", _AGENT, "--runs", str(_STORED), "-o", str(log.parent)]
    size, began = log.stat().st_size, time.perf_counter()
    with subprocess.Popen([sys.executable, "-m", "mass", *words], stderr=subprocess.DEVNULL) as job:
        while log.stat().st_size <= size:
            if job.poll() is not None:
                raise RuntimeError("mass evaluate ended without adding a run")
            time.sleep(0.01)
        seconds = time.perf_counter() - began
        job.terminate()
    return seconds
