import gymnasium
import numpy as np
import pytest
from gymnasium import spaces
from gymnasium.utils.env_checker import check_env

import mass
from mass.experiments.tasks import task_of
from mass.pomdp.gym.discretiser import numbers_of
from mass.pomdp.multiplexer import Multiplexer
from mass.problem.environments import Environment
from mass.problem.sources import problem_of


@pytest.mark.parametrize("name", ["Corridor", "Grid", "RMPX", "SimpleMaze"])
def test_each_passes_gymnasiums_checker(name):
    check_env(gymnasium.make(f"mass:mass/{name}-v0").unwrapped)


@pytest.mark.parametrize(
    ("name", "transitions", "phi"),
    [
        ("corridor", 37, 10),
        ("grid", 1518, 7600 / 399),
        ("rmpx", 2000, None),
        ("simple-maze", 15, 7),
    ],
)
def test_the_transitions_and_distances(name, transitions, phi):
    task = task_of(problem_of(name, {}))
    assert len(task.knowledge_test.action) == transitions
    assert task.facts.phi == pytest.approx(phi)


def test_the_misplaced_wall_makes_forty_transitions_impossible():
    right, wrong = (
        task_of(problem_of(Environment("grid", settings={"misplaced_wall": m}), {}))
        for m in (False, True)
    )
    assert np.count_nonzero(right.problem.pomdp.successor != wrong.problem.pomdp.successor) == 40


def test_grid_moves():
    env = gymnasium.make("mass:mass/Grid-v0", size=200)
    start, _ = env.reset(seed=1)
    moved = [tuple(env.step(action)[0] - start) for action in (0, 2, 1, 3)]
    assert moved == [(-1, 0), (-1, 1), (0, 1), (0, 0)]


def test_the_multiplexers_answers():
    assert Multiplexer().answers(np.array([[0.2, 0.9, 0.1], [0.7, 0.9, 0.5]])).tolist() == [1, 0]
    assert Multiplexer(6).answers(np.array([[0.9, 0.1, 0, 0, 0.8, 0]])).tolist() == [1]
    env = gymnasium.make("mass:mass/RMPX-v0")
    reals, _ = env.reset(seed=0)
    seen, reward, ended, _, _ = env.step(int(reals[1 + (reals[0] > 0.5)] > 0.5))
    assert (seen.tolist(), reward, ended) == ([*reals[:3], 1], 1000, True)


def test_a_long_multiplexer_spans_several_words_and_samples_its_knowledge():
    [result] = mass.evaluate(
        "rmpx", "acs2-ga", runs=1, trials=300, settings={"bits": 37, "bins": 4}
    )
    assert (result.failed_runs, result.knowledge_sampled) == (0, True)
    assert "≈" in mass.tabulate(result)
    with pytest.raises(mass.MazeError, match="bits must be one of 3, 6, 11"):
        mass.evaluate("rmpx", "acs2", settings={"bits": 4})


def test_the_discretiser_clamps_and_subtracts_the_lower_bound():
    bins = mass.Discretiser(10, 20, 5)
    assert bins([[9], [10], [11.9], [12], [20], [99]]).ravel().tolist() == [0, 0, 0, 1, 4, 4]


def test_discrete_parts_keep_a_symbol_for_each_value():
    inner = spaces.Tuple([spaces.Discrete(49, start=-1), spaces.Box(0, 2, (2,), int)])
    space = spaces.Dict(a=inner, b=spaces.MultiBinary(1), c=spaces.Box(-1, 1))
    discretiser = mass.Discretiser.of(space, bins=4)
    assert discretiser.bins.tolist() == [49, 3, 3, 2, 4]
    for value in range(-1, 48):
        numbers = numbers_of({"a": (value, [2, 0]), "b": [1], "c": [0.1]}, space)
        assert discretiser(numbers).tolist() == [value + 1, 2, 0, 1, 2]


def test_the_learners_run_on_an_environment_that_is_not_ours():
    lake = gymnasium.make("FrozenLake-v1", is_slippery=False)
    agents = ["acs2", "yacs", "cartographer", "random"]
    *learners, chance = mass.evaluate(lake, agents, runs=1, trials=600, every=300)
    assert [each.reward.mean > 0.9 for each in learners] == [True] * 3
    assert chance.reward.mean < 0.1


def test_unbounded_observations_need_bounds(run):
    result = run("evaluate", "CartPole-v1", "--agent", "dyna-q")
    assert result.exit_code == 1
    assert "CartPole-v1: the observation has no bounds at 1, 3" in result.stderr
    bounds = {"low": [None, -3, None, -3], "high": [None, 3, None, 3], "bins": 6}
    study = {"runs": 1, "trials": 20, "settings": bounds}
    first, again = (mass.evaluate("CartPole-v1", "acs2", **study) for _ in range(2))
    assert first == again
    assert first[0].rules.mean > 10
    with pytest.raises(mass.MazeError, match="discrete actions"):
        mass.evaluate("Pendulum-v1", "acs2")


def test_a_long_corridor_can_be_walked_to_its_end():
    env = gymnasium.make("mass:mass/Corridor-v0", size=1000)
    for seed in range(5):
        env.reset(seed=seed)
        while not any(ended := env.step(1)[2:4]):
            pass
        assert ended == (True, False)
