"""The problems whose worlds are not read from files: the built-in four, and Gymnasium's."""

from collections.abc import Callable, Iterable
from contextlib import closing
from dataclasses import dataclass, field, replace
from functools import cached_property
from hashlib import sha256
from typing import Any, Final

import numpy as np

from mass.defaults import EPISODE_CAP
from mass.errors import MazeError
from mass.kernels.arrays import Indices
from mass.maze.cells import Cell
from mass.maze.maze import chosen_starts
from mass.maze.world import UNREACHABLE
from mass.pomdp import gridworlds
from mass.pomdp.model import POMDP, Spaces, distances, with_noise
from mass.pomdp.multiplexer import Multiplexer
from mass.pomdp.named import POMDPModel
from mass.problem.conditions import NOISES, Conditions
from mass.problem.problem import Envs, GoalProblem, Objective, Problem, model_problem, walk_cap
from mass.utils.settings import Settings, keywords_of, plain

GRIDWORLDS: Final[dict[str, Callable[..., gridworlds.Gridworld]]] = {
    "corridor": gridworlds.corridor,
    "grid": gridworlds.grid,
    "simple-maze": gridworlds.simple_maze,
}
MULTIPLEXER: Final = "rmpx"


@dataclass(frozen=True)
class Environment:
    """A world that is made from its settings."""

    name: str
    gymnasium: Any = None  # its ID or the environment itself, unless it is built in
    settings: Settings = field(default_factory=dict)

    def defaults(self) -> dict[str, Any]:
        """The settings that it takes. One that is named by its ID takes those of `make` too."""
        if self.gymnasium is None:
            return keywords_of(GRIDWORLDS.get(self.name, Multiplexer))
        from mass.pomdp.gym.adapter import GymAdapter, make_keywords

        of_make = make_keywords(self.name) if isinstance(self.gymnasium, str) else {}
        return of_make | keywords_of(GymAdapter, after=1)

    def model(self, effort: float = 1) -> POMDPModel:
        """That of a Gymnasium environment."""
        from mass.pomdp.gym.adapter import made

        if not isinstance(self.gymnasium, str):
            return POMDPModel.from_gymnasium(self.gymnasium, effort=effort)
        with closing(made(self.gymnasium, **self.settings)) as env:
            return POMDPModel.from_gymnasium(env, effort=effort)

    def problem(self, conditions: Conditions) -> Problem:
        """The one for learners. They meet a Minigrid task as its model, unless `bins` is set."""
        if self.gymnasium is not None:
            from mass.pomdp.gym.adapter import is_minigrid

            if {"bins", "low", "high"} & self.settings.keys() or not is_minigrid(self.gymnasium):
                return GymProblem(self, conditions)
            problem = model_problem(self.model(), conditions)
            problem.settings |= plain(self.settings)
            return problem
        kind = GridworldProblem if self.name in GRIDWORLDS else MultiplexerProblem
        return kind(self, conditions)


class GridworldProblem(GoalProblem):
    """Reaching the goal of Corridor, Grid or Simple Maze in few steps."""

    described = "corridor, grid or simple-maze"
    takes = (*NOISES, "starts", "cap")

    def __init__(self, environment: Environment, conditions: Conditions) -> None:
        super().__init__(environment.name, conditions)
        self.gridworld = GRIDWORLDS[self.name](**environment.settings)
        settings = environment.defaults() | dict(environment.settings)
        if conditions.starts:
            cells = chosen_starts(conditions.starts, None) or self.gridworld.cells[:-1]
            self.gridworld = self.gridworld.starting_at(cells)
            settings["starts"] = self._start_cells
        self.settings = plain(settings) | self.settings

    @cached_property
    def distance(self) -> Indices:
        return np.minimum(distances(self.gridworld.pomdp), UNREACHABLE).astype(np.int32)

    @property
    def objective(self) -> Objective:
        return Objective(self.cap or walk_cap(int(self.distance.max())))

    @property
    def spaces(self) -> Spaces:
        return self.gridworld.spaces

    @property
    def digest(self) -> str:
        return _digest(self.name, self.settings)

    @cached_property
    def pomdp(self) -> POMDP:
        world = self.gridworld
        return with_noise(world.pomdp, self.noise, range(world.spaces.size), world.headings)

    @property
    def in_force(self) -> Conditions:
        return replace(super().in_force, starts=self._start_cells)

    @property
    def _start_cells(self) -> tuple[Cell, ...] | None:
        """In one order however they were given, or None if none were chosen."""
        starts = self.gridworld.pomdp.starts
        return tuple(map(self.place_of, starts)) if self.conditions.starts else None

    def place_of(self, state: int) -> Cell:
        return self.gridworld.cells[state]

    def state_at(self, start: object) -> int:
        if len(states := self.gridworld.states_at(start)) != 1:
            raise MazeError(f"a trial has one start, not {len(states)}")
        return states[0]


class MultiplexerProblem(Problem):
    """Giving the real multiplexer's right answer, in one step."""

    described = "the multiplexer"
    takes = ()

    def __init__(self, environment: Environment, conditions: Conditions) -> None:
        settings = environment.defaults() | dict(environment.settings)
        super().__init__(environment.name, conditions, settings)
        self.multiplexer = Multiplexer(**environment.settings)

    @property
    def objective(self) -> Objective:
        return Objective(1, by_reward=True)

    @property
    def spaces(self) -> Spaces:
        return self.multiplexer.spaces

    @property
    def digest(self) -> str:
        return _digest(self.name, self.settings)

    @property
    def in_force(self) -> Conditions:
        return self.conditions  # No trial is ever cut.

    def envs(self, rng: np.random.Generator, batches: Iterable[int]) -> Envs:
        return self.multiplexer.env_states(rng, batches)


class GymProblem(Problem):
    """Earning the most reward in an episode of someone's Gymnasium environment."""

    described = "a Gymnasium environment"
    takes = ("cap",)

    def __init__(self, environment: Environment, conditions: Conditions) -> None:
        from mass.pomdp.gym.adapter import GymAdapter

        settings = keywords_of(GymAdapter, after=1) | dict(environment.settings)
        super().__init__(environment.name, conditions, settings)
        self.adapter = GymAdapter(environment.gymnasium, **environment.settings)
        if conditions.cap and (limit := self.adapter.own_limit) and conditions.cap > limit:
            raise MazeError(
                f"--cap {conditions.cap} is beyond the environment's own limit of {limit} steps; "
                "its setting max_episode_steps changes that"
            )

    @property
    def objective(self) -> Objective:
        cap = self.cap or self.adapter.own_limit or EPISODE_CAP
        return Objective(cap, by_reward=True)

    @property
    def spaces(self) -> Spaces:
        return self.adapter.spaces

    @property
    def digest(self) -> str:
        return _digest(self.adapter.description, self.settings)

    def envs(self, rng: np.random.Generator, batches: Iterable[int]) -> Envs:
        return self.adapter.envs(rng, batches)


def _digest(name: str, settings: Settings) -> str:
    return sha256(repr((name, settings)).encode()).hexdigest()
