"""When a sampled score is precise enough. Batches of walks are pooled until it is."""

from collections.abc import Callable
from typing import Final

import numpy as np

from mass.learners.scoring.compiled import EvalSpec, Score

Batch = Callable[[], tuple[Score, float]]  # new walks, as many each time: their score and steps

# Each is a standard error, as a share of the score, and the steps that may be spent to reach it.
_PROMISED: Final = 0.005, 5_000_000
_WISHED: Final = 0.002, 500_000  # 99 scores in 100 are then within 0.5%
_ROUGH: Final = 0.02, 30_000  # enough to tell whether c stays within a band of 10%
# Steps for each step of the cap. A fate that so many walks have not met moves c by under 0.5%.
_FEWEST_STEPS: Final = 600


def close_score(batch: Batch, spec: EvalSpec, effort: float = 1) -> Score:
    """For a figure that is reported. `effort` multiplies the walks."""

    def is_enough(score: Score, steps: float) -> bool:
        if steps < effort * min(_FEWEST_STEPS * spec.cap, _WISHED[1]):
            return False
        return all(_meets(goal, score, steps, effort) for goal in (_PROMISED, _WISHED))

    return _pooled(batch, is_enough)


def rough_score(batch: Batch, spec: EvalSpec) -> Score:
    """For a point of a learning curve. One batch will do where it could not be converging."""

    def is_enough(score: Score, steps: float) -> bool:
        return spec.by_reward or score.cut_share > 0 or _meets(_ROUGH, score, steps, 1)

    return _pooled(batch, is_enough)


def _meets(goal: tuple[float, int], score: Score, steps: float, effort: float) -> bool:
    share, most_steps = goal
    is_precise = (score.error or 0) <= share / effort**0.5 * abs(score.mean)
    return bool(is_precise or steps >= effort * most_steps)


def _pooled(batch: Batch, is_enough: Callable[[Score, float], bool]) -> Score:
    """The mean of independent batches, or the first one if that is exact."""
    score, steps = batch()
    if score.error is None:
        return score
    sums = np.array(score)
    variance = score.error**2
    count = 1
    while not is_enough(score, steps):
        more, taken = batch()
        sums += more
        variance += (more.error or 0) ** 2
        steps += taken
        count += 1
        score = Score(*(sums / count).tolist())._replace(error=variance**0.5 / count)
    return score
