"""The kinds of cell and the moves between cells."""

import re
from collections.abc import Iterable
from typing import Any, Final

import numpy as np
from numpy.typing import NDArray

from mass.errors import MazeError

Cell = tuple[int, int]
Grid = NDArray[np.uint8]

EMPTY, WALL, SECOND_WALL, FOOD, SECOND_FOOD, ENEMY = range(6)
SYMBOLS: Final = ".#QFGE"
KIND_NAMES: Final = ("empty", "wall", "second wall", "food", "second food", "enemy")
# The colour of each kind in a rendering. The reader knows them too, so that it can read one back.
RENDERED: Final = ("#ffffff", "#262626", "#6e5a44", "#00875f", "#0060a8", "#c24a00")

COMPASS: Final = ("N", "NE", "E", "SE", "S", "SW", "W", "NW")
ROW_STEP: Final = (-1, -1, 0, 1, 1, 1, 0, -1)
COLUMN_STEP: Final = (0, 1, 1, 1, 0, -1, -1, -1)

# Each partition is kept once, as a bit of the cell to its west or north.
EAST_PARTITION = 1
SOUTH_PARTITION = 2

MAX_SIDE: Final = 4096
MAX_CELLS: Final = MAX_SIDE * MAX_SIDE
TOO_MANY_CELLS: Final = f"too large: the limit is as many cells as {MAX_SIDE}×{MAX_SIDE}"

_CELL: Final = re.compile(r"(?:\(\s*+)?(?<!\d)(\d{1,9}+)\s*+,\s*+(\d{1,9}+)(?!\d)(?:\s*+\))?")


def move_names(moves: int) -> tuple[str, ...]:
    """The compass point of each move, by its number.

    >>> move_names(4)
    ('N', 'E', 'S', 'W')
    """
    return COMPASS[:: 8 // moves]


def headings_of(moves: int) -> range:
    """The compass point of each move, as a number from 0 for north to 7 for north-west."""
    return range(0, 8, 8 // moves)


def corners_named(given: object, moves: int = 8) -> str:
    """The rule for diagonal moves, "cut" or "blocked". Without diagonals it is always "cut"."""
    name = str(given).strip().lower()
    if name not in ("cut", "blocked"):
        raise MazeError(f"corners must be cut or blocked, not {str(given)[:40]!r}")
    return name if moves == 8 else "cut"


def as_cells(given: Any, what: str) -> list[Cell]:
    """Cells from one (row, column), from several, or from text.

    >>> as_cells((2, 1), "a start"), as_cells("2,1 (6, 1)", "a start")
    ([(2, 1)], [(2, 1), (6, 1)])
    """
    wrong = MazeError(f"{what} is a row and a column, as 2,1, not {str(given)[:40]!r}")
    if isinstance(given, str):
        if _CELL.sub("", given).strip(",; \t"):
            raise wrong
        return [(int(row), int(column)) for row, column in _CELL.findall(given)]
    try:
        cells = np.atleast_2d(list(given))
    except (TypeError, ValueError):
        raise wrong from None
    if not cells.size:
        return []
    if cells.shape[1:] != (2,) or cells.dtype.kind not in "iu":
        raise wrong
    return [(row, column) for row, column in cells.tolist()]


def cells_text(cells: Iterable[Cell]) -> str:
    """Cells as a file's header lists them, such as "2,1 6,1"."""
    return " ".join(f"{row},{column}" for row, column in cells)


def is_wall(cells: Grid) -> NDArray[np.bool_]:
    return (cells >= WALL) & (cells <= SECOND_WALL)


def is_food(cells: Grid) -> NDArray[np.bool_]:
    return (cells >= FOOD) & (cells <= SECOND_FOOD)


def edge_of(grid: Grid) -> Grid:
    """The values in the outermost rows and columns, with each corner twice."""
    return np.concatenate([grid[0], grid[-1], grid[:, 0], grid[:, -1]])


def is_walled(cells: Grid) -> bool:
    """Whether the grid's whole edge is wall."""
    return bool(is_wall(edge_of(cells)).all())


def cells_where(mask: NDArray[np.bool_]) -> list[Cell]:
    """The marked cells, in reading order."""
    return [(row, column) for row, column in np.argwhere(mask).tolist()]


def first_cell(mask: NDArray[np.bool_]) -> Cell:
    """The first marked cell in reading order."""
    return divmod(int(mask.argmax()), int(mask.shape[1]))


def check_size(rows: int, columns: int) -> None:
    if rows * columns > MAX_CELLS:
        raise MazeError(f"{TOO_MANY_CELLS}, and this is {columns}×{rows}")
