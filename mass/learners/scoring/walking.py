"""The score of a user's frozen agent, from walks that Python takes step by step."""

import operator
import random
import sys
import threading
from collections.abc import Callable, Iterable
from typing import Any, Final

import numpy as np

from mass.errors import MazeError, brief
from mass.kernels.arrays import Offsets, Reals
from mass.learners.scoring.callables import ask, drawn
from mass.learners.scoring.compiled import (
    EvalSpec,
    Score,
    sampled_score,
    sampled_starts,
    walk_score,
    weighed,
)
from mass.pomdp.sampling import Simulator, new_env_state
from mass.pomdp.spaces import Percept

_WALKS: Final = 200
_MOST_EXACT_STEPS: Final = 1_000_000  # if every walk were cut


class PolicyAgent:
    """Gives `start` and `act` to a `policy(percept, last_action, memory) -> (choice, memory)`."""

    def __init__(self, policy: Callable[..., Any], actions: int, rng: np.random.Generator) -> None:
        if not callable(policy):
            raise MazeError(f"frozen_policy must return a function, not {brief(policy)}")
        self._policy, self._actions, self._rng = policy, actions, rng
        self.start()

    def start(self) -> None:
        self._action: Any = None
        self._memory = None

    def act(self, percept: Percept, explore: bool) -> Any:
        chances, self._memory = ask(
            self._policy, percept, self._action, self._memory, self._actions
        )
        self._action = drawn(chances, self._rng)
        return self._action


class Walker:
    """Scores frozen agents in one world."""

    def __init__(self, spec: EvalSpec) -> None:
        self.spec, pomdp = spec, spec.pomdp
        if pomdp.is_deterministic:  # Lists, since indexing them is the quickest step in Python.
            self._successor = pomdp.successor.tolist()
            self._percepts = list(map(tuple, pomdp.percepts[pomdp.observation].tolist()))

    def score(
        self, agent: Any, parts: Iterable[object], rng: np.random.Generator, walks: int = _WALKS
    ) -> Score:
        """Exact if the agent draws from none of the generators among its parts, or else sampled."""
        spec, pomdp = self.spec, self.spec.pomdp
        is_short = len(pomdp.starts) * spec.cap <= _MOST_EXACT_STEPS
        if pomdp.is_deterministic and pomdp.starts_are_uniform and is_short:
            before = generator_states(parts)
            once = self._walk(agent, pomdp.starts, rng)
            # With no draw made, the walks can still depend on one another.
            if generator_states(parts) == before and np.array_equal(
                once, self._walk(agent, pomdp.starts[::-1], rng)[::-1]
            ):
                return Score(float(once[:, 0].mean()), None, weighed(spec, once[:, 1].mean()))
        return self.sample(agent, rng, walks)

    def sample(self, agent: Any, rng: np.random.Generator, walks: int) -> Score:
        scores, is_cut = self._walk(agent, sampled_starts(self.spec, walks, rng), rng).T
        return sampled_score(self.spec, scores, is_cut > 0)

    def _walk(self, agent: Any, starts: Offsets, rng: np.random.Generator) -> Reals:
        """[start] the walk's score, and whether it was cut."""
        pomdp, walks = self.spec.pomdp, []
        is_plain = pomdp.is_deterministic and not self.spec.by_reward
        env = None if is_plain else Simulator(new_env_state(pomdp, starts), rng)
        for walk, state in enumerate(starts.tolist()):
            if hasattr(agent, "start"):
                agent.start()
            walks.append(self._sampled(agent, env, walk) if env else self._certain(agent, state))
        return np.array(walks, float)

    def _certain(self, agent: Any, state: int) -> tuple[float, bool]:
        spec, act, successor, percepts = self.spec, agent.act, self._successor, self._percepts
        actions, nonterminal, taken = spec.pomdp.actions, spec.pomdp.nonterminal, 0
        for taken in range(1, spec.cap + 1):  # noqa: B007
            action = act(percepts[state], False)
            if type(action) is not int or not 0 <= action < actions:
                action = checked_action(action, actions)
            state = successor[state][action]
            if state >= nonterminal:
                break
        return walk_score(spec, state, taken, 0.0)

    def _sampled(self, agent: Any, env: Simulator, walk: int) -> tuple[float, bool]:
        spec, percept, taken, earned, terminated = self.spec, env.reset(walk), 0, 0.0, False
        while taken < spec.cap and not terminated:
            action = checked_action(agent.act(percept, False), spec.pomdp.actions)
            percept, reward, terminated, *_ = env.step(action)
            earned, taken = earned + spec.discount**taken * reward, taken + 1
        return walk_score(spec, env.state, taken, earned)


def checked_action(action: Any, actions: int) -> int:
    try:
        if 0 <= (number := operator.index(action)) < actions:
            return number
    except TypeError:
        pass
    raise MazeError(f"act must return a whole number from 0 to {actions - 1}, not {brief(action)}")


def generator_states(objects: Iterable[object] = ()) -> list[object]:
    """Something that changes with any draw from the global generators, or from these."""
    states: list[object] = []
    if threading.current_thread() is threading.main_thread():  # Other threads' draws would show.
        legacy = np.random.get_state()  # noqa: NPY002
        states += [random.getstate(), legacy[1].tobytes(), legacy[2]]  # type: ignore[index]
        if torch := sys.modules.get("torch"):
            states.append(torch.get_rng_state().numpy().tobytes())
    for each in objects:
        if isinstance(each, np.random.Generator):
            states.append(repr(each.bit_generator.state))
        elif isinstance(each, np.random.RandomState):
            states.append(repr(each.get_state()))
        elif isinstance(each, random.Random):
            states.append(each.getstate())
    return states
