"""A .POMDP file as a Gymnasium environment.

An observation is its number in the file. `reset` gives one more than the last, since in that format
nothing is seen before the first action.
"""

from typing import Any

from gymnasium import spaces

from mass.environments.encoding import Encoding
from mass.environments.pomdp_env import EnvModel, POMDPEnv, POMDPVectorEnv, check_undrawn
from mass.errors import MazeError
from mass.maze.sources import Source
from mass.pomdp.named import POMDPModel, pomdp_of
from mass.problem.sources import as_subject


class ModelEnv(POMDPEnv):
    def __init__(self, model: POMDPModel | Source, render_mode: None = None, **shown: Any) -> None:
        self.model = _loaded(model, render_mode)
        super().__init__(_shown(self.model, **shown))


class ModelVectorEnv(POMDPVectorEnv):
    def __init__(
        self,
        model: POMDPModel | Source,
        num_envs: int = 1,
        max_episode_steps: int | None = None,
        render_mode: None = None,
        **shown: Any,
    ) -> None:
        self.model = _loaded(model, render_mode)
        super().__init__(_shown(self.model, **shown), num_envs, max_episode_steps)


def _loaded(source: POMDPModel | Source, render_mode: None) -> POMDPModel:
    check_undrawn(render_mode)
    model = as_subject(source)
    if not isinstance(model, POMDPModel):
        raise MazeError(f"{model.name} is a maze, whose environment is mass/Maze-v0")
    return model


def _shown(model: POMDPModel, observation: str = "number", last_action: bool = False) -> EnvModel:
    if observation not in ("number", "one-hot"):
        raise MazeError(f"observation must be 'number' or 'one-hot', not {observation!r}")
    pomdp, symbols, one_hot = pomdp_of(model), len(model.observations) + 1, observation != "number"
    if one_hot or last_action:
        return EnvModel(pomdp, Encoding(1, symbols, pomdp.actions, one_hot, last_action))
    return EnvModel(pomdp, spaces.Discrete(symbols))
