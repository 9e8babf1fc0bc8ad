"""A scene as pixels."""

from collections.abc import Sequence
from io import BytesIO

from PIL import Image, ImageDraw

from mass.show.maps.palette import PALETTE, PAPER
from mass.show.maps.shapes import Disc, Label, Line, Point, Polygon, Raster, Scene, Shape, font

_MOST_PIXELS_SMOOTHED = 40_000_000
_ANCHORS = {"start": "ls", "middle": "ms", "end": "rs"}
_RGB = bytes.fromhex("".join(colour[1:] for colour in PALETTE))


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


def raster_image(raster: Raster) -> Image.Image:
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
                    cells = raster_image(shape).resize(size, Image.Resampling.NEAREST)
                else:
                    cells = raster_image(shape).convert("RGB").resize(size, Image.Resampling.BOX)
                image.paste(cells, placed((x, y)))
            case Line(start, end, colour, width):
                draw.line([placed(start), placed(end)], colour, max(1, round(width * scale)))
            case Polygon(points, fill):
                draw.polygon([*map(placed, points)], fill)
            case Disc(centre, radius, fill):
                draw.circle(placed(centre), radius * scale, fill)
            case Label((x, _), text, points_high, colour, anchor, bold):
                face = font(points_high * scale, bold)
                draw.text(placed((x, shape.baseline)), text, colour, face, _ANCHORS[anchor])
