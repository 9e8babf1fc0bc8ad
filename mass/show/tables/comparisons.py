"""What `mass.compare` finds, as tables: estimates on each task, and mean ranks across tasks."""

from collections.abc import Iterator, Sequence
from math import floor, log10
from typing import Any

from mass.defaults import Format
from mass.experiments.labels import condition_notes
from mass.experiments.statistics.comparison import Estimate
from mass.experiments.statistics.ranking import LEVEL, Rank
from mass.show.tables.flat import flat
from mass.show.tables.table import Cell, Table, figures, formatted, words
from mass.show.wording.phrases import counted
from mass.utils.iterables import grouped


def estimates_text(estimates: Sequence[Estimate], format: Format) -> str:
    objects = (each.to_dict() for each in estimates)
    rows = (row for each in estimates for row in _contrast_rows(each))
    return formatted(format, lambda: [_estimate_table(estimates)], objects, rows)


def _estimate_table(estimates: Sequence[Estimate]) -> Table:
    numbers = {agent: n for n, agent in enumerate(dict.fromkeys(e.agent for e in estimates), 1)}
    columns = [
        words("task", (each.task for each in estimates)),
        words("measure", map(_measure, estimates)),
        words("agent", (f"{numbers[each.agent]} {each.agent}" for each in estimates)),
        figures("runs", (each.runs for each in estimates)),
        figures("estimate", map(_estimate, estimates)),
        figures("95% interval", map(interval, estimates)),
    ]
    for agent, number in numbers.items():
        chances = figures(f"vs {number}", (_chances(each, agent) for each in estimates))
        if not chances.is_empty:
            columns.append(chances)
    return Table(columns, list(_estimate_notes(estimates)))


def _measure(each: Estimate) -> str:
    remarks = (f" ({word})" for word in ("sampled", "capped") if getattr(each, word))
    return each.metric + "".join(remarks)


def _estimate(each: Estimate) -> Cell:
    low, high = each.interval
    if low == high:
        return Cell(each.estimate, ".4g" if each.estimate % 1 else ".0f")
    return Cell(each.estimate, interval(each).style, bootstrapped=each.method == "bootstrap")


def interval(estimate: Estimate, if_constant: str = "") -> Cell:
    """To as many places as its width warrants."""
    low, high = estimate.interval
    if low == high:
        return Cell(if_constant)
    return Cell(None, f".{max(0, 1 - floor(log10(high - low)))}f", bounds=estimate.interval)


def _chances(estimate: Estimate, rival: str) -> Cell:
    for each in estimate.versus:
        if each.agent == rival:
            return Cell(f"{each.beats:.2f}/{each.equivalent:.2f}", order=each.beats)
    return Cell("")


def _estimate_notes(estimates: Sequence[Estimate]) -> Iterator[str]:
    yield "Estimates are the location of a Student-t model, which discounts outlying runs."
    if any(each.method == "bootstrap" for each in estimates):
        yield (
            "†: many runs are tied, so this is a Bayesian bootstrap of the mean. It knows only the"
            " values seen, so a single stray run can make a lead look certain."
        )
    if any(each.capped for each in estimates):
        yield "capped: some walks never arrive, and count as the cap."
    if any(each.method == "constant" for each in estimates):
        yield "No interval: every run gave this value, which does not prove that all would."
    if any(each.versus for each in estimates):
        yield (
            "vs: the probability of beating that agent, then that of being practically equal to it."
        )
    if any(each.metric == "convergence" for each in estimates):
        yield "Convergence is of the runs that converged."
    yield from condition_notes(estimates)


def _contrast_rows(estimate: Estimate) -> Iterator[dict[str, Any]]:
    """One for each other agent, or one with blanks if there is none."""
    own = flat(estimate)
    remarks = {key: own.pop(key) for key in ("conditions", "sampled", "capped")}
    for each in estimate.versus or [None]:
        contrast = {
            "versus": each and each.agent,
            "difference": each and each.difference,
            "difference_lower": each and each.interval[0],
            "difference_upper": each and each.interval[1],
            "beats": each and each.beats,
            "rope": each and each.rope,
            "equivalent": each and each.equivalent,
        }
        yield own | contrast | remarks


def ranks_text(ranks: Sequence[Rank], format: Format) -> str:
    by_metric = grouped(ranks, lambda each: each.metric).values()
    objects = (each.to_dict() for each in ranks)
    rows = (row for each in ranks for row in _gap_rows(each))
    return formatted(format, lambda: map(rank_table, by_metric), objects, rows)


def rank_table(ranks: Sequence[Rank]) -> Table:
    """For one measure, best first."""
    first = ranks[0]
    columns = [
        words("agent", (each.agent for each in ranks)),
        figures("mean rank", (Cell(each.mean_rank, ".2f") for each in ranks)),
        words("significantly better than", (", ".join(each.beaten) or "none" for each in ranks)),
    ]
    verdict = "the agents differ" if first.p_value < LEVEL else "no difference is shown"
    measure = first.metric.replace("_", " ")
    notes = [
        f"Ranked by mean {measure} on each of {first.tasks} tasks; 1 is best.",
        f"Friedman's test: χ² = {first.statistic:.2f}, {p_text(first.p_value)}, so {verdict}.",
        f"Nemenyi's test: mean ranks {first.critical_difference:.2f} or more apart differ at the "
        f"{LEVEL:.0%} level. Both tests are approximate, and rough with under ten tasks.",
        *first.conditions,
    ]
    if first.tasks_left_out:
        notes.append(
            f"Left out: {counted(first.tasks_left_out, 'task')} that not every agent was run on, "
            "or without this measure."
        )
    return Table(columns, notes)


def p_text(p_value: float) -> str:
    return "p < 0.001" if p_value < 0.001 else f"p = {p_value:.3f}"


def _gap_rows(rank: Rank) -> Iterator[dict[str, Any]]:
    """One for each other agent."""
    own = flat(rank) | {"conditions": " ".join(rank.conditions)}
    for gap in rank.versus:
        yield own | {
            "versus": gap.agent,
            "difference": gap.difference,
            "versus_p_value": gap.p_value,
            "significant": gap.significant,
        }
