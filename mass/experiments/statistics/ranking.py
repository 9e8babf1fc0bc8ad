"""Ranking k agents on one task and on N, with Friedman's test and Nemenyi's test of each pair.

    χ² = 12N / (k(k + 1)) · Σ (R − (k + 1) / 2)²        CD = q · √(k(k + 1) / 6N)

R is an agent's mean rank, and q a quantile of the Studentised range, over √2. The p-values rest
on large-sample approximations. Those fail for two agents, so they get the exact sign test.
"""

from collections.abc import Sequence
from dataclasses import asdict, dataclass, field
from math import inf, sqrt
from typing import Any

import numpy as np

from mass.errors import MazeError
from mass.experiments.metrics import DIRECTIONS, is_capped, is_sampled
from mass.experiments.results import Result
from mass.experiments.statistics.estimation import ROUNDING
from mass.experiments.statistics.permutation import LEVEL
from mass.experiments.statistics.suites import Suite, suites_of
from mass.kernels.arrays import Reals


@dataclass(frozen=True, kw_only=True)
class Gap:
    """One agent's mean rank against another's."""

    agent: str  # the other
    difference: float  # this one's less the other's, so negative if this one is the better
    p_value: float  # Nemenyi's, or the sign test's where there are two agents
    significant: bool  # whether both tests are, at the 5% level


@dataclass(frozen=True, kw_only=True)
class Rank:
    """What `mass.compare(…, across_tasks=True)` returns: one agent's standing under one condition.

    The figures of Friedman's test are the same for every agent under that condition.

    >>> import mass
    >>> agents = ["agentp-gradual", "random"]
    >>> results = mass.evaluate(["woods100", "woods101"], agents, runs=3, trials=50)
    >>> [(rank.agent, rank.mean_rank) for rank in mass.compare(results, across_tasks=True)]
    [('agentp-gradual', 1.0), ('random', 2.0)]
    """

    metric: str
    condition: str  # such as "effector_noise=0.25"; empty if there is only one
    agent: str
    mean_rank: float  # 1 is the best
    steps: float | None  # the environment steps of a run, on average
    tasks: int  # that were ranked
    tasks_left_out: int  # because some agent was not run there, or none has the measure
    repeated_tasks: int  # left out because their maze is counted already
    tasks_elsewhere: int  # under conditions that have too few tasks or agents to be ranked
    statistic: float  # Friedman's χ², corrected for ties
    uncorrected_statistic: float
    p_value: float
    critical_difference: float
    sampled: bool  # whether the measure was sampled in some run
    capped: bool  # whether some walk never arrived, and counted as the cap
    shortfall: str | None  # what the agent was not given, of what it needs
    conditions: tuple[str, ...]  # of the tasks, in words
    task_names: tuple[str, ...] = field(default=(), repr=False)  # for a chart; not in JSON
    versus: tuple[Gap, ...]

    @property
    def beaten(self) -> list[str]:
        """The agents that it is significantly better than."""
        return [gap.agent for gap in self.versus if gap.significant and gap.difference < 0]

    def to_dict(self) -> dict[str, Any]:
        """Its object in the JSON output."""
        versus = list(map(asdict, self.versus))
        record = asdict(self) | {"conditions": list(self.conditions), "versus": versus}
        del record["task_names"]
        return record


def ranks_of(scores: Reals) -> Reals:
    """Ranks along the last axis, from 1 for the highest. Ties share the mean of their ranks.

    Scores are tied if they differ by rounding alone, as two sums of the same steps can.

    >>> ranks_of(np.array([5, 9, 5, 1])).tolist()
    [2.5, 1.0, 2.5, 4.0]
    """
    own, others = scores[..., :, None], scores[..., None, :]
    tied = np.isclose(own, others, rtol=ROUNDING, atol=0)
    higher = (others > own) & ~tied
    return np.asarray(higher.sum(axis=-1) + (tied.sum(axis=-1) + 1) / 2)


def ranks_by(metric: str, results: Sequence[Result]) -> list[float]:
    """The rank of each result's mean. One that lacks the measure comes last."""
    spreads = (getattr(each, metric) for each in results)
    scores = [DIRECTIONS[metric] * spread.mean if spread else -inf for spread in spreads]
    return list(map(float, ranks_of(np.array(scores))))


def best_by(metric: str, results: Sequence[Result]) -> list[Result]:
    """The result with the best mean, or all that tie for it. None, if none has the measure."""
    measured = [each for each in results if getattr(each, metric)]
    ranks = ranks_by(metric, measured)
    return [each for each, rank in zip(measured, ranks, strict=True) if rank == min(ranks)]


def ranking(results: Sequence[Result], metric: str) -> list[Rank]:
    """For each condition, the agents from the best mean rank to the worst."""
    ranked, elsewhere = ranked_suites(results, metric)
    if not ranked:
        raise MazeError(
            f"ranking by {metric} needs two agents or more, all run on two tasks or more that are "
            "different mazes under the same conditions"
        )
    return [rank for suite in ranked for rank in _ranks(suite, metric, elsewhere)]


def ranked_suites(results: Sequence[Result], metric: str) -> tuple[list[Suite], int]:
    """Those with two agents and two tasks or more, and the number of tasks in the rest."""
    suites = suites_of(results, lambda result: bool(getattr(result, metric)))
    ranked = [each for each in suites if len(each.agents) > 1 and len(each.rows) > 1]
    return ranked, sum(each.size for each in suites) - sum(each.size for each in ranked)


def ranks_in(suite: Suite, metric: str) -> Reals:
    """[task, agent]"""
    return np.array([ranks_by(metric, row) for row in suite.rows])


def _ranks(suite: Suite, metric: str, elsewhere: int) -> list[Rank]:
    agents = suite.agents
    ranks = ranks_in(suite, metric)
    uncorrected, statistic, p_value = _friedman(ranks)
    critical_difference, pair_p_values = nemenyi(ranks)
    if len(agents) == 2:
        pair_p_values = np.full((2, 2), _sign_test(ranks))
    means = ranks.mean(axis=0).tolist()
    order = sorted(range(len(agents)), key=means.__getitem__)

    def gap(one: int, other: int) -> Gap:
        of_pair = float(pair_p_values[one, other])
        return Gap(
            agent=agents[other],
            difference=means[one] - means[other],
            p_value=of_pair,
            significant=max(of_pair, p_value) < LEVEL,
        )

    return [
        Rank(
            metric=metric,
            condition=suite.condition,
            agent=agents[one],
            mean_rank=means[one],
            steps=suite.steps_of(agents[one]),
            tasks=len(suite.rows),
            tasks_left_out=suite.left_out,
            repeated_tasks=suite.repeats,
            tasks_elsewhere=elsewhere,
            statistic=statistic,
            uncorrected_statistic=uncorrected,
            p_value=p_value,
            critical_difference=critical_difference,
            sampled=any(is_sampled(row[one], metric) for row in suite.rows),
            capped=any(is_capped(row[one], metric) for row in suite.rows),
            shortfall=suite.shortfall_of(agents[one]),
            conditions=suite.conditions(),
            task_names=suite.task_names(),
            versus=tuple(gap(one, other) for other in order if other != one),
        )
        for one in order
    ]


def _friedman(ranks: Reals) -> tuple[float, float, float]:
    """From [task, agent] ranks: χ² as above, χ² corrected for ties, and the p-value of that."""
    from scipy.stats import chi2

    tasks, agents = ranks.shape
    middle = (agents + 1) / 2
    between = tasks * float(np.square(ranks.mean(axis=0) - middle).sum())
    variance = float(np.square(ranks - middle).sum()) / (tasks * (agents - 1))
    statistic = between / variance if variance else 0.0
    return 12 * between / (agents * (agents + 1)), statistic, float(chi2.sf(statistic, agents - 1))


def _sign_test(ranks: Reals) -> float:
    """From the [task, agent] ranks of two agents: the p-value of their wins, ties apart."""
    from scipy.stats import binomtest

    wins = (ranks == 1).sum(axis=0)
    return float(binomtest(int(wins[0]), int(wins.sum())).pvalue) if wins.any() else 1.0


def nemenyi(ranks: Reals) -> tuple[float, Reals]:
    """From [task, agent] ranks: the critical difference, and the [agent, agent] p-values."""
    from scipy.stats import studentized_range

    tasks, agents = ranks.shape
    means = ranks.mean(axis=0)
    error = sqrt(agents * (agents + 1) / (12 * tasks))
    gaps = np.abs(np.subtract.outer(means, means))
    critical_difference = float(studentized_range.ppf(1 - LEVEL, agents, np.inf)) * error
    return critical_difference, np.asarray(studentized_range.sf(gaps / error, agents, np.inf))
