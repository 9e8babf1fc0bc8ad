"""Image files: a pixel to a cell, or a figure in which the cells must be found."""

import warnings
from io import BytesIO

import numpy as np
from PIL import Image, ImageOps, UnidentifiedImageError
from PIL.PngImagePlugin import PngInfo

from mass.errors import MazeError
from mass.maze.cells import (
    EMPTY,
    FOOD,
    TOO_MANY_CELLS,
    WALL,
    Cell,
    Grid,
    cells_text,
    cells_where,
    check_size,
    edge_of,
    first_cell,
    is_food,
    is_wall,
)
from mass.maze.maze import Maze
from mass.maze.read.dialects import DIALECTS
from mass.maze.read.draft import Draft, ReadOptions, grid_shape, named_symbols, size_text
from mass.maze.read.header import Header, header_text, read_header
from mass.maze.read.image.colours import (
    COLOURS,
    MID_GREY,
    SMALLEST_FIGURE,
    Colours,
    is_named_wall,
    kinds_of,
    shades,
)
from mass.maze.read.image.figure import Figure, between, find_lattice, lattice_of_shape
from mass.maze.read.image.lattice import Box, Lattice, Mask, enlargement, even_lattice

_FORMATS = ("PNG", "BMP", "GIF", "TIFF", "PPM", "JPEG", "WEBP")
_BITMAP = DIALECTS["bitmap"]
_JPEG = b"\xff\xd8"
_PNG_DEPTH = 24  # the byte that gives the bits to a channel
_HEADER_CHUNK = "mass"
_FEW_COLOURS = 16


def read_bitmap(data: bytes, options: ReadOptions) -> Draft:
    if options.get("dialect") not in (None, "bitmap"):
        raise MazeError(f"is an image or another binary file, not {options['dialect']} text")
    image, comment = _open(data)
    header = read_header(enumerate(comment.split("\n"), 1))
    pixels, grey = np.asarray(image), np.asarray(image.convert("L"))
    if shape := grid_shape(options):
        lattice = None if shape == grey.shape else lattice_of_shape(pixels, grey, shape)
    else:
        palette = None if data.startswith(_JPEG) else image.getcolors(_FEW_COLOURS)
        counts = [count for count, _ in palette or ()]
        lattice = _lattice(pixels, grey, counts, header, options)
    if lattice:
        draft = _read_figure(Figure(pixels, grey, lattice), header, options)
    else:
        notes: list[str] = []
        cells = kinds_of(pixels, options.get("goal") or (), options, notes, exact=True)
        if not (header or shape) and _is_coarse(cells):
            notes.append("read a pixel as a cell, as no grid was found; --cells WxH gives one")
        draft = Draft(cells, _BITMAP, header, notes, guessed=not header)
    if not header and draft.partitions is None and not named_symbols(options):
        draft.notes += _doubts(draft, grey, lattice)
    return draft


def _lattice(
    pixels: Colours, grey: Grid, counts: list[int], header: Header, options: ReadOptions
) -> Lattice | None:
    """The cells' borders, or None if each pixel is a cell.

    `counts` has the number of pixels of each colour, and is empty if there are many colours.
    """
    scale = enlargement(pixels)
    rows, columns = grey.shape
    is_own = bool(header and counts) and scale == 1
    if is_own or min(counts, default=4) < 4:  # So rare a colour means one pixel to a cell.
        return None
    squares = None
    if scale > 1:
        squares = even_lattice(Box(0, rows, 0, columns), (rows // scale, columns // scale))
    # A light edge is no margin if the user says that light is wall.
    if max(rows, columns) < SMALLEST_FIGURE or (squares and is_named_wall(pixels[0, 0], options)):
        return squares
    return find_lattice(pixels, grey, is_crisp=bool(counts)) or squares


def _is_coarse(cells: Grid) -> bool:
    """Whether walls are so far apart that the pixels are unlikely to be meant as cells."""
    changes = sum(np.count_nonzero(each[1:] != each[:-1]) for each in (cells, cells.T))
    return min(cells.shape) >= SMALLEST_FIGURE and bool(changes < cells.size / 3)


def _doubts(draft: Draft, grey: Grid, lattice: Lattice | None) -> list[str]:
    """Notes on whether dark really is wall."""
    cells = draft.cells
    if not is_wall(cells).any():
        return ["found no walls: they must be dark, or named with --wall"]
    is_light = bool((edge_of(cells) == EMPTY).mean() > 0.8)
    if lattice:  # A margin just one cell wide could be a light wall.
        margins = [*lattice.ys[:1], *lattice.xs[:1], len(grey) - lattice.ys[-1]]
        is_light |= np.allclose(margins, lattice.pitch, atol=0.5)
    if is_light and not draft.toroidal:
        return [
            "read dark as wall, though the edge is light; --wall white --empty black swaps them"
        ]
    return []


def _read_figure(figure: Figure, header: Header, options: ReadOptions) -> Draft:
    colours, marked = figure.middles()
    toroidal = "geometry" not in header and figure.has_dashed_edge()
    wraps = header.get("geometry", toroidal)
    is_found = options.get("cells") is None
    # A plot's grid lines run through the middles of its cells, and so divide each in four.
    scale = enlargement(shades(colours)) if is_found and not marked.any() else 1
    is_divided = 1 < scale <= min(marked.shape) / 4
    if is_divided and figure.partitions(shades(colours) != WALL, wraps) is None:
        figure = figure.with_lattice(ys=figure.lattice.ys[::scale], xs=figure.lattice.xs[::scale])
        colours = colours[::scale, ::scale]
        marked = marked[::scale, ::scale]
    lattice = figure.lattice
    notes: list[str] = []
    wanted = _goal_cells(lattice, options, notes)
    cells = kinds_of(colours, wanted, options, notes, exact=False)
    _read_marks(cells, marked & (cells == EMPTY), wanted, notes)
    partitions = figure.partitions(~is_wall(cells), wraps)
    if is_found:
        notes[:0] = _what_was_found(figure.grey, lattice, cells, partitions is not None)
    elif lattice.chance == 1 and (lattice.ys[0] or lattice.xs[0]):  # The margin is a guess.
        (top, bottom), (left, right) = lattice.ys[[0, -1]], lattice.xs[[0, -1]]
        notes.append(
            f"divided the pixels from {top:.0f},{left:.0f} to {bottom:.0f},{right:.0f} evenly; "
            "crop the picture if the maze lies otherwise"
        )
    return Draft(
        cells,
        _BITMAP,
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
    dark_inside = np.count_nonzero(grey[ys[0] : ys[1], xs[0] : xs[1]] < MID_GREY)
    if walls > cells.size / 5 and np.count_nonzero(grey < MID_GREY) > 1.6 * dark_inside:
        notes.append("passed over much that is drawn beside those cells; crop it to one maze")
    return notes


def _goal_cells(lattice: Lattice, options: ReadOptions, notes: list[str]) -> list[Cell]:
    """The cells of --goal. Goals too far out to be cells are pixels, unless --cells is given."""
    wanted = list(options.get("goal") or ())
    rows, columns = lattice.shape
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


def bitmap_bytes(maze: Maze, suffix: str) -> bytes:
    """An image file. A PNG keeps the header too."""
    image = Image.fromarray(maze.cells)
    image.putpalette(bytes.fromhex("".join(colour[1:] for colour in COLOURS)))
    header = PngInfo()
    header.add_text(_HEADER_CHUNK, header_text(maze))
    stream = BytesIO()
    image.convert("RGB").save(stream, Image.registered_extensions()[suffix], pnginfo=header)
    return stream.getvalue()


def _open(data: bytes) -> tuple[Image.Image, str]:
    """The image as a viewer shows it, and the header if any."""
    try:
        with warnings.catch_warnings(action="ignore"):
            image = Image.open(BytesIO(data), formats=_FORMATS)
            check_size(image.height, image.width)  # Only the file's header has been read so far.
            _scale_transparency(image, data)
            return _on_white(image), str(image.info.get(_HEADER_CHUNK, ""))
    except MazeError:
        raise
    except Image.DecompressionBombError:
        raise MazeError(TOO_MANY_CELLS) from None
    except UnidentifiedImageError:
        raise MazeError(
            "a binary file: not an image, a .npy array, an .xlsx workbook or text in UTF-8"
        ) from None
    except (OSError, SyntaxError, ValueError, EOFError) as error:
        raise MazeError(f"a damaged image: {error}") from None


def _scale_transparency(image: Image.Image, data: bytes) -> None:
    """Bring a PNG's transparent colour to 8 bits where Pillow has done so only for its pixels."""
    if image.format != "PNG" or (colour := image.info.get("transparency")) is None:
        return
    brightest = 2 ** data[_PNG_DEPTH] - 1
    if image.mode == "L" and colour <= brightest:
        image.info["transparency"] = colour * 255 // brightest
    elif image.mode == "RGB" and max(colour) > 255:
        image.info["transparency"] = tuple(channel >> 8 for channel in colour)


def _on_white(image: Image.Image) -> Image.Image:
    image = ImageOps.exif_transpose(image)
    if image.mode.startswith(("I", "F")):  # Deep greys: Pillow would clip them, not scale them.
        grey = np.nan_to_num(np.asarray(image, np.float32)).clip(0)
        if "transparency" in image.info:  # Only a 16-bit PNG has it.
            grey[grey == image.info["transparency"]] = 2**16 - 1
        image = Image.fromarray((grey * (255 / (grey.max() or 1))).round().astype(np.uint8))
    if not image.has_transparency_data:
        return image.convert("RGB")
    white = Image.new("RGBA", image.size, "white")
    return Image.alpha_composite(white, image.convert("RGBA")).convert("RGB")
