"""A general POMDP with its names and its discount, and how its tables become a `POMDP`.

In a `POMDP` what is observed depends on the state alone. So a state that is seen differently after
different actions has a copy for each way, and each start has a copy in which nothing is seen yet.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Final, NamedTuple

import numpy as np

from mass.errors import MazeError, brief
from mass.kernels.arrays import Flags, Offsets, Reals
from mass.maze.noise import NO_NOISE, slips_of
from mass.pomdp.model import (
    POMDP,
    Distributions,
    compact,
    entries_of,
    entry_rows,
    explicit,
    leading_to,
    sparse_rows,
)
from mass.pomdp.spaces import Spaces

_UNSEEN: Final = -1  # in place of an action, for a start
MOST_ENTRIES: Final = 10_000_000


def check_entries(count: float) -> None:
    if count > MOST_ENTRIES:
        raise MazeError(f"too large: a table may have {MOST_ENTRIES:,} entries other than 0")


@dataclass(frozen=True, eq=False)
class POMDPModel:
    """A finite POMDP, as `mass.load` reads it from a .POMDP file.

    A percept is a tuple of one number: the observation's, or `len(observations)` as a trial begins.
    A trial ends in any state after which there can be no more reward.

    >>> import mass
    >>> mass.export("woods100", "woods100.POMDP")
    >>> mass.load("woods100.POMDP")
    <POMDPModel 'woods100': 7 states, 8 actions, 6 observations>
    """

    name: str
    states: tuple[str, ...]
    actions: tuple[str, ...]
    observations: tuple[str, ...]
    discount: float
    notes: tuple[str, ...]
    _pomdp: POMDP = field(repr=False)
    _origin: Offsets = field(repr=False)  # [state of that] the state of which it is a copy

    def __repr__(self) -> str:
        sizes = (
            f"{len(getattr(self, each))} {each}" for each in ("states", "actions", "observations")
        )
        return f"<POMDPModel {self.name!r}: {', '.join(sizes)}>"


def pomdp_of(model: POMDPModel) -> POMDP:
    return model._pomdp


def origins_of(model: POMDPModel) -> Offsets:
    """For each state of its `POMDP`, the number of the model's own."""
    return model._origin


def model_spaces(model: POMDPModel) -> Spaces:
    symbols = len(model.observations) + 1
    return Spaces(model.actions, [range(symbols)], symbols)


class Tables(NamedTuple):
    """A POMDP as textbooks give it. Rows are numbered state * actions + action."""

    transitions: Distributions
    observations: Distributions  # on arriving in that state by that action
    reward: Reals  # [entry of the transitions]
    start: Reals  # [state]
    start_is_seen: bool = False  # If so, what is observed must not depend on the action.


def model_of(
    name: str, tables: Tables, discount: float, names: Sequence[Sequence[str]], notes: Sequence[str]
) -> POMDPModel:
    """`names` has those of the states, the actions and the observations."""
    states, actions, observations = map(tuple, names)
    sources = entry_rows(tables.transitions) // len(actions)
    targets, paying = tables.transitions.outcome, np.zeros(len(states), bool)
    paying[sources[tables.reward != 0]] = True
    is_live = leading_to(paying, sources, targets)
    is_met = leading_to(tables.start > 0, targets, sources)
    if not (is_live & is_met).any():
        raise MazeError("no reward can ever follow the start, so every policy is worth 0")
    if discount == 1 and (endless := is_met & ~leading_to(~is_live, sources, targets)).any():
        raise MazeError(
            f"the discount is 1, and from state {brief(states[endless.argmax()])} a trial has no "
            "way to end; give a discount below 1, or a state after which every reward is 0"
        )
    pomdp, origin = _with_copies(tables, len(actions), len(observations), is_live, is_met)
    return POMDPModel(name, states, actions, observations, discount, tuple(notes), pomdp, origin)


def _with_copies(
    tables: Tables, actions: int, blank: int, is_live: Flags, is_met: Flags
) -> tuple[POMDP, Offsets]:
    moves, shown = tables.transitions, explicit(tables.observations)
    rows, starts = entry_rows(moves), np.flatnonzero(tables.start)
    # As in Gymnasium, an end that pays is a success. Where there are only costs, any end is.
    succeeds = ~is_live[moves.outcome] & ((tables.reward > 0) | (tables.reward.max() <= 0))
    # A copy's key is its first such row of the observations, or ~state, doubled to mark a goal.
    arrival = _first_alike(shown, actions)[
        moves.outcome.astype(np.int64) * actions + rows % actions
    ]
    arrival = 2 * arrival + succeeds
    first_keys = 2 * (starts * actions if tables.start_is_seen else ~starts)
    keys = np.union1d(first_keys, arrival[is_met[rows // actions]])
    origin = np.where(keys < 0, ~(keys // 2), keys // 2 // actions)
    goes_on = is_live[origin] | np.isin(keys, first_keys)
    order, nonterminal = np.argsort(~goes_on, kind="stable"), int(goes_on.sum())
    number, origin = order.argsort(), origin[order]

    own_rows = (origin[:nonterminal, None] * actions + np.arange(actions)).ravel()
    check_entries(np.diff(moves.first)[own_rows].sum())
    row, entry = entries_of(moves, own_rows)
    transitions = Distributions(
        number[keys.searchsorted(arrival[entry])].astype(np.int32),
        moves.probability[entry],
        row.searchsorted(np.arange(len(own_rows) + 1)),
    )
    pomdp = POMDP(
        actions=actions,
        nonterminal=nonterminal,
        transitions=compact(transitions),
        reward=tables.reward[entry],
        is_goal=keys[order] % 2 == 1,
        observations=compact(_observations(shown, keys[order] // 2, blank)),
        percepts=np.arange(blank + 1, dtype=np.int32)[:, None],
        starts=number[keys.searchsorted(first_keys)],
        start_probability=tables.start[starts],
        slips=slips_of(NO_NOISE, actions),
    )
    return pomdp, origin


def _first_alike(shown: Distributions, actions: int) -> Offsets:
    """[row] the first row of the same state that has the same entries."""
    seen: dict[tuple[int, bytes, bytes], int] = {}
    spans = map(slice, shown.first[:-1].tolist(), shown.first[1:].tolist())
    return np.array(
        [
            seen.setdefault(
                (row // actions, shown.outcome[span].tobytes(), shown.probability[span].tobytes()),
                row,
            )
            for row, span in enumerate(spans)
        ]
    )


def _observations(shown: Distributions, keys: Offsets, blank: int) -> Distributions:
    seen, unseen = np.flatnonzero(keys >= 0), np.flatnonzero(keys < 0)
    copy, entry = entries_of(shown, keys[seen])
    return sparse_rows(
        np.append(seen[copy], unseen),
        np.append(shown.outcome[entry], np.full(len(unseen), blank)),
        np.append(shown.probability[entry], np.ones(len(unseen))),
        len(keys),
    )
