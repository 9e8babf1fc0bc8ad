"""Text in which each symbol is a cell."""

import re
from collections import Counter
from itertools import pairwise

from mass.errors import MazeError
from mass.maze.cells import check_size
from mass.maze.formats.draft import BLANKS_HINT, Line, Page, Row
from mass.maze.formats.splitting import SEPARATORS, split_rows
from mass.maze.formats.titles import is_remark, second_maze, without_titles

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
    if " " in named and not _is_closed(grid):
        page.rows = _with_blanks(rows, grid)
    else:
        page.rows = _without_margins(grid)
    blanks_may_be_cells = _has_inner_blanks(grid) or _lines_up_as_typed(lines, grid)
    _check_rectangle(page.rows, hint=" " not in named and blanks_may_be_cells)
    height, width = len(page.rows), len(page.rows[0].symbols)
    check_size(height, width)
    if size and sorted(size) != sorted((height, width)):
        raise MazeError(
            f"the header gives {size[0]} by {size[1]} cells, but the grid from line "
            f"{grid[0].line} has {height} rows of {width}"
        )
    _check_gaps(page)
    return page


def _take_size_header(lines: list[Line], page: Page) -> tuple[list[Line], tuple[int, int] | None]:
    """The lines after a header that states the size, and that size. Comments may come first."""
    lines_of_text = [line for line in lines if line.text.strip(SEPARATORS + " ")]
    for index, line in enumerate(lines_of_text):
        for length, pattern, dialect in _SIZE_HEADERS:
            *header, below = lines_of_text[index : index + length + 1]
            # Above a row of as many numbers, these would be rows of a numeric grid themselves.
            numbers = len(re.findall(r"\d[\d.]*", below.text[:200]))
            if any(len(each.text) > 200 for each in header) or (
                numbers and (length > 1 or numbers < 3)
            ):
                continue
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


def _is_closed(rows: list[Row]) -> bool:
    """Whether no blank lies on the edge of what is filled in, so that blanks outside are margin."""
    shapes = [row.shape.rstrip() for row in rows]
    outline = {(len(shape), len(shape.lstrip())) for shape in shapes}
    return len(outline) == 1 and " " not in shapes[0].strip() + shapes[-1].strip()


def _with_blanks(rows: list[Row], grid: list[Row]) -> list[Row]:
    """The grid with its margins, and with every blank row that is long enough to be one."""
    lines, width = {row.line for row in grid}, min(len(row.symbols) for row in grid)
    return [
        row
        for row in rows
        if row.line in lines or (not row.filled_width and len(row.symbols) >= width)
    ]


def _has_inner_blanks(rows: list[Row]) -> bool:
    return any(" " in row.shape.strip() for row in rows)


def _lines_up_as_typed(lines: list[Line], grid: list[Row]) -> bool:
    """Whether the rows would be of one length if their spaces were cells, not separators."""
    numbers = {row.line for row in grid}
    texts = [line.text.strip() for line in lines if line.number in numbers]
    return len(set(map(len, texts))) == 1 and any(" " in text for text in texts)


def _without_margins(rows: list[Row]) -> list[Row]:
    shapes = [row.shape for row in rows]
    if _has_inner_blanks(rows):  # Blanks are cells.
        # Only the margin that all rows share can go.
        left = min(len(shape) - len(shape.lstrip()) for shape in shapes)
        ends = [len(shape.rstrip()) for shape in shapes]
        right = Counter(ends).most_common(1)[0][0]
        spans = [(left, max(end, right)) for end in ends]
    else:
        spans = [(len(shape) - len(shape.lstrip()), len(shape.rstrip())) for shape in shapes]
    return [Row(row.line, row.symbols[a:b]) for row, (a, b) in zip(rows, spans, strict=True)]


def _check_rectangle(rows: list[Row], *, hint: bool) -> None:
    width = Counter(len(row.symbols) for row in rows).most_common(1)[0][0]
    for row in rows:
        if len(row.symbols) != width:
            raise MazeError(
                f"line {row.line}: ragged rows: this one has {len(row.symbols)} cells, "
                f"and the others {width}" + f"; {BLANKS_HINT}" * hint
            )


def _check_gaps(page: Page) -> None:
    """Two grids, one above the other, must not be read as one without a word."""
    rows = page.rows
    spacing = min((below.line - above.line for above, below in pairwise(rows)), default=1)
    for above, below in pairwise(rows[1:-1]):
        if below.line - above.line > spacing:
            if len({*above.symbols, *below.symbols, *rows[0].symbols}) == 1:
                raise MazeError(second_maze(below.line))
            if not any(note.endswith("as one maze") for note in page.notes):
                page.notes.append(f"read across the gap above line {below.line}, as one maze")
