"""How hard a maze is, and why, for a reader who knows neither paper."""

from collections.abc import Iterator
from enum import IntEnum
from typing import Final, NamedTuple

from mass.defaults import FOOD_REWARD
from mass.maze.cells import ENEMY
from mass.maze.maze import Maze
from mass.measures.profile import Profile
from mass.measures.q_learning import TRIALS
from mass.show.tables import cells
from mass.show.tables.table import Cell, Table, figures, words
from mass.show.wording import memory, phrases
from mass.show.wording.phrases import counted, steps
from mass.show.wording.statements import circumstances

_HARD_GAP: Final = 1.1
_POOR_PSI: Final = 2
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


class Level(IntEnum):
    EASY = 0
    MODERATE = 1
    HARD = 2
    UNSOLVABLE = 3


class Grade(NamedTuple):
    level: Level
    reason: str
    is_sure: bool = True

    @property
    def word(self) -> str:
        return f"{'' if self.is_sure else 'probably '}{self.level.name}".capitalize()


class _Agent(NamedTuple):
    kind: str
    steps: Cell
    stuck_starts: int | None = None


def verdict(profile: Profile) -> str:
    """Why the maze is hard, or is not, in one sentence."""
    look_alikes = "no two cells look alike"
    if conflicting := _conflicting_cells(profile):
        look_alikes = f"{conflicting:,} look-alike cells need different moves"
    elif aliased := profile.aliasing_number:
        look_alikes = f"{aliased:,} cells have look-alikes, and any two share a best move"
    if profile.is_noisy:
        look_alikes = f"in the maze without its noise, {look_alikes}"
    clauses = [look_alikes, _without_memory(profile), _with_memory(profile)]
    sentence = "; ".join(filter(None, clauses))
    return sentence[0].upper() + sentence[1:] + "."


def _conflicting_cells(profile: Profile) -> int:
    """Those that need a different move from a look-alike."""
    return profile.cells_by_type["II"] + profile.cells_by_type["III"]


def _against_optimum(profile: Profile) -> str:
    return f" against the optimum's {cells.phi_star(profile)}" if profile.phi_star_bounds else ""


def _without_memory(profile: Profile) -> str | None:
    if profile.memory_gap == 1 or profile.memoryless_steps == (profile.phi_star or profile.phi):
        return "no memory is needed to be optimal"
    optimum = _against_optimum(profile)
    deterministic = _deterministic(profile)
    mean = profile.stochastic_memoryless_steps
    if mean is None or mean == _deterministic_steps(profile):
        if profile.memoryless_stuck_found:
            optimum = ""
        return deterministic and f"without memory {deterministic}{optimum}"
    stochastic = f"the best stochastic policy found takes {steps(mean)} steps{optimum}"
    if cost := phrases.enemy_cost(profile):
        stochastic += f" ({cost})"
    if not profile.is_plain:
        return f"with the {'noise' if profile.is_noisy else 'cap'} and without memory, {stochastic}"
    return f"without memory {stochastic}, and {deterministic}"


def _deterministic_steps(profile: Profile) -> float | None:
    """Those of the best policy found without memory."""
    return profile.memoryless_bounds[1] if profile.memoryless_bounds else None


def _deterministic(profile: Profile) -> str | None:
    if (mean := _deterministic_steps(profile)) is None:
        return None
    policy = "the best deterministic policy"
    if profile.memoryless_steps is None:
        policy += " found"
    if stuck := profile.memoryless_stuck_found:
        return f"{policy} never arrives from {stuck:,} of {profile.start_count:,} starts"
    return f"{policy} takes {steps(mean)} steps"


def _with_memory(profile: Profile) -> str:
    """How much memory is enough, if that was measured."""
    if profile.is_unsafe:
        return "no memory is enough to be sure of the food, since enemies are unseen"
    return memory.enough(profile)


def grade(profile: Profile) -> Grade:
    """By the rule that `GRADING` states."""
    if profile.is_unsafe:
        reason = "no agent can be sure of the food, since it cannot see enemies"
        return Grade(Level.UNSOLVABLE, reason)
    if stuck := profile.memoryless_stuck_found:
        is_proven = profile.memoryless_steps is not None
        return Grade(
            Level.HARD,
            f"without memory, the best deterministic policy{'' if is_proven else ' found'} never "
            f"reaches food from {stuck:,} of {counted(profile.start_count, 'start')}"
            + _if_stochastic(profile),
            is_proven,
        )
    gap = least_gap(profile)
    if gap is not None and gap >= _HARD_GAP:
        about = f"{gap:.2f}" if profile.phi_star else f"at least {gap - 0.005:.2f}"
        return Grade(
            Level.HARD,
            f"the best policy found without memory takes {about} times the steps of the best "
            "policy with it",
        )
    if gap is None and (profile.is_noisy or profile.aliasing_number):
        return _grade_by_aliasing(profile)
    need = "it needs no memory"
    if gap is not None and round(gap, 2) > 1:
        need = "memory saves few steps"
    if profile.psi is None or profile.psi_range is None:
        return Grade(Level.EASY, f"{need}, but no learner was tried on it", is_sure=False)
    is_sure = gap is None or gap <= 1 or profile.phi_star is not None
    if profile.psi >= _POOR_PSI:
        reason = f"{need}, yet Q-learning fails to find a good policy"
        return Grade(Level.MODERATE, reason, is_sure)
    runs = " in its median run, though not in all" if profile.psi_range[1] >= _POOR_PSI else ""
    return Grade(Level.EASY, f"{need}, and Q-learning finds a good policy{runs}", is_sure)


def _if_stochastic(profile: Profile) -> str:
    """A clause on the stochastic policy, if one was found that beats the deterministic."""
    mean = profile.stochastic_memoryless_steps
    if not mean or mean >= (_deterministic_steps(profile) or 0):
        return ""
    optimum = _against_optimum(profile)
    return f". The best stochastic one found takes {steps(mean)} steps{optimum}"


def least_gap(profile: Profile) -> float | None:
    """The memory gap, or the least that it can be if φ* is known only within bounds."""
    found = profile.stochastic_memoryless_steps or _deterministic_steps(profile)
    if not (found and profile.phi_star_bounds) or profile.hidden_enemies:
        return None
    return profile.memory_gap or found / profile.phi_star_bounds[1]


def _grade_by_aliasing(profile: Profile) -> Grade:
    apart = "in the maze without its noise, " if profile.is_noisy else ""
    if _conflicting_cells(profile):
        return Grade(
            Level.HARD, f"{apart}cells that look alike need different moves", is_sure=False
        )
    reason = f"{apart}no two cells that look alike need different moves"
    return Grade(Level.EASY, reason, is_sure=False)


def explanation(maze: Maze, profile: Profile) -> list[str]:
    """A paragraph on the task, and one on the look-alikes."""
    return [" ".join(_task(maze, profile)), " ".join(_look_alikes(profile))]


def _task(maze: Maze, profile: Profile) -> Iterator[str]:
    start = "any empty cell"
    if profile.starts:
        count = len(profile.starts)
        start = f"one of {count:,} chosen cells" if count > 1 else "one chosen cell"
    yield f"An agent starts in {start}, and must reach food in as few steps as it can."
    yield f"Food ends the trial with a reward of {FOOD_REWARD:,g}, and no other step is rewarded."
    if (maze.cells == ENEMY).any():
        yield "A step onto an enemy ends the trial as a failure."
    if left_out := profile.unreachable_cells:
        yield f"Left out of every figure: {counted(left_out, 'empty cell')} cut off from food."
    yield "The agent is never told where it is."
    yield f"Its observation, or percept, is {_sight(profile.sensor)}."
    if not profile.is_plain:
        yield f"The page is for {circumstances(profile)}."
    if profile.effector_noise:
        other = "any move, at random" if profile.slip == "any" else "one at right angles to it"
        yield f"Effector noise is the chance that a move slips, and becomes {other}."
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
        apart = "Unless they are misread, no" if profile.detector_noise else "No"
        yield f"{apart} two cells look alike, so the percept tells the agent where it is."
        return
    yield (
        f"{profile.aliasing_number:,} of the {profile.empty_cells:,} empty cells look just like "
        "some other, which is called aliasing."
    )
    if conflicting := _conflicting_cells(profile):
        which = "All" if conflicting == profile.aliasing_number else f"{conflicting:,}"
        yield f"{which} of those need a different move from a look-alike."
    yield _CONSEQUENCES[profile.aliasing_type]


def steps_table(profile: Profile, stuck_in_median_run: int | None) -> Table:
    """The mean steps to food of one kind of agent after another, from the best informed."""
    agents = list(_kinds_of_agent(profile, stuck_in_median_run))
    means = (each.steps._replace(capped=bool(each.stuck_starts)) for each in agents)
    columns = [
        words("an agent that", (e.kind for e in agents)),
        figures("mean steps to food", means),
    ]
    stuck = [each.stuck_starts for each in agents]
    if any(stuck):
        shares = (Cell(each, ",", out_of=profile.start_count) if each else "" for each in stuck)
        columns.append(figures("stuck starts", shares))
    return Table(columns, list(_steps_notes(profile, any(stuck))))


def _kinds_of_agent(profile: Profile, q_stuck: int | None) -> Iterator[_Agent]:
    if not profile.is_plain:
        lacks = "noise" if profile.is_noisy else "cap"
        yield _Agent(f"knows where it is, if there were no {lacks} (φ)", Cell(profile.phi, steps))
    if profile.informed_steps:
        symbol = " (φ)" if profile.is_plain else " (informed steps)"
        yield _Agent(f"knows where it is{symbol}", Cell(profile.informed_steps, steps))
    if profile.phi_star_bounds:
        yield _Agent("remembers all it has seen: the true optimum (φ*)", cells.phi_star(profile))
    if mean := profile.stochastic_memoryless_steps:
        yield _Agent("has no memory, and is stochastic: the best found", Cell(mean, steps))
    if mean := _deterministic_steps(profile):
        best = "the best found" if profile.memoryless_steps is None else "the best"
        kind = f"has no memory, and is deterministic: {best}"
        yield _Agent(kind, Cell(mean, steps), profile.memoryless_stuck_found)
    if profile.phi_q and profile.q_learning:
        runs = profile.q_learning.runs
        which = "one run" if runs == 1 else f"the median of {runs:,} runs"
        kind = f"has no memory, and learns by Q-learning: {which}"
        yield _Agent(kind, Cell(profile.phi_q, steps), q_stuck)


def _steps_notes(profile: Profile, has_marks: bool) -> Iterator[str]:
    learning = profile.q_learning
    if profile.phi_star_bounds and profile.phi_star is None:
        yield "The optimum is known only within these proven bounds."
    if profile.stuck_cap and not profile.is_plain:
        yield f"A walk that meets an enemy counts as {profile.stuck_cap:,} steps."
    if has_marks or (learning and learning.stuck_share):
        start = "†: a stuck start" if has_marks else "A stuck start"
        yield f"{start}, from which it never arrives, counts as {profile.stuck_cap:,} steps."
    if profile.stochastic_memoryless_steps and (cost := phrases.enemy_cost(profile)):
        yield f"For the stochastic policy, {cost} to those already walked."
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
    return f"{psi}, and {phrases.share(stuck_share)} of starts never arrive" if stuck_share else psi


def memory_needed(profile: Profile) -> str | None:
    """A sentence, if the memory was measured."""
    clause = _with_memory(profile) if not profile.is_unsafe else None
    return f"As for memory, {clause}." if clause else None
