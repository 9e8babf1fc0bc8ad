"""Work in child processes, where a crash, a hang or a change of state harms nothing else.

A fork loses every thread but one, so a library that keeps threads, as JAX does, hangs in it. The
caller may have used such a library, and so its work is pickled and sent to a *worker*: on Linux a
child of multiprocessing's fork server, and elsewhere a new interpreter. A worker that still has
one thread forks for each isolated request. Any other answers one such request, and is replaced.
"""

import ctypes
import faulthandler
import gc
import marshal
import multiprocessing
import os
import pickle
import signal
import sys
import threading
import time
from collections.abc import Callable, Generator, Iterable, Iterator
from contextlib import closing, contextmanager, nullcontext, suppress
from functools import cached_property, lru_cache, partial
from io import BytesIO
from math import inf
from multiprocessing.connection import Connection, wait
from pathlib import Path
from types import CodeType, ModuleType
from typing import Any, Final, Generic, NamedTuple, TypeVar

import cloudpickle
import numpy as np

from mass.errors import MazeError
from mass.utils.fingerprints import PACKAGE, is_users_file

Item = TypeVar("Item")
Outcome = TypeVar("Outcome")
Contents = TypeVar("Contents")

CAN_FORK = sys.platform == "linux"
_THREADED_LIBRARIES: Final = ("jax", "tensorflow", "cupy")
_CACHED_FUNCTION: Final[Any] = type(lru_cache(int))
_POLL_SECONDS: Final = 0.05
_starting = threading.Lock()


class Died(NamedTuple):
    """In place of an outcome: the child ended without giving one."""

    cause: str  # what it did, as "exited with status 3"


class _Pickler(cloudpickle.Pickler):  # type: ignore[misc]
    """It does better than cloudpickle by two things that a script defines."""

    def reducer_override(self, thing: Any) -> Any:
        if isinstance(thing, CodeType):  # With the name of its file, for tracebacks.
            return marshal.loads, (marshal.dumps(thing),)
        if type(thing) is _CACHED_FUNCTION and thing.__module__ == "__main__":
            return _cached, (thing.__wrapped__, thing.cache_parameters())
        return super().reducer_override(thing)


def _cached(function: Callable[..., Any], parameters: dict[str, Any]) -> object:
    return lru_cache(**parameters)(function)


class _LoadError(MazeError):
    """A parcel was pickled, but cannot be unpickled."""


class Parcel(Generic[Contents]):
    """Something for another process. It is pickled once, and unpickled when it is first used."""

    def __init__(self, contents: Contents, name: str) -> None:
        self.contents = contents
        self.name = name  # for messages

    @cached_property
    def contents(self) -> Contents:
        try:
            contents: Contents = pickle.loads(self.pickled)
        except (Exception, SystemExit) as error:
            cause = f"{type(error).__name__}: {error}"
            raise _LoadError(f"another process cannot load {self.name}: {cause}") from None
        return contents

    @cached_property
    def pickled(self) -> bytes:
        try:
            _Pickler(stream := BytesIO()).dump(self.contents)
            return stream.getvalue()
        except MazeError:  # It is about a parcel inside this one.
            raise
        except Exception as error:
            raise MazeError(f"{self.name} cannot be sent to another process: {error}") from error

    @cached_property
    def needs_fork(self) -> bool:
        """Whether it cannot be sent, so that only a fork of this process can have it."""
        try:
            return not self.pickled
        except MazeError:
            if not can_fork():
                raise
            return True

    def __getstate__(self) -> dict[str, Any]:
        return {"name": self.name, "pickled": self.pickled}


class Request(NamedTuple, Generic[Item, Outcome]):
    """Requests with the same `prepare` can share a worker, and so whatever that imports."""

    prepare: Parcel[Callable[[Item], Callable[[], Outcome]]]  # gives the call to make for an item
    item: Item
    isolated: bool = True  # whether the call gets a process that makes no other
    seconds: float | None = None


def in_children(
    requests: Iterable[Request[Item, Outcome]], processes: int, preload: str
) -> Generator[tuple[Item, Outcome | Died], None, None]:
    """Each item with its outcome, as they finish. A MazeError in a child is raised here.

    `preload` names a module that the fork server is to import once for all workers.
    """
    waiting = iter(requests)
    children: list[_Child] = []

    def give_next(idle: _Child | None) -> None:
        request = next(waiting, None)
        if idle and request and idle.can_take(request):
            idle.ask(request)
            return
        if idle:
            children.remove(idle)
            idle.close()
        if request:
            method = "fork" if request.prepare.needs_fork else start_method(preload)
            children.append(_Child(request, method))

    try:
        for _ in range(processes):
            give_next(None)
        while children:
            child, outcome = _next_outcome(children)
            item = child.request.item
            give_next(child)
            yield item, outcome
    finally:
        for child in children:
            child.close()


def in_fork(call: Callable[[], Outcome]) -> Outcome | Died:
    """Make one call in a copy of this process."""
    request = Request(Parcel(lambda _: call, "the work"), None, isolated=False)
    with closing(_Child(request, "fork")) as child:
        outcome: Outcome | Died = _next_outcome([child])[1]
    return outcome


def can_fork() -> bool:
    """Whether `in_fork` can be used: on Linux, unless a library that would hang there is in use."""
    cuda = sys.modules.get("torch.cuda")
    may_hang = any(name in sys.modules for name in _THREADED_LIBRARIES)
    return CAN_FORK and not may_hang and not (cuda and cuda.is_initialized())


@contextmanager
def printing_to_stderr() -> Iterator[None]:
    """Keep whatever is printed inside the block, even from C, off standard output."""
    _flush()
    kept = os.dup(1)
    stream = sys.stdout
    try:
        os.dup2(2, 1)
        sys.stdout = sys.stderr
        yield
    finally:
        _flush()
        sys.stdout = stream
        os.dup2(kept, 1)
        os.close(kept)


# In the parent.


class _Child:
    """A process that answers one request at a time."""

    def __init__(self, request: Request[Any, Any], method: str) -> None:
        self._start(request, method)

    def _start(self, request: Request[Any, Any], method: str) -> None:
        self._is_fork = method == "fork"
        context: Any = multiprocessing.get_context(method)
        self.connection, far_end = context.Pipe()
        lifeline, self._lifeline = context.Pipe(duplex=False)
        if self._is_fork:
            target = partial(_as_fork, request.prepare, self._lifeline, _thread_count() > 1)
        else:
            target = partial(_as_worker, dict(os.environ), gc.get_threshold())
        self._process = context.Process(target=target, args=(far_end, lifeline))
        try:
            with _free_to_start(method), far_end, lifeline:
                self._process.start()
            self.ask(request)
        except BaseException:
            self._lifeline.close()  # which ends it, if it has begun
            raise

    def can_take(self, request: Request[Any, Any]) -> bool:
        return not self._is_spent and request.prepare is self.request.prepare

    def ask(self, request: Request[Any, Any]) -> None:
        self.request = request
        self._deadline = inf
        self._is_spent = False
        with suppress(OSError):  # It has died, as `outcomes` will find.
            self.connection.send((request.item, request.isolated))

    def outcomes(self, has_news: bool) -> Iterator[Any]:
        """Attend to it. This gives its outcome, if it has one by now."""
        try:
            if has_news:
                yield from self._receive()
            elif time.monotonic() > self._deadline:
                self._end()
                yield Died(f"was stopped at the time limit of {self.request.seconds:g} s")
            elif not self._process.is_alive() and not self.connection.poll():
                yield self._end()  # A process that it started is holding the pipe open.
        except (EOFError, OSError):
            yield self._end()

    def close(self) -> None:
        if self.connection.closed:
            return
        self._end()
        self._process.close()
        self.connection.close()
        self._lifeline.close()

    def _receive(self) -> Iterator[Any]:
        match self.connection.recv():
            case "send the work", None:
                self.connection.send(self.request.prepare)
            case "begun", is_last:
                self._is_spent = is_last
                self._deadline = time.monotonic() + (self.request.seconds or inf)
            case "refused", _LoadError() if can_fork() and not self._is_fork:
                self.request.prepare.needs_fork = True  # A fork has it without loading it.
                self.close()
                self._start(self.request, "fork")
            case "refused", error:
                raise error
            case "done", outcome:
                yield outcome

    def _end(self) -> Died:
        """End it and any process that it started, and say how it ended."""
        self._is_spent = True
        if sys.platform != "win32":
            with suppress(ProcessLookupError, PermissionError):
                os.killpg(self._process.pid, signal.SIGKILL)
        self._process.kill()
        self._process.join()
        status = self._process.exitcode
        if status >= 0:
            return Died(f"exited with status {status}")
        if -status == getattr(signal, "SIGKILL", None):
            return Died("was killed, perhaps for want of memory")
        return Died(f"crashed with signal {-status} ({signal.strsignal(-status)})")


def _next_outcome(children: list[_Child]) -> tuple[_Child, Any]:
    while True:
        ready = wait([child.connection for child in children], _POLL_SECONDS)
        for child in children:
            for outcome in child.outcomes(child.connection in ready):
                children.remove(child)  # To the back, so that a quick one starves no other.
                children.append(child)
                return child, outcome


def start_method(preload: str) -> str:
    """multiprocessing's way of making workers. This starts the fork server, if there can be one."""
    if not CAN_FORK:
        return "spawn"
    from multiprocessing import forkserver, resource_tracker

    forkserver.set_forkserver_preload([preload])
    with _free_to_start("forkserver"), suppress(OSError):  # as when its socket's path is too long
        resource_tracker.ensure_running()
        # Ctrl-C would end it with a traceback, if it came while it was importing.
        mask = signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGINT])
        try:
            forkserver.ensure_running()
        finally:
            signal.pthread_sigmask(signal.SIG_SETMASK, mask)
        return "forkserver"
    return "spawn"


@contextmanager
def _free_to_start(method: str) -> Iterator[None]:
    """Lift what multiprocessing asks of the calling program, and leave that program as it was."""
    this = multiprocessing.current_process()
    is_daemon = this.daemon
    with nullcontext() if method == "fork" else _hiding_the_program():
        this.daemon = False  # as a dask worker is, and a daemon may have no children
        try:
            yield
        finally:
            this.daemon = is_daemon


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


# In the child.


def _as_worker(
    environment: dict[str, str],
    gc_threshold: tuple[int, int, int],
    connection: Connection,
    lifeline: Connection,
) -> None:
    os.environ.clear()  # The server's is as the parent's was when it began.
    os.environ.update(environment)
    gc.set_threshold(*gc_threshold)
    _inherited = _detach(lifeline)
    _serve(connection, None)


def _as_fork(
    prepare: Parcel[Any],
    parents_end: Connection,
    had_threads: bool,
    connection: Connection,
    lifeline: Connection,
) -> None:
    parents_end.close()
    _inherited = _detach(lifeline)
    if had_threads:  # If they were OpenMP's, it would wait for them for ever in this thread.
        thread = threading.Thread(target=_serve, args=(connection, prepare))
        thread.start()
        thread.join()
    else:
        _serve(connection, prepare)


def _serve(connection: Connection, prepare: Parcel[Any] | None) -> None:
    """Answer requests until the parent ends this process."""
    try:
        while True:
            item, isolated = connection.recv()
            if prepare is None:  # It is sent only now, so that the parent never waits for a start.
                connection.send(("send the work", None))
                prepare = connection.recv()
            try:
                call = prepare.contents(item)
                forks = isolated and _has_one_thread()
                connection.send(("begun", isolated and not forks))
                answer = "done", in_fork(call) if forks else call()
            except MazeError as error:
                answer = "refused", error
            _flush()
            connection.send(answer)
    except BaseException as error:
        if not isinstance(error, EOFError | ConnectionError):
            sys.excepthook(type(error), error, error.__traceback__)
    finally:
        os._exit(1)


def _detach(lifeline: Connection) -> object:
    """Leave Ctrl-C and standard input and output to the parent, and do not outlive it.

    It gives the old streams. Keep them, since freeing them would write the parent's output again.
    """
    signal.set_wakeup_fd(-1)
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    signal.signal(signal.SIGTERM, signal.SIG_DFL)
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


def _has_one_thread() -> bool:
    """Whether a fork would lose nothing. OpenBLAS starts its threads again when it needs them."""
    if not CAN_FORK or threading.active_count() > 1:
        return False
    if _thread_count() > 1:
        from threadpoolctl import ThreadpoolController

        for library in ThreadpoolController().select(internal_api="openblas").lib_controllers:
            with suppress(AttributeError):
                library.dynlib.blas_thread_shutdown_()
    return _thread_count() == 1


def _thread_count() -> int:
    """With those that libraries have started, which Python does not know of."""
    return len(list(Path("/proc/self/task").glob("*")))


def _flush() -> None:
    with suppress(OSError, ValueError, AttributeError):
        sys.stdout.flush()
    if sys.platform == "linux":
        libc = ctypes.CDLL(None)
        libc.fflush(ctypes.c_void_p.in_dll(libc, "stdout"))
