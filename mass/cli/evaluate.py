"""`mass evaluate`, `mass train` and `mass check`."""

import sys
from collections.abc import Sequence
from contextlib import redirect_stdout
from itertools import groupby
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer
from typer import Argument, Option

from mass.cli.console import announcing_compilation, complain, note, with_progress
from mass.cli.options import (
    DetectorNoise,
    EffectorNoise,
    Force,
    FormatOption,
    Jobs,
    ReachableOnly,
    Reading,
    Seed,
    as_wrong_call,
    reads_mazes,
)
from mass.errors import MazeError
from mass.settings import AGENTS, ENVIRONMENTS, PUBLISHED_AGENTS, RUNS

if TYPE_CHECKING:
    from mass.evaluation.results import Result
    from mass.evaluation.study import Study
    from mass.evaluation.tasks import Task

_TASK_HELP = f"A maze, a folder of them, {', '.join(ENVIRONMENTS)}, or a Gymnasium ID."
_AGENT_HELP = f"{', '.join(AGENTS)}, or your own as module:Class."
Trials = Annotated[
    int | None, Option(min=1, metavar="N", help="In each run. [default on a maze: 1000]")
]
Settings = Annotated[
    list[str] | None,
    Option(
        "--set", metavar="KEY=VALUE", help="A setting; NAME.KEY for one owner. May be repeated."
    ),
]


@reads_mazes
def evaluate(
    reading: Reading,
    tasks: Annotated[list[str] | None, Argument(metavar="TASK...", help=_TASK_HELP)] = None,
    agents: Annotated[
        list[str] | None, Option("--agent", metavar="NAME...", help=_AGENT_HELP)
    ] = None,
    runs: Annotated[int, Option(min=1, metavar="N", help="Independent runs of each.")] = RUNS,
    trials: Trials = None,
    settings: Settings = None,
    output: Annotated[
        Path | None,
        Option("--output", "-o", metavar="DIR", help="Keep runs and charts here, and resume."),
    ] = None,
    format: FormatOption = "table",
    every: Annotated[
        int | None, Option(min=1, metavar="N", help="Trials between measurements. [default: 10]")
    ] = None,
    until_converged: Annotated[
        bool, Option("--until-converged", help="End each run once it has converged.")
    ] = False,
    as_published: Annotated[
        bool,
        Option(
            "--as-published",
            help="With the faults behind Kozlowski and Unold's Table 3; alone, all of it.",
        ),
    ] = False,
    effector_noise: EffectorNoise = 0,
    detector_noise: DetectorNoise = 0,
    reachable_only: ReachableOnly = False,
    seed: Seed = 0,
    jobs: Jobs = 1,
    scheduler: Annotated[
        str | None, Option(metavar="ADDRESS", help="Send the runs to this dask cluster.")
    ] = None,
    force: Force = False,
) -> None:
    """Judge learners by correctness, convergence and memory."""
    from mass.evaluation.experiment import Experiment
    from mass.evaluation.running import Protocol
    from mass.evaluation.store import check_folder
    from mass.reporting.results import results_text

    # An option takes one word, so all but the first of `--agent a b c` arrive as tasks.
    agents = [name for each in agents or () for name in each.split(",")]
    agents += filter(_is_agent, tasks or ())
    tasks = [each for each in tasks or () if not _is_agent(each)]
    if as_published:
        tasks, agents = tasks or [*ENVIRONMENTS], agents or [*PUBLISHED_AGENTS]
    if not (tasks and agents):
        raise typer.BadParameter("name a task, and an agent with --agent")
    with as_wrong_call():
        protocol = Protocol(seed, trials, every, until_converged)
    if output:
        check_folder(output, force)
    # Whatever a user's agent prints must not end up in the JSON.
    with redirect_stdout(sys.stderr), announcing_compilation():
        study = _study(
            tasks,
            agents,
            settings,
            effector_noise=effector_noise,
            detector_noise=detector_noise,
            reachable_only=reachable_only,
            as_published=as_published,
        )
        made, failed = _tasks(study, reading, jobs)
        try:
            results = Experiment(made, study.agents, protocol, runs).conduct(
                output,
                force=force,
                cores=jobs,
                scheduler=scheduler,
                watch=lambda finished, total: with_progress(finished, total, "Running"),
            )
        except KeyboardInterrupt:
            complain(
                "stopped" + f"; {output} keeps the runs, and this command resumes" * bool(output)
            )
            raise
    sys.stdout.write(results_text(results, format))
    _say_what_went_wrong(results, output)
    if output:
        from mass.reporting.learning_charts import save_charts

        save_charts(results, output)
    if failed or any(result.failed_runs for result in results):
        raise typer.Exit(1)


@reads_mazes
def train(
    reading: Reading,
    task: Annotated[str, Argument(metavar="TASK", help=_TASK_HELP)],
    agent: Annotated[str, Option("--agent", metavar="NAME", help=_AGENT_HELP)],
    output: Annotated[
        Path | None,
        Option(
            "--output", "-o", metavar="FILE", help="Save the rules: .txt, .json, .csv, .md, .tex."
        ),
    ] = None,
    draw: Annotated[
        Path | None, Option(metavar="FILE", help="Draw what it learnt: .png, .svg or .txt.")
    ] = None,
    run: Annotated[int, Option(min=0, metavar="N", help="Which of evaluate's runs.")] = 0,
    trials: Trials = None,
    settings: Settings = None,
    format: FormatOption = "table",
    effector_noise: EffectorNoise = 0,
    detector_noise: DetectorNoise = 0,
    reachable_only: ReachableOnly = False,
    seed: Seed = 0,
    force: Force = False,
) -> None:
    """Make one run, and print, save or draw what was learnt."""
    from mass.evaluation.checker import explain
    from mass.evaluation.running import Protocol
    from mass.files import check_output
    from mass.rendering.drawing import SUFFIXES
    from mass.reporting.learnt import RULE_FILES, Trained, check_drawable
    from mass.reporting.results import results_text

    for path, suffixes in ((output, list(RULE_FILES)), (draw, SUFFIXES)):
        if path:
            check_output(path, suffixes)
    with redirect_stdout(sys.stderr), announcing_compilation():
        study = _study(
            [task],
            [agent],
            settings,
            effector_noise=effector_noise,
            detector_noise=detector_noise,
            reachable_only=reachable_only,
        )
        made, _ = _tasks(study, reading, 1)
        with as_wrong_call():
            protocol = Protocol(seed, trials)
            if len(made) > 1:
                raise MazeError("train takes one task")
            if draw:
                check_drawable(study.agents[0].name, made[0].maze is not None)
        try:
            trained = Trained(made[0], study.agents[0], protocol, run)
        except Exception as error:
            raise MazeError(f"{agent}: {explain(error)}") from error
        if draw:
            trained.draw().save(draw, force=force)
    if output:
        trained.save(output, force=force)
    else:
        sys.stdout.write(trained.text(format) + "\n" * (format == "table"))
    if output or format == "table":
        sys.stdout.write(results_text([trained.result], format))
    _say_what_went_wrong([trained.result], None)


def check(
    agent: Annotated[str, Argument(metavar="AGENT", help="module:Class, or file.py:Class.")],
    settings: Settings = None,
) -> None:
    """Try your own agent briefly, and explain what is wrong with it."""
    from mass.escaping import printable
    from mass.evaluation.checker import check_agent

    with announcing_compilation():
        check_agent(agent, _pairs(settings))
    print(f"{printable(agent)} follows the protocol")


def _is_agent(word: str) -> bool:
    names_a_class = word.rpartition(":")[2].isidentifier() and ":" in word
    return (word.lower() in AGENTS or names_a_class) and not Path(word).exists()


def _pairs(settings: list[str] | None) -> dict[str, str]:
    for each in settings or ():
        if "=" not in each:
            raise typer.BadParameter(f"{each!r} is not KEY=VALUE", param_hint="--set")
    return {
        key.strip(): value for key, _, value in (each.partition("=") for each in settings or ())
    }


def _study(
    tasks: list[str], agents: list[str], settings: list[str] | None, **options: Any
) -> "Study":
    from mass.agents.catalogue import agent_from
    from mass.evaluation.study import Study

    for agent in filter(lambda name: ":" in name, agents):
        agent_from(agent)  # A fault in a user's file is bad input, not a wrong call.
    with as_wrong_call():
        return Study(tasks, agents, _pairs(settings), **options)


def _tasks(study: "Study", reading: Reading, jobs: int) -> tuple[list["Task"], bool]:
    """The good tasks, and whether there was a bad one."""
    from mass.cli.batch import Batch
    from mass.evaluation.environment_tasks import environment_name

    tasks, failed = list["Task"](), False
    for environment, words in groupby(study.sources, environment_name):
        if environment:
            try:
                tasks += study.tasks_of(next(words))
            except MazeError as error:
                complain(str(error))
                failed = True
        else:
            batch = Batch(list(words), reading)
            tasks += batch.map(study.maze_task, "Analysing", jobs)
            batch.say_how_read()
            failed |= batch.failed
    if not tasks:
        raise typer.Exit(1)
    return tasks, failed


def _exception_in(traceback: str) -> str:
    lines = traceback.rpartition("Traceback (most recent call last):\n")[2].splitlines()
    return next((line for line in lines if not line.startswith(" ")), "an error")


def _say_what_went_wrong(results: Sequence["Result"], folder: Path | None) -> None:
    for result in results:
        label = f"{result.agent} on {result.task}"
        note(label, result.notes)
        if errors := [(run.run, run.error) for run in result.history if run.error]:
            number, error = errors[0]
            kept = f"are in {folder}/runs.jsonl" if folder else "are kept with -o DIR"
            complain(
                f"{label}: {len(errors)} of {result.runs} runs failed, first run {number} with "
                f"{_exception_in(error)}; the tracebacks {kept}"
            )
