"""A memory that is kept in `learn` is found, and what ordinary learners keep there is not."""

from collections import defaultdict, deque

import numpy as np
import pytest

import mass
from mass.learners.user.plain import MEMORY_IN_LEARN
from tests import users
from tests.experiments.test_users_scores import OneBit, rule, trained


class Bit(OneBit):
    def act(self, percept, explore):
        return rule(percept, self.bit)[0]

    def learn(self, percept, action, reward, result, terminated):
        self.bit = rule(percept, self.bit)[1]


class BitResetAtTheEnd(users.Fixed):
    bit = 0
    act, learn = Bit.act, Bit.learn

    def end_trial(self, terminated, truncated):
        self.bit = 0


class Wrapped:
    def __init__(self, actions, rng):
        self.inner = Bit(actions, rng)

    def start(self):
        self.inner.start()

    def act(self, percept, explore):
        return self.inner.act(percept, explore)

    def learn(self, *step):
        self.inner.learn(*step)


class LastAction(users.Learner):
    """It never resets what it remembers."""

    last = 0

    def act(self, percept, explore):
        return super().act((percept, self.last), explore)

    def learn(self, percept, action, reward, result, terminated):
        super().learn((percept, self.last), action, reward, (result, action), terminated)
        self.last = action


class Window(users.Learner):
    def start(self):
        self.past = deque(maxlen=1)

    def act(self, percept, explore):
        return super().act((*self.past, percept), explore)

    def learn(self, percept, action, reward, result, terminated):
        before = (*self.past, percept)
        self.past.append(percept)
        super().learn(before, action, reward, (*self.past, result), terminated)


class Recurrent(users.Fixed):
    def start(self):
        self.hidden = np.zeros(8)

    def act(self, percept, explore):
        return int(np.argmin(self.hidden + percept))

    def learn(self, percept, action, reward, result, terminated):
        self.hidden = 0.9 * self.hidden + np.eye(8)[action]


class Pessimist(users.Learner):
    """Every step lowers a value, so it acts otherwise after each `learn`."""

    def learn(self, percept, action, reward, result, terminated):
        super().learn(percept, action, reward - 1, result, terminated)


class Overwriting(Pessimist):
    def __init__(self, actions, rng):
        super().__init__(actions, rng, alpha=1)


class Traces(users.Learner):
    def start(self):
        self.traces = defaultdict(float)

    def learn(self, percept, action, reward, result, terminated):
        ahead = 0 if terminated else max(self.values[result])
        error = reward - 1 + 0.9 * ahead - self.values[percept][action]
        self.traces[percept, action] = 1
        for (seen, move), trace in self.traces.items():
            self.values[seen][move] += 0.1 * error * trace
            self.traces[seen, move] *= 0.8


class Replay(Pessimist):
    def __init__(self, actions, rng):
        super().__init__(actions, rng)
        self.buffer = deque(maxlen=20)

    def learn(self, *step):
        self.buffer.append(step)
        super().learn(*self.buffer[self.rng.integers(len(self.buffer))])


class MonteCarlo(users.Learner):
    def start(self):
        self.episode = []

    def learn(self, *step):
        self.episode.append(step)

    def end_trial(self, terminated, truncated):
        for step in reversed(self.episode):
            super().learn(*step)


class Annealing(Pessimist):
    steps = 0

    def act(self, percept, explore):
        return super().act(percept, explore or self.rng.random() < 0.99**self.steps)

    def learn(self, *step):
        self.steps += 1
        self.last = step
        super().learn(*step)


class Sarsa(Pessimist):
    """It chooses its next action in `learn`, as the textbook does."""

    epsilon = 0.1

    def start(self):
        self.next = None

    def act(self, percept, explore):
        action, self.next = self.next, None
        return super().act(percept, explore) if action is None else action

    def learn(self, percept, action, reward, result, terminated):
        self.next = super().act(result, self.rng.random() < self.epsilon)
        row = self.values[percept]
        ahead = 0 if terminated else self.values[result][self.next]
        row[action] += 0.2 * (reward - 1 + 0.9 * ahead - row[action])


class GreedySarsa(Sarsa):
    epsilon = 0


class WildSarsa(Sarsa):
    epsilon = 1


class WindowInAct(Pessimist):
    def start(self):
        self.past = deque(maxlen=2)

    def act(self, percept, explore):
        self.past.append(percept)
        return super().act(tuple(self.past), explore)

    def learn(self, percept, action, reward, result, terminated):
        self.reward = reward, action
        super().learn(tuple(self.past), action, reward, (percept, result), terminated)


def notes_of(agent):
    return trained(agent, trials=40, every=40, cap=20).notes


@pytest.mark.parametrize("agent", [Bit, BitResetAtTheEnd, Wrapped, LastAction, Window, Recurrent])
def test_a_memory_in_learn_is_named(agent):
    assert notes_of(agent) == (MEMORY_IN_LEARN,)


@pytest.mark.parametrize(
    "agent",
    [
        *(Pessimist, Overwriting, Traces, Replay, MonteCarlo, Annealing),
        *(Sarsa, GreedySarsa, WildSarsa, WindowInAct),
    ],
)
def test_an_ordinary_learner_raises_no_alarm(agent):
    assert notes_of(agent) == ()


def test_check_refuses_it():
    with pytest.raises(mass.MazeError, match="keeps its memory of the trial in learn"):
        mass.check_agent(Bit)


def test_a_frozen_policy_mends_it():
    class Mended(Bit):
        def frozen_policy(self):
            return lambda percept, last_action, bit: rule(percept, bit)

    assert notes_of(Mended) == ()
