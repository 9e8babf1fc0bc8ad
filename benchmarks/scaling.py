"""Each job at its usual size and at ten times that: cells, mazes, runs, trials and rules."""

import math
import sys
from collections import deque
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

import mass
from benchmarks import layouts
from benchmarks.measuring import Result, process, seconds

Work = Callable[[], object]

# Ten, and half as much again for sorting, for caches that the larger job outgrows, and for noise.
_MOST_GROWTH = 15


def _maze(cells: int) -> mass.Maze:
    return layouts.scattered(math.isqrt(cells), np.random.default_rng(0))


def _read(cells: int) -> Work:
    return partial(mass.parse, str(_maze(cells)))


def _analyse(cells: int) -> Work:
    return partial(mass.analyze, _maze(cells), quick=True)


def _draw(cells: int) -> Work:
    maze = _maze(cells)
    return lambda: mass.render(maze, "steps").svg()


def _tabulate(count: int) -> Work:
    mazes = list(mass.generate("10x10", count))
    return lambda: mass.tabulate((mass.analyze(maze, quick=True) for maze in mazes), "latex")


def _generate(count: int) -> Work:
    return lambda: deque(mass.generate("10x10", count), maxlen=0)


def _evaluate_mazes(count: int) -> Work:
    mazes = list(mass.generate("10x10", count))
    return partial(mass.evaluate, mazes, "agentp-gradual", runs=1, trials=50)


def _runs(count: int) -> Work:
    return lambda: mass.compare(mass.evaluate("woods101", ["acs2", "yacs"], runs=count, trials=50))


def _trials(count: int) -> Work:
    return partial(mass.evaluate, "maze10", "agentp-gradual", runs=1, trials=count)


def _rules(count: int) -> Work:
    """ACS2 ends with about this many rules on the multiplexer, in trials in proportion."""
    bins = max(2, round(count ** (1 / 3)))
    study = {"runs": 1, "trials": 60 * count, "every": 10 * count, "settings": {"bins": bins}}
    return partial(mass.evaluate, "rmpx", "acs2", **study)


JOBS = {
    "cells, read": (_read, 1_000_000),
    "cells, --quick": (_analyse, 1_000_000),
    "cells, drawn": (_draw, 1_000_000),
    "mazes, tabulated": (_tabulate, 1000),
    "mazes, generated": (_generate, 10_000),
    "mazes, evaluated": (_evaluate_mazes, 60),
    "runs, evaluated and compared": (_runs, 50),
    "trials": (_trials, 10_000),
    "rules, learnt": (_rules, 1000),
}


def run() -> Iterator[Result]:
    for job, (_, size) in JOBS.items():
        _cost(job, size)  # Compiling would count in the memory of the first process.
        (time, memory), (more_time, more_memory) = _cost(job, size), _cost(job, 10 * size)
        yield Result(f"{size:,} {job} ({memory:,.0f} MB)", time, "s")
        what = f"  ten times as many ({more_memory:,.0f} MB)"
        yield Result(what, more_time / time, "times", at_most=_MOST_GROWTH)


def _cost(job: str, size: int) -> tuple[float, float]:
    """The seconds of the work alone, since start-up would hide growth, and its process's memory."""
    with TemporaryDirectory() as scratch:
        answer = Path(scratch, "seconds")
        _, memory = process("-m", __name__, job, size, answer, repeats=1)
        return float(answer.read_text()), memory


def _time(job: str, size: str, answer: str) -> None:
    prepare, usual = JOBS[job]
    prepare(usual // 10)()
    Path(answer).write_text(str(seconds(prepare(int(size)), repeats=3)))


if __name__ == "__main__":
    _time(*sys.argv[1:])
