"""Giving a page's symbols their meaning."""

from collections.abc import Mapping, Set
from itertools import islice

import numpy as np

from mass.errors import MazeError
from mass.maze.cells import EMPTY, ENEMY, FOOD, KIND_NAMES, WALL, Cell, is_walled
from mass.maze.read.dialects import (
    DIALECTS,
    PLAIN,
    Dialect,
    default_dialect,
    dialect_named,
    dialect_with_start,
    fitting_dialects,
    standard,
)
from mass.maze.read.draft import (
    BLANKS_HINT,
    NAMING,
    NAMING_FLAGS,
    Draft,
    Page,
    ReadOptions,
    named_kinds,
)
from mass.maze.read.header import Header
from mass.maze.read.refusals import refusal
from mass.maze.read.text.numbering import check_no_numbering


def interpret(page: Page, header: Header, options: ReadOptions) -> Draft:
    """The page's cells and start, with the moves and geometry that its symbols imply."""
    kinds = _named_kinds(page.symbols, options)
    symbols = set(map(standard, page.symbols))
    stated = options.get("dialect") or page.stated
    # All the symbols count here, named or not, so that naming one cannot change the rules.
    own = dialect_named(stated) if stated else _recognise(page, symbols)
    if not own and options.get("goal"):
        own = dialect_with_start(symbols)
    if not own and _blanks_are_open_ground(page, kinds):
        kinds[" "] = EMPTY
        page.notes.append("read the blanks as empty cells")
    if not own and kinds.get(" ") == EMPTY:
        own = _recognise(page, symbols - {" "})
    rules = own or _recognise(page, symbols - {" "}) or default_dialect(symbols)
    if rules.layout == "bitmap":
        raise MazeError("is text, not a bitmap")

    # The symbols that the user has not named, each with its standard spelling.
    left = {symbol: standard(symbol) for symbol in page.symbols - kinds.keys()}
    if not stated:
        check_no_numbering(page)
    dialect = own or _dialect_of_the_rest(page, left, kinds)
    if not dialect or not dialect.symbols.issuperset(left.values()):
        raise refusal(page, kinds, own, header, options)
    starts = _start_symbols(left, kinds, dialect)
    for symbol, usual in left.items():
        kinds[symbol] = EMPTY if symbol in starts else dialect.kinds.get(usual, EMPTY)
    flat = b"".join(bytes(map(kinds.__getitem__, row.symbols)) for row in page.rows)
    cells = np.frombuffer(flat, np.uint8).reshape(len(page.rows), -1)

    if both := sorted(each for each, usual in left.items() if each != usual and usual in left):
        page.notes.append(f"read {both[0]!r} and {left[both[0]]!r} as the same symbol")
    open_edge = page.edges_match and not page.closed and not is_walled(cells)
    if not stated:
        page.notes += [note for symbol, note in dialect.doubts.items() if symbol in left.values()]
        if open_edge and symbols == {"0", "1"} == set(left.values()):
            zero, *_, one = sorted(left, key=left.__getitem__)  # as they are spelt
            page.notes.append(f"read {one} as wall; --wall {zero} --empty {one} is the reverse")
    # Walls and floor alone, as in a matrix of 0 and 1, could come from any program.
    is_known = own is not None and not own.generic and bool(symbols & own.foods)
    return Draft(
        cells,
        dialect,
        header,
        page.notes,
        toroidal=rules.wraps and open_edge,
        moves=rules.moves if page.partitions is None else 4,
        corners=rules.corners,
        guessed=not (stated or is_known or "geometry" in header),
        partitions=page.partitions,
        start=_start(page, starts),
    )


def _recognise(page: Page, symbols: Set[str]) -> Dialect | None:
    """The dialect that the page's layout suggests, if the symbols fit it; or the first they fit."""
    if page.likely and symbols <= DIALECTS[page.likely].symbols:
        return DIALECTS[page.likely]
    return next(iter(fitting_dialects(symbols)), None)


def _named_kinds(symbols: Set[str], options: ReadOptions) -> dict[str, int]:
    def split(text: str) -> list[str]:
        """One symbol of any length, several between commas, or one to a character."""
        if text in symbols:
            return [text]
        if "," not in symbols and symbols >= set(text.split(",")):
            return text.split(",")
        return list(text)

    exact = named_kinds(options, split)
    any_case = {symbol.upper(): kind for symbol, kind in exact.items() if symbol not in symbols}
    return {each: any_case[each.upper()] for each in symbols if each.upper() in any_case} | exact


def _blanks_are_open_ground(page: Page, named: Mapping[str, int]) -> bool:
    """Whether only walls and food are filled in, as people type a maze into a table."""
    left = page.symbols - named.keys()
    typed = set(map(standard, left - {" "}))
    if " " not in left or not (fitting := fitting_dialects(typed)):
        return False
    if {fitting[0].kinds.get(symbol, EMPTY) for symbol in typed} & {EMPTY, ENEMY}:
        return False
    if " " in page.edge and not page.framed:
        raise MazeError(f"has blanks on its edge, so its size is in doubt; {BLANKS_HINT}")
    return True


def _dialect_of_the_rest(
    page: Page, left: Mapping[str, str], named: Mapping[str, int]
) -> Dialect | None:
    """The dialect of the symbols that the user has not named, with a note on each doubtful one.

    The whole file fits no dialect, so a few of its symbols may fit one by chance.
    """
    symbols = set(left.values())
    given = {kind for symbol, kind in named.items() if symbol in page.symbols}
    dialect = _recognise(page, symbols)
    if not dialect and WALL in given:
        dialect = _recognise(page, symbols | {"#"})
    if not dialect:
        return None
    for symbol, usual in sorted(left.items()):
        kind = dialect.kinds.get(usual)
        is_plain = kind == PLAIN.get(usual) or page.edge == {symbol}
        is_only_food = kind in NAMING["food"] and FOOD not in given
        if kind is None or is_plain or is_only_food or usual in dialect.doubts:
            continue
        if kind in NAMING["wall"] and WALL in given:  # It is as likely to be a pit or the agent.
            return None
        page.notes.append(
            f"read {symbol!r} as {KIND_NAMES[kind]}, as the {dialect.name} dialect does; "
            f"{NAMING_FLAGS} says what it is"
        )
    return dialect


def _start_symbols(left: Mapping[str, str], named: Mapping[str, int], dialect: Dialect) -> set[str]:
    """Which of the symbols that the user has not named mark the start."""
    starts = set(dialect.starts)
    if any(kind == FOOD and standard(symbol) in starts for symbol, kind in named.items()):
        # The user's food is the dialect's start, so the file has the two the other way round.
        return {symbol for symbol, usual in left.items() if dialect.kinds.get(usual) == FOOD}
    return {symbol for symbol, usual in left.items() if usual in starts}


def _start(page: Page, symbols: Set[str]) -> Cell | None:
    places = list(islice(page.places(symbols), 2)) if symbols else []
    if len(places) > 1:
        page.notes.append("several starts are marked; read them as empty cells")
    return places[0] if len(places) == 1 else None
