"""Charts of comparisons: the radar, the critical-difference diagram and performance profiles."""

from collections.abc import Container, Iterable, Mapping, Sequence
from math import ceil
from textwrap import fill
from typing import Final

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from mass.errors import MazeError
from mass.experiments.labels import condition_notes
from mass.experiments.metrics import DIRECTIONS
from mass.experiments.results import shortfalls
from mass.experiments.statistics.aggregate import Aggregate
from mass.experiments.statistics.contrasts import Estimate
from mass.experiments.statistics.ranking import Rank
from mass.show.charts.common import (
    LINE_COLOURS,
    add_footnote,
    add_legend,
    agent_label,
    grid_of,
    make_room,
    styles_of,
    tidy,
    title_of,
    use_log_scale,
)
from mass.show.tables.comparisons import (
    by_ranking,
    measure_name,
    p_text,
    rough_values,
    shared_conditions,
)
from mass.show.wording.phrases import counted
from mass.utils.escaping import printable
from mass.utils.iterables import grouped

_MOST_RADARS: Final = 24
_AXES: Final = {"correctness": "steps to food", "trial_seconds": "time"}


def radar(estimates: Sequence[Estimate], width: float | None = None) -> Figure:
    tasks: dict[str, dict[tuple[str, str], float]] = {}
    for each in estimates:
        tasks.setdefault(each.task, {})[each.agent, each.metric] = each.estimate
    figure = radar_of(tasks, width, {each.agent for each in estimates if each.shortfall})
    notes = *condition_notes(estimates, with_cap=False), *estimates[0].protocols
    add_footnote(figure, [*notes, *rough_values(estimates), *shortfalls(estimates)])
    return figure


def radar_of(
    tasks: Mapping[str, Mapping[tuple[str, str], float]],
    width: float | None = None,
    short: Container[str] = (),
) -> Figure:
    """From each task's values by agent and measure. Each is scaled to the largest of any agent."""
    if len(tasks) > _MOST_RADARS:
        raise MazeError(f"a radar plot holds up to {_MOST_RADARS} tasks, not {len(tasks)}")
    figure, panels = grid_of(len(tasks), ceil(len(tasks) ** 0.5), (4.4, 3.9), width, polar=True)
    styles = styles_of((agent for each in tasks.values() for agent, _ in each), short)
    for panel, (task, values) in zip(panels, tasks.items(), strict=True):
        agents, metrics = (list(dict.fromkeys(each)) for each in zip(*values, strict=True))
        if len(metrics) < 3:
            raise MazeError(f"a radar plot needs three measures, and {task} has {len(metrics)}")
        table = np.array([[values.get((a, m), np.nan) for m in metrics] for a in agents])
        table -= np.minimum(np.nanmin(table, axis=0), 0)  # Rewards can be negative.
        table /= np.where((largest := np.nanmax(table, axis=0)) > 0, largest, 1)
        angles = np.linspace(0, 2 * np.pi, len(metrics) + 1) + np.pi / 2 - np.pi / len(metrics)
        for agent, row in zip(agents, table, strict=True):
            panel.plot(angles, np.append(row, row[0]), marker=".", **styles[agent])  # type: ignore[arg-type]
        panel.set_xticks(angles[:-1] % (2 * np.pi), map(_label, metrics), fontsize=9)
        panel.set_yticks([0.5, 1], ["", ""])
        panel.set_ylim(0, 1.05)
        panel.tick_params(axis="x", pad=12)
        panel.spines["polar"].set_visible(False)
        panel.set_title(title_of(task), weight="bold", pad=18, parse_math=False)
    figure.supxlabel(
        "Each estimate is scaled to the largest of any agent, on the outer ring.\n"
        "↑: more is better. ↓: less is better. A missing corner has no estimate.",
        fontsize=10,
    )
    add_legend(figure)
    return figure


def _label(metric: str) -> str:
    return f"{_AXES.get(metric, measure_name(metric))} {'↑' if DIRECTIONS[metric] > 0 else '↓'}"


def critical_difference_diagram(ranks: Sequence[Rank], width: float | None = None) -> Figure:
    """Mean ranks along a line. A bar joins agents that the tests do not tell apart."""
    groups = by_ranking(ranks)
    width = width or 7.5
    # Long names on both sides would leave no room for the scale.
    name_inches = 0.07 * max(len(each.agent) + len(" (1.00)") for each in ranks)
    sides = 2 if 3 * name_inches < width else 1
    heights = [1.6 + 0.5 * len(group) / sides for group in groups]
    figure = Figure(figsize=(width, sum(heights) + 0.4 * len(groups)), layout="constrained")
    panels = figure.subplots(len(groups), squeeze=False, height_ratios=heights)[:, 0]
    for panel, group in zip(panels, groups, strict=True):
        _draw(panel, group, sides)
    notes = ["A bar joins agents that do not differ significantly.", *shared_conditions(ranks)]
    add_footnote(figure, [*notes, *rough_values(ranks), *shortfalls(ranks)])
    make_room(figure)
    return figure


def _title(condition: str, *lines: str) -> str:
    return "\n".join(filter(None, [fill(printable(condition.replace(",", ", ")), 40), *lines]))


def cliques(ranks: Sequence[Rank]) -> list[tuple[int, int]]:
    """The longest stretches of the ranking, by first and last place, in which none differ."""
    found: list[tuple[int, int]] = []
    for first, rank in enumerate(ranks):
        alike = {gap.agent for gap in rank.versus if not gap.significant}
        last = max((n for n, other in enumerate(ranks) if other.agent in alike), default=first)
        is_within_the_last = bool(found) and last <= found[-1][1]
        if last > first and not is_within_the_last:
            found.append((first, last))
    return found


def _draw(panel: Axes, ranks: Sequence[Rank], sides: int) -> None:
    count = len(ranks)
    first = ranks[0]
    bars = cliques(ranks)
    for row, (start, end) in enumerate(bars, 1):
        ends = ranks[start].mean_rank - 0.03, ranks[end].mean_rank + 0.03
        panel.plot(ends, [0.5 * row] * 2, color=LINE_COLOURS[1], lw=4, zorder=3, clip_on=False)
    top, rows = 0.5 * len(bars) + 1, ceil(count / sides)
    for place, rank in enumerate(ranks):
        on_left = place < rows
        edge, depth = (1, top + place) if on_left else (count, top + count - 1 - place)
        at = rank.mean_rank
        panel.plot([at, at, edge], [0, depth, depth], color="black", lw=0.9, clip_on=False)
        panel.annotate(
            f"{'§' if rank.shortfall else ''}{agent_label(rank.agent)} ({at:.2f})",
            (edge, depth),
            (-5 if on_left else 5, 0),
            textcoords="offset points",
            ha="right" if on_left else "left",
            va="center",
            fontsize=9,
            parse_math=False,
        )
    if count > 2:
        _draw_critical_difference(panel, first.critical_difference, count, top + rows)
    panel.set(xlim=(1, count), ylim=(top + rows + 1, 0), yticks=[])
    panel.set_xticks(range(1, count + 1, 1 + count // 15))
    panel.xaxis.tick_top()
    panel.spines[["left", "right", "bottom"]].set_visible(False)
    test = f"Friedman's {p_text(first.p_value)}"
    if count == 2:
        test = f"sign test {p_text(first.versus[0].p_value)}"
    lines = f"mean rank by {measure_name(first.metric)}", f"{first.tasks} tasks, {test}"
    title = _title(first.condition, *lines)
    panel.set_title(title, fontsize=10, loc="center" if sides == 2 else "right", parse_math=False)


def _draw_critical_difference(panel: Axes, length: float, count: int, depth: float) -> None:
    reach = min(1 + length, count)
    panel.plot([1, reach], [depth] * 2, color=LINE_COLOURS[0], marker="|", clip_on=False)
    beyond = ",\nlonger than the scale" if 1 + length > count else ""
    label = f"critical difference {length:.2f}{beyond}"
    panel.text(1, depth + 0.3, label, va="top", fontsize=9, color=LINE_COLOURS[0])


def performance_profiles(
    aggregates: Sequence[Aggregate], width: float | None = None, agents: Iterable[str] = ()
) -> Figure:
    """The share of runs within each multiple of φ*, with a panel for each condition.

    `agents` gives the order of the colours, where other charts have them too.
    """
    groups = grouped(aggregates, lambda each: each.condition)
    figure, panels = grid_of(len(groups), 3, (3.8, 3.2), width)
    short = {each.agent for each in aggregates if each.shortfall}
    styles = styles_of([*agents, *(each.agent for each in aggregates)], short)
    end = 1.1 * max(1, *(each.profile[-1].ratio for each in aggregates))
    for panel, (condition, group) in zip(panels, groups.items(), strict=True):
        for each in group:
            _draw_profile(panel, each, end, styles[each.agent])
        tidy(panel).set(xlim=(1, end), ylim=(-0.02, 1.02), xlabel="τ")
        use_log_scale(panel, "x")
        panel.set_xlim(1, end)
        title = _title(condition, counted(group[0].tasks, "task"))
        panel.set_title(title, fontsize=10, parse_math=False)
    figure.supylabel("share of runs with c ≤ τ φ*", fontsize=10)
    add_legend(figure)
    notes = ["Higher is better."]
    if any(each.interval for each in aggregates):
        notes.append("A band is the 95% interval at each τ.")
    if any(each.bounded_tasks for each in aggregates):
        notes.append("Where φ* has only bounds, the lower is used.")
    notes += [*shared_conditions(aggregates), *rough_values(aggregates)]
    add_footnote(figure, [*notes, *shortfalls(aggregates)])
    make_room(figure)
    return figure


def _draw_profile(panel: Axes, aggregate: Aggregate, end: float, style: dict[str, str]) -> None:
    points = [*aggregate.profile, aggregate.profile[-1]]
    ratios = [each.ratio for each in aggregate.profile]
    corners = [min(1, ratios[0]), *ratios, end]
    shares = [0, *(each.share for each in points)]
    panel.plot(corners, shares, drawstyle="steps-post", **style)  # type: ignore[arg-type]
    if aggregate.interval:
        low, high = np.transpose([(0, 0), *(each.interval or (0, 0) for each in points)])
        panel.fill_between(corners, low, high, step="post", color=style["color"], alpha=0.15, lw=0)
