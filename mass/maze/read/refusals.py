"""Refusals that come with the options to try next."""

import shlex
from collections.abc import Mapping, Sequence

from mass.errors import MazeError
from mass.maze.cells import EMPTY, FOOD, KIND_NAMES, SECOND_FOOD, SECOND_WALL, WALL
from mass.maze.read.options import ReadOptions, flags

MOST_LISTED = 12
_OPTIONS = {"wall": (WALL, SECOND_WALL), "empty": (EMPTY,), "food": (FOOD, SECOND_FOOD)}


class AdviceError(MazeError):
    """A refusal and the options that may settle it, which `load` turns into a whole command."""

    def __init__(self, cause: str, options: str) -> None:
        super().__init__(cause, options)
        self.cause, self.options = cause, options

    def __str__(self) -> str:
        return f"{self.cause}, try {self.options}"

    def with_command(self, path: str) -> MazeError:
        return MazeError(f"{self.cause}, try: mass analyze {shlex.quote(path)} {self.options}")


def advice(cause: str, guess: Mapping[str, int], options: ReadOptions) -> MazeError:
    """A refusal that spells out a guess at each symbol or colour, for the user to check."""
    names = {
        option: [symbol for kind in kinds for symbol in guess if guess[symbol] == kind]
        for option, kinds in _OPTIONS.items()
    }
    too_many = len(guess) > MOST_LISTED or len(names["wall"]) > 2 or len(names["food"]) > 2
    if too_many or any(len(symbol) > 40 or not symbol.isprintable() for symbol in guess):
        return MazeError(f"{cause}; mend the file, or see --wall, --empty and --food")
    joined = {
        option: ("," if any(len(symbol) > 1 for symbol in symbols) else "").join(symbols)
        for option, symbols in names.items()
    }
    words = flags({**options, **joined})
    if not names["food"] and "--goal" not in words:
        words += " --goal ROW,COL"
    return AdviceError(f"{cause}; if {meanings(guess)}", words)


def meanings(kinds: Mapping[str, int]) -> str:
    """What each symbol stands for, in words.

    >>> meanings({"w": WALL, "-": EMPTY, "a": EMPTY})
    "'w' is wall, '-' and 'a' are empty"
    """
    groups = {kind: [each for each in kinds if kinds[each] == kind] for kind in kinds.values()}
    return ", ".join(
        f"{listed(symbols)} {'are' if len(symbols) > 1 else 'is'} {KIND_NAMES[kind]}"
        for kind, symbols in groups.items()
    )


def listed(symbols: Sequence[str]) -> str:
    """The symbols in quotes, as a list in a sentence."""
    words = [repr(symbol[:20]) for symbol in symbols[:MOST_LISTED]]
    if len(symbols) > MOST_LISTED:
        words.append(f"{len(symbols) - MOST_LISTED:,} more")
    return " and ".join(filter(None, [", ".join(words[:-1]), words[-1]]))
