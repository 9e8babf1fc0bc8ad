"""Every colour that a map can give a cell. A *shade* is an index into `PALETTE`.

Within any one map the colours differ in lightness, so they survive a greyscale printer and any
kind of colour blindness. Walls are the darkest.
"""

from typing import Final

import numpy as np
from numpy.typing import NDArray

from mass.maze.cells import RENDERED, Grid

INK, PAPER, FAINT, RULE = "#1a1a1a", "#ffffff", "#666666", "#a8a8a8"

# The first six shades are the kinds of cell. Then come two marks, four aliasing types and a scale.
CUT_OFF, STUCK, FIRST_TYPE, FIRST_LEVEL = 6, 7, 8, 12
_MARKS = ("#8c8c8c", "#8a1538")
_TYPES = ("#f5e27a", "#74b9e8", "#dd7024", "#6c47a6")  # pseudo, I, II, III
_SCALE = ((255, 247, 196), (186, 226, 176), (104, 195, 191), (52, 152, 196), (51, 108, 182))
LEVELS: Final = 256 - FIRST_LEVEL


def _scale() -> list[str]:
    stops, at = np.linspace(0, 1, len(_SCALE)), np.linspace(0, 1, LEVELS)
    channels = [np.interp(at, stops, channel) for channel in zip(*_SCALE, strict=True)]
    return ["#" + rgb.tobytes().hex() for rgb in np.column_stack(channels).round().astype(np.uint8)]


PALETTE: Final = (*RENDERED, *_MARKS, *_TYPES, *_scale())


def on_scale(fractions: NDArray[np.floating]) -> Grid:
    """The shades for values from 0, the lightest, to 1."""
    return np.asarray(FIRST_LEVEL + np.round(fractions.clip(0, 1) * (LEVELS - 1)), np.uint8)


def luminance(colour: str) -> float:
    channels = [(byte / 255) ** 2.2 for byte in bytes.fromhex(colour[1:])]
    return float(np.dot(channels, (0.2126, 0.7152, 0.0722)))


# For each shade, the colour that reads best on it.
INKS: Final = tuple(INK if luminance(colour) > 0.2 else PAPER for colour in PALETTE)
