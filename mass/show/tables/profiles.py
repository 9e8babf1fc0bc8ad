"""Many profiles as one table."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import fields
from typing import Any

from mass.defaults import MAZE_TYPES, Format
from mass.maze.cells import cells_text
from mass.measures.pomdps import POMDPProfile
from mass.measures.profile import Profile, QLearning
from mass.measures.q_learning import TRIALS
from mass.show.tables.pomdps import pomdp_table
from mass.show.tables.table import Column, Table, formatted
from mass.show.wording import phrases
from mass.show.wording.glossary import MAZE_COLUMNS, in_brief


def profiles_text(profiles: Sequence[Profile | POMDPProfile], format: Format) -> str:
    objects = (profile.to_dict() for profile in profiles)
    return formatted(format, lambda: profile_tables(profiles), objects, map(flat_profile, profiles))


def profile_tables(profiles: Sequence[Profile | POMDPProfile]) -> list[Table]:
    """One for the mazes, and one for the POMDPs."""
    mazes = [profile for profile in profiles if isinstance(profile, Profile)]
    pomdps = [profile for profile in profiles if isinstance(profile, POMDPProfile)]
    tables = [profile_table(mazes)] if mazes or not pomdps else []
    return [*tables, pomdp_table(pomdps)] if pomdps else tables


def catalogue(profiles: Sequence[Profile], format: Format) -> str:
    """What `mass list` prints."""
    keys = "name source width height toroidal moves size_class density_class distance_class"
    records = [
        {key: getattr(profile, key) for key in [*keys.split(), "aliasing_type"]}
        for profile in profiles
    ]
    shown: dict[str, Callable[[Profile], str]] = {
        "maze": lambda p: p.name,
        "aliasing": lambda p: p.aliasing_type,
        "size": lambda p: f"{p.width}×{p.height} {p.size_class}",
        "geometry": lambda p: "toroidal" if p.toroidal else "flat",
        "density": lambda p: p.density_class,
        "distance": lambda p: p.distance_class,
        "source": lambda p: p.source,
    }
    columns = [Column(key, list(map(cell, profiles)), False) for key, cell in shown.items()]
    return formatted(format, lambda: [Table(columns)], records)


def profile_table(profiles: Sequence[Profile]) -> Table:
    def column(
        heading: str,
        order: Callable[[Profile], float | None],
        text: Callable[[Profile], str] | str = "{}",
        numeric: bool = True,
    ) -> Column:
        values = list(map(order, profiles))
        cells = map(text.format, values) if isinstance(text, str) else map(text, profiles)
        return Column(heading, list(cells), numeric, values)

    columns = [
        Column("maze", [profile.name for profile in profiles], numeric=False),
        column("size", lambda p: p.size, lambda p: f"{p.width}×{p.height}"),
        column("empty", lambda p: p.empty_cells),
        column("δ", lambda p: p.density, "{:.2f}"),
        column("φ", lambda p: p.phi, "{:.2f}"),
        column("max", lambda p: p.max_steps),
        column(
            "type", lambda p: MAZE_TYPES.index(p.aliasing_type), lambda p: p.aliasing_type, False
        ),
        column("aliased", lambda p: p.aliasing_number),
        column("ν", lambda p: p.max_valency),
    ]
    if any(profile.unreachable_cells for profile in profiles):
        columns.insert(3, column("left out", lambda p: p.unreachable_cells))
    if any(profile.phi_star_bounds for profile in profiles):
        if not all(profile.is_noisy for profile in profiles):
            columns.append(column("φ′", lambda p: p.phi_prime, phrases.phi_prime))
        columns.append(column("φ*", lambda p: (p.phi_star_bounds or [None])[0], phrases.phi_star))
    columns += _later_columns(profiles)
    if learning := [profile.q_learning for profile in profiles if profile.q_learning]:
        columns.append(column("ψ", lambda p: p.psi, _psi))
        if any(each.runs > 1 for each in learning):
            columns.append(
                column("range", lambda p: p.psi_range and p.psi_range[1], phrases.psi_range)
            )
        columns.append(
            column("stuck", lambda p: p.q_learning.stuck_share if p.q_learning else None, _stuck)
        )
    notes = list(_notes(profiles))
    read_as = Column("read as", list(map(phrases.reading, profiles)), numeric=False)
    if len(set(read_as.cells)) == 1:
        return Table(columns, [f"Read as {read_as.cells[0]}.", *notes])
    return Table([*columns, read_as], notes)


def _later_columns(profiles: Sequence[Profile]) -> Iterator[Column]:
    """Those of the sensor, noise and memory that some profile has."""

    def plain(value: object) -> tuple[Any, str]:
        return value, str(value)

    def states(found: tuple[int, int | None] | None) -> tuple[Any, str]:
        return found and found[0], phrases.whole_bounds(found)

    with_memory = any(p.memory_states_to_solve_bounds for p in profiles)
    with_sensor = with_memory or any(p.generalisation for p in profiles)
    shown: dict[str, Callable[[Profile], tuple[Any, str]]] = {
        "informed": lambda p: (
            p.informed_steps if p.is_noisy else None,
            f"{p.informed_steps or 0:.2f}",
        ),
        "stochastic": lambda p: (p.stochastic_memoryless_steps, phrases.stochastic(p)),
        "gap": lambda p: (p.memory_gap, f"{p.memory_gap or 0:.2f}"),
        "deterministic": lambda p: (
            p.memoryless_bounds and p.memoryless_bounds[1],
            phrases.memoryless(p),
        ),
        "lost": lambda p: (
            p.memoryless_stuck_found,
            f"{'‡' if p.memoryless_stuck is None else ''}{p.memoryless_stuck_found}",
        ),
        "to arrive": lambda p: states(p.memory_states_to_solve_bounds),
        "to be optimal": lambda p: states(p.memory_states_to_be_optimal_bounds),
        "h": lambda p: plain(p.memory_bits),
        "class": lambda p: plain(p.wilson_class),
        "generalisation": lambda p: plain(p.generalisation),
        "smallest sensor": lambda p: plain(p.smallest_sensor if with_sensor else None),
    }
    for heading, cell in shown.items():
        values, texts = zip(*map(cell, profiles), strict=True) if profiles else ((), ())
        if any(value is not None for value in values):
            cells = [
                phrases.NOT_COMPUTED if v is None else t for v, t in zip(values, texts, strict=True)
            ]
            numeric = not any(isinstance(value, str) for value in values)
            yield Column(heading, cells, numeric, values if numeric else ())


def _psi(profile: Profile) -> str:
    if profile.psi is None or profile.q_learning is None:
        return phrases.NOT_COMPUTED
    return ("†" if profile.q_learning.trials < TRIALS else "") + phrases.ratio(profile.psi)


def _stuck(profile: Profile) -> str:
    learning = profile.q_learning
    return phrases.share(learning.stuck_share) if learning else phrases.NOT_COMPUTED


def _notes(profiles: Sequence[Profile]) -> Iterator[str]:
    yield in_brief(MAZE_COLUMNS, ["δ", "φ", "max", "aliased", "ν"])
    if any(profile.unreachable_cells for profile in profiles):
        yield in_brief(MAZE_COLUMNS, ["left out"])
    if full := [profile for profile in profiles if profile.phi_star_bounds]:
        yield in_brief(MAZE_COLUMNS, ["φ*"] if all(p.is_noisy for p in profiles) else ["φ′", "φ*"])
    if any(profile.phi_prime_samples for profile in full):
        yield "≈: sampled, with its standard error."
    if any(profile.phi_star is None for profile in full):
        yield "φ* from one figure to another: proven bounds, where the search ran out of work."
    if any(profile.phi_prime is None and profile.hidden_enemies is False for profile in full):
        yield f"{phrases.NOT_COMPUTED}: past the work budget."
    if any(p.hidden_enemies and None in (p.phi_prime, p.phi_star_bounds) for p in profiles):
        yield f"{phrases.NOT_COMPUTED}: no such walk is known that is safe from unseen enemies."
    if unsolvable := [p.name for p in profiles if p.solvable is False]:
        yield f"It is proven that no controller always arrives in: {', '.join(unsolvable)}."
    if noise := sorted({phrases.noise(p) for p in profiles if p.is_noisy}):
        yield f"informed: expected steps knowing where one is, with {' or '.join(noise)}."
        if costs := phrases.span(p.stuck_cap for p in profiles if p.stuck_cap and p.is_noisy):
            yield f"Meeting an enemy counts as {costs} steps."
        yield "Under noise φ* is proven to within 0.1%. φ′, ψ and controllers are left out."
    if any(profile.stochastic_memoryless_steps for profile in profiles):
        yield in_brief(MAZE_COLUMNS, ["stochastic", "gap"])
        for cost in sorted(set(map(phrases.enemy_cost, profiles)) - {""}):
            yield f"Where enemies are unseen, that policy may take a risk: {cost}."
    if caps := phrases.span(p.stuck_cap for p in profiles if p.stuck_cap and not p.is_noisy):
        yield (
            "deterministic: least steps with one move for each percept. lost: its starts that "
            f"never arrive, each counted at a cap of {caps} steps."
        )
    if any(p.memoryless_bounds and p.memoryless_steps is None for p in profiles):
        yield "‡: under the best policy found; its steps are given as proven bounds."
    if any(p.memory_states_to_solve_bounds for p in profiles):
        headings = ["to arrive", "to be optimal", "h", "class", "smallest sensor"]
        yield in_brief(MAZE_COLUMNS, headings)
    if learning := [profile.q_learning for profile in profiles if profile.q_learning]:
        runs = phrases.span(each.runs for each in learning)
        caps = phrases.span(each.stuck_cap for each in learning)
        which = "in one run" if runs == "1" else f"as the median and range of its runs ({runs})"
        yield f"ψ: Q-learning's steps over φ, {which}."
        yield f"stuck: starts that never arrive, each counted at a cap of {caps} steps."
    if any(each.trials < TRIALS for each in learning):
        yield f"†: the work budget ended training before {TRIALS:,} trials."


def flat_profile(profile: Profile | POMDPProfile) -> dict[str, Any]:
    """One column for each figure, the same columns for every profile."""
    record: dict[str, Any] = {}
    for field in fields(profile):
        name, value = field.name, getattr(profile, field.name)
        if name.endswith("_by_type"):
            record |= {f"{name.removesuffix('_by_type')}_{key}": value[key] for key in value}
        elif name.endswith(("_bounds", "_range")):
            stem = name.rpartition("_")[0]
            record[f"{stem}_lower"], record[f"{stem}_upper"] = value or (None, None)
        elif name == "q_learning":
            record |= {
                f"q_{each.name}": getattr(value, each.name, None) for each in fields(QLearning)
            }
        elif name == "starts":
            record[name] = value and cells_text(value)
        elif name == "notes":
            record[name] = "; ".join(value)
        elif name == "chain_lengths":
            record |= {"chains": len(value), "longest_chain": max(value, default=0)}
        elif name not in ("aliasing_states", "conflicts") and not name.startswith("controller_"):
            record[name] = value
    return record
