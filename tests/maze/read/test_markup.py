"""A grid inside a table, a matrix, a string or an array, and files that hold no grid."""

import pickle
import struct
import zipfile
from io import BytesIO

import numpy as np
import pandas as pd
import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st

import mass
from tests.maze.read.samples import CELLAR_MAZE, load, saved, spelt, walled_cells


def joined(table, separator="", end="\n"):
    return end.join(separator.join(map(str, row)) for row in table)


def numbers(cells):
    return spelt(cells, [1, 0, 9])


def letters(cells):
    return spelt(cells, "#.F")


def markdown(cells):
    head, *rows = joined(spelt(cells, "# F"), " | ").split("\n")
    return "".join(f"| {row} |\n" for row in [head, " | ".join(["---"] * cells.shape[1]), *rows])


def boxed(cells):
    rule = "+" + "---+" * cells.shape[1] + "\n"
    return rule + "".join(f"| {' | '.join(row)} |\n{rule}" for row in letters(cells))


def latex(table):
    rows = joined(table, " & ", " \\\\ \\hline\n")
    return f"\\begin{{tabular}}{{|*{{9}}{{p{{3mm}}|}}}}\n\\hline\n{rows}\n\\end{{tabular}}\n"


TEXTS = {
    "latex": lambda cells: latex(spelt(cells, "T F")),
    "latex, shaded": lambda cells: latex(spelt(cells, [r"\cellcolor{black}", "", r"\textbf{F}"])),
    "latex, by pandas": lambda cells: pd.DataFrame(letters(cells)).to_latex(escape=True),
    "markdown": markdown,
    "boxed table": boxed,
    "matlab": lambda cells: "m = [" + joined(numbers(cells), " ", ";\n  ") + "];",
    "matlab, one line": lambda cells: "[" + joined(numbers(cells), ",", "; ") + "]",
    "matlab, continued": lambda cells: "m = [ ...\n" + joined(numbers(cells), " ", "; ...\n") + "]",
    "r": lambda cells: "m <- rbind(c(" + joined(numbers(cells), ",", "),\n  c(") + "))",
    "pandas": lambda cells: pd.DataFrame(numbers(cells)).to_csv(),
    "pandas, blanks": lambda cells: pd.DataFrame(spelt(cells, ["#", "", "F"])).to_csv(),
    "pandas, no index": lambda cells: pd.DataFrame(numbers(cells)).to_csv(index=False),
    "pandas, no header": lambda cells: pd.DataFrame(numbers(cells)).to_csv(header=False),
    "pandas, printed": lambda cells: pd.DataFrame(letters(cells)).to_string(),
    "numpy, printed": lambda cells: str(numbers(cells) * 1.0),
    "numpy, of characters": lambda cells: str(spelt(cells, "# F")),
    "list": lambda cells: "m = [list('" + joined(letters(cells), "", "'),\n  list('") + "')]",
    "string": lambda cells: repr(joined(letters(cells))),
    "string in pieces": lambda cells: 'm = "' + joined(letters(cells), "", '\\\\"+\\\n  "') + '"',
    "blocks": lambda cells: joined(spelt(cells, "█.F")),
    "doubled blocks": lambda cells: joined(spelt(cells, ["██", "  ", "F "])),
}
FORMS = TEXTS | {
    "npy": lambda cells: saved(np.save, numbers(cells)),
    "npy, floats": lambda cells: saved(np.save, np.asfortranarray(numbers(cells), np.float32)),
    "npy, characters": lambda cells: saved(np.save, letters(cells).astype("S")),
    "npy, rows": lambda cells: saved(np.save, joined(letters(cells)).split()),
    "xlsx, by pandas": lambda cells: saved(pd.DataFrame(numbers(cells)).to_excel),
}


@pytest.mark.parametrize("form", FORMS)
@settings(max_examples=12)
@given(walled_cells())
def test_a_maze_survives_each_form(form, cells):
    assert load(FORMS[form](cells)) == mass.Maze(cells)


@pytest.mark.parametrize("form", TEXTS)
@settings(max_examples=40)
@given(walled_cells(), st.integers(0, 2**32))
def test_damage_gives_the_maze_or_a_refusal_or_a_new_note(form, cells, seed):
    assume(not cells[1:-1].all(axis=1).any())  # Cut after a row of wall, it is a whole maze.
    text, rng = TEXTS[form](cells), np.random.default_rng(seed)
    place = rng.integers(len(text))
    rest = rng.choice(["", "?" + text[place:], "?" + text[place + 1 :]])
    try:
        maze = load(text[:place] + rest)
    except mass.MazeError as error:
        message = str(error)
        assert "\n" not in message
    else:
        assert maze == mass.Maze(cells) or set(maze.notes) - set(load(text).notes)


@pytest.mark.parametrize(
    "text",
    [
        "\\begin{array}{ccc} & & \\\\ & O & F \\\\ & & \\end{array}",
        "|   |   |   |\n|---|---|---|\n|   |   |   |\n|   | # | F |\n|   |   |   |",
        "| A | B | C |\n|---|---|---|\n|   |   |   |\n|   | # | F |\n|   |   |   |",
        ",0,1,2\n0,,,\n1,,#,F\n2,,,\n,,,\n",
    ],
)
def test_a_table_gives_its_size_so_blanks_on_its_edge_are_cells(text):
    assert load(text).cells.tolist() == [[0, 0, 0], [0, 1, 3], [0, 0, 0]]


def test_doubled_blocks_can_be_read_singly():
    text = "██████\n██F ██\n██  ██\n██████"
    assert "--cells 6x4" in load(text).notes[0]
    assert (load(text).width, load(text, cells="6x4").width) == (3, 6)


def npy_header(shape):
    header = repr({"descr": "|u1", "fortran_order": False, "shape": shape}).encode() + b"\n"
    return b"\x93NUMPY\x01\x00" + struct.pack("<H", len(header)) + header


def zipped(name):
    stream = BytesIO()
    with zipfile.ZipFile(stream, "w") as archive:
        archive.writestr(name, "")
    return stream.getvalue()


REFUSALS = [
    ("0 0 1 0 1 1\n0 1 1 0 1 1\n1 0 0 1 1 0\n1 1 1 1 0 0", "a list of cells"),
    ('cell,E,W,N,S\n"(1, 1)",1,0,0,1\n"(2, 1)",0,0,1,0\n', "a list of cells"),
    ("x,y,kind\n0,0,wall\n0,1,wall\n1,0,free\n1,1,goal", "a list of cells"),
    ("walls = [(0, 0), (0, 1), (1, 5), (2, 7)]", "a list of cells"),
    ("<?xml version='1.0'?>\n<map>\n1,1,1\n1,0,9\n</map>", "an XML or HTML file"),
    ("<svg width='9'></svg>", "an SVG drawing"),
    ("discount: 0.9\nstates: 2\nT: east\n0 1\n0 1\n", "a POMDP model"),
    ("image: map.pgm\nresolution: 0.05\n", "description of a ROS map"),
    ("┌──┬──┐\n│  │  │\n└──┴──┘", "box-drawing characters"),
    (" _ _\n|_  |\n|_ _|", "underscores"),
    ("Dear all,\nhere is the maze that I promised.\nBest wishes\nKim", "words or code"),
    ("111\n1 9\n111", "only if their spaces are cells"),
    (str(np.zeros((40, 40), int)), r"printed with \.\.\."),
    (latex(letters(CELLAR_MAZE.cells)) * 2, "line 11: a second grid"),
    ("| # | # | # |\n| # | F |\n| # | # | # |", "line 2: ragged rows: this one has 2"),
    ('m = #####\\\\"+\n"#.F.#\\\\"+\n"#####"', "line 1: not a row like the others"),
    (pickle.dumps([[1, 0, 9]]), "pickle, which is never loaded"),
    (saved(np.save, np.array([[1, None]])), "never a pickle"),
    (saved(np.save, np.zeros((4, 4, 3))), r"shape \(4, 4, 3\)"),
    (saved(np.save, np.zeros((4, 4)))[:-8], "damaged numpy array"),
    (npy_header((5000, 5000)), "too large"),
    (zipped("maze.npy"), "numpy archive"),
    (zipped("content.xml"), "OpenDocument"),
    (zipped("xl/workbook.xml"), "damaged workbook"),
    (b"%PDF-1.7\n\0", "a PDF"),
]


@pytest.mark.parametrize(("data", "cause"), REFUSALS, ids=[cause for _, cause in REFUSALS])
def test_a_refusal_names_the_real_cause(data, cause):
    with pytest.raises(mass.MazeError, match=cause):
        load(data, goal=(0, 0))
