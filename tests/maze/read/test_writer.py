import re
import sys
from dataclasses import replace
from io import BytesIO

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import mass
from mass.cli import app
from mass.maze.read.dialects import DIALECTS
from mass.maze.read.reader import read
from mass.maze.write import encode
from mass.problem.sources import read_options
from tests.strategies import mazes


def advised(notes):
    """The options that the notes say to read a file with."""
    text = " ".join(notes)
    options = {
        "goal": " ".join(re.findall(r"--goal (\S+)", text)),
        "starts": " ".join(re.findall(r"--start (\S+)", text)) or None,
    }
    for key, pattern, read_value in [
        ("dialect", r"--dialect (\S+)", str),
        ("cells", r"--cells (\S+)", str),
        ("corners", r"--corners (\w+)", str),
        ("moves", r"--moves (\d)", int),
        ("toroidal", "--(toroidal|flat)", "toroidal".__eq__),
    ]:
        if match := re.search(pattern, text):
            options[key] = read_value(match[1])
    return read_options(options)


@settings(max_examples=500)
@given(mazes(), st.text(st.characters(exclude_categories=["Cs", "Cc"]), max_size=12))
def test_any_maze_survives_the_native_form(maze, name):
    maze = replace(maze, name=name, source="Someone, 1999;")
    data, notes = encode(maze, None, ".txt")
    back = read(BytesIO(data), "file", {})
    assert (back, back.name, back.source) == (maze, maze.name, maze.source)
    assert (notes, back.notes) == ([], ())


@pytest.mark.parametrize(
    ("dialect", "suffix"),
    [
        *((name, ".txt") for name in DIALECTS if name != "bitmap"),
        *((None, suffix) for suffix in (".png", ".bmp", ".csv")),
        ("native", ".csv"),
    ],
)
@settings(max_examples=40)
@given(mazes(plain=True), st.sampled_from(["cut", "blocked"]), st.integers(0, 2))
def test_each_dialect_reads_back_as_advised(dialect, suffix, maze, corners, starts):
    maze = replace(maze, corners=corners, starts=np.argwhere(maze.cells == 0)[:starts].tolist())
    if dialect == "frozenlake":
        maze = replace(maze, cells=np.where(maze.cells == 1, 5, maze.cells))
    if dialect in ("mazelib", "pacman", "labmaze", "minigrid"):  # Blanks cannot end a row.
        maze = replace(maze, toroidal=False)
    data, notes = encode(maze, dialect, suffix)
    back = read(BytesIO(data), "file", advised(notes))
    shift = int(any("drew the surrounding wall" in note for note in notes))
    assert np.array_equal(back.cells[1:-1, 1:-1] if shift else back.cells, maze.cells)
    assert (back.width, back.height, back.moves) == (maze.width, maze.height, maze.moves)
    assert (back.toroidal, back.corners) == (maze.toroidal, maze.corners)
    assert [(y - shift, x - shift) for y, x in back.starts or ()] == list(maze.starts or ())


def test_a_bitmap_that_looks_enlarged_says_how_to_read_it_back():
    maze = mass.Maze(np.kron([[1, 0, 3], [0, 0, 1]], np.ones((2, 2), int)))
    data, notes = encode(maze, None, ".png")
    assert notes == ["to get the same maze back, read it with --cells 6x4"]
    assert read(BytesIO(data), "file", advised(notes)) == maze


def test_escape_codes_in_a_name_do_not_reach_a_terminal(tmp_path, monkeypatch, capsysbinary):
    (tmp_path / "maze.txt").write_text("; name: a\x1b[2J\n#.F#\n")
    monkeypatch.setattr(sys.stdout, "isatty", lambda: True)
    app(["convert", str(tmp_path / "maze.txt"), "-o", "-"], standalone_mode=False)
    assert capsysbinary.readouterr().out.startswith(b"; name: a\\x1b[2J\n; geometry")


@pytest.mark.parametrize("name", mass.builtin_names())
def test_built_in_mazes_survive_text_and_png(tmp_path, name):
    maze = mass.load(name)
    for file in ["maze.txt"] + ["maze.png"] * (maze.partitions is None):
        assert mass.save(maze, tmp_path / file) == []
        assert (mass.load(tmp_path / file), mass.load(tmp_path / file).name) == (maze, name)


@pytest.mark.parametrize(
    ("dialect", "suffix", "text"),
    [
        ("xcsf", ".txt", "OOOOO\nO*F*O\nOOOOO\n"),
        ("pyalcs", ".maze", "5\n3\n#####\n#.$.#\n#####\n"),
        ("mazelib", ".txt", "#####\n# E #\n#####\n"),
        ("python", ".py", "[1, 1, 1, 1, 1],\n[1, 0, 9, 0, 1],\n[1, 1, 1, 1, 1],\n"),
        ("movingai", ".map", "type octile\nheight 3\nwidth 5\nmap\n@@@@@\n@...@\n@@@@@\n"),
        (None, ".csv", "1,1,1,1,1\n1,0,9,0,1\n1,1,1,1,1\n"),
    ],
)
def test_what_is_written(dialect, suffix, text):
    assert encode(mass.parse("#####\n#.F.#\n#####"), dialect, suffix)[0].decode() == text


@pytest.mark.parametrize(
    ("name", "file", "dialect", "cause"),
    [
        ("woods2", "a.txt", "numeric", "no second wall"),
        ("russell-norvig", "a.txt", "xcsf", "no enemy"),
        ("gerard-sigaud", "a.png", None, "no partitions"),
        ("woods1", "a.txt", "mazelib", "cannot hold"),
        ("maze4", "a.jpg", None, "unknown extension"),
        ("maze4", "a.png", "xcsf", "bitmaps"),
        ("maze4", "missing/a.txt", None, "no folder"),
    ],
)
def test_what_cannot_be_written_leaves_nothing(tmp_path, name, file, dialect, cause):
    with pytest.raises(mass.MazeError, match=cause):
        mass.save(mass.load(name), tmp_path / file, dialect)
    assert not list(tmp_path.iterdir())
