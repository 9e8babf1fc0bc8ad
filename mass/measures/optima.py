"""The best that an agent can do, and the cap that goes with it. Every command takes them from here.

Searches draw from a stream of their own, so no seed changes them.
"""

from math import ceil, floor
from typing import Final, NamedTuple

import numpy as np

from mass.kernels.arrays import Reals
from mass.maze.maze import Maze
from mass.maze.world import (
    World,
    among_starts,
    max_steps,
    start_count,
    stuck_cap,
    total_distance,
    valencies,
)
from mass.measures.expected_steps import Expected, expected_steps
from mass.measures.memoryless import Memoryless, best_memoryless
from mass.pomdp.model import is_fully_observed
from mass.pomdp.of_maze import steps_pomdp
from mass.problem.problem import GoalModelProblem, GoalProblem, MazeProblem, Objective
from mass.solvers.caps import (
    cap_among_enemies,
    raised,
    sufficient_under_noise,
    sufficient_without_noise,
)
from mass.solvers.exact.backward_induction import belief_plan, informed_plan
from mass.solvers.exact.planner import plan
from mass.solvers.exact.safety import hides_enemies, is_unsolvable
from mass.solvers.hsvi.costs import bracket, cost_model, with_step_costs
from mass.solvers.hsvi.enemies import optima_among_enemies
from mass.solvers.hsvi.horizon import memoryless_within, optima_within
from mass.solvers.hsvi.memoryless import (
    StochasticPolicy,
    best_stochastic_policy,
    is_within_budget,
)
from mass.solvers.hsvi.optima import Optima, is_closed, is_within_reach, optima, rounded
from mass.solvers.informed import WORK, expected_after, informed_q_within, informed_steps
from mass.solvers.witnesses import (
    BeliefPlan,
    CountingPlan,
    ExactPlan,
    InformedPlan,
    Witness,
    beside_memoryless,
    cheapest,
    witness_of,
)
from mass.utils.seeding import Use, stream

_ROUNDING: Final = 1e-8


class Optimum(NamedTuple):
    """Proven bounds on the least cost of any problem: its steps, or its value negated."""

    cap: int
    lower: float
    upper: float
    witness: Witness | None  # the plan behind the upper bound

    @property
    def is_unsafe(self) -> bool:
        """Whether it is proven that no plan is safe, in a maze where φ* takes no risk."""
        return self.lower == np.inf


class Yardsticks(NamedTuple):
    """Mean steps to food, with a walk that falls or is cut counted as the cap."""

    cap: int
    informed: float | None = None  # of an agent that knows where it is
    lower: float = 0  # proven bounds on φ*. Both are infinite if no plan is safe.
    upper: float = np.inf
    memoryless: float | None = None  # of the best stochastic policy found, under noise or a cap
    expected: Expected | None = None  # φ′, where neither has an effect
    is_exact: bool = False  # whether the bounds must meet to give φ*, as they can without noise
    witness: Witness | None = None  # the plan behind the upper bound
    informed_plan: BeliefPlan | None = None  # that behind `informed`, where beliefs were listed

    @property
    def bounds(self) -> tuple[float, float] | None:
        return (self.lower, self.upper) if self.upper < np.inf else None

    @property
    def optimum(self) -> Optimum:
        return Optimum(self.cap, self.lower, self.upper, self.witness)

    @property
    def phi_star(self) -> float | None:
        """The lower bound, which no agent can beat, if some plan comes near enough to it."""
        is_known = self.lower == self.upper if self.is_exact else is_closed(self.lower, self.upper)
        return self.lower if self.bounds and is_known else None

    @property
    def phi_prime(self) -> tuple[float, float, int] | tuple[None, None, None]:
        """With its standard error and its samples."""
        expected = self.expected
        return expected[:3] if expected and expected.mean < np.inf else (None, None, None)

    def narrowed(self, found: Optima, witness: Witness) -> "Yardsticks":
        lower = max(self.lower, found.lower)
        upper = max(lower, min(self.upper, found.upper))
        steps = [each for each in (self.memoryless, found.memoryless) if each]
        memoryless = max(lower, min(steps)) if steps else None
        best = cheapest(self.witness, witness)
        return self._replace(lower=lower, upper=upper, memoryless=memoryless, witness=best)


def yardsticks(problem: GoalProblem, effort: float = 1, seed: int = 0) -> Yardsticks:
    """Under the cap that was chosen, or else under one that leaves φ* as it would be with none."""
    if isinstance(problem, GoalModelProblem) and (listed := belief_plan(problem, effort)):
        return _of_beliefs(problem, listed, effort)
    if problem.is_risky:
        return _within(problem, cap_among_enemies(problem), effort)
    if isinstance(problem, MazeProblem) and not problem.noise.is_present:
        return _without_noise(problem, effort, seed)
    return _under_noise(problem, effort)


def informed_mean(problem: GoalProblem, effort: float = 1) -> tuple[float | None, int | None]:
    """The informed steps alone, which take no search, and the cap if they depend on it."""
    cap = cap_among_enemies(problem) if problem.is_risky else problem.conditions.cap
    if cap:
        return _informed_within(problem, cap, effort), cap
    steps = informed_steps(problem.pomdp, problem.distance, effort)
    return None if steps is None else _mean(problem, steps), None


def capped_memoryless(problem: MazeProblem, effort: float = 1) -> float | None:
    """Without noise, the steps within the cap of the best stochastic policy found without one."""
    found = best_stochastic_memoryless(
        problem.maze, problem.world, best_memoryless(problem.world, effort), effort
    )
    return found and memoryless_within(problem.pomdp, problem.objective, found.probability)


def optimal_steps(world: World, effort: float = 1) -> tuple[float, float, int, ExactPlan | None]:
    """Proven bounds on φ* without noise, a cap that is sufficient for them, and the plan.

    The bounds are equal when the search finishes. Where the sensor hides enemies, one is infinite
    if no safe plan exists, or none was found.
    """
    starts = start_count(world)
    shortest = total_distance(world)
    sizes = valencies(among_starts(world))
    if sizes.max() == 1:
        phi = shortest / starts
        return phi, phi, max_steps(world), ExactPlan(phi, None)
    if is_unsolvable(world, effort):
        return np.inf, np.inf, stuck_cap(world), None
    search, roots = plan(world, effort)
    # Trying the nearest candidate's route rules out a cell at least every `max steps` steps.
    size = sizes[sizes > 1].astype(np.float64)
    at_worst = max_steps(world) * size * (size + 1) / 2
    upper = np.minimum(search.upper[roots], np.inf if hides_enemies(world) else at_worst).sum()
    cap = sufficient_without_noise(world, search, roots) if upper < np.inf else stuck_cap(world)
    lower = search.lower[roots].sum()
    steps = float(shortest + upper) / starts
    witness = ExactPlan(steps, search) if upper < np.inf else None
    return float(shortest + lower) / starts, steps, cap, witness


def _of_beliefs(problem: GoalModelProblem, found: BeliefPlan, effort: float) -> Yardsticks:
    informed = informed_plan(problem, effort) if found.graph.beliefs else found
    cap = problem.conditions.cap or raised(problem.objective.cap, found.settled)
    steps = informed and min(informed.cost, found.cost)
    return Yardsticks(
        cap, steps, found.cost, found.cost, is_exact=True, witness=found, informed_plan=informed
    )


def _without_noise(problem: MazeProblem, effort: float, seed: int) -> Yardsticks:
    world = problem.world
    starts = start_count(world)
    phi = total_distance(world) / starts
    expected = expected_steps(world, stream(seed, Use.SAMPLING), effort)
    lower, upper, sufficient, witness = optimal_steps(world, effort)
    if expected:
        upper = max(lower, min(upper, expected.reached))
    uncut = Yardsticks(
        problem.objective.cap, phi, lower, upper, expected=expected, is_exact=True, witness=witness
    )
    if not problem.conditions.cap:
        # Where no plan is safe a fall must not be cheap, as under noise.
        return uncut._replace(cap=raised(uncut.cap, sufficient) if uncut.bounds else sufficient)
    if uncut.bounds and uncut.cap >= sufficient:
        return uncut
    found = _within(problem, uncut.cap, effort, witness, regret=upper - phi)
    if not found.bounds:
        return found
    # The steps from all the starts add up to a whole number.
    lower = ceil(found.lower * starts * (1 - _ROUNDING)) / starts
    upper = floor(found.upper * starts * (1 + _ROUNDING)) / starts
    found = found._replace(lower=lower, upper=max(lower, upper), is_exact=True)
    return uncut if found.phi_star and found.phi_star == uncut.phi_star else found


def _under_noise(problem: GoalProblem, effort: float) -> Yardsticks:
    """Where no walk can fall."""
    pomdp = problem.pomdp
    chosen = problem.conditions.cap
    informed = informed_steps(pomdp, problem.distance, effort)
    if chosen and (informed is None or chosen < sufficient_under_noise(problem, informed)):
        return _within(problem, chosen, effort)
    found = None
    witness: Witness
    is_seen = informed is not None and is_fully_observed(pomdp)
    if not is_seen and is_within_reach(pomdp, effort):
        found = optima(bracket(with_step_costs(pomdp)), stream(0, Use.PLANNING), effort)
        witness = witness_of(found)
        informed = found.informed.min(axis=1) if informed is None else informed
    if informed is None:
        return Yardsticks(problem.objective.cap)
    least = _mean(problem, informed)
    sufficient = sufficient_under_noise(problem, informed, found.upper if found else least)
    if chosen and found:
        if chosen < sufficient:
            return _within(problem, chosen, effort, witness)
        memoryless = memoryless_within(pomdp, problem.objective, found.policy)
        found, witness = beside_memoryless(found, witness, memoryless, found.policy)
    known = Yardsticks(chosen or raised(problem.objective.cap, sufficient), least, least)
    if is_seen:
        ahead = np.pad(informed, (0, len(pomdp.is_goal) - len(informed)))
        witness = InformedPlan(least, 1 + expected_after(pomdp, ahead[pomdp.transitions.outcome]))
        return known._replace(upper=least, memoryless=least, witness=witness)
    return known.narrowed(found, witness) if found else known


def _within(
    problem: GoalProblem,
    cap: int,
    effort: float,
    uncut: Witness | None = None,
    regret: float = np.inf,
) -> Yardsticks:
    """Where the cap has an effect. `uncut` is a plan for no cap, and some plan wastes `regret`."""
    pomdp = problem.pomdp
    rng = stream(0, Use.PLANNING)
    informed = _informed_within(problem, cap, effort)
    found = Yardsticks(cap, informed)
    if informed is not None:
        upper = min(uncut.cost if uncut else np.inf, informed + regret)
        if isinstance(uncut, ExactPlan):  # A cut spares what the shortest routes had left to go.
            spared = _mean(problem, problem.distance.astype(float)) - informed
            uncut = uncut._replace(cost=uncut.cost - spared)
        elif is_fully_observed(pomdp):
            upper = informed
            uncut = CountingPlan(informed, Objective(cap))
        found = found._replace(lower=informed, upper=max(informed, upper), witness=uncut)
    if problem.has_enemies and is_within_reach(pomdp, effort):
        found = found.narrowed(*optima_among_enemies(pomdp, cap, rng, effort))
    is_done = problem.has_enemies and (found.phi_star or not problem.conditions.cap)
    if not is_done and is_within_reach(pomdp, effort, copies=cap):
        found = found.narrowed(*optima_within(pomdp, Objective(cap), rng, effort))
    return found._replace(upper=min(found.upper, cap)) if found.bounds else found


def _informed_within(problem: GoalProblem, cap: int, effort: float) -> float | None:
    if problem.pomdp.moves_are_certain:
        return _mean(problem, np.minimum(problem.distance, float(cap)))
    q = informed_q_within(problem.pomdp, Objective(cap), effort * WORK)
    return None if q is None else _mean(problem, q.min(axis=1))


def _mean(problem: GoalProblem, steps: Reals) -> float:
    """Over the starts. Without slips it is exact, and else free of rounding errors."""
    pomdp = problem.pomdp
    weights = None if pomdp.starts_are_uniform else pomdp.start_probability
    mean = float(np.average(steps[pomdp.starts], weights=weights))
    return mean if pomdp.moves_are_certain else rounded(mean)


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
