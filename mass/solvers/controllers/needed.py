"""The fewest internal states with which to arrive from every start, and to do so in φ* steps.

A belief is *unavoidable* if every optimal plan meets it. Two beliefs with one percept *conflict* if
no one way of going on is optimal for both. A controller must meet conflicting beliefs in different
internal states, so it has at least as many as any set of unavoidable beliefs that all conflict.
"""

from collections import defaultdict
from functools import reduce
from graphlib import TopologicalSorter
from operator import and_, or_
from typing import Final, NamedTuple

from mass.kernels.arrays import Offsets
from mass.maze.world import World, total_distance
from mass.solvers.controllers.formula import UndecidedError, find_controller, safe_options
from mass.solvers.controllers.table import ControllerTable, replay, size_of, table_of_plan
from mass.solvers.exact.controller import controller_of
from mass.solvers.exact.optimal_plans import Options, optimal_options
from mass.solvers.exact.planner import SEARCH_WORK, is_finished, plan

CONFLICTS: Final = 100_000  # of the solver, for each size, at effort 1
MOST_CELLS: Final = 20_000
MOST_BELIEFS: Final = 50_000
MOST_BITS: Final = 6
_MOST_UNDECIDED: Final = 3  # sizes
_MOST_PAIRS: Final = 2_000_000

Pair = tuple[int, int]


class Needed(NamedTuple):
    """Bounds on the internal states needed. They meet if the controller has `lower` of them."""

    lower: int
    controller: ControllerTable | None  # the smallest found, which has been replayed

    @property
    def upper(self) -> int | None:
        return size_of(self.controller) if self.controller else None

    @property
    def exact(self) -> int | None:
        return self.lower if self.lower == self.upper else None


def memory_needed(world: World, memoryless: Offsets, effort: float = 1) -> tuple[Needed, Needed]:
    """Bounds on the internal states needed to arrive, and on those needed to be optimal.

    `memoryless` is the best move found for each percept, which may be enough.
    """
    empty = len(world.successor)
    work = max(1, int(effort * CONFLICTS))
    if empty > effort * MOST_CELLS:
        return Needed(1, None), Needed(1, None)
    search, roots = plan(world, effort)
    least = total_distance(world) + search.lower[roots].sum()
    plain = {(0, state): (move, 0) for state, move in enumerate(memoryless.tolist())}
    known = [replay(world, table) for table in (plain, table_of_plan(controller_of(world, search)))]
    arriving = next((each.used for each in known if each.total), None)
    to_solve = _narrow(world, safe_options(world), Needed(1, arriving), work)
    optimal = next((each.used for each in known if each.total == least), None)
    to_be_optimal = Needed(to_solve.lower, optimal)
    if optimal and to_be_optimal.lower < size_of(optimal):
        most = int(effort * MOST_BELIEFS)
        if options := optimal_options(world, search, most, int(effort * SEARCH_WORK)):
            lower = max(to_solve.lower, *map(len, conflicting_sets(options)))
            to_be_optimal = _narrow(world, options, Needed(lower, optimal), work, least)
    both = filter(None, (to_solve.controller, to_be_optimal.controller))
    return to_solve._replace(controller=min(both, key=size_of, default=None)), to_be_optimal


def _narrow(
    world: World, options: Options, known: Needed, work: int, total: int | None = None
) -> Needed:
    """Try each size in turn, and then larger ones by leaps, once one is left undecided."""
    size = known.lower
    undecided = 0
    while (known.upper is None or size < known.upper) and undecided < _MOST_UNDECIDED:
        try:
            table = find_controller(world, options, size, work)
        except UndecidedError:
            undecided += 1
            size += undecided
            continue
        if table:
            walked = replay(world, table)
            if walked.total is None or total not in (None, walked.total):
                raise AssertionError("the solver's controller does not do what was asked of it")
            return known._replace(controller=walked.used)
        size += 1
        known = known._replace(lower=size)
    return known


def bits(states: int) -> int:
    """The bits that hold so many internal states: Littman's h."""
    return (states - 1).bit_length()


def optimal_plans(world: World, effort: float) -> tuple[int, Options] | None:
    """The least steps from all starts together, and the plans that take them, within the work."""
    search, roots = plan(world, effort, rollouts=False)
    if not is_finished(search, roots):
        return None
    options = optimal_options(world, search, MOST_BELIEFS, int(effort * SEARCH_WORK))
    total = total_distance(world) + search.lower[roots].sum()
    return (int(total), options) if options else None


def proven_bits(
    world: World,
    total: int,
    options: Options,
    most: float = MOST_BITS,
    effort: float = 1,
    known: ControllerTable | None = None,
) -> int | None:
    """Littman's h, from `optimal_plans`. None if it is above `most`, or the work runs out.

    It takes much less proving than the exact number of internal states. Fewer bits are ruled out by
    conflicting beliefs or by the solver. That these suffice is shown by replaying a controller: the
    solver's, or one that is `known`.
    """
    enough = size_of(known) if known else None
    count = bits(max(map(len, conflicting_sets(options, enough))))
    while count <= min(most, MOST_BITS):
        table = known if known and bits(size_of(known)) == count else None
        try:
            table = table or find_controller(world, options, 2**count, int(effort * CONFLICTS) + 1)
        except UndecidedError:
            return None
        if table:
            if replay(world, table).total != total:
                raise AssertionError("the controller is not optimal")
            return count
        count += 1
    return None


def conflicting_sets(options: Options, enough: int | None = None) -> list[list[int]]:
    """For each percept, unavoidable beliefs that all conflict. It stops at a set of `enough`."""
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
