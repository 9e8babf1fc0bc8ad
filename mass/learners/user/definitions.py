"""A digest of what a user's script or notebook defines, and of all that those definitions use."""

import dis
import sys
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import reduce
from hashlib import sha256
from types import CodeType, FunctionType, MappingProxyType, ModuleType
from typing import Any, Final

import numpy as np

from mass.utils.fingerprints import ATOMS, is_users
from mass.utils.parcels import global_draw

# Python adds these to a class as it is used, or they say only where and how it was written.
_INCIDENTAL: Final = ("__doc__", "__firstlineno__", "__slotnames__", "__annotations__")


class Definitions:
    """All that can be reached from an object, as it would be sent to another process.

    What a module defines counts only by its name, since the module's file stands for it. A script
    is edited for other reasons too, so of that only the code and the values in use count.
    """

    def __init__(self, root: object) -> None:
        self.modules: set[str] = set()  # those that it refers to, or imports
        self.names: set[str] = set()  # all those in its code
        self.digest = self._digest(root)

    def _digest(self, root: object) -> str:
        digest = sha256()
        seen: dict[int, tuple[int, object]] = {}  # Each is kept, so that no other takes its id.
        waiting = [root]
        while waiting:
            each = waiting.pop()
            if type(each) in ATOMS:
                text = ascii(each)
            elif id(each) in seen:
                text = f"as {seen[id(each)][0]}"
            else:
                if type(each) not in (tuple, frozenset):  # Python shares equal ones as it pleases.
                    seen[id(each)] = len(seen), each
                parts = list(self._parts(each))
                text = f"{type(each).__qualname__} of {len(parts)}"
                waiting += parts
            digest.update(f"{text},".encode())
        return digest.hexdigest()

    def _parts(self, thing: Any) -> Iterable[object]:
        if type(thing) in (list, tuple):
            return [ascii(thing)] if ATOMS.issuperset(map(type, thing)) else list(thing)
        if type(thing) in (set, frozenset):  # Their order changes from process to process.
            return sorted(thing, key=ascii)
        if type(thing) in (dict, MappingProxyType):
            return list(thing.items())
        if type(thing) is np.ndarray and not thing.dtype.hasobject:
            return str(thing.dtype), thing.shape, sha256(thing.tobytes()).hexdigest()
        if isinstance(thing, ModuleType):
            self.modules.add(thing.__name__)
            if is_only_in_memory(thing.__name__):
                return [(key, value) for key, value in vars(thing).items() if key[:2] != "__"]
            return [thing.__name__]
        if name := global_draw(thing):
            return [name]
        if _can_be_imported(thing):
            self.modules.add(thing.__module__)
            return thing.__module__, thing.__qualname__
        if isinstance(thing, type):
            members = {key: value for key, value in vars(thing).items() if key not in _INCIDENTAL}
            return thing.__qualname__, thing.__bases__, members
        if isinstance(thing, FunctionType):
            return self._parts_of_function(thing)
        if isinstance(thing, CodeType):
            return thing.co_code, thing.co_names, thing.co_varnames, thing.co_consts
        if isinstance(thing, property):
            return thing.fget, thing.fset
        return _state_of(thing)

    def _parts_of_function(self, function: FunctionType) -> Iterator[object]:
        yield from (function.__code__, function.__defaults__, function.__kwdefaults__)
        yield vars(function)
        for cell in function.__closure__ or ():
            with suppress(ValueError):  # The cell is empty.
                yield cell.cell_contents
        if not is_users(function.__module__):
            return
        imported = ""
        for instruction in _instructions(function.__code__):
            name = instruction.argval
            if instruction.opname in ("LOAD_GLOBAL", "LOAD_NAME"):
                yield function.__globals__.get(name)
                if name in ("globals", "eval"):  # Then it may use anything in its module.
                    self.modules.add(function.__module__)
            elif instruction.opname == "IMPORT_NAME":
                imported = name
                self.modules.add(imported)
            elif instruction.opname == "IMPORT_FROM":
                self.modules.add(f"{imported}.{name}")
            if isinstance(name, str):
                self.names.add(name)


def is_only_in_memory(module: str) -> bool:
    """Whether it is the script, or was made by hand, so that no other process can import it."""
    package = module.partition(".")[0]
    return package == "__main__" or not getattr(sys.modules.get(package), "__spec__", None)


def _can_be_imported(thing: Any) -> bool:
    with suppress(Exception):  # An object of the user's may raise anything for an attribute.
        module = sys.modules[thing.__module__]
        found = reduce(getattr, thing.__qualname__.split("."), module)
        return found is thing and not is_only_in_memory(thing.__module__)
    return False


def _state_of(thing: Any) -> Iterable[object]:
    """As pickle takes it. That of a library's wrapper, such as a compiled function, may vary."""
    with suppress(Exception):
        if not is_users(type(thing).__module__) and hasattr(thing, "__wrapped__"):
            return [thing.__wrapped__]
        parts = thing.__reduce_ex__(4)
        return [list(part) if isinstance(part, Iterator) else part for part in parts]
    return type(thing), getattr(thing, "__dict__", None)


def _instructions(code: CodeType) -> Iterator[dis.Instruction]:
    """With those of the functions and comprehensions inside it."""
    yield from dis.get_instructions(code)
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _instructions(constant)
