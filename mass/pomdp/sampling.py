"""Sampling a POMDP. Kernels and plain Python run the same steps, so they draw the same numbers."""

from collections.abc import Generator, Iterable
from functools import cache
from typing import NamedTuple, Protocol

import numpy as np

from mass.kernels.arrays import Indices, Offsets
from mass.kernels.choosing import random_below
from mass.kernels.compiling import step
from mass.pomdp.model import POMDP, Distributions, Percept


@step
def draw(rows: Distributions, row: int, rng: np.random.Generator) -> int:
    """An entry of a row."""
    if not len(rows.first):
        return row
    entry = int(rows.first[row])
    mark = rng.random()
    while entry + 1 < rows.first[row + 1] and mark >= rows.probability[entry]:
        entry, mark = entry + 1, mark - rows.probability[entry]
    return entry


@step
def transition(pomdp: POMDP, state: int, action: int, rng: np.random.Generator) -> int:
    """The entry of the transitions that an action leads to, after any slip."""
    slips = pomdp.slips
    if slips.noise and rng.random() < slips.noise:
        action = slips.to[action, random_below(slips.to.shape[1], rng)]
    return draw(pomdp.transitions, state * pomdp.actions + action, rng)


@step
def observe(pomdp: POMDP, state: int, percept: Indices, rng: np.random.Generator) -> None:
    """Write what is perceived in a state."""
    observation = pomdp.observations.outcome[draw(pomdp.observations, state, rng)]
    for attribute in range(len(percept)):
        symbol = pomdp.percepts[observation, attribute]
        percept[attribute] = _detected(pomdp, symbol, rng) if pomdp.detector_noise else symbol


@step
def _detected(pomdp: POMDP, symbol: int, rng: np.random.Generator) -> int:
    """The symbol or, by detector noise, any other."""
    if rng.random() >= pomdp.detector_noise:
        return symbol
    last = len(pomdp.symbols) - 1
    other = pomdp.symbols[random_below(last, rng)]
    return int(pomdp.symbols[last] if other == symbol else other)


class EnvState(NamedTuple):
    """A batch of trials in a POMDP. The generator goes beside it: inside, it would slow calls."""

    pomdp: POMDP
    starts: Offsets  # [trial]
    state: Offsets  # of one entry


def new_env_state(pomdp: POMDP, starts: Offsets) -> EnvState:
    return EnvState(pomdp, starts, np.zeros(1, np.int64))


def env_states(
    pomdp: POMDP, rng: np.random.Generator, batches: Iterable[int]
) -> Generator[EnvState, None, None]:
    """One for each batch of so many trials. How the trials are batched changes no draw."""
    thresholds = pomdp.start_probability[:-1].cumsum()
    for trials in batches:
        yield new_env_state(
            pomdp, pomdp.starts[thresholds.searchsorted(rng.random(trials), "right")]
        )


class Outcome(NamedTuple):
    """What an action brings."""

    percept: Percept
    reward: float
    terminated: bool
    truncated: bool
    reached_goal: bool


class PythonEnv(Protocol):
    """An environment in which Python takes each step."""

    def reset(self, trial: int) -> Percept: ...

    def step(self, action: int) -> Outcome: ...


class Simulator:
    """A batch of trials in a POMDP, as a `PythonEnv`."""

    def __init__(self, env: EnvState, rng: np.random.Generator) -> None:
        self._pomdp = env.pomdp
        self._starts = env.starts
        self._rng = rng
        self.state = 0
        if env.pomdp.observations.are_certain and not env.pomdp.detector_noise:
            self._percept = cache(self._percept)  # type: ignore[method-assign]

    def reset(self, trial: int) -> Percept:
        self.state = self._starts.item(trial)
        return self._percept(self.state)

    def step(self, action: int) -> Outcome:
        pomdp = self._pomdp
        entry = transition(pomdp, self.state, action, self._rng)
        self.state = state = pomdp.transitions.outcome.item(entry)
        terminated = state >= pomdp.nonterminal
        reached_goal = pomdp.is_goal.item(state)
        return Outcome(
            self._percept(state), pomdp.reward.item(entry), terminated, False, reached_goal
        )

    def _percept(self, state: int) -> Percept:
        percept = np.empty(self._pomdp.percepts.shape[1], np.int32)
        observe(self._pomdp, state, percept, self._rng)
        return tuple(percept.tolist())
