"""A table as a web page shows it, sorts it and saves it."""

import csv
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from io import StringIO
from typing import Final, NamedTuple

from mass.show.tables.table import Column, Definitions, Table, table_text
from mass.show.wording.phrases import NOT_COMPUTED
from mass.utils.escaping import for_csv

_NUMBER: Final = re.compile(r"-?\d+(?:,\d{3})*(?:\.\d+)?(?:e[-+]?\d+)?")
_FRACTION: Final = re.compile(r"(?<=\d)/(?=\d)")
_SHARE_AFTER: Final = re.compile(r"(?<=\d) +(\S+%)$")


class PageTable(NamedTuple):
    columns: Sequence[Column]
    notes: Sequence[str]
    # The lines of each format. A row is one line, so that the page can save them in its own order.
    files: dict[str, dict[str, Sequence[str]]]


def page_table(table: Table) -> PageTable:
    table = replace(table, columns=list(map(_for_page, table.columns)))
    rows = len(table.columns[0].cells)
    latex = table_text(table, "latex").splitlines()
    first = latex.index(r"\hline", 2) + 1  # The second rule is the one below the headings.
    headings, *lines = map(_csv_line, zip(*_csv_columns(table.columns), strict=True))
    files: dict[str, dict[str, Sequence[str]]] = {
        "csv": {"head": [headings], "rows": lines, "foot": []},
        "tex": {
            "head": latex[:first],
            "rows": latex[first : first + rows],
            "foot": latex[first + rows :],
        },
    }
    notes = [note for note in table.notes if not isinstance(note, Definitions)]
    return PageTable(table.columns, notes, files)


def _for_page(column: Column) -> Column:
    """With an order for its figures, and "5 of 5" for "5/5", which spreadsheets take for a date."""
    if not column.numeric:
        return column
    cells = [_SHARE_AFTER.sub(r" (\1)", _FRACTION.sub(" of ", cell)) for cell in column.cells]
    return replace(column, cells=cells, order=column.order or list(map(_first_number, cells)))


def _first_number(cell: str) -> float | None:
    match = _NUMBER.search(cell)
    return float(match[0].replace(",", "")) if match else None


def _csv_columns(columns: Iterable[Column]) -> Iterator[list[str]]:
    """Each with its heading first. What follows a ± gets a column of its own."""
    for column in columns:
        heading = for_csv(column.heading)
        if not column.numeric:
            yield [heading, *map(for_csv, column.cells)]
            continue
        parts = [cell.partition(" ±") for cell in column.cells]
        yield [heading, *(_csv_figure(figure) for figure, _, _ in parts)]
        if any(spread for _, _, spread in parts):
            yield [f"{heading} ±", *(_csv_figure(spread) for _, _, spread in parts)]


def _csv_figure(text: str) -> str:
    if _NUMBER.fullmatch(text):
        return text.replace(",", "")
    return "" if text == NOT_COMPUTED else for_csv(text)


def _csv_line(cells: Iterable[str]) -> str:
    stream = StringIO()
    csv.writer(stream, lineterminator="").writerow(cells)
    return stream.getvalue()
