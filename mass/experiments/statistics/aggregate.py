"""The interquartile mean of c/φ* over tasks and runs, and its performance profile.

The method is that of Agarwal and others, "Deep Reinforcement Learning at the Edge of the
Statistical Precipice" (NeurIPS 2021): a bootstrap draws each task's runs anew, and keeps the tasks.
With few runs its plain percentiles are too narrow, which two changes mend. It draws one run fewer
than a task has, which gives the right variance. And the interval is at least as wide as Student's,
with the bootstrap's standard error and Satterthwaite's degrees of freedom.
"""

from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass, field
from typing import Any, Final
from zlib import crc32

import numpy as np
from numpy.typing import NDArray

from mass.errors import MazeError
from mass.experiments.metrics import is_capped, is_sampled
from mass.experiments.results import Result
from mass.experiments.statistics.estimation import CREDIBLE, t_quantile
from mass.experiments.statistics.suites import Suite, suites_of
from mass.kernels.arrays import Reals
from mass.utils.seeding import Use, stream

METRIC: Final = "correctness_over_phi_star"
_RESAMPLES: Final = 2000
_MOST_AT_ONCE: Final = 1_000_000  # runs drawn
_MOST_POINTS: Final = 100  # of a profile
_PLACES: Final = 9  # A run that is optimal but for rounding is at 1.

Ints = NDArray[np.intp]
Interval = tuple[float, float]


@dataclass(frozen=True)
class ProfilePoint:
    """A corner of a performance profile."""

    ratio: float
    share: float  # of the runs whose c/φ* is at most that, with all tasks weighted alike
    interval: Interval | None


@dataclass(frozen=True, kw_only=True)
class Aggregate:
    """What `mass.compare(…, aggregate=True)` returns: one agent's c/φ* under one condition.

    `estimate` is the interquartile mean, that of the middle half of the runs on all tasks.
    `interval` is its 95% interval, or None if some task has a single run.

    >>> import mass
    >>> results = mass.evaluate(["woods100", "woods101"], "agentp-gradual", runs=3, trials=100)
    >>> [found] = mass.compare(results, aggregate=True)
    >>> found.tasks, found.runs, found.estimate
    (2, 6, 1.0)
    """

    metric: str = METRIC
    condition: str  # such as "effector_noise=0.25"; empty if there is only one
    agent: str
    estimate: float
    interval: Interval | None
    tasks: int
    runs: int  # on all of them
    failed_runs: int  # which count as never arriving
    steps: float | None  # the environment steps of a run, on average
    tasks_left_out: int  # because they have no φ*, or some agent was not run there
    repeated_tasks: int  # left out because their maze is counted already
    tasks_elsewhere: int  # under conditions in which every task is left out
    bounded_tasks: int  # whose φ* has only bounds. The lower is used, so c/φ* may be overstated.
    sampled: bool
    capped: bool
    shortfall: str | None  # what the agent was not given, of what it needs
    conditions: tuple[str, ...]  # of the tasks, in words
    task_names: tuple[str, ...] = field(default=(), repr=False)  # for a chart; not in JSON
    profile: tuple[ProfilePoint, ...] = field(repr=False)

    def to_dict(self) -> dict[str, Any]:
        """Its object in the JSON output."""
        record = asdict(self) | {"conditions": list(self.conditions)}
        del record["task_names"]
        for each in (record, *record["profile"]):
            each["interval"] = each["interval"] and list(each["interval"])
        return record | {"profile": list(record["profile"])}


def aggregates(results: Sequence[Result], seed: int = 0) -> list[Aggregate]:
    """For each condition, the agents from the lowest interquartile mean to the highest."""
    every = suites_of(results, lambda result: bool(ratios_of(result)))
    if not (suites := [each for each in map(_with_all_measured, every) if each.rows]):
        raise MazeError("an aggregate needs a task that has a φ*, and that all agents were run on")
    elsewhere = sum(each.size for each in every) - sum(each.size for each in suites)
    found = []
    for suite in suites:
        own = (_aggregate(suite, agent, elsewhere, seed) for agent in suite.agents)
        found += sorted(own, key=lambda each: each.estimate)
    return found


def _with_all_measured(suite: Suite) -> Suite:
    whole = [row for row in suite.rows if all(map(ratios_of, row))]
    return suite._replace(rows=whole, left_out=suite.left_out + len(suite.rows) - len(whole))


def ratios_of(result: Result) -> list[float]:
    """c/φ* in each run, if the task has a φ* or bounds on it. A run that failed never arrives."""
    optimum = result.phi_star or (result.phi_star_bounds and result.phi_star_bounds[0])
    if not (optimum and result.walk_cap):
        return []
    steps = result.values("correctness") + [result.walk_cap] * result.failed_runs
    return [round(each / optimum, _PLACES) for each in steps]


def _aggregate(suite: Suite, agent: str, elsewhere: int, seed: int) -> Aggregate:
    results = suite.results_of(agent)
    strata = [np.array(ratios_of(each)) for each in results]
    rng = stream(seed, Use.ESTIMATION, crc32(results[0].agent_key.name.encode(errors="replace")))
    estimate, interval, profile = summary(strata, rng)
    failed = sum(each.failed_runs for each in results)
    return Aggregate(
        condition=suite.condition,
        agent=agent,
        estimate=estimate,
        interval=interval,
        tasks=len(results),
        runs=sum(map(len, strata)),
        failed_runs=failed,
        steps=suite.steps_of(agent),
        tasks_left_out=suite.left_out,
        repeated_tasks=suite.repeats,
        tasks_elsewhere=elsewhere,
        bounded_tasks=sum(not each.phi_star for each in results),
        sampled=any(is_sampled(each, METRIC) for each in results),
        capped=bool(failed) or any(is_capped(each, METRIC) for each in results),
        shortfall=suite.shortfall_of(agent),
        conditions=suite.conditions(),
        task_names=suite.task_names(),
        profile=profile,
    )


def summary(
    strata: Sequence[Reals], rng: np.random.Generator
) -> tuple[float, Interval | None, tuple[ProfilePoint, ...]]:
    """From each task's ratios: their interquartile mean, its interval, and their profile."""
    sizes = np.array(list(map(len, strata)))
    runs = np.concatenate(strata)
    levels, places = np.unique(runs, return_inverse=True)
    trim = len(runs) // 4 / len(runs)  # whole runs, as scipy's `trim_mean` cuts
    weights = np.bincount(places, np.repeat(1 / sizes, sizes)).astype(float)
    shares = np.cumsum(weights) / len(strata)
    corners = np.arange(len(levels))
    if len(levels) > _MOST_POINTS:  # Those at which the profile passes each hundredth.
        corners = np.unique(_reaching(shares, np.linspace(0, 1, _MOST_POINTS + 1)))

    def statistics(weights: Reals) -> Reals:
        """From the weight of each level: the interquartile mean, then the profile."""
        below = np.cumsum(weights, axis=-1) / len(strata)
        middle = np.diff(below.clip(trim, 1 - trim), prepend=trim) / (1 - 2 * trim)
        return np.column_stack([middle @ levels, below[:, corners]]).round(_PLACES)

    [found] = statistics(weights[None])
    intervals: list[Interval | None] = [None] * len(found)
    if sizes.min() > 1:
        drawn = np.vstack(list(map(statistics, _resampled(places, sizes, len(levels), rng))))
        quartiles = levels[_reaching(shares, np.array([trim, 1 - trim]))]
        # What each run adds to each statistic.
        parts = np.column_stack([runs.clip(*quartiles), runs[:, None] <= levels[corners]])
        low, high = _widened(found, drawn, _freedom(parts, sizes))
        low[0] = max(low[0], min(1, levels[0]))
        low[1:], high[1:] = low[1:].clip(0, 1), high[1:].clip(0, 1)
        intervals = list(zip(low.tolist(), high.tolist(), strict=True))
    profile = map(ProfilePoint, levels[corners].tolist(), found[1:].tolist(), intervals[1:])
    return float(found[0]), intervals[0], tuple(profile)


def _reaching(shares: Reals, wanted: Reals) -> Ints:
    """The first level at which the share of runs reaches each of those wanted."""
    return np.searchsorted(shares.round(_PLACES), wanted.round(_PLACES))


def _resampled(places: Ints, sizes: Ints, levels: int, rng: np.random.Generator) -> Iterator[Reals]:
    """[resample, level] weights, in batches. `places` has the level of each run, task by task."""
    draws = sizes - 1
    firsts = np.repeat(np.cumsum(sizes) - sizes, draws)
    batch = max(1, _MOST_AT_ONCE // len(places))
    for done in range(0, _RESAMPLES, batch):
        count = min(batch, _RESAMPLES - done)
        within = rng.random((count, len(firsts))) * np.repeat(sizes, draws)
        bins = places[firsts + within.astype(int)] + levels * np.arange(count)[:, None]
        shares = np.tile(np.repeat(1 / draws, draws), count)
        yield np.bincount(bins.ravel(), shares, count * levels).astype(float).reshape(count, -1)


def _freedom(parts: Reals, sizes: Ints) -> Reals:
    """Satterthwaite's degrees of freedom for each column of [run, statistic]."""
    tasks = np.split(parts, np.cumsum(sizes)[:-1])
    variances = np.array([each.var(axis=0, ddof=1) / len(each) for each in tasks])
    unevenness = (variances**2 / (sizes[:, None] - 1)).sum(axis=0)
    fewest = np.full(parts.shape[1], sizes.min() - 1.0)
    return np.asarray(
        np.divide(variances.sum(axis=0) ** 2, unevenness, out=fewest, where=unevenness > 0)
    )


def _widened(found: Reals, drawn: Reals, freedom: Reals) -> tuple[Reals, Reals]:
    """The percentile interval of each statistic, or Student's where that reaches further."""
    tail = (1 - CREDIBLE) / 2
    low, high = np.quantile(drawn, [tail, 1 - tail], axis=0)
    error = np.where(np.ptp(drawn, axis=0) > 0, drawn.std(axis=0), 0)
    reach = np.array([t_quantile(each) for each in freedom]) * error
    return np.minimum(low, found - reach), np.maximum(high, found + reach)
