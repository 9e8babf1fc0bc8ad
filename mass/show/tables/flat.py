"""A profile, a result or an estimate as one flat row, for CSV and for data frames."""

from collections.abc import Mapping
from dataclasses import fields
from typing import Any, Final

from mass.experiments.results import MEASURES, Result
from mass.experiments.statistics.contrasts import Estimate
from mass.maze.cells import cells_text
from mass.measures.profile import QLearning

_SPREADS: Final = (*MEASURES, "correctness_over_phi_prime", "correctness_over_phi_star")
_LISTS_OF_OBJECTS: Final = (
    "aliasing_states",
    "conflicts",
    "controller_to_solve",
    "controller_to_be_optimal",
    "memory_curve",
    "profile",
    "trace",
    "versus",
    "worst",
)


def flat(item: Any) -> dict[str, Any]:
    """Its JSON object with a column for each figure, the same columns whatever was computed.

    Lists of objects are left out. Settings and conditions, whose keys vary, are kept as dicts.
    """
    row: dict[str, Any] = {}
    for name, value in item.to_dict().items():
        if isinstance(item, Result) and name in _SPREADS:
            row |= prefixed(name, value or {"mean": None, "sd": None})
        elif name not in _LISTS_OF_OBJECTS:
            row |= columns_of(name, value)
    if isinstance(item, Estimate):
        row["clearly_beats"] = "; ".join(each.agent for each in item.versus if each.clear)
    return row


def columns_of(name: str, value: Any) -> dict[str, Any]:
    """Those of one field.

    >>> columns_of("psi_range", [1, 4]), columns_of("cells_by_type", {"II": 2})
    ({'psi_lower': 1, 'psi_upper': 4}, {'cells_II': 2})
    """
    if name == "interval" or name.endswith(("_interval", "_bounds", "_range")):
        lower, upper = value or (None, None)
        return prefixed(name.rpartition("_")[0], {"lower": lower, "upper": upper})
    if name.endswith("_by_type"):
        return prefixed(name.removesuffix("_by_type"), value)
    if name == "q_learning":
        return prefixed("q", value or dict.fromkeys(each.name for each in fields(QLearning)))
    if name == "chain_lengths":
        return {"chains": len(value), "longest_chain": max(value, default=0)}
    if name in ("starts", "lost_starts"):
        return {name: value and cells_text(value)}
    if name == "notes":
        return {name: "; ".join(value)}
    return {name: value}


def prefixed(stem: str, parts: Mapping[str, Any]) -> dict[str, Any]:
    return {f"{stem}_{key}" if stem else key: value for key, value in parts.items()}
