"""The regret behind φ′, by sampling the walk where its branches are too many."""

from typing import Final, NamedTuple

import numpy as np

from mass.kernels.arrays import Indices, Offsets, Reals
from mass.kernels.compiling import kernel, step
from mass.maze.world import World
from mass.measures.exact_regret import MixedBeliefs
from mass.solvers.exact.moves import (
    Parts,
    count_moves,
    new_stack,
    optimistic_moves,
    regret,
    split,
    stack_parts,
)

SAMPLING_WORK: Final = 400_000_000  # cells moved, at effort 1
FEWEST_SAMPLES, MOST_SAMPLES = 4, 500


class _Walk(NamedTuple):
    cells: Indices  # the stack of beliefs still walking
    ends: Offsets
    weight: Reals  # beside each of the cells
    moved_weight: Reals


def sampled_regrets(
    mixed: list[MixedBeliefs], rng: np.random.Generator, effort: float
) -> list[float]:
    parts = mixed[0].parts
    walk = _Walk(*new_stack(parts), *np.empty((2, len(parts.cell))))
    budget = int(effort * SAMPLING_WORK)
    samples: list[float] = []
    spent = 0
    # Every walk that is begun counts, however long: dropping long ones would bias the mean.
    while len(samples) < FEWEST_SAMPLES or (spent < budget // 8 and len(samples) < MOST_SAMPLES):
        allowed = budget // FEWEST_SAMPLES if not samples else budget
        walked = [_walk_every_start(walk, *each, rng, allowed) for each in mixed]
        total, work = map(sum, zip(*walked, strict=True))
        if work > allowed:
            return []
        samples.append(total)
        spent += work
    return samples


@kernel
def _walk_every_start(
    walk: _Walk,
    world: World,
    mixed: Offsets,
    weight: Reals,
    parts: Parts,
    rng: np.random.Generator,
    budget: int,
) -> tuple[float, int]:
    """One sample of the weighted regret, and its work. Starts with one belief walk together."""
    total, work = 0.0, 0
    for observation in mixed:
        members = world.members[
            world.first_member[observation] : world.first_member[observation + 1]
        ]
        for index, cell in enumerate(members):
            walk.cells[index], walk.weight[index] = cell, weight[cell]
        walk.ends[1], depth = len(members), 1
        while depth and work <= budget:
            low, high = walk.ends[depth - 1], walk.ends[depth]
            move = _pick(optimistic_moves(world, walk.cells, low, high), rng.random())
            for index in range(low, high):
                if walk.weight[index]:  # Its regret may be infinite.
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
