"""Numbers in a table that label its cells, and are not cells themselves."""

from collections.abc import Sequence
from itertools import product, takewhile

from mass.errors import MazeError
from mass.maze.read.dialects import KNOWN_SYMBOLS, standard
from mass.maze.read.draft import Page, Row

LIST_OF_CELLS = (
    "a list of cells by their coordinates, not a grid; draw the maze, a symbol to a cell"
)
_MOST_TITLES = 10
_LEAST_ALONE = 5  # Fewer numbers in a line could be cells.


def without_numbering(rows: list[Row], page: Page, *, is_stated: bool) -> list[Row]:
    """The rows without the row and column numbers that pandas or a person has added.

    If the dialect `is_stated`, numbers along just one edge stay, since they could be cells.
    """
    filled = [index for index, row in enumerate(rows) if row.filled_width]
    titles = takewhile(lambda index: not _is_cells(rows[index]), filled[:_MOST_TITLES])
    tops = filled[: len(list(titles)) + 1]
    for top, below in zip(tops, filled[1:], strict=False):
        columns, count = _column_numbers(rows[top]), _row_numbers(rows[below:])
        has_both = len(rows[below].symbols) > columns > 1 and count >= min(2, len(rows) - below)
        spare = columns + 1 - rows[below].filled_width
        if has_both and (spare == 0 or (spare > 0 and not rows[top].symbols[0].isdigit())):
            page.notes.append(f"passed over the row and column numbers, from line {rows[top].line}")
            # The numbers give the size, so blank cells within it are cells, and no others are.
            page.framed = True
            body = [
                Row(row.line, row.symbols[1 : max(columns + 1, row.filled_width)])
                for row in rows[below : below + count]
            ]
            others = (rows[:top], rows[below + count :])
            above, after = ([row for row in each if row.filled_width] for each in others)
            return above + body + after
        if columns >= _LEAST_ALONE and not is_stated:
            page.notes.append(f"passed over the column numbers in line {rows[top].line}")
            return rows[:top] + rows[top + 1 :]
    for top in () if is_stated else tops:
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
    rows = [row for row in rows if row.filled_width]
    table = [row.symbols for row in rows if row.filled_width > 1 and _is_pair(row.symbols[:2])]
    if len(table) < max(4, len(rows) - 2) or len(table[0]) > 8:
        return
    cells = [(int(symbols[0]), int(symbols[1])) for symbols in table]
    xs, ys = (sorted(set(axis)) for axis in zip(*cells, strict=True))
    if len(set(cells)) < len(cells) or _counting([symbols[0] for symbols in table]) == len(table):
        return
    is_whole = len(cells) == len(xs) * len(ys) and xs[-1] <= len(xs) and ys[-1] <= len(ys)
    # Micromouse's X Y N E S W, which for the smallest maze is all 0 and 1.
    is_fenced = all(
        len(symbols) == 6 and symbols[2 + side] == "1"
        for ((x, y), symbols), side in product(zip(cells, table, strict=True), range(4))
        if (y == ys[-1], x == xs[-1], y == ys[0], x == xs[0])[side]
    )
    has_words = any(len(symbol) > 2 and symbol.isalpha() for symbol in table[0])
    if {*xs, *ys} - {0, 1, 2, 3, 4, 9} or (is_whole and (len(cells) > 5 or is_fenced or has_words)):
        raise MazeError(f"is {LIST_OF_CELLS} (or give --dialect if these numbers are cells)")


def _is_pair(symbols: Sequence[str]) -> bool:
    return all(symbol.isdecimal() and len(symbol) < 6 for symbol in symbols)
