"""φ^Q, the mean steps to food of a tabular Q-learner that knows only its percept.

    Q(s, a) ← Q(s, a) + α (reward + γ max Q(s′, ·) − Q(s, a))

Trials alternate between roulette-wheel and greedy choice, and both learn. The frozen table is then
walked greedily from every start. This loop is apart from the learners' shared one because it
reads the `World` directly, with no percepts to recognise, and stops on a work budget.
"""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Final, NamedTuple

import numpy as np

from mass.defaults import FOOD_REWARD
from mass.errors import MazeError
from mass.kernels.arrays import Indices, Offsets, Reals
from mass.kernels.compiling import kernel, step
from mass.maze.world import World, at_starts, stuck_cap
from mass.measures.memoryless import steps_under
from mass.utils.seeding import Use, stream

TRIALS: Final = 20_000
FIRST_VALUE: Final = 1.0
TRAINING_STEPS: Final = 10_000_000  # a run, at effort 1
# Values that no reward reaches shrink for ever. This floor keeps them from underflowing, which
# would slow the arithmetic and leave the roulette wheel empty.
_LEAST_VALUE: Final = 1e-290


@dataclass(frozen=True)
class Protocol:
    alpha: float
    gamma: float
    trial_cap: int  # the steps at which a training trial is cut
    stuck_cap: int  # the steps that a walk which never arrives counts as
    step_budget: int  # no training trial begins after this many steps


class Run(NamedTuple):
    values: Reals  # [observation, move]
    steps: Indices  # [empty cell] under the frozen table; the cap where stuck
    trials: int
    training_steps: int


def protocol_for(world: World, alpha: float, gamma: float, effort: float = 1) -> Protocol:
    cap = stuck_cap(world)
    return Protocol(alpha, gamma, cap // 10, cap, int(effort * TRAINING_STEPS))


def seeded_runs(world: World, protocol: Protocol, seed: int, runs: Iterable[int]) -> Iterator[Run]:
    return (train(world, protocol, stream(seed, Use.Q_LEARNING, run)) for run in runs)


def median_run(world: World, protocol: Protocol, seed: int, runs: int) -> Run:
    """The run behind φ^Q; of an even number, the better of the middle two."""
    if runs < 1:
        raise MazeError("this map needs at least one Q-learning run")
    totals = [
        at_starts(world, run.steps).sum() for run in seeded_runs(world, protocol, seed, range(runs))
    ]
    middle = int(np.argsort(totals, kind="stable")[(runs - 1) // 2])
    # It is run again, since keeping every run would take too much memory.
    return next(seeded_runs(world, protocol, seed, [middle]))


def train(world: World, protocol: Protocol, rng: np.random.Generator) -> Run:
    observations = len(world.percept_key)
    moves = world.successor.shape[1]
    # Always eight wide, so that the loops unroll. A move worth zero is never chosen.
    values = np.zeros((observations, 8))
    values[:, :moves] = FIRST_VALUE
    # What arriving at each observation is worth, with food and enemies last, and its greedy move.
    worth = np.append(np.full(observations, protocol.gamma * FIRST_VALUE), [FOOD_REWARD, 0.0])
    greedy = np.zeros(observations, np.int32)
    learner = _Learner(values, worth, greedy, float(protocol.alpha), float(protocol.gamma))
    limits = protocol.trial_cap, protocol.step_budget
    trials, taken = _run_trials(world, np.flatnonzero(world.is_start), learner, *limits, rng)
    return Run(values[:, :moves], steps_under(world, greedy, protocol.stuck_cap), trials, taken)


class _Learner(NamedTuple):
    values: Reals
    worth: Reals
    greedy: Indices
    alpha: float
    gamma: float


@kernel
def _run_trials(
    world: World,
    starts: Offsets,
    learner: _Learner,
    cap: int,
    budget: int,
    rng: np.random.Generator,
) -> tuple[int, int]:
    empty = len(world.successor)
    trial = taken = 0
    while trial < TRIALS and taken < budget:
        cell = starts[int(rng.random() * len(starts))]
        observation = world.observation[cell]
        for _ in range(cap):
            if trial % 2:
                move = learner.greedy[observation]
            else:
                move = _roulette(learner, observation, rng.random())
            cell = world.successor[cell, move]
            _update(learner, observation, move, learner.worth[world.observation[cell]])
            observation = world.observation[cell]
            taken += 1
            if cell >= empty:
                break
        trial += 1
    return trial, taken


@step
def _roulette(learner: _Learner, observation: int, draw: float) -> int:
    """A move with probability in proportion to its value, for a draw from [0, 1)."""
    total = 0.0
    for move in range(8):
        total += learner.values[observation, move]
    mark = draw * total
    passed = 0.0
    chosen = 0
    for move in range(7):
        passed += learner.values[observation, move]
        chosen += passed < mark
    return chosen


@step
def _update(learner: _Learner, observation: int, move: int, target: float) -> None:
    value = learner.values[observation, move]
    learner.values[observation, move] = max(value + learner.alpha * (target - value), _LEAST_VALUE)
    best = 0
    highest = learner.values[observation, 0]
    for other in range(1, 8):
        if learner.values[observation, other] > highest:
            best = other
            highest = learner.values[observation, other]
    learner.greedy[observation] = best
    learner.worth[observation] = learner.gamma * highest
