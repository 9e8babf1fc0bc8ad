"""A maze as the arrays that every measure reads."""

from typing import Final, NamedTuple

import numpy as np
from numpy.typing import NDArray

from mass.compiled import allocating_kernel, allocating_step, step
from mass.errors import MazeError
from mass.maze.barriers import barriers
from mass.maze.cells import (
    COLUMN_STEP,
    EMPTY,
    ENEMY,
    FOOD,
    ROW_STEP,
    SECOND_WALL,
    SYMBOLS,
    WALL,
    Cell,
    Grid,
)
from mass.maze.maze import Maze

Indices = NDArray[np.int32]
Offsets = NDArray[np.int64]

UNREACHABLE: Final = 2**31 - 1
_BITS_A_NEIGHBOUR: Final = 3
_MOST_PERCEPTS: Final = len(SYMBOLS) ** 8


class World(NamedTuple):
    """Cells are numbered in reading order: the empty ones, then food and enemies.

    A state is a percept, numbered as first met. Food and enemies end a trial; they count as two
    further states, in that order, and no move leaves them.
    """

    successor: Indices  # [empty cell, move]; a blocked move leads to the cell itself
    state: Indices  # [cell]
    distance: Indices  # [cell] steps to food, or UNREACHABLE
    best: Grid  # [empty cell] a bit for each move that lowers the distance
    position: Indices  # [cell] its index in the flattened grid
    percept: Indices  # [state] the kind of each neighbour, packed, the first move lowest
    members: Indices  # the empty cells, state after state, nearest to food first
    first_member: Offsets  # [state] where its members begin, and one entry to end the last


def world_of(maze: Maze) -> World:
    """The arrays of a maze, whether or not every cell can reach food."""
    return _build(maze, maze.cells.copy())


def solvable_world(maze: Maze, *, reachable_only: bool = False) -> World:
    """The arrays of a maze in which every cell can reach food, or of the part that can."""
    world = world_of(maze)
    empty = len(world.successor)
    cut_off = np.flatnonzero(world.distance[:empty] == UNREACHABLE)
    if not len(cut_off):
        return world
    if len(cut_off) == empty:
        raise MazeError(f"no empty cell can reach food with {maze.moves} moves")
    if not reachable_only:
        raise MazeError(
            f"{len(cut_off):,} of {empty:,} empty cells cannot reach food, the first at "
            f"{locate(maze, world, cut_off[:1])[0]}; --reachable-only goes on without them"
        )
    # No cell that is left could see one of these, so walling them up changes no percept.
    cells = maze.cells.copy()
    cells.flat[world.position[cut_off]] = WALL
    del world
    return _build(maze, cells)


def locate(maze: Maze, world: World, cells: NDArray[np.integer] | slice) -> list[Cell]:
    """The (row, column) of numbered cells."""
    rows, columns = np.divmod(world.position[cells], maze.cells.shape[1])
    return list(zip(rows.tolist(), columns.tolist(), strict=True))


def valencies(world: World) -> Offsets:
    """The number of cells that give each percept."""
    return world.first_member[1:] - world.first_member[:-1]


def total_distance(world: World) -> int:
    """The steps to food, summed over the empty cells."""
    return int(world.distance[: len(world.successor)].sum(dtype=np.int64))


def neighbour_kinds(world: World) -> Grid:
    """[state, move] the kind of cell that is seen there."""
    shifts = _BITS_A_NEIGHBOUR * np.arange(world.successor.shape[1], dtype=np.int32)
    return (world.percept[:, None] >> shifts & 2**_BITS_A_NEIGHBOUR - 1).astype(np.uint8)


def percept_texts(world: World, states: list[int] | slice = slice(None)) -> list[str]:
    """The states' percepts in native symbols, clockwise from north."""
    symbols = np.frombuffer(SYMBOLS.encode(), np.uint8)[neighbour_kinds(world)[states]]
    return [row.tobytes().decode() for row in symbols]


def _build(maze: Maze, cells: Grid) -> World:
    return build_world(cells, barriers(cells.shape, maze.toroidal, maze.partitions), maze.moves)


@allocating_kernel
def build_world(cells: Grid, barred: Grid, moves: int) -> World:
    number, position, empty = _number_cells(cells)
    successor, seen = _look_around(cells, barred, moves, number, empty)
    state, percept = _number_states(seen, len(position))
    distance = np.empty(len(position), np.int32)
    for cell in range(len(position)):
        distance[cell] = UNREACHABLE
        if cell >= empty:
            row, column = divmod(position[cell], cells.shape[1])
            is_enemy = cells[row, column] == ENEMY
            state[cell] = len(percept) + is_enemy
            distance[cell] = UNREACHABLE if is_enemy else 0
    nearest_first = _spread_from_food(successor, distance)
    members, first_member = group_by_state(nearest_first, state, len(percept))
    best = best_moves(successor, distance)
    return World(successor, state, distance, best, position, percept, members, first_member)


@allocating_step
def _number_cells(cells: Grid) -> tuple[Indices, Indices, int]:
    """The number at each grid position, the position of each number, and how many are empty."""
    empty = ends = 0
    for kind in cells.flat:
        empty += int(kind == EMPTY)
        ends += int(kind >= FOOD)
    number = np.empty(cells.size, np.int32)
    position = np.empty(empty + ends, np.int32)
    next_empty, next_end = 0, empty
    for index, kind in enumerate(cells.flat):
        if kind == EMPTY:
            number[index], position[next_empty] = next_empty, index
            next_empty += 1
        elif kind >= FOOD:
            number[index], position[next_end] = next_end, index
            next_end += 1
    return number, position, empty


@allocating_step
def _look_around(
    cells: Grid, barred: Grid, moves: int, number: Indices, empty: int
) -> tuple[Indices, Indices]:
    """Where each move leads from each empty cell, and the cell's packed percept."""
    rows, columns = cells.shape
    successor = np.empty((empty, moves), np.int32)
    seen = np.empty(empty, np.int32)
    stride = 8 // moves
    for row in range(rows):
        for column in range(columns):
            if cells[row, column] != EMPTY:
                continue
            cell, percept = number[row * columns + column], 0
            for move in range(moves):
                kind, index = look(cells, barred, row, column, move * stride)
                successor[cell, move] = cell if WALL <= kind <= SECOND_WALL else number[index]
                percept |= kind << _BITS_A_NEIGHBOUR * move
            seen[cell] = percept
    return successor, seen


@step
def look(cells: Grid, barred: Grid, row: int, column: int, point: int) -> tuple[int, int]:
    """The kind of cell seen at a compass point, and its index in the flattened grid."""
    rows, columns = cells.shape
    to_row, to_column = (
        wrap(row + ROW_STEP[point], rows),
        wrap(column + COLUMN_STEP[point], columns),
    )
    kind = WALL if barred[row, column] >> point & 1 else int(cells[to_row, to_column])
    return kind, to_row * columns + to_column


@step
def wrap(index: int, length: int) -> int:
    """An index at most one past either end, brought round. Cheaper than a remainder."""
    return length - 1 if index < 0 else 0 if index == length else index


@allocating_step
def _number_states(seen: Indices, cells: int) -> tuple[Indices, Indices]:
    """The state of each empty cell and the percept of each state, through a hash table."""
    most, size = min(len(seen), _MOST_PERCEPTS), 16
    while size < 2 * most:
        size *= 2
    slots = np.zeros(size, np.int32)  # a state plus one
    state, percept = np.empty(cells, np.int32), np.empty(most, np.int32)
    states = 0
    for cell in range(len(seen)):
        slot = int(seen[cell]) * 2654435761 >> 20 & size - 1
        while slots[slot] and percept[slots[slot] - 1] != seen[cell]:
            slot = slot + 1 & size - 1
        if not slots[slot]:
            percept[states] = seen[cell]
            states += 1
            slots[slot] = states
        state[cell] = slots[slot] - 1
    return state, percept[:states]


@allocating_step
def _spread_from_food(successor: Indices, distance: Indices) -> Indices:
    """Fill in the distances breadth first, and give the empty cells, nearest first."""
    empty, moves = successor.shape
    queue = np.empty(empty, np.int32)
    head = tail = 0
    for cell in range(empty):
        for move in range(moves):
            if distance[successor[cell, move]] == 0:
                distance[cell], queue[tail] = 1, cell
                tail += 1
                break
    while head < tail:
        cell = queue[head]
        head += 1
        for move in range(moves):  # Every move between empty cells can be made both ways.
            neighbour = successor[cell, move]
            if neighbour < empty and distance[neighbour] == UNREACHABLE:
                distance[neighbour], queue[tail] = distance[cell] + 1, neighbour
                tail += 1
    for cell in range(empty):
        if distance[cell] == UNREACHABLE:
            queue[tail] = cell
            tail += 1
    return queue


@allocating_step
def group_by_state(cells: Indices, state: Indices, states: int) -> tuple[Indices, Offsets]:
    """A stable counting sort."""
    first = np.zeros(states + 1, np.int64)
    for cell in range(len(cells)):
        first[state[cell]] += 1
    for each in range(states):
        first[each + 1] += first[each]
    members = np.empty(len(cells), np.int32)
    for index in range(len(cells) - 1, -1, -1):
        cell = cells[index]
        first[state[cell]] -= 1
        members[first[state[cell]]] = cell
    return members, first


@allocating_step
def best_moves(successor: Indices, distance: Indices) -> Grid:
    best = np.zeros(len(successor), np.uint8)
    for cell in range(len(successor)):
        for move in range(successor.shape[1]):
            best[cell] |= (distance[successor[cell, move]] < distance[cell]) << move
    return best
