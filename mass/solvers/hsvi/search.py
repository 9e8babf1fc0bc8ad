"""Heuristic search value iteration (Smith and Simmons, 2004), with or without a discount.

A trial follows the action that is best by the lower bound, and draws each observation in proportion
to what it adds to the gap. It backs up each belief on the way in, and again on the way out.
"""

from typing import Final, NamedTuple

import numpy as np

from mass.kernels.arrays import Indices, Offsets, Reals
from mass.kernels.compiling import by_reference, kernel, step
from mass.pomdp.model import entry_rows
from mass.solvers.hsvi.backup import Lookahead, back_up, link_to_best, look_ahead
from mass.solvers.hsvi.beliefs import (
    BeliefSpace,
    begin,
    belief_space,
    expected_cost,
    predict,
    predict_from,
    size_of,
)
from mass.solvers.hsvi.bounds import NONE, Bounds, new_bounds
from mass.solvers.hsvi.costs import CostModel, has_free_steps
from mass.solvers.hsvi.plan import Plan, add_node, new_plan, run_plan
from mass.solvers.hsvi.policy_evaluation import PolicyEvaluator, by_state, memoryless_costs

# At effort 1. Work is counted in rows of tiles read, so that results repeat.
WORK: Final = 200_000_000
_NUMBERS: Final = 20_000_000  # in the tiles
_NODES: Final = 1_000_000
_LINKS: Final = 10_000_000
_VISITS: Final = 20_000_000  # states at nodes, which running the plan holds

_GAP: Final = 0.0002  # the search stops here, as a share of the cost
_SWEEP_PARTS: Final = 10  # One part in so many of the work may go to the informed bound.
_DEEPEST: Final = 1000
_LEAST_HORIZON: Final = 3
_ROUNDING: Final = 1e-9


class Solution(NamedTuple):
    """Proven bounds on the least expected cost from the start."""

    lower: float
    upper: float  # the cost of the plan
    plan: Plan
    fallback: Reals  # [observation, action] the memoryless policy in which the plan ends


class _Search(NamedTuple):
    starts: Offsets
    start_probability: Reals
    observations: Indices  # [depth] of this trial
    beliefs: Reals  # [depth, place]
    gap: float
    least_cost: float  # below which the gap is not relative
    work: float
    most_nodes: int


def solve(
    model: CostModel,
    informed: Reals,
    policy: Reals | None,
    rng: np.random.Generator,
    effort: float = 1,
    gap: float = _GAP,
) -> Solution:
    """Search until the bounds are within `gap`, or the work is spent, and check the plan."""
    searcher = Searcher(model, informed, policy, effort, gap)
    lower, promised = searcher.from_start(rng)
    upper = run_plan(searcher.space, searcher.plan, model.start, searcher.bounds.fallback)
    if abs(upper - promised) > _ROUNDING * (abs(upper) + float(np.abs(model.cost).max())):
        raise AssertionError(f"the plan costs {upper}, and its vectors promised {promised}")
    return Solution(min(lower, upper), upper, searcher.plan, searcher.policy)


def cost_of(solution: Solution, model: CostModel) -> float:
    """What its plan costs in a model that has other costs, or another discount below 1."""
    space = belief_space(model)
    [q] = PolicyEvaluator(model)(by_state(model, solution.fallback[None])).q
    fallback = (solution.fallback[entry_rows(space.sources)] * q[space.sources.outcome]).sum(axis=1)
    return run_plan(space, solution.plan, model.start, fallback)


class Searcher:
    """A search that can be taken up again.

    Its bounds start from `informed_q` and from a memoryless policy, by observation and action, in
    which its plans end. On observations that the policy leaves out, actions are random.
    """

    def __init__(
        self,
        model: CostModel,
        informed: Reals,
        policy: Reals | None,
        effort: float,
        gap: float = _GAP,
    ) -> None:
        self.space = space = belief_space(model)
        self._shown = entry_rows(space.sources)  # [entry of the sources] its observation
        states, actions = model.cost.shape
        count = len(space.support)
        whole = np.full((count, actions), 1 / actions)
        if policy is not None:
            whole[: len(policy)] = policy
        self.policy, fallback = memoryless_costs(model, space.sources, whole)
        largest = int(np.diff(space.sources.first).max())
        room = max(effort, 1)
        depth = min(_DEEPEST, _NUMBERS // largest)
        nodes = int(room * min(_NODES, _VISITS / largest, _LINKS / _most_links(space)))
        spare = actions + 1  # for the backup under way, and the root
        self.plan = new_plan(nodes + spare, (nodes + spare) * _most_links(space) + count)
        self.bounds = new_bounds(space, informed, fallback, int(room * _NUMBERS))
        self._ahead = Lookahead(
            gap=np.zeros(count),
            best=np.zeros(count, np.int32),
            value=np.zeros(states),
            q=np.zeros(actions),
            next_q=np.zeros(actions),
            is_fresh=np.zeros(actions, bool),
            # A free loop looks best for ever by the lower bound, and would hide the ways to end.
            always=actions if has_free_steps(model) else 0,
        )
        starts = np.flatnonzero(model.start)
        self._search = _Search(
            starts=starts,
            start_probability=model.start[starts],
            observations=np.zeros(depth, np.int32),
            beliefs=np.zeros((depth, largest)),
            gap=float(gap),
            least_cost=1e-6 * float(np.abs(model.cost).max()),
            work=float(effort * WORK),
            most_nodes=nodes,
        )

    def from_start(self, rng: np.random.Generator) -> tuple[float, float]:
        """Search from the start of a trial. Gives the lower and the upper bound there."""
        return _search(self.space, self.bounds, self.plan, self._ahead, self._search, rng)

    def from_belief(
        self, chances: Reals, work: float, rng: np.random.Generator
    ) -> tuple[float, Reals]:
        """Search on from a chance of each state. Gives a lower bound, and each action's upper."""
        states, _, first = self.space.sources
        # Bounds are kept by support, so take the smallest support that covers the belief.
        covered = np.bincount(self._shown, chances[states]).round(9)
        observation = int(np.lexsort((np.diff(first), -covered))[0])
        belief = chances[states[first[observation] : first[observation + 1]]]
        search = self._search._replace(work=float(self.bounds.state.work + work))
        costs = np.zeros(len(self._ahead.q))
        arrays = self.space, self.bounds, self.plan, self._ahead, search
        return _search_at(*arrays, observation, belief / belief.sum(), costs, rng), costs


def _most_links(space: BeliefSpace) -> int:
    """A bound on the links of any one node."""
    shown = np.diff(space.observations.first).max() * np.diff(space.transitions.first).max()
    return int(np.clip(shown * np.diff(space.sources.first).max(), 1, len(space.support)))


@kernel
def _search(
    space: BeliefSpace,
    bounds: Bounds,
    plan: Plan,
    ahead: Lookahead,
    search: _Search,
    rng: np.random.Generator,
) -> tuple[float, float]:
    space, bounds, plan = by_reference(space), by_reference(bounds), by_reference(plan)
    ahead, search = by_reference(ahead), by_reference(search)
    while bounds.state.work < search.work / _SWEEP_PARTS:
        if _fast_informed_sweep(space, bounds, ahead, search) < search.gap / 100:
            break
    while True:
        shown = begin(space, search.starts, search.start_probability)
        lower, upper = look_ahead(space, bounds, ahead, shown)
        if _have_met(search, lower, upper) or _is_spent(bounds, plan, search):
            break
        _trial(space, bounds, plan, ahead, search, shown, upper - lower, rng)
    add_node(plan, 0, NONE)
    link_to_best(space, bounds, plan, ahead, shown)
    return lower, upper


@kernel
def _search_at(
    space: BeliefSpace,
    bounds: Bounds,
    plan: Plan,
    ahead: Lookahead,
    search: _Search,
    observation: int,
    belief: Reals,
    costs: Reals,
    rng: np.random.Generator,
) -> float:
    while True:
        space.shown[0] = observation
        space.chance[observation] = 1.0
        for place in range(len(belief)):
            space.joint[space.sources.first[observation] + place] = belief[place]
        lower, upper = look_ahead(space, bounds, ahead, 1)
        if _have_met(search, lower, upper) or _is_spent(bounds, plan, search):
            break
        _trial(space, bounds, plan, ahead, search, 1, upper - lower, rng)
    for action in range(len(costs)):
        _, later = look_ahead(space, bounds, ahead, predict(space, observation, belief, action))
        costs[action] = expected_cost(space, observation, belief, action) + space.discount * later
    return lower


@step
def _have_met(search: _Search, lower: float, upper: float) -> bool:
    return upper - lower <= search.gap * max(min(abs(lower), abs(upper)), search.least_cost)


@step
def _is_spent(bounds: Bounds, plan: Plan, search: _Search) -> bool:
    return bool(bounds.state.work >= search.work or plan.state.nodes >= search.most_nodes)


@step
def _fast_informed_sweep(
    space: BeliefSpace, bounds: Bounds, ahead: Lookahead, search: _Search
) -> float:
    """Raise the informed bound towards Hauskrecht's, in which the state is known one step late.

    It needs there to be no points yet. Gives the greatest rise, as a share.
    """
    rise = 0.0
    for state in range(len(space.cost)):
        for action in range(len(ahead.q)):
            lower, _ = look_ahead(space, bounds, ahead, predict_from(space, state, action))
            lower = space.cost[state, action] + space.discount * lower
            old = bounds.informed[state, action]
            bounds.informed[state, action] = max(old, lower)
            rise = max(rise, (lower - old) / max(abs(old), search.least_cost))
        if bounds.state.work >= search.work / _SWEEP_PARTS:
            break
    return rise


@step
def _trial(
    space: BeliefSpace,
    bounds: Bounds,
    plan: Plan,
    ahead: Lookahead,
    search: _Search,
    shown: int,
    gap: float,
    rng: np.random.Generator,
) -> None:
    """One trial. It turns back where the gap is within a tolerance, which grows with each step.

    Short trials do most for the lower bound, and long ones for the plan. So each draws its own
    tolerance, and how fast that grows.
    """
    tolerance = gap / 2 * rng.random() ** 3
    growth = (1 + rng.random() / _LEAST_HORIZON) / max(space.discount, _ROUNDING)
    depth = 0
    while depth < len(search.observations) and not _is_spent(bounds, plan, search):
        observation = _draw_observation(space, ahead, shown, tolerance, rng)
        if observation == NONE:
            break
        first = space.sources.first[observation]
        belief = search.beliefs[depth]
        for place in range(size_of(space, observation)):
            belief[place] = space.joint[first + place] / space.chance[observation]
        search.observations[depth] = observation
        depth = depth + 1
        tolerance = tolerance * growth
        shown = back_up(
            space, bounds, plan, ahead, observation, belief[: size_of(space, observation)]
        )
    for level in range(depth - 2, -1, -1):
        if plan.state.nodes < search.most_nodes:
            observation = search.observations[level]
            belief = search.beliefs[level, : size_of(space, observation)]
            back_up(space, bounds, plan, ahead, observation, belief)


@step
def _draw_observation(
    space: BeliefSpace, ahead: Lookahead, shown: int, tolerance: float, rng: np.random.Generator
) -> int:
    """An observation, by its chance times its gap beyond the tolerance. NONE if none is beyond."""
    chosen = NONE
    total = 0.0
    for observation in space.shown[:shown]:
        excess = ahead.gap[observation] - tolerance * space.chance[observation]
        if excess > 0:
            total += excess
            chosen = observation if rng.random() * total < excess else chosen
    return chosen
