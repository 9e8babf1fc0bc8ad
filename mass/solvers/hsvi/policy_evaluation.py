"""The exact cost of policies that depend on the state alone, and the best of them."""

from contextlib import suppress
from functools import cached_property
from hashlib import sha256
from typing import Any, Final, NamedTuple

import numpy as np

from mass.errors import MazeError
from mass.kernels.arrays import Offsets, Reals
from mass.pomdp.model import entry_rows
from mass.solvers.hsvi.costs import CostModel

_MOST_DENSE: Final = 99  # states. Past that, LAPACK starts threads that cost more than they save.
_SURELY_FACTORISED: Final = 1000  # states
_HIGHEST_ITERATED: Final = 0.999  # discount
_ROUNDING: Final = 1e-10
_LAST_BITS: Final = 1e-14
_LONGEST: Final = 1e6  # mean steps past which rounding could show in a bound
_ENDLESS: Final = 1e13  # mean steps that only a trial without an end has
_NEEDS_AN_END: Final = "give a --discount below 1, or a --horizon"


class Values(NamedTuple):
    """The costs and visits of several policies."""

    q: Reals  # [policy, state, action] the cost of that action, and the policy afterwards
    value: Reals  # [policy, state]
    visits: Reals  # [policy, state] how often a trial is there, discounted


def evaluation_work(states: int, transitions: int) -> float:
    """About how many multiplications it takes to evaluate one policy."""
    if states <= _MOST_DENSE:
        return states**3 + 200 * transitions
    return float(1e6 + 60 * transitions + 300 * states**1.2)


class PolicyEvaluator:
    """Solves V = cost + γ P V. Small models do without scipy, which is slow to import."""

    def __init__(self, model: CostModel) -> None:
        self._model = model
        self._states, self._actions = model.cost.shape
        self._rows = entry_rows(model.transitions)

    def __call__(self, policies: Reals) -> Values:
        """`policies` is [policy, state, action]. Without a discount, each must end its trials."""
        model = self._model
        costs = (policies * self._model.cost).sum(axis=2)
        if self._states <= _MOST_DENSE:
            chains = (policies.swapaxes(0, 1) @ self._dense).swapaxes(0, 1)
            inverse = np.linalg.inv(np.eye(self._states) - chains)
            value = (inverse @ costs[..., None])[..., 0]
            visits = model.start @ inverse
            ahead = np.einsum("pn,san->psa", value, self._dense)
        else:
            value, visits = np.stack([*map(self._solve, policies, costs)], axis=1)
            ahead = (self._sparse @ value.T).T
        return Values(model.cost + ahead.reshape(policies.shape), value, visits)

    @cached_property
    def _dense(self) -> Reals:
        """[state, action, next state] discounted."""
        transitions = self._model.transitions
        dense = np.zeros((self._model.cost.size, self._states))
        dense[self._rows, transitions.outcome] = self._model.discount * transitions.probability
        return dense.reshape(self._states, self._actions, -1)

    @cached_property
    def _sparse(self) -> Any:
        from scipy.sparse import csr_array

        outcome, probability, first = self._model.transitions
        shape = self._model.cost.size, self._states
        return csr_array((self._model.discount * probability, outcome, first), shape)

    @cached_property
    def _system(self) -> tuple[Any, Offsets]:
        """Room for I − γ P, and the place there of each transition and then of the diagonal."""
        from scipy.sparse import csc_array

        every = np.arange(self._states)
        size = self._states
        rows = np.append(self._rows // self._actions, every)
        columns = np.append(self._model.transitions.outcome, every)
        keys, places = np.unique(columns * size + rows, return_inverse=True)
        first = keys.searchsorted(size * np.arange(size + 1))
        indices = (keys % size).astype(np.intc), first.astype(np.intc)
        return csc_array((np.zeros(len(keys)), *indices), (size, size)), places

    @cached_property
    def _is_triangular(self) -> bool:
        """As with a copy of each state for each step. Any other order would then fill in."""
        return bool((self._model.transitions.outcome >= self._rows // self._actions).all())

    @cached_property
    def _iterates(self) -> bool:
        """Whether to solve by iteration. Mazes are quick to factorise, and tangled models not."""
        if self._states <= _SURELY_FACTORISED or self._is_triangular:
            return False
        if self._model.discount <= _HIGHEST_ITERATED:
            return True
        from scipy.sparse.csgraph import reverse_cuthill_mckee

        pattern = self._system[0].astype(bool)
        pattern.data[:] = True
        place = reverse_cuthill_mckee(pattern).argsort()
        band = np.abs(np.subtract(*place[np.array(pattern.nonzero())])).max()
        return bool(band > 8 * self._states**0.5)

    def _solve(self, policy: Reals, cost: Reals) -> tuple[Reals, Reals]:
        from scipy.sparse.linalg import bicgstab, splu

        system, places = self._system
        start = self._model.start
        flows = policy.ravel()[self._rows] * self._sparse.data
        system.data = np.bincount(places, np.append(-flows, np.ones(self._states)))
        if self._iterates:
            with np.errstate(all="ignore"):  # It can diverge on a long chain, which is seen below.
                value, _ = bicgstab(system, cost, cost, rtol=1e-14, maxiter=1000)
                visits, _ = bicgstab(system.T, start, np.ones_like(start), rtol=1e-8, maxiter=1000)
                allowed = max(1e-12 * np.abs(cost).max(), 1e-13 * np.abs(value).max())
                error = np.abs(system @ value - cost).max()
                if error <= allowed < np.inf and 0 < visits.sum() < np.inf:
                    return value, visits
        try:
            factors: Any = splu(system, "NATURAL" if self._is_triangular else "MMD_AT_PLUS_A")
        except RuntimeError:
            raise np.linalg.LinAlgError from None
        return factors.solve(cost), factors.solve(start, "T")


def by_state(model: CostModel, policies: Reals) -> Reals:
    """[policy, state, action] from memoryless policies, which are by observation."""
    outcome, probability, first = model.observations
    return np.add.reduceat(probability[:, None] * policies[:, outcome], first[:-1], axis=1)


def ending_policy(model: CostModel, policy: Reals) -> tuple[Reals, Reals]:
    """A memoryless policy near this one, and its costs by state and action.

    Without a discount, it is mixed with random actions until its trials are sure to end.
    """
    evaluate = PolicyEvaluator(model)
    for share in (1e-9, 1e-3, 0.1, 1) if model.discount == 1 else (0,):
        mixed = (1 - share) * policy + share / policy.shape[1]
        with suppress(np.linalg.LinAlgError):
            q, value, _ = evaluate(by_state(model, mixed[None]))
            if share in (0, 1) or np.abs(value).max() <= _LONGEST * np.abs(model.cost).max():
                return mixed, q[0]
    raise MazeError(f"some trials have no way to end; {_NEEDS_AN_END}")


def informed_q(model: CostModel) -> Reals:
    """[state, action] the least cost for an agent that knows its state, by policy iteration.

    Without a discount, only policies that end their trials count.
    """
    evaluate = PolicyEvaluator(model)
    states, actions = model.cost.shape
    policy = np.full((states, actions), 1 / actions)
    unit = model.unit
    # Whatever is overlooked at each step adds up over all that the discount leaves.
    share = _ROUNDING if model.discount == 1 else max(_ROUNDING * (1 - model.discount), _LAST_BITS)
    tried = set[bytes]()  # Rounding could lead round in a circle.
    while True:
        try:
            q, value, visits = (each[0] for each in evaluate(policy[None]))
        except np.linalg.LinAlgError:
            break
        if np.abs(visits).max() > _ENDLESS:
            break
        better = q.min(axis=1) < value - share * (np.abs(value) + unit)
        digest = sha256(policy.tobytes()).digest()
        if not better.any() or digest in tried:
            return np.asarray(q)
        tried.add(digest)
        policy[better] = np.eye(actions)[q[better].argmin(axis=1)]
    raise MazeError(f"with a discount of 1, reward can be gathered for ever; {_NEEDS_AN_END}")
