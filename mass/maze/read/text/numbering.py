"""Numbers in a table that label its cells, and are not cells themselves."""

from collections.abc import Mapping, Sequence
from itertools import compress, takewhile

from mass.errors import MazeError
from mass.maze.read.dialects import KNOWN_SYMBOLS, standard
from mass.maze.read.draft import Page, Row, filled_rows

LIST_OF_CELLS = (
    "a list of cells by their coordinates, not a grid; draw the maze, a symbol to a cell"
)
_MOST_TITLES = 10
_LEAST_ALONE = 5  # Fewer numbers in a line could be cells.
_MOST_FIELDS = 8  # in a list with a row for each cell
_NUMERIC_SYMBOLS = {int(symbol) for symbol in KNOWN_SYMBOLS if symbol.isdigit()}


def without_numbering(rows: list[Row], page: Page, *, is_stated: bool) -> list[Row]:
    """The rows without the row and column numbers that pandas or a person has added.

    If the dialect `is_stated`, numbers along just one edge stay, since they could be cells.
    """
    filled = [index for index, row in enumerate(rows) if row.filled_width]
    titles = takewhile(lambda index: not _is_cells(rows[index]), filled[:_MOST_TITLES])
    tops = filled[: len(list(titles)) + 1]
    for top, below in zip(tops, filled[1:], strict=False):
        columns = _column_numbers(rows[top])
        count = _row_numbers(rows[below:])
        has_both = len(rows[below].symbols) > columns > 1 and count >= min(2, len(rows) - below)
        blanks_at_end = columns + 1 - rows[below].filled_width
        has_corner = not rows[top].symbols[0].isdigit()
        if has_both and (blanks_at_end == 0 or (blanks_at_end > 0 and has_corner)):
            page.notes.append(f"passed over the row and column numbers, from line {rows[top].line}")
            # The numbers give the size, so blank cells within it are cells, and no others are.
            page.framed = True
            body = [
                Row(row.line, row.symbols[1 : max(columns + 1, row.filled_width)])
                for row in rows[below : below + count]
            ]
            return filled_rows(rows[:top]) + body + filled_rows(rows[below + count :])
        if columns >= _LEAST_ALONE and not is_stated:
            page.notes.append(f"passed over the column numbers in line {rows[top].line}")
            return rows[:top] + rows[top + 1 :]
    if is_stated:
        return rows
    for top in tops:
        if (count := _row_numbers(rows[top:])) >= _LEAST_ALONE:
            page.notes.append("passed over the row numbers in the first column")
            body = [Row(line, symbols[1:]) for line, symbols in rows[top : top + count]]
            return rows[:top] + body + rows[top + count :]
    return rows


def _is_cells(row: Row) -> bool:
    return row.filled_width > 1 and set(map(standard, set(row.symbols))) <= KNOWN_SYMBOLS


def _column_numbers(row: Row) -> int:
    """How many column numbers a row holds, after any label in its corner. 0 if it has others."""
    symbols = row.symbols[1:] if not row.symbols[0].isdigit() else row.symbols
    count = _counting(symbols)
    return count if count and not "".join(symbols[count:]).strip() else 0


def _row_numbers(rows: list[Row]) -> int:
    return _counting([row.symbols[0] if row.symbols else "" for row in rows])


def _counting(symbols: Sequence[str]) -> int:
    """How many of the symbols, from the first, count up from 0 or from 1."""
    first = 1 if symbols and symbols[0] == "1" else 0
    wrong = (index for index, symbol in enumerate(symbols) if symbol != str(first + index))
    return next(wrong, len(symbols))


def check_no_numbering(page: Page) -> None:
    """Refuse a short run of numbers along an edge, which could be labels or cells."""
    sides = {
        f"line {page.rows[0].line} looks like column numbers": page.rows[0].symbols[:5],
        "the first column looks like row numbers": [row.symbols[0] for row in page.rows[:5]],
    }
    for cause, symbols in sides.items():
        if _counting(symbols) == len(symbols) > 2:
            raise MazeError(f"{cause}; take them out, or give --dialect if they are cells")


def check_not_a_list(rows: list[Row]) -> None:
    """Refuse a table with a row for each cell, which begins with that cell's coordinates."""
    rows = filled_rows(rows)
    table = [row.symbols for row in rows if row.filled_width > 1 and _is_pair(row.symbols[:2])]
    if len(table) < max(4, len(rows) - 2) or len(table[0]) > _MOST_FIELDS:
        return
    entries = {(int(symbols[0]), int(symbols[1])): symbols for symbols in table}
    are_row_numbers = _counting([symbols[0] for symbols in table]) == len(table)
    if len(entries) < len(table) or are_row_numbers:
        return
    xs, ys = {x for x, _ in entries}, {y for _, y in entries}
    could_be_cells = xs | ys <= _NUMERIC_SYMBOLS
    covers_a_grid = len(entries) == len(xs) * len(ys) and max(xs) <= len(xs) and max(ys) <= len(ys)
    # A small numeric maze may begin its rows with every pair by chance.
    has_words = any(len(symbol) > 2 and symbol.isalpha() for symbol in table[0])
    is_no_accident = len(entries) > 5 or has_words or _is_micromouse_list(entries)
    if not could_be_cells or (covers_a_grid and is_no_accident):
        raise MazeError(f"is {LIST_OF_CELLS} (or give --dialect if these numbers are cells)")


def _is_micromouse_list(entries: Mapping[tuple[int, int], Sequence[str]]) -> bool:
    """Whether every row is X Y N E S W, with a 1 for each side that lies on the maze's edge."""
    (left, bottom), (right, top) = min(entries), max(entries)
    for (x, y), symbols in entries.items():
        on_edge = (y == top, x == right, y == bottom, x == left)
        if len(symbols) != 6 or any(side != "1" for side in compress(symbols[2:], on_edge)):
            return False
    return True


def _is_pair(symbols: Sequence[str]) -> bool:
    return all(symbol.isdecimal() and len(symbol) < 6 for symbol in symbols)
