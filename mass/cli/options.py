"""Options that several commands share."""

import inspect
import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial, wraps
from typing import TYPE_CHECKING, Annotated, Any, TypeAlias

import typer
from typer import Argument, Option

from mass.errors import MazeError
from mass.settings import ALPHA, GAMMA, Q_RUNS, Format, check_noise, check_settings

if TYPE_CHECKING:
    from mass.maze.formats.options import ReadOptions

Reading: TypeAlias = "ReadOptions"
Measuring = dict[str, Any]  # keywords of `mass.analyze`
Command = Callable[..., None]

DIALECT_NAMES = (
    "native, wilson, xcsf, xcslib, flake, pyalcs, numeric, python, rlpy, frozenlake, mazelib, "
    "movingai, mms, bitmap"
)

OneMaze = Annotated[
    str, Argument(metavar="MAZE", help="A file, - for standard input, or a built-in name.")
]
Mazes = Annotated[
    list[str],
    Argument(
        metavar="MAZE", help="Files, folders of them, - for standard input, or built-in names."
    ),
]
QRuns = Annotated[int, Option(metavar="N", help="Q-learning runs.")]
Alpha = Annotated[float, Option(metavar="X", help="Q-learning's rate.")]
Gamma = Annotated[float, Option(metavar="X", help="Q-learning's discount.")]
FormatOption = Annotated[Format, Option("--format", case_sensitive=False, help="How to print.")]
Sensor = Annotated[
    str | None,
    Option(metavar="KIND", help="What is seen: 8, 4, radius:2, walls, or such as N,E,SW."),
]
EffectorNoise = Annotated[
    float, Option(min=0, max=1, metavar="P", help="The chance that a move is a random one.")
]
DetectorNoise = Annotated[
    float, Option(min=0, max=1, metavar="P", help="The chance that each neighbour is misread.")
]
Seed = Annotated[int, Option(min=0, metavar="N", help="Fixes every result.")]
Jobs = Annotated[int, Option(min=1, metavar="N", help="Cores to use.")]
Force = Annotated[bool, Option("--force", help="Overwrite what is there.")]
ReachableOnly = Annotated[
    bool, Option("--reachable-only", help="Go on without the cells that cannot reach food.")
]


@contextmanager
def as_wrong_call() -> Iterator[None]:
    """What fails inside is the fault of the call, not of the input: exit 2, not 1."""
    try:
        yield
    except MazeError as error:
        raise typer.BadParameter(str(error)) from None


def known_dialect(name: str | None) -> str | None:
    if name is None:
        return None
    from mass.maze.formats.dialects import dialect_named

    with as_wrong_call():
        return dialect_named(name).name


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
    sensor: Sensor = None,
) -> Reading:
    if sensor is not None:
        from mass.maze.sensors import sensor_named

        with as_wrong_call():
            sensor_named(sensor)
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
        "sensor": sensor,
    }


def _measuring(
    quick: Annotated[
        bool, Option("--quick", help="Only the physical measures and aliasing.")
    ] = False,
    memory: Annotated[bool, Option("--memory", help="Also find the memory needed.")] = False,
    effector_noise: EffectorNoise = 0,
    detector_noise: DetectorNoise = 0,
    reachable_only: ReachableOnly = False,
    q_runs: QRuns = Q_RUNS,
    alpha: Alpha = ALPHA,
    gamma: Gamma = GAMMA,
    effort: Annotated[float, Option(metavar="X", help="Multiplies the work budgets.")] = 1,
    seed: Seed = 0,
) -> Measuring:
    with as_wrong_call():
        check_settings(seed, q_runs, alpha, gamma, effort)
        check_noise(effector_noise, detector_noise)
    return {
        "quick": quick,
        "memory": memory,
        "effector_noise": effector_noise,
        "detector_noise": detector_noise,
        "reachable_only": reachable_only,
        "q_runs": q_runs,
        "alpha": alpha,
        "gamma": gamma,
        "effort": effort,
        "seed": seed,
    }


def _with_options(group: Callable[..., object], command: Command) -> Command:
    """Add a group's parameters to a command, and pass what it makes of them as the first."""
    first, *own = inspect.signature(command).parameters.values()
    shared = inspect.signature(group).parameters

    @wraps(command)
    def gathered(**arguments: Any) -> None:
        arguments[first.name] = group(**{name: arguments.pop(name) for name in shared})
        command(**arguments)

    parameters = [*own, *shared.values()]
    gathered.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
    gathered.__annotations__ = {each.name: each.annotation for each in parameters}
    return gathered


reads_mazes = partial(_with_options, _reading)
measures_mazes = partial(_with_options, _measuring)
