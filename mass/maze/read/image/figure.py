"""What a picture shows in the cells of a lattice, and choosing among lattices by that."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from math import ceil
from typing import Any

import numpy as np
from numpy.typing import NDArray

from mass.errors import MazeError
from mass.maze.cells import EAST_PARTITION, SOUTH_PARTITION, Grid, first_cell
from mass.maze.read.draft import size_text
from mass.maze.read.image.colours import LIGHT, MID_GREY, Colours, tint
from mass.maze.read.image.lattice import (
    Borders,
    Lattice,
    Mask,
    boxes,
    changes,
    even_lattice,
    lattices,
)

_CONTRAST = 72  # between two shades that are plainly different
_TINTED = 36  # the tint of a coloured cell
_VIVID = 80  # the tint of a small marker
_LEAST_FOR_LINES = 5  # pixels to a cell
_MOST_SAMPLES = 11  # along a cell's side
# The chance of fitting by luck below which a lattice is believed, and ever more firmly.
_UNLIKELY = 1e-5
_CERTAIN = _UNLIKELY**2  # whatever marks its cells hold
_BEYOND_DOUBT = _UNLIKELY**4  # though some of its cells are covered
_ALL_BLUR = 0.8  # the stroke of a smooth enlargement, as a share of a cell
_LEAST_FOR_CRISP_LINES = 8  # pixels to a cell


@dataclass(frozen=True, eq=False)
class Figure:
    """A picture with a lattice laid over it. Its masks have an entry for each cell."""

    pixels: Colours
    grey: Grid
    lattice: Lattice

    def with_lattice(self, **changes: Any) -> "Figure":
        return Figure(self.pixels, self.grey, self.lattice._replace(**changes))

    def samples(self, picture: Grid, inset: float, most: int = _MOST_SAMPLES) -> Grid:
        """Its `pixels` or its `grey`, by row, column and point within the cell."""
        ys = _points(self.lattice.ys, inset, picture.shape[0], most)
        xs = _points(self.lattice.xs, inset, picture.shape[1], most)
        samples = picture[ys[:, None, :, None], xs[None, :, None, :]]
        return samples.reshape(*self.lattice.shape, -1, *picture.shape[2:])

    @property
    def clearance(self) -> float:
        """The share of a cell, from each border, that lines and blur may take up."""
        return float(np.clip((0.6 * self.lattice.stroke + 1.7) / self.lattice.pitch, 0.15, 0.48))

    def _corners(self, picture: Grid) -> Grid:
        """The picture's values in each cell's corners, clear of the lines."""
        return self.samples(picture, self.clearance, most=2)

    @property
    def _backgrounds(self) -> NDArray[np.float32]:
        """The shade of each cell behind whatever is drawn in it."""
        return np.asarray(self._corners(self.grey).max(axis=2), np.float32)

    @cached_property
    def tokens(self) -> Mask:
        """The cells with a coloured shape in them, which may reach their corners and sides."""
        is_tinted = tint(self.samples(self.pixels, 0.3, most=7)) > _TINTED
        return np.asarray(is_tinted.mean(axis=2) > 0.4)

    def straddling(self) -> Mask:
        """The cells whose corners differ, as they do if the lattice is wrong."""
        return self._uneven(self._corners(self.grey))

    def uneven_rims(self) -> Mask:
        """The cells that are not of one shade all round, just inside its borders."""
        ys = _points(self.lattice.ys, self.clearance, self.grey.shape[0])
        xs = _points(self.lattice.xs, self.clearance, self.grey.shape[1])
        is_rim = np.ones((ys.shape[1], xs.shape[1]), bool)
        is_rim[1:-1, 1:-1] = False
        return self._uneven(self.samples(self.grey, self.clearance)[..., is_rim.ravel()])

    def _uneven(self, samples: Grid) -> Mask:
        """The cells whose samples differ in shade, with no token in them to explain it."""
        return np.asarray((np.ptp(samples, axis=2) > _CONTRAST) & ~self.tokens)

    def middles(self) -> tuple[Colours, Mask]:
        """The colour of each cell's middle or its marker, and whether it holds a dark mark."""
        inset = max(0.25, self.clearance)
        samples, greys = self.samples(self.pixels, inset), self.samples(self.grey, inset)
        count = greys.shape[2]
        tints = tint(samples)
        chosen = np.argsort(greys, axis=2, kind="stable")[..., count // 2]
        median = np.take_along_axis(greys, chosen[..., None], 2)[..., 0]
        marked = median - greys.min(axis=2) > _CONTRAST
        vivid = (tints > _VIVID).sum(axis=2)
        has_marker = vivid > count / 100
        by_tint = np.argsort(tints[has_marker], axis=1, kind="stable")
        chosen[has_marker] = by_tint[np.arange(len(by_tint)), count - 1 - vivid[has_marker] // 3]
        colours = np.take_along_axis(samples, chosen[..., None, None], 2)[:, :, 0]
        if self.tokens.any():
            # A token that is larger than its cell hides part of each neighbour, but no corners.
            beside = [np.roll(self.tokens, by, axis) for by in (-1, 1) for axis in (0, 1)]
            hidden = np.any(beside, axis=0) & self.uneven_rims()
            colours[hidden] = self._corners(self.pixels)[hidden][:, 0]
            marked &= ~hidden
        return colours, marked & ~has_marker

    def partitions(self, is_open: Mask, wraps: bool) -> Grid | None:
        """The lines between open cells that are heavier than any grid lines."""
        if self.lattice.pitch < _LEAST_FOR_LINES or self.lattice.stroke > self.lattice.pitch / 2:
            return None
        inks = [np.median(ink, axis=2) for ink in self._border_inks()]
        light = between(is_open & (self._backgrounds > LIGHT), wraps=False)
        seen = np.concatenate([ink[beside] for ink, beside in zip(inks, light, strict=True)])
        sides = between(is_open, wraps=wraps)
        heaviest = float(np.where(sides, inks, 0).max())
        lightest = float(seen.min(initial=heaviest))
        if heaviest < 1.5 * lightest + 0.5:
            return None
        east, south = (np.array(inks) > (lightest + heaviest) / 2.5) & sides
        # Grid lines may be rounded to one pixel or two, but each is the same all along.
        ends_somewhere = _some_line_ends(east, light[0]) or _some_line_ends(south.T, light[1].T)
        if not ends_somewhere and heaviest < 2 * lightest + 1.2:
            return None
        return np.asarray(east * EAST_PARTITION + south * SOUTH_PARTITION, np.uint8)

    def has_doors(self) -> bool:
        """Whether some line has a gap in it, and so is a row of wall cells on a finer lattice."""
        plain = (tint(self.samples(self.pixels, 0.25, most=3)) < _VIVID).all(axis=2)
        sides = between(plain & (self._backgrounds > MID_GREY), wraps=False)
        along = [ink[beside] for ink, beside in zip(self._border_inks(), sides, strict=True)]
        most = np.concatenate([ink.max(axis=1) for ink in along])
        least = np.concatenate([ink.min(axis=1) for ink in along])
        is_broken = (most > max(0.7, 0.4 * self.lattice.stroke)) & (least < most / 4)
        are_dashes = self.lattice.stroke <= 3 and is_broken.sum() > 0.7 * is_broken.size
        return bool(is_broken.any() and not are_dashes)

    def has_dashed_edge(self) -> bool:
        """Whether dashes run along the east and south sides, as they do round a rendered torus."""
        return self._has_dashes_below() and self._transposed()._has_dashes_below()

    def _has_dashes_below(self) -> bool:
        top = round(self.lattice.ys[-1]) + 1
        depth = 2 + round(self.lattice.pitch / 2)
        xs = self.lattice.xs
        dark = self.grey[top : top + depth, round(xs[0]) : round(xs[-1])] < MID_GREY
        dashes = np.count_nonzero(dark[:, 1:] & ~dark[:, :-1], axis=1)
        is_half_dark = np.abs(dark.mean(axis=1) - 0.55) < 0.15
        return bool((is_half_dark & (dashes >= max(3, len(xs)))).any())

    def _transposed(self) -> "Figure":
        lattice = self.lattice._replace(ys=self.lattice.xs, xs=self.lattice.ys)
        return Figure(self.pixels.swapaxes(0, 1), self.grey.T, lattice)

    def _border_inks(self) -> list[NDArray[np.float32]]:
        """How thick a line is, in pixels of black, along each cell's east and south sides."""
        return [self._east_inks(), self._transposed()._east_inks().swapaxes(0, 1)]

    def _east_inks(self) -> NDArray[np.float32]:
        reach = ceil(self.lattice.stroke / 2) + 1
        borders = np.rint(self.lattice.xs[1:]).astype(np.intp)
        along = _points(self.lattice.ys, self.clearance, len(self.grey))
        last = min(borders[-1], self.grey.shape[1]) - 2  # Beyond the last cell is no partition.
        across = (borders[:, None] + np.arange(-reach, reach)).clip(0, last)
        strips = along[:, None, :, None], across[None, :, None, :]
        paper = np.maximum(self._backgrounds, 1)
        paper = np.minimum(paper, np.roll(paper, -1, axis=1))[..., None, None]
        ink = (1 - (self.grey[strips] + np.float32(_CONTRAST / 4)) / paper).clip(0)
        # A token's edge is no line.
        rows, columns = np.nonzero(self.tokens | np.roll(self.tokens, -1, axis=1))
        beside_tokens = self.pixels[along[rows, :, None], across[columns, None, :]]
        ink[rows, columns] *= tint(beside_tokens) <= _TINTED
        return np.asarray(ink.sum(axis=3))


def between(cells: Mask, *, wraps: bool) -> tuple[Mask, Mask]:
    """Whether both a cell and the one to its east are marked; and likewise to its south."""
    east = cells & np.roll(cells, -1, axis=1)
    south = cells & np.roll(cells, -1, axis=0)
    if not wraps:
        east[:, -1] = south[-1] = False
    return east, south


def _points(
    borders: Borders, inset: float, limit: int, most: int = _MOST_SAMPLES
) -> NDArray[np.intp]:
    """For each cell along an axis, pixels spread over it, a share `inset` clear of its borders."""
    pitch = borders[1] - borders[0]
    count = int(np.clip(pitch * (1 - 2 * inset), 1, most))
    shares = np.linspace(inset, 1 - inset, count) if count > 1 else np.array([0.5])
    return np.asarray((borders[:-1, None] + pitch * shares).astype(np.intp).clip(0, limit - 1))


def _some_line_ends(is_drawn: Mask, is_light: Mask) -> bool:
    """Whether some column of borders is drawn in one place, and plainly not in another."""
    return bool((is_drawn.any(axis=0) & (is_light & ~is_drawn).any(axis=0)).any())


def find_lattice(pixels: Colours, grey: Grid, *, is_crisp: bool) -> Lattice | None:
    """The coarsest lattice whose cells are each of one shade, but for a mark in the middle.

    A crisp picture, in a few flat colours, may well be a pixel to a cell, so it needs more proof.
    """
    doubtful = None
    found = [Figure(pixels, grey, each) for each in lattices(grey, boxes(grey))]
    for figure in _sound(found, _is_smooth(grey)):
        lattice = figure.lattice
        if not is_crisp:
            _check_nothing_is_covered(found, lattice.pitch)
        # A finer lattice must fit far better, and not by tracing lines and letters.
        if doubtful and doubtful.stroke and lattice.pitch < 2 * _LEAST_FOR_LINES:
            break
        if doubtful and lattice.chance > doubtful.chance / 1000:
            continue
        if lattice.chance < _CERTAIN and not is_crisp:
            return lattice
        if is_crisp and (lattice.chance > _UNLIKELY or _may_be_pixels(grey, lattice)):
            continue
        marked = np.ptp(figure.samples(grey, figure.clearance), axis=2) > _CONTRAST / 2
        if not marked.any():
            return lattice
        letters = np.count_nonzero(marked & ~figure.tokens)
        if letters <= 3 and not figure.uneven_rims().any():
            doubtful = doubtful or lattice
    if not (doubtful or is_crisp):
        _check_nothing_is_covered(found, 0)
    return doubtful


def lattice_of_shape(pixels: Colours, grey: Grid, shape: tuple[int, int]) -> Lattice:
    """The lattice with so many rows and columns that fits the picture best."""
    places = boxes(grey)
    found = [Figure(pixels, grey, each) for each in lattices(grey, places)]
    is_smooth = _is_smooth(grey)
    of_shape = [each for each in found if each.lattice.shape == shape]
    if figure := next(_sound(of_shape, is_smooth), None):
        return figure.lattice
    blur = _ALL_BLUR if is_smooth else 0.3
    choices = [even_lattice(box, shape) for box in places]
    choices = [each._replace(stroke=blur * each.pitch) for each in choices if each.pitch >= 1]
    misfits = [Figure(pixels, grey, each).uneven_rims().mean() for each in choices]
    if min(misfits, default=1) > 0.05:
        other = next((each.lattice.shape for each in _sound(found, is_smooth)), None)
        advice = f"it seems to have {size_text(other)}" if other else "crop it to the maze"
        raise MazeError(f"the picture does not divide into {size_text(shape)} cells; {advice}")
    return choices[int(np.argmin(misfits))]


def _sound(found: list[Figure], is_smooth: bool) -> Iterator[Figure]:
    """Those whose lattices also fit what is inside the cells, and not only the edges."""
    for figure in found:
        lattice = figure.lattice
        if _is_sound(figure):
            yield figure
        elif is_smooth and lattice.chance < 0.01 and lattice.stroke < lattice.pitch / 5:
            blurred = figure.with_lattice(stroke=_ALL_BLUR * lattice.pitch)
            if not _in_between(blurred).any():
                yield blurred


def _is_sound(figure: Figure) -> bool:
    if figure.straddling().any():
        return False
    if figure.lattice.pitch < _LEAST_FOR_LINES:
        return bool(_in_between(figure).mean() < 0.05)
    return not figure.has_doors()


def _is_smooth(grey: Grid) -> bool:
    """Whether it was enlarged by interpolation, so that only a cell's very middle is true."""
    rows = grey[:: len(grey) // 500 + 1].astype(np.int16)
    return bool(np.abs(np.diff(rows)).max(initial=0) < 0.4 * np.ptp(rows))


def _in_between(figure: Figure) -> Mask:
    """The cells whose very middle is a mid-grey, as it is on a line or in a blur."""
    middles = figure.samples(figure.pixels, 0.5)[:, :, 0]
    return np.asarray((np.abs(middles[..., 1] - 128.0) < 64) & (tint(middles) < _VIVID))


def _may_be_pixels(grey: Grid, lattice: Lattice) -> bool:
    """Whether the cells are small, and some detail is smaller still."""
    return lattice.pitch < _LEAST_FOR_CRISP_LINES and any(
        np.diff(places).min(initial=len(grey)) < lattice.pitch - 1 for places in changes(grey)
    )


def _check_nothing_is_covered(found: list[Figure], pitch: float) -> None:
    """Refuse to go on to cells of this `pitch` if a coarser lattice fits all but a few cells."""
    plain = (each for each in found if each.lattice.chance < _BEYOND_DOUBT)
    coarser = next((each for each in plain if each.lattice.pitch > 1.5 * pitch), None)
    if coarser and 0 < (covered := coarser.straddling()).mean() < 0.05:
        raise MazeError(
            f"it seems to have {size_text(covered.shape)} cells, but something is drawn "
            f"over the cell {first_cell(covered)}; take it out, or give --cells WxH"
        )
