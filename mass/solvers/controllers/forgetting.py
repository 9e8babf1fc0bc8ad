"""Proving that no window, however long, lets a policy keep to some options.

The proof is a pair of trials that no policy can avoid. Chance can keep them looking alike for as
long as it takes to fill any window. The policy must then treat them alike, and that fails in one.

Sets of pairs of situations are matrices of flags, which are the same either way round.
"""

from collections.abc import Callable
from functools import reduce
from typing import Any, Final

import numpy as np

from mass.kernels.arrays import Flags
from mass.solvers.controllers.options import Options, UndecidedError

WORK: Final = 2_000_000_000  # pairs weighed, at effort 1
_FEWEST_SWEEPS: Final = 100  # over all pairs, for a proof to be worth beginning


def defeats_every_window(options: Options, has_actions: bool, effort: float = 1) -> bool:
    """False if it is not proven. With `has_actions`, a window shows the moves that were made."""
    try:
        pairs = _Pairs(options, effort)
        conflicting = _fixed_point(pairs.fail_together, pairs.none)
        lasting = _fixed_point(lambda known: known & pairs.stay_in(known, has_actions), conflicting)
        doomed = _fixed_point(lambda known: known | pairs.cannot_avoid(known), lasting)
    except UndecidedError:
        return False
    return bool(doomed[np.ix_(options.starts, options.starts)].any())


def _fixed_point(change: Callable[[Flags], Flags], known: Flags) -> Flags:
    while not np.array_equal(changed := change(known), known):
        known = changed
    return known


class _Pairs:
    """What chance can do to a pair of situations, whatever the policy does."""

    def __init__(self, options: Options, effort: float) -> None:
        from scipy.sparse import csr_array

        count = len(options.moves)
        self._work = effort * WORK
        self._spend(_FEWEST_SWEEPS * count * options.outcomes)
        self._alike = np.equal.outer(options.observation, options.observation)
        self.none = np.zeros_like(self._alike)
        self._leads: list[Any] = []  # [move] from each situation to its outcomes
        self._is_barred: list[Flags] = []  # [move, situation]
        self._may_end: list[Flags] = []  # likewise, if trials must end
        for move in sorted({move for moves in options.moves for move in moves}):
            rows = [moves.get(move, []) for moves in options.moves]
            first = np.cumsum([0, *map(len, rows)])
            outcomes = np.array([each for row in rows for each in row], np.int64)
            self._leads.append(
                csr_array((np.ones(first[-1], bool), outcomes, first), (count, count))
            )
            self._is_barred.append(np.array([move not in moves for moves in options.moves]))
            if options.ends:
                self._may_end.append(np.array([move in ends for ends in options.ends]))
        self._moves = range(len(self._leads))

    def fail_together(self, failing: Flags) -> Flags:
        """The look-alikes that fail, or may join those that do, if both make the same moves."""
        safe = [~(self._bars(move, move) | self._both(move, move, failing)) for move in self._moves]

        def may_finish(move: int, known: Flags) -> Flags:
            ends = np.logical_or.outer(self._may_end[move], self._may_end[move])
            return ends | self._both(move, move, known | ~self._alike)

        return np.asarray(self._alike & ~self._escapes(safe, may_finish))

    def stay_in(self, pairs: Flags, are_seen: bool) -> Flags:
        """Those that may go on to these, whatever move each makes. Seen moves tell them apart."""
        result = ~self.none
        for move, other in np.ndindex(len(self._moves), len(self._moves)):
            stays = (move == other or not are_seen) and self._both(move, other, pairs)
            result &= self._bars(move, other) | stays
        return result

    def cannot_avoid(self, pairs: Flags) -> Flags:
        """Those that may come to these, if just one of the two moves on."""
        safe = [
            ~(self._is_barred[move][:, None] | self._first(move, pairs)) for move in self._moves
        ]

        def may_finish(move: int, known: Flags) -> Flags:
            return self._may_end[move][:, None] | self._first(move, known)

        escapes = self._escapes(safe, may_finish)
        return ~(escapes & escapes.T)

    def _escapes(self, safe: list[Flags], may_finish: Callable[[int, Flags], Flags]) -> Flags:
        """The pairs with a safe move. Where trials must end, going round for ever is no escape."""
        if not self._may_end:
            return reduce(np.logical_or, safe)

        def nearer(known: Flags) -> Flags:
            return reduce(
                np.logical_or, (safe[each] & may_finish(each, known) for each in self._moves)
            )

        return _fixed_point(nearer, self.none)

    def _first(self, move: int, pairs: Flags) -> Flags:
        """Those that may become one of these, if the first makes the move."""
        self._spend(pairs.size + len(pairs) * self._leads[move].nnz)
        return np.asarray(self._leads[move] @ pairs)

    def _both(self, move: int, other: int, pairs: Flags) -> Flags:
        return self._first(other, self._first(move, pairs).T).T

    def _bars(self, move: int, other: int) -> Flags:
        return np.logical_or.outer(self._is_barred[move], self._is_barred[other])

    def _spend(self, work: float) -> None:
        self._work -= work
        if self._work < 0:
            raise UndecidedError
