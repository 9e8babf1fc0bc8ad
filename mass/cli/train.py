"""`mass train` and `mass check`."""

import sys
from pathlib import Path
from typing import Annotated

from typer import Argument, BadParameter, Option

from mass.cli.console import announcing_compilation
from mass.cli.options import Force, FormatOption, as_wrong_call, with_flags
from mass.cli.studies import (
    AGENT_HELP,
    TASK_HELP,
    Settings,
    design_of,
    pairs_of,
    say_what_went_wrong,
    tasks_of,
)
from mass.defaults import CHECK_SECONDS
from mass.errors import MazeError
from mass.experiments.protocol import Protocol, Resources
from mass.problem.conditions import Conditions
from mass.problem.reading import Reading
from mass.utils.options import Keywords


@with_flags(Protocol, Resources.only("time_limit"), Conditions, Reading)
def train(
    options: Keywords,
    task: Annotated[str, Argument(metavar="TASK", help=TASK_HELP)],
    agent: Annotated[str, Option("--agent", metavar="NAME", help=AGENT_HELP)],
    output: Annotated[
        Path | None,
        Option(
            "--output", "-o", metavar="FILE", help="Save the rules: .txt, .json, .csv, .md, .tex."
        ),
    ] = None,
    draw: Annotated[
        Path | None,
        Option(metavar="FILE", help="Draw what it learnt: .png, .svg or .txt; a trace also .gif."),
    ] = None,
    arrows: Annotated[
        bool, Option("--arrows", help="Draw its moves, even if it has a map of its own.")
    ] = False,
    trace: Annotated[
        str | None,
        Option(metavar="ROW,COL", help="Show one trial from this cell, in place of the rules."),
    ] = None,
    run: Annotated[
        int, Option(min=0, metavar="N", help="Make the same run as number N of mass evaluate.")
    ] = 0,
    settings: Settings = None,
    format: FormatOption = "table",
    force: Force = False,
) -> None:
    """Train one learner, and print, save or draw what it learnt.

    \b
    Examples:
      mass train woods101 --agent agentp-gradual
      mass train woods101 --agent agentp-gradual --trace 3,1
    """
    from mass.experiments.checker import safely
    from mass.maze.cells import as_cells
    from mass.show.maps.drawing import SUFFIXES
    from mass.show.tables.results import results_text
    from mass.training.trace import TRACE_SUFFIXES, trace_in
    from mass.training.train import RULE_FILES, Trained, drawable
    from mass.utils.files import check_output
    from mass.utils.processes import printing_to_stderr

    with as_wrong_call("--trace"):
        start = None if trace is None else as_cells(trace, "a start")
    if arrows and (start or not draw):
        raise BadParameter("--arrows goes with --draw, and not with --trace")
    if output:
        check_output(output, list(RULE_FILES))
    if draw:
        check_output(draw, TRACE_SUFFIXES if start else SUFFIXES)
    with printing_to_stderr(), announcing_compilation():
        design = design_of([task], [agent], settings, **options)
        (made, *others), _ = tasks_of(design, [task], options)
        with as_wrong_call():
            if others:
                raise MazeError("train takes one task")
            if draw:
                drawable(made)
            if start is not None:
                drawable(made).state_at(start)
        [chosen] = design.agents

        def work() -> tuple[Trained, str]:
            """A user's agent stays in its own process, so it is traced and drawn there."""
            trained, text = Trained(made, chosen, design.protocol, run), ""
            if start:
                trial = trace_in(drawable(made), trained.policy, start, design.protocol.seed)
                text = trial.text(format)
            if draw:
                (trial if start else trained.draw(arrows=arrows)).save(draw, force=force)
            return trained, text

        trained, traced = safely(chosen, work, Resources.among(options).time_limit)
    if output:
        trained.save(output, force=force)
    if traced:
        sys.stdout.write(traced + ("\n" if format == "table" else ""))
    elif not output:
        sys.stdout.write(trained.text(format) + ("\n" if format == "table" else ""))
    if (output and not traced) or format == "table":
        sys.stdout.write(results_text([trained.result], format))
    say_what_went_wrong([trained.result], None)


_TIME_LIMIT = Resources.declared()["time_limit"]._replace(default=CHECK_SECONDS)


@with_flags({"time_limit": _TIME_LIMIT})
def check(
    options: Keywords,
    agent: Annotated[
        str, Argument(metavar="AGENT", help="Your agent, as module:Class or file.py:Class.")
    ],
    settings: Settings = None,
) -> None:
    """Try your own agent briefly, and say what is wrong, if anything.

    An agent is a class with __init__(actions, rng), act(percept, explore) and learn(percept,
    action, reward, result, terminated).

    \b
    Example:
      mass check my_agent:Learner
    """
    from mass.experiments.checker import check_agent
    from mass.utils.escaping import printable

    with announcing_compilation():
        check_agent(agent, pairs_of(settings), **options)
    print(f"{printable(agent)} follows the protocol")
