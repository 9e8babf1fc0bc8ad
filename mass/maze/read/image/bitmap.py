"""Image files: a pixel to a cell, or a figure in which the cells must be found."""

import warnings
from io import BytesIO

import numpy as np
from PIL import Image, ImageOps, UnidentifiedImageError
from PIL.PngImagePlugin import PngInfo

from mass.errors import MazeError
from mass.maze.cells import EMPTY, TOO_MANY_CELLS, Grid, check_size, edge_of, is_wall
from mass.maze.maze import Maze
from mass.maze.read.dialects import DIALECTS
from mass.maze.read.draft import Draft
from mass.maze.read.header import Header, header_text, read_header
from mass.maze.read.image.colours import COLOURS, SMALLEST_FIGURE, Colours, is_named_wall, kinds_of
from mass.maze.read.image.figure import read_figure
from mass.maze.read.image.fitting import find_lattice, lattice_of_shape
from mass.maze.read.image.lattice import Box, Lattice, enlargement, even_lattice
from mass.maze.read.options import ReadOptions, goals, grid_shape, named_symbols

_FORMATS = ("PNG", "BMP", "GIF", "TIFF", "PPM", "JPEG", "WEBP")
_JPEG = b"\xff\xd8"
_HEADER_CHUNK = "mass"
_FEW_COLOURS = 16


def read_bitmap(data: bytes, options: ReadOptions) -> Draft:
    if (options.get("dialect") or "bitmap").lower() != "bitmap":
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
        draft = read_figure(pixels, grey, lattice, header, options)
    else:
        notes: list[str] = []
        cells = kinds_of(pixels, goals(options), options, notes, exact=True)
        if not (header or shape) and _is_coarse(cells):
            notes.append("read a pixel as a cell, as no grid was found; --cells WxH gives one")
        draft = Draft(cells, DIALECTS["bitmap"], header, notes, False, 8, guessed=not header)
    if not header and draft.partitions is None and not named_symbols(options):
        draft.notes += _doubts(draft, grey, lattice)
    return draft


def _lattice(
    pixels: Colours, grey: Grid, counts: list[int], header: Header, options: ReadOptions
) -> Lattice | None:
    """The cells' borders, or None if each pixel is a cell.

    `counts` has the number of pixels of each colour, and is empty if there are many colours.
    """
    scale, (rows, columns) = enlargement(pixels), grey.shape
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


def _on_white(image: Image.Image) -> Image.Image:
    image = ImageOps.exif_transpose(image)
    if image.mode.startswith(("I", "F")):  # Deep greys: Pillow would clip them, not scale them.
        grey = np.nan_to_num(np.asarray(image, np.float32)).clip(0)
        image = Image.fromarray((grey * (255 / (grey.max() or 1))).round().astype(np.uint8))
    if not image.has_transparency_data:
        return image.convert("RGB")
    white = Image.new("RGBA", image.size, "white")
    return Image.alpha_composite(white, image.convert("RGBA")).convert("RGB")
