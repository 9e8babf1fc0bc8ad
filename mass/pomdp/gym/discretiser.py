"""Turning observations into percepts: a symbol for each of their numbers."""

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, Any, Final

import numpy as np
from numpy.typing import ArrayLike, NDArray

from mass.errors import MazeError

if TYPE_CHECKING:
    from gymnasium import Space

Bounds = float | Sequence[float | None] | None

MOST_PLACES: Final = 1024
MOST_SYMBOLS: Final = 10_000
_ENDLESS: Final = 1e30  # Some environments write the largest float for "no bound".


class Discretiser:
    """Turns real observations into whole numbers, by bins of equal width.

    A value outside the bounds goes in the nearest bin.

    Args:
        low: The least value, for every number of an observation or for each.
        high: The greatest value, likewise.
        bins: How many bins, likewise.

    >>> import mass
    >>> mass.Discretiser(low=[0, -1], high=[1, 1], bins=10)([0.25, 1.0]).tolist()
    [2, 9]
    """

    def __init__(self, low: ArrayLike, high: ArrayLike, bins: ArrayLike = 10) -> None:
        self.low, self.high, self.bins = np.broadcast_arrays(
            np.array(low, float, ndmin=1), np.array(high, float), np.array(bins, np.int64)
        )
        if len(endless := np.flatnonzero(~(np.maximum(-self.low, self.high) < _ENDLESS))):
            raise MazeError(
                f"the observation has no bounds at {', '.join(map(str, endless[:8]))} (counting "
                "from 0); give them with --set low=[…] --set high=[…], with null to keep one"
            )
        if (self.low > self.high).any():
            raise MazeError("low must not be above high")
        if not 1 <= self.bins.min() <= self.bins.max() <= MOST_SYMBOLS:
            raise MazeError(f"a number can be told into 1 to {MOST_SYMBOLS:,} bins")
        self._width = np.where(self.high > self.low, self.high - self.low, 1)

    def __call__(self, values: ArrayLike) -> NDArray[np.int32]:
        """The bins of one observation, or of one in each row."""
        scaled = (np.asarray(values, float) - self.low) * self.bins / self._width
        if np.isnan(scaled).any():
            raise MazeError("an observation is not a number")
        return np.asarray(np.clip(scaled, 0, self.bins - 1), np.int32)

    @classmethod
    def of(
        cls, space: "Space[Any]", bins: int = 10, low: Bounds = None, high: Bounds = None
    ) -> "Discretiser":
        """For a Gymnasium space, whose discrete parts keep a symbol for each value.

        `low` and `high` replace its bounds: one for all places, or a list, with None to keep one.
        """
        parts = list(_bounds(space, bins))
        if not 0 < sum(len(part[0]) for part in parts) <= MOST_PLACES:
            raise MazeError(f"an observation must have 1 to {MOST_PLACES:,} numbers")
        own_low, own_high, own_bins = map(np.concatenate, zip(*parts, strict=True))
        return cls(_replaced(own_low, low, "low"), _replaced(own_high, high, "high"), own_bins)


def numbers_of(observation: Any, space: "Space[Any]") -> NDArray[Any]:
    """An observation as one row, in the order of `Discretiser.of`."""
    if not (inner := _inner(space)):
        return np.ravel(observation)
    return np.concatenate([numbers_of(observation[key], each) for key, each in inner.items()])


def _inner(space: "Space[Any]") -> dict[Any, Any]:
    spaces = getattr(space, "spaces", ())
    return spaces if isinstance(spaces, dict) else dict(enumerate(spaces))


def _bounds(space: "Space[Any]", bins: int) -> Iterator[tuple[NDArray[Any], ...]]:
    from gymnasium import spaces

    if isinstance(space, spaces.Tuple | spaces.Dict):
        for each in _inner(space).values():
            yield from _bounds(each, bins)
    elif isinstance(space, spaces.Box):
        low, high = (np.ravel(each).astype(float) for each in (space.low, space.high))
        if space.low.dtype.kind == "f":
            yield low, high, np.full(len(low), bins)
        else:
            # Gymnasium turns an infinite bound into the type's limit. A byte's is a real bound.
            if space.low.dtype.itemsize >= 4:
                endless = np.iinfo(space.low.dtype).max - 2
                low[low <= -endless], high[high >= endless] = -np.inf, np.inf
            yield low, high + 1, np.minimum(high + 1 - low, bins).astype(np.int64)
    elif isinstance(space, spaces.Discrete | spaces.MultiDiscrete):
        counts = np.ravel(space.n if isinstance(space, spaces.Discrete) else space.nvec)
        yield np.ravel(space.start), np.ravel(space.start) + counts, counts
    elif isinstance(space, spaces.MultiBinary):
        yield tuple(np.full(np.prod(space.shape), each) for each in (0, 2, 2))
    else:
        raise MazeError(f"observations of the space {type(space).__name__} cannot be discretised")


def _replaced(own: NDArray[Any], given: Bounds, name: str) -> NDArray[Any]:
    try:
        values = np.broadcast_to(np.array(given, float), own.shape)  # None becomes NaN.
    except (TypeError, ValueError):
        raise MazeError(f"{name} must be a number, or a list of {len(own)}") from None
    return np.where(np.isnan(values), own, values)
