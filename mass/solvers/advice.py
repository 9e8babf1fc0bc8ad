"""The expert's best moves for many beliefs in a maze, to be looked up where no solver can run."""

from collections import deque
from collections.abc import Iterator
from itertools import islice
from typing import Final, NamedTuple

import numpy as np

from mass.pomdp.model import POMDP
from mass.pomdp.sampling import Simulator, new_env_state
from mass.solvers.exact.planner import SEARCH_WORK
from mass.solvers.expert import Belief, Expert

MOST_BELIEFS: Final = 5_000
MOST_WEIGHTS: Final = 60_000  # in all the beliefs together
_WORK: Final = SEARCH_WORK  # of the expert, beyond its first search
_SAMPLED_STEPS: Final = 4_000
_LONGEST_WALK: Final = 200
_STRAYING: Final = 0.2  # the chance of a random move, in a walk that samples beliefs
_PARTS: Final = 100  # the weight of the likeliest cell, in a sampled belief


class Advice(NamedTuple):
    cells: tuple[int, ...]
    weights: tuple[int, ...]  # in proportion to the chances of those cells
    best: tuple[int, ...]  # moves
    proven: bool


def advice_of(expert: Expert, pomdp: POMDP, rng: np.random.Generator) -> list[Advice]:
    """As many as the limits allow. Under noise there is no end of beliefs, so they are a sample."""
    found = _listed(expert, pomdp) if pomdp.is_deterministic else _sampled(expert, pomdp, rng)
    kept = []
    room = MOST_WEIGHTS
    most_work = expert.work + _WORK
    for each in islice(found, MOST_BELIEFS):
        room -= len(each.cells)
        if room < 0:
            break
        kept.append(each)
        if expert.work > most_work:
            break
    return kept


def _listed(expert: Expert, pomdp: POMDP) -> Iterator[Advice]:
    """The beliefs of several cells: those that the expert meets, then after one other move, two...

    With a single cell, the best moves are those of its shortest routes.
    """
    met = set[tuple[tuple[int, ...], tuple[float, ...]]]()
    waiting = deque[tuple[Belief | None, int | None]]([(None, None)])
    while waiting:
        last, move = waiting.popleft()
        cells = pomdp.starts if last is None else pomdp.successor[list(last.states), move]
        shown, counts = np.unique(
            pomdp.observation[cells[cells < pomdp.nonterminal]], return_counts=True
        )
        for percept in pomdp.percepts[shown[counts > 1]].tolist():
            own_move, belief = expert(tuple(percept), move, last)
            if len(belief.states) == 1 or (belief.states, belief.weights) in met:
                continue
            met.add((belief.states, belief.weights))
            yield Advice(belief.states, tuple(map(int, belief.weights)), belief.best, belief.proven)
            waiting.appendleft((belief, own_move))
            waiting.extend((belief, other) for other in range(pomdp.actions) if other != own_move)


def _sampled(expert: Expert, pomdp: POMDP, rng: np.random.Generator) -> Iterator[Advice]:
    """The beliefs on walks that now and then stray, rounded, and so none of them proven."""
    met = set[bytes]()
    for belief in islice(_straying(expert, pomdp, rng), _SAMPLED_STEPS):
        parts = np.round(_PARTS * np.array(belief.weights) / max(belief.weights)).astype(int)
        cells = np.array(belief.states)[parts > 0]
        parts = parts[parts > 0]
        if (key := cells.tobytes() + parts.tobytes()) not in met:
            met.add(key)
            yield Advice(tuple(cells.tolist()), tuple(parts.tolist()), belief.best, False)


def _straying(expert: Expert, pomdp: POMDP, rng: np.random.Generator) -> Iterator[Belief]:
    while True:
        env = Simulator(new_env_state(pomdp, rng.choice(pomdp.starts, 1)), rng)
        percept = env.reset(0)
        move = None
        belief = None
        for _ in range(_LONGEST_WALK):
            move, belief = expert(percept, move, belief)
            yield belief
            if rng.random() < _STRAYING:
                move = int(rng.integers(pomdp.actions))
            percept, _, has_ended, *_ = env.step(move)
            if has_ended:
                break
