"""The standard errors of an estimated model's figures, by the bootstrap."""

from collections.abc import Callable, Mapping
from contextlib import suppress
from typing import Final, TypeVar

import numpy as np

from mass.learners.scoring.compiled import EvalSpec, Score
from mass.learners.scoring.controllers import controller_score
from mass.learners.scoring.markov_chain import InexactError
from mass.measures.controllers import controller_for
from mass.problem.problem import ModelProblem
from mass.solvers.witnesses import Witness
from mass.utils.seeding import Use, stream

REPLICATES: Final = 20

Kind = TypeVar("Kind", bound=ModelProblem)


def standard_errors(
    problem: Kind, figures: Callable[[Kind], Mapping[str, float | None]]
) -> dict[str, float]:
    """Of each of the figures that every replicate has, to two significant figures."""
    rng = stream(0, Use.ESTIMATION)
    replicates = [figures(problem.resampled(rng)) for _ in range(REPLICATES)]
    errors = {}
    for name in replicates[0]:
        if None not in (values := [each[name] for each in replicates]):
            errors[name] = float(f"{round(np.std(np.array(values), ddof=1), 10):.2g}")
    return errors


def plan_scorer(
    witness: Witness | None, problem: ModelProblem, cap: int
) -> Callable[[ModelProblem], Score | None]:
    """It scores the plan on the problem, or on a replicate, whose best plan is nearly the same."""
    controller = witness and controller_for(witness, problem)
    objective = problem.with_default_cap(cap).objective

    def score(other: ModelProblem) -> Score | None:
        if controller:
            with suppress(InexactError):
                return controller_score(controller, EvalSpec(other.pomdp, *objective))
        return None

    return score


def optimum_error(problem: ModelProblem, witness: Witness | None, cap: int) -> float | None:
    """None unless the model is an estimate."""
    if not problem.is_estimated:
        return None
    scorer = plan_scorer(witness, problem, cap)

    def figures(other: ModelProblem) -> dict[str, float | None]:
        score = scorer(other)
        return {"optimum": score and score.mean}

    return standard_errors(problem, figures).get("optimum")
