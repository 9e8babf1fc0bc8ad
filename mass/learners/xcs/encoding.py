"""A percept as a string of bits."""

from typing import Final, NamedTuple

import numpy as np

from mass.kernels.arrays import Indices, Offsets
from mass.kernels.compiling import step
from mass.maze.cells import SECOND_FOOD, SECOND_WALL, SYMBOLS
from mass.pomdp.spaces import Spaces

# By bits a cell, the codes of: empty, the two walls, the two foods, and an enemy.
_CELL_CODES: Final = {
    2: (0b00, 0b10, 0b10, 0b11, 0b11, 0b01),
    3: (0b000, 0b010, 0b011, 0b110, 0b111, 0b001),
}


class Encoding(NamedTuple):
    attribute: Offsets  # [bit] the attribute that it belongs to
    shift: Offsets  # [bit] its place in that attribute's code
    codes: Offsets  # [symbol]


def encoding_of(spaces: Spaces, cell_bits: int | None = None) -> Encoding:
    """A maze's cells take two bits, or three if it has two kinds of wall or of food.

    In any other task, each attribute is its number in binary.
    """
    if spaces.alphabet == SYMBOLS:
        has_two_kinds = any({SECOND_WALL, SECOND_FOOD} & set(shown) for shown in spaces.symbols)
        width = cell_bits or (3 if has_two_kinds else 2)
        widths, codes = [width] * len(spaces.symbols), np.array(_CELL_CODES[width], np.int64)
    else:
        widths = [int(max(shown)).bit_length() for shown in spaces.symbols]
        codes = np.arange(spaces.size, dtype=np.int64)
    attribute = [attribute for attribute, width in enumerate(widths) for _ in range(width)]
    shift = [shift for width in widths for shift in reversed(range(width))]
    return Encoding(np.array(attribute, np.int64), np.array(shift, np.int64), codes)


@step
def bit_of(encoding: Encoding, percept: Indices, position: int) -> int:
    code = encoding.codes[percept[encoding.attribute[position]]]
    return int((code >> encoding.shift[position]) & 1)
