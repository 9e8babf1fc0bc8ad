"""The Q-learning kernel beside the same loop in plain Python."""

import random
import time
from collections.abc import Callable, Iterator
from statistics import median

import numpy as np

import mass
from benchmarks.measuring import Result
from mass.defaults import ALPHA, FOOD_REWARD, GAMMA
from mass.maze.world import World, solvable_world
from mass.measures.q_learning import FIRST_VALUE, TRIALS, Protocol, protocol_for, train


def plain_python(world: World, protocol: Protocol, rng: random.Random) -> int:
    """Lists and the standard library, on the same ready-made tables. Gives the steps taken."""
    successor, state = world.successor.tolist(), world.observation.tolist()
    distance, empty, moves = world.distance.tolist(), len(successor), range(len(successor[0]))
    values = [[FIRST_VALUE for _ in moves] for _ in world.percept_key]
    alpha, gamma, steps = protocol.alpha, protocol.gamma, 0
    for trial in range(TRIALS):
        cell = rng.randrange(empty)
        for _ in range(protocol.trial_cap):
            row = values[state[cell]]
            move = row.index(max(row)) if trial % 2 else rng.choices(moves, row)[0]
            cell = successor[cell][move]
            steps += 1
            if cell >= empty:
                row[move] += alpha * (FOOD_REWARD * (distance[cell] == 0) - row[move])
                break
            row[move] += alpha * (gamma * max(values[state[cell]]) - row[move])
    return steps


def _rate(steps_taken: Callable[[], int]) -> float:
    start = time.perf_counter()
    return steps_taken() / (time.perf_counter() - start) / 1e6


def _compare(name: str) -> Iterator[Result]:
    world = solvable_world(mass.load(name))
    protocol = protocol_for(world, ALPHA, GAMMA)
    rng, plain_rng = np.random.default_rng(0), random.Random(0)
    train(world, protocol, rng)
    pairs = [
        (
            _rate(lambda: sum(train(world, protocol, rng).training_steps for _ in range(20))),
            _rate(lambda: plain_python(world, protocol, plain_rng)),
        )
        for _ in range(5)
    ]
    yield Result(name, median(ours for ours, _ in pairs), "M steps/s", at_least=20)
    yield Result("  plain Python", median(plain for _, plain in pairs), "M steps/s")
    yield Result("  ratio", median(ours / plain for ours, plain in pairs), "times", at_least=50)


def run() -> Iterator[Result]:
    for name in ("woods101", "maze10", "e2"):
        yield from _compare(name)
