"""Frames of an agent walking a maze."""

from functools import cached_property

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageDraw

from mass.maze.cells import Cell
from mass.maze.maze import Maze
from mass.maze.read.text.partitions import drawing_lines
from mass.show.maps.board import EDGE, Board
from mass.show.maps.palette import INK
from mass.show.maps.picture import plain_picture
from mass.show.maps.png import paint
from mass.show.maps.shapes import Scene
from mass.show.maps.text import label_rows

_AGENT = "#f0b400"


class Frames:
    def __init__(self, maze: Maze) -> None:
        self._picture = plain_picture(maze)

    def text(self, agent: Cell) -> str:
        """Native symbols, with @ for the agent."""
        maze, rows = self._picture.maze, list(label_rows(self._picture))
        rows[agent[0]][agent[1]] = "@"
        if maze.partitions is None:
            return "".join("".join(row) + "\n" for row in rows)
        lines = drawing_lines(maze, ([f" {label} " for label in row] for row in rows), 3)
        return "".join(line + "\n" for line in lines)

    def pixels(self, agent: Cell) -> NDArray[np.uint8]:
        board, background = self._background
        frame, (x, y) = background.copy(), board.centre(*agent)
        radius = max(4, 0.3 * board.side)
        ImageDraw.Draw(frame).circle((EDGE + x, EDGE + y), radius, _AGENT, INK, width=2)
        return np.array(frame)

    @cached_property
    def _background(self) -> tuple[Board, Image.Image]:
        board = Board.fitting(self._picture, 640)
        cells = Scene(0, 0, [*board.shapes()])
        size = board.width + 2 * EDGE, board.height + 2 * EDGE
        return board, paint(Scene(*size, [], [((EDGE, EDGE), cells)]))
