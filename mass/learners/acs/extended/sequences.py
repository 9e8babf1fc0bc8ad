"""Behavioural sequences: several moves as one action, made without consulting the population.

A single move is its own number, and a sequence is `first + actions × (rest + 1)`. The *unfinished*
part of one is `rest + 1`, or 0 when no move is left, and is the memory of a frozen policy.
"""

from collections.abc import Iterator
from typing import Final

from mass.kernels.compiling import step

FINISHED: Final = 0


def moves_of(action: int, actions: int) -> Iterator[int]:
    """In the order in which they are made.

    >>> list(moves_of(joined(joined(3, 1, 0, 8), 2, 7, 8), 8))
    [3, 0, 7]
    """
    unfinished = action + 1
    while unfinished != FINISHED:
        unfinished, move = divmod(unfinished - 1, actions)
        yield move


def longest_possible(actions: int) -> int:
    """The most moves that fit in one number."""
    return 62 // actions.bit_length()


@step
def joined(first: int, first_moves: int, second: int, actions: int) -> int:
    """One action and then another."""
    rest = second + 1
    for _ in range(first_moves):
        rest *= actions
    return first + rest
