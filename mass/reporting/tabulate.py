"""`mass.tabulate`."""

from collections.abc import Iterable
from typing import Any

from mass.complexity.profile import Profile
from mass.errors import MazeError
from mass.evaluation.comparison import Estimate, checked_metrics
from mass.evaluation.results import Result
from mass.reporting.estimates import estimates_text
from mass.reporting.profiles import profiles_text
from mass.reporting.results import results_text
from mass.reporting.scoreboard import scoreboard_text
from mass.settings import Format

Row = Profile | Result | Estimate


def tabulate(
    profiles: Row | Iterable[Row], format: Format = "table", *, metric: str | None = None
) -> str:
    """Profiles, results or estimates as their commands print them.

    The format is "table", "json", "csv", "markdown" or "latex". With a `metric`, results give one
    measure, with a row for each task and a column for each agent.
    """
    rows: list[Any] = list(profiles) if isinstance(profiles, Iterable) else [profiles]
    if metric is not None:
        if not all(isinstance(row, Result) for row in rows):
            raise MazeError("a metric can be chosen only from the results of an evaluation")
        return scoreboard_text(rows, checked_metrics([metric], None)[0], format)
    if rows and isinstance(rows[0], Estimate):
        return estimates_text(rows, format)
    write = results_text if rows and isinstance(rows[0], Result) else profiles_text
    return write(rows, format)
