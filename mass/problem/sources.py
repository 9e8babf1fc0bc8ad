"""`mass.load` and `mass.parse`, and `problem_of`, through which every command gets its problem."""

import re
import sys
from collections.abc import Iterator
from contextlib import nullcontext
from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import Any, Final, cast

from mass.controller.document import holds_controller, read_controller
from mass.errors import MazeError, blaming, brief
from mass.maze.maze import Maze
from mass.maze.read import reader
from mass.maze.read.draft import ReadOptions
from mass.maze.read.foreign import POMDPTextError
from mass.maze.sources import Source, builtin_names, label, opened, read_source
from mass.pomdp.cassandra.reader import parse_pomdp, read_pomdp
from mass.pomdp.named import UNNAMED, POMDPModel
from mass.problem.conditions import CONDITIONS, MAZE_RULES, Conditions
from mass.problem.environments import GRIDWORLDS, MULTIPLEXER, Environment
from mass.problem.problem import MazeProblem, ModelProblem, Problem, model_problem
from mass.problem.reading import Reading
from mass.utils.importing import import_named
from mass.utils.options import Keywords, takes

Subject = Maze | POMDPModel  # what a file can hold
Origin = Subject | Environment  # a world, before any conditions are put on it

POMDP_SUFFIXES: Final = (".pomdp", ".mdp")


@takes(Reading, Conditions.only(*MAZE_RULES))
def load(source: Source, **options: Any) -> Subject | Any:
    """Read a maze, a POMDP or a `Controller`.

    The keywords are for mazes, and each overrules what the file says.

    Args:
        source: A path, a built-in name, or "-" for standard input. A file that exists comes before
            a built-in maze of the same name.
        **options: Listed here by `takes`.

    Raises:
        MazeError: If the file cannot be read, or could be read in more than one way.

    >>> import mass
    >>> mass.load("Woods101")
    <Maze 'woods101': 7×5, flat, 8 moves>
    """
    chosen = read_options(options)
    with blaming(label(source)):
        is_controller = holds_controller(Path(source))
        if is_controller and chosen:
            raise MazeError(f"{next(iter(chosen))} does not apply to a controller")
    return read_controller(Path(source)) if is_controller else _read(source, chosen)


def _read(source: Source, chosen: ReadOptions) -> Subject:
    path = Path(source)
    text = None
    with blaming(label(source)):
        if path.suffix.lower() not in POMDP_SUFFIXES:
            try:
                return read_source(source, chosen)
            except POMDPTextError as error:
                text = error.text
        _refuse_for_a_model(chosen)
        if text is not None:
            return parse_pomdp(text, "stdin" if source == "-" else path.stem)
        with path.open("rb") as stream:
            return read_pomdp(stream, path.stem)


@takes(Reading, Conditions.only(*MAZE_RULES))
def parse(text: str, **options: Any) -> Subject | Any:
    r"""Read a maze or a POMDP from a string.

    Args:
        text: The maze, in any dialect that is text, or the POMDP in Cassandra's format.
        **options: Listed here by `takes`.

    >>> import mass
    >>> mass.parse("#####\n#.F.#\n#####")
    <Maze 'maze': 5×3, flat, 8 moves>
    """
    chosen = read_options(options)
    try:
        return reader.parse(text, **chosen)
    except POMDPTextError:
        _refuse_for_a_model(chosen)
    return parse_pomdp(text, UNNAMED)


def _refuse_for_a_model(chosen: ReadOptions) -> None:
    for group in (Reading, Conditions):
        group.among(chosen).refuse(chosen, f"does not apply to {ModelProblem.described}")


def problem_of(source: object, options: Keywords) -> Problem:
    """The problem of whatever a user names, under the conditions that are among the options.

    A condition that would have no effect on that kind of world is refused.
    """
    origin = modelled(source, options)
    conditions = Conditions.among(options)
    if isinstance(origin, Maze):
        return MazeProblem(origin, conditions)
    if isinstance(origin, POMDPModel):
        # Whoever gives a model that is loaded already knows better what to call it.
        with blaming(label(source)) if isinstance(source, str | PathLike) else nullcontext():
            return model_problem(origin, conditions)
    return origin.problem(conditions)


def problems_of(sources: object, options: Keywords) -> Iterator[Problem]:
    """The same for one source or many, loaded or not, folders too."""
    for origin in origins_of(sources, options):
        with blaming(origin.name):
            problem = problem_of(origin, conditions_among(options))
        yield problem


def modelled(source: object, options: Keywords) -> Origin:
    """The world that a source names, with a Gymnasium environment as its model."""
    origin = origin_of(source, options)
    if not isinstance(origin, Environment) or origin.gymnasium is None:
        return origin
    with blaming(origin.name) if origin is not source else nullcontext():
        return origin.model(options.get("effort") or 1)


def origin_of(source: object, options: Keywords) -> Origin:
    """The world that a source names. If it is a file, the options say how to read it."""
    if isinstance(source, str) and names_an_object(source):
        source = _imported(source)
    origin = source if isinstance(source, Origin) else environment_named(source)
    if origin is not None:
        with blaming(origin.name):
            Reading.among(options).refuse(Reading.declared(), "is for reading a maze's file")
        return origin
    if not isinstance(source, str | PathLike):
        raise MazeError(f"a task is a maze, a name, a path or an environment, not {brief(source)}")
    return _read(source, read_options(options))


def origins_of(sources: object, options: Keywords) -> Iterator[Origin]:
    """The worlds of whatever a caller has: one or many, loaded or not, folders too."""
    return (origin_of(source, options) for source in opened(sources, POMDP_SUFFIXES))


def conditions_among(options: Keywords) -> dict[str, Any]:
    """The options that are left for `problem_of`, once a file has been read."""
    left = (*CONDITIONS, "effort")
    return {name: value for name, value in options.items() if name in left and value is not None}


def names_an_object(word: str) -> bool:
    """Whether it is ``module:name``. A file comes before that."""
    place, _, name = word.rpartition(":")
    is_module = place.endswith(".py") or all(map(str.isidentifier, place.split(".")))
    return is_module and name.isidentifier() and not Path(word).exists()


def _imported(spec: str) -> object:
    found = import_named(spec, lambda each: isinstance(each, Subject) or _is_env(each), "model")
    is_unnamed = isinstance(found, POMDPModel) and found.name == UNNAMED
    return replace(found, name=spec.rpartition(":")[2]) if is_unnamed else found


def _is_env(thing: object) -> bool:
    return "gymnasium" in sys.modules and isinstance(thing, sys.modules["gymnasium"].Env)


def environment_named(source: object) -> Environment | None:
    """None if the source is not an environment. A file comes before one of the same name."""
    if isinstance(source, Environment):
        return source
    if _is_env(source):
        from mass.pomdp.gym.adapter import name_of_env

        return Environment(name_of_env(cast(Any, source)), source)
    if not isinstance(source, str) or Path(source).is_file():
        return None
    if source.lower() in (*GRIDWORLDS, MULTIPLEXER):
        return Environment(source.lower())
    id = None if Path(source).exists() else _gymnasium_id(source)
    return Environment(id, id) if id else None


def _gymnasium_id(word: str) -> str | None:
    """As `gymnasium.make` reads it, so with the latest version if none is given."""
    if re.fullmatch(r".+-v\d+|[\w.]{2,}:[\w/]+-[\w/-]+", word):
        return word
    if not re.fullmatch(r"\w[\w/-]*", word) or word.lower() in builtin_names():
        return None
    from mass.pomdp.gym.adapter import latest_id

    return latest_id(word)


def read_options(options: Keywords) -> ReadOptions:
    """Those of the options that the reader of a maze's file takes."""
    rules = Conditions.among({name: options.get(name) for name in MAZE_RULES}).maze_rules()
    return cast(ReadOptions, Reading.among(options).changed() | rules)
