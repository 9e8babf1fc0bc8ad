"""The mazes on which results were made: those that were kept, or else those with their hashes."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import product
from typing import Any

from mass.errors import MazeError
from mass.experiments.results import Result
from mass.experiments.tasks import layout_hash
from mass.maze.maze import Maze
from mass.maze.sources import builtin_names, load_builtin
from mass.problem.conditions import Conditions
from mass.problem.problem import MazeProblem
from mass.problem.sources import parse
from mass.utils.iterables import grouped


def mazes_of(results: Sequence[Result], offered: Sequence[Maze] = ()) -> dict[str, Maze]:
    """By `task_hash`. One that was not kept is sought among those offered and those built in."""
    texts = {each.task_hash: each.maze_text for each in results if each.maze_text}
    parsed = {digest: parse(text) for digest, text in texts.items()}
    found = {digest: maze for digest, maze in parsed.items() if isinstance(maze, Maze)}
    unkept = [r for r in results if r.task_kind == "maze" and r.task_hash not in found]
    if not unkept:
        return found
    candidates = [*offered, *(load_builtin(name, {}) for name in builtin_names())]
    for alike in grouped(unkept, lambda each: repr(_rules_of(each))).values():
        by_hash = {
            digest: variant
            for maze in candidates
            for variant in _variants(maze, _rules_of(alike[0]))
            for digest in (MazeProblem(variant, Conditions()).digest, layout_hash(variant))
        }
        for result in alike:
            if maze := by_hash.get(result.task_hash) or by_hash.get(result.layout_hash or ""):
                found[result.task_hash] = maze
    return found


def _rules_of(result: Result) -> dict[str, Any]:
    """Those of its maze's rules that a result records, which is none if it has no sensor."""
    recorded = result.conditions
    names = ("sensor", "corners", "starts") if recorded.get("sensor") else ()
    return {name: recorded.get(name) for name in names}


def _variants(maze: Maze, rules: Mapping[str, Any]) -> Iterator[Maze]:
    """With these rules, and each choice of those that may not have been recorded."""
    sensors = [rules["sensor"]] if rules else {maze.sensor, "4", "8"}
    for toroidal, moves, sensor in product((False, True), (4, 8), sensors):
        with suppress(MazeError):  # The starts are another maze's.
            yield replace(maze, toroidal=toroidal, moves=moves, **{**rules, "sensor": sensor})
