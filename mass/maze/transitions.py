"""Transition matrices, from cell to cell and from percept to percept."""

import numpy as np
from scipy.sparse import csr_array, eye_array, kron

from mass.errors import MazeError
from mass.kernels.arrays import Indices
from mass.maze.cells import Cell, headings_of, move_names
from mass.maze.maze import Maze
from mass.maze.noise import Noise, misreadings, slips_of
from mass.maze.world import World, locate, world_of


def transition_matrix(maze: Maze, by: str, move: int | str | None, noise: Noise) -> csr_array:
    world = world_of(maze)
    group = _groups(world, by)
    count = int(group.max()) + 1
    # Food and enemies lead only to themselves, so that every row sums to one.
    ends = np.arange(len(world.successor), len(group), dtype=np.int32)
    successor = np.vstack([world.successor, np.repeat(ends[:, None], maze.moves, axis=1)])
    moves = maze.moves
    rows = group[:, None] * moves + np.arange(moves)
    matrix = csr_array(
        (np.ones(successor.size), (rows.ravel(), group[successor].ravel())),
        shape=(count * moves, count),
    )
    # Cells are counted first and divided once, so that a certain move is exactly 1.
    matrix.data /= np.repeat(np.bincount(group).repeat(moves), np.diff(matrix.indptr))
    if noise.effector_noise:
        slips = csr_array(slips_of(noise, moves, headings_of(moves)).probability)
        matrix = csr_array(kron(eye_array(count), slips) @ matrix)
    if noise.detector_noise and by == "percept":
        matrix = csr_array(matrix @ _perceived(maze, world, noise.detector_noise, count))
    return matrix if move is None else csr_array(matrix[_move_number(move, moves) :: moves])


def _perceived(maze: Maze, world: World, noise: float, count: int) -> csr_array:
    """The chance of each perceived percept, given the true one. Terminal ones are never misread."""
    states = len(world.percept_key)
    _, chances = misreadings(maze, world, noise, count * maze.moves)
    perceived = np.eye(count, chances.shape[1] + count - states)
    perceived[:states] = np.insert(chances, [states] * (count - states), 0, axis=1)
    return csr_array(perceived)


def transition_labels(maze: Maze, by: str, detector_noise: float) -> list[str] | list[Cell]:
    world = world_of(maze)
    count = int(_groups(world, by).max()) + 1
    if by == "cell":
        return locate(maze, world, slice(None))
    states = len(world.percept_key)
    texts, _ = misreadings(maze, world, detector_noise, count)
    return [*texts[:states], *["food", "enemy"][: count - states], *texts[states:]]


def _groups(world: World, by: str) -> Indices:
    """For each cell, the column of the matrix that stands for it."""
    if by not in ("percept", "cell"):
        raise MazeError(f"transitions are by 'percept' or by 'cell', not {by!r}")
    if by == "percept":
        return world.observation
    return np.arange(len(world.observation), dtype=np.int32)


def _move_number(move: int | str, moves: int) -> int:
    names = move_names(moves)
    if isinstance(move, str) and move.upper() in names:
        return names.index(move.upper())
    if not isinstance(move, str) and move in range(moves):
        return move
    raise MazeError(f"no move {move!r}: the moves are {', '.join(names)}, or 0 to {moves - 1}")
