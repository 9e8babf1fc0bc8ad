"""Working through many mazes, where a bad one is reported and the rest still run."""

from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any, TypeVar

import typer

from mass.cli.console import complain, note, with_progress
from mass.errors import MazeError, blaming
from mass.maze.maze import Maze
from mass.maze.read.options import ReadOptions
from mass.maze.sources import label, maze_files
from mass.maze.sources import load as load_maze
from mass.problem.sources import POMDP_SUFFIXES, Subject, load
from mass.show.wording.phrases import reading
from mass.utils.parallel import in_order

Outcome = TypeVar("Outcome")


class Batch:
    """The mazes that a command's arguments name, and perhaps POMDPs, with folders opened."""

    def __init__(
        self, arguments: Sequence[str], options: ReadOptions, takes_pomdps: bool = False
    ) -> None:
        self._options, self._takes_pomdps = options, takes_pomdps
        self.refusals: dict[str, str] = {}  # why, by source
        self._read_as: dict[str, list[str]] = {}
        self.sources = [source for argument in arguments for source in self._expand(argument)]

    def map(self, work: Callable[[Any], Outcome], doing: str, jobs: int = 1) -> Iterator[Outcome]:
        """The result of `work` on each maze, in order. One that fails is reported and skipped."""
        outcomes = self._outcomes(work, jobs)
        for source, (maze, outcome) in zip(
            self.sources, with_progress(outcomes, len(self.sources), doing), strict=True
        ):
            if isinstance(outcome, MazeError):
                self._report(source, outcome)
            elif maze:
                if isinstance(maze, Maze):
                    self._read_as.setdefault(reading(maze), []).append(label(source))
                note(label(source), maze.notes)
                yield outcome

    def say_how_read(self) -> None:
        """For commands whose output has no place to say it: a line for each way of reading."""
        for how, (first, *others) in self._read_as.items():
            complain(f"{first}{f' and {len(others):,} more' if others else ''}: read as {how}")

    def finish(self) -> None:
        if self.refusals:
            raise typer.Exit(1)

    def _expand(self, argument: str) -> list[str]:
        try:
            with blaming(argument):
                if argument in ("", "-") or not Path(argument).is_dir():
                    return [argument]
                mazes, others = maze_files(Path(argument), POMDP_SUFFIXES)
        except MazeError as error:
            self._report(argument, error)
            return []
        if others:
            more = f" and {len(others) - 1} more" if len(others) > 1 else ""
            note(argument, [f"passed over {others[0].name}{more}: not a maze file's extension"])
        return list(map(str, mazes))

    def _outcomes(
        self, work: Callable[[Any], Outcome], jobs: int
    ) -> Iterator[tuple[Subject | None, Outcome | MazeError]]:
        def attempt(source: str) -> tuple[Subject | None, Outcome | MazeError]:
            try:
                maze = (load if self._takes_pomdps else load_maze)(source, **self._options)
                with blaming(label(source)):
                    return maze, work(maze)
            except MazeError as error:
                return None, error

        return in_order(attempt, self.sources, jobs)

    def _report(self, source: str, error: MazeError) -> None:
        complain(str(error))
        self.refusals[source] = str(error)
