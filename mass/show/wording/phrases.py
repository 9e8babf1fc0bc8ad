"""Words and styles of numbers that every table, chart and page shares."""

from collections.abc import Iterable, Sequence

from mass.maze.cells import cells_text
from mass.maze.maze import Maze
from mass.measures.profile import Profile
from mass.problem.conditions import STARTS_LISTED

NOT_COMPUTED = "–"
LEFT_OUT = "left out by --quick, or past the work budget (--effort)"
MAY_BE_NARROWED = "proven bounds; --effort may narrow them"
SAMPLED_NOTE = "≈: rests on a sample."
CAPPED_NOTE = "†: some walks never arrive, and count as the cap."
ESTIMATE_NOTE = "≈: the model rests on a sample. ± is the standard error."
ERROR_NOTE = "s.e.: the standard error that sampling adds to the mean."
BOUNDS_NOTE = "φ* from one figure to another: proven bounds."
MANY_STEPS = 10_000  # from which decimals would be noise


def reading(of: Maze | Profile) -> str:
    """How a file was read, with whatever is not as usual."""
    dialect = "MASS's own format" if of.dialect == "native" else of.dialect
    geometry = "toroidal (edges wrap)" if of.toroidal else "flat (no wrapping)"
    parts = [dialect, geometry, f"{of.moves} moves"]
    if of.corners != "cut":
        parts.append(f"corners {of.corners}")
    if of.sensor not in (None, str(of.moves)):
        parts.append(f"sensor {of.sensor}")
    if of.starts and len(of.starts) > STARTS_LISTED:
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


def first_few(items: Sequence[object], most: int) -> str:
    """With spaces between them, and a count of the rest."""
    more = f" and {len(items) - most:,} more" if len(items) > most else ""
    return " ".join(map(str, items[:most])) + more


def steps(mean: float) -> str:
    """To two places, unless it is so large that they would be noise.

    >>> steps(4.3), steps(8556685.13)
    ('4.30', '8,556,685')
    """
    return f"{mean:.2f}" if mean < MANY_STEPS else f"{mean:,.0f}"


def type_name(kind: str) -> str:
    return f"type {kind}" if kind.isupper() else kind


def span(values: Iterable[int]) -> str:
    """The lowest and the highest, or the one value, or nothing."""
    distinct = set(values)
    ends = sorted({min(distinct), max(distinct)}) if distinct else []
    return " to ".join(f"{value:,}" for value in ends)


def enemy_cost(profile: Profile) -> str:
    """What the stochastic policy's steps may include, where it cannot see enemies."""
    cost = profile.stuck_cap if profile.hidden_enemies else None
    return f"meeting an enemy adds {cost:,} steps" if cost else ""


def noise(profile: Profile) -> str:
    effector = "effector" if profile.slip == "any" else f"{profile.slip} effector"
    kinds = {effector: profile.effector_noise, "detector": profile.detector_noise}
    return " and ".join(f"{kind} noise {chance:g}" for kind, chance in kinds.items() if chance)


def ratio(value: float) -> str:
    """Three figures or so, as ψ is published."""
    if value < 10:
        return f"{value:.2f}"
    return f"{value:.1f}" if value < 100 else f"{value:,.0f}"


def share(value: float) -> str:
    """A percentage that shows 0 or 100 only when it is so."""
    text = f"{value:.0%}"
    if value in (0, 1) or text not in ("0%", "100%"):
        return text
    return "<1%" if value < 0.5 else ">99%"


def chance(value: float) -> str:
    """A percentage to one place, which shows 0 or 100 only when it is so.

    >>> chance(0.5), chance(0.74419), chance(0.99999), chance(1)
    ('50%', '74.4%', '>99.9%', '100%')
    """
    text = f"{100 * value:.1f}".removesuffix(".0") + "%"
    if value in (0, 1) or text not in ("0%", "100%"):
        return text
    return "<0.1%" if value < 0.5 else ">99.9%"
