"""Lines into rows of symbols, whatever separates them."""

import csv
import re
import unicodedata
from collections import Counter
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import cache
from itertools import islice

from mass.errors import MazeError
from mass.maze.cells import MAX_CELLS, TOO_MANY_CELLS
from mass.maze.read.dialects import BLOCKS, KNOWN_SYMBOLS, standard
from mass.maze.read.draft import Line, ReadOptions, Row, grid_shape
from mass.maze.read.text.titles import has_words

# In this order, because a comma may be a decimal mark beside the other two.
SEPARATORS = "\t;,"
_QUOTES = "\"'"
_WHOLE_NUMBER = re.compile(r"(-?\d++)(?:[.,]0*)?(?:e[+-]?0+)?", re.IGNORECASE)
_MOST_FIELDS = MAX_CELLS + 100_000  # with room for titles
# A top wall as Minigrid prints it, or in doubled blocks with perhaps a gap.
_PAIRED_WALL = re.compile(rf"( *+)((?:WG){{3,}}+|[{BLOCKS}]{{2}}(?:[{BLOCKS} A-Z]{{2}})+?)\s*")
# In symbols of no dialect: a row that ends as it begins, or has three of a kind together.
_WALL_LIKE = re.compile(r"^(\S).*\1$|(\S)\2\2")
_QUOTED_CELLS = re.compile(r"""(?:\s*+(?:'.'|".")){2,}+\s*""")


def split_rows(lines: list[Line], named: str) -> list[Row]:
    """Every line as a row, titles too. What the user has `named` as a symbol separates nothing."""
    separators = "".join(mark for mark in SEPARATORS if mark not in named)
    padding = separators + "".join(mark for mark in _QUOTES if mark not in named)
    # Word processors turn three dots into one character, and spaces into unbreakable ones.
    texts = [unicodedata.normalize("NFKC", line.text) for line in lines]
    bare = [_unpadded(text, padding) for text in texts]
    symbol_of = cache(symbol_in)
    spaces_are_cells = " " in named or _spaces_are_cells(bare, named)
    rows = []
    cells = 0
    for line, text, inside in zip(lines, texts, bare, strict=True):
        # A row with one filled cell, or none, shows its separator only outside that cell.
        probe = inside if len(inside.strip()) > 1 else text
        separator = next((mark for mark in separators if mark in probe), None)
        if _QUOTED_CELLS.fullmatch(text):  # As numpy prints them, where one may be a space.
            symbols: Sequence[str] = "".join(re.findall(r"\s*+.(.).", text))
        elif separator:
            symbols = _symbols(_csv_fields(text, separator), symbol_of)
        elif not spaces_are_cells and " " in inside.strip():
            symbols = _symbols(inside.split(maxsplit=_MOST_FIELDS), symbol_of)
        else:
            symbols = inside if spaces_are_cells else inside.strip()
        rows.append(Row(line.number, symbols))
        cells += len(symbols)
        if cells > 2 * MAX_CELLS or (separator and cells > _MOST_FIELDS):
            raise MazeError(TOO_MANY_CELLS)
    return rows


def split_table(lines: list[Line]) -> list[Row]:
    """Lines with a tab between each two cells."""
    symbol_of = cache(symbol_in)
    return [Row(number, _symbols(text.split("\t"), symbol_of)) for number, text in lines]


def split_pairs(lines: list[Line], options: ReadOptions, notes: list[str]) -> list[Row] | None:
    """Every line as a row of cells two characters wide, or None if they are not so."""
    top = next((found for line in lines[:20] if (found := _PAIRED_WALL.fullmatch(line.text))), None)
    if not top and options.get("dialect") != "minigrid":
        return None
    indent = len(top[1]) if top else 0
    if sum(len(line.text) for line in lines) > 2 * _MOST_FIELDS:
        raise MazeError(TOO_MANY_CELLS)
    pairs = [re.findall("..?", line.text[indent:].rstrip()) for line in lines]
    symbols = {pair: pair.strip() or " " for row in pairs for pair in set(row)}
    if top and top[2][0] in BLOCKS:  # Terminals double a block to make it square.
        block = top[2][0]
        shape = grid_shape(options)
        is_halved = any(block in pair and pair != block * 2 for pair in symbols)
        if is_halved or (shape and shape[1] == len(top[2])):
            return None
        symbols = {pair: text[0] if len(set(text)) == 1 else text for pair, text in symbols.items()}
        size = f"{len(top[2])}x{sum(block * 2 in row for row in pairs)}"
        notes.append(f"read two characters as one cell; --cells {size} reads each as a cell")
    return [
        Row(line.number, [symbols[pair] for pair in row])
        for line, row in zip(lines, pairs, strict=True)
    ]


def _unpadded(text: str, padding: str) -> str:
    """A line without the quotes and empty columns that a spreadsheet or a program adds."""
    inside = text.strip(padding + " ")
    return text if inside == text.strip(" ") else inside


def _csv_fields(text: str, separator: str) -> list[str]:
    """The fields of a line of CSV. Quotes that do not pair up, or hold a whole row, join none."""
    if text.count(separator) > _MOST_FIELDS:
        raise MazeError(TOO_MANY_CELLS)
    if '"' in text:
        with suppress(csv.Error):
            fields = next(csv.reader([text], delimiter=separator, strict=True))
            first_two_filled = list(islice(filter(str.strip, fields), 2))
            if len(first_two_filled) == 2:
                return fields
    return text.split(separator)


def _symbols(fields: list[str], symbol_of: Callable[[str], str]) -> Sequence[str]:
    symbols = list(map(symbol_of, fields))
    joined = "".join(symbols)
    return joined if len(joined) == len(symbols) else symbols  # A string is an eighth the size.


def symbol_in(field: str) -> str:
    """A field without its quotes, and a whole number without its decimals."""
    symbol = field.strip().strip(_QUOTES).strip() or " "
    number = _WHOLE_NUMBER.fullmatch(symbol)
    return number[1] if number else symbol


def _spaces_are_cells(texts: list[str], named: str) -> bool:
    """Whether lines with spaces in them line up with lines whose symbols touch.

    "# # #" could be three cells or five. Between two rows of "#####" it is five.
    """
    if not any(" " in text.strip() for text in texts):
        return False
    known = KNOWN_SYMBOLS | set(named.upper())
    spaced = set[int]()
    touching = Counter[int]()
    for text in map(str.strip, texts):
        if set(map(standard, set(text))) <= known or _WALL_LIKE.search(text):
            if " " in text:
                spaced.add(len(text))
            if re.search(r"\S\S", text) and not re.search(r"\d", text) and not has_words(text):
                touching[len(text)] += 1
    return any(touching[length] >= 2 for length in spaced)
