"""All the beliefs of a model, as the states of an MDP.

They are finite wherever the state is seen, or only the start is left to chance.
"""

from collections import defaultdict
from typing import Final, NamedTuple

import numpy as np

from mass.kernels.arrays import Indices
from mass.pomdp.model import (
    POMDP,
    Distributions,
    compact,
    entries,
    entry_rows,
    explicit,
    is_fully_observed,
    listed_rows,
)
from mass.solvers.hsvi.costs import cost_model

LISTING_WORK: Final = 12_000_000  # outcomes weighed, at effort 1
_WITH_CHANCE: Final = 0.03  # of that, where beliefs are seldom finite
_WORK_A_PART: Final = 4
_PLACES: Final = 12  # to which two beliefs agree if they are one

Weights = tuple[tuple[int, float], ...]  # states, each with its chance


class BeliefMDP(NamedTuple):
    """Each of its states is an observation of its own."""

    mdp: POMDP
    shown: Indices  # [belief] the observation of the model that has just been seen
    beliefs: list[Weights] | None = None  # unless they are the model's own states

    def weights(self, belief: int) -> Weights:
        return self.beliefs[belief] if self.beliefs else ((belief, 1.0),)

    def following(self, belief: int | None, action: int) -> list[int]:
        """The beliefs that may come next, or that a trial may begin with."""
        mdp = self.mdp
        if belief is None:
            return [*mdp.starts.tolist()]
        outcomes = mdp.transitions.outcome[entries(mdp.transitions, belief * mdp.actions + action)]
        return [each for each in dict.fromkeys(outcomes.tolist()) if each < mdp.nonterminal]


def with_rewards(graph: BeliefMDP, pomdp: POMDP) -> POMDP:
    """The MDP of the beliefs, in which each action pays what it is expected to."""
    if not graph.beliefs:
        return graph.mdp
    expected = -cost_model(pomdp).cost
    paid = [sum(weight * expected[state] for state, weight in each) for each in graph.beliefs]
    return graph.mdp._replace(reward=np.ravel(paid)[entry_rows(graph.mdp.transitions)])


def known_states(pomdp: POMDP) -> BeliefMDP:
    """Those of an agent that knows the state."""
    rows = explicit(pomdp.observations)
    own = Distributions(np.arange(len(pomdp.is_goal), dtype=np.int32))
    return BeliefMDP(pomdp._replace(observations=own), rows.outcome[rows.first[:-1]])


def belief_mdp(pomdp: POMDP, effort: float = 1) -> BeliefMDP | None:
    """None if they are too many."""
    if pomdp.observations.are_certain and is_fully_observed(pomdp):
        return known_states(pomdp)
    lister = _Lister(pomdp)
    work = effort * LISTING_WORK * (1 if pomdp.is_deterministic else _WITH_CHANCE)
    starts = lister.split(dict(zip(pomdp.starts.tolist(), pomdp.start_probability, strict=True)))
    outcome = list[int]()
    chance = list[float]()
    first = [0]
    for belief in lister.beliefs:  # It grows as they are met.
        for action in range(pomdp.actions):
            parts = lister.after(belief, action)
            outcome += parts
            chance += parts.values()
            first.append(len(outcome))
        if lister.work > work:
            return None
    count = len(lister.beliefs)
    rows = Distributions(
        np.array(outcome, np.int32) % (count + 2), np.array(chance), np.array(first)
    )
    mdp = pomdp._replace(
        nonterminal=count,
        transitions=compact(rows),
        reward=np.zeros(len(outcome)),
        is_goal=np.arange(count + 2) > count,
        observations=Distributions(np.arange(count + 2, dtype=np.int32)),
        starts=np.array([*starts]),
        start_probability=np.array([*starts.values()]),
    )
    return BeliefMDP(mdp, np.array(lister.shown, np.int32), lister.beliefs)


class _Lister:
    """Numbers beliefs as Bayes' rule gives them. The goal is −1, and any other end −2."""

    def __init__(self, pomdp: POMDP) -> None:
        self._actions = pomdp.actions
        self._nonterminal = pomdp.nonterminal
        self._is_goal = pomdp.is_goal.tolist()
        self._moves = list(listed_rows(pomdp.transitions))
        self._shows = list(listed_rows(pomdp.observations))
        self._numbers: dict[tuple[int, Weights], int] = {}
        self.beliefs: list[Weights] = []
        self.shown: list[int] = []
        self.work = 0

    def after(self, belief: Weights, action: int) -> dict[int, float]:
        """The chance of each belief or end that may follow."""
        arrivals = defaultdict[int, float](float)
        for state, weight in belief:
            outcomes = self._moves[state * self._actions + action]
            self.work += len(outcomes)
            for there, chance in outcomes:
                arrivals[there] += weight * chance
        return self.split(arrivals)

    def split(self, arrivals: dict[int, float]) -> dict[int, float]:
        chances = defaultdict[int, float](float)
        parts = defaultdict[int, list[tuple[int, float]]](list)
        for state, weight in sorted(arrivals.items()):
            if state >= self._nonterminal:
                chances[-1 if self._is_goal[state] else -2] += weight
                continue
            self.work += len(self._shows[state])
            for observation, chance in self._shows[state]:
                parts[observation].append((state, weight * chance))
        for observation, part in parts.items():
            self.work += _WORK_A_PART
            total = sum([weight for _, weight in part])
            chances[self._number(observation, [(state, w / total) for state, w in part])] = total
        return chances

    def _number(self, observation: int, belief: list[tuple[int, float]]) -> int:
        key = observation, tuple([(state, round(weight, _PLACES)) for state, weight in belief])
        number = self._numbers.setdefault(key, len(self.beliefs))
        if number == len(self.beliefs):
            self.beliefs.append(tuple([each for each in belief if each[1] > 1e-200]))
            self.shown.append(observation)
        return number
