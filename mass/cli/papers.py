"""The commands that set results beside published ones: `leaderboard` and `reproduce`."""

import sys
import time
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer
from typer import Argument, Option

from mass.cli.console import announcing_compilation, complain, saying_how_to_resume
from mass.cli.flags import MANY_JOBS, Force, FormatOption, as_wrong_call, many_jobs, with_flags
from mass.cli.learners import (
    agents_and_tasks,
    design_of,
    say_what_went_wrong,
)
from mass.defaults import LEADERBOARD_RUNS, Format
from mass.errors import MazeError, suggestion
from mass.experiments.protocol import Protocol, Resources
from mass.learners.catalogue import BUILT_IN
from mass.utils.options import Keywords, Seeded
from mass.utils.progress import with_progress

if TYPE_CHECKING:
    from mass.experiments.results import Result
    from mass.papers.leaderboard import Entry


@with_flags(
    Protocol.only("trials", "final_trials", "explore_only", "seed"), Resources.without("scheduler")
)
def leaderboard(
    options: Keywords,
    mazes: Annotated[
        list[str] | None,
        Argument(metavar="[MAZE...]", help="Rank on these built-in mazes only. [default: all]"),
    ] = None,
    agents: Annotated[
        list[str] | None,
        Option(
            "--agent",
            metavar="NAME...",
            help="Add your own as module:Class, or a built-in one with other settings, as "
            "'acs2[beta=0.05]'.",
        ),
    ] = None,
    policies: Annotated[
        list[str] | None,
        Option(
            "--policy",
            metavar="MODULE:FUNCTION",
            help="Add a policy, or a function of (maze, effector_noise) that gives one. May be "
            "repeated.",
        ),
    ] = None,
    runs: Annotated[
        int, Option(min=1, metavar="N", help="Runs of each added agent on each maze.")
    ] = LEADERBOARD_RUNS,
    output: Annotated[
        Path | None,
        Option("--output", "-o", metavar="DIR", help="Keep the agents' runs here, and resume."),
    ] = None,
    format: FormatOption = "table",
    force: Force = False,
) -> None:
    """Rank your agent or policy among the built-in learners.

    Their figures come with MASS, so only yours are run: on every built-in maze, with and without
    25% slip. By default an agent has its own protocol, as in mass evaluate.

    \b
    Example:
      mass leaderboard woods101 maze7 --agent 'q-learning[alpha=0.5]' --runs 2
    """
    from mass.experiments.experiment import Experiment
    from mass.experiments.store import check_results_folder
    from mass.papers.leaderboard import SLIPS, entry_of, scored, stored_entries
    from mass.papers.studies import built_in, leaderboard_protocol
    from mass.utils.processes import printing_to_stderr

    agents, mazes = agents_and_tasks(agents, mazes)
    with as_wrong_call():
        chosen = built_in(_built_in_names(mazes))
        asked = Protocol.among(options)
        resources = Resources.among(options)
        if not agents:
            resources.refuse(["time_limit"], "does nothing without --agent")
            asked.refuse(Protocol.without("seed"), "does nothing without --agent")
            if output or runs != LEADERBOARD_RUNS:
                raise MazeError(f"{'-o' if output else '--runs'} does nothing without --agent")
        if there := [name for name in agents if name.lower() in BUILT_IN]:
            raise MazeError(f"{there[0]} is on it; give it other settings, as 'acs2[beta=0.05]'")
    if output:
        check_results_folder(output, force)
    with printing_to_stderr(), announcing_compilation(), saying_how_to_resume(output, force):
        experiments = []
        if agents:
            design = design_of(chosen, agents, None, sweep={"effector_noise": SLIPS})
            tasks = design.tasks()
            for agent in design.agents:
                protocol = leaderboard_protocol(agent, tasks[0], asked)
                experiments.append(Experiment(tasks, [agent], protocol, runs))
        for experiment in experiments if force else ():  # before the first empties the folder
            experiment.check(resources)
        results: list[Result] = []
        for name in dict.fromkeys(policies or ()):
            results += scored(name, chosen, asked.seed)
        for experiment in experiments:
            results += experiment.conduct(
                resources,
                output,
                force=force and experiment is experiments[0],
                watch=lambda finished, total: with_progress(finished, total, "Running"),
            )
    names = {maze.name for maze in chosen}
    entries = [entry for entry in stored_entries() if entry.maze in names]
    sys.stdout.write(_text(entries, list(map(entry_of, results)), format))
    say_what_went_wrong(results, output)
    if any(result.failed_runs for result in results):
        raise typer.Exit(1)


def _built_in_names(words: list[str]) -> list[str]:
    from mass.maze.sources import builtin_names

    for word in words:
        if word.lower() not in builtin_names():
            raise MazeError(
                f"{word!r} is not a built-in maze{suggestion(word, builtin_names())}; "
                "for your own mazes, use mass evaluate"
            )
    return list(dict.fromkeys(word.lower() for word in words))


def _text(stored: list["Entry"], added: list["Entry"], format: Format) -> str:
    from mass.papers.leaderboard import SLIPS, legend, ranked, ranking
    from mass.show.tables.table import Table, formatted

    entries = stored + added
    newcomers = {entry.agent for entry in added}
    tables = [ranking(ranked(entries, slip), SLIPS[slip].lower(), newcomers) for slip in SLIPS]
    notes = [*legend(entries)]
    if any(entry.trials for entry in added):
        notes.append("The built-in learners' CPU seconds are from another machine.")
    tables[-1] = Table(tables[-1].columns, notes)
    return formatted(format, lambda: tables, [entry._asdict() for entry in entries])


@with_flags(Seeded, MANY_JOBS)
def reproduce(
    options: Keywords,
    output: Annotated[
        Path, Option("--output", "-o", metavar="DIR", help="Write the pages here, and resume.")
    ],
    tables: Annotated[
        list[str] | None,
        Argument(
            metavar="[TABLE...]",
            help="Such as table7, figure12 or reading; agentp or alcs for a whole paper; "
            "leaderboard, anticipatory, baselines, published-mazes, memory, minigrid, failures or "
            "all. [default: both papers]",
        ),
    ] = None,
    runs: Annotated[
        int | None,
        Option(min=2, max=1000, metavar="N", help="Of each learner. [default: 50, or 20 or 10]"),
    ] = None,
    force: Annotated[
        bool, Option("--force", help="Start again, replacing what MASS wrote.")
    ] = False,
) -> None:
    """Reproduce published tables and figures, beside the originals.

    The two papers are Zatuchna and Bagnall's on AgentP (2009), and Kozlowski and Unold's on
    anticipatory classifier systems (2022).

    \b
    Example:
      mass reproduce table9 -o papers
    """
    from mass.papers import catalogue
    from mass.papers.studies import Studies

    with as_wrong_call():
        items = catalogue.choose(tables or ())
    studies = Studies(
        output,
        lambda study: lambda finished, total: with_progress(finished, total, f"Running {study}"),
        seed=Seeded.among(options).seed,
        runs=runs,
        jobs=options.get("jobs") or many_jobs(),
        force=force,
    )
    began = time.perf_counter()
    with announcing_compilation(), saying_how_to_resume(output, force):
        for item in catalogue.reproduce(items, studies):
            agree, differ = catalogue.verdicts(output, item)
            tally = f": {agree} agree, {differ} differ" if item.paper else ""
            print(f"{output / item.name}.md{tally}", flush=True)
    complain(f"done in {time.perf_counter() - began:.0f} s; start at {output / 'README.md'}")
