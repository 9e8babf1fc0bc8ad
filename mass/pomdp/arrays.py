"""A POMDP from arrays, and to them."""

from collections.abc import Sequence
from typing import Any, Final, NamedTuple

import numpy as np
from scipy import sparse

from mass.errors import MazeError
from mass.kernels.arrays import Reals
from mass.pomdp.model import Distributions, entry_rows, explicit
from mass.pomdp.named import POMDPModel, model_of
from mass.pomdp.tables import LARGEST_REWARD, TOLERANCE, Tables, check_entries, goal_of

_MOST_DENSE: Final = 200_000_000  # numbers, in one array


class ModelArrays(NamedTuple):
    """The arguments of `POMDPModel.from_arrays`."""

    T: Any  # [action, state, next state]
    O: Any  # noqa: E741 [action, next state, observation]
    R: Any  # [action, state, next state]
    start: Reals
    discount: float | None


class _Table(NamedTuple):
    """An array's shape, and its numbers with all the axes but the last as one."""

    shape: tuple[int, ...]
    rows: Any  # a csr_array


def array_model(given: ModelArrays, name: str) -> POMDPModel:
    """What `POMDPModel.from_arrays` gives."""
    moves, shown, paid = (_table(getattr(given, each), each) for each in "TOR")
    if len(moves.shape) != 3 or moves.shape[1] != moves.shape[2]:
        raise MazeError(f"T must have the shape (actions, states, states), not {moves.shape}")
    actions, states, _ = moves.shape
    if shown.shape[:-1] not in ((actions, states), (states,)):
        raise MazeError(
            f"O must have the shape ({actions}, {states}, observations) or ({states}, "
            f"observations), not {shown.shape}"
        )
    if paid.shape not in (moves.shape[:2], moves.shape):
        raise MazeError(
            f"R must have the shape {moves.shape[:2]} or {moves.shape}, not {paid.shape}"
        )
    state, action = np.divmod(np.arange(states * actions), actions)
    by_state = action * states + state
    transitions = _distributions(moves, "T", by_state)
    observations = _distributions(shown, "O", by_state if len(shown.shape) == 3 else state)
    row = entry_rows(transitions)
    at = (by_state[row], transitions.outcome) if len(paid.shape) == 3 else (action[row], state[row])
    tables = Tables(transitions, observations, paid.rows[at], _start(given.start, states))
    names = [list(map(str, range(count))) for count in (states, actions, shown.shape[-1])]
    return model_of(name, tables._replace(goal=goal_of(tables)), given.discount, names)


def _table(given: Any, name: str) -> _Table:
    """From a dense or a sparse array, or a list that has a sparse matrix for each action."""
    is_list = isinstance(given, Sequence) and any(map(sparse.issparse, given))
    if is_list:
        parts = [_table(each, name) for each in given]
        if len({each.shape for each in parts}) > 1:
            raise MazeError(f"the matrices of {name} differ in shape")
        rows = sparse.vstack([each.rows for each in parts], "csr")
        return _Table((len(parts), *parts[0].shape), rows)
    try:
        array: Any = given if sparse.issparse(given) else np.asarray(given)
        if array.dtype.kind == "c":
            raise TypeError
        array = array.astype(float, copy=False)
    except (TypeError, ValueError):
        raise MazeError(f"{name} must be an array of numbers, with rows of one length") from None
    if not array.ndim or 0 in array.shape:
        raise MazeError(f"{name} cannot have the shape {array.shape}")
    if name != "R" and not sparse.issparse(given):  # Now, since the copy would be larger.
        check_entries(int(np.count_nonzero(array)))
    rows = sparse.csr_array(array.reshape(-1, array.shape[-1]), copy=True)
    rows.sum_duplicates()
    rows.eliminate_zeros()
    table = _Table(tuple(map(int, array.shape)), rows)
    is_fit = np.abs(rows.data) <= LARGEST_REWARD if name == "R" else rows.data >= 0
    if not is_fit.all():
        entry = int(is_fit.argmin())
        row = int(rows.indptr.searchsorted(entry, "right")) - 1
        place = _place(name, table.shape, row * table.shape[-1] + int(rows.indices[entry]))
        kind = "a reward" if name == "R" else "a probability"
        raise MazeError(f"{place} is {rows.data[entry]:g}, which cannot be {kind}")
    return table


def _place(name: str, shape: tuple[int, ...], index: int) -> str:
    return f"{name}[{', '.join(map(str, np.unravel_index(index, shape)))}]" if shape else name


def _distributions(table: _Table, name: str, order: Any) -> Distributions:
    """Its rows in that order, scaled to sum to 1 exactly."""
    sums = table.rows.sum(axis=1)
    if len(wrong := np.flatnonzero(~(np.abs(sums - 1) <= TOLERANCE))):
        place = _place(name, table.shape[:-1], wrong[0])
        advice = "; an end leads to itself" if name == "T" and not sums[wrong[0]] else ""
        raise MazeError(f"{place} sums to {sums[wrong[0]]:.6g}, not 1{advice}")
    check_entries(np.diff(table.rows.indptr)[order].sum())
    rows = table.rows[order]
    first = rows.indptr.astype(np.int64)
    chances = rows.data / sums[order].repeat(np.diff(first))
    return Distributions(rows.indices.astype(np.int32), chances, first)


def _start(given: Any, states: int) -> Reals:
    if given is None:
        return np.full(states, 1 / states)
    table = _table(given, "start")
    if table.shape != (states,):
        raise MazeError(f"start must have the shape ({states},), not {table.shape}")
    state, chance, _ = _distributions(table, "start", [0])
    return np.bincount(state, chance, states).astype(float)


def arrays_of(
    tables: Tables, observations: int, discount: float | None, dense: bool
) -> ModelArrays:
    """For tables whose start is not seen, and which have one entry for each next state."""
    states, actions = len(tables.start), tables.actions
    if dense and actions * states * max(states, observations) > _MOST_DENSE:
        raise MazeError(
            f"too large: a dense array may have {_MOST_DENSE:,} numbers; give sparse=True"
        )

    def by_action(rows: Distributions, values: Reals, width: int) -> Any:
        whole = sparse.csr_array((values, rows.outcome, rows.first), (states * actions, width))
        parts = [whole[np.arange(states) * actions + action] for action in range(actions)]
        return np.stack([each.toarray() for each in parts]) if dense else parts

    moves, shown = tables.transitions, explicit(tables.observations)
    return ModelArrays(
        by_action(moves, moves.probability, states),
        by_action(shown, shown.probability, observations),
        by_action(moves, tables.reward, states),
        tables.start.copy(),
        discount,
    )
