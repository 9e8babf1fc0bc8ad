"""The few shapes that both the PNG and the SVG writer draw. Lengths are in CSS pixels."""

from collections.abc import Iterator, Sequence
from functools import cache
from importlib.util import find_spec
from itertools import count
from math import ceil
from pathlib import Path
from typing import Literal, NamedTuple

from PIL import ImageFont

from mass.maze.cells import Grid
from mass.show.maps.palette import INK

Point = tuple[float, float]


class Raster(NamedTuple):
    x: int
    y: int
    width: int
    height: int
    shades: Grid


class Line(NamedTuple):
    start: Point
    end: Point
    colour: str
    width: float


class Polygon(NamedTuple):
    points: Sequence[Point]
    fill: str


class Disc(NamedTuple):
    centre: Point
    radius: float
    fill: str


class Label(NamedTuple):
    at: Point  # level with the middle of a capital
    text: str
    size: float
    colour: str = INK
    anchor: Literal["start", "middle", "end"] = "middle"
    bold: bool = False

    @property
    def baseline(self) -> float:
        return self.at[1] + 0.36 * self.size

    @property
    def width(self) -> float:
        return text_width(self.text, self.size, self.bold)


Shape = Raster | Line | Polygon | Disc | Label


class Scene(NamedTuple):
    """Shapes, and whole scenes at an offset, in the order in which they are painted."""

    width: int
    height: int
    shapes: Sequence[Shape]
    parts: Sequence[tuple[tuple[int, int], "Scene"]] = ()
    zoom: float = 1  # applies to the contents; `width` and `height` are already zoomed

    def zoomed(self, by: float) -> "Scene":
        size = ceil(self.width * by), ceil(self.height * by)
        return Scene(*size, self.shapes, self.parts, self.zoom * by)

    def flattened(
        self, x: float = 0, y: float = 0, zoom: float = 1
    ) -> Iterator[tuple[float, float, float, Sequence[Shape]]]:
        """For this scene and each one inside it: its origin, its zoom and its own shapes."""
        zoom *= self.zoom
        yield x, y, zoom, self.shapes
        for (across, down), part in self.parts:
            yield from part.flattened(x + across * zoom, y + down * zoom, zoom)


def round_strides() -> Iterator[int]:
    """The spacings that ticks may have: 1, 2, 5, 10, 20, 50 and so on."""
    return (each * 10**power for power in count() for each in (1, 2, 5))


def box(x: float, y: float, width: float, height: float, fill: str) -> Polygon:
    return Polygon([(x, y), (x + width, y), (x + width, y + height), (x, y + height)], fill)


@cache
def font(size: float, bold: bool) -> ImageFont.FreeTypeFont:
    """DejaVu Sans, which matplotlib ships, found without the cost of importing it."""
    spec = find_spec("matplotlib")
    if spec is None or spec.origin is None:
        raise ModuleNotFoundError("matplotlib, whose font the pictures use, is not installed")
    name = f"mpl-data/fonts/ttf/DejaVuSans{'-Bold' if bold else ''}.ttf"
    return ImageFont.truetype(Path(spec.origin).parent / name, size)


def text_width(text: str, size: float, bold: bool = False) -> float:
    """The width in DejaVu, which is wide enough to allow for whatever font a viewer has."""
    # Chinese and the like are missing from DejaVu, and a full square wide in other fonts.
    squares = sum(char >= "\u2e80" for char in text)
    return size * (font(100, bold).getlength(text) / 100 + 0.4 * squares)


def shortened(text: str, size: float, width: float, bold: bool = False) -> str:
    kept = text[:300]
    if text_width(kept, size, bold) <= width and kept == text:
        return text
    while kept and text_width(kept + "…", size, bold) > width:
        kept = kept[:-1]
    return kept + "…"
