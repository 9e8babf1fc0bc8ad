"""Text files in each dialect, and as people really save them."""

from itertools import combinations

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import mass
from mass.maze.read.dialects import KNOWN_SYMBOLS, fitting_dialects

ROWS = ["######", "#..#F#", "#.#..#", "#....#", "######"]
CLEAN = "\n".join(ROWS) + "\n"
MAZE = mass.parse(CLEAN)
DRAWING = "+---+---+---+\n| S     | F |\n+   +---+   +\n|           |\n+---+---+---+\n"


def spelt(symbols, separator="", row="{}"):
    table = dict(zip("#.F", symbols, strict=True))
    return "\n".join(row.format(separator.join(table[c] for c in each)) for each in ROWS) + "\n"


DIALECT_FILES = {
    "native": (CLEAN, 8),
    "wilson": (spelt("O.F"), 8),
    "xcsf": (spelt("O*F"), 8),
    "xcslib": (spelt("T.F"), 8),
    "flake": ("# A small one\n#\n# width, height\n6 5\n\n" + spelt("O.F"), 8),
    "pyalcs": ("6\n5\n" + spelt("#.$"), 8),
    "numeric": (spelt("109", " "), 8),
    "rlpy": (spelt("103", " "), 4),
    "mazelib": (spelt("# E"), 4),
}


@pytest.mark.parametrize("dialect", DIALECT_FILES)
def test_dialects_are_recognised(dialect):
    text, moves = DIALECT_FILES[dialect]
    maze = mass.parse(text)
    assert (maze.dialect, maze.moves, maze.toroidal) == (dialect, moves, False)
    assert np.array_equal(maze.cells, MAZE.cells)


def test_dialects_that_fit_the_same_symbols_read_them_alike():
    for size in range(1, 5):
        for symbols in combinations(sorted(each for each in KNOWN_SYMBOLS if len(each) == 1), size):
            readings = {
                (dialect.wraps, dialect.moves, *(dialect.kinds.get(each) for each in symbols))
                for dialect in fitting_dialects(set(symbols))
            }
            assert len(readings) <= 1, symbols


def test_frozenlake():
    maze = mass.parse("SFF\nFHF\nFFG")
    assert maze == mass.Maze([[0, 0, 0], [0, 5, 0], [0, 0, 3]], moves=4, start=(0, 0))
    assert (maze.width, maze.height) == (5, 5)
    assert maze == mass.parse('desc = ["SFF", "FHF", "FFG"]')
    assert maze == mass.parse('MAP = [\n    "SFF",\n    "FHF",\n    "FFG",\n]')


def test_mazelib_with_a_drawn_path():
    maze = mass.parse("#S###\n#+X #\n##E##")
    assert maze == mass.Maze(
        [[1, 0, 1, 1, 1], [1, 0, 0, 0, 1], [1, 1, 3, 1, 1]], moves=4, start=(0, 1)
    )


def test_movingai_needs_a_goal():
    text = "type octile\nheight 2\nwidth 3\nmap\n.T.\n...\n"
    assert mass.parse(text, goal=(0, 2)) == mass.Maze([[0, 2, 3], [0, 0, 0]], corners="blocked")
    with pytest.raises(mass.MazeError, match=r"no food.*--goal"):
        mass.parse(text)


def test_an_open_edge_wraps_unless_something_says_otherwise():
    assert mass.parse("..F\n.#.").toroidal
    assert not mass.parse("; Geometry: FLAT\n..F\n.#.").toroidal
    assert mass.parse("; geometry: flat\n..F\n.#.", toroidal=True).toroidal


@pytest.mark.parametrize("posts", "+o")
def test_partitions(posts):
    maze = mass.parse(DRAWING.replace("+", posts))
    assert maze == mass.Maze(
        [[0, 0, 3], [0, 0, 0]], moves=4, partitions=[[0, 3, 0], [0, 0, 0]], start=(0, 0)
    )
    bare = DRAWING.replace("S", " ").replace("F", " ").replace("---", "--").replace("   ", "  ")
    assert mass.parse("+--+--+\n|  |  |\n+  +  +\n|     |\n+--+--+", goal=(0, 1)).dialect == "mms"
    with pytest.raises(mass.MazeError, match="ragged drawing"):
        mass.parse(bare.replace("|", " |", 1), goal=(0, 2))


def test_an_entrance_does_not_make_a_drawing_wrap():
    text = DRAWING.replace("| S", "  S")
    assert mass.parse(text) == mass.parse(DRAWING)
    with pytest.raises(mass.MazeError, match="do not line up"):
        mass.parse(text, toroidal=True)


HABITS = {
    "crlf": lambda text: text.replace("\n", "\r\n"),
    "cr": lambda text: text.replace("\n", "\r"),
    "no last line end": lambda text: text.rstrip("\n"),
    "lower case": str.lower,
    "trailing spaces": lambda text: text.replace("\n", "  \n", 3),
    "trailing tabs": lambda text: text.replace("\n", "\t\n"),
    "blank lines around": lambda text: f"\n  \n{text}\n\n",
    "double spaced": lambda text: text.replace("\n", "\n\n"),
    "indented": lambda text: "".join("    " + line for line in text.splitlines(True)),
    "tab indented": lambda text: "".join("\t" + line for line in text.splitlines(True)),
    "title": lambda text: "My first maze, from the paper\n" + text,
    "underlined title": lambda text: "Maze 7\n=======\n\n" + text,
    "comments": lambda text: "; drawn in 2024\n;\n" + text + "; end\n",
    "hash comment": lambda text: "# drawn by me\n" + text,
    "footnote": lambda text: text + "\nFigure 3: the layout\n",
    "code fence": lambda text: f"```\n{text}```\n",
}


@pytest.mark.parametrize("habit", HABITS)
@pytest.mark.parametrize("dialect", [*DIALECT_FILES, "drawing", "pasted"])
def test_habits_change_nothing(dialect, habit):
    others = {"drawing": DRAWING, "pasted": spelt("109", ", ", "[{}],")}
    text = others.get(dialect) or DIALECT_FILES[dialect][0]
    assert mass.parse(HABITS[habit](text)) == mass.parse(text)


@pytest.mark.parametrize(
    "title",
    [
        "E1",
        "test",
        "Maze 4",
        "woods101",
        "Mazes!",
        "Maze,,,,,",
        "A,B,C",
        "Fig. 1",
        "# Test",
        "# E1",
        "Start: top left",
        "start = (1, 1)",
        "(Wilson 1994)",
    ],
)
@pytest.mark.parametrize("body", [CLEAN, spelt("109", ","), spelt("#.F", " ")])
def test_titles_are_passed_over_with_a_note(title, body):
    maze = mass.parse(f"{title}\n{body}")
    assert maze == MAZE
    assert maze.notes == ("passed over line 1 as text, not grid",)


@pytest.mark.parametrize(
    "text",
    [
        *(spelt("109", separator) for separator in ["", "  ", ",", ", ", ";", "\t", " ; "]),
        *(spelt("#.F", separator) for separator in [" ", ",", ";", "\t", "\xa0"]),
        spelt("109", ",", "{},,") + ",,,,,,,\n",
        ";;;;;;\n" + spelt("109", ";", ";{}"),
        spelt(['"#"', '"."', '"F"'], ","),
        spelt("#.F", "", '"{}",'),
        spelt(["1.0", "0.0", "9.0"], ","),
        spelt(["1,0", "0,0", "9,0"], ";"),
        spelt(["1E+00", "0.000e+00", "9."], " "),
        "maze = np.array([\n" + spelt("109", ", ", "  [{}],  # a row") + "], dtype=int)",
        "int maze[5][6] = {\n" + spelt("109", ",", "{{{}}},") + "};",
        str(np.loadtxt(spelt("109", " ").splitlines())),
        str(np.loadtxt(spelt("109", " ").splitlines(), int).tolist()),
        str([list(row) for row in ROWS]),
        CLEAN.replace("...", "…"),
    ],
)
def test_separators(text):
    assert mass.parse(text) == MAZE


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_encodings(tmp_path, encoding):
    (tmp_path / "saved.txt").write_text(f"; drawn in Orléans\n{CLEAN}", encoding)
    maze = mass.load(tmp_path / "saved.txt")
    assert (maze, maze.name) == (MAZE, "saved")


@pytest.mark.parametrize("above", ["", "My first maze\n", "; drawn in 2024\n\n"])
@pytest.mark.parametrize("body", [CLEAN, spelt("109"), spelt("109", " "), spelt("#.F", ",")])
def test_a_line_may_give_the_height(above, body):
    assert mass.parse(f"{above}5\n{body}") == MAZE
    with pytest.raises(mass.MazeError, match="gives a height of 5, but 4 rows follow"):
        mass.parse(f"{above}5\n" + "".join(body.splitlines(True)[:-1]))


def test_a_height_above_open_cells_written_as_o():
    assert mass.analyze(mass.parse("3\nTTTTT\nTOOFT\nTTTTT\n", empty="O")).phi == 1.5


@pytest.mark.parametrize("entry", ['"";" {}"', ';" {}"', ", {}", '""," {}"'])
def test_a_header_that_a_spreadsheet_split_at_its_semicolon(entry):
    maze = mass.parse("\n".join([entry.format("name: a"), entry.format("moves: 4"), *ROWS]))
    assert (maze.name, maze.moves) == ("a", 4)


def test_a_header_saved_by_a_spreadsheet():
    maze = mass.parse('"; name: a, b",,,,,\n; moves: 4,,,,,\n' + spelt("#.F", ","))
    assert (maze.name, maze.moves) == ("a, b", 4)


@pytest.mark.parametrize(
    ("text", "options"),
    [
        (spelt("TOF"), {"empty": "O"}),
        (spelt("wpz"), {"wall": "W", "empty": "p", "food": "z"}),
        (spelt("OoF"), {"empty": "o"}),
        (spelt("W F"), {"wall": "W"}),
        (spelt("█·F"), {"wall": "█", "empty": "·"}),
        (spelt("102", " "), {"food": "2"}),
        (spelt(["-1", "0", "10"], " "), {"wall": "-1", "food": "10"}),
        (spelt("#.."), {"goal": (1, 4)}),
    ],
)
def test_options_settle_what_the_file_does_not(text, options):
    with pytest.raises(mass.MazeError, match=r"--(wall|empty|food|goal)"):
        mass.parse(text)
    assert mass.parse(text, **options) == MAZE


def test_goals_replace_the_food_and_say_so():
    maze = mass.parse(CLEAN, goal=[(1, 1), (3, 1)])
    assert np.argwhere(maze.cells == 3).tolist() == [[1, 1], [3, 1]]
    assert "takes the place" in maze.notes[0]


def test_a_gridworld_that_looks_native_is_not_read_as_native():
    text = "S.F#\n.#.G"
    with pytest.raises(mass.MazeError, match="--dialect native"):
        mass.parse(text)
    assert mass.parse(text, dialect="Native").start == (0, 0)


@pytest.mark.parametrize(
    ("text", "options", "message"),
    [
        (" \n", {}, "is empty"),
        ("; name: nothing\n", {}, "no grid"),
        (
            CLEAN.replace("#.#..#", "#.#.#"),
            {},
            "line 3: ragged rows: this one has 5 cells, and the others 6",
        ),
        (CLEAN[1:], {}, "line 1: ragged"),
        (CLEAN[:-3], {}, "line 5: ragged"),
        (CLEAN.replace("#.#..#", "#.#?.#"), {}, r"line 3, cell \(2, 3\): unknown symbol '\?'"),
        ("#ab###" + CLEAN[6:], {}, r"line 1, cell \(0, 1\): unknown symbol 'a'"),
        ("NaN" + spelt("109", ",")[1:], {}, "line 1.*unknown symbol 'NaN'"),
        (spelt("TOF"), {}, "no empty cell.*--empty O"),
        ("###\n#F#\n###", {}, "no empty cell"),
        ("6\n6\n" + spelt("#.$"), {}, "header gives 6 by 6 cells.*5 rows of 6"),
        (CLEAN + "\n" + CLEAN, {}, "line 7: a second maze"),
        ("0,1,2,3\n1,0,0,1\n1,0,3,1", {}, "column numbers"),
        (spelt("109", ", ", "[{}],").replace("[1, 0, 1", "1, 0, 1"), {}, "line 3: not a row like"),
        ("; geometery: flat\n" + CLEAN, {}, "line 1: .*did you mean geometry"),
        ("; moves: 6\n" + CLEAN, {}, "line 1: moves must be 4 or 8"),
        ("; moves: 4\n; moves: 8\n" + CLEAN, {}, "line 2: moves is given twice"),
        ("; start: 0,0\n" + CLEAN, {}, "not an empty cell"),
        (DRAWING[:-14], {}, "line 4: the drawing must begin and end"),
        (DRAWING.replace("|           |\n", ""), {}, "must alternate"),
        (CLEAN, {"goal": (0, 0)}, "on the wall"),
        (CLEAN, {"goal": (5, 0)}, "outside"),
        (CLEAN, {"goal": (-1, 0)}, "outside"),
        (CLEAN, {"dialect": "xcsg"}, "did you mean xcsf"),
        (CLEAN, {"dialect": "xcsf"}, "unknown symbol '#' for the xcsf"),
        (CLEAN, {"wall": "#", "food": "#"}, "twice"),
        (CLEAN, {"wall": "abc"}, "two at most"),
        ("type octile\nheight 5000\nwidth 5000\nmap\n...", {}, "too large"),
    ],
)
def test_bad_text_names_the_cause(text, options, message):
    with pytest.raises(mass.MazeError, match=message):
        mass.parse(text, **options)


def test_a_misspelt_keyword_is_refused():
    with pytest.raises(TypeError, match="did you mean toroidal"):
        mass.parse(CLEAN, torodial=True)


@settings(max_examples=1500)
@given(
    st.sampled_from(
        [text for text, _ in DIALECT_FILES.values()] + [DRAWING, spelt("109", ",", "[{}],")]
    ),
    st.lists(
        st.tuples(
            st.integers(0, 70), st.integers(0, 2), st.text('#.FS019 ,;\n[]|+-"xé', max_size=2)
        )
    ),
)
def test_damage_never_crashes_the_reader(text, edits):
    for place, removed, inserted in edits:
        text = text[:place] + inserted + text[place + removed :]
    try:
        maze = mass.parse(text)
    except mass.MazeError as error:
        message = str(error)
    else:
        message = repr(maze)
    assert "\n" not in message


@pytest.mark.parametrize("symbols", ["#.F", "O*F", "109"])
@pytest.mark.parametrize("separator", ["", " ", ","])
def test_one_slip_never_costs_a_row(symbols, separator):
    for row in range(len(ROWS)):
        for slip in ("", "?", "z", symbols[0] * 2):
            lines = spelt(symbols, separator).splitlines()
            lines[row] = lines[row][:-1] + slip
            with pytest.raises(mass.MazeError, match=f"line {row + 1}"):
                mass.parse("\n".join(lines))
