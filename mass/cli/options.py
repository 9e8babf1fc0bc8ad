"""Options that several commands share."""

import inspect
import re
from collections.abc import Callable
from functools import wraps
from typing import TYPE_CHECKING, Annotated, Any, TypeAlias

import typer
from typer import Option

from mass.errors import MazeError
from mass.settings import Format

if TYPE_CHECKING:
    from mass.maze.formats.options import ReadOptions

Reading: TypeAlias = "ReadOptions"

MAZE_HELP = "A file, - for standard input, or a built-in name."
MAZES_HELP = "Files, folders of them, - for standard input, or built-in names."
DIALECT_NAMES = (
    "native, wilson, xcsf, xcslib, flake, pyalcs, numeric, python, rlpy, frozenlake, mazelib, "
    "movingai, mms, bitmap"
)

FormatOption = Annotated[Format, Option("--format", case_sensitive=False, help="How to print.")]
Seed = Annotated[int, Option(min=0, metavar="N", help="Fixes every result.")]
Jobs = Annotated[int, Option(min=1, metavar="N", help="Mazes worked on at once.")]
Force = Annotated[bool, Option("--force", help="Overwrite what is there.")]
ReachableOnly = Annotated[
    bool, Option("--reachable-only", help="Go on without the cells that cannot reach food.")
]


def known_dialect(name: str | None) -> str | None:
    if name is None:
        return None
    from mass.maze.formats.dialects import dialect_named

    try:
        return dialect_named(name).name
    except MazeError as error:
        raise typer.BadParameter(str(error)) from None


def _goal(text: str) -> tuple[int, int]:
    if not (match := re.fullmatch(r"\(?\s*(\d{1,9})\s*,\s*(\d{1,9})\s*\)?", text.strip())):
        raise typer.BadParameter(f"{text!r} is not ROW,COL, counted from 0", param_hint="--goal")
    return int(match[1]), int(match[2])


def _reading(
    dialect: Annotated[
        str | None,
        Option(metavar="NAME", callback=known_dialect, help=f"Read as one of {DIALECT_NAMES}."),
    ] = None,
    wall: Annotated[
        str | None, Option(metavar="SYMBOLS", help="The wall's symbol or colour, or two kinds'.")
    ] = None,
    empty: Annotated[
        str | None, Option(metavar="SYMBOLS", help="The symbols or colours of empty cells.")
    ] = None,
    food: Annotated[
        str | None, Option(metavar="SYMBOLS", help="The food's symbol or colour, or two kinds'.")
    ] = None,
    goal: Annotated[
        list[str] | None,
        Option(metavar="ROW,COL", help="Put the food here, counting from 0. May be repeated."),
    ] = None,
    toroidal: Annotated[
        bool | None, Option("--toroidal/--flat", help="Whether the edges wrap.")
    ] = None,
    moves: Annotated[int | None, Option(metavar="4|8", help="8 with diagonals, 4 without.")] = None,
) -> Reading:
    if moves not in (None, 4, 8):
        raise typer.BadParameter(f"must be 4 or 8, not {moves}", param_hint="--moves")
    return {
        "dialect": dialect,
        "wall": wall,
        "empty": empty,
        "food": food,
        "goal": [_goal(text) for text in goal or ()],
        "toroidal": toroidal,
        "moves": moves,
    }


def reads_mazes(command: Callable[..., None]) -> Callable[..., None]:
    """Give a command the options for reading mazes, gathered into its first parameter."""
    _, *own = inspect.signature(command).parameters.values()
    shared = inspect.signature(_reading).parameters

    @wraps(command)
    def gathered(**arguments: Any) -> None:
        command(_reading(**{name: arguments.pop(name) for name in shared}), **arguments)

    parameters = [*own, *shared.values()]
    gathered.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
    gathered.__annotations__ = {each.name: each.annotation for each in parameters}
    return gathered
