"""The tables of a world that is given by its step function, found breadth first from the starts."""

from array import array
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from numbers import Integral, Real
from sys import getsizeof
from typing import Any, Final, NamedTuple

import numpy as np

from mass.errors import MazeError, brief, brief_line, check_count
from mass.pomdp.interface import OwnInterface, distinct, name_of
from mass.pomdp.model import Distributions, chosen_rows, entry_rows, with_rows
from mass.pomdp.named import POMDPModel, model_of
from mass.pomdp.tables import LARGEST_REWARD, TOLERANCE, Tables, check_entries, goal_of
from mass.utils.progress import progress

Step = Callable[[Any, Any], Iterable[tuple[float, Any, float, bool]]]

MOST_STATES: Final = 250_000  # of a function, at effort 1
MOST_BYTES: Final = 1_000_000_000  # that the states may take, at effort 1
MOST_ACTIONS: Final = 1000
# In place of the next state: an end that pays, and any other.
_ENDS: Final = {-1: "goal", -2: "end"}
_MOST_REPEATS: Final = 2000
_SHAPE: Final = "a list of (probability, next_state, reward, terminated)"


class TooLargeError(MazeError):
    """A world that is past a limit which `effort` raises."""

    def __init__(self, cause: str) -> None:
        super().__init__(f"too large: {cause}; a higher --effort allows more")
        self.cause = cause


@dataclass
class Limit:
    """How many states may be listed, and how much memory they have taken."""

    states: int
    effort: float
    held: int = 0  # bytes

    @property
    def most_states(self) -> int:
        return int(self.states * max(self.effort, 1))

    def check(self, states: int) -> None:
        if states > self.most_states:
            raise TooLargeError(f"it has more than {self.most_states:,} states")
        if self.held > (most := MOST_BYTES * max(self.effort, 1)):
            raise TooLargeError(f"its states take more than {most / 1e9:g} GB")


class Enumeration(NamedTuple):
    """The tables have a state after these for each kind of end, and an observation for those."""

    tables: Tables
    states: dict[Any, int]
    observations: list[Any]
    ends: list[str]

    def model(
        self, name: str, discount: float, states: Iterable[str], interface: OwnInterface
    ) -> POMDPModel:
        """`states` are their names."""
        observations = [*map(name_of, interface.observations), *["end"] * bool(self.ends)]
        names = distinct([*states, *self.ends]), interface.names, distinct(observations)
        return model_of(name, self.tables._replace(interface=interface), discount, names)


def function_model(
    start: Mapping[Any, float],
    step: Step,
    observe: Callable[[Any], Any],
    actions: int | Sequence[Any],
    discount: float,
    name: str,
    effort: float,
) -> POMDPModel:
    """What `POMDPModel.from_function` gives."""
    given = _actions_of(actions)
    found = enumerated(start, step, observe, given, Limit(MOST_STATES, effort))
    _check_repeats([*found.states], given, step, observe)
    are_numbers = all(isinstance(each, Integral) for each in given)
    if not are_numbers and _ignores_actions(found.tables):
        raise MazeError(
            f"every action does the same; step is given an action by name, as {brief(given[0])}"
        )
    chosen = tuple(map(int, given) if are_numbers else range(len(given)))
    names = tuple(distinct([*map(name_of, given)]))
    found = found._replace(tables=found.tables._replace(goal=goal_of(found.tables)))
    interface = OwnInterface(found.observations, chosen, names, chosen)
    return found.model(name, discount, map(name_of, found.states), interface)


def _actions_of(actions: Any) -> list[Any]:
    if isinstance(actions, Integral) or not isinstance(actions, Iterable):
        count = int(actions) if isinstance(actions, np.integer) else actions
        check_count("actions", count, 1, MOST_ACTIONS)
        return list(range(count))
    if isinstance(actions, set | frozenset):
        raise MazeError("actions must be in order, as in a list, and not in a set")
    given = list(actions)
    if not 0 < len(given) == len(set(map(repr, given))) <= MOST_ACTIONS:
        raise MazeError(
            f"actions must be a count, or 1 to {MOST_ACTIONS:,} different names, not {brief(given)}"
        )
    return given


def _check_repeats(
    states: list[Any], actions: list[Any], step: Step, observe: Callable[[Any], Any]
) -> None:
    """Refuse functions that draw their own random numbers, since one draw would pass for all."""

    def outcomes(state: Any, action: Any) -> list[object]:
        return [(p, None if ends else to, r, ends) for p, to, r, ends in step(state, action)]

    rows = len(states) * len(actions)
    for row in np.linspace(0, rows, min(_MOST_REPEATS, 100 * rows), endpoint=False, dtype=int):
        state, action = states[row // len(actions)], actions[row % len(actions)]
        for name, call, given in (
            ("step", outcomes, (state, action)),
            ("observe", observe, (state,)),
        ):
            if call(*given) != call(*given):
                raise MazeError(
                    f"{_call_text(name, *given)} gives another answer each time; have it give "
                    "every outcome with its probability, and not draw one"
                )


def _ignores_actions(tables: Tables) -> bool:
    rows = tables.transitions
    every = np.arange(len(rows.first) - 1)
    first, entry = chosen_rows(rows, every - every % tables.actions)
    pairs: Any = zip([*first, tables.reward[entry]], [*rows, tables.reward], strict=True)
    return tables.actions > 1 and all(np.array_equal(*pair) for pair in pairs)


def enumerated(
    start: Mapping[Any, float],
    step: Step,
    observe: Callable[[Any], Any],
    actions: Sequence[Any],
    limit: Limit,
) -> Enumeration:
    """Every state that a trial can reach. Nothing is asked of one in which it has ended."""
    if not isinstance(start, Mapping):
        raise MazeError(f"start must be a dict of states and probabilities, not {brief(start)}")
    chances = _checked(start, "start")
    lister = _Lister(chances, limit)
    with progress(f"Listing up to {limit.most_states:,} states", limit.most_states) as show:
        for state in lister.states:  # It grows as they are met.
            lister.add_observations(observe, state)
            for action in actions:
                lister.add_outcomes(step, state, action)
            check_entries(max(len(lister.target), len(lister.seen) * len(actions)))
            show(len(lister.states))
    return lister.enumeration(actions, list(chances.values()))


def _checked(chances: Mapping[Any, Any], whose: str) -> dict[Any, float]:
    """Those that are not 0, scaled to sum to 1 exactly."""
    for chance in chances.values():
        if not (isinstance(chance, Real) and float(chance) >= 0):
            raise MazeError(f"{whose} has {brief(chance)} in place of a probability")
    if not abs((total := float(sum(chances.values()))) - 1) <= TOLERANCE:
        raise MazeError(f"the probabilities of {whose} sum to {total:.6g}, not 1")
    return {key: float(chance) / total for key, chance in chances.items() if chance}


def _call_text(name: str, *arguments: Any) -> str:
    return f"{name}({', '.join(map(brief, arguments))})"


def failure(call: str, error: Exception) -> MazeError:
    """For an error in a user's code."""
    cause = " ".join(str(error).split())[:200]
    return MazeError(f"{call} raised {type(error).__name__}{': ' * bool(cause)}{cause}")


def unhashable(call: str, thing: object) -> MazeError:
    return MazeError(
        f"{call} gave {brief_line(thing)}, which cannot be hashed; use a tuple "
        "for a list or an array, and a frozenset for a set"
    )


class _Lister:
    """The rows so far. They are kept in typed arrays, since there may be millions."""

    def __init__(self, starts: Iterable[Hashable], limit: Limit) -> None:
        self._limit = limit
        self.states = list(starts)
        self._numbers = {state: number for number, state in enumerate(self.states)}
        limit.check(len(self.states))
        self.target = array("i")
        self._chance = array("d")
        self._reward = array("d")
        self._first = array("q", [0])
        self._observations: dict[Hashable, int] = {}
        self.seen = array("i")
        self._seen_chance = array("d")
        self._first_seen = array("q", [0])

    def add_observations(self, observe: Callable[[Any], Any], state: Hashable) -> None:
        try:
            shown = observe(state)
        except Exception as error:
            raise failure(_call_text("observe", state), error) from error
        if isinstance(shown, Mapping):
            try:
                chances = _checked(shown, _call_text("observe", state))
            except MazeError as error:
                raise MazeError(f"{error}; an observation of several parts is a tuple") from None
        else:
            try:
                chances = {shown: 1.0}
            except TypeError:
                raise unhashable(_call_text("observe", state), shown) from None
        numbers = self._observations
        self.seen.extend([numbers.setdefault(each, len(numbers)) for each in chances])
        self._seen_chance.extend(chances.values())
        self._first_seen.append(len(self.seen))

    def add_outcomes(self, step: Step, state: Hashable, action: Any) -> None:
        try:
            answer = step(state, action)
            outcomes = list(answer) if isinstance(answer, Iterable) else [answer]
        except MazeError:
            raise
        except Exception as error:
            raise failure(_call_text("step", state, action), error) from error
        total = 0.0
        try:
            for chance, following, reward, terminated in outcomes:
                if not (chance >= 0 and abs(reward) <= LARGEST_REWARD and terminated in (0, 1)):
                    raise ValueError
                if chance:
                    total += chance
                    self._chance.append(chance)
                    self._reward.append(reward)
                    end = -1 if reward > 0 else -2
                    self.target.append(
                        end if terminated else self._number(following, state, action)
                    )
        except MazeError:
            raise
        except (TypeError, ValueError):
            call = _call_text("step", state, action)
            raise MazeError(f"{call} must give {_SHAPE}, not {brief(answer)}") from None
        if not abs(total - 1) <= TOLERANCE:
            call = _call_text("step", state, action)
            raise MazeError(f"the probabilities of {call} sum to {float(total):.6g}, not 1")
        self._first.append(len(self.target))

    def _number(self, state: Hashable, source: Hashable, action: Any) -> int:
        """Of a state to which that action has led from the source."""
        try:
            number = self._numbers.setdefault(state, len(self.states))
        except TypeError:
            raise unhashable(_call_text("step", source, action), state) from None
        if number == len(self.states):
            self.states.append(state)
            self._limit.held += getsizeof(state)
            self._limit.check(len(self.states))
        return number

    def enumeration(self, actions: Sequence[Any], start: list[float]) -> Enumeration:
        target = np.array(self.target)
        ends = [code for code in _ENDS if (target == code).any()]
        for state, code in enumerate(ends, len(self.states)):
            target[target == code] = state
        count = len(self.states) + len(ends)
        stays = np.arange(len(self.states), count, dtype=np.int32).repeat(len(actions))
        moves = Distributions(target, np.asarray(self._chance), np.asarray(self._first))
        rows = with_rows(moves, Distributions(stays))
        transitions, reward = _merged(rows, np.pad(self._reward, (0, len(stays))))
        last = np.full(len(ends), len(self._observations), np.int32)
        seen = Distributions(*map(np.asarray, (self.seen, self._seen_chance, self._first_seen)))
        by_state = with_rows(seen, Distributions(last))
        observations, _ = chosen_rows(by_state, np.arange(count).repeat(len(actions)))
        chances = np.pad(start, (0, count - len(start)))
        tables = Tables(transitions, observations, reward, chances, start_is_seen=True)
        names = [_ENDS[code] for code in ends]
        return Enumeration(tables, self._numbers, list(self._observations), names)


def _merged(rows: Distributions, reward: Any) -> tuple[Distributions, Any]:
    """With one entry for each next state and reward, in order, and rows that sum to 1 exactly."""
    row = entry_rows(rows)
    order = np.lexsort((reward, rows.outcome, row))
    row, outcome, reward = row[order], rows.outcome[order], reward[order]
    differs = (np.diff(row) != 0) | (np.diff(outcome) != 0) | (np.diff(reward) != 0)
    kept = np.flatnonzero(np.append(True, differs))
    chance = np.add.reduceat(rows.probability[order], kept)
    chance /= np.bincount(row[kept], chance)[row[kept]]
    first = row[kept].searchsorted(np.arange(len(rows.first)))
    return Distributions(outcome[kept], chance, first), reward[kept]
