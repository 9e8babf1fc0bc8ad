"""Running kernels as plain Python, where compiling them would take longer than the job.

A kernel that is not on disk yet is interpreted if the job is small. It is compiled once one call
proves long, or the process has spent its allowance on many. The results are the same either way.
"""

from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from functools import wraps
from math import inf
from time import thread_time
from typing import Any, Final, TypeVar, cast

Function = TypeVar("Function", bound=Callable[..., Any])

ALLOWANCE: Final = 0.7  # seconds, for a process
LONGEST_CALL: Final = 0.15  # seconds
LARGEST: Final = 10_000  # the size of a small job

_can_restart = ContextVar("can_restart", default=False)
_deadline = ContextVar("deadline", default=inf)
_spent = 0.0  # Like the kernels that have been loaded, it belongs to the process.


class TooLongError(Exception):
    """An interpreted call has been given up."""


def interpreted_if_small(function: Function) -> Function:
    """Let a function's kernels be interpreted, if the `size` of its first argument is small.

    The function must have no side effects, since it starts again if a call is given up.
    """

    @wraps(function)
    def call(job: Any, *arguments: Any, **keywords: Any) -> Any:
        token = _can_restart.set(job.size <= LARGEST)
        try:
            while True:
                with suppress(TooLongError):
                    return function(job, *arguments, **keywords)
        finally:
            _can_restart.reset(token)

    return cast(Function, call)


def is_allowed() -> bool:
    return _can_restart.get() and _spent < ALLOWANCE


@contextmanager
def spending_allowance() -> Iterator[None]:
    global _spent
    began = thread_time()
    token = _deadline.set(began + LONGEST_CALL)
    try:
        yield
    finally:
        _deadline.reset(token)
        _spent += thread_time() - began


def check_deadline() -> None:
    """For the loops of a search, which can be long on a small maze. Compiled, it does nothing."""
    if thread_time() > _deadline.get():
        raise TooLongError
