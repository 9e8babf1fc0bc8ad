"""Percepts and classifiers as strings, and the operators that ZCS and XCS apply to them.

A string is the condition on the percept, the condition on the register, the bits of the move, and
the internal action. Each gene is 0, 1 or the wildcard. An *input* is the percept's bits and then
the register's, so it lines up with the condition.

As a number, an action is `move + moves × internal`. The internal action has a symbol for each bit
of the register, as the digits of a number in base 3: # (digit 0) keeps the bit, and 0 or 1 writes
it. Without a register, an action is just its move.
"""

from typing import Final, NamedTuple

import numpy as np

from mass.kernels.arrays import Indices, Offsets, Record, layout, record
from mass.kernels.choosing import random_below
from mass.kernels.compiling import step
from mass.learners.classifiers.patterns import WILDCARD, put, symbol_at
from mass.learners.classifiers.population import NO_CLASSIFIER, Population, draft
from mass.maze.cells import SECOND_FOOD, SECOND_WALL, SYMBOLS
from mass.pomdp.model import Spaces

# By bits a cell, the codes of: empty, the two walls, the two foods, and an enemy.
_CELL_CODES: Final = {
    2: (0b00, 0b10, 0b10, 0b11, 0b11, 0b01),
    3: (0b000, 0b010, 0b011, 0b110, 0b111, 0b001),
}

Genes = Offsets

MOST_REGISTER_BITS: Final = 16

# Where each part of a string begins, and where the last ends. The percept's begins at 0.
_PARTS: Final = layout(register="i8", move="i8", internal="i8", end="i8", moves="i8")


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
        widths = [width] * len(spaces.symbols)
        codes = np.array(_CELL_CODES[width], np.int64)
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


def parts_of(percept_bits: int, register_bits: int, moves: int) -> Record:
    move = percept_bits + register_bits
    internal = move + (moves - 1).bit_length()
    end = internal + register_bits
    return record(_PARTS, register=percept_bits, move=move, internal=internal, end=end, moves=moves)


@step
def written(register: int, internal: int) -> int:
    """The register after an internal action."""
    bit = 0
    while internal:
        symbol = internal % 3 - 1
        if symbol != WILDCARD:
            register = (register & ~(1 << bit)) | (symbol << bit)
        internal //= 3
        bit += 1
    return register


@step
def read_genes(population: Population, id: int, genes: Genes, parts: Record) -> None:
    this, condition = population.classifiers[id], population.conditions[id]
    for position in range(parts.register):
        genes[position] = symbol_at(condition, position, 1)
    set_move(genes, this.action % parts.moves, parts)
    internal = this.action // parts.moves
    for bit in range(parts.move - parts.register):
        is_specified = (this.register_mask >> bit) & 1
        genes[parts.register + bit] = (this.register_value >> bit) & 1 if is_specified else WILDCARD
        genes[parts.internal + bit] = internal % 3 - 1
        internal //= 3


@step
def draft_from(population: Population, genes: Genes, parts: Record) -> int:
    """The ID of a draft classifier with these genes."""
    id = draft(population, NO_CLASSIFIER, move_in(genes, parts))
    new = population.classifiers[id]
    condition = population.conditions[id]
    place = parts.moves
    for position in range(parts.register):
        put(condition, position, genes[position], 1)
    for bit in range(parts.move - parts.register):
        new.register_mask |= int(genes[parts.register + bit] != WILDCARD) << bit
        new.register_value |= int(genes[parts.register + bit] == 1) << bit
        new.action += place * (genes[parts.internal + bit] + 1)
        place *= 3
    return id


@step
def move_in(genes: Genes, parts: Record) -> int:
    """Bits that spell a number past the last move wrap round to the first moves."""
    move = 0
    for position in range(parts.move, parts.internal):
        move = 2 * move + genes[position]
    return int(move % parts.moves)


@step
def set_move(genes: Genes, move: int, parts: Record) -> None:
    for position in range(parts.move, parts.internal):
        genes[position] = (move >> (parts.internal - 1 - position)) & 1


@step
def cover(
    genes: Genes, input: Genes, move: int, parts: Record, params: Record, rng: np.random.Generator
) -> None:
    """Copy the input with some wildcards, and add this move and a random internal action."""
    for position in range(parts.move):
        chance = params.wildcards if position < parts.register else params.register_wildcards
        genes[position] = WILDCARD if rng.random() < chance else input[position]
    set_move(genes, move, parts)
    for position in range(parts.internal, parts.end):
        genes[position] = random_below(3, rng) - 1


@step
def crossover(one: Genes, other: Genes, cut: int, other_cut: int) -> None:
    """Swap the genes between two cuts, given in either order."""
    for position in range(min(cut, other_cut), max(cut, other_cut)):
        one[position], other[position] = other[position], one[position]


@step
def mutate_freely(genes: Genes, start: int, end: int, mu: float, rng: np.random.Generator) -> None:
    """With probability μ each, change a symbol to one of the other two."""
    for position in range(start, end):
        if rng.random() < mu:
            digit = genes[position] + 1
            genes[position] = (digit + 1 + random_below(2, rng)) % 3 - 1


@step
def mutate_in_niche(genes: Genes, input: Genes, mu: float, rng: np.random.Generator) -> None:
    """With probability μ each, turn a bit of the condition into #, or # into the input's bit."""
    for position in range(len(input)):
        if rng.random() < mu:
            genes[position] = input[position] if genes[position] == WILDCARD else WILDCARD


@step
def mutate_action(genes: Genes, parts: Record, params: Record, rng: np.random.Generator) -> None:
    """Flip the move's bits singly, or change it to any other; then mutate the internal action."""
    if params.flip_move_bits:
        for position in range(parts.move, parts.internal):
            genes[position] ^= int(rng.random() < params.mu)
    elif rng.random() < params.mu:
        other = move_in(genes, parts) + 1 + random_below(parts.moves - 1, rng)
        set_move(genes, other % parts.moves, parts)
    mutate_freely(genes, parts.internal, parts.end, params.mu, rng)


@step
def specialise(genes: Genes, input: Genes, chance: float, rng: np.random.Generator) -> None:
    """With this chance each, turn a # of the condition into the input's bit."""
    for position in range(len(input)):
        if genes[position] == WILDCARD and rng.random() < chance:
            genes[position] = input[position]
