"""Numbers as text, with each estimate and bound marked as one."""

from collections.abc import Iterable
from math import ceil, floor, log10
from typing import TYPE_CHECKING

from mass.maze.cells import cells_text
from mass.maze.maze import Maze
from mass.measures.profile import Profile

if TYPE_CHECKING:
    from mass.experiments.results import Result

NOT_COMPUTED = "–"
LEFT_OUT = "left out by --quick, or past the work budget (--effort)"
MAY_BE_NARROWED = "proven bounds; --effort may narrow them"
SAMPLED_NOTE = "≈: rests on a sample."
BOUNDS_NOTE = "φ* from one figure to another: proven bounds."
_STARTS_LISTED = 4
_LARGE = 10_000  # steps


def reading(of: Maze | Profile) -> str:
    """How a file was read, with whatever is not as usual."""
    parts = [of.dialect, "toroidal" if of.toroidal else "flat", f"{of.moves} moves"]
    if of.corners != "cut":
        parts.append(f"corners {of.corners}")
    if of.sensor not in (None, str(of.moves)):
        parts.append(f"sensor {of.sensor}")
    if of.starts and len(of.starts) > _STARTS_LISTED:
        parts.append(counted(len(of.starts), "start"))
    elif of.starts:
        parts.append(f"starting at {cells_text(of.starts)}")
    return ", ".join(parts)


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def listed(items: Iterable[str], most: int | None = None) -> str:
    """As in a sentence.

    >>> listed("abc"), listed("abcd", most=2)
    ('a, b and c', 'a, b and 2 more')
    """
    words = list(items)
    if most and len(words) > most:
        words[most:] = [f"{len(words) - most:,} more"]
    return " and ".join(filter(None, [", ".join(words[:-1]), *words[-1:]]))


def steps(mean: float) -> str:
    """To two places, unless it is so large that they would be noise.

    >>> steps(4.3), steps(8556685.13)
    ('4.30', '8,556,685')
    """
    return f"{mean:.2f}" if mean < _LARGE else f"{mean:,.0f}"


def type_name(kind: str) -> str:
    return f"type {kind}" if kind.isupper() else kind


def span(values: Iterable[int]) -> str:
    ordered = sorted(set(values))
    return " to ".join(f"{value:,}" for value in ordered[:1] + ordered[1:][-1:])


def phi_prime(profile: Profile) -> str:
    if profile.phi_prime is None or profile.phi_prime_error is None:
        return NOT_COMPUTED
    if not profile.phi_prime_samples:
        return f"{profile.phi_prime:.2f}"
    return f"≈{profile.phi_prime:.2f} ±{ceil(100 * profile.phi_prime_error) / 100:.2f}"


def phi_star(profile: "Profile | Result") -> str:
    if profile.phi_star is not None:
        return steps(profile.phi_star)
    if profile.phi_star_bounds is None:
        return NOT_COMPUTED
    return _step_bounds(*profile.phi_star_bounds)


def against_optimum(profile: Profile) -> str:
    """What follows a policy's steps, if φ* is known."""
    return f" against the optimum's {phi_star(profile)}" if profile.phi_star_bounds else ""


def bounds(lower: float, upper: float, places: int = 2) -> str:
    """Rounded outwards, so that they still hold."""
    if lower == upper:
        return f"{lower:.{places}f}"
    unit = 10**places
    return f"{floor(unit * lower) / unit:.{places}f} to {ceil(unit * upper) / unit:.{places}f}"


def value(amount: float | None) -> str:
    """To three places, or more if it is small."""
    return NOT_COMPUTED if amount is None else f"{amount:.{_places(amount)}f}"


def value_bounds(found: tuple[float, float] | None) -> str:
    """One figure if both round to it."""
    if found is None:
        return NOT_COMPUTED
    lower, upper = map(value, found)
    return lower if lower == upper else bounds(*found, _places(max(map(abs, found))))


def _places(amount: float) -> int:
    return min(max(3, 2 - floor(log10(abs(amount) or 1))), 12)


def stochastic(profile: Profile) -> str:
    mean = profile.stochastic_memoryless_steps
    return NOT_COMPUTED if mean is None else steps(mean)


def enemy_cost(profile: Profile) -> str:
    """What the stochastic policy's steps may include, where it cannot see enemies."""
    cost = profile.stuck_cap if profile.hidden_enemies else None
    return f"meeting an enemy adds {cost:,} steps" if cost else ""


def memoryless(profile: Profile) -> str:
    return _step_bounds(*profile.memoryless_bounds) if profile.memoryless_bounds else NOT_COMPUTED


def _step_bounds(lower: float, upper: float) -> str:
    if upper < _LARGE:
        return bounds(lower, upper)
    return steps(lower) if lower == upper else f"{floor(lower):,} to {ceil(upper):,}"


def whole_bounds(found: tuple[int, int | None] | None) -> str:
    if found is None:
        return NOT_COMPUTED
    lower, upper = found
    return f"{lower} or more" if upper is None else span((lower, upper))


def noise(profile: Profile) -> str:
    effector = "effector" if profile.slip == "any" else f"{profile.slip} effector"
    kinds = {effector: profile.effector_noise, "detector": profile.detector_noise}
    return " and ".join(f"{kind} noise {chance:g}" for kind, chance in kinds.items() if chance)


def ratio(value: float) -> str:
    """Three figures or so, as ψ is published."""
    return f"{value:.2f}" if value < 10 else f"{value:.1f}" if value < 100 else f"{value:,.0f}"


def psi_range(profile: Profile) -> str:
    return "–".join(map(ratio, profile.psi_range)) if profile.psi_range else NOT_COMPUTED


def share(value: float) -> str:
    """A percentage that shows 0 or 100 only when it is so."""
    text = f"{value:.0%}"
    if value in (0, 1) or text not in ("0%", "100%"):
        return text
    return "<1%" if value < 0.5 else ">99%"
