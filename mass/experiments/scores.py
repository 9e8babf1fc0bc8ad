"""The score of a policy that was trained elsewhere, and such scores as results."""

from collections.abc import Iterable
from dataclasses import dataclass, field, fields, replace
from typing import Any

from mass.errors import MazeError
from mass.experiments.convergence import TOLERANCE
from mass.experiments.key import TaskKey
from mass.experiments.results import Result, Run, Setting, summarise
from mass.utils.escaping import printable


@dataclass(frozen=True, kw_only=True, repr=False)
class Score:
    """What `mass.score` gives. A figure that does not apply is None.

    Attributes:
        steps: The mean steps to food. A walk that fails or is cut counts as `cap`.
        value: On a POMDP, the expected discounted reward, in place of the steps.
        exact: Whether it was computed, and not sampled.
        error: The standard error of a sample; 0 if exact.
        cut_share: The share of walks that never arrive.
        phi_star: The least steps of any agent, if that is proven; else see `phi_star_bounds`.

    >>> import mass
    >>> score = mass.score(mass.expert("woods101"), "woods101")
    >>> round(score.steps, 2), score.exact, score.phi_star
    (2.9, True, 2.9)
    """

    task: str
    agent: str
    run: int
    timestep: int
    steps: float | None
    value: float | None
    exact: bool
    error: float
    cut_share: float
    cap: int
    phi_star: float | None
    phi_star_bounds: tuple[float, float] | None
    optimal_value_bounds: tuple[float, float] | None
    _setting: Setting = field(compare=False)

    def __repr__(self) -> str:
        name, mean = ("value", self.value) if self.steps is None else ("steps", self.steps)
        text = f"{name} {mean:.4g}" if self.exact else f"{name} ≈{mean:.4g} ±{self.error:.2g}"
        if self.cut_share > TOLERANCE:
            text += f", with {100 * self.cut_share:.2g}% of walks capped at {self.cap}"
        optimum = f"; φ* {self.phi_star:.4g}" if self.phi_star else ""
        return f"<Score of {printable(f'{self.agent} on {self.task}')}: {text}{optimum}>"

    def to_dict(self) -> dict[str, Any]:
        own = {each.name: getattr(self, each.name) for each in fields(self)[:-1]}
        return own | {"conditions": self._setting.conditions}


def results_of(scores: Iterable[Score]) -> list[Result]:
    """One for each task and agent. A run's scores are its curve, and the latest its measures."""
    groups: dict[tuple[TaskKey, str], dict[int, dict[int, Score]]] = {}
    for each in scores:
        runs = groups.setdefault((each._setting.task_key, each.agent), {})
        if runs.setdefault(each.run, {}).setdefault(each.timestep, each) != each:
            raise MazeError(
                f"two scores of {each.agent} on {each.task} differ, and have the same run and "
                "timestep; give mass.score an agent, run or timestep that tells them apart"
            )
    results = []
    for runs in groups.values():
        curves = [[points[at] for at in sorted(points)] for points in runs.values()]
        result = summarise(curves[0][-1]._setting, map(_run, curves))
        results.append(replace(result, converged_runs=None))
    return results


def _run(curve: list[Score]) -> Run:
    last = curve[-1]
    name, key = ("value", "value") if last.steps is None else ("correctness", "steps")
    measures: dict[str, Any] = {name: getattr(last, key), f"{name}_error": last.error}
    for flag, least in (("optimal", last._setting.phi_prime), ("reached_phi_star", last.phi_star)):
        if least and last.steps:
            measures[flag] = last.cut_share <= TOLERANCE and last.steps <= least + TOLERANCE
    series = {"steps": "timestep", name: key, f"{name}_error": "error", "cut_share": "cut_share"}
    return Run(
        run=last.run,
        cut_share=last.cut_share,
        steps=last.timestep or None,
        sampled=not all(each.exact for each in curve),
        curve={own: [getattr(each, of) for each in curve] for own, of in series.items()},
        **measures,
    )
