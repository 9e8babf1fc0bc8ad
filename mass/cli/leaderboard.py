"""`mass leaderboard`."""

import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer
from typer import Argument, Option

from mass.cli.console import announcing_compilation, saying_how_to_resume, with_progress
from mass.cli.options import Force, FormatOption, Jobs, Seed, as_wrong_call
from mass.cli.studies import (
    ExploreOnly,
    FinalTrials,
    TimeLimit,
    names_an_agent,
    say_what_went_wrong,
    study_of,
)
from mass.defaults import LEADERBOARD_RUNS, Format
from mass.errors import MazeError, suggestion
from mass.learners.catalogue import BUILT_IN
from mass.utils.labels import split_list

if TYPE_CHECKING:
    from mass.papers.leaderboard.entries import Entry


def leaderboard(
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
    trials: Annotated[
        int | None,
        Option(
            min=1, metavar="N", help="Trials in a run. [default: what the agent needs, or 1000]"
        ),
    ] = None,
    final_trials: FinalTrials = 0,
    explore_only: ExploreOnly = False,
    output: Annotated[
        Path | None,
        Option("--output", "-o", metavar="DIR", help="Keep the agents' runs here, and resume."),
    ] = None,
    format: FormatOption = "table",
    seed: Seed = 0,
    jobs: Jobs = 1,
    time_limit: TimeLimit = None,
    force: Force = False,
) -> None:
    """Rank your agent or policy among the built-in learners.

    Their figures come with MASS, so only yours are run: on every built-in maze, with and without
    25% slip.

    \b
    Example:
      mass leaderboard woods101 maze7 --agent 'q-learning[alpha=0.5]' --runs 2
    """
    from mass.experiments.experiment import Experiment
    from mass.experiments.protocol import Protocol, Resources
    from mass.experiments.store import check_results_folder
    from mass.papers.leaderboard.entries import SLIPS, entry_of, stored_entries
    from mass.papers.leaderboard.newcomers import scored
    from mass.papers.studies import built_in, leaderboard_protocol
    from mass.utils.processes import printing_to_stderr

    agents = [name for each in agents or () for name in split_list(each)]
    # An option takes one word, so all but the first of `--agent a b c` arrive as mazes.
    agents = [*agents, *filter(names_an_agent, mazes or ())]
    with as_wrong_call():
        chosen = built_in(_built_in_names([m for m in mazes or () if not names_an_agent(m)]))
        asked = Protocol(seed, trials, final_trials=final_trials, explore_only=explore_only)
        resources = Resources(jobs, None, time_limit).checked()
        if there := [name for name in agents if name.lower() in BUILT_IN]:
            raise MazeError(f"{there[0]} is on it; give it other settings, as 'acs2[beta=0.05]'")
    if output:
        check_results_folder(output, force)
    with printing_to_stderr(), announcing_compilation(), saying_how_to_resume(output, force):
        study = agents and study_of(chosen, agents, None, sweep={"effector_noise": SLIPS})
        results = [r for name in dict.fromkeys(policies or ()) for r in scored(name, chosen, seed)]
        if study:
            tasks = study.tasks()
            for number, agent in enumerate(study.agents):
                experiment = Experiment(tasks, [agent], leaderboard_protocol(agent, asked), runs)
                results += experiment.conduct(
                    resources,
                    output,
                    force=force and not number,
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
    from mass.papers.leaderboard.entries import SLIPS, legend, ranked, ranking
    from mass.show.tables.table import Table, formatted

    entries, newcomers = stored + added, {entry.agent for entry in added}
    tables = [ranking(ranked(entries, slip), SLIPS[slip].lower(), newcomers) for slip in SLIPS]
    notes = [*legend(entries)]
    if any(entry.trials for entry in added):
        notes.append("The built-in learners' CPU seconds are from another machine.")
    tables[-1] = Table(tables[-1].columns, notes)
    return formatted(format, lambda: tables, [entry._asdict() for entry in entries])
