"""A maze as a Gymnasium environment."""

from typing import Any

import gymnasium
import numpy as np
from gymnasium import spaces
from gymnasium.error import InvalidAction, ResetNeeded

from mass.environments.dynamics import METADATA, Dynamics
from mass.maze.cells import Cell
from mass.maze.maze import Maze


class MazeEnv(gymnasium.Env[Any, Any]):
    """An episode starts on a random empty cell, and terminates on food or an enemy.

    The agent gets percepts and rewards only. `maze` and `cell` are for whoever studies it.
    """

    metadata = METADATA

    def __init__(self, **settings: Any) -> None:
        self._dynamics = dynamics = Dynamics(**settings)
        self.observation_space = dynamics.observation_space
        self.action_space = spaces.Discrete(dynamics.maze.moves)
        self.render_mode = dynamics.render_mode
        self._cell = -1

    @property
    def maze(self) -> Maze:
        return self._dynamics.maze

    @property
    def cell(self) -> Cell:
        """The agent's (row, column)."""
        return self._dynamics.place(self._started())

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Any, dict[str, Any]]:
        super().reset(seed=seed)
        start = self._dynamics.chosen_start(options)
        self._cell = int(self.np_random.integers(self._dynamics.empty)) if start is None else start
        return self._observe(), {}

    def step(self, action: Any) -> tuple[Any, float, bool, bool, dict[str, Any]]:
        dynamics, cell = self._dynamics, self._started()
        if not 0 <= action < dynamics.maze.moves or action != int(action):
            raise InvalidAction(f"the moves are 0 to {dynamics.maze.moves - 1}, not {action!r}")
        if cell >= dynamics.empty:  # The episode is over, and stays so.
            return self._observe(), 0.0, True, False, {}
        if dynamics.effector_noise:
            action = dynamics.slipped(action, self.np_random)
        self._cell = cell = dynamics.successor.item(cell, int(action))
        return self._observe(), dynamics.reward.item(cell), cell >= dynamics.empty, False, {}

    def render(self) -> Any:
        return self._dynamics.frame(self._started())

    def _started(self) -> int:
        if self._cell < 0:
            raise ResetNeeded("call reset first")
        return self._cell

    def _observe(self) -> Any:
        seen = self._dynamics.observations[self._cell]
        if self._dynamics.detector_noise:
            return self._dynamics.blurred(seen, self.np_random)
        return seen.astype(np.int64) if seen.ndim else int(seen)
