"""The memory that a maze or a POMDP needs, in words and in cells."""

from collections.abc import Callable, Iterator, Sequence
from typing import Final

from mass.measures.pomdps import POMDPProfile
from mass.measures.profile import CurvePoint, Profile
from mass.show.tables import cells
from mass.show.tables.table import Cell, Table, figures, words
from mass.show.wording import phrases
from mass.show.wording.phrases import counted

Measured = Profile | POMDPProfile
Bounds = tuple[int, int | None]

NONE: Final = "none"  # in place of a size, where it is proven that no size will do
NONE_ARRIVES: Final = "proven: no controller always arrives"
NONE_NOTE: Final = f"{NONE}: it is proven that no amount will do."


def is_measured(profile: Measured) -> bool:
    return (
        bool(profile.memory_states_to_be_optimal_bounds) or profile.window_to_solve_exists is False
    )


def _marked(profile: Measured, cell: Cell) -> Cell:
    is_estimate = isinstance(profile, POMDPProfile) and profile.estimated and cell.is_computed
    return cell._replace(sampled=is_estimate)


def _size(profile: Measured, bounds: Bounds | None, exists: bool | None) -> Cell:
    return _marked(
        profile, Cell(NONE, order=1e9) if exists is False else cells.whole_bounds(bounds)
    )


def states_to_arrive(profile: Measured) -> Cell:
    solvable = profile.solvable if is_measured(profile) else None
    return _size(profile, profile.memory_states_to_solve_bounds, solvable)


def states_to_be_optimal(profile: Measured) -> Cell:
    return _size(profile, profile.memory_states_to_be_optimal_bounds, None)


def bits(profile: Measured) -> Cell:
    return _marked(profile, Cell(profile.memory_bits, ","))


def window_to_arrive(profile: Measured) -> Cell:
    return _size(profile, profile.window_to_solve_bounds, profile.window_to_solve_exists)


def window_to_be_optimal(profile: Measured) -> Cell:
    return _size(profile, profile.window_to_be_optimal_bounds, profile.window_to_be_optimal_exists)


# By their headings in a table of several profiles.
COLUMNS: Final[dict[str, Callable[[Measured], Cell]]] = {
    "to arrive": states_to_arrive,
    "to be optimal": states_to_be_optimal,
    "h": bits,
    "window to arrive": window_to_arrive,
    "window to be optimal": window_to_be_optimal,
}


def notes(profiles: Sequence[Measured]) -> Iterator[str]:
    """What a table with those columns has to say of them."""
    for tolerance in sorted({each.tolerance for each in profiles if each.tolerance}):
        is_for_all = all(each.tolerance in (None, tolerance) for each in profiles)
        where = "Here" if is_for_all else "Where there is chance,"
        yield f"{where} optimal means {_within(tolerance)}."
    if any(each.window_actions for each in profiles):
        yield "A window holds the actions between its percepts too."
    shown = [cell_of(each) for each in profiles for cell_of in COLUMNS.values()]
    if any(cell.bounds for cell in shown):
        yield "A range of states or of percepts gives proven bounds."
    if any(cell.value == NONE for cell in shown):
        yield NONE_NOTE


def _within(tolerance: float) -> str:
    return f"within {100 * tolerance:.4g}% of the optimum"


def figures_of(profile: Measured) -> Iterator[tuple[str, Cell, str, str]]:
    """The parts of a statement for each figure that there is."""
    near = _within(profile.tolerance) if profile.tolerance else ""
    timeless = "with probability 1, given time" if _has_chance(profile) else ""
    window = "the latest percepts" + " and the actions between" * bool(profile.window_actions)
    rows: tuple[tuple[str, Cell, list[str]], ...] = (
        ("states to arrive", states_to_arrive(profile), [timeless]),
        ("states to be optimal", states_to_be_optimal(profile), [near]),
        ("bits to be optimal", bits(profile), []),
        ("window to arrive", window_to_arrive(profile), [window]),
        ("window to be optimal", window_to_be_optimal(profile), [near]),
    )
    for name, cell, remarks in rows:
        proof = "proven bounds" if cell.bounds else "proven"
        if near in remarks and near and cell.bounds and cell.bounds[1] is None:
            proof = "none is proven so near; a larger --tolerance or --effort may do"
        if cell.value == NONE:
            remarks = ["proven: no window will do" if "window" in name else NONE_ARRIVES]
            proof = ""
        if cell.is_computed:
            is_bits = name.startswith("bits")
            remark = "; ".join(filter(None, [*remarks, "" if is_bits else proof]))
            yield name, cell, remark, "h" * is_bits


def _has_chance(profile: Measured) -> bool:
    return profile.is_noisy if isinstance(profile, Profile) else bool(profile.tolerance)


def curve_table(profile: Measured) -> Table | None:
    """The best result with each number of internal states, if more than one was tried."""
    curve = profile.memory_curve or ()
    if len(curve) < 2:
        return None
    in_steps = curve[0].steps is not None
    columns = [
        figures("internal states", (each.states for each in curve)),
        figures(
            "best steps" if in_steps else "best value", (_best(profile, each) for each in curve)
        ),
        words("proof", ("proven" if each.proven else "the best found" for each in curve)),
    ]
    lost = [each.lost_share for each in curve]
    if not any(map(_loses, curve)):
        return Table(columns)
    columns.insert(2, figures("walks lost", (Cell(each, phrases.share) for each in lost)))
    return Table(columns, ["†: a walk that is cut or falls is lost, and counts as the cap."])


def _loses(point: CurvePoint) -> bool:
    return point.lost_share >= 0.0005


def _best(profile: Measured, point: CurvePoint) -> Cell:
    if isinstance(profile, POMDPProfile) and point.value is not None:
        return _marked(profile, cells.value(point.value, profile.informed_value))
    return _marked(profile, Cell(point.steps, phrases.steps, capped=_loses(point)))


def enough(profile: Measured) -> str:
    """A clause on how much memory is enough, if any is needed and some amount is known to do."""
    to_arrive = _enough(
        profile.memory_states_to_solve_bounds, profile.window_to_solve_bounds, profile
    )
    optimal = profile.memory_states_to_be_optimal_bounds
    to_be_optimal = _enough(optimal, profile.window_to_be_optimal_bounds, profile)
    aim = f"come {_within(profile.tolerance)}" if profile.tolerance else "be optimal"
    if to_arrive and to_arrive == to_be_optimal:
        return f"{to_arrive}, even to {aim}"
    aims = {"arrive": to_arrive, aim: to_be_optimal}
    clauses = [f"{amount} to {aim}" for aim, amount in aims.items() if amount]
    if not to_be_optimal and optimal and optimal[0] > 1:
        clauses.append(f"at least {optimal[0]:,} internal states are needed to {aim}")
    if optimal and not optimal[1] and profile.memory_curve:
        last = profile.memory_curve[-1]
        best = _best(profile, last)._replace(capped=False)
        result = f"takes {best} steps" if last.steps else f"is worth {best}"
        clauses.append(f"the best controller found, of {counted(last.states, 'state')}, {result}")
    return ", and ".join(clauses)


def _enough(states: Bounds | None, window: Bounds | None, profile: Measured) -> str:
    if not (states and (most := states[1]) and most > 1):
        return ""
    bits = (most - 1).bit_length()
    amount = "one bit" if bits == 1 else f"{bits} bits"
    if window is None:
        return f"{amount}, though no window of percepts, {'is' if bits == 1 else 'are'} enough"
    if window[1] is None:
        return f"{amount} {'is' if bits == 1 else 'are'} enough"
    actions = " with the actions between" if profile.window_actions else ""
    return f"{amount} or a window of {counted(window[1], 'percept')}{actions} is enough"
