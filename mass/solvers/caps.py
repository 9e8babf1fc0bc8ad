"""The least cap that leaves an optimum as it would be without one, and the default caps."""

from itertools import islice
from math import ceil, hypot
from typing import Final

import numpy as np

from mass.defaults import NEGLIGIBLE
from mass.kernels.arrays import Reals
from mass.maze.world import World, among_starts, at_starts, valencies
from mass.pomdp.model import POMDP
from mass.problem.conditions import MOST_CAP
from mass.problem.problem import GoalProblem, Objective
from mass.solvers.exact.planner import Search
from mass.solvers.exact.safety import hides_enemies
from mass.solvers.hsvi.costs import CostModel
from mass.solvers.hsvi.search import Solution, cost_of
from mass.solvers.informed import informed_qs, informed_steps, most_steps, walled_off

# A walk that is lost for so many times the mean is one in three million, if its chance of finding
# its way is the same at every step.
LOST_FOR: Final = 15
_SETTLED: Final = NEGLIGIBLE / 10
_WORK: Final = 400_000_000  # transitions times steps


def raised(cap: int, sufficient: float) -> int:
    """The cap, doubled until it is sufficient. A slightly better search then seldom changes it.

    >>> raised(50, 31), raised(50, 130)
    (50, 200)
    """
    while cap < min(sufficient, MOST_CAP):
        cap *= 2
    return min(cap, MOST_CAP)


def sufficient_without_noise(world: World, search: Search, roots: slice) -> int:
    """From a search for the best plan.

    A plan that gives up one start has the cap to pay. It cannot gain by that if the cap is as much
    as the start's distance and all the regret of the starts that look like it.
    """
    upper = search.upper[roots]
    regret = np.where(np.isfinite(upper), upper, search.lower[roots])
    if not hides_enemies(world):
        sizes = valencies(among_starts(world))
        regret = regret * np.minimum(1, LOST_FOR / sizes[sizes > 1])
    return int(at_starts(world, world.distance).max()) + ceil(float(regret.max(initial=0)))


def sufficient_under_noise(problem: GoalProblem, informed: Reals, mean: float = 0) -> float:
    """From each cell's `informed_steps`, and the mean steps of the best plan, if that is known.

    A walk is delayed by slips and by being lost, and such spreads add as their squares.
    """
    steps = informed[problem.pomdp.starts]
    lost = LOST_FOR * max(mean - float(steps @ problem.pomdp.start_probability), 0)
    return hypot(_sufficient_for_the_informed(problem, steps), lost)


def _sufficient_for_the_informed(problem: GoalProblem, steps: Reals) -> float:
    """Found by backward induction or, where that is too much work, estimated from the delays."""
    pomdp = walled_off(problem.pomdp)
    room = most_steps(pomdp, _WORK)
    horizons = islice(informed_qs(pomdp, Objective(room)), room if steps.max() < room else 0)
    for cap, q in enumerate(horizons, 1):
        if q[pomdp.starts].min(axis=1).mean() >= (1 - _SETTLED) * steps.mean():
            return cap
    distance = problem.distance[pomdp.starts]
    return float(distance.max() + LOST_FOR * (steps - distance).max())


def cap_among_enemies(problem: GoalProblem) -> int:
    """The cap is also the price of a fall, so no search or effort has a say in it."""
    informed = None if problem.conditions.cap else informed_steps(problem.pomdp, problem.distance)
    cap = problem.objective.cap
    return cap if informed is None else raised(cap, sufficient_under_noise(problem, informed))


def sufficient_to_end(model: CostModel, solution: Solution) -> float:
    """Without a discount, from the plan's mean steps. A cut forfeits much, so it must be rare."""
    counting = model._replace(cost=np.ones_like(model.cost), discount=1 - 1 / MOST_CAP)
    return 2 * LOST_FOR * cost_of(solution, model, counting)


def counts_its_steps(objective: Objective) -> bool:
    """Whether a plan that earns reward may gain by knowing how many steps are left."""
    return not objective.is_endless and objective.discount**objective.cap > NEGLIGIBLE


def settling_cap(pomdp: POMDP, objective: Objective) -> int:
    """The cap, doubled until doubling it again leaves an informed agent's reward as it is.

    It stays as it is if that never comes, as where there is always more to earn.
    """
    cap = objective.cap
    last = np.inf
    for steps, q in enumerate(islice(informed_qs(pomdp, objective), most_steps(pomdp, _WORK)), 1):
        if steps == cap:
            cost = q[pomdp.starts].min(axis=1) @ pomdp.start_probability
            if abs(cost - last) <= NEGLIGIBLE * abs(cost):
                return cap // 2
            last = cost
            cap *= 2
    return objective.cap
