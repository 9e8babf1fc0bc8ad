"""The least cost of a controller with 1 internal state, with 2, and so on.

Local search finds the controllers: from the last size grown, and from larger ones shrunk. Branch
and bound then proves what it can of each size.
"""

from collections.abc import Iterable, Iterator
from math import isinf
from typing import Final, NamedTuple

import numpy as np

from mass.controller.machine import Machine
from mass.kernels.arrays import Indices
from mass.solvers.controllers.branch_and_bound import PRECISION, below
from mass.solvers.controllers.evaluation import Trials, most_edges
from mass.solvers.controllers.local_search import Found, improved, resized
from mass.solvers.controllers.merging import merged
from mass.solvers.controllers.options import UndecidedError
from mass.solvers.controllers.table import ControllerTable
from mass.solvers.controllers.windows import Window, trials_with

# Multiplications, at effort 1.
SEARCHING_WORK: Final = 400_000_000  # for one size
PROVING_WORK: Final = 2_000_000_000  # likewise
_ALL_SEARCHING: Final = 16  # times that for one size
_SHRINKING: Final = 0.1  # of it, at each size on the way down from a large controller

MOST_STATES: Final = 32  # on the curve
_PATIENCE: Final = 8  # sizes that gain little, after which no more are searched
_LITTLE: Final = 0.001
_KICKS: Final = 400
_MOST_SHRUNK: Final = 256  # states
_TYPICAL_STEPS: Final = 100  # for which a controller's trials are followed
_SHRINKING_BY: Final = 0.75


class Target(NamedTuple):
    """The costs that count as optimal. They differ by as much as the optimum is in doubt."""

    least: float  # No policy costs less.
    enough: float  # A controller that costs no more is optimal.
    too_much: float  # One that costs at least this is not.


class Point(NamedTuple):
    rules: Indices  # [observation, internal state] the best found
    cost: float
    floor: float  # No controller of its size costs less.

    @property
    def is_proven(self) -> bool:
        return self.cost - self.floor <= 2 * PRECISION * abs(self.cost) + PRECISION**2

    @property
    def table(self) -> ControllerTable:
        size = self.rules.shape[1]
        return {
            (internal, seen): divmod(int(choice), size)
            for (seen, internal), choice in np.ndenumerate(self.rules)
        }


def best_by_size(
    trials: Trials,
    target: Target,
    known: Iterable[Machine],
    rng: np.random.Generator,
    effort: float = 1,
    most: int = MOST_STATES,
) -> dict[int, Point]:
    """For each size until one is optimal or the work runs out, and perhaps some larger sizes."""
    search = _Search(trials, target, rng, effort)
    for machine in known:
        search.shrink(machine)
    last = search.grow(most)
    for size in range(last - 1, 1, -1):
        search.improve(resized(trials, search.found[size + 1].rules, size, rng), 0.5)
    return {size: Point(*search.found[size][:2], target.least) for size in sorted(search.found)}


class _Search:
    def __init__(
        self, trials: Trials, target: Target, rng: np.random.Generator, effort: float
    ) -> None:
        self._trials = trials
        self._target = target
        self._rng = rng
        self._work = effort * SEARCHING_WORK
        self._kicks = int(effort * _KICKS)
        self._spent = 0
        self.found: dict[int, Found] = {}  # by size

    def _fits(self, size: int) -> bool:
        model = self._trials.model
        evaluating = most_edges(model, size) * min(self._trials.cap, _TYPICAL_STEPS)
        weighing = len(model.observations.outcome) * model.cost.shape[1] * size**2
        return size == 1 or 4 * max(evaluating, weighing) <= self._work

    def improve(self, rules: Indices, share: float, kicks: int | None = None) -> Indices:
        """Gives the best of that size so far."""
        size = rules.shape[1]
        kicks = self._kicks if kicks is None else kicks
        found = improved(
            self._trials, rules, self._rng, share * self._work, kicks, _near(self._target.least)
        )
        self._spent += found.work
        if size not in self.found or found.cost < self.found[size].cost:
            self.found[size] = found
        return self.found[size].rules

    def shrink(self, machine: Machine) -> None:
        """Drop its least used states, a few at a time, and mend what is left."""
        size = min(machine.states, _MOST_SHRUNK)
        while not self._fits(size):
            size = int(size * _SHRINKING_BY)
        rules = merged(machine, self._trials, size, self._rng)
        while (size := (rules := self.improve(rules, _SHRINKING, 0)).shape[1]) > 1:
            fewer = max(int(size * _SHRINKING_BY), MOST_STATES) if size > MOST_STATES else size - 1
            rules = resized(self._trials, rules, fewer, self._rng)

    def grow(self, most: int) -> int:
        """Search each size from 1 up, and give the last."""
        self._spent = 0
        rules = np.zeros((self._trials.model.observation_count, 1), np.int32)
        for size in range(1, most + 1):
            starts = [resized(self._trials, rules, size, self._rng)]
            starts += [self.found[size].rules] if size in self.found else []
            for start in starts:
                rules = self.improve(start, 1 / len(starts))
            is_spent = self._spent > _ALL_SEARCHING * self._work or not self._fits(size + 1)
            cost = self.found[size].cost
            is_level = size > _PATIENCE and gains_little(self.found[size - _PATIENCE].cost, cost)
            if cost <= self._target.enough or is_spent or is_level:
                break
        return size


def gains_little(cost: float, lower: float) -> bool:
    return cost - lower < _LITTLE * abs(lower) + PRECISION**2


def _near(cost: float) -> float:
    return cost if isinf(cost) else cost + PRECISION * abs(cost)


def proven(
    trials: Trials, points: Iterable[Point], target: Target, fewest: int, effort: float = 1
) -> Iterator[Point]:
    """The points of sizes 1, 2 and so on, with what can be proven of each, and perhaps bettered.

    That a size is not optimal is the easier to prove, and is known below `fewest`. Neither proof is
    tried again after the work has run out on it.
    """
    can_refute = can_prove = True
    for size, point in enumerate(points, 1):
        if can_refute and size >= fewest and point.cost > target.too_much:
            point, can_refute = _raised(trials, point, target.too_much, effort)
        if can_prove and (can_refute or size < fewest) and not point.is_proven:
            point, can_prove = _raised(
                trials, point, point.cost - PRECISION * abs(point.cost), effort
            )
        yield point


def _raised(trials: Trials, point: Point, threshold: float, effort: float) -> tuple[Point, bool]:
    """With its floor raised to the threshold, or to a better controller, and whether it was."""
    size = point.rules.shape[1]
    proof = below(trials, size, threshold, effort * PROVING_WORK)
    if proof.rules is not None:
        point = Point(proof.rules, proof.cost, point.floor)
        threshold = proof.cost - PRECISION * abs(proof.cost)
    return point._replace(
        floor=max(point.floor, threshold)
    ) if proof.is_finished else point, proof.is_finished


class WindowSearch:
    """The same searches for a policy with each window in turn, each from the last one's best."""

    def __init__(
        self, trials: Trials, target: Target, rng: np.random.Generator, effort: float
    ) -> None:
        self._trials = trials
        self._target = target
        self._rng = rng
        self._effort = effort
        self._moves: dict[tuple[tuple[int, ...], int], int] = {}  # by history and observation
        self.can_refute = True

    def optimal_with(self, window: Window) -> ControllerTable | None:
        """A policy that is optimal, or None if none is. It may raise `UndecidedError`."""
        trials, (_, _, views) = trials_with(window, self._trials, self._effort)
        step = 2 if window.has_actions else 1
        moves = [
            self._moves.get((history[step:], seen), self._moves.get((history, seen), 0))
            for history, seen in views
        ]
        target = self._target
        found = improved(
            trials,
            np.array(moves)[:, None],
            self._rng,
            self._effort * SEARCHING_WORK,
            int(self._effort * _KICKS),
            target.enough,
        )
        point = Point(found.rules, found.cost, target.least)
        if self.can_refute and point.cost > target.too_much:
            point, self.can_refute = _raised(trials, point, target.too_much, self._effort)
        moves = point.rules[:, 0].tolist()
        self._moves = dict(zip(views, moves, strict=True))
        if point.cost <= target.enough:
            return window.controller(views, dict(enumerate(moves)))
        if point.floor < target.too_much:
            raise UndecidedError
        return None
