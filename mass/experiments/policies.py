"""A policy to be scored on many mazes: one for them all, or a function that gives one for each."""

import inspect
from collections.abc import Callable
from typing import Any, Final, NamedTuple

from mass.errors import MazeError, brief
from mass.learners.scoring.callables import Policy
from mass.maze.maze import Maze
from mass.problem.conditions import Conditions
from mass.utils.importing import import_named

_PASSED_ON: Final = ("effector_noise", "detector_noise", "slip", "cap")
_WANTED: Final = (
    "must take (percept, last_action, memory), or give such a policy for (maze, effector_noise)"
)


class PolicySource(NamedTuple):
    """`function` is a policy, or takes a maze and gives one, as `mass.expert` does."""

    name: str
    function: Callable[..., Any]

    @property
    def gives_policies(self) -> bool:
        if _takes(self.function, "maze", effector_noise=0):
            return True
        return not _takes(self.function, "percept", "last_action", "memory")

    def policy_for(self, maze: Maze, conditions: Conditions) -> Policy:
        """A function that gives policies is told those of the conditions that it takes."""
        if not self.gives_policies:
            return self.function
        chosen = {"effector_noise": 0.0} | conditions.changed()
        told = {
            name: value
            for name, value in chosen.items()
            if name in _PASSED_ON and _names(self.function, name)
        }
        policy: Policy = self.function(maze, **told)
        if not callable(policy):
            raise MazeError(f"it gave {brief(policy)}, but {_WANTED}")
        return policy


def policy_source(given: str | Callable[..., Any]) -> PolicySource:
    """From a function, or its `module:function`."""
    if not isinstance(given, str):
        source = PolicySource(getattr(given, "__name__", "policy"), given)
    elif ":" in given:
        source = PolicySource(given, import_named(given, callable, "function"))
    else:
        raise MazeError(f"give a policy as MODULE:FUNCTION, not {given!r}")
    if source.gives_policies and not (
        _takes(source.function, "maze") or _takes(source.function, "maze", effector_noise=0)
    ):
        raise MazeError(f"{source.name} {_WANTED}")
    return source


def _names(function: Any, keyword: str) -> bool:
    return _takes(function, "maze", only_some=True, **{keyword: None})


def _takes(function: Any, *arguments: object, only_some: bool = False, **keywords: object) -> bool:
    try:
        signature = inspect.signature(function)
        (signature.bind_partial if only_some else signature.bind)(*arguments, **keywords)
    except (TypeError, ValueError):
        return False
    return True
