"""How near a reading of AgentP comes to Tables 10, 11 and 16, as a gap for each figure."""

from collections.abc import Iterator, Sequence
from statistics import fmean
from typing import Final, NamedTuple

from mass.experiments.results import Result, Spread
from mass.papers import published
from mass.papers.agentp.literature import always_optimal, matched
from mass.papers.agentp.new_mazes import over_phi_prime, solved_on_each_side
from mass.papers.agreement import PUBLISHED_RUNS
from mass.papers.studies import MODES

ALL: Final = "all three"
CRITERION: Final = """The gap between a published figure and ours is their difference over the
    larger of the two, or the plain difference if they are shares. So it runs from 0 to 1, and it is
    1 where no run of ours converged. The quicker mode is taken as the ratio of the two modes'
    trials. A table's gap is the mean of its figures' gaps, and the three tables count equally."""


class Trials(NamedTuple):
    """To convergence, on one maze."""

    published: float
    ours: float | None


def gap(theirs: float, ours: float | None) -> float:
    """The gap between two positive figures, from 0 to 1.

    >>> gap(40, 10), gap(10, 40), gap(10, None)
    (0.75, 0.75, 1.0)
    """
    return 1.0 if ours is None else abs(theirs - ours) / max(theirs, ours)


def table_gaps(literature: Sequence[Result], large: Sequence[Result]) -> dict[str, float]:
    """The gap from each table, and last from all three."""
    gaps = {
        "Table 10": fmean(_gaps_10(literature)),
        "Table 11": fmean(_gaps_11(literature)),
        "Table 16": fmean(_gaps_16(large)),
    }
    return gaps | {ALL: fmean(gaps.values())}


def _gaps_10(results: Sequence[Result]) -> Iterator[float]:
    for row, result in matched("agentp-table-10", results):
        optimal = (result.optimal_runs or 0) / result.runs
        yield abs(int(row["optimal_runs"]) / PUBLISHED_RUNS - optimal)
        yield gap(float(row["correctness"]), _mean(result.correctness))
    yield 1 - fmean(always_optimal(results))


def _gaps_11(results: Sequence[Result]) -> Iterator[float]:
    adjusting, gradual = (trials_by_maze(results, agent) for agent in MODES)
    for maze, first in adjusting.items():
        second = gradual[maze]
        yield from (gap(*first), gap(*second))
        our_ratio = second.ours / first.ours if first.ours and second.ours else None
        yield gap(second.published / first.published, our_ratio)


def _gaps_16(results: Sequence[Result]) -> Iterator[float]:
    rows = published.table("agentp-table-16")
    for agent in MODES:
        theirs, ours = map(fmean, solved_on_each_side(results, agent))
        yield abs(theirs - ours)
        yield gap(*map(fmean, over_phi_prime(rows, results, agent)))


def trials_by_maze(results: Sequence[Result], agent: str) -> dict[str, Trials]:
    return {
        result.task: Trials(float(row["convergence"]), _mean(result.convergence))
        for row, result in matched("agentp-table-11", results)
        if result.agent == agent
    }


def _mean(spread: Spread | None) -> float | None:
    return spread.mean if spread else None
