"""Whether a process can safely be forked, how a child is started, and how it is cut loose."""

import faulthandler
import multiprocessing
import os
import signal
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from multiprocessing.connection import Connection, wait
from pathlib import Path
from types import ModuleType
from typing import Final

import numpy as np

from mass.utils.fingerprints import PACKAGE, is_users_file

CAN_FORK = sys.platform == "linux"
_THREADED_LIBRARIES: Final = ("jax", "tensorflow", "cupy")
_PRELOAD: Final = "mass.experiments.preload"  # what the fork server imports for all its workers
_starting = threading.Lock()


def can_fork() -> bool:
    """Whether a fork could carry on the work: on Linux, unless a library would hang in it."""
    cuda = sys.modules.get("torch.cuda")
    may_hang = any(name in sys.modules for name in _THREADED_LIBRARIES)
    return CAN_FORK and not may_hang and not (cuda and cuda.is_initialized())


def has_one_thread() -> bool:
    """Whether a fork would lose nothing. OpenBLAS starts its threads again when it needs them."""
    if not CAN_FORK or threading.active_count() > 1:
        return False
    if thread_count() > 1:
        from threadpoolctl import ThreadpoolController

        for library in ThreadpoolController().select(internal_api="openblas").lib_controllers:
            with suppress(AttributeError):
                library.dynlib.blas_thread_shutdown_()
    return thread_count() == 1


def thread_count() -> int:
    """With those that libraries have started, which Python does not know of."""
    return len(list(Path("/proc/self/task").glob("*")))


def start_method() -> str:
    """multiprocessing's way of making workers. This starts the fork server, if there can be one."""
    if not CAN_FORK:
        return "spawn"
    from multiprocessing import forkserver, resource_tracker

    forkserver.set_forkserver_preload([_PRELOAD])
    with free_to_start("forkserver"), suppress(OSError):  # as when its socket's path is too long
        resource_tracker.ensure_running()
        with _blocking_ctrl_c():
            forkserver.ensure_running()
        return "forkserver"
    return "spawn"


@contextmanager
def free_to_start(method: str) -> Iterator[None]:
    """Lift what multiprocessing asks of the calling program, and leave that program as it was."""
    this = multiprocessing.current_process()
    is_daemon = this.daemon
    with _blocking_ctrl_c() if method == "fork" else _hiding_the_program():
        this.daemon = False  # as a dask worker is, and a daemon may have no children
        try:
            yield
        finally:
            this.daemon = is_daemon


@contextmanager
def _blocking_ctrl_c() -> Iterator[None]:
    """It would end a child with a traceback, if it came before the child was ready to ignore it."""
    mask = signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGINT])
    try:
        yield
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, mask)


@contextmanager
def _hiding_the_program() -> Iterator[None]:
    """So that a new interpreter does not run the user's script again, and finds this MASS, but no
    file of the user's that has the name of a library.
    """
    folders = [Path(entry).resolve() for entry in sys.path]
    path = [str(p) for p in folders if p == PACKAGE.parent or not is_users_file(str(p))]
    variables = {"PYTHONSAFEPATH": "1", "PYTHONPATH": os.pathsep.join(path)}
    with _starting:
        kept = {name: os.environ[name] for name in variables if name in os.environ}
        main = sys.modules["__main__"]
        method = multiprocessing.get_start_method(allow_none=True)
        try:
            os.environ.update(variables)
            sys.modules["__main__"] = ModuleType("__main__")
            yield
        finally:
            sys.modules["__main__"] = main
            multiprocessing.set_start_method(method, force=True)
            for name in variables:
                os.environ.pop(name, None)
            os.environ.update(kept)


def detach(lifeline: Connection) -> object:
    """Leave Ctrl-C and standard input and output to the parent, and do not outlive it.

    It gives the old streams. Keep them, since freeing them would write the parent's output again.
    """
    signal.set_wakeup_fd(-1)
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    signal.signal(signal.SIGTERM, signal.SIG_DFL)
    if CAN_FORK:
        signal.pthread_sigmask(signal.SIG_UNBLOCK, [signal.SIGINT])
    faulthandler.disable()
    _die_with(lifeline)
    multiprocessing.set_start_method(None, force=True)  # The work may choose its own.
    np.random.seed()  # noqa: NPY002 - or every fork would draw the same numbers from it
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)
    streams = sys.stdout, sys.stderr
    sys.stdout = sys.stderr = os.fdopen(2, "w", 1, "utf-8", "backslashreplace", closefd=False)
    return streams


def _die_with(lifeline: Connection) -> None:
    """End when the parent's end of this pipe closes, as it does however the parent ends."""

    def watch() -> None:
        wait([lifeline])
        os._exit(1)

    if sys.platform != "win32":
        os.setpgid(0, 0)
    if sys.platform == "linux":  # The kernel can kill the whole group, with no thread to watch.
        import fcntl

        fcntl.fcntl(lifeline, fcntl.F_SETOWN, -os.getpid())
        fcntl.fcntl(lifeline, fcntl.F_SETSIG, signal.SIGKILL)
        fcntl.fcntl(lifeline, fcntl.F_SETFL, os.O_ASYNC)
        if lifeline.poll():
            os._exit(1)
    else:
        threading.Thread(target=watch, daemon=True).start()
