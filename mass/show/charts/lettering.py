"""Titles, axis labels and footnotes that fit their figure, which grows to hold them."""

from bisect import bisect_right
from collections.abc import Iterable, Iterator, Mapping
from functools import cache
from itertools import accumulate
from typing import Any
from warnings import catch_warnings

from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.font_manager import FontProperties
from matplotlib.textpath import text_to_path

from mass.experiments.labels import Label
from mass.problem.conditions import unusual
from mass.show.charts.common import broken, inches_across, shortened
from mass.utils.escaping import printable
from mass.utils.iterables import grouped
from mass.utils.settings import value_text

_FOOTNOTE_POINTS = 8
_FOOTNOTE_LINE_INCHES = 0.135
_TITLE_LINE_INCHES = 0.17


def add_footnote(figure: Figure, sentences: Iterable[str]) -> None:
    """A paragraph beneath the panels, after any that are there."""
    if text := printable(" ".join(sentences)):
        lines = figure.get_supxlabel(), *_footnote_lines(text, figure.get_figwidth())
        place: dict[str, Any] = {"x": 0.08 / figure.get_figwidth(), "ha": "left"}
        figure.supxlabel(
            "\n".join(filter(None, lines)), size=_FOOTNOTE_POINTS, parse_math=False, **place
        )


def _footnote_lines(text: str, inches: float) -> Iterator[str]:
    """By the widths of its letters, since names and digits are wider than prose."""
    room = 0.95 * 72 * (inches - 0.1)
    while text:
        fitting = bisect_right(list(accumulate(map(_width_of, text))), room)
        # At the last space that fits, or within a word that no line could hold.
        end = text.rfind(" ", 1, fitting + 1) if fitting < len(text) else fitting
        end = end if end > 0 else fitting
        yield text[:end]
        text = text[end:].lstrip()


@cache
def _width_of(letter: str) -> float:
    """In points, in a footnote."""
    font = FontProperties(size=_FOOTNOTE_POINTS)
    with catch_warnings(action="ignore", category=UserWarning):  # about missing glyphs
        among, alone = (
            text_to_path.get_text_width_height_descent(text, font, False)[0]
            for text in (f"|{letter}|", "||")
        )
    return among - alone


def make_room(figure: Figure, y_label: str = "") -> None:
    """Grow the figure by its legend, notes and titles, which would take the panels' room."""
    above = sum(each.get_window_extent().height for each in figure.legends) / figure.dpi
    below = _FOOTNOTE_LINE_INCHES * len(figure.get_supxlabel().splitlines())
    places = {panel: place for panel in figure.axes if (place := panel.get_subplotspec())}
    rows = grouped(places, lambda panel: places[panel].rowspan.start).values()
    panels = figure.get_figheight() + sum(max(map(_inches_of_words, row)) for row in rows)
    figure.set_figheight(above + panels + below)
    if y_label:
        middle = (below + panels / 2) / figure.get_figheight()
        text = axis_label(y_label, int(12 * panels))
        figure.supylabel(text, y=middle, fontsize=10, multialignment="center")


def _inches_of_words(panel: Axes) -> float:
    """The height of its title after the first line, and of any labels that are turned."""
    lines = max(panel.get_title(side).count("\n") for side in ("left", "center", "right"))
    is_turned = panel.xaxis.majorTicks[0].label1.get_rotation() == 90
    turned = (each.get_text() for each in panel.get_xticklabels()) if is_turned else ()
    longest = max((len(line) for text in turned for line in text.splitlines()), default=0)
    return _TITLE_LINE_INCHES * lines + 0.065 * longest


def set_title(panel: Axes, *lines: str, inches: float | None = None, **style: Any) -> None:
    """In lines that fit above the panel."""
    letters = max(12, int(12 * ((inches or inches_across(panel)) - 0.6)))
    text = "\n".join(axis_label(printable(line), letters) for line in lines if line)
    style.setdefault("fontsize", 10)
    panel.set_title(text, parse_math=False, **style)


def axis_label(text: str, letters: int) -> str:
    """If it is too long, with its remark in brackets on a line of its own."""
    parts = [text] if len(text) <= letters else text.replace(" (", "\n(").splitlines()
    return "\n".join(broken(part, letters) for part in parts)


def title_of(
    task: str, conditions: Mapping[str, Any] | None = None, suffix: str = ""
) -> Iterator[str]:
    """A task's name and any suffix, and then its label's values and any unusual conditions."""
    label = Label.of(task)
    yield shortened(label.name) + suffix
    values = {key: value_text(value) for key, value in unusual(conditions or {}).items()}
    if values := label.shown | values:
        yield ", ".join(f"{key}={shortened(text, 40)}" for key, text in values.items())
