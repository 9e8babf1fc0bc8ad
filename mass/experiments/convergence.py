"""What a run's curve of correctness says about when it settled."""

from collections.abc import Sequence
from typing import Final

import numpy as np

WINDOW: Final = 500  # trials
BAND: Final = 0.1
TOLERANCE: Final = 1e-6


def convergence(
    trials: Sequence[float], correctness: Sequence[float], cut_share: Sequence[float]
) -> int | None:
    """The first trial from which c stays within 10% for 500 trials, with every start arriving.

    >>> convergence([100, 200, 400, 700], [9.0, 3.2, 3.0, 3.0], [0.1, 0, 0, 0])
    200
    """
    return next(
        (
            int(trial)
            for first, trial in enumerate(trials)
            if is_steady_from(first, trials, correctness, cut_share)
        ),
        None,
    )


def is_steady_from(
    first: int, trials: Sequence[float], correctness: Sequence[float], cut_share: Sequence[float]
) -> bool:
    for index in range(first, len(trials)):
        strays = abs(correctness[index] - correctness[first]) > BAND * correctness[first]
        if strays or cut_share[index] > TOLERANCE:
            return False
        if trials[index] >= trials[first] + WINDOW:
            return True
    return False


def steps_to_final_policy(steps: Sequence[float], correctness: Sequence[float]) -> int:
    """The steps taken by the first checkpoint after which c never changes."""
    changed = np.flatnonzero(np.abs(np.subtract(correctness, correctness[-1])) > TOLERANCE)
    return int(steps[changed[-1] + 1 if len(changed) else 0])
