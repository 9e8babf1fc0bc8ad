"""A maze, or a set of them, as a Gymnasium environment."""

from collections.abc import Iterable, Sequence
from contextlib import nullcontext, suppress
from functools import cached_property
from numbers import Integral
from os import PathLike
from typing import TYPE_CHECKING, Any, Literal, get_args

import numpy as np
from gymnasium import spaces

from mass.defaults import FOOD_REWARD
from mass.environments.pomdp_env import (
    ENVIRONMENT_OPTIONS,
    Encoding,
    EnvModel,
    Options,
    POMDPEnv,
    POMDPVectorEnv,
)
from mass.errors import MazeError, blaming, brief, check_count
from mass.kernels.arrays import Indices
from mass.maze.cells import SYMBOLS, Cell
from mass.maze.maze import Maze
from mass.maze.sources import Source, load
from mass.pomdp.model import POMDP, Distributions, joined
from mass.pomdp.of_maze import maze_pomdp
from mass.problem.conditions import Conditions
from mass.problem.problem import MazeProblem
from mass.problem.sources import conditions_among, origins_of, problem_of
from mass.utils.options import takes

if TYPE_CHECKING:
    from mass.show.maps.trials import Frames

Observation = Literal["neighbours", "state", "one-hot"]

METADATA: dict[str, Any] = {"render_modes": ["ansi", "rgb_array"], "render_fps": 4}


class _MazeModel(EnvModel):
    """The keywords are those of the environment."""

    @takes(*ENVIRONMENT_OPTIONS)
    def __init__(
        self,
        maze: Maze | Source | Iterable[Maze | Source] = "woods101",
        observation: Observation = "neighbours",
        food_reward: float = FOOD_REWARD,
        enemy_reward: float = 0.0,
        step_reward: float = 0.0,
        render_mode: str | None = None,
        last_action: bool = False,
        **options: Any,
    ) -> None:
        if Conditions.among(options).detector_noise and observation == "state":
            raise MazeError("detector noise makes percepts that no state has; observe 'neighbours'")
        if observation not in get_args(Observation):
            raise MazeError(
                f"observation must be 'neighbours', 'state' or 'one-hot', not {observation!r}"
            )
        if last_action and observation == "state":
            raise MazeError("'state' is one number, so last_action needs 'neighbours' or 'one-hot'")
        if render_mode not in (None, *METADATA["render_modes"]):
            raise MazeError(f"render_mode must be 'ansi' or 'rgb_array', not {render_mode!r}")
        self.render_mode = render_mode
        self._given = tuple(origins_of(maze, options))
        self._problems = list[MazeProblem]()
        self._frames = dict[int, "Frames"]()
        models = []
        rewards = (food_reward, enemy_reward, step_reward)
        for origin in self._given:
            with blaming(origin.name) if len(self._given) > 1 else nullcontext():
                made = problem_of(origin, conditions_among(options))
                problem = MazeProblem.required(made, "this environment takes a maze")
                models.append(maze_pomdp(problem.maze, problem.world, problem.noise, *rewards))
            self._problems.append(problem)
        self.mazes = tuple(each.maze for each in self._problems)
        pomdp = self._join(models)
        if observation == "state":
            pomdp = pomdp._replace(observations=Distributions(self._numbered(pomdp)))
            super().__init__(pomdp, spaces.Discrete(int(pomdp.observation.max()) + 1))
        else:
            shape = pomdp.percepts.shape[1], len(SYMBOLS), pomdp.actions
            super().__init__(pomdp, Encoding(*shape, observation == "one-hot", last_action))

    def _join(self, models: Sequence[POMDP]) -> POMDP:
        if not models:
            raise MazeError("the set holds no maze")
        shapes = [(each.actions, each.percepts.shape[1]) for each in models]
        for maze, shape in zip(self.mazes, shapes, strict=True):
            if shape != shapes[0]:
                raise MazeError(
                    f"{maze.name} and {self.mazes[0].name} differ in their moves or in the size "
                    "of a percept, so they cannot share an environment"
                )
        whole = models[0]
        self._numbers = [np.arange(len(models[0].is_goal))]
        if len(models) > 1:
            whole, self._numbers = joined(models)
        self._owner = np.empty(len(whole.is_goal), np.int32)  # [state] its maze
        for index, numbers in enumerate(self._numbers):
            self._owner[numbers] = index
        self._start_counts = np.array([len(each.starts) for each in models])
        self._first_start = self._start_counts.cumsum() - self._start_counts
        return whole

    def _numbered(self, pomdp: POMDP) -> Indices:
        """Each state's observation, numbered by percept: the order met would hint at position."""
        live = pomdp.observation[: pomdp.nonterminal]
        used, first, number = np.unique(live, return_index=True, return_inverse=True)
        if len(self.mazes) == 1:
            number = np.argsort(np.argsort(self._problems[0].world.percept_key))[live]
        ends = len(used) + ~pomdp.is_goal[pomdp.nonterminal :]
        self._used = pomdp.percepts[used], number[first]
        return np.append(number, ends).astype(np.int32)

    @cached_property
    def _number_of(self) -> dict[tuple[int, ...], int]:
        percepts, numbers = self._used
        return dict(zip(map(tuple, percepts.tolist()), numbers.tolist(), strict=True))

    def encode(self, percept: Sequence[int], last_action: int | None) -> Any:
        if not isinstance(self.observation_space, spaces.Discrete):
            return super().encode(percept, last_action)
        if tuple(percept) not in self._number_of:
            raise MazeError(f"no cell of this environment has the percept {brief(percept)}")
        return self._number_of[tuple(percept)]

    def starts(self, size: int | None, rng: np.random.Generator) -> Any:
        if len(self.mazes) == 1:
            return super().starts(size, rng)
        # One draw gives both: its whole part is the maze, and its fraction the start.
        drawn: Any = rng.random(size) * len(self.mazes)
        index = int(drawn) if size is None else drawn.astype(np.int64)
        return self._start_in(index, drawn - index)

    def _start_in(self, index: Any, fraction: Any) -> Any:
        place = np.int64(fraction * self._start_counts[index])
        return self.pomdp.starts[self._first_start[index] + place]

    def chosen_starts(self, options: Options, size: int | None, rng: np.random.Generator) -> Any:
        if not options or options.get("maze") is None:
            return super().chosen_starts(options, size, rng)
        index = self._index_of(options["maze"])
        if options.get("start") is None:
            return self._start_in(index, rng.random(size))
        return self._state_in(index, options["start"])

    def _index_of(self, wanted: object) -> int:
        names = [each.name for each in self.mazes]
        if isinstance(wanted, Integral):
            check_count("the number of a maze", int(wanted), 0, len(names) - 1)
            return int(wanted)
        if isinstance(wanted, str) and wanted in names:
            if names.count(wanted) > 1:
                raise MazeError(f"several mazes are called {wanted}; choose one by its number")
            return names.index(wanted)
        if isinstance(wanted, str | PathLike):
            with suppress(MazeError):
                wanted = load(wanted)
        for mazes in (self._given, self.mazes):
            if wanted in mazes:
                return mazes.index(wanted)
        raise MazeError(
            f"reset cannot change the maze to {brief(getattr(wanted, 'name', wanted))}, which is "
            "not among those given to gymnasium.make"
        )

    def state_at(self, start: Any) -> int:
        if len(self.mazes) > 1:
            raise MazeError("in a set, reset takes a start only with its maze")
        return self._state_in(0, start)

    def _state_in(self, index: int, start: Any) -> int:
        return int(self._numbers[index][self._problems[index].state_at(start)])

    def maze_at(self, state: int) -> Maze:
        """Before the first reset, the first maze."""
        return self.mazes[self._owner[state] if state >= 0 else 0]

    def cell_of(self, state: int) -> Cell:
        index = int(self._owner[state])
        return self._problems[index].place_of(int(self._numbers[index].searchsorted(state)))

    def frame(self, state: int) -> Any:
        if self.render_mode is None:
            return None
        from mass.show.maps.trials import Frames

        if (index := int(self._owner[state])) not in self._frames:
            self._frames[index] = Frames(self.mazes[index])
        frames = self._frames[index]
        return (frames.text if self.render_mode == "ansi" else frames.pixels)(self.cell_of(state))


class MazeEnv(POMDPEnv):
    """An episode begins on a random start of a random maze, and terminates on food or an enemy.

    The agent gets percepts and rewards only. `maze` and `cell` are for whoever studies it.
    """

    metadata = METADATA

    def __init__(self, **settings: Any) -> None:
        self._maze_model = model = _MazeModel(**settings)
        super().__init__(model)
        self.mazes, self.render_mode = model.mazes, model.render_mode

    @property
    def maze(self) -> Maze:
        """That of this episode."""
        return self._maze_model.maze_at(self._state)

    @property
    def cell(self) -> Cell:
        """The agent's (row, column)."""
        return self._maze_model.cell_of(self._started())


class MazeVectorEnv(POMDPVectorEnv):
    metadata = METADATA | POMDPVectorEnv.metadata

    def __init__(
        self, num_envs: int = 1, max_episode_steps: int | None = None, **settings: Any
    ) -> None:
        self._maze_model = model = _MazeModel(**settings)
        super().__init__(model, num_envs, max_episode_steps)
        self.mazes, self.render_mode = model.mazes, model.render_mode

    @property
    def maze(self) -> Maze:
        """That of the first environment's episode."""
        return self.current_mazes[0]

    @property
    def current_mazes(self) -> tuple[Maze, ...]:
        """That of each environment's episode."""
        return tuple(map(self._maze_model.maze_at, self._states.tolist()))
