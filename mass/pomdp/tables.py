"""A POMDP's tables as textbooks give them, and what else is known of where they came from."""

from typing import Any, Final, NamedTuple

import numpy as np
from numpy.typing import NDArray

from mass.errors import MazeError
from mass.kernels.arrays import Flags, Indices, Reals
from mass.pomdp.interface import Interface
from mass.pomdp.model import Distributions, entry_rows, leading_to, number_alike

MOST_ENTRIES: Final = 10_000_000
LARGEST_REWARD: Final = 1e15
TOLERANCE: Final = 1e-4  # of a sum of probabilities, which people round


def check_entries(count: float) -> None:
    if count > MOST_ENTRIES:
        raise MazeError(f"too large: a table may have {MOST_ENTRIES:,} entries other than 0")


class Goal(NamedTuple):
    """What a model pays whose only aim is to reach a goal. None where that is not known."""

    arrival: float | None = None  # beyond what its step pays
    step: float | None = None

    def value(self, steps: float | None, success: float | None) -> float | None:
        """The expected reward, where it follows from the mean steps and the chance of arriving.

        >>> Goal(10, -1).value(4, 1), Goal(2, 0).value(4, 0.5), Goal(10, -1).value(4, 0.5)
        (6.0, 1.0, None)
        """
        if self.arrival is None or self.step is None or steps is None or success is None:
            return None
        if success < 1 and self.step and self.arrival:
            return None
        return float(f"{self.arrival * success + self.step * steps:.12g}")


class Sampling(NamedTuple):
    """The sizes of the samples behind an estimated model. 0 is for what is exact."""

    starts: int = 0  # resets
    outcomes: int = 0  # tries of each action that leaves something to chance
    unseen: float = 0.0  # the estimated chance that a reset or such a step does what none did

    @property
    def note(self) -> str:
        starts = f"its starts are from {self.starts:,} resets"
        steps = f"each step that leaves something to chance was tried {self.outcomes:,} times"
        sources = " and ".join([starts] * bool(self.starts) + [steps] * bool(self.outcomes))
        return (
            f"the model is an estimate, since {sources}; about {100 * self.unseen:.2g}% of the "
            "probability of a start or a step may be unseen"
        )


class Tables(NamedTuple):
    """Rows are numbered state * actions + action."""

    transitions: Distributions
    observations: Distributions  # on arriving in that state by that action
    reward: Reals  # [entry of the transitions]
    start: Reals  # [state]
    start_is_seen: bool = False  # If so, what a start shows must not depend on the action.
    notes: tuple[str, ...] = ()  # on how they were read
    horizon: int | None = None  # the environment's own limit on steps
    goal: Goal | None = None  # if, without a discount, it is judged in steps
    sampling: Sampling | None = None
    interface: Interface = Interface()

    @property
    def actions(self) -> int:
        return (len(self.transitions.first) - 1) // len(self.start)

    @property
    def sources(self) -> Indices:
        """[entry of the transitions] the state that it leaves."""
        return self.by_entry(np.arange(len(self.start), dtype=np.int32))

    def by_entry(self, by_state: NDArray[Any]) -> NDArray[Any]:
        """[entry of the transitions] the value of the state that it leaves."""
        return by_state.repeat(np.diff(self.transitions.first[:: self.actions]))

    def in_all(self, by_entry: Flags) -> Flags:
        """[state] whether that holds of all its transitions."""
        return np.logical_and.reduceat(by_entry, self.transitions.first[: -1 : self.actions])

    @property
    def is_absorbing(self) -> Flags:
        """[state] whether every action leads only back to it."""
        return self.in_all(self.transitions.outcome == self.sources)

    @property
    def is_end(self) -> Flags:
        """[state] whether it is absorbing, and pays nothing."""
        return self.is_absorbing & self.in_all(self.reward == 0)

    @property
    def is_met(self) -> Flags:
        """[state] whether some trial can come there."""
        return leading_to(self.start > 0, self.transitions.outcome, self.sources)


def goal_of(tables: Tables) -> Goal | None:
    """None unless the rewards ask for nothing but to arrive.

    Either all steps cost the same and all ends pay the same, and no less. Or else steps are free,
    and those ends that pay anything pay the same.
    """
    is_end = tables.is_end
    counts = tables.by_entry(tables.is_met & ~is_end)
    ends = is_end[tables.transitions.outcome]
    steps = np.unique(tables.reward[counts & ~ends]).tolist()
    arrivals = np.unique(tables.reward[counts & ends]).tolist()
    if len(steps) != 1 or steps[0] > 0 or tables.start[is_end].any():
        return None
    if steps[0] == 0:
        arrivals = [each for each in arrivals if each]
    if len(arrivals) != 1 or arrivals[0] < steps[0]:
        return None
    return Goal(arrivals[0] - steps[0], steps[0])


def resampled(tables: Tables, rng: np.random.Generator) -> Tables:
    """Estimated tables as another sample might have given them, by the Bayesian bootstrap."""
    assert tables.sampling
    start = tables.start
    rows = tables.transitions
    if tables.sampling.starts:
        start = rng.gamma(start * tables.sampling.starts)
    if tables.sampling.outcomes:
        # States that differ only in what they show have shared one sample.
        row = entry_rows(rows)
        kind = number_alike(rows.first, rows.outcome, rows.probability)
        example = np.unique(kind, return_index=True)[1][kind]
        drawn = rng.gamma(rows.probability * tables.sampling.outcomes)
        drawn = drawn[np.arange(len(row)) + (rows.first[example] - rows.first[:-1])[row]]
        drawn = np.maximum(drawn, np.finfo(float).tiny)
        rows = rows._replace(probability=drawn / np.bincount(row, drawn)[row])
    return tables._replace(start=start / start.sum(), transitions=rows, sampling=None)
