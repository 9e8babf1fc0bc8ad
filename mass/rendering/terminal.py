"""A maze in the terminal."""

from collections.abc import Mapping

from rich.text import Text

from mass.maze.cells import EAST_PARTITION, SOUTH_PARTITION, SYMBOLS, Cell, is_wall
from mass.maze.maze import Maze

# From Okabe and Ito's palette for colour-blind readers, darker as the type is harder.
TYPE_STYLES = {
    "pseudo": "#000000 on #f0e442",
    "I": "#000000 on #56b4e9",
    "II": "#ffffff on #d55e00",
    "III": "#ffffff on #5d3a9b",
}
_GLYPHS = "·█▒" + SYMBOLS[3:]
_KIND_STYLES = ("dim", "", "", "bold green", "bold blue", "bold red")


def drawn_width(maze: Maze, cell_width: int) -> int:
    """The columns that `draw` takes."""
    gap = maze.partitions is not None
    return int(maze.cells.shape[1]) * (cell_width + gap) + gap


def draw(maze: Maze, marks: Mapping[Cell, tuple[str, str]], cell_width: int) -> Text:
    """The maze with a (label, style) in some of its cells."""
    walls = is_wall(maze.cells)
    text = Text(no_wrap=True)
    if maze.partitions is not None:
        text.append(_fence(maze, -1, cell_width))
    for row, kinds in enumerate(maze.cells.tolist()):
        text.append(_bar(maze, row, -1))
        for column, kind in enumerate(kinds):
            glyph = _GLYPHS[kind] * (cell_width if walls[row, column] else 1)
            label, style = marks.get((row, column), (glyph, _KIND_STYLES[kind]))
            text.append(f"{label:^{cell_width}}", style)
            text.append(_bar(maze, row, column))
        text.append("\n")
        if maze.partitions is not None:
            text.append(_fence(maze, row, cell_width))
    text.rstrip()
    return text


def _bar(maze: Maze, row: int, column: int) -> str:
    if maze.partitions is None:
        return ""
    outline = not maze.toroidal and column in (-1, maze.cells.shape[1] - 1)
    return "|" if outline or maze.partitions[row, column] & EAST_PARTITION else " "


def _fence(maze: Maze, row: int, cell_width: int) -> str:
    assert maze.partitions is not None
    outline = not maze.toroidal and row in (-1, len(maze.cells) - 1)
    spans = ("-" if outline or each & SOUTH_PARTITION else " " for each in maze.partitions[row])
    return "+" + "".join(span * cell_width + "+" for span in spans) + "\n"
