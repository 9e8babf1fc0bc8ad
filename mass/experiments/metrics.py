"""The measures by which agents can be compared: their names, directions and ranges."""

from collections.abc import Sequence
from math import inf, isfinite
from typing import Final

from mass.defaults import FOOD_REWARD
from mass.errors import MazeError, hint
from mass.experiments.results import Result

_MORE_IS_BETTER: Final = 1
_LESS_IS_BETTER: Final = -1
DIRECTIONS: Final = {
    "correctness": _LESS_IS_BETTER,
    "correctness_over_phi_prime": _LESS_IS_BETTER,
    "correctness_over_phi_star": _LESS_IS_BETTER,
    "convergence": _LESS_IS_BETTER,
    "knowledge": _MORE_IS_BETTER,
    "generalisation": _MORE_IS_BETTER,
    "rules": _LESS_IS_BETTER,
    "trial_seconds": _LESS_IS_BETTER,
    "reward": _MORE_IS_BETTER,
    "value": _MORE_IS_BETTER,
    "steps": _LESS_IS_BETTER,
    "steps_to_final_policy": _LESS_IS_BETTER,
    "experience": _LESS_IS_BETTER,
    "cut_share": _LESS_IS_BETTER,
    "fall_share": _LESS_IS_BETTER,
    "online_steps": _LESS_IS_BETTER,
}
IN_STEPS: Final = ("correctness", "correctness_over_phi_prime", "correctness_over_phi_star")
_OF_THE_FROZEN_POLICY: Final = (*IN_STEPS, "convergence", "cut_share", "fall_share", "value")
_ALIASES: Final = {
    "generalization": "generalisation",
    "population": "rules",
    "time": "trial_seconds",
}


def checked_metrics(names: Sequence[str], rope: float | None = None) -> list[str]:
    metrics = [*map(_metric_named, names)]
    if rope is not None and not (isfinite(rope) and rope >= 0 and len(metrics) == 1):
        raise MazeError("rope is a number from 0 in the units of one metric, which must be named")
    return list(dict.fromkeys(metrics))


def _metric_named(name: object) -> str:
    if isinstance(name, str):
        name = name.lower().replace("-", "_")
        if (metric := _ALIASES.get(name, name)) in DIRECTIONS:
            return metric
    raise MazeError(f"no metric {name!r}{hint(name, DIRECTIONS)}")


def chosen_metric(results: Sequence[Result], name: str | None = None) -> str:
    """The one named, or else the one that most of these results are judged by."""
    if name is not None:
        return checked_metrics([name])[0]
    usual = [result.main_metric for result in results]
    return max(dict.fromkeys(usual), key=usual.count, default="correctness")


def task_metric(results: Sequence[Result]) -> str:
    """The one by which the agents on one task are judged. Not every agent has knowledge."""
    usual = {each.main_metric for each in results}
    return usual.pop() if len(usual) == 1 else "reward"


def range_of(metric: str, result: Result) -> tuple[float, float]:
    """The least and the most that a measure can be on a task."""
    if metric in IN_STEPS:
        cap = result.walk_cap or inf
        units = dict(zip(IN_STEPS, (1, result.phi_prime, result.phi_star), strict=True))
        unit = units[metric] or 1
        return min(result.phi or 1, result.phi_star or inf, cap) / unit, cap / unit
    if metric == "value":
        return -inf, result.optimal_value_bounds[1] if result.optimal_value_bounds else inf
    if metric == "reward":
        return (0, FOOD_REWARD) if result.aliasing_type else (-inf, inf)
    if metric in ("knowledge", "generalisation", "cut_share", "fall_share"):
        return 0, 1
    if metric == "convergence":
        return 0, result.trials + result.final_trials
    return 0, inf


def cost_of(result: Result) -> float | None:
    """The environment steps of a run, on average."""
    return result.steps.mean if result.steps else None


def is_sampled(result: Result, metric: str) -> bool:
    if metric == "knowledge":
        return result.knowledge_sampled
    if metric in ("online_steps", "reward"):  # Each is the mean of some trials.
        return getattr(result, metric) is not None
    return bool(result.sampled_runs or result.estimated) and metric in _OF_THE_FROZEN_POLICY


def is_capped(result: Result, metric: str) -> bool:
    if metric == "online_steps":
        return any(run.online_capped for run in result.history)
    return metric in (*IN_STEPS, "value") and (result.has_cut_walks or result.has_falls)
