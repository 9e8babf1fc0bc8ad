"""The levels against which a task's results are set, such as its optimum."""

from collections.abc import Iterator
from typing import Any, Final, NamedTuple

from mass.experiments.results import Result
from mass.show.charts.notes import OPTIMUM
from mass.show.maps.picture import FAINT
from mass.show.wording.phrases import steps


class Yardstick(NamedTuple):
    label: str
    dashes: str
    note: str = ""

    @property
    def style(self) -> dict[str, Any]:
        return {"color": FAINT, "linestyle": self.dashes, "linewidth": 1, "label": self.label}


_PHI_STAR: Final = Yardstick("optimum φ*", "--", OPTIMUM)
_LEAST: Final = Yardstick("lower bound on φ*", "-.", OPTIMUM)
_PHI_PRIME: Final = Yardstick(
    "reference φ′",
    ":",
    "φ′ is the mean steps of an agent that knows the map and, where cells look alike, assumes the "
    "one nearest to food.",
)
_INFORMED: Final = Yardstick("agent that sees the state", "-.")
_BEST_VALUE: Final = Yardstick("bounds on the optimum", "--")
_MEMORYLESS: Final = Yardstick("best memoryless found", ":")


def yardsticks(result: Result, metric: str) -> Iterator[tuple[Yardstick, float]]:
    """Each with its level. The metric "relative" is steps as a multiple of `unit_of`."""
    best = _PHI_STAR if result.phi_star else _LEAST if result.phi_star_bounds else _INFORMED
    if metric == "value":
        yield from ((_BEST_VALUE, bound) for bound in result.optimal_value_bounds or ())
        if result.memoryless_value is not None:
            yield _MEMORYLESS, result.memoryless_value
    elif metric in ("relative", "correctness_over_phi_star"):
        yield best, 1
    elif metric == "correctness_over_phi_prime":
        yield _PHI_PRIME, 1
    elif metric in ("correctness", "online_steps"):
        if level := _best_steps(result):
            yield best, level
        if result.phi_prime:
            yield _PHI_PRIME, result.phi_prime


def _best_steps(result: Result) -> float | None:
    bound = result.phi_star_bounds and result.phi_star_bounds[0]
    return result.phi_star or bound or result.informed_steps


def unit_of(result: Result) -> float:
    """φ*, or the best bound from below, by which steps can be compared between mazes."""
    return _best_steps(result) or 1


def unit_name(results: list[Result]) -> str:
    if all(result.phi_star for result in results):
        return "φ*"
    if any(result.phi_star_bounds for result in results):
        return "a lower bound on φ*"
    return "those of an agent that sees the state"


def optimum_text(result: Result) -> str:
    """For a title, after the task's name."""
    if result.phi_star:
        return f" (φ* {'≈' * result.estimated}{steps(result.phi_star)})"
    return f" (φ* ≥ {steps(result.phi_star_bounds[0])})" if result.phi_star_bounds else ""
