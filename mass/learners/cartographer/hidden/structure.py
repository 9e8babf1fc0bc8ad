"""Finding the places, by splitting them all and merging those that do not earn their price.

A model is judged by its description length: the prices of its places, less the log-likelihood.
"""

from typing import Final

import numpy as np

from mass.learners.cartographer.hidden.inference import Evidence, Fit, expect
from mass.learners.cartographer.hidden.model import ENDS, Counts, prices, regrouped, split

WORK: Final = 400_000_000  # multiplications for one improvement, at effort 1
_MOST_ROUNDS: Final = 4
_PASSES_AFTER_SPLIT = 30
_PASSES_AFTER_MERGE = 4
_PLAIN_PASSES = 3
_STRETCH: Final = 0.8  # the power to which a pass's change is applied again


def improved(
    counts: Counts, evidence: Evidence, most_places: int, effort: float, rng: np.random.Generator
) -> tuple[Counts, bool]:
    """The best model found from this one, and whether the last round still gained."""
    fitter = _Fitter(evidence)
    best = fitter.merge(fitter.fit(counts, 2 * _PASSES_AFTER_MERGE))
    gains = True
    for _ in range(_MOST_ROUNDS):
        if not gains or fitter.work > effort * WORK:
            break
        busiest = ENDS + np.argsort(-best.counts.visits[ENDS:], kind="stable")
        room = max(most_places - len(best.counts.reading), 0)
        twins = split(best.counts, busiest[:room], rng)
        tried = fitter.merge(fitter.fit(twins, _PASSES_AFTER_SPLIT))
        saving = description_length(best) - description_length(tried)
        gains = saving > prices(best.counts)[ENDS:].mean() / 2
        best = tried if saving > 0 else best
    return best.counts, gains


def description_length(fit: Fit) -> float:
    return float(prices(fit.counts).sum() - fit.likelihood)


class _Fitter:
    def __init__(self, evidence: Evidence) -> None:
        self._evidence = evidence
        self.work = 0.0

    def fit(self, counts: Counts, passes: int) -> Fit:
        """Expectation-maximisation. It is slow to settle, so the middle steps are stretched."""
        likelihood = -np.inf
        for done in range(passes):
            fit = expect(counts, self._evidence, with_losses=done == passes - 1)
            if 0 < done < passes - _PLAIN_PASSES and fit.likelihood > likelihood:
                change = (fit.counts.transitions + 1e-9) / (counts.transitions + 1e-9)
                fit.counts.transitions[:] *= np.clip(change, 0.25, 4) ** _STRETCH
            counts = fit.counts
            likelihood = fit.likelihood
            self.work = self.work + fit.work
        return fit

    def merge(self, fit: Fit) -> Fit:
        while (merged := _merged(fit)) is not None:
            fit = self.fit(merged, _PASSES_AFTER_MERGE)
        return fit


def _merged(fit: Fit) -> Counts | None:
    """Pairs that lose least go first, with no place in two. None if no merger is worth it."""
    reading = fit.counts.reading
    price = prices(fit.counts) + 1
    is_worth_it = (reading[:, None] == reading) & (fit.losses < np.minimum.outer(price, price))
    pairs = np.argwhere(np.triu(is_worth_it, 1))
    into = np.arange(len(reading))
    is_taken = np.zeros(len(reading), bool)
    for pair in pairs[np.argsort(fit.losses[*pairs.T], kind="stable")]:
        if not is_taken[pair].any():
            into[pair[1]] = pair[0]
            is_taken[pair] = True
    kept, into = np.unique(into, return_inverse=True)
    return regrouped(fit.counts, into, reading[kept]) if len(pairs) else None
