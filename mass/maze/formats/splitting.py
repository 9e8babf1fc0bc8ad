"""Lines into rows of symbols, whatever separates them."""

import re
import unicodedata
from collections import Counter
from collections.abc import Callable, Sequence
from functools import cache

from mass.errors import MazeError
from mass.maze.cells import MAX_CELLS, TOO_MANY_CELLS
from mass.maze.formats.dialects import KNOWN_SYMBOLS
from mass.maze.formats.draft import Line, Row

# In this order, because a comma may be a decimal mark beside the other two.
SEPARATORS = "\t;,"
_QUOTES = "\"'"
_WHOLE_NUMBER = re.compile(r"(-?\d++)(?:[.,]0*)?(?:e[+-]?0+)?", re.IGNORECASE)
_ROOM_FOR_TITLES = 100_000


def split_rows(lines: list[Line], named: str) -> list[Row]:
    """Every line as a row, titles too. What the user has `named` as a symbol separates nothing."""
    separators = "".join(mark for mark in SEPARATORS if mark not in named)
    wrapping = separators + "".join(mark for mark in _QUOTES if mark not in named)
    # Word processors turn three dots into one character, and spaces into unbreakable ones.
    texts = [unicodedata.normalize("NFKC", line.text) for line in lines]
    bare = [_unwrapped(text, wrapping) for text in texts]
    symbol_of = cache(_symbol)
    spaces_are_cells = " " in named or _spaces_are_cells(bare, named)
    rows, cells = [], 0
    for line, text, inside in zip(lines, texts, bare, strict=True):
        # A row with one filled cell, or none, shows its separator only outside that cell.
        probe = inside if len(inside.strip()) > 1 else text
        separator = next((mark for mark in separators if mark in probe), None)
        if separator:
            symbols = _split(text, separator, symbol_of)
        elif not spaces_are_cells and " " in inside.strip():
            symbols = _split(inside, None, symbol_of)
        else:
            symbols = inside if spaces_are_cells else inside.strip()
        rows.append(Row(line.number, symbols))
        cells += len(symbols)
        if cells > 2 * MAX_CELLS or (separator and cells > MAX_CELLS + _ROOM_FOR_TITLES):
            raise MazeError(TOO_MANY_CELLS)
    return rows


def _unwrapped(text: str, wrapping: str) -> str:
    """A line without the quotes and empty columns that a spreadsheet or a program adds."""
    inside = text.strip(wrapping + " ")
    return text if inside == text.strip(" ") else inside


def _split(text: str, separator: str | None, symbol_of: Callable[[str], str]) -> Sequence[str]:
    symbols = list(map(symbol_of, text.split(separator, MAX_CELLS + _ROOM_FOR_TITLES)))
    joined = "".join(symbols)
    return joined if len(joined) == len(symbols) else symbols  # A string is an eighth the size.


def _symbol(field: str) -> str:
    symbol = field.strip().strip(_QUOTES).strip() or " "
    number = _WHOLE_NUMBER.fullmatch(symbol)
    return number[1] if number else symbol


def _spaces_are_cells(texts: list[str], named: str) -> bool:
    """Whether lines with spaces in them line up with lines whose symbols touch.

    "# # #" could be three cells or five. Between two rows of "#####" it is five.
    """
    known = KNOWN_SYMBOLS | set(named.upper())
    spaced, touching = set[int](), Counter[int]()
    for text in (text.strip() for text in texts):
        if set(text.upper()) <= known:
            if " " in text:
                spaced.add(len(text))
            if re.search(r"\S\S", text) and not re.search(r"\d", text):
                touching[len(text)] += 1
    return any(touching[length] >= 2 for length in spaced)
