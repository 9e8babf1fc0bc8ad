"""Mazes as they are typed into a spreadsheet."""

import zipfile
from io import BytesIO

import numpy as np
import pytest
from openpyxl import Workbook
from openpyxl.styles import Color, PatternFill

import mass
from mass.maze.read.reader import MAX_BYTES
from tests.maze.read.samples import load, saved

TYPED = "#,#,#,#,#\n#,,,,#\n#,,#,F,#\n#,#,#,#,#\n"
CLEAN = mass.parse("#####\n#...#\n#.#F#\n#####")


@pytest.mark.parametrize("separator", ",;\t")
def test_blanks_between_walls_are_empty_cells(separator):
    maze = mass.parse(TYPED.replace(",", separator))
    assert (maze, maze.moves) == (CLEAN, 8)
    assert "read the blanks as empty cells" in maze.notes


def test_a_separator_inside_quotes_is_part_of_its_cell():
    text = '"1,0","1,0","1,0"\n"1,0","0,0","9,0"\n"1,0","1,0","1,0"\n'  # decimal commas
    assert mass.parse(text) == mass.parse("1 1 1\n1 0 9\n1 1 1")


@pytest.mark.parametrize("row", ['"{}"', '"{}",,', '"{}'])
def test_quotes_around_a_whole_row_join_no_cells(row):
    rows = ["#,#,#,#,#", "#,.,.,.,#", "#,.,#,F,#", "#,#,#,#,#"]
    assert mass.parse("\n".join(map(row.format, rows))) == CLEAN


def test_blanks_on_the_edge_must_be_named():
    text = "#,,#\n,,F\n#,,#\n"
    with pytest.raises(mass.MazeError, match="--empty ' '"):
        mass.parse(text)
    assert mass.parse(text, empty=" ") == mass.parse("#.#\n..F\n#.#")


def test_an_unknown_wall_is_not_read_as_open_ground():
    text = TYPED.replace("#", "X")
    with pytest.raises(mass.MazeError, match="--wall X"):
        mass.parse(text)
    assert mass.parse(text, wall="X") == CLEAN


def workbook(wall, food="F"):
    """The clean maze from C2 on. A colour fills a cell, and a string is typed into it."""
    book = Workbook()
    for (row, column), kind in np.ndenumerate(CLEAN.cells):
        content = {1: wall, 3: food}.get(kind)
        if isinstance(content, Color):
            book.active.cell(row + 2, column + 3).fill = PatternFill("solid", content)
        elif content:
            book.active.cell(row + 2, column + 3, content)
    return book


@pytest.mark.parametrize(
    "wall",
    ["#", "█", Color("FF000000"), Color(indexed=8), Color(theme=1), Color(theme=0, tint=-0.25)],
    ids=["text", "block", "black", "indexed", "theme", "grey"],
)
def test_walls_in_a_workbook(wall):
    maze = load(saved(workbook(wall).save))
    assert maze == CLEAN
    assert any("filled with" in note for note in maze.notes) == isinstance(wall, Color)


def test_another_fill_must_be_named():
    data = saved(workbook(Color(theme=1), Color("FFFF0000")).save)
    with pytest.raises(mass.MazeError, match=r"line 4, cell \(2, 3\).*--food '#ff0000'"):
        load(data)
    assert load(data, food="red") == load(data, food="#ff0000") == CLEAN
    pastel = saved(workbook(Color("FFDAB8FC"), Color("FFFF0000")).save)
    assert load(pastel, wall="#dab8fc", food="red") == load(pastel, food="red") == CLEAN


def test_a_workbook_with_a_title_a_header_and_another_sheet():
    book = workbook("#")
    book.active["A1"], book.active["A7"] = "My first maze", "; moves: 4"
    book.active.merge_cells("A1:F1")
    book.create_sheet("Notes")
    maze = load(saved(book.save))
    assert maze == mass.Maze(CLEAN.cells, moves=4)
    assert "read the sheet 'Sheet'" in maze.notes[0]


def test_cells_that_would_be_read_as_blank_are_refused():
    merged, computed = workbook("#"), workbook("#")
    merged.active.merge_cells("E2:E3")
    computed.active["D3"] = "=C3"
    for book, cause in [(merged, "E2:E3 are merged"), (computed, "formulas")]:
        with pytest.raises(mass.MazeError, match=cause):
            load(saved(book.save))


def test_merged_cells_and_formulas_on_another_sheet_do_not_matter():
    merged, computed = workbook("#"), workbook("#")
    merged.create_sheet("Notes").merge_cells("E2:E3")
    computed.create_sheet("Notes", 0)["D3"] = "=C3"
    computed.active = computed["Sheet"]
    assert load(saved(merged.save)) == CLEAN
    assert load(saved(computed.save)) == CLEAN


def test_a_huge_workbook_is_refused_before_it_is_unpacked():
    book = workbook("#")
    book.active.cell(5000, 5000, "#")
    with pytest.raises(mass.MazeError, match="too large"):
        load(saved(book.save))
    stream = BytesIO()
    with zipfile.ZipFile(stream, "w") as archive:
        archive.writestr("xl/workbook.xml", "")
        archive.infolist()[0].file_size = MAX_BYTES + 1
    with pytest.raises(mass.MazeError, match="150 MB unpacked"):
        load(stream.getvalue())
