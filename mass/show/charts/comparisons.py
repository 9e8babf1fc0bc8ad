"""Charts of comparisons: the radar, the critical-difference diagram and performance profiles."""

from collections.abc import Container, Iterable, Mapping, Sequence
from dataclasses import replace
from math import ceil
from typing import Any, Final

import numpy as np
from matplotlib.axes import Axes

from mass.errors import MazeError
from mass.experiments.metrics import DIRECTIONS
from mass.experiments.results import shortfalls
from mass.experiments.statistics.aggregate import Aggregate
from mass.experiments.statistics.contrasts import Estimate
from mass.experiments.statistics.ranking import Rank
from mass.kernels.arrays import Reals
from mass.show.charts import rows
from mass.show.charts.common import (
    LINE_COLOURS,
    MOST_LINES,
    add_legend,
    agent_label,
    broken,
    grid_of,
    marker_of,
    styles_of,
    tidy,
)
from mass.show.charts.data import DataFigure, Series, conditions_of
from mass.show.charts.lettering import add_footnote, make_room, set_title, title_of
from mass.show.charts.notes import (
    FOOD,
    OPTIMUM,
    describe_findings,
    finding_columns,
    measure_words,
    no_room,
)
from mass.show.charts.ticks import set_scale
from mass.show.tables.comparisons import by_ranking, p_text, rough_values
from mass.show.wording.conditions import subject_notes
from mass.show.wording.phrases import counted
from mass.utils.iterables import grouped

_MOST_RADARS: Final = 24
_SHARE: Final = "share of runs within τ"
_RADAR_KEY: Final = (
    "Each estimate is scaled to the largest of any agent, on the outer ring.",
    "↑: more is better. ↓: less is better. A missing corner has no estimate.",
)


def radar(estimates: Sequence[Estimate], width: float | None = None) -> DataFigure:
    tasks: dict[str, dict[tuple[str, str], float]] = {}
    for each in estimates:
        tasks.setdefault(each.task, {})[each.agent, each.metric] = each.estimate
    notes = [*subject_notes(estimates), *estimates[0].protocols, *rough_values(estimates)]
    short = {each.agent for each in estimates if each.shortfall}
    conditions = {each.task: each.conditions for each in estimates}
    figure = radar_of(tasks, width, short, [*notes, *shortfalls(estimates)], conditions)
    figure.series += (Series(each.agent, "", _estimate_columns(each)) for each in estimates)
    return figure


def _estimate_columns(estimate: Estimate) -> dict[str, Any]:
    lower, upper = estimate.interval
    figures = {
        "measure": estimate.metric,
        "mean": estimate.estimate,
        "lower": lower,
        "upper": upper,
    }
    marks = {name: getattr(estimate, name) for name in ("runs", "sampled", "capped", "shortfall")}
    whose = {"task": estimate.task, "agent": estimate.agent}
    return whose | figures | marks | conditions_of(estimate.conditions)


def radar_of(
    tasks: Mapping[str, Mapping[tuple[str, str], float]],
    width: float | None = None,
    short: Container[str] = (),
    notes: Iterable[str] = (),
    conditions: Mapping[str, Mapping[str, Any]] | None = None,
) -> DataFigure:
    """From each task's values by agent and measure. Each is scaled to the largest of any agent."""
    if len(tasks) > _MOST_RADARS:
        raise MazeError(
            f"a radar plot holds up to {_MOST_RADARS} tasks, not {len(tasks)}; choose some with "
            "mass plot --kind radar --task NAME"
        )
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
            marker = marker_of(agent, styles)
            panel.plot(angles, np.append(row, row[0]), marker=marker, ms=3.5, **styles[agent])
        panel.set_xticks(angles[:-1] % (2 * np.pi), map(_label, metrics), fontsize=9)
        panel.set_yticks([0.5, 1], ["", ""])
        panel.set_ylim(0, 1.05)
        panel.tick_params(axis="x", pad=14)
        panel.spines["polar"].set_visible(False)
        set_title(panel, *title_of(task, (conditions or {}).get(task)), weight="bold", pad=18)
    add_footnote(figure, _RADAR_KEY)
    add_footnote(figure, notes)
    add_legend(figure)
    make_room(figure)
    return figure


def _label(metric: str) -> str:
    return f"{broken(measure_words(metric), 13)} {'↑' if DIRECTIONS[metric] > 0 else '↓'}"


def critical_difference_diagram(ranks: Sequence[Rank], width: float | None = None) -> DataFigure:
    """Mean ranks along a line. A bar joins agents that the tests do not tell apart."""
    groups = by_ranking(ranks)
    width = width or 7.5
    # Long names on both sides would leave no room for the scale.
    name_inches = 0.07 * max(len(each.agent) + len(" (1.00)") for each in ranks)
    sides = 2 if 3 * name_inches < width else 1
    heights = [1.2 + 0.3 * len(own) / sides + 0.1 * len(cliques(own)) for own in groups]
    figure = DataFigure(figsize=(width, sum(heights) + 0.2 * len(groups)), layout="constrained")
    panels = figure.subplots(len(groups), squeeze=False, height_ratios=heights)[:, 0]
    for panel, group in zip(panels, groups, strict=True):
        _draw(panel, group, sides)
        for rank in group:
            columns = finding_columns(rank, mean_rank=[rank.mean_rank])
            readout = {"mean_rank": "mean rank"}
            figure.series.append(
                Series(
                    rank.agent, rank.condition, columns, readout, panel, "mean_rank", [0], "columns"
                )
            )
    key = "Rank 1 is the best. A bar joins agents that do not differ significantly."
    describe_findings(figure, ranks, key)
    make_room(figure)
    return figure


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
    top, lines = 0.5 * len(bars) + 1, ceil(count / sides)
    for place, rank in enumerate(ranks):
        on_left = place < lines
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
        _draw_critical_difference(panel, first.critical_difference, count, top + lines)
    panel.set(xlim=(1, count), ylim=(top + lines + 1, 0), yticks=[])
    panel.set_xticks(range(1, count + 1, 1 + count // 15))
    panel.xaxis.tick_top()
    panel.spines[["left", "right", "bottom"]].set_visible(False)
    test = f"Friedman's {p_text(first.p_value)}"
    if count == 2:
        test = f"sign test {p_text(first.versus[0].p_value)}"
    title = f"mean rank by {measure_words(first.metric)}", f"{first.tasks} tasks, {test}"
    set_title(panel, first.condition, *title, loc="center" if sides == 2 else "right")


def _draw_critical_difference(panel: Axes, length: float, count: int, depth: float) -> None:
    reach = min(1 + length, count)
    panel.plot([1, reach], [depth] * 2, color=LINE_COLOURS[0], marker="|", clip_on=False)
    beyond = ",\nlonger than the scale" if 1 + length > count else ""
    label = f"critical difference {length:.2f}{beyond}"
    panel.text(1, depth + 0.3, label, va="top", fontsize=9, color=LINE_COLOURS[0])


def performance_profiles(
    aggregates: Sequence[Aggregate], width: float | None = None, agents: Iterable[str] = ()
) -> DataFigure:
    """The share of runs within each multiple of φ*, with a panel for each condition.

    `agents` gives the order of the colours, where other charts have them too.
    """
    groups = grouped(aggregates, lambda each: each.condition)
    present = list(dict.fromkeys(each.agent for each in aggregates))
    short = {each.agent for each in aggregates if each.shortfall}
    styles = styles_of([*agents, *present], short)
    end = 1.1 * max(1, *(each.profile[-1].ratio for each in aggregates))
    row_of = {agent: row for row, agent in enumerate(present[: rows.MOST_ROWS])}
    inches = None
    if has_rows := len(present) > MOST_LINES:
        heading, names = rows.row_names(list(row_of), short)
        figure, panels, inches = rows.row_grid(len(groups), names, width, heading)
    else:
        figure, panels = grid_of(len(groups), 3, (3.8, 3.2), width)
    for panel, (condition, group) in zip(panels, groups.items(), strict=True):
        if has_rows:
            strips = {row_of[e.agent]: _staircase(e, end) for e in group if e.agent in row_of}
            rows.draw_strips(
                panel, strips, (None, True), rows.colour_map(True), _SHARE, is_staircase=True
            )
        else:
            for each in group:
                _draw_profile(figure, panel, each, end, styles[each.agent])
            tidy(panel).set(xlim=(1, end), ylim=(-0.02, 1.02))
            set_scale(panel, "x", None, prefers_log=True)
            panel.set_xlim(1, end)
        for each in group:
            row = row_of.get(each.agent)
            place = None if row is None else panel
            figure.series.append(_profile_series(each, place, row if has_rows else None))
        panel.set_xlabel("τ, steps to food / φ*")
        set_title(panel, condition, counted(group[0].tasks, "task"), inches=inches)
    add_legend(figure)
    notes = [f"{'Lighter' if has_rows else 'Higher'} is better.", FOOD, OPTIMUM]
    if not has_rows and any(each.interval for each in aggregates):
        notes.append("A band is the 95% interval at each τ.")
    if any(each.bounded_tasks for each in aggregates):
        notes.append("Where φ* has only bounds, the lower is used.")
    describe_findings(figure, aggregates, *notes, *no_room(len(row_of), len(present), "agents"))
    make_room(figure, "" if has_rows else _SHARE)
    return figure


def _staircase(aggregate: Aggregate, end: float) -> tuple[Reals, Reals]:
    """The ratios at its corners, and the share from each on."""
    ratios = [each.ratio for each in aggregate.profile]
    shares = [each.share for each in aggregate.profile]
    return np.array([min(1, ratios[0]), *ratios, end]), np.array([0, *shares, shares[-1]])


def _draw_profile(
    figure: DataFigure, panel: Axes, aggregate: Aggregate, end: float, style: dict[str, Any]
) -> None:
    corners, shares = _staircase(aggregate, end)
    colour = style["color"]
    figure.own(
        aggregate.agent, colour, *panel.plot(corners, shares, drawstyle="steps-post", **style)
    )
    if aggregate.interval:
        points = [*aggregate.profile, aggregate.profile[-1]]
        low, high = np.transpose([(0, 0), *(each.interval or (0, 0) for each in points)])
        band = panel.fill_between(corners, low, high, step="post", color=colour, alpha=0.15, lw=0)
        figure.own(aggregate.agent, colour, band)


def _profile_series(aggregate: Aggregate, panel: Axes | None, row: int | None) -> Series:
    points = aggregate.profile
    lower, upper = zip(*(each.interval or (None, None) for each in points), strict=True)
    columns = finding_columns(
        aggregate,
        ratio=[each.ratio for each in points],
        share=[each.share for each in points],
        lower=list(lower),
        upper=list(upper),
        bounded=bool(aggregate.bounded_tasks),
    )
    readout = {"ratio": "τ, steps to food / φ*", "share": _SHARE}
    series = Series(aggregate.agent, aggregate.condition, columns, readout, panel, "ratio")
    if row is None:
        return replace(series, y="share", shape="steps")
    return replace(series, y=[row] * len(points), shape="rows")
