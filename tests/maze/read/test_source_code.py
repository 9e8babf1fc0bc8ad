"""Grids inside source code, and other text that could cost a maze a row."""

import pytest

import mass

MAZE = mass.parse("#####\n#.F.#\n#####")
ROW = "[1,0,9,0,1]"
WALL = "[1,1,1,1,1]"


@pytest.mark.parametrize(
    "text",
    [
        'maze = [\n"#####",  # top wall\n"#.F.#",\n"#####"\n]',
        'maze = """#####\n#.F.#\n#####\n"""',
        'char *maze[] = {"#####",\n"#.F.#",\n"#####"\n};',
        "maze = ('#####',\n'#.F.#',\n'#####')",
        "#####\n#.F.#\n##### ; bottom wall",
        "1 1 1 1 1 # first row\n1 0 9 0 1\n1 1 1 1 1",
        f"# old = [[0,0,9],[0,1,0]]\nstart = [1, 1]\nmaze = [{WALL},{ROW},{WALL}]",
        "int m[3][5] = {\n{1,1,1,1,1}, /* a */\n{1,0,9,0,1},\n{1,1,1,1,1}};",
        f"Maze (small)\n{WALL},\n{ROW},\n{WALL},\nfrom the paper",
        "3 5\n1 1 1 1 1\n1 0 9 0 1\n1 1 1 1 1",
        "P1\n#####\n#.F.#\n#####",
    ],
)
def test_read_whole(text):
    assert mass.parse(text) == MAZE


@pytest.mark.parametrize(
    ("text", "message"),
    [
        *(
            (f"maze = [\n{first},\n{ROW},\n{WALL}]", "line 2: not a row")
            for first in ("[1]*5", "[1 for _ in range(5)]", "[l,1,1,1,1]", "[W,W,W,W,W]")
        ),
        (f"[l,1,1,1,1],\n{ROW},\n{WALL},", "line 1: not a row"),
        (f"maze = [{WALL},\n{ROW},\n[1]*5]", "line 3"),
        (f"maze = [{WALL},\n{ROW}] + [[1]*5]", "line 2: not a row"),
        ('m = ["#####",\n"#.F.#",\n"#####]', "line 3: not a row"),
        (f"a = [{WALL},{ROW},{WALL}]\nb = [{WALL},{ROW},{WALL}]", "line 2: more rows"),
        ('MAPS = {"a": ["SF", "FG"],\n"b": ["SH", "FG"]}', "line 2: more rows"),
        ("0,0,0,0,,legend\n0,1,9,0,,\n0,1,1,0,,\n0,0,0,0,,", "line 1: ragged"),
        ("+---+---+\n|     F |\n+---+---+\n\n+---+---+\n| F     |\n+---+---+", "line 5: a second"),
        ("XXXXX\nXS EX\nXXXXX", "--wall"),
        ("1,2,3,4\n1,1,1,1\n1,0,3,1\n1,1,1,1", "column numbers"),
        ("1,0,0,3\n2,0,1,0\n3,0,0,0\n4,0,1,0", "row numbers"),
        ("; toroidal: false\n..F", "did you mean geometry"),
        ("; name: a; geometry: flat\n..F", "geometry needs a line of its own"),
    ],
)
def test_refused(text, message):
    with pytest.raises(mass.MazeError, match=message):
        mass.parse(text)


def test_a_header_without_colons_counts():
    maze = mass.parse("; geometry flat\n; moves 4\n; moves are costly\n; start at the left\n..F")
    assert (maze.toroidal, maze.moves, maze.start) == (False, 4, None)


def test_a_gap_in_an_open_grid_gets_a_note():
    assert "gap above line 4" in mass.parse("..O\n.OF\n\n.O.\n.F.").notes[0]


def test_blank_cells_on_an_open_edge_are_kept():
    assert mass.parse("#,,\n,#,F\n,#,\n,,", empty=" ") == mass.parse("#..\n.#F\n.#.\n...")


def test_walls_of_another_symbol_around_spaces():
    assert mass.parse("XXXXX\nXS EX\nXXXXX", wall="X").cells[1].tolist() == [1, 0, 0, 3, 1]
