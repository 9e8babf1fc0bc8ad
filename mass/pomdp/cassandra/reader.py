"""A .POMDP file's statements into a `POMDPModel`."""

from array import array
from collections.abc import Sequence
from math import prod
from typing import Any, BinaryIO, Final

import numpy as np
import webencodings

from mass.errors import MazeError, brief, suggestion
from mass.kernels.arrays import Offsets, Reals
from mass.maze.read.foreign import check_model
from mass.pomdp.cassandra.extras import extras_in
from mass.pomdp.cassandra.rules import ANY, Rules, blocks
from mass.pomdp.cassandra.tokens import END, Names, Tokens, number_in, read_names
from mass.pomdp.model import Distributions, entries_of, entry_rows
from mass.pomdp.named import POMDPModel, model_of
from mass.pomdp.tables import LARGEST_REWARD, TOLERANCE, Tables, check_entries
from mass.pomdp.textbook import without_free_step

MAX_BYTES: Final = 64_000_000
_OBSERVATION_AXIS: Final = 3  # of the rewards
_TOO_MANY_BYTES = f"too large: a POMDP file may have {MAX_BYTES // 10**6} MB"
_MOST_ROWS: Final = 2_000_000  # states times actions
_LONGEST_ENTRY: Final = 10  # tokens
_NUMBERS_AT_ONCE: Final = 10_000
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
    try:
        file = Statements(text)
    except MazeError:
        check_model(text)
        raise
    notes = []
    states, actions = file.names["state"], file.names["action"]
    start = np.full(len(states), 1 / len(states)) if file.start is None else file.start
    if "O" in file.tables:  # Each start will have a copy that shows nothing.
        check_entries(file.tables["T"].count(copies=np.where(start > 0, 2.0, 1.0)))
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
    tables = Tables(
        transitions=transitions,
        observations=observations,
        reward=reward,
        start=start,
        start_is_seen="O" not in file.tables,
        notes=tuple(notes),
    )
    names = [each.names for each in (states, actions, file.names.get("observation", states))]
    if extras := extras_in(text):
        if extras.free_step:
            tables = without_free_step(tables, file.discount)
            names[0] = names[0][:-1]
        tables = tables._replace(
            start_is_seen=extras.first_look,
            horizon=extras.horizon,
            goal=extras.goal,
            sampling=extras.sampling,
        )
    return model_of(name, tables, file.discount, names)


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
        self._axes: dict[str, list[Names]] = {}  # of each table
        if self._tokens.peek() == END:
            raise MazeError("the file is empty")
        while self._tokens.peek() != END:
            self._statement()
            while self._plain_entry():
                pass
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

    def _plain_entry(self) -> bool:
        """Take a statement such as `T: 0 : 1 : 2 0.5` all at once, if a faultless one comes next.

        Large files have little else, and `_entry` takes four times as long over them.
        """
        words = self._tokens.ahead(_LONGEST_ENTRY)
        if not words or not (axes := self._axes.get(words[0])):
            return False
        last = 2 * len(axes) + 1
        if len(words) <= last or words[1:last:2].count(":") < len(axes):
            return False
        cell: list[Any] = list(map(Names.exactly, axes, words[2:last:2]))
        value = number_in(words[last])
        if None in cell or not _is_in_range(value, is_probability=words[0] != "R"):
            return False
        self.tables[words[0]].add(cell, value, self._tokens.pass_over(last + 1)[-1])
        return True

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
        word = tokens.peek()
        is_alone = tokens.at_statement(1)
        if form == ":" and word.lower() == "uniform" and self._means_uniform(word, is_alone):
            tokens.take()
            return
        # Among several states a lone whole number is one of them, since it cannot be their chances.
        is_state = word.isdecimal() and is_alone and (len(states) > 1 or states.find(word) == 0)
        if form == ":" and tokens.at_number() and not is_state:
            start = self._start_numbers(len(states))
        else:
            start = np.zeros(len(states))
            while not tokens.at_statement():
                state = states.read(tokens)
                start[slice(None) if state == ANY else state] = 1
            start = 1 - start if form == "exclude" else start
            if not start.any():
                raise tokens.error("this leaves no state to start in")
        self.start = start / start.sum()

    def _means_uniform(self, word: str, is_alone: bool) -> bool:
        """Whether this spelling of it is the keyword, and not the name of a state."""
        states = self.names["state"]
        if states.find(word) is None:
            return True
        is_name = states.exactly(word) is not None
        is_keyword = word == "uniform"
        if is_alone and is_name == is_keyword and len(states) > 1:
            self._tokens.take()
            raise self._tokens.error(
                f"{brief(word)} could be one state or all of them; write 'start include: {word}' "
                "or 'start include: *'"
            )
        return is_alone and is_keyword

    def _start_numbers(self, count: int) -> Reals:
        numbers, _ = self._numbers(count, "start", is_probability=True)
        if abs(numbers.sum() - 1) > TOLERANCE:
            raise self._tokens.error(f"the start's probabilities sum to {numbers.sum():.6g}, not 1")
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
            cell.append(self._axes[letter][len(cell)].read(tokens))
        shape = rules.shape[len(cell) :]
        if not shape:
            tokens.skip(":")  # Some programs write one before the number.
            if letter == "R" and "O" not in self.tables and tokens.skip("*"):
                tokens.skip(":")  # AI-Toolbox keeps the observation's place in an MDP.
            rules.add(cell, self._value(letter != "R"), tokens.line)
        elif len(shape) > 2:
            raise tokens.error("a reward needs at least an action and a state")
        elif letter == "R" or not self._shorthand(letter, cell):
            rules.add(cell, 0, tokens.line)
            what = f"{'×'.join(map(str, shape))} matrix" if len(shape) == 2 else "row"
            numbers, lines = self._numbers(prod(shape), what, letter != "R")
            places = np.flatnonzero(numbers)
            rules.add_all([*cell, *np.unravel_index(places, shape)], numbers[places], lines[places])

    def _make_tables(self) -> None:
        states, actions = len(self._declared("state")), len(self._declared("action"))
        if states * actions > _MOST_ROWS:
            raise MazeError(f"too large: states times actions may be {_MOST_ROWS:,} at most")
        for letter, axes in _AXES.items():
            if letter != "O" or "observation" in self.names:
                self._axes[letter] = [self.names[kind] for kind in axes if kind in self.names]
                self.tables[letter] = Rules(list(map(len, self._axes[letter])))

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
            states = np.arange(width)
            rules.add_all([*cell, states, states], 1, tokens.line)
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
        states = np.flatnonzero(self.start)
        rules.add_all([*row, states], self.start[states], line)

    def _numbers(self, count: int, what: str, is_probability: bool) -> tuple[Reals, Offsets]:
        """Read so many numbers, and the line that each is on."""
        tokens = self._tokens
        numbers = array("d")
        lines = array("q")
        began = tokens.line
        while len(numbers) < count:
            words = tokens.ahead(min(count - len(numbers), _NUMBERS_AT_ONCE))
            values = list(map(number_in, words))
            if words and _is_in_range(np.array(values), is_probability).all():
                numbers.extend(values)
                lines.extend(tokens.pass_over(len(words)))
                continue
            # One by one, for a sign that stands apart, or to name the fault.
            for _ in range(max(len(words), 1)):
                if tokens.at_statement():
                    lack = f"needs {count:,} numbers, and has {len(numbers):,}"
                    raise MazeError(f"line {began}: the {what} {lack}")
                numbers.append(self._value(is_probability))
                lines.append(tokens.line)
        return np.asarray(numbers), np.asarray(lines)

    def _value(self, is_probability: bool) -> float:
        value = self._tokens.number("a probability" if is_probability else "a number")
        if _is_in_range(value, is_probability):
            return value
        if is_probability:
            raise self._tokens.error(f"a probability must be from 0 to 1, not {value:g}")
        raise self._tokens.error(f"{value:g} is past the limit of {LARGEST_REWARD:g}")


def _is_in_range(values: Any, is_probability: bool) -> Any:
    """Of one number, or of each in an array."""
    if is_probability:
        return (values >= 0) & (values <= 1 + TOLERANCE)
    return abs(values) <= LARGEST_REWARD


def _probabilities(file: Statements, letter: str) -> Distributions:
    """[state * actions + action], with each row checked, and scaled to sum to exactly 1."""
    rules, states, actions = file.tables[letter], file.names["state"], file.names["action"]
    rows = rules.rows()
    totals = np.bincount(entry_rows(rows), rows.probability, len(states) * len(actions))
    if len(wrong := np.flatnonzero(np.abs(totals - 1) > TOLERANCE)):
        at, by = divmod(int(wrong[0]), len(actions))
        kind = "transitions from" if letter == "T" else "observations in"
        what = f"{kind} state {brief(states.names[at])} under action {brief(actions.names[by])}"
        others = f" ({len(wrong):,} rows are wrong in all)" if len(wrong) > 1 else ""
        if (line := rules.last_line((by, at))) is None:
            raise MazeError(f"no line gives the {what}{others}")
        raise MazeError(f"line {line}: the {what} sum to {totals[wrong[0]]:.6g}, not 1{others}")
    np.divide(rows.probability, totals.repeat(np.diff(rows.first)), out=rows.probability)
    return rows


def _rewards(
    file: Statements, transitions: Distributions, observations: Distributions
) -> tuple[Reals, bool]:
    """The reward of each transition, and whether any had to be averaged over the observations."""
    rules = file.tables["R"]
    actions = len(file.names["action"])
    rows = entry_rows(transitions)
    is_by_observation = "O" in file.tables and rules.depends_on(_OBSERVATION_AXIS)
    if is_by_observation:
        arrivals = transitions.outcome.astype(np.int64) * actions + rows % actions
        check_entries(np.diff(observations.first)[arrivals].sum())
    reward = np.empty(len(rows))
    is_averaged = False
    for block in blocks(len(rows)):
        state, action = np.divmod(rows[block], actions)
        cells = [action, state, transitions.outcome[block]]
        if not is_by_observation:
            reward[block] = rules.values_at(cells)
            continue
        transition, shown = entries_of(observations, arrivals[block])
        cells = [*(each[transition] for each in cells), observations.outcome[shown]]
        values = rules.values_at(cells)
        reward[block] = means = np.bincount(transition, values * observations.probability[shown])
        is_averaged |= not np.allclose(values, means[transition], rtol=1e-12, atol=0)
    return reward, is_averaged
