"""φ′, the alias-expected steps to food.

The agent knows the map but not which start it has. It picks uniformly among the best moves of its
nearest candidates. It keeps no list of candidates until it moves from a *mixed* belief, one whose
cells differ in their best moves, and up to then it wastes no step. So

    φ′ = φ + Σ weight(cell) × regret(cell) / starts

over the cells of mixed beliefs, where the weight is the expected number of starts whose first mixed
belief is met at that cell, and the regret is the expected waste from there on. Regrets come from
following every branch of the walk or, where those are too many, from samples.
"""

from typing import Final, NamedTuple

import numpy as np

from mass.kernels.arrays import Flags, Indices, Offsets, Reals
from mass.kernels.choosing import clear
from mass.kernels.compiling import kernel, step
from mass.kernels.interpreting import check_deadline, interpreted_if_small
from mass.maze.cells import Grid
from mass.maze.world import World, among_starts, start_count, total_distance, valencies
from mass.solvers.exact.beliefs import (
    Beliefs,
    Parts,
    count_moves,
    has_room,
    intern,
    new_beliefs,
    new_parts,
    new_stack,
    optimistic_moves,
    regret,
    split,
    stack_parts,
)

# At effort 1, in cells moved and cells held.
EXACT_WORK: Final = 60_000_000
SAMPLING_WORK: Final = 400_000_000
MOST_CELLS: Final = 16_000_000

FEWEST_SAMPLES = 4
MOST_SAMPLES = 500
_FIRST_CELLS: Final = 4_000


class Expected(NamedTuple):
    mean: float
    error: float  # the standard error, 0 when exact
    samples: int  # walks from every start, 0 when exact
    reached: float  # mean steps that some agent is known to reach: the best sample's, if sampled


class _MixedBeliefs(NamedTuple):
    """Beliefs whose cells differ in their best moves. Each is the members of one observation."""

    world: World
    observations: Offsets
    weight: Reals  # [cell]
    parts: Parts  # room to split them


def expected_steps(world: World, rng: np.random.Generator, effort: float = 1) -> Expected | None:
    """φ′: exact if the work allows, else sampled, and None if even a few samples are too many.

    It is infinite if the walk can meet an enemy that the sensor hides.
    """
    if (exact := _exact_steps(world, effort)) is not None:
        return Expected(exact, 0.0, 0, exact)
    samples = _sampled_regrets(_mixed_beliefs(world), rng, effort)
    if not samples:
        return None
    if np.inf in samples:
        return Expected(np.inf, 0.0, 0, np.inf)
    starts = start_count(world)
    shortest = total_distance(world)
    error = float(np.std(samples, ddof=1) / np.sqrt(len(samples)))
    mean = float(shortest + np.mean(samples)) / starts
    return Expected(mean, error / starts, len(samples), (shortest + min(samples)) / starts)


def exact_expected_steps(world: World, effort: float = 1) -> float | None:
    """φ′, or None if following every branch is too much work, or not safe."""
    steps = _exact_steps(world, effort)
    return None if steps == np.inf else steps


@interpreted_if_small
def _exact_steps(world: World, effort: float) -> float | None:
    total = 0.0
    for mixed in _mixed_beliefs(world):
        if (wasted := _exact_regret(mixed, effort)) is None:
            return None
        total += wasted
    # Rounding undoes the order of summing, so that a mirrored maze gives the same digits.
    return (total_distance(world) + float(f"{total:.12g}")) / start_count(world)


def _mixed_beliefs(world: World) -> list[_MixedBeliefs]:
    """The mixed beliefs with their weights, in up to two groups.

    The first has all the cells of each observation. With chosen starts, the second has only those.
    """
    starts = among_starts(world)
    parts = new_parts(world, int(valencies(world).max()))
    all_start = valencies(starts) == valencies(world)
    weight = all_start[world.observation[: len(world.successor)]].astype(float)
    found = []
    if starts is not world:
        is_mixed = _are_mixed(starts)
        once = world.is_start.astype(float)
        _pass_weight_on(starts, ~is_mixed & ~all_start, parts, once, weight)
        found.append(_MixedBeliefs(starts, np.flatnonzero(is_mixed & ~all_start), once, parts))
    is_mixed = _are_mixed(world)
    _pass_weight_on(world, ~is_mixed, parts, weight, weight)
    is_met = np.logical_or.reduceat((weight > 0)[world.members], world.first_member[:-1])
    return [_MixedBeliefs(world, np.flatnonzero(is_mixed & is_met), weight, parts), *found]


def _are_mixed(world: World) -> Flags:
    """For each observation, whether its members differ in their best moves."""
    best, observation = world.best[world.members], world.observation[world.members]
    differs = (best[1:] != best[:-1]) & (observation[1:] == observation[:-1])
    return np.bincount(observation[1:][differs], minlength=len(world.percept_key)) > 0


def _pass_weight_on(
    world: World, unmixed: Flags, parts: Parts, source: Reals, target: Reals
) -> None:
    """Pass the weight of unmixed beliefs along each best move that leaves several candidates."""
    in_doubt = np.zeros(len(world.successor), np.uint8)
    _mark_doubtful_moves(world, np.flatnonzero(unmixed & (valencies(world) > 1)), parts, in_doubt)
    doubters = np.flatnonzero(in_doubt)
    _share_out(world, doubters[np.argsort(-world.distance[doubters])], in_doubt, source, target)


@kernel
def _mark_doubtful_moves(world: World, observations: Offsets, parts: Parts, in_doubt: Grid) -> None:
    """Mark the best moves after which more than one candidate is left."""
    for observation in observations:
        low, high = world.first_member[observation], world.first_member[observation + 1]
        members = world.members[low:high]
        for move in range(8):
            if world.best[members[0]] >> move & 1:
                count = split(world, members, move, parts)
                for origin in parts.origin[: parts.first[count]]:
                    in_doubt[members[origin]] |= 1 << move


@kernel
def _share_out(
    world: World, farthest_first: Offsets, in_doubt: Grid, source: Reals, target: Reals
) -> None:
    for cell in farthest_first:
        for move in range(8):
            if in_doubt[cell] >> move & 1:
                target[world.successor[cell, move]] += source[cell] / count_moves(world.best[cell])


class _Exact(NamedTuple):
    """Room to follow every branch."""

    beliefs: Beliefs
    regret: Reals  # beside each of the beliefs' cells
    done: Flags  # [belief]
    stack: Offsets
    ahead: Reals  # [cell] its regret in the part that holds it; zero between calls


def _exact_regret(mixed: _MixedBeliefs, effort: float) -> float | None:
    """The beliefs' weighted regret, or None if the work or the room runs out."""
    most_cells = int(effort * MOST_CELLS)
    # A small table first: most mazes need no more, and a large one takes long to map.
    for cells in sorted({min(_FIRST_CELLS, most_cells), most_cells}):
        beliefs = cells // 8
        exact = _Exact(
            beliefs=new_beliefs(mixed.world, beliefs, cells),
            regret=np.zeros(cells),
            done=np.zeros(beliefs, np.bool_),
            stack=np.empty(beliefs, np.int64),
            ahead=np.zeros(len(mixed.world.observation)),
        )
        if (total := _sum_exact(mixed, exact, int(effort * EXACT_WORK))) >= 0:
            return total
    return None


@kernel
def _sum_exact(mixed: _MixedBeliefs, exact: _Exact, budget: int) -> float:
    """The weighted regret of the mixed beliefs, or -1 if the work or the room runs out."""
    world, observations, weight, parts = mixed
    total = 0.0
    beliefs = exact.beliefs
    for observation in observations:
        low, high = world.first_member[observation], world.first_member[observation + 1]
        if not has_room(beliefs, high - low):
            return -1.0
        root = intern(beliefs, world.members[low:high])
        budget = _evaluate(world, exact, root, parts, budget)
        if budget < 0:
            return -1.0
        for index in range(beliefs.first[root], beliefs.first[root + 1]):
            if weight[beliefs.cells[index]]:  # Its regret may be infinite.
                total += weight[beliefs.cells[index]] * exact.regret[index]
    return total


@step
def _evaluate(world: World, exact: _Exact, root: int, parts: Parts, budget: int) -> int:
    """Find a belief's regrets, after those of its parts. Returns the work left, or below 0."""
    beliefs, stack = exact.beliefs, exact.stack
    stack[0] = root
    depth = 1
    while depth and budget >= 0:
        check_deadline()
        belief = stack[depth - 1]
        if exact.done[belief]:
            depth -= 1
            continue
        cells = beliefs.cells[beliefs.first[belief] : beliefs.first[belief + 1]]
        moves = optimistic_moves(world, cells)
        moved = len(cells) * count_moves(moves)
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
    """Set a belief's regrets from those of its parts.

    Parts that are not yet done go into `waiting`. Returns their number, so 0 means that it is done.
    """
    beliefs = exact.beliefs
    share = 1 / count_moves(moves)
    count = 0
    low, high = beliefs.first[belief], beliefs.first[belief + 1]
    cells = beliefs.cells[low:high]
    regrets = exact.regret[low:high]
    clear(regrets)
    for move in range(8):
        if not moves >> move & 1:
            continue
        for part in range(split(world, cells, move, parts)):
            child = intern(beliefs, parts.cell[parts.first[part] : parts.first[part + 1]])
            if not exact.done[child]:
                waiting[count] = child
                count += 1
            for index in range(beliefs.first[child], beliefs.first[child + 1]):
                exact.ahead[beliefs.cells[index]] = exact.regret[index]
        for index in range(len(cells)):
            ahead = exact.ahead[world.successor[cells[index], move]]
            regrets[index] += share * (regret(world, cells[index], move) + ahead)
        for cell in cells:
            exact.ahead[world.successor[cell, move]] = 0.0
    return count


class _Walk(NamedTuple):
    cells: Indices  # the stack of beliefs still walking
    ends: Offsets
    weight: Reals  # beside each of the cells
    moved_weight: Reals


def _sampled_regrets(
    mixed: list[_MixedBeliefs], rng: np.random.Generator, effort: float
) -> list[float]:
    """The weighted regret in each of several samples. There are none if one is too much work."""
    parts = mixed[0].parts
    walk = _Walk(*new_stack(parts), *np.empty((2, len(parts.cell))))
    budget = int(effort * SAMPLING_WORK)
    samples: list[float] = []
    spent = 0
    # Every walk that is begun counts, however long: dropping long ones would bias the mean.
    while len(samples) < FEWEST_SAMPLES or (spent < budget // 8 and len(samples) < MOST_SAMPLES):
        allowed = budget // FEWEST_SAMPLES if not samples else budget
        walked = [_walk_every_start(each, walk, rng, allowed) for each in mixed]
        total, work = map(sum, zip(*walked, strict=True))
        if work > allowed:
            return []
        samples.append(total)
        spent += work
    return samples


@kernel
def _walk_every_start(
    mixed: _MixedBeliefs, walk: _Walk, rng: np.random.Generator, budget: int
) -> tuple[float, int]:
    """One sample of the weighted regret, and its work. Starts with one belief walk together."""
    world, observations, weight, parts = mixed
    total = 0.0
    work = 0
    for observation in observations:
        low, high = world.first_member[observation], world.first_member[observation + 1]
        members = world.members[low:high]
        for index, cell in enumerate(members):
            walk.cells[index] = cell
            walk.weight[index] = weight[cell]
        walk.ends[1] = len(members)
        depth = 1
        while depth and work <= budget:
            low, high = walk.ends[depth - 1], walk.ends[depth]
            cells, weights = walk.cells[low:high], walk.weight[low:high]
            move = _pick(optimistic_moves(world, cells), rng.random())
            for index in range(len(cells)):
                if weights[index]:  # Its regret may be infinite.
                    total += weights[index] * regret(world, cells[index], move)
            count = split(world, cells, move, parts)
            for index in range(parts.first[count]):
                walk.moved_weight[index] = weights[parts.origin[index]]
            for index in range(parts.first[count]):
                weights[index] = walk.moved_weight[index]
            depth = stack_parts(parts, count, walk.cells, walk.ends, depth)
            work += high - low
    return total, work


@step
def _pick(moves: int, draw: float) -> int:
    """One of the moves, uniformly, for a draw from [0, 1)."""
    to_skip = int(draw * count_moves(moves))
    move = -1
    while to_skip >= 0:
        move += 1
        to_skip -= moves >> move & 1
    return move
