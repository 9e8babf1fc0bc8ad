"""A profile in one sentence."""

from mass.measures.profile import Profile
from mass.show.wording import phrases


def verdict(profile: Profile) -> str:
    """Why the maze is hard, or is not, in one sentence."""
    clauses = [_look_alikes(profile), _without_memory(profile), memory_clause(profile)]
    if profile.is_noisy:
        clauses[0] = f"noise apart, {clauses[0]}"
    sentence = "; ".join(filter(None, clauses))
    return sentence[0].upper() + sentence[1:] + "."


def conflicting_cells(profile: Profile) -> int:
    """Those that need a different move from a look-alike."""
    return profile.cells_by_type["II"] + profile.cells_by_type["III"]


def _look_alikes(profile: Profile) -> str:
    if conflicting := conflicting_cells(profile):
        return f"{conflicting:,} look-alike cells need different moves"
    if profile.aliasing_number:
        return f"{profile.aliasing_number:,} cells have look-alikes, and any two share a best move"
    return "no two cells look alike"


def _without_memory(profile: Profile) -> str | None:
    if profile.memory_gap == 1 or profile.memoryless_steps == (profile.phi_star or profile.phi):
        return "no memory is needed to be optimal"
    optimum = phrases.against_optimum(profile)
    deterministic, steps = _deterministic(profile), profile.stochastic_memoryless_steps
    fixed = profile.memoryless_bounds[1] if profile.memoryless_bounds else None
    if steps is None or steps == fixed:
        if profile.memoryless_stuck_found:
            optimum = ""
        return deterministic and f"without memory {deterministic}{optimum}"
    stochastic = f"the best stochastic policy found takes {phrases.steps(steps)} steps{optimum}"
    if cost := phrases.enemy_cost(profile):
        stochastic += f" ({cost})"
    if profile.is_noisy:
        return f"with the noise and without memory, {stochastic}"
    return f"without memory {stochastic}, and {deterministic}"


def _deterministic(profile: Profile) -> str | None:
    if not profile.memoryless_bounds:
        return None
    policy = "the best deterministic policy" + (
        " found" if profile.memoryless_steps is None else ""
    )
    if stuck := profile.memoryless_stuck_found:
        return f"{policy} never arrives from {stuck:,} of {profile.start_count:,} starts"
    return f"{policy} takes {phrases.steps(profile.memoryless_bounds[1])} steps"


def memory_clause(profile: Profile) -> str | None:
    """How much memory is enough, if that was measured."""
    if profile.solvable is False:
        return "no memory is enough to be sure of the food, since enemies are unseen"
    to_arrive, to_be_optimal = (
        (found[1] - 1).bit_length() if found and found[1] else 0
        for found in (
            profile.memory_states_to_solve_bounds,
            profile.memory_states_to_be_optimal_bounds,
        )
    )
    if to_arrive and to_arrive == to_be_optimal:
        return f"{_bits(to_arrive)} enough, even to be optimal"
    aims = {"arrive": to_arrive, "be optimal": to_be_optimal}
    return ", and ".join(f"{_bits(bits)} enough to {aim}" for aim, bits in aims.items() if bits)


def _bits(count: int) -> str:
    return "one bit is" if count == 1 else f"{count} bits are"
