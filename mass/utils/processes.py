"""Work in child processes, where a crash, a hang or a change of state harms nothing else.

A fork loses every thread but one, so a library that keeps threads, as JAX does, hangs in it. Work
is therefore pickled and sent to a *worker*: on Linux a child of multiprocessing's fork server, and
elsewhere a new interpreter. The caller itself is forked only for work that cannot be sent, or that
allows it while the caller has one thread.

A worker that still has one thread forks for each isolated request. Any other answers one such
request, and is replaced.
"""

import ctypes
import gc
import multiprocessing
import os
import signal
import sys
import threading
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import closing, contextmanager, suppress
from functools import partial
from itertools import islice
from math import inf
from multiprocessing.connection import Connection, wait
from typing import Any, Final, NamedTuple, Self, TypeVar

from mass.errors import MazeError
from mass.utils import forking
from mass.utils.interrupts import without_watchdog
from mass.utils.parcels import LoadError, Parcel

Outcome = TypeVar("Outcome")
Prepare = Callable[[Any], Callable[[], Any]]  # gives the call to make for an item

_POLL_SECONDS: Final = 0.05


class Died(NamedTuple):
    """In place of an outcome: the child ended without giving one."""

    cause: str  # what it did, as "exited with status 3"


class Request(NamedTuple):
    """Requests with the same `prepare` can share a worker, and so whatever that imports."""

    prepare: Parcel[Prepare]
    item: Any = None
    seconds: float | None = None
    isolated: bool = False  # whether the call gets a process that makes no other
    may_fork: bool = False  # whether a copy of the caller, with all its state, will do as a worker

    @classmethod
    def to_call(cls, call: Callable[[], Any], name: str, **how: Any) -> Self:
        """A request for one call that needs nothing prepared. The name is for messages."""
        return cls(Parcel(lambda _: call, name), **how)


class Children:
    """Up to so many processes at once. Unless they are `kept`, each ends when its work runs out."""

    def __init__(self, processes: int, *, kept: bool = True) -> None:
        self._processes = processes
        self._are_kept = kept
        self._busy: list[_Child] = []
        self._idle: list[_Child] = []

    def outcomes(self, requests: Iterable[Request]) -> Iterator[tuple[Any, Any]]:
        """Each item with its outcome or `Died`, as they finish. A child's MazeError is raised here.

        The children start in this call, and so before any thread that the caller may start.
        """
        waiting = iter(requests)
        for request in islice(waiting, self._processes):
            self._assign(request)
        return self._finishing(waiting)

    def close(self) -> None:
        for child in (*self._busy, *self._idle):
            child.close()

    def _finishing(self, waiting: Iterator[Request]) -> Iterator[tuple[Any, Any]]:
        while self._busy:
            child, outcome = _next_outcome(self._busy)
            item = child.request.item
            self._busy.remove(child)
            self._idle.append(child)
            if request := next(waiting, None):
                self._assign(request)
            elif not self._are_kept:
                self._idle.pop().close()
            yield item, outcome

    def _assign(self, request: Request) -> None:
        while self._idle and not self._idle[-1].can_take(request):
            self._idle.pop().close()
        if self._idle:
            self._busy.append(self._idle.pop())
            self._busy[-1].ask(request)
        else:
            self._busy.append(_Child(request))


@contextmanager
def in_children(requests: Iterable[Request], processes: int) -> Iterator[Iterator[tuple[Any, Any]]]:
    """The `Children.outcomes` of one list of requests."""
    with closing(Children(processes, kept=False)) as children:
        yield children.outcomes(requests)


def in_child(request: Request, *, fork: bool = False) -> Any:
    """The outcome of one request, or `Died`."""
    with closing(_Child(request, fork)) as child:
        return _next_outcome([child])[1]


def in_fork(call: Callable[[], Outcome]) -> Outcome | Died:
    """Make one call in a copy of this process."""
    outcome: Outcome | Died = in_child(Request.to_call(call, "the work"), fork=True)
    return outcome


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

    def __init__(self, request: Request, fork: bool = False) -> None:
        with without_watchdog():
            is_safe = request.may_fork and forking.can_fork() and forking.has_one_thread()
            self._is_fork = fork or is_safe or request.prepare.needs_fork
            self._start(request)

    def _start(self, request: Request) -> None:
        method = "fork" if self._is_fork else forking.start_method()
        context: Any = multiprocessing.get_context(method)
        self.connection, far_end = context.Pipe()
        lifeline, self._lifeline = context.Pipe(duplex=False)
        if self._is_fork:
            target = partial(_as_fork, request.prepare, self._lifeline, forking.thread_count() > 1)
        else:
            target = partial(_as_worker, dict(os.environ), gc.get_threshold())
        self._process = context.Process(target=target, args=(far_end, lifeline))
        try:
            with forking.free_to_start(method), far_end, lifeline:
                self._process.start()
            self.ask(request)
        except BaseException:
            self._lifeline.close()  # which ends it, if it has begun
            raise

    def can_take(self, request: Request) -> bool:
        return not self._is_spent and request.prepare is self.request.prepare

    def ask(self, request: Request) -> None:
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
            case "refused", LoadError() if forking.can_fork() and not self._is_fork:
                self.request.prepare.needs_fork = True  # A fork has it without loading it.
                self.close()
                self._is_fork = True
                self._start(self.request)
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
    _inherited = forking.detach(lifeline)
    _serve(connection, None)


def _as_fork(
    prepare: Parcel[Any],
    parents_end: Connection,
    had_threads: bool,
    connection: Connection,
    lifeline: Connection,
) -> None:
    parents_end.close()
    _inherited = forking.detach(lifeline)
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
                forks = isolated and forking.has_one_thread()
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


def _flush() -> None:
    with suppress(OSError, ValueError, AttributeError):
        sys.stdout.flush()
    if sys.platform == "linux":
        libc = ctypes.CDLL(None)
        libc.fflush(ctypes.c_void_p.in_dll(libc, "stdout"))
