"""`mass.tabulate`, `mass.to_frame`, and how Jupyter shows a list of results."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import fields
from html import escape
from os import PathLike
from typing import TYPE_CHECKING, Any, Final

from mass.defaults import Format
from mass.errors import MazeError, brief
from mass.experiments.explanation import Correlation
from mass.experiments.metrics import chosen_metric
from mass.experiments.results import Configuration, Result, Run
from mass.experiments.score import Score
from mass.experiments.statistics.aggregate import Aggregate
from mass.experiments.statistics.contrasts import Estimate
from mass.experiments.statistics.ranking import Rank
from mass.experiments.store import Stored, gather, labelled_results
from mass.measures.pomdps import POMDPProfile
from mass.measures.profile import Profile
from mass.show.tables.by_metric import metric_text, sweep_text
from mass.show.tables.comparisons import Finding, aggregates_text, estimates_text, ranks_text
from mass.show.tables.explanations import explanation_tables, explanation_text, verdicts
from mass.show.tables.flat import columns_of, flat, prefixed
from mass.show.tables.profiles import profiles_text
from mass.show.tables.results import main_table, results_text
from mass.show.tables.table import Table
from mass.show.tables.typesetting import with_raw_latex
from mass.utils.escaping import printable
from mass.utils.iterables import as_list

Row = Profile | POMDPProfile | Finding | Stored

if TYPE_CHECKING:
    import pandas

_OF_A_CONFIGURATION: Final = {"shortfall", *(each.name for each in fields(Configuration))}
_OF_A_RUN: Final = [f.name for f in fields(Run) if f.name not in ("curve", "exploit_steps")]

_MOST_ROWS: Final = 60


def tabulate(
    profiles: Row | Iterable[Row],
    format: Format = "table",
    *,
    metric: str | None = None,
    sweep: bool = False,
    rename: Mapping[str, str] | None = None,
    raw_latex: bool = False,
) -> str:
    """The text of a table, as the commands print it.

    Args:
        profiles: One or several profiles, results, folders or scores, or what `compare` or
            `explain` returns.
        format: "table", "json", "csv", "markdown" or "latex".
        metric: One measure of the results, with a row for each task and a column for each agent.
        sweep: Set that measure against the settings and conditions that vary.
        rename: A dict from the names of agents or tasks to the names to show.
        raw_latex: Pass the new names to LaTeX as they are.

    >>> import mass
    >>> profiles = [mass.analyze(name, quick=True) for name in ("maze7", "maze10")]
    >>> [line.split(",")[0] for line in mass.tabulate(profiles, "csv").splitlines()]
    ['name', 'maze7', 'maze10']
    """
    rows = as_list(profiles)
    if rows and all(isinstance(row, Result | Score | str | PathLike) for row in rows):
        if metric is None and not sweep and not rename:
            return results_text(gather(rows), format)
        results = labelled_results(rows, rename)
        if sweep or metric is not None:
            text_of = sweep_text if sweep else metric_text
            text = text_of(results, chosen_metric(results, metric), format)
        else:
            text = results_text(results, format)
        is_raw = raw_latex and format == "latex"
        return with_raw_latex(text, rename.values()) if is_raw and rename else text
    if metric is not None or sweep or rename:
        raise MazeError("a metric, a sweep or new names apply only to the results of an evaluation")
    if rows and isinstance(rows[0], Rank):
        return ranks_text(rows, format)
    if rows and isinstance(rows[0], Aggregate):
        return aggregates_text(rows, format)
    if rows and isinstance(rows[0], Estimate):
        return estimates_text(rows, format)
    if rows and isinstance(rows[0], Correlation):
        return explanation_text(rows, format)
    return profiles_text(rows, format)


def to_frame(items: Any, *, runs: bool = False) -> "pandas.DataFrame":
    """A flat pandas DataFrame, with a row for each profile, result, run or comparison.

    Its columns are named as in CSV, but each setting and condition has its own, as `settings_beta`
    and `conditions_sensor`. Curves and other lists of objects are left out.

    Args:
        items: One or several of those, or folders of results.
        runs: Give a row for each run of a result, with its task, agent and settings.

    >>> import mass
    >>> profiles = [mass.analyze(name, quick=True) for name in ("maze7", "maze10")]
    >>> mass.to_frame(profiles)[["name", "aliasing_type"]]
         name aliasing_type
    0   maze7            II
    1  maze10           III
    """
    try:
        import pandas
    except ImportError:
        raise MazeError("to_frame needs pandas: pip install pandas") from None
    listed = as_list(items)
    if listed and all(isinstance(each, Result | str | PathLike) for each in listed):
        listed = gather(listed)
    table = Table.of_records(_scalars(row) for each in listed for row in _rows(each, runs))
    return pandas.DataFrame({column.heading: column.values for column in table.columns})


def _rows(item: object, runs: bool) -> Iterable[dict[str, Any]]:
    if isinstance(item, Result) and runs:
        setting: dict[str, Any] = {}
        for name, value in item.to_dict().items():
            if name in _OF_A_CONFIGURATION:
                setting |= columns_of(name, value)
        return (setting | row for run in item.history for row in _rows(run, runs))
    if isinstance(item, Run):
        return [{name: getattr(item, name) for name in _OF_A_RUN}]
    if isinstance(item, Result | Score | Profile | POMDPProfile | Finding):
        return [flat(item)]
    raise MazeError(f"to_frame takes profiles, results, runs or estimates, not {brief(item)}")


def _scalars(row: Mapping[str, Any]) -> dict[str, Any]:
    """With a column for each entry of a dict, and lists as text."""
    scalars: dict[str, Any] = {}
    for name, value in row.items():
        if isinstance(value, Mapping):
            scalars |= _scalars(prefixed(name, value))
        elif isinstance(value, list | tuple):
            scalars[name] = "; ".join(map(str, value))
        else:
            scalars[name] = str(value) if isinstance(value, str) else value
    return scalars


def results_html(results: Sequence[Result]) -> str:
    table = main_table(labelled_results(results)[:_MOST_ROWS])
    notes = list(table.notes)
    if len(results) > _MOST_ROWS:
        notes.insert(0, f"The first {_MOST_ROWS} of {len(results):,} results.")
    return table_html(Table(table.columns, notes))


def explanation_html(found: Sequence[Correlation]) -> str:
    return "".join([*map(text_html, verdicts(found)), *map(table_html, explanation_tables(found))])


def text_html(text: str) -> str:
    return f"<p>{_text(text)}</p>"


def table_html(table: Table) -> str:
    headings, *rows = table.rows(_text, "<b>{}</b>")
    lines = ["<tr><th>" + "<th>".join(headings), *("<tr><td>" + "<td>".join(row) for row in rows)]
    return f"<table>{''.join(lines)}</table><small>{_text(' '.join(table.notes))}</small>"


def _text(text: str) -> str:
    """Jupyter would typeset what lies between dollars, unless they are in elements of their own."""
    return escape(printable(text)).replace("$", "<span>$</span>")
