"""φ*, the least mean steps to food of any agent with these percepts and unlimited memory."""

import numpy as np

from mass.maze.world import (
    World,
    among_starts,
    max_steps,
    start_count,
    total_distance,
    valencies,
)
from mass.solvers.exact.planner import plan
from mass.solvers.exact.safety import hides_enemies, is_unsolvable


def optimal_steps(world: World, effort: float = 1) -> tuple[float, float]:
    """Proven lower and upper bounds on φ*. They are equal when the search finishes.

    Where the sensor hides enemies, a bound is infinite if no safe plan exists, or none was found.
    """
    starts, shortest = start_count(world), total_distance(world)
    sizes = valencies(among_starts(world))
    if sizes.max() == 1:
        return shortest / starts, shortest / starts
    if is_unsolvable(world, effort):
        return np.inf, np.inf
    search, roots = plan(world, effort)
    # Trying the nearest candidate's route rules out a cell at least every `max steps` steps.
    size = sizes[sizes > 1].astype(np.float64)
    at_worst = max_steps(world) * size * (size + 1) / 2
    upper = np.minimum(search.upper[roots], np.inf if hides_enemies(world) else at_worst).sum()
    return float(shortest + search.lower[roots].sum()) / starts, float(shortest + upper) / starts
