"""Corridor, Grid, Simple Maze and the real multiplexer as Gymnasium environments."""

from typing import Any

import gymnasium
import numpy as np
from gymnasium import spaces

from mass.environments.pomdp_env import EnvModel, Options, POMDPEnv, check_undrawn
from mass.maze.noise import Noise, noise_of
from mass.pomdp import gridworlds
from mass.pomdp.multiplexer import Multiplexer


class _ProblemModel(EnvModel):
    def __init__(self, problem: gridworlds.Problem, noise: Noise) -> None:
        shown = spaces.MultiDiscrete([problem.spaces.size] * len(problem.spaces.symbols))
        super().__init__(problem.noisy(noise), shown)
        self._cells = problem.cells

    def state_at(self, start: Any) -> int:
        return gridworlds.states_at(self._cells, start)[0]


class ProblemEnv(POMDPEnv):
    """It truncates its own episodes, since the step cap grows with the size."""

    def __init__(self, problem: str, render_mode: None = None, **settings: Any) -> None:
        check_undrawn(render_mode)
        noise = noise_of(**{key: settings.pop(key) for key in Noise._fields if key in settings})
        made: gridworlds.Problem = getattr(gridworlds, problem)(**settings)
        super().__init__(_ProblemModel(made, noise), made.step_cap)


class MultiplexerEnv(POMDPEnv):
    """The state is the right answer. The observation is the reals themselves, and the flag."""

    def __init__(self, bits: int = 3, render_mode: None = None) -> None:
        check_undrawn(render_mode)
        self._multiplexer, self._reals = Multiplexer(bits), np.zeros((1, bits))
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
