"""Finding a user's agent class, and telling what is wrong with its shape."""

import inspect
import sys
from collections.abc import Callable, Iterator
from contextlib import chdir
from importlib import import_module
from pathlib import Path
from typing import Any, Final

from mass.errors import MazeError, blaming, suggestion
from mass.utils.processes import printing_to_stderr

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


def import_named(spec: str, is_wanted: Callable[[object], bool], what: str) -> Any:
    """From ``module:name``, found in the current folder or installed, or ``file.py:name``."""
    place, _, name = spec.rpartition(":")
    path = Path(place)
    folder, module_name = (path.parent, path.stem) if path.suffix == ".py" else (Path(), place)
    with blaming(spec):
        if str(folder.resolve()) not in sys.path:
            sys.path.insert(0, str(folder.resolve()))
        try:
            with printing_to_stderr(), chdir(Path.cwd()):  # It comes back, wherever that goes.
                module = import_module(module_name)
        except (Exception, SystemExit) as error:
            raise MazeError(f"cannot import {place}: {type(error).__name__}: {error}") from error
        own_file = folder / f"{module_name}.py"
        if own_file.is_file() and not own_file.samefile(getattr(module, "__file__", None) or "."):
            raise MazeError(f"another module is called {module_name}; rename {own_file.name}")
        if not is_wanted(found := getattr(module, name, None)):
            others = [key for key, value in vars(module).items() if is_wanted(value)]
            raise MazeError(f"{place} has no {what} {name}{suggestion(name, others)}")
        return found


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
