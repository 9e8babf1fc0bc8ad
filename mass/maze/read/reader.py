"""A file's bytes or text into a `Maze`."""

import os
import re
from collections.abc import Iterator, Sequence
from typing import BinaryIO, Unpack

import webencodings

from mass.errors import MazeError
from mass.maze.cells import EMPTY, FOOD, KIND_NAMES, Cell, Grid, is_food, is_wall, is_walled
from mass.maze.maze import Maze, chosen_starts
from mass.maze.read.draft import (
    MAX_BYTES,
    TOO_MANY_BYTES,
    Draft,
    ReadOptions,
    grid_shape,
    size_text,
)
from mass.maze.read.foreign import check_binary
from mass.maze.read.text.document import read_text

_NETPBM = re.compile(rb"P[1-6]\s++(?:#.*+\s++)*+\d+\s++\d+\s")  # the one image that may be text


def parse(text: str, **options: Unpack[ReadOptions]) -> Maze:
    """The maze in a string. The options have been parsed already, as they have for `read`."""
    return _finish(read_text(text, options), "maze", options)


def read(stream: BinaryIO, name: str, options: ReadOptions) -> Maze:
    """The maze in a file of any form. It takes `name` unless the file gives one."""
    return _finish(_draft(stream, options), name, options)


def _draft(stream: BinaryIO, options: ReadOptions) -> Draft:
    if stream.seekable():
        start = stream.tell()
        if stream.seek(0, os.SEEK_END) - start > MAX_BYTES:
            raise MazeError(TOO_MANY_BYTES)
        stream.seek(start)
    data = stream.read(MAX_BYTES + 1)
    if len(data) > MAX_BYTES:
        raise MazeError(TOO_MANY_BYTES)
    if data.startswith(b"\x93NUMPY"):
        from mass.maze.read.table.npy import read_array

        return read_array(data, options)
    if data.startswith(b"PK\x03\x04"):
        from mass.maze.read.table.workbook import read_workbook

        return read_workbook(data, options)
    check_binary(data)
    text, _ = webencodings.decode(data, "utf-8")
    if _is_binary(text[:4096]) or _NETPBM.match(data):
        from mass.maze.read.image.bitmap import read_bitmap

        return read_bitmap(data, options)
    del data  # A large file need not be held twice.
    return read_text(text, options)


def _is_binary(text: str) -> bool:
    return "\0" in text or 4 * text.count("\ufffd") > len(text)


def _finish(draft: Draft, name: str, options: ReadOptions) -> Maze:
    """Settle each choice: the user's word first, then the header's, then the dialect's."""
    cells, header = draft.cells, draft.header
    start = header.get("start", draft.start)
    if (shape := grid_shape(options)) and shape != cells.shape:
        raise MazeError(
            f"--cells says {size_text(shape)}, but the grid is {size_text(cells.shape)}"
        )
    if wanted := draft.goals or options.get("goal"):
        cells = _with_goals(cells, wanted, draft.notes)
        start = None if start in wanted else start
    if not (cells == EMPTY).any():
        raise MazeError(
            f"no empty cell, read as {draft.dialect.name}; --empty names its symbol (' ' for blank)"
        )
    if not is_food(cells).any():
        raise MazeError(
            f"no food, read as {draft.dialect.name}; --goal ROW,COL places it, or --food names "
            "its symbol"
        )
    toroidal = options.get("toroidal")
    return Maze(
        cells,
        toroidal=header.get("geometry", draft.toroidal) if toroidal is None else toroidal,
        moves=options.get("moves") or header.get("moves", draft.moves),
        partitions=draft.partitions,
        start=start,
        name=header.get("name") or name,
        source=header.get("source", ""),
        dialect=draft.dialect.name,
        notes=(*draft.notes, *_guesses(draft, options)),
        sensor=options.get("sensor") or header.get("sensor"),
        starts=chosen_starts(options.get("starts") or header.get("starts"), start),
        corners=options.get("corners") or header.get("corners", draft.corners),
    )


def _guesses(draft: Draft, options: ReadOptions) -> Iterator[str]:
    """A note for each rule that neither the file nor the user gave."""
    if options.get("dialect"):
        return
    if options.get("toroidal") is None and "geometry" not in draft.header:
        if draft.toroidal:
            yield "read the open edge as wrapping round; --flat puts a wall around it"
        elif draft.dialect.walled and not is_walled(draft.cells):
            yield "put a wall around the open edge, but the file may be cut short; --flat if not"
        elif draft.guessed and draft.partitions is None and _could_wrap(draft.cells):
            yield "read the open edge as walled in; --toroidal wraps it round"
    moves = options.get("moves") or draft.header.get("moves")
    if draft.guessed and moves is None:
        other = "--moves 4 leaves out" if draft.moves == 8 else "--moves 8 adds"
        yield f"assumed {draft.moves} moves; {other} the diagonals"
    said = options.get("corners") or "corners" in draft.header
    if draft.guessed and draft.corners == "blocked" and moves != 4 and not said:
        yield "assumed that diagonal moves cut no corners; --corners cut lets them"


def _could_wrap(cells: Grid) -> bool:
    """Whether an open cell on one edge faces an open cell on the opposite edge."""
    return any((~is_wall(each[0]) & ~is_wall(each[-1])).any() for each in (cells, cells.T))


def _with_goals(cells: Grid, wanted: Sequence[Cell], notes: list[str]) -> Grid:
    """The cells with food at the goals and nowhere else."""
    food = is_food(cells)
    cells = cells.copy()
    cells[food] = EMPTY
    rows, columns = cells.shape
    for goal in wanted:
        if not (0 <= goal[0] < rows and 0 <= goal[1] < columns):
            raise MazeError(
                f"the goal {goal} is outside the grid of {rows} rows and {columns} columns, "
                "counted from 0"
            )
        if cells[goal] not in (EMPTY, FOOD):
            raise MazeError(f"the goal {goal} is on the {KIND_NAMES[cells[goal]]} there")
        cells[goal] = FOOD
        food[goal] = False
    if food.any():
        notes.append("--goal takes the place of the file's own food, which is read as empty")
    return cells
