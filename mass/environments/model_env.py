"""A POMDP model as a Gymnasium environment.

An observation is its number in the model. Where nothing is seen before the first action, as in a
file without `first_look`, `reset` gives one more than the last.
"""

from math import inf
from typing import Any

from gymnasium import spaces

from mass.defaults import EPISODE_CAP
from mass.environments.pomdp_env import (
    ENVIRONMENT_OPTIONS,
    Array,
    Encoding,
    EnvModel,
    POMDPEnv,
    POMDPVectorEnv,
    check_undrawn,
)
from mass.errors import MazeError, blaming
from mass.maze.maze import Maze
from mass.maze.sources import Source
from mass.pomdp.named import POMDPModel, origins_of
from mass.problem.conditions import Conditions
from mass.problem.problem import ModelProblem
from mass.problem.sources import modelled
from mass.utils.options import takes


class _ShownModel(EnvModel):
    """The keywords are those of the environment."""

    @takes(*ENVIRONMENT_OPTIONS)
    def __init__(
        self,
        model: POMDPModel | Source,
        render_mode: None = None,
        observation: str = "number",
        last_action: bool = False,
        **options: Any,
    ) -> None:
        check_undrawn(render_mode)
        if observation not in ("number", "one-hot"):
            raise MazeError(f"observation must be 'number' or 'one-hot', not {observation!r}")
        origin = modelled(model, options)
        if isinstance(origin, Maze):
            raise MazeError(f"{origin.name} is a maze, whose environment is mass/Maze-v0")
        if not isinstance(origin, POMDPModel):
            raise MazeError(f"this environment takes a POMDP model, not {origin.name}")
        # Gymnasium cuts the episodes, so a model that needs a horizon has one.
        conditions = Conditions.among(options | {"cap": origin.horizon or EPISODE_CAP})
        with blaming(origin.name):
            self.problem = ModelProblem(origin, conditions)
        pomdp = self.problem.pomdp
        symbols = self.problem.spaces.size
        one_hot = observation == "one-hot"
        if one_hot or last_action:
            super().__init__(pomdp, Encoding(1, symbols, pomdp.actions, one_hot, last_action))
        else:
            super().__init__(pomdp, spaces.Discrete(symbols))

    def encode(self, percept: Any, last_action: int | None) -> Any:
        own = self.problem.interface
        last = None if last_action is None else own.number(last_action)
        return super().encode(own.percept(percept), last)

    def step_cap(self, given: int | None = None) -> float:
        """The least of the model's own limit and Gymnasium's, for which -1 means none."""
        limits = (self.problem.model.horizon, given)
        return min((each for each in limits if each not in (None, -1)), default=inf)


class ModelEnv(POMDPEnv):
    def __init__(self, model: POMDPModel | Source, **settings: Any) -> None:
        shown = _ShownModel(model, **settings)
        super().__init__(shown, shown.step_cap())
        self.model = shown.problem.model

    @property
    def state(self) -> int:
        """The true state, as its place in `model.states`."""
        return int(origins_of(self.model)[self._started()])


class ModelVectorEnv(POMDPVectorEnv):
    def __init__(
        self,
        model: POMDPModel | Source,
        num_envs: int = 1,
        max_episode_steps: int | None = None,
        **settings: Any,
    ) -> None:
        shown = _ShownModel(model, **settings)
        super().__init__(shown, num_envs, shown.step_cap(max_episode_steps))
        self.model = shown.problem.model

    @property
    def state(self) -> Array:
        """The true state of each, as its place in `model.states`."""
        self._check_started()
        return origins_of(self.model).take(self._states)
