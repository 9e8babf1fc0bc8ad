"""`mass.compare`: Bayesian estimates of each agent's measures, and of their differences."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import asdict, dataclass, field
from math import sqrt
from typing import Any, Final, Literal, overload
from zlib import crc32

import numpy as np

from mass.errors import MazeError
from mass.experiments.metrics import (
    DIRECTIONS,
    checked_metrics,
    chosen_metric,
    is_capped,
    is_sampled,
    range_of,
)
from mass.experiments.results import Result, by_task
from mass.experiments.statistics.estimation import ROUNDING, Posterior, credible_interval, posterior
from mass.experiments.statistics.ranking import Rank, ranking
from mass.experiments.store import Stored, labelled_results
from mass.kernels.arrays import Reals
from mass.utils.seeding import Use, stream

_ON_MAZES: Final = ("correctness", "convergence", "rules")
_LATENT: Final = ("knowledge", "generalisation", "rules", "trial_seconds")
_ROPE_IN_SDS: Final = 0.1


@dataclass(frozen=True, kw_only=True)
class Contrast:
    """One agent against another."""

    agent: str  # the other
    difference: float  # this one's value less the other's
    interval: tuple[float, float]
    beats: float  # the probability that this one is the better
    rope: float  # half the width of the region of practical equivalence
    equivalent: float  # the probability that the difference lies in it


@dataclass(frozen=True, kw_only=True)
class Estimate:
    """What `mass.compare` returns: its estimate of one measure, for one agent on one task.

    `interval` is the 95% credible interval, and `versus` sets the agent against each of the others.

    >>> import mass
    >>> results = mass.evaluate("woods100", "agentp-gradual", runs=3, trials=50)
    >>> [found] = mass.compare(results, "rules")
    >>> found.agent, found.estimate, found.interval
    ('agentp-gradual', 10.0, (10.0, 10.0))
    """

    task: str
    metric: str
    agent: str
    runs: int  # that have the measure
    method: str  # "student-t", "bootstrap" or "constant"
    estimate: float
    interval: tuple[float, float]  # the narrowest that holds 95%
    versus: tuple[Contrast, ...] = field(repr=False)
    conditions: dict[str, Any] = field(default_factory=dict, repr=False, hash=False)  # of the task
    sampled: bool = False  # whether the measure was sampled in some run
    capped: bool = False  # whether some walk never arrived, and counted as the cap

    def to_dict(self) -> dict[str, Any]:
        """Its object in the JSON output."""
        versus = [asdict(each) | {"interval": list(each.interval)} for each in self.versus]
        return asdict(self) | {"interval": list(self.interval), "versus": versus}


@overload
def compare(
    results: Stored | Iterable[Stored],
    metrics: str | Iterable[str] | None = None,
    *,
    rope: float | None = None,
    seed: int = 0,
    rename: Mapping[str, str] | None = None,
    across_tasks: Literal[False] = False,
) -> list[Estimate]: ...
@overload
def compare(
    results: Stored | Iterable[Stored],
    metrics: str | Iterable[str] | None = None,
    *,
    rope: float | None = None,
    seed: int = 0,
    rename: Mapping[str, str] | None = None,
    across_tasks: Literal[True],
) -> list[Rank]: ...
def compare(
    results: Stored | Iterable[Stored],
    metrics: str | Iterable[str] | None = None,
    *,
    rope: float | None = None,
    seed: int = 0,
    rename: Mapping[str, str] | None = None,
    across_tasks: bool = False,
) -> list[Estimate] | list[Rank]:
    """Estimate how well each agent does, and the probability that it beats each other agent.

    There is an `Estimate` for each task, measure and agent that has two runs or more.

    Args:
        results: Results of `mass.evaluate`, or folders of them.
        metrics: The measures to compare. By default, correctness, convergence and rules on a maze,
            and the measures of latent learning elsewhere.
        rope: The region of practical equivalence: differences up to this do not matter. By default,
            a tenth of the pooled standard deviation of the two agents.
        seed: Fixes the draws from the posteriors.
        rename: A dict from the names of agents or tasks to the names to show.
        across_tasks: Return a `Rank` for each agent instead: its mean rank over the tasks, with
            Friedman's test and Nemenyi's.

    >>> import mass
    >>> agents = ["agentp-gradual", "random"]
    >>> results = mass.evaluate(["woods100", "woods101"], agents, runs=3, trials=50)
    >>> first = mass.compare(results, "correctness")[0]
    >>> first.task, first.agent, first.versus[0].agent, first.versus[0].beats
    ('woods100', 'agentp-gradual', 'random', 1.0)
    """
    chosen = checked_metrics([metrics] if isinstance(metrics, str) else list(metrics or ()), rope)
    gathered = labelled_results(results, rename)
    if not across_tasks:
        return all_estimates(gathered, chosen, rope, seed)
    if rope is not None:
        raise MazeError("rope does not apply to ranks across tasks")
    return [
        rank for each in chosen or [chosen_metric(gathered)] for rank in ranking(gathered, each)
    ]


def all_estimates(
    results: Sequence[Result], chosen: Sequence[str] = (), rope: float | None = None, seed: int = 0
) -> list[Estimate]:
    """Of each task and metric. The results must be named apart, as by `labelled_results`."""
    estimates = [
        estimate
        for own in by_task(results).values()
        for metric in chosen or _usual_metrics(own[0])
        for estimate in estimates_on_task(own, metric, rope, seed)
    ]
    if not estimates:
        raise MazeError(f"no agent has {' or '.join(chosen) or 'a measure'} in two runs or more")
    return estimates


def _usual_metrics(result: Result) -> Sequence[str]:
    if result.aliasing_type:
        return _ON_MAZES
    if result.main_metric == "value":
        return "value", "rules", "trial_seconds"
    return ("reward", *_LATENT) if result.task_kind == "gymnasium" else _LATENT


def _difference(one: Reals | float, other: Reals | float) -> Reals:
    """0 where they differ by rounding alone, as two sums of the same steps can."""
    return np.where(np.isclose(one, other, rtol=ROUNDING, atol=0), 0.0, np.subtract(one, other))


def _fitted(result: Result, values: Reals, metric: str, seed: int) -> Posterior:
    least, most = range_of(metric, result)
    bounds = min(least, values.min()), max(most, values.max())  # A sampled c can be below φ.
    return posterior(values, stream(seed, Use.ESTIMATION, crc32(result.agent.encode())), bounds)


def estimates_on_task(
    results: Sequence[Result], metric: str, rope: float | None = None, seed: int = 0
) -> list[Estimate]:
    by_agent = {each.agent: each for each in results if len(each.values(metric)) > 1}
    samples = {agent: np.array(each.values(metric), float) for agent, each in by_agent.items()}
    fitted = {agent: _fitted(by_agent[agent], samples[agent], metric, seed) for agent in samples}

    def contrast(agent: str, other: str) -> Contrast:
        difference = _difference(fitted[agent].draws, fitted[other].draws)
        # The spread of the runs as the model sees it, which one outlier does not inflate.
        pooled = sqrt(sum(fitted[a].draws.var() * len(samples[a]) for a in (agent, other)) / 2)
        width = _ROPE_IN_SDS * pooled if rope is None else rope
        return Contrast(
            agent=other,
            difference=float(_difference(fitted[agent].mean, fitted[other].mean)),
            interval=credible_interval(difference),
            beats=float(np.mean(DIRECTIONS[metric] * difference > 0)),
            rope=width,
            equivalent=float(np.mean(np.abs(difference) <= width)),
        )

    return [
        Estimate(
            task=results[0].task,
            metric=metric,
            agent=agent,
            runs=len(samples[agent]),
            method=each.method,
            estimate=each.mean,
            interval=credible_interval(each.draws),
            versus=tuple(contrast(agent, other) for other in fitted if other != agent),
            conditions=results[0].conditions,
            sampled=is_sampled(by_agent[agent], metric),
            capped=is_capped(by_agent[agent], metric),
        )
        for agent, each in fitted.items()
    ]
