"""A .POMDP file's statements into a `POMDPModel`."""

from collections.abc import Sequence
from itertools import product
from math import prod
from typing import BinaryIO, Final

import numpy as np
import webencodings

from mass.errors import MazeError, brief, suggestion
from mass.kernels.arrays import Reals
from mass.pomdp.cassandra.tokens import ANY, END, Names, Rules, Tokens, read_names
from mass.pomdp.model import Distributions, entries_of, entry_rows, sparse_rows
from mass.pomdp.named import POMDPModel, Tables, check_entries, model_of

MAX_BYTES: Final = 64_000_000
_OBSERVATION_AXIS: Final = 3  # of the rewards
_TOO_MANY_BYTES = f"too large: a POMDP file may have {MAX_BYTES // 10**6} MB"
_MOST_ROWS: Final = 2_000_000  # states times actions
_LARGEST_REWARD: Final = 1e15
_TOLERANCE: Final = 1e-4  # of a sum of probabilities, which files round
_LISTS = {"states": "state", "actions": "action", "observations": "observation"}
_AXES = {
    "T": ("action", "state", "state"),
    "O": ("action", "state", "observation"),
    "R": ("action", "state", "state", "observation"),
}


def read_pomdp(stream: BinaryIO, name: str) -> POMDPModel:
    data = stream.read(MAX_BYTES + 1)
    if len(data) > MAX_BYTES:
        raise MazeError(_TOO_MANY_BYTES)
    return parse_pomdp(webencodings.decode(data, "utf-8")[0], name)


def parse_pomdp(text: str, name: str) -> POMDPModel:
    if len(text) > MAX_BYTES:
        raise MazeError(_TOO_MANY_BYTES)
    file = Statements(text)
    notes = []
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


class Statements:
    """What a file says. One with no observations is an MDP, in which the state is seen."""

    def __init__(self, text: str) -> None:
        self.discount: float | None = None
        self.values: str | None = None  # "reward" or "cost"
        self.names: dict[str, Names] = {}
        self.start: Reals | None = None
        self.tables: dict[str, Rules] = {}
        self._tokens = Tokens(text)
        self._given = set[str]()
        if self._tokens.peek() == END:
            raise MazeError("the file is empty")
        while self._tokens.peek() != END:
            self._statement()
        if self.discount is None:
            raise MazeError("no discount is given; add a line such as 'discount: 0.95'")
        if not self.tables:
            raise MazeError("no transitions are given; they are lines that begin with 'T:'")

    def _statement(self) -> None:
        tokens = self._tokens
        if not tokens.at_statement():
            raise self._stray()
        word = tokens.take().lower()
        form = tokens.take().lower()  # the colon or, after "start", perhaps "include" or "exclude"
        if form != ":":
            tokens.take()
        if word.upper() in _AXES:
            self._entry(word.upper())
            return
        if word in self._given:
            raise tokens.error(f"'{word}:' is given a second time")
        self._given.add(word)
        if word == "discount":
            self.discount = tokens.number("a discount")
            if not 0 <= self.discount <= 1:
                raise tokens.error(f"the discount must be from 0 to 1, not {self.discount:g}")
        elif word == "values":
            self.values = tokens.take().lower().removesuffix("s")
            if self.values not in ("reward", "cost"):
                raise tokens.unexpected(self.values, "reward or cost")
        elif word == "start":
            self._start(form)
        elif self.tables:
            raise tokens.error(f"'{word}:' must come before the first T, O or R")
        else:
            self.names[_LISTS[word]] = read_names(tokens, _LISTS[word])

    def _stray(self) -> MazeError:
        if self._tokens.at_number():
            self._tokens.take()
            return self._tokens.error("more numbers than the statement before them has room for")
        token = self._tokens.take()
        keywords = [f"{word}:" for word in ("discount", "values", "start", *_LISTS)]
        advice = suggestion(token[:50], keywords)
        return self._tokens.error(f"{brief(token)} begins no statement of a POMDP file{advice}")

    def _declared(self, kind: str) -> Names:
        if kind not in self.names:
            raise self._tokens.error(f"'{kind}s:' must come before this")
        return self.names[kind]

    def _start(self, form: str) -> None:
        tokens = self._tokens
        states = self._declared("state")
        if "reset" in self._given:
            raise tokens.error("'start:' must come before the first reset")
        if form == ":" and tokens.skip("uniform"):
            return
        is_one_state = tokens.peek().isdecimal() and tokens.at_statement(1) and len(states) > 1
        if form == ":" and tokens.at_number() and not is_one_state:
            start = np.array(self._start_numbers(len(states)))
        else:
            start = np.zeros(len(states))
            while not tokens.at_statement():
                state = states.read(tokens)
                start[slice(None) if state == ANY else state] = 1
            start = 1 - start if form == "exclude" else start
            if not start.any():
                raise tokens.error("this leaves no state to start in")
        self.start = start / start.sum()

    def _start_numbers(self, count: int) -> list[float]:
        numbers = [value for value, _ in self._numbers(count, "start", is_probability=True)]
        if abs(sum(numbers) - 1) > _TOLERANCE:
            raise self._tokens.error(f"the start's probabilities sum to {sum(numbers):.6g}, not 1")
        return numbers

    def _entry(self, letter: str) -> None:
        tokens = self._tokens
        if not self.tables:
            self._make_tables()
        if letter not in self.tables:
            raise tokens.error("'observations:' must come before this")
        rules = self.tables[letter]
        cell = [self.names["action"].read(tokens)]
        while len(cell) < len(rules.shape) and tokens.skip(":"):
            cell.append(self.names[_AXES[letter][len(cell)]].read(tokens))
        shape = rules.shape[len(cell) :]
        if not shape:
            tokens.skip(":")  # Some programs write one before the number.
            rules.add(cell, self._value(letter != "R"), tokens.line)
        elif len(shape) > 2:
            raise tokens.error("a reward needs at least an action and a state")
        elif letter == "R" or not self._shorthand(letter, cell):
            rules.add(cell, 0, tokens.line)
            what = f"{'×'.join(map(str, shape))} matrix" if len(shape) == 2 else "row"
            numbers = self._numbers(prod(shape), what, letter != "R")
            for place, (value, line) in zip(product(*map(range, shape)), numbers, strict=True):
                if value:
                    rules.add([*cell, *place], value, line)

    def _make_tables(self) -> None:
        states, actions = len(self._declared("state")), len(self._declared("action"))
        if states * actions > _MOST_ROWS:
            raise MazeError(f"too large: states times actions may be {_MOST_ROWS:,} at most")
        for letter, axes in _AXES.items():
            if letter != "O" or "observation" in self.names:
                self.tables[letter] = Rules([len(self.names[k]) for k in axes if k in self.names])

    def _shorthand(self, letter: str, cell: Sequence[int]) -> bool:
        """Take uniform, identity or reset, if one comes next."""
        tokens = self._tokens
        rules = self.tables[letter]
        width = rules.shape[-1]
        if tokens.skip("uniform"):
            rules.add(cell, 1 / width, tokens.line)
        elif tokens.skip("identity"):
            if rules.shape[len(cell) :] != (width, width):
                raise tokens.error("identity stands only for a square matrix")
            rules.add(cell, 0, tokens.line)
            for state in range(width):
                rules.add([*cell, state, state], 1, tokens.line)
        elif letter == "T" and tokens.skip("reset"):
            self._given.add("reset")
            self._reset(cell)
        else:
            return False
        return True

    def _reset(self, cell: Sequence[int]) -> None:
        """Make these transitions the start's probabilities."""
        rules = self.tables["T"]
        line = self._tokens.line
        if self.start is None:
            rules.add(cell, 1 / rules.shape[-1], line)
            return
        rules.add(cell, 0, line)
        row = [*cell, ANY][:2]
        for state in np.flatnonzero(self.start).tolist():
            rules.add([*row, state], self.start[state], line)

    def _numbers(self, count: int, what: str, is_probability: bool) -> list[tuple[float, int]]:
        """Read so many numbers, each with the line that it is on."""
        numbers = []
        began = self._tokens.line
        for found in range(count):
            if self._tokens.at_statement():
                raise MazeError(
                    f"line {began}: the {what} needs {count:,} numbers, and has {found:,}"
                )
            numbers.append((self._value(is_probability), self._tokens.line))
        return numbers

    def _value(self, is_probability: bool) -> float:
        value = self._tokens.number("a probability" if is_probability else "a number")
        if is_probability and not 0 <= value <= 1 + _TOLERANCE:
            raise self._tokens.error(f"a probability must be from 0 to 1, not {value:g}")
        if abs(value) > _LARGEST_REWARD:
            raise self._tokens.error(f"{value:g} is past the limit of {_LARGEST_REWARD:g}")
        return value


def _probabilities(file: Statements, letter: str) -> Distributions:
    """[state * actions + action], with each row checked, and scaled to sum to exactly 1."""
    rules, states, actions = file.tables[letter], file.names["state"], file.names["action"]
    (action, state, outcome), chances = rules.nonzero()
    rows = state * len(actions) + action
    count = len(states) * len(actions)
    totals = np.bincount(rows, chances, count)
    if len(wrong := np.flatnonzero(np.abs(totals - 1) > _TOLERANCE)):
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
    rules = file.tables["R"]
    actions = len(file.names["action"])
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
