"""Whether a figure of ours agrees with a published one: a criterion for each kind of figure."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from statistics import mean, stdev
from typing import Any, Final

import numpy as np
from scipy import stats

from mass.show.tables.table import Cell, Style
from mass.show.wording.phrases import ratio

LEVEL: Final = 0.05
PUBLISHED_RUNS: Final = 50
_RANGE_SLACK: Final = 0.02
_MISSING: Final = Cell()


@dataclass(frozen=True)
class Pair:
    """A published figure and ours. Either may be missing, and then there is no verdict."""

    published: str = ""  # as it is printed
    ours: Cell = _MISSING
    agrees: bool | None = None
    criterion: str = ""
    published_detail: str = ""
    reason: str = ""

    def because(self, reason: str) -> "Pair":
        """With the reason, if there is a disagreement to explain."""
        return replace(self, reason=reason) if self.agrees is False else self


def unpublished(value: object, style: Style = "", **details: Any) -> Pair:
    """A figure that only we have. The arguments are those of a `Cell`."""
    return Pair(ours=Cell(value, style, **details))


def same(published: str, ours: object) -> Pair:
    return Pair(published, Cell(ours), published == str(ours) if published else None, "equal")


def rounds_to(published: str, ours: float, places: int = 2) -> Pair:
    """The papers drop trailing zeros, so a figure's places are given, not counted.

    >>> rounds_to("2.9", 2.904).agrees, rounds_to("2.9", 2.93).agrees
    (True, False)
    """
    agrees = abs(float(published) - ours) <= 0.6 / 10**places
    return Pair(published, Cell(ours, f".{places}f"), agrees, "equal but for rounding")


def within(published: str, ours: Cell, slack: float, *, share: bool = False) -> Pair:
    allowed, words = (slack * float(published), f"{slack:.0%}") if share else (slack, f"{slack:g}")
    return Pair(published, ours, abs(float(published) - ours.value) <= allowed, f"within {words}")


def among_runs(published: str, median: float, extremes: tuple[float, float]) -> Pair:
    """For a figure that was published from a single run."""
    lowest, highest = extremes
    agrees = (1 - _RANGE_SLACK) * lowest <= float(published) <= (1 + _RANGE_SLACK) * highest
    criterion = f"within {_RANGE_SLACK:.0%} of the range of our runs"
    return Pair(published, Cell(median, ratio, bounds=extremes), agrees, criterion)


def like_share(published: int, out_of: int, ours: int, our_total: int) -> Pair:
    counts = np.array([[published, out_of - published], [ours, our_total - ours]])
    agrees = bool(stats.fisher_exact(counts).pvalue >= LEVEL)
    criterion = f"shares that Fisher's exact test does not tell apart at {LEVEL:.0%}"
    return Pair(str(published), Cell(ours, out_of=our_total), agrees, criterion, f"of {out_of}")


def like_mean(
    published: str, sd: str | None, ours: Sequence[float], places: int, count: int = PUBLISHED_RUNS
) -> Pair:
    """`sd` is blank where the published runs did not vary, and None where it is not known."""
    detail = f"±{sd}" if sd else ""
    if len(ours) < 2:
        return Pair(published, Cell(ours[0] if ours else None, f".{places}f"), None, "", detail)
    centre, spread = mean(ours), stdev(ours)
    theirs = spread if sd is None else float(sd or 0)
    agrees = not means_differ((float(published), theirs, count), (centre, spread, len(ours)))
    criterion = f"means that Welch's test does not tell apart at {LEVEL:.0%}"
    if sd is None:
        criterion += ", taking the paper's spread to be ours"
    style = f".{places}f" if spread or centre % 1 else ".0f"
    return Pair(published, Cell(centre, style, error=spread or None), agrees, criterion, detail)


def means_differ(one: tuple[float, float, int], other: tuple[float, float, int]) -> bool:
    """Welch's test, on two of (mean, standard deviation, count)."""
    if not (one[1] or other[1]):
        return one[0] != other[0]
    return bool(stats.ttest_ind_from_stats(*one, *other, equal_var=False).pvalue < LEVEL)


def claim(holds: bool, evidence: str) -> Pair:
    """Something that a paper says in words, put to our results."""
    return Pair("yes", Cell("yes" if holds else "no", remark=evidence), holds)


def claim_of_all(cases: Sequence[bool], what: str = "") -> Pair:
    """Something that a paper says of every one of these cases."""
    return claim(all(cases), f"{sum(cases)} of {len(cases)} {what}".rstrip())
