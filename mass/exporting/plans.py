"""The plan behind the bound that `mass analyze` reports, as a controller with its promise."""

from contextlib import suppress
from dataclasses import replace
from math import isclose
from typing import Final

from mass.controller.controller import Controller
from mass.defaults import MOST_EFFORT
from mass.errors import MazeError
from mass.learners.scoring.compiled import EvalSpec, Score
from mass.learners.scoring.controllers import controller_score
from mass.learners.scoring.markov_chain import InexactError
from mass.learners.scoring.python import score_policy
from mass.measures.controllers import controller_for
from mass.measures.values import optimum_of
from mass.problem.problem import FiniteProblem
from mass.solvers.informed import WORK, informed_q_within
from mass.solvers.witnesses import CountingPlan, InformedPlan, Witness
from mass.utils.seeding import Use, stream

_ALIKE: Final = 1e-5  # as a share, for two costs to pass for one
_ROUNDING: Final = 1e-8  # of a bound, which has nine figures


def best_controller(problem: FiniteProblem, effort: float = 1) -> tuple[Controller, EvalSpec]:
    """With where to score it: under the cap that goes with the optimum."""
    cap, _, bound, witness = optimum = optimum_of(problem, effort)
    if optimum.is_unsafe:
        raise MazeError("no plan is safe, since the sensor hides enemies")
    if witness is None:
        raise MazeError("no plan was found within the work budget; a higher --effort may find one")
    spec = EvalSpec(problem.pomdp, *problem.with_default_cap(cap).objective)
    controller = _uncounting(witness, problem, spec) or controller_for(witness, problem)
    controller = _promising(controller, spec, bound)
    if witness.cost > bound and not isclose(witness.cost, bound, rel_tol=_ROUNDING):
        cause = "the search did not finish, and the bound that analyze reports is not from its plan"
        controller = rescored(controller, spec, cause)
    return controller, spec


def _uncounting(witness: Witness, problem: FiniteProblem, spec: EvalSpec) -> Controller | None:
    """For a plan that counts its steps, its first actions for good, if they do just as well."""
    if not isinstance(witness, CountingPlan):
        return None
    q = informed_q_within(problem.pomdp, witness.objective, MOST_EFFORT * WORK)
    assert q is not None
    controller = controller_for(InformedPlan(witness.cost, q), problem)
    with suppress(InexactError):
        if isclose(
            _cost(controller_score(controller, spec), spec), witness.cost, rel_tol=_ROUNDING
        ):
            return controller
    return None


def _cost(score: Score, spec: EvalSpec) -> float:
    return -score.mean if spec.by_reward else score.mean


def rescored(controller: Controller, spec: EvalSpec, cause: str) -> Controller:
    """With its own score as its promise, and a note that gives the cause, if that is another."""
    promised = controller.value if spec.by_reward else controller.steps
    score = score_policy(controller, spec, stream(0, Use.MEASURING))
    if promised is not None and isclose(score.mean, promised, rel_tol=_ALIKE):
        return controller
    own = f"{score.mean:.6g}" if score.error is None else f"≈{score.mean:.4g} ±{score.error:.2g}"
    figure = f"its value is {own}" if spec.by_reward else f"it takes {own} steps"
    cut = f", with walks capped at {spec.cap}" if score.cut_share else ""
    note = f"{cause}, so {figure} and not {promised:.6g}{cut}"
    cost = None if score.error is not None else _cost(score, spec)
    return replace(_promising(controller, spec, cost), notes=(*controller.notes, note))


def _promising(controller: Controller, spec: EvalSpec, cost: float | None) -> Controller:
    if spec.by_reward:
        return replace(controller, value=None if cost is None else 0.0 - cost)
    return replace(controller, steps=cost)
