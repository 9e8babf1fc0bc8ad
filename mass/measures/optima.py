"""The best that an agent can do: φ*, with noise or without, and the optima shown beside it.

Under noise the searches draw from a stream of their own, so no seed changes them.
"""

from typing import Final

import numpy as np

from mass.kernels.arrays import Indices
from mass.maze.maze import Maze
from mass.maze.world import (
    UNREACHABLE,
    World,
    among_starts,
    max_steps,
    start_count,
    total_distance,
    valencies,
)
from mass.measures.memoryless import Memoryless
from mass.pomdp.of_maze import steps_pomdp
from mass.problem.environments import GymProblem
from mass.problem.problem import FiniteProblem
from mass.solvers.exact.planner import plan
from mass.solvers.exact.safety import hides_enemies, is_unsolvable
from mass.solvers.hsvi.costs import Bracket, bracket, cost_model, cut_after
from mass.solvers.hsvi.memoryless import (
    StochasticPolicy,
    best_stochastic_policy,
    is_within_budget,
)
from mass.solvers.hsvi.optima import Optima, is_within_reach, optima, rounded
from mass.solvers.informed import informed_q_within, informed_steps
from mass.utils.seeding import Use, stream

Optimum = tuple[float | None, tuple[float, float] | None]  # a figure, and the optimum's bounds

_MOST_INDUCTION: Final = 100_000_000  # transitions times steps


def optimal_steps(world: World, effort: float = 1) -> tuple[float, float]:
    """Proven lower and upper bounds on φ*. They are equal when the search finishes.

    Where the sensor hides enemies, a bound is infinite if no safe plan exists, or none was found.
    """
    starts = start_count(world)
    shortest = total_distance(world)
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


def noisy_optima(problem: FiniteProblem, effort: float = 1) -> Optima | None:
    """Bounds on φ* under noise, and the best memoryless steps. None if the maze is too large.

    Each step costs 1, and a step onto an enemy the stuck cap.
    """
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
    model = cost_model(steps_pomdp(maze, world))
    rng = stream(0, Use.PLANNING)
    found = best_stochastic_policy(model, rng, effort, [certain[: model.observation_count]])
    if found is None or (known and known.cost <= found.cost * (1 + 1e-9)):
        return known
    return found._replace(cost=rounded(found.cost))


def informed_yardstick(problem: FiniteProblem, distance: Indices) -> float | None:
    """The least expected steps of an agent that knows where it is."""
    pomdp = problem.pomdp
    cap = problem.objective.cap
    if pomdp.slips.noise and not pomdp.is_goal[pomdp.nonterminal :].all():
        q = informed_q_within(pomdp, cap)
        steps = None if q is None else q.min(axis=1)
    else:
        steps = informed_steps(pomdp.successor, distance, pomdp.slips, cap)
    return None if steps is None else float(steps[pomdp.starts].mean())


def noisy_phi_star(problem: FiniteProblem, distance: Indices) -> Optimum:
    """φ* and its bounds, unless the problem is too large.

    A walk that fails counts as the cap in all, so where one can, the plan must count its steps.
    """
    pomdp = problem.pomdp
    cap = problem.objective.cap
    can_fail = bool((distance == UNREACHABLE).any())
    if not is_within_reach(pomdp, copies=cap if can_fail else 1):
        return None, None
    models = bracket(pomdp._replace(reward=-np.ones_like(pomdp.reward)))
    if can_fail:
        ends = pomdp.transitions.outcome
        fails = (ends >= pomdp.nonterminal) & ~pomdp.is_goal[ends]
        forfeit = cost_model(pomdp._replace(reward=-fails.astype(float))).cost
        optimistic = cut_after(models.optimistic, cap, forfeit)
        is_one = models.optimistic is models.pessimistic
        models = Bracket(
            optimistic, optimistic if is_one else cut_after(models.pessimistic, cap, forfeit)
        )
    found = optima(models, stream(0, Use.PLANNING))
    return found.optimum, (found.lower, found.upper)


def episode_optimum(problem: GymProblem) -> Optimum:
    """The informed value and the optimum, if the environment shows a table that it follows.

    The optimum is known only where no two states look alike, and is then the informed value.
    """
    if (table := problem.adapter.table()) is None:
        return None, None
    q = informed_q_within(table, problem.objective.cap, by_reward=True, work=_MOST_INDUCTION)
    if q is None or not problem.adapter.follows(table, q.argmin(axis=1)):
        return None, None
    value = rounded(-q[table.starts].min(axis=1) @ table.start_probability)
    is_seen = len(table.percepts) == table.nonterminal
    return value, (value, value) if is_seen else None
