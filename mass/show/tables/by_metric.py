"""One measure of an evaluation: with the agents side by side, or against what a sweep varied."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from statistics import fmean
from typing import Any, Final, NamedTuple

from mass.defaults import Format
from mass.errors import MazeError
from mass.experiments.labels import Label, condition_notes, differing, protocol_notes, task_traits
from mass.experiments.metrics import DIRECTIONS, IN_STEPS, cost_of, is_capped, is_sampled
from mass.experiments.results import Result, by_task, shortfalls
from mass.experiments.statistics.ranking import best_by, ranked_suites, ranks_in
from mass.problem.conditions import Conditions
from mass.show.tables import cells
from mass.show.tables.comparisons import costs, measure_name
from mass.show.tables.table import Cell, Column, Table, context_of, figures, formatted, words
from mass.show.wording.phrases import BOUNDS_NOTE, SAMPLED_NOTE, span
from mass.show.wording.subjects import as_columns
from mass.utils.iterables import grouped
from mass.utils.settings import value_text

NO_SWEEP: Final = "no setting or condition varies among these results; make some with --sweep"
_MEANINGS: Final = {
    "correctness": "steps to food with learning frozen",
    "correctness_over_phi_prime": "steps to food with learning frozen, over φ′",
    "correctness_over_phi_star": "steps to food with learning frozen, over φ*",
    "cut_share": "the share of walks that are still going at the cap",
    "fall_share": "the share of walks that end on an enemy or in a hole",
    "online_steps": "steps to food in the last trials, while still learning",
    "value": "the expected discounted reward with learning frozen",
    "convergence": "trials to converge, in the runs that did (counted in brackets, if not all)",
}


class Point(NamedTuple):
    """A result in a sweep."""

    task: Label  # without what was swept
    agent: Label
    values: dict[str, Any]  # of what was swept
    result: Result


def metric_text(results: Sequence[Result], metric: str, format: Format) -> str:
    if not any(getattr(result, metric) for result in results):
        raise MazeError(f"these results have no {metric}")
    records = (_record(result, metric) for result in results)
    return formatted(format, lambda: [_metric_table(results, metric)], records)


def sweep_text(results: Sequence[Result], metric: str, format: Format) -> str:
    if not (points := points_of(results)):
        raise MazeError(NO_SWEEP)
    blank = dict.fromkeys(keys_of(points))
    records = (blank | each.values | _record(each.result, metric) for each in points)
    return formatted(format, lambda: [sweep_table(points, metric)], records)


def _record(result: Result, metric: str) -> dict[str, Any]:
    spread = getattr(result, metric)
    return {
        "task": result.task,
        "agent": result.agent,
        "metric": metric,
        "runs": len(result.values(metric)),
        "mean": spread and spread.mean,
        "sd": spread and spread.sd,
        "sampled": is_sampled(result, metric),
        "capped": is_capped(result, metric),
        "conditions": result.conditions,
        "steps": cost_of(result),
        "shortfall": result.shortfall,
    }


def _metric_table(results: Sequence[Result], metric: str) -> Table:
    """Tasks down and agents across, then a row of mean ranks for each condition that has them."""
    tasks = by_task(results)
    agents = list(dict.fromkeys(result.agent for result in results))
    means = _means(results, metric)
    names = list(tasks)
    optima = [cells.phi_star(own[0]) for own in tasks.values()]
    by_agent = {agent: [means.get((task, agent), Cell("")) for task in tasks] for agent in agents}
    for suite in ranked_suites(results, metric)[0]:
        names.append(f"mean rank[{suite.condition}]" if suite.condition else "mean rank")
        optima.append(Cell(""))
        ranks = dict(zip(suite.agents, ranks_in(suite, metric).mean(axis=0), strict=True))
        for agent, own in by_agent.items():
            is_short = agent in ranks and bool(suite.shortfall_of(agent))
            own.append(Cell(ranks.get(agent), ".2f", short=is_short))
    columns = [words("task", names)]
    if metric == "correctness" and any(result.phi_star_bounds for result in results):
        columns.append(figures("φ*", optima))
    columns += (figures(agent, own) for agent, own in by_agent.items())
    notes = _notes(results, metric, marks_best=len(agents) > 1)
    return Table(columns, [*notes, *_cost_notes(results)])


def _cost_notes(results: Sequence[Result]) -> Iterator[str]:
    spent = grouped((each for each in results if each.steps), lambda each: each.agent)
    means = ((a, fmean(r.steps.mean for r in own if r.steps)) for a, own in spent.items())
    if text := "; ".join(f"{agent} {steps:,.0f}" for agent, steps in means):
        yield f"Environment steps in a run, on average: {text}."


def sweep_table(points: Sequence[Point], metric: str) -> Table:
    """No mean is marked as best, since among many settings that one is often best by luck."""
    results = [point.result for point in points]
    swept = (
        figures(key, (_setting(p.values.get(key, "")) for p in points)) for key in keys_of(points)
    )
    columns = [
        words("task", (p.task for p in points)),
        words("agent", (p.agent for p in points)),
        *swept,
        figures(measure_name(metric), (cells.mean_of(each, metric) for each in results)),
    ]
    if metric != "steps" and any(each.steps for each in results):
        columns.append(costs(map(cost_of, results)))
    keys = 2 + len(keys_of(points))
    return Table(columns, list(_notes(results, metric)), context_of_results(results), keys)


def context_of_results(results: Iterable[Result]) -> Sequence[Column]:
    """For a table with a row for each."""
    return context_of(
        {"runs": each.runs, "trials": each.trials + each.final_trials} | as_columns(each.conditions)
        for each in results
    )


def _setting(value: Any) -> Cell:
    """None is a value that a setting can have, and not a missing figure."""
    return Cell(value_text(None)) if value is None else Cell(value, value_text)


def _means(results: Sequence[Result], metric: str) -> dict[tuple[str, str], Cell]:
    """By task and agent. The best mean is marked on each task that has more than one."""
    means = {(each.task, each.agent): cells.mean_of(each, metric) for each in results}
    for task, rivals in by_task(results).items():
        if len(rivals) > 1:
            for best in best_by(metric, rivals):
                means[task, best.agent] = means[task, best.agent]._replace(best=True)
    return means


def _notes(results: Sequence[Result], metric: str, marks_best: bool = False) -> Iterator[str]:
    runs = span(r.runs for r in results)
    trials = span(r.trials + r.final_trials for r in results if not r.is_scored)
    lengths = f" Trials in each: {trials}." if trials else ""
    meaning = _MEANINGS.get(metric, metric.replace("_", " "))
    yield f"Mean ± standard deviation of {meaning}. Runs: {runs}.{lengths}"
    yield from protocol_notes(results)
    yield from shortfalls(results)
    yield from condition_notes(results)
    if marks_best:
        best = "highest" if DIRECTIONS[metric] > 0 else "lowest"
        yield f"The {best} mean of a row is marked. Whether its lead is clear, mass compare says."
    yield from mark_notes(results, metric)


def mark_notes(results: Sequence[Result], metric: str) -> Iterator[str]:
    """What the marks on these results' figures mean."""
    if capped := [result.walk_cap or 0 for result in results if is_capped(result, metric)]:
        counted = f"count as {span(capped)} steps" if metric in IN_STEPS else "stop at the cap"
        yield f"†: some walks never arrive, and {counted}."
    if metric == "correctness" and any(result.has_falls for result in results):
        yield "Some walks fall, on an enemy or in a hole. Each costs as many steps as the cap."
    if any(is_sampled(result, metric) for result in results):
        yield SAMPLED_NOTE
    if metric == "correctness" and any(r.phi_star_bounds and not r.phi_star for r in results):
        yield BOUNDS_NOTE


def points_of(results: Sequence[Result]) -> list[Point]:
    """One for each result, or none if nothing varies. The results must be labelled apart."""
    agents = [Label.typed(each.agent) for each in results]
    tasks = [Label.of(each.task) for each in results]
    settings = _varying(agents, [each.settings for each in results])
    conditions = _varying(tasks, list(map(_task_values, results, tasks)))
    points = []
    for result, agent, task, own, under in zip(
        results, agents, tasks, settings, conditions, strict=True
    ):
        # An environment's setting may have the name of an agent's.
        values = own | {f"task.{k}" if k in own else k: v for k, v in under.items()}
        points.append(Point(task.without(under), agent.without(own), values, result))
    return points if keys_of(points) else []


def keys_of(points: Sequence[Point]) -> list[str]:
    return list(dict.fromkeys(key for point in points for key in point.values))


def _task_values(result: Result, task: Label) -> dict[str, Any]:
    """The cap counts only where it tells namesakes apart, and does not follow from the rest."""
    cap = {"cap": result.conditions.get("cap")} if "cap" in task.shown else {}
    values = task_traits(result) | cap
    if result.task_kind == "pomdp":  # These are recorded only where they were chosen.
        for key, usual in Conditions(discount=result.discount).model_rules().items():
            values.setdefault(key, usual)
    return values


def _varying(labels: Sequence[Label], traits: Sequence[Mapping[str, Any]]) -> list[dict[str, Any]]:
    """For each label, those of its traits that vary among its namesakes."""
    pairs = list(zip(labels, traits, strict=True))
    namesakes = grouped(pairs, lambda pair: pair[0].name)
    keys = {name: differing([own for _, own in group]) for name, group in namesakes.items()}
    return [{key: own.get(key) for key in keys[label.name]} for label, own in pairs]
