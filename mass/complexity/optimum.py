"""φ*, the least mean steps to food of any agent with these percepts and unlimited memory."""

from typing import Final

import numpy as np

from mass.maze.world import World, total_distance, valencies
from mass.planning.rollouts import improve, new_rollouts
from mass.planning.search import Search, new_search, solve

# At effort 1. Work is counted in cells moved and bounds read, so that results repeat.
SEARCH_WORK: Final = 250_000_000
ROLLOUT_WORK: Final = 150_000_000
MOST_BELIEFS: Final = 4_000_000
MOST_CELLS: Final = 40_000_000


def optimal_steps(world: World, effort: float = 1) -> tuple[float, float]:
    """Proven lower and upper bounds on φ*. They are equal when the search finishes."""
    empty, sizes = len(world.successor), valencies(world)
    aliased = np.flatnonzero(sizes > 1)
    shortest = total_distance(world)
    if not len(aliased):
        return shortest / empty, shortest / empty
    beliefs, cells = int(effort * MOST_BELIEFS), int(effort * MOST_CELLS)
    search = new_search(world, int(sizes.max()), len(aliased) + beliefs, empty + cells)
    roots = np.arange(len(aliased))
    solve(
        world, _holding_back(search, beliefs // 4, cells // 4), aliased, int(effort * SEARCH_WORK)
    )
    if (search.lower[roots] < search.upper[roots]).any():
        budget = int(search.work[0] + effort * ROLLOUT_WORK)
        improve(world, search, new_rollouts(search), roots, budget)

    # Trying the nearest candidate's route rules out a cell at least every `max steps` steps.
    size = sizes[aliased].astype(np.float64)
    at_worst = world.distance[:empty].max() * size * (size + 1) / 2
    upper = np.minimum(search.upper[roots], at_worst).sum()
    return float(shortest + search.lower[roots].sum()) / empty, float(shortest + upper) / empty


def _holding_back(search: Search, beliefs: int, cells: int) -> Search:
    """The same search with less room, so that some is left for the rollouts."""
    table = search.beliefs
    table = table._replace(
        digest=table.digest[: len(table.digest) - beliefs],
        cells=table.cells[: len(table.cells) - cells],
    )
    options = len(search.cost) - 4 * beliefs
    return search._replace(
        beliefs=table, cost=search.cost[:options], children=search.children[:options]
    )
