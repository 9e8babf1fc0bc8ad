"""The profile of a model that is judged in steps, in words."""

from collections.abc import Iterator
from math import inf

from mass.measures.pomdps import POMDPProfile
from mass.show.tables import cells
from mass.show.tables.table import Cell
from mass.show.wording import phrases
from mass.show.wording.statements import Statement
from mass.solvers.hsvi.optima import CLOSED


def estimate(profile: POMDPProfile, field: str, cell: Cell) -> Cell:
    """The cell of a field, with its mark and its error if the model rests on a sample."""
    if not (profile.estimated and cell.is_computed):
        return cell
    return cells.as_estimate(cell, getattr(profile, f"{field}_error", None))


def phi(profile: POMDPProfile) -> Cell:
    return estimate(profile, "phi", Cell(profile.phi, phrases.steps))


def phi_star(profile: POMDPProfile) -> Cell:
    return estimate(profile, "phi_star", cells.phi_star(profile))


def memoryless(profile: POMDPProfile) -> Cell:
    cell = Cell(profile.stochastic_memoryless_steps, phrases.steps)
    return estimate(profile, "stochastic_memoryless_steps", cell)


def success(profile: POMDPProfile) -> Cell:
    cell = Cell(profile.success, phrases.chance, bounds=profile.success_bounds)
    return estimate(profile, "success", cell)


def memoryless_success(profile: POMDPProfile) -> Cell:
    return estimate(profile, "memoryless_success", Cell(profile.memoryless_success, phrases.chance))


def needs_memory(profile: POMDPProfile) -> Cell:
    answer = {True: "yes", False: "no", None: None}[profile.needs_memory]
    return estimate(profile, "needs_memory", Cell("barely" if _barely_needs(profile) else answer))


def _barely_needs(profile: POMDPProfile) -> bool:
    return bool(profile.needs_memory and (profile.memory_gap or inf) <= 1 + CLOSED)


def statements(profile: POMDPProfile) -> Iterator[Statement]:
    proven = phrases.MAY_BE_NARROWED if profile.phi_star is None else "with unlimited memory"
    gap = estimate(profile, "memory_gap", Cell(profile.memory_gap, phrases.ratio))
    for statement in (
        Statement("mean distance", phi(profile), "knowing the state", "φ"),
        Statement("true optimum", phi_star(profile), proven, "φ*"),
        Statement("success", success(profile), "the best chance of arriving"),
        Statement("memoryless steps", memoryless(profile), "the best stochastic policy found"),
        Statement("its success", memoryless_success(profile)),
        Statement("memory gap", gap, "its steps over φ*"),
    ):
        yield (
            statement
            if statement.value.is_computed
            else statement._replace(remark=phrases.LEFT_OUT)
        )


def verdict(profile: POMDPProfile, earned: Cell) -> str:
    """What the optimum is, and what memory buys. `earned` is the optimum as a reward."""
    best = f"The best policy takes {phi_star(profile)} steps"
    if profile.success != 1:
        best += f", with a failure counted as {profile.cap or 0:,}"
        best += f"; the best chance of arriving is {success(profile)}"
    else:
        best += f", and earns {earned}" if earned.is_computed else ""
    return f"{best}. {_of_memory(profile)}".strip()


def _of_memory(profile: POMDPProfile) -> str:
    if profile.needs_memory is False:
        is_exact = profile.stochastic_memoryless_steps == profile.phi_star
        return "Memory buys nothing: a policy without it is " + (
            "optimal." if is_exact else "within 0.1% of that."
        )
    if _barely_needs(profile):
        return "Memory buys little: no policy without it is optimal, but one is within 0.1%."
    proof = "No policy without memory is optimal" if profile.needs_memory else ""
    if profile.stochastic_memoryless_steps is None:
        return proof and f"{proof}."
    found = f"{proof}: the best found" if proof else "The best policy found without memory"
    found += f" takes {memoryless(profile)} steps"
    if profile.memoryless_success == 1 or not profile.cap:
        return f"{found}."
    cost = f", with a failure counted as {profile.cap:,}" if profile.success == 1 else ""
    return f"{found}{cost}, and its chance of arriving is {memoryless_success(profile)}."
