"""Filling in a template, with every value escaped."""

from collections.abc import Mapping
from html import escape
from pathlib import Path

import jinja2

from mass.defaults import VERSION
from mass.show.pages.tables import page_table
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
    templates.filters |= {"printable": printable, "typeset": _typeset, "page_table": page_table}
    page = templates.get_template(f"{name}.html").render(content, version=VERSION)
    write(path, page, force=force)


def _typeset(text: str) -> str:
    """MASS's own words, with the one superscript that Unicode lacks."""
    return escape(text).replace("φ^Q", "φ<sup>Q</sup>")
