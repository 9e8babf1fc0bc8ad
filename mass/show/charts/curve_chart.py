"""Panels of curves: lines in bands or, for many agents, heat maps with a row for each."""

from collections.abc import Callable, Iterator, Sequence
from typing import Final, NamedTuple

import numpy as np
from matplotlib.axes import Axes

from mass.experiments.metrics import DIRECTIONS
from mass.experiments.results import Result
from mass.show.charts import rows
from mass.show.charts.common import (
    MOST_LINES,
    Choices,
    Styles,
    add_legend,
    grid_of,
    lowest,
    marker_of,
    tidy,
)
from mass.show.charts.curves import Curve, points_for
from mass.show.charts.data import DataFigure, Series, identity_of
from mass.show.charts.lettering import axis_label, make_room, set_title
from mass.show.charts.notes import describe_runs, mark_notes, marked, marks_of, no_room
from mass.show.charts.ticks import set_scale
from mass.show.charts.yardsticks import Yardstick
from mass.utils.iterables import grouped

_MOST_PANELS: Final = 48
_PANEL: Final = 3, 2.7  # inches
_MARKERS_ON_A_CURVE: Final = 4


class Plan(NamedTuple):
    """What one panel shows."""

    title: Sequence[str]  # its lines
    results: list[Result]
    measure: str  # as the CSV names it
    label: str  # of the measure
    curve_of: Callable[[list[Result], int], Curve]  # from one agent's results, with so many points
    pool: str | None = None  # the name of its group of tasks, if it has several
    yardsticks: Sequence[tuple[Yardstick, float]] = ()
    log_x: bool = False
    log_y: bool = False
    from_zero: bool = False


class Along(NamedTuple):
    """What the curves are drawn against."""

    column: str
    one: str
    label: str


def curve_chart(
    plans: Sequence[Plan],
    along: Along,
    styles: Styles,
    choices: Choices,
    notes: Sequence[str],
    most_columns: int = 4,
) -> DataFigure:
    by_agent = [grouped(plan.results, lambda result: result.agent) for plan in plans]
    points = points_for(sum(map(len, by_agent)))
    curves = [
        {agent: plan.curve_of(own, points) for agent, own in agents.items()}
        for plan, agents in zip(plans, by_agent, strict=True)
    ]
    drawn = [result for plan in plans for result in plan.results]
    agents = list(dict.fromkeys(result.agent for result in drawn))
    marks = [{mark for each in own.values() for mark in each.present_marks} for own in curves]
    for plan, own_marks in zip(plans, marks, strict=True):  # Older curves did not keep them all.
        own_marks.update(marks_of(plan.results, plan.measure) if plan.measure in DIRECTIONS else ())
    labels = [marked(plan.label, own) for plan, own in zip(plans, marks, strict=True)]
    shared_label = ""
    row_of: dict[str, int] = {}
    inches = None
    if has_rows := len(agents) > MOST_LINES:
        row_of = {agent: row for row, agent in enumerate(agents[: rows.MOST_ROWS])}
        name, names = rows.row_names(list(row_of), {r.agent for r in drawn if r.shortfall})
        count = min(len(plans), _MOST_PANELS, rows.most_panels(len(agents)))
        figure, panels, inches = rows.row_grid(count, names, choices.width, name)
        for panel, plan, own, label in zip(panels, plans, curves, labels, strict=False):
            _draw_rows(panel, plan, {row_of[a]: own[a] for a in own if a in row_of}, choices, label)
        key = "A row's colour is the mean of the agent's runs, and lighter is better."
    else:
        figure, panels = grid_of(min(len(plans), _MOST_PANELS), most_columns, _PANEL, choices.width)
        if len({plan.label for plan in plans}) == 1:
            shared_label = marked(plans[0].label, set().union(*marks))
        for panel, plan, own, label in zip(panels, plans, curves, labels, strict=False):
            _draw_lines(figure, tidy(panel), plan, own, styles, choices)
            panel.set_ylabel("" if shared_label else axis_label(label, 28), fontsize=9)
        key = "A line is the mean of the runs, and its band their 10th to 90th percentile."
        add_legend(figure)
    for panel in lowest(panels):
        panel.set_xlabel(along.label)
    for number, plan in enumerate(plans):
        panel = panels[number] if number < len(panels) else None  # type: ignore[assignment]
        if panel:
            set_title(panel, *plan.title, inches=inches)
        for agent, curve in curves[number].items():
            has_place = not has_rows or agent in row_of
            own_results = by_agent[number][agent]
            place = panel if has_place else None
            figure.series.append(_series(plan, own_results, curve, along, place, row_of.get(agent)))
    every = [curve for own in curves for curve in own.values()]
    describe_runs(
        figure,
        drawn,
        key,
        *notes,
        *_yardstick_notes(plans, has_rows),
        *mark_notes(set().union(*marks)),
        *_unseen(every, choices),
        *no_room(len(panels), len(plans), "panels"),
        *no_room(rows.MOST_ROWS, len(agents), "agents"),
    )
    make_room(figure, shared_label)
    return figure


def _yardstick_notes(plans: Sequence[Plan], has_rows: bool) -> Iterator[str]:
    """A heat map has no lines, and only the first yardstick is in its title."""
    for plan in plans:
        shown = plan.yardsticks[:1] if has_rows else plan.yardsticks
        yield from (yardstick.note for yardstick, _ in shown if yardstick.note)


def _unseen(curves: Sequence[Curve], choices: Choices) -> Iterator[str]:
    if thinned := [len(each.along) for each in curves if each.is_thinned]:
        yield f"Long curves are thinned to {max(thinned):,} points or fewer."
    loses_x = choices.x_scale == "log" and any(each.along[0] <= 0 for each in curves)
    if loses_x or (choices.y_scale == "log" and any(each.mean.min() <= 0 for each in curves)):
        yield "A log scale cannot show the points at or below 0."


def _series(
    plan: Plan,
    results: Sequence[Result],
    curve: Curve,
    along: Along,
    panel: Axes | None,
    row: int | None,
) -> Series:
    identity = identity_of(results, plan.pool)
    columns = {
        "task": identity["task"],
        "agent": identity["agent"],
        "measure": plan.measure,
        along.column: curve.along,
        "mean": curve.mean,
        "percentile_10": curve.low,
        "percentile_90": curve.high,
        "runs": curve.runs,
        **curve.marks,
        **identity,
    }
    readout = {
        along.column: along.one,
        "mean": " ".join(plan.label.split()),
        "percentile_10": "10th percentile",
        "percentile_90": "90th percentile",
    }
    y = "mean" if row is None else [row] * len(curve.along)
    where = ", ".join(plan.title)
    shape = "line" if row is None else "rows"
    return Series(results[0].agent, where, columns, readout, panel, along.column, y, shape)  # type: ignore[arg-type]


def _draw_rows(
    panel: Axes, plan: Plan, curves: dict[int, Curve], choices: Choices, label: str
) -> None:
    if not curves:
        return
    rows.draw_strips(
        panel,
        {row: (curve.along, curve.mean) for row, curve in curves.items()},
        (choices.x_scale, plan.log_x),
        rows.colour_map(DIRECTIONS.get(plan.measure, -1) > 0),
        " ".join(label.split()),
        choices.y_scale == "log" if choices.y_scale else plan.log_y,
    )


def _draw_lines(
    figure: DataFigure,
    panel: Axes,
    plan: Plan,
    curves: dict[str, Curve],
    styles: Styles,
    choices: Choices,
) -> None:
    for agent, curve in curves.items():
        style = styles[agent]
        colour = style["color"]
        band = panel.fill_between(
            curve.along, curve.low, curve.high, color=colour, alpha=0.18, lw=0
        )
        # Its own markers are for the legend. Those on the curve are placed once there are scales.
        marker = marker_of(agent, styles)
        [line] = panel.plot(curve.along, curve.mean, marker=marker, ms=4, markevery=[], **style)
        figure.own(agent, colour, band, line)
    for yardstick, level in plan.yardsticks:
        panel.axhline(level, **yardstick.style)
    set_scale(panel, "x", choices.x_scale, plan.log_x)
    set_scale(panel, "y", choices.y_scale, plan.log_y)
    if plan.from_zero and panel.get_yscale() == "linear":
        panel.set_ylim(bottom=0)
    for turn, (agent, curve) in enumerate(curves.items()):
        colour = styles[agent]["color"]
        x, y = _marker_places(panel, curve, (turn + 0.5) / len(curves))
        # A curve of one point has no other place, so its marker is hollow and of its own size.
        size, face = (4, colour) if len(curve.along) > 1 else (5 + 2.5 * turn, "none")
        markers = panel.scatter(
            x, y, size**2, marker=marker_of(agent, styles), facecolors=face, edgecolors=colour
        )
        markers.set_zorder(3)
        figure.own(agent, colour, markers)


def _marker_places(panel: Axes, curve: Curve, offset: float) -> tuple[np.ndarray, np.ndarray]:
    """Evenly across, between its points if need be, so that curves that coincide all show."""
    across, up = panel.xaxis.get_transform(), panel.yaxis.get_transform()
    is_shown = np.ones(len(curve.along), bool)
    for scale, values in ((panel.get_xscale(), curve.along), (panel.get_yscale(), curve.mean)):
        is_shown &= (values > 0) | (scale != "log")
    if is_shown.sum() < 2:
        return curve.along[is_shown], curve.mean[is_shown]
    x, y = across.transform(curve.along[is_shown]), up.transform(curve.mean[is_shown])
    places = x[0] + (x[-1] - x[0]) * (np.arange(_MARKERS_ON_A_CURVE) + offset) / _MARKERS_ON_A_CURVE
    return across.inverted().transform(places), up.inverted().transform(np.interp(places, x, y))
