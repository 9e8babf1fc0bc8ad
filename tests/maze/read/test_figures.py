"""Pictures with many pixels to a cell."""

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from matplotlib.figure import Figure
from PIL import Image, ImageDraw, ImageFont

import mass
from tests.maze.read.samples import CELLAR_MAZE, load, saved, spelt, walled_cells

CELLS = CELLAR_MAZE.cells


def enlarged(cells, scale, how=Image.Resampling.NEAREST):
    image = Image.fromarray(spelt(cells, [[0, 0, 0], [255, 255, 255], [255, 0, 0]]).astype("B"))
    return image.resize((round(image.width * scale), round(image.height * scale)), how)


def with_margin(image, margin):
    page = Image.new("RGB", (image.width + 2 * margin, image.height + 2 * margin), "white")
    page.paste(image, (margin, margin))
    return page


def plotted(cells, colours="binary", *, grid=False, star=30):
    figure = Figure(figsize=(4, 3))
    axes = figure.subplots()
    figure.colorbar(axes.imshow(cells == 1, cmap=colours))
    axes.set_title("A maze")
    axes.scatter(*np.argwhere(cells == 3)[0][::-1], star, "red", marker="*")
    axes.grid(grid)
    return saved(figure.savefig)


def printed(cells, side, wall="#909090", letters=((3, "F"),)):
    """As in a paper: thin grid lines, a letter for the food, and a caption."""
    rows, columns = cells.shape
    image = Image.new("RGB", (columns * side + 60, rows * side + 90), "white")
    draw, font = ImageDraw.Draw(image), ImageFont.load_default(0.6 * side)
    for (row, column), kind in np.ndenumerate(cells):
        x, y = 30 + column * side, 30 + row * side
        draw.rectangle([x, y, x + side, y + side], wall if kind == 1 else "white", "black")
        draw.text((x + side / 2, y + side / 2), dict(letters).get(kind, ""), "black", font, "mm")
    draw.text((30, rows * side + 50), "Figure 3", "black", font)
    return image.resize((image.width * 9 // 10, image.height * 9 // 10), Image.Resampling.LANCZOS)


def png(image):
    return saved(image.save, "PNG")


PICTURES = {
    "whole scale": lambda cells, side: png(enlarged(cells, side // 8)),
    "any scale": lambda cells, side: png(enlarged(cells, side / 4)),
    "jpeg": lambda cells, side: saved(enlarged(cells, side / 2).save, "JPEG", quality=60),
    "margin": lambda cells, side: png(with_margin(enlarged(cells, 20), side - 10)),
    "plot": lambda cells, side: plotted(cells),
    "paper": lambda cells, side: png(printed(cells, side + 10)),
}


@pytest.mark.parametrize("form", PICTURES)
@settings(max_examples=12)
@given(walled_cells(), st.integers(20, 50))
def test_a_maze_survives_each_kind_of_picture(form, cells, side):
    maze = load(PICTURES[form](cells, side), food="red")
    assert maze == mass.Maze(cells)
    assert maze.notes[0].startswith(f"found {maze.width}x{maze.height} cells")


@settings(max_examples=25)
@given(walled_cells(), st.tuples(*[st.floats(0, 1)] * 2), st.integers(1, 30))
def test_a_blot_gives_the_maze_or_a_refusal_or_a_note(cells, place, radius):
    image = enlarged(cells, 20)
    ImageDraw.Draw(image).circle(np.multiply(place, image.size).tolist(), radius, "blue")
    try:
        maze = load(saved(image.save, "JPEG"), food="red")
    except mass.MazeError as error:
        message = str(error)
        assert "\n" not in message
    else:
        walls = np.count_nonzero(maze.cells == 1)
        assert maze == mass.Maze(cells) or f"({walls} wall" in maze.notes[0]


@settings(max_examples=30)
@given(walled_cells())
def test_a_pixel_to_a_cell_is_left_so(cells):
    cells = np.tile(cells % 3, (4, 4))
    maze = load(png(enlarged(cells, 1)), goal=(1, 1), moves=8)
    assert np.array_equal(maze.cells % 3, cells)


@pytest.mark.parametrize(
    "name", ["woods101", "woods1", "russell-norvig", "gerard-sigaud", "woods2"]
)
def test_renderings_read_back(tmp_path, name):
    maze = mass.load(name)
    mass.render(maze).save(tmp_path / "maze.png")
    assert mass.load(tmp_path / "maze.png") == replace(maze, start=None)


@settings(max_examples=15)
@given(st.integers(0, 2**32), st.integers(14, 40), st.integers(1, 3), st.booleans())
def test_a_line_drawing_is_read_as_partitions(seed, side, width, blurred):
    rng = np.random.default_rng(seed)
    rows, columns = rng.integers(4, 9, 2).tolist()
    partitions = rng.integers(1, 3, (rows, columns))  # a binary-tree maze
    image = Image.new("L", (columns * side + 20, rows * side + 20), "white")
    draw = ImageDraw.Draw(image)
    draw.rectangle([9, 9, 10 + columns * side, 10 + rows * side], None, "black", width)
    for (row, column), bit in np.ndenumerate(partitions):
        x, y = 10 + (column + 1) * side, 10 + (row + 1) * side
        draw.line([(x, y - side) if bit == 1 else (x - side, y), (x, y)], "black", width)
    if blurred:
        image = image.resize((image.width * 5 // 4, image.height * 5 // 4))
    cells = np.zeros((rows, columns), int)
    cells[0, 0] = 3
    assert load(png(image), goal=(0, 0)) == mass.Maze(cells, moves=4, partitions=partitions)


def test_a_smooth_enlargement_is_judged_by_the_very_middle():
    data = png(enlarged(CELLS, 30, Image.Resampling.BICUBIC))
    assert load(data, food="red") == load(data, food="red", cells="9x7") == CELLAR_MAZE


def test_a_plots_grid_lines_do_not_split_its_cells():
    assert np.array_equal(load(plotted(CELLS, grid=True, star=0), goal=(3, 7)).cells, CELLS)


def test_cells_settles_the_size_or_says_why_not():
    data = png(with_margin(enlarged(CELLS, 20), 20))
    assert load(data, food="red", cells="9x7", moves=8).notes == ()
    assert load(data, food="red", cells="11x9").cells[0].tolist() == [0] * 11
    with pytest.raises(
        mass.MazeError, match="does not divide into 7x9 cells; it seems to have 9x7"
    ):
        load(data, food="red", cells="7x9")


def test_a_goal_beyond_the_grid_is_a_pixel_unless_cells_is_given():
    data = png(enlarged(CELLS, 10))
    maze = load(data, goal=(35, 75))
    assert maze == CELLAR_MAZE
    assert "--goal 3,7" in maze.notes[1]
    with pytest.raises(mass.MazeError, match="outside the grid of 7 rows"):
        load(data, goal=(35, 75), cells="9x7", food="red")


def test_unknown_colours_are_all_listed_with_their_likely_kinds():
    data = plotted(CELLS, "viridis", star=0)
    with pytest.raises(mass.MazeError, match=r"try --wall '#fde72.' --empty '#440154' --goal"):
        load(data)
    assert load(data, wall="#fde725", empty="#440154", goal=(3, 7)) == CELLAR_MAZE


def test_letters_are_not_read():
    cells = CELLS.copy()
    cells[1, 1] = 5
    data = png(printed(cells, 40, "black", [(3, "G"), (5, "S")]))
    with pytest.raises(mass.MazeError, match="signs at 1,1 3,7 are not read; --goal"):
        load(data)
    assert load(data, goal=(3, 7)) == CELLAR_MAZE
    with pytest.raises(mass.MazeError, match="hold letters"):
        load(png(printed(CELLS, 40, "white", [(1, "T"), (3, "F")])), goal=(3, 7))


def test_light_walls_get_a_note():
    data = png(enlarged(np.where(CELLS == 1, 0, 1), 10))
    assert any("--wall white" in note for note in load(data, goal=(0, 3)).notes)
    assert load(data, wall="white", empty="black", goal=(3, 7)) == CELLAR_MAZE


def test_a_photograph_is_refused():
    noise = np.random.default_rng(0).integers(0, 256, (60, 80, 3), np.uint8)
    with pytest.raises(mass.MazeError, match=r"no grid of cells was found.*--cells"):
        load(saved(Image.fromarray(noise).save, "JPEG"))
