"""The web page of an evaluation: who leads, how the agents rank, and what the runs were."""

import json
from collections.abc import Iterator, Sequence
from contextlib import suppress
from os import PathLike
from pathlib import Path
from typing import Final, NamedTuple

from mass.errors import MazeError
from mass.experiments.explanation import explanation_of
from mass.experiments.labels import Label, condition_notes, protocol_notes, with_noise_shown
from mass.experiments.metrics import DIRECTIONS, chosen_metric
from mass.experiments.results import Result, by_task, shortfalls
from mass.experiments.score import Score
from mass.experiments.statistics.aggregate import aggregates
from mass.experiments.statistics.ranking import Rank, ranking
from mass.experiments.store import (
    holds_results,
    labelled_results,
    stored_refusals,
    unfinished_notes,
)
from mass.problem.conditions import unusual
from mass.show.pages.html import write_page
from mass.show.pages.leaders import findings, leaders_table, standings_of
from mass.show.tables.comparisons import aggregate_table, by_ranking, rank_table
from mass.show.tables.explanations import explanation_tables, verdicts
from mass.show.tables.results import result_tables, training_text
from mass.show.wording import glossary
from mass.show.wording.phrases import counted, listed, span

_MOST_NAMED: Final = 8  # in a sentence on the runs
_NOISES: Final = {
    "effector_noise": "Effector noise is the chance that a move slips.",
    "detector_noise": "Detector noise is the chance that each part of an observation is misread.",
}


class Gathered(NamedTuple):
    results: list[Result]
    unfinished: list[str]  # a sentence for each folder whose command was stopped
    refusals: list[str]  # why each maze that was asked for has no runs


def results_among(sources: Sequence[object]) -> Gathered | None:
    """The results, if that is what these are: folders of them, or results themselves."""
    given = [
        each
        for each in sources
        if isinstance(each, Result | Score)
        or (isinstance(each, str | PathLike) and holds_results(Path(each)))
    ]
    if not given:
        return None
    if len(given) < len(sources):
        raise MazeError("a report is on mazes or on results, not on both")
    return Gathered(labelled_results(given), unfinished_notes(given), stored_refusals(given))


def write_results(gathered: Gathered, path: Path, force: bool) -> None:
    from mass.show.pages.result_charts import chart_content

    results = with_noise_shown(gathered.results)
    agents = {each.agent for each in results}
    ranks: list[Rank] = []
    with suppress(MazeError):  # There are too few agents or tasks to rank.
        ranks = ranking(results, chosen_metric(results))
    standings = standings_of(results)
    content: dict[str, object] = {
        "title": f"{counted(len(agents), 'agent')} on {counted(len(by_task(results)), 'task')}",
        "judged_by": list(map(_judged_by, dict.fromkeys(each.metric for each in standings))),
        "findings": list(findings(standings)),
        "overall": " ".join(map(_overall, by_ranking(ranks))),
        "conditions": list(_conditions(results)),
        "refusals": gathered.refusals,
        "gaps": [*gathered.unfinished, *_gaps(results)],
        "leaders": leaders_table(standings) if standings else None,
        "rankings": list(map(rank_table, by_ranking(ranks))),
        "tables": result_tables(results),
        "settings": dict.fromkeys(_settings(results)),
    }
    content |= _aggregate_content(results) | _explanation_content(results)
    write_page("results", content | chart_content(results, ranks), path, force)


def _judged_by(metric: str) -> str:
    better = "higher" if DIRECTIONS[metric] > 0 else "lower"
    return f"{metric}, the {glossary.METRICS[metric]} ({better} is better)"


def _aggregate_content(results: Sequence[Result]) -> dict[str, object]:
    """None where there is no φ*, or only one task to sum up."""
    from mass.show.charts.comparisons import performance_profiles
    from mass.show.pages.live_chart import live_chart

    found = []
    with suppress(MazeError):
        found = aggregates(results)
    if all(each.tasks == 1 for each in found):
        return {"aggregate": None}
    figure = performance_profiles(found, agents=(each.agent for each in results))
    return {"aggregate": aggregate_table(found), "profiles": live_chart(figure)}


def _explanation_content(results: Sequence[Result]) -> dict[str, object]:
    """By the quick measures, since the others can take minutes. None where there is no maze."""
    from mass.show.charts.scatter import scatter_plots
    from mass.show.pages.live_chart import live_chart

    try:
        found = explanation_of(results, None, (), {"quick": True})
    except MazeError:
        return {"explanation": None}
    has_points = any(each.correlation is not None for each in found)
    return {
        "explanation": explanation_tables(found),
        "verdicts": verdicts(found),
        "mazes_missing": found.missing,
        "scatter": live_chart(scatter_plots(found)) if has_points else None,
    }


def _overall(ranks: Sequence[Rank]) -> str:
    """Under one condition. It gives no verdict, or the page would have two chances to be wrong."""
    first = ranks[0]
    lowest = [each for each in ranks if each.mean_rank == first.mean_rank]
    tasks = f"{first.tasks:,} tasks"
    if first.tasks_left_out:
        tasks = f"the {tasks} on which every agent can be ranked"
    if first.condition:
        tasks += f" with {first.condition}"
    if len(lowest) == len(ranks):
        return f"Over {tasks}, every agent has the same mean rank."
    names = (("§" if each.shortfall else "") + each.agent for each in lowest)
    return (
        f"Over {tasks}, {listed(names, _MOST_NAMED)} "
        f"{'has' if len(lowest) == 1 else 'have'} the lowest mean rank ({first.mean_rank:.2f})."
    )


def _conditions(results: Sequence[Result]) -> Iterator[str]:
    if trained := [each for each in results if not each.is_scored]:
        seeds = sorted({seed for each in trained for seed in each.seeds})
        yield (
            f"Independent runs of each agent on each task: {span(r.runs for r in trained)}. "
            f"Trials (episodes) in each: {training_text(trained)}. "
            f"Seed{'s' if len(seeds) > 1 else ''}: {listed(map(str, seeds), _MOST_NAMED)}."
        )
    if scored := dict.fromkeys(each.agent for each in results if each.is_scored):
        yield f"Trained elsewhere, and only scored here: {listed(scored, _MOST_NAMED)}."
    if all(each.conditions.get("sensor") and not unusual(each.conditions) for each in results):
        yield "There is no noise. Agents see the eight cells around them, and start anywhere."
    in_labels = {key for each in results for key in Label.of(each.task).shown}
    for key in _NOISES:
        if key in in_labels:
            levels = map("{:g}".format, sorted({each.conditions.get(key) or 0 for each in results}))
            yield f"The {key.replace('_', ' ')} is {listed(levels)}."
    if in_labels or any(Label.typed(each.agent).shown for each in results):
        yield "Brackets after a name give the settings or conditions in which it differs."
    yield from condition_notes(results)
    for key, meaning in _NOISES.items():
        if any(each.conditions.get(key) for each in results):
            yield meaning
    yield from protocol_notes(results)
    yield from shortfalls(results)


def _gaps(results: Sequence[Result]) -> Iterator[str]:
    """What is missing from a full grid of tasks, agents and runs."""
    tasks = by_task(results)
    for agent in dict.fromkeys(each.agent for each in results):
        if lacking := [task for task, own in tasks.items() if all(r.agent != agent for r in own)]:
            yield (
                f"{agent} has no runs on {len(lacking):,} of the {len(tasks):,} tasks: "
                f"{listed(lacking, _MOST_NAMED)}."
            )
    trained = [each for each in results if not each.is_scored]
    most = max((each.runs for each in trained), default=0)
    if short := [f"{r.agent} on {r.task} has {r.runs:,}" for r in trained if r.runs < most]:
        yield f"Some have fewer than {most:,} runs: {listed(short, _MOST_NAMED)}."
    if failed := [each for each in results if each.failed_runs]:
        which = (f"{r.failed_runs:,} of {r.runs:,} by {r.agent} on {r.task}" for r in failed)
        total = counted(sum(each.failed_runs for each in failed), "run")
        yield f"Left out of the figures: {total} that failed ({listed(which, _MOST_NAMED)})."


def _settings(results: Sequence[Result]) -> Iterator[tuple[str, str]]:
    """Those of the agents, then those of the tasks."""
    of_agents = ((each.agent, {"seeds": each.seeds} | each.settings) for each in results)
    of_tasks = (
        (each.task, each.task_settings | {k: v for k, v in each.conditions.items() if v})
        for each in results
    )
    for owner, values in (*of_agents, *of_tasks):
        if values:
            yield owner, ", ".join(f"{key} = {json.dumps(value)}" for key, value in values.items())
