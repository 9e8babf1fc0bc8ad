"""Agents ranked over many tasks, with Friedman's test and Nemenyi's."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass
from math import inf
from typing import Any

import numpy as np

from mass.errors import MazeError
from mass.experiments.labels import statements
from mass.experiments.metrics import DIRECTIONS
from mass.experiments.results import Result, by_task
from mass.experiments.statistics.friedman import LEVEL, friedman, ranks_of


@dataclass(frozen=True, kw_only=True)
class Gap:
    """One agent's mean rank against another's."""

    agent: str  # the other
    difference: float  # this one's less the other's, so negative if this one is the better
    p_value: float  # Nemenyi's
    significant: bool  # whether both tests are, at the 5% level


@dataclass(frozen=True, kw_only=True)
class Rank:
    """What `mass.compare(…, across_tasks=True)` returns: one agent's standing over all tasks.

    The figures of Friedman's test are the same in every agent's `Rank`.

    >>> import mass
    >>> agents = ["agentp-gradual", "random"]
    >>> results = mass.evaluate(["woods100", "woods101"], agents, runs=3, trials=50)
    >>> [(rank.agent, rank.mean_rank) for rank in mass.compare(results, across_tasks=True)]
    [('agentp-gradual', 1.0), ('random', 2.0)]
    """

    metric: str
    agent: str
    mean_rank: float  # 1 is the best
    tasks: int  # that were ranked
    tasks_left_out: int  # because some agent was not run there, or none has the measure
    statistic: float  # Friedman's χ², corrected for ties
    uncorrected_statistic: float
    p_value: float
    critical_difference: float
    conditions: tuple[str, ...]  # of the tasks, in words
    versus: tuple[Gap, ...]

    def to_dict(self) -> dict[str, Any]:
        """Its object in the JSON output."""
        versus = list(map(asdict, self.versus))
        return asdict(self) | {"conditions": list(self.conditions), "versus": versus}


def ranking(results: Sequence[Result], metric: str) -> list[Rank]:
    """Best first, by each task's means. Where an agent's runs lack the measure, it comes last."""
    agents = list(dict.fromkeys(each.agent for each in results if getattr(each, metric)))
    rows = [{each.agent: each for each in own} for own in by_task(results).values()]
    shared = [[row[agent] for agent in agents] for row in rows if row.keys() >= set(agents)]
    shared = [row for row in shared if any(getattr(each, metric) for each in row)]
    if len(agents) < 2 or len(shared) < 2:
        raise MazeError(
            f"ranking by {metric} needs two agents or more, all run on two tasks or more"
        )
    test = friedman(ranks_of(np.array([[_score(each, metric) for each in row] for row in shared])))
    means, order = test.mean_ranks.tolist(), np.argsort(test.mean_ranks, kind="stable").tolist()
    ranked = [each for row in shared for each in row]
    conditions = tuple(statements((r.task, r.conditions) for r in ranked))

    def gap(one: int, other: int) -> Gap:
        p_value = float(test.pair_p_values[one, other])
        return Gap(
            agent=agents[other],
            difference=means[one] - means[other],
            p_value=p_value,
            significant=max(p_value, test.p_value) < LEVEL,
        )

    return [
        Rank(
            metric=metric,
            agent=agents[one],
            mean_rank=means[one],
            tasks=len(shared),
            tasks_left_out=len(rows) - len(shared),
            statistic=test.statistic,
            uncorrected_statistic=test.uncorrected,
            p_value=test.p_value,
            critical_difference=test.critical_difference,
            conditions=conditions,
            versus=tuple(gap(one, other) for other in order if other != one),
        )
        for one in order
    ]


def _score(result: Result, metric: str) -> float:
    """Rounded, since two sums of the same steps can differ in their last digits."""
    spread = getattr(result, metric)
    return DIRECTIONS[metric] * float(f"{spread.mean:.9g}") if spread else -inf
