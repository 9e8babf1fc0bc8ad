"""Corridor, Grid, Simple Maze and the real multiplexer as Gymnasium environments."""

from typing import Any

import gymnasium
import numpy as np
from gymnasium import spaces
from gymnasium.error import InvalidAction, ResetNeeded

from mass.environments import problems
from mass.environments.multiplexer import Multiplexer
from mass.settings import FOOD_REWARD

Outcome = tuple[Any, float, bool, bool, dict[str, Any]]


class ProblemEnv(gymnasium.Env[Any, Any]):
    """It truncates its own episodes, since the step cap grows with the size."""

    def __init__(self, problem: str, **settings: Any) -> None:
        self._problem: problems.Problem = getattr(problems, problem)(**settings)
        body = self._problem.spaces
        self.observation_space = spaces.MultiDiscrete([body.size] * len(body.symbols))
        self.action_space = spaces.Discrete(len(body.actions))
        self._cell, self._steps = -1, 0

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Any, dict[str, Any]]:
        super().reset(seed=seed)
        self._cell, self._steps = int(self.np_random.choice(self._problem.starts)), 0
        return self._observe(), {}

    def step(self, action: Any) -> Outcome:
        arrays, reward = self._problem.arrays, 0.0
        _check_step(self, action, started=self._cell >= 0)
        if self._cell < len(arrays.successor):
            self._cell = arrays.successor.item(self._cell, int(action))
            reward = arrays.reward.item(self._cell)
        self._steps += 1
        truncated = self._steps >= self._problem.step_cap
        return self._observe(), reward, self._cell >= len(arrays.successor), truncated, {}

    def _observe(self) -> Any:
        return self._problem.arrays.percepts[self._cell].astype(np.int64)


class MultiplexerEnv(gymnasium.Env[Any, Any]):
    """The observation is the reals themselves, and the flag."""

    def __init__(self, bits: int = 3) -> None:
        self._multiplexer = Multiplexer(bits)
        self.observation_space = spaces.Box(0, 1, (bits + 1,), np.float64)
        self.action_space = spaces.Discrete(2)
        self._reals = np.zeros((0, bits))

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Any, dict[str, Any]]:
        super().reset(seed=seed)
        self._reals = self.np_random.random((1, self._multiplexer.bits))
        return np.append(self._reals, 0), {}

    def step(self, action: Any) -> Outcome:
        _check_step(self, action, started=bool(len(self._reals)))
        right = bool(action == self._multiplexer.answers(self._reals)[0])
        return np.append(self._reals, right), FOOD_REWARD * right, True, False, {}


def _check_step(env: gymnasium.Env[Any, Any], action: Any, *, started: bool) -> None:
    if not started:
        raise ResetNeeded("call reset first")
    if not env.action_space.contains(action):
        raise InvalidAction(f"the actions are {env.action_space}, not {action!r}")
