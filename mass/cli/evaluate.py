"""`mass evaluate`."""

import sys
from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

from mass.cli.console import announcing_compilation, note, saying_how_to_resume, with_progress
from mass.cli.options import Force, FormatOption, as_wrong_call, with_flags
from mass.cli.studies import (
    AGENT_HELP,
    TASK_HELP,
    Settings,
    agents_and_tasks,
    design_of,
    pairs_of,
    say_what_went_wrong,
    tasks_of,
)
from mass.defaults import ENVIRONMENTS, PUBLISHED_AGENTS, RUNS
from mass.experiments.protocol import Protocol, Resources
from mass.problem.conditions import Conditions
from mass.problem.reading import Reading
from mass.utils.options import Keywords


@with_flags(Protocol, Resources, Conditions, Reading)
def evaluate(
    options: Keywords,
    tasks: Annotated[list[str] | None, Argument(metavar="TASK...", help=TASK_HELP)] = None,
    agents: Annotated[
        list[str] | None, Option("--agent", metavar="NAME...", help=AGENT_HELP)
    ] = None,
    runs: Annotated[
        int, Option(min=1, metavar="N", help="Independent runs of each agent on each task.")
    ] = RUNS,
    settings: Settings = None,
    sweep: Annotated[
        list[str] | None,
        Option(
            metavar="KEY=A,B", help="Try these values of a setting or condition. May be repeated."
        ),
    ] = None,
    output: Annotated[
        Path | None,
        Option(
            "--output",
            "-o",
            metavar="DIR",
            help="Store the runs and charts here. Runs that it already has are not made again.",
        ),
    ] = None,
    format: FormatOption = "table",
    as_published: Annotated[
        bool,
        Option(
            "--as-published",
            help="Copy the faults of the code behind published figures. With no task or agent, "
            "run Kozlowski and Unold's Table 3.",
        ),
    ] = False,
    force: Force = False,
) -> None:
    """Run learners on mazes, and measure how well they learn.

    A run alternates explore trials, in which the learner may try moves out, with exploit trials, in
    which it does its best. The main measure is correctness: the mean steps to food with learning
    frozen, so less is better.

    \b
    Examples:
      mass evaluate woods101 --agent agentp-gradual q-learning --runs 5 -o runs
      mass evaluate maze4 --agent q-learning --sweep alpha=0.1,0.5 --runs 5
    """
    from mass.experiments.experiment import Experiment
    from mass.experiments.store import check_results_folder, record_refusals
    from mass.show.tables.results import results_text
    from mass.utils.processes import printing_to_stderr

    agents, tasks = agents_and_tasks(agents, tasks)
    if as_published:
        tasks, agents = tasks or [*ENVIRONMENTS], agents or [*PUBLISHED_AGENTS]
    if not (tasks and agents):
        raise typer.BadParameter("name a task, and an agent with --agent")
    with as_wrong_call():
        resources = Resources.among(options)
    if output:
        check_results_folder(output, force)
    # Whatever a user's agent prints must not end up in the JSON.
    with printing_to_stderr(), announcing_compilation(), saying_how_to_resume(output, force):
        swept = pairs_of(sweep, "--sweep")
        design = design_of(
            tasks, agents, settings, sweep=swept, as_published=as_published, **options
        )
        made, refusals = tasks_of(design, tasks, options, resources.jobs)
        results = Experiment(made, design.agents, design.protocol, runs).conduct(
            resources,
            output,
            force=force,
            watch=lambda finished, total: with_progress(finished, total, "Running"),
        )
    sys.stdout.write(results_text(results, format))
    say_what_went_wrong(results, output)
    if output:
        from mass.show.charts.plot import save_charts

        record_refusals(output, refusals)
        note(str(output), save_charts(output))
    if any(refusals.values()) or any(result.failed_runs for result in results):
        raise typer.Exit(1)
