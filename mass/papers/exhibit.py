"""One table or figure, as Markdown and CSV, and whether it agrees with the published one."""

import re
import textwrap
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from statistics import mean, stdev
from typing import Any, Final

import numpy as np
from matplotlib.figure import Figure
from scipy import stats

from mass.show.maps.drawing import Drawing
from mass.show.tables.table import MARKS, Cell, Style, Table, figures, words
from mass.show.wording.phrases import NOT_COMPUTED, ratio
from mass.utils.escaping import for_markdown

FINDINGS: Final = "What the paper finds"
LEVEL: Final = 0.05
PUBLISHED_RUNS: Final = 50
_RANGE_SLACK: Final = 0.02
_MARKS: Final = {True: "✓", False: "✗", None: ""}
_MISSING: Final = Cell()


@dataclass(frozen=True)
class Pair:
    """A published figure and ours. Either may be missing, and then there is no verdict."""

    published: str = ""  # as it is printed
    ours: Cell = _MISSING
    agrees: bool | None = None
    criterion: str = ""
    published_detail: str = ""
    reason: str = ""

    def because(self, reason: str) -> "Pair":
        """With the reason, if there is a disagreement to explain."""
        return replace(self, reason=reason) if self.agrees is False else self


Pairs = dict[tuple[str, str], Pair]  # by row and column


@dataclass(frozen=True)
class Exhibit:
    introduction: str
    tables: Mapping[str, Table]  # by heading
    csv: str
    pictures: Mapping[str, Figure | Drawing] = field(default_factory=dict)  # by their names' ends

    def markdown(self, name: str, title: str) -> str:
        parts = [f"# {for_markdown(title)}", _paragraph(self.introduction)]
        parts += (f"![{for_markdown(title)}]({name}{ending}.png)" for ending in self.pictures)
        for heading, table in self.tables.items():
            if heading:
                parts.append(f"## {for_markdown(heading)}")
            parts.append(Table(table.columns).text("markdown").rstrip())
            parts += map(_paragraph, table.notes)
        return "\n\n".join(parts) + "\n"


def side_by_side(
    introduction: str,
    sections: Mapping[str, Pairs],
    pictures: Mapping[str, Figure] | None = None,
    notes: Mapping[str, str] | None = None,
) -> Exhibit:
    """`notes` go under the sections with those headings."""
    tables = {h: _table(pairs, (notes or {}).get(h)) for h, pairs in sections.items() if pairs}
    records = (_record(h, *at, pair) for h, pairs in sections.items() for at, pair in pairs.items())
    return Exhibit(introduction, tables, Table.of_records(records).text("csv"), pictures or {})


def findings(pairs: Mapping[str, Pair]) -> dict[str, Pairs]:
    return {FINDINGS: {(finding, "holds"): pair for finding, pair in pairs.items()}}


def unpublished(value: object, style: Style = "", **details: Any) -> Pair:
    """A figure that only we have. The arguments are those of a `Cell`."""
    return Pair(ours=Cell(value, style, **details))


def same(published: str, ours: object) -> Pair:
    return Pair(published, Cell(ours), published == str(ours) if published else None, "equal")


def rounds_to(published: str, ours: float, places: int = 2) -> Pair:
    """The papers drop trailing zeros, so a figure's places are given, not counted.

    >>> rounds_to("2.9", 2.904).agrees, rounds_to("2.9", 2.93).agrees
    (True, False)
    """
    agrees = abs(float(published) - ours) <= 0.6 / 10**places
    return Pair(published, Cell(ours, f".{places}f"), agrees, "equal but for rounding")


def within(published: str, ours: Cell, slack: float, *, share: bool = False) -> Pair:
    allowed, words = (slack * float(published), f"{slack:.0%}") if share else (slack, f"{slack:g}")
    return Pair(published, ours, abs(float(published) - ours.value) <= allowed, f"within {words}")


def among_runs(published: str, median: float, extremes: tuple[float, float]) -> Pair:
    """For a figure that was published from a single run."""
    lowest, highest = extremes
    agrees = (1 - _RANGE_SLACK) * lowest <= float(published) <= (1 + _RANGE_SLACK) * highest
    criterion = f"within {_RANGE_SLACK:.0%} of the range of our runs"
    return Pair(published, Cell(median, ratio, bounds=extremes), agrees, criterion)


def like_share(published: int, out_of: int, ours: int, our_total: int) -> Pair:
    counts = np.array([[published, out_of - published], [ours, our_total - ours]])
    agrees = bool(stats.fisher_exact(counts).pvalue >= LEVEL)
    criterion = f"shares that Fisher's exact test does not tell apart at {LEVEL:.0%}"
    return Pair(str(published), Cell(ours, out_of=our_total), agrees, criterion, f"of {out_of}")


def like_mean(
    published: str, sd: str | None, ours: Sequence[float], places: int, count: int = PUBLISHED_RUNS
) -> Pair:
    """`sd` is blank where the published runs did not vary, and None where it is not known."""
    detail = f"±{sd}" if sd else ""
    if len(ours) < 2:
        return Pair(published, Cell(ours[0] if ours else None, f".{places}f"), None, "", detail)
    centre = mean(ours)
    spread = stdev(ours)
    theirs = spread if sd is None else float(sd or 0)
    agrees = not means_differ((float(published), theirs, count), (centre, spread, len(ours)))
    criterion = f"means that Welch's test does not tell apart at {LEVEL:.0%}"
    if sd is None:
        criterion += ", taking the paper's spread to be ours"
    style = f".{places}f" if spread or centre % 1 else ".0f"
    return Pair(published, Cell(centre, style, error=spread or None), agrees, criterion, detail)


def means_differ(one: tuple[float, float, int], other: tuple[float, float, int]) -> bool:
    """Welch's test, on two of (mean, standard deviation, count)."""
    if not (one[1] or other[1]):
        return one[0] != other[0]
    return bool(stats.ttest_ind_from_stats(*one, *other, equal_var=False).pvalue < LEVEL)


def claim(holds: bool, evidence: str) -> Pair:
    """Something that a paper says in words, put to our results."""
    return Pair("yes", Cell("yes" if holds else "no", remark=evidence), holds)


def claim_of_all(cases: Sequence[bool], what: str = "") -> Pair:
    """Something that a paper says of every one of these cases."""
    return claim(all(cases), f"{sum(cases)} of {len(cases)} {what}".rstrip())


def _table(pairs: Pairs, remark: str | None) -> Table:
    rows, columns = (list(dict.fromkeys(each)) for each in zip(*pairs, strict=True))
    reasons = list(dict.fromkeys(pair.reason for pair in pairs.values() if pair.reason))
    two_sided = any(pair.published and pair.ours.is_computed for pair in pairs.values())

    def cell(pair: Pair) -> str:
        ours = f"{_figure(pair.ours)} {_detail(pair.ours, bracketed=True)}"
        sides = (f"{pair.published} {pair.published_detail}", ours)
        shown = [side.strip() or NOT_COMPUTED for side in sides if two_sided or side.strip()]
        note = f"({reasons.index(pair.reason) + 1})" if pair.reason else ""
        return " ".join(filter(None, (" / ".join(shown), _MARKS[pair.agrees], note)))

    body = [
        figures(column, (cell(pairs[r, column]) if (r, column) in pairs else "" for r in rows))
        for column in columns
    ]
    notes = list(_notes(pairs, reasons)) if two_sided else []
    return Table([words("", rows), *body], [*notes, remark] if remark else notes)


def _figure(cell: Cell) -> str:
    if cell.value is None:
        return cell.text() if cell.bounds else ""
    return Cell(cell.value, cell.style, sampled=cell.sampled).text()


def _detail(cell: Cell, *, bracketed: bool) -> str:
    """All that follows a figure. CSV has a column for it, where an aside needs no brackets."""
    parts = []
    if cell.error is not None:
        parts.append(f"±{cell.styled(cell.error)}")
    if cell.out_of is not None:
        parts.append(f"of {cell.out_of}")
    parts += (MARKS[each] for each in ("capped", "bootstrapped") if getattr(cell, each))
    aside = cell.remark
    if cell.bounds and cell.value is not None:
        aside = "–".join(map(cell.styled, cell.bounds))
    if aside:
        parts.append(f"({aside})" if bracketed or parts else aside)
    return " ".join(parts)


def _notes(pairs: Pairs, reasons: Sequence[str]) -> Iterator[str]:
    criteria = dict.fromkeys(p.criterion for p in pairs.values() if p.agrees is not None)
    meaning = "; or ".join(filter(None, criteria))
    legend = f" ✓ means: {meaning}." if meaning else ""
    yield f"Each cell is published / ours.{legend}"
    for number, reason in enumerate(reasons, 1):
        yield f"({number}) {reason}"
    if any(pair.agrees is False and not pair.reason for pair in pairs.values()):
        yield "Where ✗ has no number, the reason is not known."


def _record(section: str, row: str, column: str, pair: Pair) -> dict[str, Any]:
    unmarked = pair.ours._replace(sampled=False, capped=False, bootstrapped=False)
    figure = _figure(unmarked)
    return {
        "section": section,
        "row": row,
        "column": column,
        "published": pair.published,
        "published_detail": pair.published_detail,
        "ours": figure.replace(",", "") if re.fullmatch(r"\d+(,\d{3})+[\d.]*", figure) else figure,
        "our_detail": _detail(unmarked, bracketed=False),
        "our_marks": pair.ours.marks if pair.ours.is_computed else "",
        "agrees": pair.agrees,
        "criterion": pair.criterion if pair.agrees is not None else "",
        "reason": " ".join(pair.reason.split()),
    }


def _paragraph(text: str) -> str:
    return textwrap.fill(for_markdown(" ".join(text.split())), 100, break_on_hyphens=False)
