"""The chart of a sweep: lines for one key, and heat maps for two or more."""

from collections.abc import Sequence
from typing import Any, Final

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import Normalize
from matplotlib.figure import Figure

from mass.errors import MazeError
from mass.experiments.metrics import DIRECTIONS, range_of
from mass.experiments.results import Result
from mass.show.charts.common import add_legend, grid_of, shortened, styles_of, tidy, wrapped
from mass.show.tables.by_metric import Point, keys_of, points_of
from mass.show.tables.cells import mean_of
from mass.utils.iterables import grouped
from mass.utils.settings import value_text

_MOST_PANELS: Final = 24
_MOST_FIGURES: Final = 100  # written in the cells of one heat map
_LUMINANCE: Final = (0.3, 0.59, 0.11)  # of red, green and blue


def sweep_chart(
    results: Sequence[Result], metric: str, width: float | None = None
) -> Figure | None:
    points = [each for each in points_of(results) if getattr(each.result, metric)]
    if not (keys := keys_of(points)):
        return None
    has_lines = len(keys) == 1
    if has_lines:
        groups: dict[tuple[str, ...], list[Point]] = grouped(points, lambda point: (point.task,))
    else:
        groups = grouped((point for point in points if point.values), _heat_map_title)
    if len(groups) > _MOST_PANELS:
        raise MazeError(f"a sweep's chart holds up to {_MOST_PANELS} panels, not {len(groups)}")
    figure, panels = grid_of(len(groups), 3, (3.8, 3.2), width)
    label = _measure_label(points, metric, with_marks=not has_lines)
    styles = styles_of((p.agent for p in points), {p.agent for p in points if p.result.shortfall})
    for panel, (title, group) in zip(panels, groups.items(), strict=True):
        lines = (shortened(line, 40) for line in title)
        panel.set_title("\n".join(lines), fontsize=10, parse_math=False)
        if has_lines:
            _draw_lines(tidy(panel), group, keys[0], metric, styles)
        else:
            on_task = [getattr(p.result, metric).mean for p in points if p.task == group[0].task]
            _draw_heat_map(panel, group, metric, Normalize(min(on_task), max(on_task)))
    if has_lines:
        figure.supylabel(f"{label}\n± sd, within its range", fontsize=10, multialignment="center")
        add_legend(figure)
    else:
        figure.suptitle(wrapped(f"{label}; lighter is better", figure), fontsize=10)
    return figure


def _heat_map_title(point: Point) -> tuple[str, ...]:
    """Two keys are its axes, and each value of any others has a heat map of its own."""
    further = dict(list(point.values.items())[2:])
    return point.task, point.agent.adding(further)


def _measure_label(points: Sequence[Point], metric: str, with_marks: bool) -> str:
    means = [mean_of(each.result, metric) for each in points]
    remarks = []
    if any(each.sampled for each in means):
        remarks.append("≈ sampled" if with_marks else "some sampled")
    if any(each.capped for each in means):
        remarks.append("† capped" if with_marks else "some capped")
    if metric == "correctness" and any(each.result.has_falls for each in points):
        remarks.append("some fell")
    return f"mean {metric.replace('_', ' ')}" + (f" ({', '.join(remarks)})" if remarks else "")


def _draw_lines(panel: Axes, points: Sequence[Point], key: str, metric: str, styles: Any) -> None:
    ticks = _ticks(points, key)
    for agent in dict.fromkeys(each.agent for each in points):
        own = {_tick(p, key): _error_bar(p.result, metric) for p in points if p.agent == agent}
        if own.keys() == {""}:  # It has no such setting.
            panel.axhline(own[""][0], **styles[agent])
            continue
        places = [place for place, tick in enumerate(ticks) if tick in own]
        means, *bars = zip(*(own[ticks[place]] for place in places), strict=True)
        panel.errorbar(places, means, bars, marker="o", markersize=4, capsize=2, **styles[agent])
    _label(panel.xaxis, key, ticks)
    panel.margins(x=0.1)


def _error_bar(result: Result, metric: str) -> tuple[float, float, float]:
    """The mean, and the bar's length below and above it: an sd, or up to the measure's limit."""
    spread = getattr(result, metric)
    least, most = range_of(metric, result)
    below, above = np.clip([spread.mean - least, most - spread.mean], 0, spread.sd or 0)
    return spread.mean, below, above


def _draw_heat_map(panel: Axes, points: Sequence[Point], metric: str, scale: Normalize) -> None:
    across, *further = keys_of(points)
    down = further[0] if further else ""
    columns, rows = _ticks(points, across), _ticks(points, down) or [""]
    places = [(rows.index(_tick(p, down)), columns.index(_tick(p, across))) for p in points]
    means = np.full((len(rows), len(columns)), np.nan)
    for place, point in zip(places, points, strict=True):
        means[place] = getattr(point.result, metric).mean
    colours = "viridis" if DIRECTIONS[metric] > 0 else "viridis_r"
    mesh = panel.imshow(means, cmap=colours, norm=scale, origin="lower", aspect="auto")
    panel.figure.colorbar(mesh, ax=panel)
    written = zip(places, points, strict=True) if means.size <= _MOST_FIGURES else ()
    for (row, column), point in written:
        mean = means[row, column]
        is_dark = np.dot(np.asarray(mesh.to_rgba(mean))[:3], _LUMINANCE) < 0.5
        style = ".3g" if abs(mean) < 1000 else ".0f"
        text = mean_of(point.result, metric).marks + format(mean, style)
        colour = "white" if is_dark else "black"
        panel.text(column, row, text, ha="center", va="center", fontsize=8, color=colour)
    _label(panel.xaxis, across, columns)
    _label(panel.yaxis, down, rows if down else [])


def _tick(point: Point, key: str) -> str:
    return value_text(point.values[key]) if key in point.values else ""


def _ticks(points: Sequence[Point], key: str) -> list[str]:
    """The values of a key, in order if they are numbers."""
    values = [each.values[key] for each in points if key in each.values]
    if all(isinstance(value, int | float) for value in values):
        values.sort()
    return list(dict.fromkeys(map(value_text, values)))


def _label(axis: Any, key: str, ticks: Sequence[str]) -> None:
    axis.set_ticks(range(len(ticks)), [shortened(each, 12) for each in ticks], parse_math=False)
    axis.set_label_text(shortened(key), parse_math=False)
