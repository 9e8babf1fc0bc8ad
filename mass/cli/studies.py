"""What the commands that run learners share."""

from collections.abc import Sequence
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer
from typer import Option

from mass.cli.console import complain, note
from mass.cli.options import as_wrong_call
from mass.defaults import ENVIRONMENTS
from mass.learners.catalogue import BUILT_IN
from mass.utils.labels import base_name, split_list
from mass.utils.options import Keywords

if TYPE_CHECKING:
    from mass.experiments.design import Design
    from mass.experiments.results import Result
    from mass.experiments.tasks import Task

TASK_HELP = f"A maze, a POMDP file, a folder of them, {', '.join(ENVIRONMENTS)}, or a Gymnasium ID."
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
    from mass.learners.agent import agent_from

    for agent in filter(lambda name: ":" in name, map(base_name, agents)):
        agent_from(agent)  # A fault in a user's file is bad input, not a wrong call.
    with as_wrong_call():
        return Design(tasks, agents, pairs_of(settings), **options)


def tasks_of(
    design: "Design", sources: Sequence[str], options: Keywords, jobs: int = 1
) -> tuple[list["Task"], dict[str, str | None]]:
    """The tasks that could be read, and for each source why it was refused, or None."""
    from mass.cli.batch import Batch

    batch = Batch(sources, options)
    tasks = list(chain.from_iterable(batch.map_origins(design.tasks_of, "Analysing", jobs)))
    batch.say_how_read()
    if not tasks:
        raise typer.Exit(1)
    return tasks, dict.fromkeys(batch.sources) | batch.refusals


def _exception_in(traceback: str) -> str:
    lines = traceback.rpartition("Traceback (most recent call last):\n")[2].splitlines()
    return next((line for line in lines if not line.startswith(" ")), "an error")


def say_what_went_wrong(results: Sequence["Result"], folder: Path | None) -> None:
    from mass.experiments.labels import tasks_apart

    for agent, shortfall in dict.fromkeys((each.agent, each.shortfall) for each in results):
        note(agent, filter(None, [shortfall]))
    for result in tasks_apart(results):
        label = f"{result.agent} on {result.task}"
        note(label, (text for text in result.notes if text != result.shortfall))
        if errors := [(run.run, run.error) for run in result.history if run.error]:
            number, error = errors[0]
            kept = f"are in {folder}/runs.jsonl" if folder else "are kept with -o DIR"
            cause = f"with {_exception_in(error)}; the tracebacks {kept}"
            if "Traceback" not in error:
                cause = f"when {error}"
            complain(
                f"{label}: {len(errors)} of {result.runs} runs failed, first run {number} {cause}"
            )
