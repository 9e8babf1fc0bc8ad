"""The POMDP of a Gymnasium environment that shows its table, as FrozenLake and Taxi do.

A wrapper or a subclass can make the table untrue, so it is checked against the environment's steps.
"""

from collections.abc import Callable
from contextlib import suppress
from typing import Any, Final

import gymnasium
import numpy as np
from gymnasium import wrappers

from mass.kernels.arrays import Offsets
from mass.maze.noise import NO_NOISE, slips_of
from mass.pomdp.model import POMDP, Distributions, entries
from mass.pomdp.spaces import Percept

_MOST_ROWS: Final = 200_000
_CHECKED_STEPS: Final = 2000
_HARMLESS: Final = (
    wrappers.TimeLimit,
    wrappers.OrderEnforcing,
    wrappers.PassiveEnvChecker,
    wrappers.RecordEpisodeStatistics,
)


def table_of(env: gymnasium.Env[Any, Any], percept_of: Callable[[int], Percept]) -> POMDP | None:
    """Its states are the environment's, and then two terminal ones: failure, and the goal."""
    layer = env
    while isinstance(layer, gymnasium.Wrapper):
        if type(layer) not in _HARMLESS:
            return None
        layer = layer.env
    with suppress(AttributeError, LookupError, TypeError, ValueError):  # It has no such table.
        return _read(layer, percept_of)
    return None


def _read(env: Any, percept_of: Callable[[int], Percept]) -> POMDP | None:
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


def follows(env: gymnasium.Env[Any, Any], table: POMDP, best: Offsets) -> bool:
    """Whether some seeded steps are all in the table. Half are the best, so that trials get far."""
    rng, rows = np.random.default_rng(0), table.transitions
    state, _ = env.reset(seed=0)
    for _ in range(_CHECKED_STEPS):
        action = int(best[state] if rng.random() < 0.5 else rng.integers(table.actions))
        after, reward, terminated, truncated, _ = env.step(action)
        outcome = table.nonterminal + (float(reward) > 0) if terminated else after
        if not any(
            rows.probability[entry]
            and (rows.outcome[entry], table.reward[entry]) == (outcome, reward)
            for entry in entries(rows, state * table.actions + action)
        ):
            return False
        state = env.reset()[0] if terminated or truncated else after
        if (terminated or truncated) and state not in table.starts:
            return False
    return True
