"""A figure that keeps the numbers that it shows, so that they can be read off and saved."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from math import isfinite
from typing import Any, Final, Literal

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from mass.experiments.labels import Label
from mass.experiments.results import Result
from mass.show.tables.flat import prefixed
from mass.show.tables.table import csv_line
from mass.utils.escaping import printable
from mass.utils.settings import value_text

Field = str | float | bool | None
# How its points are drawn: joined, as a staircase, apart, as upright boxes, in labelled rows, or
# as a line all the way across.
Shape = Literal["line", "steps", "points", "columns", "rows", "level"]

_DIGITS: Final = 6
_DESCRIBING: Final = ("conditions_", "task_settings_", "settings_")


@dataclass(frozen=True)
class Series:
    """One agent's points in one panel."""

    agent: str
    where: str  # its panel's title, if that says more than the column "task"
    # A list or an array has a value for each point. Any other value is that of all its points.
    columns: Mapping[str, Any]
    readout: Mapping[str, str] = field(default_factory=dict)  # the words for some of the columns
    panel: Axes | None = None  # None if there is no room for it, or nothing to point at
    # Where its points are in the panel: a column's name, or the coordinates.
    x: str | Sequence[float] = ()
    y: str | Sequence[float] = ()
    shape: Shape = "line"

    def fields(self) -> dict[str, Field | list[Field]]:
        """Its columns as plain values."""
        return {
            name: list(map(plain, values)) if _varies(values) else plain(values)
            for name, values in self.columns.items()
        }


class DataFigure(Figure):
    """A matplotlib figure, with its data and with the agent that each line or box is of."""

    def __init__(self, *arguments: Any, **keywords: Any) -> None:
        super().__init__(*arguments, **keywords)
        self.series: list[Series] = []
        self.owners: dict[Artist, str] = {}
        self.colours: dict[str, str] = {}  # by agent, where colours tell the agents apart

    def own(self, agent: str, colour: str, *artists: Artist) -> None:
        self.colours[agent] = colour
        self.owners |= dict.fromkeys(artists, agent)

    def headings(self) -> list[str]:
        """Those of all its series. The many that describe a task or an agent come last."""
        names = dict.fromkeys(name for each in self.series for name in each.columns)
        return sorted(names, key=lambda name: name.startswith(_DESCRIBING))

    def csv(self) -> str:
        """A row for each point."""
        headings = self.headings()
        rows = (row for each in self.series for row in _rows(each, headings))
        return "".join(line + "\n" for line in (csv_line(headings), *map(csv_line, rows)))


def _rows(series: Series, headings: Sequence[str]) -> Iterator[list[Field]]:
    fields = series.fields()
    columns = [fields.get(name) for name in headings]
    count = max((len(each) for each in columns if isinstance(each, list)), default=1)
    for point in range(count):
        yield [each[point] if isinstance(each, list) else each for each in columns]


def _varies(values: object) -> bool:
    return isinstance(values, list | np.ndarray)


def plain(value: Any) -> Field:
    """As JSON and CSV can hold it. A whole number is exact, and any other has six digits.

    >>> plain(np.float64(2e7)), plain(1 / 3), plain(np.nan), plain(np.True_)
    (20000000, 0.333333, None, True)
    """
    if isinstance(value, np.generic):
        value = value.item()
    if isinstance(value, str):
        return printable(str(value))
    if isinstance(value, float):
        if not isfinite(value):
            return None
        rounded = value if value.is_integer() else float(f"{value:.{_DIGITS}g}")
        return int(rounded) if rounded.is_integer() else rounded
    return value if value is None or isinstance(value, int) else value_text(value)


def as_columns(rows: Sequence[Mapping[str, Any]]) -> dict[str, list[Any]]:
    names = dict.fromkeys(name for row in rows for name in row)
    return {name: [row.get(name) for row in rows] for name in names}


def conditions_of(conditions: Mapping[str, Any]) -> dict[str, Field]:
    """A column for each, named as in `mass.to_frame`."""
    return {name: plain(value) for name, value in prefixed("conditions", conditions).items()}


def identity_of(results: Sequence[Result], name: str | None = None) -> dict[str, Field]:
    """The columns that say whose runs these are. `name` is that of a group of several tasks."""
    first, *others = map(_identity, results)
    shared = {k: v if all(each.get(k) == v for each in others) else None for k, v in first.items()}
    return shared | ({"task": name, "tasks": len(results)} if name else {})


def _identity(result: Result) -> dict[str, Field]:
    shown: Iterable[str] = (key.replace("-", "_") for key in Label.typed(result.agent).shown)
    settings = {key: result.settings[key] for key in shown if key in result.settings}
    of_world = {k: v for k, v in result.task_settings.items() if k not in result.conditions}
    described = prefixed("task_settings", of_world) | prefixed("settings", settings)
    return {
        "task": result.task,
        "agent": result.agent,
        "shortfall": result.shortfall,
        **conditions_of(result.conditions),
        **{name: plain(value) for name, value in described.items()},
    }
