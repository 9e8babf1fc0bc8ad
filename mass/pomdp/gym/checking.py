"""Holding a model to fresh episodes of its environment, which is refused where the two part."""

from collections import Counter, defaultdict
from math import isclose, log
from typing import Final, NamedTuple

import numpy as np

from mass.errors import MazeError
from mass.kernels.arrays import Reals
from mass.pomdp.enumeration import Enumeration
from mass.pomdp.gym.stepping import Situation, Stepper
from mass.pomdp.interface import name_of
from mass.pomdp.model import entries, entry_rows, steps_to
from mass.utils.progress import progress

FEWEST_STEPS: Final = 12_000  # or two for each state, if that is more
_EVIDENCE: Final = 25  # a log-likelihood ratio that chance gives once in a hundred billion
_NEW: Final = -1  # in place of any outcome that the model does not have
_CUT: Final = -2  # in place of any that is no end, at the limit on steps
_BATCH: Final = 30  # rewards, between tests of their mean
_NAMED_ACTIONS: Final = 8


class PartingError(MazeError):
    """The model and its environment have parted."""


class _Style(NamedTuple):
    """How an episode is played. Otherwise it takes the action that has been tried least."""

    hurry: float  # the chance of an action on the way to the best reward
    avoids_ends: bool
    longest: int


# A wrong state may show only at the goal, off the usual way, or late in an episode.
_STYLES: Final = (
    _Style(1, False, 200),
    _Style(0.7, False, 500),
    _Style(0, False, 60),
    _Style(0, True, 3000),
)


def check(found: Enumeration, stepper: Stepper, rng: np.random.Generator) -> None:
    """Raises `PartingError` at a step that the model cannot take, or takes far less often."""
    checker = _Checker(found, stepper, rng)
    steps = max(FEWEST_STEPS, 2 * len(found.states))
    with progress("Checking the model", steps) as show:
        for part, style in enumerate(_STYLES, 1):
            while checker.steps < steps * part / len(_STYLES):
                checker.play(style)
                show(checker.steps)


class _Checker:
    def __init__(self, found: Enumeration, stepper: Stepper, rng: np.random.Generator) -> None:
        self._found = found
        self._tables = tables = found.tables
        self._stepper = stepper
        self._world = stepper.world
        self._actions = stepper.actions
        self._rng = rng
        self.steps = 0
        self._seed = 0
        self._history: list[int] = []
        self._seen = defaultdict[int | None, Counter[int]](Counter)  # by row, or None for starts
        self._paid = defaultdict[tuple[int, int], list[float]](list)  # by row and outcome
        self._tried = np.zeros((len(tables.start), tables.actions))
        rows = entry_rows(tables.transitions)
        target = tables.transitions.outcome
        is_going = tables.sources < len(found.states)
        ends = is_going & (target >= len(found.states))
        self._may_end = np.bincount(rows, ends).reshape(self._tried.shape) > 0
        is_prize = is_going & (tables.reward == tables.reward[is_going].max())
        is_prize &= ends if (is_prize & ends).any() else True
        has_prize = np.bincount(tables.sources, is_prize) > 0
        to_go = steps_to(has_prize, tables.sources, target).clip(max=len(target))
        to_go[len(found.states) :] = len(target)
        expected = tables.transitions.probability * np.where(is_prize, -1, to_go[target])
        self._to_go = np.bincount(rows, expected).reshape(self._tried.shape)

    def play(self, style: _Style) -> None:
        self._seed = int(self._rng.integers(10**6))
        self._history = []
        self.steps += 1
        situation = self._situation(self._world.env.reset(seed=self._seed)[0])
        state = self._found.states.get(situation, _NEW)
        chance = 0 if state == _NEW else self._tables.start[state]
        self._weigh(None, state, chance, self._stepper.tries(None, None), self._text(situation))
        while chance and len(self._history) < style.longest:
            if not (after := self._step(situation, state, self._choose(state, style))):
                return
            situation, state = after

    def _choose(self, state: int, style: _Style) -> int:
        if self._rng.random() < style.hurry:
            worse = self._to_go[state]
        else:
            worse = self._tried[state] + 1e9 * style.avoids_ends * self._may_end[state]
        return int((worse + 1e-3 * self._rng.random(len(worse))).argmin())

    def _step(self, situation: Situation, state: int, number: int) -> tuple[Situation, int] | None:
        """Where it has led, if the episode goes on and the model knows it."""
        action = self._actions[number]
        self._tried[state, number] += 1
        self._history.append(action)
        self.steps += 1
        observation, reward, terminated, truncated = self._world.step(action, len(self._history))
        rows = self._tables.transitions
        row = state * len(self._actions) + number
        ends = len(self._found.states)
        text: object
        if terminated:
            kind = "goal" if reward > 0 else "end"
            after = ends + self._found.ends.index(kind) if kind in self._found.ends else _NEW
            text = f"ends, paying {reward:g}"
        elif truncated:  # Where it has led no longer matters, and the model may not know.
            after = _CUT
            text = "goes on"
        else:
            following = self._situation(observation)
            after = self._found.states.get(following, _NEW)
            text = self._text(following)
        own = np.array(entries(rows, row))
        targets = rows.outcome[own]
        own = own[targets < ends if after == _CUT else targets == after]
        tries = self._stepper.tries(situation, action)
        paid = _Rewards(self._tables.reward[own], rows.probability[own], tries)
        if len(own) and not paid.allows(reward):
            text = f"pays {reward:.9g}"
            if not tries:
                self._part(text, f"pays {paid.values[0]:.9g}", situation)
            own = own[:0]
        self._weigh(row, after, rows.probability[own].sum(), tries, text, situation)
        if len(own) > 1:
            (seen := self._paid[row, after]).append(reward)
            if len(seen) % _BATCH == 0 and paid.differ_from(seen):
                self._part(f"pays {np.mean(seen):.4g} on average", f"{paid.mean:.4g}", situation)
        return (following, after) if len(own) and not (terminated or truncated) else None

    def _weigh(
        self,
        row: int | None,
        outcome: int,
        chance: float,
        tries: int,
        text: object,
        before: Situation | None = None,
    ) -> None:
        """Count the outcome, and refuse the model if it has now been seen too often."""
        seen = self._seen[row]
        seen[key := outcome if chance else _NEW] += 1
        if not (chance or tries):
            self._part(text, "never does", before)
        is_often = seen[key] > chance * seen.total()
        if is_often and _evidence(seen[key], seen.total(), chance, tries) > _EVIDENCE:
            often = f"has done so {seen[key]} times in {seen.total()}"
            self._part(f"{text}, and {often}", f"gives that a chance of {chance:.2g}", before)

    def _situation(self, observation: object) -> Situation:
        return self._stepper.situation(observation, self._world.state(observation))

    def _text(self, situation: Situation) -> "_Description":
        return _Description(self._stepper, situation)

    def _part(self, does: object, model_does: str, before: Situation | None) -> None:
        world = self._world
        place = f"the start of the episode with seed {self._seed}"
        if before:
            names = [world.action_name(each) for each in self._history]
            latest = " ".join(["…"] * (len(names) > _NAMED_ACTIONS) + names[-_NAMED_ACTIONS:])
            place = (
                f"step {len(names)} of the episode with seed {self._seed} (actions {latest}), "
                f"from state {world.state_name(before.state)}"
            )
        raise PartingError(
            f"the model and the environment part at {place}: the environment {does}, and the "
            f"model {model_does}; state(env) must give all that matters to what follows"
        )


class _Rewards(NamedTuple):
    """What the model pays for one outcome."""

    values: Reals
    chances: Reals
    tries: int

    @property
    def mean(self) -> float:
        return float(np.average(self.values, weights=self.chances))

    def allows(self, reward: float) -> bool:
        """A sample of rewards that vary cannot have shown them all."""
        if self.tries and len(self.values) > 1:
            return True
        return any(isclose(reward, each, abs_tol=1e-12) for each in self.values.tolist())

    def differ_from(self, seen: list[float]) -> bool:
        """By Welch's test, with no less spread in what was seen than the model has."""
        variance = np.average((self.values - self.mean) ** 2, weights=self.chances)
        spread = max(np.var(seen), variance) / len(seen)
        spread += variance / (self.tries * self.chances.sum()) if self.tries else 0
        return bool((np.mean(seen) - self.mean) ** 2 > 4 * _EVIDENCE * spread + 1e-18)


class _Description(NamedTuple):
    """A situation, which is put in words only if they are needed."""

    stepper: Stepper
    situation: Situation

    def __format__(self, style: str) -> str:
        state = self.stepper.world.state_name(self.situation.state)
        shown = name_of(self.stepper.observations[self.situation.observation])
        return f"comes to state {state}, showing {shown}"


def _evidence(times: int, total: int, chance: float, tries: int) -> float:
    """The log-likelihood ratio against a chance, which so many tries gave, or which is exact.

    >>> round(_evidence(10, 10, 0.5, 0), 3), _evidence(5, 10, 0.5, 100)
    (6.931, 0.0)
    """
    pooled = (times + chance * tries) / (total + tries) if tries else chance
    return total * _divergence(times / total, pooled) + tries * _divergence(chance, pooled)


def _divergence(share: float, chance: float) -> float:
    pairs = (share, chance), (1 - share, 1 - chance)
    return sum(own * log(own / max(other, 1e-300)) for own, other in pairs if own > 1e-12)
