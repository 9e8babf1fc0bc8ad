"""Minigrid's tasks, in the real package."""

import csv
import json
from functools import cache
from pathlib import Path

import gymnasium
import numpy as np
import pytest
from minigrid import wrappers

import mass
from mass import MazeError, POMDPModel
from mass.papers.minigrid import task_ids
from tests.worlds import episode

REPORT = Path(__file__).parents[2] / "reports" / "minigrid.csv"
MOVES = ["left", "right", "forward"]


def make(name, **settings):
    return gymnasium.make(f"MiniGrid-{name}-v0", **settings)


@cache
def model_of(name):
    return POMDPModel.from_gymnasium(make(name))


def from_every_start(policy, env):
    """The steps and the reward from each. These tasks' starts are equally likely."""
    seeds = {}
    for seed in range(600):
        env.reset(seed=seed)
        seeds.setdefault(env.unwrapped.hash(), seed)
    return np.array([episode(policy, env, seed) for seed in seeds.values()])


@pytest.mark.parametrize(
    ("name", "starts", "steps", "needs_memory"),
    [
        ("MemoryS9", 24, 43 / 6, True),
        ("MemoryS13", 40, 11.7, True),
        ("DoorKey-5x5", 48, 59 / 6, False),
        ("Empty-Random-6x6", 60, 4.5, False),
    ],
)
def test_the_expert_takes_the_promised_steps_in_the_real_task(name, starts, steps, needs_memory):
    profile = mass.analyze(model_of(name))
    assert (profile.phi_star, profile.needs_memory) == (pytest.approx(steps), needs_memory)
    assert (profile.success, profile.estimated) == (1, False)
    episodes = from_every_start(mass.expert(model_of(name)), make(name))
    assert len(episodes) == starts
    assert episodes.mean(axis=0) == pytest.approx([profile.phi_star, profile.optimal_value])


def test_a_policy_of_the_real_observations_is_scored_exactly():
    def always_left(observation, last_action, memory):
        assert observation.pop("mission").startswith("go to the matching object")
        ahead = observation["image"][3, 5, 0]
        return np.int64(2 if ahead == 1 else 0), None

    score = mass.score(always_left, model_of("MemoryS9"))
    steps, reward = from_every_start(always_left, make("MemoryS9")).T
    assert (score.exact, score.fall_share) == (True, 0.5)
    assert score.steps == pytest.approx(np.where(reward > 0, steps, 405).mean())


def test_no_memoryless_policy_can_beat_a_guess_where_the_cue_is_out_of_sight():
    assert mass.analyze(model_of("MemoryS13")).memoryless_success == 0.5
    assert mass.analyze(model_of("MemoryS9")).memoryless_success > 0.95


def test_with_a_discount_the_goal_pays_1():
    profile = mass.analyze(model_of("MemoryS13"), discount=0.99)
    steps, _ = from_every_start(mass.expert(model_of("MemoryS13")), make("MemoryS13")).T
    assert profile.optimal_value == pytest.approx((0.99 ** (steps - 1)).mean(), rel=1e-3)


@pytest.mark.parametrize(
    ("wrap", "steps"),
    [
        (wrappers.FullyObsWrapper, 4.5),
        (wrappers.ImgObsWrapper, 6),
        (lambda env: wrappers.ViewSizeWrapper(env, 3), 8.25),
    ],
)
def test_wrappers_of_the_observation_are_honoured(wrap, steps):
    env = wrap(make("MemoryS7"))
    model = POMDPModel.from_gymnasium(env, actions=MOVES)
    assert mass.analyze(model).phi_star == steps
    assert from_every_start(mass.expert(model), env)[:, 0].mean() == steps


def test_a_few_of_the_actions_keep_their_numbers():
    env = make("DoorKey-5x5")
    model = POMDPModel.from_gymnasium(env, actions=[0, 1, 2, 3, 5])
    assert (len(model.states), model.actions[-1]) == (161, "toggle")
    assert from_every_start(mass.expert(model), env)[:, 0].mean() == pytest.approx(59 / 6)
    assert 5 in [step.action for step in mass.trace(mass.expert(model), model).steps]
    with pytest.raises(MazeError, match="and not 4"):
        mass.score(lambda *_: (np.full(7, 1 / 7), None), model)


def test_moving_obstacles_are_exact():
    env = make("Dynamic-Obstacles-5x5", n_obstacles=1)
    model = POMDPModel.from_gymnasium(env)
    expert = mass.expert(model)
    steps = [episode(expert, env, seed)[0] for seed in range(400)]
    assert not model.estimated
    assert np.mean(steps) == pytest.approx(mass.analyze(model).phi_star, abs=np.std(steps) / 5)


@pytest.mark.parametrize(
    ("env", "state", "message"),
    [
        (make("MemoryS7"), lambda env: (*env.unwrapped.agent_pos, env.unwrapped.agent_dir), "part"),
        (wrappers.PositionBonus(make("MemoryS7")), None, "take off the wrapper"),
        (make("MultiRoom-N6"), None, "too large: it has more than 10,000 states"),
    ],
)
def test_what_cannot_be_modelled_is_refused(env, state, message):
    with pytest.raises(MazeError, match=message):
        POMDPModel.from_gymnasium(env, state)


@pytest.mark.parametrize(("name", "to_solve", "window"), [("MemoryS9", 2, 7), ("MemoryS11", 3, 9)])
def test_the_memory_tasks_are_decided(name, to_solve, window):
    """From S11 on, the cue is out of sight from the junction, so not knowing needs a state too."""
    profile = mass.analyze(model_of(name), memory=True)
    assert (profile.memory_states_to_solve, profile.memory_states_to_be_optimal) == (to_solve, 3)
    assert (profile.window_to_solve, profile.window_to_be_optimal) == (to_solve, window)


def test_the_commands_take_its_id(run):
    id = "minigrid:MiniGrid-MemoryS7-v0"
    said = " ".join(run("analyze", id).stdout.split())
    assert "The best policy takes 6.00 steps, and earns 0.978. No policy without memory" in said
    assert run("export", id, "-o", "task.POMDP").exit_code == 0
    assert mass.analyze("task.POMDP").phi_star == 6
    settings = ["--set", "size=9", "--runs", 2, "--trials", 4, "--format", "json"]
    [result] = json.loads(run("evaluate", id, "--agent", "random", *settings).stdout)
    assert (result["phi_star"], result["task_settings"]) == (pytest.approx(43 / 6), {"size": 9})


def test_the_report_is_current_and_names_every_task(run, monkeypatch):
    chosen = ["MiniGrid-MemoryS7-v0", "MiniGrid-LavaGapS5-v0", "MiniGrid-FourRooms-v0"]
    monkeypatch.setattr("mass.papers.minigrid.task_ids", lambda: chosen)
    assert run("reproduce", "minigrid", "-o", "fresh").exit_code == 0
    fresh, stored = (
        {row["name"]: row for row in csv.DictReader(path.read_text("utf-8").splitlines())}
        for path in (Path("fresh/minigrid.csv"), REPORT)
    )
    for id, column in zip(chosen, ("phi_star", "needs_memory", "does_not_fit"), strict=True):
        assert fresh[id][column] == stored[id][column] != ""
    assert fresh[chosen[0]]["window_to_be_optimal"] == stored[chosen[0]]["window_to_be_optimal"]
    assert (
        "| it has more than 20,000 states | FourRooms-v0" in Path("fresh/minigrid.md").read_text()
    )
    assert len(stored.keys() & task_ids()) > 70  # Releases of Minigrid differ by a few.


@pytest.mark.filterwarnings("ignore:.*A seed has been passed")
def test_a_layout_that_a_seed_fixes_is_modelled():
    env = wrappers.ReseedWrapper(make("DoorKey-5x5"), seeds=[1])
    model = POMDPModel.from_gymnasium(env)
    assert not model.estimated
    assert mass.analyze(model).phi_star == episode(mass.expert(model), env, None)[0]
