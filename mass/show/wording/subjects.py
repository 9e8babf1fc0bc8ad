"""What a table or a picture of one maze or model must say to stand alone: its conditions."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any, NamedTuple

from mass.maze.cells import cells_text
from mass.maze.maze import Maze
from mass.problem.conditions import CONDITIONS, MAZE_RULES, in_words, unusual

if TYPE_CHECKING:
    from mass.problem.problem import Problem


class Subject(NamedTuple):
    record: dict[str, Any]  # for CSV
    sentence: str


def conditions_of(measured: object) -> dict[str, Any]:
    """Those that a maze or a profile records."""
    return {name: getattr(measured, name) for name in CONDITIONS if hasattr(measured, name)}


def chosen_conditions(problem: "Problem") -> dict[str, Any]:
    """Those that were given for it, with a maze's own."""
    return problem.conditions.changed() | conditions_of(getattr(problem, "maze", None))


def conditions_text(conditions: Mapping[str, Any]) -> str:
    """Those that differ from a plain maze's.

    >>> conditions_text({"moves": 8, "sensor": "8", "effector_noise": 0.25, "cap": 9})
    'effector noise 0.25, cap 9'
    """
    plain = {"moves": 8, "toroidal": False, "sensor": str(conditions.get("moves"))}
    chosen = unusual(conditions) | {"cap": conditions.get("cap")}
    return in_words({k: v for k, v in chosen.items() if v not in (None, plain.get(k))})


def unseen_rules(maze: Maze) -> str:
    """Those of its conditions that its picture does not show."""
    return conditions_text({"moves": maze.moves, "corners": maze.corners, "sensor": maze.sensor})


def as_columns(conditions: Mapping[str, Any]) -> dict[str, Any]:
    columns = dict(conditions)
    if starts := conditions.get("starts"):
        columns["starts"] = cells_text(starts)
    if conditions.get("moves") and not conditions.get("sensor"):
        columns["sensor"] = str(conditions["moves"])
    return columns


def subject_of(name: str, conditions: Mapping[str, Any], is_maze: bool) -> Subject:
    text = conditions_text(conditions)
    sentence = f"{'Maze' if is_maze else 'Task'}: {name}{f', with {text}' if text else ''}."
    return Subject({"maze" if is_maze else "task": name} | as_columns(conditions), sentence)


def problem_subject(problem: "Problem") -> Subject:
    return subject_of(problem.name, chosen_conditions(problem), hasattr(problem, "maze"))


def undrawn_conditions(problem: "Problem") -> str:
    """Those that the picture of a maze does not give, such as noise."""
    chosen = problem.conditions.changed()
    return conditions_text({name: chosen[name] for name in chosen if name not in MAZE_RULES})
