"""The decorators for code that numba compiles on first use and keeps on disk.

Python calls a *kernel*, and kernels call *steps*. Called from Python, a step is a plain function.
Only the allocating variants can make arrays: the rest count no references, which would cost more
than their work.
"""

import logging
import os
import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache, cached_property, wraps
from hashlib import sha256
from inspect import getfile, unwrap
from pathlib import Path
from types import FunctionType, ModuleType
from typing import Any, TypeVar, cast

import numba
import numpy as np
from numba.core import event  # numba's documented "Event API"

from mass.kernels import interpreting, public_linking
from mass.utils.interrupts import uninterrupted

Function = TypeVar("Function", bound=Callable[..., Any])
Value = TypeVar("Value")

_ROOT = Path(__file__).parents[1]
_IMPORT = re.compile(rb"^from mass\.([\w.]+) import", re.MULTILINE)


def _chosen_linking() -> ModuleType:
    """`linking`, or `public_linking` if it is asked for or numba's internals have changed."""
    if os.environ.get("MASS_PUBLIC_NUMBA", "") not in ("", "0"):
        return public_linking
    try:
        from mass.kernels import linking

        linking.check_internals()
    except Exception as error:  # A changed numba may fail in any way.
        logging.getLogger(__name__).warning(
            f"MASS runs more slowly on numba {numba.__version__} ({error}); "
            "MASS_PUBLIC_NUMBA=1 hides this note"
        )
        return public_linking
    return linking


_linking = _chosen_linking()
_linking.make_callable(interpreting.check_deadline, lambda: None, allocates=False)


def kernel(function: Function, *hooks: Callable[..., Any], allocates: bool = False) -> Function:
    """Compile a function for Python to call. It releases the GIL, so threads can share work.

    `hooks` are the steps that it holds in a closure.
    """
    compiled = _Kernel(function, hooks, allocates)

    @wraps(function)
    def call(*arguments: Any) -> Any:
        return compiled.call(arguments)

    _linking.make_callable(call, function, allocates)
    return cast(Function, call)


def step(function: Function) -> Function:
    """Let kernels and other steps call a function."""
    _linking.make_callable(function, function, allocates=False)
    return function


def allocating_kernel(function: Function) -> Function:
    return kernel(function, allocates=True)


def allocating_step(function: Function) -> Function:
    _linking.make_callable(function, function, allocates=True)
    return function


def by_reference(arrays: Value) -> Value:
    """A tuple of arrays as steps take it. Before a kernel's loop, it saves a copy at each call."""
    return arrays


_linking.make_by_reference(by_reference)


def inlined(function: Function) -> Function:
    """A step that is copied into each of its callers, so that it can return a view of an array."""
    return cast(Function, numba.njit(inline="always")(function))


class _Kernel:
    def __init__(self, function: Any, hooks: tuple[Any, ...], allocates: bool) -> None:
        self._function = function
        self._hooks = hooks
        self._allocates = allocates
        self._has_proved_long = False

    def call(self, arguments: tuple[Any, ...]) -> Any:
        if numba.config.DISABLE_JIT:
            return self._interpret(*arguments)
        if interpreting.is_allowed() and not self._should_compile():
            try:
                with interpreting.spending_allowance():
                    return self._interpret(*arguments)
            except interpreting.TooLongError:
                self._has_proved_long = True
                raise
        return uninterrupted(self._dispatcher, arguments)

    def _interpret(self, *arguments: Any) -> Any:
        with np.errstate(all="ignore"):  # Digests overflow on purpose, as they do when compiled.
            return _as_numba_gives(self._function(*arguments))

    @cached_property
    def _dispatcher(self) -> Any:
        # numba names its cache after the function, and would run stale code after an edit to a
        # step or constant in another file. A name that changes with those files prevents that.
        own = self._function
        sources = {Path(getfile(unwrap(each))) for each in (own, *self._hooks)}
        sources.add(Path(getfile(_linking)))
        digest = sha256("".join(sorted(map(fingerprint, sources))).encode()).hexdigest()
        renamed = FunctionType(own.__code__, own.__globals__, closure=own.__closure__)
        renamed.__qualname__ = f"{own.__name__}_{digest[:8]}"
        return _linking.dispatcher_of(renamed, self._allocates)

    def _should_compile(self) -> bool:
        return self._has_proved_long or self._was_on_disk or bool(self._dispatcher.signatures)

    @cached_property
    def _was_on_disk(self) -> bool:
        return bool(_linking.is_on_disk(self._dispatcher))


def _as_numba_gives(result: Any) -> Any:
    """With Python's numbers in place of numpy's."""
    if isinstance(result, tuple):
        return getattr(result, "_make", tuple)(map(_as_numba_gives, result))
    return result.item() if isinstance(result, np.number | np.bool_) else result


@cache
def fingerprint(source: Path, root: Path = _ROOT) -> str:
    """A digest of a source file and of every module of the package that it imports from."""
    code = source.read_bytes()
    digest = sha256(code)
    for module in _IMPORT.findall(code):
        imported = root.joinpath(*module.decode().split(".")).with_suffix(".py")
        if imported.is_file():
            digest.update(fingerprint(imported, root).encode())
    return digest.hexdigest()[:8]


@contextmanager
def on_first_compilation(announce: Callable[[], None]) -> Iterator[None]:
    """Call `announce` once, if a kernel needed inside the block is not on disk yet."""
    announce_once = cache(announce)

    class Listener(event.Listener):  # type: ignore[misc]
        def on_start(self, _: object) -> None:
            announce_once()

        def on_end(self, _: object) -> None:
            pass

    with event.install_listener("numba:compile", Listener()):
        yield
