"""What all charts share."""

import re
from collections.abc import Iterable
from io import BytesIO, StringIO
from itertools import cycle
from math import ceil
from pathlib import Path
from textwrap import fill
from warnings import catch_warnings

import matplotlib
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import LogLocator, MaxNLocator, NullFormatter, StrMethodFormatter

from mass.utils.escaping import printable
from mass.utils.files import write
from mass.utils.labels import base_name

Styles = dict[str, dict[str, str]]  # keywords of `plot`, by agent

# Okabe and Ito's colours, which colour-blind readers can tell apart, and dashes for greyscale.
LINE_COLOURS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#7a7a7a")
_DASHES = ("-", "--", "-.", ":")
_LETTERS_AN_INCH = 13  # at 10 points


def inline_svg(figure: Figure) -> str:
    """The same bytes each time, with the text left as text for the browser to draw."""
    stream = StringIO()
    fixed = matplotlib.rc_context(
        {"svg.fonttype": "none", "svg.hashsalt": "mass", "savefig.bbox": None}
    )
    with fixed, catch_warnings(action="ignore", category=UserWarning):  # about missing glyphs
        figure.savefig(
            stream, format="svg", metadata=dict.fromkeys(("Date", "Creator", "Format", "Type"))
        )
    text = stream.getvalue()
    return text[text.index("<svg") :]


def svg_by_agent(figure: Figure, styles: Styles) -> str:
    """`inline_svg`, with each agent's number on its lines and bands, for a page's script."""
    numbers = {style["label"]: number for number, style in enumerate(styles.values())}
    for artist in (each for panel in figure.axes for each in panel.get_children()):
        if (label := str(artist.get_label()).removeprefix("_")) in numbers:
            artist.set_gid(f"agent-{numbers[label]}")
    return re.sub(r'<g id="agent-(\d+)">', r'<g data-agent="\1">', inline_svg(figure))


def save_chart(figure: Figure, path: Path, *, force: bool) -> None:
    write(path, chart_bytes(figure, path.suffix.lower()[1:]), force=force)


def chart_bytes(figure: Figure, format: str = "png", dpi: int = 150) -> bytes:
    """As PNG, SVG or PDF, with the same bytes each time."""
    undated = {"png": {"Software": None}, "svg": {"Date": None}, "pdf": {"CreationDate": None}}
    # Publishers refuse the default, Type 3 fonts. A user's tight box would change the width.
    fixed = matplotlib.rc_context(
        {"svg.hashsalt": "mass", "pdf.fonttype": 42, "savefig.bbox": None}
    )
    stream = BytesIO()
    with fixed, catch_warnings(action="ignore", category=UserWarning):  # about missing glyphs
        figure.savefig(stream, format=format, dpi=dpi, metadata=undated[format])
    return stream.getvalue()


def grid_of(
    count: int, most_columns: int, panel: tuple[float, float], width: float | None
) -> tuple[Figure, int, int]:
    """A figure for so many panels of about that size, with its rows and columns."""
    fitting = max(1, int(1.4 * width / panel[0])) if width else most_columns
    rows = ceil(count / min(most_columns, fitting))
    columns = ceil(count / rows)
    if width:
        size = width, min(1, width / columns / panel[0]) * panel[1] * rows + 1.3
    else:
        size = max(panel[0] * columns + 0.5, 7.5), max(panel[1] * rows + 1, 4.2)
    return Figure(figsize=size, layout="constrained"), rows, columns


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
        if high < 2.5 * low and however_narrow:
            axis.set(major_locator=MaxNLocator(5), minor_formatter=NullFormatter())
            axis.set_major_formatter(StrMethodFormatter("{x:g}"))
            continue
        if high < 2.5 * low:  # Too narrow for a log scale's ticks.
            panel.set(
                **{f"{name}scale": "linear", f"{name}lim": (min(low, high / 1.2), high * 1.05)}
            )
            continue
        axis.set_major_locator(LogLocator(subs=(1, 2, 5) if high < 70 * low else (1,)))
        axis.set(major_formatter=StrMethodFormatter("{x:g}"), minor_formatter=NullFormatter())


def styles_of(agents: Iterable[str]) -> Styles:
    # matplotlib reads text between dollars as maths, and hides a label that starts with _.
    return {
        agent: {
            "color": colour,
            "linestyle": dashes,
            "label": " " + agent_label(agent).replace("$", r"\$"),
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


def wrapped(text: str, figure: Figure) -> str:
    """In lines that fit across the figure."""
    return fill(text, int(_LETTERS_AN_INCH * figure.get_figwidth()))


def title_of(task: str) -> str:
    """A task's name, with its conditions on lines of their own."""
    base = base_name(task)
    conditions = printable(task[len(base) + 1 : -1]).replace(",", ", ")
    return f"{shortened(base)}\n{fill(conditions, 32)}".strip()


def agent_label(name: str) -> str:
    """Shortened, but not in its settings, which may be all that tells it from another."""
    base = base_name(name)
    return shortened(base, 40) + printable(name[len(base) :])


def shortened(name: str, most: int = 24) -> str:
    """Cut in the middle, since names often differ only at the end."""
    name, end = printable(name), most // 3
    return name if len(name) <= most else f"{name[: most - end - 1]}…{name[-end:]}"
