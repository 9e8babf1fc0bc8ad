"""`mass counterexample`: what it reports is real, minimal and within the order."""

import json
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

import mass
from mass.counterexamples.judge import Judge
from mass.counterexamples.subjects import Outcome, PolicySubject
from mass.errors import MazeError
from mass.experiments.policies import PolicySource
from mass.experiments.protocol import Resources
from mass.experiments.results import Run
from mass.problem.conditions import Conditions
from tests.users import Learner

QUICK = 0.005  # of the usual effort


def east(percept, last_action, memory):
    return 2, None


def lost_when_far(maze):
    """The expert, except where some cell is four steps or more from the food."""
    return east if mass.analyze(maze, quick=True).max_steps >= 4 else mass.expert(maze)


def closures(maze):
    for cell in zip(*np.nonzero(maze.cells == 0), strict=True):
        cells = maze.cells.copy()
        cells[cell] = 1
        try:
            mass.analyze(closed := replace(maze, cells=cells), quick=True, reachable_only=True)
        except MazeError:  # It has no empty cell by the food.
            continue
        yield closed


@pytest.fixture(scope="module")
def of_acs2():
    return mass.counterexample("acs2", effort=0.01)


def test_acs2_falls_on_six_cells_and_evaluate_makes_the_same_runs(of_acs2):
    assert of_acs2.empty_cells == mass.analyze(of_acs2.maze, quick=True).empty_cells <= 6
    [again] = mass.evaluate(of_acs2.maze, "acs2", runs=of_acs2.runs)
    assert again.values("correctness") == of_acs2.result.values("correctness")
    assert of_acs2.failed_runs == sum(c > 1.1 for c in again.values("correctness_over_phi_star"))
    assert of_acs2.failed_runs >= 10
    assert any(step.is_mistake for step in of_acs2.trace.steps)


def test_no_cell_can_be_closed_without_the_failure_going(of_acs2):
    assert of_acs2.minimal
    results = mass.evaluate(closures(of_acs2.maze), "acs2", runs=3, seed=1, reachable_only=True)
    assert max(each.correctness_over_phi_star.mean for each in results) <= 1.1


def test_xcs_falls_on_six_cells():
    """With a short run and few rules, for speed. The report on failures has its defaults."""
    found = mass.counterexample("xcs[population=200]", trials=400, effort=0.05)
    assert found.empty_cells <= 6
    assert "§" in found.text()


def test_the_search_does_not_depend_on_the_cores(of_acs2):
    assert mass.counterexample("acs2", effort=0.01, jobs=2).to_dict() == of_acs2.to_dict()


def test_a_large_failure_shrinks_to_the_planted_cause(monkeypatch):
    monkeypatch.setattr("mass.counterexamples.search._PATIENCE", 0)
    monkeypatch.setattr("mass.counterexamples.candidates._GROWTH", 30)  # 1 cell, and then 2 to 30
    monkeypatch.setattr("mass.counterexamples.judge._LOOKS", (12,))
    found = mass.counterexample(lost_when_far, size="9x9", straightness=0.8, effort=0.05)
    profile = mass.analyze(found.maze, quick=True)
    assert (profile.empty_cells, profile.max_steps) == (4, 4)
    assert found.empty_cells_tried[1] > 12


@pytest.mark.parametrize("conditions", [{}, {"effector_noise": 0.2}, {"moves": 4, "cap": 3}])
def test_the_expert_falls_on_none(conditions):
    found = mass.counterexample(mass.expert, effort=0.015, **conditions)
    assert (found.maze, found.runs, found.mazes_not_confirmed) == (None, None, 0)
    assert found.empty_cells_tried[1] >= 6
    assert f"Tried: {found.mazes_tried} mazes" in " ".join(found.text().split())


class Lucky(PolicySubject):
    """On any maze, it fails by the toss of a coin."""

    def __init__(self, chance, seed):
        super().__init__(PolicySource("lucky", mass.expert), seed)
        self.is_built_in = True
        self.chance, self.rng = chance, np.random.default_rng(seed)

    def outcome(self, task, number):
        fails = self.rng.random() < self.chance
        return Outcome(Run(run=number, correctness=50.0 if fails else task.facts.phi_star), 1)


def confirms(chance, seed, mazes):
    judge = Judge(Lucky(chance, seed), Conditions(), 0.1, Resources())
    return judge.first_failure(mazes, [(1, 1)]) is not None


def test_luck_is_not_reported_as_a_fault(monkeypatch):
    task = mass.experiments.tasks.task_of(mass.problem.sources.problem_of("woods100", {}))
    monkeypatch.setattr("mass.counterexamples.judge.task_of", lambda problem: task)
    mazes = list(mass.generate("8x8", 100))
    assert sum(confirms(0.5, seed, mazes) for seed in range(200)) <= 2
    assert all(confirms(0.9, seed, mazes[:4]) for seed in range(20))


@pytest.mark.parametrize(
    ("order", "field", "value"),
    [
        ({"type": "II"}, "aliasing_type", "II"),
        ({"empty_cells": "9:"}, "empty_cells", 9),
        ({"size": "7x5"}, "width", 7),
        ({"density": "0.3:0.5"}, "density", pytest.approx(0.4, abs=0.1)),
        ({"phi": "3:3"}, "phi", 3),
        ({"valency": "3:"}, "max_valency", 3),
        ({"toroidal": True}, "toroidal", True),
        ({"moves": 4}, "moves", 4),
        ({"sensor": "walls"}, "sensor", "walls"),
        ({"starts": [(3, 2)]}, "starts", ((3, 2),)),
        ({"bits": 1, "empty_cells": "6:8"}, "memory_bits", 1),
        ({"window": 2, "empty_cells": "6:8"}, "window_to_be_optimal", 2),
        ({"cues": 1, "length": "2:9"}, "width", 6),
    ],
)
def test_the_maze_stays_within_the_order(order, field, value):
    found = mass.counterexample(east, effort=QUICK, **order)
    assert getattr(mass.analyze(found.maze, quick=True, memory=True), field) == value
    score = mass.score(east, found.maze)
    assert score.steps > 1.1 * score.phi_star


def test_the_tolerance_says_what_it_is_to_fail():
    found = mass.counterexample(east, tolerance=60, empty_cells=1)  # It takes 1 step, or 50.
    assert (found.maze, found.mazes_tried, found.exhausted) == (None, 8, True)
    assert mass.counterexample(east, tolerance=40, empty_cells=1).maze


def test_a_users_agent_under_noise():
    found = mass.counterexample(
        Learner, trials=60, effector_noise=0.05, type="III", empty_cells=6, effort=QUICK, jobs=2
    )
    assert found.failed_runs > found.runs / 2
    assert found.trace.steps
    assert "With effector noise 0.05" in " ".join(found.text().split())


def test_the_command_prints_and_saves_the_maze(run, of_acs2):
    flags = "--agent", "acs2", "--effort", 0.01, "--jobs", 1
    printed = " ".join(run("counterexample", *flags, "-o", "small.txt").stdout.split())
    assert all(part in printed for part in ("cells that look alike", "best", " !", "fresh runs"))
    assert mass.load("small.txt") == of_acs2.maze
    assert "already exists" in str(run("counterexample", *flags, "-o", "small.txt").exception)
    [record] = json.loads(of_acs2.text("json"))
    assert mass.parse(record["maze"]) == of_acs2.maze
    assert {"empty_cells", "runs", "failed_runs", "mazes_tried"} <= record.keys()
    for format in ("csv", "markdown", "latex"):
        assert "acs2" in of_acs2.text(format)
    assert "<svg" in of_acs2._repr_html_()


@pytest.mark.parametrize("flags", ["--agent mass:expert", "--policy mass:expert", "--agent expert"])
def test_finding_nothing_is_an_answer(run, flags):
    answer = run(
        "counterexample", *flags.split(), "--effort", 0.001, "--format", "json", "-o", "m.txt"
    )
    [record] = json.loads(answer.stdout)
    assert (answer.exit_code, record["maze"], Path("m.txt").exists()) == (0, None, False)
    assert record["mazes_tried"] > 0


def test_a_policy_that_raises_is_said_to(run):
    Path("mine.py").write_text(
        "def act(percept, last, memory):\n    print('hi')\n    1 / 0\n", "utf-8"
    )
    answer = run("counterexample", "--policy", "mine:act", "--format", "json")
    [record] = json.loads(answer.stdout)
    assert (answer.exit_code, record["empty_cells"], record["crashed_runs"]) == (1, 1, 1)
    assert "ZeroDivisionError" in answer.stderr


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        ("", "either --agent or --policy"),
        ("--agent acs3", "no agent"),
        ("--agent expert --trials 5", "does not apply to a policy"),
        ("--agent expert --set beta=1", "does not apply to a policy"),
        ("--agent acs2 --set speed=1", "speed"),
        ("--agent acs2 --type none --bits 1", "cannot be met"),
        ("--agent acs2 --empty-cells 9:3", "reversed range"),
        ("--agent acs2 --empty-cells 1e12:", "cannot be met"),
        ("--agent acs2 --time-limit 5", "only to your own"),
        ("--agent acs2 --size 900x9", "up to 200 cells"),
        ("--agent acs2 --size 2x2", "room for 0"),
        ("--agent acs2 --slip sideways", "does nothing"),
    ],
)
def test_a_wrong_call_is_refused_before_any_work(run, flags, cause):
    answer = run("counterexample", *flags.split())
    assert answer.exit_code == 2
    assert cause in " ".join(answer.stderr.split())


def test_an_order_that_no_maze_meets_says_so():
    with pytest.raises(MazeError, match="found no maze"):
        mass.counterexample("acs2", type="III", empty_cells=":3")


def test_it_says_when_the_work_runs_out_before_the_maze_is_shrunk(monkeypatch):
    monkeypatch.setattr("mass.counterexamples.search._WORK", 1)
    found = mass.counterexample(east, empty_cells="15:30")
    assert (found.minimal, found.mazes_tried) == (False, 1)
    assert "The work ran out" in " ".join(found.text().split())
