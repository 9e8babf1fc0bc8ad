"""One measure of an evaluation, laid out for a paper: tasks down, agents across."""

from collections.abc import Iterator, Sequence
from statistics import mean
from typing import Any, Final

from mass.errors import MazeError
from mass.evaluation.comparison import DIRECTIONS
from mass.evaluation.results import Result, Spread, by_task
from mass.reporting.phrases import NOT_COMPUTED, phi_star, span
from mass.reporting.tables import Column, Table, formatted
from mass.settings import Format

_PLACES: Final = {"correctness": 2, "rules": 1, "reward": 1, "trial_seconds": 6}
_PLACES_OF_SHARES: Final = dict.fromkeys(("knowledge", "generalisation", "cut_share"), 3)
_MEANINGS: Final = {
    "correctness": "steps to food with learning frozen",
    "convergence": "trials to converge, in the runs that did (counted in brackets, if not all)",
}


def scoreboard_text(results: Sequence[Result], metric: str, format: Format) -> str:
    if not any(getattr(result, metric) for result in results):
        raise MazeError(f"these results have no {metric}")
    records = (_record(result, metric) for result in results)
    return formatted(format, lambda: [_table(results, metric)], records)


def _record(result: Result, metric: str) -> dict[str, Any]:
    spread: Spread | None = getattr(result, metric)
    return {
        "task": result.task,
        "agent": result.agent,
        "metric": metric,
        "runs": len(result.values(metric)),
        "mean": spread and spread.mean,
        "sd": spread and spread.sd,
        "sampled": _is_sampled(result, metric),
        "capped": _is_capped(result, metric),
    }


def _table(results: Sequence[Result], metric: str) -> Table:
    places = (_PLACES | _PLACES_OF_SHARES).get(metric, 0)
    tasks = by_task(results)
    ranks = [_ranks(own, metric, places) for own in tasks.values()]
    agents = list(dict.fromkeys(result.agent for result in results))
    # A mean rank is fair only over the tasks that every agent was run on.
    shared = [each for each in ranks if len(each) == len(agents)]
    foot = len(agents) > 1 and len(shared) > 1
    columns = [Column("task", [*tasks, *["mean rank"] * foot], False)]
    if metric == "correctness" and any(result.phi_star_bounds for result in results):
        columns.append(Column("φ*", [*(phi_star(own[0]) for own in tasks.values()), *[""] * foot]))
    cells = {(result.task, result.agent): _cell(result, metric, places) for result in results}
    for agent in agents:
        own = [cells.get((task, agent), "") for task in tasks]
        best = {
            row
            for row, rank in enumerate(ranks)
            if len(rank) > 1 and rank.get(agent) == min(rank.values()) and own[row] != NOT_COMPUTED
        }
        own += [f"{mean(rank[agent] for rank in shared):.2f}"] if foot else []
        columns.append(Column(agent, own, bold=best))
    return Table(columns, list(_notes(results, metric, len(agents) > 1)))


def _ranks(results: Sequence[Result], metric: str, places: int) -> dict[str, float]:
    """From 1, by the figures as shown. Ties share their ranks, and a missing figure comes last."""
    scores = {
        r.agent: DIRECTIONS[metric] * round(each.mean, places)
        if (each := getattr(r, metric))
        else -float("inf")
        for r in results
    }
    values = list(scores.values())
    return {
        agent: sum(other > score for other in values) + (values.count(score) + 1) / 2
        for agent, score in scores.items()
    }


def _cell(result: Result, metric: str, places: int) -> str:
    if not (spread := getattr(result, metric)):
        return NOT_COMPUTED
    marks = "≈" * _is_sampled(result, metric) + "†" * _is_capped(result, metric)
    sd = f" ±{spread.sd:.{places}f}" if round(spread.sd or 0, places) else ""
    count = len(result.values(metric))
    return f"{marks}{spread.mean:.{places}f}{sd}" + f" ({count})" * (count < result.runs)


def _is_sampled(result: Result, metric: str) -> bool:
    if metric == "knowledge":
        return result.knowledge_sampled
    return bool(result.sampled_runs) and metric in ("correctness", "convergence", "cut_share")


def _is_capped(result: Result, metric: str) -> bool:
    return metric == "correctness" and result.has_cut_walks


def _notes(results: Sequence[Result], metric: str, ranked: bool) -> Iterator[str]:
    runs, trials = (span(getattr(r, key) for r in results) for key in ("runs", "trials"))
    meaning = _MEANINGS.get(metric, metric.replace("_", " "))
    yield f"Mean ± standard deviation of {meaning}. Runs: {runs}. Trials in each: {trials}."
    if ranked:
        best = "highest" if DIRECTIONS[metric] > 0 else "lowest"
        yield f"The {best} mean of a row is marked, whether or not its lead is significant."
    if capped := [result.walk_cap or 0 for result in results if _is_capped(result, metric)]:
        yield f"†: some walks never arrive, and count as {span(capped)} steps."
    if any(_is_sampled(result, metric) for result in results):
        yield "≈: rests on a sample."
    if metric == "correctness" and any(r.phi_star_bounds and not r.phi_star for r in results):
        yield "φ* from one figure to another: proven bounds."
