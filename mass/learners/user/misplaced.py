"""Finding a memory of the trial that an agent keeps in `learn`, which no frozen copy is given.

What is learnt lasts, and a memory does not: it is the same as each trial begins, or it is a few
numbers that keep coming back. It is at fault if `learn` changes it, and that decides the action.
"""

from collections import deque
from collections.abc import Callable, Collection, Iterator
from contextlib import suppress
from enum import Enum
from functools import reduce
from itertools import groupby
from numbers import Number
from typing import Any, Final, NamedTuple

import numpy as np

from mass.learners.core.trials import Transition
from mass.learners.user.copies import attributes_of, copy_of
from mass.learners.user.snapshots import Snapshots, UnreadableError
from mass.utils.fingerprints import is_users
from mass.utils.generators import GENERATORS

_TRIALS: Final = 20  # the first, which are watched
_STEPS: Final = 12  # of each of them
_LARGEST: Final = 4000  # bytes of a memory
_DEEPEST: Final = 3  # objects within objects
_RETURNS: Final = 3  # to an earlier value
_SUSPECTS: Final = 30  # steps that are tried with `learn`
_REPEATS: Final = 12  # of a step, with other random numbers
_PROOFS: Final = 3  # steps

Place = tuple[str, ...]  # an attribute, or an attribute of one
Values = dict[Place, bytes]
Learn = Callable[[Any, Transition], None]


class _Step(NamedTuple):
    made: Transition
    before: Values  # as `learn` was called
    after: Values


class MemoryWatch:
    """Notes an agent's small attributes in its first trials, and later tries them on copies."""

    def __init__(self, agent: Any, rng: np.random.Generator, learn: Learn) -> None:
        self._agent = agent
        self._rng = rng
        self._learn = learn
        self._snapshots = Snapshots(agent)
        self._at_starts: list[Values] = []
        self._steps: list[_Step] = []
        self._left = 0  # steps of this trial to watch
        self._ignored = set[Place]()
        self._tables = set[Place]()

    def start(self) -> None:
        """After the agent's own."""
        self._left = _STEPS if len(self._at_starts) < _TRIALS else 0
        if self._left:
            self._at_starts.append(self._values())
            self._ignored |= {place for place in self._tables if not self._is_reset(place)}

    def learn(self, made: Transition) -> None:
        """Call the agent's."""
        if not self._left or made.terminated or made.truncated:
            self._learn(self._agent, made)
            return
        self._left -= 1
        before = self._values()
        self._learn(self._agent, made)
        self._steps.append(_Step(made, before, self._values()))

    def suspects(self) -> set[Place]:
        """What does not last, if `learn` changes any of it."""
        places = {place for step in self._steps for place in step.after} - self._ignored
        passing = {place for place in places if self._is_reset(place) or self._recurs(place)}
        return passing if any(_changed(step, passing) for step in self._steps) else set()

    def is_at_fault(self, places: set[Place]) -> bool:
        """Whether what `learn` puts in these places decides the next action, time and again."""
        copied = self._copy(0)
        steps = [
            step
            for step in self._steps
            if _changed(step, places)
            and self._recalled(copied, step.before, places, step)
            != self._recalled(copied, step.after, places, step)
        ]
        proofs = 0
        for step in steps[:: 1 + len(steps) // _SUSPECTS]:
            proofs += self._is_proof(step, places)
            if proofs == _PROOFS:
                return True
        return False

    def _is_proof(self, step: _Step, places: set[Place]) -> bool:
        """Whether it takes one action after `learn`, and never that without `learn`'s memory.

        Sarsa may choose its next action in `learn`, but `act` alone could have chosen the same.
        """
        taken = set[int]()
        otherwise = set[int]()
        for seed in range(_REPEATS):
            unlearnt, learnt, forgetful = (self._copy(seed)[0] for _ in range(3))
            for agent in (unlearnt, learnt, forgetful):
                self._put(agent, step.before, places)
            self._learn(learnt, step.made)
            self._learn(forgetful, step.made)
            self._put(forgetful, step.before, places)
            taken.add(int(learnt.act(step.made.result, False)))
            otherwise |= {int(each.act(step.made.result, False)) for each in (unlearnt, forgetful)}
            if len(taken) > 1 or taken & otherwise:
                return False
        return True

    def _copy(self, seed: int) -> tuple[Any, np.random.Generator]:
        rng = np.random.default_rng(seed)
        return copy_of(self._agent, {id(self._rng): rng}), rng

    def _recalled(
        self,
        copied: tuple[Any, np.random.Generator],
        values: Values,
        places: set[Place],
        step: _Step,
    ) -> int:
        """The action after a step, with these values and always the same random numbers."""
        agent, rng = copied
        rng.bit_generator.state = np.random.PCG64(0).state
        self._put(agent, values, places)
        return int(agent.act(step.made.result, False))

    def _put(self, agent: Any, values: Values, places: set[Place]) -> None:
        for *owners, name in places & values.keys():
            value = self._snapshots.restore(values[*owners, name])
            setattr(reduce(getattr, owners, agent), name, value)

    def _values(self) -> Values:
        values = {}
        for place, value in _places_in(self._agent, ()):
            if place in self._ignored:
                continue
            data = b""
            self._snapshots.is_complete = True
            with suppress(UnreadableError):
                data = self._snapshots.take(value)
            is_data = self._snapshots.is_complete and not callable(value)
            if not (is_data and 0 < len(data) <= _LARGEST) or isinstance(value, GENERATORS):
                self._ignored.add(place)
                continue
            values[place] = data
            if not (
                value is None or isinstance(value, Number | np.generic | str | Enum | tuple | deque)
            ):
                self._tables.add(place)
        return values

    def _is_reset(self, place: Place) -> bool:
        return len({values.get(place) for values in self._at_starts}) == 1

    def _recurs(self, place: Place) -> bool:
        held = [value for value, _ in groupby(step.after.get(place) for step in self._steps)]
        return place not in self._tables and len(held) - len(set(held)) >= _RETURNS


def _changed(step: _Step, places: set[Place]) -> bool:
    return any(step.before.get(place) != step.after.get(place) for place in places)


def _places_in(owner: object, path: Place) -> Iterator[tuple[Place, object]]:
    """Its attributes, or theirs where they are objects of the user's own classes."""
    for name, value in attributes_of(owner).items():
        is_object = is_users(type(value).__module__) and not isinstance(value, Collection | Enum)
        if is_object and len(path) < _DEEPEST:
            yield from _places_in(value, (*path, name))
        else:
            yield (*path, name), value
