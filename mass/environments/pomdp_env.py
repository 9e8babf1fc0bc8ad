"""A POMDP as a Gymnasium environment, for one agent or for many at once."""

from collections.abc import Sequence
from typing import Any, Final

import gymnasium
import numpy as np
from gymnasium import spaces
from gymnasium.error import InvalidAction, ResetNeeded
from gymnasium.vector import AutoresetMode, VectorEnv
from gymnasium.vector.utils import batch_space
from numpy.typing import NDArray

from mass.errors import KeywordError, MazeError, brief
from mass.pomdp.model import POMDP, Distributions
from mass.pomdp.sampling import draw
from mass.problem.conditions import Conditions
from mass.problem.reading import Reading

Array = NDArray[Any]

Options = dict[str, Any] | None

# In place of a cap, Gymnasium has `max_episode_steps`.
ENVIRONMENT_OPTIONS: Final = (Conditions.without("cap"), Reading)
_MOST_TABULATED: Final = 50_000_000  # numbers, in the table of encoded percepts


class Encoding:
    """Each attribute is one of `symbols` numbers. The last action is `actions` as a trial begins.

    One-hot, each attribute has a block of places, and the last action a block that is all zero as a
    trial begins.
    """

    def __init__(
        self, attributes: int, symbols: int, actions: int, one_hot: bool, last_action: bool
    ) -> None:
        if not isinstance(last_action, bool):
            raise MazeError(f"last_action must be True or False, not {brief(last_action)}")
        self.attributes = attributes
        self._symbols = symbols
        self._actions = actions
        self._one_hot = one_hot
        self.has_action = last_action
        self._offsets = symbols * np.arange(attributes)
        self._width = attributes * symbols
        self._by_action = np.eye(actions + 1, actions, dtype=np.float32)
        self.space: spaces.Space[Any]
        if one_hot:
            self.space = spaces.Box(0, 1, (self._width + (actions if last_action else 0),))
        else:
            self.space = spaces.MultiDiscrete(
                [symbols] * attributes + ([actions + 1] if last_action else [])
            )

    def of_percepts(self, percepts: Array) -> Array:
        """One or many, with room for the last action."""
        assert self.space.shape
        shown = np.zeros((*percepts.shape[:-1], *self.space.shape), self.space.dtype)
        if self._one_hot:
            np.put_along_axis(shown, percepts + self._offsets, 1, axis=-1)
        else:
            shown[..., : self.attributes] = percepts
        return shown

    def add_actions(self, shown: Array, actions: Any) -> None:
        if self._one_hot:
            shown[..., self._width :] = self._by_action[actions]
        else:
            shown[..., -1] = actions

    def __call__(self, percept: Sequence[int], last_action: int | None) -> Array:
        symbols = np.asarray(percept)
        fits = symbols.shape == (self.attributes,) and set(percept) <= set(range(self._symbols))
        if not fits:
            raise MazeError(f"{brief(percept)} is not a percept of this environment")
        shown = self.of_percepts(symbols.astype(np.int64))
        if self.has_action:
            self.add_actions(shown, self._actions if last_action is None else last_action)
        return shown


class EnvModel:
    """A POMDP, and how it is shown to Gymnasium. A Discrete space shows observations by number."""

    def __init__(self, pomdp: POMDP, shown: spaces.Space[Any] | Encoding) -> None:
        self.pomdp = pomdp
        self._uniform = pomdp.starts_are_uniform
        self._percepts = pomdp.percepts.astype(np.int64)
        self._table: Array | None = None if pomdp.detector_noise else self._percepts
        self._encoding = shown if isinstance(shown, Encoding) else None
        self.observation_space = shown.space if isinstance(shown, Encoding) else shown
        if self._encoding and self._table is not None:
            size = len(self._table) * spaces.flatdim(self.observation_space)
            fits = size <= _MOST_TABULATED
            self._table = self._encoding.of_percepts(self._table) if fits else None

    def show(self, observations: Any, actions: Any, rng: np.random.Generator) -> Array:
        """One observation or many, after their actions, in a space that is not Discrete."""
        if self._table is not None:
            shown: Array = self._table.take(observations, axis=0)
        else:
            shown = self._percepts.take(observations, axis=0)
            shown = _misread(self.pomdp, shown, rng) if self.pomdp.detector_noise else shown
            shown = self._encoding.of_percepts(shown) if self._encoding else shown
        if self._encoding and self._encoding.has_action:
            self._encoding.add_actions(shown, actions)
        return shown

    def encode(self, percept: Any, last_action: int | None) -> Any:
        if self._encoding:
            return self._encoding(percept, last_action)
        is_number = isinstance(self.observation_space, spaces.Discrete)
        return int(percept[0]) if is_number else np.array(percept, np.int64)

    def starts(self, size: int | None, rng: np.random.Generator) -> Any:
        """One start, or so many."""
        if self._uniform:
            return self.pomdp.starts[rng.integers(len(self.pomdp.starts), size=size)]
        return rng.choice(self.pomdp.starts, size, p=self.pomdp.start_probability)

    def chosen_starts(self, options: Options, size: int | None, rng: np.random.Generator) -> Any:
        """The same, as the options of `reset` have it. Other options may be a wrapper's."""
        if options and options.get("maze") is not None:
            raise MazeError("this environment has no maze for reset to choose")
        if not options or options.get("start") is None:
            return self.starts(size, rng)
        return self.state_at(options["start"])

    def state_at(self, start: Any) -> int:
        """The state that the option `start` of `reset` names."""
        raise MazeError("this environment cannot be given a start")

    def frame(self, state: int) -> Any:
        return None


class POMDPEnv(gymnasium.Env[Any, Any]):
    def __init__(self, model: EnvModel, step_cap: float = np.inf) -> None:
        self._model = model
        self._pomdp = model.pomdp
        self._step_cap = step_cap
        self.observation_space = model.observation_space
        self.action_space = spaces.Discrete(model.pomdp.actions)
        self._is_random = not model.pomdp.is_deterministic
        self._is_discrete = isinstance(model.observation_space, spaces.Discrete)
        self._state = -1
        self._steps = 0
        self._action = 0

    def encode(self, percept: Any, last_action: int | None = None) -> Any:
        """What it would show for the arguments of a policy."""
        return self._model.encode(percept, last_action)

    def reset(
        self, *, seed: int | None = None, options: Options = None
    ) -> tuple[Any, dict[str, Any]]:
        super().reset(seed=seed)
        self._state = int(self._model.chosen_starts(options, None, self.np_random))
        self._steps = 0
        self._action = self._pomdp.actions
        return self._observe(), {}

    def step(self, action: Any) -> tuple[Any, float, bool, bool, dict[str, Any]]:
        pomdp = self._pomdp
        state = self._started()
        reward = 0.0
        if not 0 <= action < pomdp.actions or action != int(action):
            raise InvalidAction(f"the actions are 0 to {pomdp.actions - 1}, not {action!r}")
        self._action = action = int(action)
        if state < pomdp.nonterminal:  # Otherwise the episode is over, and stays so.
            if pomdp.slips.noise:
                action = int(_slipped(pomdp, action, self.np_random))
            entry = state * pomdp.actions + action
            if self._is_random:
                entry = draw(pomdp.transitions, entry, self.np_random)
            self._state = state = pomdp.transitions.outcome.item(entry)
            reward = pomdp.reward.item(entry)
        self._steps += 1
        terminated = state >= pomdp.nonterminal
        truncated = self._steps >= self._step_cap
        return self._observe(), reward, terminated, truncated, {}

    def render(self) -> Any:
        return self._model.frame(self._started())

    def _started(self) -> int:
        if self._state < 0:
            raise ResetNeeded("call reset first")
        return self._state

    def _observe(self) -> Any:
        pomdp, entry = self._pomdp, self._state
        if self._is_random:
            entry = draw(pomdp.observations, entry, self.np_random)
        observation = pomdp.observations.outcome.item(entry)
        if self._is_discrete:
            return observation
        return self._model.show(observation, self._action, self.np_random)


class POMDPVectorEnv(VectorEnv[Array, Array, Array]):
    """What `gymnasium.make_vec` gives. An episode that has ended starts again on the next step."""

    metadata = {"autoreset_mode": AutoresetMode.NEXT_STEP}  # noqa: RUF012

    def __init__(self, model: EnvModel, num_envs: int, max_episode_steps: float | None) -> None:
        self._model = model
        self._pomdp = model.pomdp
        self.num_envs = num_envs
        self.single_observation_space = model.observation_space
        self.single_action_space = spaces.Discrete(model.pomdp.actions)
        self.observation_space = batch_space(self.single_observation_space, num_envs)
        self.action_space = batch_space(self.single_action_space, num_envs)
        # As in `gymnasium.make`, -1 means no limit.
        self._step_cap = np.inf if max_episode_steps in (None, -1) else max_episode_steps
        self._states = np.full(num_envs, -1)
        self._actions = np.zeros(num_envs, np.int64)
        self._steps = np.zeros(num_envs, np.int64)
        self._ended = np.zeros(num_envs, np.bool_)

    def encode(self, percept: Any, last_action: int | None = None) -> Any:
        """What one environment would show for the arguments of a policy."""
        return self._model.encode(percept, last_action)

    def reset(
        self, *, seed: int | None = None, options: Options = None
    ) -> tuple[Array, dict[str, Any]]:
        super().reset(seed=seed)
        chosen = np.flatnonzero((options or {}).get("reset_mask", np.ones(self.num_envs)))
        self._restart(chosen, options)
        return self._observe(), {}

    def step(self, actions: Array) -> tuple[Array, Array, Array, Array, dict[str, Any]]:
        pomdp = self._pomdp
        actions = self._checked(actions)
        self._actions[:] = actions
        if pomdp.slips.noise:
            actions = _slipped(pomdp, actions, self.np_random)
        ended = np.flatnonzero(self._ended)
        self._states[ended] = 0  # Any state that has transitions: these start afresh below.
        entries = self._draw_each(pomdp.transitions, self._states * pomdp.actions + actions)
        self._states = pomdp.transitions.outcome.take(entries)
        rewards = pomdp.reward.take(entries)
        self._steps += 1
        if len(ended):
            self._restart(ended)
            rewards[ended] = 0
        terminated = self._states >= pomdp.nonterminal
        truncated = self._steps >= self._step_cap
        self._ended = terminated | truncated
        return self._observe(), rewards, terminated, truncated, {}

    def render(self) -> Any:
        self._check_started()
        return tuple(map(self._model.frame, self._states.tolist())) if self.render_mode else None

    def _restart(self, chosen: Array, options: Options = None) -> None:
        self._states[chosen] = self._model.chosen_starts(options, len(chosen), self.np_random)
        self._steps[chosen] = 0
        self._ended[chosen] = False
        self._actions[chosen] = self._pomdp.actions

    def _draw_each(self, rows: Distributions, chosen: Array) -> Array:
        if rows.are_certain:
            return chosen
        return np.array([draw(rows, row, self.np_random) for row in chosen.tolist()])

    def _checked(self, given: Array) -> Array:
        self._check_started()
        actions = np.asarray(given)
        count = self._pomdp.actions
        shaped = actions.shape == (self.num_envs,) and actions.dtype.kind in "iu"
        if not shaped or actions.min() < 0 or actions.max() >= count:
            raise InvalidAction(f"expected {self.num_envs} whole numbers from 0 to {count - 1}")
        return actions.astype(np.int64, copy=False)

    def _check_started(self) -> None:
        if self._states.min() < 0:
            raise ResetNeeded("call reset first")

    def _observe(self) -> Array:
        pomdp = self._pomdp
        observations = pomdp.observations.outcome.take(
            self._draw_each(pomdp.observations, self._states)
        )
        if isinstance(self.single_observation_space, spaces.Discrete):
            return observations.astype(np.int64)
        return self._model.show(observations, self._actions, self.np_random)


def check_undrawn(render_mode: str | None) -> None:
    if render_mode is not None:
        # Libraries that ask for a render mode unbidden try again without one after a TypeError.
        raise KeywordError(f"only mazes can be rendered, so render_mode cannot be {render_mode!r}")


def _slipped(pomdp: POMDP, actions: Any, rng: np.random.Generator) -> Any:
    """One action or many, after effector noise."""
    noise, to, _ = pomdp.slips
    others = to[actions, rng.integers(to.shape[1], size=np.shape(actions))]
    return np.where(rng.random(np.shape(actions)) < noise, others, actions)


def _misread(pomdp: POMDP, percepts: Array, rng: np.random.Generator) -> Array:
    """One percept or many, after detector noise."""
    symbols = pomdp.symbols
    shape = percepts.shape
    shift = rng.integers(1, len(symbols), shape) * (rng.random(shape) < pomdp.detector_noise)
    return np.asarray(symbols[(symbols.searchsorted(percepts) + shift) % len(symbols)], np.int64)
