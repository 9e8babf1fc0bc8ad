"""Tables for people (terminal, Markdown, LaTeX) and records for programs (JSON, CSV)."""

import csv
import json
import re
import textwrap
from collections.abc import Callable, Container, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from io import StringIO
from typing import Any, get_args

from rich.cells import cell_len

from mass.defaults import Format
from mass.errors import MazeError, hint
from mass.utils.escaping import for_csv, for_latex, for_markdown, printable

Record = Mapping[str, Any]

_MATHS = {
    "χ²": r"$\chi^2$",
    "φ′": r"$\phi'$",
    r"φ\textasciicircum{}Q": r"$\phi^Q$",
    "φ{*}": r"$\phi^*$",
    "φ": r"$\phi$",
    "ψ": r"$\psi$",
    "δ": r"$\delta$",
    "ν": r"$\nu$",
    "α": r"$\alpha$",
    "γ": r"$\gamma$",
    "×": r"$\times$",
    "±": r"$\pm$",
    "≈": r"$\approx$",
    "†": r"$\dagger$",
    "‡": r"$\ddagger$",
    "–": "--",
    "…": r"\dots{}",
}
_SYMBOL = re.compile("|".join(map(re.escape, _MATHS)))


class Definitions(str):
    """A note that only says briefly what columns mean. A web page has room for fuller ones."""


@dataclass(frozen=True)
class Column:
    heading: str
    cells: Sequence[str]
    numeric: bool = True
    order: Sequence[float | None] = ()  # what to sort the cells by, if not by their text
    bold: Container[int] = ()  # rows


@dataclass(frozen=True)
class Table:
    columns: Sequence[Column]
    notes: Sequence[str] = ()

    def rows(self, escape: Callable[[str], str], bold: str) -> Iterator[tuple[str, ...]]:
        """The headings, then each row. `bold` is a pattern with {} for the cell."""

        def texts(column: Column) -> Iterator[str]:
            yield escape(column.heading)
            for row, cell in enumerate(map(escape, column.cells)):
                yield bold.format(cell) if row in column.bold else cell

        return zip(*map(texts, self.columns), strict=True)


def formatted(
    format: str,
    tables: Callable[[], Iterable[Table]],
    objects: Iterable[Record],
    rows: Iterable[Record] | None = None,
) -> str:
    """The tables for people, the objects as JSON, or the flat rows, if they differ, as CSV."""
    if format == "json":
        return json_text(objects)
    if format == "csv":
        return csv_text(list(objects if rows is None else rows))
    if format not in get_args(Format):
        raise MazeError(f"no format {format!r}{hint(format, get_args(Format))}")
    return "\n".join(table_text(table, format) for table in tables())


def table_text(table: Table, format: str) -> str:
    writers = {"table": _aligned, "markdown": _markdown, "latex": _latex}
    return "\n".join(writers[format](table)) + "\n"


def json_text(records: Iterable[Record]) -> str:
    """An array with a line for each field, so that it reads and diffs well."""
    encode = json.JSONEncoder(allow_nan=False).encode
    objects = (
        ",\n".join(f"    {encode(key)}: {encode(value)}" for key, value in record.items())
        for record in records
    )
    return "[" + ",".join(f"\n  {{\n{fields}\n  }}" for fields in objects) + "\n]\n"


def csv_text(records: Sequence[Record]) -> str:
    """A header and a row for each flat record. What was not computed is left blank."""
    stream = StringIO()
    writer = csv.writer(stream, lineterminator="\n")
    keys = list(dict.fromkeys(key for record in records for key in record))
    writer.writerows([keys] if records else [])
    for record in records:
        values = (json.dumps(v) if isinstance(v, dict | list) else v for v in map(record.get, keys))
        writer.writerow(for_csv(each) if isinstance(each, str) else each for each in values)
    return stream.getvalue()


def with_raw_latex(text: str, names: Iterable[str]) -> str:
    """A LaTeX table in which these names are as they were typed, not escaped."""
    typed = {_typeset(name): printable(name) for name in sorted(names, key=len, reverse=True)}
    if not typed:
        return text
    return re.sub("|".join(map(re.escape, typed)), lambda match: typed[match[0]], text)


def _aligned(table: Table) -> Iterator[str]:
    # By hand, because rich takes seconds to lay out a thousand rows.
    rows = list(table.rows(printable, "*{}"))
    widths = [max(map(cell_len, column)) for column in zip(*rows, strict=True)]
    rows.insert(1, tuple("─" * width for width in widths))
    for row in rows:
        gaps = (" " * (width - cell_len(cell)) for cell, width in zip(row, widths, strict=True))
        cells = zip(row, gaps, table.columns, strict=True)
        yield "  ".join(
            gap + cell if of.numeric else cell + gap for cell, gap, of in cells
        ).rstrip()
    if table.notes:
        yield ""
        yield from (textwrap.fill(printable(note), 80) for note in table.notes)


def _markdown(table: Table) -> Iterator[str]:
    headings, *rows = table.rows(for_markdown, "**{}**")
    rule = ("---:" if column.numeric else "---" for column in table.columns)
    yield from (f"| {' | '.join(row)} |" for row in (headings, rule, *rows))
    if table.notes:
        yield ""
        yield from map(for_markdown, table.notes)


def _latex(table: Table) -> Iterator[str]:
    headings, *rows = (" & ".join(row) + r" \\" for row in table.rows(_typeset, r"\textbf{{{}}}"))
    alignment = "".join("r" if column.numeric else "l" for column in table.columns)
    yield from (rf"\begin{{tabular}}{{{alignment}}}", r"\hline", headings, r"\hline", *rows)
    yield from (r"\hline", r"\end{tabular}")
    if table.notes:
        yield from ("", r"{\footnotesize", *map(_typeset, table.notes), r"\par}")


def _typeset(text: str) -> str:
    return _SYMBOL.sub(lambda match: _MATHS[match[0]], for_latex(text))
