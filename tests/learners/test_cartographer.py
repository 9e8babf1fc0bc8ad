from dataclasses import replace

import gymnasium
import pytest

import mass

SMALL = [name for name in mass.builtin_names() if name != "woods7"]


def assert_optimal(mazes, **study):
    mazes = [mass.load(each) if isinstance(each, str) else each for each in mazes]
    results = mass.evaluate(mazes, "cartographer", every=1000, **study)
    for maze, result in zip(mazes, results, strict=True):
        assert (result.phi_star_runs, result.notes) == (result.runs, ()), result.task
        assert max(result.values("rules")) <= mass.analyze(maze, quick=True).possible_moves


def test_it_reaches_the_true_optimum_on_the_built_in_mazes():
    assert_optimal(SMALL, runs=2)


def test_it_does_so_without_assuming_that_moves_undo():
    assert_optimal(["woods102", "maze10", "littman57", "e2"], runs=2, settings={"undo": False})


def test_it_does_so_on_generated_mazes():
    mazes = [*mass.generate("10x10", 15, type="III", toroidal=True, seed=9)]
    assert_optimal([*mazes, *mass.generate("25x25", 1, food=3, seed=9)], runs=1)


@pytest.mark.parametrize("sensor", ["walls", "radius:2", "4"])
def test_it_follows_the_sensor(sensor):
    [result] = mass.evaluate(
        mass.load("woods100", sensor=sensor), "cartographer", runs=2, every=1000
    )
    assert result.phi_star_runs == 2


def test_experience_is_dropped_once_the_map_has_absorbed_it():
    held = mass.evaluate("e1", "cartographer", runs=1)[0].history[0].curve
    assert 0 < max(held["experience"]) < 0.05 * held["steps"][-1]
    assert held["experience"][-1] == 0


def test_a_part_found_late_is_added_to_the_map():
    # One start in 25 is in the lone cell, and the rest is absorbed within a few trials.
    maze = mass.parse("\n".join(["#" * 29, "#F" + "." * 24 + "#.F", "#" * 29]), toroidal=False)
    assert_optimal([replace(maze, moves=4)], runs=10, trials=300)


def test_it_needs_fewer_steps_than_gradual_agentp():
    agents = ["cartographer", "agentp-gradual"]
    results = mass.evaluate(["woods102", "e1"], agents, runs=3, trials=100, every=1)
    steps = [result.steps_to_final_policy.mean for result in results]
    assert steps[0] < steps[1]
    assert steps[2] < steps[3]


def test_the_learnt_map_is_drawn_beside_the_maze():
    lines = mass.train("maze10", "cartographer", trials=50).draw().text().splitlines()
    real, learnt = lines[1:7], lines[9:15]
    assert learnt[:-1] == real[:-1]
    assert learnt[-1] == "# # # ? # # # # #"  # It never stands on the food, to see behind it.


class Line(gymnasium.Env):
    """Seven cells. A trial begins in the third, and ends at either end. The third action jumps."""

    def __init__(self, step=0, left=0, right=0, jump=None):
        self.pay = {"step": step, 0: left, 6: right, "jump": jump}
        self.observation_space = gymnasium.spaces.Discrete(7)
        self.action_space = gymnasium.spaces.Discrete(2 if jump is None else 3)

    def reset(self, *, seed=None, options=None):
        self.cell = 2
        return self.cell, {}

    def step(self, action):
        self.cell = min(self.cell + (-1, 1, 2)[action], 6)
        reward = self.pay.get(self.cell, self.pay["jump" if action == 2 else "step"])
        return self.cell, reward, self.cell in (0, 6), False, {}


@pytest.mark.parametrize(
    ("pay", "best", "keeps_its_map"),
    [
        ({"step": -1, "left": -100, "right": -1}, -4, True),
        ({"step": -1, "left": -100, "right": 0}, -3, True),
        ({"step": -1, "left": 0, "right": 10}, 7, False),
        ({"left": 1, "right": 10}, 10, False),
        ({"step": -1, "left": -20, "right": -5}, -8, False),
        ({"step": -1, "left": -100, "right": -1, "jump": -10}, -3, False),
        ({"step": 1, "left": 1, "right": 1}, 30, False),
    ],
)
def test_its_goal_is_what_the_rewards_make_it(pay, best, keeps_its_map):
    env = gymnasium.wrappers.TimeLimit(Line(**pay), 30)
    result = mass.train(env, "cartographer", trials=200).result
    assert (result.reward.mean, not result.notes) == (best, keeps_its_map)


def test_it_walks_along_the_cliff():
    assert mass.train("CliffWalking-v1", "cartographer", trials=60).result.reward.mean == -13
