"""Bitmaps, a pixel to a cell."""

import warnings
from io import BytesIO
from typing import Final

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageColor, ImageOps, UnidentifiedImageError
from PIL.PngImagePlugin import PngInfo

from mass.errors import MazeError
from mass.maze.cells import EMPTY, FOOD, TOO_MANY_CELLS, WALL, Grid, check_size, first_cell, is_wall
from mass.maze.formats.dialects import DIALECTS
from mass.maze.formats.draft import Draft
from mass.maze.formats.header import header_text, read_header
from mass.maze.formats.options import ReadOptions, goals
from mass.maze.formats.symbols import named_kinds
from mass.maze.maze import Maze

# By kind of cell. Not pure red or green, which other programs use for starts and goals.
COLOURS: Final = ("#ffffff", "#000000", "#6b4423", "#009e73", "#0072b2", "#d55e00")
_FORMATS = ("PNG", "BMP", "GIF", "TIFF", "PPM", "JPEG", "WEBP")
_HEADER_CHUNK = "mass"
_DARK, _LIGHT, _TINT = 96, 160, 32
_UNKNOWN = 255


def read_bitmap(data: bytes, options: ReadOptions) -> Draft:
    if (options.get("dialect") or "bitmap").lower() != "bitmap":
        raise MazeError(f"is an image or another binary file, not {options['dialect']} text")
    pixels, comment = _open(data)
    cells = _shades(pixels)
    for colour, kind in ({c: k for k, c in enumerate(COLOURS)} | _named_colours(options)).items():
        red, green, blue = ImageColor.getrgb(colour)[:3]
        cells[(pixels[..., 0] == red) & (pixels[..., 1] == green) & (pixels[..., 2] == blue)] = kind
    for row, column in goals(options):  # The goal may be marked in any colour.
        marked = cells[row : row + 1, column : column + 1]
        marked[marked == _UNKNOWN] = EMPTY
    if (cells == _UNKNOWN).any():
        cell = first_cell(cells == _UNKNOWN)
        colour = "#" + pixels[cell].tobytes().hex()
        raise MazeError(
            f"pixel {cell}: the colour {colour} is neither dark nor light grey; name it, as "
            f"--food '{colour}', or with --wall or --empty"
        )
    header = read_header(enumerate(comment.split("\n"), 1))
    notes = [] if header else _note_enlargement(cells)
    if not header and not is_wall(cells).any():
        notes.append("found no walls: they must be dark, or named with --wall")
    return Draft(cells, DIALECTS["bitmap"], header, notes, toroidal=False, moves=8)


def bitmap_bytes(maze: Maze, suffix: str) -> bytes:
    """An image file. A PNG keeps the header too."""
    image = Image.fromarray(maze.cells)
    image.putpalette(bytes.fromhex("".join(colour[1:] for colour in COLOURS)))
    header = PngInfo()
    header.add_text(_HEADER_CHUNK, header_text(maze))
    stream = BytesIO()
    image.convert("RGB").save(stream, Image.registered_extensions()[suffix], pnginfo=header)
    return stream.getvalue()


def _open(data: bytes) -> tuple[NDArray[np.uint8], str]:
    """The red, green and blue of each pixel as a viewer shows it, and the header if any."""
    try:
        with warnings.catch_warnings(action="ignore"):
            image = Image.open(BytesIO(data), formats=_FORMATS)
            check_size(image.height, image.width)  # Only the file's header has been read so far.
            return np.asarray(_on_white(image)), str(image.info.get(_HEADER_CHUNK, ""))
    except MazeError:
        raise
    except Image.DecompressionBombError:
        raise MazeError(TOO_MANY_CELLS) from None
    except UnidentifiedImageError:
        raise MazeError(
            "a binary file: neither an image nor text in UTF-8 (save a workbook as CSV)"
        ) from None
    except (OSError, SyntaxError, ValueError, EOFError) as error:
        raise MazeError(f"a damaged image: {error}") from None


def _on_white(image: Image.Image) -> Image.Image:
    image = ImageOps.exif_transpose(image)
    if image.mode.startswith(("I", "F")):  # Deep greys: Pillow would clip them, not scale them.
        grey = np.nan_to_num(np.asarray(image, np.float32)).clip(0)
        image = Image.fromarray((grey * (255 / (grey.max() or 1))).round().astype(np.uint8))
    white = Image.new("RGBA", image.size, "white")
    return Image.alpha_composite(white, image.convert("RGBA")).convert("RGB")


def _shades(pixels: NDArray[np.uint8]) -> Grid:
    """Wall where dark, empty where light, and unknown where coloured or in between."""
    red, green, blue = np.moveaxis(pixels, -1, 0)
    low, high = np.minimum(np.minimum(red, green), blue), np.maximum(np.maximum(red, green), blue)
    cells = np.full(low.shape, _UNKNOWN, np.uint8)
    cells[high <= _DARK] = WALL
    cells[low >= _LIGHT] = EMPTY
    cells[high - low > _TINT] = _UNKNOWN
    return cells


def _named_colours(options: ReadOptions) -> dict[str, int]:
    given = {WALL: options.get("wall"), EMPTY: options.get("empty"), FOOD: options.get("food")}
    kinds = named_kinds({kind: text.split(",") if text else [] for kind, text in given.items()})
    for colour in kinds:
        try:
            ImageColor.getrgb(colour)
        except ValueError:
            raise MazeError(f"{colour!r} is not a colour, such as red or '#ff0000'") from None
    return kinds


def _note_enlargement(cells: Grid) -> list[str]:
    changes = [
        np.flatnonzero((cells[1:] != cells[:-1]).any(axis=1)) + 1,
        np.flatnonzero((cells[:, 1:] != cells[:, :-1]).any(axis=0)) + 1,
    ]
    scale = np.gcd.reduce(np.concatenate([*changes, cells.shape]))
    if scale == 1 or not len(changes[0]):
        return []
    return [f"read a pixel as a cell, but the picture looks enlarged {scale} times"]
