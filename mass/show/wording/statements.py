"""One profile in words: its figures in groups, each named and explained."""

from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from mass.maze.sensors import points_of
from mass.measures.aliasing import TYPE_MEANINGS
from mass.measures.profile import Profile
from mass.measures.q_learning import TRIALS
from mass.show.tables.table import Column, Table
from mass.show.wording import phrases
from mass.show.wording.phrases import NOT_COMPUTED, counted

_ADDS = {
    "beneficial": "adds pseudo-aliasing at most",
    "mixed": "adds type I",
    "over-general": "adds type II or III",
}


class Statement(NamedTuple):
    name: str
    symbol: str
    value: str
    remark: str = ""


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
    cells = zip(*(each for group in groups.values() for each in group), strict=True)
    headings = "measure", "symbol", "value", "remark"
    return Table([Column(h, own, h == "value") for h, own in zip(headings, cells, strict=True)])


def _layout(profile: Profile) -> Iterator[Statement]:
    shape = f"{profile.width}×{profile.height}, {profile.size_class}"
    yield Statement("size", "s", f"{profile.size:,}", shape)
    left_out = profile.unreachable_cells
    remark = f"without {left_out:,} that cannot reach food" if left_out else ""
    yield Statement("empty cells", "", f"{profile.empty_cells:,}", remark)
    if profile.starts:
        yield Statement(
            "starts", "", f"{len(profile.starts):,}", "all steps to food are from these"
        )
    yield Statement("obstacles", "o", f"{profile.obstacles:,}")
    yield Statement("density", "δ", f"{profile.density:.2f}", profile.density_class)
    yield Statement("possible moves", "", f"{profile.possible_moves:,}")


def _aliasing(profile: Profile) -> Iterator[Statement]:
    yield Statement("type", "", profile.aliasing_type, TYPE_MEANINGS[profile.aliasing_type])
    if not profile.aliasing_number:
        return
    states = sum(profile.states_by_type.values()) - profile.states_by_type["distinct"]
    yield Statement(
        "aliasing cells", "", f"{profile.aliasing_number:,}", _by_type(profile.cells_by_type)
    )
    yield Statement("aliasing states", "", f"{states:,}", _by_type(profile.states_by_type))
    yield Statement("highest valency", "ν", f"{profile.max_valency:,}", "cells with one percept")
    mismatched = profile.mismatched_cells_by_type
    yield Statement(
        "predictive mismatch", "", f"{sum(mismatched.values()):,}", _by_type(mismatched)
    )
    chains = profile.chain_lengths
    lengths = ", ".join(f"{length:,}" for length in chains[:5])
    if len(chains) > 5:
        lengths += ", …"
    yield Statement("chains", "", f"{len(chains):,}", f"cells in each: {lengths}" if chains else "")
    communicating = profile.communicating_cells
    remark = "look-alikes that share a neighbour" if communicating else ""
    yield Statement("communicating cells", "", f"{communicating:,}", remark)


def _by_type(counts: dict[str, int]) -> str:
    return ", ".join(
        f"{count:,} {phrases.type_name(name)}"
        for name, count in counts.items()
        if count and name != "distinct"
    )


def _steps(profile: Profile) -> Iterator[Statement]:
    yield Statement("mean distance", "φ", f"{profile.phi:.2f}", profile.distance_class)
    yield Statement("max steps", "", f"{profile.max_steps:,}")
    if profile.is_noisy:
        steps = profile.informed_steps
        remark = (
            f"knowing where it is, with {phrases.noise(profile)}"
            if steps
            else "past the work budget"
        )
        if profile.stuck_cap:
            remark += f"; meeting an enemy counts as {profile.stuck_cap:,} steps"
        yield Statement("best expected", "", f"{steps:.2f}" if steps else NOT_COMPUTED, remark)
        remark = phrases.MAY_BE_NARROWED
        if profile.phi_star_bounds is None:
            remark = phrases.LEFT_OUT
        elif profile.phi_star is not None:
            remark = "proven to within 0.1%: no agent can do better"
        yield Statement("true optimum", "φ*", phrases.phi_star(profile), remark)
        yield Statement(
            "the other measures", "", NOT_COMPUTED, "φ′, ψ and controllers assume no noise"
        )
    if profile.hidden_enemies is None:
        return
    remark = "proven: no agent can do better"
    if profile.solvable is False:
        remark = "proven: no agent is sure to reach food, since enemies are unseen"
    elif profile.phi_star_bounds is None:
        remark = "no walk was found that is safe from unseen enemies"
    elif profile.phi_star is None:
        remark = phrases.MAY_BE_NARROWED
    yield Statement("true optimum", "φ*", phrases.phi_star(profile), remark)
    remark = "always assuming the nearest look-alike"
    if profile.phi_prime is None and profile.hidden_enemies:
        remark = "this walk may meet an unseen enemy"
    elif profile.phi_prime is None:
        remark = "not computed: past the work budget (--effort)"
    elif profile.phi_prime_samples:
        remark = f"sampled {profile.phi_prime_samples} times; ± standard error"
    yield Statement("alias-expected", "φ′", phrases.phi_prime(profile), remark)


def _sensor(profile: Profile) -> Iterator[Statement]:
    if verdict := profile.generalisation:
        yield Statement("generalisation", "", verdict, f"of {profile.sensor}: {_ADDS[verdict]}")
    if smallest := profile.smallest_sensor:
        points = points_of(smallest, profile.moves)
        seen = f"seeing {' '.join(points) or 'nothing'} is enough"
        yield Statement("fewest neighbours", "", str(len(points)), seen)


def _memory(profile: Profile) -> Iterator[Statement]:
    if profile.stochastic_memoryless_steps:
        remark = "a chance of each move for each percept; "
        remark += "optimal" if profile.memory_gap == 1 else "the best found, not proven"
        remark = "; ".join(filter(None, (remark, phrases.enemy_cost(profile))))
        yield Statement("stochastic memoryless", "", phrases.stochastic(profile), remark)
    elif profile.memoryless_bounds:
        yield Statement(
            "stochastic memoryless", "", NOT_COMPUTED, "past the work budget (--effort)"
        )
    if profile.memory_gap:
        yield Statement("memory gap", "", f"{profile.memory_gap:.2f}", "those steps over φ*")
    if profile.memoryless_bounds:
        proven = profile.memoryless_steps is not None
        remark = "one move for each percept; " + ("proven" if proven else "proven bounds")
        yield Statement("deterministic memoryless", "", phrases.memoryless(profile), remark)
        stuck = profile.memoryless_stuck_found
        remarks = [f"capped at {profile.stuck_cap:,} steps"] if stuck else []
        if not proven:
            remarks.append("under the best policy found")
        yield Statement("its stuck starts", "", f"{stuck:,}", "; ".join(remarks))
    for name, found in (
        ("states to arrive", profile.memory_states_to_solve_bounds),
        ("states to be optimal", profile.memory_states_to_be_optimal_bounds),
    ):
        if found:
            remark = "proven" if found[0] == found[1] else "proven bounds"
            if found[1]:
                remark += "; --format json has the controller"
            yield Statement(name, "", phrases.whole_bounds(found), remark)
    if profile.solvable is False:
        yield Statement(
            "states to arrive", "", NOT_COMPUTED, "proven: no controller always arrives"
        )
    if profile.memory_bits is not None:
        yield Statement("bits to be optimal", "h", str(profile.memory_bits))
    if profile.wilson_class:
        yield Statement("Wilson's class", "", str(profile.wilson_class))


def _learning(profile: Profile) -> Iterator[Statement]:
    learning = profile.q_learning
    if learning is None or profile.psi is None:
        return
    is_one = learning.runs == 1
    runs = f"{'' if is_one else 'median of '}{counted(learning.runs, 'run')}, seed {learning.seed}"
    yield Statement("steps once trained", "φ^Q", phrases.steps(profile.phi_q or 0), runs)
    remark = "φ^Q / φ" if is_one else f"φ^Q / φ; runs range {phrases.psi_range(profile)}"
    yield Statement("learning complexity", "ψ", phrases.ratio(profile.psi), remark)
    remark = f"{'' if is_one else 'over all runs; '}capped at {learning.stuck_cap:,} steps"
    yield Statement("stuck starts", "", phrases.share(learning.stuck_share), remark)
    remark = f"cut at {learning.trial_cap:,} steps; α {learning.alpha:g}, γ {learning.gamma:g}"
    if learning.trials < TRIALS:
        remark = f"of {TRIALS:,}: work budget spent; {remark}"
    yield Statement("training trials", "", f"{learning.trials:,}", remark)
