"""The lines on a picture's cell borders: partitions, grid lines and the dashes of a torus."""

from math import ceil

import numpy as np
from numpy.typing import NDArray

from mass.maze.cells import EAST_PARTITION, SOUTH_PARTITION, Grid
from mass.maze.read.image.colours import Colours, tint
from mass.maze.read.image.lattice import Lattice, Mask
from mass.maze.read.image.sampling import (
    CONTRAST,
    TINTED,
    VIVID,
    backgrounds,
    clearance,
    points,
    samples_of,
    tokens_of,
)

LEAST_FOR_LINES = 5  # pixels to a cell


def partitions_of(
    pixels: Colours, grey: Grid, lattice: Lattice, is_open: Mask, wraps: bool
) -> Grid | None:
    """The lines between open cells that are heavier than any grid lines."""
    if lattice.pitch < LEAST_FOR_LINES or lattice.stroke > lattice.pitch / 2:
        return None
    inks = [np.median(ink, axis=2) for ink in _border_inks(pixels, grey, lattice)]
    light = between(is_open & (backgrounds(grey, lattice) > 160), wraps=False)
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
    ends_somewhere = (east.any(axis=0) & (light[0] & ~east).any(axis=0)).any() or (
        south.any(axis=1) & (light[1] & ~south).any(axis=1)
    ).any()
    if not ends_somewhere and heaviest < 2 * lightest + 1.2:
        return None
    return np.asarray(east * EAST_PARTITION + south * SOUTH_PARTITION, np.uint8)


def has_doors(pixels: Colours, grey: Grid, lattice: Lattice) -> bool:
    """Whether some line has a gap in it, and so is a row of wall cells on a finer lattice."""
    plain = (tint(samples_of(pixels, lattice, 0.25, most=3)) < VIVID).all(axis=2)
    plain &= backgrounds(grey, lattice) > 128
    inks = _border_inks(pixels, grey, lattice)
    along = [ink[beside] for ink, beside in zip(inks, between(plain, wraps=False), strict=True)]
    most, least = (
        np.concatenate([pick(ink, axis=1) for ink in along]) for pick in (np.max, np.min)
    )
    is_broken = (most > max(0.7, 0.4 * lattice.stroke)) & (least < most / 4)
    are_dashes = lattice.stroke <= 3 and is_broken.sum() > 0.7 * is_broken.size
    return bool(is_broken.any() and not are_dashes)


def has_dashed_edge(grey: Grid, lattice: Lattice) -> bool:
    """Whether dashes run along the east and south sides, as they do round a rendered torus."""
    for picture, ys, xs in ((grey, lattice.ys, lattice.xs), (grey.T, lattice.xs, lattice.ys)):
        edge = round(ys[-1])
        strip = picture[
            edge + 1 : edge + 3 + round(lattice.pitch / 2), round(xs[0]) : round(xs[-1])
        ]
        dark = strip < 128
        dashes = np.count_nonzero(dark[:, 1:] & ~dark[:, :-1], axis=1)
        if not ((dashes >= max(3, len(xs))) & (np.abs(dark.mean(axis=1) - 0.55) < 0.15)).any():
            return False
    return True


def between(cells: Mask, *, wraps: bool) -> tuple[Mask, Mask]:
    """Whether both a cell and the one to its east are marked; and likewise to its south."""
    east, south = cells & np.roll(cells, -1, axis=1), cells & np.roll(cells, -1, axis=0)
    if not wraps:
        east[:, -1] = south[-1] = False
    return east, south


def _border_inks(pixels: Colours, grey: Grid, lattice: Lattice) -> list[NDArray[np.float32]]:
    """How thick a line is, in pixels of black, at points along each cell's east and south sides."""
    east = _east_inks(pixels, grey, lattice)
    turned = lattice._replace(ys=lattice.xs, xs=lattice.ys)
    return [east, _east_inks(pixels.swapaxes(0, 1), grey.T, turned).swapaxes(0, 1)]


def _east_inks(pixels: Colours, grey: Grid, lattice: Lattice) -> NDArray[np.float32]:
    reach, borders = ceil(lattice.stroke / 2) + 1, np.rint(lattice.xs[1:]).astype(np.intp)
    along = points(lattice.ys, clearance(lattice), len(grey))
    # What lies beyond the last cell is no partition.
    across = (borders[:, None] + np.arange(-reach, reach)).clip(
        0, min(borders[-1], grey.shape[1]) - 2
    )
    strips = along[:, None, :, None], across[None, :, None, :]
    paper, tokens = np.maximum(backgrounds(grey, lattice), 1), tokens_of(pixels, lattice)
    paper = np.minimum(paper, np.roll(paper, -1, axis=1))[..., None, None]
    ink = (1 - (grey[strips] + np.float32(CONTRAST / 4)) / paper).clip(0)
    rows, columns = np.nonzero(tokens | np.roll(tokens, -1, axis=1))  # A token's edge is no line.
    ink[rows, columns] *= tint(pixels[along[rows, :, None], across[columns, None, :]]) <= TINTED
    return np.asarray(ink.sum(axis=3))
