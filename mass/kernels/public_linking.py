"""What `linking.py` does, on numba's public interface alone.

The results are the same, but kernels take longer to compile, to load and to run.
"""

from collections.abc import Callable
from typing import Any

import numba
from numba.extending import overload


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
