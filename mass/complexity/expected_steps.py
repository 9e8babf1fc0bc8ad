"""φ′, the alias-expected steps to food.

The agent knows the map but not where it starts. It picks uniformly among the best moves of its
nearest candidates. It keeps no list of candidates until it moves from a *mixed* state, one whose
cells differ in their best moves, and up to then it wastes no step. So

    φ′ = φ + Σ weight(cell) × regret(cell) / empty cells

over the cells of mixed states, where the weight is the expected number of starts whose first mixed
state is met, unrecognised, at that cell, and the regret is the expected waste from there on.
"""

from typing import Final, NamedTuple

import numpy as np
from numpy.typing import NDArray

from mass.compiled import kernel, step
from mass.maze.cells import Grid
from mass.maze.world import Indices, Offsets, World, total_distance, valencies
from mass.planning.beliefs import Beliefs, has_room, intern, new_beliefs
from mass.planning.moves import (
    Parts,
    count_moves,
    hopeful_moves,
    new_parts,
    regret,
    split,
    stack_parts,
)

Reals = NDArray[np.float64]

# At effort 1, in cells moved and cells held.
EXACT_WORK: Final = 60_000_000
MOST_CELLS: Final = 16_000_000
SAMPLING_WORK: Final = 400_000_000
_FIRST_CELLS: Final = 4_000
FEWEST_SAMPLES, MOST_SAMPLES = 4, 500


class Estimate(NamedTuple):
    mean: float
    error: float  # the standard error, 0 when exact
    samples: int  # walks from every start, 0 when exact
    reached: float  # mean steps that some agent is known to reach: the best sample's, if sampled


class _Exact(NamedTuple):
    beliefs: Beliefs
    regret: Reals  # beside each of the beliefs' cells
    done: NDArray[np.bool_]  # [belief]
    stack: Offsets
    ahead: Reals  # [cell] its regret in the part that holds it; zero between calls


def expected_steps(world: World, rng: np.random.Generator, effort: float = 1) -> Estimate | None:
    """φ′: exact if the work allows, else sampled, and None if even a few samples are too many.

    It is infinite if the walk can meet an enemy that the sensor hides.
    """
    if (exact := _exact_steps(world, effort)) is not None:
        return Estimate(exact, 0.0, 0, exact)
    samples = _sampled_regrets(world, *_mixed_states(world), rng, effort)
    if len(samples) < FEWEST_SAMPLES:
        return None
    if np.inf in samples:
        return Estimate(np.inf, 0.0, 0, np.inf)
    empty, shortest = len(world.successor), total_distance(world)
    error = float(np.std(samples, ddof=1) / np.sqrt(len(samples)))
    mean = float(shortest + np.mean(samples)) / empty
    return Estimate(mean, error / empty, len(samples), (shortest + min(samples)) / empty)


def exact_expected_steps(world: World, effort: float = 1) -> float | None:
    """φ′, or None if following every branch is too much work, or not safe."""
    steps = _exact_steps(world, effort)
    return None if steps == np.inf else steps


def _exact_steps(world: World, effort: float) -> float | None:
    mixed, weight, parts = _mixed_states(world)
    most_cells = int(effort * MOST_CELLS)
    # A small table first: most mazes need no more, and a large one takes longer to map than to use.
    for cells in sorted({min(_FIRST_CELLS, most_cells), most_cells}):
        regrets = _exact_regret(world, mixed, weight, parts, cells, int(effort * EXACT_WORK))
        if regrets >= 0:
            # Rounding undoes the order of summing, so that a mirrored maze gives the same digits.
            return (total_distance(world) + float(f"{regrets:.12g}")) / len(world.successor)
    return None


def _mixed_states(world: World) -> tuple[Offsets, Reals, Parts]:
    """The mixed states, the weight of each cell, and room to split them."""
    best, starts = world.best[world.members], world.first_member[:-1]
    is_mixed = np.minimum.reduceat(best, starts) != np.maximum.reduceat(best, starts)
    parts = new_parts(world, int(valencies(world).max()))
    return np.flatnonzero(is_mixed), _weights(world, is_mixed, parts), parts


def _weights(world: World, is_mixed: NDArray[np.bool_], parts: Parts) -> Reals:
    empty = len(world.successor)
    in_doubt = np.zeros(empty, np.uint8)
    _mark_doubtful_moves(world, np.flatnonzero(~is_mixed), parts, in_doubt)
    doubters = np.flatnonzero(in_doubt)
    weight = np.ones(empty)
    _pass_weight_on(world, doubters[np.argsort(-world.distance[doubters])], in_doubt, weight)
    return weight


@kernel
def _mark_doubtful_moves(world: World, states: Offsets, parts: Parts, in_doubt: Grid) -> None:
    """Mark the best moves after which more than one candidate is left."""
    for state in states:
        low, high = world.first_member[state], world.first_member[state + 1]
        for move in range(8):
            if world.best[world.members[low]] >> move & 1:
                count = split(world, world.members, low, high, move, parts)
                for origin in parts.origin[: parts.first[count]]:
                    in_doubt[world.members[origin]] |= 1 << move


@kernel
def _pass_weight_on(world: World, farthest_first: Offsets, in_doubt: Grid, weight: Reals) -> None:
    for cell in farthest_first:
        for move in range(8):
            if in_doubt[cell] >> move & 1:
                weight[world.successor[cell, move]] += weight[cell] / count_moves(world.best[cell])


def _exact_regret(
    world: World, mixed: Offsets, weight: Reals, parts: Parts, cells: int, budget: int
) -> float:
    beliefs = cells // 8
    exact = _Exact(
        beliefs=new_beliefs(world, beliefs, cells),
        regret=np.zeros(cells),
        done=np.zeros(beliefs, np.bool_),
        stack=np.empty(beliefs, np.int64),
        ahead=np.zeros(len(world.state)),
    )
    return _sum_exact(world, exact, mixed, weight, parts, budget)


@kernel
def _sum_exact(
    world: World, exact: _Exact, mixed: Offsets, weight: Reals, parts: Parts, budget: int
) -> float:
    """The weighted regret of the mixed states, or -1 if the work or the room runs out."""
    total, beliefs = 0.0, exact.beliefs
    for state in mixed:
        low, high = world.first_member[state], world.first_member[state + 1]
        if not has_room(beliefs, high - low):
            return -1.0
        root = intern(beliefs, world.members, low, high)
        budget = _evaluate(world, exact, root, parts, budget)
        if budget < 0:
            return -1.0
        for index in range(beliefs.first[root], beliefs.first[root + 1]):
            total += weight[beliefs.cells[index]] * exact.regret[index]
    return total


@step
def _evaluate(world: World, exact: _Exact, root: int, parts: Parts, budget: int) -> int:
    """Find a belief's regrets, its parts' first. Gives the work left, negative on failure."""
    beliefs, stack = exact.beliefs, exact.stack
    stack[0], depth = root, 1
    while depth and budget >= 0:
        belief = stack[depth - 1]
        if exact.done[belief]:
            depth -= 1
            continue
        low, high = beliefs.first[belief], beliefs.first[belief + 1]
        moves = hopeful_moves(world, beliefs.cells, low, high)
        moved = (high - low) * count_moves(moves)
        if not has_room(beliefs, moved) or depth + moved // 2 > len(stack):
            return -1
        budget -= moved
        waiting = _average_over_moves(world, exact, belief, moves, parts, stack[depth:])
        exact.done[belief] = not waiting
        depth += waiting
    return budget


@step
def _average_over_moves(
    world: World, exact: _Exact, belief: int, moves: int, parts: Parts, waiting: Offsets
) -> int:
    """Set a belief's regrets from its parts'. Lists those not yet done, and counts them."""
    beliefs, share, count = exact.beliefs, 1 / count_moves(moves), 0
    low, high = beliefs.first[belief], beliefs.first[belief + 1]
    for index in range(low, high):
        exact.regret[index] = 0.0
    for move in range(8):
        if not moves >> move & 1:
            continue
        for part in range(split(world, beliefs.cells, low, high, move, parts)):
            child = intern(beliefs, parts.cell, parts.first[part], parts.first[part + 1])
            if not exact.done[child]:
                waiting[count] = child
                count += 1
            for index in range(beliefs.first[child], beliefs.first[child + 1]):
                exact.ahead[beliefs.cells[index]] = exact.regret[index]
        for index in range(low, high):
            cell = beliefs.cells[index]
            target = world.successor[cell, move]
            exact.regret[index] += share * (regret(world, cell, move) + exact.ahead[target])
        for cell in beliefs.cells[low:high]:
            exact.ahead[world.successor[cell, move]] = 0.0
    return count


class _Walk(NamedTuple):
    cells: Indices  # the stack of beliefs still walking
    ends: Offsets
    weight: Reals  # beside each of the cells
    moved_weight: Reals


def _sampled_regrets(
    world: World,
    mixed: Offsets,
    weight: Reals,
    parts: Parts,
    rng: np.random.Generator,
    effort: float,
) -> list[float]:
    size = len(parts.cell)
    walk = _Walk(np.empty(size, np.int32), np.zeros(size + 1, np.int64), *np.empty((2, size)))
    budget = int(effort * SAMPLING_WORK)
    samples: list[float] = []
    spent = 0
    # Every walk that is begun counts, however long: dropping long ones would bias the mean.
    while len(samples) < FEWEST_SAMPLES or (spent < budget // 8 and len(samples) < MOST_SAMPLES):
        allowed = budget // FEWEST_SAMPLES if not samples else budget
        total, work = _walk_every_start(world, walk, mixed, weight, parts, rng, allowed)
        if work > allowed:
            return []
        samples.append(total)
        spent += work
    return samples


@kernel
def _walk_every_start(
    world: World,
    walk: _Walk,
    mixed: Offsets,
    weight: Reals,
    parts: Parts,
    rng: np.random.Generator,
    budget: int,
) -> tuple[float, int]:
    """One sample of the weighted regret, and its work. Starts with one belief walk together."""
    total, work = 0.0, 0
    for state in mixed:
        members = world.members[world.first_member[state] : world.first_member[state + 1]]
        for index, cell in enumerate(members):
            walk.cells[index], walk.weight[index] = cell, weight[cell]
        walk.ends[1], depth = len(members), 1
        while depth and work <= budget:
            low, high = walk.ends[depth - 1], walk.ends[depth]
            move = _pick(hopeful_moves(world, walk.cells, low, high), rng.random())
            for index in range(low, high):
                total += walk.weight[index] * regret(world, walk.cells[index], move)
            count = split(world, walk.cells, low, high, move, parts)
            for index in range(parts.first[count]):
                walk.moved_weight[index] = walk.weight[parts.origin[index]]
            for index in range(parts.first[count]):
                walk.weight[low + index] = walk.moved_weight[index]
            depth = stack_parts(parts, count, walk.cells, walk.ends, depth)
            work += high - low
    return total, work


@step
def _pick(moves: int, draw: float) -> int:
    """One of the moves, uniformly, for a draw from [0, 1)."""
    to_skip, move = int(draw * count_moves(moves)), -1
    while to_skip >= 0:
        move += 1
        to_skip -= moves >> move & 1
    return move
