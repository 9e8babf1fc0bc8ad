"""The least memory with which a controller keeps to some options."""

from collections.abc import Callable
from math import inf
from typing import Final, NamedTuple

from mass.solvers.controllers.conflicts import conflicting_sets, defeats_memoryless
from mass.solvers.controllers.formula import find_table
from mass.solvers.controllers.options import Options, TooManyError, UndecidedError
from mass.solvers.controllers.table import ControllerTable, kept_to, size_of

CONFLICTS: Final = 100_000  # of the solver, for each size, at effort 1
MOST_BITS: Final = 6
_MOST_UNDECIDED: Final = 3  # sizes
_MOST_UNDECIDED_WINDOWS: Final = 5
_LEAP: Final = 8  # Past so many, sizes are tried by leaps, and the gap is then halved.
_LARGEST: Final = 1000

Attempt = Callable[[int], ControllerTable | None]  # for a size. It may raise `UndecidedError`.


class Needed(NamedTuple):
    """Proven bounds on a size of memory: the internal states, or the percepts in a window."""

    lower: int = 1
    upper: int | None = None
    controller: ControllerTable | None = None  # one of the upper size
    is_impossible: bool = False  # whether it is proven that no size will do

    @property
    def exact(self) -> int | None:
        return self.lower if self.lower == self.upper else None

    @property
    def bounds(self) -> tuple[int, int | None] | None:
        return None if self.is_impossible else (self.lower, self.upper)

    @property
    def is_decided(self) -> bool:
        return self.is_impossible or self.lower == self.upper

    def at_least(self, size: int) -> "Needed":
        return self._replace(lower=max(self.lower, size))

    def met_by(self, controller: ControllerTable, size: int | None = None) -> "Needed":
        """With a controller that will do, if it is the smallest. By default its states count."""
        size = size or size_of(controller)
        return (
            self._replace(upper=size, controller=controller) if size < (self.upper or inf) else self
        )


IMPOSSIBLE: Final = Needed(is_impossible=True)


def narrowed(known: Needed, attempt: Attempt, counts_states: bool = True) -> Needed:
    """Try sizes from the lower bound up. After states that are left undecided, more are skipped."""
    least = known.lower  # of those that are still to be tried
    beyond = min(known.upper or _LARGEST + 1, _LARGEST + 1)  # the first past them
    undecided = 0
    most_undecided = _MOST_UNDECIDED if counts_states else _MOST_UNDECIDED_WINDOWS
    while least < beyond and undecided < most_undecided:
        size = min(least + least // _LEAP, (least + beyond) // 2)
        try:
            table = attempt(size)
        except TooManyError:
            beyond = size
            continue
        except UndecidedError:
            undecided += 1
            least = size + (undecided if counts_states else 1)
            continue
        if table:
            beyond = size_of(table) if counts_states else size
            known = known.met_by(table, beyond)
        else:
            least = size + 1
            known = known.at_least(least)
    return known


def controller_of_size(options: Options, size: int, effort: float = 1) -> ControllerTable | None:
    """One that keeps to the options, or None if there is none. It may raise `UndecidedError`."""
    if size == 1 and options.ends and options.are_certain and defeats_memoryless(options):
        return None
    actions = 1 + max(move for moves in options.moves for move in moves)
    observations = 1 + max(options.observation)
    return find_table(options, observations, actions, size, int(effort * CONFLICTS) + 1)


def bits(states: int) -> int:
    """The bits that hold so many internal states: Littman's h."""
    return (states - 1).bit_length()


def proven_bits(
    options: Options,
    observations: int,
    actions: int,
    most: float = MOST_BITS,
    effort: float = 1,
    known: ControllerTable | None = None,
) -> int | None:
    """Littman's h, from a maze's optimal options. None if it is above `most`, or undecided.

    It takes much less proving than the exact number of internal states. Fewer bits are ruled out by
    conflicting beliefs or by the solver. That these suffice is shown by following a controller: the
    solver's, or one that is `known`.
    """
    enough = size_of(known) if known else None
    count = bits(max(map(len, conflicting_sets(options, enough))))
    work = int(effort * CONFLICTS) + 1
    while count <= min(most, MOST_BITS):
        table = known if known and bits(size_of(known)) == count else None
        try:
            table = table or find_table(options, observations, actions, 2**count, work)
        except UndecidedError:
            return None
        if table:
            if not kept_to(options, table):
                raise AssertionError("the controller is not optimal")
            return count
        count += 1
    return None
