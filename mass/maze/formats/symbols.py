"""Giving a page's symbols their meaning."""

import shlex
from collections.abc import Iterable, Mapping, Set

import numpy as np

from mass.errors import MazeError
from mass.maze.cells import EMPTY, FOOD, SECOND_FOOD, SECOND_WALL, WALL, Cell, Grid
from mass.maze.formats.dialects import DIALECTS, NATIVE, Dialect, dialect_named
from mass.maze.formats.draft import BLANKS_HINT, Page
from mass.maze.formats.options import ReadOptions


def interpret(page: Page, options: ReadOptions) -> tuple[Dialect, Grid, Cell | None]:
    """The page's dialect, its cells and the start that it marks."""
    symbols = set[str]().union(*(row.symbols for row in page.rows))
    kinds = _named_kinds(symbols, options)
    stated = options.get("dialect") or page.stated
    if not stated and _blanks_are_open_ground(page, symbols, kinds):
        kinds[" "] = EMPTY
        page.notes.append("read the blanks as empty cells")
    left = {symbol: symbol.upper() for symbol in symbols - kinds.keys()}
    dialect = dialect_named(stated) if stated else _recognise(page, left, kinds)
    if dialect.layout == "bitmap":
        raise MazeError("is text, not a bitmap")
    if unknown := {symbol for symbol in left if left[symbol] not in dialect.symbols}:
        raise _unknown_symbol(page, unknown, dialect, has_empty=True)
    if both := sorted(symbol for symbol in left if symbol != left[symbol] in left):
        page.notes.append(f"read {both[0]!r} and {left[both[0]]!r} as the same symbol")
    kinds |= {symbol: dialect.kinds.get(upper, EMPTY) for symbol, upper in left.items()}
    flat = b"".join(bytes(map(kinds.__getitem__, row.symbols)) for row in page.rows)
    cells = np.frombuffer(flat, np.uint8).reshape(len(page.rows), -1)
    return dialect, cells, _start(page, {each for each in left if left[each] == dialect.start})


def named_kinds(values: Mapping[int, list[str]]) -> dict[str, int]:
    """The kind of each symbol or colour that --wall, --empty and --food name."""
    kinds: dict[str, int] = {}
    for kind, second, option in ((WALL, SECOND_WALL, "wall"), (FOOD, SECOND_FOOD, "food")):
        if len(values[kind]) > 2:
            raise MazeError(f"--{option} takes two at most: a maze has two kinds of {option}")
        kinds |= zip(values[kind], (kind, second), strict=False)
    kinds |= dict.fromkeys(values[EMPTY], EMPTY)
    if len(kinds) < sum(map(len, values.values())):
        raise MazeError("--wall, --empty and --food must not name the same thing twice")
    return kinds


def _named_kinds(symbols: Set[str], options: ReadOptions) -> dict[str, int]:
    given = {WALL: options.get("wall"), EMPTY: options.get("empty"), FOOD: options.get("food")}
    exact = named_kinds(
        {
            kind: [text] if text and text in symbols else list(text or "")
            for kind, text in given.items()
        }
    )
    any_case = {symbol.upper(): kind for symbol, kind in exact.items() if symbol not in symbols}
    return {each: any_case[each.upper()] for each in symbols if each.upper() in any_case} | exact


def _blanks_are_open_ground(page: Page, symbols: Set[str], named: Mapping[str, int]) -> bool:
    """As people type a maze into a spreadsheet: walls and food, and nothing in between.

    Bare walls of # are left to mazelib, whose files look just so.
    """
    others = {symbol.upper() for symbol in symbols - named.keys() - {" "}}
    if " " not in symbols - named.keys() or EMPTY in named.values() or not others <= set("#QFG"):
        return False
    if not (named or others & set("FG")):
        return False
    if " " in _edge(page):
        raise MazeError(f"has blanks on its edge, so its size is in doubt; {BLANKS_HINT}")
    return True


def _edge(page: Page) -> set[str]:
    ends = (symbol for row in page.rows for symbol in (row.symbols[0], row.symbols[-1]))
    return {*page.rows[0].symbols, *page.rows[-1].symbols, *ends}


def fitting_dialects(symbols: Set[str]) -> list[Dialect]:
    """The dialects that these symbols speak for. All of them read the symbols the same way."""
    return [
        dialect
        for dialect in DIALECTS.values()
        # Many gridworlds use the native symbols and an S, and mean other things by F and G.
        if symbols <= (dialect.kinds.keys() if dialect is NATIVE else dialect.symbols)
        and (dialect.marks is None or symbols & set(dialect.marks))
        and symbols >= set(dialect.needs)
    ]


def _recognise(page: Page, left: Mapping[str, str], named: Mapping[str, int]) -> Dialect:
    symbols = set(left.values())
    _check_no_numbering(page)
    if page.likely and symbols <= DIALECTS[page.likely].symbols:
        return DIALECTS[page.likely]
    if fitting := fitting_dialects(symbols):
        return fitting[0]
    nearest = _nearest_dialect(page, left)
    if WALL in named.values() and symbols <= nearest.symbols and nearest.needs:
        return nearest
    wall, *others = _edge(page)
    if not others and wall in left and WALL not in (nearest.kinds.get(left[wall]), *named.values()):
        raise MazeError(
            f"the edge is all {wall[:20]!r}, which is not a wall in any dialect that fits; "
            f"if it is the wall, give --wall {shlex.quote(wall[:20])} (and see --empty and --food)"
        )
    if unknown := {symbol for symbol in left if left[symbol] not in nearest.symbols}:
        kinds = [*named.values(), *(nearest.kinds.get(symbol) for symbol in symbols)]
        raise _unknown_symbol(page, unknown, nearest, has_empty=EMPTY in kinds)
    listed = " ".join("blank" if symbol == " " else symbol for symbol in sorted(symbols))
    raise MazeError(
        f"the symbols {listed} mean different things in different programs; "
        f"give --dialect {nearest.name} if that is right, or name them with --wall, --empty and "
        "--food"
    )


def _check_no_numbering(page: Page) -> None:
    """A spreadsheet's row and column numbers are symbols of a numeric grid too."""
    sides = {
        f"line {page.rows[0].line} looks like column numbers": page.rows[0].symbols[:5],
        "the first column looks like row numbers": [row.symbols[0] for row in page.rows[:5]],
    }
    for cause, symbols in sides.items():
        if len(symbols) > 2 and "".join(symbols) in (
            "01234"[: len(symbols)],
            "12345"[: len(symbols)],
        ):
            raise MazeError(f"{cause}; take them out, or give --dialect if they are cells")


def _nearest_dialect(page: Page, left: Mapping[str, str]) -> Dialect:
    """The dialect that explains most of the symbols, and then most of the cells."""
    sample = page.rows[:: len(page.rows) // 50 + 1]
    count = {symbol: sum(row.symbols.count(symbol) for row in sample) for symbol in [*left][:50]}

    def fit(dialect: Dialect) -> tuple[bool, int, int]:
        explained = [symbol for symbol in count if left[symbol] in dialect.symbols]
        edge = left.get(page.rows[0].symbols[0]) in dialect.symbols
        return edge, len(explained), sum(count[symbol] for symbol in explained)

    return max(DIALECTS.values(), key=fit)


def _unknown_symbol(
    page: Page, unknown: Set[str], dialect: Dialect, *, has_empty: bool
) -> MazeError:
    row, column = next(iter(_places(page, unknown)))
    symbol = page.rows[row].symbols[column][:20]
    place = f"line {page.rows[row].line}, cell ({row}, {column}): unknown symbol {symbol!r}"
    if has_empty:
        return MazeError(
            f"{place} for the {dialect.name} dialect; mend it, or name it with --wall, --empty "
            "or --food"
        )
    return MazeError(
        f"{place}, and no empty cell as the {dialect.name} dialect reads it; if that symbol is "
        f"open ground, give --empty {shlex.quote(symbol)} (or see --wall and --food)"
    )


def _start(page: Page, symbols: Set[str]) -> Cell | None:
    places = iter(_places(page, symbols) if symbols else ())
    start = next(places, None)
    if next(places, None):
        page.notes.append("several starts are marked; read them as empty cells")
        return None
    return start


def _places(page: Page, symbols: Set[str]) -> Iterable[Cell]:
    for row, (_, cells) in enumerate(page.rows):
        if not symbols.isdisjoint(cells):
            yield from ((row, column) for column, each in enumerate(cells) if each in symbols)
