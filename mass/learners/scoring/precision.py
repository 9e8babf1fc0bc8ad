"""When a sampled score is precise enough. Batches of walks are pooled until it is."""

from collections.abc import Callable, Sequence
from typing import Final

from mass.learners.scoring.compiled import EvalSpec, Score

Batch = Callable[[], tuple[Score, float]]  # new walks, as many each time: their score and steps
Sampling = Callable[[Batch, EvalSpec, float], Score]  # with an effort
Goal = tuple[float, int]  # a standard error, as a share of the score, and the steps it may take

_PROMISED: Final = 0.005, 5_000_000
_WISHED: Final = 0.002, 500_000  # 99 scores in 100 are then within 0.5%
_ROUGH: Final = 0.02, 30_000  # enough to tell whether c stays within a band of 10%
# Steps for each step of the cap. A fate that so many walks have not met moves c by under 0.5%.
_FEWEST_STEPS: Final = 600


def close_score(
    batch: Batch, spec: EvalSpec, effort: float = 1, goals: Sequence[Goal] = (_PROMISED, _WISHED)
) -> Score:
    """For a run's last figure. `effort` multiplies the walks."""

    def is_enough(score: Score, steps: float) -> bool:
        if steps < effort * min(_FEWEST_STEPS * spec.cap, _WISHED[1]):
            return False
        return all(_meets(goal, score, steps, effort) for goal in goals)

    return _pooled(batch, is_enough)


def promised_score(batch: Batch, spec: EvalSpec, effort: float = 1) -> Score:
    """For `mass.score`, whose policy may be slow to ask, and may be scored again and again."""
    return close_score(batch, spec, effort, [_PROMISED])


def rough_score(batch: Batch, spec: EvalSpec, effort: float = 1) -> Score:
    """For a point of a learning curve, at any effort. One batch will do if it is not converging."""

    def is_enough(score: Score, steps: float) -> bool:
        return spec.by_reward or score.cut_share > 0 or _meets(_ROUGH, score, steps, 1)

    return _pooled(batch, is_enough)


def _meets(goal: Goal, score: Score, steps: float, effort: float) -> bool:
    share, most_steps = goal
    is_precise = (score.error or 0) <= share / effort**0.5 * abs(score.mean)
    return bool(is_precise or steps >= effort * most_steps)


def _pooled(batch: Batch, is_enough: Callable[[Score, float], bool]) -> Score:
    """The mean of independent batches, or the first one if that is exact."""
    score, steps = batch()
    if score.error is None:
        return score
    sums = {name: value for name, value in score._asdict().items() if value is not None}
    variance = score.error**2
    count = 1
    while not is_enough(score, steps):
        more, taken = batch()
        sums = {name: total + getattr(more, name) for name, total in sums.items()}
        variance += (more.error or 0) ** 2
        steps += taken
        count += 1
        means = {name: total / count for name, total in sums.items()}
        score = score._replace(**means | {"error": variance**0.5 / count})
    return score
