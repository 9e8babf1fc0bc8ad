"""The arrays that kernels work on, their records, and the constants of their digests."""

from typing import Any, Final

import numpy as np
from numpy.typing import NDArray

Record = Any  # one element, whose fields are attributes; a kernel changes it in place
Records = NDArray[Any]
Reals = NDArray[np.float64]
Flags = NDArray[np.bool_]
Indices = NDArray[np.int32]
Offsets = NDArray[np.int64]

GOLDEN: Final = np.uint64(0x9E3779B97F4A7C15)  # 2⁶⁴ over the golden ratio
HALF: Final = np.uint64(32)  # the shift that folds the high bits onto the low


def layout(**fields: Any) -> np.dtype[Any]:
    """A record type, from a type or a (type, length) for each field."""
    if taken := [name for name in fields if hasattr(np.record, name)]:
        raise TypeError(f"uncompiled, a field called {taken[0]} would be hidden by numpy's own")
    return np.dtype((np.record, np.dtype(list(fields.items()), align=True)))


def record(kind: np.dtype[Any], **values: Any) -> Record:
    """One record, zero but for the values given."""
    one = np.zeros(1, kind)
    for name, value in values.items():
        one[name] = value
    return one[0]


def grown(array: Records, length: int, fill: Any = None) -> Records:
    """The array if it is that long, or else a copy at least twice as long."""
    if len(array) >= length:
        return array
    larger = np.zeros((max(length, 2 * len(array)), *array.shape[1:]), array.dtype)
    larger[: len(array)] = array
    if fill is not None:
        larger[len(array) :] = fill
    return larger
