"""Panels with a labelled row for each agent, for when lines would be too many to tell apart."""

from collections.abc import Container, Mapping, Sequence
from math import ceil
from typing import Any, Final

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import LogNorm, Normalize

from mass.experiments.labels import Label
from mass.kernels.arrays import Reals
from mass.show.charts.common import agent_label, broken, shortened
from mass.show.charts.data import DataFigure
from mass.show.charts.lettering import axis_label
from mass.show.charts.ticks import label_numbers, set_scale

MOST_ROWS: Final = 200
_MOST_IN_ALL: Final = 1200  # rows, over all panels
_ROW_INCHES: Final = 0.15  # for each line of a label
_LETTER_INCHES: Final = 0.066
_PANEL_INCHES: Final = 2.9
_CELLS_ACROSS: Final = 300


def row_names(agents: Sequence[str], short: Container[str] = ()) -> tuple[str, list[str]]:
    """The name that all the agents have, if they have one, and what is left of each label."""
    labels = list(map(Label.typed, agents))
    is_one = len({each.name for each in labels}) == 1 and all(each.shown for each in labels)
    texts = (shortened(e.brackets[1:-1], 200) if is_one else agent_label(e) for e in labels)
    marked = [("§" if a in short else "") + text for a, text in zip(agents, texts, strict=True)]
    return shortened(labels[0].name, 40) if is_one else "", marked


def most_panels(rows: int) -> int:
    return max(4, _MOST_IN_ALL // min(rows, MOST_ROWS))


def row_grid(
    count: int, names: Sequence[str], width: float | None, heading: str = ""
) -> tuple[DataFigure, list[Axes], float]:
    """A figure, its panels, and about how wide each is. Row 0 is at the top, named at the left."""
    letters = int(0.4 * width / _LETTER_INCHES) if width else 60
    names = [broken(name, letters) for name in names]
    lines = [name.splitlines() or [""] for name in names]
    margin = 0.4 + _LETTER_INCHES * max(len(line) for own in lines for line in own)
    fitting = max(1, int((width - margin) / (0.8 * _PANEL_INCHES))) if width else 3
    rows = ceil(count / fitting)
    columns = ceil(count / rows)
    width = width or max(7.5, margin + _PANEL_INCHES * columns)
    height = max(1.8, _ROW_INCHES * max(map(len, lines)) * len(names)) + 0.8
    figure = DataFigure(figsize=(width, height * rows), layout="constrained")
    panels = [figure.add_subplot(rows, columns, n + 1) for n in range(count)]
    for number, panel in enumerate(panels):
        panel.set(ylim=(len(names) - 0.5, -0.5), yticks=[])
        if number % columns == 0:
            panel.set_yticks(range(len(names)), names, fontsize=8, parse_math=False)
            panel.set_ylabel(heading, parse_math=False)
    return figure, panels, (width - margin) / columns


def colour_map(more_is_better: bool) -> str:
    """Lighter is better."""
    return "viridis" if more_is_better else "viridis_r"


def draw_strips(
    panel: Axes,
    strips: Mapping[int, tuple[Reals, Reals]],
    x_scale: tuple[str | None, bool],
    colours: str,
    label: str,
    is_log: bool = False,
    is_staircase: bool = False,
) -> None:
    """A heat map of curves, by row. A cell has the nearest value, or the latest if `is_staircase`.

    `x_scale` is as for `set_scale`.
    """
    places = np.concatenate([along for along, _ in strips.values()])
    panel.update_datalim([(places.min(), 0), (places.max(), 0)], updatey=False)
    panel.autoscale(axis="x")
    set_scale(panel, "x", *x_scale)
    scale = panel.xaxis.get_transform()
    ends = scale.transform(panel.get_xlim())
    edges = scale.inverted().transform(np.linspace(ends[0], ends[1], _CELLS_ACROSS + 1))
    middles = scale.transform(edges[:-1]) + (ends[1] - ends[0]) / _CELLS_ACROSS / 2
    overhang = 0.05 * (ends[1] - ends[0])  # as the axis has, beyond a curve's ends
    cells = np.full((max(strips) + 1, _CELLS_ACROSS), np.nan)
    for row, (along, values) in strips.items():
        own = scale.transform(along)
        changes = own[1:] if is_staircase else (own[:-1] + own[1:]) / 2
        is_within = (own[0] - overhang <= middles) & (middles <= own[-1] + overhang)
        cells[row] = np.where(is_within, values[np.searchsorted(changes, middles)], np.nan)
    every = np.concatenate([values for _, values in strips.values()])
    norm = LogNorm if is_log and every.min() > 0 else Normalize
    mesh = panel.pcolormesh(
        edges,
        np.arange(len(cells) + 1) - 0.5,
        cells,
        cmap=colours,
        norm=norm(every.min(), every.max()),
        rasterized=True,
    )
    panel.set_xlim(edges[0], edges[-1])
    label_numbers(add_colour_bar(panel, mesh, label).ax.yaxis)


def add_colour_bar(panel: Axes, shown: Any, label: str) -> Any:
    """At the top of a panel, however tall that is."""
    figure: Any = panel.figure
    place: Any = panel.get_subplotspec()
    inches = figure.get_figheight() / place.get_gridspec().nrows - 0.8
    share = min(1, 3 / inches)
    bar = figure.colorbar(shown, ax=panel, shrink=share, anchor=(0, 1), aspect=24, pad=0.03)
    bar.set_label(axis_label(label, int(13 * share * inches)), fontsize=9)
    return bar
