"""A table of a .POMDP file, as the rules with wildcards that its statements give."""

from array import array
from collections.abc import Iterator, Sequence
from functools import cached_property
from math import prod
from typing import Any, Final, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from mass.kernels.arrays import Flags, Indices, Offsets, Reals
from mass.pomdp.model import Distributions
from mass.pomdp.tables import check_entries

ANY: Final = -1
_AT_ONCE: Final = 1 << 16  # cells, so that the work on them stays in the cache

Cells = Sequence[NDArray[Any]] | NDArray[Any]  # [axis][cell] its index


class _Pattern(NamedTuple):
    """The rules that have their wildcards on the same axes, without those that are overruled."""

    is_wild: Flags  # [axis]
    keys: Offsets  # in rising order
    rules: Offsets  # beside each key


class Rules:
    """A table by action, state and more. The last rule that matches a cell holds.

    Nothing is expanded until it has been counted, so a short file cannot fill the memory. All the
    rules must be added before the table is read.
    """

    def __init__(self, shape: Sequence[int]) -> None:
        self.shape = tuple(shape)
        # A cell's key orders it by its state, then by its action, then by the rest.
        width = prod(shape[2:])
        inner = (prod(shape[axis + 1 :]) for axis in range(2, len(shape)))
        self._strides = (width, shape[0] * width, *inner)
        self._cells = array("i")
        self._values = array("d")
        self._lines = array("i")

    def add(self, cell: Sequence[int], value: float, line: int) -> None:
        """Add a rule. Indices that are left out of `cell` are wildcards."""
        self._cells.extend([*cell, *[ANY] * (len(self.shape) - len(cell))])
        self._values.append(value)
        self._lines.append(line)
        check_entries(len(self._values))

    def add_all(self, cells: Sequence[ArrayLike], values: ArrayLike, lines: ArrayLike) -> None:
        """Add many rules. Each index, the values and the lines are arrays, or one for all."""
        *indices, values, lines = np.broadcast_arrays(*cells, values, lines)
        check_entries(len(self._values) + len(values))
        self._cells.frombytes(np.stack(indices, axis=1, dtype=np.intc).tobytes())
        self._values.frombytes(values.astype(np.float64).tobytes())
        self._lines.frombytes(lines.astype(np.intc).tobytes())

    def count(self, copies: Reals) -> float:
        """At most how many cells are not 0, if each state is held so many times."""
        total = 0.0
        for is_wild, rules in self._nonzero_rules():
            sizes = np.where(is_wild, [self.shape[0], copies.sum(), *self.shape[2:]], 1)
            held = len(rules) if is_wild[1] else copies[self._matrix[rules, 1]].sum()
            total += held * sizes.prod()
        return total

    def rows(self) -> Distributions:
        """[state * actions + action] the cells that are not 0, of a table with three axes."""
        actions, states, width = self.shape
        keys = self._candidates()
        outcomes = np.empty(len(keys), np.int32)
        values = np.empty(len(keys))
        for block in blocks(len(keys)):
            row, outcomes[block] = np.divmod(keys[block], width)
            state, action = np.divmod(row, actions)
            values[block] = self.values_at((action, state, outcomes[block]))
        if not values.all():
            kept = values != 0
            keys, outcomes, values = (each[kept] for each in (keys, outcomes, values))
        first = keys.searchsorted(width * np.arange(states * actions + 1, dtype=keys.dtype))
        return Distributions(outcomes, values, first)

    def values_at(self, cells: Cells) -> Reals:
        """The value of each cell. It is 0 where no rule matches."""
        last = np.full(len(cells[0]), -1)
        for is_wild, keys, rules in self._patterns:
            wanted = self._keys(cells, is_wild)
            places = np.minimum(keys.searchsorted(wanted), len(keys) - 1)
            np.maximum(last, np.where(keys[places] == wanted, rules[places], -1), out=last)
        return self._values_then_0.take(last)

    def last_line(self, row: Sequence[int]) -> int | None:
        """The line of the last rule about any cell that begins with these indices."""
        heads = self._matrix[:, : len(row)]
        rules = np.flatnonzero(((heads == row) | (heads == ANY)).all(axis=1))
        return self._lines[rules[-1]] if len(rules) else None

    def depends_on(self, axis: int) -> bool:
        return not all(each.is_wild[axis] for each in self._patterns)

    @cached_property
    def _matrix(self) -> Indices:
        """The rules' indices, as [rule, axis]."""
        return np.frombuffer(self._cells, np.intc).reshape(-1, len(self.shape))

    @cached_property
    def _values_then_0(self) -> Reals:
        return np.append(self._values, 0.0)

    @cached_property
    def _patterns(self) -> list[_Pattern]:
        codes = np.packbits(self._matrix == ANY, axis=1).ravel()
        patterns = []
        for code in np.flatnonzero(np.bincount(codes)):
            latest_first = np.flatnonzero(codes == code)[::-1]
            is_wild = self._matrix[latest_first[0]] == ANY
            keys = self._keys(self._matrix[latest_first].T, is_wild)
            keys, first = np.unique(keys, return_index=True)
            patterns.append(_Pattern(is_wild, keys, latest_first[first]))
        return patterns

    def _nonzero_rules(self) -> Iterator[tuple[Flags, Offsets]]:
        for is_wild, _, rules in self._patterns:
            yield is_wild, rules[self._values_then_0[rules] != 0]

    def _keys(self, cells: Cells, is_wild: Flags) -> Offsets:
        """A number for each cell, in which these axes count as 0. If all do, there is one."""
        keys = np.zeros(1, np.int64)
        for axis in np.flatnonzero(~is_wild).tolist():
            keys = keys + np.int64(self._strides[axis]) * cells[axis]
        return keys

    def _candidates(self) -> NDArray[Any]:
        """The keys of the cells that some rule makes other than 0, in rising order."""
        check_entries(self.count(np.ones(self.shape[1])))
        kind = np.int32 if prod(self.shape) < 2**31 else np.int64
        parts = [np.zeros(0, kind)]
        for is_wild, rules in self._nonzero_rules():
            keys = self._keys(self._matrix[rules].T, is_wild)[: len(rules)].astype(kind)
            for axis in np.flatnonzero(is_wild):
                steps = self._strides[axis] * np.arange(self.shape[axis])
                keys = np.add.outer(keys, steps.astype(kind)).ravel()
            parts.append(keys)
        keys = np.concatenate(parts)
        keys.sort()
        return np.asarray(keys[np.diff(keys, prepend=kind(-1)) != 0])


def blocks(count: int) -> Iterator[slice]:
    """So many cells, a few at a time."""
    return (slice(first, first + _AT_ONCE) for first in range(0, count, _AT_ONCE))
