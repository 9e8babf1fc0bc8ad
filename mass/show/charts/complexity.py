"""The complexity chart: Zatuchna and Bagnall's Figure 9, for any mazes."""

from collections.abc import Iterator, Mapping, Sequence
from math import ceil

import numpy as np
from matplotlib.figure import Figure

from mass.defaults import MAZE_TYPES
from mass.measures.profile import Profile
from mass.show.charts.common import add_legend, shortened, tidy
from mass.show.charts.lettering import add_footnote, make_room
from mass.show.charts.notes import TYPES
from mass.show.charts.ticks import label_numbers
from mass.show.maps.picture import FIRST_TYPE, INK, PALETTE, PAPER, RULE
from mass.show.wording.glossary import DISTANCE, PSI
from mass.show.wording.phrases import listed, noise, type_name
from mass.utils.iterables import grouped

_MOST_NAMED = 60
_MOST_LISTED = 8
_PHI_KEY = "φ is the mean length of the shortest routes to food, the goal."
_PSI_KEY = (
    "ψ is the steps that a trained memoryless Q-learner takes to food, the goal, over those of the "
    "shortest routes. It is sampled, and a line spans its runs."
)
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
    figure = Figure(figsize=(10, 3.8), layout="constrained")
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
    label_numbers(panels[0].yaxis)
    if stride > 1:
        add_footnote(figure, [f"{len(ranked):,} mazes, of which one in {stride:,} is named."])
    notes = [_PSI_KEY if has_psi else _PHI_KEY, *_conditions(ranked)]
    if lacking := [each.name for each in profiles if not height(each)]:
        notes.append(f"Left out, with no ψ: {listed(lacking, _MOST_LISTED)}.")
    add_footnote(figure, [*notes, TYPES])
    if published:
        add_legend(figure)
    make_room(figure)
    return figure


def _conditions(profiles: Sequence[Profile]) -> Iterator[str]:
    """Any noise, sensor or rule of moves that is not the usual one."""

    def in_words(profile: Profile) -> str:
        parts = [noise(profile)]
        if profile.sensor not in (None, "8"):
            parts.append(f"sensor {profile.sensor}")
        if profile.moves != 8:
            parts.append(f"{profile.moves} moves")
        if profile.corners != "cut":
            parts.append(f"corners {profile.corners}")
        if profile.starts:
            parts.append("chosen starts")
        return ", ".join(filter(None, parts))

    groups = grouped(profiles, in_words)
    for words, own in groups.items():
        which = f": {listed((each.name for each in own), _MOST_LISTED)}" if len(groups) > 1 else ""
        if words:
            yield f"With {words}{which}."
