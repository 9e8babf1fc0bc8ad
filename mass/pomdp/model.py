"""The one model behind every environment: a sparse partially observable Markov decision process."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Any, Final, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from mass.kernels.arrays import Flags, Indices, Offsets, Reals
from mass.kernels.compiling import step
from mass.maze.noise import NO_NOISE, Noise, Slips, slips_of

Percept = tuple[int, ...]  # a symbol for each attribute

UNSEEN: Final = -1  # in place of an attribute


class Distributions(NamedTuple):
    """Rows of a sparse matrix of probabilities. An *entry* is one outcome of one row.

    If every row is certain of its one outcome, entry and row are the same, and only that is kept.
    """

    outcome: Indices  # [entry]
    probability: Reals = np.zeros(0)  # [entry]
    first: Offsets = np.zeros(0, np.int64)  # [row] its first entry, and one more to end the last

    @property
    def are_certain(self) -> bool:
        return not len(self.first)


@step
def entries(rows: Distributions, row: int) -> range:
    if len(rows.first):
        return range(rows.first[row], rows.first[row + 1])
    return range(row, row + 1)


@step
def probability_of(rows: Distributions, entry: int) -> float:
    return float(rows.probability[entry]) if len(rows.first) else 1.0


def sparse_rows(rows: Offsets, outcomes: ArrayLike, chances: Reals, count: int) -> Distributions:
    """So many rows, from entries in any order. Repeats are added up, and zeros are dropped."""
    outcomes = np.asarray(outcomes, np.int64)
    kept = chances > 0
    width = int(outcomes.max(initial=0)) + 1
    keys, entry = np.unique((rows * width + outcomes)[kept], return_inverse=True)
    first = np.searchsorted(keys, width * np.arange(count + 1))
    summed = np.bincount(entry, chances[kept], len(keys)).astype(np.float64)
    return Distributions((keys % width).astype(np.int32), summed, first)


def explicit(rows: Distributions) -> Distributions:
    """The rows with their probabilities written out, even if they are all 1."""
    if not rows.are_certain:
        return rows
    return Distributions(rows.outcome, np.ones(len(rows.outcome)), np.arange(len(rows.outcome) + 1))


def compact(rows: Distributions) -> Distributions:
    """The rows without their probabilities, if every row has one outcome."""
    return Distributions(rows.outcome) if (np.diff(rows.first) == 1).all() else rows


def entry_rows(rows: Distributions) -> Offsets:
    """[entry] its row."""
    first = explicit(rows).first
    return np.repeat(np.arange(len(first) - 1), np.diff(first))


def entries_of(rows: Distributions, chosen: Offsets | Indices) -> tuple[Offsets, Offsets]:
    """Every entry of the chosen rows: its row's place among them, and its number."""
    lengths = np.diff(rows.first)[chosen]
    place = np.repeat(np.arange(len(chosen)), lengths)
    return place, np.arange(len(place)) + (rows.first[chosen] - lengths.cumsum() + lengths)[place]


def chosen_rows(rows: Distributions, chosen: Offsets) -> tuple[Distributions, Offsets]:
    """These rows in this order, and for each of their entries the one that it was."""
    place, entry = entries_of(rows, chosen)
    first = place.searchsorted(np.arange(len(chosen) + 1))
    return Distributions(rows.outcome[entry], rows.probability[entry], first), entry


def with_rows(rows: Distributions, more: Distributions) -> Distributions:
    """The rows, and then those others."""
    rows, more = explicit(rows), explicit(more)
    return Distributions(
        np.append(rows.outcome, more.outcome).astype(np.int32, copy=False),
        np.append(rows.probability, more.probability),
        np.append(rows.first, rows.first[-1] + more.first[1:]),
    )


def listed_rows(rows: Distributions) -> Iterator[list[tuple[int, float]]]:
    """Each row as a list of its outcomes with their probabilities, which Python reads faster."""
    outcome, probability, first = (each.tolist() for each in explicit(rows))
    pairs = list(zip(outcome, probability, strict=True))
    return (pairs[low:high] for low, high in pairwise(first))


def number_alike(first: Offsets, *columns: ArrayLike) -> Offsets:
    """[row] a number that is shared by rows whose entries agree in each of the columns.

    `first` has each row's first entry. The numbers are given out in the order of the rows.

    >>> number_alike(np.array([0, 2, 3, 5]), [7, 8, 7, 7, 8]).tolist()
    [0, 1, 0]
    """
    table = np.column_stack(columns)
    numbers = dict[bytes, int]()
    contents = (table[low:high].tobytes() for low, high in pairwise(first.tolist()))
    return np.array([numbers.setdefault(each, len(numbers)) for each in contents], np.int64)


def leading_to(ends: Flags, sources: NDArray[Any], targets: NDArray[Any]) -> Flags:
    """[state] whether it is one of the ends, or edges lead from it to one."""
    # The last step is taken for all at once, which in a dense model leaves few edges to sort.
    found = ends.copy()
    found[sources[ends[targets]]] = True
    left = ~found[sources]
    weights = np.ones(np.count_nonzero(left))
    rows = targets[left].astype(np.int64)
    behind, _, first = sparse_rows(rows, sources[left], weights, len(ends))
    waiting = np.flatnonzero(found & (np.diff(first) > 0)).tolist()
    for state in waiting:
        before = behind[first[state] : first[state + 1]]
        waiting += before[~found[before]].tolist()
        found[before] = True
    return found


def steps_to(ends: Flags, sources: NDArray[Any], targets: NDArray[Any]) -> Reals:
    """[state] the fewest edges that lead from it to one of the ends, or infinity."""
    edges = sparse_rows(targets.astype(np.int64), sources, np.ones(len(sources)), len(ends))
    behind, first = edges.outcome.tolist(), edges.first.tolist()
    steps = np.where(ends, 0, np.inf).tolist()
    waiting = np.flatnonzero(ends).tolist()
    for state in waiting:  # It grows, breadth first.
        for before in behind[first[state] : first[state + 1]]:
            if steps[before] == np.inf:
                steps[before] = steps[state] + 1
                waiting.append(before)
    return np.array(steps)


class POMDP(NamedTuple):
    """Terminal states come last, and have no transitions. A trial succeeds if it ends in a goal.

    Noise is kept apart from the tables, which it would multiply: a slip replaces the action before
    the transition, and a noisy detector changes the percept after the observation.
    """

    actions: int
    nonterminal: int  # the number of states with transitions
    transitions: Distributions  # [state * actions + action] the next state
    reward: Reals  # [entry of the transitions]
    is_goal: Flags  # [state]
    observations: Distributions  # [state] a row of the percepts
    percepts: Indices  # [observation, attribute]
    starts: Offsets  # the states in which a trial can begin
    start_probability: Reals  # beside each of the starts
    slips: Slips
    detector_noise: float = 0.0  # the chance that an attribute shows another of the symbols
    symbols: Indices = np.zeros(0, np.int32)  # in rising order

    @property
    def moves_are_certain(self) -> bool:
        return self.transitions.are_certain and not self.slips.noise

    @property
    def is_deterministic(self) -> bool:
        return self.moves_are_certain and self.observations.are_certain and not self.detector_noise

    @property
    def starts_are_uniform(self) -> bool:
        return bool((self.start_probability == self.start_probability[0]).all())

    @property
    def successor(self) -> Indices:
        """[state, action] the next state, for transitions that are certain but for slips."""
        assert self.transitions.are_certain
        return self.transitions.outcome.reshape(-1, self.actions)

    @property
    def observation(self) -> Indices:
        """[state], for observations that are certain but for detector noise."""
        assert self.observations.are_certain
        return self.observations.outcome


def deterministic_pomdp(
    successor: Indices,
    arrival_reward: Reals,
    is_goal: Flags,
    observation: ArrayLike,
    percepts: ArrayLike,
) -> POMDP:
    """From the next state by state and action, and the rest by state. Trials begin anywhere."""
    nonterminal, actions = successor.shape
    return POMDP(
        actions=actions,
        nonterminal=nonterminal,
        transitions=Distributions(successor.ravel()),
        reward=arrival_reward[successor.ravel()],
        is_goal=is_goal,
        observations=Distributions(np.asarray(observation, np.int32)),
        percepts=np.ascontiguousarray(percepts, np.int32),
        starts=np.arange(nonterminal),
        start_probability=np.ones(nonterminal) / nonterminal,
        slips=slips_of(NO_NOISE, actions),
    )


def with_starts(pomdp: POMDP, starts: ArrayLike) -> POMDP:
    """The same model, with trials beginning equally often in each of these states."""
    chosen = np.asarray(starts, np.int64)
    return pomdp._replace(starts=chosen, start_probability=np.full(len(chosen), 1 / len(chosen)))


def joined(models: Sequence[POMDP]) -> tuple[POMDP, list[Offsets]]:
    """A model whose trials are each in one of these, and the new numbers of each one's states.

    They have the same actions, attributes and noise, and are deterministic but for that noise.
    """
    # The nonterminal states of all the models come first, and then all the terminal ones.
    is_terminal = [np.arange(len(each.is_goal)) >= each.nonterminal for each in models]
    order = np.concatenate(is_terminal).argsort(kind="stable")
    numbers = np.split(order.argsort(), np.cumsum([len(each.is_goal) for each in models[:-1]]))
    pairs = list(zip(models, numbers, strict=True))
    seen = np.concatenate([each.percepts[each.observation] for each in models])[order]
    percepts, observation = np.unique(seen, axis=0, return_inverse=True)
    successor = np.concatenate([number[each.successor] for each, number in pairs])
    whole = models[0]._replace(
        nonterminal=sum(each.nonterminal for each in models),
        transitions=Distributions(successor.ravel().astype(np.int32)),
        reward=np.concatenate([each.reward for each in models]),
        is_goal=np.concatenate([each.is_goal for each in models])[order],
        observations=Distributions(observation.ravel().astype(np.int32)),
        percepts=percepts,
        starts=np.concatenate([number[each.starts] for each, number in pairs]),
        start_probability=np.concatenate([each.start_probability for each in models]) / len(models),
        symbols=np.unique(np.concatenate([each.symbols for each in models])),
    )
    return whole, numbers


def with_noise(pomdp: POMDP, noise: Noise, symbols: ArrayLike, headings: Sequence[int]) -> POMDP:
    """The same model with this noise. `headings` has each action's compass point, from 0 to 7."""
    return pomdp._replace(
        slips=slips_of(noise, pomdp.actions, headings),
        detector_noise=noise.detector_noise,
        symbols=np.asarray(symbols, np.int32),
    )


def next_states(pomdp: POMDP, state: int) -> Iterator[dict[int, float]]:
    """For each action, the probability of each next state, slips included."""
    rows = pomdp.transitions
    outcomes = [
        [(rows.outcome.item(entry), probability_of(rows, entry)) for entry in entries(rows, row)]
        for row in range(state * pomdp.actions, (state + 1) * pomdp.actions)
    ]
    for slips in pomdp.slips.probability.tolist():
        arrivals: dict[int, float] = {}
        for slip, outcome in zip(slips, outcomes, strict=True):
            for there, probability in outcome if slip else ():
                arrivals[there] = arrivals.get(there, 0.0) + slip * probability
        yield arrivals


def falls(pomdp: POMDP) -> Flags:
    """[entry of the transitions] whether it ends the trial short of a goal, as on an enemy."""
    outcome = pomdp.transitions.outcome
    return (outcome >= pomdp.nonterminal) & ~pomdp.is_goal[outcome]


def is_fully_observed(pomdp: POMDP) -> bool:
    """Whether what is observed always tells the state."""
    rows = explicit(pomdp.observations)
    shown = rows.outcome[: rows.first[pomdp.nonterminal]]
    return not pomdp.detector_noise and len(np.unique(shown)) == len(shown)


def reachable(pomdp: POMDP) -> Flags:
    """[nonterminal state] whether some trial can come there, for transitions that are certain."""
    met = np.zeros(len(pomdp.is_goal), bool)
    frontier = pomdp.starts
    while len(frontier):
        met[frontier] = True
        ahead = pomdp.successor[frontier[frontier < pomdp.nonterminal]]
        frontier = np.unique(ahead[~met[ahead]])
    return met[: pomdp.nonterminal]


def distances(pomdp: POMDP) -> Reals:
    """[state] the least steps to a goal with the best of luck, or infinity."""
    rows = pomdp.transitions
    return steps_to(pomdp.is_goal, entry_rows(rows) // pomdp.actions, rows.outcome)


@dataclass(frozen=True)
class Spaces:
    """The actions that a learner can take, and the symbols that it can see."""

    actions: Sequence[str]
    symbols: Sequence[Sequence[int]]  # [attribute] those that it can show before an action
    size: int  # above any symbol that can be seen
    ahead: Sequence[int] = ()  # in a maze, the attribute that shows each move's target, or UNSEEN
    alphabet: str = ""  # a character for each symbol, unless they are written as numbers
    beside: Sequence[Sequence[int]] = ()  # [move] two more attributes that must show no wall
    starts_anywhere: bool = True  # or only in some cells, which it is not told

    def text(self, percept: Sequence[int]) -> str:
        if self.alphabet:
            return "".join(self.alphabet[symbol] for symbol in percept)
        return " ".join(map(str, percept))
