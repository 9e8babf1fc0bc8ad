"""The optima of a POMDP: knowing the state, with unlimited memory, and with none."""

from typing import Final, NamedTuple

import numpy as np

from mass.kernels.arrays import Reals
from mass.pomdp.model import POMDP, entry_rows
from mass.solvers.hsvi.costs import Bracket, CostModel, bracket
from mass.solvers.hsvi.memoryless import best_stochastic_policy
from mass.solvers.hsvi.policy_evaluation import informed_q
from mass.solvers.hsvi.search import GAP, WORK, Searcher, solve

CLOSED: Final = 0.001  # bounds that are this near, as a share, give the optimum
MOST_TRANSITIONS: Final = 1_000_000  # at effort 1, with slips multiplied out
_BELIEF_SHARE: Final = 0.002  # of the work of the first search, for each belief asked about
_TIE: Final = 1e-9


class Optima(NamedTuple):
    """Expected costs from the start, to nine figures."""

    informed: Reals  # [state, action]
    lower: float  # proven, as the upper bound is
    upper: float
    memoryless: float | None  # of the best stochastic policy found, if there was work to look

    @property
    def optimum(self) -> float | None:
        """The best plan's cost, if it is proven to be within 0.1% of the least."""
        return self.upper if is_closed(self.lower, self.upper) else None


def is_closed(lower: float, upper: float) -> bool:
    return bool(upper - lower <= CLOSED * min(abs(lower), abs(upper)))


def is_within_reach(pomdp: POMDP, effort: float = 1, copies: int = 1) -> bool:
    """Whether it is small enough to search, with so many copies of each state."""
    slips = np.count_nonzero(pomdp.slips.probability[0])
    return bool(len(pomdp.reward) * slips * copies <= max(effort, 1) * MOST_TRANSITIONS)


def optima(
    models: Bracket, rng: np.random.Generator, effort: float = 1, gap: float = GAP
) -> Optima:
    optimistic, pessimistic = models
    informed = informed_q(pessimistic)
    guess = greedy_policy(pessimistic, informed)
    memoryless = best_stochastic_policy(pessimistic, rng, effort, [guess])
    policy = memoryless.probability if memoryless else guess
    if optimistic is pessimistic:
        lower, upper, *_ = solve(pessimistic, informed, policy, rng, effort, gap)
    else:
        upper = solve(pessimistic, informed, policy, rng, effort / 2, gap).upper
        lower = solve(optimistic, informed, policy, rng, effort / 2, gap).lower
    if memoryless:
        upper = min(upper, memoryless.cost)
    cost = rounded(memoryless.cost) if memoryless else None
    return Optima(informed, rounded(min(lower, upper)), rounded(upper), cost)


def rounded(cost: float) -> float:
    """A cost to nine figures, since the rest are rounding errors. It is never −0."""
    return float(f"{cost:.9g}") + 0.0


def greedy_policy(model: CostModel, informed: Reals) -> Reals:
    """[observation, action] the action that would be best on average, if the state came next."""
    rows = model.observations
    q = np.zeros((model.observation_count, informed.shape[1]))
    np.add.at(q, rows.outcome, rows.probability[:, None] * informed[entry_rows(rows)])
    return np.asarray(np.arange(q.shape[1]) == q.argmin(axis=1)[:, None], np.float64)


class NoisyAdviser:
    """The best actions at any belief. The search goes on from each that it is asked about."""

    def __init__(
        self, pomdp: POMDP, discount: float, rng: np.random.Generator, effort: float = 1
    ) -> None:
        optimistic, model = bracket(pomdp, discount)
        informed = informed_q(model)
        self._rng = rng
        self._work = effort * WORK * _BELIEF_SHARE
        self._can_prove = optimistic is model
        self._searcher = Searcher(model, informed, greedy_policy(model, informed), effort)
        self._searcher.from_start(rng)
        self._sources = self._searcher.space.sources
        self._observations = entry_rows(self._sources)

    def best(self, belief: Reals) -> tuple[tuple[int, ...], bool]:
        """For a chance of each state: the best actions found, and whether they are within 0.1%."""
        states, _, first = self._sources
        # Bounds are kept by support, so take the smallest support that covers the belief.
        covered = np.bincount(self._observations, belief[states]).round(9)
        observation = int(np.lexsort((np.diff(first), -covered))[0])
        own = belief[states[first[observation] : first[observation + 1]]]
        lower, costs = self._searcher.from_belief(
            observation, own / own.sum(), self._work, self._rng
        )
        least = float(costs.min())
        best = np.flatnonzero(costs <= least + _TIE * abs(least))
        return tuple(best.tolist()), self._can_prove and is_closed(lower, least)
