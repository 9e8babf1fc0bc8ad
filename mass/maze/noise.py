"""Effector noise, which replaces a move, and detector noise, which changes what is seen.

Detector noise makes each attribute of a percept show another of the kinds that the sensor can show
in that maze.

P(shown | true) = (noise / (symbols − 1)) ^ errors × (1 − noise) ^ (attributes − errors)
"""

from collections.abc import Sequence
from typing import Final, NamedTuple

import numpy as np
from numpy.typing import NDArray

from mass.errors import MazeError
from mass.kernels.arrays import Indices, Reals
from mass.maze.maze import Maze
from mass.maze.views import as_text, kinds_shown, observation_views
from mass.maze.world import World

_MOST_CHANCES: Final = 10_000_000

Integers = NDArray[np.integer]


class Noise(NamedTuple):
    effector_noise: float = 0.0
    detector_noise: float = 0.0
    slip: str = "any"  # where effector noise sends a move

    @property
    def is_present(self) -> bool:
        return bool(self.effector_noise or self.detector_noise)


NO_NOISE: Final = Noise()


class Slips(NamedTuple):
    """Effector noise as tables."""

    noise: float  # the chance that an action is replaced
    to: Indices  # [action chosen, alternative] its replacements, which are equally likely
    probability: Reals  # [action chosen, action made]


def slips_of(noise: Noise, actions: int, headings: Sequence[int] = ()) -> Slips:
    """The tables of effector noise. Sideways slips need `headings`, each action's compass point."""
    chance = noise.effector_noise
    can_replace = np.ones((actions, actions), bool)
    if chance and noise.slip == "sideways":
        can_replace = np.subtract.outer(headings, headings) % 4 == 2
        if not can_replace.any():
            raise MazeError("no move is at right angles to another, so none can slip sideways")
    to = np.nonzero(can_replace)[1].astype(np.int32).reshape(actions, -1)
    return Slips(chance, to, can_replace * (chance / to.shape[1]) + (1 - chance) * np.eye(actions))


def misreadings(
    maze: Maze, world: World, noise: float, rows: int
) -> tuple[list[str], NDArray[np.float64]]:
    """Every percept that noise can show, the true ones first, and P(shown | true) as a matrix.

    `rows` is how many rows of such chances the caller will hold, to check them against the limit.
    """
    true = observation_views(maze, world)
    kinds = np.array(kinds_shown(maze), np.uint8)
    if not noise:
        return as_text(true), np.zeros((0, 0))
    places = true.shape[1]
    if rows * len(kinds) ** places > _MOST_CHANCES:
        raise MazeError(
            f"detector noise gives {len(kinds)}^{places} percepts here, and the limit is "
            f"{_MOST_CHANCES:,} probabilities; a narrower --sensor gives fewer"
        )
    weights = len(kinds) ** np.arange(places)
    own = np.searchsorted(kinds, true) @ weights
    codes = np.append(own, np.setdiff1d(np.arange(len(kinds) ** places), own))
    seen = kinds[codes[:, None] // weights % len(kinds)]
    return as_text(seen), chances_shown(true, seen, noise, len(kinds))


def chance_by_errors(noise: float, symbols: int, attributes: int) -> Reals:
    """[errors] the chance of being shown one given percept that is wrong in so many attributes.

    >>> chance_by_errors(0.5, 3, 2).tolist()
    [0.25, 0.125, 0.0625]
    """
    errors = np.arange(attributes + 1)
    each_other = noise / max(symbols - 1, 1)
    return np.asarray(each_other**errors * (1 - noise) ** (attributes - errors))


def chances_shown(true: Integers, shown: Integers, noise: float, symbols: int) -> Reals:
    """[true percept, shown percept] the chance. Both are given as rows of attributes."""
    attributes = true.shape[1]
    errors = np.zeros((len(true), len(shown)), np.int64)
    for attribute in range(attributes):
        errors += true[:, None, attribute] != shown[:, attribute]
    return chance_by_errors(noise, symbols, attributes)[errors]
