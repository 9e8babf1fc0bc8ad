"""A maze as the arrays that every measure reads."""

from collections.abc import Sequence
from typing import Final, NamedTuple, TypeVar

import numpy as np
from numpy.typing import NDArray

from mass.errors import MazeError
from mass.kernels.arrays import Flags, Indices, Offsets
from mass.kernels.compiling import allocating_kernel, allocating_step, step
from mass.kernels.interpreting import interpreted_if_small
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
    as_cells,
)
from mass.maze.maze import Maze
from mass.maze.sensors import BEYOND, Sight, sight_of

Value = TypeVar("Value", bound=np.generic)

UNREACHABLE: Final = 2**31 - 1
_BITS_A_PLACE: Final = 3
_PLACES_A_KEY: Final = 12
_MOST_PERCEPTS: Final = len(SYMBOLS) ** 8  # of eight places
_HASH_PRIME: Final = 2**31 - 1
_HASH_FACTOR: Final = 2654435761  # Knuth's, for multiplicative hashing


class World(NamedTuple):
    """A deterministic maze as arrays. Cells are numbered in reading order, the empty ones first.

    An observation is the number of a percept; the papers call it a state. Food and enemies are
    terminal cells. They give two further observations, in that order, and no move leaves them.
    """

    successor: Indices  # [empty cell, move]; a blocked move leads to the cell itself
    observation: Indices  # [cell]
    distance: Indices  # [cell] steps to food, or UNREACHABLE
    best: Grid  # [empty cell] a bit for each move that lowers the distance
    position: Indices  # [cell] its index in the flattened grid
    percept_key: Offsets  # [observation] a code of what is seen; `views` spells it out
    members: Indices  # the empty cells, grouped by observation, nearest to food first
    first_member: Offsets  # [observation] where its members begin, and one entry to end the last
    is_start: Flags  # [empty cell] whether a trial can begin there

    @property
    def size(self) -> int:
        """The number of (empty cell, move) pairs."""
        return self.successor.size


class Rules(NamedTuple):
    """How an agent moves and sees, as kernels take it."""

    barred: Grid  # [row, column] a bit for each direction that a partition or an edge hides
    corner_barred: Grid  # the same for moving, if corners are blocked; else empty
    moves: int
    sight: Sight


def rules_of(
    shape: tuple[int, ...],
    toroidal: bool,
    moves: int,
    sensor: str | None,
    corners: str,
    partitions: Grid | None = None,
) -> Rules:
    corner_barred = np.zeros((0, 0), np.uint8)
    if corners == "blocked":
        corner_barred = barriers(shape, toroidal, partitions, cut_corners=False)
    sight = sight_of(sensor, moves, toroidal)
    return Rules(barriers(shape, toroidal, partitions), corner_barred, moves, sight)


def world_of(maze: Maze) -> World:
    """The arrays of a maze, whether or not every cell can reach food."""
    return _build(maze.cells.copy(), maze)


def solvable_world(maze: Maze, *, reachable_only: bool = False) -> World:
    """The arrays of a maze in which every start can reach food, without the cells that cannot."""
    world = world_of(maze)
    empty = len(world.successor)
    cut_off = np.flatnonzero(world.distance[:empty] == UNREACHABLE)
    if not len(cut_off):
        return world
    if len(cut_off) == empty:
        raise MazeError(f"no empty cell can reach food with {maze.moves} moves")
    if maze.starts and len(stranded := cut_off[world.is_start[cut_off]]):
        raise MazeError(f"the start {locate(maze, world, stranded[:1])[0]} cannot reach food")
    if not (reachable_only or maze.starts):
        raise MazeError(
            f"{len(cut_off):,} of {empty:,} empty cells cannot reach food, the first at "
            f"{locate(maze, world, cut_off[:1])[0]}; --reachable-only goes on without them"
        )
    # No cell that is left has a move to one of these, so they can be walled up.
    cells = maze.cells.copy()
    cells.flat[world.position[cut_off]] = WALL
    del world
    return _build(cells, maze)


def locate(maze: Maze, world: World, cells: NDArray[np.integer] | slice) -> list[Cell]:
    """The (row, column) of numbered cells."""
    rows, columns = np.divmod(world.position[cells], maze.cells.shape[1])
    return list(zip(rows.tolist(), columns.tolist(), strict=True))


def cell_at(maze: Maze, world: World, start: object) -> int:
    """The number of the empty cell at a (row, column)."""
    cells = as_cells(start, "a start")
    empty = len(world.successor)
    if len(cells) != 1:
        raise MazeError(f"a trial has one start, not {len(cells)}")
    (row, column), (rows, columns) = cells[0], maze.cells.shape
    if 0 <= row < rows and 0 <= column < columns:
        cell = int(world.position[:empty].searchsorted(row * columns + column))
        if cell < empty and world.position[cell] == row * columns + column:
            return cell
    raise MazeError(f"the start {(row, column)} is not an empty cell that can reach food")


def valencies(world: World) -> Offsets:
    """The number of cells that give each percept."""
    return world.first_member[1:] - world.first_member[:-1]


def max_steps(world: World) -> int:
    """The greatest distance to food of any empty cell, start or not."""
    return int(world.distance[: len(world.successor)].max())


def stuck_cap(world: World) -> int:
    """The published 1,000 steps, scaled up where food can be more than 20 steps away."""
    return max(1000, 50 * max_steps(world))


def at_starts(world: World, values: NDArray[Value]) -> NDArray[Value]:
    """The starts' entries in an array that has one for each cell."""
    return values[: len(world.is_start)][world.is_start]


def start_count(world: World) -> int:
    return int(np.count_nonzero(world.is_start))


def total_distance(world: World) -> int:
    """The steps to food, summed over the starts."""
    return int(at_starts(world, world.distance).sum(dtype=np.int64))


def among_starts(world: World) -> World:
    """The same world, but each observation's members are only those where a trial can begin."""
    if world.is_start.all():
        return world
    kept = world.is_start[world.members]
    first_member = np.append(0, kept.cumsum())[world.first_member]
    return world._replace(members=world.members[kept], first_member=first_member)


@interpreted_if_small
def _build(cells: Grid, maze: Maze) -> World:
    # Cells that were walled up as unreachable may still be in sight, and must look as they did.
    as_drawn = maze.sensor or maze.corners != "cut"
    rules = rules_of(
        cells.shape, maze.toroidal, maze.moves, maze.sensor, maze.corners, maze.partitions
    )
    world = build_world(cells, maze.cells.copy() if as_drawn else cells, rules)
    return starting_at(world, maze.starts, cells.shape[1])


def starting_at(world: World, starts: Sequence[Cell] | None, columns: int) -> World:
    """The same world, with trials beginning only at these (row, column), if any are given."""
    if not starts:
        return world
    positions = [row * columns + column for row, column in starts]
    return world._replace(is_start=np.isin(world.position[: len(world.successor)], positions))


@allocating_kernel
def build_world(cells: Grid, seen: Grid, rules: Rules) -> World:
    """The world of a grid, with every empty cell a start. The sensor looks at `seen`."""
    number, position, empty = _number_cells(cells)
    successor = _successors(cells, rules, number, empty)
    observation, keys = _perceive(seen, rules.barred, rules.sight, position, empty)
    distance, is_start = np.empty(len(position), np.int32), np.empty(empty, np.bool_)
    for cell in range(len(position)):
        distance[cell] = UNREACHABLE
        if cell < empty:
            is_start[cell] = True
            continue
        row, column = divmod(position[cell], cells.shape[1])
        is_enemy = cells[row, column] == ENEMY
        observation[cell] = len(keys) + 1 if is_enemy else len(keys)
        distance[cell] = UNREACHABLE if is_enemy else 0
    nearest_first = _spread_from_food(successor, distance)
    members, first = _group_by_observation(nearest_first, observation, len(keys))
    best = _best_moves(successor, distance)
    return World(successor, observation, distance, best, position, keys, members, first, is_start)


@allocating_step
def _number_cells(cells: Grid) -> tuple[Indices, Indices, int]:
    """The number at each grid position, the position of each number, and how many are empty."""
    empty = ends = 0
    for kind in cells.flat:
        empty += int(kind == EMPTY)
        ends += int(kind >= FOOD)
    number = np.empty(cells.size, np.int32)
    position = np.empty(empty + ends, np.int32)
    next_empty = 0
    next_end = empty
    for index, kind in enumerate(cells.flat):
        if kind == EMPTY:
            number[index] = next_empty
            position[next_empty] = index
            next_empty += 1
        elif kind >= FOOD:
            number[index] = next_end
            position[next_end] = index
            next_end += 1
    return number, position, empty


@allocating_step
def _successors(cells: Grid, rules: Rules, number: Indices, empty: int) -> Indices:
    rows, columns = cells.shape
    successor = np.empty((empty, rules.moves), np.int32)
    stride = 8 // rules.moves
    for row in range(rows):
        for column in range(columns):
            if cells[row, column] != EMPTY:
                continue
            cell = number[row * columns + column]
            for move in range(rules.moves):
                kind, index = look(cells, rules.barred, row, column, move * stride)
                successor[cell, move] = cell if WALL <= kind <= SECOND_WALL else number[index]
            if len(rules.corner_barred):
                for diagonal in range(1, rules.moves, 2):
                    if _cuts_corner(cells, rules.corner_barred, row, column, diagonal):
                        successor[cell, diagonal] = cell
    return successor


@step
def _cuts_corner(cells: Grid, barred: Grid, row: int, column: int, diagonal: int) -> bool:
    """Whether a diagonal move would pass a wall or the end of a partition."""
    one = look(cells, barred, row, column, diagonal - 1)[0]
    other = look(cells, barred, row, column, (diagonal + 1) & 7)[0]
    by_wall = WALL <= one <= SECOND_WALL or WALL <= other <= SECOND_WALL
    return bool(by_wall or barred[row, column] >> diagonal & 1)


@allocating_step
def _perceive(
    cells: Grid, barred: Grid, sight: Sight, position: Indices, empty: int
) -> tuple[Indices, Offsets]:
    """The observation of each empty cell, and a key for each observation.

    A wide percept does not fit in one key, so cells are split by a few places at a time.
    """
    observation = np.zeros(len(position), np.int32)
    keys = np.empty(empty, np.int64)
    places = len(sight.places)
    for first in range(0, max(places, 1), _PLACES_A_KEY):
        for cell in range(empty):
            row, column = divmod(position[cell], cells.shape[1])
            key = np.int64(observation[cell])
            for place in range(min(first + _PLACES_A_KEY, places) - 1, first - 1, -1):
                key = key << _BITS_A_PLACE | see(cells, barred, sight, row, column, place)
            keys[cell] = key
        percept = _number_observations(keys, _MOST_PERCEPTS if places <= 8 else empty, observation)
    return observation, percept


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
    to_row = wrap(row + ROW_STEP[point], rows)
    to_column = wrap(column + COLUMN_STEP[point], columns)
    kind = WALL if barred[row, column] >> point & 1 else int(cells[to_row, to_column])
    return kind, to_row * columns + to_column


@step
def wrap(index: int, length: int) -> int:
    """An index at most one past either end, wrapped. It is cheaper than a remainder."""
    return length - 1 if index < 0 else 0 if index == length else index


@allocating_step
def _number_observations(seen: Offsets, most: int, observation: Indices) -> Offsets:
    """Give each distinct key a number, and each cell that of its key. Returns the keys in order."""
    most = min(len(seen), most)
    size = 16
    while size < 2 * most:
        size *= 2
    slots = np.zeros(size, np.int32)  # an observation plus one, or 0 if the slot is free
    percept = np.empty(most, np.int64)
    observations = 0
    for cell in range(len(seen)):
        scrambled = (seen[cell] % _HASH_PRIME) * _HASH_FACTOR
        slot = (scrambled >> 20) & (size - 1)
        while slots[slot] and percept[slots[slot] - 1] != seen[cell]:
            slot = (slot + 1) & (size - 1)
        if not slots[slot]:
            percept[observations] = seen[cell]
            observations += 1
            slots[slot] = observations
        observation[cell] = slots[slot] - 1
    return percept[:observations]


@allocating_step
def _spread_from_food(successor: Indices, distance: Indices) -> Indices:
    """Fill in the distances breadth first, and give the empty cells, nearest first."""
    empty, moves = successor.shape
    queue = np.empty(empty, np.int32)
    head = tail = 0
    for cell in range(empty):
        for move in range(moves):
            if distance[successor[cell, move]] == 0:
                distance[cell] = 1
                queue[tail] = cell
                tail += 1
                break
    while head < tail:
        cell = queue[head]
        head += 1
        for move in range(moves):  # Every move between empty cells can be made both ways.
            neighbour = successor[cell, move]
            if neighbour < empty and distance[neighbour] == UNREACHABLE:
                distance[neighbour] = distance[cell] + 1
                queue[tail] = neighbour
                tail += 1
    for cell in range(empty):
        if distance[cell] == UNREACHABLE:
            queue[tail] = cell
            tail += 1
    return queue


@allocating_step
def _group_by_observation(
    cells: Indices, observation: Indices, observations: int
) -> tuple[Indices, Offsets]:
    """The cells sorted by observation, stably, and where each observation's cells begin."""
    first = np.zeros(observations + 1, np.int64)
    for cell in range(len(cells)):
        first[observation[cell]] += 1
    for each in range(observations):
        first[each + 1] += first[each]
    members = np.empty(len(cells), np.int32)
    for index in range(len(cells) - 1, -1, -1):
        cell = cells[index]
        first[observation[cell]] -= 1
        members[first[observation[cell]]] = cell
    return members, first


@allocating_step
def _best_moves(successor: Indices, distance: Indices) -> Grid:
    best = np.zeros(len(successor), np.uint8)
    for cell in range(len(successor)):
        for move in range(successor.shape[1]):
            best[cell] |= (distance[successor[cell, move]] < distance[cell]) << move
    return best
