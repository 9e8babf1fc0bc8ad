"""Chosen starts and blocked corners, in the measures and in all that shows or uses a maze."""

import csv
import json
from dataclasses import replace
from math import inf
from pathlib import Path

import gymnasium
import numpy as np
import pytest
from hypothesis import given, settings

import mass
from mass.measures import expected_steps
from tests.exporting.pomdp_reader import read_pomdp
from tests.measures.test_memory import tiny_mazes
from tests.reference import Reference
from tests.samples import T_MAZE
from tests.strategies import varied_mazes

STARTS = ((2, 1), (6, 1))
CUED = mass.parse(T_MAZE, starts=STARTS)


def exact(maze, **options):
    return mass.analyze(maze, q_runs=0, reachable_only=True, **options)


def or_none(figure):
    return None if figure == inf else pytest.approx(float(figure), abs=1e-9)


def test_the_t_maze_needs_one_bit(run):
    Path("t.txt").write_text(T_MAZE)
    starts = ("--start", "6,1", "--start", "2,1")
    [found] = json.loads(run("analyze", "t.txt", *starts, "--memory", "--format", "json").stdout)
    assert (found["phi"], found["phi_prime"], found["phi_star"]) == (5, 5, 5)
    assert (found["memory_states_to_be_optimal"], found["memory_bits"]) == (2, 1)
    assert (found["starts"], found["corners"]) == ([[2, 1], [6, 1]], "cut")
    # Without memory both turn the same way, and one meets the enemy.
    assert found["memoryless_steps"] == found["phi_q"] == (5 + 1000) / 2
    assert "never arrives from 1 of 2 starts" in " ".join(
        run("analyze", "t.txt", *starts).stdout.split()
    )


@settings(max_examples=400)
@given(varied_mazes())
def test_the_optima_equal_brute_force(maze):
    reference, profile = Reference(maze), exact(maze, effort=0.01)
    assert profile.phi == float(reference.phi())
    assert profile.max_steps == max(reference.distance[cell] for cell in reference.starts)
    assert profile.phi_prime == or_none(reference.phi_prime())
    assert profile.phi_star == or_none(reference.phi_star())


@given(varied_mazes())
def test_the_moves_follow_the_definition(maze):
    reference = Reference(maze)
    moved = {(cell, to) for (cell, _), to in reference.next.items() if to != cell}
    assert {(cell, to) for cell, to in maze.graph().edges if to != cell} == moved
    labels, matrix = maze.transition_labels("cell"), maze.transition_matrix("cell").toarray()
    for (cell, move), to in reference.next.items():
        assert matrix[labels.index(cell) * maze.moves + move, labels.index(to)] == 1


def test_a_corner_is_blocked_by_one_wall_and_is_still_seen():
    maze = mass.parse("####\n#.##\n#.F#\n####", corners="blocked")
    assert (exact(maze).phi, exact(replace(maze, corners="cut")).phi) == (1.5, 1)
    assert (exact(maze).possible_moves, maze.graph().nodes[1, 1]["percept"]) == (3, "###F.###")


def test_memory_against_brute_force():
    rng = np.random.default_rng(1)
    for maze, reference in tiny_mazes(2, 25, ["N", "E,W", "S,W"]):
        maze = replace(maze, starts=rng.permutation(reference.cells)[:2])
        reference, profile = Reference(maze), exact(maze, memory=True)
        walks = {n: [[*reference.steps_under(c)] for c in reference.controllers(n)] for n in (1, 2)}
        least = min(sum(min(steps, 1000) for steps in walk) for walk in walks[1])
        assert profile.memoryless_steps == least / 2
        optimal = [n for n in walks if min(map(sum, walks[n])) == 2 * reference.phi_star()]
        assert min(profile.memory_states_to_be_optimal, 3) == min(optimal, default=3)


def test_a_sampled_phi_prime_agrees(monkeypatch):
    maze = mass.load("e2")
    maze = replace(maze, starts=Reference(maze).cells[::2])
    true = exact(maze).phi_prime
    monkeypatch.setattr(expected_steps, "EXACT_WORK", 0)
    sampled = exact(maze)
    assert abs(sampled.phi_prime - true) < 4 * sampled.phi_prime_error < 0.1


def test_every_cell_as_a_start_changes_nothing():
    maze = mass.load("maze10")
    chosen = mass.analyze(replace(maze, starts=Reference(maze).cells), q_runs=1)
    assert replace(chosen, starts=None) == mass.analyze(maze, q_runs=1)


def test_a_marked_start_counts_only_when_asked_for():
    text = "; start: 1,1\n#####\n#..F#\n#####"
    assert exact(mass.parse(text)).phi == 1.5
    assert exact(mass.parse(text, starts="marked")).phi == 2
    assert mass.parse(str(CUED)) == CUED != mass.parse(str(CUED), starts="all")


@pytest.mark.parametrize(
    ("starts", "message"),
    [
        ((0, 0), "not an empty cell"),
        ([(1, 1), (9, 1)], "not an empty cell"),
        ((1, 4), r"the start \(1, 4\) cannot reach food"),
        ("marked", "marks no start"),
        ((1.5, 1), "a row and a column"),
        ([(1, 1), (1,)], "a row and a column"),
    ],
)
def test_a_wrong_start_is_refused(starts, message):
    with pytest.raises(mass.MazeError, match=message):
        exact(mass.parse("######\n#.F#.#\n######", starts=starts))


def test_cells_that_no_trial_can_reach_are_no_obstacle():
    profile = mass.analyze(mass.parse("######\n#.F#.#\n######", starts=(1, 1)), quick=True)
    assert (profile.phi, profile.unreachable_cells) == (1, 1)


def test_the_maps_and_exports_show_the_starts(tmp_path):
    assert "; starts: 2,1 6,1\n" in mass.render(CUED, "policy").text()
    assert "1 of 2 starts stuck" in mass.render(CUED, "memoryless").text()
    assert all(words in mass.render(CUED, "steps").svg() for words in ("mean 5.00", ">start<"))
    assert [cell for cell, start in CUED.graph().nodes(data="start") if start] == list(STARTS)
    mass.export(CUED, tmp_path / "t.POMDP")
    model = read_pomdp((tmp_path / "t.POMDP").read_text())
    assert {s: p for s, p in zip(model.states, model.start, strict=True) if p} == {
        "r2c1": 0.5,
        "r6c1": 0.5,
    }


def test_episodes_begin_at_the_starts():
    env = gymnasium.make("mass:mass/Maze-v0", maze=mass.parse(T_MAZE), starts=STARTS)
    assert {(env.reset(seed=seed), env.unwrapped.cell)[1] for seed in range(30)} == set(STARTS)
    seen, _ = gymnasium.make_vec("mass:mass/Maze-v0", 50, maze=CUED).reset(seed=0)
    assert set(map(tuple, seen.tolist())) == {(1, 0, 1, 1), (1, 0, 1, 2)}


def test_the_other_environments_take_starts(run):
    study = ("--agent", "random", "--runs", 1, "--trials", 1, "--format", "json")
    corridor, grid = json.loads(
        run("evaluate", "corridor", "grid", "--start", "0,3", *study).stdout
    )
    assert (corridor["phi"], grid["phi"], grid["task_settings"]["starts"]) == (16, 16, [[0, 3]])
    assert "--start does not apply" in run("evaluate", "rmpx", "--start", "0,3", *study).stderr


def test_knowledge_is_of_the_cells_that_trials_reach():
    maze = mass.parse(
        "#########\n#..F.Q..#\n#####.F##\n#########", starts=(1, 1), moves=4, goal=(1, 3)
    )
    assert mass.evaluate(maze, "dyna-q", runs=1, trials=20)[0].knowledge.mean == 1


def test_the_cartographer_learns_where_trials_begin():
    # The start looks like a cell from which the other way is best, so knowing it saves steps.
    known = mass.load("woods101", starts=(1, 2))
    for result in mass.evaluate([CUED, known], "cartographer", runs=5, trials=200):
        assert (result.phi_star_runs, result.phi_star) == (5, result.phi)


@pytest.mark.parametrize("agent", ["cartographer", "agentp-gradual"])
def test_the_map_builders_see_which_corners_are_blocked(agent):
    maze = mass.load("maze4", corners="blocked")
    [result] = mass.evaluate(maze, agent, runs=3, trials=300, reachable_only=True)
    assert (result.optimal_runs, result.rules.mean) == (3, exact(maze).possible_moves)


@pytest.mark.parametrize("geometry", ["--flat", "--toroidal"])
def test_an_order_follows_them(run, geometry):
    order = ("--size", "9x9", "--count", 6, "--phi", "7:9", "--phi-ratio", "1:1.5", geometry)
    rules = ("--start", "1,1", "--start", "4,5", "--corners", "blocked")
    assert run("generate", *order, *rules, "-o", "set").exit_code == 0
    for row in csv.DictReader(Path("set/manifest.csv").read_text().splitlines()):
        maze = mass.load(Path("set", row["file"]))
        assert (maze.starts, maze.corners) == (((1, 1), (4, 5)), "blocked")
        assert (row["starts"], row["corners"]) == ("1,1 4,5", "blocked")
        assert 7 <= float(row["phi"]) == float(Reference(maze).phi()) <= 9
        assert len(Reference(maze).cells) == len(Reference(maze).empty)
    assert run("generate", "--recipe", "set/recipe.toml", "-o", "again").exit_code == 0
    assert Path("again/manifest.csv").read_text() == Path("set/manifest.csv").read_text()


def test_an_order_cannot_start_on_its_wall():
    with pytest.raises(mass.MazeError, match=r"the start \(0, 3\) is outside"):
        mass.generate("9x9", 1, starts=(0, 3))


def test_the_mark_of_a_start_is_not_read_back_as_a_partition(tmp_path):
    maze = mass.load("maze10", starts=[(1, 1), (3, 5)])
    mass.render(maze).save(tmp_path / "drawn.png")
    assert mass.load(tmp_path / "drawn.png") == replace(maze, starts=None)


@pytest.mark.parametrize(
    "comment", ["starts: 10", "starts: anywhere", "corners: all four are walls"]
)
def test_a_comment_that_begins_with_one_of_the_keys_is_still_a_comment(comment):
    assert mass.parse(f"; {comment}\n####\n#.F#\n####") == mass.parse("####\n#.F#\n####")
