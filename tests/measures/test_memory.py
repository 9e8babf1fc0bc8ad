import csv
import json
from dataclasses import replace
from math import inf
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import mass
from mass.maze.cells import move_names
from mass.solvers.controllers.folding import folded
from mass.solvers.controllers.needed import Needed, narrowed
from mass.solvers.controllers.options import TooManyError
from mass.solvers.controllers.table import size_of
from tests.reference import Reference

with (Path(__file__).parents[1] / "data" / "computed.csv").open() as rows:
    COMPUTED = [row for row in csv.DictReader(rows) if row["memoryless_steps"]]


def tiny_mazes(percepts, count, sensors):
    """With four moves, some aliasing and few percepts, so that every controller can be tried."""
    rng, found = np.random.default_rng(0), 0
    while found < count:
        cells = (rng.random(rng.integers(2, 6, 2)) < 0.35).astype(int)
        cells.flat[rng.permutation(cells.size)[:2]] = 0, 3
        maze = mass.Maze(cells, rng.random() < 0.5, 4, sensor=rng.choice(sensors))
        reference = Reference(maze)
        if (
            len(reference.states) <= percepts
            and len(reference.states) < len(reference.cells) <= percepts + 3
        ):
            found += 1
            yield maze, reference


def table_of(rules, moves):
    return {
        (rule.state, rule.percept): (move_names(moves).index(rule.move), rule.next_state)
        for rule in rules
    }


@pytest.mark.parametrize("row", COMPUTED, ids=lambda row: row["name"])
def test_the_memoryless_policy_matches_the_independent_figures(row):
    profile = mass.analyze(row["name"], q_runs=0)
    assert profile.memoryless_steps == pytest.approx(float(row["memoryless_steps"]), abs=1e-4)
    assert profile.memoryless_stuck == int(row["memoryless_stuck"])


def test_the_memoryless_policy_against_brute_force():
    for maze, reference in tiny_mazes(5, 40, ["4", "N,E", "walls", "S"]):
        totals = (
            sum(min(steps, 1000) for steps in reference.steps_under(policy))
            for policy in reference.controllers(1)
        )
        profile = mass.analyze(maze, q_runs=0, reachable_only=True)
        assert profile.memoryless_steps == min(totals) / len(reference.cells)


def test_a_spent_budget_gives_bounds_and_says_so():
    exact, short = (mass.analyze("e3", q_runs=0, memory=e < 1, effort=e) for e in (1, 1e-4))
    assert (short.memoryless_steps, short.memoryless_stuck) == (None, None)
    assert short.memoryless_bounds[0] <= exact.memoryless_steps <= short.memoryless_bounds[1]
    assert (short.memory_states_to_be_optimal, short.memory_bits) == (None, None)
    assert "‡" in mass.tabulate(short)


def test_the_memory_needed_against_brute_force():
    met = set()
    for maze, reference in tiny_mazes(2, 40, ["N", "E,W", "none", "S,W"]):
        profile = mass.analyze(maze, q_runs=0, memory=True, reachable_only=True)
        optimum = reference.phi_star() * len(reference.cells)
        least = {
            size: min(sum(reference.steps_under(each)) for each in reference.controllers(size))
            for size in (1, 2)
        }
        for aim, most in (("to_solve", 10**9), ("to_be_optimal", optimum)):
            fewest = next((size for size in least if least[size] <= most), 3)
            lower, upper = getattr(profile, f"memory_states_{aim}_bounds")
            assert min(lower, 3) == min(upper, 3) == fewest
            table = table_of(getattr(profile, f"controller_{aim}"), 4)
            assert sum(reference.steps_under(table)) <= most
            assert len({state for state, _ in table}) == upper
            met.add((aim, fewest))
    assert len(met) == 6


@given(
    st.dictionaries(
        st.tuples(st.integers(0, 7), st.integers(0, 2)),
        st.tuples(st.integers(0, 1), st.integers(0, 8)),
        min_size=1,
    )
)
def test_a_folded_controller_moves_as_the_original_does(table):
    smaller = folded(table)
    assert size_of(smaller) <= size_of(table)
    pairs = [(0, 0)]
    for state, merged in pairs:
        for seen in range(3):
            if rule := table.get((state, seen)):
                move, following = smaller[merged, seen]
                assert move == rule[0]
                if (rule[1], following) not in pairs:
                    pairs.append((rule[1], following))


def test_folding_keeps_apart_only_the_states_that_disagree():
    # The cue, 0 or 1, then two steps of corridor, then a turn that depends on the cue.
    plan = {(0, 0): (0, 1), (1, 2): (0, 2), (2, 2): (0, 3), (3, 3): (1, 7)}
    plan |= {(0, 1): (0, 4), (4, 2): (0, 5), (5, 2): (0, 6), (6, 3): (2, 7)}
    assert size_of(folded(plan)) == 2


@pytest.mark.parametrize("cues", [3, 4])
def test_each_cue_needs_a_bit(run, cues):
    run("generate", "--cues", cues, "--length", "3", "-o", "set")
    profile = mass.analyze("set/maze-0001.txt", quick=True, memory=True, effort=0.02)
    assert (profile.memory_states_to_be_optimal, profile.memory_bits) == (2**cues, cues)


def test_the_sizes_that_a_leap_passes_are_tried_if_it_lands_on_too_many():
    def attempt(size):
        if size > 40:
            raise TooManyError

    assert narrowed(Needed(39), attempt).bounds == (41, None)


def test_what_arriving_needs_being_optimal_needs_too(monkeypatch):
    monkeypatch.setattr("mass.measures.memory.task.every_optimal_plan", lambda *_: None)
    monkeypatch.setattr("mass.measures.memory.search.MemorySearch.curve", [])
    assert mass.analyze("woods101", quick=True, memory=True).memory_states_to_be_optimal == 2


@pytest.mark.parametrize(
    ("name", "to_solve", "to_be_optimal", "bits", "wilson"),
    [
        ("maze4", 1, 1, 0, 1),
        ("woods2", 1, 1, 0, 1),
        ("woods100", 2, 2, 1, 2),
        ("woods101", 2, 2, 1, 2),
        ("woods102", 2, 4, 2, 2),
        ("maze10", 2, 3, 2, 2),
        ("e1", 1, 2, 1, 2),
    ],
)
def test_published_mazes(name, to_solve, to_be_optimal, bits, wilson):
    profile, reference = mass.analyze(name, q_runs=0, memory=True), Reference(mass.load(name))
    assert (profile.memory_states_to_solve, profile.memory_states_to_be_optimal) == (
        to_solve,
        to_be_optimal,
    )
    assert (profile.memory_bits, profile.wilson_class) == (bits, wilson)
    assert inf not in reference.steps_under(table_of(profile.controller_to_solve, 8))
    steps = list(reference.steps_under(table_of(profile.controller_to_be_optimal, 8)))
    assert np.mean(steps) == pytest.approx(profile.phi_star)


def test_the_verdict_and_the_json(run):
    words = " ".join(run("analyze", "woods101", "--memory").stdout.split())
    assert (
        "need different moves; without memory the best stochastic policy found takes 4.30 steps "
        "against the optimum's 2.90, and the best deterministic policy never arrives from 4 of 10 "
        "starts; one bit or a window of 2 percepts is enough, even to be optimal." in words
    )
    [found] = json.loads(run("analyze", "woods101", "--memory", "--format", "json").stdout)
    assert found["memory_states_to_solve_bounds"] == [2, 2]
    assert found["controller_to_solve"][0].keys() == {"state", "percept", "move", "next_state"}
    [plain] = json.loads(run("analyze", "woods101", "--format", "json").stdout)
    assert (plain["memory_states_to_solve"], plain["memoryless_stuck"]) == (None, 4)


def test_the_map_marks_the_stuck_starts():
    row = mass.render("woods100", "memoryless").text().splitlines()[1]
    assert row.count("x") == 2
    assert "not proven" not in mass.render(replace(mass.load("e2"), name="x"), "memoryless").text()
