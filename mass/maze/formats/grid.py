"""Text in which each symbol is a cell."""

import re
from collections import Counter
from itertools import pairwise

from mass.errors import MazeError
from mass.maze.cells import check_size
from mass.maze.formats.draft import Line, Page, Row
from mass.maze.formats.splitting import SEPARATORS, split_rows
from mass.maze.formats.titles import is_remark, without_titles

_NUMBER = r"(\d{1,9})"
# Headers that state the size, as they look with single spaces, and the dialect of each.
_SIZE_HEADERS = (
    (4, re.compile(rf"type \w+\n(?:height|width) {_NUMBER}\n\w+ {_NUMBER}\nmap"), "movingai"),
    (2, re.compile(rf"{_NUMBER}\n{_NUMBER}"), "pyalcs"),
    (1, re.compile(rf"{_NUMBER}(?: | ?[x×] ?){_NUMBER}"), "flake"),
)


def read_grid(lines: list[Line], named: str) -> Page:
    page = Page([])
    lines, size = _take_size_header(lines, page)
    rows = split_rows(lines, named)
    filled = [row for row in rows if row.filled_width]
    if not filled:
        raise MazeError("no grid: the file holds only comments or blank lines")
    grid = without_titles(filled, named, page.notes)
    if " " in named:  # Then a blank row is a row of empty cells, unless it is too short to be.
        width = max(row.filled_width for row in grid)
        inside = range(grid[0].line, grid[-1].line + 1)
        grid = [
            row
            for row in rows
            if row.line in inside and (row.filled_width or len(row.symbols) >= width)
        ]
    page.rows = _rectangle(grid, named)
    height, width = len(page.rows), len(page.rows[0].symbols)
    check_size(height, width)
    if size and sorted(size) != sorted((height, width)):
        raise MazeError(
            f"the header gives {size[0]} by {size[1]} cells, but the grid from line "
            f"{grid[0].line} has {height} rows of {width}"
        )
    _check_one_maze(page.rows)
    return page


def _take_size_header(lines: list[Line], page: Page) -> tuple[list[Line], tuple[int, int] | None]:
    """The lines after a header that states the size, and that size. Comments may come first."""
    lines_of_text = [line for line in lines if line.text.strip(SEPARATORS + " ")]
    for index, line in enumerate(lines_of_text):
        for length, pattern, dialect in _SIZE_HEADERS:
            *header, below = lines_of_text[index : index + length + 1]
            if any(len(each.text) > 200 for each in header) or re.search(r"\d", below.text):
                continue  # Above more digits, these would be rows of a numeric grid.
            words = (" ".join(re.findall(r'[^\s,;"]+', each.text.lower())) for each in header)
            if match := pattern.fullmatch("\n".join(words)):
                size = int(match[1]), int(match[2])
                check_size(*size)
                page.likely = dialect
                page.stated = dialect if length == 4 else None
                return [each for each in lines if each.number >= below.number], size
        if not is_remark(line.text[:200].strip()):
            break
    return lines, None


def _rectangle(rows: list[Row], named: str) -> list[Row]:
    """Rows of one width, without their margins."""
    shapes = [row.shape for row in rows]
    if " " in named or any(" " in shape.strip() for shape in shapes):
        # Blanks are cells, so only the margin that all rows share can go.
        left = min(len(shape) - len(shape.lstrip()) for shape in shapes if shape.strip())
        ends = [len(shape.rstrip()) for shape in shapes]
        right = max(ends) if " " in named else Counter(ends).most_common(1)[0][0]
        spans = [(left, max(end, right)) for end in ends]
    else:
        spans = [(len(shape) - len(shape.lstrip()), len(shape.rstrip())) for shape in shapes]
    rows = [Row(row.line, row.symbols[a:b]) for row, (a, b) in zip(rows, spans, strict=True)]
    width = Counter(len(row.symbols) for row in rows).most_common(1)[0][0]
    for row in rows:
        if len(row.symbols) != width:
            raise MazeError(
                f"line {row.line}: ragged rows: this one has {len(row.symbols)} cells, "
                f"and the others {width}"
            )
    return rows


def _check_one_maze(rows: list[Row]) -> None:
    """Two walled grids, one above the other, must not be read as one maze with a thick wall."""
    spacing = min((below.line - above.line for above, below in pairwise(rows)), default=1)
    for above, below in pairwise(rows[2:-2]):
        solid = len({*above.symbols, *below.symbols, *rows[0].symbols}) == 1
        if solid and below.line - above.line > spacing:
            raise MazeError(
                f"line {below.line}: a second maze seems to start here; give each a file of its "
                "own, or take out the gap if they are one"
            )
