"""`mass render` on a large maze, as a whole process, beside matplotlib's `imshow`."""

from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

import mass
from benchmarks import layouts
from benchmarks.measuring import Result, command, process

# It is handed the distances ready-made.
_MATPLOTLIB = """
import sys
import numpy as np
from matplotlib.figure import Figure
figure = Figure(figsize=(11, 11))
figure.colorbar(figure.subplots().imshow(np.load(sys.argv[1]), interpolation="nearest"))
figure.savefig(sys.argv[2], dpi=200)
"""


def run() -> Iterator[Result]:
    maze = layouts.scattered(1000, np.random.default_rng(0))
    with TemporaryDirectory() as scratch:
        folder = Path(scratch)
        mass.save(maze, folder / "maze.txt")
        labels = np.array([line.split() for line in mass.render(maze, "steps").text().splitlines()])
        np.save(
            folder / "steps.npy", np.where(np.char.isdigit(labels), labels, "nan").astype(float)
        )
        for suffix in ("png", "svg", "txt"):
            output = folder / f"steps.{suffix}"
            time, memory = command("render", folder / "maze.txt", "--map", "steps", "-o", output)
            yield Result(f"1000×1000 step map, {suffix} ({memory:.0f} MB)", time, "s", at_most=5)
        peer, _ = process("-c", _MATPLOTLIB, folder / "steps.npy", folder / "peer.png")
        yield Result("  matplotlib, png, from ready-made distances", peer, "s")
