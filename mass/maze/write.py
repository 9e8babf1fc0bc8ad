"""A `Maze` into a file, in any dialect that can hold it."""

from dataclasses import replace
from io import BytesIO

import numpy as np

from mass.errors import MazeError
from mass.maze.cells import EMPTY, FOOD, KIND_NAMES, WALL, cells_where, is_walled
from mass.maze.maze import Maze
from mass.maze.read.dialects import DIALECTS, NATIVE, Dialect, dialect_named
from mass.maze.read.draft import ReadOptions, flags
from mass.maze.read.header import header_text
from mass.maze.read.reader import read
from mass.maze.read.text.partitions import drawing_text

BITMAP_SUFFIXES = (".png", ".bmp", ".gif", ".tif", ".tiff", ".ppm")
TEXT_SUFFIXES = (".txt", ".map", ".maze", ".csv", ".tsv")
_SEPARATORS = {".csv": ",", ".tsv": "\t"}


def encode(maze: Maze, dialect: str | None, suffix: str) -> tuple[bytes, list[str]]:
    """The bytes of a file with this extension, and what they do not keep."""
    chosen = dialect_for(dialect, suffix)
    _check_fits(maze, chosen)
    written = _with_wall_if_needed(maze, chosen)
    data = _file_bytes(written, chosen, suffix)
    notes = _what_is_lost(written, chosen, data)
    if written is not maze:
        notes.insert(0, "drew the surrounding wall, so rows and columns count one higher")
    return data, notes


def native_text(maze: Maze) -> str:
    if maze.partitions is not None:
        return header_text(maze, with_start=False) + drawing_text(maze)
    return header_text(maze) + _grid_text(maze, replace(NATIVE, starts=""))


def dialect_for(name: str | None, suffix: str) -> Dialect:
    is_image = suffix in BITMAP_SUFFIXES
    # A named dialect may have any extension but that of an image which would blur the cells.
    known = TEXT_SUFFIXES + BITMAP_SUFFIXES
    if suffix in (".jpg", ".jpeg", ".webp", ".svg") or (not name and suffix not in ("", *known)):
        raise MazeError(f"unknown extension {suffix}; use one of {', '.join(known)}")
    default = "bitmap" if is_image else "numeric" if suffix in _SEPARATORS else "native"
    dialect = dialect_named(name or default)
    if is_image != (dialect.layout == "bitmap"):
        raise MazeError(f"bitmaps, and nothing else, go in {', '.join(BITMAP_SUFFIXES)} files")
    return dialect


def _check_fits(maze: Maze, dialect: Dialect) -> None:
    if maze.partitions is not None and dialect not in (NATIVE, DIALECTS["mms"]):
        raise MazeError(f"the {dialect.name} dialect has no partitions; native and mms have")
    for kind in np.flatnonzero(np.bincount(maze.cells.ravel())).tolist():
        # Food alone can be left out, since --goal puts it back.
        if dialect.kinds and kind != FOOD and kind not in dialect.kinds.values():
            raise MazeError(f"the {dialect.name} dialect has no {KIND_NAMES[kind]}; native has")


def _with_wall_if_needed(maze: Maze, dialect: Dialect) -> Maze:
    """Draw a flat maze's wall where an open edge would wrap, or be lost as trailing spaces."""
    if maze.toroidal or is_walled(maze.cells) or dialect is NATIVE:
        return maze
    blank = maze.cells == EMPTY
    if maze.start and dialect.starts:
        blank[maze.start] = False
    blank[1:-1, 1:-1] = False
    floor_is_blank = next(iter(dialect.kinds), "") == " "
    if not dialect.wraps and not (floor_is_blank and blank.any()):
        return maze
    start = maze.start and (maze.start[0] + 1, maze.start[1] + 1)
    starts = tuple((row + 1, column + 1) for row, column in maze.starts or ())
    cells = np.pad(maze.cells, 1, constant_values=WALL)
    return replace(maze, cells=cells, start=start, starts=starts)


def _file_bytes(maze: Maze, dialect: Dialect, suffix: str) -> bytes:
    if dialect.layout == "bitmap":
        from mass.maze.read.image.bitmap import bitmap_bytes

        return bitmap_bytes(maze, suffix)
    if dialect.layout == "drawing":
        return drawing_text(maze).encode()
    if suffix in _SEPARATORS and maze.partitions is None:
        header = header_text(maze) if dialect is NATIVE else ""
        text = header + _grid_text(maze, replace(dialect, separator=_SEPARATORS[suffix]))
    else:
        text = native_text(maze) if dialect is NATIVE else _grid_text(maze, dialect)
    return text.encode(errors="replace")


def _grid_text(maze: Maze, dialect: Dialect) -> str:
    symbol_of = {kind: symbol for symbol, kind in reversed(list(dialect.kinds.items()))}
    table = [symbol_of.get(kind, symbol_of[EMPTY]) for kind in range(len(KIND_NAMES))]
    table.append(dialect.starts[0] if dialect.starts else symbol_of[EMPTY])
    cell_width = max(map(len, table))
    table = [(each.lower() if dialect.lower_case else each).ljust(cell_width) for each in table]
    symbols = np.array(table, bytes)[maze.cells]
    if maze.start:
        symbols[maze.start] = table[-1]
    height, width = symbols.shape
    rows = (dialect.row.format(dialect.separator.join(row.tobytes().decode())) for row in symbols)
    return dialect.header.format(width=width, height=height) + "\n".join(rows) + "\n"


def _what_is_lost(maze: Maze, dialect: Dialect, data: bytes) -> list[str]:
    """Read the file back, and list the options that it takes to get the same maze."""
    options = ReadOptions()
    if dialect.kinds and FOOD not in dialect.kinds.values():
        options["goal"] = cells_where(maze.cells == FOOD)
    back = _read_back(maze, data, options)
    if back is None:
        if dialect.layout == "bitmap":
            options["cells"] = maze.cells.shape[1], len(maze.cells)
        else:
            options["dialect"] = dialect.name
        back = _read_back(maze, data, options)
    if back is None:
        raise MazeError(f"the {dialect.name} dialect cannot hold this maze; native can")
    if back.toroidal != maze.toroidal:
        options["toroidal"] = maze.toroidal
    if back.moves != maze.moves:
        options["moves"] = maze.moves
    if maze.moves == 8 and maze.corners != (back.corners if back.moves == 8 else dialect.corners):
        options["corners"] = maze.corners
    if back.starts != maze.starts:
        options["starts"] = maze.starts
    if back.sensor != maze.sensor:
        options["sensor"] = maze.sensor
    needed = flags(options)
    notes = [f"to get the same maze back, read it with {needed}"] if needed else []
    if back.start != maze.start:
        notes.append(f"the {dialect.name} dialect does not keep the start")
    return notes


def _read_back(maze: Maze, data: bytes, options: ReadOptions) -> Maze | None:
    try:
        back = read(BytesIO(data), maze.name, options)
    except MazeError:
        return None
    return back if np.array_equal(back.cells, maze.cells) else None
