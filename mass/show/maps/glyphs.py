"""The signs on a board. Each kind has a shape of its own, so none relies on colour."""

from collections.abc import Iterator
from itertools import product
from math import hypot
from typing import Any

import numpy as np

from mass.maze.cells import (
    COLUMN_STEP,
    ENEMY,
    FOOD,
    ROW_STEP,
    SECOND_FOOD,
    SECOND_WALL,
    SYMBOLS,
    headings_of,
)
from mass.show.maps.picture import CUT_OFF, INK, INKS, PALETTE, PAPER, STUCK, Coefficients
from mass.show.maps.scene import Disc, Label, Line, Point, Polygon, Shape, box

MARKED_SHADES = (SECOND_WALL, FOOD, SECOND_FOOD, ENEMY, CUT_OFF, STUCK)
_OUTLINES = {
    SECOND_FOOD: ((0, -0.48), (0.48, 0), (0, 0.48), (-0.48, 0)),
    ENEMY: ((0, -0.46), (0.46, 0.36), (-0.46, 0.36)),
}
_STROKES = {
    SECOND_WALL: ((-0.5, 0.5, 0.5, -0.5), (-0.5, 0, 0, -0.5), (0, 0.5, 0.5, 0)),
    STUCK: ((-0.2, -0.2, 0.2, 0.2), (-0.2, 0.2, 0.2, -0.2)),
    CUT_OFF: ((-0.2, 0, 0.2, 0),),
}


def mark(shade: int, centre: Point, side: float) -> Iterator[Shape]:
    """The sign of food, an enemy, a second wall, or a cell that is stuck or cut off."""
    x, y = centre
    for x1, y1, x2, y2 in _STROKES.get(shade, ()):
        width = side / (40 if shade == SECOND_WALL else 14)
        yield Line((x + x1 * side, y + y1 * side), (x + x2 * side, y + y2 * side), PAPER, width)
    if shade in (FOOD, SECOND_FOOD, ENEMY):
        yield box(x - side / 2, y - side / 2, side, side, PAPER)
        yield token(shade, centre, side)
        if side >= 16:
            lower = 0.07 * side if shade == ENEMY else 0
            yield Label((x, y + lower), SYMBOLS[shade], round(0.42 * side), PAPER, bold=True)


def token(kind: int, centre: Point, side: float, fill: str | None = None) -> Shape:
    x, y = centre
    if kind == FOOD:
        return Disc(centre, 0.42 * side, fill or PALETTE[kind])
    points = [(x + across * side, y + down * side) for across, down in _OUTLINES[kind]]
    return Polygon(points, fill or PALETTE[kind])


def arrow(tail: Point, tip: Point, head: float, colour: str) -> Iterator[Shape]:
    length = hypot(tip[0] - tail[0], tip[1] - tail[1])
    across, down = (head * (end - start) / length for start, end in zip(tail, tip, strict=True))
    x, y = tip[0] - across, tip[1] - down
    yield Line(tail, (x + across / 4, y + down / 4), colour, head / 3.5)
    yield Polygon(
        [tip, (x - down / 2.2, y + across / 2.2), (x + down / 2.2, y - across / 2.2)], colour
    )


def arrows(
    bits: int, moves: int, centre: Point, side: float, colour: str, chances: Any = None
) -> Iterator[Shape]:
    """An arrow for each move. A lone one runs through the middle; several fan out from it.

    If the moves have chances, the likelier have the longer and heavier arrows.
    """
    x, y = centre
    is_lone = bits.bit_count() == 1
    back, forth = (0.3, 0.3) if is_lone else (0, 0.46)  # from the middle, in sides
    head = (0.21 if is_lone else 0.16) * side
    for move in range(moves):
        if bits >> move & 1:
            across, down = _offset(move, moves)
            unit = side / hypot(across, down) ** 0.6
            tail = x - back * unit * across, y - back * unit * down
            scale = 1 if chances is None else 0.3 + 0.7 * float(chances[move] / chances.max())
            reach = forth * unit * scale
            tip = x + reach * across, y + reach * down
            yield from arrow(tail, tip, head * scale**0.7, colour)


def coefficients(table: Coefficients, state: int, centre: Point, side: float) -> Iterator[Shape]:
    """Each move's value on that move's side of the cell, around the greedy move's arrow."""
    values = table.values[state].tolist()
    third = side / 3
    size = round(third / 3.1, 1)
    greedy = values.index(max(values))
    yield box(centre[0] - side / 2, centre[1] - side / 2, side, side, PAPER)
    for move, (value, shade) in enumerate(zip(values, table.shades[state].tolist(), strict=True)):
        across, down = _offset(move, len(values))
        x, y = centre[0] + across * third, centre[1] + down * third
        yield box(x - third / 2, y - third / 2, third, third, PALETTE[shade])
        yield Label((x, y), _coefficient_text(value), size, INKS[shade], bold=move == greedy)
    yield from arrows(1 << greedy, len(values), centre, 1.2 * third, INKS[0])


def _coefficient_text(value: float) -> str:
    """A Q-value in at most four characters."""
    if value < 0.01:
        return "<.01"
    if value < 0.995:
        return f"{value:.2f}"
    return f"{value:.1f}" if value < 9.95 else f"{value:.0f}"


def start_frame(x: float, y: float, side: float) -> Iterator[Shape]:
    """The four corners that mark a start: dark on light, so that they show on any shade."""
    inset = 0.05 * side
    arm = 0.24 * side
    thick = max(1.2, 0.05 * side)
    for colour, halo in ((PAPER, thick / 2), (INK, 0)):
        for across, down in ((arm, thick), (thick, arm)):
            for left, top in product((inset, side - inset - across), (inset, side - inset - down)):
                corner = x + left - halo, y + top - halo
                yield box(*corner, across + 2 * halo, down + 2 * halo, colour)


def dashes(start: Point, end: Point, weight: float = 1.5) -> Iterator[Line]:
    """The line that marks an edge which wraps."""
    count = max(2, round(max(end[0] - start[0], end[1] - start[1]) / (6 * weight)))
    points = np.linspace(start, end, 2 * count).round(1).tolist()
    for (x1, y1), (x2, y2) in zip(points[::2], points[1::2], strict=True):
        yield Line((x1, y1), (x2, y2), INK, weight)


def _offset(move: int, moves: int) -> tuple[int, int]:
    point = headings_of(moves)[move]
    return COLUMN_STEP[point], ROW_STEP[point]
