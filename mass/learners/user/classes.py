"""Finding a user's agent class, and telling what is wrong with its shape."""

import inspect
from collections.abc import Callable, Iterator
from typing import Any, Final

from mass.utils.importing import import_named

_CALLS: Final = {
    "__init__": ("actions", "rng"),
    "act": ("percept", "explore"),
    "learn": ("percept", "action", "reward", "result", "terminated"),
    "start": (),
    "knows": ("percept", "action", "result"),
    "end_trial": ("terminated", "truncated"),
    "frozen_policy": (),
}
_OPTIONAL: Final = ("start", "knows", "end_trial", "frozen_policy")


def import_class(spec: str) -> type:
    kind: type = import_named(spec, inspect.isclass, "class")
    return kind


def faults_of_shape(kind: type) -> Iterator[str]:
    for name, arguments in _CALLS.items():
        method = getattr(kind, name, None)
        call = f"{name}({', '.join(('self', *arguments))})"
        if method is None and name in _OPTIONAL:
            continue
        if not callable(method) or method is object.__init__:
            yield f"it needs a method {call}"
        elif not _takes(kind, name, method, len(arguments)):
            yield f"{name}{inspect.signature(method)} cannot be called as {call}"


def takes_truncated(learn: Callable[..., Any]) -> bool:
    """Whether a `learn` method has a parameter `truncated` after the five that it must have."""
    return "truncated" in list(inspect.signature(learn).parameters)[len(_CALLS["learn"]) :]


def _takes(kind: type, name: str, method: Callable[..., Any], count: int) -> bool:
    unbound = not isinstance(inspect.getattr_static(kind, name), staticmethod | classmethod)
    signature = inspect.signature(method)
    # A constructor's further arguments are settings.
    bind = signature.bind_partial if name == "__init__" else signature.bind
    named = {"truncated": False} if name == "learn" and takes_truncated(method) else {}
    try:
        bind(*range(count + unbound), **named)
    except TypeError:
        return False
    return True
