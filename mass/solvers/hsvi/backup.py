"""The Bellman backup of both bounds at one belief."""

from typing import Final, NamedTuple

from mass.kernels.arrays import Flags, Indices, Reals
from mass.kernels.compiling import step
from mass.solvers.hsvi.beliefs import BeliefSpace, expected_cost, predict, size_of, state_at
from mass.solvers.hsvi.bounds import (
    NONE,
    WIDTH,
    Bounds,
    lower_bound,
    lowest,
    point_for,
    set_lower,
    upper_bound,
    vector_row,
)
from mass.solvers.hsvi.plan import Plan, add_link, add_node

_ROUNDING: Final = 1e-12


class Lookahead(NamedTuple):
    """What is known of the beliefs that follow one action."""

    gap: Reals  # [observation] between the bounds, times its chance
    best: Indices  # [observation] the point with the best plan
    value: Reals  # [state] the cost of those plans, on arriving there
    q: Reals  # [action] lower bounds at the belief being backed up
    next_q: Reals  # [action] the same one step on
    is_fresh: Flags  # [action] whether it has been backed up
    always: int  # how many actions are backed up however they look: none, or all


@step
def look_ahead(
    space: BeliefSpace, bounds: Bounds, ahead: Lookahead, shown: int
) -> tuple[float, float]:
    """The bounds on the cost from the next beliefs."""
    lower = upper = 0.0
    for observation in space.shown[:shown]:
        first, last = space.sources.first[observation], space.sources.first[observation + 1]
        if space.chance[observation]:
            belief = space.joint[first:last]
            below = lower_bound(space, bounds, observation, belief, ahead.next_q)
            above, ahead.best[observation] = upper_bound(space, bounds, observation, belief)
            lower = lower + below
            upper = upper + above
            ahead.gap[observation] = above - below
        else:  # The new plan must still serve the states that this belief rules out.
            belief = space.sources.probability[first:last]
            ahead.gap[observation] = 0.0
            _, ahead.best[observation] = upper_bound(space, bounds, observation, belief)
    return lower, upper


@step
def back_up(
    space: BeliefSpace,
    bounds: Bounds,
    plan: Plan,
    ahead: Lookahead,
    observation: int,
    belief: Reals,
) -> int:
    """Tighten both bounds, and look ahead by the action that is best by the lower one.

    Only the present plan's action and those that come to look best are backed up. Gives how many
    observations are shown, and 0 if there is no room for the belief.
    """
    q = ahead.q
    shown = 0
    lower_bound(space, bounds, observation, belief, q)
    least, best = upper_bound(space, bounds, observation, belief)
    point = point_for(space, bounds, observation, belief)
    if point == NONE:
        return 0
    for action in range(len(q)):
        ahead.is_fresh[action] = False
    action = lowest(q) if best == NONE else plan.action[bounds.node[best]]
    while True:
        shown = predict(space, observation, belief, action)
        lower, upper = look_ahead(space, bounds, ahead, shown)
        cost = expected_cost(space, observation, belief, action)
        lower, upper = cost + space.discount * lower, cost + space.discount * upper
        if upper < least - _ROUNDING * abs(least) and not ahead.is_fresh[action]:
            least = upper
            _adopt(space, bounds, plan, ahead, shown, point, observation, action)
        bounds.state.work += 4 * len(belief) + 20
        if not ahead.is_fresh[action]:
            q[action] = max(q[action], lower)
            ahead.is_fresh[action] = True
        following = _next_action(ahead)
        if action == following:
            break
        action = following
    set_lower(space, bounds, point, observation, belief, q)
    return shown


@step
def _next_action(ahead: Lookahead) -> int:
    for action in range(ahead.always):
        if not ahead.is_fresh[action]:
            return action
    return lowest(ahead.q)


@step
def link_to_best(
    space: BeliefSpace, bounds: Bounds, plan: Plan, ahead: Lookahead, shown: int
) -> None:
    for observation in space.shown[:shown]:
        point = ahead.best[observation]
        add_link(plan, observation, NONE if point == NONE else bounds.node[point])


@step
def _adopt(
    space: BeliefSpace,
    bounds: Bounds,
    plan: Plan,
    ahead: Lookahead,
    shown: int,
    point: int,
    observation: int,
    action: int,
) -> None:
    """Give a point the plan of taking an action, and then the best plan for what is seen."""
    node = add_node(plan, observation, action)
    rows = space.transitions
    size = size_of(space, observation)
    link_to_best(space, bounds, plan, ahead, shown)
    _value_on_arrival(space, bounds, ahead, shown)
    for place in range(size):
        state = state_at(space, observation, place)
        later = 0.0
        row = state * len(ahead.q) + action
        for entry in range(rows.first[row], rows.first[row + 1]):
            later += rows.probability[entry] * ahead.value[rows.outcome[entry]]
        cost = space.cost[state, action] + space.discount * later
        bounds.rows[vector_row(bounds, point, size) + place, point % WIDTH] = cost
    bounds.node[point] = node


@step
def _value_on_arrival(space: BeliefSpace, bounds: Bounds, ahead: Lookahead, shown: int) -> None:
    sources = space.sources
    for observation in space.shown[:shown]:
        for entry in range(sources.first[observation], sources.first[observation + 1]):
            ahead.value[sources.outcome[entry]] = 0.0
    for observation in space.shown[:shown]:
        point = ahead.best[observation]
        size = size_of(space, observation)
        for place in range(size):
            entry = sources.first[observation] + place
            cost = bounds.fallback[entry]
            if point != NONE:
                cost = bounds.rows[vector_row(bounds, point, size) + place, point % WIDTH]
            ahead.value[sources.outcome[entry]] += sources.probability[entry] * cost
        bounds.state.work += size
