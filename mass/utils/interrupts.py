"""Handling Ctrl-C: it is held back during a kernel, where it would crash numba."""

import os
import signal
import socket
import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from types import FrameType
from typing import Any, Final

_INTERRUPTED: Final = 130  # the exit status
_SECONDS_TO_UNWIND: Final = 0.5
_STOP: Final = 0  # the number of no signal


class _Guard:
    """A signal handler that holds Ctrl-C back while a call is under way."""

    def __init__(self, handler: Any) -> None:
        self.handler = handler
        self.in_call = False
        self.held = False

    def __call__(self, number: int, frame: FrameType | None) -> None:
        self.held = self.in_call
        if not self.in_call:
            self.handler(number, frame)


# A process has one handler for a signal, so these belong to the process too.
_thread = threading.local()
_last_actions: list[Callable[[], object]] = []
_watchdogs: list["_Watchdog"] = []  # the one that is running, if any


@contextmanager
def guarding() -> Iterator[None]:
    """Install the signal handler that `uninterrupted` needs, once for all calls in the block."""
    if hasattr(_thread, "guard"):
        yield
        return
    guard = _Guard(signal.getsignal(signal.SIGINT))
    needed = callable(guard.handler) and threading.current_thread() is threading.main_thread()
    try:
        _thread.guard = guard
        if needed:
            signal.signal(signal.SIGINT, guard)
        yield
    finally:
        del _thread.guard
        if needed:
            signal.signal(signal.SIGINT, guard.handler)


def uninterrupted(function: Callable[..., Any], arguments: tuple[Any, ...]) -> Any:
    """Make a call, and only then act on any Ctrl-C.

    numba runs Python code to hand over a kernel's result, and crashes if that code is interrupted.
    """
    guard = getattr(_thread, "guard", None)
    if guard is None:
        if threading.current_thread() is not threading.main_thread():  # Signals never come here.
            return function(*arguments)
        with guarding():
            return uninterrupted(function, arguments)
    guard.in_call = True
    try:
        return function(*arguments)
    finally:
        guard.in_call = False
        if guard.held:
            guard(signal.SIGINT, None)


@contextmanager
def if_interrupted(action: Callable[[], object]) -> Iterator[None]:
    """Do something if Ctrl-C ends the block, even if the process has to exit from inside it."""
    _last_actions.append(action)
    interrupted = False
    try:
        yield
    except KeyboardInterrupt:
        interrupted = True
        raise
    finally:
        with suppress(ValueError):  # It has been done by the thread that is ending the process.
            _last_actions.remove(action)
            if interrupted:
                action()


@contextmanager
def exiting_on_interrupt() -> Iterator[None]:
    """For a command: Ctrl-C or SIGTERM ends the process within a second, with status 130.

    Python unwinds as usual if it can. If it is held up, in a kernel or in the compiler, a thread
    does what `if_interrupted` was given, and exits.
    """
    received: list[int] = []

    def interrupt(number: int, _: FrameType | None) -> None:
        received.append(number)
        if len(received) == 1:  # A second one would break into the tidying up.
            raise KeyboardInterrupt

    _Watchdog().start()
    if signal.getsignal(signal.SIGINT) != signal.SIG_IGN:
        signal.signal(signal.SIGINT, interrupt)
    try:
        with guarding():
            _thread.guard.handler = interrupt
            signal.signal(signal.SIGTERM, _thread.guard)
            yield
    except BaseException:
        if not received:
            raise
    if received:  # Whatever error it was turned into on the way, or if it was swallowed.
        sys.exit(_INTERRUPTED)


@contextmanager
def without_watchdog() -> Iterator[None]:
    """Do without that thread for a moment, so that a fork has none to lose."""
    if not _watchdogs:
        yield
        return
    watchdog = _watchdogs.pop()
    try:
        watchdog.stop()
        yield
    finally:
        watchdog.start()


class _Watchdog:
    """The thread that ends a command which is held up. Python sends it each signal's number."""

    def __init__(self) -> None:
        self._listener, self._bell = socket.socketpair()
        self._bell.setblocking(False)
        signal.set_wakeup_fd(self._bell.fileno(), warn_on_full_buffer=False)

    def start(self) -> None:
        self._thread = threading.Thread(target=self._watch, daemon=True)
        self._thread.start()
        _watchdogs.append(self)

    def stop(self) -> None:
        self._bell.send(bytes([_STOP]))
        self._thread.join()
        while Path(f"/proc/self/task/{self._thread.native_id}").exists():  # It lingers in Linux.
            time.sleep(0)

    def _watch(self) -> None:
        while (number := self._listener.recv(1)[0]) not in (signal.SIGINT, signal.SIGTERM):
            if number == _STOP:
                return
        time.sleep(_SECONDS_TO_UNWIND)
        try:
            while _last_actions:
                _last_actions.pop()()
            sys.__stdout__.flush()  # type: ignore[union-attr]
        finally:
            os._exit(_INTERRUPTED)
