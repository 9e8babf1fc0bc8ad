"""The options that say how to read a maze, for every command that reads one."""

from functools import partial
from typing import TYPE_CHECKING, Annotated, TypeAlias

import typer
from typer import Option

from mass.cli.help import READING, WORLD
from mass.cli.options import CornersOption, Sensor, as_wrong_call, cell_from, with_options

if TYPE_CHECKING:
    from mass.maze.read.options import ReadOptions

Reading: TypeAlias = "ReadOptions"

DIALECT_NAMES = (
    "native, wilson, xcsf, xcslib, flake, pyalcs, numeric, python, rlpy, frozenlake, mazelib, "
    "movingai, start-end, start-goal, a-to-b, pacman, labmaze, pointmaze, d4rl, simple_rl, "
    "minigrid, mms, bitmap"
)


def known_dialect(name: str | None) -> str | None:
    if name is None:
        return None
    from mass.maze.read.dialects import dialect_named

    with as_wrong_call():
        return dialect_named(name).name


def _starts(given: list[str]) -> list[tuple[int, int]] | str | None:
    if len(given) == 1 and given[0].lower() in ("marked", "all"):
        return given[0]
    return [cell_from(text, "--start") for text in given] or None


def _reading(
    dialect: Annotated[
        str | None,
        Option(
            metavar="NAME",
            callback=known_dialect,
            help=f"The file's format, if it is not recognised: {DIALECT_NAMES}.",
            rich_help_panel=READING,
        ),
    ] = None,
    wall: Annotated[
        str | None,
        Option(
            metavar="SYMBOLS",
            help="The symbol or colour of a wall. Two give two kinds of wall.",
            rich_help_panel=READING,
        ),
    ] = None,
    empty: Annotated[
        str | None,
        Option(
            metavar="SYMBOLS",
            help="The symbols or colours of empty cells.",
            rich_help_panel=READING,
        ),
    ] = None,
    food: Annotated[
        str | None,
        Option(
            metavar="SYMBOLS",
            help="The symbol or colour of food. Two give two kinds of food.",
            rich_help_panel=READING,
        ),
    ] = None,
    goal: Annotated[
        list[str] | None,
        Option(
            metavar="ROW,COL",
            help="Put the food here, counting from 0. May be repeated.",
            rich_help_panel=READING,
        ),
    ] = None,
    cells: Annotated[
        str | None,
        Option(
            metavar="WxH",
            help="How many cells a picture shows, across and down.",
            rich_help_panel=READING,
        ),
    ] = None,
    toroidal: Annotated[
        bool | None,
        Option("--toroidal/--flat", help="Whether the edges wrap round.", rich_help_panel=WORLD),
    ] = None,
    moves: Annotated[
        int | None,
        Option(
            metavar="4|8", help="8 moves with the diagonals, or 4 without.", rich_help_panel=WORLD
        ),
    ] = None,
    corners: CornersOption = None,
    sensor: Sensor = None,
    start: Annotated[
        list[str] | None,
        Option(
            metavar="ROW,COL",
            help="Begin trials only in this cell. May be repeated. 'marked' means the file's "
            "own start, and 'all' every empty cell.",
            rich_help_panel=WORLD,
        ),
    ] = None,
) -> Reading:
    if sensor is not None:
        from mass.maze.sensors import sensor_named

        with as_wrong_call():
            sensor_named(sensor)
    if cells is not None:
        from mass.maze.read.options import grid_shape

        with as_wrong_call():
            grid_shape({"cells": cells})
    if moves not in (None, 4, 8):
        raise typer.BadParameter(f"must be 4 or 8, not {moves}", param_hint="--moves")
    return {
        "dialect": dialect,
        "wall": wall,
        "empty": empty,
        "food": food,
        "goal": [cell_from(text, "--goal") for text in goal or ()],
        "cells": cells,
        "toroidal": toroidal,
        "moves": moves,
        "corners": corners,
        "sensor": sensor,
        "starts": _starts(start or []),
    }


reads_mazes = partial(with_options, _reading)
