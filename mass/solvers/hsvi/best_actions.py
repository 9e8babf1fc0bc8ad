"""The best actions at any belief. The search goes on from each belief that it is asked about."""

from typing import Final

import numpy as np

from mass.kernels.arrays import Reals
from mass.pomdp.model import POMDP, entry_rows
from mass.solvers.hsvi.coarsening import bracket
from mass.solvers.hsvi.optima import greedy_policy, is_closed
from mass.solvers.hsvi.policy_evaluation import informed_q
from mass.solvers.hsvi.search import WORK, costs_at, new_searcher, search_from_start

_SHARE: Final = 0.002  # of the work of the first search, for each belief


class NoisyAdviser:
    def __init__(
        self, pomdp: POMDP, discount: float, rng: np.random.Generator, effort: float = 1
    ) -> None:
        optimistic, model = bracket(pomdp, discount)
        informed, self._rng, self._work = informed_q(model), rng, effort * WORK * _SHARE
        self._can_prove = optimistic is model
        self._searcher = new_searcher(model, informed, greedy_policy(model, informed), effort)
        search_from_start(self._searcher, rng)
        self._sources = self._searcher.space.sources
        self._observations = entry_rows(self._sources)

    def best(self, belief: Reals) -> tuple[tuple[int, ...], bool]:
        """For a chance of each state: the best actions found, and whether they are within 0.1%."""
        states, _, first = self._sources
        # Bounds are kept by the states that can show an observation. Any that cover these serve.
        covered = np.bincount(self._observations, belief[states]).round(9)
        observation = int(np.lexsort((np.diff(first), -covered))[0])
        own = belief[states[first[observation] : first[observation + 1]]]
        lower, costs = costs_at(self._searcher, observation, own / own.sum(), self._work, self._rng)
        least = float(costs.min())
        best = np.flatnonzero(costs <= least + 1e-9 * abs(least))
        return tuple(best.tolist()), self._can_prove and is_closed(lower, least)
