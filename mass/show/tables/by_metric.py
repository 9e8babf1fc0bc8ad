"""One measure of an evaluation, laid out for a paper: tasks down, agents across."""

from collections.abc import Iterator, Sequence
from itertools import compress
from statistics import mean
from typing import Any, Final

import numpy as np

from mass.defaults import Format
from mass.errors import MazeError
from mass.experiments.labels import statements
from mass.experiments.metrics import DIRECTIONS, is_capped, is_sampled
from mass.experiments.results import Result, Spread, by_task, shortfalls
from mass.experiments.statistics.friedman import ranks_of
from mass.show.tables.table import Column, Table, formatted
from mass.show.wording.phrases import BOUNDS_NOTE, NOT_COMPUTED, SAMPLED_NOTE, phi_star, span

MARKS: Final = {"≈": "sampled", "†": "capped"}
_PLACES: Final = {
    **{"correctness": 2, "online_steps": 2, "rules": 1, "reward": 1, "trial_seconds": 6},
    **dict.fromkeys(("knowledge", "generalisation", "cut_share", "value"), 3),
}
_MEANINGS: Final = {
    "correctness": "steps to food with learning frozen",
    "online_steps": "steps to food in the last trials, while still learning",
    "value": "the expected discounted reward with learning frozen",
    "convergence": "trials to converge, in the runs that did (counted in brackets, if not all)",
}


def scoreboard_text(results: Sequence[Result], metric: str, format: Format) -> str:
    if not any(getattr(result, metric) for result in results):
        raise MazeError(f"these results have no {metric}")
    records = (record_of(result, metric) for result in results)
    return formatted(format, lambda: [_table(results, metric)], records)


def record_of(result: Result, metric: str) -> dict[str, Any]:
    spread: Spread | None = getattr(result, metric)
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
    }


def _table(results: Sequence[Result], metric: str) -> Table:
    tasks = by_task(results)
    ranks = [ranks_among(own, metric) for own in tasks.values()]
    agents = list(dict.fromkeys(result.agent for result in results))
    # A mean rank is fair only over the tasks that every agent was run on.
    shared = [each for each in ranks if len(each) == len(agents)]
    foot = ["mean rank"] if len(agents) > 1 and len(shared) > 1 else []
    columns = [Column("task", [*tasks, *foot], False)]
    if metric == "correctness" and any(result.phi_star_bounds for result in results):
        optima = [phi_star(own[0]) for own in tasks.values()]
        columns.append(Column("φ*", [*optima, ""] if foot else optima))
    cells = {(result.task, result.agent): cell_text(result, metric) for result in results}
    for agent in agents:
        own = [cells.get((task, agent), "") for task in tasks]
        best = {
            row
            for row, rank in enumerate(ranks)
            if len(rank) > 1 and rank.get(agent) == min(rank.values()) and own[row] != NOT_COMPUTED
        }
        own += [f"{mean(rank[agent] for rank in shared):.2f}"] if foot else []
        columns.append(Column(agent, own, bold=best))
    return Table(
        columns, list(measure_notes(results, metric, "of a row" if len(agents) > 1 else None))
    )


def ranks_among(results: Sequence[Result], metric: str) -> dict[str, float]:
    """From 1, by the figures as shown. Ties share their ranks, and a missing figure comes last."""
    spreads = (getattr(each, metric) for each in results)
    places = _PLACES.get(metric, 0)
    scores = [DIRECTIONS[metric] * round(s.mean, places) if s else -np.inf for s in spreads]
    return dict(zip((r.agent for r in results), ranks_of(np.array(scores)).tolist(), strict=True))


def cell_text(result: Result, metric: str) -> str:
    if not (spread := getattr(result, metric)):
        return NOT_COMPUTED
    places, count = _PLACES.get(metric, 0), len(result.values(metric))
    sd = f" ±{spread.sd:.{places}f}" if round(spread.sd or 0, places) else ""
    counted = f" ({count})" if count < result.runs else ""
    return f"{marks_of(result, metric)}{spread.mean:.{places}f}{sd}{counted}"


def marks_of(result: Result, metric: str) -> str:
    """≈ if a figure rests on a sample, and † if the cap is a part of it."""
    return "".join(compress(MARKS, (is_sampled(result, metric), is_capped(result, metric))))


def measure_notes(results: Sequence[Result], metric: str, marked: str | None) -> Iterator[str]:
    """`marked` says among what the best mean is marked, if it is."""
    runs, trials = span(r.runs for r in results), span(r.trials for r in results if not r.is_scored)
    lengths = f" Trials in each: {trials}." if trials else ""
    meaning = _MEANINGS.get(metric, metric.replace("_", " "))
    yield f"Mean ± standard deviation of {meaning}. Runs: {runs}.{lengths}"
    yield from shortfalls(results)
    yield from statements((each.task, each.conditions) for each in results)
    if marked:
        best = "highest" if DIRECTIONS[metric] > 0 else "lowest"
        yield f"The {best} mean {marked} is marked, whether or not its lead is significant."
    yield from mark_notes(results, metric)


def mark_notes(results: Sequence[Result], metric: str) -> Iterator[str]:
    """What the marks on these results' figures mean."""
    if capped := [result.walk_cap or 0 for result in results if is_capped(result, metric)]:
        counted = f"count as {span(capped)} steps" if metric == "correctness" else "stop at the cap"
        yield f"†: some walks never arrive, and {counted}."
    if any(is_sampled(result, metric) for result in results):
        yield SAMPLED_NOTE
    if metric == "correctness" and any(r.phi_star_bounds and not r.phi_star for r in results):
        yield BOUNDS_NOTE
