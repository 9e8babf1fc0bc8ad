"""The part of a maze's page that sets it beside the published mazes, in a table and a chart.

Their figures are those that `mass reproduce published-mazes` stored. The chart is drawn as the maps
are, so that the page does not wait for matplotlib.
"""

import csv
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from importlib.resources import files
from math import floor, log
from typing import Final, NamedTuple

from mass.maze.maze import Maze
from mass.maze.sources import load_builtin
from mass.measures.profile import Profile
from mass.show.maps.layout import caption, stacked
from mass.show.maps.picture import FAINT, INK, PAPER, RULE
from mass.show.maps.scene import (
    Disc,
    Label,
    Line,
    Polygon,
    Scene,
    Shape,
    shortened,
    svg_text,
    text_width,
)
from mass.show.tables.flat import flat
from mass.show.tables.table import Cell, Record, Table, context_of, figures, words
from mass.show.wording.difficulty import least_gap
from mass.show.wording.glossary import CONFLICTS, DETOUR, DISTANCE, GAP, PSI
from mass.show.wording.phrases import ratio, share, steps
from mass.show.wording.subjects import as_columns, conditions_of, conditions_text
from mass.utils.escaping import printable

# Each measure is the sum of some fields, perhaps over another.
_FIELDS: Final = {
    GAP: (["memory_gap"], None),
    PSI: (["psi"], None),
    DETOUR: (["phi_star"], "informed_steps"),
    CONFLICTS: (["cells_II", "cells_III"], "empty_cells"),
    DISTANCE: (["phi"], None),
}
_STYLES: Final[dict[str, Callable[[float], str]]] = {CONFLICTS: share, PSI: ratio}
_Q_PROTOCOL: Final = ("q_alpha", "q_gamma", "q_trials", "q_stuck_cap")
_WIDTH = 410
_MARGIN = 12
_KEY = 30
_STRIP = 84
_AXIS = 52  # how far down a strip its line is
_PILE = 28  # how high dots may pile on it
_DOT: Final = 3
_OWN = "#d1005d"
_OTHERS = "#7a7a7a"


class Standing(NamedTuple):
    """Where a maze lies among the published ones on one measure. Higher is harder."""

    measure: str
    value: float
    published: Mapping[str, float]  # by name
    is_bound: bool = False  # whether the value is only the least that it can be

    @property
    def least(self) -> float:
        """The value rounded down, so that as a bound it holds as it is shown."""
        return floor(100 * self.value) / 100

    @property
    def place(self) -> str:
        """Figures that are shown alike count as equal."""
        own = figure_text(self.measure, self.value)
        count = len(self.published)
        others = [v for v in self.published.values() if figure_text(self.measure, v) != own]
        below = sum(value < self.value for value in others)
        equal = count - len(others)
        if self.is_bound:
            return f"higher than in at least {below} of {count}"
        if not equal and below in (0, count):
            return f"{'higher' if below else 'lower'} than in all {count}"
        if not below:
            return f"the lowest, as in {equal} of the {count}"
        return f"higher than in {below} of {count}" + (f", equal in {equal}" if equal else "")


def beside_published(maze: Maze, profile: Profile) -> dict[str, object]:
    records = published_records()
    is_published = maze.name in records and maze == load_builtin(maze.name, {})
    if is_published:
        del records[maze.name]
    found = list(_standings(profile, records))
    conditions = conditions_of(profile)
    note = _note(maze.name, conditions)
    chart = stacked([_chart(maze.name, found), _caption(note)], 4, 0)
    return {
        "count": len(records),
        "is_published": is_published,
        "standings": found,
        "lacks_psi": profile.psi is not None and PSI not in {each.measure for each in found},
        "chart": svg_text(chart, "beside the published mazes"),
        "table": _table(maze.name, found, conditions),
    }


def published_records() -> dict[str, Record]:
    """By the maze's name."""
    lines = (files("mass.reports") / "published-mazes.csv").read_text("utf-8").splitlines()
    return {record["name"]: record for record in csv.DictReader(lines)}


def measures_of(record: Record) -> dict[str, float]:
    """Those that were computed, from a row of `mass analyze --format csv`."""
    return {
        measure: sum(float(record[key]) for key in summed) / (float(record[over]) if over else 1)
        for measure, (summed, over) in _FIELDS.items()
        if all(record[key] not in (None, "") for key in filter(None, [*summed, over]))
    }


def _standings(profile: Profile, published: Mapping[str, Record]) -> Iterator[Standing]:
    """ψ is left out if it was taken in another way than theirs, since it would not compare."""
    own = flat(profile)
    theirs = {name: measures_of(record) for name, record in published.items()}
    first = next(iter(published.values()))
    found = measures_of(own)
    if GAP not in found and (gap := least_gap(profile)) and gap > 1:
        yield Standing(GAP, gap, {n: each[GAP] for n, each in theirs.items() if GAP in each}, True)
    for measure, value in found.items():
        if measure != PSI or all(own[key] == float(first[key]) for key in _Q_PROTOCOL):
            values = {name: each[measure] for name, each in theirs.items() if measure in each}
            yield Standing(measure, value, values)


def figure_text(measure: str, value: float) -> str:
    return _STYLES.get(measure, steps)(value)


def _table(name: str, found: Sequence[Standing], conditions: Record) -> Table:
    """The maze in bold among the published ones, hardest first by the first measure."""
    first = found[0]
    others = sorted(first.published, key=lambda each: -first.published[each])
    row = sum(value > first.value for value in first.published.values())
    columns = [words("maze", [*others[:row], Cell(name, stressed=True), *others[row:]])]
    for each in found:
        style = _STYLES.get(each.measure, steps)
        cells = [Cell(each.published.get(other), style) for other in others]
        own = Cell(each.value, style, stressed=True)
        if each.is_bound:
            own = Cell(None, style, bounds=(each.least, None), stressed=True)
        cells.insert(row, own)
        columns.append(figures(each.measure, cells))
    context = [as_columns(conditions) if each == row else {} for each in range(len(others) + 1)]
    return Table(columns, [_note(name, conditions)], context_of(context))


def _note(name: str, conditions: Record) -> str:
    own = f"{name} is measured with {text}. " if (text := conditions_text(conditions)) else ""
    return f"{own}The published mazes are without noise."


def _caption(note: str) -> Scene:
    words = caption([printable(note)], _WIDTH - 2 * _MARGIN)
    return Scene(_WIDTH, words.height + _MARGIN, [], [((_MARGIN, 0), words)])


def _chart(name: str, found: Sequence[Standing]) -> Scene:
    key: list[Shape] = [
        Disc((_MARGIN + 4, 14), _DOT, _OTHERS),
        Label((_MARGIN + 14, 14), "a published maze", 12, anchor="start"),
        _diamond(160, 14, 7, _OWN),
        Label((172, 14), shortened(printable(name), 12, _WIDTH - 180), 12, anchor="start"),
    ]
    strips = [
        ((0, _KEY + row * _STRIP), Scene(_WIDTH, _STRIP, [*_strip(each)]))
        for row, each in enumerate(found)
    ]
    return Scene(_WIDTH, _KEY + len(found) * _STRIP, key, strips)


def _strip(standing: Standing) -> Iterator[Shape]:
    measure, value, published, is_bound = standing
    low, high = min(value, *published.values()), max(value, *published.values())
    scale = float if measure == CONFLICTS else log
    left, right = _MARGIN + 6, _WIDTH - _MARGIN - 6

    def x_of(figure: float) -> float:
        return left + (right - left) * (scale(figure) - scale(low)) / (scale(high) - scale(low))

    title = f"{measure} {figure_text(measure, value)}"
    if is_bound:
        title = f"{measure} {figure_text(measure, standing.least)} or more"
    yield Label((_MARGIN, 10), title, 12, INK, "start", bold=True)
    room = _WIDTH - 2 * _MARGIN - text_width(title, 12, True) - 8
    fits = text_width(standing.place, 11) <= room
    yield Label((_WIDTH - _MARGIN, 10 if fits else 24), standing.place, 11, FAINT, "end")
    yield Line((left, _AXIS), (right, _AXIS), RULE, 1)
    piles = Counter(round((x_of(each) - left) / (2 * _DOT)) for each in published.values())
    for place, count in piles.items():
        for height in range(count):
            rise = height * min(2 * _DOT, _PILE / count)
            yield Disc((left + 2 * _DOT * place, _AXIS - rise), _DOT, _OTHERS)
    yield _diamond(x_of(value), _AXIS, 9, PAPER)
    yield _diamond(x_of(value), _AXIS, 7, _OWN)
    hardest = max(published, key=published.__getitem__)
    end = figure_text(measure, high) + (f" ({hardest})" if published[hardest] == high else "")
    yield Label((_MARGIN, _AXIS + 16), figure_text(measure, low), 11, FAINT, "start")
    yield Label((_WIDTH - _MARGIN, _AXIS + 16), end, 11, FAINT, "end")
    if scale is log:
        yield Label((_WIDTH / 2, _AXIS + 16), "log scale", 10, FAINT)


def _diamond(x: float, y: float, radius: float, fill: str) -> Polygon:
    return Polygon([(x, y - radius), (x + radius, y), (x, y + radius), (x - radius, y)], fill)
