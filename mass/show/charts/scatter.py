"""Each agent's results against the measures of the mazes."""

from collections.abc import Sequence
from typing import Final

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from mass.defaults import MAZE_TYPES
from mass.errors import MazeError
from mass.experiments.explanation import Correlation
from mass.experiments.metrics import IN_STEPS
from mass.experiments.results import shortfalls
from mass.measures.predictors import PREDICTORS
from mass.show.charts.common import (
    LINE_COLOURS,
    add_footnote,
    agent_label,
    columns_within,
    grid_of,
    make_room,
    tidy,
    use_log_scale,
)
from mass.show.tables.comparisons import measure_name, rough_values, shared_conditions
from mass.show.tables.explanations import by_agent, verdicts
from mass.utils.escaping import printable

_ACROSS: Final = 4
_PANEL: Final = 2.5, 2.3  # inches
_AGENTS_WITH_A_ROW: Final = 10  # Beyond so many, each has one panel.
_MOST_PANELS: Final = 48
_ON_A_LOG_SCALE: Final = ("psi", "memory_gap")
_UNCLEAR: Final = "#7a7a7a"


def scatter_plots(found: Sequence[Correlation], width: float | None = None) -> Figure:
    """A panel for each of an agent's strongest measures, or for all if it is the only agent."""
    if not (groups := by_agent(each for each in found if each.correlation is not None)):
        raise MazeError(f"there is nothing to draw; {verdicts(found)[0]}")
    most = None
    if len(groups) > 1:
        most = columns_within(width, _PANEL[0], _ACROSS) if len(groups) <= _AGENTS_WITH_A_ROW else 1
    shown = [each for own in groups[:_MOST_PANELS] for each in own[:most]]
    figure, panels = grid_of(len(shown), _ACROSS, _PANEL, width)
    for panel, each in zip(panels, shown, strict=True):
        _draw_points(panel, each)
    figure.supylabel(f"mean {measure_name(shown[0].metric)}", fontsize=10)
    notes = ["A point is a maze, and ρ the rank correlation. Grey: it is not clear."]
    if any(each.holds for each in shown):
        notes.append("Holds: it is clear also once size and distance are allowed for.")
    if len(shown) < sum(map(len, groups)):
        notes.append("Only each agent's strongest measures are drawn.")
    if len(groups) > _MOST_PANELS:
        notes.append(f"These are the first {_MOST_PANELS} agents of {len(groups):,}.")
    if any(each.bounded_tasks for each in shown):
        notes.append("Where φ* has only bounds, the lower is used.")
    shared = shared_conditions(shown)
    add_footnote(figure, [*notes, *shared, *rough_values(shown), *shortfalls(shown)])
    make_room(figure)
    return figure


def _draw_points(panel: Axes, each: Correlation) -> None:
    measures, results = np.transpose([(point.measure, point.result) for point in each.points])
    is_endless = np.isinf(measures)
    beyond = measures[~is_endless].max() + 1
    colour = LINE_COLOURS[0] if each.clear else _UNCLEAR
    tidy(panel).scatter(
        np.where(is_endless, beyond, measures), results, 14, colour, alpha=0.45, lw=0
    )
    panel.set_xlabel(PREDICTORS[each.measure].label)
    if each.measure == "aliasing_type":
        codes = range(int(measures.min()), int(measures.max()) + 1)
        panel.set_xticks(codes, [MAZE_TYPES[code] for code in codes], fontsize=9)
    elif is_endless.any():
        ticks = range(1, int(beyond))
        panel.set_xticks([*ticks, beyond], [*map(str, ticks), "none"])
    elif each.measure in _ON_A_LOG_SCALE:
        use_log_scale(panel, "x")
    else:
        panel.xaxis.set_major_locator(MaxNLocator(4, integer=not (measures % 1).any()))
    if each.metric in IN_STEPS:
        use_log_scale(panel, "y")
    verdict = ", holds" if each.holds else ", clear" if each.clear else ""
    name = ("§" if each.shortfall else "") + agent_label(each.agent)
    lines = name, printable(each.condition), f"ρ = {each.correlation:.2f}{verdict}"
    panel.set_title("\n".join(filter(None, lines)), fontsize=9, parse_math=False)
