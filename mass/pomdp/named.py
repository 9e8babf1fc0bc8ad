"""A general POMDP with its names and its discount, and how its tables become a `POMDP`.

In a `POMDP` what is observed depends on the state alone. So a state that is seen differently after
different actions has a copy for each way, and each start has a copy that shows a *blank*. A state
that ends some trials in success and others not has a copy that is a goal, and one that is not.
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
    Spaces,
    chosen_rows,
    compact,
    entry_rows,
    explicit,
    leading_to,
    number_alike,
)

MOST_ENTRIES: Final = 10_000_000
_NO_GOAL, _GOAL = range(2)  # the endings of a transition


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
    _origin: Offsets = field(repr=False)  # [state of the `POMDP`] the state that it copies

    def __repr__(self) -> str:
        return (
            f"<POMDPModel {self.name!r}: {len(self.states)} states, {len(self.actions)} actions, "
            f"{len(self.observations)} observations>"
        )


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
    targets = tables.transitions.outcome
    paying = np.zeros(len(states), bool)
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
    copies = _copies(tables, len(actions), is_live, is_met)
    pomdp, origin = _pomdp_of_copies(tables, copies, len(actions), len(observations), is_live)
    return POMDPModel(name, states, actions, observations, discount, tuple(notes), pomdp, origin)


class _Copies(NamedTuple):
    """The copies of a model's states. A task's digest, and so its seeds, depend on their order."""

    origin: Offsets  # [copy] its state
    seen_as: Offsets  # [copy] a row of the observations, or the one after the last for the blank
    is_goal: Flags  # [copy]
    starts: Offsets  # the copies in which a trial begins
    arrival: Offsets  # [entry of the transitions] the copy that it leads to


def _copies(tables: Tables, actions: int, is_live: Flags, is_met: Flags) -> _Copies:
    """One for each start, and one for each state, way of seeing it and ending that can be met."""
    target = tables.transitions.outcome.astype(np.int64)
    starts = np.flatnonzero(tables.start)
    source, action = np.divmod(entry_rows(tables.transitions), actions)
    first_alike = _first_alike(explicit(tables.observations), actions)
    seen_as = first_alike[target * actions + action]
    # As in Gymnasium, an end that pays is a success. Where there are only costs, any end is.
    is_success = ~is_live[target] & ((tables.reward > 0) | (tables.reward.max() <= 0))
    ending = np.where(is_success, _GOAL, _NO_GOAL)

    exists = np.zeros((len(first_alike), 2), bool)  # [row of the observations, ending]
    exists[seen_as[is_met[source]], ending[is_met[source]]] = True
    if tables.start_is_seen:
        exists[starts * actions, _NO_GOAL] = True
    blank_starts = starts[:0] if tables.start_is_seen else starts[::-1]  # These come first.
    blanks = len(blank_starts)
    number = blanks + exists.cumsum().reshape(exists.shape) - 1
    rows, endings = np.nonzero(exists)
    return _Copies(
        origin=np.append(blank_starts, rows // actions),
        seen_as=np.append(np.full(blanks, len(first_alike)), rows),
        is_goal=np.append(np.zeros(blanks, bool), endings == _GOAL),
        starts=np.arange(blanks)[::-1] if blanks else number[starts * actions, _NO_GOAL],
        arrival=number[seen_as, ending],
    )


def _first_alike(shown: Distributions, actions: int) -> Offsets:
    """[row] the first row of the same state that has the same entries."""
    kind = number_alike(shown.first, entry_rows(shown) // actions, shown.outcome, shown.probability)
    _, first_of_kind = np.unique(kind, return_index=True)
    return first_of_kind[kind]


def _pomdp_of_copies(
    tables: Tables, copies: _Copies, actions: int, blank: int, is_live: Flags
) -> tuple[POMDP, Offsets]:
    """The `POMDP`, with the terminal copies last, and the origin of each of its states."""
    goes_on = is_live[copies.origin]
    goes_on[copies.starts] = True
    order = np.argsort(~goes_on, kind="stable")
    nonterminal = int(goes_on.sum())
    number = order.argsort()
    origin = copies.origin[order]

    own_rows = (origin[:nonterminal, None] * actions + np.arange(actions)).ravel()
    check_entries(np.diff(tables.transitions.first)[own_rows].sum())
    moves, entry = chosen_rows(tables.transitions, own_rows)
    observations, _ = chosen_rows(_with_blank(tables.observations, blank), copies.seen_as[order])
    pomdp = POMDP(
        actions=actions,
        nonterminal=nonterminal,
        transitions=compact(moves._replace(outcome=number[copies.arrival[entry]].astype(np.int32))),
        reward=tables.reward[entry],
        is_goal=copies.is_goal[order],
        observations=compact(observations),
        percepts=np.arange(blank + 1, dtype=np.int32)[:, None],
        starts=number[copies.starts],
        start_probability=tables.start[tables.start > 0],
        slips=slips_of(NO_NOISE, actions),
    )
    return pomdp, origin


def _with_blank(observations: Distributions, blank: int) -> Distributions:
    """The rows and one more, which is sure to show the blank observation."""
    outcome, probability, first = explicit(observations)
    return Distributions(
        np.append(outcome, np.int32(blank)),
        np.append(probability, 1),
        np.append(first, first[-1] + 1),
    )
