"""Legends, colour bars and captions."""

import textwrap
from collections.abc import Iterable, Sequence
from math import ceil

import numpy as np

from mass.maze.cells import WALL
from mass.show.maps import glyphs
from mass.show.maps.palette import FAINT, FIRST_LEVEL, PALETTE, PAPER, RULE, STUCK
from mass.show.maps.picture import PARTITION, START, WRAPS, Key, Scale
from mass.show.maps.shapes import Label, Line, Raster, Scene, Shape, box, text_width

_SIZE, _SWATCH, _ROW = 12, 16, 22


def legend(keys: Iterable[Key], width: int, has_arrows: bool = False) -> Scene:
    """The keys in as many rows as they need. On a map with arrows, a stuck cell has one too."""
    shapes: list[Shape] = []
    x, y = 0.0, 0
    for shade, text in keys:
        needed = _SWATCH + 6 + text_width(text, _SIZE)
        if x and x + needed > width:
            x, y = 0, y + _ROW
        middle = y + _SWATCH / 2
        if shade == WRAPS:
            shapes += glyphs.dashes((x, middle), (x + _SWATCH, middle))
        elif shade == START:
            shapes += glyphs.start_frame(x, y, _SWATCH)
        elif shade == PARTITION:
            shapes.append(Line((x, middle), (x + _SWATCH, middle), PALETTE[WALL], 4))
        else:
            shapes.append(box(x, y, _SWATCH, _SWATCH, PALETTE[shade]))
            if shade == STUCK and has_arrows:
                shapes += glyphs.arrow((x + 3, middle), (x + _SWATCH - 3, middle), 5, PAPER)
            else:
                shapes += glyphs.mark(shade, (x + _SWATCH / 2, middle), _SWATCH)
        shapes.append(Label((x + _SWATCH + 6, middle), text, _SIZE, anchor="start"))
        x = ceil(x + needed + 16)
    return Scene(width, y + _SWATCH, shapes)


def colour_bar(scale: Scale, width: int) -> Scene:
    levels = np.arange(FIRST_LEVEL, len(PALETTE), dtype=np.uint8)[None]
    shapes: list[Shape] = [
        Label((0, 6), scale.title, _SIZE, anchor="start"),
        box(-0.5, 16.5, width + 1, 11, RULE),
        Raster(0, 17, width, 10, levels),
    ]
    taken = 0.0
    last = width - text_width(scale.ticks[-1][1], 11) - 6
    for along, text in scale.ticks:
        x, half = along * width, text_width(text, 11) / 2
        if along in (0, 1) or (x - half > taken and x + half < last):
            middle = min(max(x, half), width - half)
            shapes += [Line((x, 27), (x, 31), FAINT, 1), Label((middle, 39), text, 11)]
            taken = middle + half + 6
    return Scene(width, 45, shapes)


def caption(sentences: Sequence[str], width: int) -> Scene:
    lines = textwrap.wrap(" ".join(sentences), int(width / (0.56 * 11)))
    shapes = [Label((0, 6 + 15 * row), line, 11, FAINT, "start") for row, line in enumerate(lines)]
    return Scene(width, 15 * len(lines) - 3, shapes)
