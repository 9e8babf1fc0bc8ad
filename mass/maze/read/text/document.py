"""Text into a draft: comments out, then the drawing, the rows in code or markup, or a grid."""

import re

from mass.errors import MazeError
from mass.maze.cells import MAX_CELLS, TOO_MANY_CELLS
from mass.maze.read.dialects import fitting_dialects
from mass.maze.read.draft import Draft, Line, Page, ReadOptions
from mass.maze.read.foreign import check_text
from mass.maze.read.header import is_entry, read_header
from mass.maze.read.symbols import interpret
from mass.maze.read.text.grid import read_grid, read_table
from mass.maze.read.text.markup import rows_in_code, rows_in_markup
from mass.maze.read.text.partitions import is_drawing, is_ruled_table, read_drawing
from mass.maze.read.text.splitting import SEPARATORS, split_table
from mass.maze.read.text.titles import is_remark

MAX_LINES = 100_000
# Cells between semicolons, the first of them blank: a spreadsheet's row, not a comment.
_SEMICOLON_ROW = re.compile(r' *(?:; *"?[^;\s]?"? *){2,}+')
_OPENING_QUOTES = re.compile(r"""^\s*\w+\s*=\s*r?(?:"{3}|'{3})""")
_REMARK = re.compile(r"(?<=\S)\s++(?:#(?![\da-f]{6}\b)|;|//) ?([^\W\d]{2}.*)")


def read_text(text: str, options: ReadOptions) -> Draft:
    _check_length(text)
    text = text.replace("\r\n", "\n").replace("\r", "\n").lstrip("\ufeff").rstrip("\x1a")
    if not text or text.isspace():
        raise MazeError("the file is empty")
    check_text(text)
    if text.count("\n") > MAX_LINES:
        raise MazeError(f"too large: more than {MAX_LINES:,} lines")
    lines, comments = [], []
    for number, content in enumerate(text.split("\n"), 1):
        if _is_comment(content):
            comments.append(Line(number, content))
            content = ""
        lines.append(Line(number, content))
    # Separators in the middle line or near the end mean that a spreadsheet may have saved it.
    middle, last_but_one = lines[len(lines) // 2], lines[max(len(lines) - 2, 0)]
    if any(mark in middle.text + last_but_one.text for mark in SEPARATORS):
        comments = [Line(number, _out_of_its_cell(content)) for number, content in comments]
    header = read_header(comments)

    page = _read_page(lines, options, is_native="geometry" in header)
    if "geometry" in header:
        page.likely = page.likely or "native"
    elif page.doubt:
        raise MazeError(page.doubt)
    draft = interpret(page, header, options)
    wraps = header.get("geometry") if options.get("toroidal") is None else options["toroidal"]
    if wraps and not page.edges_match:
        raise MazeError("cannot wrap: the gaps in opposite edges of the drawing do not line up")
    return draft


def _check_length(text: str) -> None:
    """Refuse a grid that is plainly too large from a sample, before any copy of it is made."""
    if len(text) <= MAX_CELLS:
        return
    sample = text[len(text) // 2 : len(text) // 2 + 200_000]
    if "|" in sample or "+" in sample:  # A drawing: its size is checked from its first line.
        return
    words = re.findall(r"[^\s,;&]+", sample)
    in_unbroken_rows = sum(len(word) for word in words if len(word) > 30)
    cells = max(len(words), in_unbroken_rows)
    if cells * len(text) / len(sample) > 1.04 * MAX_CELLS:
        raise MazeError(TOO_MANY_CELLS)


def _read_page(lines: list[Line], options: ReadOptions, *, is_native: bool) -> Page:
    if is_drawing(lines):
        if is_native or not is_ruled_table(lines):
            return read_drawing(lines)
        lines = [Line(number, text.replace("+", "|")) for number, text in lines]  # as in Markdown
    text = "\n".join(line.text for line in lines)
    pasted = rows_in_code(text)
    # What looks like one row in brackets may be a whole MATLAB matrix.
    if len(pasted or ()) < 2 and (wrapped := rows_in_markup(text)):
        rows, is_table = wrapped
        return read_table(split_table(rows), options) if is_table else read_grid(rows, options)
    if pasted:
        return read_grid(pasted, options)
    return read_grid([_without_code(line) for line in lines if line.text], options)


def _without_code(line: Line) -> Line:
    """A row without a comment after it, or the opening of a long string before it."""
    text = _OPENING_QUOTES.sub("", line.text)
    comment = _REMARK.search(text)
    if comment and is_remark(comment[1]) and not fitting_dialects(set(text)):
        text = text[: comment.start()]
    return Line(line.number, text)


def _is_comment(text: str) -> bool:
    start = text[:200].lstrip(' \t",')
    if start.startswith(";"):
        return not _SEMICOLON_ROW.fullmatch(text)
    return is_entry(start)


def _out_of_its_cell(comment: str) -> str:
    """A comment without the quotes and empty columns that a spreadsheet saves it with."""
    comment = comment.strip(SEPARATORS + " ")
    return comment.strip('"').replace('""', '"') if comment.startswith('"') else comment
