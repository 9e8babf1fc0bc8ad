"""Bayesian estimates as tables."""

from collections.abc import Iterator, Sequence
from math import floor, log10
from typing import Any

from mass.defaults import Format
from mass.experiments.labels import statements
from mass.experiments.statistics.comparison import Contrast, Estimate
from mass.show.tables.table import Column, Table, formatted


def estimates_text(estimates: Sequence[Estimate], format: Format) -> str:
    rows = (row for each in estimates for row in _rows(each))
    return formatted(format, lambda: [_table(estimates)], (e.to_dict() for e in estimates), rows)


def _table(estimates: Sequence[Estimate]) -> Table:
    numbers = {agent: n for n, agent in enumerate(dict.fromkeys(e.agent for e in estimates), 1)}
    figures = list(map(_figures, estimates))
    columns = [
        Column("task", [each.task for each in estimates], False),
        Column("measure", [each.metric + _remark(each) for each in estimates], False),
        Column("agent", [f"{numbers[each.agent]} {each.agent}" for each in estimates], False),
        Column("runs", [str(each.runs) for each in estimates]),
        Column("estimate", [estimate for estimate, _ in figures]),
        Column("95% interval", [interval for _, interval in figures]),
    ]
    for agent, number in numbers.items():
        contrasts = ([c for c in each.versus if c.agent == agent] for each in estimates)
        if any(cells := ["".join(map(_chances, found)) for found in contrasts]):
            columns.append(Column(f"vs {number}", cells))
    notes = list(_method_notes(estimates))
    if any(each.versus for each in estimates):
        notes.append(
            "vs: the probability of beating that agent, then that of being practically equal to it."
        )
    if any(each.metric == "convergence" for each in estimates):
        notes.append("Convergence is of the runs that converged.")
    return Table(columns, [*notes, *statements((e.task, e.conditions) for e in estimates)])


def _method_notes(estimates: Sequence[Estimate]) -> Iterator[str]:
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


def _remark(each: Estimate) -> str:
    return "".join(f" ({word})" for word in ("sampled", "capped") if getattr(each, word))


def _figures(each: Estimate) -> tuple[str, str]:
    """To as many places as the interval warrants."""
    low, high = each.interval
    if low == high:
        return f"{each.estimate:.4g}" if each.estimate % 1 else f"{each.estimate:.0f}", ""
    places = max(0, 1 - floor(log10(high - low)))
    mark = "†" if each.method == "bootstrap" else ""
    return f"{mark}{each.estimate:.{places}f}", f"{low:.{places}f} to {high:.{places}f}"


def interval_text(estimate: Estimate) -> str:
    """Empty if every run gave the same value."""
    return _figures(estimate)[1]


def _chances(contrast: Contrast) -> str:
    return f"{contrast.beats:.2f}/{contrast.equivalent:.2f}"


def _rows(estimate: Estimate) -> Iterator[dict[str, Any]]:
    """One for each other agent, or one with blanks if there is none."""
    own = estimate.to_dict()
    contrasts = own.pop("versus") or [{}]
    last = {key: own.pop(key) for key in ("conditions", "sampled", "capped")}
    own["lower"], own["upper"] = own.pop("interval")
    for each in contrasts:
        lower, upper = each.get("interval", (None, None))
        versus = {"versus": each.get("agent"), "difference": each.get("difference")}
        versus |= {"difference_lower": lower, "difference_upper": upper}
        yield (
            own | versus | {key: each.get(key) for key in ("beats", "rope", "equivalent")} | last
        )
