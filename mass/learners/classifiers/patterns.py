"""Conditions, effects and percepts, packed into machine words.

A pattern holds a symbol or a wildcard for each attribute, in a field of `bits` bits. Its words
alternate between the symbols and a mask that is set over every field that holds one.
"""

from typing import Final

import numpy as np
from numpy.typing import NDArray

from mass.kernels.arrays import GOLDEN, HALF, Indices, Offsets
from mass.kernels.compiling import step

Pattern = NDArray[np.int64]
Symbols = Indices | Offsets  # one for each attribute

WILDCARD: Final = -1


def field_bits(size: int) -> int:
    """The width of a field for so many symbols: a power of two, so none straddles two words."""
    return next(bits for bits in (1, 2, 4, 8, 16, 32) if size <= 1 << bits)


def unpacked(pattern: Pattern, attributes: int, bits: int) -> list[int]:
    """The symbol or wildcard of each attribute."""
    words = pattern.tolist()  # Python's integers are quicker than numpy's.
    return [symbol_at(words, attribute, bits) for attribute in range(attributes)]


@step
def count_bits(mask: int) -> int:
    """The ones in a number that is not negative."""
    count = 0
    while mask:
        mask &= mask - 1  # This clears the lowest.
        count += 1
    return count


@step
def symbol_at(pattern: Pattern, attribute: int, bits: int) -> int:
    word = 2 * ((attribute * bits) >> 6)
    shift = (attribute * bits) & 63
    if not (pattern[word + 1] >> shift) & 1:
        return WILDCARD
    return int((pattern[word] >> shift) & ((1 << bits) - 1))


@step
def put(pattern: Pattern, attribute: int, symbol: int, bits: int) -> None:
    word = 2 * ((attribute * bits) >> 6)
    shift = (attribute * bits) & 63
    field = np.int64((1 << bits) - 1) << shift
    pattern[word] &= ~field
    pattern[word + 1] &= ~field
    if symbol != WILDCARD:
        pattern[word] |= np.int64(symbol) << shift
        pattern[word + 1] |= field


@step
def pack(symbols: Symbols, pattern: Pattern, bits: int) -> None:
    for attribute in range(len(symbols)):
        put(pattern, attribute, symbols[attribute], bits)


@step
def covers(general: Pattern, specific: Pattern) -> bool:
    """Whether every symbol of one is in the other. A condition matches the percepts it covers."""
    for word in range(0, len(general), 2):
        mask = general[word + 1]
        if specific[word] & mask != general[word] or mask & ~specific[word + 1]:
            return False
    return True


@step
def same_mask(one: Pattern, other: Pattern) -> bool:
    """Whether they specify the same attributes."""
    word = 1
    while word < len(one) and one[word] == other[word]:
        word += 2
    return word >= len(one)


@step
def digest(pattern: Pattern, like: Pattern) -> int:
    """A hash, never negative, of a pattern cut down to the attributes that another specifies."""
    total = np.uint64(0)
    for word in range(0, len(pattern), 2):
        mask = like[word + 1]
        total = _stirred(_stirred(total, mask), pattern[word] & mask)
    return np.int64(total >> HALF)  # type: ignore[return-value]


@step
def _stirred(total: np.uint64, word: int) -> np.uint64:
    return ((total ^ (total >> HALF)) + np.uint64(word)) * GOLDEN


@step
def agrees(one: Pattern, other: Pattern) -> bool:
    """Whether the symbols are equal wherever both hold one."""
    word = 0
    while word < len(one) and not (one[word] ^ other[word]) & one[word + 1] & other[word + 1]:
        word += 2
    return word == len(one)


@step
def only_conflict(condition: Pattern, percept: Pattern, bits: int) -> int:
    """The attribute at which it misses the percept, if there is just one. Else WILDCARD."""
    found = WILDCARD
    for word in range(0, len(condition), 2):
        conflicts = (condition[word] ^ percept[word]) & condition[word + 1]
        attribute = (word // 2) * 64 // bits  # the first in this word
        field = np.int64((1 << bits) - 1)
        while conflicts:
            if conflicts & field:
                if found != WILDCARD or conflicts & ~field:
                    return WILDCARD
                found = attribute
            conflicts &= ~field
            attribute += 1
            field <<= bits
    return found


@step
def same(one: Pattern, other: Pattern) -> bool:
    word = 0
    while word < len(one) and one[word] == other[word]:
        word += 1
    return word == len(one)


@step
def overlaps(one: Pattern, other: Pattern) -> bool:
    """Whether some attribute holds a symbol in both."""
    word = 1
    while word < len(one) and not one[word] & other[word]:
        word += 2
    return word < len(one)


@step
def is_blank(pattern: Pattern) -> bool:
    return not overlaps(pattern, pattern)


@step
def copy_where(source: Pattern, where: Pattern, target: Pattern) -> None:
    """Copy the attributes at which `where` holds a symbol."""
    for word in range(len(source)):
        mask = where[word | 1]  # the mask of this pair of words
        target[word] = (target[word] & ~mask) | (source[word] & mask)


@step
def assign(source: Pattern, target: Pattern) -> None:
    for word in range(len(source)):
        target[word] = source[word]


@step
def generalise(pattern: Pattern) -> None:
    """Make every attribute a wildcard."""
    for word in range(len(pattern)):
        pattern[word] = 0
