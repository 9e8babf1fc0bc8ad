"""Mazes as they are typed into a spreadsheet."""

import pytest

import mass

TYPED = "#,#,#,#,#\n#,,,,#\n#,,#,F,#\n#,#,#,#,#\n"
CLEAN = mass.parse("#####\n#...#\n#.#F#\n#####")


@pytest.mark.parametrize("separator", ",;\t")
def test_blanks_between_walls_are_empty_cells(separator):
    maze = mass.parse(TYPED.replace(",", separator))
    assert (maze, maze.moves) == (CLEAN, 8)
    assert "read the blanks as empty cells" in maze.notes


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
