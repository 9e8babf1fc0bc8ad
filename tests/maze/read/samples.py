"""Mazes for the readers' tests, and a short way to read bytes."""

from io import BytesIO

import numpy as np
from hypothesis import strategies as st

import mass
from mass.maze.read.reader import read
from mass.problem.sources import read_options

CELLAR = ["#########", "#...#...#", "#.#.#.#.#", "#.#...#F#", "#.###.###", "#.......#", "#########"]
CELLAR_MAZE = mass.parse("\n".join(CELLAR))


def load(data, **options):
    stream = BytesIO(data.encode() if isinstance(data, str) else data)
    return read(stream, "maze", read_options(options))


def saved(save, *arguments, **keywords):
    """The bytes that a function writes to the stream that is its first argument."""
    stream = BytesIO()
    save(stream, *arguments, **keywords)
    return stream.getvalue()


def spelt(cells, symbols):
    """Each cell's symbol, given those of wall, empty and food."""
    wall, empty, food = symbols
    return np.array([empty, wall, wall, food])[cells]


@st.composite
def walled_cells(draw):
    """A walled grid of 5 to 12 cells a side, with one food. The cell (1, 1) is empty."""
    rng = np.random.default_rng(draw(st.integers(0, 2**32)))
    inside = (rng.random(rng.integers(3, 11, 2)) < rng.uniform(0.1, 0.5)).astype(np.uint8)
    inside.flat[:2] = 0
    inside.flat[rng.integers(2, inside.size)] = 3
    return np.pad(inside, 1, constant_values=1)
