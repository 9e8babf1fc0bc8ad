"""Typed cells, and the text that each format makes of them."""

import json
import re
from html import unescape

import pytest

from mass.show.pages.html import write_page
from mass.show.tables.table import Cell, Table, figures, words


@pytest.mark.parametrize(
    ("cell", "text", "sort_key"),
    [
        (Cell(), "–", None),
        (Cell(None, ".2f", sampled=True), "–", None),
        (Cell(21.604, ".2f", error=1.5, capped=True, remark="3"), "†21.60 ±1.50 (3)", 21.604),
        (Cell(None, ".1f", bounds=(-2, -1.5)), "-2.0 to -1.5", -2),
        (Cell(bounds=(3, None)), "3 or more", 3),
        (Cell(2, out_of=5, with_share=True, order=0.4, sampled=True), "≈2/5  40%", 0.4),
        (Cell("radius:2"), "radius:2", None),
    ],
)
def test_a_cell_is_written_from_its_parts_and_sorted_by_its_value(cell, text, sort_key):
    assert (cell.text(), cell.sort_key) == (text, sort_key)


def test_each_format_shows_the_same_cells():
    means = [Cell(2.901, ".2f", best=True), Cell(2.904, ".2f", sampled=True)]
    table = Table([words("agent", ["a_1", "=b"]), figures("c", means)])
    assert table.text().splitlines()[2:] == ["a_1    *2.90", "=b     ≈2.90"]
    assert r"| a\_1 | **2.90** |" in table.text("markdown")
    assert r"=b & $\approx$2.90 \\" in table.text("latex")
    assert table.text("csv") == "agent,c\na_1,2.901\n'=b,2.904\n"


def test_a_page_saves_numbers_as_numbers_and_leaves_text_as_it_is(tmp_path):
    cells = [
        Cell(-1234.5, ",.1f", error=2),
        Cell(3, out_of=4),
        Cell("1/2 ±3"),
        Cell("-1+x"),
        Cell(),
    ]
    table = Table([words("row", "abcde"), figures("x", cells)])
    content = {"title": "", "mazes": None, "notes": (), "refusals": ()}
    write_page("set", content | {"pomdps": table}, tmp_path / "page.html", force=False)
    files = re.search("data-files='(.*?)'>", (tmp_path / "page.html").read_text("utf-8"))[1]
    assert json.loads(unescape(files))["csv"] == {
        "head": ["row,x,x ±"],
        "rows": ["a,-1234.5,2.0", "b,3 of 4,", "c,1/2 ±3,", "d,'-1+x,", "e,,"],
        "foot": [],
    }
