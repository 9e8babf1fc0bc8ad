"""The numbers of a curve: its runs set side by side, their mean and spread, and their marks."""

from collections.abc import Iterator, Sequence
from typing import Any, Final, NamedTuple

import numpy as np

from mass.experiments.metrics import is_sampled
from mass.experiments.results import Result, Run
from mass.kernels.arrays import Reals
from mass.show.charts.common import XAxis
from mass.show.charts.yardsticks import unit_of

# Many curves, or very many runs, get fewer points each, to keep a page small and to save memory.
_FEWEST_POINTS: Final = 120
_MOST_POINTS: Final = 2000
_POINTS_IN_A_CHART: Final = 12_000
_MOST_VALUES: Final = 2_000_000
_MOST_STEP_POINTS: Final = 300  # of a curve against environment steps
_OF_THE_FROZEN_POLICY: Final = ("correctness", "value")

# Where a run was measured, and its rows there: the measure, and then one for each mark.
Track = tuple[Reals, Reals]


class Curve(NamedTuple):
    along: Reals  # trials or steps
    mean: Reals
    low: Reals  # the 10th percentile of the runs
    high: Reals  # the 90th
    runs: int
    marks: dict[str, Any]  # for each, whether it applies to some run at each point
    is_thinned: bool

    @property
    def present_marks(self) -> list[str]:
        return [mark for mark, applies in self.marks.items() if applies.any()]


def points_for(curves: int) -> int:
    """The most that each may have, in a chart with so many."""
    return int(np.clip(_POINTS_IN_A_CHART // curves, _FEWEST_POINTS, _MOST_POINTS))


def measured_curve(
    results: Sequence[Result],
    measure: str,
    relative: bool = False,
    x: XAxis = "trials",
    points: int = _MOST_POINTS,
) -> Curve:
    """A measure at each checkpoint. A run that ended early keeps its last value."""

    def track(result: Result, run: Run) -> Track:
        values = np.divide(run.curve[measure], unit_of(result) if relative else 1)
        none = np.zeros(len(values))
        if measure in _OF_THE_FROZEN_POLICY:
            keys = f"{measure}_error", "cut_share", "fall_share"
            errors, cut, fell = (np.asarray(run.curve.get(key, none)) for key in keys)
            marks = [errors + result.estimated, cut, fell]
        else:
            marks = [none + is_sampled(result, measure), none, none]
        along = run.curve["steps" if x == "steps" else "trial"]
        return np.asarray(along), np.array([values, *marks])

    tracks = [track(each, run) for each in results for run in each.history if not run.error]
    if x == "steps":
        along = np.unique(np.concatenate([own for own, _ in tracks]))
        along = along[along >= max(own[0] for own, _ in tracks)]  # once every run has a value
        kept = along[_some_of(len(along), min(points, _MOST_STEP_POINTS))]
        # To interpolate would credit a run with what it had yet to learn.
        table = [rows[:, np.searchsorted(own, kept, side="right") - 1] for own, rows in tracks]
    else:
        along = _longest(tracks)
        kept = along[_some_of(len(along), points)]
        table = _interpolated(tracks, kept)
    return _summed_up(kept, table, ("sampled", "capped", "fell"), len(kept) < len(along))


def exploit_curve(results: Sequence[Result], relative: bool, window: int, points: int) -> Curve:
    """The moving average of the steps in exploit trials."""
    count = sum(result.runs for result in results)
    points = min(points, max(_FEWEST_POINTS, _MOST_VALUES // count))

    def tracks_of(result: Result) -> Iterator[Track]:
        cap = result.walk_cap or result.conditions.get("cap") or np.inf
        for recorded in filter(None, (run.exploit_steps[:] for run in result.history)):
            steps = np.array(recorded)
            kept = _some_of(len(steps), points)
            means = _moving_average(steps, window) / (unit_of(result) if relative else 1)
            yield kept + 1.0, np.array([means[kept], _moving_average(steps >= cap, window)[kept]])

    tracks = [track for result in results for track in tracks_of(result)]
    trials = _longest(tracks)
    return _summed_up(trials, _interpolated(tracks, trials), ("capped",), len(trials) < trials[-1])


def _moving_average(values: Any, window: int) -> Reals:
    """Of each value and those before it. At first there are fewer than the window holds.

    >>> _moving_average(np.array([2, 4, 9, 1]), 2).tolist()
    [2.0, 3.0, 6.5, 5.0]
    """
    sums = np.append(0, np.cumsum(values))
    ends = np.arange(1, len(values) + 1)
    starts = np.maximum(ends - window, 0)
    return np.asarray((sums[ends] - sums[starts]) / (ends - starts))


def _some_of(count: int, most: int) -> Any:
    """Indices from the first to the last, of which a log axis too has enough at its start.

    >>> _some_of(3, 8).tolist(), _some_of(101, 9).tolist()
    ([0, 1, 2], [0, 9, 20, 40, 60, 80, 100])
    """
    if count <= most:
        return np.arange(count)
    early = np.geomspace(1, count, most // 3).round().astype(int) - 1
    return np.union1d(early, np.linspace(0, count - 1, most - most // 3, dtype=int))


def _longest(tracks: Sequence[Track]) -> Reals:
    return max((own for own, _ in tracks), key=lambda own: own[-1])


def _interpolated(tracks: Sequence[Track], trials: Reals) -> list[Reals]:
    return [np.array([np.interp(trials, own, row) for row in rows]) for own, rows in tracks]


def _summed_up(along: Reals, table: list[Reals], marks: Sequence[str], is_thinned: bool) -> Curve:
    values, *marked = np.swapaxes(table, 0, 1)
    low, high = np.percentile(values, [10, 90], axis=0)
    applies = {mark: (rows > 0).any(axis=0) for mark, rows in zip(marks, marked, strict=True)}
    return Curve(along, values.mean(axis=0), low, high, len(values), applies, is_thinned)
