"""Box plots of every run, by the aliasing type of its maze."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any, Final, NamedTuple

import numpy as np
from matplotlib.axes import Axes
from matplotlib.cbook import boxplot_stats

from mass.experiments.results import Result
from mass.show.charts import rows
from mass.show.charts.common import (
    AS_USUAL,
    LINE_COLOURS,
    MOST_LINES,
    Choices,
    Styles,
    add_legend,
    broken,
    by_aliasing,
    grid_of,
    inches_across,
    tidy,
)
from mass.show.charts.data import DataFigure, Series, as_columns, identity_of
from mass.show.charts.lettering import axis_label, make_room, title_of
from mass.show.charts.notes import (
    FOOD,
    MARKS,
    OPTIMUM,
    TYPES,
    describe_runs,
    left_out,
    mark_notes,
    marked,
    marks_of,
    measure_words,
    no_room,
)
from mass.show.charts.ticks import label_places, set_scale
from mass.show.charts.yardsticks import unit_name, unit_of
from mass.utils.iterables import grouped

_MOST_UPRIGHT: Final = 40  # boxes in a panel. More lie on their sides, each in a labelled row.
_HATCHES: Final = ("", "////", "....")  # for when the colours come round again
_KEY: Final = (
    "A box holds the middle half of the runs at their end, and its bar is their median. Whiskers "
    "reach up to 1.5 boxes further, and dots are the runs beyond."
)


class _Box(NamedTuple):
    """The runs of one agent on the mazes of one type."""

    group: str
    results: list[Result]
    place: float | None  # None if there is no room for it

    def values(self, measure: str) -> list[float]:
        """With steps relative to each maze's optimum."""
        units = (unit_of(each) if measure == "correctness" else 1 for each in self.results)
        pairs = zip(self.results, units, strict=True)
        return [value / unit for each, unit in pairs for value in each.values(measure)]


def box_plots(
    results: Sequence[Result], styles: Styles, choices: Choices = AS_USUAL
) -> DataFigure | None:
    groups = by_aliasing(result for result in results if result.correctness)
    if not groups:
        return None
    mazes = [result for group in groups.values() for result in group]
    agents = list(dict.fromkeys(result.agent for result in mazes))
    labels = {
        "correctness": f"steps to food / {unit_name(mazes)}",
        "convergence": "trials to converge, if it did",
        "rules": measure_words("rules"),
    }
    labels = {key: label for key, label in labels.items() if any(r.values(key) for r in mazes)}
    boxes = [
        _Box(name, own, column + 0.8 * (agents.index(agent) + 0.5) / len(agents) - 0.4)
        for column, (name, group) in enumerate(groups.items())
        for agent, own in grouped(group, lambda result: result.agent).items()
    ]
    is_upright = len(agents) <= MOST_LINES and len(agents) * len(groups) <= _MOST_UPRIGHT
    if is_upright:
        figure, panels = grid_of(len(labels), 4, (3, 3.2), choices.width)
        for panel in panels:
            ticks = ["\n".join(broken(line, 24) for line in title_of(name)) for name in groups]
            label_places(tidy(panel).xaxis, ticks, inches_across(panel) - 0.6)
            panel.set(xlim=(-0.5, len(groups) - 0.5), xlabel="aliasing type")
    else:
        boxes = [b._replace(place=n if n < rows.MOST_ROWS else None) for n, b in enumerate(boxes)]
        figure, panels = _row_panels(boxes[: rows.MOST_ROWS], len(labels), choices.width)
    for panel, (measure, label) in zip(panels, labels.items(), strict=True):
        panel.use_sticky_edges = False
        present = (box for box in boxes if box.values(measure))
        for agent, own in grouped(present, lambda box: box.results[0].agent).items():
            hatch = _HATCHES[agents.index(agent) // len(LINE_COLOURS) % len(_HATCHES)]
            style = styles[agent] | {"hatch": hatch if is_upright else ""}
            thickness = 0.68 / len(agents) if is_upright else 0.7
            _draw(figure, panel, own, measure, label, style, thickness, is_upright)
        axis = "y" if is_upright else "x"
        set_scale(panel, axis, choices.y_scale, prefers_log=measure != "rules")
        text = axis_label(marked(label, marks_of(mazes, measure)), 28)
        getattr(panel, f"{axis}axis").set_label_text(text, fontsize=9)
    if is_upright:
        add_legend(figure)
    has_gaps = any(not box.values(measure) for box in boxes for measure in labels)
    describe_runs(
        figure,
        mazes,
        *(_KEY, FOOD, OPTIMUM, TYPES),
        *(["Where a box is missing, no run has that measure."] if has_gaps else []),
        *mark_notes(marks_of(mazes, "correctness")),
        *left_out(results, mazes, "with no aliasing type"),
        *no_room(rows.MOST_ROWS, len(boxes), "rows"),
    )
    make_room(figure)
    return figure


def _row_panels(
    boxes: Sequence[_Box], count: int, width: float | None
) -> tuple[DataFigure, list[Axes]]:
    agents = [box.results[0].agent for box in boxes]
    short = {each.agent for box in boxes for each in box.results if each.shortfall}
    heading, names = rows.row_names(agents, short)
    names = [f"{', '.join(title_of(b.group))}: {n}" for b, n in zip(boxes, names, strict=True)]
    figure, panels, _ = rows.row_grid(count, names, width, heading)
    for panel in panels:
        tidy(panel).grid(axis="x", color="#e8e8e8")
        panel.grid(False, axis="y")
        for row in range(0, len(boxes), 2):  # Stripes lead the eye from a name to its boxes.
            panel.axhspan(row - 0.5, row + 0.5, color="#f4f4f4", linewidth=0, zorder=0)
    return figure, panels


def _draw(
    figure: DataFigure,
    panel: Axes,
    boxes: Sequence[_Box],
    measure: str,
    label: str,
    style: dict[str, Any],
    thickness: float,
    is_upright: bool,
) -> None:
    """One agent's boxes."""
    agent = boxes[0].results[0].agent
    readout = {"median": f"median {label}"}
    readout |= {"lower_quartile": "lower quartile", "upper_quartile": "upper quartile"}
    if unplaced := [_record(box, measure) for box in boxes if box.place is None]:
        figure.series.append(Series(agent, "", as_columns(unplaced)))
    if not (places := [box.place for box in boxes if box.place is not None]):
        return
    boxes = boxes[: len(places)]
    columns = as_columns([_record(box, measure) for box in boxes])
    series = Series(agent, "", columns, readout, panel, places, "median", "columns")
    if not is_upright:
        series = replace(series, x="median", y=places, shape="rows")
    figure.series.append(series)

    stats = as_columns([boxplot_stats(box.values(measure))[0] for box in boxes])
    colour = style["color"]
    bar: Any = panel.bar if is_upright else panel.barh
    along, across = (panel.vlines, panel.hlines) if is_upright else (panel.hlines, panel.vlines)
    lengths = [upper - lower for lower, upper in zip(stats["q1"], stats["q3"], strict=True)]
    look = {"facecolor": (colour, 0.35), "edgecolor": colour, "linewidth": 0}
    bodies = bar(
        places, lengths, thickness, stats["q1"], hatch=style["hatch"], label=style["label"], **look
    )
    whiskers = along(places * 2, stats["whislo"] + stats["q3"], stats["q1"] + stats["whishi"])
    medians = across(
        stats["med"], np.subtract(places, thickness / 2), np.add(places, thickness / 2)
    )
    whiskers.set(color=colour, linewidth=1)
    medians.set(color=colour, linewidth=2.5)
    outliers = [(p, value) for p, own in zip(places, stats["fliers"], strict=True) for value in own]
    x, y = ([each[side] for each in outliers] for side in ((0, 1) if is_upright else (1, 0)))
    dots = panel.plot(x, y, "o", markersize=2.5, color=colour, markerfacecolor="none")
    figure.own(agent, colour, *bodies, whiskers, medians, *dots)


def _record(box: _Box, measure: str) -> dict[str, Any]:
    values = box.values(measure)
    [stats] = boxplot_stats(values)
    marks = marks_of(box.results, measure)
    identity = identity_of(box.results, box.group)
    return {
        "task": identity["task"],
        "agent": identity["agent"],
        "measure": "correctness_over_phi_star" if measure == "correctness" else measure,
        "least": min(values),
        "lower_quartile": stats["q1"],
        "median": stats["med"],
        "upper_quartile": stats["q3"],
        "most": max(values),
        "runs": len(values),
        **{mark: mark in marks for mark in MARKS},
        **identity,
    }
