"""Any Gymnasium environment with discrete actions, seen through a discretiser, and its table.

A wrapper or a subclass can make the table untrue, so it is checked against the environment's steps.
"""

import sys
from collections.abc import Callable, Generator, Iterable
from contextlib import closing, suppress
from copy import deepcopy
from dataclasses import replace
from functools import cached_property
from importlib import import_module
from importlib.util import find_spec
from pkgutil import resolve_name
from typing import Any, Final, NamedTuple
from warnings import catch_warnings

import gymnasium
import numpy as np
from gymnasium.envs.registration import EnvSpec

from mass.errors import MazeError
from mass.kernels.arrays import Offsets
from mass.maze.noise import NO_NOISE, slips_of
from mass.pomdp.gym.discretiser import Bounds, Discretiser, numbers_of
from mass.pomdp.gym.snapshots import Env, layers_of
from mass.pomdp.gym.worlds import HARMLESS, step_limit
from mass.pomdp.model import POMDP, Distributions, Percept, Spaces, entries
from mass.pomdp.sampling import Outcome
from mass.utils.fingerprints import fingerprint
from mass.utils.settings import keywords_of

_MOST_ACTIONS: Final = 10_000
_PROBING_STEPS: Final = 200
_MOST_ROWS: Final = 200_000
_CHECKED_STEPS: Final = 2000


class _Probe(NamedTuple):
    """Digests of a new environment."""

    table: str  # of transitions, if it has one
    responses: str
    parts: list[str]  # each attribute of each layer, after those responses


class GymAdapter:
    """Each run gets a new environment of the ID, or a deep copy of the one given.

    Further keywords go to `gymnasium.make`.
    """

    trials = 500

    def __init__(
        self,
        source: str | Env,
        bins: int = 10,
        low: Bounds = None,
        high: Bounds = None,
        **keywords: Any,
    ) -> None:
        self._source: Any = source
        self._keywords = keywords
        with closing(self._make()) as env:
            actions = env.action_space
            if not isinstance(actions, gymnasium.spaces.Discrete) or actions.n > _MOST_ACTIONS:
                raise MazeError(
                    f"the learners need up to {_MOST_ACTIONS:,} discrete actions, not {actions}"
                )
            self.discretiser = Discretiser.of(env.observation_space, bins, low, high)
            self.own_limit = step_limit(env)
            self.description = repr(
                (env.spec and (env.spec.id, env.spec.kwargs), env.observation_space, actions)
            )
            if isinstance(source, str):  # A worker may not have it registered.
                self._source = _sendable(gymnasium.spec(env.spec.id)) if env.spec else source
            self.kinds: list[type] = [type(layer) for layer in layers_of(env)]
        sizes = self.discretiser.bins.tolist()
        names = [str(actions.start + action) for action in range(actions.n)]
        self.spaces = Spaces(names, list(map(range, sizes)), max(sizes))

    @cached_property
    def behaviour(self) -> str:
        """A digest that changes with the environment's code, attributes, wrappers or responses.

        It is taken twice, and what differs between the two, such as a clock, is left out.
        """
        try:
            first, second = self._probe(), self._probe()
            is_drawn_anew = first.table != second.table or (
                first.responses != second.responses and self._repeats_itself()
            )
        except Exception as error:
            raise MazeError(f"fails when tried: {type(error).__name__}: {error}") from error
        if is_drawn_anew:
            raise MazeError(
                "is another world each time that it is made, so no seed could fix the results; "
                "choose one by its settings, or give mass.evaluate one that you have made"
            )
        steady = [second.responses, *second.parts]
        return fingerprint([each for each in (first.responses, *first.parts) if each in steady])

    def _repeats_itself(self) -> bool:
        """Whether one environment responds alike to one seed, however others of its ID do."""
        with closing(self._make()) as env:
            return self._responses(env) == self._responses(env)

    def _responses(self, env: Env) -> str:
        """A digest of what some seeded random steps bring."""
        rng = np.random.default_rng(0)
        seen = list[object]()
        env.reset(seed=0)
        episodes = _Episodes(env, self.discretiser)
        for action in rng.integers(len(self.spaces.actions), size=_PROBING_STEPS).tolist():
            seen.append(tuple(outcome := episodes.step(action)))
            if outcome.terminated or outcome.truncated:
                seen.append(episodes.reset(0))
        if episodes.steps_cost:  # That decides what is a goal, which these steps may not reach.
            seen.append(episodes.step_reward)
        return fingerprint(seen)

    def _probe(self) -> _Probe:
        with closing(self._make()) as env:
            table = fingerprint(getattr(env.unwrapped, "P", None))
            responses = self._responses(env)
            layers = layers_of(env)
            parts = [
                (type(layer), name, None if value is inner else value)
                for layer, inner in zip(layers, [*layers[1:], None], strict=True)
                for name, value in vars(layer).items()
                if name != "_cached_spec"
            ]
            return _Probe(table, responses, list(map(fingerprint, parts)))

    def table(self) -> POMDP | None:
        """What it says of itself, if anything. `follows` checks that."""
        with closing(self._make()) as env:
            *outer, inner = layers_of(env)
            if all(type(each) in HARMLESS for each in outer):
                with suppress(AttributeError, LookupError, TypeError, ValueError):  # It has none.
                    return _table_of(inner, _Episodes(env, self.discretiser).percept)
        return None

    def follows(self, table: POMDP, best: Offsets) -> bool:
        """Whether some seeded steps are all in the table. Half are the best, so trials get far."""
        rng = np.random.default_rng(0)
        with closing(self._make()) as env:
            state, _ = env.reset(seed=0)
            taken = 0
            for _ in range(_CHECKED_STEPS):
                taken += 1
                action = int(best[state] if rng.random() < 0.5 else rng.integers(table.actions))
                after, reward, terminated, truncated, _ = env.step(action)
                outcome = table.nonterminal + (float(reward) > 0) if terminated else after
                if (outcome, reward) not in _possible(table, state, action):
                    return False
                if truncated and taken != self.own_limit:  # It has a limit that is not known.
                    return False
                state = after
                if terminated or truncated:
                    state, _ = env.reset()
                    taken = 0
                    if state not in table.starts:
                        return False
        return True

    def envs(
        self, rng: np.random.Generator, batches: Iterable[int]
    ) -> Generator["_Episodes", None, None]:
        with closing(self._make()) as env:
            env.reset(seed=int(rng.integers(2**31)))
            episodes = _Episodes(env, self.discretiser)
            for _ in batches:
                yield episodes

    def _make(self) -> Env:
        return made(self._source, **self._keywords)


def made(source: Any, **keywords: Any) -> Env:
    """A new environment of an ID, or a deep copy of the one given."""
    try:
        if isinstance(source, gymnasium.Env):
            return deepcopy(source)
        with catch_warnings(action="ignore", category=DeprecationWarning):  # The error says it too.
            return gymnasium.make(source, **keywords)
    except Exception as error:
        cause = str(error).partition("\n")[0]
        if not cause or isinstance(error, KeyError):  # Its text is only the key.
            cause = f"cannot be made with these settings: {error!r}"
        if str(source).startswith("minigrid:") and find_spec("minigrid") is None:
            cause = "needs the package minigrid: pip install minigrid"
        elif str(source).startswith("MiniGrid-") and "minigrid" not in sys.modules:
            cause = f"is not registered until its package is imported; write minigrid:{source}"
        raise MazeError(cause) from error


def is_minigrid(source: str | Env) -> bool:
    """Whether an environment is one of Minigrid's, or an ID's would be."""
    kind: Any = None if isinstance(source, str) else type(source.unwrapped)
    if isinstance(source, str):
        with suppress(Exception):  # Making it says what is wrong.
            kind = _maker_of(source)[0]
    module = sys.modules.get("minigrid.minigrid_env")
    return module is not None and isinstance(kind, type) and issubclass(kind, module.MiniGridEnv)


def _maker_of(id: str) -> tuple[Callable[..., Env], EnvSpec]:
    module, _, id = id.rpartition(":")
    if module:
        import_module(module)
    maker: Any = (spec := gymnasium.spec(latest_id(id) or id)).entry_point
    return maker if callable(maker) else resolve_name(maker), spec


def name_of_env(env: Env) -> str:
    return env.spec.id if env.spec else type(env.unwrapped).__name__


def _sendable(spec: EnvSpec) -> EnvSpec:
    """A worker has no `__main__` in which to look up an entry point by its name."""
    if isinstance(spec.entry_point, str) and spec.entry_point.startswith("__main__:"):
        return replace(spec, entry_point=resolve_name(spec.entry_point))
    return spec


def latest_id(name: str) -> str | None:
    """The ID of the latest registered version of an environment, if there is one."""
    specs = [
        spec for id, spec in gymnasium.registry.items() if name in (id, id.rpartition("-v")[0])
    ]
    return max(specs, key=lambda spec: spec.version or 0).id if specs else None


def make_keywords(id: str) -> dict[str, Any]:
    """The keywords that `gymnasium.make` takes for an ID, with their defaults."""
    try:
        maker, spec = _maker_of(id)
        own = keywords_of(maker) | spec.kwargs
    except Exception:  # Making the task says what is wrong.
        return {}
    return own | {"max_episode_steps": None}


class _Episodes:
    """A Gymnasium environment as a `PythonEnv`."""

    def __init__(self, env: Env, discretiser: Discretiser) -> None:
        self._env = env
        self._discretiser = discretiser
        self._first_action = int(env.action_space.start)  # type: ignore[attr-defined]
        self._space = env.observation_space
        self.step_reward = -np.inf  # the most of any step that did not end its episode

    @property
    def steps_cost(self) -> bool:
        return -np.inf < self.step_reward < 0

    def reset(self, trial: int) -> Percept:
        return self.percept(self._env.reset()[0])

    def step(self, action: int) -> Outcome:
        observation, reward, terminated, truncated, _ = self._env.step(self._first_action + action)
        reward = float(reward)
        if not terminated:
            self.step_reward = max(self.step_reward, reward)
        # Rewards are the only sign of success: it pays, or steps cost and it costs no more.
        is_no_dearer = self.steps_cost and reward >= self.step_reward
        reached_goal = bool(terminated and (reward > 0 or is_no_dearer))
        ending = bool(terminated), bool(truncated), reached_goal
        return Outcome(self.percept(observation), reward, *ending)

    def percept(self, observation: Any) -> Percept:
        return tuple(self._discretiser(numbers_of(observation, self._space)).tolist())


def _possible(table: POMDP, state: int, action: int) -> list[tuple[int, float]]:
    """Each next state that an action can lead to, with its reward."""
    rows = table.transitions
    own = entries(rows, state * table.actions + action)
    return [(rows.outcome[each], table.reward[each]) for each in own if rows.probability[each]]


def _table_of(env: Any, percept_of: Callable[[int], Percept]) -> POMDP | None:
    """Its states are the environment's, and then two terminal ones: failure, and the goal."""
    states, actions = int(env.observation_space.n), int(env.action_space.n)
    start = np.asarray(env.initial_state_distrib, float).reshape(states)
    if states * actions > _MOST_ROWS:
        return None
    rows = [env.P[state][action] for state in range(states) for action in range(actions)]
    chance, target, reward, ends = np.array([each for row in rows for each in row], float).T
    first = np.cumsum([0, *map(len, rows)])
    sums = np.append(np.add.reduceat(chance, first[:-1]), start.sum())
    if not (
        np.allclose(sums, 1) and np.isfinite(reward).all() and np.isin(target, range(states)).all()
    ):
        return None
    percepts, observation = np.unique(
        [*map(percept_of, range(states))], axis=0, return_inverse=True
    )
    outcome = np.where(ends, states + (reward > 0), target).astype(np.int32)
    return POMDP(
        actions=actions,
        nonterminal=states,
        transitions=Distributions(outcome, chance.copy(), first),
        reward=reward.copy(),
        is_goal=np.arange(states + 2) > states,
        observations=Distributions(np.append(observation, [0, 0]).astype(np.int32)),
        percepts=percepts.astype(np.int32),
        starts=np.flatnonzero(start),
        start_probability=start[start > 0],
        slips=slips_of(NO_NOISE, actions),
    )
