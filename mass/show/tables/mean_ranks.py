"""Agents ranked across tasks, as a table and as a critical-difference diagram."""

from collections.abc import Iterator, Sequence
from itertools import groupby
from math import ceil
from operator import attrgetter
from typing import TYPE_CHECKING, Any

from mass.defaults import Format
from mass.experiments.statistics.friedman import LEVEL
from mass.experiments.statistics.ranking import Rank
from mass.show.tables.table import Column, Table, formatted
from mass.show.wording.phrases import counted

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure


def ranks_text(ranks: Sequence[Rank], format: Format) -> str:
    rows = (row for each in ranks for row in _rows(each))
    objects = (each.to_dict() for each in ranks)
    return formatted(format, lambda: map(rank_table, _by_metric(ranks)), objects, rows)


def rank_table(ranks: Sequence[Rank]) -> Table:
    """For one measure, best first."""
    first = ranks[0]
    beaten = ([g.agent for g in r.versus if g.significant and g.difference < 0] for r in ranks)
    columns = [
        Column("agent", [each.agent for each in ranks], False),
        Column("mean rank", [f"{each.mean_rank:.2f}" for each in ranks]),
        Column("significantly better than", [", ".join(each) or "none" for each in beaten], False),
    ]
    notes = [
        f"Ranked by mean {_measure(first)} on each of {first.tasks} tasks; 1 is best.",
        _verdict(first),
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


def critical_difference_diagram(ranks: Sequence[Rank], width: float | None = None) -> "Figure":
    """Mean ranks along a line. A bar joins agents that the tests do not tell apart."""
    from matplotlib.figure import Figure

    from mass.show.charts.common import add_footnote

    groups, width = _by_metric(ranks), width or 7.5
    # Long names on both sides would leave no room for the scale.
    name_inches = 0.07 * max(len(each.agent) + len(" (1.00)") for each in ranks)
    sides = 2 if 3 * name_inches < width else 1
    heights = [1.6 + 0.5 * len(group) / sides for group in groups]
    figure = Figure(figsize=(width, sum(heights) + 0.4), layout="constrained")
    panels = figure.subplots(len(groups), squeeze=False, height_ratios=heights)[:, 0]
    for panel, group in zip(panels, groups, strict=True):
        _draw(panel, group, sides)
    add_footnote(
        figure, ["A bar joins agents that do not differ significantly.", *ranks[0].conditions]
    )
    return figure


def cliques(ranks: Sequence[Rank]) -> list[tuple[int, int]]:
    """The longest stretches of the ranking, by first and last place, in which none differ."""
    found: list[tuple[int, int]] = []
    for first, rank in enumerate(ranks):
        alike = {gap.agent for gap in rank.versus if not gap.significant}
        last = max((n for n, other in enumerate(ranks) if other.agent in alike), default=first)
        if last > max(first, found[-1][1] if found else 0):
            found.append((first, last))
    return found


def _draw(panel: "Axes", ranks: Sequence[Rank], sides: int) -> None:
    from mass.show.charts.common import LINE_COLOURS, agent_label

    count, first, bars = len(ranks), ranks[0], cliques(ranks)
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
            f"{agent_label(rank.agent)} ({at:.2f})",
            (edge, depth),
            (-5 if on_left else 5, 0),
            textcoords="offset points",
            ha="right" if on_left else "left",
            va="center",
            fontsize=9,
            parse_math=False,
        )
    reach = min(1 + first.critical_difference, count)
    panel.plot([1, reach], [top + rows] * 2, color=LINE_COLOURS[0], marker="|", clip_on=False)
    beyond = ",\nlonger than the scale" if 1 + first.critical_difference > count else ""
    label = f"critical difference {first.critical_difference:.2f}{beyond}"
    panel.text(1, top + rows + 0.3, label, va="top", fontsize=9, color=LINE_COLOURS[0])
    panel.set(xlim=(1, count), ylim=(top + rows + 1, 0), yticks=[])
    panel.set_xticks(range(1, count + 1, 1 + count // 15))
    panel.xaxis.tick_top()
    panel.spines[["left", "right", "bottom"]].set_visible(False)
    title = f"mean rank by {_measure(first)}\n{first.tasks} tasks, Friedman's {_p(first)}"
    panel.set_title(title, fontsize=10, loc="center" if sides == 2 else "right")


def _verdict(rank: Rank) -> str:
    meaning = "the agents differ" if rank.p_value < LEVEL else "no difference is shown"
    return f"Friedman's test: χ² = {rank.statistic:.2f}, {_p(rank)}, so {meaning}."


def _measure(rank: Rank) -> str:
    return rank.metric.replace("_", " ")


def _p(rank: Rank) -> str:
    return "p < 0.001" if rank.p_value < 0.001 else f"p = {rank.p_value:.3f}"


def _by_metric(ranks: Sequence[Rank]) -> list[list[Rank]]:
    return [list(group) for _, group in groupby(ranks, attrgetter("metric"))]


def _rows(rank: Rank) -> Iterator[dict[str, Any]]:
    """One for each other agent."""
    own: dict[str, Any] = rank.to_dict() | {"conditions": " ".join(rank.conditions)}
    for gap in own.pop("versus"):
        versus = {"versus": gap["agent"], "difference": gap["difference"]}
        yield own | versus | {"versus_p_value": gap["p_value"], "significant": gap["significant"]}
