"""The web page of an evaluation: who is best, how sure that is, and what the runs were."""

import json
from collections.abc import Iterator, Sequence
from contextlib import suppress
from math import floor
from os import PathLike
from pathlib import Path
from typing import Final, NamedTuple

from mass.errors import MazeError
from mass.experiments.labels import Label, condition_notes
from mass.experiments.metrics import DIRECTIONS, chosen_metric, is_capped, is_sampled
from mass.experiments.results import Result, by_task, shortfalls
from mass.experiments.score import Score
from mass.experiments.statistics.comparison import Estimate, estimates_on_task
from mass.experiments.statistics.estimation import CREDIBLE, ROUNDING
from mass.experiments.statistics.ranking import Rank, best_by, ranking
from mass.experiments.store import (
    holds_results,
    labelled_results,
    stored_refusals,
    unfinished_notes,
)
from mass.problem.conditions import unusual
from mass.show.pages.html import write_page
from mass.show.tables import cells
from mass.show.tables.by_metric import mark_notes
from mass.show.tables.comparisons import interval, rank_table
from mass.show.tables.results import result_tables, training_text
from mass.show.tables.table import Cell, Table, figures, words
from mass.show.wording import glossary
from mass.show.wording.phrases import counted, listed, span
from mass.utils.iterables import grouped

_MOST_NAMED: Final = 8  # in a sentence on the runs
_MOST_LEADERS: Final = 6  # tasks or agents in a sentence on who is best
_NEARLY_CERTAIN: Final = 0.99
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

    results = gathered.results
    agents = {each.agent for each in results}
    ranks: list[Rank] = []
    with suppress(MazeError):  # There are too few agents or tasks to rank.
        ranks = ranking(results, chosen_metric(results))
    leads = [lead for own in by_task(results).values() if (lead := _lead(own))]
    content = {
        "title": f"{counted(len(agents), 'agent')} on {counted(len(by_task(results)), 'task')}",
        "judged_by": list(map(_judged_by, dict.fromkeys(each.metric for each in leads))),
        "findings": list(_who_is_best(leads)),
        "overall": _overall(ranks) if ranks else None,
        "conditions": list(_conditions(results)),
        "refusals": gathered.refusals,
        "gaps": [*gathered.unfinished, *_gaps(results)],
        "leaders": _leaders_table(leads) if leads else None,
        "ranking": rank_table(ranks) if ranks else None,
        "tables": result_tables(results),
        "settings": dict.fromkeys(_settings(results)),
    }
    write_page("results", content | chart_content(results, ranks), path, force)


def _judged_by(metric: str) -> str:
    better = "higher" if DIRECTIONS[metric] > 0 else "lower"
    return f"{metric}, the {glossary.METRICS[metric]} ({better} is better)"


class _Lead(NamedTuple):
    """The best on one task, by the means of the task's own measure."""

    metric: str
    best: Sequence[Result]  # more than one if they tie
    rival: Result | None  # the best of the rest
    estimate: Estimate | None  # of the best, unless it has a single run
    chance: float | None  # that the best is truly better than the rival

    @property
    def task(self) -> str:
        return self.best[0].task

    @property
    def agents(self) -> tuple[str, ...]:
        return tuple(each.agent for each in self.best)


def _lead(results: Sequence[Result]) -> _Lead | None:
    """Of one task's results. There is none if no run ended."""
    usual = [each.main_metric for each in results]
    metric = "reward" if len(set(usual)) > 1 else usual[0]  # Not every agent has knowledge.
    best = sorted(best_by(metric, results), key=lambda each: each.agent)
    if not best:
        return None
    leading = {each.agent for each in best}
    rivals = best_by(metric, [each for each in results if each.agent not in leading])
    rival = rivals[0] if rivals else None
    # Of agents that tie, the one whose runs differ most has the least certain lead.
    least_sure = max(best, key=lambda each: getattr(each, metric).sd or 0)
    estimates = estimates_on_task([least_sure, rival] if rival else [least_sure], metric)
    own = next((each for each in estimates if each.agent == least_sure.agent), None)
    return _Lead(metric, best, rival, own, own.versus[0].beats if own and own.versus else None)


def _who_is_best(leads: Sequence[_Lead]) -> Iterator[tuple[str, str]]:
    """For each agent or tie that is best somewhere, from the most often: who, and the rest."""
    groups = grouped(leads, lambda lead: (lead.agents, lead.rival is None))
    for (agents, unrivalled), own in sorted(groups.items(), key=lambda item: -len(item[1])):
        who = listed(agents, _MOST_LEADERS)
        where = _tasks(own)
        if len(own) == len(leads) > 1:
            where = "both tasks" if len(own) == 2 else f"all {len(own):,} tasks"
        if unrivalled and len(agents) == 1:
            yield who, f"is the only agent with results on {where}. {_against_optimum(own)}"
        elif unrivalled:
            yield who, f"tie on {where}, and no agent does worse. {_against_optimum(own)}"
        else:
            verb = "is best" if len(agents) == 1 else "tie for best"
            yield who, " ".join([f"{verb} on {where}.", *_sureness(own), _against_optimum(own)])


def _tasks(leads: Sequence[_Lead]) -> str:
    if len(leads) > _MOST_LEADERS:
        return counted(len(leads), "task")
    return listed(each.task for each in leads)


def _sureness(leads: Sequence[_Lead]) -> Iterator[str]:
    sure = [each for each in leads if (each.chance or 0) >= CREDIBLE]
    unknown = [each for each in leads if each.chance is None]
    doubtful = [each for each in leads if each.chance is not None and each.chance < CREDIBLE]

    def on(some: Sequence[_Lead]) -> str:
        return "" if len(some) == len(leads) else f" on {_tasks(some)}"

    if sure:
        chance = min(each.chance or 0 for each in sure)
        least = _chance_text(chance) + (" or more" if len(sure) > 1 else "")
        if chance > _NEARLY_CERTAIN:
            least = f"over {_NEARLY_CERTAIN}"
        yield f"The lead over the next best is clear{on(sure)} (probability {least})."
    if doubtful:
        chances = sorted(each.chance or 0 for each in doubtful)
        text = " to ".join(dict.fromkeys(map(_chance_text, (chances[0], chances[-1]))))
        yield f"The lead may be luck{on(doubtful)} (probability {text} of beating the next best)."
    if unknown:
        yield f"With a single run{on(unknown)}, there is no telling how sure that is."


def _against_optimum(leads: Sequence[_Lead]) -> str:
    firsts = (each.best[0] for each in leads)
    ratios = [each.correctness_over_phi_star for each in firsts]
    means = sorted(each.mean for each in ratios if each)
    if len(means) < len(leads):
        return ""
    text = " to ".join(dict.fromkeys(f"{each:.2f}" for each in (means[0], means[-1])))
    has_capped = any(is_capped(each.best[0], each.metric) for each in leads)
    capped = ", with walks that never arrive counted at the cap" if has_capped else ""
    sampled = "about " if any(is_sampled(each.best[0], each.metric) for each in leads) else ""
    return f"Steps to food are {sampled}{text} times the optimum's{capped}."


def _chance_text(chance: float) -> str:
    """Rounded down, and never 1, since no number of runs makes a lead certain."""
    if chance > _NEARLY_CERTAIN:
        return f">{_NEARLY_CERTAIN}"
    return f"{floor(100 * chance + ROUNDING) / 100:.2f}"


def _leaders_table(leads: Sequence[_Lead]) -> Table:
    metrics = list(dict.fromkeys(each.metric for each in leads))
    intervals = (each.estimate and interval(each.estimate, "all runs equal") for each in leads)
    rival_means = (cells.mean_of(each.rival, each.metric) if each.rival else "" for each in leads)
    columns = [
        words("task", (each.task for each in leads)),
        words("best agent", (" = ".join(each.agents) for each in leads)),
        words("measure", (each.metric if len(metrics) > 1 else "" for each in leads)),
        figures("its mean", (cells.mean_of(each.best[0], each.metric) for each in leads)),
        figures("95% interval", intervals),
        figures("optimum", map(_optimum, leads)),
        words("next best", (each.rival.agent if each.rival else "" for each in leads)),
        figures("that one's mean", rival_means),
        figures("probability", (Cell(each.chance, _chance_text) for each in leads)),
    ]
    shown = [result for each in leads for result in (each.best[0], each.rival) if result]
    notes = ["Mean ± standard deviation of the runs."]
    if any(len(each.best) > 1 for each in leads):
        notes.append("= joins agents whose means are equal.")
    notes += dict.fromkeys(note for metric in metrics for note in mark_notes(shown, metric))
    if any(each.estimate for each in leads):
        notes.append(
            "Intervals and probabilities are Bayesian, as mass compare gives them. They are of a "
            "Student-t model, which discounts outlying runs, or of a bootstrap where many runs are "
            "tied. Both know only the runs that were made: a few runs that agree look certain."
        )
    return Table([each for each in columns if not each.is_empty], notes)


def _optimum(lead: _Lead) -> Cell:
    if lead.metric == "value":
        return cells.value_bounds(lead.best[0].optimal_value_bounds)
    return cells.phi_star(lead.best[0])


def _overall(ranks: Sequence[Rank]) -> str:
    first = ranks[0]
    best = [each.agent for each in ranks if each.mean_rank == first.mean_rank]
    tasks = f"{first.tasks:,} tasks"
    if first.tasks_left_out:
        tasks = f"the {tasks} on which every agent can be ranked"
    if len(best) == len(ranks):
        return f"Over {tasks}, every agent has the same mean rank."
    verdict = "which is not significantly better than any other's"
    if beaten := first.beaten:
        verdict = f"which is significantly better than that of {listed(beaten, _MOST_NAMED)}"
        if len(best) + len(beaten) < len(ranks):
            verdict += ", but not of the rest"
    return (
        f"Over {tasks}, {listed(best, _MOST_NAMED)} "
        f"{'has' if len(best) == 1 else 'have'} the best mean rank ({first.mean_rank:.2f}), "
        f"{verdict}."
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
            levels = sorted({str(each.conditions.get(key) or 0) for each in results})
            yield f"The {key.replace('_', ' ')} is {listed(levels)}."
    if in_labels or any(Label.typed(each.agent).shown for each in results):
        yield "Brackets after a name give the settings or conditions in which it differs."
    yield from condition_notes(results)
    for key, meaning in _NOISES.items():
        if any(each.conditions.get(key) for each in results):
            yield meaning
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
