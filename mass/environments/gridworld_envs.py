"""Corridor, Grid, Simple Maze and the real multiplexer as Gymnasium environments."""

from typing import Any

import gymnasium
import numpy as np
from gymnasium import spaces

from mass.environments.pomdp_env import (
    ENVIRONMENT_OPTIONS,
    EnvModel,
    Options,
    POMDPEnv,
    check_undrawn,
)
from mass.problem.environments import MULTIPLEXER, Environment, GridworldProblem, MultiplexerProblem
from mass.problem.problem import Problem
from mass.problem.sources import problem_of
from mass.utils.options import Keywords, check_keywords, options_in


class _GridworldModel(EnvModel):
    def __init__(self, problem: GridworldProblem) -> None:
        shown = spaces.MultiDiscrete([problem.spaces.size] * len(problem.spaces.symbols))
        super().__init__(problem.pomdp, shown)
        self._problem = problem

    def state_at(self, start: Any) -> int:
        return self._problem.state_at(start)


class GridworldEnv(POMDPEnv):
    """It truncates its own episodes, since the step cap grows with the size."""

    def __init__(self, name: str, render_mode: None = None, **keywords: Any) -> None:
        check_undrawn(render_mode)
        problem = _problem(name, keywords)
        assert isinstance(problem, GridworldProblem)
        super().__init__(_GridworldModel(problem), problem.gridworld.step_cap)


class MultiplexerEnv(POMDPEnv):
    """The state is the right answer. The observation is the reals themselves, and the flag."""

    def __init__(self, bits: int = 3, render_mode: None = None, **options: Any) -> None:
        check_undrawn(render_mode)
        check_keywords(options, options_in(ENVIRONMENT_OPTIONS))  # It has no bins.
        problem = _problem(MULTIPLEXER, {"bits": bits, **options})
        assert isinstance(problem, MultiplexerProblem)
        self._multiplexer = problem.multiplexer
        self._reals = np.zeros((1, bits))
        shown = spaces.Box(0, 1, (bits + 1,), np.float64)
        # All zeros and all ones: the inputs to which the answers are 0 and 1.
        pomdp = self._multiplexer.pomdp(np.repeat([[0.0], [1.0]], bits, axis=1))
        super().__init__(EnvModel(pomdp, shown))

    def reset(
        self, *, seed: int | None = None, options: Options = None
    ) -> tuple[Any, dict[str, Any]]:
        gymnasium.Env.reset(self, seed=seed)
        self._reals = self.np_random.random(self._reals.shape)
        self._state = self._multiplexer.answers(self._reals).item()
        return self._observe(), {}

    def _observe(self) -> Any:
        return np.append(self._reals, self._pomdp.is_goal[self._state])


def _problem(name: str, keywords: Keywords) -> Problem:
    """The keywords are the world's settings, and conditions."""
    defaults = Environment(name).defaults()
    check_keywords(keywords, [*defaults, *options_in(ENVIRONMENT_OPTIONS)])
    settings = {key: value for key, value in keywords.items() if key in defaults}
    return problem_of(Environment(name, settings=settings), keywords)
