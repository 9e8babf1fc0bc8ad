"""Declared options as flags, the arguments that commands share, and the layout of `--help`."""

import inspect
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import wraps
from typing import Annotated, Any, Final

import typer
from typer.core import TyperCommand

from mass.defaults import Format
from mass.errors import MazeError
from mass.generation.options import ORDER
from mass.measures.options import Q_LEARNING
from mass.problem.conditions import MAZE_RULES, MODEL, NOISE, WORLD, Conditions
from mass.problem.reading import READING, Reading
from mass.utils.options import Group, Option, Parallel, options_in, without_aliases
from mass.utils.parallel import usable_cores
from mass.utils.settings import value_text

Handler = Callable[..., None]  # the function behind a command

LOADING: Final = (Conditions.only(*MAZE_RULES), Reading)  # the keywords of `mass.load`

OneMaze = Annotated[
    str, typer.Argument(metavar="MAZE", help="A file, - for standard input, or a built-in name.")
]
Mazes = Annotated[
    list[str],
    typer.Argument(
        metavar="MAZE...", help="Files, folders of them, - for standard input, or built-in names."
    ),
]
FormatOption = Annotated[
    Format, typer.Option("--format", case_sensitive=False, help="The form of the output.")
]
Force = Annotated[
    bool,
    typer.Option(
        "--force", help="Overwrite the output file or, in a folder, the files that MASS wrote."
    ),
]

_HEADINGS: Final = ("Arguments", "Options", ORDER, Q_LEARNING, WORLD, NOISE, MODEL, READING)
_USUAL_JOBS: Final = 8  # by default, since each takes some 250 MB

# For a command that uses `many_jobs` unless it is told otherwise.
MANY_JOBS: Final = {
    "jobs": Parallel.declared()["jobs"]._replace(default=f"all, up to {_USUAL_JOBS}")
}


def many_jobs() -> int:
    return min(usable_cores(), _USUAL_JOBS)


@contextmanager
def as_wrong_call(flag: str | None = None) -> Iterator[None]:
    """Treat a MazeError inside the block as a mistake in the options, which exits 2, not 1."""
    try:
        yield
    except MazeError as error:
        raise typer.BadParameter(str(error), param_hint=flag) from None


def with_flags(*groups: Group) -> Callable[[Handler], Handler]:
    """Give a command a flag for each of these options.

    Its first argument then holds those that were typed, parsed, as the keywords of a function.
    """
    options = options_in(groups)

    def decorate(command: Handler) -> Handler:
        _, *own = inspect.signature(command).parameters.values()

        @wraps(command)
        def gathered(**arguments: Any) -> None:
            keywords = {}
            for name, option in options.items():
                if (typed := arguments.pop(name)) not in (None, []):
                    with as_wrong_call(option.flag):
                        typed = "; ".join(typed) if option.repeats else typed
                        keywords[name] = option.parse(name, typed)
            with as_wrong_call():
                keywords = without_aliases(keywords, options)
            command(keywords, **arguments)

        parameters = [*own, *(_parameter(name, option) for name, option in options.items())]
        gathered.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
        gathered.__annotations__ = {each.name: each.annotation for each in parameters}
        return gathered

    return decorate


def _parameter(name: str, option: Option) -> inspect.Parameter:
    """For typer, which only collects the text: the option's own parser reads it."""
    kind: Any = bool
    help = option.help
    if option.repeats:
        kind = list[str]
        help += " May be repeated."
    elif option.metavar:
        kind = str
        help += "" if option.default is None else f" [default: {value_text(option.default)}]"
    flag = typer.Option(
        option.flag, metavar=option.metavar or None, help=help, rich_help_panel=option.heading
    )
    annotation = Annotated[kind | None, flag]
    return inspect.Parameter(
        name, inspect.Parameter.KEYWORD_ONLY, default=None, annotation=annotation
    )


class Command(TyperCommand):
    """A command whose options are grouped under headings, and whose summary is never cut short."""

    def get_short_help_str(self, limit: int = 0) -> str:
        return " ".join((self.help or "").partition("\n\n")[0].split())

    def collect_usage_pieces(self, ctx: Any) -> list[str]:
        arguments = (each for each in self.params if each.param_type_name == "argument")
        return ["[OPTIONS]", *(each.metavar or "" for each in arguments)]

    def format_options(self, ctx: Any, formatter: Any) -> None:
        sections = defaultdict(list)
        for each in self.get_params(ctx):
            if each.param_type_name == "argument":
                sections["Arguments"].append((each.metavar, getattr(each, "help", "")))
            elif record := each.get_help_record(ctx):
                sections[getattr(each, "rich_help_panel", None) or "Options"].append(record)
        for heading in sorted(sections, key=_HEADINGS.index):
            with formatter.section(heading):
                formatter.write_dl(sections[heading], col_max=22)
