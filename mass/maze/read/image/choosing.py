"""Choosing among the lattices that a picture's edges fit, by what lies in their cells."""

from collections.abc import Iterable, Iterator

import numpy as np

from mass.errors import MazeError
from mass.maze.cells import Grid, first_cell
from mass.maze.read.draft import size_text
from mass.maze.read.image.colours import Colours, tint
from mass.maze.read.image.lattice import Lattice, Mask, boxes, changes, even_lattice, lattices
from mass.maze.read.image.sampling import (
    CONTRAST,
    LEAST_FOR_LINES,
    VIVID,
    clearance,
    has_doors,
    samples_of,
    straddling,
    tokens_of,
    uneven_rims,
)

# The chance of fitting by luck below which a lattice is believed, and ever more firmly.
_UNLIKELY = 1e-5
_CERTAIN = _UNLIKELY**2  # whatever marks its cells hold
_BEYOND_DOUBT = _UNLIKELY**4  # though some of its cells are covered
_ALL_BLUR = 0.8  # the stroke of a smooth enlargement, as a share of a cell
_LEAST_FOR_CRISP_LINES = 8  # pixels to a cell


def find_lattice(pixels: Colours, grey: Grid, *, is_crisp: bool) -> Lattice | None:
    """The coarsest lattice whose cells are each of one shade, but for a mark in the middle.

    A crisp picture, in a few flat colours, may well be a pixel to a cell, so it needs more proof.
    """
    doubtful = None
    found = list(lattices(grey, boxes(grey)))
    for lattice in _sound(pixels, grey, found):
        if not is_crisp:
            _check_nothing_is_covered(pixels, grey, found, lattice.pitch)
        # A finer lattice must fit far better, and not by tracing lines and letters.
        if doubtful and doubtful.stroke and lattice.pitch < 2 * LEAST_FOR_LINES:
            break
        if doubtful and lattice.chance > doubtful.chance / 1000:
            continue
        if lattice.chance < _CERTAIN and not is_crisp:
            return lattice
        if is_crisp and (lattice.chance > _UNLIKELY or _may_be_pixels(grey, lattice)):
            continue
        marked = np.ptp(samples_of(grey, lattice, clearance(lattice)), axis=2) > CONTRAST / 2
        if not marked.any():
            return lattice
        letters = np.count_nonzero(marked & ~tokens_of(pixels, lattice))
        if letters <= 3 and not uneven_rims(pixels, grey, lattice).any():
            doubtful = doubtful or lattice
    if not (doubtful or is_crisp):
        _check_nothing_is_covered(pixels, grey, found, 0)
    return doubtful


def lattice_of_shape(pixels: Colours, grey: Grid, shape: tuple[int, int]) -> Lattice:
    """The lattice with so many rows and columns that fits the picture best."""
    places = boxes(grey)
    found = list(lattices(grey, places))
    if lattice := next(_sound(pixels, grey, [each for each in found if each.shape == shape]), None):
        return lattice
    blur = _ALL_BLUR if _is_smooth(grey) else 0.3
    choices = [even_lattice(box, shape) for box in places]
    choices = [each._replace(stroke=blur * each.pitch) for each in choices if each.pitch >= 1]
    misfits = [uneven_rims(pixels, grey, each).mean() for each in choices]
    if min(misfits, default=1) > 0.05:
        other = next(_sound(pixels, grey, found), None)
        advice = f"it seems to have {size_text(other.shape)}" if other else "crop it to the maze"
        raise MazeError(f"the picture does not divide into {size_text(shape)} cells; {advice}")
    return choices[int(np.argmin(misfits))]


def _sound(pixels: Colours, grey: Grid, found: Iterable[Lattice]) -> Iterator[Lattice]:
    """The lattices that also fit what is inside the cells, and not only the edges."""
    is_smooth = _is_smooth(grey)
    for lattice in found:
        if _is_sound(pixels, grey, lattice):
            yield lattice
        elif is_smooth and lattice.chance < 0.01 and lattice.stroke < lattice.pitch / 5:
            blurred = lattice._replace(stroke=_ALL_BLUR * lattice.pitch)
            if not _in_between(pixels, blurred).any():
                yield blurred


def _is_sound(pixels: Colours, grey: Grid, lattice: Lattice) -> bool:
    if straddling(pixels, grey, lattice).any():
        return False
    if lattice.pitch < LEAST_FOR_LINES:
        return bool(_in_between(pixels, lattice).mean() < 0.05)
    return not has_doors(pixels, grey, lattice)


def _is_smooth(grey: Grid) -> bool:
    """Whether it was enlarged by interpolation, so that only a cell's very middle is true."""
    rows = grey[:: len(grey) // 500 + 1].astype(np.int16)
    return bool(np.abs(np.diff(rows)).max(initial=0) < 0.4 * np.ptp(rows))


def _in_between(pixels: Colours, lattice: Lattice) -> Mask:
    """The cells whose very middle is a mid-grey, as it is on a line or in a blur."""
    middles = samples_of(pixels, lattice, 0.5)[:, :, 0]
    return np.asarray((np.abs(middles[..., 1] - 128.0) < 64) & (tint(middles) < VIVID))


def _may_be_pixels(grey: Grid, lattice: Lattice) -> bool:
    """Whether the cells are small, and some detail is smaller still."""
    return lattice.pitch < _LEAST_FOR_CRISP_LINES and any(
        np.diff(places).min(initial=len(grey)) < lattice.pitch - 1 for places in changes(grey)
    )


def _check_nothing_is_covered(
    pixels: Colours, grey: Grid, found: list[Lattice], pitch: float
) -> None:
    """Refuse to go on to cells of this `pitch` if a coarser lattice fits all but a few cells."""
    plain = (each for each in found if each.chance < _BEYOND_DOUBT and each.pitch > 1.5 * pitch)
    lattice = next(plain, None)
    if lattice and 0 < (covered := straddling(pixels, grey, lattice)).mean() < 0.05:
        raise MazeError(
            f"it seems to have {size_text(lattice.shape)} cells, but something is drawn "
            f"over the cell {first_cell(covered)}; take it out, or give --cells WxH"
        )
