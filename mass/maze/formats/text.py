"""Text into a draft: comments out, then the grid, the pasted rows or the drawing."""

import re

from mass.errors import MazeError
from mass.maze.cells import MAX_CELLS, TOO_MANY_CELLS, is_walled
from mass.maze.formats.draft import Draft, Line, Page
from mass.maze.formats.drawing import is_drawing, read_drawing
from mass.maze.formats.grid import read_grid
from mass.maze.formats.header import is_entry, read_header
from mass.maze.formats.options import ReadOptions, named_symbols
from mass.maze.formats.pasted import unpasted
from mass.maze.formats.splitting import SEPARATORS
from mass.maze.formats.symbols import interpret
from mass.maze.formats.titles import is_remark

MAX_LINES = 100_000
# Cells between semicolons, the first of them blank: a spreadsheet's row, not a comment.
_SEMICOLON_ROW = re.compile(r' *(?:; *"?[^;\s]?"? *){2,}+')
_OPENING_QUOTES = re.compile(r"""^\s*\w+\s*=\s*r?(?:"{3}|'{3})""")
_REMARK = re.compile(r"(?<=\S)\s++(?:#|;|//) ?([^\W\d]{2}.*)")


def read_text(text: str, options: ReadOptions) -> Draft:
    _check_length(text)
    text = text.replace("\r\n", "\n").replace("\r", "\n").lstrip("\ufeff").rstrip("\x1a")
    if not text or text.isspace():
        raise MazeError("the file is empty")
    if text.count("\n") > MAX_LINES:
        raise MazeError(f"too large: more than {MAX_LINES:,} lines")
    lines, comments = [], []
    for number, content in enumerate(text.split("\n"), 1):
        if _is_comment(content):
            comments.append(Line(number, content))
            content = ""
        lines.append(Line(number, content))
    if any(mark in lines[len(lines) // 2].text + lines[-2:][0].text for mark in SEPARATORS):
        comments = [Line(number, _out_of_its_cell(content)) for number, content in comments]
    header = read_header(comments)

    page = _read_page(lines, named_symbols(options))
    if "geometry" in header:
        page.likely = page.likely or "native"
    elif page.doubt:
        raise MazeError(page.doubt)
    dialect, cells, start = interpret(page, options)
    wanted = header.get("geometry") if options.get("toroidal") is None else options["toroidal"]
    if wanted and not page.edges_match:
        raise MazeError("cannot wrap: the gaps in opposite edges of the drawing do not line up")
    open_edge = page.edges_match and not page.closed and not is_walled(cells)
    moves = dialect.moves if page.partitions is None else 4
    toroidal = dialect.wraps and open_edge
    return Draft(cells, dialect, header, page.notes, toroidal, moves, page.partitions, start)


def _check_length(text: str) -> None:
    """Refuse a grid that is plainly too large from a sample, before any copy of it is made."""
    if len(text) <= MAX_CELLS:
        return
    sample = text[len(text) // 2 : len(text) // 2 + 200_000]
    if "|" in sample or "+" in sample:  # A drawing: its size is checked from its first line.
        return
    words = re.findall(r"[^\s,;]+", sample)
    cells = max(len(words), sum(len(word) for word in words if len(word) > 30))
    if cells * len(text) / len(sample) > 1.04 * MAX_CELLS:
        raise MazeError(TOO_MANY_CELLS)


def _read_page(lines: list[Line], named: str) -> Page:
    if is_drawing(lines):
        return read_drawing(lines)
    if rows := unpasted("\n".join(line.text for line in lines)):
        return read_grid(rows, named)
    return read_grid([_without_code(line) for line in lines if line.text], named)


def _without_code(line: Line) -> Line:
    """A row without a comment after it, or the opening of a long string before it."""
    text = _OPENING_QUOTES.sub("", line.text)
    comment = _REMARK.search(text)
    return Line(line.number, text[: comment.start()] if comment and is_remark(comment[1]) else text)


def _is_comment(text: str) -> bool:
    start = text[:200].lstrip(' \t",')
    if start.startswith(";"):
        return not _SEMICOLON_ROW.fullmatch(text)
    return is_entry(start)


def _out_of_its_cell(comment: str) -> str:
    """A comment without the quotes and empty columns that a spreadsheet saves it with."""
    comment = comment.strip(SEPARATORS + " ")
    return comment.strip('"').replace('""', '"') if comment.startswith('"') else comment
