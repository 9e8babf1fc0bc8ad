"""Each agent's mean on each task, its lead over each other agent, and who leads them all."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import combinations, compress
from math import hypot, isclose, sqrt
from typing import Any, Final, NamedTuple

import numpy as np

from mass.experiments.metrics import (
    DIRECTIONS,
    cost_of,
    is_capped,
    is_sampled,
    range_of,
    task_metric,
)
from mass.experiments.results import Result
from mass.experiments.statistics.estimation import ROUNDING, is_constant, t_quantile
from mass.experiments.statistics.permutation import chances, holm
from mass.kernels.arrays import Reals
from mass.utils.iterables import grouped

_ROPE_IN_SDS: Final = 0.1


@dataclass(frozen=True, kw_only=True)
class Contrast:
    """One agent against another."""

    agent: str  # the other
    difference: float  # this one's mean less the other's
    interval: tuple[float, float]  # of that difference
    beats: float  # 1 less the one-sided p-value of this one's lead, for this pair alone
    clear: bool  # whether that lead is shown, allowing for every pair that was compared
    rope: float  # half the width of the region of practical equivalence
    equivalent: float  # the probability that the difference lies in it, if runs are normal


@dataclass(frozen=True, kw_only=True)
class Estimate:
    """What `mass.compare` returns: its estimate of one measure, for one agent on one task.

    `estimate` is the mean of the runs, and `interval` its 95% confidence interval. `versus` sets
    the agent against each of the others, and `leads` says whether it is clearly better than all.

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
    method: str  # "student-t", or "constant" if all runs agree
    estimate: float
    interval: tuple[float, float]
    leads: bool
    pairs: int  # that `clear` allows for
    steps: float | None  # the environment steps of a run, on average
    versus: tuple[Contrast, ...] = field(repr=False)
    conditions: dict[str, Any] = field(default_factory=dict, repr=False, hash=False)  # of the task
    sampled: bool = False  # whether the measure was sampled in some run
    capped: bool = False  # whether some walk never arrived, and counted as the cap
    shortfall: str | None = None  # what the agent was not given, of what it needs
    protocols: tuple[str, ...] = field(default=(), repr=False)  # notes on those that differ

    def to_dict(self) -> dict[str, Any]:
        """Its object in the JSON output."""
        versus = [vars(each) | {"interval": list(each.interval)} for each in self.versus]
        copies = {"interval": list(self.interval), "conditions": dict(self.conditions)}
        record = {name: value for name, value in vars(self).items() if name != "protocols"}
        return record | copies | {"versus": versus}


class Contest(NamedTuple):
    """The results on one task, and a measure by which to compare them."""

    results: Sequence[Result]
    metric: str


class _Sample:
    """One agent's runs in a contest."""

    def __init__(self, result: Result, metric: str) -> None:
        self.result = result
        self.metric = metric
        values = np.array(result.values(metric), float)
        self.values = values[np.isfinite(values)]
        self.runs = len(self.values)
        self.mean = self.sd = self.error = 0.0
        if self.runs and is_constant(self.values):
            self.mean = float(self.values[0])
        elif self.runs:
            self.mean = float(self.values.mean())
            self.sd = float(self.values.std(ddof=1))
            self.error = self.sd / sqrt(self.runs)

    def interval(self) -> tuple[float, float]:
        """Student's, within the range of the measure."""
        least, most = range_of(self.metric, self.result)
        reach = t_quantile(self.runs - 1) * self.error
        # A sampled c can be below φ.
        low = max(self.mean - reach, min(least, self.values.min()))
        return float(low), float(min(self.mean + reach, max(most, self.values.max())))


_Pair = tuple[_Sample, _Sample]


class _Verdicts(NamedTuple):
    """On the pairs that are allowed for together."""

    p_values: dict[_Pair, float]  # of a lead by the first over the second
    clear: set[_Pair]
    pairs: int


def estimates_of(contests: Iterable[Contest], rope: float | None = None) -> list[Estimate]:
    """For each agent that has the measure in two runs or more. This alone names leaders.

    `clear` allows for all the pairs on all the tasks that are compared by one measure. The tasks'
    own main measures count as one, so that a page and `mass compare` name the same leaders.
    """
    sampled = [(each, [_Sample(r, each.metric) for r in each.results]) for each in contests]
    verdicts = {
        family: _verdicts([samples for _, samples in own])
        for family, own in grouped(sampled, lambda each: _family(each[0])).items()
    }
    return [
        _estimate(sample, samples, verdicts[_family(contest)], rope)
        for contest, samples in sampled
        for sample in samples
        if sample.runs > 1
    ]


def _family(contest: Contest) -> str:
    return "main" if contest.metric == task_metric(contest.results) else contest.metric


def _verdicts(contests: Sequence[Sequence[_Sample]]) -> _Verdicts:
    tests = [test for samples in contests for test in _tests(samples)]
    leads = [min(test, key=test.__getitem__) for test in tests]
    shown = holm([2 * min(test.values()) for test in tests])
    p_values = {pair: p_value for test in tests for pair, p_value in test.items()}
    return _Verdicts(p_values, set(compress(leads, shown)), len(tests))


def _tests(samples: Sequence[_Sample]) -> Iterator[dict[_Pair, float]]:
    """Each pair's p-values, either way. A pair whose runs are all the same is no test."""
    for one, other in combinations((each for each in samples if each.runs > 1), 2):
        if is_constant(np.append(one.values, other.values)):
            continue
        scores = [DIRECTIONS[each.metric] * each.values for each in (one, other)]
        p_values = np.array(chances(*scores))
        # No agent may lead by the runs that it lacks, so its lead must hold if they were the worst.
        lacking = [each.result.runs - each.runs for each in (one, other)]
        if any(lacking):
            worst = min(each.min() for each in scores)
            filled: list[Reals] = [
                np.append(each, [worst] * more) for each, more in zip(scores, lacking, strict=True)
            ]
            p_values = np.where(lacking, np.maximum(p_values, chances(*filled)), p_values)
        yield {(one, other): float(p_values[0]), (other, one): float(p_values[1])}


def _contrast(one: _Sample, other: _Sample, verdicts: _Verdicts, rope: float | None) -> Contrast:
    from scipy.special import stdtr

    difference = 0.0 if isclose(one.mean, other.mean, rel_tol=ROUNDING) else one.mean - other.mean
    error = hypot(one.error, other.error)
    freedom = min(one.runs, other.runs) - 1  # Welch's estimate of it covers too little at 2 runs.
    reach = t_quantile(freedom) * error
    width = _ROPE_IN_SDS * hypot(one.sd, other.sd) / sqrt(2) if rope is None else rope
    equivalent = float(abs(difference) <= width)
    if error:
        below = stdtr(freedom, (np.array([-width, width]) - abs(difference)) / error)
        equivalent = float(below[1] - below[0])
    return Contrast(
        agent=other.result.agent,
        difference=difference,
        interval=(difference - reach, difference + reach),
        beats=1 - verdicts.p_values.get((one, other), 1.0),
        clear=(one, other) in verdicts.clear,
        rope=width,
        equivalent=equivalent,
    )


def _estimate(
    sample: _Sample, contest: Sequence[_Sample], verdicts: _Verdicts, rope: float | None
) -> Estimate:
    result = sample.result
    rivals = [each for each in contest if each.runs and each is not sample]
    return Estimate(
        task=result.task,
        metric=sample.metric,
        agent=result.agent,
        runs=sample.runs,
        method="student-t" if sample.sd else "constant",
        estimate=sample.mean,
        interval=sample.interval(),
        leads=bool(rivals) and all((sample, each) in verdicts.clear for each in rivals),
        pairs=verdicts.pairs,
        steps=cost_of(result),
        versus=tuple(_contrast(sample, each, verdicts, rope) for each in rivals if each.runs > 1),
        conditions=result.conditions,
        sampled=is_sampled(result, sample.metric),
        capped=is_capped(result, sample.metric),
        shortfall=result.shortfall,
    )
