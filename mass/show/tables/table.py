"""One table of typed cells, and its text for the terminal, Markdown, LaTeX, CSV and JSON."""

import csv
import json
import re
import textwrap
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from io import StringIO
from typing import Any, Final, NamedTuple, get_args

from rich.cells import cell_len

from mass.defaults import Format
from mass.errors import MazeError, hint
from mass.show.wording.phrases import NOT_COMPUTED, share
from mass.utils.escaping import for_csv, for_latex, for_markdown, printable

Record = Mapping[str, Any]
Style = str | Callable[[Any], str]  # a format specification such as ".2f", or a function

_NOTE_WIDTH: Final = 80
_MATHS: Final = {
    "χ²": r"$\chi^2$",
    "φ′": r"$\phi'$",
    r"φ\textasciicircum{}Q": r"$\phi^Q$",
    "φ{*}": r"$\phi^*$",
    "φ": r"$\phi$",
    "ψ": r"$\psi$",
    "δ": r"$\delta$",
    "ν": r"$\nu$",
    "α": r"$\alpha$",
    "ρ": r"$\rho$",
    "γ": r"$\gamma$",
    "×": r"$\times$",
    "±": r"$\pm$",
    "≤": r"$\le$",
    "≈": r"$\approx$",
    "†": r"$\dagger$",
    "‡": r"$\ddagger$",
    "§": r"\S{}",
    "–": "--",
    "--": "-{}-",  # of a flag, which LaTeX would set as one dash
    "…": r"\dots{}",
}
_SYMBOL: Final = re.compile("|".join(map(re.escape, _MATHS)))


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
    capped: bool = False  # whether a limit on steps or work is a part of it
    bootstrapped: bool = False
    unproven: bool = False
    short: bool = False  # whether it is of a learner that was given less than it needs
    best: bool = False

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
        signs = {"≈": self.sampled, "†": self.capped or self.bootstrapped, "‡": self.unproven}
        signs["§"] = self.short
        return "".join(sign for sign, applies in signs.items() if applies)

    def styled(self, value: Any) -> str:
        text = format(value, self.style) if isinstance(self.style, str) else self.style(value)
        is_zero = isinstance(value, float) and not text.strip("-0.")
        return text.removeprefix("-") if is_zero else text

    def text(self, in_words: bool = False) -> str:
        """`in_words` gives "5 of 5" for "5/5", which a spreadsheet would take for a date."""
        return " ±".join(self.parts(in_words))

    def parts(self, in_words: bool = False) -> list[str]:
        """The text of the value, and then that of any error."""
        if not self.is_computed:
            return [NOT_COMPUTED]
        parts = [self.marks + self._figure(in_words)]
        if self.error is not None:
            parts.append(self.styled(self.error))
        if self.remark:
            parts[-1] += f" ({self.remark})"
        return parts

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


def paragraph(text: str) -> str:
    """In lines for the terminal."""
    return textwrap.fill(printable(text), _NOTE_WIDTH) + "\n"


def csv_line(fields: Iterable[Any]) -> str:
    stream = StringIO()
    csv.writer(stream, lineterminator="").writerow(fields)
    return stream.getvalue()


def latex_lines(table: Table, in_words: bool = False) -> dict[str, list[str]]:
    """Those above the rows, one for each row, and those below."""
    texts = table.rows(_typeset, r"\textbf{{{}}}", in_words)
    headings, *rows = (" & ".join(row) + r" \\" for row in texts)
    alignment = "".join("r" if column.numeric else "l" for column in table.columns)
    head = [rf"\begin{{tabular}}{{{alignment}}}", r"\hline", headings, r"\hline"]
    foot = [r"\hline", r"\end{tabular}"]
    if table.notes:
        foot += ["", r"{\footnotesize", *map(_typeset, table.notes), r"\par}"]
    return {"head": head, "rows": rows, "foot": foot}


def with_raw_latex(text: str, names: Iterable[str]) -> str:
    """A LaTeX table in which these names are as they were typed, not escaped."""
    typed = {_typeset(name): printable(name) for name in sorted(names, key=len, reverse=True)}
    if not typed:
        return text
    return re.sub("|".join(map(re.escape, typed)), lambda match: typed[match[0]], text)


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
    for lines in latex_lines(table).values():
        yield from lines


def _typeset(text: str) -> str:
    return _SYMBOL.sub(lambda match: _MATHS[match[0]], for_latex(text))


def _csv(table: Table) -> Iterator[str]:
    columns = ([column.heading, *column.values] for column in table.columns)
    for row in zip(*columns, strict=True):
        yield csv_line(map(_csv_field, row))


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
