"""What a map shows, apart from how it is drawn. A *shade* is an index into `PALETTE`.

Within any one map the colours differ in lightness, so they survive a greyscale printer and any
kind of colour blindness. Walls are the darkest.
"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Final, NamedTuple

import numpy as np
from numpy.typing import NDArray

from mass.maze.cells import KIND_NAMES, RENDERED, Grid, cells_text
from mass.maze.maze import Maze

INK = "#1a1a1a"
PAPER = "#ffffff"
FAINT = "#666666"
RULE = "#a8a8a8"

# The first six shades are the kinds of cell. Then come two marks, four aliasing types and a scale.
CUT_OFF = 6
STUCK = 7
FIRST_TYPE = 8
FIRST_LEVEL = 12
_MARKS = ("#8c8c8c", "#8a1538")
_TYPES = ("#f5e27a", "#74b9e8", "#dd7024", "#6c47a6")  # pseudo, I, II, III
_SCALE = ((255, 247, 196), (186, 226, 176), (104, 195, 191), (52, 152, 196), (51, 108, 182))
_LEVELS: Final = 256 - FIRST_LEVEL

SIGNS = {CUT_OFF: "?", STUCK: "x"}
WRAPS, PARTITION, START = -1, -2, -3  # Keys that are lines, not shades.
_MEANINGS = dict(enumerate(KIND_NAMES[1:], 1)) | {
    STUCK: "stuck: never reaches food",
    CUT_OFF: "cut off from food",
}


def _scale() -> list[str]:
    stops, at = np.linspace(0, 1, len(_SCALE)), np.linspace(0, 1, _LEVELS)
    channels = [np.interp(at, stops, channel) for channel in zip(*_SCALE, strict=True)]
    return ["#" + rgb.tobytes().hex() for rgb in np.column_stack(channels).round().astype(np.uint8)]


PALETTE: Final = (*RENDERED, *_MARKS, *_TYPES, *_scale())


def on_scale(fractions: NDArray[np.floating]) -> Grid:
    """The shades for values from 0, the lightest, to 1."""
    return np.asarray(FIRST_LEVEL + np.round(fractions.clip(0, 1) * (_LEVELS - 1)), np.uint8)


def luminance(colour: str) -> float:
    channels = [(byte / 255) ** 2.2 for byte in bytes.fromhex(colour[1:])]
    return float(np.dot(channels, (0.2126, 0.7152, 0.0722)))


# For each shade, the colour that reads best on it.
INKS: Final = tuple(INK if luminance(colour) > 0.2 else PAPER for colour in PALETTE)


class Scale(NamedTuple):
    """A colour bar."""

    title: str
    ticks: Sequence[tuple[float, str]]  # each from 0 to 1 along the bar


class Coefficients(NamedTuple):
    """A Q-learner's values, to be written around each cell."""

    state: NDArray[np.int32]  # [row, column], -1 where there is none
    values: NDArray[np.float64]  # [state, move]
    shades: Grid  # [state, move]
    percepts: Sequence[str]


@dataclass(frozen=True)
class Picture:
    """One map of one maze: a shade for each cell, with any numbers or arrows, and a legend."""

    maze: Maze
    map: str
    title: str
    shades: Grid  # [row, column]
    numbers: NDArray[np.int32] | None = None  # [row, column], 0 where there is none
    arrows: Grid | None = None  # [row, column], a bit for each move
    chances: NDArray[np.float32] | None = None  # [row, column, move] of those arrows
    coefficients: Coefficients | None = None
    keys: Mapping[int, str] = field(default_factory=dict)  # the meanings of its own shades
    scale: Scale | None = None
    caption: str = ""

    def longest_label(self) -> int:
        if self.arrows is not None:
            return int((np.bitwise_count(self.arrows) + (self.shades == STUCK)).max())
        return 1 if self.numbers is None else len(str(self.numbers.max()))


def plain_picture(maze: Maze) -> Picture:
    """The layout alone."""
    return Picture(maze, "maze", "", maze.cells)


def keys_shown(meanings: Mapping[int, str], shades: Grid) -> dict[int, str]:
    """The meanings of those shades that some cell has."""
    return {shade: text for shade, text in meanings.items() if shade in shades}


def keys_of(picture: Picture) -> Iterator[tuple[int, str]]:
    """The legend: the map's own keys, and one for each other thing that it shows."""
    yield from picture.keys.items()
    usual = keys_shown(_MEANINGS, picture.shades)
    yield from ((shade, text) for shade, text in usual.items() if shade not in picture.keys)
    if picture.maze.starts:
        yield START, "start"
    if picture.maze.partitions is not None:
        yield PARTITION, "partition"
    if picture.maze.toroidal:
        yield WRAPS, "edges wrap"


def rules_of_play(maze: Maze) -> list[str]:
    """The maze's corners and starts, which a text map cannot show, as header lines."""
    lines = [f"corners: {maze.corners}"] if maze.corners != "cut" else []
    return [*lines, f"starts: {cells_text(maze.starts)}"] if maze.starts else lines
