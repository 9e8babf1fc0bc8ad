"""Bounds on the least cost from any belief, from the *points*, the beliefs backed up so far.

From above: each point may hold a vector, the cost of some plan from each state, and a belief's
bound is its least dot product. From below: the cost of each action is concave in the belief, so a
belief that contains c times a point gains c times that point's gain over the informed bound. This
is sawtooth interpolation, one action at a time.

Points with one support are the columns of a list of *tiles*, so that the processor reads several at
once. A tile's rows are the reciprocals of the beliefs, then the vectors, then the gains.
"""

from typing import Final, NamedTuple

import numpy as np

from mass.kernels.arrays import Indices, Offsets, Reals, Record, layout, record
from mass.kernels.compiling import step
from mass.solvers.hsvi.beliefs import BeliefSpace, size_of, state_at

WIDTH: Final = 32
NONE: Final = -1
_NO_PLAN: Final = 1e200  # Infinity would not do, since weights can be zero.
_SAME: Final = 1 - 1e-5  # the share of a belief that a point makes up, if it is to give way to it
_STATE: Final = layout(tiles=np.int64, rows=np.int64, work=np.float64)


class Bounds(NamedTuple):
    """A point is numbered WIDTH * its tile + its column."""

    informed: Reals  # [state, action] a lower bound
    fallback: Reals  # [entry of the sources] the cost of the memoryless policy
    rows: Reals  # [row, column]
    newest: Indices  # [support] its last tile
    points: Indices  # [support] how many
    older: Indices  # [tile] the one before it
    top: Offsets  # [tile] its first row
    node: Indices  # [point] the plan behind its vector
    lanes: Reals  # [column], to work in
    gains: Reals  # [action, column], to work in
    state: Record


def new_bounds(space: BeliefSpace, informed: Reals, fallback: Reals, numbers: int) -> Bounds:
    """Bounds without points, and with room for about so many numbers."""
    supports = int(space.support.max()) + 1
    actions = informed.shape[1]
    rows = numbers // WIDTH
    tiles = rows // (2 + actions) + 1
    return Bounds(
        informed=np.array(informed, order="C"),
        fallback=fallback,
        rows=np.empty((rows, WIDTH)),
        newest=np.full(supports, NONE, np.int32),
        points=np.zeros(supports, np.int32),
        older=np.empty(tiles, np.int32),
        top=np.empty(tiles, np.int64),
        node=np.empty(tiles * WIDTH, np.int32),
        lanes=np.empty(WIDTH),
        gains=np.empty((actions, WIDTH)),
        state=record(_STATE),
    )


@step
def upper_bound(
    space: BeliefSpace, bounds: Bounds, observation: int, belief: Reals
) -> tuple[float, int]:
    """The cost of the best plan, and its point, or NONE for the memoryless policy."""
    size = len(belief)
    first = space.sources.first[observation]
    rows, dots = bounds.rows, bounds.lanes
    least = 0.0
    best = NONE
    tile = bounds.newest[space.support[observation]]
    for place in range(size):
        least += belief[place] * bounds.fallback[first + place]
    while tile != NONE:
        for column in range(WIDTH):
            dots[column] = 0.0
        for place in range(size):
            weight = belief[place]
            row = rows[bounds.top[tile] + size + place]
            for column in range(WIDTH if weight else 0):
                dots[column] += weight * row[column]
        for column in range(WIDTH):
            if dots[column] < least:
                least = dots[column]
                best = tile * WIDTH + column
        bounds.state.work += size + 4
        tile = bounds.older[tile]
    return least, best


@step
def lower_bound(
    space: BeliefSpace, bounds: Bounds, observation: int, belief: Reals, q: Reals
) -> float:
    """Write a bound for each action in `q`. Gives the least."""
    size = len(belief)
    shares = bounds.lanes
    tile = bounds.newest[space.support[observation]]
    _informed_bound(space, bounds, observation, belief, q)
    if tile != NONE:
        for action in range(len(q)):
            for column in range(WIDTH):
                bounds.gains[action, column] = 0.0
        while tile != NONE:
            _shares(bounds, tile, belief)
            for action in range(len(q)):
                row, gains = bounds.rows[bounds.top[tile] + 2 * size + action], bounds.gains[action]
                for column in range(WIDTH):
                    gain = shares[column] * row[column]
                    gains[column] = gain if gain > gains[column] else gains[column]
            bounds.state.work += len(q)
            tile = bounds.older[tile]
        for action in range(len(q)):
            most = 0.0
            for column in range(WIDTH):
                most = max(most, bounds.gains[action, column])
            q[action] += most
    bounds.state.work += (size / 4 + 4) * len(q)
    return float(q[lowest(q)])


@step
def lowest(values: Reals) -> int:
    """The index of the first of the least."""
    best = 0
    for index in range(len(values)):
        best = index if values[index] < values[best] else best
    return best


@step
def _informed_bound(
    space: BeliefSpace, bounds: Bounds, observation: int, belief: Reals, q: Reals
) -> None:
    for action in range(len(q)):
        q[action] = 0.0
    for place in range(len(belief)):
        weight = belief[place]
        row = bounds.informed[state_at(space, observation, place)]
        for action in range(len(q) if weight else 0):
            q[action] += weight * row[action]


@step
def _shares(bounds: Bounds, tile: int, belief: Reals) -> None:
    """In the lanes, the greatest multiple of each of a tile's points that a belief contains."""
    shares = bounds.lanes
    for column in range(WIDTH):
        shares[column] = np.inf
    for place in range(len(belief)):
        weight = belief[place]
        row = bounds.rows[bounds.top[tile] + place]
        for column in range(WIDTH):
            share = weight * row[column]  # NaN where both lack the state, and so passed over
            shares[column] = share if share < shares[column] else shares[column]
    bounds.state.work += len(belief) + 1


@step
def point_for(space: BeliefSpace, bounds: Bounds, observation: int, belief: Reals) -> int:
    """The point that is almost this belief, or else a new one. NONE if there is no room."""
    support = space.support[observation]
    tile = bounds.newest[support]
    while tile != NONE:
        _shares(bounds, tile, belief)
        for column in range(WIDTH):
            if bounds.lanes[column] >= _SAME:
                return int(tile * WIDTH + column)
        tile = bounds.older[tile]
    column = bounds.points[support] % WIDTH
    if not column and not _add_tile(bounds, support, size_of(space, observation)):
        return NONE
    bounds.points[support] += 1
    return int(bounds.newest[support] * WIDTH + column)


@step
def _add_tile(bounds: Bounds, support: int, size: int) -> bool:
    tile = bounds.state.tiles
    top = bounds.state.rows
    height = 2 * size + len(bounds.gains)
    if top + height > len(bounds.rows):
        return False
    for row in range(height):
        for column in range(WIDTH):
            bounds.rows[top + row, column] = _NO_PLAN if size <= row < 2 * size else 0.0
    bounds.older[tile] = bounds.newest[support]
    bounds.top[tile] = top
    bounds.newest[support] = tile
    bounds.state.tiles = tile + 1
    bounds.state.rows = top + height
    return True


@step
def set_lower(
    space: BeliefSpace, bounds: Bounds, point: int, observation: int, belief: Reals, q: Reals
) -> None:
    """Make a point this belief, with these bounds on its actions."""
    top = bounds.top[point // WIDTH]
    column = point % WIDTH
    informed = bounds.gains[:, 0]
    _informed_bound(space, bounds, observation, belief, informed)
    for place in range(len(belief)):
        bounds.rows[top + place, column] = 1 / belief[place] if belief[place] else np.inf
    for action in range(len(q)):
        bounds.rows[top + 2 * len(belief) + action, column] = q[action] - informed[action]


@step
def vector_row(bounds: Bounds, point: int, size: int) -> int:
    """The row at which a point's vector begins."""
    return int(bounds.top[point // WIDTH] + size)
