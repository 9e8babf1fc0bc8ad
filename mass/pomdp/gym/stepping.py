"""An environment as a step function: by its table, or by putting it back in each state in turn.

The states of such a function are *situations*: the hidden state together with what is shown. So
an observation may depend on the step that led to it, or on a wrapper's stack of frames.
"""

from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Callable, Hashable
from copy import deepcopy
from functools import partial
from typing import Any, Final, NamedTuple

import gymnasium
import numpy as np

from mass.pomdp.enumeration import Limit, TooLargeError
from mass.pomdp.gym.draws import Draws, Watch
from mass.pomdp.gym.snapshots import Snapshot, Snapshots, layers_of
from mass.pomdp.gym.worlds import HARMLESS, HiddenWorld
from mass.pomdp.interface import hashable
from mass.pomdp.tables import Sampling
from mass.utils.progress import progress

MOST_STEPS: Final = 300_000  # at effort 1, as are the next two
RESETS: Final = 10_000
MOST_TRIES: Final = 2000  # of each action that leaves something to chance
FEWEST_TRIES: Final = 100
MOST_UNSEEN: Final = 0.02
_MOST_BRANCHES: Final = 1000  # of one step
_ENOUGH_TO_TELL: Final = 50  # states
_REPEATS: Final = 20  # of a reset that seems to be certain


class Situation(NamedTuple):
    state: Hashable
    observation: int


Outcome = tuple[Situation | None, float, bool]  # with the reward, and whether it has terminated
Row = list[tuple[float, Situation | None, float, bool]]


class Stepper(ABC):
    """What both kinds have: the observations so far, numbered."""

    def __init__(self, world: HiddenWorld, limit: Limit) -> None:
        self.world = world
        self.actions = world.actions
        self.limit = limit
        self.observations: list[Any] = []
        self._numbers: dict[Hashable, int] = {}

    def situation(self, observation: Any, state: Hashable) -> Situation:
        key = hashable(observation)
        if key not in self._numbers:
            self._numbers[key] = len(self.observations)
            self.observations.append(deepcopy(observation))
            self.limit.held += 2 * _size_of(key)
        return Situation(state, self._numbers[key])

    @abstractmethod
    def starts(self) -> dict[Situation, float]: ...

    @abstractmethod
    def step(self, situation: Situation, action: int) -> Row: ...

    def tries(self, situation: Situation | None, action: int | None) -> int:
        """The size of the sample behind a step, or behind the starts. 0 if they are exact."""
        return 0

    @property
    def sampling(self) -> Sampling | None:
        return None


def _size_of(key: Hashable) -> int:
    return sum(map(_size_of, key)) if isinstance(key, tuple) else key.__sizeof__()


class TableStepper(Stepper):
    """From `P` and `initial_state_distrib`, through any wrappers of the observation."""

    def __init__(self, world: HiddenWorld, limit: Limit) -> None:
        super().__init__(world, limit)
        *outer, _ = layers_of(world.env)
        self._core: Any = world.env.unwrapped
        self._wrappers = [each for each in outer if isinstance(each, gymnasium.ObservationWrapper)]

    def _at(self, state: int) -> Situation:
        self._core.s = observation = int(state)
        for wrapper in reversed(self._wrappers):
            observation = wrapper.observation(observation)
        return self.situation(observation, int(state))

    def starts(self) -> dict[Situation, float]:
        chances = np.ravel(self._core.initial_state_distrib)
        return {self._at(state): chances[state] for state in np.flatnonzero(chances).tolist()}

    def step(self, situation: Situation, action: int) -> Row:
        row = self._core.P[situation.state][action]
        return [
            (chance, None if ends or not chance else self._at(state), reward, ends)
            for chance, state, reward, ends in row
        ]


class SnapshotStepper(Stepper):
    """It follows every random draw where it can, and otherwise takes so many `samples`.

    It `samples_all` steps if they draw from a generator that it cannot see.
    """

    def __init__(
        self,
        world: HiddenWorld,
        limit: Limit,
        snapshots: Snapshots,
        draws: Draws,
        samples: int,
        samples_all: bool,
    ) -> None:
        super().__init__(world, limit)
        self._snapshots = snapshots
        self._draws = draws
        self._samples = samples
        self._samples_all = samples_all
        self._is_wrapped = any(type(each) not in HARMLESS for each in layers_of(world.env)[:-1])
        self._scale = max(limit.effort, 1)
        self._waiting: dict[Situation, tuple[Snapshot, int]] = {}  # with the steps that led there
        self._met = set[Situation]()
        self._rows: dict[int, Row] = {}  # of the situation in hand
        self._resets = 0
        self._sampled: dict[Hashable, dict[Outcome, float]] = {}
        self._unseen_start = 0.0
        self._seen_once = 0  # outcomes of the steps that were sampled
        self._steps = 0

    def _meet(self, observation: Any, taken: int) -> Situation:
        situation = self.situation(observation, self.world.state(observation))
        if situation not in self._met:
            self._met.add(situation)
            self._waiting[situation] = (snapshot := self._snapshots.take()), taken
            self.limit.held += len(snapshot.data)
            self.limit.check(len(self._met))
        return situation

    def _reset(self) -> Situation:
        return self._meet(self.world.env.reset()[0], 0)

    def starts(self) -> dict[Situation, float]:
        most = int(RESETS * self._scale)
        watch = Watch(self._snapshots.take().shared)
        with progress("Listing the starts", most) as show:

            def reset() -> Situation:
                self._resets += 1
                show(self._resets)
                return self._reset()

            # An environment may also take its starts in turn, or make a new generator each time.
            is_steady = len({self._draws.first_outcome(reset) for _ in range(_REPEATS)}) == 1
            outcomes = self._draws.every_outcome(reset, 2 * most) if is_steady else None
            self._resets = 0
            if outcomes and not watch.has_seen_a_draw:
                return outcomes
            return self._sampled_starts(reset, most)

    def _sampled_starts(self, reset: Callable[[], Situation], count: int) -> dict[Situation, float]:
        counts = Counter[Situation]()
        repeats = 0  # pairs of resets that gave the same
        while self._resets < count:
            repeats += counts[situation := reset()]
            counts[situation] += 1
            # Among n starts that are equally likely, one pair in n is such a pair.
            if self._resets**2 / 2 / (repeats + 5) > self.limit.most_states:
                raise TooLargeError(
                    f"it has more than {self.limit.most_states:,} states, since "
                    f"{self._resets:,} resets gave {len(counts):,} different starts"
                )
        self._unseen_start = _unseen(sum(each == 1 for each in counts.values()), count)
        if self._unseen_start > MOST_UNSEEN:
            raise TooLargeError(f"{count:,} resets leave {self._unseen_start:.0%} of starts unseen")
        return {situation: times / count for situation, times in counts.items()}

    def step(self, situation: Situation, action: int) -> Row:
        if situation in self._waiting:
            self._rows = self._rows_of(situation)
            del self._waiting[situation]
            self._check_steps()
        return self._rows[action]

    def _check_steps(self) -> None:
        """The states that are waiting will take about as many as those that are done."""
        done = max(len(self._met) - len(self._waiting), _ENOUGH_TO_TELL)
        listing = (self._steps - self._samples * len(self._sampled)) * len(self._met) / done
        if max(listing, FEWEST_TRIES * len(self._sampled)) > (most := MOST_STEPS * self._scale):
            raise TooLargeError(f"its chances would take more than {most:,.0f} steps to find")

    def _rows_of(self, situation: Situation) -> dict[int, Row]:
        watch = Watch(self._waiting[situation][0].shared)
        listed = {
            action: self._draws.every_outcome(
                partial(self._attempt, situation, action), _MOST_BRANCHES
            )
            for action in self.actions
            if self._key(situation, action) not in self._sampled and not self._samples_all
        }
        if watch.has_seen_a_draw:
            listed = {}
        return {
            action: _row(listed.get(action) or self._sample(situation, action))
            for action in self.actions
        }

    def _key(self, situation: Situation, action: int | None) -> tuple[Hashable, int | None]:
        """Situations with the same state share their samples, unless a wrapper may remember."""
        return situation if self._is_wrapped else situation.state, action

    def _sample(self, situation: Situation, action: int) -> dict[Outcome, float]:
        if (key := self._key(situation, action)) not in self._sampled:
            counts = Counter(self._attempt(situation, action) for _ in range(self._samples))
            arrivals = Counter(following for following, *_ in counts.elements())
            self._seen_once += sum(each == 1 for each in arrivals.values())
            self._sampled[key] = {each: times / self._samples for each, times in counts.items()}
        return self._sampled[key]

    def _attempt(self, situation: Situation, action: int) -> Outcome:
        self._steps += 1
        snapshot, taken = self._waiting[situation]
        self._snapshots.restore(snapshot)
        observation, reward, terminated, truncated = self.world.step(action, taken + 1)
        if terminated:
            return None, reward, True
        if truncated:  # No episode comes here sooner, so nothing follows this step in any.
            return situation, reward, False
        return self._meet(observation, taken + 1), reward, False

    def tries(self, situation: Situation | None, action: int | None) -> int:
        if situation is None:
            return self._resets
        return self._samples * (self._key(situation, action) in self._sampled)

    @property
    def sampled_steps(self) -> int:
        """How many pairs of a state and an action had to be sampled."""
        return len(self._sampled)

    @property
    def sampling(self) -> Sampling | None:
        if not (self._resets or self._sampled):
            return None
        rows = len(self._sampled)
        in_steps = _unseen(self._seen_once / rows, self._samples) if rows else 0
        return Sampling(self._resets, self._samples * bool(rows), max(self._unseen_start, in_steps))


def _row(chances: dict[Outcome, float]) -> Row:
    return [(chance, *outcome) for outcome, chance in chances.items()]


def _unseen(seen_once: float, draws: int) -> float:
    """Good and Turing's estimate of the chance of anything new, but never as if none were left."""
    return (seen_once + 1) / draws
