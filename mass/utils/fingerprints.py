"""A digest of a Python object's data and code, to tell whether it has changed."""

import logging
import site
import sys
import sysconfig
from collections import deque
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import cache, partial
from hashlib import sha256
from itertools import chain, islice
from pathlib import Path
from types import CodeType, FunctionType, MethodType, ModuleType
from typing import Any, Final

import numpy as np

ATOMS: Final = frozenset({int, float, bool, str, bytes, type(None), np.float64, np.int64})
PACKAGE: Final = Path(__file__).resolve().parents[1]
_DEEPEST: Final = 10
_MOST_PARTS: Final = 20_000


def fingerprint(thing: object) -> str:
    """A digest of an object, its attributes, and the closures and globals of the user's functions.

    It cannot see the state of a native object. It neither copies nor pickles anything.
    """
    digest = sha256()
    seen = dict[int, object]()

    def visit(each: Any, depth: int) -> None:
        if type(each) in ATOMS or isinstance(each, np.generic):
            digest.update(ascii(each).encode() + b",")
        elif type(each) in (list, tuple) and ATOMS.issuperset(map(type, each)):
            digest.update(ascii(each).encode())
        elif isinstance(each, np.ndarray) and not each.dtype.hasobject:
            digest.update(ascii(each.shape).encode() + each.tobytes())
        elif depth and id(each) not in seen:
            seen[id(each)] = each  # Kept alive, so that no other object takes its id.
            digest.update(ascii(type(each).__qualname__).encode())
            for part in _parts(each):
                visit(part, depth - 1)

    visit(thing, _DEEPEST)
    return digest.hexdigest()


def parts_within(thing: object) -> list[object]:
    """The objects that can be reached from this one, nearest first, up to a limit."""
    found = [thing]
    seen = {id(thing)}
    for each in found:  # It grows as they are met.
        owner = [each.__self__] if isinstance(each, MethodType) else []
        for part in islice(chain(owner, _parts(each)), _MOST_PARTS - len(found)):
            if type(part) not in ATOMS and id(part) not in seen:
                seen.add(id(part))
                found.append(part)
    return found


def is_users(module_name: str | None) -> bool:
    """Whether a module is the user's own: not Python's, not installed, and not part of MASS."""
    package = (module_name or "").partition(".")[0]
    if package == "mass" or package in sys.stdlib_module_names:
        return False
    file = getattr(sys.modules.get(module_name or ""), "__file__", None)
    return not isinstance(file, str) or is_users_file(file)


@cache
def is_users_file(path: str) -> bool:
    """The same, of a file or a folder."""
    resolved = Path(path).resolve()
    is_installed = "site-packages" in resolved.parts
    return not is_installed and not any(map(resolved.is_relative_to, _library_folders()))


@cache
def _library_folders() -> list[Path]:
    own = map(sysconfig.get_path, ("purelib", "platlib", "stdlib", "platstdlib"))
    return [Path(folder).resolve() for folder in (*own, *site.getsitepackages(), str(PACKAGE))]


def _parts(thing: Any) -> Iterable[object]:
    if isinstance(thing, dict):
        return [*thing.keys(), *thing.values(), getattr(thing, "default_factory", None)]
    if isinstance(thing, list | tuple | deque):
        return thing
    if isinstance(thing, set | frozenset):
        return sorted(map(ascii, thing))
    if isinstance(thing, CodeType):
        return thing.co_code, thing.co_names, thing.co_consts
    if isinstance(thing, FunctionType):
        return _parts_of_function(thing)
    if isinstance(thing, MethodType | staticmethod | classmethod):
        return [thing.__func__]
    if isinstance(thing, partial):
        return thing.func, thing.args, thing.keywords
    if isinstance(thing, type):
        own = [vars(kind) for kind in thing.__mro__ if is_users(kind.__module__)]
        return [thing.__qualname__, *(each[k] for each in own for k in each if k[:2] != "__")]
    if isinstance(thing, ModuleType | logging.Logger):
        return ()
    return type(thing), getattr(thing, "__dict__", None)


def _parts_of_function(function: FunctionType) -> Iterator[object]:
    yield function.__qualname__
    for cell in function.__closure__ or ():
        with suppress(ValueError):  # The cell is empty.
            yield cell.cell_contents
    if is_users(function.__module__):
        yield from (function.__code__, function.__defaults__)
        yield from map(function.__globals__.get, function.__code__.co_names)
