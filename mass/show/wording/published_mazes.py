"""The published mazes as a yardstick: the measures by which a maze is set beside them.

Their figures are those that `mass reproduce published-mazes` stored.
"""

import csv
from collections.abc import Callable, Iterator, Mapping, Sequence
from importlib.resources import files
from typing import Final, NamedTuple

from mass.maze.maze import Maze
from mass.maze.sources import load_builtin
from mass.measures.profile import Profile
from mass.show.tables.flat import flat
from mass.show.tables.table import Cell, Record, Table, figures, words
from mass.show.wording.glossary import CONFLICTS, DETOUR, DISTANCE, GAP, PSI
from mass.show.wording.phrases import ratio, share, steps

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


class Standing(NamedTuple):
    """Where a maze lies among the published ones on one measure. Higher is harder."""

    measure: str
    value: float
    published: Mapping[str, float]  # by name

    @property
    def place(self) -> str:
        """Figures that are shown alike count as equal."""
        own, count = figure_text(self.measure, self.value), len(self.published)
        others = [v for v in self.published.values() if figure_text(self.measure, v) != own]
        below = sum(value < self.value for value in others)
        equal = count - len(others)
        if not equal and below in (0, count):
            return f"{'higher' if below else 'lower'} than in all {count}"
        if not below:
            return f"the lowest, as in {equal} of the {count}"
        return f"higher than in {below} of {count}" + (f", equal in {equal}" if equal else "")


def published_records(other_than: Maze | None = None) -> list[Record]:
    lines = (files("mass.reports") / "published-mazes.csv").read_text("utf-8").splitlines()
    return [
        record
        for record in csv.DictReader(lines)
        if not (other_than and _is_published_as(other_than, record["name"]))
    ]


def _is_published_as(maze: Maze, name: str) -> bool:
    return maze.name == name and maze == load_builtin(name, {})


def measures_of(record: Record) -> dict[str, float]:
    """Those that were computed, from a row of `mass analyze --format csv`."""
    return {
        measure: sum(float(record[key]) for key in summed) / (float(record[over]) if over else 1)
        for measure, (summed, over) in _FIELDS.items()
        if all(record[key] not in (None, "") for key in filter(None, [*summed, over]))
    }


def standings(profile: Profile, published: Sequence[Record]) -> Iterator[Standing]:
    """ψ is left out if it was taken in another way than theirs, since it would not compare."""
    own = flat(profile)
    theirs = {record["name"]: measures_of(record) for record in published}
    for measure, value in measures_of(own).items():
        if measure != PSI or all(own[key] == float(published[0][key]) for key in _Q_PROTOCOL):
            values = {name: each[measure] for name, each in theirs.items() if measure in each}
            yield Standing(measure, value, values)


def figure_text(measure: str, value: float) -> str:
    return _STYLES.get(measure, steps)(value)


def standing_table(name: str, found: Sequence[Standing]) -> Table:
    """The maze in bold among the published ones, hardest first by the first measure."""
    first = found[0]
    others = sorted(first.published, key=lambda each: -first.published[each])
    row = sum(value > first.value for value in first.published.values())
    columns = [words("maze", [*others[:row], Cell(name, best=True), *others[row:]])]
    for each in found:
        style = _STYLES.get(each.measure, steps)
        cells = [Cell(each.published.get(other), style) for other in others]
        cells.insert(row, Cell(each.value, style, best=True))
        columns.append(figures(each.measure, cells))
    return Table(columns)
