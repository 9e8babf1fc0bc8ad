"""Rows pasted from source code: lists, tuples, C arrays, numpy's output, lists of strings."""

import re

from mass.errors import MazeError

_OPEN, _CLOSE = r"[\[({]", r"[\])}]"
_SYMBOL = r"""(?:-?\d+\.?\d*|'.'|".")"""
_FIRST_ROW = re.compile(
    rf"(?:^[ \t]*|{_OPEN}\s*)(?={_OPEN}\s*{_SYMBOL}(?:[\s,]+{_SYMBOL}|,?{_CLOSE}\s*[,\])}}]))",
    re.MULTILINE,
)
_ROW = re.compile(rf"{_OPEN}([^\[\](){{}}]*){_CLOSE}")
_FIRST_STRING = re.compile(r"""\[\s*(?=["'][^"'\n]{2,}["']\s*,\s*["'])""")
_STRING = re.compile(r"""["']([^"'\n]*)["']""")
_BETWEEN_ROWS = re.compile(r"(?:[\s,]|(?:#|//)[^\n]*)*+")
_STRAY_ROW = re.compile(r"^[\s\[({]*\d\.?[\s,]+\d", re.MULTILINE)


def unpasted(text: str) -> list[tuple[int, str]] | None:
    """The numbered rows of a bracketed grid, or None if the text holds none."""
    for first, pattern in ((_FIRST_ROW, _ROW), (_FIRST_STRING, _STRING)):
        if any(bracket in text for bracket in "[({") and (found := first.search(text)):
            return _rows(text, found.end(), pattern)
    return None


def _rows(text: str, start: int, pattern: re.Pattern[str]) -> list[tuple[int, str]] | None:
    rows = []
    end, line = start, text.count("\n", 0, start) + 1
    while row := pattern.match(text, end):
        rows.append((line, row[1].replace("\n", " ")))
        gap = _BETWEEN_ROWS.match(text, row.end())
        assert gap is not None
        line += text.count("\n", end, gap.end())
        end = gap.end()
    # A row that has lost a bracket must not be dropped with the code around the grid.
    if stray := _STRAY_ROW.search(text, 0, start) or _STRAY_ROW.search(text, end):
        line = text.count("\n", 0, stray.end()) + 1
    elif text[end : end + 1] in ("", "]", ")", "}") or not pattern.search(text, end):
        return rows
    if len(rows) < 2 and not stray:
        return None  # A title with brackets in it.
    raise MazeError(f"line {line}: the brackets of this row do not match the others'")
