"""A smaller controller that does just the same, by merging states whose rules never disagree.

A plan has rules only for what it can meet, so most of its states can share. They are merged
greedily, as in the RPNI algorithm for learning automata (Oncina and García, 1992).
"""

from collections import defaultdict
from typing import Final

from mass.solvers.controllers.table import ControllerTable

_WORK: Final = 3_000_000  # rules compared, at effort 1


def folded(table: ControllerTable, effort: float = 1) -> ControllerTable:
    """Each internal state in turn joins the first earlier one that it can, while work is left."""
    groups = _Groups(table)
    kept = list[int]()
    for state in sorted({internal for internal, _ in table}):
        if groups.work > effort * _WORK:
            break
        if groups.leader(state) == state and not any(groups.join(each, state) for each in kept):
            kept.append(state)
    return {
        (groups.leader(internal), seen): (move, groups.leader(following))
        for (internal, seen), (move, following) in table.items()
    }


class _Groups:
    """Sets of internal states that act as one. The lowest leads, and holds the rules of all."""

    def __init__(self, table: ControllerTable) -> None:
        self._rules = defaultdict[int, dict[int, tuple[int, int]]](dict)
        for (internal, seen), rule in table.items():
            self._rules[internal][seen] = rule
        self._joined = dict[int, int]()
        self.work = 0

    def leader(self, state: int) -> int:
        while state in self._joined:
            state = self._joined[state]
        return state

    def join(self, one: int, other: int) -> bool:
        """Join two, and the states that they then lead to together. If moves differ, undo it."""
        pairs = [(one, other)]
        undo = list[tuple[dict[int, int] | dict[int, tuple[int, int]], int]]()
        while pairs:
            low, high = sorted(map(self.leader, pairs.pop()))
            if low == high:
                continue
            self._joined[high] = low
            undo.append((self._joined, high))
            held = self._rules[low]
            for seen, (move, following) in self._rules[high].items():
                self.work += 1
                if seen not in held:
                    held[seen] = move, following
                    undo.append((held, seen))
                elif held[seen][0] == move:
                    pairs.append((held[seen][1], following))
                else:
                    for changed, key in undo:
                        del changed[key]
                    return False
        return True
