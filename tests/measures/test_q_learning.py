import numpy as np
import pytest
from hypothesis import given, settings

import mass
from mass.maze.world import solvable_world
from mass.measures.q_learning import Protocol, protocol_for, train
from tests.reference import Reference
from tests.strategies import mazes


def test_values_settle_on_the_discounted_reward():
    world = solvable_world(mass.parse("..F", toroidal=False, moves=4))
    run = train(world, protocol_for(world, 0.2, 0.5), np.random.default_rng(0))
    assert run.values == pytest.approx(np.array([[250, 500, 250, 250], [500, 1000, 500, 250]]))
    assert (run.steps.tolist(), run.trials) == ([2, 1], 20_000)


@settings(max_examples=40)
@given(mazes())
def test_a_run_equals_a_plain_loop_on_the_same_draws(maze):
    protocol = Protocol(alpha=0.3, gamma=0.8, trial_cap=15, stuck_cap=150, step_budget=600)
    run = train(solvable_world(maze, reachable_only=True), protocol, np.random.default_rng(1))

    world, rng = Reference(maze), np.random.default_rng(1)
    values = {percept: np.ones(maze.moves) for percept in world.states}
    for trial in range(run.trials):
        cell = world.cells[int(rng.random() * len(world.cells))]
        for _ in range(15):
            row = values[world.percept[cell]]
            wheel = row.cumsum()
            move = row.argmax() if trial % 2 else wheel.searchsorted(rng.random() * wheel[-1])
            cell = world.next[cell, move]
            if cell not in world.percept:
                row[move] += 0.3 * (1000 * (cell in world.food) - row[move])
                break
            row[move] += 0.3 * (0.8 * values[world.percept[cell]].max() - row[move])

    def walk(cell):
        for steps in range(150):
            if cell not in world.percept:
                return steps if cell in world.food else 150
            cell = world.next[cell, values[world.percept[cell]].argmax()]
        return 150

    assert run.values == pytest.approx(np.array(list(values.values())))
    assert run.steps.tolist() == list(map(walk, world.cells))


def test_the_seed_fixes_the_runs():
    first, again, other = (mass.analyze("e1", seed=seed, q_runs=3) for seed in (5, 5, 6))
    assert first == again
    assert first.psi_range != other.psi_range
    assert first.psi_range[0] < first.psi < first.psi_range[1]
