"""Many agents in one maze, stepped as arrays."""

from typing import Any

import numpy as np
from gymnasium import spaces
from gymnasium.error import InvalidAction, ResetNeeded
from gymnasium.vector import AutoresetMode, VectorEnv
from gymnasium.vector.utils import batch_space
from numpy.typing import NDArray

from mass.environments.dynamics import METADATA, Dynamics

Array = NDArray[Any]


class MazeVectorEnv(VectorEnv[Array, Array, Array]):
    """What `gymnasium.make_vec` gives. An episode that has ended starts again on the next step."""

    metadata = METADATA | {"autoreset_mode": AutoresetMode.NEXT_STEP}

    def __init__(
        self, num_envs: int = 1, max_episode_steps: int | None = None, **settings: Any
    ) -> None:
        self._dynamics = dynamics = Dynamics(**settings)
        self.maze, self.num_envs, self.render_mode = dynamics.maze, num_envs, dynamics.render_mode
        self.single_observation_space = dynamics.observation_space
        self.single_action_space = spaces.Discrete(dynamics.maze.moves)
        self.observation_space = batch_space(self.single_observation_space, num_envs)
        self.action_space = batch_space(self.single_action_space, num_envs)
        # As in `gymnasium.make`, -1 means no limit.
        self._cap = np.inf if max_episode_steps in (None, -1) else max_episode_steps
        self._cells = np.full(num_envs, -1)
        self._steps = np.zeros(num_envs, np.int64)
        self._ended = np.zeros(num_envs, np.bool_)

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Array, dict[str, Any]]:
        super().reset(seed=seed)
        chosen = np.flatnonzero((options or {}).get("reset_mask", np.ones(self.num_envs)))
        self._restart(chosen)
        if (start := self._dynamics.chosen_start(options)) is not None:
            self._cells[chosen] = start
        return self._observe(), {}

    def step(self, actions: Array) -> tuple[Array, Array, Array, Array, dict[str, Any]]:
        dynamics, moves = self._dynamics, self._checked(actions)
        if dynamics.effector_noise:
            moves = dynamics.slipped(moves, self.np_random)
        ended = np.flatnonzero(self._ended)
        self._cells[ended] = 0  # Any cell that has moves: these start afresh below.
        self._cells = dynamics.successor[self._cells, moves]
        self._steps += 1
        rewards = dynamics.reward[self._cells]
        if len(ended):
            self._restart(ended)
            rewards[ended] = 0
        terminated, truncated = self._cells >= dynamics.empty, self._steps >= self._cap
        self._ended = terminated | truncated
        return self._observe(), rewards, terminated, truncated, {}

    def render(self) -> Any:
        self._check_started()
        if self.render_mode is None:
            return None
        return tuple(map(self._dynamics.frame, self._cells.tolist()))

    def _restart(self, chosen: Array) -> None:
        self._cells[chosen] = self.np_random.integers(self._dynamics.empty, size=len(chosen))
        self._steps[chosen], self._ended[chosen] = 0, False

    def _checked(self, actions: Array) -> Array:
        self._check_started()
        moves, count = np.asarray(actions), self.maze.moves
        shaped = moves.shape == (self.num_envs,) and moves.dtype.kind in "iu"
        if not shaped or moves.min() < 0 or moves.max() >= count:
            raise InvalidAction(f"expected {self.num_envs} whole numbers from 0 to {count - 1}")
        return moves

    def _check_started(self) -> None:
        if self._cells.min() < 0:
            raise ResetNeeded("call reset first")

    def _observe(self) -> Array:
        seen = self._dynamics.observations.take(self._cells, axis=0).astype(np.int64)
        return (
            self._dynamics.blurred(seen, self.np_random) if self._dynamics.detector_noise else seen
        )
