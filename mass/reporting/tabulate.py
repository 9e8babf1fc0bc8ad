"""`mass.tabulate`."""

from collections.abc import Iterable
from typing import Any

from mass.complexity.profile import Profile
from mass.evaluation.comparison import Estimate
from mass.evaluation.results import Result
from mass.reporting.estimates import estimates_text
from mass.reporting.profiles import profiles_text
from mass.reporting.results import results_text
from mass.settings import Format

Row = Profile | Result | Estimate


def tabulate(profiles: Row | Iterable[Row], format: Format = "table") -> str:
    """Profiles, results or estimates as their commands print them.

    The format is "table", "json", "csv", "markdown" or "latex".
    """
    rows: list[Any] = list(profiles) if isinstance(profiles, Iterable) else [profiles]
    if rows and isinstance(rows[0], Estimate):
        return estimates_text(rows, format)
    write = results_text if rows and isinstance(rows[0], Result) else profiles_text
    return write(rows, format)
