"""Each agent's results against the measures of the mazes."""

from collections.abc import Sequence
from typing import Final

import numpy as np
from matplotlib.axes import Axes

from mass.defaults import MAZE_TYPES
from mass.errors import MazeError
from mass.experiments.explanation import Correlation
from mass.experiments.metrics import IN_STEPS
from mass.measures.predictors import PREDICTORS
from mass.show.charts.common import LINE_COLOURS, agent_label, columns_within, grid_of, tidy
from mass.show.charts.data import DataFigure, Series
from mass.show.charts.lettering import add_footnote, make_room, set_title
from mass.show.charts.notes import (
    FOOD,
    OPTIMUM,
    TYPES,
    describe_findings,
    finding_columns,
    measure_words,
)
from mass.show.charts.ticks import label_numbers, set_scale
from mass.show.tables.explanations import by_agent, verdicts
from mass.show.wording.conditions import tasks_sentence
from mass.show.wording.phrases import listed

_ACROSS: Final = 4
_PANEL: Final = 2.5, 2.3  # inches
_AGENTS_WITH_A_ROW: Final = 10  # Beyond so many, each has one panel.
_MOST_PANELS: Final = 48
_ON_A_LOG_SCALE: Final = ("psi", "memory_gap")
_UNCLEAR: Final = "#7a7a7a"
# For the measures whose names do not explain them.
_MEANINGS: Final = {
    "density": "Density is the share of a maze that is obstacles.",
    "aliasing_type": TYPES,
    "aliasing_number": "Aliasing cells are those that look like another.",
    "max_valency": "Highest valency is the most cells that look alike.",
    "longest_chain": "A chain is a run of adjacent cells that each look like another.",
    "communicating_cells": "Communicating cells look alike, and can be entered from one cell.",
    "phi_star_over_phi": "φ is the mean length of the shortest routes to food.",
    "psi": "ψ is a memoryless Q-learner's steps over those of the shortest routes.",
    "memory_gap": "The memory gap is the steps of the best memoryless policy found, over φ*.",
    "memory_bits": "Bits are those of the memory that an optimal policy needs.",
    "window_to_be_optimal": "The window is the latest observations that an optimal policy needs.",
}


def scatter_plots(found: Sequence[Correlation], width: float | None = None) -> DataFigure:
    """A panel for each of an agent's strongest measures, or for all if it is the only agent."""
    if not (groups := by_agent(each for each in found if each.correlation is not None)):
        raise MazeError(f"there is nothing to draw; {verdicts(found)[0]}")
    most = None
    if len(groups) > 1:
        most = columns_within(width, _PANEL[0], _ACROSS) if len(groups) <= _AGENTS_WITH_A_ROW else 1
    shown = [each for own in groups[:_MOST_PANELS] for each in own[:most]]
    figure, panels = grid_of(len(shown), _ACROSS, _PANEL, width)
    for panel, each in zip(panels, shown, strict=True):
        figure.series.append(_draw_points(panel, each))
    add_footnote(figure, [tasks_sentence((p.task for e in shown for p in e.points), "maze")])
    notes = ["A point is a maze, and ρ the rank correlation. Grey: it is not clear (significant)."]
    if any(each.holds for each in shown):
        notes.append("Holds: it is clear also once size and distance are allowed for.")
    if len(shown) < sum(map(len, groups)):
        notes.append("Only each agent's strongest measures are drawn.")
    if len(groups) > _MOST_PANELS:
        notes.append(f"These are the first {_MOST_PANELS} agents of {len(groups):,}.")
    if any(each.bounded_tasks for each in shown):
        notes.append("Where φ* has only bounds, the lower is used.")
    drawn = {(own[0].condition, own[0].agent) for own in groups}
    if lacking := dict.fromkeys(e.agent for e in found if (e.condition, e.agent) not in drawn):
        notes.append(f"Left out, where no correlation can be had: {listed(lacking, 8)}.")
    if shown[0].metric in IN_STEPS:
        notes += [FOOD, OPTIMUM]
    notes += dict.fromkeys(_MEANINGS[each.measure] for each in shown if each.measure in _MEANINGS)
    describe_findings(figure, shown, *notes)
    make_room(figure, f"mean {measure_words(shown[0].metric)}")
    return figure


def _draw_points(panel: Axes, each: Correlation) -> Series:
    measures, results = np.transpose([(point.measure, point.result) for point in each.points])
    is_endless = np.isinf(measures)
    beyond = measures[~is_endless].max() + 1
    colour = LINE_COLOURS[0] if each.clear else _UNCLEAR
    places = np.where(is_endless, beyond, measures)
    tidy(panel).scatter(places, results, 14, colour, alpha=0.45, lw=0)
    label = PREDICTORS[each.measure].label
    panel.set_xlabel(label)
    if each.measure == "aliasing_type":
        codes = range(int(measures.min()), int(measures.max()) + 1)
        panel.set_xticks(codes, [MAZE_TYPES[code] for code in codes], fontsize=8)
    elif is_endless.any():
        ticks = range(1, int(beyond))
        panel.set_xticks([*ticks, beyond], [*map(str, ticks), "none"])
    elif each.measure in _ON_A_LOG_SCALE:
        set_scale(panel, "x", None, prefers_log=True)
    else:
        label_numbers(panel.xaxis, whole=not (measures % 1).any())
    set_scale(panel, "y", None, prefers_log=each.metric in IN_STEPS)
    verdict = ", holds" if each.holds else ", clear" if each.clear else ""
    name = ("§" if each.shortfall else "") + agent_label(each.agent)
    set_title(panel, name, each.condition, f"ρ = {each.correlation:.2f}{verdict}", fontsize=9)
    by_name = {maze.task: maze for maze in each.every_maze}
    mazes = [by_name[point.task] for point in each.points]
    is_type = each.measure == "aliasing_type"
    columns = {"task": [point.task for point in each.points]} | finding_columns(
        each,
        mean=results,
        maze_measure=each.measure,
        maze_value=[MAZE_TYPES[int(code)] for code in measures] if is_type else measures,
        sampled=[maze.sampled for maze in mazes],
        capped=[maze.capped for maze in mazes],
        bounded=[maze.bounded for maze in mazes],
    )
    readout = {"maze_value": label, "mean": f"mean {measure_words(each.metric)}"}
    return Series(each.agent, "", columns, readout, panel, places.tolist(), "mean", "points")
