"""One profile in words: its figures in groups, each named and explained."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import starmap
from typing import Final, NamedTuple

from mass.maze.sensors import points_of
from mass.measures.aliasing import TYPE_MEANINGS
from mass.measures.profile import Profile
from mass.measures.q_learning import TRIALS
from mass.show.tables import cells
from mass.show.tables.table import Cell, Table, figures, words
from mass.show.wording import memory, phrases
from mass.show.wording.phrases import counted

_CHAINS_LISTED: Final = 5
_ADDS: Final = {
    "beneficial": "adds only harmless look-alikes, if any",
    "mixed": "adds look-alikes of type I",
    "over-general": "adds look-alikes that need different moves",
}


class Statement(NamedTuple):
    name: str
    value: Cell
    remark: str = ""
    symbol: str = ""


def count(name: str, number: int | None, remark: str = "", symbol: str = "") -> Statement:
    return Statement(name, Cell(number, ","), remark, symbol)


def statements(profile: Profile) -> dict[str, list[Statement]]:
    """The groups that were computed, by heading."""
    groups = {
        "Layout": _layout(profile),
        "Aliasing": _aliasing(profile),
        "Sensor": _sensor(profile),
        "Steps to food": _steps(profile),
        "Memory": _memory(profile),
        "Q-learning": _learning(profile),
    }
    return {heading: found for heading, group in groups.items() if (found := list(group))}


def statement_table(groups: Mapping[str, Sequence[Statement]]) -> Table:
    rows = [each for group in groups.values() for each in group]
    return Table(
        [
            words("measure", (each.name for each in rows)),
            words("symbol", (each.symbol for each in rows)),
            figures("value", (each.value for each in rows)),
            words("remark", (each.remark for each in rows)),
        ]
    )


def _layout(profile: Profile) -> Iterator[Statement]:
    shape = f"{profile.width}×{profile.height}, {profile.size_class}"
    yield count("size", profile.size, shape, "s")
    left_out = profile.unreachable_cells
    remark = f"without {left_out:,} that cannot reach food" if left_out else ""
    yield count("empty cells", profile.empty_cells, remark)
    if profile.starts:
        yield count("starts", len(profile.starts), "all steps to food are from these")
    yield count("obstacles", profile.obstacles, "an outer wall counts half", "o")
    density = f"of obstacles; classed as {profile.density_class}"
    yield Statement("density", Cell(profile.density, ".2f"), density, "δ")
    yield count("possible moves", profile.possible_moves, "unblocked, summed over the cells")


def _aliasing(profile: Profile) -> Iterator[Statement]:
    yield Statement("type", Cell(profile.aliasing_type), TYPE_MEANINGS[profile.aliasing_type])
    if not profile.aliasing_number:
        return
    yield _by_type("aliasing cells", profile.cells_by_type, "that look like another")
    yield _by_type("aliasing states", profile.states_by_type, "percepts that they give")
    yield count("highest valency", profile.max_valency, "cells with one percept", "ν")
    meaning = "look-alikes that differ in what a move shows next"
    yield _by_type("predictive mismatch", profile.mismatched_cells_by_type, meaning)
    chains = profile.chain_lengths
    lengths = ", ".join(f"{length:,}" for length in chains[:_CHAINS_LISTED])
    if len(chains) > _CHAINS_LISTED:
        lengths += ", …"
    yield count(
        "chains",
        len(chains),
        "groups of adjacent aliasing cells" + (f", of {lengths} cells" if chains else ""),
    )
    remark = "look-alikes that share a neighbour"
    yield count("communicating cells", profile.communicating_cells, remark)


def _by_type(name: str, counts: Mapping[str, int], meaning: str) -> Statement:
    aliased = {kind: number for kind, number in counts.items() if number and kind != "distinct"}
    remark = ", ".join(f"{number:,} {phrases.type_name(kind)}" for kind, number in aliased.items())
    return count(name, sum(aliased.values()), f"{meaning}: {remark}" if remark else meaning)


def _sensor(profile: Profile) -> Iterator[Statement]:
    if verdict := profile.generalisation:
        yield Statement(
            "generalisation", Cell(verdict), f"the sensor “{profile.sensor}” {_ADDS[verdict]}"
        )
    if smallest := profile.smallest_sensor:
        points = points_of(smallest, profile.moves)
        seen = " ".join(points) or "nothing"
        yield count(
            "fewest neighbours",
            len(points),
            f"seeing {seen} adds no type II or III aliasing, but may raise φ*",
        )


def _steps(profile: Profile) -> Iterator[Statement]:
    yield Statement(
        "mean distance",
        Cell(profile.phi, ".2f"),
        f"knowing where it is; classed as {profile.distance_class}",
        "φ",
    )
    yield count("max steps", profile.max_steps, "from the farthest start")
    if not profile.is_plain:
        yield Statement("informed steps", Cell(profile.informed_steps, ".2f"), _informed(profile))
        yield Statement("true optimum", cells.phi_star(profile), _noisy_optimum(profile), "φ*")
        lacks = "noise" if profile.is_noisy else "cap"
        yield Statement("the other measures", Cell(), f"φ′ and ψ assume no {lacks}")
    if profile.hidden_enemies is not None:  # It is known once the searches have been made.
        yield Statement("true optimum", cells.phi_star(profile), _optimum(profile), "φ*")
        yield Statement("alias-expected", cells.phi_prime(profile), _alias_expected(profile), "φ′")


def circumstances(profile: Profile) -> str:
    """Its noise and its cap."""
    cap = f"a cap of {counted(profile.cap, 'step')}" if profile.cap else ""
    return " and ".join(filter(None, [phrases.noise(profile), cap]))


def _informed(profile: Profile) -> str:
    remark = "past the work budget"
    if profile.informed_steps:
        remark = f"knowing where it is, with {circumstances(profile)}"
    if profile.stuck_cap:
        remark += f"; a walk that meets an enemy counts as {profile.stuck_cap:,} steps"
    return remark


def _noisy_optimum(profile: Profile) -> str:
    if profile.phi_star_bounds is None:
        return phrases.LEFT_OUT
    if profile.phi_star is None:
        return phrases.MAY_BE_NARROWED
    lower, upper = profile.phi_star_bounds
    near = "" if lower == upper else ", and some agent comes within 0.1%"
    return f"proven: no agent can do better{near}"


def _optimum(profile: Profile) -> str:
    if profile.solvable is False:
        return "proven: no agent is sure to reach food, since enemies are unseen"
    if profile.phi_star_bounds is None:
        return "no walk was found that is safe from unseen enemies"
    if profile.phi_star is None:
        return phrases.MAY_BE_NARROWED
    return "proven: no agent can do better"


def _alias_expected(profile: Profile) -> str:
    if profile.phi_prime is None and profile.hidden_enemies:
        return "this walk may meet an unseen enemy"
    if profile.phi_prime is None:
        return "not computed: past the work budget (--effort)"
    if profile.phi_prime_samples:
        return f"sampled {profile.phi_prime_samples} times; ± standard error"
    return "always assuming the nearest look-alike"


def _memory(profile: Profile) -> Iterator[Statement]:
    if steps := profile.stochastic_memoryless_steps:
        proof = "optimal" if profile.memory_gap == 1 else "the best found, not proven"
        remark = _joined(
            "a chance of each move for each percept", proof, phrases.enemy_cost(profile)
        )
        yield Statement("stochastic memoryless", Cell(steps, phrases.steps), remark)
    elif profile.memoryless_bounds:
        yield Statement("stochastic memoryless", Cell(), phrases.LEFT_OUT)
    if profile.memory_gap:
        yield Statement("memory gap", Cell(profile.memory_gap, ".2f"), "those steps over φ*")
    if profile.memoryless_bounds:
        yield from _deterministic(profile)
    if memory.is_measured(profile):
        yield from starmap(Statement, memory.figures_of(profile))
    elif profile.is_unsafe:
        yield Statement("states to arrive", Cell(memory.NONE), memory.NONE_ARRIVES)
    if profile.wilson_class:
        yield count("Wilson's class", profile.wilson_class)


def _deterministic(profile: Profile) -> Iterator[Statement]:
    is_proven = profile.memoryless_steps is not None
    remark = _joined("one move for each percept", "proven" if is_proven else "proven bounds")
    yield Statement(
        "deterministic memoryless", cells.step_bounds(profile.memoryless_bounds), remark
    )
    stuck = profile.memoryless_stuck_found
    cap = f"capped at {profile.stuck_cap:,} steps" if stuck else ""
    policy = "" if is_proven else "under the best policy found"
    yield count("its stuck starts", stuck, _joined(cap, policy))


def _learning(profile: Profile) -> Iterator[Statement]:
    learning = profile.q_learning
    if learning is None or profile.psi is None:
        return
    several = learning.runs > 1
    runs = f"{'median of ' if several else ''}{counted(learning.runs, 'run')}, seed {learning.seed}"
    yield Statement("steps once trained", Cell(profile.phi_q, phrases.steps), runs, "φ^Q")
    remark = _joined("φ^Q / φ", f"runs range {cells.psi_range(profile)}" if several else "")
    yield Statement("learning complexity", Cell(profile.psi, phrases.ratio), remark, "ψ")
    remark = _joined("over all runs" if several else "", f"capped at {learning.stuck_cap:,} steps")
    yield Statement("stuck starts", Cell(learning.stuck_share, phrases.share), remark)
    cut_short = f"of {TRIALS:,}: work budget spent" if learning.trials < TRIALS else ""
    cap = f"cut at {learning.trial_cap:,} steps"
    rates = f"α {learning.alpha:g}, γ {learning.gamma:g}"
    yield count("training trials", learning.trials, _joined(cut_short, cap, rates))


def _joined(*remarks: str) -> str:
    return "; ".join(filter(None, remarks))
