"""Putting an environment back in a state that it has been in.

Its attributes are replaced, and the objects that are its layers stay. So a wrapper's function that
holds the environment still works, as does a class whose copies begin afresh.
"""

import pickle
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import cache
from io import BytesIO
from types import FunctionType, ModuleType
from typing import Any, Final, NamedTuple

import gymnasium
from gymnasium.envs.registration import EnvSpec

from mass.errors import MazeError
from mass.utils.generators import GENERATORS

Env = gymnasium.Env[Any, Any]

# No step changes these, but for the generators, which must go on and not repeat themselves.
_SHARED: Final = (type, FunctionType, ModuleType, EnvSpec, gymnasium.Space, *GENERATORS)


class Snapshot(NamedTuple):
    data: bytes  # pickled here, and never written anywhere
    shared: list[Any]  # what it refers to and does not hold


def layers_of(env: Env) -> list[Env]:
    """Its wrappers from the outside in, and then the environment itself."""
    layers = [env]
    while isinstance(layers[-1], gymnasium.Wrapper):
        layers.append(layers[-1].env)
    return layers


class Snapshots:
    """Of one environment. Objects of the `constant` types are not copied."""

    def __init__(self, env: Env, constant: Sequence[type] = ()) -> None:
        self._layers = layers_of(env)
        self._kept = {id(each) for each in (*self._layers, getattr(env.unwrapped, "P", env))}
        self._is_shared = cache(lambda kind: issubclass(kind, (*_SHARED, *constant)))

    @contextmanager
    def borrowing(self) -> Iterator[None]:
        """The environment works on copies inside the block, and then gets its own back."""
        kept = [dict(vars(layer)) for layer in self._layers]
        try:
            self.restore(self.take())
            yield
        finally:
            self._set(kept)

    def take(self) -> Snapshot:
        stream = BytesIO()
        taker = _Taker(stream, self._is_shared, self._kept)
        try:
            taker.dump([vars(layer) for layer in self._layers])
        except Exception as error:
            raise MazeError(f"its state cannot be copied: {error}") from error
        return Snapshot(stream.getvalue(), taker.shared)

    def restore(self, snapshot: Snapshot) -> None:
        self._set(_Restorer(snapshot).load())

    def _set(self, attributes: list[dict[str, Any]]) -> None:
        for layer, own in zip(self._layers, attributes, strict=True):
            vars(layer).clear()
            vars(layer).update(own)


class _Taker(pickle.Pickler):
    def __init__(self, stream: BytesIO, is_shared: Callable[[type], bool], kept: set[int]) -> None:
        super().__init__(stream, pickle.HIGHEST_PROTOCOL)
        self._is_shared = is_shared
        self._kept = kept
        self.shared = list[Any]()

    def persistent_id(self, thing: Any) -> int | None:
        if thing is None or not (self._is_shared(type(thing)) or id(thing) in self._kept):
            return None
        self.shared.append(thing)
        return len(self.shared) - 1


class _Restorer(pickle.Unpickler):
    persistent_load: Any = None  # Each has its own, which is far quicker than a method.

    def __init__(self, snapshot: Snapshot) -> None:
        self.persistent_load = snapshot.shared.__getitem__
        super().__init__(BytesIO(snapshot.data))
