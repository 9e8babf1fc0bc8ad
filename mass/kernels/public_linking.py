"""What `linking.py` does, on numba's public interface alone.

The results are the same, but kernels take longer to compile, to load and to run.
"""

from collections.abc import Callable
from typing import Any

import numba
from numba.extending import lower_builtin, overload, type_callable


def dispatcher_of(function: Callable[..., Any], allocates: bool) -> Any:
    """A kernel that compiles when it is first called. Here every kernel is able to allocate."""
    try:
        return numba.njit(function, nogil=True, error_model="numpy", cache=True)
    except RuntimeError:  # Nowhere to write: compile in each process instead.
        return numba.njit(function, nogil=True, error_model="numpy")


def is_on_disk(dispatcher: Any) -> bool:
    """numba has no public way to ask. A small job is then interpreted, and a large one loaded."""
    return False


def make_callable(name: Callable[..., Any], function: Callable[..., Any], allocates: bool) -> None:
    """Where compiled code calls `name`, let it run `function`."""
    overload(name, strict=False, jit_options={"error_model": "numpy"})(lambda *_: function)


def make_by_reference(identity: Callable[..., Any]) -> None:
    """Tuples go by value here. It is no `overload`, which cannot return one that holds a record."""

    def same_value(context: Any, builder: Any, called: Any, arguments: Any) -> Any:
        context.nrt.incref(builder, called.return_type, arguments[0])
        return arguments[0]

    type_callable(identity)(lambda _: lambda arrays: arrays)
    lower_builtin(identity, numba.types.Any)(same_value)
