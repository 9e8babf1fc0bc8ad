import struct
import zlib

import numpy as np
import pytest
from PIL import Image

import mass

LIGHT = np.array([[0, 0, 0, 0], [0, 1, 1, 0], [0, 1, 0, 0]], np.uint8)
MAZE = mass.Maze([[1, 1, 1, 1], [1, 0, 3, 1], [1, 0, 1, 1]])


def chunk(data):
    return struct.pack(">I", len(data) - 4) + data + struct.pack(">I", zlib.crc32(data))


@pytest.fixture
def load(tmp_path):
    def saved(image, suffix="png", **options):
        image.save(tmp_path / f"maze.{suffix}")
        return mass.load(tmp_path / f"maze.{suffix}", **options)

    return saved


@pytest.mark.parametrize(
    ("mode", "suffix"),
    [
        *((mode, "png") for mode in ("1", "L", "LA", "P", "RGB", "RGBA")),
        *((mode, "tiff") for mode in ("CMYK", "F", "I", "YCbCr", "PA")),
        ("P", "gif"),
        ("1", "bmp"),
        ("1", "pbm"),
        ("L", "pgm"),
    ],
)
def test_colour_modes(load, mode, suffix):
    assert load(Image.fromarray(LIGHT * 255).convert(mode), suffix, goal=(1, 2)) == MAZE


def test_sixteen_bit_greys_are_scaled_not_clipped(load):
    assert load(Image.fromarray(LIGHT.astype(np.uint16) * 60_000 + 4000), goal=(1, 2)) == MAZE


def test_transparent_is_empty(load):
    pixels = np.zeros((*LIGHT.shape, 4), np.uint8)
    pixels[..., 3] = 255 - 255 * LIGHT
    assert load(Image.fromarray(pixels), goal=(1, 2)) == MAZE


@pytest.mark.parametrize(
    ("depth", "channels", "wall", "floor"),
    [
        (2, 1, 0, 1),
        (4, 1, 0, 1),
        (8, 1, 16, 0),
        (16, 1, 4000, 0),
        (16, 1, 0, 1),
        (8, 3, 0, 16),
        (16, 3, 0, 4096),
    ],
)
def test_a_transparent_colour_is_empty_at_any_depth(tmp_path, depth, channels, wall, floor):
    def scanline(row):
        bits = "".join(f"{floor if is_light else wall:0{depth}b}" * channels for is_light in row)
        return b"\0" + int(bits, 2).to_bytes(len(bits) // 8)

    chunks = [
        b"IHDR" + struct.pack(">IIBBBBB", 4, 3, depth, channels - 1, 0, 0, 0),
        b"tRNS" + struct.pack(">H", floor) * channels,
        b"IDAT" + zlib.compress(b"".join(map(scanline, LIGHT))),
        b"IEND",
    ]
    (tmp_path / "maze.png").write_bytes(b"\x89PNG\r\n\x1a\n" + b"".join(map(chunk, chunks)))
    assert mass.load(tmp_path / "maze.png", goal=(1, 2)) == MAZE


def test_a_colour_is_never_guessed(load):
    image = Image.fromarray(LIGHT * 255).convert("RGB")
    image.putpixel((2, 1), (255, 0, 0))
    with pytest.raises(mass.MazeError, match=r"pixel \(1, 2\).*--food '#ff0000'"):
        load(image)
    assert (
        load(image, food="#FF0000") == load(image, food="red") == load(image, goal=(1, 2)) == MAZE
    )
    with pytest.raises(mass.MazeError, match="not a colour"):
        load(image, food="F")


def test_of_two_colours_neither_is_offered_as_food(load):
    image = Image.fromarray(LIGHT * 255).convert("RGB")
    image.putpixel((2, 1), (0, 255, 0))
    image.putpixel((1, 2), (255, 0, 0))
    with pytest.raises(mass.MazeError, match=r"which of '#00ff00' and '#ff0000' is which\?"):
        load(image)
    assert load(image, food="lime", enemy="red").cells[1:, 1:3].tolist() == [[0, 3], [5, 1]]


@pytest.mark.parametrize("colour", ["pink", "lightblue", "#003c00", "gray"])
def test_tints_are_colours_too(load, colour):
    image = Image.fromarray(LIGHT * 255).convert("RGB")
    image.paste(colour, (1, 1, 2, 2))
    with pytest.raises(mass.MazeError, match=r"pixel \(1, 1\)"):
        load(image, goal=(1, 2))


def test_an_enlarged_picture_is_read_in_cells_unless_told_otherwise(load):
    image = Image.fromarray(np.kron(LIGHT * 255, np.ones((5, 5), np.uint8)))
    maze = load(image, goal=(1, 2))
    assert maze == MAZE
    assert maze.notes[0].startswith("found 4x3 cells of 5 pixels")
    assert "--cells 20x15" in maze.notes[0]
    assert load(image, goal=(6, 6), cells="20x15").cells.shape == (15, 20)


def test_the_unknown_ground_of_a_ros_map_is_not_free(load):
    image = Image.fromarray(np.array([[0, 0, 0, 205], [0, 254, 254, 205], [0, 254, 0, 205]], "B"))
    maze = load(image, "pgm", goal=(1, 2))
    assert maze == MAZE
    assert "--empty '#cdcdcd'" in maze.notes[0]
    assert load(image, "pgm", goal=(1, 2), empty="#cdcdcd").cells[:, 3].tolist() == [0, 0, 0]


def test_a_second_light_grey_is_floor_with_a_note(load):
    image = Image.fromarray(LIGHT * 255)
    image.putpixel((1, 2), 190)
    maze = load(image, goal=(1, 2))
    assert maze == MAZE
    assert "--wall black,'#bebebe'" in maze.notes[0]
    assert load(image, goal=(1, 2), wall="black,#bebebe").cells[2, 1] == 2


@pytest.mark.parametrize("side", [4097, 10_000, 100_000])
def test_a_huge_image_is_refused_from_its_header(tmp_path, side):
    header = chunk(b"IHDR" + struct.pack(">IIBBBBB", side, side, 8, 0, 0, 0, 0))
    (tmp_path / "huge.png").write_bytes(b"\x89PNG\r\n\x1a\n" + header + chunk(b"IDAT"))
    with pytest.raises(mass.MazeError, match="too large"):
        mass.load(tmp_path / "huge.png")


def test_damaged_and_binary_files(tmp_path):
    path = tmp_path / "maze.png"
    mass.save(mass.load("woods7"), path)
    path.write_bytes(path.read_bytes()[:-150])
    with pytest.raises(mass.MazeError, match=r"maze\.png: a damaged image"):
        mass.load(path)
    path.write_bytes(np.random.default_rng(0).bytes(500))
    with pytest.raises(mass.MazeError, match="a binary file"):
        mass.load(path)
