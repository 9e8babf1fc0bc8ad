"""Mazes as they are typed into a spreadsheet."""

import zipfile
from io import BytesIO

import numpy as np
import pytest
from openpyxl import Workbook
from openpyxl.chart import BarChart
from openpyxl.styles import Color, Font, PatternFill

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


@pytest.mark.parametrize("number", range(2, 12))
def test_walls_in_each_colour_of_the_theme(number):
    assert load(saved(workbook(Color(theme=number)).save)) == CLEAN


@pytest.mark.parametrize("options", [{}, {"empty": " "}])
@pytest.mark.parametrize("place", ["XFD1048576", "XFD3", "D9000"])
def test_a_formatted_cell_far_away_is_no_part_of_the_maze(place, options):
    book = workbook("#")
    book.active[place].font = Font(bold=True)
    assert load(saved(book.save), **options) == CLEAN


def test_formatted_blanks_beside_the_maze_are_cells_if_blanks_are_named():
    book = Workbook()
    book.active.append(["#", None, "F"])
    book.active["D2"].font = book.active["Z99"].font = Font(bold=True)
    assert load(saved(book.save), empty=" ").cells.tolist() == [[1, 0, 3, 0], [0, 0, 0, 0]]


def test_an_open_chart_gives_way_to_the_sheet_of_cells():
    book = workbook("#")
    book.create_sheet("Hidden", 0).sheet_state = "hidden"
    book.create_chartsheet("Chart", 0).add_chart(BarChart())
    maze = load(saved(book.save))
    assert maze == CLEAN
    assert "read the sheet 'Sheet'" in maze.notes[0]


@pytest.mark.parametrize("colour", ["FF000000", "FF4472C4"])
@pytest.mark.parametrize(("rows", "columns"), [((2, 5), ""), ((), "CG"), ((2, 5), "CG")])
def test_walls_filled_as_whole_rows_or_columns(rows, columns, colour):
    fill = PatternFill("solid", colour)
    book = workbook(None)
    for row in rows:
        book.active.row_dimensions[row].fill = fill
    for column in columns:
        book.active.column_dimensions[column].fill = fill
    for row, column in np.argwhere(CLEAN.cells == 1).tolist():
        if row + 2 not in rows and "CDEFG"[column] not in columns:
            book.active.cell(row + 2, column + 3).fill = fill
    assert load(saved(book.save)) == CLEAN


def test_a_whole_row_filled_cell_by_cell():
    book = workbook(Color(theme=1))
    fill = PatternFill("solid", Color(theme=1))
    for column in range(1, 16_385):
        book.active.cell(2, column).fill = fill
    assert load(saved(book.save)) == CLEAN


def test_a_maze_cut_out_of_a_filled_sheet():
    book = workbook(None)
    book.active.column_dimensions["A"].fill = PatternFill("solid", "FF000000")
    book.active.column_dimensions["A"].min, book.active.column_dimensions["A"].max = 1, 16_384
    for row, column in np.argwhere(CLEAN.cells == 0).tolist():
        book.active.cell(row + 2, column + 3).fill = PatternFill("solid", "FFFFFFFF")
    assert load(saved(book.save)) == CLEAN


def test_a_band_behind_a_title_is_no_wall():
    book = workbook("#")
    book.active["D2"] = "."  # With a gap in the wall, a band could be the rest of it.
    book.active["C1"] = "My first maze"
    book.active.row_dimensions[1].fill = PatternFill("solid", "FF000000")
    maze = load(saved(book.save), empty=" ")
    assert maze.cells.shape == CLEAN.cells.shape
    assert not any("filled with" in note for note in maze.notes)


@pytest.mark.parametrize("wall", ["#", Color(theme=1)], ids=["typed", "painted"])
def test_bands_of_colour_do_not_change_a_maze_with_its_own_outer_wall(wall):
    book = workbook(wall)
    book.active.row_dimensions[3].fill = PatternFill("solid", "FFFFFF00")
    book.active.row_dimensions[30].fill = PatternFill("solid", "FF000000")
    book.active.column_dimensions["K"].fill = PatternFill("solid", "FF000000")
    assert load(saved(book.save)) == CLEAN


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


def test_a_refusal_names_the_sheet_if_there_are_others():
    book = workbook("#")
    book.create_sheet("Notes", 0)["A1"] = "Drawn in May"
    with pytest.raises(mass.MazeError, match=r"^the sheet 'Notes', of 2: "):
        load(saved(book.save))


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
