"""Mazes ordered by the bit, in CPU time. That search uses one core, whatever `--jobs` is."""

import multiprocessing
from collections import deque
from collections.abc import Iterator
from contextlib import suppress
from functools import partial
from time import process_time

import mass
from benchmarks.measuring import Result, seconds

_TRIES = {4: "13x13", 5: "15x15"}
_LIMIT = 90  # CPU seconds, for each


def run() -> Iterator[Result]:
    for bits in (0, 1):  # Compiling is not timed, and these two reach different kernels.
        deque(mass.generate("11x11", 3, bits=bits, seed=1))
    total = 0.0
    for bits in range(4):
        time = seconds(partial(deque, mass.generate("11x11", 10, bits=bits)), clock=process_time)
        total += time
        yield Result(f"ten 11×11 mazes of {bits} bits", time, "CPU s")
    yield Result("  all forty", total, "CPU s", at_most=120)
    for bits, size in _TRIES.items():
        found = multiprocessing.Value("i", 0)
        worker = multiprocessing.Process(target=_count_mazes, args=(size, bits, found))
        worker.start()
        worker.join()
        yield Result(f"{size} of {bits} bits, of ten, in {_LIMIT} CPU s", found.value, "mazes")


def _count_mazes(size: str, bits: int, found) -> None:
    """The system ends this process at the limit, since the solver cannot be interrupted."""
    import resource

    resource.setrlimit(resource.RLIMIT_CPU, (_LIMIT, _LIMIT))
    with suppress(mass.MazeError):
        for _ in mass.generate(size, 10, bits=bits):
            found.value += 1
