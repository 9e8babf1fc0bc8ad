"""The measures that are shown in several places, as cells. Each estimate and bound is marked."""

from math import ceil, floor, log10
from typing import Final

from mass.experiments.metrics import is_capped, is_sampled
from mass.experiments.results import Result
from mass.measures.pomdps import POMDPProfile
from mass.measures.profile import Profile
from mass.show.tables.table import Cell, Style
from mass.show.wording.phrases import MANY_STEPS, ratio, steps

Bounds = tuple[float, float]

_PLACES: Final = {  # of a measure's mean; the rest are whole
    "correctness": 2,
    "correctness_over_phi_prime": 2,
    "correctness_over_phi_star": 2,
    "online_steps": 2,
    "rules": 1,
    "reward": 1,
    "trial_seconds": 6,
    "knowledge": 3,
    "generalisation": 3,
    "cut_share": 3,
    "fall_share": 3,
}
_MOST_PLACES: Final = 100
_MOST_WRITTEN_OUT: Final = 8  # places
_NEXT_TO_NOTHING: Final = 1e-6  # as a share of the informed value, or of 1 if that is less


def mean_of(result: Result, metric: str) -> Cell:
    """With the standard deviation, and the number of runs if not all have the measure."""
    if not (spread := getattr(result, metric)):
        return Cell()
    places = value_places(result) if metric == "value" else _PLACES.get(metric, 0)
    runs = len(result.values(metric))
    cell = Cell(
        spread.mean,
        to_places(places),
        error=spread.sd if round(spread.sd or 0, places) else None,
        remark=str(runs) if runs < result.runs else "",
        sampled=is_sampled(result, metric),
        capped=is_capped(result, metric),
        short=bool(result.shortfall),
    )
    return with_sampling_error(cell, result, metric, places)


def with_sampling_error(cell: Cell, result: Result, metric: str, places: int) -> Cell:
    """The cell of a mean, with the standard error of any sample, rounded up."""
    if not result.sampling_error(metric):
        return cell
    error = ceil(10**places * result.sampling_error(metric)) / 10**places
    if cell.error is None and not cell.remark:
        return cell._replace(error=error, remark="s.e.")
    remarks = cell.remark, f"s.e. {cell.styled(error)}"
    return cell._replace(remark=", ".join(filter(None, remarks)))


def phi_prime(profile: Profile) -> Cell:
    if not profile.phi_prime_samples or profile.phi_prime_error is None:
        return Cell(profile.phi_prime, ".2f")
    error = ceil(100 * profile.phi_prime_error) / 100
    return Cell(profile.phi_prime, ".2f", error=error, sampled=True)


def phi_star(of: Profile | POMDPProfile | Result) -> Cell:
    cell = step_bounds(of.phi_star_bounds) if of.phi_star is None else Cell(of.phi_star, steps)
    return as_estimate(cell, of.optimum_error) if isinstance(of, Result) and of.estimated else cell


def as_estimate(cell: Cell, error: float | None) -> Cell:
    """With its mark, and its standard error if that shows in its style."""
    shows = error and cell.styled(error) != cell.styled(0.0)
    return cell._replace(sampled=True, error=error if shows else None)


def psi_range(profile: Profile) -> Cell:
    extremes = profile.psi_range
    return Cell(None, ratio, bounds=extremes, between="–", order=extremes[1] if extremes else None)


def step_bounds(bounds: Bounds | None) -> Cell:
    if bounds is None:
        return Cell()
    lower, upper = bounds
    if lower == upper:
        return Cell(lower, steps)
    if upper < MANY_STEPS:
        return Cell(None, ".2f", bounds=_rounded_outwards(bounds, 2))
    return Cell(None, ",.0f", bounds=_rounded_outwards(bounds, 0))


def whole_bounds(bounds: tuple[int, int | None] | None) -> Cell:
    if bounds and bounds[0] == bounds[1]:
        return Cell(bounds[0], ",")
    return Cell(None, ",", bounds=bounds)


def value(amount: float | None, informed: float | None) -> Cell:
    """An expected reward: to three places, or three figures if it is small.

    The model's informed value gives the scale, on which a far smaller amount is 0.

    >>> print(value(0.00123, 5), value(-3e-12, 5), value(1.937e-10, 2e-9))
    0.00123 0.000 1.94e-10
    """
    return Cell(amount, to_places(_places(amount or 0, informed)))


def value_bounds(bounds: Bounds | None, informed: float | None) -> Cell:
    """One figure if both round to it."""
    if bounds is None:
        return Cell()
    lower, upper = (value(each, informed) for each in bounds)
    if str(lower) == str(upper):
        return lower
    places = _places(max(map(abs, bounds)), informed)
    return Cell(None, to_places(places), bounds=_rounded_outwards(bounds, places))


def optimum(result: Result) -> Cell:
    cell = value_bounds(result.optimal_value_bounds, result.informed_value)
    return as_estimate(cell, result.optimum_error) if result.estimated else cell


def memoryless_value(result: Result) -> Cell:
    return value(result.memoryless_value, result.informed_value)._replace(sampled=result.estimated)


def value_places(result: Result) -> int:
    """Those of a learner's value: three, or more in a model whose values are all small."""
    return _places(result.informed_value or 0, result.informed_value)


def _places(amount: float, informed: float | None) -> int:
    if abs(amount) < _NEXT_TO_NOTHING * min(abs(informed or 1), 1):
        return 3
    return min(max(3, 2 - floor(log10(abs(amount) or 1))), _MOST_PLACES)


def to_places(places: int) -> Style:
    """So many places, with an exponent in place of a long run of zeros."""
    if places <= _MOST_WRITTEN_OUT:
        return f".{places}f"
    return lambda amount: f"{rounded:.2e}" if (rounded := round(amount, places)) else "0"


def _rounded_outwards(bounds: Bounds, places: int) -> Bounds:
    """So that they still hold as they are printed."""
    lower, upper = bounds
    unit = 10**places
    return floor(unit * lower) / unit, ceil(unit * upper) / unit
