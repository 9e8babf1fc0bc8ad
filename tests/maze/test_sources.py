import pytest

import mass
from mass.maze.read.reader import MAX_BYTES


@pytest.mark.parametrize(("typed", "meant"), [("wods101", "woods101"), ("Maze4.txt", "maze4")])
def test_a_misspelt_name_gets_the_nearest(typed, meant):
    with pytest.raises(mass.MazeError, match=rf"^{typed}: no such file.*did you mean {meant}\?"):
        mass.load(typed)


def test_a_file_comes_before_a_built_in_name_and_a_folder_does_not(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "e1").write_text("..F")
    (tmp_path / "e2").mkdir()
    assert (mass.load("e1").width, mass.load("e2").width) == (3, 9)


def test_the_size_limit(tmp_path):
    path = tmp_path / "large.txt"
    path.write_text("F" + ("." * 4096 + "\n") * 4096)
    with pytest.raises(mass.MazeError, match="line 1: ragged"):
        mass.load(path)
    path.write_text(("." * 4097 + "\n") * 4096)
    with pytest.raises(mass.MazeError, match="too large"):
        mass.load(path)
    with path.open("wb") as stream:
        stream.truncate(MAX_BYTES + 1)
    with pytest.raises(mass.MazeError, match="too large"):
        mass.load(path)
