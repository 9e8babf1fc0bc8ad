"""Policies that act on a *window*: the latest observations, and perhaps the actions between them.

Such a policy is a controller whose memory changes in a fixed way. So it is a controller of one
state in the problem that has the window as its observation, and the same searches find it.
"""

from collections.abc import Callable
from typing import Any, Final, NamedTuple

import numpy as np

from mass.kernels.arrays import Flags
from mass.pomdp.model import Distributions, chosen_rows, entry_rows, explicit
from mass.solvers.controllers.evaluation import Trials
from mass.solvers.controllers.needed import Needed, controller_of_size, narrowed
from mass.solvers.controllers.options import (
    Options,
    UndecidedError,
    Unfolded,
    arrivals,
    every_option,
    unfolded,
    without_twins,
)
from mass.solvers.controllers.table import ControllerTable

_SHARE: Final = 0.2  # of the usual room for options, where trials must end and so moves are many
_FORGETTING_WORK: Final = 2_000_000_000  # pairs of situations weighed, at effort 1

History = tuple[
    int, ...
]  # what a window holds before its last observation. At a start it is empty.


class Window(NamedTuple):
    percepts: int
    has_actions: bool

    def remember(self, history: History, seen: int, move: int) -> History:
        """The history after a move.

        >>> Window(3, False).remember((7, 8), 9, 0), Window(2, True).remember((8, 1), 9, 0)
        ((8, 9), (9, 0))
        """
        latest = (seen, move) if self.has_actions else (seen,)
        return (
            (*history, *latest)[-len(latest) * (self.percepts - 1) :] if self.percepts > 1 else ()
        )

    def unfold(self, options: Options, effort: float = 1) -> Unfolded:
        return unfolded(options, (), self.remember, effort)

    def controller(
        self, views: list[tuple[History, int]], moves: dict[int, int]
    ) -> ControllerTable:
        """From a move for some of the views. Each history is an internal state."""
        number: dict[History, int] = {(): 0}
        table = ControllerTable()
        for view, move in moves.items():
            history, seen = views[view]
            internal = number.setdefault(history, len(number))
            following = number.setdefault(self.remember(history, seen, move), len(number))
            table[internal, seen] = move, following
        return table


def policy_with(window: Window, options: Options, effort: float = 1) -> ControllerTable | None:
    """One that keeps to the options, or None if there is none. It may raise `UndecidedError`."""
    distinct = options if window.has_actions else without_twins(options)
    seeing, _, views = window.unfold(distinct, effort * (_SHARE if options.ends else 1))
    table = controller_of_size(seeing, 1, effort)
    return table and window.controller(views, {view: rule[0] for (_, view), rule in table.items()})


def shortest_window(options: Options, effort: float = 1) -> Needed:
    """Of percepts alone, with which a policy keeps to the options."""

    def attempt(size: int) -> ControllerTable | None:
        return policy_with(Window(size, has_actions=False), options, effort)

    return narrowed(Needed(), attempt, counts_states=False)


def trials_with(window: Window, trials: Trials, effort: float = 1) -> tuple[Trials, Unfolded]:
    """The trials in which the window is what is observed. It may raise `UndecidedError`."""
    model = trials.model
    seeing = window.unfold(every_option(model, effort), effort)
    state = entry_rows(model.observations)[seeing.origin]
    actions = model.cost.shape[1]
    rows, _ = chosen_rows(
        arrivals(model, effort), np.add.outer(state * actions, range(actions)).ravel()
    )
    targets = [each for moves in seeing.options.moves for to in moves.values() for each in to]
    start = model.start[state] * model.observations.probability[seeing.origin]
    start[len(seeing.options.starts) :] = 0
    larger = model._replace(
        cost=model.cost[state],
        transitions=rows._replace(outcome=np.array(targets, np.int32)),
        observations=explicit(Distributions(np.array(seeing.options.observation, np.int32))),
        start=start,
    )
    return trials._replace(model=larger, fall=trials.fall[state]), seeing


def defeats_every_window(options: Options, has_actions: bool, effort: float = 1) -> bool:
    """Whether it is proven that no window, however long, lets a policy keep to the options.

    The proof is a pair of trials that no policy can avoid. They can look alike for as long as it
    takes to fill any window, and then no one way of going on suits both.
    """
    try:
        pairs = _Pairs(options, effort)
        alike = np.equal.outer(options.observation, options.observation)
        conflicting = _fixed_point(
            lambda known: alike & pairs.same_move_meets(known), np.zeros_like(alike)
        )
        lasting = _fixed_point(
            lambda known: known & pairs.any_moves_meet(known, has_actions), conflicting
        )
        doomed = _fixed_point(lambda known: known | pairs.either_meets(known), lasting)
    except UndecidedError:
        return False
    return bool(doomed[np.ix_(options.starts, options.starts)].any())


def _fixed_point(change: Callable[[Flags], Flags], known: Flags) -> Flags:
    while not np.array_equal(changed := change(known), known):
        known = changed
    return known


class _Pairs:
    """Which pairs of situations chance can bring into a set of pairs, whatever is done."""

    def __init__(self, options: Options, effort: float) -> None:
        from scipy.sparse import csr_array

        count = len(options.moves)
        self._work = effort * _FORGETTING_WORK
        self._spend(100 * count * options.outcomes)
        self._leads: list[Any] = []  # [move] from each situation to its outcomes
        self._is_barred: list[Flags] = []  # [move, situation]
        for move in sorted({move for moves in options.moves for move in moves}):
            rows = [moves.get(move, []) for moves in options.moves]
            first = np.cumsum([0, *map(len, rows)])
            outcomes = np.array([each for row in rows for each in row], np.int64)
            self._leads.append(
                csr_array((np.ones(first[-1], bool), outcomes, first), (count, count))
            )
            self._is_barred.append(np.array([move not in moves for moves in options.moves]))

    def _spend(self, work: float) -> None:
        self._work -= work
        if self._work < 0:
            raise UndecidedError

    def _after(self, move: int, pairs: Flags) -> Flags:
        """[one, other] whether the move can take the first so that the pair is among those."""
        self._spend(pairs.size + len(pairs) * self._leads[move].nnz)
        return np.asarray(self._leads[move] @ pairs)

    def _meet(self, move: int, other: int, pairs: Flags) -> Flags:
        return self._after(other, self._after(move, pairs).T).T

    def _are_barred(self, move: int, other: int) -> Flags:
        return np.logical_or.outer(self._is_barred[move], self._is_barred[other])

    def same_move_meets(self, pairs: Flags) -> Flags:
        """If both make the same move."""
        result = np.ones_like(pairs)
        for move in range(len(self._leads)):
            result &= self._are_barred(move, move) | self._meet(move, move, pairs)
        return result

    def any_moves_meet(self, pairs: Flags, are_seen: bool) -> Flags:
        """If each makes its own move. Moves that are seen and differ tell the two apart."""
        result = np.ones_like(pairs)
        for move, other in np.ndindex(len(self._leads), len(self._leads)):
            meets = (move == other or not are_seen) and self._meet(move, other, pairs)
            result &= self._are_barred(move, other) | meets
        return result

    def either_meets(self, pairs: Flags) -> Flags:
        """If one moves and the other waits. The pairs are the same either way round."""
        result = np.ones_like(pairs)
        for move, is_barred in enumerate(self._is_barred):
            result &= is_barred[:, None] | self._after(move, pairs)
        return result | result.T
