"""`POMDPModel.from_gymnasium`: exact where it can be, marked where it is not, and checked."""

import json
import random
import re
import threading

import gymnasium
import numpy as np
import pytest
from gymnasium import spaces, wrappers

import mass
from mass import MazeError, POMDPModel
from mass.pomdp.gym.draws import Draws
from tests.worlds import Doors, episode, whole_state


def modelled(env, state=whole_state, **keywords):
    return POMDPModel.from_gymnasium(env, state, **keywords)


@pytest.fixture(scope="module")
def slippery():
    return modelled(Doors(slip=0.2))


@pytest.mark.parametrize(
    ("draw", "chances"),
    [
        (lambda rng: rng.integers(2) + rng.integers(1, 2, endpoint=True), [0, 0.25, 0.5, 0.25]),
        (lambda rng: rng.integers(0, 2, size=2).sum(), [0.25, 0.5, 0.25]),
        (lambda rng: rng.choice([0, 2]), [0.5, 0, 0.5]),
        (lambda rng: rng.choice(3, p=[0.3, 0, 0.7]), [0.3, 0, 0.7]),
        (lambda rng: rng.permutation(3)[1:].max(), [0, 1 / 3, 2 / 3]),
        (lambda rng: rng.integers(2) and 1 + rng.integers(2), [0.5, 0.25, 0.25]),
    ],
)
def test_every_outcome_of_a_few_choices(draw, chances):
    draws = Draws(np.random.default_rng(0))
    wanted = {outcome: chance for outcome, chance in enumerate(chances) if chance}
    assert draws.every_outcome(lambda: int(draw(draws)), 100) == pytest.approx(wanted)


def until_content(rng):
    while not (drawn := rng.integers(3)):
        pass
    return drawn


@pytest.mark.parametrize("draw", [Draws.random, until_content, lambda rng: rng.integers(10**9)])
def test_other_draws_cannot_be_listed(draw):
    draws = Draws(np.random.default_rng(0))
    assert draws.every_outcome(lambda: draw(draws), 100) is None


def test_it_is_exact_and_leaves_the_environment_as_it_was():
    env = Doors()
    env.reset(seed=3)
    env.step(0)
    before = dict(vars(env)), env.np_random.bit_generator.state
    model = modelled(env)
    assert (dict(vars(env)), env.np_random.bit_generator.state) == before
    profile = mass.analyze(model)
    assert (profile.phi, profile.phi_star, profile.estimated) == (3, 7, False)
    assert {episode(mass.expert(model), env, seed) for seed in range(6)} == {(7, 1)}


def test_what_was_sampled_is_marked_with_its_error(slippery):
    profile = mass.analyze(slippery)
    assert profile.estimated
    assert 0 < profile.unseen < 0.001
    # Each of six moves has its own 2,000 tries, and the two prizes have their own moves.
    by_hand = (0.2 * 0.8 / 2000) ** 0.5 / 0.8**2 * (6 / 2) ** 0.5
    assert profile.phi_star_error == pytest.approx(by_hand, rel=0.5)
    assert profile.phi_star == pytest.approx(6 / 0.8 + 1, abs=4 * by_hand)
    assert re.search(r"≈8\.\d\d ±0\.0\d", mass.tabulate([profile]))
    assert "estimate" in profile.notes[0]


def test_a_score_and_a_result_on_an_estimate_say_so(slippery, tmp_path):
    score = mass.score(mass.expert(slippery), slippery)
    assert (score.exact, score.estimated, 0 < score.error < 0.1) == (False, True, True)
    assert "φ* ≈" in repr(score)
    results = mass.evaluate(slippery, "random", runs=2, trials=4, jobs=1)
    assert re.search(r"≈8\.\d\d ±0\.0\d +≈", mass.tabulate(results))
    assert mass.compare(results)[0].sampled
    assert "in an estimated model" in repr(mass.export(slippery, tmp_path / "plan.json"))
    assert mass.load(tmp_path / "plan.json").estimated


def test_values_have_their_errors_too(slippery):
    profile = mass.analyze(slippery, discount=0.9)
    by_hand = (0.8 * 0.9 / (1 - 0.2 * 0.9)) ** 6
    assert 0 < profile.optimal_value_error < 0.003
    assert profile.optimal_value == pytest.approx(by_hand, abs=4 * profile.optimal_value_error)


class Drawing(Doors):
    def __init__(self, source):
        super().__init__()
        self.source = source
        self.own = np.random.default_rng(5)
        self.turn = 0

    def draw_prize(self):
        self.turn += 1
        return "up" if self.source(self) else "down"


@pytest.mark.parametrize(
    "source",
    [
        lambda env: env.np_random.random() < 0.25,
        lambda env: env.own.integers(4) == 0,
        lambda env: random.random() < 0.25,
        lambda env: np.random.random() < 0.25,  # noqa: NPY002
        lambda env: env.action_space.sample() == 0,
        lambda env: env.turn % 4 == 0,
    ],
)
def test_starts_from_any_other_source_are_sampled(source):
    model = modelled(Drawing(source))
    assert model.estimated
    assert model.to_arrays().start[:2].min() == pytest.approx(0.25, abs=0.03)


def test_a_rare_draw_from_another_generator_is_noticed():
    class Rare(Doors):
        def slips(self):
            return random.random() < 1e-9

    assert modelled(Rare()).estimated


def test_a_generator_that_cannot_be_seen_is_sampled():
    class Elsewhere(Doors):
        def slips(self, rng=np.random.default_rng(0)):  # noqa: B008
            return rng.random() < 0.2

    profile = mass.analyze(modelled(Elsewhere()))
    assert (profile.estimated, profile.phi_star) == (True, pytest.approx(8.5, abs=0.15))


def test_rewards_that_vary_are_taken_as_their_mean():
    profile = mass.analyze(modelled(NoisyPay()))
    assert profile.optimal_value == pytest.approx(10.5, abs=4 * profile.optimal_value_error)


@pytest.mark.parametrize("limit", [1, 2, 3, 4])
def test_chance_at_the_limit_on_steps_is_no_parting(limit):
    lake = gymnasium.make("FrozenLake-v1", desc=["SG", "FH"], max_episode_steps=limit)
    exact = mass.analyze(POMDPModel.from_gymnasium(lake)).optimal_value
    sampled = mass.analyze(modelled(lake, lambda env: env.unwrapped.s)).optimal_value
    assert sampled == pytest.approx(exact, abs=0.04)


def test_a_stack_of_frames_is_honoured_where_steps_are_sampled():
    lake = gymnasium.make("FrozenLake-v1", desc=["SFG"], is_slippery=False)
    model = POMDPModel.from_gymnasium(wrappers.FrameStackObservation(lake, 3))
    assert mass.analyze(model).phi_star == 2


class Tiring(Doors):
    def step(self, action):
        observation, reward, terminated, *rest = super().step(action)
        return observation, reward, terminated or self.steps == 40, *rest


class Fading(Doors):
    def step(self, action):
        observation, reward, *rest = super().step(action)
        return observation, reward / self.steps, *rest


class NoisyPay(Doors):
    def step(self, action):
        observation, reward, terminated, *rest = super().step(action)
        return (
            observation,
            terminated * (1 + 9 * reward + self.np_random.random()),
            terminated,
            *rest,
        )


class Windy(Doors):
    def reset(self, **keywords):
        answer = super().reset(**keywords)
        self.slip = self.np_random.choice([0.05, 0.6])
        return answer


@pytest.mark.parametrize(
    ("env", "state", "message"),
    [
        (Doors(), lambda env: env.state[0], r"step \d+ of the episode with seed \d+ .* from state"),
        (
            Tiring(),
            whole_state,
            "at step 40 .* the environment ends, paying 0, and the model never",
        ),
        (Fading(), whole_state, r"the environment pays 0\.\d+, and the model pays 0\.3333"),
        (NoisyPay(), lambda env: env.state[0], r"pays \d\.\d+ on average, and the model"),
        (Windy(), whole_state, r"has done so \d+ times in \d+, and the model gives that a chance"),
    ],
)
def test_a_state_that_leaves_something_out_is_refused_where_they_part(env, state, message):
    with pytest.raises(MazeError, match=message) as refusal:
        modelled(env, state)
    assert "\n" not in str(refusal.value)


def test_a_limit_on_steps_is_its_horizon():
    class Counting(Doors):
        def step(self, action):
            return *super().step(action)[:3], self.steps >= 6, {}

    limited = modelled(wrappers.TimeLimit(Doors(), 6))
    counting = modelled(Counting(), lambda env: (env.state, env.steps))
    for model in (limited, modelled(Counting()), counting):
        assert (model.horizon, mass.analyze(model).phi_star) == (6, 4.5)
    with pytest.raises(MazeError, match="beyond the environment's own limit of 6 steps"):
        mass.analyze(limited, cap=7)
    env = gymnasium.make("mass:mass/POMDP-v0", model=limited)
    assert episode(lambda *_: (0, None), env, 0) == (6, 0)


def test_a_cut_that_is_no_limit_is_refused():
    class Cutting(Doors):
        def step(self, action):
            return *super().step(action)[:3], self.state[0] == 0, {}

    with pytest.raises(MazeError, match="truncates some episodes at step 2 and not others"):
        modelled(Cutting())


def test_a_stack_of_frames_is_honoured():
    """The sign is still in view at the doors if there are five frames."""
    profiles = [
        mass.analyze(modelled(wrappers.FrameStackObservation(Doors(), frames), actions=range(4)))
        for frames in (2, 5)
    ]
    assert [(each.phi_star, each.needs_memory) for each in profiles] == [(7, True), (7, False)]


def test_a_wrapper_that_holds_the_environment_is_honoured():
    inner = Doors()
    space = spaces.MultiDiscrete([5, 2])
    seeing = wrappers.TransformObservation(
        inner, lambda _: np.array([inner.state[0], inner.state[1] == "up"]), space
    )
    assert mass.analyze(modelled(seeing)).phi_star == 3


def test_the_expert_goes_on_when_there_is_no_more_to_gain():
    class Lingering(Doors):
        observation_space = spaces.Discrete(5)

        def step(self, action):
            if self.state is None:
                return 4, 0, False, False, {}
            observation, reward, terminated, *rest = super().step(action)
            self.state = None if terminated else self.state
            return 4 if terminated else observation, reward, False, *rest

    env = wrappers.TimeLimit(Lingering(), 12)
    assert episode(mass.expert(modelled(env), discount=0.9), env, 0) == (12, 1)


def test_a_table_needs_no_state(run):
    """An optimal policy reaches FrozenLake's goal within its 100 steps 74.4% of the time."""
    [profile] = json.loads(run("analyze", "FrozenLake-v1", "--format", "json").stdout)
    [result] = mass.evaluate("FrozenLake-v1", "random", runs=1, trials=2, jobs=1)
    assert profile["success"] == pytest.approx(result.informed_value, abs=1e-7)
    assert (round(profile["success"], 3), profile["estimated"]) == (0.744, False)
    assert mass.analyze("CliffWalking").optimal_value == -13
    taxi = mass.analyze("Taxi")
    assert taxi.memoryless_value == taxi.optimal_value == pytest.approx(7.93)


def test_a_table_is_seen_through_its_wrappers():
    lake = gymnasium.make("FrozenLake-v1")
    rows = POMDPModel.from_gymnasium(wrappers.TransformObservation(lake, lambda s: s // 4, None))
    assert (len(rows.observations), rows.estimated) == (5, False)


def test_a_table_that_a_wrapper_makes_untrue_is_not_used():
    lake = gymnasium.make("FrozenLake-v1", desc=["SFG"], is_slippery=False)
    model = POMDPModel.from_gymnasium(wrappers.TransformReward(lake, lambda reward: 3 * reward))
    assert mass.analyze(model).optimal_value == 3


class Locked(Doors):
    def __init__(self):
        super().__init__()
        self.lock = threading.Lock()


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["CartPole-v1"], "its observations are continuous"),
        (["CartPole-v1", lambda env: tuple(env.unwrapped.state)], "more than 10,000 states"),
        (["CartPole-v1", whole_state], "state(env) gave array("),
        (["Pendulum-v1", whole_state], "discrete actions, not Box"),
        (["Blackjack-v1"], "it has no table of transitions"),
        (["Nowhere-v1"], "doesn't exist"),
        ([Doors(), lambda env: env.place], "state(env) raised AttributeError"),
        ([Doors(), whole_state, [0, 4]], "it has no action 4"),
        ([Doors(), whole_state, 3], "actions must be a list"),
        ([Locked(), whole_state], "its state cannot be copied"),
        ([Doors], "env must be one Gymnasium environment"),
    ],
)
def test_bad_input_gets_one_line(arguments, message):
    with pytest.raises(MazeError, match=re.escape(message)) as refusal:
        POMDPModel.from_gymnasium(*arguments)
    assert "\n" not in str(refusal.value)
