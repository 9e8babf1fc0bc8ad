"""The profiles of POMDPs in words and in tables."""

from collections.abc import Callable, Iterator, Sequence
from itertools import starmap
from typing import Final

from mass.measures.pomdps import POMDPProfile
from mass.show.tables.cells import value, value_bounds
from mass.show.tables.table import Cell, Table, context_of, figures, words
from mass.show.wording import goals, memory
from mass.show.wording.glossary import POMDP_COLUMNS, in_brief
from mass.show.wording.phrases import (
    ESTIMATE_NOTE,
    LEFT_OUT,
    MAY_BE_NARROWED,
    NOT_COMPUTED,
    counted,
    first_few,
    listed,
    span,
)
from mass.show.wording.statements import Statement, count
from mass.show.wording.subjects import conditions_of
from mass.utils.iterables import grouped

_SIZES: Final = ("states", "actions", "observations")
_SWITCHES: Final = {
    "first_look": "an observation comes before the first action",
    "absorbing_ends": "a state that leads only to itself ends the episode",
}
_CONFLICTS_ON_A_PAGE: Final = 500
_NAMES_ON_A_PAGE: Final = 30  # in one cell


def statements(profile: POMDPProfile) -> dict[str, list[Statement]]:
    model = [count(name, getattr(profile, name)) for name in _SIZES]
    if not profile.counts_steps:
        model.append(Statement("discount", Cell(profile.discount, ".12g"), symbol="γ"))
    if profile.cap:
        failure = "a walk that fails or is cut counts as so many steps"
        remark = failure if profile.counts_steps else "the values are of so many steps"
        model.append(count("cap", profile.cap, remark))
    model += [Statement(name, Cell("yes"), remark) for name, remark in _chosen(profile).items()]
    if profile.conflicting_states is not None:
        remark = "can look like others that need a different action"
        model.append(count("conflicting states", profile.conflicting_states, remark))
    if profile.unseen is not None:
        remark = "may be missed by the sample; ≈ marks an estimate, and ± its standard error"
        model.append(Statement("unseen", Cell(100 * profile.unseen, "{:.2g}%".format), remark))
    groups = {"Model": model}
    if profile.counts_steps:
        groups["Steps to the goal"] = list(goals.statements(profile))
    else:
        groups["Value of the start"] = _values(profile)
    if memory.is_measured(profile):
        groups["Memory"] = list(starmap(Statement, memory.figures_of(profile)))
    return groups


def _values(profile: POMDPProfile) -> list[Statement]:
    proven = MAY_BE_NARROWED if profile.optimal_value is None else "proven bounds"
    values = (
        ("informed value", _informed(profile), "knowing the state"),
        ("optimum", _optimum(profile), f"with unlimited memory; {proven}"),
        ("memoryless", _memoryless(profile), "the best stochastic policy found"),
    )
    return [
        Statement(name, cell, remark if cell.is_computed else LEFT_OUT)
        for name, cell, remark in values
    ]


def _chosen(profile: POMDPProfile) -> dict[str, str]:
    """What each switch that is on means, by its name."""
    return {key.replace("_", " "): text for key, text in _SWITCHES.items() if getattr(profile, key)}


def _informed(profile: POMDPProfile) -> Cell:
    cell = value(profile.informed_value, profile.informed_value)
    return goals.estimate(profile, "informed_value", cell)


def _optimum(profile: POMDPProfile) -> Cell:
    cell = value_bounds(profile.optimal_value_bounds, profile.informed_value)
    return goals.estimate(profile, "optimal_value", cell)


def _memoryless(profile: POMDPProfile) -> Cell:
    cell = value(profile.memoryless_value, profile.informed_value)
    return goals.estimate(profile, "memoryless_value", cell)


def verdict(profile: POMDPProfile) -> str:
    if not (enough := memory.enough(profile)):
        return _of_the_optimum(profile)
    opening = "In this estimate, " + enough if profile.estimated else enough[0].upper() + enough[1:]
    return f"{_of_the_optimum(profile)} {opening}."


def _of_the_optimum(profile: POMDPProfile) -> str:
    if profile.phi_star_bounds:
        return goals.verdict(profile, _optimum(profile))
    if profile.conflicting_states is None:
        return "This POMDP is past the work budget; --effort raises that."
    sentence = "Any states that look alike share a best action"
    if profile.conflicting_states:
        sentence = f"{profile.conflicting_states:,} look-alike states need different actions"
    if profile.optimal_value_bounds:
        sentence += f"; the best policy is worth {_optimum(profile)}"
        sentence += f" in {counted(profile.cap, 'step')}" if profile.cap else ""
    if profile.memoryless_value is not None:
        sentence += f", and the best found without memory {_memoryless(profile)}"
    return sentence + "."


def conflict_table(profile: POMDPProfile, most_rows: int, most_names: int) -> Table | None:
    rows = list(_conflict_rows(profile))
    if not rows:
        return None
    columns = [
        words(heading, (first_few(row[heading], most_names) for row in rows[:most_rows]))
        for heading in rows[0]
    ]
    more = f"And {counted(len(rows) - most_rows, 'more row')}; --format json lists them all."
    return Table(columns, [more] if len(rows) > most_rows else [])


def _conflict_rows(profile: POMDPProfile) -> Iterator[dict[str, Sequence[str]]]:
    """One for each group of a conflict's states that have the same best actions."""
    for conflict in profile.conflicts or ():
        best = dict(zip(conflict.states, conflict.best_actions, strict=True))
        for actions, states in grouped(best, best.__getitem__).items():
            yield {"observation": conflict.observations, "states": states, "best actions": actions}


_IN_REWARD: Final = {"informed value": _informed, "optimum": _optimum, "memoryless": _memoryless}
IN_STEPS: Final = {
    "φ": goals.phi,
    "φ*": goals.phi_star,
    "success": goals.success,
    "no memory": goals.memoryless,
    "its success": goals.memoryless_success,
    "needs memory": goals.needs_memory,
}


def pomdp_table(profiles: Sequence[POMDPProfile]) -> Table:
    sizes = [figures(key, (Cell(getattr(p, key), ",") for p in profiles)) for key in _SIZES]
    shown: dict[str, Callable[[POMDPProfile], Cell]]
    shown = {"conflicts": lambda p: Cell(p.conflicting_states, ",")}
    if not all(each.counts_steps for each in profiles):
        shown = {"γ": lambda p: Cell(p.discount, ".12g")} | shown | _IN_REWARD
    if any(each.counts_steps for each in profiles):
        shown |= IN_STEPS
    shown |= {
        heading: cell_of
        for heading, cell_of in memory.COLUMNS.items()
        if any(cell_of(each).is_computed for each in profiles)
    }
    measures = [figures(heading, map(cell_of, profiles)) for heading, cell_of in shown.items()]
    notes: list[str] = [in_brief(POMDP_COLUMNS, (each.heading for each in measures))]
    columns = [words("POMDP", (p.name for p in profiles)), *sizes, *measures]
    conditions = [listed(_chosen(each)) for each in profiles]
    if len(set(conditions)) > 1:
        columns.append(words("with", conditions))
    elif conditions[0]:
        notes.append(f"With {conditions[0]}.")
    if caps := span(p.cap for p in profiles if p.cap and not p.counts_steps):
        notes.append(f"Values are of the first {caps} steps.")
    if any(each.cap and each.counts_steps for each in profiles):
        columns.insert(1 + len(sizes), figures("cap", (Cell(p.cap, ",") for p in profiles)))
        notes.append("A walk that fails or is cut counts as the cap.")
    notes += memory.notes(profiles)
    if any(each.estimated for each in profiles):
        notes.append(ESTIMATE_NOTE)
    if not all(cell.is_computed for each in measures for cell in each.cells):
        in_steps = any(each.counts_steps for each in profiles)
        notes.append(
            f"{NOT_COMPUTED}: {'does not apply, is undecided, or is ' * in_steps}{LEFT_OUT}."
        )
    return Table(columns, notes, context_of(map(conditions_of, profiles)))


def page_content(profile: POMDPProfile) -> dict[str, object]:
    return {
        "title": profile.name,
        "notes": profile.notes,
        "counts_steps": profile.counts_steps,
        "verdict": verdict(profile),
        "groups": statements(profile),
        "conflicts": conflict_table(profile, _CONFLICTS_ON_A_PAGE, _NAMES_ON_A_PAGE),
    }
