"""Numpy's .npy files."""

from io import BytesIO
from math import prod
from tokenize import TokenError
from typing import Any

import numpy as np
from numpy.lib import format as npy
from numpy.typing import NDArray

from mass.errors import MazeError
from mass.maze.cells import MAX_CELLS, TOO_MANY_CELLS
from mass.maze.read.draft import Draft, ReadOptions, Row
from mass.maze.read.symbols import interpret
from mass.maze.read.text.document import MAX_LINES, read_text
from mass.maze.read.text.grid import read_table
from mass.maze.read.text.splitting import symbol_in

_MOST_VALUES = 256


def read_array(data: bytes, options: ReadOptions) -> Draft:
    array = _load(data)
    if array.dtype.kind == "S":
        array = np.char.decode(array, "latin-1")
    if array.ndim == 1 and array.dtype.kind == "U":  # a string to a row
        return read_text("\n".join(array.tolist()), options)
    grid = array.squeeze() if array.ndim > 2 else array
    if grid.ndim != 2 or not grid.size:
        raise MazeError(f"is a numpy array of shape {array.shape}, not rows and columns of cells")
    if len(grid) > MAX_LINES:
        raise MazeError(f"too large: more than {MAX_LINES:,} rows")
    values = np.unique(grid)
    if len(values) > _MOST_VALUES:
        raise MazeError(f"is a numpy array of {len(values):,} different values, not kinds of cell")
    symbols = [symbol_in(str(value)) for value in values]
    table = np.array(symbols, object)
    is_short = all(len(symbol) == 1 for symbol in symbols)
    cells = (table[np.searchsorted(values, row)].tolist() for row in grid)
    rows = [Row(line, "".join(row) if is_short else row) for line, row in enumerate(cells, 1)]
    return interpret(read_table(rows, options), {}, options)


def _load(data: bytes) -> NDArray[Any]:
    """The array, once its header has shown that it is small enough and holds plain values."""
    stream = BytesIO(data)
    try:
        is_old = npy.read_magic(stream) == (1, 0)
        read_header = npy.read_array_header_1_0 if is_old else npy.read_array_header_2_0
        shape, _, dtype = read_header(stream)
        if prod(shape) > MAX_CELLS:
            raise MazeError(TOO_MANY_CELLS)
        if dtype.kind not in "biufSU":
            raise MazeError(
                f"is a numpy array of {dtype.name}, and only numbers or text are read (never a "
                "pickle); save array.astype(int) or array.astype(str)"
            )
        if prod(shape) * dtype.itemsize > len(data):
            raise MazeError("a damaged numpy array: the file is cut short")
        return np.asarray(np.load(BytesIO(data), allow_pickle=False))
    except MazeError:
        raise
    except (ValueError, SyntaxError, TypeError, EOFError, TokenError) as error:
        raise MazeError(f"a damaged numpy array: {str(error).splitlines()[0][:80]}") from None
