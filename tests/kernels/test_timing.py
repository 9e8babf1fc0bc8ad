from threading import Thread

import numba
import numpy as np
import pytest
from numba.core import event

from mass.kernels import timing
from mass.kernels.timing import Stopwatch


@pytest.fixture
def now(monkeypatch):
    """Clocks that move only when a test says so, and by 100 seconds at each compilation."""
    clocks = np.zeros(2)
    monkeypatch.setattr(timing, "_clocks", clocks.copy)

    class Slow(event.Listener):
        def on_start(self, _):
            clocks[:] += 100

        def on_end(self, _):
            pass

    with event.install_listener("numba:compile", Slow()):
        yield clocks


def compile_a_kernel_and_its_step():
    step = numba.njit(lambda x: x + 1)
    assert numba.njit(lambda x: 2 * step(x))(1) == 4


def test_compiling_is_left_out(now):
    with Stopwatch() as watch:
        now += (3, 2)
        compile_a_kernel_and_its_step()
        now += (4, 1)
    assert now.tolist() == [207, 203]
    assert watch.seconds.tolist() == [7, 3]


def test_another_threads_compiling_does_not_stop_it(now):
    other = Thread(target=compile_a_kernel_and_its_step)
    with Stopwatch() as watch:
        other.start()
        other.join()
    assert watch.seconds.tolist() == [200, 200]
