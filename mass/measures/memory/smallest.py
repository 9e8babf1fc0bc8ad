"""The smallest controller of a problem, to be drawn or exported."""

from dataclasses import replace
from itertools import compress
from typing import NamedTuple

from mass.controller.controller import Controller
from mass.errors import MazeError
from mass.learners.scoring.compiled import EvalSpec
from mass.measures.memory.fields import rules_of
from mass.measures.memory.search import MemorySearch
from mass.measures.memory.task import MemoryTask
from mass.measures.options import Tolerating
from mass.measures.profile import ControllerRule
from mass.measures.values import optimum_of
from mass.problem.problem import FiniteProblem, Problem
from mass.solvers.controllers.formula import check_solver
from mass.solvers.controllers.table import ControllerTable


class Smallest(NamedTuple):
    """The smallest optimal controller found or, if none was, the smallest near the best."""

    controller: Controller  # whose promise is its exact score
    rules: tuple[ControllerRule, ...]
    bounds: tuple[int, int | None]  # on the states to be optimal
    tolerance: float
    spec: EvalSpec


def smallest_controller(problem: Problem, options: Tolerating) -> Smallest:
    problem = FiniteProblem.required(problem, "a controller needs a known model")
    check_solver("finding the smallest controller")
    optimum = optimum_of(problem, options.effort)
    if optimum.is_unsafe:
        raise MazeError("no controller is safe, since the sensor hides enemies")
    task = MemoryTask(problem, optimum, options.tolerance, options.effort)
    search = MemorySearch(task)
    needed = search.to_be_optimal
    table = needed.controller or _near_the_best(search)
    if not (table and (score := task.score(table))):
        raise MazeError("no controller was found within the work budget; a higher --effort may do")
    controller = task.controller(table)
    if task.objective.by_reward:
        controller = replace(controller, value=score.mean + 0.0)
    else:
        controller = replace(controller, steps=score.mean)
    bounds = needed.lower, needed.upper
    controller = replace(controller, notes=(f"it is {standing(bounds, task.tolerance)}",))
    return Smallest(controller, rules_of(task, table), bounds, task.tolerance, task.spec)


def _near_the_best(search: MemorySearch) -> ControllerTable | None:
    """The smallest on the curve that is within the tolerance of its last."""
    costs = [search.task.cost(best.score) for best in search.curve]
    near = (cost - costs[-1] <= search.task.tolerance * abs(costs[-1]) for cost in costs)
    return next((best.controller for best in compress(search.curve, near)), None)


def standing(bounds: tuple[int, int | None], tolerance: float | None) -> str:
    """What is known of that controller, from the bounds on the states to be optimal.

    >>> standing((2, 4), 0.01)
    'the smallest controller found that is within 1% of the optimum; at least 2 states are needed'
    """
    lower, upper = bounds
    aim = f"within {100 * tolerance:.4g}% of the optimum" if tolerance else "optimal"
    if upper is None:
        near = "about as good as the best" if tolerance else "the best"
        return f"{near} of the controllers found, of which none is proven to be {aim}"
    if lower == upper:
        return f"proven to be the smallest controller that is {aim}"
    needed = f"at least {lower:,} states are needed" if lower > 1 else "a smaller one may exist"
    return f"the smallest controller found that is {aim}; {needed}"
