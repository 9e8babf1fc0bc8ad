"""A table as a file gives it: rules with wildcards, of which the last that matches a cell holds.

Nothing is expanded until it has been counted, so a short file cannot fill the memory.
"""

from array import array
from collections.abc import Iterator, Sequence
from typing import Final

import numpy as np

from mass.kernels.arrays import Flags, Offsets, Reals
from mass.pomdp.named import check_entries

ANY: Final = -1


class Rules:
    def __init__(self, shape: Sequence[int]) -> None:
        self.shape = tuple(shape)
        self._cells, self._values, self._lines = array("i"), array("d"), array("i")

    def add(self, cell: Sequence[int], value: float, line: int) -> None:
        """Add a rule. Indices that are left out of `cell` are wildcards."""
        self._cells.extend([*cell, *[ANY] * (len(self.shape) - len(cell))])
        self._values.append(value)
        self._lines.append(line)
        check_entries(len(self._values))

    def nonzero(self) -> tuple[Offsets, Reals]:
        """The cells that are not 0, as [axis, entry] in order, and their values."""
        cells, values, shape = self._matrix(), np.array(self._values), np.array(self.shape)
        cells = np.unique(cells[values != 0], axis=0) if (cells == ANY).any() else cells
        check_entries(np.where(cells == ANY, shape, 1).prod(axis=1, dtype=float).sum())
        keys = [np.zeros(0, np.int64)]
        for is_wild, rules in _by_pattern(cells):
            offsets = np.indices(np.where(is_wild, shape, 1).tolist()).reshape(len(shape), -1)
            keys.append(np.add.outer(self._keys(cells[rules].T), self._keys(offsets)).ravel())
        found = np.array(np.unravel_index(np.unique(np.concatenate(keys)), self.shape))
        values = self.values_at(found)
        return found[:, values != 0], values[values != 0]

    def values_at(self, cells: Offsets) -> Reals:
        """The value of each cell, given as [axis, entry]. It is 0 where no rule matches."""
        return np.append(self._values, 0.0)[self._last_rules(cells)]

    def last_line(self, row: Sequence[int]) -> int | None:
        """The line of the last rule about any cell that begins with these indices."""
        heads = self._matrix()[:, : len(row)]
        rules = np.flatnonzero(((heads == row) | (heads == ANY)).all(axis=1))
        return self._lines[rules[-1]] if len(rules) else None

    def depends_on(self, axis: int) -> bool:
        return bool((self._matrix()[:, axis] != ANY).any())

    def _matrix(self) -> Offsets:
        """The rules' indices, as [rule, axis]."""
        return np.array(self._cells, np.int64).reshape(-1, len(self.shape))

    def _keys(self, cells: Offsets) -> Offsets:
        """A number for each cell, in which a wildcard counts as 0."""
        return np.asarray(np.ravel_multi_index(tuple(np.maximum(cells, 0)), self.shape))

    def _last_rules(self, cells: Offsets) -> Offsets:
        """The last rule that matches each cell, or -1 where none does."""
        own, last = self._matrix(), np.full(cells.shape[1], -1)
        for is_wild, rules in _by_pattern(own):
            latest_first = rules[::-1]
            keys, first = np.unique(self._keys(own[latest_first].T), return_index=True)
            wanted = self._keys(np.where(is_wild[:, None], 0, cells))
            places = np.minimum(keys.searchsorted(wanted), len(keys) - 1)
            matching = np.where(keys[places] == wanted, latest_first[first][places], -1)
            last = np.maximum(last, matching)
        return last


def _by_pattern(cells: Offsets) -> Iterator[tuple[Flags, Offsets]]:
    """Which axes are wildcards, and the rules with just those."""
    patterns = (cells == ANY) @ (1 << np.arange(cells.shape[1]))
    for pattern in np.unique(patterns):
        rules = np.flatnonzero(patterns == pattern)
        yield cells[rules[0]] == ANY, rules
