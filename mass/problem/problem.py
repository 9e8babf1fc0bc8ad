"""A problem: a world, the conditions under which an agent is put in it, and its objective."""

from abc import ABC, abstractmethod
from collections.abc import Generator, Iterable, Sequence
from copy import copy
from dataclasses import replace
from functools import cached_property
from hashlib import sha256
from math import ceil, log
from typing import ClassVar, Final, NamedTuple, Self

import numpy as np

from mass.defaults import EPISODE_CAP, NEGLIGIBLE
from mass.errors import MazeError, brief
from mass.kernels.arrays import Indices
from mass.maze.cells import Cell, cells_text
from mass.maze.maze import Maze, chosen_starts
from mass.maze.world import (
    UNREACHABLE,
    World,
    cell_at,
    locate,
    max_steps,
    solvable_world,
    stuck_cap,
)
from mass.pomdp.interface import Interface, name_of
from mass.pomdp.model import POMDP, Percept, Spaces, distances
from mass.pomdp.named import (
    POMDPModel,
    check_finite,
    model_spaces,
    model_under,
    origins_of,
    pomdp_of,
    resampled_model,
    tables_of,
)
from mass.pomdp.of_maze import maze_pomdp, maze_spaces
from mass.pomdp.sampling import EnvState, PythonEnv, env_states
from mass.pomdp.tables import Goal
from mass.problem.conditions import (
    CONDITIONS,
    MAZE_RULES,
    MODEL_RULES,
    MOST_CAP,
    NOISES,
    Conditions,
)
from mass.utils.settings import Settings, plain

Envs = Generator[EnvState | PythonEnv, None, None]

_LONGEST_HORIZON: Final = 20_000
_MOST_WEIGHED: Final = 400_000_000  # transitions times steps
_NOTHING: Final = 1e-9
# A result's identity has these already: in the world's digest or its settings, or as its cap.
_IDENTIFIED_APART: Final = (*MAZE_RULES, "reachable_only", "cap")


class Objective(NamedTuple):
    """What is counted of a walk, and for how long.

    By steps, a walk that fails or is cut counts as `cap`. By reward, it keeps what it has earned,
    less any forfeit for being cut.
    """

    cap: int
    by_reward: bool = False
    discount: float = 1.0
    is_endless: bool = False  # whether the cap only limits work, and reward counts for ever
    forfeit: float = 0.0


def walk_cap(greatest_distance: int) -> int:
    """The usual cap where steps are counted. It is raised where it would change the optimum."""
    return max(50, 5 * greatest_distance)


def horizon(discount: float) -> int:
    """The default cap where reward is: the steps after which it is discounted to next to nothing.

    >>> horizon(0.95), horizon(0), horizon(1)
    (270, 1, 1000)
    """
    if discount == 1:
        return EPISODE_CAP
    return min(ceil(log(NEGLIGIBLE) / log(discount)), _LONGEST_HORIZON) if discount else 1


def place_text(place: Cell | str) -> str:
    return place if isinstance(place, str) else cells_text([place])


class Problem(ABC):
    """There is a subclass for each kind of world. `problem_of` makes them all."""

    described: ClassVar[str]  # as "a maze"
    takes: ClassVar[tuple[str, ...]]  # the conditions that have an effect; the rest are refused

    def __init__(self, name: str, conditions: Conditions, settings: Settings | None = None) -> None:
        """`settings` are those from which its world was made, if it was."""
        refused = [each for each in CONDITIONS if each not in self.takes]
        conditions.refuse(refused, f"does not apply to {self.described}")
        self.name = name
        self.conditions = conditions
        self.noise = conditions.noise
        self._raised_cap: int | None = None
        unidentified = {k: v for k, v in conditions.changed().items() if k not in _IDENTIFIED_APART}
        # What else tells it from other problems, beside its digest and its cap.
        self.settings = plain(settings or {}) | unidentified

    @classmethod
    def required(cls, problem: "Problem", refusal: str) -> Self:
        """The problem, if it is of this kind. The refusal says which kind a command needs."""
        if not isinstance(problem, cls):
            raise MazeError(f"{refusal}, not {problem.described}")
        return problem

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Problem) and self._identity() == other._identity()

    def __hash__(self) -> int:
        return hash(self._identity())

    def _identity(self) -> tuple[str, str, Conditions]:
        return self.name, self.digest, self.conditions

    @property
    def cap(self) -> int | None:
        """The cap that was chosen, or that a solver has found to be needed."""
        return self.conditions.cap or self._raised_cap

    @property
    def notes(self) -> tuple[str, ...]:
        """What its user should know of how its world was read."""
        return ()

    @property
    def interface(self) -> Interface:
        """What a user's policy is shown, and how it gives an action."""
        return Interface()

    @property
    def is_estimated(self) -> bool:
        """Whether any of its probabilities was sampled."""
        return False

    def with_default_cap(self, cap: int) -> Self:
        """The same problem, with this cap unless one was chosen."""
        problem = copy(self)
        problem._raised_cap = cap
        return problem

    @property
    @abstractmethod
    def objective(self) -> Objective: ...

    @property
    @abstractmethod
    def spaces(self) -> Spaces:
        """What a learner may know beforehand."""

    @property
    @abstractmethod
    def digest(self) -> str:
        """The SHA-256 by which results know its world."""

    @abstractmethod
    def envs(self, rng: np.random.Generator, batches: Iterable[int]) -> Envs:
        """An environment to learn in, for each batch of so many trials."""

    @property
    def in_force(self) -> Conditions:
        """Its conditions, with the world's own choices filled in."""
        return replace(self.conditions, cap=self.objective.cap)


class FiniteProblem(Problem):
    """A problem whose model is known, so that it can be solved and a policy scored exactly."""

    @property
    @abstractmethod
    def pomdp(self) -> POMDP:
        """Its model, with the rewards that a learner gets."""

    @abstractmethod
    def place_of(self, state: int) -> Cell | str:
        """A state as its user knows it: as a (row, column), or by its name."""

    @abstractmethod
    def state_at(self, start: object) -> int:
        """The state in which a trial from that place begins."""

    def places_of(self, states: Sequence[int]) -> Sequence[Cell | str]:
        return list(map(self.place_of, states))

    def name_of(self, state: int) -> str:
        return place_text(self.place_of(state))

    def percept_text(self, percept: Percept) -> str:
        return self.spaces.text(percept)

    def envs(self, rng: np.random.Generator, batches: Iterable[int]) -> Envs:
        return env_states(self.pomdp, rng, batches)


class GoalProblem(FiniteProblem):
    """Reaching a goal in few steps."""

    @property
    @abstractmethod
    def distance(self) -> Indices:
        """[state] the least steps to a goal, or `UNREACHABLE` for an enemy."""

    @property
    def has_enemies(self) -> bool:
        return bool((self.distance == UNREACHABLE).any())

    @property
    def is_risky(self) -> bool:
        """Whether noise can bring a walk onto an enemy."""
        return self.noise.is_present and self.has_enemies


class MazeProblem(GoalProblem):
    """Reaching food in few steps. Its parts are made on first use, since mazes can be huge."""

    described = "a maze"
    takes = (*MAZE_RULES, *NOISES, "reachable_only", "cap")

    def __init__(self, maze: Maze, conditions: Conditions) -> None:
        super().__init__(maze.name, conditions)
        rules = conditions.maze_rules()
        if "starts" in rules:
            rules["starts"] = chosen_starts(rules["starts"], maze.start)
        self.maze = replace(maze, **rules) if rules else maze

    @property
    def notes(self) -> tuple[str, ...]:
        return self.maze.notes

    @cached_property
    def world(self) -> World:
        return solvable_world(self.maze, reachable_only=self.conditions.reachable_only)

    @property
    def distance(self) -> Indices:
        return self.world.distance

    @property
    def objective(self) -> Objective:
        """Where a fall is a risk, the cap is its price, and must not make it cheap."""
        world = self.world
        return Objective(
            self.cap or (stuck_cap(world) if self.is_risky else walk_cap(max_steps(world)))
        )

    @cached_property
    def spaces(self) -> Spaces:
        return maze_spaces(self.maze)

    @cached_property
    def text(self) -> str:
        """Its maze as a native file. The name comes from a file's, which may not be UTF-8."""
        return str(self.maze).encode(errors="backslashreplace").decode()

    @cached_property
    def digest(self) -> str:
        return sha256(self.text.encode()).hexdigest()

    @cached_property
    def pomdp(self) -> POMDP:
        return maze_pomdp(self.maze, self.world, self.noise)

    @property
    def in_force(self) -> Conditions:
        maze = self.maze
        sensor = maze.sensor or str(maze.moves)
        return replace(super().in_force, sensor=sensor, corners=maze.corners, starts=maze.starts)

    def place_of(self, state: int) -> Cell:
        return locate(self.maze, self.world, slice(state, state + 1))[0]

    def places_of(self, states: Sequence[int]) -> Sequence[Cell]:
        return locate(self.maze, self.world, np.array(states, np.int64))

    def state_at(self, start: object) -> int:
        return cell_at(self.maze, self.world, start)


class ModelProblem(FiniteProblem):
    """Earning the most discounted reward in a POMDP. Its environment's limit is its horizon."""

    described = "a POMDP model"
    takes = (*MODEL_RULES, "cap")

    def __init__(self, model: POMDPModel, conditions: Conditions) -> None:
        if model.horizon and (conditions.cap or 0) > model.horizon:
            raise MazeError(
                f"--cap {conditions.cap} is beyond the environment's own limit of {model.horizon} "
                "steps"
            )
        super().__init__(model.name, replace(conditions, cap=conditions.cap or model.horizon))
        model = model_under(model, **conditions.model_rules())
        if not (self.conditions.cap or isinstance(self, GoalProblem)):
            check_finite(model)
        self.discount = 1.0 if model.discount is None else model.discount
        if model.discount is None:
            note = "it gives no discount, so the rewards within the horizon are not discounted"
            model = replace(model, discount=self.discount, notes=(*model.notes, note))
        self.model = model

    @property
    def notes(self) -> tuple[str, ...]:
        return self.model.notes

    @property
    def interface(self) -> Interface:
        return tables_of(self.model).interface

    @property
    def is_estimated(self) -> bool:
        return self.model.estimated

    def resampled(self, rng: np.random.Generator) -> Self:
        """The problem of an estimated model, as another sample might have given it."""
        return type(self)(resampled_model(self.model, rng), self.conditions)

    @property
    def objective(self) -> Objective:
        discount = self.discount
        if self.conditions.cap:
            return Objective(self.conditions.cap, True, discount)
        cap = self.cap or horizon(discount)
        # A walk that is cut must not gain by it, so it pays the worst that could have followed.
        worst = max(0.0, -float(self.pomdp.reward.min()))
        forfeit = worst * (cap if discount == 1 else 1 / (1 - discount))
        return Objective(cap, True, discount, True, forfeit if discount**cap > NEGLIGIBLE else 0.0)

    @property
    def spaces(self) -> Spaces:
        return model_spaces(self.model)

    @cached_property
    def digest(self) -> str:
        pomdp = self.pomdp
        digest = sha256()
        starts = pomdp.starts, pomdp.start_probability
        for table in (*pomdp.transitions, *pomdp.observations, pomdp.reward, *starts):
            digest.update(table.tobytes())
        digest.update(b"steps" if isinstance(self, GoalProblem) else repr(self.discount).encode())
        return digest.hexdigest()

    @property
    def pomdp(self) -> POMDP:
        return pomdp_of(self.model)

    def place_of(self, state: int) -> str:
        return self.model.states[int(origins_of(self.model)[state])]

    def state_at(self, start: object) -> int:
        for state in self.pomdp.starts.tolist():
            if self.place_of(state) == name_of(start):
                return int(state)
        raise MazeError(f"no trial starts in a state called {brief(start)}")

    def percept_text(self, percept: Percept) -> str:
        """Without a first look, nothing is seen as a trial begins."""
        return (*self.model.observations, "")[percept[0]]


class GoalModelProblem(ModelProblem, GoalProblem):
    """Reaching the goal of a model in few steps.

    Where a walk can fail the cap is the price of that, so no search has a say in it.
    """

    def __init__(self, model: POMDPModel, conditions: Conditions) -> None:
        super().__init__(model, conditions)
        if self.has_enemies and not self.conditions.cap:
            cap = _time_to_arrive(self.pomdp, max(EPISODE_CAP, self.objective.cap))
            self.conditions = replace(conditions, cap=cap)

    @cached_property
    def distance(self) -> Indices:
        return np.minimum(distances(self.pomdp), UNREACHABLE).astype(np.int32)

    @property
    def goal(self) -> Goal:
        return tables_of(self.model).goal or Goal()

    @property
    def is_risky(self) -> bool:
        return self.has_enemies

    @property
    def objective(self) -> Objective:
        distance = self.distance
        return Objective(self.cap or walk_cap(int(distance[distance < UNREACHABLE].max())))


def _time_to_arrive(pomdp: POMDP, cap: int) -> int:
    """The cap, doubled until a further step adds nothing to an informed agent's chance."""
    if pomdp.transitions.are_certain:
        return cap
    outcome, probability, first = pomdp.transitions
    chance = pomdp.is_goal.astype(float)
    for steps in range(1, min(MOST_CAP, _MOST_WEIGHED // len(outcome))):
        ahead = np.add.reduceat(probability * chance[outcome], first[:-1])
        best = ahead.reshape(-1, pomdp.actions).max(axis=1)
        if steps * (best - chance[: len(best)]).max() <= _NOTHING:
            break
        chance[: len(best)] = best
        cap *= 2 if steps == cap else 1
    return min(cap, MOST_CAP)


def model_problem(model: POMDPModel, conditions: Conditions) -> ModelProblem:
    """It is judged in steps if its only aim is a goal, and it has no discount."""
    under = model_under(model, **conditions.model_rules()) if tables_of(model).goal else model
    counts_steps = tables_of(under).goal is not None and under.discount == 1
    return (GoalModelProblem if counts_steps else ModelProblem)(model, conditions)
