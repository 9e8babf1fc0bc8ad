"""`mass generate` beside maze-dataset."""

import warnings
from collections import deque
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

import numpy as np

import mass
from benchmarks.measuring import Result, command, process, seconds

_COUNT = "import sys, mass; sum(1 for _ in mass.generate('10x10', int(sys.argv[1])))"


def _our_rate(count: int = 30_000) -> float:
    return count / seconds(lambda: deque(mass.generate("10x10", count, toroidal=True), maxlen=0))


def run() -> Iterator[Result]:
    _our_rate(1)
    ours = median(_our_rate() for _ in range(3))
    yield Result("10×10, classified, no two alike", ours, "mazes/s", at_least=10_000)
    yield from _maze_dataset(ours)
    for count in (20_000, 200_000):
        yield Result(f"memory, {count:,} mazes", process("-c", _COUNT, count, repeats=1)[1], "MB")
    with TemporaryDirectory() as scratch:
        for type in ("I", "II"):
            order = ("--size", "30x30", "--count", 20, "--type", type, "--empty-cells", "250:")
            time, _ = command("generate", *order, "-o", Path(scratch, type))
            yield Result(f"twenty 30×30 of type {type}, whole process", time, "s", at_most=5)


def _maze_dataset(ours: float) -> Iterator[Result]:
    with warnings.catch_warnings(action="ignore"):
        from maze_dataset import MazeDataset, MazeDatasetConfig
        from maze_dataset.generation import GENERATORS_MAP

    shape = np.array([10, 10])
    rates = {
        name: 1 / seconds(partial(each, shape), repeats=100)
        for name, each in GENERATORS_MAP.items()
        if name != "gen_prim"  # It only warns, and calls gen_dfs.
    }
    fastest = max(rates, key=rates.__getitem__)

    def their_rate(count: int = 10_000) -> float:
        return count / seconds(lambda: deque(map(GENERATORS_MAP[fastest], [shape] * count), 0))

    # In turns, since the machine's speed drifts.
    pairs = [(_our_rate(), their_rate()) for _ in range(7)]
    theirs = median(rate for _, rate in pairs)
    yield Result(f"  maze-dataset's fastest, {fastest}, unsolved", theirs, "mazes/s")
    yield Result("  ratio", median(one / other for one, other in pairs), "times", at_least=3)
    config = MazeDatasetConfig(name="peer", grid_n=10, n_mazes=300)
    solved = 300 / seconds(lambda: MazeDataset.generate(config, verbose=False), repeats=3)
    yield Result("  maze-dataset, solved", solved, "mazes/s")
    yield Result("  ratio", ours / solved, "times", at_least=40)
