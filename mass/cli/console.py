"""Talking to the person at the terminal."""

import sys
from collections.abc import Callable, Iterable
from contextlib import AbstractContextManager, nullcontext
from pathlib import Path
from typing import TYPE_CHECKING

from mass.utils.escaping import printable
from mass.utils.interrupts import if_interrupted

if TYPE_CHECKING:
    from rich.console import RenderableType

    from mass.maze.maze import Maze


def show(view: Callable[[int], "RenderableType"]) -> None:
    """Print a view that is made to the terminal's width, without the padding that rich adds."""
    from rich.console import Console

    console = Console(highlight=False)
    with console.capture() as captured:
        console.print(view(console.width))
    sys.stdout.write("".join(line.rstrip() + "\n" for line in captured.get().splitlines()))


def complain(message: str) -> None:
    print(f"mass: {printable(message)}", file=sys.stderr, flush=True)


def note(label: str, notes: Iterable[str]) -> None:
    for text in notes:
        complain(f"{label}: note: {text}")


def say_how_read(label: str, maze: "Maze") -> None:
    from mass.show.wording.phrases import reading

    complain(f"{label}: read as {reading(maze)}")
    note(label, maze.notes)


def announcing_compilation(*, needed: bool = True) -> AbstractContextManager[None]:
    if not needed:
        return nullcontext()
    from mass.kernels.compiling import on_first_compilation

    return on_first_compilation(
        lambda: complain("compiling for this machine, which takes some seconds the first time")
    )


def saying_how_to_resume(folder: Path | None, force: bool) -> AbstractContextManager[None]:
    """If Ctrl-C ends the block, say so, and say how to resume from the folder if there is one."""
    command = "this command without --force" if force else "this command"
    kept = f"; {folder} keeps the runs, and {command} resumes" if folder else ""
    return if_interrupted(lambda: complain(f"stopped{kept}"))
