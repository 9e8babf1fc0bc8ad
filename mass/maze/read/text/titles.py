"""Telling the grid from the words above and below it."""

import re
from collections import Counter
from collections.abc import Set
from itertools import groupby
from string import ascii_uppercase

from mass.maze.read.dialects import DIALECTS, KNOWN_SYMBOLS, standard
from mass.maze.read.draft import Row

_WORD = re.compile(r"[^\W\d_]{2,}")
# The letters that often stand side by side in a row. With the rarer ones, most words would fit.
_ROW_LETTERS = frozenset("EFGHOQSTX")
_DECORATION = re.compile(r"""[\s\[\](){}`'",;]+|`{3}\w+|[=~_-]+""")


def is_remark(text: str) -> bool:
    """Whether a line is a comment, words or decoration, whatever grid may follow it."""
    is_comment = text.partition(" ")[0] == "#"
    return is_comment or has_words(text) or bool(_DECORATION.fullmatch(text))


def is_prose(texts: list[str]) -> bool:
    """Whether most of the lines are words, and not the same few symbols over again."""
    wordy = sum(has_words(text[:200]) for text in texts)
    return 2 * wordy > len(texts) and len(set("".join(texts[:100]))) > 14


def is_heading(row: Row, body: list[Row]) -> bool:
    """Whether a table's first row names its columns: by letter, or by words of its own."""
    names = [symbol for symbol in row.symbols if symbol != " "]
    is_new = set[str]().union(*(each.symbols for each in body)).isdisjoint(names)
    is_distinct = len(set(names)) == len(names) >= len(row.symbols) - 1
    is_lettered = len(names) > 2 and ascii_uppercase.startswith("".join(names).upper())
    return is_lettered or (is_new and is_distinct and not _symbols(row) <= KNOWN_SYMBOLS)


def has_words(text: str, symbols: Set[str] = _ROW_LETTERS) -> bool:
    """Whether a run of letters has two that are not symbols. Just one could be a typing slip."""
    return any(len(set(word) - symbols) > 1 for word in _WORD.findall(text.upper()))


def without_titles(rows: list[Row], named: str, notes: list[str]) -> list[Row]:
    """The rows of the grid. When in doubt a line stays, so that it is refused and not lost."""
    used = [_symbols(row) for row in rows]
    given = set(map(standard, named))
    known = KNOWN_SYMBOLS | given
    plain = [index for index, symbols in enumerate(used) if symbols <= known]
    if not plain or len(plain) < len(rows) / 4:  # Symbols of no dialect: go by shape alone.
        plain = list(range(len(rows)))
    area = Counter[int]()
    for index in plain:
        area[rows[index].filled_width] += rows[index].filled_width
    width = max(area, key=lambda each: area[each] - each / 2)  # A lone long line is a title.
    core = [index for index in plain if rows[index].filled_width == width]
    alphabet = _alphabet([used[index] for index in core], given)

    def is_title(index: int) -> bool:
        text = "".join(rows[index].symbols).strip()
        if width > 1 and text == "#":
            return True
        if used[index] <= alphabet or _is_damaged_row(rows[index], width, alphabet):
            return False
        if _DECORATION.fullmatch(text):
            is_outermost = index in (0, len(rows) - 1)
            could_be_wall = text[0] in "=~_-" and len(text) == width and is_outermost
            return not could_be_wall
        marks = text.replace(" ", "")
        foreign = sum(standard(mark) not in alphabet for mark in marks)
        is_foreign = 3 * foreign >= len(marks) and len(used[index]) > 1
        return has_words(text, alphabet) or (is_foreign and any(map(str.isalpha, text)))

    first, last = 0, len(rows) - 1
    while first < last and is_title(first):
        first += 1
    while first < last and is_title(last):
        last -= 1
    if skipped := rows[:first] + rows[last + 1 :]:
        notes.append(passed_over([row.line for row in skipped]))
    return rows[first : last + 1]


def _is_damaged_row(row: Row, width: int, alphabet: Set[str]) -> bool:
    """About as wide as the grid and mostly its symbols, or a whole row with text beside it."""
    own = sum(standard(symbol) in alphabet for symbol in row.symbols if symbol != " ")
    if abs(row.filled_width - width) <= 1 and 2 * own > row.filled_width:
        return True
    text = "".join(row.symbols).upper()
    runs = (len(list(run)) for is_own, run in groupby(text, alphabet.__contains__) if is_own)
    return max(runs, default=0) >= max(width, 4)


def second_maze(line: int) -> str:
    return (
        f"line {line}: a second maze seems to start here; give each a file of its own, or take "
        "out the gap if they are one"
    )


def passed_over(lines: list[int]) -> str:
    listed = ", ".join(map(str, lines[:5])) + (" and more" if len(lines) > 5 else "")
    return f"passed over {'lines' if len(lines) > 1 else 'line'} {listed} as text, not grid"


def _symbols(row: Row) -> set[str]:
    return {standard(symbol) for symbol in set(row.symbols)} - {" "}


def _alphabet(core: list[set[str]], named: set[str]) -> set[str]:
    """The symbols of every dialect that the core rows fit, leaving out the first if need be."""
    for rows in (core, core[1:], core[:-1]):
        seen = set[str]().union(*rows) - named
        shown = seen | named
        fitting = [
            dialect.telling | seen
            for dialect in DIALECTS.values()
            if seen <= dialect.symbols and dialect.is_marked_by(shown | {" "})
        ]
        if rows and fitting:
            return named.union(*fitting)
    return named.union(*core)
