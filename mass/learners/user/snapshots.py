"""The data of a user's agent as bytes, to be compared and put back. They never leave memory."""

import copyreg
import io
import logging
import pickle
import threading
from collections.abc import Container, Hashable
from contextlib import suppress
from types import FunctionType, ModuleType
from typing import Any, Final

import numpy as np

from mass.learners.scoring.callables import is_tensor, memory_copy, memory_key
from mass.learners.user.copies import is_native
from mass.utils.generators import GENERATORS

_LOCKS: Final = type(threading.Lock()), type(threading.RLock())
_NOT_DATA: Final = type, FunctionType, ModuleType, logging.Logger, np.dtype, *GENERATORS, *_LOCKS
_PROTOCOL: Final = pickle.HIGHEST_PROTOCOL
_IMMUTABLE: Final = frozenset({tuple, frozenset, str, bytes})


class UnreadableError(Exception):
    """There can be no snapshot of it."""


class Snapshots:
    """Pickles in which code and generators are only referred to, so that none is ever rewound."""

    def __init__(self, owner: object) -> None:
        self.referred: list[Any] = []
        self.is_complete = True  # until it meets an object whose state cannot be seen
        self._owner = owner
        self._numbers: dict[Hashable, int] = {}
        self._plain_kinds = set[type]()

    def take(self, thing: object, held: dict[int, Any] | None = None) -> bytes:
        """`held` gains the objects that were met, by their `id`."""
        return self._pickled(_Pickler, thing, (), held)

    def take_beside(self, thing: object, kept: Container[int]) -> bytes:
        """The objects with these `id`s are only referred to as well."""
        return self._pickled(_SharingPickler, thing, kept, None)

    def restore(self, snapshot: bytes) -> Any:
        unpickler = _Unpickler(io.BytesIO(snapshot))
        unpickler.referred = self.referred
        return unpickler.load()

    def number(self, thing: object, key: Hashable = None) -> int:
        """Its place among the objects that are referred to."""
        number = self._numbers.setdefault(key or id(thing), len(self.referred))
        if number == len(self.referred):
            self.referred.append(thing)
        return number

    def reduced(self, thing: Any) -> Any:
        """As `Pickler.reducer_override`, which is not asked about numbers, lists or dicts."""
        kind = type(thing)
        if kind is np.ndarray and not thing.dtype.hasobject:  # numpy's own way is slower.
            return _array, (thing.tobytes(), thing.dtype, thing.shape)
        if thing is _referred or thing is _array or kind in self._plain_kinds:
            return NotImplemented
        if thing is self._owner or isinstance(thing, _NOT_DATA):
            return _referred, (self.number(thing, thing if isinstance(thing, np.dtype) else None),)
        if kind is _Number:
            return _referred, (int(thing),)
        if is_tensor(thing):  # Its own pickle names an address.
            return memory_copy, (_Number(self.number(memory_copy(thing), memory_key(thing))),)
        if is_native(kind) or not _can_be_reduced(thing):
            self.is_complete = False
            return _referred, (self.number(thing),)
        self._plain_kinds.add(kind)
        return NotImplemented

    def _pickled(
        self,
        kind: "type[_Pickler]",
        thing: object,
        kept: Container[int],
        held: dict[int, Any] | None,
    ) -> bytes:
        file = io.BytesIO()
        pickler = kind(file, _PROTOCOL)
        pickler.snapshots = self
        pickler.kept = kept
        try:
            pickler.dump(thing)
        except Exception as error:
            raise UnreadableError from error
        if held is not None:
            held |= pickler.memo.copy()
        return file.getvalue()


class _Number(int):
    """Restored as the object that is referred to by this number."""


class _Pickler(pickle.Pickler):
    snapshots: Snapshots
    kept: Container[int]

    def reducer_override(self, thing: Any) -> Any:
        return self.snapshots.reduced(thing)


class _SharingPickler(_Pickler):
    def persistent_id(self, thing: Any) -> int | None:
        is_kept = id(thing) in self.kept and type(thing) not in _IMMUTABLE
        is_shared = is_kept and not (callable(thing) or isinstance(thing, _NOT_DATA))
        return self.snapshots.number(thing) if is_shared else None


class _Unpickler(pickle.Unpickler):
    referred: list[Any]

    def find_class(self, module: str, name: str) -> Any:
        if (module, name) == (__name__, _referred.__name__):
            return self.referred.__getitem__
        return super().find_class(module, name)

    def persistent_load(self, number: Any) -> Any:
        return self.referred[number]


def _can_be_reduced(thing: object) -> bool:
    with suppress(Exception):
        return bool(type(thing) in copyreg.dispatch_table or thing.__reduce_ex__(_PROTOCOL))
    return False


def _referred(number: int) -> Any:
    """A name for the look-up that `_Unpickler` puts in its place."""
    raise NotImplementedError


def _array(data: bytes, dtype: np.dtype[Any], shape: tuple[int, ...]) -> Any:
    return np.frombuffer(data, dtype).reshape(shape).copy()
