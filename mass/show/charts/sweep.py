"""The chart of a sweep: lines for one key, and heat maps for more keys or many tasks."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any, Final

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import Normalize

from mass.experiments.metrics import DIRECTIONS, IN_STEPS, chosen_metric, range_of
from mass.experiments.results import Result
from mass.show.charts import rows
from mass.show.charts.common import (
    AS_USUAL,
    MOST_LINES,
    Choices,
    Styles,
    add_legend,
    agent_label,
    grid_of,
    inches_across,
    marker_of,
    shortened,
    styles_of,
    tidy,
)
from mass.show.charts.data import DataFigure, Series, Shape, as_columns, identity_of
from mass.show.charts.lettering import axis_label, make_room, set_title, title_of
from mass.show.charts.notes import (
    FOOD,
    MARKS,
    describe_runs,
    left_out,
    mark_notes,
    marked,
    marks_of,
    measure_words,
    no_room,
)
from mass.show.charts.ticks import label_numbers, label_places, set_scale
from mass.show.charts.yardsticks import Yardstick, optimum_text, yardsticks
from mass.show.tables.by_metric import Point, keys_of, points_of
from mass.show.tables.cells import mean_of
from mass.utils.iterables import grouped
from mass.utils.settings import value_text

_MOST_PANELS: Final = 24
_PANEL: Final = 3.8, 3.2  # inches
_LEAST_CELL: Final = 0.36, 0.14  # inches, for its figure to be written in it
_DODGE: Final = 0.2  # of the gap between ticks, over which the agents' points are spread
_LUMINANCE: Final = (0.3, 0.59, 0.11)  # of red, green and blue
_NOT_SET: Final = "not varied"

Place = tuple[int, int]  # a row and a column


def sweep_chart(
    results: Sequence[Result], styles: Styles, choices: Choices = AS_USUAL
) -> DataFigure | None:
    metric = chosen_metric(results, choices.metric)
    points = [each for each in points_of(results) if getattr(each.result, metric)]
    if not (keys := keys_of(points)):
        return None
    drawn = [each.result for each in points]
    marks = marks_of(drawn, metric)
    label = marked(f"mean {measure_words(metric)}", marks)
    by_task = grouped(points, lambda point: point.task)
    by_map = grouped(points, lambda point: (point.task, _with_further_keys(point)))
    agents = {each.agent for each in points}
    has_lines = len(keys) == 1 and len(by_task) <= _MOST_PANELS and len(agents) <= MOST_LINES
    if has_lines:
        figure = _line_chart(list(by_task.values()), metric, _styles(points, styles), choices.width)
        notes = ["A bar is a standard deviation each way, within the measure's range."]
    else:
        if len(keys) > 1 and len(by_map) <= _MOST_PANELS:
            figure = _heat_maps(list(by_map.values()), metric, choices.width)
            notes = []
        else:
            figure, notes = _long_heat_map(points, metric, choices.width)
        figure.suptitle(axis_label(label, int(11 * figure.get_figwidth())), fontsize=10)
        notes.append("Lighter is better.")
        notes += ["In a cell, ≈ is sampled and † is capped."] if marks else []
    levels = (each for result in drawn for each, _ in yardsticks(result, metric))
    describe_runs(
        figure,
        drawn,
        *notes,
        *([FOOD] if metric in IN_STEPS else []),
        *(each.note for each in levels if each.note and (has_lines or "φ*" in each.label)),
        *mark_notes(marks),
        *left_out(results, drawn, f"with no “{measure_words(metric)}”"),
    )
    make_room(figure, label if has_lines else "")
    return figure


def _styles(points: Sequence[Point], of_settings: Styles) -> Styles:
    """An agent has the colour that its first setting has in other charts, unless two clash."""
    firsts = {agent: own[0].result for agent, own in grouped(points, lambda p: p.agent).items()}
    styles = styles_of(firsts, {each.agent for each in points if each.result.shortfall})
    usual = [of_settings[result.agent] for result in firsts.values()]
    if len({style["color"] for style in usual}) < len(usual):
        return styles
    pairs = zip(styles.items(), usual, strict=True)
    return {agent: style | {"label": own["label"]} for (agent, own), style in pairs}


def _with_further_keys(point: Point) -> str:
    """Its agent, with the values of the keys that are on no axis."""
    return point.agent.adding(dict(list(point.values.items())[2:]))


def _title(points: Sequence[Point], metric: str) -> Iterator[str]:
    """With the optimum and the conditions, where the sweep leaves them as they are."""
    first = points[0].result
    has_one_optimum = len({optimum_text(each.result) for each in points}) == 1
    optimum = optimum_text(first) if has_one_optimum and metric == "correctness" else ""
    fixed = {
        key: value
        for key, value in first.conditions.items()
        if all(each.result.conditions.get(key) == value for each in points)
    }
    return title_of(points[0].task, fixed, optimum)


def _series(
    points: Sequence[Point],
    metric: str,
    panel: Axes | None = None,
    x: Sequence[float] = (),
    y: str | Sequence[float] = "mean",
    shape: Shape = "line",
) -> Series:
    def record(result: Result) -> dict[str, Any]:
        spread, marks = getattr(result, metric), marks_of([result], metric)
        return {
            "task": result.task,
            "agent": result.agent,
            "measure": metric,
            "mean": spread.mean,
            "sd": spread.sd,
            "runs": len(result.values(metric)),
            **{mark: mark in marks for mark in MARKS},
            **identity_of([result]),
        }

    columns = as_columns([record(each.result) for each in points])
    readout = {"mean": f"mean {measure_words(metric)}", "sd": "standard deviation"}
    return Series(points[0].agent, "", columns, readout, panel, x, y, shape)


def _line_chart(
    groups: Sequence[Sequence[Point]], metric: str, styles: Styles, width: float | None
) -> DataFigure:
    [key] = keys_of([point for group in groups for point in group])
    figure, panels = grid_of(len(groups), 3, _PANEL, width)
    for panel, group in zip(panels, groups, strict=True):
        ticks = [each for each in _ticks(group, key) if each != _NOT_SET]
        by_agent = grouped(group, lambda point: point.agent)
        for turn, own in enumerate(by_agent.values()):
            shift = _DODGE * ((turn + 0.5) / len(by_agent) - 0.5)
            _draw_line(figure, panel, own, key, ticks, shift, metric, styles)
        _draw_yardsticks(panel, group, key, ticks, metric)
        set_title(tidy(panel), *_title(group, metric))
        _label(panel.xaxis, key, ticks, inches_across(panel) - 0.7)
        set_scale(panel, "y", None, prefers_log=metric in IN_STEPS)
        panel.set_xlim(-0.5, max(1, len(ticks)) - 0.5)
    add_legend(figure)
    return figure


def _draw_line(
    figure: DataFigure,
    panel: Axes,
    points: Sequence[Point],
    key: str,
    ticks: Sequence[str],
    shift: float,
    metric: str,
    styles: Styles,
) -> None:
    """One agent's. It is shifted sideways, so that lines that coincide all show."""
    agent = points[0].agent
    style: dict[str, Any] = styles[agent] | {"marker": marker_of(agent, styles), "markersize": 4}
    if swept := [each for each in points if key in each.values]:
        swept.sort(key=lambda each: ticks.index(_tick(each, key)))
        places = [ticks.index(_tick(each, key)) + shift for each in swept]
        means, *bars = zip(*(_error_bar(each.result, metric) for each in swept), strict=True)
        artists = panel.errorbar(places, means, bars, capsize=2, **style).get_children()
        figure.series.append(_series(swept, metric, panel, places))
    else:  # It has no such setting, so it has one level all the way across.
        ends = [-0.5, (max(1, len(ticks)) - 1) / 2 + shift, max(1, len(ticks)) - 0.5]
        mean = getattr(points[0].result, metric).mean
        artists = [*panel.plot(ends, [mean] * 3, markevery=[1], **style)]
        figure.series.append(_series(points[:1], metric, panel, ends[1:2], shape="level"))
    figure.own(agent, style["color"], *artists)


def _draw_yardsticks(
    panel: Axes, points: Sequence[Point], key: str, ticks: Sequence[str], metric: str
) -> None:
    """A line across the panel, or a stretch at each tick if the sweep changes the task."""
    levels: dict[Yardstick, dict[float, set[str]]] = {}
    for point in points:
        for yardstick, level in yardsticks(point.result, metric):
            levels.setdefault(yardstick, {}).setdefault(level, set()).add(_tick(point, key))
    for yardstick, own in levels.items():
        for level, where in own.items():
            if where >= set(ticks):
                panel.axhline(level, **yardstick.style)
                continue
            places = np.array([place for place, tick in enumerate(ticks) if tick in where])
            panel.hlines([level] * len(places), places - 0.5, places + 0.5, **yardstick.style)


def _error_bar(result: Result, metric: str) -> tuple[float, float, float]:
    """The mean, and the bar's length below and above it: an sd, or up to the measure's limit."""
    spread = getattr(result, metric)
    least, most = range_of(metric, result)
    below, above = np.clip([spread.mean - least, most - spread.mean], 0, spread.sd or 0)
    return spread.mean, below, above


def _scales(points: Sequence[Point], metric: str) -> dict[str, Normalize]:
    """Each task has its own range of colours."""
    on_task = grouped(points, lambda point: point.task)
    means = {task: [getattr(p.result, metric).mean for p in own] for task, own in on_task.items()}
    return {task: Normalize(min(own), max(own)) for task, own in means.items()}


def _heat_maps(groups: Sequence[Sequence[Point]], metric: str, width: float | None) -> DataFigure:
    """Two keys are the axes of each, and each value of any others has a heat map of its own."""
    scales = _scales([point for group in groups for point in group], metric)
    figure, panels = grid_of(len(groups), 3, _PANEL, width)
    for panel, group in zip(panels, groups, strict=True):
        across, down, *_ = *keys_of(group), "", ""
        columns, lines = _ticks(group, across), _ticks(group, down)
        cells = {(lines.index(_tick(p, down)), columns.index(_tick(p, across))): p for p in group}
        means = np.full((len(lines), len(columns)), np.nan)
        for place, point in cells.items():
            means[place] = getattr(point.result, metric).mean
        image = panel.imshow(
            means,
            rows.colour_map(DIRECTIONS[metric] > 0),
            scales[group[0].task],
            origin="lower",
            aspect="auto",
            interpolation="none",
        )
        label_numbers(figure.colorbar(image, ax=panel).ax.yaxis)
        share = inches_across(panel)
        inches = 0.8 * share - 0.9, 0.7 * min(share, _PANEL[1])
        _fill_cells(figure, panel, cells, metric, inches)
        set_title(panel, *_title(group, metric), agent_label(_with_further_keys(group[0])))
        _label(panel.xaxis, across, columns if across else [], inches[0])
        _label(panel.yaxis, down, lines if down else [], inches[1])
    return figure


def _long_heat_map(
    points: Sequence[Point], metric: str, width: float | None
) -> tuple[DataFigure, list[str]]:
    """The first key goes across. There is a row for each task, agent and value of other keys."""
    across = keys_of(points)[0]

    def row_of(point: Point) -> tuple[str, str]:
        others = {key: value for key, value in point.values.items() if key != across}
        return point.task, point.agent.adding(others)

    by_row = grouped(points, row_of)
    shown = list(by_row.values())[: rows.MOST_ROWS]
    short = {row_of(each)[1] for each in points if each.result.shortfall}
    heading, agents = rows.row_names([row_of(own[0])[1] for own in shown], short)
    tasks = (", ".join(_title(own, metric)) for own in shown)
    names = [f"{task}: {agent}" for task, agent in zip(tasks, agents, strict=True)]
    figure, [panel], inches = rows.row_grid(1, names, width, heading)
    columns = _ticks(points, across)
    cells = {(n, columns.index(_tick(p, across))): p for n, own in enumerate(shown) for p in own}
    scales = _scales(points, metric)
    shades = np.full((len(shown), len(columns)), np.nan)
    for place, point in cells.items():
        shades[place] = scales[point.task](getattr(point.result, metric).mean)
    colours = rows.colour_map(DIRECTIONS[metric] > 0)
    image = panel.imshow(shades, colours, Normalize(0, 1), aspect="auto", interpolation="none")
    rows.add_colour_bar(panel, image, "on its task").set_ticks([0, 1], labels=["least", "most"])
    _fill_cells(figure, panel, cells, metric, (inches - 1, figure.get_figheight()))
    _label(panel.xaxis, across, columns, inches - 1)
    panel.tick_params(top=True, labeltop=True)
    figure.series += (_series(own, metric) for own in list(by_row.values())[rows.MOST_ROWS :])
    notes = ["Each task has its own range of colours."]
    return figure, [*notes, *no_room(len(shown), len(by_row), "rows")]


def _fill_cells(
    figure: DataFigure,
    panel: Axes,
    cells: Mapping[Place, Point],
    metric: str,
    inches: tuple[float, float],
) -> None:
    """Keep their data, and write each mean in its cell if there is room."""
    for row, places in grouped(sorted(cells), lambda place: place[0]).items():
        own, across = [cells[place] for place in places], [column for _, column in places]
        figure.series.append(_series(own, metric, panel, across, [row] * len(own), "rows"))
    [image] = panel.images
    shades: Any = image.get_array()
    if (np.divide(inches, shades.shape[::-1]) < _LEAST_CELL).any():
        return
    for (row, column), point in cells.items():
        cell = mean_of(point.result, metric)
        mean = getattr(point.result, metric).mean
        is_dark = np.dot(np.asarray(image.to_rgba(shades[row, column]))[:3], _LUMINANCE) < 0.5
        text = cell.marks + format(mean, ".3g" if abs(mean) < 1000 else ".0f")
        colour = "white" if is_dark else "black"
        panel.text(
            column, row, text, ha="center", va="center", size=7, color=colour, in_layout=False
        )


def _tick(point: Point, key: str) -> str:
    return value_text(point.values[key]) if key in point.values else _NOT_SET


def _ticks(points: Sequence[Point], key: str) -> list[str]:
    """The values of a key, in order if they are numbers. The last is for any point without it."""
    values = [each.values[key] for each in points if key in each.values]
    if all(isinstance(value, int | float) for value in values):
        values.sort()
    unset = [_NOT_SET] if len(values) < len(points) else []
    return list(dict.fromkeys([*map(value_text, values), *unset]))


def _label(axis: Any, key: str, ticks: Sequence[str], inches: float) -> None:
    label_places(axis, [shortened(each, 12) for each in ticks], inches)
    axis.set_label_text(shortened(key), parse_math=False)
