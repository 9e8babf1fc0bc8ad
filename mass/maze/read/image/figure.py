"""Pictures with many pixels to a cell: enlargements, plots, screenshots and line drawings."""

import numpy as np

from mass.errors import MazeError
from mass.maze.cells import (
    EMPTY,
    FOOD,
    WALL,
    Cell,
    Grid,
    cells_text,
    cells_where,
    first_cell,
    is_food,
    is_wall,
)
from mass.maze.read.dialects import DIALECTS
from mass.maze.read.draft import Draft
from mass.maze.read.header import Header
from mass.maze.read.image.colours import Colours, kinds_of, shades
from mass.maze.read.image.lattice import Lattice, Mask, enlargement
from mass.maze.read.image.lines import between, has_dashed_edge, partitions_of
from mass.maze.read.image.sampling import middles
from mass.maze.read.options import ReadOptions, goals, size_text


def read_figure(
    pixels: Colours, grey: Grid, lattice: Lattice, header: Header, options: ReadOptions
) -> Draft:
    colours, marked = middles(pixels, grey, lattice)
    toroidal = "geometry" not in header and has_dashed_edge(grey, lattice)
    wraps, is_found = header.get("geometry", toroidal), options.get("cells") is None
    # A plot's grid lines run through the middles of its cells, and so divide each in four.
    scale = enlargement(shades(colours)) if is_found and not marked.any() else 1
    if (
        1 < scale <= min(lattice.shape) / 4
        and partitions_of(pixels, grey, lattice, shades(colours) != WALL, wraps) is None
    ):
        lattice = lattice._replace(ys=lattice.ys[::scale], xs=lattice.xs[::scale])
        colours, marked = colours[::scale, ::scale], marked[::scale, ::scale]
    notes: list[str] = []
    wanted = _goal_cells(lattice, options, notes)
    cells = kinds_of(colours, wanted, options, notes, exact=False)
    _read_marks(cells, marked & (cells == EMPTY), wanted, notes)
    partitions = partitions_of(pixels, grey, lattice, ~is_wall(cells), wraps)
    if is_found:
        notes[:0] = _what_was_found(grey, lattice, cells, partitions is not None)
    elif lattice.chance == 1 and lattice.ys[0] + lattice.xs[0]:  # The margin is a guess.
        (top, bottom), (left, right) = lattice.ys[[0, -1]], lattice.xs[[0, -1]]
        notes.append(
            f"divided the pixels from {top:.0f},{left:.0f} to {bottom:.0f},{right:.0f} evenly; "
            "crop the picture if the maze lies otherwise"
        )
    return Draft(
        cells,
        DIALECTS["bitmap"],
        header,
        notes,
        toroidal=toroidal,
        moves=8 if partitions is None else 4,
        guessed=not header,
        partitions=partitions,
        goals=wanted,
    )


def _what_was_found(grey: Grid, lattice: Lattice, cells: Grid, has_partitions: bool) -> list[str]:
    walls, food = np.count_nonzero(is_wall(cells)), np.count_nonzero(is_food(cells))
    found = f"found {size_text(lattice.shape)} cells of {lattice.pitch:.3g} pixels"
    found += f" ({walls:,} wall, {food:,} food)"
    if has_partitions:
        found += ", with partitions between them"
    notes = [
        f"{found}; --cells WxH sets another grid, and --cells {size_text(grey.shape)} reads pixels"
    ]
    if (block := np.logical_and(*between(is_food(cells), wraps=False))).any():
        notes.append(
            f"read the patch at {first_cell(block)} as several foods; "
            "if it is one large marker, it may hide walls"
        )
    if lattice.bare:
        notes.append("took all the blank around the cells for margin; crop it off if some is maze")
    ys, xs = (each[[0, -1]].clip(0).astype(int) for each in (lattice.ys, lattice.xs))
    inside = np.count_nonzero(grey[ys[0] : ys[1], xs[0] : xs[1]] < 128)
    if walls > cells.size / 5 and np.count_nonzero(grey < 128) > 1.6 * inside:
        notes.append("passed over much that is drawn beside those cells; crop it to one maze")
    return notes


def _goal_cells(lattice: Lattice, options: ReadOptions, notes: list[str]) -> list[Cell]:
    """The cells of --goal. Goals too far out to be cells are pixels, unless --cells is given."""
    wanted, (rows, columns) = goals(options), lattice.shape
    if options.get("cells") is not None or all(y < rows and x < columns for y, x in wanted):
        return wanted
    ys, xs = lattice.ys, lattice.xs
    cells = [(int((ys <= y).sum()) - 1, int((xs <= x).sum()) - 1) for y, x in wanted]
    if not all(0 <= row < rows and 0 <= column < columns for row, column in cells):
        return wanted
    notes.append(
        f"read --goal {cells_text(wanted)} in pixels, as it is outside the grid; in cells it is "
        f"--goal {cells_text(cells)}"
    )
    return cells


def _read_marks(cells: Grid, marked: Mask, wanted: list[Cell], notes: list[str]) -> None:
    """Letters are not read. A lone one in a maze with no other food is taken for the food."""
    if not (places := [place for place in cells_where(marked) if place not in wanted]):
        return
    where = cells_text(places[:6]) + (" and more" if len(places) > 6 else "")
    has_food = bool(wanted) or is_food(cells).any()
    if len(places) > max(int(is_wall(cells).sum()), 4, cells.size // 4):
        raise MazeError("its cells hold letters or signs, which are not read; type them as text")
    if has_food:
        notes.append(f"read the letters or signs at {where} as empty cells; --goal makes one food")
    elif len(places) == 1:
        cells[places[0]] = FOOD
        notes.append(f"read the letter or sign at {where} as the food; --goal puts it elsewhere")
    else:
        raise MazeError(
            f"the letters or signs at {where} are not read; --goal ROW,COL places the food"
        )
