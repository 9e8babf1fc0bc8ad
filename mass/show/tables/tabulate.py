"""`mass.tabulate`."""

from collections.abc import Iterable, Mapping
from os import PathLike

from mass.defaults import Format
from mass.errors import MazeError
from mass.experiments.metrics import chosen_metric
from mass.experiments.results import Result
from mass.experiments.scores import Score
from mass.experiments.statistics.comparison import Estimate
from mass.experiments.statistics.ranking import Rank
from mass.experiments.store import Stored, gather, labelled_results
from mass.measures.pomdps import POMDPProfile
from mass.measures.profile import Profile
from mass.show.tables.by_metric import metric_text, sweep_text
from mass.show.tables.comparisons import estimates_text, ranks_text
from mass.show.tables.profiles import profiles_text
from mass.show.tables.results import results_text
from mass.show.tables.table import with_raw_latex
from mass.utils.iterables import as_list

Row = Profile | POMDPProfile | Estimate | Rank | Stored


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
        profiles: One or several profiles, results, folders of results, scores, estimates or ranks.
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
        text = _of_results(rows, format, metric, sweep, rename)
        if raw_latex and rename and format == "latex":
            return with_raw_latex(text, rename.values())
        return text
    if metric is not None or sweep or rename:
        raise MazeError("a metric, a sweep or new names apply only to the results of an evaluation")
    if rows and isinstance(rows[0], Rank):
        return ranks_text(rows, format)
    if rows and isinstance(rows[0], Estimate):
        return estimates_text(rows, format)
    return profiles_text(rows, format)


def _of_results(
    sources: list[Stored],
    format: Format,
    metric: str | None,
    sweep: bool,
    rename: Mapping[str, str] | None,
) -> str:
    if metric is None and not sweep and not rename:
        return results_text(gather(sources), format)
    results = labelled_results(sources, rename)
    if sweep:
        return sweep_text(results, chosen_metric(results, metric), format)
    if metric is not None:
        return metric_text(results, chosen_metric(results, metric), format)
    return results_text(results, format)
