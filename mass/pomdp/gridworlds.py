"""Three of Kozlowski and Unold's environments. Only the goal pays.

Each is laid out in rows and columns from the top left, as a maze is, for naming its `starts`.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from itertools import product
from typing import Final

import numpy as np

from mass.defaults import FOOD_REWARD
from mass.errors import MazeError, check_range
from mass.maze.cells import COLUMN_STEP, ROW_STEP, Cell, as_cells
from mass.pomdp.model import POMDP, Percept, Spaces, deterministic_pomdp, with_starts

_NORTH, _EAST, _SOUTH, _WEST = 0, 2, 4, 6  # compass points
_PASSAGES: Final = ({0, 1}, {1, 2}, {0, 3}, {2, 5}, {5, 8}, {7, 8}, {4, 7}, {6, 7})


@dataclass(frozen=True)
class Gridworld:
    spaces: Spaces
    pomdp: POMDP
    cells: Sequence[Cell]  # [state]
    headings: Sequence[int]  # [action] its compass point
    trials: int
    step_cap: int
    tested_on: POMDP | None = None  # for knowledge, if not its own model
    reliable_only: bool = True

    def starting_at(self, starts: object) -> "Gridworld":
        """With trials beginning in these cells."""
        states = self.states_at(starts)
        spaces = replace(self.spaces, starts_anywhere=len(states) == self.pomdp.nonterminal)
        return replace(self, spaces=spaces, pomdp=with_starts(self.pomdp, states))

    def states_at(self, starts: object) -> list[int]:
        """The states, in order, at one (row, column) or several."""
        chosen = set(as_cells(starts, "a start"))
        state = {cell: number for number, cell in enumerate(self.cells[:-1])}
        if outside := chosen - state.keys():
            raise MazeError(f"the start {min(outside)} is not an empty cell")
        return sorted(state[cell] for cell in chosen)


def corridor(size: int = 20) -> Gridworld:
    """Cells in a row, seen by number, with the goal at the right end."""
    check_range(2, 10_000, size=size)
    cells = [(0, x) for x in range(size)]
    headings = (_WEST, _EAST)
    pomdp = _pomdp(cells, headings, lambda cell, to: True, lambda cell: cell[1:], FOOD_REWARD)
    spaces = Spaces(("left", "right"), [range(size - 1)], size)
    return Gridworld(spaces, pomdp, cells, headings, 300, 10 * size)


def grid(size: int = 20, misplaced_wall: bool = False) -> Gridworld:
    """A square of cells, seen as (x, y) from the bottom left, with the goal at the top right.

    With the misplaced wall, nothing moves onto x or y = 0, though knowledge asks for it.
    """
    check_range(2, 200, size=size)
    cells = [(size - 1 - y, x) for x, y in product(range(size), repeat=2)]
    headings = _WEST, _EAST, _NORTH, _SOUTH

    def percept(cell: Cell) -> Percept:
        return cell[1], size - 1 - cell[0]

    def keeps_off_zero(cell: Cell, to: Cell) -> bool:
        return all(new or not old for old, new in zip(percept(cell), percept(to), strict=True))

    right = _pomdp(cells, headings, lambda cell, to: True, percept, FOOD_REWARD)
    pomdp = (
        _pomdp(cells, headings, keeps_off_zero, percept, FOOD_REWARD) if misplaced_wall else right
    )
    spaces = Spaces(("left", "right", "up", "down"), [range(size)] * 2, size)
    return Gridworld(spaces, pomdp, cells, headings, 250, size * 25 // 2, right)


def simple_maze(count_unreliable: bool = False) -> Gridworld:
    """Gérard and Sigaud's nine cells, numbered by rows; a percept has 1 for each side's wall."""
    cells = [divmod(number, 3) for number in (3, 0, 1, 2, 4, 5, 7, 8, 6)]  # from start to goal
    headings = _NORTH, _EAST, _SOUTH, _WEST

    def is_passage(cell: Cell, to: Cell) -> bool:
        return to in cells and {3 * row + column for row, column in (cell, to)} in _PASSAGES

    def percept(cell: Cell) -> Percept:
        return tuple(int(not is_passage(cell, _beside(cell, heading))) for heading in headings)

    pomdp = with_starts(_pomdp(cells, headings, is_passage, percept, 1.0), [0])
    spaces = Spaces("NESW", [range(2)] * 4, 2, alphabet="01")
    return Gridworld(spaces, pomdp, cells, headings, 250, 1000, None, not count_unreliable)


def _beside(cell: Cell, heading: int) -> Cell:
    return cell[0] + ROW_STEP[heading], cell[1] + COLUMN_STEP[heading]


def _pomdp(
    cells: Sequence[Cell],
    headings: Sequence[int],
    is_open: Callable[[Cell, Cell], bool],
    percept: Callable[[Cell], Percept],
    reward: float,
) -> POMDP:
    """The last cell is the goal. A move that is not open, or leaves the cells, stays in place."""
    state = {cell: number for number, cell in enumerate(cells)}

    def move(cell: Cell, heading: int) -> int:
        to = _beside(cell, heading)
        return state[to if to in state and is_open(cell, to) else cell]

    successor = np.array([[move(cell, each) for each in headings] for cell in cells[:-1]], np.int32)
    states = np.arange(len(cells))
    is_goal = states == len(successor)
    return deterministic_pomdp(successor, reward * is_goal, is_goal, states, [*map(percept, cells)])
