"""Mazes with partitions, drawn with posts, dashes and bars."""

import re
from collections.abc import Iterable, Iterator
from itertools import pairwise

import numpy as np

from mass.errors import MazeError
from mass.maze.cells import EAST_PARTITION, SOUTH_PARTITION, SYMBOLS, check_size
from mass.maze.maze import Maze
from mass.maze.read.draft import Line, Page, Row
from mass.maze.read.text.titles import passed_over, second_maze

_POSTS = "+oO"
_BEGINNING = re.compile(r"\s*(?:[+oO](?: +[+oO])*+-+[+oO]|\+  +\+)[-+oO\s]*$")


def is_drawing(lines: list[Line]) -> bool:
    has_posts = any(_BEGINNING.match(line.text) for line in lines)
    return has_posts and not any(line.text.lstrip().startswith("++") for line in lines)


def is_ruled_table(lines: list[Line]) -> bool:
    """Whether every cell is boxed in, so that the lines are a table's rules and not partitions."""
    texts = [line.text.strip() for line in lines]
    rules = [text for text in texts if text.startswith("+")]
    bars = [text.count("|") for text in texts if text.startswith("|")]
    if not rules or any(" " in text for text in rules):
        return False
    posts = rules[0].count("+")
    return posts > 2 and len(bars) > 1 and 2 * bars.count(posts) > len(bars)


def read_drawing(lines: list[Line]) -> Page:
    lines = [Line(at, text.replace("\xa0", " ").rstrip()) for at, text in lines if text.strip()]
    fences = [index for index, line in enumerate(lines) if _is_fence(line.text)]
    top = lines[fences[0]]
    indent = len(top.text) - len(top.text.lstrip())
    pitch = len(re.split(f"[{_POSTS}]", top.text, maxsplit=2)[1]) + 1
    rows, columns = len(fences) - 1, (len(top.text) - indent - 1) // pitch
    check_size(rows, columns)
    outside = lines[: fences[0]] + lines[fences[-1] + 1 :]
    strays = [line for line in outside if re.match(r"\s*[|+]|.*\|$", line.text)] if rows else [top]
    if strays:
        raise MazeError(f"line {strays[0].number}: the drawing must begin and end with +---+ lines")

    across = np.array([_read_fence(lines[index], indent, pitch, columns) for index in fences])
    page = Page([])
    bars = list[list[bool]]()
    for above, below in pairwise(fences):
        if below - above > 2 or lines[below].number - lines[above].number < 2:
            number = lines[min(above + 2, below)].number
            raise MazeError(f"line {number}: lines of cells and +---+ lines must alternate")
        # On a torus, a line of cells may have nothing in it to draw.
        line = lines[above + 1] if below - above == 2 else Line(lines[above].number + 1, "")
        if not line.text and across[len(bars) : len(bars) + 2].all():
            page.doubt = second_maze(lines[below].number)
        row, upright = _read_cells(line, indent, pitch, columns)
        page.rows.append(row)
        bars.append(upright)
    down = np.array(bars)

    page.partitions = (down[:, 1:] * EAST_PARTITION + across[1:] * SOUTH_PARTITION).astype(np.uint8)
    page.edges_match = bool((across[0] == across[-1]).all() and (down[:, 0] == down[:, -1]).all())
    page.closed = bool(across[[0, -1]].all() and down[:, [0, -1]].all())
    page.stated = "native" if any(set(row.symbols) != {"."} for row in page.rows) else "mms"
    if outside:
        page.notes.append(passed_over([line.number for line in outside]))
    return page


def _is_fence(text: str) -> bool:
    """A line of posts. One with a slip in it still counts, so that the slip can be pointed at."""
    return "|" not in text and bool(re.match(rf"\s*[{_POSTS}][- ]+[{_POSTS}]", text))


def _read_fence(line: Line, indent: int, pitch: int, columns: int) -> list[bool]:
    """Whether a partition is drawn above each cell."""
    pattern = rf"\s{{{indent}}}(?:[{_POSTS}](?:-{{{pitch - 1}}}| {{{pitch - 1}}}))*+"
    match = re.match(pattern, line.text)
    end = match.end() if match else 0
    if end != indent + columns * pitch or line.text[end:] not in list(_POSTS):
        raise MazeError(
            f"line {line.number}, column {end + 1}: ragged drawing: expected {columns} cells, "
            f"each {pitch - 1} dashes or spaces between posts"
        )
    return [char == "-" for char in line.text[indent + 1 :: pitch]]


def _read_cells(line: Line, indent: int, pitch: int, columns: int) -> tuple[Row, list[bool]]:
    """The symbol in each cell, and whether a bar stands at each post."""
    text = line.text[indent:].ljust(columns * pitch + 1)
    symbols = [
        text[post + 1 : post + pitch].strip() or "." for post in range(0, len(text) - 1, pitch)
    ]
    bars = text[::pitch]
    misplaced = line.text[:indent].strip() or set(bars) - {"|", " "} or "|" in "".join(symbols)
    if misplaced or len(text) > columns * pitch + 1:
        raise MazeError(f"line {line.number}: ragged drawing: the bars are not under the posts")
    return Row(line.number, symbols), [bar == "|" for bar in bars]


def drawing_text(maze: Maze) -> str:
    symbols = np.array(["   ", *(f" {symbol} " for symbol in SYMBOLS[1:])], object)[maze.cells]
    if maze.start:
        symbols[maze.start] = " S "
    return "".join(line.rstrip() + "\n" for line in drawing_lines(maze, symbols, 3))


def drawing_lines(maze: Maze, rows: Iterable[Iterable[str]], cell_width: int) -> Iterator[str]:
    """The maze's partitions, drawn around any contents of its cells."""
    partitions = np.zeros_like(maze.cells) if maze.partitions is None else maze.partitions
    east = partitions & EAST_PARTITION > 0
    south = partitions & SOUTH_PARTITION > 0
    if not maze.toroidal:
        east[:, -1] = south[-1] = True

    wall = "-" * cell_width
    gap = " " * cell_width

    def fence(row: int) -> str:
        sides = (wall if drawn else gap for drawn in south[row].tolist())
        return "+" + "+".join(sides) + "+"

    yield fence(-1)
    for row, contents in enumerate(rows):
        bars = ["|" if drawn else " " for drawn in east[row].tolist()]
        yield bars[-1] + "".join(inside + bar for inside, bar in zip(contents, bars, strict=True))
        yield fence(row)
