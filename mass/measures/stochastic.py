"""The measures that involve chance: φ* under noise, and the best stochastic memoryless policy.

Each step costs 1, and a step onto an enemy the stuck cap. Their searches draw from a stream of
their own, so no seed changes them.
"""

import numpy as np

from mass.maze.maze import Maze
from mass.maze.world import World, total_distance
from mass.measures.memoryless import Memoryless
from mass.pomdp.of_maze import steps_pomdp
from mass.problem.problem import FiniteProblem
from mass.solvers.hsvi.coarsening import bracket
from mass.solvers.hsvi.costs import cost_model
from mass.solvers.hsvi.memoryless import (
    StochasticPolicy,
    best_stochastic_policy,
    is_within_budget,
)
from mass.solvers.hsvi.optima import Optima, is_within_reach, optima, rounded
from mass.utils.seeding import Use, stream


def noisy_optima(problem: FiniteProblem, effort: float = 1) -> Optima | None:
    """Bounds on φ* under noise, and the best memoryless steps. None if the maze is too large."""
    pomdp = problem.objective_pomdp
    if not is_within_reach(pomdp, effort):
        return None
    return optima(bracket(pomdp), stream(0, Use.PLANNING), effort)


def best_stochastic_memoryless(
    maze: Maze, world: World, deterministic: Memoryless, effort: float = 1
) -> StochasticPolicy | None:
    """The best stochastic memoryless policy found, or None if the search is past its budget.

    It is never worse than the deterministic policy, if that always arrives.
    """
    certain = np.eye(maze.moves)[deterministic.policy]
    steps = np.where(deterministic.steps < deterministic.cap, deterministic.steps, np.inf)
    known = None if deterministic.stuck else StochasticPolicy(certain, deterministic.mean, steps)
    is_shortest = deterministic.from_starts.sum(dtype=np.int64) == total_distance(world)
    if is_shortest or not is_within_budget(len(world.successor), world.successor.size, effort):
        return known
    model, rng = cost_model(steps_pomdp(maze, world)), stream(0, Use.PLANNING)
    found = best_stochastic_policy(model, rng, effort, [certain[: model.observation_count]])
    if found is None or (known and known.cost <= found.cost * (1 + 1e-9)):
        return known
    return found._replace(cost=rounded(found.cost))
