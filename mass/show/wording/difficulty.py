"""How hard a maze is, and why, for a reader who knows neither paper."""

from collections.abc import Iterator
from typing import Final, NamedTuple

from mass.measures.profile import Profile
from mass.measures.q_learning import TRIALS
from mass.show.tables.table import Column, Table
from mass.show.wording import phrases
from mass.show.wording.phrases import counted, steps
from mass.show.wording.sentence import conflicting_cells, memory_clause

_HARD_GAP: Final = 1.1
_POOR_PSI: Final = 2
ORDER: Final = ("easy", "moderate", "hard", "unsolvable")
GRADING: Final = (
    "A maze is called hard if the best deterministic policy without memory never arrives from "
    f"some start, or if the best policy found without memory takes {_HARD_GAP:g} times the "
    f"optimum's steps or more. Otherwise it is moderate if ψ is {_POOR_PSI} or more, and easy if "
    "not. “Probably” means that a figure behind this is missing or unproven."
)
_CONSEQUENCES: Final = {
    "pseudo": "They are equally far from food and share a best move, so mistaking one for another "
    "does no harm. That is called pseudo-aliasing.",
    "I": "Any two that look alike share a best move, but some are farther from food than others, "
    "which unsettles a learner's estimates of value. That is aliasing of type I.",
    "II": "They lie at different distances from food, so their values differ too. That is aliasing "
    "of type II.",
    "III": "Some are even equally far from food, so that neither the percept nor the reward tells "
    "them apart. That is aliasing of type III, the worst kind.",
}


class Grade(NamedTuple):
    word: str
    reason: str


def grade(profile: Profile) -> Grade:
    """By the rule that `GRADING` states."""
    if profile.solvable is False:
        return Grade("Unsolvable", "no agent can be sure of the food, since it cannot see enemies")
    if stuck := profile.memoryless_stuck_found:
        is_proven = profile.memoryless_steps is not None
        return Grade(
            "Hard" if is_proven else "Probably hard",
            f"without memory, the best deterministic policy{'' if is_proven else ' found'} never "
            f"reaches food from {stuck:,} of {counted(profile.start_count, 'start')}"
            + _with_coins(profile),
        )
    gap = _least_gap(profile)
    if gap is not None and gap >= _HARD_GAP:
        about = f"{gap:.2f}" if profile.phi_star else f"at least {gap - 0.005:.2f}"
        return Grade(
            "Hard",
            f"the best policy found without memory takes {about} times the steps of the best "
            "policy with it",
        )
    if gap is None and (profile.is_noisy or profile.aliasing_number):
        return _grade_by_aliasing(profile)
    memory = "it needs no memory"
    if gap is not None and round(gap, 2) > 1:
        memory = "memory saves few steps"
    if profile.psi is None or profile.psi_range is None:
        return Grade("Probably easy", f"{memory}, but no learner was tried on it")
    doubt = gap is not None and gap > 1 and profile.phi_star is None
    if profile.psi >= _POOR_PSI:
        word = "Probably moderate" if doubt else "Moderate"
        return Grade(word, f"{memory}, yet Q-learning fails to find a good policy")
    runs = " in its median run, though not in all" if profile.psi_range[1] >= _POOR_PSI else ""
    word = "Probably easy" if doubt else "Easy"
    return Grade(word, f"{memory}, and Q-learning finds a good policy{runs}")


def _with_coins(profile: Profile) -> str:
    """A clause on the stochastic policy, if one was found that beats the deterministic."""
    mean, fixed = profile.stochastic_memoryless_steps, profile.memoryless_bounds
    if not (mean and fixed and mean < fixed[1]):
        return ""
    optimum = phrases.against_optimum(profile)
    return f". The best found that tosses coins takes {steps(mean)} steps{optimum}"


def _least_gap(profile: Profile) -> float | None:
    """The memory gap, or the least that it can be if φ* is known only within bounds."""
    found = profile.stochastic_memoryless_steps
    if not found and profile.memoryless_bounds:
        found = profile.memoryless_bounds[1]
    if not (found and profile.phi_star_bounds) or profile.hidden_enemies:
        return None
    return profile.memory_gap or found / profile.phi_star_bounds[1]


def _grade_by_aliasing(profile: Profile) -> Grade:
    apart = "noise apart, " if profile.is_noisy else ""
    if conflicting_cells(profile):
        return Grade("Probably hard", f"{apart}cells that look alike need different moves")
    return Grade("Probably easy", f"{apart}no two cells that look alike need different moves")


def explanation(profile: Profile) -> list[str]:
    """A paragraph on the task, and one on the look-alikes."""
    return [" ".join(_task(profile)), " ".join(_look_alikes(profile))]


def _task(profile: Profile) -> Iterator[str]:
    start = "any empty cell"
    if profile.starts:
        start = f"one of {len(profile.starts):,} chosen cells"
        start = start if len(profile.starts) > 1 else "one chosen cell"
    yield f"An agent starts in {start}, and must reach food in as few steps as it can."
    yield f"It is never told where it is. Its observation, or percept, is {_sight(profile.sensor)}."
    if profile.is_noisy:
        yield f"The page is for {phrases.noise(profile)}."
    if profile.effector_noise:
        yield "Effector noise is the chance that a move slips."
    if profile.detector_noise:
        yield "Detector noise is the chance that each cell in sight is misread."


def _sight(sensor: str) -> str:
    if sensor.startswith("radius"):
        return f"what lies within {sensor.removeprefix('radius:')} cells of it"
    return {
        "8": "what lies in the eight cells around it",
        "4": "what lies north, east, south and west of it",
        "walls": "which of its neighbours are walls",
        "none": "the same everywhere",
    }.get(sensor, f"what lies in the neighbouring cells to its {sensor.replace(',', ', ')}")


def _look_alikes(profile: Profile) -> Iterator[str]:
    if not profile.aliasing_number:
        apart = "Noise apart, no" if profile.is_noisy else "No"
        yield f"{apart} two cells look alike, so the percept tells the agent where it is."
        return
    yield (
        f"{profile.aliasing_number:,} of the {profile.empty_cells:,} empty cells look just like "
        "some other, which is called aliasing."
    )
    if conflicting := conflicting_cells(profile):
        which = "All" if conflicting == profile.aliasing_number else f"{conflicting:,}"
        yield f"{which} of those need a different move from a look-alike."
    yield _CONSEQUENCES[profile.aliasing_type]


def steps_table(profile: Profile, stuck_in_median_run: int | None) -> Table:
    """The mean steps to food of one kind of agent after another, from the best informed."""
    rows = list(_kinds_of_agent(profile, stuck_in_median_run))
    headings = "an agent that", "mean steps to food", "starts that never arrive"
    columns = [
        Column(heading, cells, heading != headings[0])
        for heading, cells in zip(headings, zip(*rows, strict=True), strict=True)
    ]
    has_stuck = any(columns[2].cells)
    return Table(columns if has_stuck else columns[:2], list(_steps_notes(profile, has_stuck)))


def _kinds_of_agent(profile: Profile, q_stuck: int | None) -> Iterator[tuple[str, str, str]]:
    def never(stuck: int | None) -> str:
        return f"{stuck:,} of {profile.start_count:,}" if stuck else ""

    def capped(stuck: int | None) -> str:
        return "†" if stuck else ""

    if profile.is_noisy:
        yield "knows where it is, if there were no noise (φ)", steps(profile.phi), ""
    if profile.informed_steps:
        symbol = "" if profile.is_noisy else " (φ)"
        yield f"knows where it is{symbol}", steps(profile.informed_steps), ""
    if profile.phi_star_bounds:
        yield "remembers all it has seen: the optimum (φ*)", phrases.phi_star(profile), ""
    if profile.stochastic_memoryless_steps:
        yield "has no memory, but may toss coins: the best found", phrases.stochastic(profile), ""
    if profile.memoryless_bounds:
        stuck = profile.memoryless_stuck_found
        best = "the best found" if profile.memoryless_steps is None else "the best"
        mean = capped(stuck) + steps(profile.memoryless_bounds[1])
        yield f"has no memory, and is deterministic: {best}", mean, never(stuck)
    if profile.phi_q and profile.q_learning:
        runs = profile.q_learning.runs
        which = "one run" if runs == 1 else f"the median of {runs:,} runs"
        mean = capped(q_stuck) + steps(profile.phi_q)
        yield f"has no memory, and learns by Q-learning: {which}", mean, never(q_stuck)


def _steps_notes(profile: Profile, has_marks: bool) -> Iterator[str]:
    learning = profile.q_learning
    if profile.phi_star_bounds and profile.phi_star is None:
        yield "The optimum is known only within these proven bounds."
    if has_marks or (learning and learning.stuck_share):
        start = "†: a start" if has_marks else "A start"
        yield f"{start} that never arrives counts as {profile.stuck_cap:,} steps in a mean."
    if profile.stochastic_memoryless_steps and (cost := phrases.enemy_cost(profile)):
        yield f"For the policy that tosses coins, {cost} to those already walked."
    if learning and profile.psi:
        yield (
            f"The Q-learner takes {phrases.ratio(profile.psi)} times the steps of the first row, "
            f"and that ratio is ψ. It trained for {counted(learning.trials, 'trial')} (episodes)"
            f"{', cut short by the work budget,' if learning.trials < TRIALS else ''} with seed "
            f"{learning.seed}."
        )
    if learning and learning.runs > 1:
        pooled = _all_runs(profile, learning.stuck_share)
        yield f"That is the median run. Over all {learning.runs:,} together, {pooled}."
    if learning and learning.runs % 2 == 0:
        yield (
            "With an even number of runs, the median lies between the middle two. The maps, and "
            "the count of starts, show the better of them."
        )


def _all_runs(profile: Profile, stuck_share: float) -> str:
    low, high = map(phrases.ratio, profile.psi_range or ())
    psi = f"ψ is {low}" if low == high else f"ψ ranges from {low} to {high}"
    return psi + (
        f", and {phrases.share(stuck_share)} of starts never arrive" if stuck_share else ""
    )


def memory_needed(profile: Profile) -> str | None:
    """A sentence, if the memory was measured."""
    clause = memory_clause(profile) if profile.solvable is not False else None
    return f"As for memory, {clause}." if clause else None
