"""The complexity chart: Zatuchna and Bagnall's Figure 9, for any mazes."""

from collections.abc import Mapping, Sequence

import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import NullFormatter, StrMethodFormatter

from mass.complexity.profile import Profile
from mass.rendering.palette import FIRST_TYPE, INK, PALETTE, PAPER, RULE
from mass.reporting.charts import add_legend, shortened, tidy
from mass.reporting.phrases import type_name
from mass.settings import MAZE_TYPES

_MOST_NAMED = 60
_COLOURS = (PAPER, *PALETTE[FIRST_TYPE : FIRST_TYPE + 4])


def complexity_chart(
    profiles: Sequence[Profile], published: Mapping[str, float] | None = None
) -> Figure | None:
    """ψ by aliasing type: a panel for each type, and in it the mazes from easiest to hardest."""
    ranked = sorted((each for each in profiles if each.psi), key=lambda each: each.psi or 0)
    groups = {
        kind: group
        for kind in MAZE_TYPES
        if (group := [each for each in ranked if each.aliasing_type == kind])
    }
    if not groups:
        return None
    figure = Figure(figsize=(10, 4.4), layout="constrained")
    shares = [len(group) + len(ranked) / 15 for group in groups.values()]
    panels = figure.subplots(1, len(groups), sharey=True, squeeze=False, width_ratios=shares)[0]
    named = len(ranked) <= _MOST_NAMED
    for panel, (kind, group) in zip(panels, groups.items(), strict=True):
        places = np.arange(len(group))
        lowest, highest = np.array([each.psi_range for each in group]).T
        panel.vlines(places, lowest, highest, RULE, linewidth=1.5 if named else 0.4)
        panel.scatter(
            places,
            np.array([each.psi for each in group]),
            45 if named else 10,
            _COLOURS[MAZE_TYPES.index(kind)],
            edgecolors=INK,
            linewidths=0.8 if named else 0.3,
            zorder=3,
        )
        if published:
            marks = [published.get(each.name, np.nan) for each in group]
            panel.plot(places, marks, "x", color=INK, zorder=4, label="published")
        panel.set(title=type_name(kind), xlim=(-0.8, len(group) - 0.2))
        names = [shortened(each.name) for each in group] if named else []
        panel.set_xticks(places[: len(names)], names, rotation=90, fontsize=9, parse_math=False)
        panel.set_xlabel("" if named else f"{len(group):,} mazes")
        tidy(panel)
    top = max(10, 1.4 * max(each.psi_range[1] for each in ranked if each.psi_range))
    panels[0].set(yscale="log", ylim=(0.8, top), ylabel="learning complexity ψ")
    panels[0].yaxis.set(
        major_formatter=StrMethodFormatter("{x:g}"), minor_formatter=NullFormatter()
    )
    if published:
        add_legend(figure)
    return figure
