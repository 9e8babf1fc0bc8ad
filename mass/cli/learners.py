"""The commands that run learners: `mass evaluate`, `mass train` and `mass check`."""

import sys
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, TypeVar

import typer
from typer import Argument, BadParameter, Option

from mass.cli.console import (
    announcing_compilation,
    complain,
    note,
    saying_how_to_resume,
)
from mass.cli.flags import Force, FormatOption, as_wrong_call, with_flags
from mass.defaults import CHECK_SECONDS, ENVIRONMENTS, PUBLISHED_AGENTS, RUNS
from mass.errors import MazeError
from mass.experiments.protocol import Protocol, Resources
from mass.learners.catalogue import BUILT_IN
from mass.problem.conditions import Conditions
from mass.problem.reading import Reading
from mass.utils.options import Keywords
from mass.utils.progress import with_progress
from mass.utils.settings import base_name, split_list

if TYPE_CHECKING:
    from mass.experiments.design import Design
    from mass.experiments.results import Result
    from mass.experiments.tasks import Task
    from mass.problem.problem import Problem
    from mass.problem.sources import Origin
    from mass.training.train import Trained

Item = TypeVar("Item")

TASK_HELP = (
    f"A maze, a POMDP file, a folder of them, {', '.join(ENVIRONMENTS)}, a Gymnasium ID, or a "
    "model as module:name."
)
AGENT_HELP = (
    f"The learner: {', '.join(BUILT_IN)}, or your own as module:Class. Settings may follow in "
    "brackets, as in 'acs2[beta=0.1]'."
)
Settings = Annotated[
    list[str] | None,
    Option(
        "--set",
        metavar="KEY=VALUE",
        help="Change a setting of every agent and environment that has it, or of one with "
        "NAME.KEY=VALUE. May be repeated.",
    ),
]


def agents_and_tasks(
    agents: list[str] | None, words: list[str] | None
) -> tuple[list[str], list[str]]:
    """An option takes one word, so all but the first of `--agent a b c` arrive among the tasks."""
    named = [name for each in agents or () for name in split_list(each)]
    named += filter(_names_an_agent, words or ())
    return named, [each for each in words or () if not _names_an_agent(each)]


def _names_an_agent(word: str) -> bool:
    name = base_name(word)
    names_a_class = name.rpartition(":")[2].isidentifier() and ":" in name
    return (name.lower() in BUILT_IN or names_a_class) and not Path(word).exists()


def _names_a_model(word: str, is_needed: bool) -> bool:
    """Importing it tells. What is spelt as a class is spared that, unless a task `is_needed`."""
    from mass.problem.sources import names_an_object, origin_of

    name = word.rpartition(":")[2]
    if not names_an_object(word) or (name[0].isupper() and not name.isupper() and not is_needed):
        return False
    try:
        origin_of(word, {})
    except MazeError:
        return False
    return True


def pairs_of(settings: list[str] | None, option: str = "--set") -> dict[str, str]:
    pairs: dict[str, str] = {}
    for each in settings or ():
        key, equals, value = each.partition("=")
        if not equals:
            raise typer.BadParameter(f"{each!r} is not KEY=VALUE", param_hint=option)
        if (first := pairs.setdefault(key := key.strip(), value)) != value:
            name = key.rpartition(".")[2]
            raise typer.BadParameter(
                f"{key} is given twice; to try both, use --sweep {key}={first},{value} or "
                f"--agent 'NAME[{name}={first}]' 'NAME[{name}={value}]'",
                param_hint=option,
            )
    return pairs


def design_of(
    tasks: Sequence[object], agents: list[str], settings: list[str] | None, **options: Any
) -> "Design":
    from mass.experiments.design import Design
    from mass.learners.agent import agent_from, named_as

    # A fault in a user's file is bad input, not a wrong call.
    own = {name: agent_from(name) for name in dict.fromkeys(map(base_name, agents)) if ":" in name}
    with as_wrong_call():
        named = [named_as(own[base], a) if (base := base_name(a)) in own else a for a in agents]
        return Design(tasks, named, pairs_of(settings), **options)


def tasks_of(
    design: "Design", sources: Sequence[str], options: Keywords, jobs: int = 1
) -> tuple[list["Task"], dict[str, str | None]]:
    """The tasks that could be read, and for each source why it was refused, or None."""
    from mass.cli.batch import Batch

    batch = Batch(sources, options)
    made = batch.map_origins(
        lambda origin: [(task.problem, task) for task in design.tasks_of(origin)], "Analysing", jobs
    )
    tasks = list(made)
    batch.say_how_read()
    if not tasks:
        raise typer.Exit(1)
    return tasks, dict.fromkeys(batch.sources) | batch.refusals


def _exception_in(traceback: str) -> str:
    lines = traceback.rpartition("Traceback (most recent call last):\n")[2].splitlines()
    return next((line for line in lines if not line.startswith(" ")), "an error")


def say_what_went_wrong(
    results: Sequence["Result"], folder: Path | None, command: str = ""
) -> None:
    """`command` is one that can keep the runs, if this one cannot."""
    from mass.experiments.labels import tasks_apart
    from mass.experiments.results import agents_by

    for shortfall, agents in agents_by(results, lambda each: each.shortfall).items():
        for agent in agents:
            note(agent, filter(None, [shortfall]))
    for result in tasks_apart(results):
        label = f"{result.agent} on {result.task}"
        note(label, (text for text in result.notes if text != result.shortfall))
        if errors := [(run.run, run.error) for run in result.history if run.error]:
            number, error = errors[0]
            kept = f"are in {folder}/runs.jsonl" if folder else f"are kept with {command}-o DIR"
            cause = f"with {_exception_in(error)}; the tracebacks {kept}"
            if "Traceback" not in error:
                cause = f"when {error}"
            complain(
                f"{label}: {len(errors)} of {result.runs} runs failed, first run {number} {cause}"
            )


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
    frozen, so less is better. A learner that needs a longer run, or another kind, gets it unless
    the options say otherwise, and is marked § if it had less.

    \b
    Examples:
      mass evaluate woods101 --agent agentp-gradual q-learning --runs 5 -o runs
      mass evaluate maze4 --agent q-learning --sweep alpha=0.1,0.5 --runs 5
    """
    from mass.experiments.experiment import Experiment
    from mass.experiments.store import check_results_folder, holds_results, record_refusals
    from mass.show.tables.results import results_text
    from mass.utils.processes import printing_to_stderr

    agents, tasks = agents_and_tasks(agents, tasks)
    models = [
        each for each in agents if _names_a_model(each, is_needed=not (tasks or as_published))
    ]
    tasks += models
    agents = [each for each in agents if each not in models]
    if as_published:
        tasks = tasks or [*ENVIRONMENTS]
        agents = agents or [*PUBLISHED_AGENTS]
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
        if force and output and any(refusals.values()) and holds_results(output):
            raise MazeError(
                f"{output} is left as it was, since --force needs every task to be read"
            )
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


@with_flags(Protocol, Resources.only("time_limit"), Conditions, Reading)
def train(
    options: Keywords,
    task: Annotated[
        str, Argument(metavar="TASK", help=TASK_HELP.replace(" a folder of them,", ""))
    ],
    agent: Annotated[
        str,
        Option("--agent", metavar="NAME", help=f"{AGENT_HELP} Or expert: the optimal policy."),
    ],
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
      mass train woods101 --agent expert --trace 3,1 --draw walk.gif
    """
    from mass.experiments.checker import safely
    from mass.learners.agent import is_expert
    from mass.maze.cells import as_cells
    from mass.show.maps.drawing import SUFFIXES
    from mass.show.tables.results import results_text
    from mass.training.trace import TRACE_SUFFIXES, trace_in
    from mass.training.train import RULE_FILES, Trained, check_untrained, drawable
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

    def check_drawable(problem: "Problem") -> None:
        with as_wrong_call():
            if draw:
                drawable(problem)
            if start is not None:
                drawable(problem).state_at(start)

    def shown(trained: Trained) -> tuple[Trained, str]:
        """With the text of its trace. For a user's agent, this runs in that agent's process."""
        text = ""
        if start:
            seed = Protocol.among(options).seed
            trial = trace_in(drawable(trained.problem), trained.policy, start, seed)
            trial = trial.by(trained.result.agent)
            text = trial.text(format)
        if draw:
            (trial if start else trained.draw(arrows=arrows)).save(draw, force=force)
        return trained, text

    with printing_to_stderr(), announcing_compilation():
        if is_expert(agent):
            with as_wrong_call():
                check_untrained(run, settings, options)
                Resources.among(options).refuse(["time_limit"], "does not apply to the expert")
            if output:
                raise BadParameter("the expert has no rules to save; mass export writes its plan")
            untrained = _expert_on(task, options)
            check_drawable(untrained.problem)
            trained, traced = shown(untrained)
        else:
            design = design_of([task], [agent], settings, **options)
            made = _only(tasks_of(design, [task], options)[0])
            check_drawable(made.problem)
            [chosen] = design.agents
            trained, traced = safely(
                chosen,
                lambda: shown(Trained(made, chosen, design.protocol, run)),
                Resources.among(options).time_limit,
            )
    if output:
        trained.save(output, force=force)
    if traced:
        sys.stdout.write(traced + ("\n" if format == "table" else ""))
    elif not (output or is_expert(agent)):
        sys.stdout.write(trained.text(format) + ("\n" if format == "table" else ""))
    if ((output or is_expert(agent)) and not traced) or format == "table":
        sys.stdout.write(results_text([trained.result], format))
    say_what_went_wrong([trained.result], None)


def _expert_on(source: str, options: Keywords) -> "Trained":
    from mass.cli.batch import Batch
    from mass.training.train import Untrained

    def scored(origin: "Origin") -> list[tuple["Problem", "Trained"]]:
        untrained = Untrained(origin, options)
        return [(untrained.problem, untrained)]

    batch = Batch([source], options)
    if batch.sources:
        _only(batch.sources)
    found = list(batch.map_origins(scored, "Planning"))
    batch.say_how_read()
    batch.finish()
    return found[0]


def _only(tasks: Sequence[Item]) -> Item:
    if len(tasks) > 1:
        raise BadParameter("train takes one task")
    return tasks[0]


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
