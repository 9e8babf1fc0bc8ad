"""What the user's program has changed in their own modules, as by `agents.ALPHA = 0.5`.

A run imports those modules anew, so it would otherwise ignore the change without a word. The
changes are found by comparing the modules here with the same ones as a new process imports them.
"""

import inspect
from collections.abc import Collection, Iterator, Mapping
from functools import reduce
from importlib import import_module
from importlib.machinery import SourceFileLoader
from types import FunctionType, ModuleType
from typing import Any

from mass.errors import MazeError
from mass.learners.user.definitions import Definitions
from mass.utils.parcels import Parcel

Place = tuple[str, ...]  # a module, any classes within it, and a name
State = dict[Place, Any]


def state_of(modules: Collection[str], used: Collection[str]) -> State:
    """What the modules hold under the names that are used, and all that their classes hold."""
    state: State = {}
    for name in sorted(modules):
        module = import_module(name)
        for place, value in _held_by(module, (name,), used):
            if not (_is_rewritten(module) and _is_defined_at(place, _function_in(value))):
                state[place] = value
    return state


def assign(state: Mapping[Place, Any]) -> None:
    for (module, *classes, name), value in state.items():
        setattr(reduce(getattr, classes, import_module(module)), name, value)


def digests_of(state: Mapping[Place, Any]) -> dict[Place, str]:
    return {place: _digest(place, value) for place, value in state.items()}


def can_be_carried(place: Place, value: object) -> bool:
    """Whether another process would get it. A module's own function goes there only by name."""
    return not _is_defined_at(place, _function_in(value)) and _can_be_pickled(value)


def _held_by(owner: object, place: Place, used: Collection[str]) -> Iterator[tuple[Place, Any]]:
    for name, value in list(vars(owner).items()):
        is_pythons = name.startswith("__") and not isinstance(value, FunctionType)
        if isinstance(value, type) and _is_defined_at((*place, name), value):
            yield from _held_by(value, (*place, name), vars(value))
        elif name in used and not is_pythons:
            yield (*place, name), value


def _is_rewritten(module: ModuleType) -> bool:
    """Whether an import hook, such as pytest's, may have made its code differ from its file."""
    compiler = getattr(type(module.__loader__), "source_to_code", None)
    return compiler is not SourceFileLoader.source_to_code


def _digest(place: Place, value: object) -> str:
    function = _function_in(value)
    if function and _is_defined_at(place, function):
        value = function.__code__, function.__defaults__, function.__kwdefaults__
    # Each process has its own locks, threads and open files.
    return Definitions(value if _can_be_pickled(value) else type(value).__name__).digest


def _function_in(value: Any) -> FunctionType | None:
    """The plain function that it is, or that it decorates."""
    inner = inspect.unwrap(value) if callable(value) or type(value) is classmethod else None
    return inner if isinstance(inner, FunctionType) else None


def _is_defined_at(place: Place, thing: type | FunctionType | None) -> bool:
    return thing is not None and (thing.__module__, *thing.__qualname__.split(".")) == place


def _can_be_pickled(value: object) -> bool:
    try:
        return bool(Parcel(value, "it").pickled)
    except MazeError:
        return False
