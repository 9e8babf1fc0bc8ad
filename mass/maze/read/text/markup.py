"""A grid inside a table or a string: rows of symbols, with markup around and between them."""

import re
from dataclasses import dataclass

from mass.errors import MazeError
from mass.maze.cells import MAX_CELLS, TOO_MANY_CELLS
from mass.maze.read.draft import Line, line_at


@dataclass(frozen=True)
class Markup:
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
    Markup(  # LaTeX
        hint="\\begin",
        body=rf"\\begin\{{{_TABLE}\}}(?:\[\w\]|(?<!matrix\}}){_BRACES})*+"
        r"((?:[^\\]++|\\(?!end\b)(?s:.))*+)\\end",
        ignored=r"\\(?:hline|(?:top|mid|bottom)rule|c(?:line|midrule)\{[\d-]*\})"
        r"|(?<=\\\\)\[\w+\]",
        row_end=r"\\\\|\\tabularnewline",
        separator="&",
        comment=r"(?<!\\)%.*",
    ),
    Markup(  # Markdown
        hint="|",
        body=rf"^((?: *+\|.*\| *+(?:\n|\Z)|(?=.*\|).*+\n{_RULE}\n){_BARRED}++)",
        # The rule goes, and so does a heading with nothing in it.
        ignored=rf"\A[ |]*+\n{_RULE}|{_RULE}|^ *+\||\| *+$",
        row_end=r"\n",
        separator="|",
    ),
    Markup(  # MATLAB and Julia: one pair of brackets around all the rows
        hint="[",
        body=r"(?:^|[=(])[ \t]*+\[(?=[.\s]*+[-\d'\"][^\[\];\n]*+[;\n]\s*+[^\s\]])"
        r"([^\[\]=]*+)\](?!')",
        ignored=r"\.\.\. *\n",
        row_end=r"[;\n]",
        comment=r"(?:^|(?<=[\d;\[]))[ \t]*+%.*",
    ),
    Markup(  # One string, perhaps in pieces, with \n or (in D4RL) \\ after each row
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
            line = line_at(code, other.start())
            raise MazeError(f"line {line}: a second grid begins here; a file holds one")
        if markup.separator and found[1].count(markup.separator) > 1.01 * MAX_CELLS:
            raise MazeError(TOO_MANY_CELLS)
        first_line = line_at(code, found.start(1))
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
        line = line_at(code, stray.start())
        raise MazeError(f"line {line}: not a row like the others; mend its quotes or bars")


def _rows(body: str, line: int, markup: Markup) -> list[Line]:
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
