"""What a picture shows inside each cell of a lattice, and on the borders between them."""

from math import ceil

import numpy as np
from numpy.typing import NDArray

from mass.maze.cells import EAST_PARTITION, SOUTH_PARTITION, Grid
from mass.maze.read.image.colours import LIGHT, MID_GREY, Colours, tint
from mass.maze.read.image.lattice import Borders, Lattice, Mask

CONTRAST = 72  # between two shades that are plainly different
_TINTED = 36  # the tint of a coloured cell
VIVID = 80  # the tint of a small marker
LEAST_FOR_LINES = 5  # pixels to a cell
_MOST_SAMPLES = 11  # along a cell's side


def _points(
    borders: Borders, inset: float, limit: int, most: int = _MOST_SAMPLES
) -> NDArray[np.intp]:
    """For each cell along an axis, pixels spread over it, a share `inset` clear of its borders."""
    pitch = borders[1] - borders[0]
    count = int(np.clip(pitch * (1 - 2 * inset), 1, most))
    shares = np.linspace(inset, 1 - inset, count) if count > 1 else np.array([0.5])
    return np.asarray((borders[:-1, None] + pitch * shares).astype(np.intp).clip(0, limit - 1))


def samples_of(picture: Grid, lattice: Lattice, inset: float, most: int = _MOST_SAMPLES) -> Grid:
    """The picture's values by row, column and point within the cell."""
    ys = _points(lattice.ys, inset, picture.shape[0], most)
    xs = _points(lattice.xs, inset, picture.shape[1], most)
    samples = picture[ys[:, None, :, None], xs[None, :, None, :]]
    return samples.reshape(*lattice.shape, -1, *picture.shape[2:])


def clearance(lattice: Lattice) -> float:
    """The share of a cell, from each border, that lines and blur may take up."""
    return float(np.clip((0.6 * lattice.stroke + 1.7) / lattice.pitch, 0.15, 0.48))


def _corners(picture: Grid, lattice: Lattice) -> Grid:
    """The picture's values in each cell's corners, clear of the lines."""
    return samples_of(picture, lattice, clearance(lattice), most=2)


def _backgrounds(grey: Grid, lattice: Lattice) -> NDArray[np.float32]:
    """The shade of each cell behind whatever is drawn in it."""
    return np.asarray(_corners(grey, lattice).max(axis=2), np.float32)


def tokens_of(pixels: Colours, lattice: Lattice) -> Mask:
    """The cells with a coloured shape in them, which may reach their corners and sides."""
    return np.asarray((tint(samples_of(pixels, lattice, 0.3, most=7)) > _TINTED).mean(axis=2) > 0.4)


def straddling(pixels: Colours, grey: Grid, lattice: Lattice) -> Mask:
    """The cells whose corners differ, as they do if the lattice is wrong."""
    return _uneven(_corners(grey, lattice), pixels, lattice)


def uneven_rims(pixels: Colours, grey: Grid, lattice: Lattice) -> Mask:
    """The cells that are not of one shade all round, just inside its borders."""
    inset = clearance(lattice)
    ys, xs = _points(lattice.ys, inset, grey.shape[0]), _points(lattice.xs, inset, grey.shape[1])
    is_rim = np.ones((ys.shape[1], xs.shape[1]), bool)
    is_rim[1:-1, 1:-1] = False
    return _uneven(samples_of(grey, lattice, inset)[..., is_rim.ravel()], pixels, lattice)


def _uneven(samples: Grid, pixels: Colours, lattice: Lattice) -> Mask:
    """The cells whose samples differ in shade, with no token in them to explain it."""
    return np.asarray((np.ptp(samples, axis=2) > CONTRAST) & ~tokens_of(pixels, lattice))


def middles(pixels: Colours, grey: Grid, lattice: Lattice) -> tuple[Colours, Mask]:
    """The colour of each cell's middle or of a marker there, and whether it holds a dark mark."""
    inset = max(0.25, clearance(lattice))
    samples, greys = samples_of(pixels, lattice, inset), samples_of(grey, lattice, inset)
    count = greys.shape[2]
    tints = tint(samples)
    chosen = np.argsort(greys, axis=2, kind="stable")[..., count // 2]
    median = np.take_along_axis(greys, chosen[..., None], 2)[..., 0]
    marked = median - greys.min(axis=2) > CONTRAST
    vivid = (tints > VIVID).sum(axis=2)
    has_marker = vivid > count / 100
    by_tint = np.argsort(tints[has_marker], axis=1, kind="stable")
    chosen[has_marker] = by_tint[np.arange(len(by_tint)), count - 1 - vivid[has_marker] // 3]
    colours = np.take_along_axis(samples, chosen[..., None, None], 2)[:, :, 0]
    if (tokens := tokens_of(pixels, lattice)).any():
        # A token that is larger than its cell hides part of each neighbour, but not their corners.
        beside = np.any([np.roll(tokens, by, axis) for by in (-1, 1) for axis in (0, 1)], axis=0)
        hidden = beside & uneven_rims(pixels, grey, lattice)
        colours[hidden] = _corners(pixels, lattice)[hidden][:, 0]
        marked &= ~hidden
    return colours, marked & ~has_marker


def partitions_of(
    pixels: Colours, grey: Grid, lattice: Lattice, is_open: Mask, wraps: bool
) -> Grid | None:
    """The lines between open cells that are heavier than any grid lines."""
    if lattice.pitch < LEAST_FOR_LINES or lattice.stroke > lattice.pitch / 2:
        return None
    inks = [np.median(ink, axis=2) for ink in _border_inks(pixels, grey, lattice)]
    light = between(is_open & (_backgrounds(grey, lattice) > LIGHT), wraps=False)
    seen = np.concatenate([ink[beside] for ink, beside in zip(inks, light, strict=True)])
    sides = between(is_open, wraps=wraps)
    heaviest = float(np.where(sides, inks, 0).max())
    lightest = float(seen.min(initial=heaviest))
    if heaviest < 1.5 * lightest + 0.5:
        return None
    east, south = (
        (ink > (lightest + heaviest) / 2.5) & beside
        for ink, beside in zip(inks, sides, strict=True)
    )
    # Grid lines may be rounded to one pixel or two, but each is the same all along.
    ends_somewhere = _some_line_ends(east, light[0]) or _some_line_ends(south.T, light[1].T)
    if not ends_somewhere and heaviest < 2 * lightest + 1.2:
        return None
    return np.asarray(east * EAST_PARTITION + south * SOUTH_PARTITION, np.uint8)


def _some_line_ends(is_drawn: Mask, is_light: Mask) -> bool:
    """Whether some column of borders is drawn in one place, and plainly not in another."""
    return bool((is_drawn.any(axis=0) & (is_light & ~is_drawn).any(axis=0)).any())


def has_doors(pixels: Colours, grey: Grid, lattice: Lattice) -> bool:
    """Whether some line has a gap in it, and so is a row of wall cells on a finer lattice."""
    plain = (tint(samples_of(pixels, lattice, 0.25, most=3)) < VIVID).all(axis=2)
    plain &= _backgrounds(grey, lattice) > MID_GREY
    inks = _border_inks(pixels, grey, lattice)
    along = [ink[beside] for ink, beside in zip(inks, between(plain, wraps=False), strict=True)]
    most = np.concatenate([ink.max(axis=1) for ink in along])
    least = np.concatenate([ink.min(axis=1) for ink in along])
    is_broken = (most > max(0.7, 0.4 * lattice.stroke)) & (least < most / 4)
    are_dashes = lattice.stroke <= 3 and is_broken.sum() > 0.7 * is_broken.size
    return bool(is_broken.any() and not are_dashes)


def has_dashed_edge(grey: Grid, lattice: Lattice) -> bool:
    """Whether dashes run along the east and south sides, as they do round a rendered torus."""
    for picture, ys, xs in ((grey, lattice.ys, lattice.xs), (grey.T, lattice.xs, lattice.ys)):
        edge = round(ys[-1])
        depth = 2 + round(lattice.pitch / 2)
        dark = picture[edge + 1 : edge + 1 + depth, round(xs[0]) : round(xs[-1])] < MID_GREY
        dashes = np.count_nonzero(dark[:, 1:] & ~dark[:, :-1], axis=1)
        is_half_dark = np.abs(dark.mean(axis=1) - 0.55) < 0.15
        if not (is_half_dark & (dashes >= max(3, len(xs)))).any():
            return False
    return True


def between(cells: Mask, *, wraps: bool) -> tuple[Mask, Mask]:
    """Whether both a cell and the one to its east are marked; and likewise to its south."""
    east = cells & np.roll(cells, -1, axis=1)
    south = cells & np.roll(cells, -1, axis=0)
    if not wraps:
        east[:, -1] = south[-1] = False
    return east, south


def _border_inks(pixels: Colours, grey: Grid, lattice: Lattice) -> list[NDArray[np.float32]]:
    """How thick a line is, in pixels of black, at points along each cell's east and south sides."""
    east = _east_inks(pixels, grey, lattice)
    turned = lattice._replace(ys=lattice.xs, xs=lattice.ys)
    return [east, _east_inks(pixels.swapaxes(0, 1), grey.T, turned).swapaxes(0, 1)]


def _east_inks(pixels: Colours, grey: Grid, lattice: Lattice) -> NDArray[np.float32]:
    reach = ceil(lattice.stroke / 2) + 1
    borders = np.rint(lattice.xs[1:]).astype(np.intp)
    along = _points(lattice.ys, clearance(lattice), len(grey))
    last = min(borders[-1], grey.shape[1]) - 2  # What lies beyond the last cell is no partition.
    across = (borders[:, None] + np.arange(-reach, reach)).clip(0, last)
    strips = along[:, None, :, None], across[None, :, None, :]
    paper = np.maximum(_backgrounds(grey, lattice), 1)
    tokens = tokens_of(pixels, lattice)
    paper = np.minimum(paper, np.roll(paper, -1, axis=1))[..., None, None]
    ink = (1 - (grey[strips] + np.float32(CONTRAST / 4)) / paper).clip(0)
    rows, columns = np.nonzero(tokens | np.roll(tokens, -1, axis=1))  # A token's edge is no line.
    ink[rows, columns] *= tint(pixels[along[rows, :, None], across[columns, None, :]]) <= _TINTED
    return np.asarray(ink.sum(axis=3))
