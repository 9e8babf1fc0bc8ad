"""Filling in a template, with every value escaped, and the files that its tables can save."""

from collections.abc import Iterator, Mapping
from html import escape
from pathlib import Path

import jinja2

from mass.defaults import VERSION
from mass.show.tables.table import Cell, Column, Definitions, Table, csv_line, latex_lines
from mass.show.wording import glossary
from mass.show.wording.difficulty import GRADING
from mass.show.wording.statements import statement_table
from mass.utils.escaping import for_csv, printable
from mass.utils.files import write


def write_page(name: str, content: Mapping[str, object], path: Path, force: bool) -> None:
    templates = jinja2.Environment(
        loader=jinja2.PackageLoader("mass.show.pages"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    templates.filters |= {"printable": printable, "typeset": _typeset, "files": _files}
    templates.filters["statement_table"] = statement_table
    templates.globals |= {"glossary": glossary, "GRADING": GRADING, "version": VERSION}
    templates.tests["definitions"] = lambda note: isinstance(note, Definitions)
    page = templates.get_template(f"{name}.html").render(content)
    write(path, page, force=force)


def _typeset(text: str) -> str:
    """MASS's own words, with the one superscript that Unicode lacks."""
    return escape(text).replace("φ^Q", "φ<sup>Q</sup>")


def _files(table: Table) -> dict[str, dict[str, list[str]]]:
    """The lines of each format. A row is one line, so that the page can save them in its order."""
    columns = (each for column in table.columns for each in _csv_columns(column))
    headings, *lines = map(csv_line, zip(*columns, strict=True))
    as_csv = {"head": [headings], "rows": lines, "foot": []}
    return {"csv": as_csv, "tex": latex_lines(table, in_words=True)}


def _csv_columns(column: Column) -> Iterator[list[str]]:
    """The figures as the page shows them, under their heading, and then any errors likewise."""
    heading = for_csv(column.heading)
    if not column.numeric:
        yield [heading, *(for_csv(cell.text()) for cell in column.cells)]
        return
    figures, errors = zip(*map(_csv_fields, column.cells), strict=True)
    yield [heading, *figures]
    if any(errors):
        yield [f"{heading} ±", *errors]


def _csv_fields(cell: Cell) -> tuple[str, str]:
    """Its figure and its error. A plain number is left for a spreadsheet to read as one."""
    if not cell.is_computed:
        return "", ""
    figure, *error = cell.parts(in_words=True)
    is_plain = cell.is_number and figure == cell.styled(cell.value)
    return figure.replace(",", "") if is_plain else for_csv(figure), "".join(error)
