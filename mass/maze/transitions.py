"""Transition matrices, from cell to cell and from percept to percept."""

import numpy as np
from scipy.sparse import csr_array

from mass.errors import MazeError
from mass.maze.cells import Cell, move_names
from mass.maze.maze import Maze
from mass.maze.world import Indices, World, locate, percept_texts, world_of


def transition_matrix(maze: Maze, by: str, move: int | str | None) -> csr_array:
    world = world_of(maze)
    group = _groups(world, by)
    count = int(group.max()) + 1
    # Food and enemies lead only to themselves, so that every row sums to one.
    ends = np.arange(len(world.successor), len(group), dtype=np.int32)
    successor = np.vstack([world.successor, np.repeat(ends[:, None], maze.moves, axis=1)])
    if move is not None:
        successor = successor[:, [_move_number(move, maze.moves)]]
    moves = successor.shape[1]
    rows = group[:, None] * moves + np.arange(moves)
    matrix = csr_array(
        (np.ones(successor.size), (rows.ravel(), group[successor].ravel())),
        shape=(count * moves, count),
    )
    # Cells are counted first and divided once, so that a certain move is exactly 1.
    matrix.data /= np.repeat(np.bincount(group).repeat(moves), np.diff(matrix.indptr))
    return matrix


def transition_labels(maze: Maze, by: str) -> list[str] | list[Cell]:
    world = world_of(maze)
    count = int(_groups(world, by).max()) + 1
    if by == "cell":
        return locate(maze, world, slice(None))
    return [*percept_texts(world), "food", "enemy"][:count]


def _groups(world: World, by: str) -> Indices:
    if by not in ("percept", "cell"):
        raise MazeError(f"transitions are by 'percept' or by 'cell', not {by!r}")
    return world.state if by == "percept" else np.arange(len(world.state), dtype=np.int32)


def _move_number(move: int | str, moves: int) -> int:
    names = move_names(moves)
    if isinstance(move, str) and move.upper() in names:
        return names.index(move.upper())
    if not isinstance(move, str) and move in range(moves):
        return move
    raise MazeError(f"no move {move!r}: the moves are {', '.join(names)}, or 0 to {moves - 1}")
