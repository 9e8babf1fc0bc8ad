"""Lower bounds on the internal states, from situations that no controller can treat alike.

A situation is *unavoidable* if every controller that keeps to the options meets it. Two with one
observation *conflict* if no one way of going on suits both. A controller must meet conflicting
situations in different internal states.
"""

from collections import defaultdict
from collections.abc import Iterator
from functools import reduce
from graphlib import TopologicalSorter
from itertools import combinations
from operator import and_, or_
from typing import Final

from mass.solvers.controllers.options import Options

_MOST_PAIRS: Final = 2_000_000
_MOST_WALKED: Final = 200_000  # pairs
_END: Final = -1

Pair = tuple[int, int]


def conflicting_sets(options: Options, enough: int | None = None) -> list[list[int]]:
    """For each observation, unavoidable beliefs that all conflict. It stops at a set of `enough`.

    Raises `graphlib.CycleError` if the options can lead in a circle.
    """
    by_percept = defaultdict[int, list[int]](list)
    for belief in _unavoidable(options):
        by_percept[options.observation[belief]].append(belief)
    conflicts = _Conflicts(options)
    sets = list[list[int]]()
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
    """Beliefs are taken from the last to the first."""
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
        known = self._known
        stack = [(one, other)]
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


def defeats_memoryless(options: Options) -> bool:
    """Whether it is proven that no policy without memory ends every trial, if moves are certain.

    Such a policy never comes back to a situation, so it never goes where every way out leads back.
    """
    ways = _WaysOut(options)
    alike = defaultdict[int, list[int]](list)
    for situation in ways.unavoidable():
        alike[options.observation[situation]].append(situation)
    pairs = (pair for situations in alike.values() for pair in combinations(situations, 2))
    work = 0
    for pair in pairs:
        for can_part in ways.side_by_side(pair):
            work += 1
            if work > _MOST_WALKED:
                return False
            if can_part:
                break
        else:
            return True
    return False


class _WaysOut:
    """The tree of post-dominators: above a situation are those that every way to an end passes."""

    def __init__(self, options: Options) -> None:
        import networkx as nx

        self._options = options
        backwards = nx.DiGraph(
            (to[0] if to else _END, situation)
            for situation, moves in enumerate(options.moves)
            for to in moves.values()
        )
        self._above: dict[int, int] = nx.immediate_dominators(backwards, _END)
        tree = nx.DiGraph((above, at) for at, above in self._above.items() if at != _END)
        self._entered = {at: n for n, at in enumerate(nx.dfs_preorder_nodes(tree, _END))}
        self._left = {at: n for n, at in enumerate(nx.dfs_postorder_nodes(tree, _END))}

    def unavoidable(self) -> list[int]:
        found = set[int]()
        for at in self._options.starts:
            while at != _END and at not in found:
                found.add(at)
                at = self._above[at]
        return sorted(found)

    def _leads_back(self, at: int, origin: int) -> bool:
        return self._entered[origin] <= self._entered[at] and self._left[at] <= self._left[origin]

    def side_by_side(self, origins: Pair) -> Iterator[bool]:
        """Make each move in two walks that look alike. Says for each whether they then part."""
        _, observation, moves, _ = self._options
        pairs = [origins]
        met = {origins}
        for one, other in pairs:  # It grows as they are met.
            for move in moves[one].keys() & moves[other].keys():
                pair = (*moves[one][move], _END)[0], (*moves[other][move], _END)[0]
                if pair not in met and not any(map(self._leads_back, pair, origins)):
                    yield _END in pair or observation[pair[0]] != observation[pair[1]]
                    met.add(pair)
                    pairs.append(pair)
