"""The forward-backward algorithm: where the agent probably was, at each step of its experience."""

from math import log
from typing import Final, NamedTuple

import numpy as np

from mass.kernels.arrays import Indices, Offsets, Reals, Records, layout
from mass.kernels.compiling import by_reference, inlined, kernel, step
from mass.learners.cartographer.hidden.model import Counts, no_counts, probabilities
from mass.pomdp.model import Distributions, sparse_rows

# A *stretch* is a trial, or a part of one that is too long or whose beginning was missed.
STEP: Final = layout(
    percept="i4", action="i4", result="i4", reward_kind="i1", opens_stretch="?", opens_trial="?"
)
_BEAM: Final = 1e-5  # places less likely than this are dropped
# The overheads of a pass, in multiplications.
_WORK_A_STEP: Final = 20
_WORK_A_TRANSITION: Final = 10


class Evidence(NamedTuple):
    steps: Records  # with readings in place of percepts
    confusion: Reals  # [a place's reading, the one seen] its chance


class Fit(NamedTuple):
    counts: Counts
    likelihood: float  # its logarithm
    losses: Reals  # [place, place] about how much of that their merger would lose, if asked for
    work: float


class _Pass(NamedTuple):
    model: Counts
    counts: Counts
    candidates: Distributions  # [reading] the places where it can be seen, and its chance there
    steps: Records
    forward: Reals  # [step of the stretch, candidate] the belief before it
    scale: Reals  # [step of the stretch] the chance of its outcome
    backward: Reals  # [0 or 1, candidate]
    visits: Reals
    losses: Reals


def expect(counts: Counts, evidence: Evidence, with_losses: bool = False) -> Fit:
    """One step of expectation-maximisation."""
    steps, confusion = evidence
    size = len(counts.reading)
    place, seen = np.nonzero(confusion[counts.reading])
    chances = confusion[counts.reading[place], seen]
    candidates = sparse_rows(seen, place, chances, len(confusion))
    edges = np.append(np.flatnonzero(steps["opens_stretch"]), len(steps))
    longest = int(np.diff(edges).max())
    widths = np.diff(candidates.first)
    one = _Pass(
        model=probabilities(counts),
        counts=no_counts(counts.reading, len(counts.transitions)),
        candidates=candidates,
        steps=steps,
        forward=np.empty((longest + 1, widths.max())),
        scale=np.empty(longest),
        backward=np.empty((2, widths.max())),
        visits=counts.visits + 1e-9,
        losses=np.zeros((size, size) if with_losses else (0, 0)),
    )
    likelihood, work = _forward_backward(one, edges)
    work += _WORK_A_TRANSITION * counts.transitions.size
    return Fit(one.counts, likelihood, one.losses + one.losses.T, work)


@kernel
def _forward_backward(one: _Pass, edges: Offsets) -> tuple[float, float]:
    one = by_reference(one)
    likelihood = 0.0
    work = 0.0
    for stretch in range(len(edges) - 1):
        first = edges[stretch]
        length = edges[stretch + 1] - edges[stretch]
        likelihood += log(_begin(one, first))
        for time in range(length):
            work += _forward(one, first + time, time)
            likelihood += log(one.scale[time])
        for candidate in range(one.backward.shape[1]):
            one.backward[length % 2, candidate] = 1.0
        for time in range(length - 1, -1, -1):
            _backward(one, first + time, time)
            if len(one.losses):
                _add_losses(one, first + time, time)
        if one.steps[first].opens_trial:
            _count_start(one, first)
    return likelihood, work


@inlined
def _places(one: _Pass, reading: int) -> Indices:
    """The places where a reading can be seen."""
    rows = one.candidates
    return rows.outcome[rows.first[reading] : rows.first[reading + 1]]


@step
def _begin(one: _Pass, at: int) -> float:
    rows = one.candidates
    made = one.steps[at]
    belief = one.forward[0]
    first = rows.first[made.percept]
    count = rows.first[made.percept + 1] - rows.first[made.percept]
    for each in range(count):
        prior = one.model.starts[rows.outcome[first + each]] if made.opens_trial else 1.0
        belief[each] = prior * rows.probability[first + each]
    return _normalise(belief[:count])


@step
def _normalise(belief: Reals) -> float:
    """Scale a belief to sum to 1, less the places that are dropped. Gives its former sum."""
    total = 0.0
    for each in range(len(belief)):
        total += belief[each]
    for each in range(len(belief)):
        belief[each] = belief[each] / total if belief[each] > _BEAM * total else 0.0
    return total


@step
def _forward(one: _Pass, at: int, time: int) -> int:
    """The belief after a step. Gives the work done."""
    rows = one.candidates
    made = one.steps[at]
    after = one.forward[time + 1]
    work = _WORK_A_STEP
    here, there = _places(one, made.percept), _places(one, made.result)
    for each in range(len(there)):
        after[each] = 0.0
    for index in range(len(here)):
        if one.forward[time, index]:
            paid = one.model.rewards[made.action, here[index], made.reward_kind]
            weight = one.forward[time, index] * paid
            row = one.model.transitions[made.action, here[index]]
            work += len(there)
            for each in range(len(there)):
                after[each] += weight * row[there[each]]
    for each in range(len(there)):
        after[each] *= rows.probability[rows.first[made.result] + each]
    one.scale[time] = _normalise(after[: len(there)])
    return work + len(there)


@step
def _backward(one: _Pass, at: int, time: int) -> None:
    """The chance of all that follows from each place before a step, and the step's counts."""
    rows = one.candidates
    made = one.steps[at]
    before, after = one.backward[time % 2], one.backward[(time + 1) % 2]
    here, there = _places(one, made.percept), _places(one, made.result)
    for each in range(len(there)):
        chance = rows.probability[rows.first[made.result] + each] / one.scale[time]
        after[each] *= chance if one.forward[time + 1, each] else 0.0
    for index in range(len(here)):
        place = here[index]
        belief = one.forward[time, index]
        total = 0.0
        if belief or len(one.losses):
            paid = one.model.rewards[made.action, place, made.reward_kind]
            row = one.model.transitions[made.action, place]
            counted = one.counts.transitions[made.action, place]
            for each in range(len(there)):
                flow = paid * row[there[each]] * after[each]
                counted[there[each]] += belief * flow
                total += flow
            one.counts.rewards[made.action, place, made.reward_kind] += belief * total
        before[index] = total


@step
def _count_start(one: _Pass, at: int) -> None:
    here = _places(one, one.steps[at].percept)
    for index in range(len(here)):
        one.counts.starts[here[index]] += one.forward[0, index] * one.backward[0, index]


@step
def _add_losses(one: _Pass, at: int, time: int) -> None:
    """What each pair of places would lose by being one at this step (Petrov and others, 2006)."""
    here = _places(one, one.steps[at].percept)
    reading = one.model.reading
    past, future = one.forward[time], one.backward[time % 2]
    for i in range(len(here)):
        if not past[i]:
            continue
        for j in range(len(here)):
            if reading[here[i]] == reading[here[j]] and (i < j or not past[j]):
                share = one.visits[here[i]] / (one.visits[here[i]] + one.visits[here[j]])
                merged = (past[i] + past[j]) * (share * future[i] + (1 - share) * future[j])
                change = merged - past[i] * future[i] - past[j] * future[j]
                one.losses[here[i], here[j]] -= log(max(1 + change, _BEAM))
