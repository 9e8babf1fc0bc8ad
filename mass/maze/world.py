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
from mass.maze.sensors import BEYOND, Sight, sight_of
from mass.records import Indices, Offsets

UNREACHABLE: Final = 2**31 - 1
_BITS_A_PLACE: Final = 3
_PLACES_A_KEY: Final = 12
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
    percept: Offsets  # [state] a key that depends on what is seen; `views` spells it out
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
    # No cell that is left has a move to one of these, so they can be walled up.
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


def max_steps(world: World) -> int:
    return int(world.distance[: len(world.successor)].max())


def total_distance(world: World) -> int:
    """The steps to food, summed over the empty cells."""
    return int(world.distance[: len(world.successor)].sum(dtype=np.int64))


def _build(maze: Maze, cells: Grid) -> World:
    barred = barriers(cells.shape, maze.toroidal, maze.partitions)
    sight = sight_of(maze.sensor, maze.moves, maze.toroidal)
    return build_world(
        cells, maze.cells.copy() if maze.sensor else cells, barred, maze.moves, sight
    )


@allocating_kernel
def build_world(cells: Grid, seen: Grid, barred: Grid, moves: int, sight: Sight) -> World:
    """`seen` is the grid that the sensor looks at, where that is not `cells`."""
    number, position, empty = _number_cells(cells)
    successor = _successors(cells, barred, moves, number, empty)
    state, percept = _perceive(seen, barred, sight, position, empty)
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
def _successors(cells: Grid, barred: Grid, moves: int, number: Indices, empty: int) -> Indices:
    rows, columns = cells.shape
    successor, stride = np.empty((empty, moves), np.int32), 8 // moves
    for row in range(rows):
        for column in range(columns):
            if cells[row, column] != EMPTY:
                continue
            cell = number[row * columns + column]
            for move in range(moves):
                kind, index = look(cells, barred, row, column, move * stride)
                successor[cell, move] = cell if WALL <= kind <= SECOND_WALL else number[index]
    return successor


@allocating_step
def _perceive(
    cells: Grid, barred: Grid, sight: Sight, position: Indices, empty: int
) -> tuple[Indices, Offsets]:
    """The state of each empty cell, and a key for each state.

    A wide percept does not fit in one key, so the states are split by a few places at a time.
    """
    state, keys, places = (
        np.zeros(len(position), np.int32),
        np.empty(empty, np.int64),
        len(sight.places),
    )
    for first in range(0, max(places, 1), _PLACES_A_KEY):
        for cell in range(empty):
            row, column = divmod(position[cell], cells.shape[1])
            key = np.int64(state[cell])
            for place in range(min(first + _PLACES_A_KEY, places) - 1, first - 1, -1):
                key = key << _BITS_A_PLACE | see(cells, barred, sight, row, column, place)
            keys[cell] = key
        percept = _number_states(keys, _MOST_PERCEPTS if places <= 8 else empty, state)
    return state, percept


@step
def see(cells: Grid, barred: Grid, sight: Sight, row: int, column: int, place: int) -> int:
    """The kind that one place of a percept shows. Only the nearest ring is hidden by partitions."""
    rows, columns = cells.shape
    if sight.places[place, 2] != BEYOND:
        kind = look(cells, barred, row, column, sight.places[place, 2])[0]
    else:
        row, column = row + sight.places[place, 0], column + sight.places[place, 1]
        inside = sight.toroidal or (0 <= row < rows and 0 <= column < columns)
        kind = int(cells[row % rows, column % columns]) if inside else WALL
    return EMPTY if sight.walls_only and kind >= FOOD else kind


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
def _number_states(seen: Offsets, most: int, state: Indices) -> Offsets:
    """Set the state of each empty cell, through a hash table, and give each state's key."""
    most, size = min(len(seen), most), 16
    while size < 2 * most:
        size *= 2
    slots = np.zeros(size, np.int32)  # a state plus one
    percept, states = np.empty(most, np.int64), 0
    for cell in range(len(seen)):
        slot = (seen[cell] % 2147483647) * 2654435761 >> 20 & size - 1
        while slots[slot] and percept[slots[slot] - 1] != seen[cell]:
            slot = slot + 1 & size - 1
        if not slots[slot]:
            percept[states] = seen[cell]
            states += 1
            slots[slot] = states
        state[cell] = slots[slot] - 1
    return percept[:states]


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
