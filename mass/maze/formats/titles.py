"""Telling the grid from the words above and below it."""

import re
from collections import Counter
from collections.abc import Set
from itertools import groupby

from mass.maze.formats.dialects import DIALECTS, KNOWN_SYMBOLS
from mass.maze.formats.draft import Row

_WORD = re.compile(r"[^\W\d_]{2,}")
_DECORATION = re.compile(r"""[\s\[\](){}`'",;]+|`{3}\w+|[=~_-]+""")


def is_remark(text: str) -> bool:
    """Whether a line is a comment, words or decoration, whatever grid may follow it."""
    is_comment = text.partition(" ")[0] == "#"
    return is_comment or _has_words(text, KNOWN_SYMBOLS) or bool(_DECORATION.fullmatch(text))


def _has_words(text: str, symbols: Set[str]) -> bool:
    """Whether some run of letters has two that are not symbols. One could be a slip."""
    return any(len(set(word) - symbols) > 1 for word in _WORD.findall(text.upper()))


def without_titles(rows: list[Row], named: str, notes: list[str]) -> list[Row]:
    """The rows of the grid. When in doubt a line stays, so that it is refused and not lost."""
    used = [_symbols(row) for row in rows]
    known = KNOWN_SYMBOLS | set(named.upper())
    plain = [index for index, symbols in enumerate(used) if symbols <= known]
    if not plain or len(plain) < len(rows) / 4:  # Symbols of no dialect: go by shape alone.
        plain = list(range(len(rows)))
    area = Counter[int]()
    for index in plain:
        area[rows[index].filled_width] += rows[index].filled_width
    width = max(area, key=lambda each: area[each] - each / 2)  # A lone long line is a title.
    core = [index for index in plain if rows[index].filled_width == width]
    alphabet = _alphabet([used[index] for index in core], set(named.upper()))

    def is_title(index: int) -> bool:
        text = "".join(rows[index].symbols).strip()
        if width > 1 and text == "#":
            return True
        if used[index] <= alphabet or _is_damaged_row(rows[index], width, alphabet):
            return False
        if _DECORATION.fullmatch(text):  # A row of dashes on its own could be a wall.
            return text[0] not in "=~_-" or len(text) != width or 0 < index < len(rows) - 1
        foreign = sum(char not in alphabet for char in text.upper().replace(" ", ""))
        mostly_foreign = 3 * foreign >= len(text.replace(" ", "")) and len(used[index]) > 1
        return _has_words(text, alphabet) or (mostly_foreign and any(map(str.isalpha, text)))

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
    own = sum(symbol.upper() in alphabet for symbol in row.symbols if symbol != " ")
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
    return f"passed over line{'s' * (len(lines) > 1)} {listed} as text, not grid"


def _symbols(row: Row) -> set[str]:
    return {symbol.upper() for symbol in set(row.symbols)} - {" "}


def _alphabet(core: list[set[str]], named: set[str]) -> set[str]:
    """The symbols of every dialect that the core rows fit, leaving out the first if need be."""
    for rows in (core, core[1:], core[:-1]):
        seen = set[str]().union(*rows) - named
        fitting = [dialect.symbols for dialect in DIALECTS.values() if seen <= dialect.symbols]
        if rows and fitting:
            return named.union(*fitting)
    return named.union(*core)
