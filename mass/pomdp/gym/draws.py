"""Every way in which a call can go, found by running it once for each series of random draws.

That is exact where an environment only chooses among a few things. Any other draw comes from a
real generator, and is noticed since that moves on.
"""

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from math import prod
from operator import getitem
from typing import Any, Final, TypeVar

import gymnasium
import numpy as np

from mass.utils.generators import GENERATORS, GLOBAL_GENERATORS, generator_state

Outcome = TypeVar("Outcome")

_MOST_DRAWS: Final = 40  # in one call. A loop that draws until it is content has no most.
_MOST_OPTIONS: Final = 10_000  # of one draw


class Draws(np.random.Generator):
    """A generator whose choices follow a script, while `every_outcome` runs."""

    def __init__(self, rng: np.random.Generator) -> None:
        super().__init__(rng.bit_generator)
        self._script: list[int] | None = None
        self._made: list[Sequence[float]] = []  # the chances of each draw so far

    @property
    def is_scripted(self) -> bool:
        return self._script is not None and len(self._made) < _MOST_DRAWS

    def among(self, chances: Sequence[float]) -> int:
        """The script's choice of one of these. It takes the first that it has not yet tried."""
        assert self._script is not None
        if len(chances) == 1:
            return 0
        if len(self._script) == len(self._made):
            self._script.append(0)
        self._made.append(chances)
        return self._script[len(self._made) - 1]

    def _below(self, count: int) -> int:
        if self.is_scripted and 0 < count <= _MOST_OPTIONS:
            return self.among([1 / count] * count)
        return int(super().integers(count))

    def integers(  # type: ignore[override]
        self, low: Any, high: Any = None, size: Any = None, dtype: Any = np.int64, **more: Any
    ) -> Any:
        least, bound = (0, low) if high is None else (low, high)
        are_whole = isinstance(least, int | np.integer) and isinstance(bound, int | np.integer)
        if not (self.is_scripted and are_whole):
            return super().integers(low, high, size, dtype, **more)
        count = int(bound) - int(least) + bool(more.get("endpoint"))
        if size is None:
            return np.dtype(dtype).type(least + self._below(count))
        drawn = [least + self._below(count) for _ in range(int(np.prod(size)))]
        return np.array(drawn, dtype).reshape(size)

    def choice(
        self, a: Any, size: Any = None, replace: bool = True, p: Any = None, *rest: Any, **more: Any
    ) -> Any:
        if not self.is_scripted or p is None or size is not None:  # Most call `integers`.
            return super().choice(a, size, replace, p, *rest, **more)
        possible = np.flatnonzero(p)
        certain = np.zeros(len(p))
        certain[possible[self.among(np.asarray(p, float)[possible].tolist())]] = 1
        return np.random.default_rng(0).choice(a, None, replace, certain, *rest, **more)

    def shuffle(self, x: Any, axis: int = 0) -> None:
        if not self.is_scripted or axis:
            super().shuffle(x, axis)
            return
        left = list(x.copy())
        x[:] = [left.pop(self._below(len(left))) for _ in range(len(left))]

    def first_outcome(self, call: Callable[[], Outcome]) -> Outcome:
        """The one in which every draw takes its first option."""
        return self._following([], call)

    def _following(self, script: list[int], call: Callable[[], Outcome]) -> Outcome:
        self._script = script
        self._made = []
        try:
            return call()
        finally:
            self._script = None

    def every_outcome(self, call: Callable[[], Outcome], most: int) -> dict[Outcome, float] | None:
        """Each with its probability. None if there are too many, or a draw was really random."""
        before = self.bit_generator.state
        outcomes = defaultdict[Outcome, float](float)
        script: list[int] = []
        for _ in range(most):
            outcome = self._following(script, call)
            made = self._made
            is_vast = prod(map(len, made)) > most
            if is_vast or len(made) < len(script) or self.bit_generator.state != before:
                break
            outcomes[outcome] += prod(map(getitem, made, script))
            while script and script[-1] + 1 == len(made[len(script) - 1]):
                script.pop()
            if not script:
                return outcomes
            script[-1] += 1
        return None


class Watch:
    """Notices a draw from the global generators, or from any others among some objects."""

    def __init__(self, things: Iterable[Any]) -> None:
        # A space has a generator, from which it takes its samples.
        found = (each.np_random if isinstance(each, gymnasium.Space) else each for each in things)
        own = {id(each): each for each in found if isinstance(each, GENERATORS)}.values()
        self._generators = [*GLOBAL_GENERATORS, *(each for each in own if type(each) is not Draws)]
        self._states = [*map(generator_state, self._generators)]

    @property
    def has_seen_a_draw(self) -> bool:
        return [*map(generator_state, self._generators)] != self._states
