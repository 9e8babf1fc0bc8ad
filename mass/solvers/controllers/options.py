"""What a controller may do in a problem, as a graph of situations. It holds no probabilities.

A *situation* is a state with its observation if the controller only has to arrive, and a belief if
it has to be optimal.
"""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable
from itertools import pairwise
from typing import Any, Final, NamedTuple

import numpy as np

from mass.kernels.arrays import Flags
from mass.pomdp.model import Distributions, entries_of, entry_rows
from mass.solvers.hsvi.costs import CostModel

MOST_OUTCOMES: Final = 1_000_000  # of all moves, at effort 1

Remember = Callable[[Any, int, int], Hashable]  # (memory, observation, move) → the next memory


class UndecidedError(Exception):
    """The work ran out."""


class TooManyError(UndecidedError):
    """The problem is too large to write down, as it would be for any larger memory."""


class Options(NamedTuple):
    """The situations that a controller may meet, and the moves that it may make in each."""

    starts: list[int]  # the situations in which a trial can begin
    observation: list[int]  # [situation]
    moves: list[dict[int, list[int]]]  # [situation] those that each move may lead to
    # [situation] the moves that may end the trial, if the controller must see to it that one does
    ends: list[set[int]] | None = None

    @property
    def outcomes(self) -> int:
        return sum(len(to) + 1 for moves in self.moves for to in moves.values())

    @property
    def are_certain(self) -> bool:
        """Whether each move either ends the trial or leads to one situation."""
        ends = self.ends or [set[int]()] * len(self.moves)
        pairs = zip(self.moves, ends, strict=True)
        return all(
            len(to) + (move in own) <= 1 for moves, own in pairs for move, to in moves.items()
        )


class Unfolded(NamedTuple):
    """Options in which a situation has a memory too. Each memory and observation is a new one."""

    options: Options
    origin: list[int]  # [situation] the one that it copies
    views: list[tuple[Any, int]]  # [observation] its memory, and the observation that it copies


def arrivals(model: CostModel, effort: float = 1) -> Distributions:
    """[state × actions + action] the next state and its observation, as an entry of those."""
    rows, shown = model.transitions, model.observations
    counts = np.diff(shown.first)
    copies = counts[entry_rows(rows) // model.cost.shape[1]]
    if copies @ counts[rows.outcome] > effort * MOST_OUTCOMES:
        raise TooManyError
    transition, entry = entries_of(shown, rows.outcome)
    chance = rows.probability[transition] * shown.probability[entry]
    return Distributions(entry.astype(np.int32), chance, transition.searchsorted(rows.first))


def every_option(model: CostModel, effort: float = 1) -> Options:
    """All moves, with a situation for each entry of the observations."""
    outcome, _, first = (each.tolist() for each in arrivals(model, effort))
    after = [outcome[low:high] for low, high in pairwise(first)]
    state = entry_rows(model.observations)
    actions = model.cost.shape[1]
    moves = [dict(enumerate(after[at * actions : (at + 1) * actions])) for at in state.tolist()]
    starts = np.flatnonzero(model.start[state]).tolist()
    return Options(starts, model.observations.outcome.tolist(), moves)


def moves_where(model: CostModel, flags: Flags) -> list[set[int]]:
    """[situation of `every_option`] the moves that are flagged for its state."""
    by_state = [{move for move, flag in enumerate(row) if flag} for row in flags.tolist()]
    return [by_state[state] for state in entry_rows(model.observations).tolist()]


def without(options: Options, barred: Iterable[Iterable[int]]) -> Options:
    """`barred` has some moves for each situation."""
    kept = [dict(moves) for moves in options.moves]
    for moves, own in zip(kept, barred, strict=True):
        for move in own:
            moves.pop(move, None)
    ends = options.ends and [
        own & moves.keys() for own, moves in zip(options.ends, kept, strict=True)
    ]
    return options._replace(moves=kept, ends=ends)


def without_twins(options: Options) -> Options:
    """Of moves that do the same wherever an observation is seen, only the first is left."""
    alike = defaultdict[int, list[int]](list)
    for situation, seen in enumerate(options.observation):
        alike[seen].append(situation)
    ends = options.ends

    def effect(situation: int, move: int) -> Hashable:
        to = options.moves[situation].get(move)
        return to is not None and (tuple(to), ends is not None and move in ends[situation])

    twins = {}
    for seen, situations in alike.items():
        moves = sorted({move for each in situations for move in options.moves[each]}, reverse=True)
        first = {tuple(effect(each, move) for each in situations): move for move in moves}
        twins[seen] = set(moves).difference(first.values())
    return without(options, (twins[seen] for seen in options.observation))


def unfolded(options: Options, first: Hashable, remember: Remember, effort: float = 1) -> Unfolded:
    """For a controller whose memory is `first` as a trial begins, and changes in a fixed way."""
    situations = [(start, first) for start in options.starts]
    number = {situation: index for index, situation in enumerate(situations)}
    views = dict[tuple[Any, int], int]()
    new = Options([*number.values()], [], [])
    room = effort * MOST_OUTCOMES
    for origin, memory in situations:  # It grows as they are met.
        seen = options.observation[origin]
        new.observation.append(views.setdefault((memory, seen), len(views)))
        new.moves.append({})
        for move, outcomes in options.moves[origin].items():
            held = remember(memory, seen, move)
            to = new.moves[-1][move] = []
            for outcome in outcomes:
                to.append(number.setdefault((outcome, held), len(situations)))
                if to[-1] == len(situations):
                    situations.append((outcome, held))
            room -= 1 + len(to)
        if room < 0:
            raise TooManyError
    origins = [origin for origin, _ in situations]
    ends = options.ends and [options.ends[origin] for origin in origins]
    return Unfolded(new._replace(ends=ends), origins, [*views])


def reachable(options: Options) -> Options:
    """Without the situations that no trial comes to."""
    kept, origin, _ = unfolded(options, None, lambda *_: None, np.inf)
    return kept._replace(observation=[options.observation[each] for each in origin])
