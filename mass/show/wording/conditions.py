"""What a table or a chart of results must say to stand alone: its tasks, and their conditions."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from typing import Final

from mass.experiments.labels import Label, condition_notes, differing, named_in_full
from mass.experiments.results import Result
from mass.experiments.statistics.contrasts import Estimate
from mass.problem.conditions import has_noise
from mass.show.wording.phrases import listed

MOST_NAMED: Final = 40  # tasks in one sentence


def tasks_sentence(names: Iterable[str], noun: str = "task") -> str:
    """Each name once.

    >>> tasks_sentence(["e1", "e1"], "maze"), tasks_sentence("ab")
    ('Maze: e1.', 'Tasks: a and b.')
    """
    once = dict.fromkeys(names)
    return f"{noun.capitalize()}{'s' if len(once) > 1 else ''}: {listed(once, MOST_NAMED)}."


def subject_notes(results: Sequence[Result] | Sequence[Estimate]) -> Iterator[str]:
    """The tasks, and every condition but those that differ among them and are in their labels."""
    names = (named_in_full(e) if isinstance(e, Result) else Label.of(e.task).name for e in results)
    are_mazes = all(isinstance(each, Result) and each.task_kind == "maze" for each in results)
    yield tasks_sentence(names, "maze" if are_mazes else "task")
    if not any(has_noise(each.conditions) for each in results):
        yield "No noise is added."
    # A label may set its task apart from one that is not among these.
    shared = results[0].conditions.keys() - differing([each.conditions for each in results])
    tasks = {each.task: each for each in results}
    yield from condition_notes(
        replace(each, task=Label.of(task).without(shared)) for task, each in tasks.items()
    )
