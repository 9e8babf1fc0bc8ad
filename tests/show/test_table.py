"""Typed cells, and the text that each format makes of them."""

import pytest

from mass.show.tables.table import MARKS, Cell, Table, figures, words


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
    assert (
        table.text("csv")
        == "agent,c,c sampled,c best\na_1,2.901,False,True\n'=b,2.904,True,False\n"
    )


def test_csv_has_numbers_as_numbers_and_their_marks_apart():
    cells = [
        Cell(-1234.5, ",.1f", error=2, capped=True),
        Cell(3, out_of=4),
        Cell(None, ".1f", bounds=(1.25, 2)),
        Cell("-1+x"),
        Cell(capped=True),
    ]
    table = Table([words("row", "abcde"), figures("x", cells)]).about({"maze": "m"}, "Maze: m.")
    assert table.text("csv").splitlines() == [
        "row,x,x lower,x upper,x ±,x out of,x capped,maze",
        "a,-1234.5,,,2,,True,m",
        "b,3,,,,4,False,m",
        "c,,1.25,2,,,False,m",
        "d,'-1+x,,,,,False,m",
        "e,,,,,,False,m",
    ]


def test_each_mark_has_one_meaning():
    assert len({str(Cell(1, **{field: True})) for field in MARKS}) == len(MARKS) > 1
