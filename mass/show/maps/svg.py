"""A scene as SVG."""

from base64 import b64encode
from collections.abc import Iterator
from html import escape
from io import BytesIO

import numpy as np

from mass.show.maps.palette import PALETTE, PAPER
from mass.show.maps.png import raster_image
from mass.show.maps.shapes import Disc, Label, Line, Polygon, Raster, Scene, Shape
from mass.utils.escaping import printable

_MOST_CELLS_AS_PATHS = 20_000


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
    raster_image(raster).resize((columns * times, rows * times)).save(stream, "PNG")
    return (
        f'<image x="{raster.x}" y="{raster.y}" width="{raster.width}" height="{raster.height}" '
        'image-rendering="optimizeSpeed" style="image-rendering:pixelated" '
        f'xlink:href="data:image/png;base64,{b64encode(stream.getvalue()).decode()}"/>'
    )
