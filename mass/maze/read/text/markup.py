"""A grid inside a table, a string or source code."""

import re
from dataclasses import dataclass

from mass.errors import MazeError
from mass.maze.cells import MAX_CELLS, TOO_MANY_CELLS
from mass.maze.read.draft import Line

_OPEN = r"[\[({]"
_CLOSE = r"[\])}]"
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


@dataclass(frozen=True)
class _Markup:
    """One way of marking up a grid, as regular expressions.

    Attributes:
        hint: Text that every such file holds, which is quick to look for.
        body: The whole grid, with its rows in the first group.
        ignored: What to take out of the body.
        row_end: What comes between rows.
        separator: What comes between cells, if blank cells are written out too.
        comment: What to take out of the whole file first.
    """

    hint: str
    body: str
    ignored: str
    row_end: str
    separator: str = ""
    comment: str = "(?!)"


_BRACES = r"\{(?:[^{}]|\{(?:[^{}]|\{[^{}]*+\})*+\})*+\}"
_TABLE = r"(?:tabular[x*]?|longtable|array|[pbBvV]?matrix)"
_RULE = r"^(?=.*(?:--|:-|-:)|\|-\||==)[-=:| +]++$"
_BARRED = r"(?:(?=.*\|).++\n?)"
_JOINED = r"""["'][\s+\\]*+["']"""
_MARKUPS = (
    _Markup(  # LaTeX
        hint="\\begin",
        body=rf"\\begin\{{{_TABLE}\}}(?:\[\w\]|(?<!matrix\}}){_BRACES})*+"
        r"((?:[^\\]++|\\(?!end\b)(?s:.))*+)\\end",
        ignored=r"\\(?:hline|(?:top|mid|bottom)rule|c(?:line|midrule)\{[\d-]*\})"
        r"|(?<=\\\\)\[\w+\]",
        row_end=r"\\\\|\\tabularnewline",
        separator="&",
        comment=r"(?<!\\)%.*",
    ),
    _Markup(  # Markdown
        hint="|",
        body=rf"^((?: *+\|.*\| *+(?:\n|\Z)|(?=.*\|).*+\n{_RULE}\n){_BARRED}++)",
        # The rule goes, and so does a heading with nothing in it.
        ignored=rf"\A[ |]*+\n{_RULE}|{_RULE}|^ *+\||\| *+$",
        row_end=r"\n",
        separator="|",
    ),
    _Markup(  # MATLAB and Julia: one pair of brackets around all the rows
        hint="[",
        body=r"(?:^|[=(])[ \t]*+\[(?=[.\s]*+[-\d'\"][^\[\];\n]*+[;\n]\s*+[^\s\]])"
        r"([^\[\]=]*+)\](?!')",
        ignored=r"\.\.\. *\n",
        row_end=r"[;\n]",
        comment=r"(?:^|(?<=[\d;\[]))[ \t]*+%.*",
    ),
    _Markup(  # One string, perhaps in pieces, with \n or (in D4RL) \\ after each row
        hint="\\",
        body=rf"""["']((?:[^"'\\\n]++\\[n\\](?:{_JOINED})?)++[^"'\\\n]*+)["']""",
        ignored=_JOINED,
        row_end=r"\\[n\\]",
    ),
)
# How LaTeX and Markdown dress a symbol, and what is left of each.
_DRESS = (
    (r"\\cellcolor\{black\}|\\blacksquare|\\rule\{[^{}]*\}\{[^{}]*\}", "█"),
    (r"█\s*(\S.*)|\\cellcolor(?:\[\w+\])?\{[^{}]*\}\s*(\S.*)", r"\1\2"),
    (r"^\$(.+)\$$|^\*\*(.+)\*\*$|^`(.+)`$", r"\1\2\3"),
    (r"\\(?:text|math)\w*\{([^{}]*)\}|^\{(?:\\\w+ )?([^{}]*)\}$", r"\1\2"),
    (r"\\([#$%*_])|&nbsp;|~", r"\1"),
)


def rows_in_markup(text: str) -> tuple[list[Line], bool] | None:
    """The rows of a grid in markup, and whether they are a table's, with tabs between the cells."""
    for markup in _MARKUPS:
        if markup.hint not in text:
            continue
        code = re.sub(markup.comment, "", text, flags=re.MULTILINE)
        bodies = re.compile(markup.body, re.MULTILINE)
        if not (found := bodies.search(code)):
            continue
        if other := bodies.search(code, found.end()):
            line = _line_at(code, other.start())
            raise MazeError(f"line {line}: a second grid begins here; a file holds one")
        if markup.separator and found[1].count(markup.separator) > 1.01 * MAX_CELLS:
            raise MazeError(TOO_MANY_CELLS)
        first_line = _line_at(code, found.start(1))
        if rows := _rows(found[1], first_line, markup):
            _check_no_row_is_left_out(code, found, rows)
            return rows, bool(markup.separator)
    return None


def _check_no_row_is_left_out(code: str, body: re.Match[str], rows: list[Line]) -> None:
    """Refuse a line next to the grid that looks like a row, since it is about to be dropped."""
    symbols = set[str]().union(*(row.text for row in rows[:50])) - {"\t"} | {" ", "|"}
    length = min(max(4, 2 * len(rows[0].text) // 3), 40)
    pattern = re.compile(rf"(?![ |])[{re.escape(''.join(sorted(symbols)))}]{{{length}}}(?<! )")
    # From the start of the line above the grid to the end of the line below it.
    before = code.rfind("\n", 0, max(code.rfind("\n", 0, body.start()), 0)) + 1
    after = sum(map(len, code[body.end() :].splitlines(keepends=True)[:2])) + body.end()
    stray = pattern.search(code, before, body.start()) or pattern.search(code, body.end(), after)
    if stray:
        line = _line_at(code, stray.start())
        raise MazeError(f"line {line}: not a row like the others; mend its quotes or bars")


def _rows(body: str, line: int, markup: _Markup) -> list[Line]:
    # A form feed stands for each line end that goes, so that lines can still be counted.
    body = re.sub(markup.ignored, lambda found: "\f" * found[0].count("\n"), body, flags=re.M)
    rows = []
    pieces = [*re.split(f"({markup.row_end})", body), ""]
    for piece, end in zip(pieces[::2], pieces[1::2], strict=True):
        piece = piece.replace("\f", "\n")
        number = line + piece[: len(piece) - len(piece.lstrip())].count("\n")
        line += (piece + end).count("\n")
        if piece.strip():
            rows.append(Line(number, _cells(piece.replace("\n", ""), markup.separator)))
    return rows


def _cells(row: str, separator: str) -> str:
    if not separator:
        return row
    cells = row.split(separator)
    bare = {cell: cell.strip() for cell in cells}
    for pattern, rest in _DRESS:
        bare = {cell: re.sub(pattern, rest, symbol) for cell, symbol in bare.items()}
    return "\t".join(map(bare.__getitem__, cells))


def rows_in_code(text: str) -> list[Line] | None:
    """The rows of a grid in brackets, or None if the text holds none."""
    if not any(bracket in text for bracket in "[({"):
        return None
    code = _COMMENT_OR_STRING.sub(lambda found: found[0] if found[0][0] in "\"'" else "", text)
    if shortened := _ELLIPSIS.search(code):
        raise MazeError(
            f"line {_line_at(code, shortened.end())}: the array was printed with ... in place of "
            "some cells; save it with numpy.save or numpy.savetxt"
        )
    for first, row in _STYLES:
        if found := first.search(code):
            rows, end = _coded_rows(code, found.end(), row)
            if len(rows) > 1 or not code[end:].strip("])};\n\t "):  # Else a title in brackets.
                _check_nothing_is_left_out(code, found.end(), end, first)
                return rows
            _check_no_loose_row(code, found.end(), end)
    return None


def _coded_rows(code: str, end: int, row: re.Pattern[str]) -> tuple[list[Line], int]:
    rows = []
    line = _line_at(code, end)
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
            f"line {_line_at(code, other.end())}: more rows in brackets begin here; a file holds "
            "one grid, and nothing may come between its rows"
        )
    _check_no_loose_row(code, start, end)


def _check_no_loose_row(code: str, start: int, end: int) -> None:
    loose = _LOOSE_ROW.search(code, 0, start) or _LOOSE_ROW.search(code, end)
    if loose and any(bracket in code[loose.start() :] for bracket in "])}"):
        raise _not_a_row(code, loose.end())


def _not_a_row(code: str, at: int) -> MazeError:
    return MazeError(
        f"line {_line_at(code, at)}: not a row like the others; write each out in full, in its own "
        "brackets or quotes"
    )


def _line_at(text: str, index: int) -> int:
    """The number, from 1, of the line that holds a character."""
    return text.count("\n", 0, index) + 1
