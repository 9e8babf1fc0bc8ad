"""The memory register, and the actions that write to it.

An action is `move + moves × internal`. The internal action has a symbol for each bit of the
register, as the digits of a number in base 3: # (digit 0) keeps the bit, and 0 or 1 writes it.
Without a register, an action is just its move.
"""

from typing import Final

from mass.kernels.compiling import step
from mass.learners.classifiers.patterns import WILDCARD

MOST_REGISTER_BITS: Final = 16


@step
def written(register: int, internal: int) -> int:
    """The register after an internal action."""
    bit = 0
    while internal:
        symbol = internal % 3 - 1
        if symbol != WILDCARD:
            register = register & ~(1 << bit) | symbol << bit
        internal, bit = internal // 3, bit + 1
    return register
