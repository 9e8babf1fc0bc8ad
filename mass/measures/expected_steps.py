"""φ′, the alias-expected steps to food.

The agent knows the map but not which start it has. It picks uniformly among the best moves of its
nearest candidates. It keeps no list of candidates until it moves from a *mixed* belief, one whose
cells differ in their best moves, and up to then it wastes no step. So

    φ′ = φ + Σ weight(cell) × regret(cell) / starts

over the cells of mixed beliefs, where the weight is the expected number of starts whose first mixed
belief is met at that cell, and the regret is the expected waste from there on.
"""

from typing import NamedTuple

import numpy as np

from mass.kernels.arrays import Flags, Offsets, Reals
from mass.kernels.compiling import kernel
from mass.kernels.interpreting import interpreted_if_small
from mass.maze.cells import Grid
from mass.maze.world import World, among_starts, start_count, total_distance, valencies
from mass.measures.regret import MixedBeliefs, exact_regret, sampled_regrets
from mass.solvers.exact.moves import Parts, count_moves, new_parts, split


class Expected(NamedTuple):
    mean: float
    error: float  # the standard error, 0 when exact
    samples: int  # walks from every start, 0 when exact
    reached: float  # mean steps that some agent is known to reach: the best sample's, if sampled


def expected_steps(world: World, rng: np.random.Generator, effort: float = 1) -> Expected | None:
    """φ′: exact if the work allows, else sampled, and None if even a few samples are too many.

    It is infinite if the walk can meet an enemy that the sensor hides.
    """
    if (exact := _exact_steps(world, effort)) is not None:
        return Expected(exact, 0.0, 0, exact)
    samples = sampled_regrets(_mixed_beliefs(world), rng, effort)
    if not samples:
        return None
    if np.inf in samples:
        return Expected(np.inf, 0.0, 0, np.inf)
    starts, shortest = start_count(world), total_distance(world)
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
        if (regret := exact_regret(mixed, effort)) is None:
            return None
        total += regret
    # Rounding undoes the order of summing, so that a mirrored maze gives the same digits.
    return (total_distance(world) + float(f"{total:.12g}")) / start_count(world)


def _mixed_beliefs(world: World) -> list[MixedBeliefs]:
    """The mixed beliefs with their weights, in up to two groups.

    The first has all the cells of each observation. With chosen starts, the second has only those.
    """
    starts, parts = among_starts(world), new_parts(world, int(valencies(world).max()))
    all_start = valencies(starts) == valencies(world)
    weight, found = all_start[world.observation[: len(world.successor)]].astype(float), []
    if starts is not world:
        is_mixed, once = _are_mixed(starts), world.is_start.astype(float)
        _pass_weight_on(starts, ~is_mixed & ~all_start, parts, once, weight)
        found.append(MixedBeliefs(starts, np.flatnonzero(is_mixed & ~all_start), once, parts))
    is_mixed = _are_mixed(world)
    _pass_weight_on(world, ~is_mixed, parts, weight, weight)
    is_met = np.logical_or.reduceat((weight > 0)[world.members], world.first_member[:-1])
    return [MixedBeliefs(world, np.flatnonzero(is_mixed & is_met), weight, parts), *found]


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
        for move in range(8):
            if world.best[world.members[low]] >> move & 1:
                count = split(world, world.members, low, high, move, parts)
                for origin in parts.origin[: parts.first[count]]:
                    in_doubt[world.members[origin]] |= 1 << move


@kernel
def _share_out(
    world: World, farthest_first: Offsets, in_doubt: Grid, source: Reals, target: Reals
) -> None:
    for cell in farthest_first:
        for move in range(8):
            if in_doubt[cell] >> move & 1:
                target[world.successor[cell, move]] += source[cell] / count_moves(world.best[cell])
