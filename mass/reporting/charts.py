"""The complexity chart, and what all charts share."""

from collections.abc import Iterable, Sequence
from io import StringIO
from itertools import cycle
from pathlib import Path
from warnings import catch_warnings

import matplotlib
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import NullFormatter, StrMethodFormatter

from mass.complexity.aliasing import MAZE_TYPES
from mass.complexity.profile import Profile
from mass.escaping import printable
from mass.files import writing
from mass.rendering.palette import FIRST_TYPE, INK, PALETTE, PAPER, RULE
from mass.reporting.figures import type_name

Styles = dict[str, dict[str, str]]  # keywords of `plot`, by agent

# Okabe and Ito's colours, which colour-blind readers can tell apart, and dashes for greyscale.
_LINES = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#7a7a7a")
_DASHES = ("-", "--", "-.", ":")
_MOST_NAMED = 60
_COLOURS = (PAPER, *PALETTE[FIRST_TYPE : FIRST_TYPE + 4])


def complexity_chart(profiles: Sequence[Profile]) -> str | None:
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
    return inline_svg(figure)


def inline_svg(figure: Figure) -> str:
    """The same bytes each time, with the text left as text for the browser to draw."""
    stream = StringIO()
    fixed = matplotlib.rc_context({"svg.fonttype": "none", "svg.hashsalt": "mass"})
    with fixed, catch_warnings(action="ignore", category=UserWarning):  # about missing glyphs
        figure.savefig(
            stream, format="svg", metadata=dict.fromkeys(("Date", "Creator", "Format", "Type"))
        )
    text = stream.getvalue()
    return text[text.index("<svg") :]


def save_chart(figure: Figure, path: Path, *, force: bool) -> None:
    """As PNG, SVG or PDF, with the same bytes each time."""
    format = path.suffix.lower()[1:]
    undated = {"png": {"Software": None}, "svg": {"Date": None}, "pdf": {"CreationDate": None}}
    with (
        writing(path, force=force) as stream,
        matplotlib.rc_context({"svg.hashsalt": "mass"}),
        catch_warnings(action="ignore", category=UserWarning),  # about missing glyphs
    ):
        figure.savefig(stream, format=format, dpi=150, metadata=undated[format])


def tidy(panel: Axes) -> Axes:
    panel.grid(axis="y", color="#e8e8e8")
    panel.spines[["top", "right"]].set_visible(False)
    panel.set_axisbelow(True)
    return panel


def styles_of(agents: Iterable[str]) -> Styles:
    # matplotlib reads text between dollars as maths, and hides a label that starts with _.
    return {
        agent: {
            "color": colour,
            "linestyle": dashes,
            "label": " " + shortened(agent, 40).replace("$", r"\$"),
        }
        for agent, colour, dashes in zip(dict.fromkeys(agents), cycle(_LINES), cycle(_DASHES))
    }


def add_legend(figure: Figure) -> None:
    """One above the panels, with each label once."""
    found = (zip(*panel.get_legend_handles_labels(), strict=True) for panel in figure.axes)
    handles = {label: handle for pairs in found for handle, label in pairs}
    figure.legend(handles.values(), handles, loc="outside upper center", ncols=4, frameon=False)


def shortened(name: str, most: int = 24) -> str:
    name = printable(name)
    return name if len(name) <= most else name[: most - 1] + "…"
