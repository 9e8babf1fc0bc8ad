"""The radar plot of several measures, with a panel for each task."""

from collections.abc import Mapping, Sequence
from math import ceil
from typing import Final

import numpy as np
from matplotlib.figure import Figure

from mass.errors import MazeError
from mass.experiments.labels import condition_notes
from mass.experiments.metrics import DIRECTIONS
from mass.experiments.statistics.comparison import Estimate
from mass.show.charts.common import add_footnote, add_legend, grid_of, styles_of, title_of

_MOST_RADARS: Final = 24
_AXES: Final = {"correctness": "steps to food", "trial_seconds": "time"}


def radar(estimates: Sequence[Estimate], width: float | None = None) -> Figure:
    tasks: dict[str, dict[tuple[str, str], float]] = {}
    for each in estimates:
        tasks.setdefault(each.task, {})[each.agent, each.metric] = each.estimate
    figure = radar_of(tasks, width)
    notes = list(condition_notes(estimates, with_cap=False))
    for word in ("sampled", "capped"):
        if any(getattr(each, word) for each in estimates):
            notes.append(f"Some values are {word}.")
    add_footnote(figure, notes)
    return figure


def radar_of(
    tasks: Mapping[str, Mapping[tuple[str, str], float]], width: float | None = None
) -> Figure:
    """From each task's values by agent and measure. Each is scaled to the largest of any agent."""
    if len(tasks) > _MOST_RADARS:
        raise MazeError(f"a radar plot holds up to {_MOST_RADARS} tasks, not {len(tasks)}")
    figure, panels = grid_of(len(tasks), ceil(len(tasks) ** 0.5), (4.4, 3.9), width, polar=True)
    styles = styles_of(agent for each in tasks.values() for agent, _ in each)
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
    return f"{_AXES.get(metric, metric)} {'↑' if DIRECTIONS[metric] > 0 else '↓'}"
