"""The standard errors of an estimated model's figures, by the bootstrap."""

from collections.abc import Callable, Mapping
from typing import Final, TypeVar

import numpy as np

from mass.problem.problem import ModelProblem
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
