"""A picture as a figure with its legend and caption, and many as a contact sheet."""

import textwrap
from collections.abc import Iterable, Iterator, Sequence
from math import ceil, sqrt
from typing import NamedTuple

import numpy as np

from mass.maze.cells import WALL
from mass.show.maps import glyphs
from mass.show.maps.board import EDGE, Board
from mass.show.maps.picture import (
    FAINT,
    FIRST_LEVEL,
    PALETTE,
    PAPER,
    PARTITION,
    RULE,
    START,
    STUCK,
    WRAPS,
    Picture,
    Scale,
    keys_of,
)
from mass.show.maps.scene import (
    Label,
    Line,
    Raster,
    Scene,
    Shape,
    box,
    round_strides,
    shortened,
    text_width,
)
from mass.show.wording.subjects import unseen_rules
from mass.utils.escaping import printable

_FIGURE_ROOM = 2400
_MARGIN = 14
_GAP = 10
_LEAST_WIDTH = 330
# Of a legend: its text, its squares of colour and its rows.
_SIZE = 12
_SWATCH = 16
_ROW = 22


class Figure(NamedTuple):
    scene: Scene
    corner: tuple[float, float]  # where the cells begin
    side: float  # of a cell


def figure(picture: Picture, room: int = _FIGURE_ROOM) -> Figure:
    board = Board.fitting(picture, room)
    # Beside a very large board, the words are drawn larger so that they stay in proportion.
    zoom = max(1, round(max(board.width, board.height) / 1000))
    left = EDGE + ceil(zoom * text_width(str(len(picture.shades) - 1), 10)) + 3
    top = EDGE + 13 * zoom
    layers = [((left, top), Scene(0, 0, [*each])) for each in (_ticks(board, zoom), board.shapes())]
    framed = Scene(left + board.width + EDGE, top + board.height + EDGE, [], layers)
    width = max(framed.width // zoom, _LEAST_WIDTH)
    heading = _heading(picture, width, 15).zoomed(zoom)
    below = [_colour_bar(picture.scale, 300)] if picture.scale else []
    below.append(legend(keys_of(picture), width, board.has_arrows))
    if sentences := [text for text in (picture.caption, _remark(board)) if text]:
        below.append(caption(sentences, width))
    below = [each.zoomed(zoom) for each in below]
    scene = stacked([heading, framed, *below], _GAP * zoom, _MARGIN * zoom)
    (x, y), _ = scene.parts[1]
    return Figure(scene, (x + left, y + top), board.side)


def contact_sheet(pictures: Sequence[Picture]) -> Scene:
    """Small copies, row by row, above the one legend that they share."""
    room = 240 if len(pictures) <= 100 else 120
    width, columns = room + 2 * EDGE, ceil(sqrt(len(pictures) * 1.2))
    tiles = [_tile(picture, room) for picture in pictures]
    rows = []
    for first in range(0, len(tiles), columns):
        row = tiles[first : first + columns]
        parts = [((index * (width + _GAP), 0), tile) for index, tile in enumerate(row)]
        across = len(row) * (width + _GAP) - _GAP
        rows.append(Scene(across, max(tile.height for tile in row), [], parts))
    keys = sorted({key for picture in pictures for key in keys_of(picture)})
    across = max(rows[0].width, _LEAST_WIDTH)
    below = [legend(keys, across, any(Board.fitting(p, room).has_arrows for p in pictures))]
    if captions := [*dict.fromkeys(picture.caption for picture in pictures if picture.caption)]:
        below.append(caption(captions[:3], across))
    return stacked([*rows, *below], 2 * _GAP, _MARGIN)


def _tile(picture: Picture, room: int) -> Scene:
    board = Board.fitting(picture, room)
    framed = board.framed(min(1, room / max(board.width, board.height)))
    parts = [_heading(picture, room + 2 * EDGE, 12), framed]
    if picture.scale:
        parts.append(_colour_bar(picture.scale, room))
    return stacked(parts, 3, 0)


def _heading(picture: Picture, width: int, size: int) -> Scene:
    lines = [(printable(picture.maze.name), size, True)]
    lines += [(rules, size - 4, False)] if (rules := unseen_rules(picture.maze)) else []
    lines += [(picture.title, size - 2, False)] if picture.title else []
    shapes = []
    for row, (text, points, bold) in enumerate(lines):
        short = shortened(text, points, width, bold)
        shapes.append(Label((0, 7 + row * (size + 4)), short, points, anchor="start", bold=bold))
    return Scene(width, len(lines) * (size + 4) - 4 if lines else 0, shapes)


def _ticks(board: Board, zoom: int) -> Iterator[Label]:
    """Row and column numbers, as close together as they can be read."""
    rows, columns = board.picture.shades.shape
    size = 10 * zoom
    room = 1.5 * text_width(str(max(rows, columns, 10)), size) * (1 if board.has_signs else 2)
    stride = next(each for each in round_strides() if each * board.side >= room)
    for column in range(0, columns, stride):
        yield Label((board.centre(0, column)[0], -EDGE - 0.7 * size), str(column), size, FAINT)
    for row in range(0, rows, stride):
        yield Label((-EDGE - 2, board.centre(row, 0)[1]), str(row), size, FAINT, "end")


def _remark(board: Board) -> str:
    picture = board.picture
    if picture.coefficients and not board.has_coefficients:
        return "At this size, each cell shows only its highest value."
    if picture.map == "policy" and not board.has_arrows:
        return "Too large for arrows: the best moves lead to lighter cells."
    if picture.map == "aliasing" and picture.keys and board.font_size:
        return "Cells with one number look alike."
    return ""


def stacked(parts: Sequence[Scene], gap: int, margin: int) -> Scene:
    placed = []
    y = margin
    for part in parts:
        placed.append(((margin, y), part))
        y += part.height + gap
    return Scene(max(part.width for part in parts) + 2 * margin, y - gap + margin, [], placed)


def legend(keys: Iterable[tuple[int, str]], width: int, has_arrows: bool = False) -> Scene:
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


def _colour_bar(scale: Scale, width: int) -> Scene:
    levels = np.arange(FIRST_LEVEL, len(PALETTE), dtype=np.uint8)[None]
    shapes: list[Shape] = [
        Label((0, 6), scale.title, _SIZE, anchor="start"),
        box(-0.5, 16.5, width + 1, 11, RULE),
        Raster(0, 17, width, 10, levels),
    ]
    taken = 0.0
    last = width - text_width(scale.ticks[-1][1], 11) - 6
    for along, text in scale.ticks:
        x = along * width
        half = text_width(text, 11) / 2
        if along in (0, 1) or (x - half > taken and x + half < last):
            middle = min(max(x, half), width - half)
            shapes += [Line((x, 27), (x, 31), FAINT, 1), Label((middle, 39), text, 11)]
            taken = middle + half + 6
    return Scene(width, 45, shapes)


def caption(sentences: Sequence[str], width: int) -> Scene:
    lines = textwrap.wrap(" ".join(sentences), int(width / (0.56 * 11)))
    shapes = [Label((0, 6 + 15 * row), line, 11, FAINT, "start") for row, line in enumerate(lines)]
    return Scene(width, 15 * len(lines) - 3, shapes)
