"""The options that say what the symbols or colours in a maze's file mean."""

from dataclasses import dataclass
from typing import Annotated, Any, Final

from mass.utils.options import Option, Options, text

READING: Final = "Reading a maze file (usually not needed)"
DIALECT_NAMES: Final = (
    "native, wilson, xcsf, xcslib, flake, pyalcs, numeric, python, rlpy, frozenlake, mazelib, "
    "movingai, start-end, start-goal, a-to-b, pacman, labmaze, pointmaze, d4rl, simple_rl, "
    "minigrid, mms, bitmap"
)


def known_dialect(name: str, given: Any) -> str | None:
    from mass.maze.read.dialects import dialect_named

    return dialect_named(given).name if text(name, given) else None


def _goals(name: str, given: Any) -> tuple[tuple[int, int], ...] | None:
    from mass.maze.cells import as_cells

    return tuple(as_cells(given, "a goal")) or None


def _size(name: str, given: Any) -> Any:
    from mass.maze.read.draft import grid_shape

    grid_shape({"cells": given})
    return given


@dataclass(frozen=True, kw_only=True)
class Reading(Options):
    """Each overrules what the file says."""

    dialect: Annotated[
        str | None,
        Option(
            known_dialect,
            f"The file's format, if it is not recognised: {DIALECT_NAMES}.",
            "NAME",
            READING,
        ),
    ] = None
    wall: Annotated[
        str | None,
        Option(
            text, "The symbol or colour of a wall. Two give two kinds of wall.", "SYMBOLS", READING
        ),
    ] = None
    empty: Annotated[
        str | None, Option(text, "The symbols or colours of empty cells.", "SYMBOLS", READING)
    ] = None
    food: Annotated[
        str | None,
        Option(
            text, "The symbol or colour of food. Two give two kinds of food.", "SYMBOLS", READING
        ),
    ] = None
    enemy: Annotated[
        str | None,
        Option(text, "The symbols or colours of enemies, such as pits.", "SYMBOLS", READING),
    ] = None
    goal: Annotated[
        tuple[tuple[int, int], ...] | None,
        Option(
            _goals,
            "The cells to put the food on, each as its row and column, counting from 0.",
            "ROW,COL",
            READING,
            repeats=True,
        ),
    ] = None
    cells: Annotated[
        str | tuple[int, int] | None,
        Option(_size, "How many cells a picture shows, across and down, as 9x7.", "WxH", READING),
    ] = None
