"""What all charts share."""

import re
from collections.abc import Container, Iterable, Sequence
from dataclasses import dataclass
from io import BytesIO
from itertools import cycle
from math import ceil
from pathlib import Path
from textwrap import fill
from typing import Any, Literal
from warnings import catch_warnings

import matplotlib
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from mass.defaults import MOVING_WINDOW, Scale
from mass.experiments.labels import Label
from mass.experiments.results import Result
from mass.show.charts.data import DataFigure
from mass.show.charts.ticks import use_log_scale as use_log_scale
from mass.show.tables.results import by_type
from mass.utils.escaping import printable
from mass.utils.files import write

Styles = dict[str, dict[str, Any]]  # keywords of `plot`, by agent
XAxis = Literal["trials", "steps"]

# Okabe and Ito's colours, which colour-blind readers can tell apart, and dashes for greyscale.
LINE_COLOURS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#7a7a7a")
_DASHES = ("-", "--", "-.", ":")
_MARKERS = "os^Dv<>p"
MOST_LINES = 16  # in a panel. More agents than this get a row each.


@dataclass(frozen=True)
class Choices:
    """How a user wants a chart drawn. See `mass.plot`."""

    width: float | None = None
    window: int = MOVING_WINDOW
    metric: str | None = None
    x: XAxis | None = None
    x_scale: Scale | None = None
    y_scale: Scale | None = None


AS_USUAL = Choices()


def inline_svg(figure: Figure) -> str:
    """The same bytes each time, with the text left as text for the browser to draw."""
    metadata = dict.fromkeys(("Date", "Creator", "Format", "Type"))
    text = _saved(figure, {"svg.fonttype": "none"}, format="svg", metadata=metadata).decode()
    # A hundredth of a point cannot be seen, and the further digits are a third of a path's bytes.
    text = re.sub(r'<path d="[^"]*"', lambda path: re.sub(r"(\.\d\d)\d+", r"\1", path[0]), text)
    return text[text.index("<svg") :]


def save_chart(figure: Figure, path: Path, *, force: bool) -> None:
    """As a picture, or as its data if the name ends in .csv."""
    format = path.suffix.lower()[1:]
    if format == "csv" and isinstance(figure, DataFigure):
        write(path, figure.csv(), force=force)
    else:
        write(path, chart_bytes(figure, format), force=force)


def chart_bytes(figure: Figure, format: str = "png", dpi: int = 150) -> bytes:
    """As PNG, SVG or PDF, with the same bytes each time."""
    undated = {"png": {"Software": None}, "svg": {"Date": None}, "pdf": {"CreationDate": None}}
    truetype = {"pdf.fonttype": 42}  # Publishers refuse the default, Type 3 fonts.
    return _saved(figure, truetype, format=format, dpi=dpi, metadata=undated[format])


def _saved(figure: Figure, style: dict[str, Any], **options: Any) -> bytes:
    # A user's tight box would change the width.
    fixed: Any = style | {"svg.hashsalt": "mass", "savefig.bbox": None}
    stream = BytesIO()
    about_missing_glyphs = catch_warnings(action="ignore", category=UserWarning)
    with matplotlib.rc_context(fixed), about_missing_glyphs:
        figure.savefig(stream, **options)
    return stream.getvalue()


def columns_within(width: float | None, panel_width: float, most: int) -> int:
    return min(most, max(1, int(1.4 * width / panel_width))) if width else most


def grid_of(
    count: int, most_columns: int, panel: tuple[float, float], width: float | None, **kind: Any
) -> tuple[DataFigure, list[Axes]]:
    """A figure with so many panels of about that size. `make_room` adds what its words need."""
    rows = ceil(count / columns_within(width, panel[0], most_columns))
    columns = ceil(count / rows)
    if width:
        size = width, min(1, width / columns / panel[0]) ** 0.5 * panel[1] * rows + 0.3
    else:
        size = max(panel[0] * columns + 0.5, 7.5), max(panel[1] * rows + 0.3, 3.6)
    figure = DataFigure(figsize=size, layout="constrained")
    return figure, [figure.add_subplot(rows, columns, n + 1, **kind) for n in range(count)]


def inches_across(panel: Axes) -> float:
    """Its share of the figure's width, with its labels."""
    figure: Any = panel.figure
    place: Any = panel.get_subplotspec()
    return float(figure.get_figwidth() / place.get_gridspec().ncols)


def lowest(panels: Sequence[Axes]) -> Sequence[Axes]:
    """Those with none below them."""
    place: Any = panels[0].get_subplotspec()
    return panels[-place.get_gridspec().ncols :]


def tidy(panel: Axes) -> Axes:
    panel.grid(axis="y", color="#e8e8e8")
    panel.spines[["top", "right"]].set_visible(False)
    panel.set_axisbelow(True)
    return panel


def styles_of(agents: Iterable[str], short: Container[str] = ()) -> Styles:
    """The label of an agent that is `short` has the mark §."""
    # matplotlib reads text between dollars as maths, and hides a label that starts with _.
    return {
        agent: {
            "color": colour,
            "linestyle": dashes,
            "label": (" §" if agent in short else " ") + agent_label(agent).replace("$", r"\$"),
        }
        for agent, colour, dashes in zip(dict.fromkeys(agents), cycle(LINE_COLOURS), cycle(_DASHES))
    }


def marker_of(agent: str, styles: Styles) -> str:
    return _MARKERS[list(styles).index(agent) % len(_MARKERS)]


def add_legend(figure: Figure) -> None:
    """One above the panels, with each label once, in as many columns as fit."""
    found = (zip(*panel.get_legend_handles_labels(), strict=True) for panel in figure.axes)
    letters = int(10 * (figure.get_figwidth() - 0.8))
    handles = {label: handle for pairs in found for handle, label in pairs}
    if not handles:
        return
    # Agents, whose labels begin with a space, come before the yardsticks.
    handles = dict(sorted(handles.items(), key=lambda pair: not pair[0].startswith(" ")))
    labels = [broken(label, letters) for label in handles]
    longest = max(len(line) for label in labels for line in label.splitlines())
    for columns in range(max(1, min(6, int(figure.get_figwidth() / (0.06 * longest)))), 0, -1):
        legend = figure.legend(
            handles.values(),
            labels,
            loc="outside upper center",
            ncols=columns,
            columnspacing=1.2,
            frameon=False,
        )
        if columns == 1 or legend.get_window_extent().width < 0.97 * figure.bbox.width:
            return
        legend.remove()


def broken(text: str, letters: int) -> str:
    """In lines of so many letters, broken after a comma or at a space if possible.

    >>> broken("q[alpha=0.1,gamma=0.9]", 14)
    'q[alpha=0.1,\\ngamma=0.9]'
    """
    if len(text) <= letters:
        return text
    return fill(re.sub(r",(?! )", ", ", text), letters, break_on_hyphens=False)


def by_aliasing(results: Iterable[Result]) -> dict[Label, list[Result]]:
    """As `by_type`, with a name for "none" that needs no heading."""
    return {
        name.renamed("no aliasing") if name.name == "none" else name: group
        for name, group in by_type(results).items()
    }


def agent_label(name: str) -> str:
    """Shortened, but not in its settings, which may be all that tells it from another."""
    label = Label.typed(name)
    return shortened(label.name, 40) + printable(label.brackets)


def shortened(name: str, most: int = 24) -> str:
    """Cut in the middle, since names often differ only at the end."""
    name = printable(name)
    end = most // 3
    return name if len(name) <= most else f"{name[: most - end - 1]}…{name[-end:]}"
