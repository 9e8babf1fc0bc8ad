"""Progress bars, which are shown only if standard error is a terminal."""

import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from typing import TypeVar

from mass.utils.interrupts import if_interrupted

Item = TypeVar("Item")


@contextmanager
def progress(doing: str, total: float) -> Iterator[Callable[[float], object]]:
    """Gives a function that takes how much is done. There is no bar inside another."""
    if not sys.stderr.isatty() or hasattr(sys.stderr, "rich_proxied_file"):
        yield lambda done: None
        return
    from rich.console import Console
    from rich.progress import Progress

    console = Console(stderr=True, markup=False, highlight=False)
    with if_interrupted(console.show_cursor), Progress(console=console, transient=True) as bar:
        task = bar.add_task(doing, total=total)
        yield lambda done: bar.update(task, completed=done)


def with_progress(items: Iterable[Item], total: int, doing: str) -> Iterator[Item]:
    """Yield the items, with a bar."""
    with progress(doing, total) as show:
        for done, item in enumerate(items, 1):
            yield item
            show(done)
