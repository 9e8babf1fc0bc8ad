"""Rows pasted from source code: lists, tuples, C arrays, numpy's output, lists of strings."""

import re

from mass.errors import MazeError
from mass.maze.read.draft import Line, line_at

_OPEN, _CLOSE = r"[\[({]", r"[\])}]"
_SYMBOL = r"""(?:-?\d+\.?\d*(?:e[+-]\d+)?|'.'|"."|(?i:true|false|[rg]\b))"""
_CALL = r"(?:list|tuple|c)\("
_STRING = r"""(?:"([^"\n]*)"|'([^'\n]*)')"""
# For each way of writing a grid: what comes just before its first row, and a row.
_STYLES = (
    (  # [0, 1, 0]
        re.compile(
            rf"(?:^[ \t]*+|{_OPEN}\s*+)"
            rf"(?={_OPEN}\s*+{_SYMBOL}(?:[\s,]++{_SYMBOL}|,?{_CLOSE}\s*+[,\])}}]))",
            re.MULTILINE,
        ),
        re.compile(rf"{_OPEN}([^\[\](){{}}]*){_CLOSE}"),
    ),
    # "#.#"
    (re.compile(rf"""{_OPEN}\s*+(?=["'][^"'\n]{{2,}}["'][\s,]++["'])"""), re.compile(_STRING)),
    (  # list("#.#"), or c(0, 1, 0) in R
        re.compile(rf"""(?:^[ \t]*+|{_OPEN}\s*+)(?={_CALL}["'\d])""", re.MULTILINE),
        re.compile(rf"{_CALL}(?:{_STRING}|([^()]*))\)"),
    ),
    # [WALL, EMPTY, WALL]
    (re.compile(r"\[\s*+(?=\[\s*+\w+,\s*+\w+\s*+[,\]])"), re.compile(r"\[([^\[\]]*)\]")),
)
_COMMENT_OR_STRING = re.compile(rf"{_STRING}|(#|//)[^\n]*|/\*[^\n]*?\*/")
_ELLIPSIS = re.compile(r"[\d.'],? \.\.\.,? +[\d'][^\n\[]{0,60}\]|\],?\n *\.\.\.,?\n *\[")
_GAP = re.compile(r"[\s,]*")
_ENDS_IN_A_ROW = re.compile(r"[\])}\d]\s*[,+]$|^\s*[\[({].*[ ,].*[\]}]$")
_BEGINS_A_ROW = re.compile(r"""[\[({"'\d]|\.\.\.""")
_LOOSE_ROW = re.compile(r"^[ \t\[({]*+\d\.?[ \t,]++\d", re.MULTILINE)


def rows_in_code(text: str) -> list[Line] | None:
    """The rows of a grid in brackets, or None if the text holds none."""
    if not any(bracket in text for bracket in "[({"):
        return None
    code = _COMMENT_OR_STRING.sub(lambda found: found[0] if found[0][0] in "\"'" else "", text)
    if shortened := _ELLIPSIS.search(code):
        raise MazeError(
            f"line {line_at(code, shortened.end())}: the array was printed with ... in place of "
            "some cells; save it with numpy.save or numpy.savetxt"
        )
    for first, row in _STYLES:
        if found := first.search(code):
            rows, end = _rows(code, found.end(), row)
            if len(rows) > 1 or not code[end:].strip("])};\n\t "):  # Else a title in brackets.
                _check_nothing_is_left_out(code, found.end(), end, first)
                return rows
            _check_no_loose_row(code, found.end(), end)
    return None


def _rows(code: str, end: int, row: re.Pattern[str]) -> tuple[list[Line], int]:
    rows, line = [], line_at(code, end)
    while (found := row.match(code, end)) and (gap := _GAP.match(code, found.end())):
        rows.append(Line(line, found[found.lastindex or 0].replace("\n", " ")))
        line += code.count("\n", end, gap.end())
        end = gap.end()
    return rows, end


def _check_nothing_is_left_out(code: str, start: int, end: int, first: re.Pattern[str]) -> None:
    """Refuse a row or a second grid in the code around the grid, which is about to be dropped."""
    before, after = code[:start].rstrip(), code[end:]
    if _ENDS_IN_A_ROW.search(before.rpartition("\n")[2][-500:]):
        raise _not_a_row(code, len(before))
    if before.endswith(("[", "(", "{")):
        is_closed = after[:1] in ("", "]", ")", "}")
        is_extended = re.match(r".\s*[+*]", after)  # as in [...] * 3
        if not is_closed or is_extended:
            raise _not_a_row(code, end)
    elif _BEGINS_A_ROW.match(after):
        raise _not_a_row(code, end)
    if other := first.search(code, end):
        raise MazeError(
            f"line {line_at(code, other.end())}: more rows in brackets begin here; a file holds "
            "one grid, and nothing may come between its rows"
        )
    _check_no_loose_row(code, start, end)


def _check_no_loose_row(code: str, start: int, end: int) -> None:
    loose = _LOOSE_ROW.search(code, 0, start) or _LOOSE_ROW.search(code, end)
    if loose and any(bracket in code[loose.start() :] for bracket in "])}"):
        raise _not_a_row(code, loose.end())


def _not_a_row(code: str, at: int) -> MazeError:
    return MazeError(
        f"line {line_at(code, at)}: not a row like the others; write each out in full, in its own "
        "brackets or quotes"
    )
