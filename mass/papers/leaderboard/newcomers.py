"""A user's agents and policies, measured as the leaderboard's own learners were."""

import inspect
from collections.abc import Iterator, Sequence
from typing import Any

from mass.errors import MazeError, blaming
from mass.experiments.results import Result
from mass.experiments.score import score
from mass.experiments.scores import results_of
from mass.learners.user.classes import import_named
from mass.maze.maze import Maze
from mass.papers.leaderboard.entries import SLIPS


def scored(name: str, mazes: Sequence[Maze], seed: int) -> Iterator[Result]:
    """`name` is `module:function`: a policy, or what gives one as `mass.expert` does."""
    if ":" not in name:
        raise MazeError(f"give a policy as MODULE:FUNCTION, not {name!r}")
    function = import_named(name, callable, "function")
    gives_policies = _takes(function, "maze", effector_noise=0)
    if not (gives_policies or _takes(function, "percept", "last_action", "memory")):
        raise MazeError(
            f"{name} must take (percept, last_action, memory), or give such a policy for "
            "(maze, effector_noise)"
        )
    for slip in SLIPS:
        for maze in mazes:
            with blaming(name):
                try:
                    policy = function(maze, effector_noise=slip) if gives_policies else function
                    made = score(policy, maze, agent=name, seed=seed, effector_noise=slip)
                except (MazeError, KeyboardInterrupt):
                    raise
                except BaseException as error:  # `sys.exit` too, which would end the command.
                    raise MazeError(f"{maze.name}: {type(error).__name__}: {error}") from error
            yield from results_of([made])


def _takes(function: Any, *arguments: object, **keywords: object) -> bool:
    try:
        inspect.signature(function).bind(*arguments, **keywords)
    except (TypeError, ValueError):
        return False
    return True
