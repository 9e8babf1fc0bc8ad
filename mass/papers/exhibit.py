"""One table or figure, as Markdown and CSV."""

import textwrap
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Final

from matplotlib.figure import Figure

from mass.papers.agreement import Pair
from mass.show.tables.table import Cell, Table, figures, words
from mass.show.wording.phrases import NOT_COMPUTED
from mass.utils.escaping import for_markdown

Pairs = dict[tuple[str, str], Pair]  # by row and column

FINDINGS: Final = "What the paper finds"
_MARKS: Final = {True: "✓", False: "✗", None: ""}


@dataclass(frozen=True)
class Exhibit:
    introduction: str
    tables: Mapping[str, Table]  # by heading
    csv: str
    pictures: Mapping[str, Figure] = field(default_factory=dict)  # by the ending of the file's name

    def markdown(self, name: str, title: str) -> str:
        parts = [f"# {for_markdown(title)}", paragraph(self.introduction)]
        parts += (f"![{for_markdown(title)}]({name}{ending}.png)" for ending in self.pictures)
        for heading, table in self.tables.items():
            if heading:
                parts.append(f"## {for_markdown(heading)}")
            parts.append(Table(table.columns).text("markdown").rstrip())
            parts += map(paragraph, table.notes)
        return "\n\n".join(parts) + "\n"


def paragraph(text: str) -> str:
    return textwrap.fill(for_markdown(" ".join(text.split())), 100, break_on_hyphens=False)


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
    if cell.capped or cell.bootstrapped:
        parts.append("†")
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
    return {
        "section": section,
        "row": row,
        "column": column,
        "published": pair.published,
        "published_detail": pair.published_detail,
        "ours": _figure(pair.ours),
        "our_detail": _detail(pair.ours, bracketed=False),
        "agrees": pair.agrees,
        "criterion": pair.criterion if pair.agrees is not None else "",
        "reason": " ".join(pair.reason.split()),
    }
