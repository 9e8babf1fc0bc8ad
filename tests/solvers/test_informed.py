"""What an agent that knows its state can do, with and without a horizon."""

import numpy as np
import pytest

import mass
from mass.maze.noise import Noise
from mass.maze.world import solvable_world
from mass.pomdp.named import pomdp_of
from mass.pomdp.of_maze import maze_pomdp
from mass.problem.problem import Objective
from mass.solvers.hsvi.costs import cost_model
from mass.solvers.hsvi.policy_evaluation import informed_q
from mass.solvers.informed import informed_q_within, informed_steps, walled_off
from tests.pomdps import TIGER, model


def test_a_failure_counts_as_the_horizon():
    # Going east, an agent meets food with a chance of 0.7, the enemy with 0.1, and else stays.
    maze = mass.parse("; moves: 4\n#####\n#E.F#\n#####")
    pomdp = maze_pomdp(maze, solvable_world(maze), Noise(0.4))
    least = [informed_q_within(pomdp, Objective(horizon)).min() for horizon in (1, 2, 3)]
    assert least == pytest.approx([1, 1 + 0.1 + 0.2, 1 + 0.1 * 2 + 0.2 * 1.3])
    assert informed_q_within(pomdp, Objective(3), work=11) is None


def test_by_reward_the_informed_agent_opens_the_right_door_every_time():
    tiger = pomdp_of(model(TIGER))
    q = informed_q_within(tiger, Objective(3, by_reward=True))
    assert np.sort(-q[tiger.starts[0]]) == pytest.approx([-100 + 20, -1 + 20, 10 + 20])


@pytest.mark.parametrize("name", ["woods101", "russell-norvig"])
def test_value_iteration_agrees_with_policy_iteration(name):
    maze = mass.load(name)
    world = solvable_world(maze)
    pomdp = maze_pomdp(maze, world, Noise(0.25), -1, -1, -1)
    steps = informed_steps(pomdp, world.distance)
    assert steps == pytest.approx(informed_q(cost_model(walled_off(pomdp))).min(axis=1))
