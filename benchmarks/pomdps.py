"""Seeded families of POMDPs, of the kinds on which solvers are usually compared."""

from functools import reduce
from itertools import product

import numpy as np

from mass.pomdp.model import Distributions, entry_rows, sparse_rows
from mass.pomdp.named import POMDPModel, model_of
from mass.pomdp.tables import Tables

_COMPASS = ((-1, 0), (0, 1), (1, 0), (0, -1))


def office(corridors: int, length: int, seed: int) -> POMDPModel:
    """A lost robot in joined corridors with side rooms, which must declare that it is at the goal.

    It goes forward, turns left or right, or declares. It senses walls ahead and on either side.
    """
    rng = np.random.default_rng(seed)
    halls = [(4 * row, column) for row in range(corridors) for column in range(length)]
    links = [(row, column) for row in range(4 * corridors - 4) for column in (0, length - 1)]
    rooms = [
        (row + int(rng.choice((-1, 1))), column)
        for row, column in halls
        if column % 2 and column < length - 2 and rng.random() < 0.6
    ]
    cells = sorted({*halls, *links, *rooms})
    goal = cells.index(rooms[rng.integers(len(rooms))])
    beside = _neighbours(cells)
    done = 4 * len(cells)
    moves, shown = np.zeros((done + 1, 4, done + 1)), np.zeros((done + 1, 4, 8))
    reward = np.zeros((done + 1, 4))
    for state, (cell, heading) in enumerate(product(range(len(cells)), range(4))):
        left, right = (4 * cell + (heading + turn) % 4 for turn in (-1, 1))
        for action, intended in enumerate((4 * beside[cell, heading] + heading, left, right)):
            np.add.at(
                moves[state, action], [intended, state, left, right], (0.85, 0.11, 0.02, 0.02)
            )
        moves[state, 3, done] = 1
        reward[state, 3] = 1 if cell == goal else -1
        walls = beside[cell, (heading + np.array([-1, 0, 1])) % 4] == cell
        shown[state] = reduce(np.kron, [(0.1, 0.9) if wall else (0.9, 0.1) for wall in walls])
    moves[done, :, done] = shown[done, :, 0] = 1
    return _model("office", moves, shown, reward, np.arange(done + 1) < done, 0.98)


def maintenance(parts: int, grades: int, discount: float, seed: int) -> POMDPModel:
    """A machine whose parts wear unseen, and which is run, inspected or overhauled.

    Running shows whether the product is good, and so does an inspection, more surely.
    """
    rng = np.random.default_rng(seed)
    wear = []
    for rate in rng.uniform(0.02, 0.08, parts):
        part = (1 - rate) * np.eye(grades) + rate * np.eye(grades, k=1)
        part[-1, -1] = 1
        wear.append(part)
    quality = reduce(np.kron, [np.linspace(1, rng.uniform(0.2, 0.5), grades) for _ in wear])
    same = np.eye(len(quality))
    moves = np.stack([reduce(np.kron, wear), same, same[[0] * len(same)]], axis=1)
    good = np.column_stack([0.2 + 0.6 * quality, 0.02 + 0.96 * quality**2, np.ones(len(same))])
    reward = np.column_stack([quality, np.full((len(same), 2), (-0.1, -1.0 * parts))])
    shown = np.stack([good, 1 - good], axis=2)
    return _model("maintenance", moves, shown, reward, same[0], discount)


def pursuit(height: int, width: int, seed: int) -> POMDPModel:
    """A hunter among pillars, who knows its own cell and sees its fleeing prey only on meeting it.

    It moves or tags. A move costs 1, and a tag wins 10 and ends the trial, or loses 10.
    """
    rng = np.random.default_rng(seed)
    grid = product(range(height), range(width))
    cells = [cell for cell in grid if not (cell[0] % 2 and cell[1] % 2 and rng.random() < 0.6)]
    count, beside, places = len(cells), _neighbours(cells), np.array(cells)
    done = count**2
    moves, shown = np.zeros((done + 1, 5, done + 1)), np.zeros((done + 1, 5, count + 1))
    reward = np.zeros((done + 1, 5))
    for state, (hunter, prey) in enumerate(product(range(count), repeat=2)):
        options = np.append(beside[prey], prey)
        distance = np.abs(places[options] - places[hunter]).sum(axis=1)
        flights = options[distance >= distance[-1]]
        for action, there in enumerate([*beside[hunter], hunter]):
            np.add.at(moves[state, action], there * count + flights, 1 / len(flights))
        reward[state] = -1, -1, -1, -1, 10 if hunter == prey else -10
        shown[state, :, count if hunter == prey else hunter] = 1
        if hunter == prey:
            moves[state, 4] = np.arange(done + 1) == done
    moves[done, :, done] = shown[done, :, 0] = 1
    return _model("pursuit", moves, shown, reward, np.arange(done + 1) < done, 0.95)


def dense(states: int, actions: int, observations: int, seed: int) -> POMDPModel:
    """Random tables, in which anything can follow anything but a few outcomes are much likelier."""
    rng = np.random.default_rng(seed)
    moves = 0.99 * rng.dirichlet(np.full(states, 2 / states), (states, actions)) + 0.01 / states
    shown = rng.dirichlet(np.full(observations, 0.5), (states, 1)).repeat(actions, axis=1)
    return _model("dense", moves, shown, rng.normal(size=(states, actions)), np.ones(states), 0.95)


def _neighbours(cells: list[tuple[int, int]]) -> np.ndarray:
    """[cell, heading] the next cell, or the same one at a wall."""
    number = {cell: index for index, cell in enumerate(cells)}
    return np.array(
        [
            [number.get((row + down, column + across), index) for down, across in _COMPASS]
            for (row, column), index in number.items()
        ]
    )


def _model(
    name: str,
    moves: np.ndarray,
    shown: np.ndarray,
    reward: np.ndarray,
    start: np.ndarray,
    discount: float,
) -> POMDPModel:
    """From full tables by state and action, and the weight of each state as a start."""
    transitions = _rows(moves)
    paid = reward.ravel()[entry_rows(transitions)]
    tables = Tables(transitions, _rows(shown), paid, start / start.sum())
    return model_of(name, tables, discount, [[*map(str, range(size))] for size in shown.shape])


def _rows(table: np.ndarray) -> Distributions:
    flat = table.reshape(-1, table.shape[-1])
    rows, outcomes = np.nonzero(flat)
    return sparse_rows(rows, outcomes, flat[rows, outcomes], len(flat))
