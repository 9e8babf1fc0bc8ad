"""The plans that bear out a bound on the optimum, as each solver leaves them.

`cost` is what the plan is proven not to exceed: mean steps, or a value, negated.
"""

from typing import NamedTuple

from mass.kernels.arrays import Flags, Reals
from mass.problem.problem import Objective
from mass.solvers.exact.belief_mdp import BeliefMDP
from mass.solvers.exact.planner import Search
from mass.solvers.hsvi.optima import Optima
from mass.solvers.hsvi.plan import Plan


class SearchedPlan(NamedTuple):
    """A plan that ends in a memoryless policy, or that policy alone. It sees as `readings` says."""

    cost: float
    plan: Plan | None
    fallback: Reals  # [observation, action]
    steps: int | None = None  # if each of so many has its own copy of the observations


class ExactPlan(NamedTuple):
    """The planner's, in a maze without noise. It needs no search if no two starts look alike."""

    cost: float
    search: Search | None


class InformedPlan(NamedTuple):
    """The best actions, where what is observed tells the state."""

    cost: float
    q: Reals  # [state, action] costs, for trials without end


class CountingPlan(NamedTuple):
    """The same within a cap, where the best action depends on the steps that are left."""

    cost: float
    objective: Objective


class BeliefPlan(NamedTuple):
    """The best actions for each belief, where all have been listed."""

    cost: float
    graph: BeliefMDP
    by_steps_left: list[Flags]  # [belief, action] with 1, 2 and so on. The last is for any more.
    cap: int
    settled: int  # steps that are enough to leave the cost as it is
    counts: bool = False  # whether it gains by knowing the steps left
    distance: Reals | None = (
        None  # [belief] to the goal, where moves are certain and there is a cap
    )

    def best(self, taken: int) -> Flags:
        """[belief, action] after so many steps."""
        left = max(self.cap - taken, 1)
        flags = self.by_steps_left[min(left, len(self.by_steps_left)) - 1]
        # A walk that cannot arrive before the cap counts the same, whatever it does.
        return flags if self.distance is None else flags | (self.distance >= left)[:, None]

    @property
    def steady(self) -> Flags:
        """[belief, action] with all the steps still to go."""
        return self.by_steps_left[-1]

    def followed(self, taken: int) -> Flags:
        """Those that it follows after so many steps."""
        return self.best(taken) if self.counts else self.steady


Witness = SearchedPlan | ExactPlan | InformedPlan | CountingPlan | BeliefPlan


def witness_of(found: Optima, steps: int | None = None) -> SearchedPlan:
    """What gave the upper bound, as `optima` returns it."""
    if found.policy is not None and found.memoryless == found.upper:
        return SearchedPlan(found.upper, None, found.policy, steps)
    return SearchedPlan(found.upper, found.solution.plan, found.solution.fallback, steps)


def beside_memoryless(
    found: Optima, witness: Witness, cost: float | None, policy: Reals | None
) -> tuple[Optima, Witness]:
    """With a memoryless policy, which is the witness unless the other costs less."""
    found = found.beside(cost, policy)
    if policy is not None and found.memoryless == found.upper:
        return found, SearchedPlan(found.upper, None, policy)
    return found, witness


def cheapest(*witnesses: Witness | None) -> Witness | None:
    """The first, if there is a tie."""
    return min(filter(None, witnesses), key=lambda each: each.cost, default=None)
