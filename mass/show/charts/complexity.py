"""The complexity chart: Zatuchna and Bagnall's Figure 9, for any mazes."""

from collections.abc import Mapping, Sequence
from math import ceil

import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import NullFormatter, StrMethodFormatter

from mass.defaults import MAZE_TYPES
from mass.measures.profile import Profile
from mass.show.charts.common import add_legend, shortened, tidy
from mass.show.maps.picture import FIRST_TYPE, INK, PALETTE, PAPER, RULE
from mass.show.wording.glossary import DISTANCE, PSI
from mass.show.wording.phrases import type_name

_MOST_NAMED = 60
_COLOURS = (PAPER, *PALETTE[FIRST_TYPE : FIRST_TYPE + 4])


def complexity_chart(
    profiles: Sequence[Profile],
    published: Mapping[str, float] | None = None,
    links: Mapping[str, str] | None = None,
) -> Figure | None:
    """ψ by aliasing type: a panel for each type, and in it the mazes from easiest to hardest.

    It shows φ if no maze has ψ. In SVG, a maze's dot leads to its address in `links`.
    """
    has_psi = any(each.psi for each in profiles)

    def height(profile: Profile) -> float:
        return (profile.psi or 0) if has_psi else profile.phi

    ranked = sorted(filter(height, profiles), key=height)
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
    stride = ceil(len(ranked) / _MOST_NAMED)
    is_roomy = stride <= 2
    for panel, (kind, group) in zip(panels, groups.items(), strict=True):
        places = np.arange(len(group))
        if has_psi:
            lowest, highest = np.array([each.psi_range for each in group]).T
            panel.vlines(places, lowest, highest, RULE, linewidth=1.5 if is_roomy else 0.4)
        panel.scatter(
            places,
            np.array(list(map(height, group))),
            45 / stride if is_roomy else 12,
            _COLOURS[MAZE_TYPES.index(kind)],
            edgecolors=INK,
            linewidths=0.8 if is_roomy else 0.2,
            zorder=3,
            urls=[links[each.name] for each in group] if links else None,
        )
        if published:
            marks = [published.get(each.name, np.nan) for each in group]
            panel.plot(places, marks, "x", color=INK, zorder=4, label="published")
        panel.set(title=type_name(kind), xlim=(-0.8 * stride, len(group) - 1 + 0.8 * stride))
        named = places[::-stride]  # from the hardest, so that it is always named
        names = [shortened(group[place].name) for place in named]
        panel.set_xticks(named, names, rotation=90, fontsize=9, parse_math=False)
        tidy(panel)
    top = max(10, 1.4 * max(each.psi_range[1] if each.psi_range else each.phi for each in ranked))
    panels[0].set(yscale="log", ylim=(0.8, top), ylabel=PSI if has_psi else DISTANCE)
    if stride > 1:
        figure.supxlabel(f"{len(ranked):,} mazes, of which one in {stride:,} is named", fontsize=9)
    panels[0].yaxis.set(
        major_formatter=StrMethodFormatter("{x:g}"), minor_formatter=NullFormatter()
    )
    if published:
        add_legend(figure)
    return figure
