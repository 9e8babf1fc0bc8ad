"""A scene of a few shapes, drawn alike as PNG and as SVG. Lengths are in CSS pixels."""

from base64 import b64encode
from collections.abc import Iterator, Sequence
from functools import cache
from html import escape
from importlib.util import find_spec
from io import BytesIO
from itertools import count
from math import ceil
from pathlib import Path
from typing import Literal, NamedTuple

import numpy as np
from PIL import Image, ImageDraw, ImageFont

from mass.maze.cells import Grid
from mass.show.maps.picture import INK, PALETTE, PAPER
from mass.utils.escaping import printable

Point = tuple[float, float]

_MOST_PIXELS_SMOOTHED = 40_000_000
_ANCHORS = {"start": "ls", "middle": "ms", "end": "rs"}
_RGB = bytes.fromhex("".join(colour[1:] for colour in PALETTE))
_MOST_CELLS_AS_PATHS = 20_000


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
def _font(size: float, bold: bool) -> ImageFont.FreeTypeFont:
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
    return size * (_font(100, bold).getlength(text) / 100 + 0.4 * squares)


def shortened(text: str, size: float, width: float, bold: bool = False) -> str:
    kept = text[:300]
    if text_width(kept, size, bold) <= width and kept == text:
        return text
    while kept and text_width(kept + "…", size, bold) > width:
        kept = kept[:-1]
    return kept + "…"


def png_bytes(scene: Scene) -> bytes:
    """A scene as PNG. Small figures get two pixels to the unit, which prints well."""
    density = 2 if scene.width * scene.height <= 2_500_000 else 1
    stream = BytesIO()
    paint(scene, density).save(stream, "PNG", dpi=(96 * density,) * 2, compress_level=3)
    return stream.getvalue()


def paint(scene: Scene, density: int = 1) -> Image.Image:
    # Pillow does not smooth the edges of shapes, so they are drawn large and reduced.
    smoothing = 2 if scene.width * scene.height * (2 * density) ** 2 <= _MOST_PIXELS_SMOOTHED else 1
    scale = density * smoothing
    image = Image.new("RGB", (scene.width * scale, scene.height * scale), PAPER)
    for x, y, zoom, shapes in scene.flattened():
        _paint_shapes(image, shapes, (x * scale, y * scale), zoom * scale)
    return image.reduce(smoothing) if smoothing > 1 else image


def _raster_image(raster: Raster) -> Image.Image:
    image = Image.fromarray(raster.shades)
    image.putpalette(_RGB)
    return image


def _paint_shapes(image: Image.Image, shapes: Sequence[Shape], origin: Point, scale: float) -> None:
    draw = ImageDraw.Draw(image)

    def placed(point: Point) -> tuple[int, int]:
        return round(origin[0] + point[0] * scale), round(origin[1] + point[1] * scale)

    for shape in shapes:
        match shape:
            case Raster(x, y, width, height, shades):
                size = max(1, round(width * scale)), max(1, round(height * scale))
                if size[0] >= shades.shape[1]:
                    cells = _raster_image(shape).resize(size, Image.Resampling.NEAREST)
                else:
                    cells = _raster_image(shape).convert("RGB").resize(size, Image.Resampling.BOX)
                image.paste(cells, placed((x, y)))
            case Line(start, end, colour, width):
                draw.line([placed(start), placed(end)], colour, max(1, round(width * scale)))
            case Polygon(points, fill):
                draw.polygon([*map(placed, points)], fill)
            case Disc(centre, radius, fill):
                draw.circle(placed(centre), radius * scale, fill)
            case Label((x, _), text, points_high, colour, anchor, bold):
                face = _font(points_high * scale, bold)
                draw.text(placed((x, shape.baseline)), text, colour, face, _ANCHORS[anchor])


def svg_text(scene: Scene, title: str, most_as_paths: int = _MOST_CELLS_AS_PATHS) -> str:
    """A grid of more cells than `most_as_paths` is embedded as a bitmap."""
    size = f'width="{scene.width}" height="{scene.height}"'
    lines = [
        '<svg xmlns="http://www.w3.org/2000/svg" xmlns:xlink="http://www.w3.org/1999/xlink" '
        f'{size} viewBox="0 0 {scene.width} {scene.height}" role="img" '
        'font-family="DejaVu Sans, Verdana, Arial, sans-serif">',
        f"<title>{escape(printable(title))}</title>",
        f'<rect {size} fill="{PAPER}"/>',
    ]
    for x, y, zoom, shapes in scene.flattened():
        if shapes:
            lines += [f'<g transform="translate({x:g} {y:g}) scale({zoom:g})">']
            lines += [*(_element(shape, most_as_paths) for shape in shapes), "</g>"]
    return "\n".join([*lines, "</svg>\n"])


def _element(shape: Shape, most_as_paths: int) -> str:
    match shape:
        case Raster():
            small = shape.shades.size <= most_as_paths
            return "\n".join(_paths(shape)) if small else _embedded(shape)
        case Line((x1, y1), (x2, y2), colour, width):
            path = f"M{x1:.6g} {y1:.6g}L{x2:.6g} {y2:.6g}"
            return f'<path d="{path}" stroke="{colour}" stroke-width="{width:.3g}"/>'
        case Polygon(points, fill):
            corners = " ".join(f"{x:.6g},{y:.6g}" for x, y in points)
            return f'<polygon points="{corners}" fill="{fill}"/>'
        case Disc((x, y), radius, fill):
            return f'<circle cx="{x:g}" cy="{y:g}" r="{radius:.4g}" fill="{fill}"/>'
        case Label((x, _), text, size, colour, anchor, bold):
            weight = ' font-weight="bold"' if bold else ""
            style = f'font-size="{size:g}" fill="{colour}" text-anchor="{anchor}"{weight}'
            return f'<text x="{x:g}" y="{shape.baseline:g}" {style}>{escape(text)}</text>'


def _paths(raster: Raster) -> Iterator[str]:
    """A path for each shade, with a rectangle for each run of it along a row."""
    rows, columns = raster.shades.shape
    runs: dict[int, list[str]] = {}
    for row, shades in enumerate(raster.shades):
        starts = [0, *(np.flatnonzero(shades[1:] != shades[:-1]) + 1).tolist()]
        for start, end in zip(starts, [*starts[1:], columns], strict=True):
            runs.setdefault(int(shades[start]), []).append(f"M{start} {row}H{end}v1H{start}z")
    scale = f"{raster.width / columns:g} {raster.height / rows:g}"
    transform = f"translate({raster.x} {raster.y}) scale({scale})"
    yield f'<g transform="{transform}" shape-rendering="crispEdges">'
    yield from (f'<path fill="{PALETTE[shade]}" d="{"".join(runs[shade])}"/>' for shade in runs)
    yield "</g>"


def _embedded(raster: Raster) -> str:
    stream = BytesIO()
    # Enlarged a little, for viewers that smooth images whatever they are told.
    rows, columns = raster.shades.shape
    times = min(4, max(1, raster.width // columns // 2))
    _raster_image(raster).resize((columns * times, rows * times)).save(stream, "PNG")
    return (
        f'<image x="{raster.x}" y="{raster.y}" width="{raster.width}" height="{raster.height}" '
        'image-rendering="optimizeSpeed" style="image-rendering:pixelated" '
        f'xlink:href="data:image/png;base64,{b64encode(stream.getvalue()).decode()}"/>'
    )
