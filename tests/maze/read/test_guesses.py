"""Other programs' alphabets, the notes on what was assumed, and the advice in a refusal."""

import json
import re
import shlex
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings

import mass
from tests.maze.read.samples import CELLAR, CELLAR_MAZE, spelt, walled_cells

# The symbols of wall, empty, food and the start.
ALPHABETS = {
    "start-end": "#.ES",
    "start-goal": "#.GS",
    "a-to-b": "# BA",
    "mazelib": "█ ES",
    "rlpy": "1032",
    "pacman": "% .P",
    "labmaze": "* GP",
    "pointmaze": "10gr",
    "d4rl": "#OGO",
    "simple_rl": "w-ga",
    "minigrid": ["WG", "  ", "GG", ">>"],
}
PITS = "....\n.#O.\n.#.#\n...X\n"  # X is the goal, and O a pit.
# Minigrid's Memory task, which has keys and balls but no goal.
MEMORY = """\
WGWGWGWGWGWGWG
WGWGWGWGWGKGWG
WGAG    WG  WG
WG  >>      WG
WG      WG  WG
WGWGWGWGWGAGWG
WGWGWGWGWGWGWG"""


def written(cells, symbols):
    table = spelt(cells, symbols[:3])
    table[1, 1] = symbols[3]
    return "\n".join(map("".join, table))


@pytest.mark.parametrize("dialect", ALPHABETS)
@settings(max_examples=20)
@given(walled_cells())
def test_common_alphabets(dialect, cells):
    maze = mass.parse(written(cells, ALPHABETS[dialect]))
    start = None if dialect == "d4rl" else (1, 1)
    assert (maze.dialect, maze) == (dialect, mass.Maze(cells, moves=4, start=start))
    is_generic = dialect in ("start-end", "start-goal", "a-to-b", "mazelib", "rlpy")
    assert any("--moves 8" in note for note in maze.notes) == is_generic


@pytest.mark.parametrize("symbols", [*ALPHABETS.values(), "#.$.", "1090", "O.F.", "# F "], ids=str)
@pytest.mark.parametrize("gap", [False, True])
def test_naming_a_symbol_changes_neither_moves_nor_geometry(symbols, gap):
    cells = CELLAR_MAZE.cells.copy()
    if gap and " " not in symbols[1]:
        cells[[0, -1], 2] = 0
    text = written(cells, symbols)
    plain = mass.parse(text)
    for option, symbol in zip(["wall", "empty", "food", "empty"], symbols, strict=True):
        named = mass.parse(text, **{option: symbol.strip() or " "})
        assert (named.moves, named.toroidal) == (plain.moves, plain.toroidal)
        assert np.array_equal(named.cells, cells)


def test_each_guess_has_one_note_that_its_option_silences():
    text, options = "0 0 1\n1 0 0\n0 0 0", {"goal": (2, 2)}
    answers = {
        "--wall 0 --empty 1": {"wall": "1", "empty": "0"},
        "--flat": {"toroidal": False},
        "--moves 4": {"moves": 8},
    }
    for index, (flag, answer) in enumerate(answers.items()):
        notes = mass.parse(text, **options).notes
        assert (len(notes), flag in notes[0]) == (3 - index, True)
        options |= answer
    assert mass.parse(text, **options).notes == ()


@pytest.mark.parametrize(
    ("text", "options"),
    [
        ("; geometry: toroidal\n..F\n.#.", {}),
        ("..F\n.O.", {"dialect": "wilson"}),
        ("\n".join(CELLAR), {}),
        ("1 1 1 1\n1 0 9 1\n1 1 1 1", {}),
        ("SFF\nFHG", {}),
        ("w--w-\n-w-w-\na--wg", {}),
        ("type octile\nheight 1\nwidth 3\nmap\n.@.", {"goal": (0, 0)}),
    ],
)
def test_a_file_that_says_what_it_is_gets_no_note(text, options):
    assert mass.parse(text, **options).notes == ()


def test_built_in_mazes_get_no_note():
    assert [name for name in mass.builtin_names() if mass.load(name).notes] == []


def test_the_food_and_the_start_can_be_swapped():
    text = written(CELLAR_MAZE.cells, "1023")
    assert mass.parse(text).cells[1, 1] == 3
    assert "--food 2" in mass.parse(text).notes[0]
    assert mass.parse(text, food="2") == mass.Maze(CELLAR_MAZE.cells, moves=4, start=(1, 1))


def test_movingai_terrain():
    maze = mass.parse("type octile\nheight 2\nwidth 4\nmap\nO.GS\n@TW.", goal=(1, 3))
    assert maze == mass.Maze([[1, 0, 0, 0], [1, 2, 2, 3]], corners="blocked")
    with pytest.raises(mass.MazeError, match="unknown symbol"):  # Elsewhere, @ may be the agent.
        mass.parse("OOOO\nO@.O\nOOOO", goal=(1, 2))


def test_a_walled_dialect_with_an_open_edge_may_be_cut_short():
    assert "cut short" in mass.parse("%%%%%\n%P .%\n% % %").notes[0]


@pytest.mark.parametrize(
    ("symbols", "unknown"),
    [("X_T_", "X_T"), ("=o$o", "=o"), ("TOFO", "O"), ("1020", "2"), ("+ ! ", "+!")],
)
def test_unknown_symbols_are_all_listed_with_a_command_that_reads_the_maze(run, symbols, unknown):
    Path("my maze.txt").write_text(written(CELLAR_MAZE.cells, symbols))
    with pytest.raises(mass.MazeError) as refusal:
        mass.load("my maze.txt", moves=4)
    cause, command = str(refusal.value).split("try: mass analyze ")
    assert all(repr(symbol) in cause.split(";")[0] for symbol in unknown)
    converted = run("convert", *shlex.split(command), "-o", "-").stdout
    assert mass.parse(converted) == mass.Maze(CELLAR_MAZE.cells, moves=4)


@pytest.mark.parametrize("symbols", ["X GS", "X ES", "X.FS", "X_GS", "#.XS", "x-ga"])
def test_advice_keeps_the_start_and_the_moves_of_its_dialect(run, symbols):
    Path("maze.txt").write_text(written(CELLAR_MAZE.cells, symbols))
    with pytest.raises(mass.MazeError, match=f"'{symbols[3]}' is the start") as refusal:
        mass.load("maze.txt")
    command = str(refusal.value).split("try: mass analyze ")[1]
    converted = run("convert", *shlex.split(command), "-o", "-").stdout
    assert mass.parse(converted) == mass.Maze(CELLAR_MAZE.cells, moves=4, start=(1, 1))


def test_advice_leaves_the_moves_of_a_header_alone():
    with pytest.raises(mass.MazeError, match=r"try --wall X$"):
        mass.parse("; moves: 8\n" + written(CELLAR_MAZE.cells, "X GS"))


def test_walls_of_x_leave_six_steps_from_the_start(run):
    Path("maze.txt").write_text("XXXXXXX\nXS  X X\nX X   X\nX   XGX\nXXXXXXX\n")
    with pytest.raises(mass.MazeError, match=r"maze\.txt --moves 4 --wall X$"):
        mass.load("maze.txt")
    options = shlex.split("--moves 4 --wall X --start marked --format json")
    [profile] = json.loads(run("analyze", "maze.txt", *options).stdout)
    assert profile["phi"] == 6


@pytest.mark.parametrize(
    ("text", "options", "asked"),
    [
        (PITS, {}, "which of 'O' and 'X' is which"),
        (PITS, {"food": "X"}, "what is 'O'"),
        (PITS, {"goal": (3, 3), "empty": "X"}, "what is 'O'"),
        (PITS.replace("#", "."), {}, "which of 'O' and 'X' is which"),
        (PITS.replace("O", "X"), {}, "what is 'X'"),
        (written(CELLAR_MAZE.cells, "X_T@"), {}, "which of 'X', '@', '_' and 'T' is which"),
        (written(CELLAR_MAZE.cells, "+ !?"), {}, "which of '+', '?', ' ' and '!' is which"),
        (written(CELLAR_MAZE.cells, "#..@"), {}, "what is '@'"),
        (MEMORY, {}, "which of 'KG' and 'AG' is which"),
    ],
)
def test_advice_asks_where_a_guess_could_be_the_wrong_maze(text, options, asked):
    with pytest.raises(mass.MazeError, match=re.escape(f"; {asked}? Name")) as refusal:
        mass.parse(text, **options)
    assert "--enemy" in str(refusal.value)
    assert "try" not in str(refusal.value)


def test_minigrid_without_a_goal_keeps_its_agent_and_its_moves():
    maze = mass.parse(MEMORY, empty="KG,AG", goal=(1, 5))
    assert (maze.start, maze.moves) == ((3, 2), 4)


@pytest.mark.parametrize("pit", "OQT@")
def test_a_symbol_left_unnamed_never_becomes_a_wall_silently(pit):
    text = PITS.replace("O", pit)
    with pytest.raises(mass.MazeError, match=f"'{pit}'.*--enemy"):
        mass.parse(text, wall="#", food="X")
    notes = mass.parse(text.replace("#", "."), food="X").notes
    assert re.match(f"read '{pit}' as (second )?wall.*--enemy", notes[0])


def test_naming_one_more_wall_leaves_the_outer_wall_alone():
    maze = mass.parse("OOOOO\nO.XFO\nOOOOO", wall="X", moves=8)
    assert (maze.cells[1].tolist(), maze.notes) == ([1, 0, 1, 3, 1], ())


def test_symbols_of_several_characters_are_named_between_commas():
    text = "WGWGWGWGWG\nWGKYDYGGWG\nWGWGWGWGWG"
    with pytest.raises(mass.MazeError, match=r"'KY' for the minigrid dialect \(also 'DY'\)"):
        mass.parse(text)
    assert mass.parse(text, empty="KY,DY").cells[1].tolist() == [1, 0, 0, 3, 1]
    table = "rock,rock,rock\nme,air,cheese"
    assert mass.parse(table, wall="rock", empty="me,air", food="cheese").cells[1, 2] == 3


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("; strats: 1,1", "did you mean starts"),
        ("; start cells: 1,1 1,2", "did you mean starts"),
        ("; starts: markd", "a start is a row and a column"),
        ("; name: a, starts: 1,1", "starts needs a line of its own"),
        ("; corner: blocked", "did you mean corners"),
        ("; cut_corners: no", "did you mean corners"),
        ("; diagonals: blocked", "did you mean corners"),
        ("; corners: blokced", "must be cut or blocked"),
        ("; corners: no", "must be cut or blocked"),
    ],
)
def test_a_misspelt_key_is_not_passed_over(line, message):
    with pytest.raises(mass.MazeError, match=f"line 1: .*{message}"):
        mass.parse("\n".join([line, *CELLAR]))


def test_starts_need_no_colon_and_sentences_stay_comments():
    maze = mass.parse(
        "\n".join(["; starts 1,1", "; starts: anywhere", "; corners are dark", *CELLAR])
    )
    assert (maze.starts, maze.corners) == (((1, 1),), "cut")


def test_cells_is_checked(run):
    assert run("convert", "woods101", "--cells", "7", "-o", "-").exit_code == 2
    assert run("convert", "woods101", "--cells", "7x5", "-o", "-").exit_code == 0
    with pytest.raises(mass.MazeError, match="--cells says 5x7, but the grid is 7x5"):
        mass.load("woods101", cells=(5, 7))


def test_a_grid_with_a_start_and_no_food_is_known_by_its_start_once_it_has_a_goal():
    maze = mass.parse("1 1 1 1\n1 2 0 1\n1 0 0 1\n1 1 1 1", goal=(2, 2))
    assert (maze.dialect, maze.moves, maze.start) == ("rlpy", 4, (1, 1))
    assert any("2 as the start" in note for note in maze.notes)


def test_enemies_can_be_named(run):
    Path("pits.txt").write_text(PITS)
    options = shlex.split("--food X --enemy O --flat --moves 4 --format json")
    [profile] = json.loads(run("analyze", "pits.txt", *options).stdout)
    assert profile["phi"] == pytest.approx(57 / 11)
    assert mass.parse("#~!.F", enemy="~!").cells.tolist() == [[1, 5, 5, 0, 3]]
    with pytest.raises(mass.MazeError, match="'O' is named twice"):
        mass.parse(PITS, wall="O", enemy="O")
