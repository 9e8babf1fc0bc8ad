"""What a map shows, apart from how it is drawn."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from mass.maze.cells import COMPASS, KIND_NAMES, Grid, cells_text, move_names
from mass.maze.maze import Maze
from mass.show.maps.palette import CUT_OFF, STUCK

ARROWS = dict(zip(COMPASS, "↑↗→↘↓↙←↖", strict=True))
SIGNS = {CUT_OFF: "?", STUCK: "x"}
WRAPS, PARTITION, START = -1, -2, -3  # Keys that are lines, not shades.
_MEANINGS = dict(enumerate(KIND_NAMES[1:], 1)) | {
    STUCK: "stuck: never reaches food",
    CUT_OFF: "cut off from food",
}


class Key(NamedTuple):
    """An entry of the legend."""

    shade: int
    text: str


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
    keys: Sequence[Key] = ()
    scale: Scale | None = None
    caption: str = ""

    def longest_label(self) -> int:
        if self.arrows is not None:
            return int((np.bitwise_count(self.arrows) + (self.shades == STUCK)).max())
        return 1 if self.numbers is None else len(str(self.numbers.max()))


def plain_picture(maze: Maze) -> Picture:
    """The layout alone."""
    return Picture(maze, "maze", "", maze.cells)


def keys_shown(meanings: Mapping[int, str], shades: Grid) -> list[Key]:
    """A key for each of these shades that some cell has."""
    return [Key(shade, text) for shade, text in meanings.items() if shade in shades]


def keys_of(picture: Picture) -> list[Key]:
    """The map's own keys, and one for each other thing that it shows."""
    own = dict(picture.keys)
    keys = [key for key in keys_shown(_MEANINGS, picture.shades) if key.shade not in own]
    lines = (
        (Key(START, "start"), picture.maze.starts),
        (Key(PARTITION, "partition"), picture.maze.partitions is not None),
        (Key(WRAPS, "edges wrap"), picture.maze.toroidal),
    )
    return [*picture.keys, *keys, *(key for key, is_shown in lines if is_shown)]


def rules_of_play(maze: Maze) -> list[str]:
    """The maze's corners and starts, which a text map cannot show, as header lines."""
    lines = [f"corners: {maze.corners}"] if maze.corners != "cut" else []
    return [*lines, f"starts: {cells_text(maze.starts)}"] if maze.starts else lines


def arrows_text(bits: int, moves: int) -> str:
    return "".join(ARROWS[name] for move, name in enumerate(move_names(moves)) if bits >> move & 1)


def coefficient_text(value: float) -> str:
    """A Q-value in at most four characters."""
    if value < 0.01:
        return "<.01"
    if value < 0.995:
        return f"{value:.2f}"
    return f"{value:.1f}" if value < 9.95 else f"{value:.0f}"
