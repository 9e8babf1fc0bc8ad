"""Many profiles as one table."""

from collections.abc import Iterator, Sequence
from typing import Final

from mass.defaults import MAZE_TYPES, Format
from mass.measures.pomdps import POMDPProfile
from mass.measures.profile import Profile
from mass.measures.q_learning import TRIALS
from mass.show.tables import cells
from mass.show.tables.flat import flat
from mass.show.tables.pomdps import pomdp_table
from mass.show.tables.table import Cell, Column, Table, context_of, figures, formatted, words
from mass.show.wording import memory, phrases
from mass.show.wording.glossary import MAZE_COLUMNS, in_brief
from mass.show.wording.statements import circumstances
from mass.show.wording.subjects import as_columns, conditions_of

_LISTED_FIELDS: Final = (
    *("name", "source", "width", "height", "toroidal", "moves"),
    *("size_class", "density_class", "distance_class", "aliasing_type"),
)


def profiles_text(profiles: Sequence[Profile | POMDPProfile], format: Format) -> str:
    """People get one table for the mazes, and one for the POMDPs."""
    mazes = [profile for profile in profiles if isinstance(profile, Profile)]
    pomdps = [profile for profile in profiles if isinstance(profile, POMDPProfile)]

    def tables() -> Iterator[Table]:
        if mazes or not pomdps:
            yield profile_table(mazes)
        if pomdps:
            yield pomdp_table(pomdps)

    return formatted(format, tables, (each.to_dict() for each in profiles), map(flat, profiles))


def catalogue(profiles: Sequence[Profile], format: Format) -> str:
    """What `mass list` prints."""
    columns = [
        words("maze", (p.name for p in profiles)),
        words("aliasing", (p.aliasing_type for p in profiles)),
        words("size", (f"{p.width}×{p.height} {p.size_class}" for p in profiles)),
        words("geometry", ("toroidal" if p.toroidal else "flat" for p in profiles)),
        words("density", (p.density_class for p in profiles)),
        words("distance", (p.distance_class for p in profiles)),
        words("source", (p.source for p in profiles)),
    ]
    records = ({key: getattr(p, key) for key in _LISTED_FIELDS} for p in profiles)
    return formatted(format, lambda: [Table(columns)], records)


def profile_table(profiles: Sequence[Profile]) -> Table:
    optional = (column for column in _optional_columns(profiles) if not column.is_empty)
    columns = [*_basic_columns(profiles), *optional]
    readings = list(map(phrases.reading, profiles))
    notes = list(_notes(profiles))
    context = context_of(as_columns(conditions_of(each)) for each in profiles)
    noises = [circumstances(each) for each in profiles]
    if len(set(noises)) > 1:
        columns.insert(1, words("with", noises))
    elif any(noises):
        notes.insert(0, f"With {noises[0]}.")
    if len(set(readings)) == 1:
        return Table(columns, [f"Read as {readings[0]}.", *notes], context)
    return Table([*columns, words("read as", readings)], notes, context)


def _basic_columns(profiles: Sequence[Profile]) -> Iterator[Column]:
    yield words("maze", (p.name for p in profiles))
    yield figures("size", (Cell(f"{p.width}×{p.height}", order=p.size) for p in profiles))
    yield figures("empty", (p.empty_cells for p in profiles))
    if any(p.unreachable_cells for p in profiles):
        yield figures("left out", (p.unreachable_cells for p in profiles))
    yield figures("δ", (Cell(p.density, ".2f") for p in profiles))
    yield figures("φ", (Cell(p.phi, ".2f") for p in profiles))
    yield figures("max", (p.max_steps for p in profiles))
    types = (p.aliasing_type for p in profiles)
    yield words("type", (Cell(each, order=MAZE_TYPES.index(each)) for each in types))
    yield figures("aliased", (p.aliasing_number for p in profiles))
    yield figures("ν", (p.max_valency for p in profiles))
    if any(p.phi_star_bounds for p in profiles):
        if any(p.is_plain for p in profiles):
            yield figures("φ′", map(cells.phi_prime, profiles))
        yield figures("φ*", map(cells.phi_star, profiles))


def _optional_columns(profiles: Sequence[Profile]) -> Iterator[Column]:
    """Those of noise, memory, the sensor and Q-learning, which may all be empty."""
    informed = (None if p.is_plain else p.informed_steps for p in profiles)
    yield figures("informed steps", (Cell(each, ".2f") for each in informed))
    stochastic = (p.stochastic_memoryless_steps for p in profiles)
    yield figures("stochastic", (Cell(each, phrases.steps) for each in stochastic))
    yield figures("gap", (Cell(p.memory_gap, ".2f") for p in profiles))
    yield figures("deterministic", map(_deterministic, profiles))
    lost = (Cell(p.memoryless_stuck_found, unproven=p.memoryless_stuck is None) for p in profiles)
    yield figures("stuck starts", lost)
    for heading, cell_of in memory.COLUMNS.items():
        yield figures(heading, map(cell_of, profiles))
    yield figures("class", (p.wilson_class for p in profiles))
    yield words("generalisation", (p.generalisation for p in profiles))
    if any(map(memory.is_measured, profiles)) or any(p.generalisation for p in profiles):
        yield words("smallest sensor", (p.smallest_sensor for p in profiles))
    yield figures("ψ", map(_psi, profiles))
    if any(p.q_learning and p.q_learning.runs > 1 for p in profiles):
        yield figures("range", map(cells.psi_range, profiles))
    stuck = (p.q_learning and p.q_learning.stuck_share for p in profiles)
    yield figures("Q stuck", (Cell(each, phrases.share) for each in stuck))


def _deterministic(profile: Profile) -> Cell:
    """It sorts by the steps of the best policy found."""
    bounds = profile.memoryless_bounds
    return cells.step_bounds(bounds)._replace(order=bounds[1] if bounds else None)


def _psi(profile: Profile) -> Cell:
    if not (learning := profile.q_learning):
        return Cell()
    return Cell(profile.psi, phrases.ratio, unproven=learning.trials < TRIALS)


def _notes(profiles: Sequence[Profile]) -> Iterator[str]:
    yield in_brief(MAZE_COLUMNS, ["δ", "φ", "max", "aliased", "ν"])
    if any(profile.unreachable_cells for profile in profiles):
        yield in_brief(MAZE_COLUMNS, ["left out"])
    if full := [profile for profile in profiles if profile.phi_star_bounds]:
        yield in_brief(MAZE_COLUMNS, ["φ′", "φ*"] if any(p.is_plain for p in profiles) else ["φ*"])
    if any(profile.phi_prime_samples for profile in full):
        yield "≈: sampled, with its standard error."
    if any(profile.phi_star is None for profile in full):
        yield "φ* from one figure to another: proven bounds, where the search ran out of work."
    if any(profile.phi_prime is None and profile.hidden_enemies is False for profile in full):
        yield f"{phrases.NOT_COMPUTED}: past the work budget."
    if any(p.hidden_enemies and None in (p.phi_prime, p.phi_star_bounds) for p in profiles):
        yield f"{phrases.NOT_COMPUTED}: no such walk is known that is safe from unseen enemies."
    if unsolvable := [p.name for p in profiles if p.is_unsafe]:
        yield f"It is proven that no controller always arrives in: {', '.join(unsolvable)}."
    if not all(profile.is_plain for profile in profiles):
        yield in_brief(MAZE_COLUMNS, ["informed steps"])
        if costs := phrases.span(p.stuck_cap for p in profiles if p.stuck_cap and not p.is_plain):
            yield f"A walk that meets an enemy counts as {costs} steps."
        yield "With noise or a cap, φ* is proven to within 0.1%, and φ′ and ψ are left out."
    if any(profile.stochastic_memoryless_steps for profile in profiles):
        yield in_brief(MAZE_COLUMNS, ["stochastic", "gap"])
        for cost in sorted(set(map(phrases.enemy_cost, profiles)) - {""}):
            yield f"Where enemies are unseen, that policy may take a risk: {cost}."
    if caps := phrases.span(p.stuck_cap for p in profiles if p.stuck_cap and p.is_plain):
        yield (
            "deterministic: least steps with one move for each percept. stuck starts: those from "
            f"which it never arrives, each counted at a cap of {caps} steps."
        )
    if any(p.memoryless_bounds and p.memoryless_steps is None for p in profiles):
        yield "‡ on stuck starts: the work budget ran out, so they are of the best policy found."
    if any(map(memory.is_measured, profiles)):
        yield in_brief(MAZE_COLUMNS, [*memory.COLUMNS, "class", "smallest sensor"])
        yield from memory.notes(profiles)
    if learning := [profile.q_learning for profile in profiles if profile.q_learning]:
        runs = phrases.span(each.runs for each in learning)
        caps = phrases.span(each.stuck_cap for each in learning)
        which = "in one run" if runs == "1" else f"as the median and range of its runs ({runs})"
        yield f"ψ: Q-learning's steps over φ, {which}."
        yield f"Q stuck: starts from which it never arrives, each counted as {caps} steps."
    if any(each.trials < TRIALS for each in learning):
        yield f"‡ on ψ: the work budget ran out before {TRIALS:,} trials of training."
