"""Filling in a template, with every value escaped, and the files that its tables can save."""

from collections.abc import Mapping
from html import escape
from pathlib import Path

import jinja2

from mass.defaults import VERSION
from mass.show.tables.latex import Layout
from mass.show.tables.table import Definitions, Table
from mass.show.wording import glossary
from mass.show.wording.difficulty import GRADING
from mass.show.wording.statements import statement_table
from mass.utils.escaping import printable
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


def _files(table: Table) -> dict[str, Layout]:
    return {"csv": table.csv_layout(), "tex": table.latex_layout(in_words=True)}
