"""`mass.explain`: which measures of the mazes go with each agent's results."""

import warnings
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import compress
from statistics import fmean
from typing import Any, Final, NamedTuple
from zlib import crc32

import numpy as np

from mass.errors import MazeError, blaming
from mass.experiments.labels import Label
from mass.experiments.mazes import mazes_of
from mass.experiments.metrics import DIRECTIONS, checked_metrics, is_capped, is_sampled
from mass.experiments.results import Result
from mass.experiments.statistics.aggregate import METRIC, Interval, ratios_of
from mass.experiments.statistics.correlation import FEWEST_MAZES, RankCorrelation, rank_correlations
from mass.experiments.statistics.permutation import LEVEL
from mass.experiments.statistics.suites import Suite, suites_of
from mass.experiments.store import Stored, labelled_results
from mass.kernels.arrays import Reals
from mass.maze.cells import Cell
from mass.maze.maze import Maze
from mass.maze.sources import Source
from mass.measures.analysis import analyze
from mass.measures.options import Measuring
from mass.measures.predictors import DISTANCE, SIZE, predictors_taken, value_of
from mass.measures.profile import as_plain
from mass.problem.reading import Reading
from mass.problem.sources import origins_of
from mass.utils.iterables import as_list, grouped
from mass.utils.options import Keywords, Parallel, takes
from mass.utils.parallel import in_order
from mass.utils.progress import with_progress
from mass.utils.seeding import Use, stream

_WORST: Final = 5  # mazes listed
# A run that never gets so far has none of these. It counts as its whole length.
TIMES_TAKEN: Final = ("convergence", "steps_to_final_policy")


@dataclass(frozen=True)
class LostStart:
    start: Cell
    runs: int  # in which most walks from there do not arrive


class Point(NamedTuple):
    """One maze in a scatter plot."""

    task: str
    measure: float
    result: float


@dataclass(frozen=True, kw_only=True)
class WorstMaze:
    task: str
    mean: float  # of the metric
    runs: int
    sampled: bool
    capped: bool
    bounded: bool  # whether φ* has only bounds, so that c/φ* may be overstated
    lost_starts: tuple[LostStart, ...] | None  # the most often lost first; None if not recorded


@dataclass(frozen=True, kw_only=True)
class Correlation:
    """What `mass.explain` returns: how one measure of the mazes goes with one agent's results.

    The manual's page on failures defines each field. A figure that cannot be had is None.

    >>> import mass
    >>> results = mass.evaluate(["woods100", "maze4"], "acs2", runs=2, trials=200)
    >>> first = mass.explain(results)[0]
    >>> first.tasks, first.correlation, first.clear, first.worst[0].task
    (2, None, False, 'woods100')
    """

    metric: str
    condition: str  # such as "effector_noise=0.25"; empty if there is only one
    agent: str
    measure: str
    tasks: int  # the mazes that have the measure
    correlation: float | None
    interval: Interval | None
    clear: bool
    partial_correlation: float | None  # once size and distance are allowed for
    partial_interval: Interval | None
    holds: bool  # whether it is clear both ways, with one sign
    comparisons: int  # the pairs of an agent and a measure that the intervals allow for
    tasks_left_out: int  # because they are no mazes, were not found, or lack the metric
    repeated_tasks: int
    failed_runs: int
    bounded_tasks: int
    sampled: bool
    capped: bool
    shortfall: str | None
    conditions: tuple[str, ...]  # of the tasks, in words
    worst: tuple[WorstMaze, ...] = field(repr=False)  # without those on which it is optimal
    points: tuple[Point, ...] = field(repr=False)
    every_maze: tuple[WorstMaze, ...] = field(default=(), repr=False)  # for the marks of its points

    @property
    def task_names(self) -> tuple[str, ...]:
        return tuple(Label.of(each.task).name for each in self.every_maze)

    def to_dict(self) -> dict[str, Any]:
        """Its object in the JSON output."""
        for_charts = "points", "every_maze"
        return {key: as_plain(value) for key, value in vars(self).items() if key not in for_charts}


class Explanation(list[Correlation]):
    """A list of correlations, which Jupyter shows as tables.

    Attributes:
        missing: The tasks whose mazes were not kept, and were not found.
    """

    missing: Sequence[str] = ()

    @property
    def request(self) -> str:
        """What to ask the user for, if any maze is missing."""
        return _request(self.missing)

    def _repr_html_(self) -> str:
        from mass.show.tables.tabulate import explanation_html

        return explanation_html(self)


def _request(missing: Sequence[str]) -> str:
    if not missing:
        return ""
    more = f" and {len(missing) - 1:,} more" if len(missing) > 1 else ""
    return (
        f"the results do not keep the maze of {missing[0]}{more}, and no other at hand has its "
        "hash; give the files or their folder with --mazes"
    )


@takes(Measuring, Parallel, Reading)
def explain(
    results: Stored | Iterable[Stored],
    metric: str | None = None,
    *,
    mazes: Maze | Source | Iterable[Maze | Source] = (),
    rename: Mapping[str, str] | None = None,
    **options: Any,
) -> list[Correlation]:
    """Say which measures of the mazes go with each agent's results.

    Returns a `Correlation` for each agent and measure, the strongest first. `mass.tabulate` prints
    them with the worst mazes, and `mass.plot` draws them.

    Args:
        results: Results of `mass.evaluate`, scores of `mass.score`, or folders of results.
        metric: The measure of the results. By default "correctness_over_phi_star".
        mazes: Files or folders with the mazes of older results, which did not keep them.
        rename: A dict from the names of agents or tasks to the names to show.
        **options: Listed here by `takes`.

    >>> import mass
    >>> mazes = mass.generate("9x9", 30, empty_cells="3:30", open="0:1")
    >>> results = mass.evaluate(mazes, "random", runs=1, trials=1)
    >>> found = explain(results, "correctness", quick=True)
    >>> "phi" in [each.measure for each in found if each.clear]
    True
    """
    found = explanation_of(labelled_results(results, rename), metric, as_list(mazes), options)
    if found.request:
        warnings.warn(found.request, stacklevel=3)
    return found


def checked_options(
    metric: str | None, has_mazes: bool, options: Keywords
) -> tuple[str, Measuring]:
    """The metric by its own name, and how the mazes are to be measured."""
    [metric] = checked_metrics([METRIC if metric is None else metric])
    measuring = Measuring.among(options)
    if not has_mazes:
        Reading.among(options).refuse(Reading.declared(), "does nothing without --mazes")
    return metric, measuring


def explanation_of(
    results: Sequence[Result], metric: str | None, sources: Sequence[object], options: Keywords
) -> Explanation:
    metric, measuring = checked_options(metric, bool(sources), options)
    jobs = Parallel.among(options).jobs
    mazes = mazes_of(results, [m for m in origins_of(sources, options) if isinstance(m, Maze)])
    unfound = (r.task for r in results if r.task_kind == "maze" and r.task_hash not in mazes)
    missing = list(dict.fromkeys(map(str, unfound)))
    samples = list(_samples(results, metric, mazes))
    if not any(each.mazes for each in samples):
        raise MazeError(_request(missing) or f"there is no maze on which {metric} was measured")
    enough = (each for each in samples if len(each.mazes) >= FEWEST_MAZES)
    measures = _measures((maze for each in enough for maze in each.mazes), measuring, jobs)
    names = predictors_taken(measuring)
    tables = [_Table(sample, names, measures) for sample in samples]
    comparisons = sum(len(each.testable) for each in tables)
    found = Explanation(row for each in tables for row in each.rows(comparisons, measuring.seed))
    found.missing = missing
    return found


class _Sample(NamedTuple):
    """One agent's results under one condition, with the maze of each."""

    metric: str
    suite: Suite
    mazes: list[Maze]

    @property
    def results(self) -> list[Result]:
        return self.suite.results_of(self.suite.agents[0])

    def shared_fields(self) -> dict[str, Any]:
        """Those of a `Correlation` that are the same for every measure."""
        [agent] = self.suite.agents
        described = [self._described(each) for each in self.results]
        missed = (each for each in described if self.metric != METRIC or each.mean > 1)
        worst = sorted(missed, key=lambda each: DIRECTIONS[self.metric] * each.mean)
        return {
            "metric": self.metric,
            "condition": self.suite.condition,
            "agent": agent,
            "tasks_left_out": self.suite.left_out,
            "repeated_tasks": self.suite.repeats,
            "failed_runs": sum(each.failed_runs for each in self.results),
            "bounded_tasks": sum(each.bounded for each in described),
            "sampled": any(each.sampled for each in described),
            "capped": any(each.capped for each in described),
            "shortfall": self.suite.shortfall_of(agent),
            "conditions": self.suite.conditions(),
            "worst": tuple(worst[:_WORST]),
            "every_maze": tuple(described),
        }

    def _described(self, result: Result) -> WorstMaze:
        values = _values(result, self.metric)
        measured = result.values("correctness" if self.metric == METRIC else self.metric)
        return WorstMaze(
            task=str(result.task),
            mean=fmean(values),
            runs=len(values),
            sampled=is_sampled(result, self.metric),
            capped=len(measured) < len(values) or is_capped(result, self.metric),
            bounded=self.metric == METRIC and not result.phi_star,
            lost_starts=_lost_starts(result),
        )


def _samples(
    results: Sequence[Result], metric: str, mazes: Mapping[str, Maze]
) -> Iterator[_Sample]:
    by_task = {each.task: mazes.get(each.task_hash) for each in results}

    def is_measured(result: Result) -> bool:
        return bool(by_task[result.task] and _values(result, metric))

    for agent, own in grouped(results, lambda each: each.agent).items():
        for suite in suites_of(own, is_measured):
            found = [maze for [result] in suite.rows if (maze := by_task[result.task])]
            yield _Sample(metric, suite._replace(agents=[agent]), found)


def _values(result: Result, metric: str) -> list[float]:
    """In each run. One that failed never arrives, and one that never settled takes all its time."""
    if metric == METRIC:
        return ratios_of(result)
    values = result.values(metric)
    if metric in TIMES_TAKEN and not result.is_scored:
        unsettled = (r for r in result.history if r.steps and getattr(r, metric) is None)
        trials = result.trials + result.final_trials
        values += [trials if metric == "convergence" else run.steps or 0 for run in unsettled]
    return values


def _lost_starts(result: Result) -> tuple[LostStart, ...] | None:
    """A run that lost no walk lost no start, whether it recorded that or not."""
    losing = [run.lost_starts for run in result.history if run.cut_share or run.fall_share]
    if None in losing or result.failed_runs == result.runs:
        return None
    counts = Counter(start for starts in losing for start in starts or ())
    starts = sorted(counts, key=lambda start: (-counts[start], start))
    return tuple(LostStart(start, counts[start]) for start in starts)


def _measures(mazes: Iterable[Maze], measuring: Measuring, jobs: int) -> dict[Maze, list[float]]:
    """Those that the options allow, of each maze itself: without noise, and without a cap."""
    distinct = list(dict.fromkeys(mazes))
    names = predictors_taken(measuring)

    def measured(maze: Maze) -> list[float]:
        with blaming(maze.name):
            profile = analyze(maze, locations=False, reachable_only=True, **measuring.changed())
        return [value_of(name, profile) for name in names]

    rows = in_order(measured, distinct, measuring.useful_threads(jobs))
    return dict(zip(distinct, with_progress(rows, len(distinct), "Analysing"), strict=True))


class _Table:
    """A sample as columns: its results, and each measure. NaN is a measure that was not found."""

    def __init__(
        self, sample: _Sample, names: Sequence[str], measures: Mapping[Maze, list[float]]
    ) -> None:
        self._sample = sample
        self._outcome = np.array([fmean(_values(each, sample.metric)) for each in sample.results])
        self._is_enough = len(sample.mazes) >= FEWEST_MAZES
        blank = [np.nan] * len(names)
        rows = [measures[maze] if self._is_enough else blank for maze in sample.mazes]
        columns = np.reshape(rows, (-1, len(names))).T
        self._columns: dict[str, Reals] = dict(zip(names, columns, strict=True))

    @cached_property
    def testable(self) -> list[str]:
        """The measures that enough mazes have, and over which both they and the results vary."""

        def is_testable(column: Reals) -> bool:
            pairs = np.column_stack([column, self._outcome])[~np.isnan(column)].round(9)
            return len(pairs) >= FEWEST_MAZES and bool((pairs != pairs[0]).any(axis=0).all())

        return [name for name, column in self._columns.items() if is_testable(column)]

    def rows(self, comparisons: int, seed: int) -> list[Correlation]:
        """The strongest first."""
        level = LEVEL / max(1, comparisons)
        rng = stream(seed, Use.ESTIMATION, crc32(self._outcome.round(9).tobytes()))
        plain = self._correlations(level, rng, ())
        partial = self._correlations(level, rng, (SIZE, DISTANCE))
        shared = self._sample.shared_fields() | {"comparisons": comparisons}
        rows = [self._row(m, plain.get(m), partial.get(m), shared) for m in self._columns]
        return sorted(
            rows, key=lambda r: (r.correlation is None, -round(abs(r.correlation or 0), 9))
        )

    def _correlations(
        self, level: float, rng: np.random.Generator, controls: Sequence[str]
    ) -> dict[str, RankCorrelation | None]:
        """Measures that the same mazes have, and that have the same controls, are done together."""

        def setting(name: str) -> tuple[bytes, tuple[str, ...]]:
            return np.isnan(self._columns[name]).tobytes(), tuple(c for c in controls if c != name)

        found: dict[str, RankCorrelation | None] = {}
        for (_, allowed_for), names in grouped(self.testable, setting).items():
            known = ~np.isnan(self._columns[names[0]])
            table = np.column_stack([self._columns[name][known] for name in (*names, *allowed_for)])
            predictors, fixed = np.hsplit(table, [len(names)])
            each = rank_correlations(self._outcome[known], predictors, level, rng, fixed)
            found.update(zip(names, each, strict=True))
        return found

    def _row(
        self,
        name: str,
        plain: RankCorrelation | None,
        partial: RankCorrelation | None,
        shared: Mapping[str, Any],
    ) -> Correlation:
        known = ~np.isnan(self._columns[name])
        tasks = (str(each.task) for each in self._sample.results)
        points = map(Point, tasks, self._columns[name].tolist(), self._outcome.tolist())
        sign = plain.sign if plain else 0
        return Correlation(
            measure=name,
            tasks=int(known.sum()) if self._is_enough else len(known),
            correlation=plain.value if plain else None,
            interval=plain.interval if plain else None,
            clear=bool(sign),
            partial_correlation=partial.value if partial else None,
            partial_interval=partial.interval if partial else None,
            holds=bool(sign and partial and partial.sign == sign),
            points=tuple(compress(points, known)),
            **shared,
        )
