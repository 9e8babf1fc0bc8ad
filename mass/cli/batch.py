"""Working through many mazes, where a bad one is reported and the rest still run."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any, TypeVar

import typer

from mass.cli.console import complain, note
from mass.errors import MazeError, blaming
from mass.maze.maze import Maze
from mass.maze.sources import label, maze_files
from mass.problem.problem import Problem
from mass.problem.sources import (
    POMDP_SUFFIXES,
    Origin,
    conditions_among,
    environment_named,
    names_an_object,
    origin_of,
    problem_of,
)
from mass.show.wording.phrases import reading
from mass.utils.options import Keywords
from mass.utils.parallel import in_order
from mass.utils.progress import with_progress

Outcome = TypeVar("Outcome")


class Batch:
    """The worlds that a command's arguments name, with folders opened."""

    def __init__(self, arguments: Sequence[str], options: Keywords) -> None:
        self._options = options
        self.refusals: dict[str, str] = {}  # why, by source
        self._read_as: dict[str, list[str]] = {}
        self.sources = [source for argument in arguments for source in self._expand(argument)]

    def map(
        self, work: Callable[[Problem], Outcome], doing: str, jobs: int = 1
    ) -> Iterator[Outcome]:
        """The result of `work` on each one's problem, in order."""
        conditions = conditions_among(self._options)

        def on_its_problem(origin: Origin) -> list[tuple[Problem, Outcome]]:
            problem = problem_of(origin, conditions)
            return [(problem, work(problem))]

        return self.map_origins(on_its_problem, doing, jobs)

    def map_origins(
        self, work: Callable[[Origin], list[tuple[Problem, Outcome]]], doing: str, jobs: int = 1
    ) -> Iterator[Outcome]:
        """The outcome of each problem that `work` makes of each world.

        A world that fails is reported and skipped.
        """

        def attempt(source: str) -> tuple[Origin, list[tuple[Problem, Outcome]]] | MazeError:
            try:
                origin = origin_of(source, self._options)
                with blaming(label(source)):
                    return origin, work(origin)
            except MazeError as error:
                return error

        attempts: Iterable[Any] = in_order(attempt, self.sources, jobs)
        if len(self.sources) != 1 or not _shows_its_own_bars(self.sources[0]):
            attempts = with_progress(attempts, len(self.sources), doing)
        for source, attempted in zip(self.sources, attempts, strict=True):
            if isinstance(attempted, MazeError):
                self._report(source, attempted)
                continue
            origin, done = attempted
            if isinstance(origin, Maze):
                self._read_as.setdefault(reading(origin), []).append(label(source))
            note(label(source), dict.fromkeys(text for each, _ in done for text in each.notes))
            yield from (outcome for _, outcome in done)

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
                is_folder = argument not in ("", "-") and Path(argument).is_dir()
                if not is_folder or environment_named(argument):
                    return [argument]
                mazes, others = maze_files(Path(argument), POMDP_SUFFIXES)
        except MazeError as error:
            self._report(argument, error)
            return []
        if others:
            more = f" and {len(others) - 1} more" if len(others) > 1 else ""
            note(argument, [f"passed over {others[0].name}{more}: not a maze file's extension"])
        return list(map(str, mazes))

    def _report(self, source: str, error: MazeError) -> None:
        complain(str(error))
        self.refusals[source] = str(error)


def _shows_its_own_bars(source: str) -> bool:
    """Whether its states have to be listed."""
    return names_an_object(source) or environment_named(source) is not None
