"""The fewest internal states with which to arrive from every start, and to do so in φ* steps."""

from typing import Final, NamedTuple

from mass.maze.world import World, total_distance
from mass.measures.memoryless import Memoryless
from mass.solvers.controllers.conflicts import conflicting_sets
from mass.solvers.controllers.controller import ControllerTable, replay, size_of, table_of_plan
from mass.solvers.controllers.formula import UndecidedError, find_controller, safe_options
from mass.solvers.exact.controller import controller_of
from mass.solvers.exact.optimal_plans import Options, optimal_options
from mass.solvers.exact.planner import SEARCH_WORK, plan

CONFLICTS: Final = 100_000  # of the solver, for each size, at effort 1
MOST_CELLS: Final = 20_000
MOST_BELIEFS: Final = 50_000
_MOST_UNDECIDED: Final = 3  # sizes


class Needed(NamedTuple):
    """Bounds on the internal states needed. They meet if the controller has `lower` of them."""

    lower: int
    controller: ControllerTable | None  # the smallest found, which has been replayed

    @property
    def upper(self) -> int | None:
        return size_of(self.controller) if self.controller else None


def memory_needed(world: World, memoryless: Memoryless, effort: float = 1) -> tuple[Needed, Needed]:
    """Bounds on the internal states needed to arrive, and on those needed to be optimal."""
    empty, work = len(world.successor), max(1, int(effort * CONFLICTS))
    if empty > effort * MOST_CELLS:
        return Needed(1, None), Needed(1, None)
    search, roots = plan(world, effort)
    least = total_distance(world) + search.lower[roots].sum()
    plain = {(0, state): (move, 0) for state, move in enumerate(memoryless.policy.tolist())}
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
    size, undecided = known.lower, 0
    while size < (known.upper or size + 1) and undecided < _MOST_UNDECIDED:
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
        known, size = known._replace(lower=size + 1), size + 1
    return known
