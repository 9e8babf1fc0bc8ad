"""Bayesian estimates as tables, and as a radar plot."""

from collections.abc import Iterator, Sequence
from math import ceil, floor, log10
from typing import TYPE_CHECKING, Any, Final

import numpy as np

from mass.errors import MazeError
from mass.evaluation.comparison import Contrast, Estimate
from mass.reporting.tables import Column, Table, csv_text, json_text, table_text
from mass.settings import Format

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_MOST_RADARS: Final = 24
_AXES: Final = {"rules": "population", "trial_seconds": "time"}


def estimates_text(estimates: Sequence[Estimate], format: Format) -> str:
    if format == "json":
        return json_text(each.to_dict() for each in estimates)
    if format == "csv":
        return csv_text([row for each in estimates for row in _rows(each)])
    return table_text(_table(estimates), format)


def _table(estimates: Sequence[Estimate]) -> Table:
    numbers = {agent: n for n, agent in enumerate(dict.fromkeys(e.agent for e in estimates), 1)}
    figures = list(map(_figures, estimates))
    columns = [
        Column("task", [each.task for each in estimates], False),
        Column("measure", [each.metric for each in estimates], False),
        Column("agent", [f"{numbers[each.agent]} {each.agent}" for each in estimates], False),
        Column("runs", [str(each.runs) for each in estimates]),
        Column("estimate", [estimate for estimate, _ in figures]),
        Column("95% interval", [interval for _, interval in figures]),
    ]
    for agent, number in numbers.items():
        contrasts = ([c for c in each.versus if c.agent == agent] for each in estimates)
        if any(cells := ["".join(map(_chances, found)) for found in contrasts]):
            columns.append(Column(f"vs {number}", cells))
    notes = ["Estimates are the location of a Student-t model, which discounts outlying runs."]
    if any(each.method == "bootstrap" for each in estimates):
        notes.append("†: many runs are tied, so this is a Bayesian bootstrap of the mean.")
    if any(each.method == "constant" for each in estimates):
        notes.append("No interval: every run gave this value, which does not prove that all would.")
    if any(each.versus for each in estimates):
        notes.append(
            "vs: the probability of beating that agent, then that of being practically equal to it."
        )
    if any(each.metric == "convergence" for each in estimates):
        notes.append("Convergence is of the runs that converged.")
    return Table(columns, notes)


def _figures(each: Estimate) -> tuple[str, str]:
    """To as many places as the interval warrants."""
    low, high = each.interval
    if low == high:
        return f"{each.estimate:.6g}", ""
    places = max(0, 1 - floor(log10(high - low)))
    mark = "†" * (each.method == "bootstrap")
    return f"{mark}{each.estimate:.{places}f}", f"{low:.{places}f} to {high:.{places}f}"


def _chances(contrast: Contrast) -> str:
    return f"{contrast.beats:.2f}/{contrast.equivalent:.2f}"


def _rows(estimate: Estimate) -> Iterator[dict[str, Any]]:
    """One for each other agent, or one with blanks if there is none."""
    own = estimate.to_dict()
    contrasts = own.pop("versus") or [{}]
    own["lower"], own["upper"] = own.pop("interval")
    for each in contrasts:
        lower, upper = each.get("interval", (None, None))
        versus = {"versus": each.get("agent"), "difference": each.get("difference")}
        versus |= {"difference_lower": lower, "difference_upper": upper}
        yield own | versus | {key: each.get(key) for key in ("beats", "rope", "equivalent")}


def radar(estimates: Sequence[Estimate]) -> "Figure":
    """A panel for each task, with each measure scaled to the largest of any agent."""
    from matplotlib.figure import Figure

    from mass.reporting.charts import add_legend, shortened, styles_of

    tasks = list(dict.fromkeys(each.task for each in estimates))
    if len(tasks) > _MOST_RADARS:
        raise MazeError(f"a radar plot holds up to {_MOST_RADARS} tasks, not {len(tasks)}")
    columns = ceil(len(tasks) ** 0.5)
    rows, styles = ceil(len(tasks) / columns), styles_of(each.agent for each in estimates)
    figure = Figure(figsize=(max(4.4 * columns, 7.5), 3.9 * rows + 1), layout="constrained")
    for number, task in enumerate(tasks, 1):
        values = {(e.agent, e.metric): e.estimate for e in estimates if e.task == task}
        agents, metrics = (list(dict.fromkeys(each)) for each in zip(*values, strict=True))
        if len(metrics) < 3:
            raise MazeError(f"a radar plot needs three measures, and {task} has {len(metrics)}")
        table = np.array([[values.get((a, m), np.nan) for m in metrics] for a in agents])
        table -= np.minimum(np.nanmin(table, axis=0), 0)  # Rewards can be negative.
        table /= np.where((largest := np.nanmax(table, axis=0)) > 0, largest, 1)
        angles = np.linspace(0, 2 * np.pi, len(metrics) + 1) + np.pi / 2 - np.pi / len(metrics)
        panel = figure.add_subplot(rows, columns, number, projection="polar")
        for agent, row in zip(agents, table, strict=True):
            panel.plot(angles, np.append(row, row[0]), marker=".", **styles[agent])  # type: ignore[arg-type]
        panel.set_xticks(angles[:-1] % (2 * np.pi), [_AXES.get(m, m) for m in metrics])
        panel.set_yticks([0.5, 1], ["", ""])
        panel.set_ylim(0, 1.05)
        panel.tick_params(axis="x", pad=14)
        panel.spines["polar"].set_visible(False)
        panel.set_title(shortened(task), weight="bold", parse_math=False)
    figure.supxlabel(
        "estimates, each scaled to the largest of any agent (the outer ring)", fontsize=10
    )
    add_legend(figure)
    return figure
