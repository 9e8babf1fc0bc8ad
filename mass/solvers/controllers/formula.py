"""Whether a controller of a given size exists, as a propositional formula.

Its variables choose a move and a next internal state for each internal state and observation, and
say which situations are reached. Where trials must end, each trap that the solver proposes is
forbidden, and a way out of all that leads to it is required.
"""

from concurrent.futures import ThreadPoolExecutor
from importlib.util import find_spec
from itertools import combinations, product
from typing import Any, Final

import numpy as np

from mass.errors import MazeError
from mass.kernels.arrays import Offsets
from mass.solvers.controllers.options import Options, TooManyError, UndecidedError
from mass.solvers.controllers.table import ControllerTable, Node, Rule, Rules, cuts, follow, traps

Solver = Any  # of python-sat, which is imported late since not every platform has it

_MOST_CLAUSES: Final = 3_000_000
_CONFLICTS_AT_ONCE: Final = 1000  # Ctrl-C has to wait for them.
_CLAUSES_A_CONFLICT: Final = 50  # Checking a proposal against so many takes as long as a conflict.


def check_solver(needed_by: str) -> None:
    """Refuse an option that needs the SAT solver, if that is not installed."""
    if find_spec("pysat") is None:
        raise MazeError(
            f"{needed_by} needs a SAT solver: pip install python-sat (on Windows for Arm, "
            "which has no build of it, use an x64 Python)"
        )


def find_table(
    options: Options, observations: int, actions: int, size: int, work: int
) -> ControllerTable | None:
    """A controller of this size that keeps to the options, or None if there is none."""
    check_solver("finding the memory needed")
    from pysat import solvers

    if (clauses := options.outcomes * size**2) > _MOST_CLAUSES:
        raise TooManyError
    # In the main thread the solver would take Ctrl-C for itself, and could leave malloc locked.
    with solvers.Solver("cadical195") as solver, ThreadPoolExecutor(1) as thread:
        formula = _Formula(solver, options, observations, actions, size)
        solver.append_formula([reached] for reached in formula.reached[options.starts, 0].tolist())
        while (left := work - solver.accum_stats()["conflicts"]) > 0:
            solver.conf_budget(min(left, _CONFLICTS_AT_ONCE))
            if (exists := thread.submit(solver.solve_limited).result()) is None:
                continue
            if not exists:
                return None
            rules = formula.rules()
            followed = follow(options, rules)
            assert followed, "the formula allows only moves that are options"
            if not (found := list(traps(options, followed))):
                return followed.used
            for trap in found:
                entries = [(internal, options.observation[at]) for at, internal in trap]
                formula.forbid(trap[0], {entry: followed.used[entry] for entry in entries})
            trapped = [trap[0] for trap in found]
            for cut in cuts(options, rules, size, trapped):
                first = (*trapped, *((start, 0) for start in options.starts))
                formula.require([node for node in first if node in cut.inside], cut.exits)
            work -= 1 + clauses // _CLAUSES_A_CONFLICT
    raise UndecidedError


class _Formula:
    def __init__(
        self, solver: Solver, options: Options, states: int, moves: int, size: int
    ) -> None:
        self._solver = solver
        self._variables = 0
        self._rules = dict[Rule, int]()
        self._move = self._new(size, states, moves)
        self._next = self._new(size, states, size)
        self.reached = self._new(len(options.observation), size)
        for choices in (self._move, self._next):
            for one_of in choices.reshape(size * states, -1).tolist():
                solver.append_formula([one_of, *([-a, -b] for a, b in combinations(one_of, 2))])
        self._follow(options)
        self._number_in_order()

    def _new(self, *shape: int) -> Offsets:
        first = self._variables + 1
        self._variables = self._variables + int(np.prod(shape))
        return np.arange(first, self._variables + 1).reshape(shape)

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

    def rules(self) -> Rules:
        model = np.array([0, *self._solver.get_model()])
        moves, following = (model[each].argmax(axis=2) for each in (self._move, self._next))
        return lambda entry: (moves.item(entry), following.item(entry))

    def forbid(self, node: Node, choices: ControllerTable) -> None:
        chosen = (
            variable
            for entry, (move, following) in choices.items()
            for variable in (self._move.item(*entry, move), self._next.item(*entry, following))
        )
        self._solver.add_clause([-self.reached.item(node), *(-variable for variable in chosen)])

    def require(self, nodes: list[Node], rules: set[Rule]) -> None:
        """If one of the nodes is reached, the controller has one of the rules."""
        has_one = self._new(1).item()
        self._solver.add_clause([-has_one, *sorted({self._has(rule) for rule in sorted(rules)})])
        self._solver.append_formula([-self.reached.item(node), has_one] for node in nodes)

    def _has(self, rule: Rule) -> int:
        """A variable that is true only if the controller has that rule."""
        *entry, move, following = rule
        parts = self._move.item(*entry, move), self._next.item(*entry, following)
        if len(self._move) == 1:
            return parts[0]
        if rule not in self._rules:
            self._rules[rule] = self._new(1).item()
            self._solver.append_formula([-self._rules[rule], part] for part in parts)
        return self._rules[rule]
