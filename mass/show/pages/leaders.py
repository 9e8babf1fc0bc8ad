"""Who leads on each task of an evaluation, in sentences and as a table."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Final, NamedTuple

from mass.experiments.labels import condition_notes
from mass.experiments.metrics import DIRECTIONS, cost_of, is_capped, is_sampled, task_metric
from mass.experiments.results import Result, by_task, shortfalls
from mass.experiments.statistics.contrasts import Contest, Estimate, estimates_of
from mass.experiments.statistics.ranking import best_by
from mass.show.tables import cells
from mass.show.tables.by_metric import context_of_results, mark_notes
from mass.show.tables.comparisons import (
    costs,
    interval,
    p_value,
    too_few_runs,
    without_empty,
)
from mass.show.tables.table import Cell, Table, figures, words
from mass.show.wording.glossary import METRICS
from mass.show.wording.phrases import counted, listed
from mass.utils.iterables import grouped

_MOST_NAMED: Final = 6  # tasks or agents in a sentence


class Standing(NamedTuple):
    """The agents on one task, by its own measure."""

    metric: str
    results: Sequence[Result]  # that have it
    estimates: Sequence[Estimate]  # as `mass.compare` gives them
    first: Sequence[Result]  # by the mean: more than one if they tie
    second: Result | None

    @property
    def task(self) -> str:
        return self.first[0].task

    @property
    def estimate(self) -> Estimate | None:
        """Of the first, unless it has a single run."""
        return next((e for e in self.estimates if e.agent == self.first[0].agent), None)

    @property
    def has_leader(self) -> bool:
        return bool(self.estimate and self.estimate.leads)

    @property
    def names(self) -> tuple[str, ...]:
        """Of the first, with § for any that was given less than it needs."""
        return tuple(("§" if each.shortfall else "") + each.agent for each in self.first)


def standings_of(results: Sequence[Result]) -> list[Standing]:
    """For each task on which some run ended."""
    contests = [Contest(own, task_metric(own)) for own in by_task(results).values()]
    estimates = grouped(estimates_of(contests), lambda each: each.task)
    standings = []
    for own, metric in contests:
        if measured := [each for each in own if getattr(each, metric)]:
            first = sorted(best_by(metric, measured), key=lambda each: each.agent)
            ahead = {each.agent for each in first}
            rest = best_by(metric, [each for each in measured if each.agent not in ahead])
            found = estimates.get(own[0].task, [])
            standings.append(Standing(metric, measured, found, first, next(iter(rest), None)))
    return standings


def findings(standings: Sequence[Standing]) -> Iterator[tuple[str, str]]:
    """Sentences, each as its subject and the rest. Only a leader is called best."""

    def where(some: Sequence[Standing]) -> str:
        if len(some) == len(standings) > 1:
            return "both tasks" if len(some) == 2 else f"all {len(some):,} tasks"
        return _tasks(some)

    for who, own in _by_first([each for each in standings if each.has_leader]):
        said = f"is best on {where(own)}. Its lead over every other agent is clear."
        yield who, " ".join([said, *_short_rivals(own), *_against_optimum(own)])
    if doubtful := [each for each in standings if each.second and not each.has_leader]:
        tasks = _tasks(doubtful)
        if len(doubtful) == len(standings) > 1:
            tasks = "either task" if len(doubtful) == 2 else f"any of the {len(doubtful):,} tasks"
        yield "No agent", " ".join([f"is shown to lead on {tasks}.", *_doubts(doubtful)])
    for who, own in _by_first([each for each in standings if not each.second]):
        said = f"is the only agent with results on {where(own)}."
        if len(own[0].first) > 1:
            said = f"tie on {where(own)}, and no agent does worse."
        yield who, " ".join([said, *_against_optimum(own)])


def _by_first(standings: Sequence[Standing]) -> list[tuple[str, list[Standing]]]:
    """Under the agents that come first, from those that do so most often."""
    groups = grouped(standings, lambda each: listed(each.names, _MOST_NAMED))
    return sorted(groups.items(), key=lambda item: -len(item[1]))


def _tasks(standings: Sequence[Standing]) -> str:
    if len(standings) > _MOST_NAMED:
        return counted(len(standings), "task")
    return listed(each.task for each in standings)


def _short_rivals(standings: Sequence[Standing]) -> Iterator[str]:
    rivals = (r for each in standings for r in each.results if r is not each.first[0])
    if short := dict.fromkeys(f"§{each.agent}" for each in rivals if each.shortfall):
        needs = "it needs" if len(short) == 1 else "they need"
        yield f"But {listed(short, _MOST_NAMED)} had less than {needs}."


def _doubts(standings: Sequence[Standing]) -> Iterator[str]:
    groups = _by_first(standings)
    ends = {"highest" if DIRECTIONS[each.metric] > 0 else "lowest" for each in standings}
    end = ends.pop() if len(ends) == 1 else "top"
    whose = [f"{who} on {_tasks(own)}" for who, own in groups[:_MOST_NAMED]]
    if len(groups) == 1:
        whose = [groups[0][0]]
    elif len(groups) > _MOST_NAMED:
        whose.append("others on the rest")
    yield f"The {end} mean, which is no verdict, is that of {', and of '.join(whose)}."
    yield from _against_optimum(standings)
    if any(len(each.estimates) < len(each.results) for each in standings):
        yield "With a single run, there is no telling whether a lead is luck."
    yield from too_few_runs([estimate for each in standings for estimate in each.estimates])


def _against_optimum(standings: Sequence[Standing]) -> Iterator[str]:
    ratios = [each.first[0].correctness_over_phi_star for each in standings]
    means = sorted(each.mean for each in ratios if each)
    if len(means) < len(standings):
        return
    text = " to ".join(dict.fromkeys(f"{each:.2f}" for each in (means[0], means[-1])))
    has_capped = any(is_capped(each.first[0], each.metric) for each in standings)
    capped = ", with walks that never arrive counted at the cap" if has_capped else ""
    sampled = "about " if any(is_sampled(each.first[0], each.metric) for each in standings) else ""
    yield f"Steps to food are {sampled}{text} times the optimum's{capped}."


def leaders_table(standings: Sequence[Standing]) -> Table:
    metrics = list(dict.fromkeys(each.metric for each in standings))
    intervals = (each.estimate and interval(each.estimate, "all runs equal") for each in standings)
    seconds = [each.second for each in standings]
    columns = [
        words("task", (each.task for each in standings)),
        words("first by mean", (" = ".join(each.names) for each in standings)),
        words("measure", (each.metric if len(metrics) > 1 else "" for each in standings)),
        figures("its mean", (cells.mean_of(each.first[0], each.metric) for each in standings)),
        figures("95% interval", intervals),
        costs(cost_of(each.first[0]) for each in standings),
        figures("optimum", map(_optimum, standings)),
        words("second", (each.agent if each else "" for each in seconds)),
        figures(
            "that one's mean",
            (cells.mean_of(each.second, each.metric) if each.second else "" for each in standings),
        ),
        figures("p-value", map(_p_value, standings)),
        words("lead", map(_verdict, standings)),
    ]
    shown = [result for each in standings for result in (*each.first, each.second) if result]
    judged = listed(f"the {METRICS[each]}" for each in metrics)
    notes = [
        f"Mean ± standard deviation, over the runs, of {judged}.",
        "The verdicts are those of mass compare.",
    ]
    if any(len(each.first) > 1 for each in standings):
        notes.append("= joins agents whose means are equal. The figures are of the first of them.")
    notes += dict.fromkeys(note for metric in metrics for note in mark_notes(shown, metric))
    notes += [*shortfalls(shown), *condition_notes(shown)]
    context = context_of_results(each.first[0] for each in standings)
    measure = words("measure", (each.metric for each in standings))
    return replace(without_empty(columns, notes, [measure, *context]), keys=1)


def _optimum(standing: Standing) -> Cell:
    if standing.metric == "value":
        first = standing.first[0]
        return cells.value_bounds(first.optimal_value_bounds, first.informed_value)
    return cells.phi_star(standing.first[0])


def _p_value(standing: Standing) -> Cell:
    versus = standing.estimate.versus if standing.estimate else ()
    return p_value(min(each.beats for each in versus)) if versus else Cell()


def _verdict(standing: Standing) -> str:
    if len(standing.results) == 1:
        return ""
    return "clear" if standing.has_leader else "not shown"
