"""A picture in the terminal."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import zip_longest
from math import ceil

import numpy as np
from rich.console import Group, RenderableType
from rich.text import Text

from mass.maze.cells import EMPTY, FOOD, SECOND_WALL, SYMBOLS, WALL
from mass.maze.read.text.partitions import drawing_lines
from mass.show.maps.picture import (
    FIRST_TYPE,
    INKS,
    PALETTE,
    SIGNS,
    Picture,
    Scale,
    keys_of,
    on_scale,
    rules_of_play,
)
from mass.show.maps.text import coefficient_table, label_rows
from mass.utils.escaping import printable

_WALLS = {WALL: "█", SECOND_WALL: "▒"}
_TYPE_SIGNS = dict(enumerate("p123", FIRST_TYPE))
_SLOT = "\0"
_MOST_CELLS = 30_000


def style_of(shade: int) -> str:
    """A shade's style. Walls and plain cells keep the terminal's colours, light or dark."""
    return "" if shade <= SECOND_WALL else f"{INKS[shade]} on {PALETTE[shade]}"


def picture_view(picture: Picture, width: int) -> RenderableType:
    heading = Text.assemble((printable(picture.maze.name), "bold"), "  ", picture.title)
    cell_width = fitting_cell_width(picture, width)
    board = draw(picture, cell_width) if cell_width else _overview(picture, width)
    table = [Text(line) for line in coefficient_table(picture)] if cell_width else []
    return Group(heading, "", board, "", *_legend(picture, cell_width), *table)


def fitting_cell_width(picture: Picture, width: int) -> int:
    """The characters for a cell: enough for labels if they fit, else 1, else 0 if too wide."""
    maze = picture.maze
    longest = picture.longest_label()
    if maze.partitions is not None:
        gap, frame = 1, 1
    else:
        gap = 0
        frame = 2 if maze.toroidal else 0
    for cell_width in (longest + 2, longest + 1, 1):
        if maze.cells.shape[1] * (cell_width + gap) + frame <= width:
            return cell_width if maze.cells.size <= _MOST_CELLS else 0
    return 0


def draw(picture: Picture, cell_width: int) -> Text:
    maze = picture.maze
    rows, columns = maze.cells.shape
    # The lines are laid out with a slot for each cell, and then the slots are filled in colour.
    lines = [_SLOT * columns] * rows
    if maze.partitions is not None:
        lines = [*drawing_lines(maze, [[_SLOT] * columns] * rows, cell_width)]
    elif maze.toroidal:
        edge = " " + "╌" * (columns * cell_width)
        lines = [edge, *(f"╎{line}╎" for line in lines), edge]
    first, *between = "\n".join(lines).split(_SLOT)
    shown = picture if cell_width > 1 else replace(picture, numbers=None, arrows=None)
    labels = (label for row in label_rows(shown) for label in row)
    text = Text(first, no_wrap=True)
    for label, shade, after in zip(labels, picture.shades.ravel().tolist(), between, strict=True):
        if label == ".":
            label = "·" if shade == EMPTY else _TYPE_SIGNS.get(shade, " ")
        content = _WALLS[shade] * cell_width if shade in _WALLS else f"{label:^{cell_width}}"
        text.append(content, style_of(shade))
        text.append(after)
    return text


def _overview(picture: Picture, width: int) -> Text:
    """Two rows to a line, keeping only some of the rows and columns."""
    rows, columns = picture.shades.shape
    stride = max(1, ceil(columns / width), ceil(rows / 200))
    shades = picture.shades[::stride, ::stride].copy()
    ends = np.argwhere(picture.maze.cells >= FOOD)[:100]
    shades[*(ends // stride).T] = picture.shades[*ends.T]
    text = Text()
    for upper, lower in zip_longest(shades[::2].tolist(), shades[1::2].tolist(), fillvalue=()):
        for top, bottom in zip_longest(upper, lower):
            text.append("▀", PALETTE[top] + ("" if bottom is None else f" on {PALETTE[bottom]}"))
        text.append("\n")
    text.append(f"An overview, 1 in {stride} rows and columns; -o FILE.png shows it all.", "dim")
    return text


def _legend(picture: Picture, cell_width: int) -> Iterator[Text]:
    if picture.scale:
        yield _colour_bar(picture.scale)
    for shade, meaning in keys_of(picture):
        if shade > WALL:
            sign = _WALLS.get(shade) or SIGNS.get(shade) or SYMBOLS[shade : shade + 1]
            sign = sign or (_TYPE_SIGNS[shade] if cell_width == 1 else " ")
            yield Text.assemble((f" {sign} ", style_of(shade)), " ", meaning)
    wraps = "The edges wrap." if picture.maze.toroidal else ""
    for remark in (wraps, *rules_of_play(picture.maze), picture.caption):
        if remark:
            yield Text(remark, "dim")


def _colour_bar(scale: Scale) -> Text:
    steps = ((" ", style_of(shade)) for shade in on_scale(np.linspace(0, 1, 24)).tolist())
    return Text.assemble(f"{scale.ticks[0][1]} ", *steps, f" {scale.ticks[-1][1]}  {scale.title}")
