"""`mass evaluate`."""

import sys
from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

from mass.cli.console import announcing_compilation, note, saying_how_to_resume, with_progress
from mass.cli.options import (
    DetectorNoise,
    EffectorNoise,
    Force,
    FormatOption,
    Jobs,
    ReachableOnly,
    Seed,
    SlipOption,
    as_wrong_call,
)
from mass.cli.reading import Reading, reads_mazes
from mass.cli.studies import (
    AGENT_HELP,
    TASK_HELP,
    Cap,
    CountExplore,
    ExploreCap,
    ExploreOnly,
    FinalTrials,
    Settings,
    TimeLimit,
    Trials,
    names_an_agent,
    pairs_of,
    say_what_went_wrong,
    study_of,
    tasks_of,
)
from mass.defaults import ENVIRONMENTS, PUBLISHED_AGENTS, RUNS
from mass.utils.labels import split_list


@reads_mazes
def evaluate(
    reading: Reading,
    tasks: Annotated[list[str] | None, Argument(metavar="TASK...", help=TASK_HELP)] = None,
    agents: Annotated[
        list[str] | None, Option("--agent", metavar="NAME...", help=AGENT_HELP)
    ] = None,
    runs: Annotated[
        int, Option(min=1, metavar="N", help="Independent runs of each agent on each task.")
    ] = RUNS,
    trials: Trials = None,
    final_trials: FinalTrials = 0,
    explore_only: ExploreOnly = False,
    count_explore: CountExplore = False,
    explore_cap: ExploreCap = None,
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
    every: Annotated[
        int | None,
        Option(
            min=1,
            metavar="N",
            help="Trials between measurements. [default: 10 on a maze, else a fiftieth of the run]",
        ),
    ] = None,
    until_converged: Annotated[
        bool, Option("--until-converged", help="End each run once its correctness has settled.")
    ] = False,
    as_published: Annotated[
        bool,
        Option(
            "--as-published",
            help="Copy the faults of the code behind published figures. With no task or agent, "
            "run Kozlowski and Unold's Table 3.",
        ),
    ] = False,
    effector_noise: EffectorNoise = 0,
    detector_noise: DetectorNoise = 0,
    slip: SlipOption = "any",
    cap: Cap = None,
    reachable_only: ReachableOnly = False,
    seed: Seed = 0,
    jobs: Jobs = 1,
    scheduler: Annotated[
        str | None, Option(metavar="ADDRESS", help="Send the runs to this dask cluster.")
    ] = None,
    time_limit: TimeLimit = None,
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
    from mass.experiments.protocol import Protocol, Resources
    from mass.experiments.store import check_results_folder, record_refusals
    from mass.show.tables.results import results_text
    from mass.utils.processes import printing_to_stderr

    # An option takes one word, so all but the first of `--agent a b c` arrive as tasks.
    agents = [name for each in agents or () for name in split_list(each)]
    agents += filter(names_an_agent, tasks or ())
    tasks = [each for each in tasks or () if not names_an_agent(each)]
    if as_published:
        tasks, agents = tasks or [*ENVIRONMENTS], agents or [*PUBLISHED_AGENTS]
    if not (tasks and agents):
        raise typer.BadParameter("name a task, and an agent with --agent")
    with as_wrong_call():
        protocol = Protocol(
            seed,
            trials,
            every,
            until_converged,
            final_trials,
            explore_only,
            count_explore,
            explore_cap,
        )
        resources = Resources(jobs, scheduler, time_limit).checked()
    if output:
        check_results_folder(output, force)
    # Whatever a user's agent prints must not end up in the JSON.
    with printing_to_stderr(), announcing_compilation(), saying_how_to_resume(output, force):
        study = study_of(
            tasks,
            agents,
            settings,
            effector_noise=effector_noise,
            detector_noise=detector_noise,
            slip=slip,
            cap=cap,
            sweep=pairs_of(sweep, "--sweep"),
            reachable_only=reachable_only,
            as_published=as_published,
        )
        made, refusals = tasks_of(study, reading, jobs)
        results = Experiment(made, study.agents, protocol, runs).conduct(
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
