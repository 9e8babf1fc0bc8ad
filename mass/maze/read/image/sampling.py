"""What a picture shows inside each cell of a lattice."""

import numpy as np
from numpy.typing import NDArray

from mass.maze.cells import Grid
from mass.maze.read.image.colours import Colours, tint
from mass.maze.read.image.lattice import Borders, Lattice, Mask

CONTRAST = 72  # between two shades that are plainly different
TINTED, VIVID = 36, 80  # the tint of a coloured cell, and of a small marker
_MOST_SAMPLES = 11  # along a cell's side


def points(
    borders: Borders, inset: float, limit: int, most: int = _MOST_SAMPLES
) -> NDArray[np.intp]:
    """For each cell along an axis, pixels spread over it, a share `inset` clear of its borders."""
    pitch = borders[1] - borders[0]
    count = int(np.clip(pitch * (1 - 2 * inset), 1, most))
    shares = np.linspace(inset, 1 - inset, count) if count > 1 else np.array([0.5])
    return np.asarray((borders[:-1, None] + pitch * shares).astype(np.intp).clip(0, limit - 1))


def samples_of(picture: Grid, lattice: Lattice, inset: float, most: int = _MOST_SAMPLES) -> Grid:
    """The picture's values by row, column and point within the cell."""
    ys = points(lattice.ys, inset, picture.shape[0], most)
    xs = points(lattice.xs, inset, picture.shape[1], most)
    samples = picture[ys[:, None, :, None], xs[None, :, None, :]]
    return samples.reshape(*lattice.shape, -1, *picture.shape[2:])


def clearance(lattice: Lattice) -> float:
    """The share of a cell, from each border, that lines and blur may take up."""
    return float(np.clip((0.6 * lattice.stroke + 1.7) / lattice.pitch, 0.15, 0.48))


def _corners(picture: Grid, lattice: Lattice) -> Grid:
    """The picture's values in each cell's corners, clear of the lines."""
    return samples_of(picture, lattice, clearance(lattice), most=2)


def backgrounds(grey: Grid, lattice: Lattice) -> NDArray[np.float32]:
    """The shade of each cell behind whatever is drawn in it."""
    return np.asarray(_corners(grey, lattice).max(axis=2), np.float32)


def tokens_of(pixels: Colours, lattice: Lattice) -> Mask:
    """The cells with a coloured shape in them, which may reach their corners and sides."""
    return np.asarray((tint(samples_of(pixels, lattice, 0.3, most=7)) > TINTED).mean(axis=2) > 0.4)


def straddling(pixels: Colours, grey: Grid, lattice: Lattice) -> Mask:
    """The cells whose corners differ, as they do if the lattice is wrong."""
    return _uneven(_corners(grey, lattice), pixels, lattice)


def uneven_rims(pixels: Colours, grey: Grid, lattice: Lattice) -> Mask:
    """The cells that are not of one shade all round, just inside its borders."""
    inset = clearance(lattice)
    ys, xs = points(lattice.ys, inset, grey.shape[0]), points(lattice.xs, inset, grey.shape[1])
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
    count, tints = greys.shape[2], tint(samples)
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
