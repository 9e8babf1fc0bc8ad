"""A .POMDP file's text into a `POMDPModel`."""

from typing import BinaryIO, Final

import numpy as np
import webencodings

from mass.errors import MazeError, brief
from mass.kernels.arrays import Reals
from mass.pomdp.cassandra.parser import TOLERANCE, Statements
from mass.pomdp.model import Distributions, entries_of, entry_rows, sparse_rows
from mass.pomdp.named import POMDPModel, Tables, check_entries, model_of

MAX_BYTES: Final = 64_000_000
_OBSERVATION_AXIS: Final = 3  # of the rewards
_TOO_MANY_BYTES = f"too large: a POMDP file may have {MAX_BYTES // 10**6} MB"


def read_pomdp(stream: BinaryIO, name: str) -> POMDPModel:
    data = stream.read(MAX_BYTES + 1)
    if len(data) > MAX_BYTES:
        raise MazeError(_TOO_MANY_BYTES)
    return parse_pomdp(webencodings.decode(data, "utf-8")[0], name)


def parse_pomdp(text: str, name: str) -> POMDPModel:
    if len(text) > MAX_BYTES:
        raise MazeError(_TOO_MANY_BYTES)
    file, notes = Statements(text), []
    states, actions = file.names["state"], file.names["action"]
    transitions = _probabilities(file, "T")
    if "O" in file.tables:
        observations = _probabilities(file, "O")
    else:
        notes.append("it lists no observations, so it is read as an MDP, whose state is seen")
        observations = Distributions(
            np.repeat(np.arange(len(states), dtype=np.int32), len(actions))
        )
    reward, is_averaged = _rewards(file, transitions, observations)
    if is_averaged:
        notes.append("a reward that depends on the observation is paid as its mean")
    if file.values is None:
        notes.append("it has no 'values:', so its numbers are read as rewards, not costs")
    elif file.values == "cost":
        reward = -reward
        notes.append("its costs are read as negative rewards, so the highest value is the best")
    assert file.discount is not None
    tables = Tables(
        transitions=transitions,
        observations=observations,
        reward=reward,
        start=np.full(len(states), 1 / len(states)) if file.start is None else file.start,
        start_is_seen="O" not in file.tables,
    )
    names = (states, actions, file.names.get("observation", states))
    return model_of(name, tables, file.discount, [each.names for each in names], notes)


def _probabilities(file: Statements, letter: str) -> Distributions:
    """[state * actions + action], with each row checked, and scaled to sum to exactly 1."""
    rules, states, actions = file.tables[letter], file.names["state"], file.names["action"]
    (action, state, outcome), chances = rules.nonzero()
    rows, count = state * len(actions) + action, len(states) * len(actions)
    totals = np.bincount(rows, chances, count)
    if len(wrong := np.flatnonzero(np.abs(totals - 1) > TOLERANCE)):
        at, by = divmod(int(wrong[0]), len(actions))
        kind = "transitions from" if letter == "T" else "observations in"
        what = f"{kind} state {brief(states.names[at])} under action {brief(actions.names[by])}"
        others = f" ({len(wrong):,} rows are wrong in all)" if len(wrong) > 1 else ""
        if (line := rules.last_line((by, at))) is None:
            raise MazeError(f"no line gives the {what}{others}")
        raise MazeError(f"line {line}: the {what} sum to {totals[wrong[0]]:.6g}, not 1{others}")
    return sparse_rows(rows, outcome, chances / totals[rows], count)


def _rewards(
    file: Statements, transitions: Distributions, observations: Distributions
) -> tuple[Reals, bool]:
    """The reward of each transition, and whether any had to be averaged over the observations."""
    rules, actions = file.tables["R"], len(file.names["action"])
    state, action = np.divmod(entry_rows(transitions), actions)
    cells = np.array([action, state, transitions.outcome])
    if "O" not in file.tables:
        return rules.values_at(cells), False
    if not rules.depends_on(_OBSERVATION_AXIS):
        return rules.values_at(np.array([*cells, np.zeros_like(state)])), False
    arrivals = transitions.outcome.astype(np.int64) * actions + action
    check_entries(np.diff(observations.first)[arrivals].sum())
    transition, shown = entries_of(observations, arrivals)
    values = rules.values_at(np.array([*cells[:, transition], observations.outcome[shown]]))
    means = np.bincount(transition, values * observations.probability[shown]).astype(np.float64)
    return means, not np.allclose(values, means[transition], rtol=1e-12, atol=0)
