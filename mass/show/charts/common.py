"""What all charts share."""

import re
from collections.abc import Container, Iterable, Iterator
from io import BytesIO
from itertools import cycle
from math import ceil
from pathlib import Path
from textwrap import fill
from typing import Any
from warnings import catch_warnings

import matplotlib
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import (
    EngFormatter,
    LogLocator,
    MaxNLocator,
    NullFormatter,
    StrMethodFormatter,
)

from mass.experiments.labels import Label
from mass.utils.escaping import printable
from mass.utils.files import write

Styles = dict[str, dict[str, str]]  # keywords of `plot`, by agent

# Okabe and Ito's colours, which colour-blind readers can tell apart, and dashes for greyscale.
LINE_COLOURS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#7a7a7a")
_DASHES = ("-", "--", "-.", ":")
_LETTERS_AN_INCH = 13  # at 10 points
# The top of an axis over its bottom. A narrower one has too few ticks, and a wide one too many.
_NARROWEST_LOG_SCALE = 2.5
_WIDE_LOG_SCALE = 70
_LONG_NUMBER = 100_000  # from which ticks read 100k and 1M
FOOTNOTE_LINE_INCHES = 0.16


def inline_svg(figure: Figure) -> str:
    """The same bytes each time, with the text left as text for the browser to draw."""
    metadata = dict.fromkeys(("Date", "Creator", "Format", "Type"))
    text = _saved(figure, {"svg.fonttype": "none"}, format="svg", metadata=metadata).decode()
    return text[text.index("<svg") :]


def svg_by_agent(figure: Figure, styles: Styles) -> str:
    """`inline_svg`, with each agent's number on its lines and bands, for a page's script."""
    labels = (style["label"].replace("§", "") for style in styles.values())
    numbers = {label: number for number, label in enumerate(labels)}
    for artist in (each for panel in figure.axes for each in panel.get_children()):
        if (label := str(artist.get_label()).removeprefix("_").replace("§", "")) in numbers:
            artist.set_gid(f"agent-{numbers[label]}")
    return re.sub(r'<g id="agent-(\d+)">', r'<g data-agent="\1">', inline_svg(figure))


def save_chart(figure: Figure, path: Path, *, force: bool) -> None:
    write(path, chart_bytes(figure, path.suffix.lower()[1:]), force=force)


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
) -> tuple[Figure, Iterator[Axes]]:
    """A figure for so many panels of about that size, and the panels, added as they are taken."""
    rows = ceil(count / columns_within(width, panel[0], most_columns))
    columns = ceil(count / rows)
    if width:
        size = width, min(1, width / columns / panel[0]) * panel[1] * rows + 1.3
    else:
        size = max(panel[0] * columns + 0.5, 7.5), max(panel[1] * rows + 1, 4.2)
    figure = Figure(figsize=size, layout="constrained")
    return figure, (figure.add_subplot(rows, columns, n + 1, **kind) for n in range(count))


def tidy(panel: Axes) -> Axes:
    panel.grid(axis="y", color="#e8e8e8")
    panel.spines[["top", "right"]].set_visible(False)
    panel.set_axisbelow(True)
    return panel


def use_log_scale(panel: Axes, *names: str, however_narrow: bool = False) -> None:
    for name in names:
        panel.set(**{f"{name}scale": "log"})
        axis = getattr(panel, f"{name}axis")
        low, high = axis.get_view_interval()
        is_narrow = high < _NARROWEST_LOG_SCALE * low
        if is_narrow and not however_narrow:
            limits = min(low, high / 1.2), high * 1.05
            panel.set(**{f"{name}scale": "linear", f"{name}lim": limits})
            continue
        multiples = (1, 2, 5) if high < _WIDE_LOG_SCALE * low else (1,)
        axis.set_major_locator(MaxNLocator(5) if is_narrow else LogLocator(subs=multiples))
        is_long = low >= 1 and high >= _LONG_NUMBER
        formatter = EngFormatter(sep="") if is_long else StrMethodFormatter("{x:g}")
        axis.set(major_formatter=formatter, minor_formatter=NullFormatter())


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


def add_legend(figure: Figure) -> None:
    """One above the panels, with each label once."""
    found = (zip(*panel.get_legend_handles_labels(), strict=True) for panel in figure.axes)
    handles = {label: handle for pairs in found for handle, label in pairs}
    inches = 0.7 + 0.08 * max(map(len, handles))  # for each column
    columns = max(1, min(5, int(figure.get_figwidth() / inches)))
    figure.legend(
        handles.values(), handles, loc="outside upper center", ncols=columns, frameon=False
    )


def add_footnote(figure: Figure, sentences: Iterable[str]) -> None:
    """Put these below the figure's own label, if it has one."""
    if text := printable(" ".join(sentences)):
        lines = figure.get_supxlabel(), wrapped(text, figure)
        figure.supxlabel("\n".join(filter(None, lines)), fontsize=9, parse_math=False)


def make_room(figure: Figure) -> None:
    """With many agents, the legend and the notes would take the panels' room."""
    inches = sum(each.get_window_extent().height for each in figure.legends) / figure.dpi
    inches += FOOTNOTE_LINE_INCHES * figure.get_supxlabel().count("\n")
    figure.set_figheight(figure.get_figheight() + inches)


def wrapped(text: str, figure: Figure) -> str:
    """In lines that fit across the figure."""
    return fill(text, int(_LETTERS_AN_INCH * figure.get_figwidth()))


def title_of(task: str, suffix: str = "") -> str:
    """A task's name and any suffix, with its conditions on lines of their own."""
    label = Label.of(task)
    conditions = ", ".join(f"{key}={text.replace(',', ', ')}" for key, text in label.shown.items())
    return f"{shortened(label.name)}{suffix}\n{fill(printable(conditions), 32)}".strip()


def agent_label(name: str) -> str:
    """Shortened, but not in its settings, which may be all that tells it from another."""
    label = Label.typed(name)
    return shortened(label.name, 40) + printable(label.brackets)


def shortened(name: str, most: int = 24) -> str:
    """Cut in the middle, since names often differ only at the end."""
    name = printable(name)
    end = most // 3
    return name if len(name) <= most else f"{name[: most - end - 1]}…{name[-end:]}"
