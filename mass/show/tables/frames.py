"""`mass.to_frame`."""

from collections.abc import Iterable, Mapping
from dataclasses import fields
from os import PathLike
from typing import TYPE_CHECKING, Any, Final

from mass.errors import MazeError, brief
from mass.experiments.results import Result, Run, Setting
from mass.experiments.scores import Score
from mass.experiments.statistics.comparison import Estimate
from mass.experiments.statistics.ranking import Rank
from mass.experiments.store import gather
from mass.measures.pomdps import POMDPProfile
from mass.measures.profile import Profile
from mass.show.tables.flat import columns_of, flat, prefixed
from mass.show.tables.table import Table
from mass.utils.iterables import as_list

if TYPE_CHECKING:
    import pandas

_OF_A_SETTING: Final = {each.name for each in fields(Setting)}
_OF_A_RUN: Final = [f.name for f in fields(Run) if f.name not in ("curve", "exploit_steps")]


def to_frame(items: Any, *, runs: bool = False) -> "pandas.DataFrame":
    """A flat pandas DataFrame, with a row for each profile, result, run, estimate or rank.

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
            if name in _OF_A_SETTING:
                setting |= columns_of(name, value)
        return (setting | row for run in item.history for row in _rows(run, runs))
    if isinstance(item, Run):
        return [{name: getattr(item, name) for name in _OF_A_RUN}]
    if isinstance(item, Result | Profile | POMDPProfile | Estimate | Rank | Score):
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
