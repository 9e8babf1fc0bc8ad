"""A user's agent is scored exactly wherever that can be done, and otherwise to 0.5%."""

import random
from collections import defaultdict, deque
from copy import deepcopy
from dataclasses import dataclass

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import mass
from mass.experiments.design import Design
from mass.experiments.protocol import Protocol
from mass.experiments.run import convergence, make_run, steps_to_final_policy
from mass.learners.agent import Agent, agent_from
from mass.learners.scoring.compiled import Score
from mass.learners.scoring.precision import close_score
from mass.learners.user.draws import Draws
from mass.learners.user.plain import PlainLearner
from mass.utils import forking
from tests import pomdps, strategies, users
from tests.policies.test_score import Tensor
from tests.reference import Reference

SLIP = {"effector_noise": 0.25}
EAST, WEST = 2, 6
RULES = {
    "##.#.###": (2, 1),
    "##.#.#.#": (4, 0),
    "####.#.#": (6, 0),
    "..##.###": (1, 1),
    "..##F##.": (4, 0),
    ".###.##.": (7, 0),
    ".#######": (0, 0),
}


def rule(percept, bit):
    """A one-bit controller for Woods101."""
    return RULES.get("".join(".##FFE"[each] for each in percept)) or ((3, 0) if bit else (5, 1))


def one_bit(percept, last_action, bit):
    return rule(percept, bit)


class OneBit(users.Fixed):
    def start(self):
        self.bit = 0

    def act(self, percept, explore):
        action, self.bit = rule(percept, self.bit)
        return action


class WithPolicy(OneBit):
    def frozen_policy(self):
        return one_bit


class ResetAtTheEnd(users.Fixed):
    bit = 0
    act = OneBit.act

    def end_trial(self, terminated, truncated):
        self.bit = 0


@dataclass(slots=True)
class Slotted:
    actions: int
    rng: object
    bit: int = 0
    start, act, learn = OneBit.start, OneBit.act, users.Fixed.learn


class Counting(OneBit):
    steps = 0

    def act(self, percept, explore):
        self.steps += 1
        return super().act(percept, explore)


class Caching(OneBit):
    def __init__(self, actions, rng):
        self.cache = {}

    def act(self, percept, explore):
        if (percept, self.bit) not in self.cache:
            self.cache[percept, self.bit] = rule(percept, self.bit)
        action, self.bit = self.cache[percept, self.bit]
        return action


class InAnArray(OneBit):
    """The bit is changed through another name, in an array too large to watch at each call."""

    def __init__(self, actions, rng):
        self.cells = [np.zeros(1000, int)]

    def start(self):
        self.row = self.cells[0]
        self.row[0] = 0

    def act(self, percept, explore):
        action, self.row[0] = rule(percept, self.cells[0][0])
        return action


class InATensor(OneBit):
    def start(self):
        self.hidden = Tensor([0])

    def act(self, percept, explore):
        action, self.hidden.values[0] = rule(percept, self.hidden.values[0])
        return action


class Uncopyable(OneBit):
    def __deepcopy__(self, memo):
        raise TypeError


class Blurring(OneBit):
    """It draws numbers that cannot be listed, though they change nothing."""

    def act(self, percept, explore):
        self.rng.standard_normal()
        return super().act(percept, explore)


class Seeding(OneBit):
    def __init__(self, actions, rng):
        self.own = [random.Random(0)]

    def act(self, percept, explore):
        return self.own[0].randrange(8)


class InItsClass(OneBit):
    def start(self):
        InItsClass.bit = 0

    def act(self, percept, explore):
        action, InItsClass.bit = rule(percept, InItsClass.bit)
        return action


def task_of(world, **conditions):
    [task] = Design(world, "random", None, **conditions).tasks()
    return task


def trained(kind, world="woods101", trials=2, every=None, until_converged=False, **conditions):
    """A run in this process, without the second that it takes to digest an agent's code."""
    agent = Agent("mine", kind, code="unread") if isinstance(kind, type) else agent_from(kind)
    protocol = Protocol(trials=trials, every=every, until_converged=until_converged)
    return make_run(task_of(world, **conditions), agent, protocol, 0)[1]


def policy_of(kind, actions=8):
    return PlainLearner(kind, actions, np.random.default_rng(0), {}).policy()


@pytest.mark.parametrize(
    "agent",
    [
        *(OneBit, WithPolicy, ResetAtTheEnd, Slotted, Counting, Caching, InAnArray, InATensor),
        pytest.param(Uncopyable, marks=pytest.mark.skipif(not forking.CAN_FORK, reason="forks")),
    ],
)
def test_however_a_bit_is_kept_its_score_under_slip_is_exact(agent):
    run = trained(agent, **SLIP)
    assert (run.sampled, run.correctness_error, run.notes) == (False, 0, ())
    assert run.correctness == pytest.approx(mass.score(one_bit, "woods101", **SLIP).steps)
    assert round(run.correctness, 3) == 4.292


def test_a_fixed_agent_converges_at_once_whether_it_is_listed_or_sampled():
    for agent in (OneBit, Blurring):
        assert trained(agent, trials=600, every=50, effector_noise=0.1).convergence == 50


def test_what_cannot_be_listed_is_sampled_to_half_a_percent():
    run = trained(Blurring, **SLIP)
    assert run.sampled
    assert 0 < run.correctness_error <= 0.005 * run.correctness
    assert run.correctness == pytest.approx(4.292, rel=0.005)
    assert run.curve["correctness"][-1] == run.correctness


@pytest.mark.parametrize("agent", [Seeding, InItsClass])
def test_a_state_that_is_out_of_sight_is_not_called_exact(agent):
    assert not mass.score(policy_of(agent), "woods101", effort=0.01, **SLIP).exact


@pytest.mark.skipif(not forking.CAN_FORK, reason="forks")
def test_beside_an_unseen_state_a_memory_is_still_put_back_for_each_walk():
    class Streaming(ResetAtTheEnd):
        def __init__(self, actions, rng):
            self.stream = (each for each in range(9))

    assert trained(Streaming).correctness == trained(OneBit).correctness
    assert trained(Streaming, cap=2, **SLIP).sampled


def test_a_curve_may_be_sampled_and_its_last_point_exact():
    run = trained(users.Pacer, "woods100", trials=20, detector_noise=0.05)
    assert run.curve["correctness_error"][0] > 0
    assert (run.sampled, run.curve["correctness_error"][-1]) == (False, 0)


def test_a_built_in_learner_under_detector_noise_ends_with_a_close_sample():
    run = trained("q-learning", "maze4", trials=50, detector_noise=0.05)
    assert 0 < run.correctness_error <= 0.005 * run.correctness


def test_an_agent_on_a_pomdp_has_its_exact_value():
    class Cued(users.Fixed):
        def start(self):
            self.side = 0

        def act(self, percept, explore):
            self.side = percept[0] - 1 if percept[0] in (1, 2) else self.side
            return self.side

    run = trained(Cued, pomdps.model(pomdps.FORK))
    assert (run.value, run.sampled) == (pytest.approx(2), False)


def hashed(actions, *parts):
    return random.Random(repr(parts)).randrange(actions)


class Tabular:
    """Its table grows as it acts, and is keyed by a window of percepts."""

    def __init__(self, actions, rng):
        self.actions = actions
        self.rng = rng
        self.table = defaultdict(lambda: [0] * actions)
        self.window = deque(maxlen=2)  # It is carried from trial to trial.

    def act(self, percept, explore):
        self.window.append(percept)
        row = self.table[tuple(self.window)]
        return (hashed(self.actions, self.window) + row[0]) % self.actions

    def start(self):
        pass

    def learn(self, *_):
        pass


class Visiting(Tabular):
    """The entries that its table gains are its memory."""

    def act(self, percept, explore):
        is_known = percept in self.table
        self.table[percept] = 1
        return hashed(self.actions, percept, is_known)


class Numbering(Tabular):
    def act(self, percept, explore):
        return self.table.setdefault(percept, len(self.table)) % self.actions


class FirstImpression(Tabular):
    def act(self, percept, explore):
        return hashed(self.actions, percept, self.table.setdefault("first", percept))


class Clocked(Tabular):
    time = 0

    def act(self, percept, explore):
        self.time += 1
        return hashed(self.actions, percept, self.time > 2)


class Alternating(Tabular):
    """After an even number of walks it is as it was."""

    flip = False

    def start(self):
        self.flip = not self.flip

    def act(self, percept, explore):
        return hashed(self.actions, percept, self.flip)


def by_brute_force(agent, reference, cell, left, slip):
    """The mean steps, with a copy of the agent for each way that the moves can slip."""
    if not left or cell not in reference.percept or cell not in reference.empty:
        return 0 if cell in reference.food else left
    agent = deepcopy(agent)
    chosen = agent.act(tuple(map(".#QFGE".index, reference.percept[cell])), False)
    arrivals = defaultdict(float)
    for move in range(agent.actions):
        arrivals[reference.next[cell, move]] += slip / agent.actions + (1 - slip) * (move == chosen)
    return 1 + sum(
        chance * by_brute_force(agent, reference, there, left - 1, slip)
        for there, chance in arrivals.items()
        if chance
    )


@pytest.mark.parametrize(
    "kind", [Tabular, Visiting, Numbering, FirstImpression, Clocked, Alternating]
)
@settings(max_examples=5)
@given(strategies.varied_mazes(), st.sampled_from([0, 0.3]))
def test_an_exact_score_is_that_of_brute_force(kind, maze, slip):
    reference = Reference(maze)
    policy = policy_of(kind, maze.moves)
    score = mass.score(policy, maze, cap=3, effector_noise=slip, reachable_only=True)
    agent = kind(maze.moves, None)
    agent.start()
    steps = [by_brute_force(agent, reference, cell, 3, slip) for cell in reference.starts]
    assert (score.steps, score.exact) == (pytest.approx(np.mean(steps)), True)


def test_an_agent_that_draws_its_action_and_its_memory_is_scored_exactly():
    class Dithering(users.Fixed):
        def start(self):
            self.move = self.rng.choice([EAST, WEST], p=[0.25, 0.75])

        def act(self, percept, explore):
            return self.rng.integers(8) if self.rng.random() < 0.4 else self.move

    def heading(move):
        return lambda *_: (0.05 + 0.6 * np.eye(8)[move], None)

    east, west = (mass.score(heading(move), "woods101").steps for move in (EAST, WEST))
    run = trained(Dithering)
    assert (run.correctness, run.sampled) == (pytest.approx(0.25 * east + 0.75 * west), False)


@pytest.mark.parametrize(
    ("draw", "chances"),
    [
        (lambda rng: rng.integers(2, 4), {2: 0.5, 3: 0.5}),
        (lambda rng: rng.choice(np.array([5, 5, 7, 5])), {5: 0.75, 7: 0.25}),
        (lambda rng: rng.choice(3, p=[0.1, 0, 0.9]), {0: 0.1, 2: 0.9}),
        (lambda rng: np.float64(0.2) > rng.random(), {True: 0.2, False: 0.8}),
        (lambda rng: ((u := rng.random()) > 0.1) + (u >= 0.4), {0: 0.1, 1: 0.3, 2: 0.6}),
    ],
)
def test_the_stand_in_gives_each_outcome_its_chance(draw, chances):
    draws = Draws(np.random.PCG64(0))
    found = defaultdict(float)
    for outcome, chance in draws.outcomes(lambda: draw(draws)):
        found[outcome] += chance
    assert found == pytest.approx(chances)
    assert draw(draws) == draw(np.random.default_rng(0))


@pytest.mark.parametrize(
    "draw",
    [
        lambda rng: int(8 * rng.random()),
        lambda rng: rng.integers(8, size=2)[0],
        lambda rng: rng.permutation(8)[0],
        lambda rng: next(move for move in iter(lambda: rng.integers(9), None) if move < 8),
    ],
)
def test_other_draws_are_sampled(draw):
    class Drawing(users.Fixed):
        def act(self, percept, explore):
            return draw(self.rng)

    score = mass.score(policy_of(Drawing), "woods100", effort=0.01)
    uniform = mass.score(lambda *_: (np.full(8, 1 / 8), None), "woods100")
    assert not score.exact
    assert abs(score.steps - uniform.steps) < 4 * score.error


def test_the_stated_error_is_the_real_one():
    def blurred(percept, last_action, memory):
        action, bit = rule(percept, memory and memory[0])
        return action, (bit, object())

    scores = [mass.score(blurred, "woods101", effort=0.01, seed=n, **SLIP) for n in range(40)]
    misses = [(each.steps - 4.292) / each.error for each in scores]
    assert 0.7 < np.sqrt(np.mean(np.square(misses))) < 1.3


def test_sampling_stops_at_its_limit_with_the_error_that_it_has():
    spec = type("Spec", (), {"cap": 50})
    score = close_score(lambda: (Score(0.0, 1.0, 0.0), 50_000), spec)
    assert (score.mean, score.error) == (0, pytest.approx(0.1))


def test_samples_show_convergence_only_if_they_are_sharp_and_lose_no_walk():
    trials = range(100, 1000, 100)
    level = [5.0] * 9
    late_loss = [0] * 8 + [1e-4]
    assert convergence(trials, level, [0] * 9, [0.1] * 9) == 100
    assert convergence(trials, level, [0] * 9, [0.3] * 9) is None
    assert convergence(trials, level, late_loss, [0.1] * 9) is None
    assert convergence(trials, level, late_loss) == 100


def test_a_sample_that_may_be_of_the_final_policy_does_not_date_it():
    assert steps_to_final_policy([10, 20, 30], [9, 3.1, 3], [0.1, 0.1, 0]) is None
    assert steps_to_final_policy([10, 20, 30], [9, 9, 3], [0.1, 0.1, 0]) == 30


@pytest.mark.parametrize(
    ("row", "slip", "converges"),
    [("#.F.E#", 0, False), ("#E..F#", 0.2, True), ("#F..E#", 1e-9, False)],
)
@pytest.mark.parametrize("until_converged", [False, True])
def test_only_falls_that_noise_may_force_let_a_run_converge(row, slip, converges, until_converged):
    maze = mass.parse(f"######\n{row}\n######")
    protocol = {"trials": 700, "every": 100, "until_converged": until_converged}
    run = trained(users.Fixed, maze, effector_noise=slip, **protocol)
    assert run.fall_share > 0
    assert (run.convergence is not None) == converges
    assert run.curve["trial"][-1] == (600 if converges and until_converged else 700)
