"""One table of typed cells, and its text for the terminal, Markdown, LaTeX, CSV and JSON."""

import csv
import json
import textwrap
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from io import StringIO
from itertools import takewhile
from typing import Any, Final, NamedTuple, get_args

from rich.cells import cell_len

from mass.defaults import Format
from mass.errors import MazeError, hint
from mass.show.tables.latex import Band, Layout, Text, TextColumn, latex_layout
from mass.show.wording.phrases import NOT_COMPUTED, share
from mass.utils.escaping import for_csv, for_markdown, printable

Record = Mapping[str, Any]
Style = str | Callable[[Any], str]  # a format specification such as ".2f", or a function

_NOTE_WIDTH: Final = 80
_MOST_KEYS: Final = 3
# Each mark has one meaning, by the field of a cell that calls for it.
MARKS: Final = {"sampled": "≈", "capped": "†", "unproven": "‡", "short": "§", "bootstrapped": "¶"}


class Cell(NamedTuple):
    """A value, with how well it is known and the style in which it will be written.

    >>> print(Cell(2.904, ".2f", error=0.11, sampled=True), Cell(bounds=(3, 5)), Cell())
    ≈2.90 ±0.11 3 to 5 –
    """

    value: Any = None  # a number or text; None if it was not computed, or has only bounds
    style: Style = ""
    error: float | None = None  # a standard deviation or a standard error
    bounds: tuple[float, float | None] | None = None
    between: str = " to "  # the bounds
    out_of: int | None = None  # for a count
    with_share: bool = False  # whether that count is also given as a percentage
    remark: str = ""  # follows in brackets
    order: float | None = None  # what to sort it by, if not by its value or its lower bound
    sampled: bool = False
    capped: bool = False  # whether it counts some walks or runs that were stopped at a limit
    bootstrapped: bool = False
    unproven: bool = False  # whether the work budget ran out before it was settled
    short: bool = False  # whether it is of a learner that was given less than it needs
    best: bool = False
    stressed: bool = False  # in bold on a page and in LaTeX, as the best is, but no verdict

    def __str__(self) -> str:
        return self.text()

    @property
    def is_computed(self) -> bool:
        return self.value is not None or self.bounds is not None

    @property
    def is_number(self) -> bool:
        return isinstance(self.value, int | float) and not isinstance(self.value, bool)

    @property
    def sort_key(self) -> float | None:
        if self.order is not None:
            return self.order
        lower = self.bounds[0] if self.bounds else None
        return self.value if self.is_number else lower

    @property
    def marks(self) -> str:
        return "".join(sign for field, sign in MARKS.items() if getattr(self, field))

    def styled(self, value: Any) -> str:
        text = format(value, self.style) if isinstance(self.style, str) else self.style(value)
        is_zero = isinstance(value, float) and not text.strip("-0.")
        return text.removeprefix("-") if is_zero else text

    def text(self, in_words: bool = False) -> str:
        """`in_words` gives "5 of 5" for "5/5", which a spreadsheet would take for a date."""
        if not self.is_computed:
            return NOT_COMPUTED
        error = "" if self.error is None else f" ±{self.styled(self.error)}"
        remark = f" ({self.remark})" if self.remark else ""
        return self.marks + self._figure(in_words) + error + remark

    def _figure(self, in_words: bool) -> str:
        if self.bounds and self.value is None:
            if self.bounds[1] is None:
                return f"{self.styled(self.bounds[0])} or more"
            return self.between.join(map(self.styled, self.bounds))
        if self.out_of is None:
            return self.styled(self.value)
        count = (" of " if in_words else "/").join(map(self.styled, (self.value, self.out_of)))
        if not self.with_share:
            return count
        percentage = share(self.value / self.out_of)
        return f"{count} ({percentage})" if in_words else f"{count} {percentage:>4}"


@dataclass(frozen=True)
class Column:
    heading: str
    entries: Sequence[Any]  # cells, or bare values that need no style or marks
    numeric: bool = True

    @cached_property
    def cells(self) -> list[Cell]:
        return [each if isinstance(each, Cell) else Cell(each) for each in self.entries]

    @property
    def values(self) -> list[Any]:
        return [each.value if isinstance(each, Cell) else each for each in self.entries]

    @property
    def is_empty(self) -> bool:
        return all(not each.is_computed or each.value == "" for each in self.cells)


def figures(heading: str, entries: Iterable[Any]) -> Column:
    """A column that is aligned to the right."""
    return Column(heading, list(entries))


def words(heading: str, entries: Iterable[Any]) -> Column:
    """A column that is aligned to the left."""
    return Column(heading, list(entries), numeric=False)


class Definitions(str):
    """A note that only says briefly what columns mean. A web page has room for fuller ones."""


@dataclass(frozen=True)
class Table:
    columns: Sequence[Column]
    notes: Sequence[str] = ()
    context: Sequence[Column] = ()  # what the notes say of each row, as more columns for CSV
    keys: int | None = None  # see `key_count`

    @property
    def key_count(self) -> int:
        """The columns that say what a row is, and begin each part of a table that is split."""
        names = takewhile(lambda column: not column.numeric, self.columns[:_MOST_KEYS])
        return self.keys or len(list(names)) or 1

    def about(self, subject: Record, sentence: str) -> "Table":
        """The same, with what all its rows are of: as columns for CSV, and as the first note."""
        context = context_of([subject] * len(self.columns[0].entries))
        return replace(self, notes=[sentence, *self.notes], context=[*self.context, *context])

    @classmethod
    def of_records(cls, records: Iterable[Record]) -> "Table":
        """A row for each record, and a column for each key that any of them has."""
        rows = list(records)
        keys = dict.fromkeys(key for row in rows for key in row)
        return cls([Column(key, [row.get(key) for row in rows]) for key in keys])

    def rows(
        self, escape: Callable[[str], str], bold: str, in_words: bool = False
    ) -> Iterator[tuple[str, ...]]:
        """The text of the headings, then of each row. `bold` is a pattern with {} for a cell."""

        def texts(column: Column) -> Iterator[str]:
            yield escape(column.heading)
            for cell in column.cells:
                text = escape(cell.text(in_words))
                yield bold.format(text) if cell.best else text

        return zip(*map(texts, self.columns), strict=True)

    def text(self, format: str = "table") -> str:
        """As "table", "markdown" or "latex", or the cells' values in full as "csv"."""
        writers = {"table": _aligned, "markdown": _markdown, "latex": _latex, "csv": _csv}
        return "".join(line + "\n" for line in writers[format](self))

    def latex_layout(self, in_words: bool = False) -> Layout:
        def texts(column: Column) -> list[Text]:
            return [Text(each.text(in_words), each.best or each.stressed) for each in column.cells]

        columns = [TextColumn(each.heading, texts(each), each.numeric) for each in self.columns]
        return latex_layout(columns, self.key_count, self.notes)

    def csv_layout(self) -> Layout:
        """Numbers are in full, and their errors, bounds and marks have columns of their own."""
        shown = {each.heading for each in self.columns}
        columns = [*self.columns, *(each for each in self.context if each.heading not in shown)]
        fields = (each for column in columns for each in _csv_columns(column))
        lines = list(map(csv_line, zip(*fields, strict=True)))
        return Layout([Band(lines[:1], lines[1:], [], len(lines) + 1)])


def formatted(
    format: str,
    tables: Callable[[], Iterable[Table]],
    objects: Iterable[Record],
    rows: Iterable[Record] | None = None,
) -> str:
    """The tables for people, the objects as JSON, or their flat rows, if they differ, as CSV."""
    if format == "json":
        return _json(objects)
    if format == "csv":
        return Table.of_records(objects if rows is None else rows).text("csv")
    if format not in get_args(Format):
        raise MazeError(f"no format {format!r}{hint(format, get_args(Format))}")
    return "\n".join(table.text(format) for table in tables())


def context_of(records: Iterable[Record]) -> Sequence[Column]:
    """A table's `context`, from a record for each row."""
    return Table.of_records(records).columns


def paragraph(text: str) -> str:
    """In lines for the terminal."""
    return textwrap.fill(printable(text), _NOTE_WIDTH) + "\n"


def csv_line(fields: Iterable[Any]) -> str:
    stream = StringIO()
    csv.writer(stream, lineterminator="").writerow(map(_csv_field, fields))
    return stream.getvalue()


def _aligned(table: Table) -> Iterator[str]:
    # By hand, because rich takes seconds to lay out a thousand rows.
    headings, *rows = table.rows(printable, "*{}")
    widths = [max(map(cell_len, column)) for column in zip(headings, *rows, strict=True)]
    rule = ["─" * width for width in widths]
    for row in (headings, rule, *rows):
        yield "  ".join(map(_padded, row, widths, table.columns)).rstrip()
    if table.notes:
        yield ""
        yield from (paragraph(note).rstrip() for note in table.notes)


def _padded(text: str, width: int, column: Column) -> str:
    gap = " " * (width - cell_len(text))
    return gap + text if column.numeric else text + gap


def _markdown(table: Table) -> Iterator[str]:
    headings, *rows = table.rows(for_markdown, "**{}**")
    rule = ("---:" if column.numeric else "---" for column in table.columns)
    yield from (f"| {' | '.join(row)} |" for row in (headings, rule, *rows))
    if table.notes:
        yield ""
        yield from map(for_markdown, table.notes)


def _latex(table: Table) -> Iterator[str]:
    return table.latex_layout().lines()


def _csv(table: Table) -> Iterator[str]:
    return table.csv_layout().lines()


def _csv_columns(column: Column) -> Iterator[list[Any]]:
    """Its heading and its values, then a column for each other part that some cell has."""
    if not any(isinstance(each, Cell) for each in column.entries):
        yield [column.heading, *column.entries]
        return
    cells = column.cells
    parts: dict[str, list[Any]] = {
        "lower": [each.bounds and each.bounds[0] for each in cells],
        "upper": [each.bounds and each.bounds[1] for each in cells],
        "±": [each.error for each in cells],
        "out of": [each.out_of if each.is_computed else None for each in cells],
        "remark": [each.remark or None for each in cells],
    }
    parts = {name: own for name, own in parts.items() if any(each is not None for each in own)}
    if "lower" not in parts or any(each.value not in (None, "") for each in cells):
        yield [column.heading, *column.values]
    for mark in (*MARKS, "best"):
        if any(flags := [each.is_computed and bool(getattr(each, mark)) for each in cells]):
            parts[mark] = flags
    yield from ([f"{column.heading} {name}", *own] for name, own in parts.items())


def _csv_field(value: Any) -> Any:
    if isinstance(value, dict | list):
        value = json.dumps(value)
    return for_csv(value) if isinstance(value, str) else value


def _json(records: Iterable[Record]) -> str:
    """An array with a line for each field, so that it reads and diffs well."""
    encode = json.JSONEncoder(allow_nan=False).encode
    objects = (
        ",\n".join(f"    {encode(key)}: {encode(value)}" for key, value in record.items())
        for record in records
    )
    return "[" + ",".join(f"\n  {{\n{fields}\n  }}" for fields in objects) + "\n]\n"
