"""Refusing symbols or colours that cannot be read, with the options to try next."""

import shlex
from collections import Counter
from collections.abc import Mapping, Sequence, Set

from mass.errors import MazeError
from mass.maze.cells import EMPTY, FOOD, KIND_NAMES, SECOND_FOOD, WALL
from mass.maze.read.dialects import DIALECTS, NATIVE, PLAIN, Dialect, standard
from mass.maze.read.draft import NAMING, NAMING_FLAGS, NO_GRID, Page, ReadOptions, flags
from mass.maze.read.header import Header

MOST_LISTED = 12
# What symbols usually stand for. These only shape the advice in a refusal.
_USUAL_FLOORS = (" ", ".", "·", "0", "-", "_")
_USUAL_STARTS = ("S", "A", "P", "R", "@", "START", *DIALECTS["minigrid"].starts)
_START = -1  # Advice tells the start from the other empty cells, so as not to lose it.
_KIND_NAMES = dict(enumerate(KIND_NAMES)) | {_START: "the start"}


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


def advice(
    cause: str, guess: Mapping[str, int], options: ReadOptions, unnamed: Set[str] = frozenset()
) -> MazeError:
    """A refusal that spells out a guess at each symbol or colour, for the user to check.

    The options leave out those that are `unnamed`, which a dialect will read.
    """
    names = {
        option: [symbol for kind in kinds for symbol in guess if guess[symbol] == kind]
        for option, kinds in NAMING.items()
    }
    too_many = len(guess) > MOST_LISTED or len(names["wall"]) > 2 or len(names["food"]) > 2
    if too_many or any(len(symbol) > 40 or not symbol.isprintable() for symbol in guess):
        return MazeError(f"{cause}; mend the file, or see {NAMING_FLAGS}")
    joined = {
        option: _joined([symbol for symbol in symbols if symbol not in unnamed])
        for option, symbols in names.items()
    }
    words = flags({**options, **joined})
    if not names["food"] and "--goal" not in words:
        words += " --goal ROW,COL"
    return AdviceError(f"{cause}; if {_meanings(guess)}", words)


def question(cause: str, symbols: Sequence[str], *, has_food: bool) -> MazeError:
    """A refusal that asks what symbols or colours mean, since any guess might be the wrong maze."""
    if len(symbols) > 1:
        asked = f"which of {listed(symbols)} is which? Name each"
    else:
        asked = f"what is {listed(symbols)}? Name it"
    goal = "" if has_food else "; if none is food, --goal ROW,COL places it"
    return MazeError(f"{cause}; {asked} with {NAMING_FLAGS}{goal}")


def refusal(
    page: Page,
    named: Mapping[str, int],
    stated: Dialect | None,
    header: Header,
    options: ReadOptions,
) -> MazeError:
    """Why the symbols that the user has not named cannot be read, and what would settle them."""
    counts = _counts(page)
    left = [symbol for symbol in counts if symbol not in named]
    if len(left) > max(5, len(page.rows) * len(page.rows[0].symbols) / 2):
        return MazeError(NO_GRID)
    given = {symbol: named[symbol] for symbol in counts if symbol in named}
    needs_food = not (options.get("goal") or _has_food(given))
    if stated:
        evident, dialect, read = given, stated, _reading(stated, left)
    else:
        evident = _wall_and_floor(page, counts, given)
        if whole := _dialect_with_all(left, evident, needs_food=needs_food):
            return MazeError(
                f"{_ambiguous(left)}; give --dialect {whole.name} only if "
                f"{_meanings(_reading(whole, left))}; or say otherwise with {NAMING_FLAGS}"
            )
        dialect, read = _nearest_dialect(left, evident, needs_food=needs_food)
    cause = _cause(page, left, dialect, has_floor=EMPTY in (given | read).values())

    guess = evident | read
    has_food = not needs_food or _has_food(read)
    if unsettled := [symbol for symbol in left if symbol not in guess]:
        last, *others = unsettled
        if others or has_food or counts[last] > 1 or standard(last) in _USUAL_STARTS:
            return question(cause, [each for each in left if each not in read], has_food=has_food)
        guess[last] = FOOD  # A maze needs food, and no other cell can be it.
    if _START not in read.values():
        return advice(cause, guess, options)
    # No option names a start, so its dialect must read it. Naming symbols never gives the moves.
    if not (stated or header or options.get("moves")):
        options = options | {"moves": dialect.moves}
    return advice(cause, guess, options, read.keys())


def _wall_and_floor(page: Page, counts: Counter[str], given: Mapping[str, int]) -> dict[str, int]:
    """The given kinds, with the wall and the floor if their symbols or their places show them."""
    kinds = {each: WALL for each in counts if PLAIN.get(standard(each)) == WALL} | dict(given)
    floors = [each for each in counts if standard(each) in _USUAL_FLOORS and each not in kinds]
    if len(page.edge) == 1 and WALL not in kinds.values():
        kinds |= dict.fromkeys(page.edge - {*floors, *kinds}, WALL)
    rest = Counter({each: count for each, count in counts.items() if each not in kinds})
    if not floors and WALL in kinds.values():
        floors = [each for each, count in rest.items() if count > max(1, rest.total() / 2)]
    if len(floors) == 1 and EMPTY not in kinds.values():
        kinds[floors[0]] = EMPTY
    return kinds


def _dialect_with_all(
    left: Sequence[str], evident: Mapping[str, int], *, needs_food: bool
) -> Dialect | None:
    """The first dialect that would make a maze of these symbols, if the user named it."""
    for dialect in DIALECTS.values():
        known = dialect.symbols if dialect is NATIVE else dialect.telling
        if known.issuperset(map(standard, left)):
            read = _reading(dialect, left)
            agrees = all(kind == evident.get(symbol, kind) for symbol, kind in read.items())
            if agrees and (_has_food(read) or not needs_food):
                return dialect
    return None


def _nearest_dialect(
    left: Sequence[str], evident: Mapping[str, int], *, needs_food: bool
) -> tuple[Dialect, dict[str, int]]:
    """The dialect to trust with the start, then with the most symbols, and their kinds in it."""
    given = {symbol: kind for symbol, kind in evident.items() if symbol not in left}
    found: list[tuple[Dialect, dict[str, int]]] = [(NATIVE, {})]
    for dialect in DIALECTS.values():
        read = _reading(dialect, [each for each in left if standard(each) in dialect.telling])
        is_whole = evident.items() <= (given | read).items() and EMPTY in read.values()
        is_another_wall = WALL in given.values() and WALL in read.values()
        if is_another_wall or not (is_whole and (_has_food(read) or not needs_food)):
            # It only shares some symbols with the file, so its walls or enemies may be anything.
            wanted = (_START, FOOD) if needs_food else (_START,)
            read = {
                symbol: kind
                for symbol, kind in read.items()
                if kind == evident.get(symbol) or (kind in wanted and symbol not in evident)
            }
        # In a file with an F, any other food is more likely a typing slip.
        is_rival = _has_food(read) and "F" in {standard(each) for each in left if each not in read}
        if dialect.is_marked_by(set(map(standard, read))) and not is_rival:
            found.append((dialect, read))
    return max(found, key=lambda each: (_START in each[1].values(), len(each[1])))


def _reading(dialect: Dialect, symbols: Sequence[str]) -> dict[str, int]:
    """The kind of each of the symbols that the dialect has."""
    known = [symbol for symbol in symbols if standard(symbol) in dialect.symbols]
    return {symbol: dialect.kinds.get(standard(symbol), _START) for symbol in known}


def _has_food(kinds: Mapping[str, int]) -> bool:
    return not {FOOD, SECOND_FOOD}.isdisjoint(kinds.values())


def _cause(page: Page, left: Sequence[str], dialect: Dialect, *, has_floor: bool) -> str:
    if not (unknown := {symbol for symbol in left if standard(symbol) not in dialect.symbols}):
        return _ambiguous(left)
    row, column = next(page.places(unknown))
    first = page.rows[row].symbols[column]
    cause = f"line {page.rows[row].line}, cell ({row}, {column}): "
    cause += f"unknown symbol {first[:20]!r} for the {dialect.name} dialect"
    if others := sorted(unknown - {first}):
        cause += f" (also {listed(others)})"
    has_floor |= not unknown.isdisjoint(_USUAL_FLOORS)
    return cause if has_floor else f"{cause}, and no empty cell"


def _ambiguous(symbols: Sequence[str]) -> str:
    subject = "symbols {} mean" if len(symbols) > 1 else "symbol {} means"
    return f"the {subject.format(listed(sorted(symbols)))} different things in different programs"


def _joined(symbols: Sequence[str]) -> str:
    """Symbols as the value of one option."""
    return ("," if any(len(symbol) > 1 for symbol in symbols) else "").join(symbols)


def _counts(page: Page) -> Counter[str]:
    """How common each symbol is, judged by a sample of the rows, in order of appearance."""
    counts = Counter[str]()
    for row in page.rows[:: len(page.rows) // 50 + 1]:
        counts.update(row.symbols)
    counts.update(sorted(page.symbols - counts.keys()))
    return counts


def _meanings(kinds: Mapping[str, int]) -> str:
    """What each symbol stands for, in words.

    >>> _meanings({"w": WALL, "-": EMPTY, "a": EMPTY})
    "'w' is wall, '-' and 'a' are empty"
    """
    groups = {kind: [each for each in kinds if kinds[each] == kind] for kind in kinds.values()}
    return ", ".join(
        f"{listed(symbols)} {'are' if len(symbols) > 1 else 'is'} {_KIND_NAMES[kind]}"
        for kind, symbols in groups.items()
    )


def listed(symbols: Sequence[str]) -> str:
    """The symbols in quotes, as a list in a sentence."""
    words = [repr(symbol[:20]) for symbol in symbols[:MOST_LISTED]]
    if len(symbols) > MOST_LISTED:
        words.append(f"{len(symbols) - MOST_LISTED:,} more")
    return " and ".join(filter(None, [", ".join(words[:-1]), words[-1]]))
