"""The profiles of POMDPs in words and in tables."""

from collections.abc import Iterator, Sequence
from typing import Final

from mass.measures.pomdps import POMDPProfile
from mass.show.tables.cells import value, value_bounds
from mass.show.tables.table import Cell, Table, figures, words
from mass.show.wording.glossary import POMDP_COLUMNS, in_brief
from mass.show.wording.phrases import (
    LEFT_OUT,
    MAY_BE_NARROWED,
    NOT_COMPUTED,
    counted,
    first_few,
    span,
)
from mass.show.wording.statements import Statement, count
from mass.utils.iterables import grouped

_SIZES: Final = ("states", "actions", "observations")
_CONFLICTS_ON_A_PAGE: Final = 500
_NAMES_ON_A_PAGE: Final = 30  # in one cell


def statements(profile: POMDPProfile) -> dict[str, list[Statement]]:
    model = [count(name, getattr(profile, name)) for name in _SIZES]
    model.append(Statement("discount", Cell(profile.discount, ".12g"), symbol="γ"))
    if profile.cap:
        model.append(count("cap", profile.cap, "the values are of so many steps"))
    if profile.conflicting_states is not None:
        remark = "can look like others that need a different action"
        model.append(count("conflicting states", profile.conflicting_states, remark))
    proven = MAY_BE_NARROWED if profile.optimal_value is None else "proven bounds"
    values = (
        ("informed", value(profile.informed_value), "knowing the state"),
        ("optimum", value_bounds(profile.optimal_value_bounds), f"with unlimited memory; {proven}"),
        ("memoryless", value(profile.memoryless_value), "the best stochastic policy found"),
    )
    return {
        "Model": model,
        "Value of the start": [
            Statement(name, cell, remark if cell.is_computed else LEFT_OUT)
            for name, cell, remark in values
        ],
    }


def verdict(profile: POMDPProfile) -> str:
    if profile.conflicting_states is None:
        return "This POMDP is past the work budget; --effort raises that."
    sentence = "Any states that look alike share a best action"
    if profile.conflicting_states:
        sentence = f"{profile.conflicting_states:,} look-alike states need different actions"
    if profile.optimal_value_bounds:
        sentence += f"; the best policy is worth {value_bounds(profile.optimal_value_bounds)}"
        sentence += f" in {counted(profile.cap, 'step')}" if profile.cap else ""
    if profile.memoryless_value is not None:
        sentence += f", and the best found without memory {value(profile.memoryless_value)}"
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


def pomdp_table(profiles: Sequence[POMDPProfile]) -> Table:
    sizes = [figures(key, (Cell(getattr(p, key), ",") for p in profiles)) for key in _SIZES]
    measures = [
        figures("γ", (Cell(p.discount, ".12g") for p in profiles)),
        figures("conflicts", (Cell(p.conflicting_states, ",") for p in profiles)),
        figures("informed", (value(p.informed_value) for p in profiles)),
        figures("optimum", (value_bounds(p.optimal_value_bounds) for p in profiles)),
        figures("memoryless", (value(p.memoryless_value) for p in profiles)),
    ]
    notes: list[str] = [in_brief(POMDP_COLUMNS, (each.heading for each in measures))]
    if caps := span(p.cap for p in profiles if p.cap):
        notes.append(f"Values are of the first {caps} steps.")
    if not all(cell.is_computed for each in measures for cell in each.cells):
        notes.append(f"{NOT_COMPUTED}: {LEFT_OUT}.")
    return Table([words("POMDP", (p.name for p in profiles)), *sizes, *measures], notes)


def page_content(profile: POMDPProfile) -> dict[str, object]:
    return {
        "title": profile.name,
        "notes": profile.notes,
        "verdict": verdict(profile),
        "groups": statements(profile),
        "conflicts": conflict_table(profile, _CONFLICTS_ON_A_PAGE, _NAMES_ON_A_PAGE),
    }
