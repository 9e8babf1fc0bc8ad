"""The score of an agent that Python asks for each action, from its walks."""

import operator
import random
import sys
import threading
from bisect import bisect
from collections.abc import Callable, Iterable, Iterator
from functools import cache
from itertools import accumulate, repeat
from typing import Any, Final

import numpy as np

from mass.errors import MazeError, brief
from mass.kernels.arrays import Indices, Offsets, Reals
from mass.kernels.compiling import kernel
from mass.learners.scoring.compiled import (
    EvalSpec,
    Score,
    mean_score,
    sampled_score,
    sampled_starts,
    walk_score,
)
from mass.pomdp.model import POMDP, Percept, entries, probability_of
from mass.pomdp.sampling import observe
from mass.utils.generators import GENERATORS, GLOBAL_GENERATORS, generator_state

_BATCH: Final = 200  # walks
_MOST_STRATA: Final = 1000  # starts, for a batch to be enlarged so as to have each one twice
_MOST_EXACT_STEPS: Final = 1_000_000  # of a walk from each start, if every one were cut
_FEWEST_REPEATED: Final = 6  # of those walks, in the other order
_PERCEPTS_AT_ONCE: Final = 32

Watcher = Callable[[Percept, int, bool], None]  # told of a percept, its action, and if it is first


class Walker:
    """Walks frozen agents in one world. An agent has `act`, and perhaps `start`."""

    def __init__(self, spec: EvalSpec, rng: np.random.Generator) -> None:
        self.spec = spec
        self._rng = rng
        self._moves = cache(self._moves_from)
        self._percepts = cache(self._percepts_in)

    def exact(self, agent: Any, parts: Iterable[object]) -> Score | None:
        """By one walk from each start, if neither the world nor any of these parts draws."""
        spec = self.spec
        pomdp = spec.pomdp
        is_short = len(pomdp.starts) * spec.cap <= _MOST_EXACT_STEPS
        if not (pomdp.is_deterministic and pomdp.starts_are_uniform and is_short):
            return None
        before = generator_states(parts)
        once = self._walks(agent, pomdp.starts)
        if generator_states(parts) != before:
            return None
        # With no draw made, the walks can still depend on one another.
        again = slice(None, None, -max(1, len(pomdp.starts) // _FEWEST_REPEATED))
        if not np.array_equal(once[again], self._walks(agent, pomdp.starts[again])):
            return None
        scores, fates, _ = once.T
        return mean_score(spec, scores, fates)

    def batch(self, agent: Any) -> tuple[Score, float]:
        """The score of some new walks, and their steps."""
        pomdp = self.spec.pomdp
        strata = len(pomdp.starts)
        walks = max(_BATCH, 2 * strata) if strata <= _MOST_STRATA else _BATCH
        starts = sampled_starts(self.spec, walks, self._rng)
        scores, fates, steps = self._walks(agent, starts).T
        score = sampled_score(self.spec, scores, fates)
        if pomdp.starts_are_uniform and len(starts) >= 2 * strata:
            # Each start has its fair share of the walks, so only the spread within them counts.
            variance = scores.reshape(-1, strata).var(axis=0, ddof=1).mean()
            score = score._replace(error=float(np.sqrt(variance / len(starts))))
        return score, float(steps.sum())

    def watch(self, agent: Any, steps: int, watcher: Watcher) -> None:
        """Show the watcher whole walks, until they come to so many steps."""
        for start in self._rng.permutation(sampled_starts(self.spec, steps, self._rng))[:, None]:
            if (steps := steps - int(self._walks(agent, start, watcher)[0, -1])) <= 0:
                break

    def _walks(self, agent: Any, starts: Offsets, watcher: Watcher | None = None) -> Reals:
        """[start] the walk's score, its fate and its steps."""
        spec = self.spec
        actions = spec.pomdp.actions
        nonterminal = spec.pomdp.nonterminal
        discount = spec.discount
        moves = self._moves
        percepts = self._percepts
        # Python's generator gives one number in a tenth of the time that numpy's takes.
        seed = 0 if spec.pomdp.is_deterministic else int(self._rng.integers(2**63))
        draw = random.Random(seed).random
        walks = []
        for state in starts.tolist():
            if hasattr(agent, "start"):
                agent.start()
            act = agent.act
            earned = 0.0
            weight = 1.0
            taken = 0
            for taken in range(1, spec.cap + 1):
                percept = next(percepts(state))
                action = act(percept, False)
                if type(action) is not int or not 0 <= action < actions:
                    action = checked_action(action, actions)
                if watcher:
                    watcher(percept, action, taken == 1)
                thresholds, outcomes = moves(state, action)
                state, reward = outcomes[bisect(thresholds, draw())]
                earned += weight * reward
                weight *= discount
                if state >= nonterminal:
                    break
            walks.append((*walk_score(spec, state, taken, earned), taken))
        return np.array(walks, float)

    def _moves_from(self, state: int, action: int) -> tuple[list[float], list[tuple[int, float]]]:
        """Each next state with its reward, and the draws at which one gives way to the next."""
        outcomes = outcomes_of(self.spec.pomdp, state, action)
        return [*accumulate(outcomes.values())][:-1], [*outcomes]

    def _percepts_in(self, state: int) -> Iterator[Percept]:
        """What is seen on each visit to a state."""
        pomdp = self.spec.pomdp
        if pomdp.observations.are_certain and not pomdp.detector_noise:
            return repeat(tuple(pomdp.percepts[pomdp.observation[state]].tolist()))
        return _drawn_percepts(pomdp, state, self._rng)


def _drawn_percepts(pomdp: POMDP, state: int, rng: np.random.Generator) -> Iterator[Percept]:
    rows = np.empty((_PERCEPTS_AT_ONCE, pomdp.percepts.shape[1]), np.int32)
    while True:
        _observe_each(pomdp, state, rows, rng)
        yield from map(tuple, rows.tolist())


@kernel
def _observe_each(pomdp: POMDP, state: int, rows: Indices, rng: np.random.Generator) -> None:
    for row in range(len(rows)):
        observe(pomdp, state, rows[row], rng)


def outcomes_of(pomdp: POMDP, state: int, action: int) -> dict[tuple[int, float], float]:
    """The chance of each next state with its reward, slips included."""
    rows = pomdp.transitions
    outcomes = dict[tuple[int, float], float]()
    for made, slip in enumerate(pomdp.slips.probability[action].tolist()):
        for entry in entries(rows, state * pomdp.actions + made) if slip else ():
            outcome = rows.outcome.item(entry), pomdp.reward.item(entry)
            outcomes[outcome] = outcomes.get(outcome, 0.0) + slip * probability_of(rows, entry)
    return outcomes


def checked_action(action: Any, actions: int) -> int:
    try:
        if 0 <= (number := operator.index(action)) < actions:
            return number
    except TypeError:
        pass
    raise MazeError(f"act must return a whole number from 0 to {actions - 1}, not {brief(action)}")


def generator_states(objects: Iterable[object] = ()) -> list[object]:
    """Something that changes with any draw from the global generators, or from these."""
    states = [generator_state(each) for each in objects if isinstance(each, GENERATORS)]
    if threading.current_thread() is threading.main_thread():  # Other threads' draws would show.
        states += map(generator_state, GLOBAL_GENERATORS)
        if torch := sys.modules.get("torch"):
            states.append(torch.get_rng_state().numpy().tobytes())
    return states
