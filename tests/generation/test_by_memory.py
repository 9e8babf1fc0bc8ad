"""Mazes ordered by their bits or their gap, T-mazes, and sets that leave out other sets."""

import csv
from pathlib import Path

import numpy as np
import pytest

import mass
from mass import MazeError
from mass.generation import memory_rounds
from mass.generation.order import order_from
from mass.maze.views import percept_texts
from mass.maze.world import solvable_world, world_of
from mass.solvers.controllers.needed import controller_of_size, proven_bits
from mass.solvers.exact.optimal_plans import optimal_plans
from tests.generation.test_generate import canonical
from tests.measures.test_memory import tiny_mazes
from tests.reference import Reference


def manifest(folder):
    return list(csv.DictReader(Path(folder, "manifest.csv").read_text("utf-8").splitlines()))


def check_claims(folder):
    """The solver, with no lower bound to go by, and a replay of its controller must agree."""
    for row in manifest(folder):
        maze, bits = mass.load(Path(folder, row["file"])), int(row["memory_bits"])
        world, reference = world_of(maze), Reference(maze)
        options, percepts = optimal_plans(world, 1)[1], percept_texts(maze, world)
        table = controller_of_size(options, 2**bits)
        steps = reference.steps_under({(n, percepts[seen]): to for (n, seen), to in table.items()})
        assert np.mean([*steps]) == float(row["phi_star"])
        assert not (bits and controller_of_size(options, 2 ** (bits - 1)))


def test_proven_bits_against_brute_force():
    met = set()
    for maze, reference in tiny_mazes(2, 15, ["N", "E,W", "none", "S,W"]):
        optimum = reference.phi_star() * len(reference.cells)
        suffices = [
            any(sum(reference.steps_under(each)) == optimum for each in reference.controllers(size))
            for size in (1, 2)
        ]
        expected = suffices.index(True) if any(suffices) else None
        world = solvable_world(maze, reachable_only=True)
        assert (
            proven_bits(optimal_plans(world, 1)[1], len(world.percept_key), 4, most=1) == expected
        )
        met.add(expected)
    assert met == {0, 1, None}


@pytest.mark.parametrize(
    ("bits", "order"),
    [
        (0, {"size": "9x9"}),
        (1, {"size": "6x6", "toroidal": True, "type": "III"}),
        (1, {"size": "8x8", "starts": [(1, 1), (6, 6), (1, 6)], "moves": 4}),
        (2, {"size": "9x9", "moves": 4}),
        (3, {"size": "11x11"}),
    ],
)
def test_the_bits_ordered_suffice_and_one_fewer_does_not(bits, order, tmp_path):
    mass.generate(count=1, bits=bits, output=tmp_path, **order)
    assert [row["memory_bits"] for row in manifest(tmp_path)] == [str(bits)]
    check_claims(tmp_path)


@pytest.mark.parametrize(("window", "more"), [(1, ()), (2, ("--bits", 1)), (3, ())])
def test_the_window_ordered_is_that_of_analyze(window, more, run):
    order = "--size", "9x9", "--moves", 4, "--count", 2, "--window", window, *more
    assert run("generate", *order, "-o", "set").exit_code == 0
    assert [row["window_to_be_optimal"] for row in manifest("set")] == [str(window)] * 2
    for path in Path("set").glob("*.txt"):
        assert mass.analyze(path, memory=True, quick=True).window_to_be_optimal == window
    run("generate", "--recipe", "set/recipe.toml", "-o", "again")
    assert manifest("again") == manifest("set")


def test_the_gap_ordered_is_that_of_analyze(run):
    order = "--size", "8x8", "--moves", 4, "--count", 2, "--gap", "1.3:1.6"
    assert run("generate", *order, "-o", "set").exit_code == 0
    gaps = [mass.analyze(path, q_runs=0).memory_gap for path in sorted(Path("set").glob("*.txt"))]
    assert gaps == pytest.approx([float(row["memory_gap"]) for row in manifest("set")])
    assert [1.3 <= gap <= 1.6 for gap in gaps] == [True, True]


def test_the_jobs_change_no_maze_and_a_larger_count_keeps_the_first():
    few, more = (list(mass.generate("7x7", n, bits=1, moves=4, jobs=n)) for n in (1, 2))
    assert few == more[:1]


@pytest.mark.parametrize(
    ("order", "cause"),
    [
        ({"bits": 7}, "the limit is 6"),
        ({"bits": "1.2:1.8"}, "a whole number"),
        ({"bits": 1, "type": "none"}, "0 without aliasing"),
        ({"bits": 0, "gap": "1.5:"}, "it is 1 with 0 bits"),
        ({"window": 33}, "the limit is 32"),
        ({"window": 0}, "a whole number from 1"),
        ({"window": 2, "type": "none"}, "1 without aliasing"),
        ({"window": 2, "bits": 0}, "1 with 0 bits"),
        ({"window": 1, "bits": 1}, "above 1 where memory is needed"),
        ({"window": 5, "size": "4x4", "effort": 0.05}, "did not meet window 5:5"),
        ({"gap": ":0.9"}, "at least 1"),
        ({"bits": 3, "size": "4x4", "effort": 0.05}, "did not meet bits 3:3 at this size"),
        ({"cues": 2, "length": 3}, "a T-maze has its own size"),
        ({"size": None, "cues": 2}, "length is missing"),
        ({"size": None, "length": 3, "count": 2}, "one T-maze of each length"),
        ({"exclude": "no-such-set"}, "cannot exclude"),
    ],
)
def test_an_order_that_cannot_be_met_names_the_cause(order, cause):
    with pytest.raises(MazeError, match=cause):
        list(mass.generate(**{"size": "9x9", "count": 1} | order))


@pytest.mark.parametrize("ratio", ["50:60", "50:"])
def test_a_ratio_that_cannot_be_computed_meets_no_range(ratio, monkeypatch):
    monkeypatch.setattr("mass.generation.rounds.exact_expected_steps", lambda *_: None)
    with pytest.raises(MazeError, match="did not meet phi_ratio 50:"):
        list(mass.generate("6x6", 1, bits=0, phi_ratio=ratio, effort=0.05))


@pytest.mark.parametrize(
    ("asked", "is_met", "searches"),
    [({"bits": 1}, True, 0), ({"gap": "1:2"}, True, 1), ({"gap": "2:"}, False, 1)],
)
def test_a_variants_gap_is_sought_only_if_one_was_ordered(asked, is_met, searches, monkeypatch):
    sought = []
    monkeypatch.setattr(memory_rounds, "_memory_gap", lambda *given: sought.append(given) or 1.5)
    maze = mass.load("woods101")
    order = order_from({"size": "7x5", "count": 1} | asked)
    assert memory_rounds.meets_memory(order, maze, world_of(maze)) == is_met
    assert len(sought) == searches


@pytest.mark.parametrize("toroidal", [False, True])
def test_an_excluded_maze_is_not_made_however_it_is_turned(toroidal, tmp_path):
    first = list(mass.generate("6x6", 4, toroidal=toroidal))
    for turns, maze in enumerate(first[:3]):
        cells = np.roll(np.rot90(maze.cells.T, turns), 2 * toroidal, axis=1)
        mass.save(mass.Maze(cells, toroidal), tmp_path / f"{turns}.txt")
    [new] = mass.generate("6x6", 1, toroidal=toroidal, exclude=tmp_path)
    assert canonical(new) == canonical(first[3])


def test_a_set_remembers_what_it_excluded(run):
    order = "generate", "--size", "5x5", "--count", 5
    run(*order, "-o", "a"), run(*order, "--exclude", "a", "-o", "b")
    run(*order, "--exclude", "a", "--exclude", "b", "-o", "c")
    assert len({canonical(mass.load(path)) for path in Path().glob("*/*.txt")}) == 15
    run("generate", "--recipe", "c/recipe.toml", "-o", "again")
    assert manifest("again") == manifest("c")


@pytest.mark.parametrize("cues", [1, 2, 3])
def test_a_t_maze_needs_a_bit_for_each_cue_whatever_its_length(cues, tmp_path):
    mazes = list(mass.generate(cues=cues, length="1:2", output=tmp_path))
    for length, maze, row in zip((1, 2), mazes, manifest(tmp_path), strict=True):
        # East to the first junction, a turn at each, and two steps from one to the next.
        steps = (cues + length) + cues + 2 * (cues - 1)
        assert Reference(maze).phi_star() == float(row["phi_star"]) == steps
        assert (len(maze.starts), row["memory_bits"]) == (2**cues, str(cues))
    if cues < 3:  # The solver alone is slow to see that eight lanes need more than four states.
        check_claims(tmp_path)


def test_a_long_t_maze_is_solved_from_its_cues_and_its_corridor_tells_nothing():
    [maze] = mass.generate(cues=2, length=100)
    assert mass.score(mass.expert(maze), maze).steps == 106
    seen = Reference(maze).percept
    assert len({seen[row, column] for row, _ in maze.starts for column in range(3, 103)}) == 1


def test_the_halves_of_the_memory_ladder_are_disjoint_and_its_manifest_is_true(run):
    """On the recipe's two lowest rungs, with smaller mazes."""
    recipe = (Path(__file__).parents[2] / "generator/memory-ladder.toml").read_text("utf-8")
    head, *parts = recipe.replace('"11x11"', '"7x7"\nmoves = 4').split("[[mazes]]")
    low = [part for part in parts if "bits = 0" in part or "bits = 1" in part]
    Path("small.toml").write_text("[[mazes]]".join([head, *low]), "utf-8")
    assert run("generate", "--recipe", "small.toml", "--count", 2, "-o", "set").exit_code == 0
    rows = manifest("set")
    assert [(row["name"][:-5], row["memory_bits"]) for row in rows[::2]] == [
        (f"{half}-bits{bits}", bits) for half in ("train", "test") for bits in "01"
    ]
    assert len({canonical(mass.load(Path("set", row["file"]))) for row in rows}) == 8
    assert all(float(row["memory_gap"]) >= 1.1 for row in rows if row["memory_bits"] == "1")
    check_claims("set")
