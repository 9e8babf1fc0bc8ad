"""How Jupyter shows a list of results."""

from collections.abc import Sequence
from html import escape
from typing import Final

from mass.experiments.results import Result
from mass.experiments.store import labelled_results
from mass.show.tables.results import main_table
from mass.show.tables.table import Table
from mass.utils.escaping import printable

_MOST_ROWS: Final = 60


def results_html(results: Sequence[Result]) -> str:
    table = main_table(labelled_results(results)[:_MOST_ROWS])
    notes = list(table.notes)
    if len(results) > _MOST_ROWS:
        notes.insert(0, f"The first {_MOST_ROWS} of {len(results):,} results.")
    return table_html(Table(table.columns, notes))


def table_html(table: Table) -> str:
    headings, *rows = table.rows(_text, "<b>{}</b>")
    lines = ["<tr><th>" + "<th>".join(headings), *("<tr><td>" + "<td>".join(row) for row in rows)]
    return f"<table>{''.join(lines)}</table><small>{_text(' '.join(table.notes))}</small>"


def _text(text: str) -> str:
    """Jupyter would typeset what lies between dollars, unless they are in elements of their own."""
    return escape(printable(text)).replace("$", "<span>$</span>")
