"""Pickling what a script or a notebook defines, to send it to another process."""

import marshal
import pickle
import sys
from collections.abc import Callable
from contextlib import chdir
from functools import cached_property, lru_cache
from io import BytesIO
from pathlib import Path
from pkgutil import resolve_name
from types import BuiltinMethodType, CodeType, MethodType
from typing import Any, Final, Generic, TypeVar

import cloudpickle

from mass.errors import MazeError
from mass.utils import forking

Contents = TypeVar("Contents")

_CACHED_FUNCTION: Final[Any] = type(lru_cache(int))


class _Pickler(cloudpickle.Pickler):  # type: ignore[misc]
    """It does better than cloudpickle by three things that a script defines."""

    def reducer_override(self, thing: Any) -> Any:
        if isinstance(thing, CodeType):  # With the name of its file, for tracebacks.
            return marshal.loads, (marshal.dumps(thing),)
        if type(thing) is _CACHED_FUNCTION and thing.__module__ == "__main__":
            return _cached, (thing.__wrapped__, thing.cache_parameters())
        if name := global_draw(thing):  # A copy would give every run the same numbers.
            return resolve_name, (name,)
        return super().reducer_override(thing)


def global_draw(thing: Any) -> str | None:
    """Its `module:name`, if it is a method of a global generator, as `random.choice` is."""
    if not isinstance(thing, MethodType | BuiltinMethodType):
        return None
    name = getattr(thing, "__name__", "")
    for module in ("random", "numpy.random"):
        if getattr(sys.modules.get(module), name, None) is thing:
            return f"{module}:{name}"
    return None


def _cached(function: Callable[..., Any], parameters: dict[str, Any]) -> object:
    return lru_cache(**parameters)(function)


class LoadError(MazeError):
    """A parcel was pickled, but cannot be unpickled."""


class Parcel(Generic[Contents]):
    """Something for another process. It is pickled once, and unpickled when it is first used."""

    def __init__(self, contents: Contents, name: str) -> None:
        self.contents = contents
        self.name = name  # for messages

    @cached_property
    def contents(self) -> Contents:
        try:
            with chdir(Path.cwd()):  # It comes back, wherever the modules that this imports go.
                contents: Contents = pickle.loads(self.pickled)
        except (Exception, SystemExit) as error:
            cause = f"{type(error).__name__}: {error}"
            raise LoadError(f"another process cannot load {self.name}: {cause}") from None
        return contents

    @cached_property
    def pickled(self) -> bytes:
        try:
            _Pickler(stream := BytesIO()).dump(self.contents)
            return stream.getvalue()
        except MazeError:  # It is about a parcel inside this one.
            raise
        except Exception as error:
            raise MazeError(f"{self.name} cannot be sent to another process: {error}") from error

    @cached_property
    def needs_fork(self) -> bool:
        """Whether it cannot be sent, so that only a fork of this process can have it."""
        try:
            return not self.pickled
        except MazeError:
            if not forking.can_fork():
                raise
            return True

    def __getstate__(self) -> dict[str, Any]:
        return {"name": self.name, "pickled": self.pickled}
