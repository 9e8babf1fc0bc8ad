"""`mass.to_frame`."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import fields
from os import PathLike
from typing import TYPE_CHECKING, Any

from mass.errors import MazeError, brief
from mass.experiments.results import Result, Run, Setting
from mass.experiments.scores import Score
from mass.experiments.statistics.comparison import Estimate
from mass.experiments.statistics.ranking import Rank
from mass.experiments.store import gather
from mass.measures.pomdps import POMDPProfile
from mass.measures.profile import Profile
from mass.show.tables.results import SPREADS
from mass.utils.iterables import as_list

if TYPE_CHECKING:
    import pandas

_PAIRS = ("_bounds", "_range", "interval")  # the endings of fields with a lower and an upper value


def to_frame(items: Any, *, runs: bool = False) -> "pandas.DataFrame":
    """A flat pandas DataFrame, with a row for each profile, result, run, estimate or rank.

    A nested field becomes several columns, as `correctness_mean`, `settings_beta` and
    `conditions_sensor`. Curves and other lists of objects are left out.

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
    return pandas.DataFrame([dict(_flat(row)) for each in listed for row in _rows(each, runs)])


def _rows(item: object, runs: bool) -> Iterable[dict[str, Any]]:
    if isinstance(item, Result) and runs:
        setting = {each.name: getattr(item, each.name) for each in fields(Setting)}
        return (setting | row for run in item.history for row in _rows(run, runs))
    if isinstance(item, Run):
        names = (each.name for each in fields(Run) if each.name not in ("curve", "exploit_steps"))
        return [{name: getattr(item, name) for name in names}]
    if isinstance(item, Result):
        row = item.to_dict()
        return [row | {key: row[key] or {"mean": None, "sd": None} for key in SPREADS}]
    if isinstance(item, Profile | POMDPProfile | Estimate | Rank | Score):
        return [item.to_dict()]
    raise MazeError(f"to_frame takes profiles, results, runs or estimates, not {brief(item)}")


def _flat(row: Mapping[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    for key, value in row.items():
        name = prefix + key
        if isinstance(value, Mapping):
            yield from _flat(value, f"{name}_")
        elif key.endswith(_PAIRS) and "settings" not in prefix:
            stem = name.removesuffix("_bounds").removesuffix("_range")
            yield from zip((f"{stem}_lower", f"{stem}_upper"), value or (None, None), strict=True)
        elif not isinstance(value, list | tuple):
            yield name, value
        elif not any(isinstance(each, Mapping) for each in value):
            yield name, "; ".join(map(str, value))
