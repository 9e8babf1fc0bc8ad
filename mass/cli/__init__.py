"""The `mass` command. It parses, calls and prints; heavy imports wait until a command runs."""

import gc
import io
import sys
from typing import Annotated

import typer

import mass
from mass.cli.console import complain
from mass.cli.counterexample import counterexample
from mass.cli.flags import Command
from mass.cli.generate import generate
from mass.cli.learners import check, evaluate, train
from mass.cli.mazes import analyze, convert, export, list_mazes, render, report
from mass.cli.papers import leaderboard, reproduce
from mass.cli.results import compare, explain, plot, tabulate
from mass.errors import MazeError
from mass.utils.interrupts import exiting_on_interrupt

app = typer.Typer(
    add_completion=False,
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"]},
)
app.command(cls=Command)(analyze)
app.command("list", cls=Command)(list_mazes)
app.command(cls=Command)(convert)
app.command(cls=Command)(render)
app.command(cls=Command)(report)
app.command(cls=Command)(export)
app.command(cls=Command)(generate)
app.command(cls=Command)(evaluate)
app.command(cls=Command)(compare)
app.command(cls=Command)(explain)
app.command(cls=Command)(tabulate)
app.command(cls=Command)(plot)
app.command(cls=Command)(train)
app.command(cls=Command)(check)
app.command(cls=Command)(counterexample)
app.command(cls=Command)(leaderboard)
app.command(cls=Command)(reproduce)


def _show_version(wanted: bool) -> None:
    if wanted:
        typer.echo(f"mass {mass.__version__}")
        raise typer.Exit


@app.callback()
def _root(
    version: Annotated[
        bool, typer.Option("--version", callback=_show_version, help="Show the version and exit.")
    ] = False,
) -> None:
    """MASS measures how hard a maze is for an agent that sees only its neighbours, makes new mazes
    to order, and tests learners on them.

    \b
    To begin:
      mass analyze woods101
      mass COMMAND --help
    """


def main() -> None:
    # Importing numba makes a great many objects, none of them garbage. Sweeping them over and
    # over, and again on the way out, would take a quarter of a short run.
    gc.set_threshold(200_000)
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="backslashreplace")
    try:
        with exiting_on_interrupt():
            app(prog_name="mass")
    except (MazeError, OSError, MemoryError) as error:
        complain(str(error) or "out of memory")
        sys.exit(1)
    finally:
        gc.freeze()
