from dataclasses import replace
from io import BytesIO
from itertools import combinations, pairwise
from typing import get_args
from xml.etree import ElementTree

import numpy as np
import pytest
from hypothesis import given, settings
from PIL import Image, ImageColor
from rich.console import Console

import mass
from benchmarks import layouts
from mass.defaults import Map
from mass.show.maps import picture as palette
from mass.show.maps.layout import contact_sheet, figure
from mass.show.maps.scene import Label, text_width
from tests.reference import Reference
from tests.samples import EVERYTHING, HOSTILE
from tests.strategies import mazes

MAPS = [each for each in get_args(Map) if each != "controller"]  # those of the cells


def grid(maze, map, **options):
    lines = mass.render(maze, map, **options).text().partition("\n;")[0].splitlines()
    return [line.split() for line in lines]


def picture(maze, map):
    return mass.render(maze, map, q_runs=1)._pictures[0]


def texts(svg):
    return [each.text for each in ElementTree.fromstring(svg).iterfind(".//{*}text")]


def label_boxes(scene):
    for x, y, zoom, shapes in scene.flattened():
        for label in (shape for shape in shapes if isinstance(shape, Label)):
            width = text_width(label.text, label.size, label.bold)
            left = label.at[0] - width * {"start": 0, "middle": 0.5, "end": 1}[label.anchor]
            top = label.at[1] - label.size / 2
            corners = np.array([left, top, left + width, top + label.size])
            yield corners * zoom + [x, y, x, y]


def assert_labels_fit(scene):
    left, top, right, bottom = np.array(list(label_boxes(scene))).T
    across = (left[:, None] < right) & (right[:, None] > left)
    down = (top[:, None] < bottom) & (bottom[:, None] > top)
    assert (across & down).sum() == len(left)  # Each meets itself alone.
    assert min(left.min(), top.min()) >= 0
    assert right.max() <= scene.width
    assert bottom.max() <= scene.height


@settings(max_examples=50)
@given(mazes())
def test_the_step_map_in_text_is_the_grid_of_distances(maze):
    reference = Reference(maze)
    text = mass.render(maze, "steps", reachable_only=True).text()
    rows = [line.split(" ") for line in text.splitlines()]
    assert np.shape(rows) == maze.cells.shape
    for (row, column), symbol in reference.symbol.items():
        expected = reference.distance.get((row, column), "?") if symbol == "." else symbol
        assert rows[row][column] == str(expected)


def test_woods101_by_hand():
    assert grid("woods101", "aliasing")[1::2] == [list("#.1.1.#"), list("#2#F#2#")]
    assert grid("woods101", "policy")[1:3] == [list("#→↘↓↙←#"), list("#↗#↓#↖#")]
    assert grid("maze10", "policy")[1][6] == "↙←"
    assert (
        "; type III: same distance, other direction: in 1"
        in mass.render("woods101", "aliasing").text()
    )


@pytest.mark.parametrize("name", ["woods101", "e1", "littman57"])
def test_the_q_maps_show_the_run_behind_psi(name):
    profile, cells = mass.analyze(name, seed=4), np.array(grid(name, "q-steps", seed=4)).ravel()
    steps = [1000 if each == "x" else int(each) for each in cells if each not in "#F"]
    assert np.mean(steps) == pytest.approx(profile.phi_q)


def test_every_coefficient_is_shown():
    drawing = mass.render("maze4", "q-values", q_runs=1)
    (beside_food,) = (line for line in drawing.text().splitlines() if line.startswith("1,5 "))
    assert beside_food.split()[1:5] == [
        Reference(mass.load("maze4")).percept[1, 5],
        "710",
        "710",
        "1000",
    ]
    assert len(texts(drawing.svg())) > 26 * 8


@pytest.mark.parametrize("map", ["steps", "aliasing"])
def test_a_png_has_each_cell_in_its_colour(map):
    shown = picture("maze10", map)
    drawn = figure(shown)
    image = Image.open(BytesIO(mass.render("maze10", map).png()))
    for (row, column), shade in np.ndenumerate(shown.shades):
        if shade != 3:
            spot = np.add(drawn.corner, np.add((column, row), 0.15) * drawn.side)
            pixel = image.getpixel(
                tuple((spot * image.width / drawn.scene.width).astype(int).tolist())
            )
            assert pixel == ImageColor.getrgb(palette.PALETTE[shade])


@pytest.mark.parametrize("map", MAPS)
def test_every_feature_shows_and_the_name_stays_text(map):
    drawing = mass.render(EVERYTHING, map, q_runs=1)
    keys = {"wall", "second wall", "food", "second food", "enemy", "partition", "edges wrap"}
    assert {HOSTILE, "F", "G", "E", *keys} <= set(texts(drawing.svg()))
    console = Console(width=80)
    with console.capture() as captured:
        console.print(drawing)
    assert all(each in captured.get() for each in (HOSTILE, "|", "▒", "█", "The edges wrap."))
    plain = replace(EVERYTHING, partitions=None)
    assert mass.render(plain, map, q_runs=1).png() != drawing.png()


@pytest.mark.parametrize("maze", ["e2", "mazef1", EVERYTHING], ids=repr)
def test_the_labels_of_a_controller_never_overlap(maze):
    drawing = mass.render(maze, "controller")
    assert_labels_fit(drawing._scene())
    assert getattr(maze, "name", maze) in texts(drawing.svg())


def test_a_control_character_in_a_name_leaves_valid_svg():
    assert r"a\x07b" in texts(mass.render(replace(EVERYTHING, name="a\ab")).svg())


@pytest.mark.parametrize("map", MAPS)
@pytest.mark.parametrize(
    "maze", ["woods7", "lab1", "mazef1", EVERYTHING, layouts.snake(45)], ids=repr
)
def test_labels_never_overlap(maze, map):
    assert_labels_fit(figure(picture(maze, map)).scene)


@pytest.mark.parametrize("map", ["maze", "steps", "aliasing"])
def test_a_contact_sheet_names_every_maze(map):
    long_named = replace(EVERYTHING, name="a very long name " * 9)
    drawing = mass.render([*mass.builtin_names(), long_named, layouts.snake(300)], map)
    assert set(mass.builtin_names()) <= set(texts(drawing.svg()))
    assert_labels_fit(contact_sheet(drawing._pictures))


def test_on_a_large_maze_labels_give_way_to_a_colour_bar():
    drawing = mass.render(layouts.snake(300), "steps")
    assert len(texts(drawing.svg())) < 60
    assert "steps to food" in texts(drawing.svg())
    assert_labels_fit(figure(drawing._pictures[0]).scene)
    with (console := Console(width=80)).capture() as captured:
        console.print(drawing)
    assert "An overview, 1 in 4" in captured.get()


def test_small_cells_still_show_their_partitions():
    partitions = np.zeros((400, 400), int)
    partitions[:-1, 200] = 1
    room = layouts.room(400)
    plain, divided = (
        np.array(Image.open(BytesIO(mass.render(maze).png())).convert("L"))[1000, 100:-100]
        for maze in (room, replace(room, partitions=partitions))
    )
    assert plain.min() > 200 > 60 > divided.min()


def test_colours_differ_in_greyscale():
    def lightness(shade):
        return 116 * palette.luminance(palette.PALETTE[shade]) ** (1 / 3) - 16

    types = range(palette.FIRST_TYPE, palette.FIRST_LEVEL)
    for together in ([0, 1, *types], [1, palette.STUCK, 255]):
        assert all(abs(lightness(a) - lightness(b)) > 9 for a, b in combinations(together, 2))
    assert all(lightness(a) > lightness(b) for a, b in pairwise(range(palette.FIRST_LEVEL, 256, 8)))


def test_a_maze_draws_itself_in_jupyter():
    assert "woods1" in texts(mass.load("woods1")._repr_svg_())


def test_an_unknown_map():
    with pytest.raises(mass.MazeError, match="did you mean steps"):
        mass.render("woods1", "step")


def test_an_overview_keeps_an_odd_last_row():
    with (console := Console(width=80)).capture() as captured:
        console.print(mass.render(layouts.snake(81), "steps"))  # 41 rows of 41 are shown
    assert sum("▀" * 41 in line for line in captured.get().splitlines()) == 21
