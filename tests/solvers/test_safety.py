"""Mazes in which the sensor hides enemies, so that no agent may be sure to arrive."""

import json
from math import inf

import numpy as np

import mass
from mass.maze.world import solvable_world
from mass.solvers.exact.safety import is_unsolvable
from tests.reference import Reference
from tests.samples import T_MAZE


def test_it_agrees_with_value_iteration_over_every_belief():
    rng, verdicts = np.random.default_rng(0), []
    while len(verdicts) < 60:
        cells = rng.choice([0, 1, 5], rng.integers(2, 5, 2), p=[0.55, 0.15, 0.3])
        cells.flat[rng.permutation(cells.size)[:2]] = 0, 3
        maze = mass.Maze(cells, rng.random() < 0.5, 4, sensor=rng.choice(["walls", "N,E"]))
        if (reference := Reference(maze)).cells and (cells == 5).any():
            verdicts.append(is_unsolvable(solvable_world(maze, reachable_only=True)))
            is_lost = not all(map(list, map(reference.options, reference.first_beliefs.values())))
            assert verdicts[-1] == (is_lost or reference.phi_star() == inf)
    assert 10 < sum(verdicts) < 50


def test_an_unsolvable_maze_is_proven_so_before_any_search(run, monkeypatch):
    def searched(*_):
        raise AssertionError("the search for a controller began")

    monkeypatch.setattr("mass.measures.memory.fields.MemorySearch", searched)
    command, uncued = ("analyze", "-", "--memory", "--q-runs", 0), T_MAZE.replace("Q", "#")
    [profile] = json.loads(run(*command, "--format", "json", stdin=uncued).stdout)
    assert (profile["solvable"], profile["phi_star"], profile["memory_bits"]) == (False, None, None)
    assert "proven: no controller always arrives" in " ".join(
        run(*command, stdin=uncued).stdout.split()
    )
