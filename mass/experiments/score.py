"""`mass.score`: the score of a policy that was trained elsewhere, and such scores as results."""

from collections.abc import Iterable
from dataclasses import dataclass, field, fields, replace
from functools import lru_cache
from math import floor, hypot
from os import PathLike
from pathlib import Path
from typing import Any, Final, cast

from mass.controller.controller import Controller
from mass.controller.document import read_controller
from mass.defaults import MOST_EFFORT
from mass.errors import MazeError, blaming, check_count, check_range
from mass.experiments.key import TaskKey
from mass.experiments.results import Configuration, Result, Run, summarise
from mass.experiments.run import TOLERANCE
from mass.experiments.tasks import task_of
from mass.learners.scoring.callables import Policy, check_policy, numbered
from mass.learners.scoring.compiled import EvalSpec
from mass.learners.scoring.controllers import check_fit
from mass.learners.scoring.python import score_policy
from mass.maze.cells import Cell
from mass.maze.sources import Source
from mass.measures.bootstrap import standard_errors
from mass.problem.conditions import Conditions, has_noise
from mass.problem.problem import FiniteProblem, GoalModelProblem, ModelProblem
from mass.problem.reading import Reading
from mass.problem.sources import Subject, problems_of
from mass.utils.escaping import printable
from mass.utils.options import Effort, Seeded, takes
from mass.utils.seeding import Use, stream

_LEAST_EFFORT: Final = 0.01  # Any less gives too few walks to estimate their error.
_MOST_KEPT: Final = 100_000  # transitions, of a problem whose task is kept among many others


@dataclass(frozen=True, kw_only=True, repr=False)
class Score:
    """What `mass.score` gives. A figure that does not apply is None.

    Attributes:
        steps: The mean steps to food. A walk that fails or is cut counts as `cap`.
        value: On a POMDP, the expected discounted reward, in place of the steps. A model that is
            judged in steps has it too, where it follows from those.
        exact: Whether it was computed, and not sampled.
        error: The standard error of a sample; 0 if exact.
        estimated: Whether the model rests on a sample. `error` then includes that.
        cut_share: The share of walks that are still going at the cap.
        fall_share: The share that end on an enemy, where there is one.
        lost_starts: In a maze, the starts from which most walks do not arrive.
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
    fall_share: float | None
    lost_starts: tuple[Cell, ...] | None = None
    cap: int
    estimated: bool = False
    phi_star: float | None
    phi_star_bounds: tuple[float, float] | None
    optimal_value_bounds: tuple[float, float] | None
    _configuration: Configuration = field(compare=False)

    def __repr__(self) -> str:
        name, mean = ("value", self.value) if self.steps is None else ("steps", self.steps)
        text = f"{name} {mean:.4g}" if self.exact else f"{name} ≈{mean:.4g} ±{self.error:.2g}"
        if self.cut_share > TOLERANCE:
            text += f", with {_percent(self.cut_share)} of walks capped at {self.cap}"
        if (self.fall_share or 0) > TOLERANCE:
            text += f", with {_percent(self.fall_share or 0)} of walks falling"
        optimum = f"; φ* {'≈' * self.estimated}{self.phi_star:.4g}" if self.phi_star else ""
        return f"<Score of {printable(f'{self.agent} on {self.task}')}: {text}{optimum}>"

    def to_dict(self) -> dict[str, Any]:
        own = {each.name: getattr(self, each.name) for each in fields(self)[:-1]}
        return own | {"conditions": self._configuration.conditions}


def _policy_of(given: Any) -> Policy:
    """Other text than a path is more likely a learner's name, given by mistake."""
    if isinstance(given, str | PathLike) and Path(given).suffix:
        return read_controller(Path(given))
    check_policy(given)
    return cast(Policy, given)


def _percent(share: float) -> str:
    """To two figures, or as many more as keep it from passing for all."""
    percent = 100 * share
    return f"{floor(10 * percent) / 10:g}%" if percent >= 99.5 else f"{percent:.2g}%"


def results_of(scores: Iterable[Score]) -> list[Result]:
    """One for each task and agent. A run's scores are its curve, and the latest its measures."""
    groups: dict[tuple[TaskKey, str], dict[int, dict[int, Score]]] = {}
    for each in scores:
        runs = groups.setdefault((each._configuration.task_key, each.agent), {})
        if runs.setdefault(each.run, {}).setdefault(each.timestep, each) != each:
            raise MazeError(
                f"two scores of {each.agent} on {each.task} differ, and have the same run and "
                "timestep; give mass.score an agent, run or timestep that tells them apart"
            )
    results = []
    for runs in groups.values():
        curves = [[points[at] for at in sorted(points)] for points in runs.values()]
        result = summarise(curves[0][-1]._configuration, map(_run, curves))
        results.append(replace(result, converged_runs=None))
    return results


def _run(curve: list[Score]) -> Run:
    last = curve[-1]
    name, key = ("value", "value") if last.steps is None else ("correctness", "steps")
    measures: dict[str, Any] = {name: getattr(last, key), f"{name}_error": last.error}
    lost = last.cut_share + (last.fall_share or 0)
    for flag, least in (
        ("optimal", last._configuration.phi_prime),
        ("reached_phi_star", last.phi_star),
    ):
        if least and last.steps and not has_noise(last._configuration.conditions):
            measures[flag] = lost <= TOLERANCE and last.steps <= least + TOLERANCE
    series = {"steps": "timestep", name: key, f"{name}_error": "error", "cut_share": "cut_share"}
    return Run(
        run=last.run,
        cut_share=last.cut_share,
        fall_share=last.fall_share,
        lost_starts=last.lost_starts,
        steps=last.timestep or None,
        sampled=not last.exact,
        curve={own: [getattr(each, of) for each in curve] for own, of in series.items()},
        **measures,
    )


@takes(Seeded, Effort, Conditions, Reading)
def score(
    policy: Policy | Source,
    maze: Subject | Source | Iterable[Subject | Source],
    *,
    agent: str = "policy",
    run: int = 0,
    timestep: int = 0,
    **options: Any,
) -> Any:
    """A policy's `Score` on a maze or a POMDP, or a list of them for several, or for a folder.

    `effort` multiplies the budgets for an exact score, and the walks of a sampled one.

    Args:
        policy: `policy(percept, last_action, memory)` gives `(choice, memory)`. A choice is an
            action, or a probability for each. A `Controller` is a policy, and its path will do.
            In a function or a Gymnasium environment, the percept is its own observation.
        maze: A maze, a POMDP or an environment, its name or its path, or a list or folder of them.
        agent: The policy's name in tables and charts.
        run: Which training it comes from, where there were several.
        timestep: The steps of training so far, which place the score on a learning curve.
        **options: Listed here by `takes`.

    >>> score(lambda percept, last_action, memory: (2, None), "woods100")
    <Score of policy on woods100: steps 26, with 50% of walks capped at 50; φ* 2.333>
    """
    policy = _policy_of(policy)
    for name, count in (("run", run), ("timestep", timestep)):
        check_count(name, count, 0, 2**63)
    seed = Seeded.among(options).seed
    effort = Effort.among(options).effort
    check_range(_LEAST_EFFORT, MOST_EFFORT, effort=effort)
    scores = []
    for problem in problems_of(maze, options):
        with blaming(problem.name):
            problem = FiniteProblem.required(problem, "a score needs a known model")
            if isinstance(policy, Controller):
                check_fit(policy, problem)
            is_small = problem.pomdp.reward.size <= _MOST_KEPT
            task = (_kept_task if is_small else _last_task)(problem)
            rng = stream(seed, Use.MEASURING, task.stream)
            assert task.spec
            own = numbered(policy, problem.interface)
            measured = score_policy(own, task.spec_by_start or task.spec, rng, effort)
            mean, error, cut_share, fall_share, _ = measured
            if isinstance(problem, ModelProblem) and problem.is_estimated:
                # Replicates share their walks' random numbers, so a few will do for each.
                share = effort if error is None else _LEAST_EFFORT * 10
                capped = problem.with_default_cap(task.spec.cap)
                error = hypot(error or 0, _error_of_model(own, capped, seed, share))
        facts = task.facts
        earned = None if task.counts_steps else mean
        if isinstance(problem, GoalModelProblem):
            earned = problem.goal.value(mean, round(1 - cut_share - fall_share, 12))
        scores.append(
            Score(
                task=task.name,
                agent=str(agent),
                run=run,
                timestep=timestep,
                steps=mean if task.counts_steps else None,
                value=earned,
                exact=error is None,
                error=error or 0.0,
                cut_share=cut_share,
                fall_share=fall_share if task.can_fall else None,
                lost_starts=task.lost_starts(measured),
                cap=task.problem.objective.cap,
                estimated=problem.is_estimated,
                phi_star=facts.phi_star,
                phi_star_bounds=facts.phi_star_bounds,
                optimal_value_bounds=facts.optimal_value_bounds,
                _configuration=Configuration(
                    agent=str(agent), seed=0, trials=0, settings={}, **vars(facts)
                ),
            )
        )
    is_file = isinstance(maze, str | PathLike) and not Path(maze).is_dir()
    return scores[0] if is_file or not isinstance(maze, Iterable | PathLike) else scores


def _error_of_model(policy: Policy, problem: ModelProblem, seed: int, effort: float) -> float:
    def figures(other: ModelProblem) -> dict[str, float]:
        spec = EvalSpec(other.pomdp, *problem.objective)
        return {"mean": score_policy(policy, spec, stream(seed, Use.MEASURING), effort).mean}

    return standard_errors(problem, figures)["mean"]


# A learning curve scores the same problem again and again, and its optimum takes a search.
_kept_task = lru_cache(maxsize=256)(task_of)
_last_task = lru_cache(maxsize=1)(task_of)
