"""Littman's h alone, which takes much less proving than the exact number of internal states."""

from typing import Final

from mass.maze.world import World, total_distance
from mass.solvers.controllers.conflicts import conflicting_sets
from mass.solvers.controllers.controller import ControllerTable, replay, size_of
from mass.solvers.controllers.formula import UndecidedError, find_controller
from mass.solvers.controllers.needed import CONFLICTS, MOST_BELIEFS
from mass.solvers.exact.optimal_plans import Options, optimal_options
from mass.solvers.exact.planner import SEARCH_WORK, is_finished, plan

MOST_BITS: Final = 6


def bits(states: int) -> int:
    """The bits that hold so many internal states: Littman's h."""
    return (states - 1).bit_length()


def optimal_plans(world: World, effort: float) -> tuple[int, Options] | None:
    """The least steps from all starts together, and the plans that take them, within the work."""
    search, roots = plan(world, effort, rollouts=False)
    if not is_finished(search, roots):
        return None
    options = optimal_options(world, search, MOST_BELIEFS, int(effort * SEARCH_WORK))
    return options and (int(total_distance(world) + search.lower[roots].sum()), options)


def proven_bits(
    world: World,
    total: int,
    options: Options,
    most: float = MOST_BITS,
    effort: float = 1,
    known: ControllerTable | None = None,
) -> int | None:
    """From `optimal_plans`. None if it is above `most`, or the work runs out.

    Fewer bits are ruled out by conflicting beliefs or by the solver. That these suffice is shown by
    replaying a controller: the solver's, or one that is `known`.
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
