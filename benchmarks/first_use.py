"""The wait with an empty cache beside the same command's second run, and the wait after Ctrl-C."""

import signal
import subprocess
import sys
import time
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.agentp import MAZES
from benchmarks.measuring import Result, command
from mass.learners.catalogue import BUILT_IN

_LONG_COMMANDS = (
    "analyze e3 --effector-noise 0.25 --effort 10",
    "analyze e3 --memory",
    "generate --size 10x10 --count 1000000 -o set",
    "evaluate maze10 --agent agentp-gradual --runs 100000 --jobs 2 -o runs",
)


def _cold_and_warm(*arguments: object) -> tuple[float, float]:
    with TemporaryDirectory() as cache:
        cold, warm = (
            command(*arguments, repeats=repeats, env={"NUMBA_CACHE_DIR": cache})[0]
            for repeats in (1, 2)
        )
    return cold, warm


def _seconds_to_stop(words: str, after: float) -> float:
    with (
        TemporaryDirectory() as folder,
        subprocess.Popen(
            [sys.executable, "-m", "mass", *words.split()],
            cwd=folder,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
        ) as process,
    ):
        time.sleep(after)
        sent = time.perf_counter()
        process.send_signal(signal.SIGINT)
        if process.wait() != 130:
            raise RuntimeError(f"mass {words} exited with {process.returncode}")
        return time.perf_counter() - sent


def run() -> Iterator[Result]:
    with TemporaryDirectory() as scratch:
        page = ("-o", Path(scratch, "page.html"), "--force")
        for name, *options in (("analyze",), ("render", "--map", "memoryless"), ("report", *page)):
            times = {maze: _cold_and_warm(name, maze, *options) for maze in MAZES}
            yield Result(f"{name} woods101, first run", times["woods101"][0], "s", at_most=3)
            worst = max(times, key=lambda maze: times[maze][0] / times[maze][1])
            ratio = times[worst][0] / times[worst][1]
            yield Result(
                f"  first over second run, worst of 14: {worst}", ratio, "times", at_most=3
            )
    for agent in {module: name for name, (module, _) in BUILT_IN.items()}.values():
        cold, warm = _cold_and_warm("train", "woods101", "--agent", agent)
        yield Result(f"compiling {agent}", cold - warm, "s", at_most=8)
    slowest = max(_seconds_to_stop(words, after) for words in _LONG_COMMANDS for after in (1, 5))
    yield Result("Ctrl-C to exit, slowest of 8", slowest, "s", at_most=1)
