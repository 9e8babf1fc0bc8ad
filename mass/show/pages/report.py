"""`mass.report`: one HTML file that needs nothing else."""

from collections.abc import Iterable, Sequence
from os import PathLike, fspath
from pathlib import Path
from typing import Any

from mass.errors import MazeError, blaming
from mass.experiments.results import Result
from mass.maze.maze import Maze
from mass.maze.sources import Source, opened
from mass.measures.analysis import profile_of
from mass.measures.options import ANALYSING, Measuring
from mass.problem.conditions import Conditions
from mass.problem.problem import MazeProblem, ModelProblem, Problem
from mass.problem.reading import Reading
from mass.problem.sources import (
    POMDP_SUFFIXES,
    Subject,
    conditions_among,
    origin_of,
    problem_of,
)
from mass.show.pages.html import write_page
from mass.show.pages.maze import maze_content
from mass.show.pages.maze_set import Entry, set_content
from mass.show.pages.memory import memory_content
from mass.show.pages.results import results_among, write_results
from mass.show.tables import pomdps
from mass.show.wording.subjects import conditions_of, subject_of
from mass.utils.files import check_free
from mass.utils.iterables import as_list
from mass.utils.options import Keywords, Parallel, takes
from mass.utils.parallel import in_order


@takes(*ANALYSING, Parallel)
def report(
    mazes: Subject | Source | Iterable[Subject | Source] | Iterable[Result],
    path: str | PathLike[str],
    *,
    force: bool = False,
    **options: Any,
) -> None:
    """Write the page of one maze or POMDP, or the table and chart of several.

    Args:
        mazes: A maze, a POMDP, a path, a name or a folder, or several of them. Or results of
            `mass.evaluate`, or folders of them, for their tables and charts.
        path: The .html file to write.
        force: Overwrite the file if it exists.
        **options: Listed here by `takes`.

    >>> import mass
    >>> mass.report("woods101", "woods101.html", quick=True)
    """
    check_report_path(Path(path), force)
    sources: list[Any] = as_list(mazes)
    if results := results_among(sources):
        check_unmeasured(options)
        write_results(results, Path(path), force)
        return
    measuring = Measuring.among(options)

    def entry_from(source: Any) -> Entry:
        origin = origin_of(source, options)
        with blaming(origin.name):
            entry = entry_of(problem_of(origin, conditions_among(options)), measuring)
        return entry if source is origin else entry._replace(path=fspath(source))

    threads = measuring.useful_threads(Parallel.among(options).jobs)
    entries = in_order(entry_from, opened(sources, POMDP_SUFFIXES), threads)
    write_report(list(entries), Path(path), force)


def check_unmeasured(options: Keywords) -> None:
    """Results are shown as they were made, so no option for measuring a maze can apply."""
    for group in (Measuring, Conditions, Reading):
        group.among(options).refuse(group.declared(), "does not apply to stored results")


def check_report_path(path: Path, force: bool) -> None:
    check_free(path, force, (".html", ".htm"))


def entry_of(problem: Problem, measuring: Measuring) -> Entry:
    if isinstance(problem, ModelProblem):
        return Entry(problem.model, profile_of(problem, measuring), measuring)
    maze = MazeProblem.required(problem, "only a maze or a POMDP can be analysed").maze
    return Entry(maze, profile_of(problem, measuring, locations=False), measuring)


def write_report(
    entries: Sequence[Entry], path: Path, force: bool, refusals: Sequence[str] = ()
) -> None:
    """`refusals` says why each further maze that was asked for is not among the entries."""
    if not entries:
        raise MazeError("no maze to report on")
    first = entries[0]
    if len(entries) > 1:
        name = "set"
        content = set_content(entries)
    elif isinstance(first.maze, Maze):
        name = "maze"
        content = maze_content(first.maze, first.profile, first.measuring)
        content |= memory_content(first.profile, first.maze)
    else:
        name = "pomdp"
        content = pomdps.page_content(first.profile) | memory_content(first.profile)
    subject = subject_of(first.profile.name, conditions_of(first.profile), name == "maze")
    write_page(name, content | {"refusals": refusals, "subject": subject}, path, force)
