"""What a policy does, drawn on the maze: one trial, its frames, or its moves in every cell."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property
from io import BytesIO
from typing import Final, NamedTuple

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageDraw

from mass.learners.scoring.callables import Policy, ask, drawn
from mass.maze.cells import EMPTY, Cell
from mass.maze.maze import Maze
from mass.maze.read.text.partitions import drawing_lines
from mass.maze.world import World, max_steps
from mass.pomdp.of_maze import maze_pomdp
from mass.show.maps.board import EDGE, Board
from mass.show.maps.layout import figure
from mass.show.maps.maps import Atlas
from mass.show.maps.picture import FIRST_TYPE, INK, STUCK, Picture, keys_shown, plain_picture
from mass.show.maps.scene import paint
from mass.show.maps.text import label_rows

_VISITED = FIRST_TYPE + 1
_BELIEVED = FIRST_TYPE
_HERE = FIRST_TYPE + 3
_MISTAKE = FIRST_TYPE + 2
_AGENT = "#f0b400"
_WALKS: Final = 500  # in all, but at least one from each start
_MOST_FRAMES: Final = 200


class Move(NamedTuple):
    cell: Cell
    action: int
    is_mistake: bool  # whether another was better
    belief: Sequence[Cell]  # where the agent might have been


def trial_picture(maze: Maze, moves: Sequence[Move], title: str, caption: str = "") -> Picture:
    """An arrow for each move, with the other cells of each belief lit."""
    picture = _walked(maze, moves, title, caption)
    for cell in {cell for move in moves for cell in move.belief} - {move.cell for move in moves}:
        picture.shades[cell] = _BELIEVED
    lit = keys_shown({_BELIEVED: "where it might have been"}, picture.shades)
    return replace(picture, keys={**picture.keys, **lit})


def _walked(maze: Maze, moves: Sequence[Move], title: str, caption: str) -> Picture:
    shades = maze.cells.copy()
    arrows = np.zeros_like(maze.cells)
    for cell, action, is_mistake, _ in moves:
        arrows[cell] |= 1 << action
        shades[cell] = _MISTAKE if is_mistake or shades[cell] == _MISTAKE else _VISITED
    keys = {_VISITED: "visited", _MISTAKE: "another move was better"}
    return Picture(maze, "trace", title, shades, arrows=arrows, keys=keys, caption=caption)


def trial_gif(maze: Maze, moves: Sequence[Move], titles: Sequence[str], caption: str) -> bytes:
    """A frame for each of the first steps, with the agent's cell and the rest of its belief lit."""
    if len(moves) > _MOST_FRAMES:
        caption = f"{caption} Only the first {_MOST_FRAMES} steps are shown.".lstrip()
    frames = []
    for step, move in enumerate(moves[:_MOST_FRAMES]):
        picture = _walked(maze, moves[: step + 1], titles[step], caption)
        for cell in move.belief:
            picture.shades[cell] = _BELIEVED
        picture.shades[move.cell] = _HERE
        keys = {_HERE: "the agent", _BELIEVED: "where else it might be", **picture.keys}
        frames.append(paint(figure(replace(picture, keys=keys), 640).scene))
    stream = BytesIO()
    frames[0].save(stream, "GIF", save_all=True, append_images=frames[1:], duration=600, loop=0)
    return stream.getvalue()


def policy_picture(maze: Maze, world: World, policy: Policy, rng: np.random.Generator) -> Picture:
    """The share of each move in each cell, over walks from every start."""
    pomdp = maze_pomdp(maze, world)
    cap = max(50, 5 * max_steps(world))
    percepts = pomdp.percepts[pomdp.observation].tolist()
    successor = pomdp.successor.tolist()
    made = np.zeros(world.successor.shape)
    stuck = world.is_start.copy()
    repeats = max(1, _WALKS // len(pomdp.starts))
    for start in np.tile(pomdp.starts, repeats).tolist():
        cell = start
        action = None
        memory = None
        for _ in range(cap):
            chances, memory = ask(policy, tuple(percepts[cell]), action, memory, maze.moves)
            made[cell, list(chances)] += list(chances.values())
            action = drawn(chances, rng)
            if (cell := successor[cell][action]) >= pomdp.nonterminal:
                break
        stuck[start] &= not pomdp.is_goal[cell]
    shares = (made / np.maximum(made.sum(axis=1, keepdims=True), 1)).astype(np.float32)
    shades = np.where(stuck, STUCK, EMPTY).astype(np.uint8)
    title = f"moves made, {stuck.sum():,} of {len(pomdp.starts):,} starts stuck"
    caption = (
        f"Sampled: {repeats * len(pomdp.starts):,} walks without noise, cut at {cap} steps. Where "
        "memory or chance decides, a cell has several arrows, the commoner longer."
    )
    return Atlas(maze, world).laid_out("moves", title, shades, shares, caption=caption)


class Frames:
    """What an environment renders: the maze, with the agent in one of its cells."""

    def __init__(self, maze: Maze) -> None:
        self._picture = plain_picture(maze)

    def text(self, agent: Cell) -> str:
        """Native symbols, with @ for the agent."""
        maze = self._picture.maze
        rows = list(label_rows(self._picture))
        rows[agent[0]][agent[1]] = "@"
        if maze.partitions is None:
            return "".join("".join(row) + "\n" for row in rows)
        lines = drawing_lines(maze, ([f" {label} " for label in row] for row in rows), 3)
        return "".join(line + "\n" for line in lines)

    def pixels(self, agent: Cell) -> NDArray[np.uint8]:
        board, background = self._background
        frame = background.copy()
        x, y = board.centre(*agent)
        radius = max(4, 0.3 * board.side)
        ImageDraw.Draw(frame).circle((EDGE + x, EDGE + y), radius, _AGENT, INK, width=2)
        return np.array(frame)

    @cached_property
    def _background(self) -> tuple[Board, Image.Image]:
        board = Board.fitting(self._picture, 640)
        return board, paint(board.framed())
