"""Finding the borders of the cells in a picture that has many pixels to a cell.

A border between cells shows as a straight edge about as long as a cell, or longer. Letters and
markers have only shorter ones. So, for each size of cell from the largest down, the edges that
are long enough are tested for even spacing.
"""

from collections.abc import Iterator
from math import ceil
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from mass.maze.cells import Grid, edge_of

Borders = NDArray[np.float64]
Mask = NDArray[np.bool_]

_LEAST_PITCH = 2.4  # pixels to a cell
_SIZE_RATIO = 1.2  # between one size of cell that is tried and the next
_CONTRASTS = (12, 56)  # Faint grid lines need the first, and the noise in a JPEG the second.
_DARK_PAPER = 160  # A darker outline is the maze's own wall, not a margin.
_INK = 24  # darker than the paper by this much
_FRAMED = 0.8  # of an outline, which leaves room for an entrance and an exit


class Box(NamedTuple):
    """A part of the picture that may be just the maze."""

    top: int
    bottom: int
    left: int
    right: int
    loose: bool = False  # whether its sides may be off the cells' borders
    bare: bool = False  # whether nothing tells empty cells on its edge from the margin

    @property
    def area(self) -> int:
        return (self.bottom - self.top) * (self.right - self.left)


class Lattice(NamedTuple):
    """The borders of the rows and of the columns, in pixels."""

    ys: Borders
    xs: Borders
    stroke: float = 0  # the width of the widest line or blur on a border
    chance: float = 1  # that edges at random places would fit as well
    bare: bool = False  # whether empty cells on its edge cannot be told from the margin

    @property
    def shape(self) -> tuple[int, int]:
        return len(self.ys) - 1, len(self.xs) - 1

    @property
    def pitch(self) -> float:
        """The shorter side of a cell."""
        return float(min(self.ys[1] - self.ys[0], self.xs[1] - self.xs[0]))


class _Axis(NamedTuple):
    borders: Borders
    pitch: float
    stroke: float
    lines: int  # on which an edge was seen
    chance: float


def even_lattice(box: Box, shape: tuple[int, int]) -> Lattice:
    ys = np.linspace(box.top, box.bottom, shape[0] + 1)
    return Lattice(ys, np.linspace(box.left, box.right, shape[1] + 1))


def changes(picture: NDArray[np.uint8]) -> list[NDArray[np.intp]]:
    """The rows that differ from the one above, and the columns that differ from the one before."""
    pixels = np.atleast_3d(picture)
    rows = (pixels[1:] != pixels[:-1]).any(axis=(1, 2))
    columns = (pixels[:, 1:] != pixels[:, :-1]).any(axis=0).any(axis=1)
    return [np.flatnonzero(rows) + 1, np.flatnonzero(columns) + 1]


def enlargement(picture: NDArray[np.uint8]) -> int:
    """The side of the squares of one colour that the whole picture is made of."""
    places = np.concatenate(changes(picture))
    return int(np.gcd.reduce([*places, *picture.shape[:2]])) if places.size else 1


def boxes(grey: Grid) -> list[Box]:
    """Where the maze may be, likeliest first: in a frame, all over the picture, or in its ink."""
    paper = int(np.median(edge_of(grey)))
    whole = Box(0, len(grey), 0, grey.shape[1], loose=paper < _DARK_PAPER)
    ink = grey < paper - _INK
    if whole.loose or not ink.any():
        return [whole]
    drawn = _bounds(ink)._replace(bare=True)
    board = _without_ticks(_widest_shape(ink))
    inside = ink[board.top : board.bottom, board.left : board.right]
    could_be_maze = board.area > drawn.area / 8 and not inside.all()
    if could_be_maze and (_is_framed(inside) or _is_ruled(inside)):
        return [board._replace(loose=True), whole, drawn]
    return [whole, drawn]


def _widest_shape(ink: Mask) -> Mask:
    """The connected ink that spreads furthest, as a maze does beside its title or colour bar."""
    from scipy import ndimage

    labels, _ = ndimage.label(ink, np.ones((3, 3), bool))
    sizes = np.bincount(labels[ink])
    heaviest = [label for label in np.argsort(sizes)[-3:].tolist() if sizes[label]]
    bounds = {label: _bounds(labels == label) for label in heaviest}
    label = max(bounds, key=lambda each: bounds[each].area)
    box = bounds[label]
    # An entrance and an exit cut the walls in two, so parts that reach into its bounds count too.
    within = labels[box.top : box.bottom, box.left : box.right]
    is_part = (np.bincount(within.ravel(), minlength=len(sizes)) > 0) & (sizes > sizes[label] / 50)
    return np.asarray(is_part[labels])


def _bounds(mask: Mask) -> Box:
    rows, columns = (np.flatnonzero(mask.any(axis=axis)).tolist() for axis in (1, 0))
    return Box(rows[0], rows[-1] + 1, columns[0], columns[-1] + 1)


def _without_ticks(board: Mask) -> Box:
    """The bounds of a board, less the ticks that a plot has on some sides but not on its right."""
    box = _bounds(board)
    inside = board[box.top : box.bottom, box.left : box.right]
    rows, columns = (np.flatnonzero(inside.mean(axis=axis) > 0.9).tolist() for axis in (1, 0))
    if not rows or not columns or columns[-1] < inside.shape[1] - 3:
        return box
    if max(rows[0], len(inside) - rows[-1], columns[0]) > 2 + 0.02 * max(board.shape):
        return box
    return Box(box.top + rows[0], box.top + rows[-1] + 1, box.left + columns[0], box.right)


def _is_framed(ink: Mask) -> bool:
    # A few pixels deep, since the outermost may be blur.
    sides = ink[:4], ink[-4:], ink.T[:4], ink.T[-4:]
    return bool(np.concatenate([side.any(axis=0) for side in sides]).mean() >= _FRAMED)


def _is_ruled(ink: Mask) -> bool:
    """Whether thin lines run right across it, both ways."""
    for axis in (0, 1):
        is_line = ink.mean(axis=axis) > 0.75
        ends = np.flatnonzero(np.diff(is_line, prepend=False, append=False))
        if not (np.diff(ends)[::2] <= 2 + len(is_line) / 100).any():
            return False
    return True


def lattices(grey: Grid, places: list[Box]) -> Iterator[Lattice]:
    """Each lattice that the picture's straight edges fit, from the largest cells down."""
    views = []
    for box in places:
        part = grey[box.top : box.bottom, box.left : box.right]
        down, across = _edge_lengths(np.ascontiguousarray(part.T)), _edge_lengths(part)
        views += [(box, *pair) for pair in zip(down, across, strict=True)]
    steps = np.log(min(grey.shape) / _LEAST_PITCH) / np.log(_SIZE_RATIO)
    sizes = _LEAST_PITCH * _SIZE_RATIO ** np.arange(int(steps) + 1)[::-1]
    trials = [(size, *view) for size in sizes.tolist() for view in views]
    trials.sort(key=lambda trial: _priority(*trial[:2]), reverse=True)
    for size, box, down_lengths, across_lengths in trials:
        rows, columns = (_fit(each, size, box) for each in (down_lengths, across_lengths))
        if not rows or not columns:
            continue
        # Cells are square unless both axes have the edges to show otherwise.
        if rows.pitch > 1.1 * columns.pitch and rows.lines < 5:
            rows = _fit(down_lengths, size, box, columns.pitch) or rows
        elif columns.pitch > 1.1 * rows.pitch and columns.lines < 5:
            columns = _fit(across_lengths, size, box, rows.pitch) or columns
        is_square = abs(rows.pitch / columns.pitch - 1) < 0.1
        least = 3 if box.bare or not is_square else 1
        counts = len(rows.borders) - 1, len(columns.borders) - 1
        pitch = min(rows.pitch, columns.pitch)
        stroke = max(rows.stroke, columns.stroke)
        has_enough_cells = min(counts) >= least and max(counts) > 2
        if has_enough_cells and 2.5 * stroke < pitch < 1.5 * size:
            ys, xs = rows.borders + box.top, columns.borders + box.left
            yield Lattice(ys, xs, stroke, rows.chance * columns.chance, box.bare)


def _priority(size: float, box: Box) -> float:
    """A box that leaves out the margin goes before one with cells of much the same size."""
    return 1.5 * size if box.loose else size


def _edge_lengths(grey: Grid) -> NDArray[np.int32]:
    """The longest upright edge on each border between pixels, for each way of seeing edges."""
    step = np.maximum(grey[:, 1:], grey[:, :-1]) - np.minimum(grey[:, 1:], grey[:, :-1])
    # A smooth enlargement has no steps, but still goes from dark to light at each border.
    light = grey > (int(grey.min()) + int(grey.max())) // 2
    edges = np.stack([*(step > each for each in _CONTRASTS), light[:, 1:] != light[:, :-1]], axis=1)
    run, longest = np.zeros((2, *edges.shape[1:]), np.int32)
    for row in edges:
        run += 1
        run *= row
        np.maximum(longest, run, out=longest)
    return np.pad(longest, ((0, 0), (1, 1)))


def _fit(lengths: NDArray[np.int32], size: float, box: Box, pitch: float = 0) -> _Axis | None:
    """Evenly spaced borders, about `size` apart or more, on which all the long edges lie."""
    end = len(lengths) - 1
    edges = np.flatnonzero(lengths >= 0.62 * size)
    # The two sides of a line, and the steps of a blur, are one border.
    breaks = np.flatnonzero(np.diff(edges, prepend=-np.inf, append=np.inf) > 0.3 * size)
    firsts, lasts = edges[breaks[:-1]], edges[breaks[1:] - 1]
    stroke = float((lasts - firsts).max(initial=0))
    lines = (firsts + lasts) / 2
    if stroke > 0.34 * size:
        return None
    sides = [side for side in (0, end) if not (np.abs(lines - side) <= 0.3 * size).any()]
    choices = [np.sort([*lines, *sides])]
    if box.loose and len(lines) > (1 if box.top or box.left else 3):
        choices.append(lines)
    for places in choices:
        least_gap = np.diff(places).min(initial=end)
        guesses = [pitch] if pitch else least_gap / np.arange(1, min(least_gap / size, 12) + 0.2)
        for guess in guesses:
            if not (spacing := _spacing(places, guess)):
                continue
            step, origin, miss = spacing
            if step >= _LEAST_PITCH and miss <= min(1 + stroke / 2 + 0.01 * step, 0.25 * step):
                # A cell that is cut short counts if most of it is there.
                first, last = np.ceil(-origin / step - 0.35), np.floor((end - origin) / step + 0.35)
                borders = origin + step * np.arange(first, last + 1)
                chance = (2 * max(miss, 0.5) / step) ** max(len(places) - 1.5, 0)
                return _Axis(borders, step, stroke, len(places), chance)
    return None


def _spacing(places: Borders, guess: float) -> tuple[float, float, float] | None:
    """The step and origin of the even spacing nearest to a guess, and its worst miss."""
    gaps = np.diff(places)
    counts = np.zeros(len(places))
    span = 0.0
    total = 0
    for index in np.argsort(gaps).tolist():  # Short gaps make the guess good enough for long ones.
        counts[index + 1] = count = max(1, ceil(gaps[index] / guess - 0.5))
        span = span + gaps[index]
        total = total + count
        guess = span / total
    if not total:
        return None
    numbers = counts.cumsum()
    is_inner = (numbers > 0) & (numbers < total)  # A frame is drawn around the cells, not on them.
    step, origin = np.polyfit(numbers, places, 1, w=np.where(is_inner, 1, 0.3)).tolist()
    misses = np.abs(origin + step * numbers - places)
    return step, origin, float(np.where(is_inner, misses, misses / 2).max())
