"""Whether a controller of a given size exists, as a propositional formula.

Its variables choose a move and a next internal state for each internal state and percept, and say
which situations are reached. A situation is a cell if the controller only has to arrive, and a
belief if it has to be optimal. Loops are forbidden as the solver proposes them.
"""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from importlib.util import find_spec
from itertools import combinations, product
from typing import Any, Final

import numpy as np

from mass.errors import MazeError
from mass.kernels.arrays import Offsets
from mass.maze.world import UNREACHABLE, World
from mass.solvers.controllers.table import ControllerTable, replay
from mass.solvers.exact.optimal_plans import Options

Solver = Any  # of python-sat, which is imported late since not every platform has it
Loop = list[tuple[int, int]]  # situations, each with an internal state

_MOST_CLAUSES: Final = 3_000_000
_CONFLICTS_AT_ONCE: Final = 1000  # Ctrl-C has to wait for them.
_VARIABLES_A_CONFLICT: Final = 100  # Reading so many of a proposal takes as long as one conflict.


class UndecidedError(Exception):
    """The work ran out."""


def check_solver(needed_by: str) -> None:
    """Refuse an option that needs the SAT solver, if that is not installed."""
    if find_spec("pysat") is None:
        raise MazeError(
            f"{needed_by} needs a SAT solver: pip install python-sat (on Windows for Arm, "
            "which has no build of it, use an x64 Python)"
        )


def safe_options(world: World) -> Options:
    """Each cell, with every move that does not meet an enemy."""
    empty = len(world.successor)
    distance = world.distance.tolist()
    moves = [
        {
            move: [to] if to < empty else []
            for move, to in enumerate(row)
            if distance[to] != UNREACHABLE
        }
        for row in world.successor.tolist()
    ]
    return Options(
        np.flatnonzero(world.is_start).tolist(), world.observation[:empty].tolist(), moves
    )


def find_controller(world: World, options: Options, size: int, work: int) -> ControllerTable | None:
    """A controller of this size that makes only allowed moves and arrives, or None if none does."""

    def loops(table: ControllerTable) -> list[Loop]:
        return replay(world, table).loops

    return find_table(options, len(world.percept_key), world.successor.shape[1], size, work, loops)


def find_table(
    options: Options,
    observations: int,
    actions: int,
    size: int,
    work: int,
    loops_of: Callable[[ControllerTable], list[Loop]] = lambda table: [],
) -> ControllerTable | None:
    """The same from the options alone. `loops_of` is needed if those can lead in a circle."""
    check_solver("finding the memory needed")
    from pysat import solvers

    outcomes = sum(len(to) + 1 for moves in options.moves for to in moves.values())
    if outcomes * size**2 > _MOST_CLAUSES:
        raise UndecidedError
    # In the main thread the solver would take Ctrl-C for itself, and could leave malloc locked.
    with solvers.Solver("cadical195") as solver, ThreadPoolExecutor(1) as thread:
        formula = _Formula(solver, options, observations, actions, size)
        solver.append_formula([reached] for reached in formula.reached[options.starts, 0].tolist())
        while (left := work - solver.accum_stats()["conflicts"]) > 0:
            solver.conf_budget(min(left, _CONFLICTS_AT_ONCE))
            if (found := thread.submit(solver.solve_limited).result()) is None:
                continue
            if not found:
                return None
            table = formula.table()
            if not (loops := loops_of(table)):
                return table
            for loop in loops:
                entries = [(internal, options.observation[cell]) for cell, internal in loop]
                formula.forbid(loop[0], {entry: table[entry] for entry in entries})
            work -= 1 + formula.variables // _VARIABLES_A_CONFLICT
    raise UndecidedError


class _Formula:
    def __init__(
        self, solver: Solver, options: Options, states: int, moves: int, size: int
    ) -> None:
        self._solver = solver
        self.variables = 0
        self._move = self._new(size, states, moves)
        self._next = self._new(size, states, size)
        self.reached = self._new(len(options.observation), size)
        for choices in (self._move, self._next):
            for one_of in choices.reshape(size * states, -1).tolist():
                solver.append_formula([one_of, *([-a, -b] for a, b in combinations(one_of, 2))])
        self._follow(options)
        self._number_in_order()

    def _new(self, *shape: int) -> Offsets:
        first = self.variables + 1
        self.variables = self.variables + int(np.prod(shape))
        return np.arange(first, self.variables + 1).reshape(shape)

    def _follow(self, options: Options) -> None:
        """From a situation that is reached, the move is an option, and its outcomes are reached."""
        move, following, reached = (
            each.tolist() for each in (self._move, self._next, self.reached)
        )
        add = self._solver.add_clause
        size = len(move)
        for (situation, state), internal in product(enumerate(options.observation), range(size)):
            here = reached[situation][internal]
            moves = options.moves[situation]
            add([-here, *(move[internal][state][each] for each in moves)])
            for each, outcomes in moves.items():
                for outcome, then in product(outcomes, range(size)):
                    chosen = -move[internal][state][each], -following[internal][state][then]
                    add([-here, *chosen, reached[outcome][then]])

    def _number_in_order(self) -> None:
        """Internal states are numbered as the table first names them, or every proof would be
        repeated for each renumbering."""
        named = self._next.reshape(-1, self._next.shape[2]).tolist()
        seen = self._new(len(named), len(named[0])).tolist()  # up to and including that entry
        for entry, internal in product(range(len(named)), range(1, len(named[0]))):
            is_named = named[entry][internal]
            was_seen = [seen[entry - 1][internal]] if entry else []
            self._solver.add_clause([-seen[entry][internal], is_named, *was_seen])
            if internal > 1:
                previous_was_seen = [seen[entry - 1][internal - 1]] if entry else []
                self._solver.add_clause([-is_named, *previous_was_seen])

    def table(self) -> ControllerTable:
        model = np.array([0, *self._solver.get_model()])
        moves, following = (model[each].argmax(axis=2) for each in (self._move, self._next))
        return {
            entry: (moves.item(entry), following.item(entry)) for entry in np.ndindex(*moves.shape)
        }

    def forbid(self, node: tuple[int, int], choices: ControllerTable) -> None:
        chosen = (
            variable
            for entry, (move, following) in choices.items()
            for variable in (self._move.item(*entry, move), self._next.item(*entry, following))
        )
        self._solver.add_clause([-self.reached.item(node), *(-variable for variable in chosen)])
