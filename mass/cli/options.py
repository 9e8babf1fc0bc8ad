"""Options that several commands share."""

import inspect
import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial, wraps
from typing import Annotated, Any

import typer
from typer import Argument, Option

from mass.cli.help import NOISE, Q_LEARNING, WORLD
from mass.defaults import (
    ALPHA,
    GAMMA,
    MOST_JOBS,
    Q_RUNS,
    Corners,
    Format,
    Slip,
    check_noise,
    check_settings,
)
from mass.errors import MazeError

Measuring = dict[str, Any]  # keywords of `mass.analyze`
Command = Callable[..., None]

OneMaze = Annotated[
    str, Argument(metavar="MAZE", help="A file, - for standard input, or a built-in name.")
]
Mazes = Annotated[
    list[str],
    Argument(
        metavar="MAZE...", help="Files, folders of them, - for standard input, or built-in names."
    ),
]
QRuns = Annotated[
    int,
    Option(metavar="N", help="How many runs to take the median of.", rich_help_panel=Q_LEARNING),
]
Alpha = Annotated[float, Option(metavar="X", help="Its learning rate.", rich_help_panel=Q_LEARNING)]
Gamma = Annotated[float, Option(metavar="X", help="Its discount.", rich_help_panel=Q_LEARNING)]
FormatOption = Annotated[
    Format, Option("--format", case_sensitive=False, help="The form of the output.")
]
Sensor = Annotated[
    str | None,
    Option(
        metavar="KIND",
        help="What the agent sees: 8 or 4 neighbours, radius:2, walls (but no food), or a list of "
        "neighbours such as N,E,SW. By default, the neighbours that its moves reach.",
        rich_help_panel=WORLD,
    ),
]
CornersOption = Annotated[
    Corners | None,
    Option(
        "--corners",
        case_sensitive=False,
        help="If blocked, a diagonal move needs both cells beside it to be free.",
        rich_help_panel=WORLD,
    ),
]
EffectorNoise = Annotated[
    float,
    Option(
        min=0,
        max=1,
        metavar="P",
        help="The chance that a move slips: it is replaced by a random one.",
        rich_help_panel=NOISE,
    ),
]
DetectorNoise = Annotated[
    float,
    Option(
        min=0,
        max=1,
        metavar="P",
        help="The chance that each neighbour is misread.",
        rich_help_panel=NOISE,
    ),
]
SlipOption = Annotated[
    Slip,
    Option(
        "--slip",
        case_sensitive=False,
        help="Whether a move that slips can become any move, or only one at right angles to it.",
        rich_help_panel=NOISE,
    ),
]
Seed = Annotated[int, Option(min=0, metavar="N", help="The same seed gives the same results.")]
Jobs = Annotated[int, Option(min=1, max=MOST_JOBS, metavar="N", help="How many cores to use.")]
Force = Annotated[
    bool,
    Option("--force", help="Overwrite the output file or, in a folder, the files that MASS wrote."),
]
ReachableOnly = Annotated[
    bool,
    Option(
        "--reachable-only",
        help="Leave out any cells that cannot reach food, instead of refusing the maze.",
        rich_help_panel=WORLD,
    ),
]


@contextmanager
def as_wrong_call() -> Iterator[None]:
    """Treat a MazeError inside the block as a mistake in the options, which exits 2, not 1."""
    try:
        yield
    except MazeError as error:
        raise typer.BadParameter(str(error)) from None


def cell_from(text: str, option: str) -> tuple[int, int]:
    if not (match := re.fullmatch(r"\(?\s*(\d{1,9})\s*,\s*(\d{1,9})\s*\)?", text.strip())):
        raise typer.BadParameter(f"{text!r} is not ROW,COL, counted from 0", param_hint=option)
    return int(match[1]), int(match[2])


def _measuring(
    quick: Annotated[
        bool, Option("--quick", help="Measure only the layout and the aliasing.")
    ] = False,
    memory: Annotated[
        bool, Option("--memory", help="Also find how much memory an agent needs, with proof.")
    ] = False,
    effector_noise: EffectorNoise = 0,
    detector_noise: DetectorNoise = 0,
    slip: SlipOption = "any",
    reachable_only: ReachableOnly = False,
    q_runs: QRuns = Q_RUNS,
    alpha: Alpha = ALPHA,
    gamma: Gamma = GAMMA,
    effort: Annotated[
        float, Option(metavar="X", help="Let each search do X times its usual work, up to 10.")
    ] = 1,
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
        "slip": slip,
        "reachable_only": reachable_only,
        "q_runs": q_runs,
        "alpha": alpha,
        "gamma": gamma,
        "effort": effort,
        "seed": seed,
    }


def with_options(group: Callable[..., object], command: Command) -> Command:
    """Give a command the parameters of `group` as further options.

    `group` is called with their values, and its result is the command's first argument.
    """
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


measures_mazes = partial(with_options, _measuring)
