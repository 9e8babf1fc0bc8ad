"""Refusing symbols or colours that cannot be read, with the options to try next."""

import shlex
from collections import Counter
from collections.abc import Mapping, Sequence, Set

from mass.errors import MazeError
from mass.maze.cells import EMPTY, ENEMY, FOOD, KIND_NAMES, SECOND_FOOD, SECOND_WALL, WALL
from mass.maze.read.dialects import DIALECTS, NATIVE, Dialect, standard
from mass.maze.read.draft import NO_GRID, Page, ReadOptions, flags

MOST_LISTED = 12
_OPTIONS = {"wall": (WALL, SECOND_WALL), "empty": (EMPTY,), "food": (FOOD, SECOND_FOOD)}
# What symbols usually stand for, likeliest first. These only shape the advice in a refusal.
_USUAL_WALLS = ("#", "W", "X", "%", "1", "-1", "@", "T", "O", "*", "=", "WALL")
_USUAL_FLOORS = (" ", ".", "·", "0", "-", "_")
_USUAL_FOODS = ("F", "G", "E", "$", "9", "B", "GOAL", "FOOD", "*", "X", "T", "3", "2")
_USUAL_STARTS = ("S", "A", "P", "R", "@", "START")


class AdviceError(MazeError):
    """A refusal and the options that may settle it, which `load` turns into a whole command."""

    def __init__(self, cause: str, options: str) -> None:
        super().__init__(cause, options)
        self.cause = cause
        self.options = options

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
    return AdviceError(f"{cause}; if {_meanings(guess)}", words)


def nearest_dialect(page: Page, symbols: Set[str]) -> Dialect:
    """The dialect that explains the corner and any F, then the most symbols, food and cells."""
    counts = _counts(page, symbols)

    def fit(dialect: Dialect) -> tuple[bool, bool, int, bool, int]:
        known = dialect.symbols if dialect is NATIVE else dialect.telling
        explained = [symbol for symbol in counts if standard(symbol) in known]
        spelt = set(map(standard, explained))
        return (
            page.rows[0].symbols[0] in explained,
            "F" in spelt,
            len(spelt),
            bool(spelt & dialect.foods),
            sum(counts[symbol] for symbol in explained),
        )

    return max(DIALECTS.values(), key=fit)


def refusal(
    page: Page, named: Mapping[str, int], dialect: Dialect, options: ReadOptions
) -> MazeError:
    """Why the symbols that the user has not named cannot be read, given the nearest dialect."""
    left = [symbol for symbol in _counts(page, page.symbols) if symbol not in named]
    known = {
        symbol: dialect.kinds.get(standard(symbol), EMPTY)
        for symbol in left
        if standard(symbol) in dialect.symbols
    }
    if len(left) > max(5, len(page.rows) * len(page.rows[0].symbols) / 2):
        return MazeError(NO_GRID)
    # The dialect's start may well be this file's food.
    settled = {each: kind for each, kind in known.items() if standard(each) in dialect.kinds}
    guess = _guess(page, named, settled, has_goal=bool(options.get("goal")))
    if unknown := page.symbols - named.keys() - known.keys():
        row, column = next(page.places(unknown))
        first = page.rows[row].symbols[column]
        cause = f"line {page.rows[row].line}, cell ({row}, {column}): "
        cause += f"unknown symbol {first[:20]!r} for the {dialect.name} dialect"
        if others := sorted(unknown - {first}):
            cause += f" (also {listed(others)})"
        if EMPTY not in (*named.values(), *known.values()):
            cause += ", and no empty cell"
        return advice(cause, guess, options)
    cause = f"the symbols {listed(sorted(known))} mean different things in different programs"
    if not known.items() <= guess.items() and ENEMY not in known.values():
        return advice(cause, guess, options)
    return MazeError(
        f"{cause}; give --dialect {dialect.name} only if {_meanings(known)}; or name them with "
        "--wall, --empty and --food"
    )


def _guess(
    page: Page, named: Mapping[str, int], known: Mapping[str, int], *, has_goal: bool
) -> dict[str, int]:
    """A likely kind for each symbol, from where it lies, how common it is and what it is."""
    counts = _counts(page, page.symbols)
    guess = {symbol: named[symbol] for symbol in counts if symbol in named}

    def assign(kind: int, usual: tuple[str, ...], others: list[str]) -> None:
        likely = [symbol for each in usual for symbol in counts if standard(symbol) == each]
        choices = [symbol for symbol in likely + others if symbol not in guess]
        if choices and kind not in guess.values():
            guess[choices[0]] = kind

    edge = [symbol for symbol in page.edge if standard(symbol) not in _USUAL_FLOORS]
    if len(page.edge) == 1:
        assign(WALL, (), edge)
    # A dialect that explains hardly any of the cells says nothing about the rest.
    if 2 * sum(counts[symbol] for symbol in [*known, *guess]) > counts.total():
        taken = set(guess.values()) - {EMPTY}
        for symbol, kind in known.items():
            is_rare = 5 * counts[symbol] < counts.total()
            if kind not in taken and (is_rare or kind in (EMPTY, WALL, SECOND_WALL)):
                guess.setdefault(symbol, kind)
    common = [symbol for symbol, _ in counts.most_common()]
    repeated = [symbol for symbol in common if counts[symbol] > 1]
    if not any(kind == EMPTY and counts[symbol] > 1 for symbol, kind in guess.items()):
        floors = [symbol for symbol in common if standard(symbol) in _USUAL_FLOORS]
        plain = [symbol for symbol in repeated if standard(symbol) not in _USUAL_WALLS]
        choices = [each for each in floors + plain[:1] + common if each not in guess]
        guess |= dict.fromkeys(choices[:1], EMPTY)
    if SECOND_WALL not in guess.values():
        assign(WALL, _USUAL_WALLS, repeated)
    if not has_goal and SECOND_FOOD not in guess.values():
        rare = [symbol for symbol in reversed(common) if standard(symbol) not in _USUAL_STARTS]
        assign(FOOD, _USUAL_FOODS, rare)
    return {symbol: guess.get(symbol, EMPTY) for symbol in counts}


def _counts(page: Page, symbols: Set[str]) -> Counter[str]:
    """How common each symbol is, judged by a sample of the rows, in order of appearance."""
    counts = Counter[str]()
    for row in page.rows[:: len(page.rows) // 50 + 1]:
        counts.update(symbol for symbol in row.symbols if symbol in symbols)
    counts.update(sorted(symbols - counts.keys()))
    return counts


def _meanings(kinds: Mapping[str, int]) -> str:
    """What each symbol stands for, in words.

    >>> _meanings({"w": WALL, "-": EMPTY, "a": EMPTY})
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
