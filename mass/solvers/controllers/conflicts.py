"""A quick lower bound on the internal states with which to be optimal.

A belief is *unavoidable* if every optimal plan meets it. Two beliefs with one percept *conflict* if
no one way of going on is optimal for both. A controller must meet conflicting beliefs in different
internal states, so it has at least as many as any set of unavoidable beliefs that all conflict.
"""

from collections import defaultdict
from functools import reduce
from graphlib import TopologicalSorter
from operator import and_, or_
from typing import Final

from mass.solvers.exact.optimal_plans import Options

_MOST_PAIRS: Final = 2_000_000

Pair = tuple[int, int]


def conflicting_sets(options: Options, enough: int | None = None) -> list[list[int]]:
    """For each percept, such a set of beliefs, chosen greedily. One of `enough` ends the search."""
    by_percept = defaultdict[int, list[int]](list)
    for belief in _unavoidable(options):
        by_percept[options.observation[belief]].append(belief)
    conflicts, sets = _Conflicts(options), list[list[int]]()
    for beliefs in by_percept.values():
        chosen: list[int] = []
        sets.append(chosen)
        for belief in beliefs:
            if all(conflicts.between(other, belief) for other in chosen):
                chosen.append(belief)
            if len(chosen) == enough:
                return sets
    return sets


def _unavoidable(options: Options) -> list[int]:
    """Optimal moves never lead in a circle, so beliefs can be taken from the last to the first."""
    ahead = {n: [b for to in moves.values() for b in to] for n, moves in enumerate(options.moves)}
    met: dict[int, int] = {}  # a bit for each belief that is sure to follow

    def met_after(beliefs: list[int]) -> int:
        return reduce(or_, (met[each] for each in beliefs), 0)

    for belief in TopologicalSorter(ahead).static_order():
        met[belief] = 1 << belief | reduce(and_, map(met_after, options.moves[belief].values()))
    bits = f"{met_after(options.starts):b}"
    return [belief for belief, bit in enumerate(reversed(bits)) if bit == "1"]


class _Conflicts:
    def __init__(self, options: Options) -> None:
        self._known: dict[Pair, bool] = {}
        self._moves = [
            {move: {options.observation[b]: b for b in to} for move, to in moves.items()}
            for moves in options.moves
        ]

    def between(self, one: int, other: int) -> bool:
        """Whether each move that suits both leads to a conflict. False past the budget."""
        known, stack = self._known, [(one, other)]
        while stack and len(known) < _MOST_PAIRS:  # A long corridor is too deep for recursion.
            if (pair := stack[-1]) in known:
                stack.pop()
                continue
            moves = self._pairs_by_move(*pair)
            if unknown := [each for pairs in moves for each in pairs if each not in known]:
                stack += unknown
            else:
                known[pair] = all(any(known[each] for each in pairs) for pairs in moves)
        return known.get((one, other), False)

    def _pairs_by_move(self, one: int, other: int) -> list[list[Pair]]:
        """For each move that is optimal for both, the pairs that still look alike after it."""
        others = self._moves[other]
        return [
            [(b, others[move][seen]) for seen, b in to.items() if others[move].get(seen, b) != b]
            for move, to in self._moves[one].items()
            if move in others
        ]
