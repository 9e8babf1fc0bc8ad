"""A table in LaTeX that fits A4 with the widest usual margins, and needs no package.

One that is too wide is set in small type, and then cut into *bands* of columns, which each begin
with the *keys*: the columns that say what a row is. A band that is too long is continued.
"""

from collections.abc import Iterator, Sequence
from itertools import accumulate
from typing import Final, NamedTuple

from mass.show.tables.typesetting import line_count, typeset, width

# Lengths are in ems of the table's type. The article class has a text of 345 by 598 points.
_PLAIN_WIDTH: Final = 31  # at any of that class's sizes, after an indent
_PLAIN_GAP: Final = 1.2
_PLAIN_LINES: Final = 38
_SMALL_TYPE: Final = r"\fontsize{8}{10}\selectfont\setlength{\tabcolsep}{3pt}"
_WIDTH: Final = 40.5  # That type's em is 8.5 points.
_GAP: Final = 0.72
_LINES: Final = 52
_KEYS_SHARE: Final = 0.6  # of the width, at most
_NARROWEST: Final = 7.5  # of a column that wraps. Any piece of a word fits that.
_ROOMY: Final = 12  # enough for a column of words to stay in its band, and wrap
_NOTE_WIDTH: Final = 32


class Text(NamedTuple):
    words: str
    is_bold: bool = False


class TextColumn(NamedTuple):
    heading: str
    texts: Sequence[Text]
    numeric: bool

    @property
    def cell_width(self) -> float:
        return max((width(*each) for each in set(self.texts)), default=0)

    @property
    def least_width(self) -> float:
        """At which only a long heading wraps."""
        longest_word = max(map(width, self.heading.split(" ")))
        heading = min(width(self.heading), max(_NARROWEST, min(longest_word, _ROOMY)))
        return max(self.cell_width, heading)


class Band(NamedTuple):
    """Some of a table's columns, as lines of a file."""

    head: list[str]
    rows: list[str]  # one for each of the table's
    foot: list[str]
    most_rows: int  # between one head and one foot


class Layout(NamedTuple):
    """The lines of a file, kept apart so that a web page can save the rows in its own order."""

    bands: list[Band]
    opening: Sequence[str] = ()
    between: Sequence[str] = ()  # one part and the next
    closing: Sequence[str] = ()

    def lines(self) -> Iterator[str]:
        yield from self.opening
        for number, (head, rows, foot, most) in enumerate(self.bands):
            for first in range(0, len(rows) or 1, most):
                yield from self.between if number or first else ()
                yield from (*head, *rows[first : first + most], *foot)
        yield from self.closing


Sized = tuple[TextColumn, float]  # with its width


def latex_layout(columns: Sequence[TextColumn], keys: int, notes: Sequence[str]) -> Layout:
    """The first `keys` of the columns are its keys."""
    closing = [typeset(note, _NOTE_WIDTH) for note in notes]
    closing = ["", r"{\smallskip\footnotesize\raggedright", *closing, r"\par}"] if notes else []
    whole = [(each, max(each.cell_width, width(each.heading))) for each in columns]
    is_short = len(columns[0].texts) < _PLAIN_LINES
    if is_short and sum(room + _PLAIN_GAP for _, room in whole) <= _PLAIN_WIDTH:
        return Layout([_band(whole)], closing=closing)
    return Layout(
        list(map(_band, _in_bands(columns, keys))),
        opening=[rf"{{{_SMALL_TYPE}\par\noindent"],
        between=["", r"\medskip\noindent\emph{continued}\par\nopagebreak\noindent"],
        closing=[r"\par}", *closing],
    )


def _in_bands(columns: Sequence[TextColumn], keys: int) -> Iterator[list[Sized]]:
    first = _narrowed(columns[:keys])
    others = columns[keys:]
    if first is None:  # Too many to repeat, so the rows are known by their numbers.
        numbers = [Text(str(each + 1)) for each in range(len(columns[0].texts))]
        numbered = TextColumn("row", numbers, True)
        first = [(numbered, numbered.least_width)]
        others = columns
    band = first
    for column in others:
        needed = column.least_width
        if band is not first and _left(band) < (needed if column.numeric else min(needed, _ROOMY)):
            yield band
            band = first
        band = [*band, (column, min(needed, _left(band)))]
    yield band


def _left(band: Sequence[Sized]) -> float:
    """The room for one more column."""
    return _WIDTH - _GAP - sum(room + _GAP for _, room in band)


def _narrowed(keys: Sequence[TextColumn]) -> list[Sized] | None:
    """With the widest wrapped, until they take no more than their share."""
    widths = [each.least_width for each in keys]
    for most in range(2 * int(_WIDTH), int(2 * _NARROWEST) - 1, -1):
        narrowed = [min(each, most / 2) for each in widths]
        if sum(narrowed) + _GAP * len(keys) <= _KEYS_SHARE * _WIDTH:
            return list(zip(keys, narrowed, strict=True))
    return None


def _band(columns: Sequence[Sized]) -> Band:
    alignment = "".join("r" if column.numeric else "l" for column, _ in columns)
    headings, height = _row([Text(column.heading) for column, _ in columns], columns, "b")
    texts = zip(*(column.texts for column, _ in columns), strict=True)
    rows = [_row(each, columns, "t") for each in texts]
    tallest_first = sorted((lines for _, lines in rows), reverse=True)
    most_rows = sum(height + lines <= _LINES for lines in accumulate(tallest_first))
    return Band(
        head=[rf"\begin{{tabular}}{{{alignment}}}", r"\hline", headings, r"\hline"],
        rows=[line for line, _ in rows],
        foot=[r"\hline", r"\end{tabular}"],
        most_rows=max(most_rows, 1),
    )


def _row(texts: Sequence[Text], columns: Sequence[Sized], position: str) -> tuple[str, int]:
    """Its source, and its height in lines. `position` aligns the top or the bottom of its cells."""
    cells = []
    height = 1
    for (words, is_bold), (column, room) in zip(texts, columns, strict=True):
        wraps = width(words, is_bold) > room
        cell = typeset(words, room if wraps else None)
        if is_bold:
            cell = rf"\textbf{{{cell}}}"
        if wraps:
            ragged = r"\raggedleft" if column.numeric else r"\raggedright"
            cell = rf"\parbox[{position}]{{{room:.1f}em}}{{{ragged}\strut {cell}\strut}}"
            height = max(height, line_count(words, room, is_bold))
        cells.append(cell)
    return " & ".join(cells) + r" \\", height
