"""Text in which each symbol is a cell."""

import re
from collections import Counter
from itertools import islice, pairwise

from mass.errors import MazeError
from mass.maze.cells import check_size
from mass.maze.read.draft import (
    BLANKS_HINT,
    NO_GRID,
    Line,
    Page,
    ReadOptions,
    Row,
    filled_rows,
    named_symbols,
)
from mass.maze.read.text.numbering import check_not_a_list, without_numbering
from mass.maze.read.text.splitting import SEPARATORS, split_pairs, split_rows
from mass.maze.read.text.titles import (
    is_heading,
    is_prose,
    is_remark,
    passed_over,
    second_maze,
    without_titles,
)

_NUMBER = r"(0*[1-9]\d{0,8})"
# Headers that state the size: their lines, their text with single spaces, and their dialect.
_SIZE_HEADERS = (
    (4, re.compile(rf"type \w+\n(?:height|width) {_NUMBER}\n\w+ {_NUMBER}\nmap"), "movingai"),
    (2, re.compile(rf"{_NUMBER}\n{_NUMBER}"), "pyalcs"),
    (1, re.compile(rf"{_NUMBER}(?: | ?[x×] ?){_NUMBER}"), "flake"),
)


def read_grid(lines: list[Line], options: ReadOptions) -> Page:
    """The grid among lines that may also hold a size, labels, titles and margins."""
    page = Page([])
    named = named_symbols(options)
    lines, size = _take_size_header(lines, page)
    rows = _without_labels(
        split_pairs(lines, options, page.notes) or split_rows(lines, named), page, options
    )
    grid = _without_height(without_titles(filled_rows(rows), named, page.notes))
    if page.framed or (" " in named and not _is_closed(grid)):
        page.rows = _with_blanks(rows, grid)
    else:
        page.rows = _without_margins(grid)
    if len({len(row.symbols) for row in page.rows}) > 1:
        raise _why_not_a_rectangle(lines, page.rows, blanks_named=" " in named)
    height, width = len(page.rows), len(page.rows[0].symbols)
    check_size(height, width)
    if size and sorted(size) != sorted((height, width)):
        raise MazeError(
            f"the header gives {size[0]} by {size[1]} cells, but the grid from line "
            f"{grid[0].line} has {height} rows of {width}"
        )
    _check_gaps(page)
    return page


def read_table(rows: list[Row], options: ReadOptions) -> Page:
    """The grid in rows whose every cell is written out, even the blank ones."""
    page = Page([], framed=True)
    page.rows = _without_labels(rows, page, options)
    heading, *body = page.rows
    if body and is_heading(heading, body):
        page.notes.append(passed_over([heading.line]))
        page.rows = body
    if len({len(row.symbols) for row in page.rows}) > 1:
        raise _ragged(page.rows)
    check_size(len(page.rows), len(page.rows[0].symbols))
    return page


def _without_labels(rows: list[Row], page: Page, options: ReadOptions) -> list[Row]:
    is_stated = bool(options.get("dialect") or page.stated)
    filled = (row for row in rows if row.filled_width)
    if any(symbol.isdigit() for row in islice(filled, 12) for symbol in row.symbols[:2]):
        if not is_stated:
            check_not_a_list(rows)
        rows = without_numbering(rows, page, is_stated=is_stated)
    if not any(row.filled_width for row in rows):
        raise MazeError("no grid: the file holds only comments or blank lines")
    return rows


def _take_size_header(lines: list[Line], page: Page) -> tuple[list[Line], tuple[int, int] | None]:
    """The lines after a header that states the size, and that size. Comments may come first."""
    lines_of_text = [line for line in lines if line.text.strip(SEPARATORS + " ")]
    for index, line in enumerate(lines_of_text):
        for length, pattern, dialect in _SIZE_HEADERS:
            *header, below = lines_of_text[index : index + length + 1]
            # Above a row of as many numbers, these would be rows of a numeric grid themselves.
            numbers = len(re.findall(r"\d[\d.]*", below.text[:200]))
            could_be_rows = numbers > 0 and (length > 1 or numbers < 3)
            if could_be_rows or any(len(each.text) > 200 for each in header):
                continue
            words = (" ".join(re.findall(r'[^\s,;"]+', each.text.lower())) for each in header)
            if match := pattern.fullmatch("\n".join(words)):
                size = int(match[1]), int(match[2])
                check_size(*size)
                page.likely = dialect
                page.stated = dialect if dialect == "movingai" else None
                return [each for each in lines if each.number >= below.number], size
        if not is_remark(line.text[:200].strip()):
            break
    return lines, None


def _without_height(rows: list[Row]) -> list[Row]:
    """The rows without a line above them that holds only their number."""
    first, *body = rows
    number = "".join(first.symbols[:200]).strip()
    # A number that is about as wide as the grid may be one of its rows.
    if not (body and re.fullmatch(_NUMBER, number) and len(number) < body[0].filled_width - 1):
        return rows
    if int(number) == len(body):
        return body
    if set(number) <= set(body[0].symbols):  # A row of digits that was cut short.
        return rows
    raise MazeError(f"line {first.line} gives a height of {number}, but {len(body)} rows follow")


def _is_closed(rows: list[Row]) -> bool:
    """Whether no blank lies on the edge of what is filled in, so that blanks outside are margin."""
    shapes = [row.shape.rstrip() for row in rows]
    outline = {(len(shape), len(shape.lstrip())) for shape in shapes}
    return len(outline) == 1 and " " not in shapes[0].strip() + shapes[-1].strip()


def _with_blanks(rows: list[Row], grid: list[Row]) -> list[Row]:
    """The grid with its margins, and with every blank row that is long enough to be one."""
    lines = {row.line for row in grid}
    width = min(len(row.symbols) for row in grid)
    return [
        row
        for row in rows
        if row.line in lines or (not row.filled_width and len(row.symbols) >= width)
    ]


def _has_inner_blanks(rows: list[Row]) -> bool:
    return any(" " in row.shape.strip() for row in rows)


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


def _why_not_a_rectangle(lines: list[Line], rows: list[Row], *, blanks_named: bool) -> MazeError:
    numbers = {row.line for row in rows}
    texts = [line.text.strip() for line in lines if line.number in numbers]
    if is_prose(texts):
        return MazeError(NO_GRID)
    if blanks_named:
        return _ragged(rows)
    if len(set(map(len, texts))) == 1 and any(" " in text for text in texts):
        return MazeError(f"the rows line up only if their spaces are cells; {BLANKS_HINT}")
    return _ragged(rows, f"; {BLANKS_HINT}" if _has_inner_blanks(rows) else "")


def _ragged(rows: list[Row], hint: str = "") -> MazeError:
    width = Counter(len(row.symbols) for row in rows).most_common(1)[0][0]
    row = next(row for row in rows if len(row.symbols) != width)
    return MazeError(
        f"line {row.line}: ragged rows: this one has {len(row.symbols)} cells, "
        f"and the others {width}{hint}"
    )


def _check_gaps(page: Page) -> None:
    """Refuse a gap between rows that seems to begin a second maze, and note any other gap."""
    rows = page.rows
    spacing = min((below.line - above.line for above, below in pairwise(rows)), default=1)
    for above, below in pairwise(rows[1:-1]):
        if below.line - above.line > spacing:
            are_all_wall = len({*above.symbols, *below.symbols, *rows[0].symbols}) == 1
            if are_all_wall:
                raise MazeError(second_maze(below.line))
            if not any(note.endswith("as one maze") for note in page.notes):
                page.notes.append(f"read across the gap above line {below.line}, as one maze")
