"""What a learner may know of its world beforehand."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Final

Percept = tuple[int, ...]  # a symbol for each attribute

UNSEEN: Final = -1  # in place of an attribute


@dataclass(frozen=True)
class Spaces:
    """The actions that a learner can take, and the symbols that it can see."""

    actions: Sequence[str]
    symbols: Sequence[Sequence[int]]  # [attribute] those that it can show before an action
    size: int  # above any symbol that can be seen
    ahead: Sequence[int] = ()  # in a maze, the attribute that shows each move's target, or UNSEEN
    alphabet: str = ""  # a character for each symbol, unless they are written as numbers
    beside: Sequence[Sequence[int]] = ()  # [move] two more attributes that must show no wall
    starts_anywhere: bool = True  # or only in some cells, which it is not told

    def text(self, percept: Sequence[int]) -> str:
        if self.alphabet:
            return "".join(self.alphabet[symbol] for symbol in percept)
        return " ".join(map(str, percept))
