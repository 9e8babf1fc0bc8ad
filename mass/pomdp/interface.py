"""Between a model's numbers and the observations and actions that its maker knows."""

from collections.abc import Callable, Hashable, Mapping, Sequence
from copy import deepcopy
from dataclasses import dataclass
from functools import cached_property
from hashlib import sha256
from typing import Any, Final

import numpy as np

from mass.errors import MazeError, brief, brief_line
from mass.pomdp.model import Percept

Policy = Callable[[Any, int | None, Any], tuple[Any, Any]]

_LONGEST_NAME: Final = 60


class Interface:
    """That of a maze or a file, whose policies take percepts and give the numbers of actions."""

    def observation(self, percept: Percept) -> Any:
        return percept

    def percept(self, observation: Any) -> Percept:
        return tuple(observation)

    def action(self, number: int) -> int:
        return number

    def number(self, action: Any) -> int:
        return int(action)

    def wrap(self, policy: Policy) -> Policy:
        """A policy of percepts and numbers, as one of observations and actions."""
        return policy


@dataclass(frozen=True, eq=False)
class OwnInterface(Interface):
    """That of a function or an environment, whose policies take its own observations."""

    observations: Sequence[Any]  # by number
    actions: tuple[int, ...]  # by number, as a policy gives them
    names: tuple[str, ...]  # of those, which a policy may give instead
    offered: tuple[int, ...]  # all the world's actions, in the order of a policy's probabilities

    @cached_property
    def _numbers(self) -> dict[Hashable, int]:
        return {hashable(each): number for number, each in enumerate(self.observations)}

    def observation(self, percept: Percept) -> Any:
        own = self.observations[percept[0]]
        return deepcopy(own) if isinstance(own, dict | list | np.ndarray) else own

    def percept(self, observation: Any) -> Percept:
        try:
            return (self._numbers[hashable(observation)],)
        except (KeyError, TypeError):
            raise MazeError(
                f"the model never shows the observation {brief_line(observation)}; "
                "make it of the same environment, with the same wrappers"
            ) from None

    def action(self, number: int) -> int:
        return self.actions[number]

    def number(self, action: Any) -> int:
        known = self.names if isinstance(action, str) else self.actions
        if action not in known:
            raise MazeError(f"the model has the actions {brief(known)}, and not {brief(action)}")
        return known.index(action)

    def wrap(self, policy: Policy) -> Policy:
        return Wrapped(policy, self)


@dataclass(frozen=True)
class Wrapped:
    """What `OwnInterface.wrap` gives."""

    policy: Policy
    interface: OwnInterface

    def __call__(self, observation: Any, last_action: int | None, memory: Any) -> tuple[Any, Any]:
        own = self.interface
        last = None if last_action is None else own.number(last_action)
        choice, memory = self.policy(own.percept(observation), last, memory)
        if np.ndim(choice) == 0:
            return own.action(choice), memory
        chances = dict(zip(own.actions, choice, strict=True))
        return [chances.get(action, 0.0) for action in own.offered], memory


def hashable(observation: Any) -> Hashable:
    """A key that is equal for observations with the same contents."""
    if isinstance(observation, np.ndarray) and observation.ndim:
        return observation.shape, observation.dtype.str, observation.tobytes()
    if isinstance(observation, np.ndarray | np.generic):
        return hashable(observation.item())
    if isinstance(observation, tuple | list):
        return tuple(map(hashable, observation))
    if isinstance(observation, Mapping):
        return tuple((key, hashable(observation[key])) for key in sorted(observation, key=str))
    key: Hashable = observation
    return key


def name_of(thing: Any) -> str:
    """A state or an observation as text. One that is too long to read is named by a digest.

    >>> name_of("left"), name_of((np.int64(1), 2)), name_of(np.zeros((7, 7), "u1"))
    ('left', '(1, 2)', 'x5d28e30a')
    """
    is_plain = isinstance(thing, str) and thing != "*"  # To a controller, that is any observation.
    text = thing if is_plain else repr(_plain(thing))
    if 0 < len(text) <= _LONGEST_NAME:
        return text
    return "x" + sha256(text.encode(errors="backslashreplace")).hexdigest()[:8]


def _plain(thing: Any) -> Any:
    if isinstance(thing, np.ndarray) and thing.size > _LONGEST_NAME // 2:
        return sha256(thing.tobytes()).hexdigest()
    if isinstance(thing, np.ndarray | np.generic):
        return thing.tolist()
    if type(thing) is tuple:
        return tuple(map(_plain, thing))
    if isinstance(thing, Mapping):
        return {key: _plain(thing[key]) for key in sorted(thing, key=str)}
    return thing


def distinct(names: Sequence[str]) -> list[str]:
    """The names, with a number after any that has been used.

    >>> distinct(["end", "a", "end"])
    ['end', 'a', 'end_2']
    """
    uses: dict[str, int] = {}
    for name in names:
        own = name
        while own in uses:
            uses[name] += 1
            own = f"{name}_{uses[name]}"
        uses[own] = 1
    return list(uses)
