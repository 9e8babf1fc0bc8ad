"""A sweep, as found in results: the settings and conditions that vary, against one measure."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple

from mass.defaults import Format
from mass.errors import MazeError
from mass.experiments.gathering import differing, task_traits
from mass.experiments.results import Result
from mass.show.tables.by_metric import cell_text, measure_notes, ranks_among, record_of
from mass.show.tables.table import Column, Table, formatted
from mass.utils.iterables import grouped
from mass.utils.labels import base_name, labelled, mentions, settings_in, value_text

NO_SWEEP = "no setting or condition varies among these results; make some with --sweep"


class Point(NamedTuple):
    task: str  # without what was swept
    agent: str
    values: dict[str, Any]  # of what was swept
    result: Result


def points_of(results: Sequence[Result]) -> list[Point]:
    """One for each result, or none if nothing varies. The results must be named apart."""
    of_agents = _varying(results, lambda each: each.agent, lambda each: each.settings)
    of_tasks = _varying(results, lambda each: each.task, _task_values)
    points = []
    for each, (agent, own), (task, conditions) in zip(results, of_agents, of_tasks, strict=True):
        # An environment's setting may have the name of an agent's.
        values = own | {f"task.{k}" if k in own else k: v for k, v in conditions.items()}
        points.append(Point(task, agent, values, each))
    return points if keys_of(points) else []


def keys_of(points: Sequence[Point]) -> list[str]:
    return list(dict.fromkeys(key for point in points for key in point.values))


def sweep_text(results: Sequence[Result], metric: str, format: Format) -> str:
    if not (points := points_of(results)):
        raise MazeError(NO_SWEEP)
    blank = dict.fromkeys(keys_of(points))
    records = (blank | each.values | record_of(each.result, metric) for each in points)
    return formatted(format, lambda: [sweep_table(points, metric)], records)


def sweep_table(points: Sequence[Point], metric: str) -> Table:
    """The best agent and settings are marked for each task and conditions."""
    results = [point.result for point in points]
    columns = [Column(key, [getattr(p, key) for p in points], False) for key in ("task", "agent")]
    for key in keys_of(points):
        columns.append(Column(key, [value_text(p.values.get(key, "")) for p in points]))
    rows = grouped(range(len(results)), lambda row: results[row].task)
    best = set[int]()
    for own in (each for each in rows.values() if len(each) > 1):
        ranks = ranks_among([results[row] for row in own], metric)
        firsts = (row for row in own if ranks[results[row].agent] == min(ranks.values()))
        best.update(row for row in firsts if getattr(results[row], metric))
    means = [(spread := getattr(each, metric)) and spread.mean for each in results]
    cells = [cell_text(each, metric) for each in results]
    columns.append(Column(metric.replace("_", " "), cells, order=means, bold=best))
    return Table(columns, list(measure_notes(results, metric, "on a task" if best else None)))


def _task_values(result: Result) -> dict[str, Any]:
    chosen = mentions(result.task, "cap")
    return task_traits(result) | ({"cap": result.conditions.get("cap")} if chosen else {})


def _varying(
    results: Sequence[Result],
    name_of: Callable[[Result], str],
    traits: Callable[[Result], Mapping[str, Any]],
) -> list[tuple[str, dict[str, Any]]]:
    """For each result, its name without what varies among its namesakes, and those values."""
    namesakes = grouped(results, lambda each: base_name(name_of(each)))
    keys = {name: differing(list(map(traits, group))) for name, group in namesakes.items()}
    found = []
    for each in results:
        base = base_name(name := name_of(each))
        values = {key: traits(each).get(key) for key in keys[base]}
        if values:
            rest = {k: v for k, v in settings_in(name).items() if k.replace("-", "_") not in values}
            name = labelled(base, rest)
        found.append((name, values))
    return found
