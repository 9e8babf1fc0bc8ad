from hashlib import sha256
from itertools import islice

import numpy as np
import pytest

import mass
from mass.generation.likeness import signatures
from mass.generation.recipes import load_recipe, recipe_names
from tests.reference import TYPES, Reference


def type_of(reference):
    highest = max(map(reference.cell_type, reference.cells), key=TYPES.index)
    return "none" if highest == "distinct" else highest


def views(cells, toroidal):
    """Every rotation and mirroring of a grid, and on a torus every shift of those."""
    for turned in (np.rot90(side, turns) for side in (cells, cells.T) for turns in range(4)):
        for shift in np.ndindex(turned.shape if toroidal else (1, 1)):
            yield np.roll(turned, shift, axis=(0, 1))


def canonical(maze):
    return min((view.shape, view.tobytes()) for view in views(maze.cells, maze.toroidal))


@pytest.mark.parametrize("type", ["none", "pseudo", "I", "II", "III"])
@pytest.mark.parametrize(
    "shape",
    [
        {"size": "10x10", "toroidal": True},
        {"size": "13x8"},
        {"size": "7x11", "toroidal": True, "food": 3},
        {"size": "8x8", "moves": 4, "food": 2},
    ],
)
def test_every_maze_is_solvable_and_of_the_type_ordered(type, shape):
    for seed in range(8):
        for maze in mass.generate(count=3, type=type, seed=seed, **shape):
            reference = Reference(maze)
            assert reference.cells == reference.empty
            assert type_of(reference) == type
            assert len(reference.food) == shape.get("food", 1)
            assert f"{maze.width}x{maze.height}" == shape["size"]
            assert mass.parse(str(maze)) == maze


@pytest.mark.parametrize("type", ["I", "II"])
def test_rare_types_are_found_in_large_mazes(type):
    for maze in mass.generate("30x30", 3, type=type, empty_cells="250:"):
        reference = Reference(maze)
        assert len(reference.cells) == len(reference.empty) >= 250
        assert type_of(reference) == type


@pytest.mark.parametrize("seed", range(4))
def test_ranges_are_met(seed):
    order = {"phi": "4:5", "density": (0.5, 0.6), "valency": "3:4", "phi_ratio": "1.02:1.2"}
    for maze in mass.generate("12x12", 3, seed=seed, **order):
        reference = Reference(maze)
        assert 4 <= reference.phi() <= 5
        assert 0.5 <= mass.analyze(maze, quick=True).density <= 0.6
        assert 3 <= max(map(len, reference.states.values())) <= 4
        assert 1.02 <= reference.phi_prime() / reference.phi() <= 1.2


def test_a_straight_walk_makes_corridors_and_a_winding_one_rooms():
    def open_moves(straightness):
        mazes = mass.generate("30x30", 10, open=0.2, straightness=straightness)
        profiles = [mass.analyze(maze, quick=True) for maze in mazes]
        return np.mean([each.possible_moves / each.empty_cells for each in profiles])

    assert open_moves(0) > open_moves(0.95) + 1


@pytest.mark.parametrize(("size", "toroidal"), [("3x4", True), ("3x3", True), ("5x5", False)])
def test_no_two_mazes_are_alike(size, toroidal):
    mazes = list(mass.generate(size, 40, toroidal=toroidal))
    assert len(set(map(canonical, mazes))) == 40


@pytest.mark.parametrize("toroidal", [False, True])
def test_the_signature_ignores_rotation_mirroring_and_shifts(toroidal):
    for maze in mass.generate("6x5", 5, toroidal=toroidal, food=2):
        grids = views(maze.cells, toroidal)
        assert len({signatures(np.array([grid]), toroidal)[0] for grid in grids}) == 1


def test_every_maze_that_exists_is_found_before_giving_up():
    # Inside 2×2, food takes a corner, and the other three cells give five cases up to mirroring.
    found = []
    with pytest.raises(mass.MazeError, match="found 5 of 100; no more distinct mazes"):
        found.extend(mass.generate("4x4", 100))
    assert len(set(map(canonical, found))) == 5


def test_a_larger_count_keeps_the_earlier_mazes_and_jobs_change_nothing():
    order = {"size": "16x16", "type": "I", "seed": 3}
    many = list(mass.generate(count=12, jobs=3, **order))
    assert list(mass.generate(count=5, **order)) == many[:5]
    assert not set(many) & set(mass.generate(count=5, **order | {"seed": 4}))


@pytest.mark.parametrize(
    ("order", "cause"),
    [
        ({"size": "3x3", "type": "III"}, "type III with 1 food needs 3 open cells"),
        ({"size": "3x3", "type": "III", "toroidal": True}, "did not meet type III"),
        ({"size": "9x9", "phi": "5:2"}, "phi 5:2 is a reversed range"),
        ({"size": "6x6", "phi": "30:"}, "did not meet phi 30:"),
        ({"size": "9x9", "type": "none", "valency": "2:"}, "it is 1 without aliasing"),
        ({"size": "9x9", "density": "0:0.1"}, "density 0:0.1 cannot be met"),
        ({"size": "5000x9"}, "the limit is 4096"),
        ({"size": "9x9", "tpye": "I"}, "unknown key 'tpye'; did you mean type"),
        ({"size": "9x9", "name": "../up"}, "name must be letters"),
        ({"size": "9x9", "phi": "nan"}, "phi must be a range"),
    ],
)
def test_an_order_that_cannot_be_met_names_the_cause(order, cause):
    with pytest.raises(mass.MazeError, match=cause):
        list(mass.generate(count=2, **order))


# A recipe and a seed name their mazes for good: these change only with the format version.
DIGESTS = {
    "alias-10x10": "428d9dc2d518b0bd",
    "hardness": "7c1555cb8ccc8f0b",
    "ladder": "47d7adf9c291b61f",
    "large": "a368ab82c58a093d",
    "memory-ladder": "fb4ccb3dd364e11d",
    "non-aliased": "8ad4cd35b00d7f6a",
    "t-mazes": "173b8f619d768dc6",
}


@pytest.mark.parametrize("name", recipe_names())
def test_a_built_in_recipe_always_gives_the_same_mazes(name):
    orders = load_recipe(name).orders
    if name == "memory-ladder":  # It takes minutes, so only three rungs' first mazes are made.
        mazes = list(islice(mass.generate(recipe=name, count=1), 3))
    elif name == "hardness":  # Likewise for those that are ordered by memory, which come last.
        mazes = list(islice(mass.generate(recipe=name), 240))
    else:
        mazes = list(mass.generate(recipe=name))
        assert len(mazes) == sum(order.count for order in orders)
    if ordered := [order.type for order in orders if order.type for _ in range(order.count)]:
        assert [mass.analyze(maze, quick=True).aliasing_type for maze in mazes] == ordered
    assert sha256("".join(map(str, mazes)).encode()).hexdigest()[:16] == DIGESTS[name]
