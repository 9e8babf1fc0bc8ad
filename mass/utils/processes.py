"""Work in child processes, where a crash, a hang or a change of state harms nothing else.

On Linux a child is a fork, which starts in milliseconds with the kernels already loaded. Elsewhere
it is a new interpreter.
"""

import ctypes
import faulthandler
import os
import pickle
import signal
import subprocess
import sys
import threading
import time
import warnings
from collections.abc import Callable, Generator, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from queue import Queue
from typing import IO, Any, Final, Generic, NamedTuple, TypeVar

import cloudpickle
import numpy as np

from mass.errors import MazeError
from mass.utils.interrupts import if_interrupted

Item = TypeVar("Item")
Outcome = TypeVar("Outcome")

CAN_FORK = sys.platform == "linux"
_PR_SET_PDEATHSIG: Final = 1
_SERVE: Final = (
    "import sys; sys.path[:] = sys.argv[1:]; import mass.utils.processes as p; p._main()"
)
_starting = threading.Lock()  # so that no child inherits the far end of another's pipe


class Died(NamedTuple):
    """In place of an outcome: the child ended without giving one."""

    cause: str  # what it did, as "exited with status 3"


class Request(NamedTuple, Generic[Item]):
    item: Item
    isolated: bool = True  # whether it gets a process that serves nothing else
    seconds: float | None = None


def in_child(work: Callable[[], Outcome], seconds: float | None = None) -> Outcome | Died:
    """Make one call in a process of its own."""
    [(_, outcome)] = in_children(lambda _: work(), [Request(None, True, seconds)], 1)
    return outcome


def in_children(
    work: Callable[[Item], Outcome], requests: Iterable[Request[Item]], processes: int
) -> Generator[tuple[Item, Outcome | Died], None, None]:
    """Each item with its outcome, as they finish. A MazeError in a child is raised here."""
    waiting, taking, stopped = iter(requests), threading.Lock(), threading.Event()
    children, finished = set[_Child](), Queue[Any]()

    def supervise() -> None:
        # A fork is made from this new thread, since one that has used OpenMP would hang in it.
        child: _Child | None = None
        try:
            while not stopped.is_set():
                with taking:
                    request = next(waiting, None)
                if request is None:
                    break
                if child and (request.isolated or child.is_spent):
                    children.discard(child)
                    child.close()
                    child = None
                child = child or _Child(work)
                children.add(child)
                if not stopped.is_set():
                    finished.put((request.item, child.call(request)))
        finally:
            if child:
                child.close()

    def stop() -> None:
        stopped.set()
        for child in list(children):
            child.kill()

    with ThreadPoolExecutor(processes) as threads, if_interrupted(stop):
        try:
            for _ in range(processes):
                threads.submit(supervise).add_done_callback(finished.put)
            while processes:
                if isinstance(message := finished.get(), tuple):
                    yield message
                else:
                    message.result()
                    processes -= 1
        finally:
            stop()


def packed(thing: object, name: str) -> bytes:
    """Pickled for another process. The name is for the message if it cannot be."""
    try:
        return bytes(cloudpickle.dumps(thing))
    except Exception as error:
        raise MazeError(f"{name} cannot be sent to another process: {error}") from error


@contextmanager
def printing_to_stderr() -> Iterator[None]:
    """Keep whatever is printed inside the block, even from C, off standard output."""
    _flush()
    kept, stream = os.dup(1), sys.stdout
    try:
        os.dup2(2, 1)
        sys.stdout = sys.stderr
        yield
    finally:
        _flush()
        sys.stdout = stream
        os.dup2(kept, 1)
        os.close(kept)


class _Child:
    """A process that answers requests, used by one thread. Any thread may kill it."""

    def __init__(self, work: Callable[[Any], Any]) -> None:
        self.is_spent, self._timed_out = False, False
        self._status: int | None = None
        self._spawned: subprocess.Popen[bytes] | None = None
        self._requests: Any
        self._answers: Any
        if not CAN_FORK:
            self._spawn(work)
            return
        with _starting, warnings.catch_warnings(action="ignore", category=DeprecationWarning):
            (asked, asking), (answered, answering), parent = os.pipe(), os.pipe(), os.getpid()
            self._pid = os.fork()
            for end in (asked, answering) if self._pid else (asking, answered):
                os.close(end)
        if not self._pid:
            _serve(lambda: work, os.fdopen(asked, "rb"), os.fdopen(answering, "wb"), parent)
        self._requests, self._answers = os.fdopen(asking, "wb"), os.fdopen(answered, "rb")

    def _spawn(self, work: Callable[[Any], Any]) -> None:
        sent = packed(work, "the work")
        command = [sys.executable, "-c", _SERVE, *sys.path]
        self._spawned = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE)
        self._pid = self._spawned.pid
        self._requests, self._answers = self._spawned.stdin, self._spawned.stdout
        self._requests.write(sent)

    def call(self, request: Request[Any]) -> Any:
        self.is_spent, timer = request.isolated, None
        try:
            pickle.dump(request.item, self._requests)
            self._requests.flush()
            if request.seconds is not None:
                self._answers.peek(1)  # The clock starts once the child has.
                timer = threading.Timer(request.seconds, self._time_out)
                timer.start()
            self._answers.read(1)
            outcome = pickle.load(self._answers)
        except (EOFError, OSError, pickle.UnpicklingError):
            self.is_spent = True
            return Died(self._cause(request.seconds))
        finally:
            if timer:
                timer.cancel()
        if isinstance(outcome, MazeError):
            raise outcome
        return outcome

    def kill(self) -> None:
        """End it, and any process that it started."""
        if self._status is None and self._spawned:
            self._spawned.kill()
        elif self._status is None:
            for send in (os.killpg, os.kill):
                with suppress(ProcessLookupError):
                    send(self._pid, signal.SIGKILL)

    def close(self) -> None:
        self._end()
        for stream in (self._requests, self._answers):
            with suppress(OSError):
                stream.close()

    def _end(self) -> int:
        self.kill()
        if self._status is None:
            self._status = self._wait()
        return self._status

    def _wait(self) -> int:
        if self._spawned:
            return self._spawned.wait()
        return os.waitstatus_to_exitcode(os.waitpid(self._pid, 0)[1])

    def _time_out(self) -> None:
        self._timed_out = True
        self.kill()

    def _cause(self, seconds: float | None) -> str:
        status = self._end()
        if self._timed_out:
            return f"was stopped at the time limit of {seconds:g} s"
        if status >= 0:
            return f"exited with status {status}"
        if -status == signal.SIGKILL:
            return "was killed, perhaps for want of memory"
        return f"crashed with signal {-status} ({signal.strsignal(-status)})"


def _main() -> None:
    requests, answers = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    _serve(lambda: pickle.load(requests), requests, answers, os.getppid())


def _serve(load: Callable[[], Any], requests: IO[bytes], answers: IO[bytes], parent: int) -> None:
    """Answer requests, and exit. A fork must not return, or it would unwind its parent's work."""
    try:
        _inherited = sys.stdout, sys.stderr  # Freeing them would flush the parent's output again.
        _detach(parent)
        work = load()
        while True:
            item = pickle.load(requests)
            answers.write(b"!")
            answers.flush()
            try:
                outcome = work(item)
            except MazeError as error:
                outcome = error
            _flush()
            pickle.dump(outcome, answers)
            answers.flush()
    except EOFError:
        pass
    except BaseException as error:
        sys.excepthook(type(error), error, error.__traceback__)
    finally:
        os._exit(1)


def _detach(parent: int) -> None:
    """Leave Ctrl-C, standard input and standard output to the parent, and do not outlive it."""

    def watch() -> None:
        while os.getppid() == parent:
            time.sleep(0.2)
        os._exit(1)

    signal.set_wakeup_fd(-1)
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    signal.signal(signal.SIGTERM, signal.SIG_DFL)
    faulthandler.disable()
    if sys.platform == "linux":
        os.setpgid(0, 0)
        ctypes.CDLL(None).prctl(_PR_SET_PDEATHSIG, signal.SIGKILL)
        if os.getppid() != parent:
            os._exit(1)
    elif os.name == "posix":
        threading.Thread(target=watch, daemon=True).start()
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)
    # New streams, since another thread may have held the old ones' locks at the fork.
    sys.stdout = sys.stderr = os.fdopen(2, "w", 1, "utf-8", "backslashreplace", closefd=False)
    np.random.seed()  # noqa: NPY002 - or every fork would draw the same numbers from it


def _flush() -> None:
    with suppress(OSError, ValueError, AttributeError):
        sys.stdout.flush()
    if sys.platform == "linux":
        libc = ctypes.CDLL(None)
        libc.fflush(ctypes.c_void_p.in_dll(libc, "stdout"))
