"""A general POMDP with its names and its discount, and how its tables become a `POMDP`.

In a `POMDP` what is observed depends on the state alone. So a state that is seen differently after
different actions has a copy for each way, and each start has a copy that shows a *blank*. A state
that ends some trials in success and others not has a copy that is a goal, and one that is not.
"""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from numbers import Real
from typing import TYPE_CHECKING, Any, Final, NamedTuple

import numpy as np

from mass.defaults import MOST_EFFORT
from mass.errors import MazeError, brief, check_count, check_range
from mass.kernels.arrays import Flags, Indices, Offsets
from mass.maze.noise import NO_NOISE, slips_of
from mass.pomdp.interface import Policy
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
    with_rows,
)
from mass.pomdp.tables import Tables, check_entries, resampled
from mass.pomdp.textbook import needs_free_step, with_free_step, with_mean_rewards

if TYPE_CHECKING:
    from mass.pomdp.arrays import ModelArrays

UNNAMED: Final = "model"
_IDLE_START, _NO_GOAL, _GOAL = range(3)  # the kinds of copy: one of a start, and two of an arrival
_PLACES: Final = 12  # to which probabilities must agree, since rows were scaled to sum to 1


@dataclass(frozen=True, eq=False)
class POMDPModel:
    """A finite POMDP: from a .POMDP file by `mass.load`, or from arrays, a function or Gymnasium.

    A percept is a tuple of one number: the observation's, or `len(observations)` where nothing is
    seen as a trial begins. A trial ends in any state after which there can be no more reward.
    `discount` is None if a file gives none, and a function that needs one then takes `discount` or
    `horizon`.

    >>> import mass
    >>> mass.export("woods100", "woods100.POMDP")
    >>> mass.load("woods100.POMDP")
    <POMDPModel 'woods100': 7 states, 8 actions, 6 observations>
    """

    name: str
    states: tuple[str, ...]
    actions: tuple[str, ...]
    observations: tuple[str, ...]
    discount: float | None
    notes: tuple[str, ...]
    _tables: Tables = field(repr=False)
    _pomdp: POMDP = field(repr=False)
    _origin: Offsets = field(repr=False)  # [state of the `POMDP`] the state that it copies

    def __repr__(self) -> str:
        return (
            f"<POMDPModel {self.name!r}: {len(self.states)} states, {len(self.actions)} actions, "
            f"{len(self.observations)} observations{', estimated' * self.estimated}>"
        )

    @property
    def estimated(self) -> bool:
        """Whether any of its probabilities was sampled."""
        return self._tables.sampling is not None

    @property
    def horizon(self) -> int | None:
        """The steps after which its environment cuts an episode, if it has one that does."""
        return self._tables.horizon

    @staticmethod
    def from_arrays(
        T: Any,  # noqa: N803
        O: Any,  # noqa: E741, N803
        R: Any,  # noqa: N803
        start: Any = None,
        discount: float = 0.95,
        *,
        name: str = UNNAMED,
    ) -> "POMDPModel":
        """A model that is timed as Cassandra's format is: the first action is blind.

        Each array is dense or sparse, or a list with a sparse matrix for each action.

        Args:
            T: `T[a, s, t]`, the chance that action a in state s leads to state t.
            O: `O[a, t, o]` or `O[t, o]`, the chance of observation o on arriving there.
            R: `R[a, s]` or `R[a, s, t]`, the reward.
            start: The chance of each state as a trial begins. By default, all are alike.
            discount: From 0 to 1.
            name: What tables call it.

        >>> POMDPModel.from_arrays([[[0, 1], [1, 0]]], [[1], [1]], [[1, 0]])
        <POMDPModel 'model': 2 states, 1 actions, 1 observations>
        """
        from mass.pomdp.arrays import ModelArrays, array_model

        return array_model(ModelArrays(T, O, R, start, _discount(discount)), str(name))

    def to_arrays(self, *, sparse: bool = False) -> "ModelArrays":
        """`T`, `O`, `R`, `start` and `discount`, as `from_arrays` takes them.

        Where the first observation tells anything, they have one more state. Trials begin in it,
        with a free step, and rewards are divided by the discount, which keeps every value.

        Args:
            sparse: Whether T, O and R are lists with a sparse matrix for each action.
        """
        from mass.pomdp.arrays import arrays_of

        tables = with_mean_rewards(self._tables)
        if needs_free_step(tables):
            tables = with_free_step(tables, self.discount)
        return arrays_of(tables, len(self.observations), self.discount, not sparse)

    @staticmethod
    def from_function(
        start: Mapping[Any, float],
        step: Callable[[Any, Any], Iterable[tuple[float, Any, float, bool]]],
        observe: Callable[[Any], Any],
        actions: int | Sequence[Any],
        discount: float = 1,
        *,
        name: str = UNNAMED,
        effort: float = 1,
    ) -> "POMDPModel":
        """A model of all the states that a step function can reach. The first is observed.

        Args:
            start: A dict of states and their probabilities. A state is anything hashable.
            step: `step(state, action)` gives a list of `(probability, next_state, reward,
                terminated)`, as Gymnasium's `P` does.
            observe: `observe(state)` gives anything hashable, or a dict of probabilities.
            actions: How many there are, or their names, which `step` is then given.
            discount: From 0 to 1.
            name: What tables call it.
            effort: Multiplies the limit of 250,000 states.

        >>> def step(cell, move):
        ...     return [(1, max(cell + move, 0), -1, cell + move == 3)]
        >>> POMDPModel.from_function({0: 1}, step, lambda cell: "dark", [-1, 1])
        <POMDPModel 'model': 4 states, 2 actions, 2 observations>
        """
        from mass.pomdp.enumeration import function_model

        check_range(0, MOST_EFFORT, effort=effort)
        return function_model(start, step, observe, actions, _discount(discount), str(name), effort)

    @staticmethod
    def from_gymnasium(
        env: Any,
        state: Callable[[Any], Any] | None = None,
        actions: Sequence[int | str] | None = None,
        *,
        name: str | None = None,
        effort: float = 1,
        seed: int = 0,
    ) -> "POMDPModel":
        """A model of an environment with its wrappers, checked against fresh episodes of it.

        Args:
            env: An environment with discrete actions, which is left as it was, or its ID.
            state: `state(env)` gives the hidden state, as anything hashable. It is not needed for
                Minigrid, or where there is a table.
            actions: Those of its actions that may be taken. By default, all.
            name: What tables call it. By default, its ID.
            effort: Multiplies the limits: 10,000 states, and 300,000 steps to find them.
            seed: For whatever has to be sampled, and for the check.

        >>> POMDPModel.from_gymnasium("FrozenLake-v1")
        <POMDPModel 'FrozenLake-v1': 13 states, 4 actions, 12 observations>
        """
        from mass.pomdp.gym.modelling import gymnasium_model

        check_range(0, MOST_EFFORT, effort=effort)
        check_count("seed", seed, 0, 2**63)
        return gymnasium_model(env, state, actions, name, effort, seed)

    def wrap(self, policy: Policy) -> Policy:
        """A `Controller` of this model, as a policy that acts in its function or environment."""
        return self._tables.interface.wrap(policy)


def _discount(given: Any) -> float:
    if not (isinstance(given, Real) and 0 <= float(given) <= 1):
        raise MazeError(f"the discount must be from 0 to 1, not {brief(given)}")
    return float(given)


def tables_of(model: POMDPModel) -> Tables:
    return model._tables


def pomdp_of(model: POMDPModel) -> POMDP:
    return model._pomdp


def origins_of(model: POMDPModel) -> Offsets:
    """For each state of its `POMDP`, the number of the model's own."""
    return model._origin


def model_spaces(model: POMDPModel) -> Spaces:
    symbols = len(model.observations) + 1
    return Spaces(model.actions, [range(symbols)], symbols)


def model_of(
    name: str, tables: Tables, discount: float | None, names: Sequence[Sequence[str]]
) -> POMDPModel:
    """`names` has those of the states, the actions and the observations."""
    states, actions, observations = map(tuple, names)
    sources = tables.sources
    targets = tables.transitions.outcome
    # Where steps cost, the last one counts even if it is free.
    matters = ~tables.is_end if _steps_cost(tables) else ~tables.in_all(tables.reward == 0)
    is_live = leading_to(matters, sources, targets)
    is_met = tables.is_met
    if not (is_live & is_met).any():
        raise MazeError("no reward can ever follow the start, so every policy is worth 0")
    copies = _copies(tables, len(actions), is_live, is_met)
    pomdp, origin = _pomdp_of_copies(tables, copies, len(actions), len(observations), is_live)
    notes = tables.notes + ((tables.sampling.note,) if tables.sampling else ())
    if len(paying := np.flatnonzero(is_met & is_live & tables.is_absorbing)):
        others = f", as do {len(paying) - 1:,} more" if len(paying) > 1 else ""
        notes += (
            f"state {brief(states[paying[0]])} leads only to itself and pays for ever{others}; "
            "--absorbing-ends ends the episode there",
        )
    return POMDPModel(name, states, actions, observations, discount, notes, tables, pomdp, origin)


def _steps_cost(tables: Tables) -> bool:
    """Whether it has a goal, and pays for the steps on the way."""
    return bool(tables.goal and tables.reward[~tables.is_end[tables.transitions.outcome]].any())


def resampled_model(model: POMDPModel, rng: np.random.Generator) -> POMDPModel:
    """An estimated model as another sample might have given it."""
    names = model.states, model.actions, model.observations
    return model_of(model.name, resampled(model._tables, rng), model.discount, names)


def model_under(
    model: POMDPModel, discount: float | None, first_look: bool, absorbing_ends: bool
) -> POMDPModel:
    """The model as these conditions change it."""
    discount = model.discount if discount is None else discount
    tables = model._tables
    if first_look:
        _check_first_look(model)
        tables = tables._replace(start_is_seen=True)
    if absorbing_ends:  # A state after which nothing is paid ends the trial.
        is_over = tables.by_entry(tables.is_absorbing)
        goal = None if tables.reward[is_over].any() else tables.goal
        tables = tables._replace(reward=np.where(is_over, 0.0, tables.reward), goal=goal)
        if not tables.reward.any():
            raise MazeError("--absorbing-ends leaves no reward, so every policy is worth 0")
    if tables is model._tables:
        return replace(model, discount=discount)
    return model_of(model.name, tables, discount, (model.states, model.actions, model.observations))


def _check_first_look(model: POMDPModel) -> None:
    tables = model._tables
    if tables.start_is_seen:
        raise MazeError(
            "--first-look does nothing in an MDP or a model whose start is seen already"
        )
    starts = np.flatnonzero(tables.start)
    rows = starts[:, None] * tables.actions + np.arange(tables.actions)
    shown, _ = chosen_rows(explicit(tables.observations), rows.ravel())
    kinds = number_alike(shown.first, shown.outcome, shown.probability.round(_PLACES))
    kinds = kinds.reshape(rows.shape)
    if len(unlike := np.argwhere(kinds != kinds[:, :1])):
        start, action = unlike[0]
        raise MazeError(
            "--first-look does not apply, since the first observation would depend on an action: "
            f"state {brief(model.states[starts[start]])} is seen differently after "
            f"{brief(model.actions[0])} and {brief(model.actions[action])}"
        )


def check_finite(model: POMDPModel) -> None:
    """Refuse a model that needs a horizon, since it has neither a discount nor ends."""
    advice = "give --discount G below 1, or --horizon N"
    if model.discount is None:
        raise MazeError(f"no discount is given; {advice}")
    if model.discount < 1:
        return
    pomdp = model._pomdp
    is_terminal = np.arange(len(pomdp.is_goal)) >= pomdp.nonterminal
    sources = entry_rows(pomdp.transitions) // pomdp.actions
    endless = model._origin[~leading_to(is_terminal, sources, pomdp.transitions.outcome)]
    if len(endless):
        if model._tables.is_absorbing[endless].any():
            advice += ", or --absorbing-ends"
        state = brief(model.states[endless.min()])
        raise MazeError(
            f"the discount is 1, and from state {state} a trial has no way to end; {advice}"
        )


class _Copies(NamedTuple):
    """The copies of a model's states. A task's digest, and so its seeds, depend on their order."""

    origin: Offsets  # [copy] its state
    seen_as: Offsets  # [copy] a row of the observations, or the one after the last for the blank
    is_goal: Flags  # [copy]
    starts: Offsets  # the copies in which a trial begins
    arrival: Indices  # [entry of the transitions] the copy that it leads to


def _copies(tables: Tables, actions: int, is_live: Flags, is_met: Flags) -> _Copies:
    """One for each start, and one for each state, way of seeing it and ending that can be met."""
    # Arrays by entry may have millions of numbers, so they are of narrow types.
    target = tables.transitions.outcome
    starts = np.flatnonzero(tables.start)
    first_alike = _first_alike(explicit(tables.observations), actions).astype(np.int32)
    by_row = np.arange(len(first_alike), dtype=np.int32) % actions
    seen_as = first_alike[target * actions + by_row.repeat(np.diff(tables.transitions.first))]
    # As in Gymnasium, an end that pays is a success. Where there are only costs, any end is.
    is_success = ~is_live[target] & ((tables.reward > 0) | (tables.reward.max() <= 0))
    ending = np.where(is_success, np.int8(_GOAL), np.int8(_NO_GOAL))
    # A start that can earn nothing still takes its step, whereas arriving there ends the trial.
    beginning = np.where(is_live[starts], _NO_GOAL, _IDLE_START)

    exists = np.zeros((len(first_alike), 3), bool)  # [row of the observations, kind of copy]
    is_made = tables.by_entry(is_met)
    exists[seen_as[is_made], ending[is_made]] = True
    if tables.start_is_seen:
        exists[starts * actions, beginning] = True
    blank_starts = starts[:0] if tables.start_is_seen else starts[::-1]  # These come first.
    blanks = len(blank_starts)
    number = blanks + exists.cumsum().reshape(exists.shape) - 1
    rows, endings = np.nonzero(exists)
    return _Copies(
        origin=np.append(blank_starts, rows // actions),
        seen_as=np.append(np.full(blanks, len(first_alike)), rows),
        is_goal=np.append(np.zeros(blanks, bool), endings == _GOAL),
        starts=np.arange(blanks)[::-1] if blanks else number[starts * actions, beginning],
        arrival=number.astype(np.int32)[seen_as, ending],
    )


def _first_alike(shown: Distributions, actions: int) -> Offsets:
    """[row] the first row of the same state that has the same entries."""
    # Most rows repeat the one before, and those are found much faster than the rest are numbered.
    lengths = np.diff(shown.first).astype(np.int32)
    before = np.arange(len(shown.outcome), dtype=np.int32) - lengths.repeat(lengths)
    differs = shown.outcome != shown.outcome[before]
    differs |= shown.probability != shown.probability[before]
    is_new = np.logical_or.reduceat(differs, shown.first[:-1]) | (np.diff(lengths, prepend=0) != 0)
    is_new[::actions] = True
    new = np.flatnonzero(is_new)
    distinct, _ = chosen_rows(shown, new)
    kind = number_alike(distinct.first, distinct.outcome, distinct.probability)
    keys = new // actions * len(new) + kind
    _, first, of_each = np.unique(keys, return_index=True, return_inverse=True)
    return np.asarray(new[first[of_each]][is_new.cumsum() - 1])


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
    shown = with_rows(tables.observations, Distributions(np.array([blank], np.int32)))
    observations, _ = chosen_rows(shown, copies.seen_as[order])
    pomdp = POMDP(
        actions=actions,
        nonterminal=nonterminal,
        transitions=compact(moves._replace(outcome=number.astype(np.int32)[copies.arrival[entry]])),
        reward=tables.reward[entry],
        is_goal=copies.is_goal[order],
        observations=compact(observations),
        percepts=np.arange(blank + 1, dtype=np.int32)[:, None],
        starts=number[copies.starts],
        start_probability=tables.start[tables.start > 0],
        slips=slips_of(NO_NOISE, actions),
    )
    return pomdp, origin
