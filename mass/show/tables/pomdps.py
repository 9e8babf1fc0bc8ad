"""The profiles of POMDPs in words and in tables."""

from collections import defaultdict
from collections.abc import Callable, Sequence

from mass.measures.pomdps import Conflict, POMDPProfile
from mass.show.tables.table import Column, Table
from mass.show.wording.glossary import POMDP_COLUMNS, POMDP_MEASURES, in_brief
from mass.show.wording.phrases import (
    LEFT_OUT,
    MAY_BE_NARROWED,
    NOT_COMPUTED,
    counted,
    value,
    value_bounds,
)
from mass.show.wording.statements import Statement, statement_table

_ON_A_PAGE = 500, 30  # conflicts, and names in one cell


def statements(profile: POMDPProfile) -> dict[str, list[Statement]]:
    sizes = ("states", "actions", "observations")
    model = [Statement(name, "", f"{getattr(profile, name):,}") for name in sizes]
    model.append(Statement("discount", "γ", f"{profile.discount:.12g}"))
    if profile.conflicting_states is not None:
        remark = "can look like others that need a different action"
        model.append(Statement("conflicting states", "", f"{profile.conflicting_states:,}", remark))
    proven = MAY_BE_NARROWED if profile.optimal_value is None else "proven bounds"
    values = (
        ("informed", value(profile.informed_value), "knowing the state"),
        ("optimum", value_bounds(profile.optimal_value_bounds), f"with unlimited memory; {proven}"),
        ("memoryless", value(profile.memoryless_value), "the best stochastic policy found"),
    )
    return {
        "Model": model,
        "Value of the start": [
            Statement(name, "", text, LEFT_OUT if text == NOT_COMPUTED else remark)
            for name, text, remark in values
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
    if profile.memoryless_value is not None:
        sentence += f", and the best found without memory {value(profile.memoryless_value)}"
    return sentence + "."


def conflict_table(profile: POMDPProfile, most_rows: int, most_names: int) -> Table | None:
    """A row for each group of a conflict's states that have the same best actions."""
    rows = [row for each in profile.conflicts or () for row in _rows(each, most_names)]
    if not rows:
        return None
    headings, cells = ("observation", "states", "best actions"), zip(*rows[:most_rows], strict=True)
    more = [f"And {counted(len(rows) - most_rows, 'more row')}; --format json lists them all."]
    columns = [Column(*each, numeric=False) for each in zip(headings, cells, strict=True)]
    return Table(columns, more if len(rows) > most_rows else [])


def _rows(conflict: Conflict, most: int) -> list[tuple[str, ...]]:
    groups = defaultdict(list)
    for state, actions in zip(conflict.states, conflict.best_actions, strict=True):
        groups[actions].append(state)
    return [
        tuple(_listed(names, most) for names in (conflict.observations, states, actions))
        for actions, states in groups.items()
    ]


def _listed(names: Sequence[str], most: int) -> str:
    return " ".join(names[:most]) + (
        f" and {len(names) - most:,} more" if len(names) > most else ""
    )


def pomdp_table(profiles: Sequence[POMDPProfile]) -> Table:
    def column(heading: str, key: str, text: Callable[..., str] = "{:,}".format) -> Column:
        values = [getattr(profile, key) for profile in profiles]
        cells = [NOT_COMPUTED if each is None else text(each) for each in values]
        return Column(heading, cells, order=[v[0] if isinstance(v, tuple) else v for v in values])

    columns = [
        Column("POMDP", [profile.name for profile in profiles], numeric=False),
        *(column(key, key) for key in ("states", "actions", "observations")),
        column("γ", "discount", "{:.12g}".format),
        column("conflicts", "conflicting_states"),
        column("informed", "informed_value", value),
        column("optimum", "optimal_value_bounds", value_bounds),
        column("memoryless", "memoryless_value", value),
    ]
    meanings = in_brief(POMDP_COLUMNS, [each.heading for each in columns[4:]])
    is_short = any(NOT_COMPUTED in each.cells for each in columns[1:])
    return Table(columns, [meanings, f"{NOT_COMPUTED}: {LEFT_OUT}."] if is_short else [meanings])


def page_content(profile: POMDPProfile) -> dict[str, object]:
    return {
        "title": profile.name,
        "notes": profile.notes,
        "verdict": verdict(profile),
        "groups": (groups := statements(profile)),
        "measures": statement_table(groups),
        "meanings": POMDP_MEASURES,
        "conflicts": conflict_table(profile, *_ON_A_PAGE),
    }
