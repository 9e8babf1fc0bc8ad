"""The memory needed, as the fields of a profile."""

from collections import defaultdict
from typing import Any

from mass.controller.controller import ANY
from mass.measures.memory.search import Best, MemorySearch
from mass.measures.memory.task import MemoryTask
from mass.measures.optima import Optimum
from mass.measures.options import Measuring
from mass.measures.profile import ControllerRule, CurvePoint
from mass.problem.problem import FiniteProblem, MazeProblem
from mass.solvers.controllers.needed import Needed, bits
from mass.solvers.controllers.table import ControllerTable, renumbered


def memory_fields(problem: FiniteProblem, optimum: Optimum, measuring: Measuring) -> dict[str, Any]:
    """Those that a maze's profile and a POMDP's share, and a maze's Wilson's class."""
    task = MemoryTask(problem, optimum, measuring.tolerance, measuring.effort)
    if optimum.is_unsafe:
        exists = ("window_to_solve_exists", "window_to_be_optimal_exists")
        return dict.fromkeys(("solvable", *exists), False)
    search = MemorySearch(task)
    to_solve, to_be_optimal = search.to_solve, search.to_be_optimal
    window = search.window_to_be_optimal(measuring.window_actions)
    lower, upper = to_be_optimal.lower, to_be_optimal.upper
    fields = {
        "memory_bits": bits(lower) if upper and bits(lower) == bits(upper) else None,
        "memory_curve": tuple(_point(task, *each) for each in enumerate(search.curve, 1)) or None,
        "window_actions": measuring.window_actions,
        "tolerance": task.tolerance,
        **_states_fields(task, "to_solve", to_solve),
        **_states_fields(task, "to_be_optimal", to_be_optimal),
        **_window_fields("to_solve", search.window_to_solve(measuring.window_actions, window)),
        **_window_fields("to_be_optimal", window),
    }
    if to_solve and (is_solvable := _exists(to_solve)) is not None:
        fields["solvable"] = is_solvable
    if isinstance(problem, MazeProblem) and (
        upper == 1 or (lower > 1 and to_solve and to_solve.upper)
    ):
        fields["wilson_class"] = min(lower, 2)
    return fields


def _exists(needed: Needed) -> bool | None:
    return False if needed.is_impossible else bool(needed.upper) or None


def _states_fields(task: MemoryTask, aim: str, needed: Needed | None) -> dict[str, Any]:
    if needed is None:
        return {}
    return {
        f"memory_states_{aim}": needed.exact,
        f"memory_states_{aim}_bounds": needed.bounds,
        f"controller_{aim}": needed.controller and rules_of(task, needed.controller),
    }


def _window_fields(aim: str, needed: Needed | None) -> dict[str, Any]:
    if needed is None:
        return {}
    return {
        f"window_{aim}": needed.exact,
        f"window_{aim}_bounds": needed.bounds,
        f"window_{aim}_exists": _exists(needed),
    }


def _point(task: MemoryTask, states: int, best: Best) -> CurvePoint:
    score = best.score
    if task.objective.by_reward:
        return CurvePoint(states=states, value=score.mean + 0.0, proven=best.is_proven)
    lost = min(1.0, score.cut_share + score.fall_share)
    return CurvePoint(states=states, steps=score.mean, proven=best.is_proven, lost_share=lost)


def rules_of(task: MemoryTask, table: ControllerTable) -> tuple[ControllerRule, ...]:
    """With a rule for each percept that is listed, and `ANY` for all the rest."""
    texts = defaultdict[int, list[str]](list)
    for percept, seen in task.numbering.items():
        texts[seen].append(task.problem.percept_text(percept))
    moves = task.problem.spaces.actions
    return tuple(
        ControllerRule(state=internal, percept=text, move=moves[move], next_state=following)
        for (internal, seen), (move, following) in renumbered(table).items()
        for text in texts.get(seen, [ANY])
    )
