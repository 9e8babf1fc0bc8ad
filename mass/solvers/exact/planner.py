"""The best plan from an unknown start. φ* is its value, and the cartographer follows it."""

from typing import Final

import numpy as np

from mass.kernels.interpreting import interpreted_if_small
from mass.maze.world import World, among_starts, valencies
from mass.solvers.exact.rollouts import improve, new_rollouts
from mass.solvers.exact.search import CHOICES_A_BELIEF, Search, new_search, solve

# At effort 1. Work is counted in cells moved and bounds read, so that results repeat.
SEARCH_WORK: Final = 250_000_000
ROLLOUT_WORK: Final = 150_000_000
MOST_BELIEFS: Final = 4_000_000
MOST_CELLS: Final = 40_000_000


@interpreted_if_small
def plan(world: World, effort: float = 1, rollouts: bool = True) -> tuple[Search, slice]:
    """Search for the best plan. Gives the search, and its beliefs that are look-alike starts.

    Where it does not finish, `rollouts` give those beliefs upper bounds.
    """
    largest = int(valencies(world).max(initial=1))  # so that it can go on from any belief
    world = among_starts(world)
    sizes = valencies(world)
    aliased = np.flatnonzero(sizes > 1)
    beliefs, cells = int(effort * MOST_BELIEFS), int(effort * MOST_CELLS)
    roots = slice(len(aliased))
    search = new_search(world, largest, len(aliased) + beliefs, len(world.successor) + cells)
    solve(
        world, _holding_back(search, beliefs // 4, cells // 4), aliased, int(effort * SEARCH_WORK)
    )
    if rollouts and not is_finished(search, roots):
        budget = int(search.work[0] + effort * ROLLOUT_WORK)
        improve(world, search, new_rollouts(search), np.arange(len(aliased)), budget)
    return search, roots


def is_finished(search: Search, roots: slice) -> bool:
    """Whether its plan is proven to be the best from every start."""
    return bool((search.lower[roots] == search.upper[roots]).all())


def _holding_back(search: Search, beliefs: int, cells: int) -> Search:
    """The same search with less room, so that some is left for the rollouts."""
    table = search.beliefs
    table = table._replace(
        digest=table.digest[: len(table.digest) - beliefs],
        cells=table.cells[: len(table.cells) - cells],
    )
    choices = len(search.cost) - CHOICES_A_BELIEF * beliefs
    return search._replace(
        beliefs=table, cost=search.cost[:choices], children=search.children[:choices]
    )
