"""A policy as its user writes it: `policy(percept, last_action, memory) -> (choice, memory)`.

Choices and memories may be arrays or tensors. No tensor library is imported for that.
"""

from abc import ABC, abstractmethod
from collections import deque
from collections.abc import Hashable
from contextlib import suppress
from copy import deepcopy
from dataclasses import fields, is_dataclass
from enum import Enum
from typing import Any, Final

import numpy as np

from mass.controller.controller import Controller
from mass.errors import MazeError, brief, brief_line
from mass.learners.scoring.compiled import EvalSpec, Score
from mass.pomdp.interface import Interface, OwnInterface, Wrapped, name_of
from mass.pomdp.interface import Policy as Policy
from mass.pomdp.model import Percept

Chances = dict[int, float]  # of each action that has any

_ROUNDING: Final = 1e-5  # in the sum of the probabilities
_HALF_PRECISION_ROUNDING: Final = 1e-2


class LearnersPolicy(ABC):
    """The policy of a learner that MASS has trained, which is scored as that learner is."""

    @abstractmethod
    def score(self, spec: EvalSpec, rng: np.random.Generator, effort: float) -> Score: ...


class UncomparableError(Exception):
    """There is no telling whether two such memories are the same."""


def check_policy(policy: object) -> None:
    if not callable(policy) or isinstance(policy, type):
        raise MazeError(
            f"a policy is a function of (percept, last_action, memory), not {brief(policy)}"
        )


def ask(
    policy: Policy, percept: Percept, last_action: int | None, memory: Any, actions: int
) -> tuple[Chances, Any]:
    """A policy's answer, checked."""
    choice, memory = _pair(policy(percept, last_action, memory))
    return _chances(choice, actions), memory


def _pair(answer: Any) -> tuple[Any, Any]:
    if not (isinstance(answer, tuple) and len(answer) == 2):
        raise MazeError(f"a policy must return (choice, memory), not {brief(answer)}")
    return answer


def numbered(policy: Policy, interface: Interface) -> Policy:
    """A user's policy as one of percepts and the numbers of actions, which a controller is."""
    if not isinstance(interface, OwnInterface) or isinstance(policy, Controller | LearnersPolicy):
        return policy
    if isinstance(policy, Wrapped) and policy.interface is interface:
        return policy.policy

    def translating(percept: Percept, last_action: int | None, memory: Any) -> tuple[Any, Any]:
        last = None if last_action is None else interface.action(last_action)
        choice, memory = _pair(policy(interface.observation(percept), last, memory))
        return _numbered_choice(choice, interface), memory

    return translating


def _numbered_choice(choice: Any, interface: OwnInterface) -> int | list[float]:
    is_named = isinstance(choice, tuple | float | Enum) and name_of(choice) in interface.names
    if is_named or isinstance(choice, str):
        return interface.number(name_of(choice))
    with suppress(TypeError, ValueError):
        if (given := _as_array(choice)).size == 1 and given.dtype.kind in "iub":
            choice = int(given.item())
    if isinstance(choice, int):
        return interface.number(choice)
    chances = [0.0] * len(interface.actions)
    for place, chance in _chances(choice, len(interface.offered)).items():
        chances[interface.number(interface.offered[place])] = chance
    return chances


def _chances(choice: Any, actions: int) -> Chances:
    """Read an action, or a probability for each. A batch of one, as networks give it, will do.

    >>> _chances(np.array([2]), 4), _chances([[0.25, 0, 0.75]], 3)
    ({2: 1.0}, {0: 0.25, 2: 0.75})
    """
    if type(choice) is int and 0 <= choice < actions:
        return {choice: 1.0}
    try:
        given = _as_array(choice).ravel()
    except (TypeError, ValueError):
        given = np.zeros(0)
    if given.size == 1 and given.dtype.kind in "iub" and 0 <= given[0] < actions:
        return {int(given[0]): 1.0}
    if given.size == actions and given.dtype.kind in "iubf":
        weights: list[float] = given.tolist()
        rounding = _ROUNDING if given.itemsize > 2 else _HALF_PRECISION_ROUNDING
        if min(weights) >= 0 and abs((total := sum(weights)) - 1) <= rounding:
            return {action: each / total for action, each in enumerate(weights) if each}
    raise MazeError(
        f"a policy's choice must be an action, or {actions} probabilities that sum to 1; the "
        f"actions are 0 to {actions - 1}, and it chose {brief_line(choice)}"
    )


def drawn(chances: Chances, rng: np.random.Generator) -> int:
    """An action, by its chance. One that is certain takes no draw."""
    if len(chances) == 1:
        return next(iter(chances))
    mark = rng.random()
    for action, chance in chances.items():  # noqa: B007
        if (mark := mark - chance) < 0:
            break
    return action


def is_tensor(thing: object) -> bool:
    return hasattr(thing, "detach") and hasattr(thing, "cpu")


def _as_array(thing: Any) -> Any:
    if is_tensor(thing):  # Through a list, since numpy lacks some of their types.
        return np.array(thing.detach().cpu().tolist())
    return np.asarray(thing)


def memory_key(memory: Any) -> Hashable:
    """A key that is equal for memories with the same contents."""
    kind: Any = type(memory)
    if memory is None or isinstance(memory, int | float | str | bytes | frozenset | np.generic):
        return kind, memory
    if isinstance(memory, tuple | list | deque):
        return kind, *map(memory_key, memory)
    if isinstance(memory, dict):
        return kind, *map(memory_key, memory.items())
    if isinstance(memory, set):
        return kind, frozenset(memory)
    if hasattr(memory, "__array__") and not (array := _as_array(memory)).dtype.hasobject:
        return kind, array.dtype.str, array.shape, array.tobytes()
    if is_dataclass(memory) and not isinstance(memory, type):
        return kind, *(memory_key(getattr(memory, each.name)) for each in fields(memory))
    raise UncomparableError


def memory_copy(memory: Any) -> Any:
    """A copy that a policy may change in place. A tensor leaves its gradients behind."""
    if is_tensor(memory):
        return memory.detach().clone()
    if isinstance(memory, tuple):
        return getattr(memory, "_make", tuple)(map(memory_copy, memory))
    if type(memory) is list:
        return [*map(memory_copy, memory)]
    if type(memory) is dict:
        return {key: memory_copy(value) for key, value in memory.items()}
    return deepcopy(memory)


def memory_text(memory: Any, most: int = 40) -> str:
    """On one line, with only the first numbers of an array.

    >>> memory_text((np.array([[0.5, -1, 0.123, 7]]), 3))
    '([0.5 -1 0.12 … of 4], 3)'
    """
    text = " ".join(_spelt(memory).split())
    return text if len(text) <= most else text[: most - 1] + "…"


def _spelt(memory: Any) -> str:
    if hasattr(memory, "__array__") and (array := _as_array(memory)).dtype.kind in "iubf":
        first = " ".join(f"{each:.2g}" if each % 1 else f"{each:g}" for each in array.flat[:3])
        rest = f" … of {array.size}" if array.size > 3 else ""
        return f"[{first}{rest}]" if array.ndim else first
    if type(memory) in (tuple, list):
        return f"({', '.join(map(_spelt, memory[:20]))})"
    kind: Any = type(memory)
    if kind.__repr__ is object.__repr__:  # An address would differ from run to run.
        return f"a {kind.__name__}"
    return "" if memory is None else str(memory)
