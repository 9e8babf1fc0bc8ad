"""Timing code without the wait for the kernels that it is the first to call."""

import time
from threading import get_ident
from typing import Final, Self

import numpy as np
from numba.core import event

from mass.kernels.arrays import Reals

_COMPILING: Final = "numba:compiler_lock"  # held to compile a kernel, and to load one from disk


class Stopwatch(event.Listener):  # type: ignore[misc]
    """Times a `with` block, and stands still while its thread compiles or loads a kernel."""

    def __enter__(self) -> Self:
        self._thread = get_ident()
        self._depth = 0
        event.register(_COMPILING, self)
        self.seconds = -_clocks()  # by the clock, and of CPU
        return self

    def __exit__(self, *_: object) -> None:
        self.seconds += _clocks()
        event.unregister(_COMPILING, self)

    def on_start(self, _: object) -> None:
        if get_ident() == self._thread:
            self._depth += 1  # Compiling a kernel compiles its steps.
            if self._depth == 1:
                self.seconds += _clocks()

    def on_end(self, _: object) -> None:
        if get_ident() == self._thread:
            self._depth -= 1
            if self._depth == 0:
                self.seconds -= _clocks()


def _clocks() -> Reals:
    return np.array([time.perf_counter(), time.process_time()])
