"""`POMDPModel.from_gymnasium`: an environment's states are listed, and the model is checked."""

import os
from collections.abc import Callable, Hashable, Sequence
from contextlib import closing, redirect_stdout, suppress
from operator import attrgetter
from pathlib import Path
from typing import Any, Final

import gymnasium

from mass.errors import MazeError, brief
from mass.pomdp.enumeration import (
    Enumeration,
    Limit,
    TooLargeError,
    enumerated,
    failure,
)
from mass.pomdp.gym.adapter import is_minigrid, made, name_of_env
from mass.pomdp.gym.checking import PartingError, check
from mass.pomdp.gym.draws import Draws
from mass.pomdp.gym.snapshots import Env, Snapshots
from mass.pomdp.gym.stepping import (
    MOST_STEPS,
    MOST_TRIES,
    MOST_UNSEEN,
    SnapshotStepper,
    Stepper,
    TableStepper,
)
from mass.pomdp.gym.worlds import HiddenWorld, TabledWorld
from mass.pomdp.interface import OwnInterface, hashable
from mass.pomdp.named import POMDPModel
from mass.utils.importing import ONE_AT_A_TIME
from mass.utils.seeding import Use, stream

MOST_STATES: Final = 10_000  # at effort 1
_REPEATED_STEPS: Final = 3000
_FIRST_TRIES: Final = 20  # enough to tell how many steps have to be sampled


def gymnasium_model(
    env: Any,
    state: Callable[[Any], Any] | None,
    actions: Sequence[int | str] | None,
    name: str | None,
    effort: float,
    seed: int,
) -> POMDPModel:
    if isinstance(env, str):
        with closing(made(env)) as own:
            return gymnasium_model(own, state, actions, name, effort, seed)
    if not isinstance(env, gymnasium.Env):
        raise MazeError(f"env must be one Gymnasium environment, or its ID, not {brief(env)}")
    try:
        # Whatever it prints would be repeated many thousand times, and among the results.
        with ONE_AT_A_TIME, Path(os.devnull).open("w") as nowhere, redirect_stdout(nowhere):
            return _Modeller(env, state, actions, effort, seed).model(name or name_of_env(env))
    except MazeError:
        raise
    except Exception as error:
        raise failure("the environment", error) from error


def _world_of(env: Env, state: Callable[[Any], Any] | None) -> HiddenWorld:
    if is_minigrid(env):
        from mass.pomdp.gym.minigrid import MinigridWorld

        return MinigridWorld(env, state)
    if state is not None:
        return HiddenWorld(env, state)
    if hasattr(env.unwrapped, "P"):
        return TabledWorld(env)
    space = env.observation_space
    is_real = isinstance(space, gymnasium.spaces.Box) and space.low.dtype.kind == "f"
    cause = "its observations are continuous" if is_real else "it has no table of transitions"
    raise MazeError(
        f"{cause}; if it has up to {MOST_STATES:,} states, give POMDPModel.from_gymnasium a "
        "function state(env) that tells them"
    )


class _Modeller:
    def __init__(self, env: Env, state: Any, actions: Any, effort: float, seed: int) -> None:
        self._world = _world_of(env, state)
        if actions is not None:
            self._world.choose(actions)
        self._snapshots = Snapshots(env, self._world.constant)
        self._effort = effort
        self._rng = stream(seed, Use.SAMPLING)

    def model(self, name: str) -> POMDPModel:
        world = self._world
        found, stepper = self._checked()
        tables = found.tables._replace(
            horizon=world.horizon,
            goal=world.goal(found.tables),
            sampling=stepper.sampling,
        )
        interface = OwnInterface(
            [stepper.observations[each] for each in found.observations],
            world.actions,
            tuple(map(world.action_name, world.actions)),
            world.offered,
        )
        names = (world.state_name(each.state) for each in found.states)
        return found._replace(tables=tables).model(name, 1.0, names, interface)

    def _checked(self) -> tuple[Enumeration, Stepper]:
        """A wrapper or a subclass can make a table untrue. The environment is then stepped."""
        if isinstance(self._world, TabledWorld):
            with suppress(PartingError, AttributeError, LookupError, TypeError):
                return self._check(*self._enumerate(TableStepper))
        try:
            return self._check(*self._stepped(samples_all=False))
        except PartingError:
            if self._repeats_itself():
                raise
        return self._check(*self._stepped(samples_all=True))

    def _repeats_itself(self) -> bool:
        """Whether a seed fixes what some random actions bring."""
        actions = self._rng.choice(self._world.actions, _REPEATED_STEPS).tolist()
        return self._course(actions) == self._course(actions)

    def _course(self, actions: list[int]) -> list[Hashable]:
        env = self._world.env
        course = list[Hashable]()
        with self._snapshots.borrowing():
            env.reset(seed=0)
            for action in actions:
                observation, reward, terminated, truncated, _ = env.step(action)
                course.append(
                    (hashable(observation), float(reward), self._world.state(observation))
                )
                if terminated or truncated:
                    env.reset()
        return course

    def _stepped(self, samples_all: bool) -> tuple[Enumeration, Stepper]:
        found, stepper = self._by_snapshots(_FIRST_TRIES, samples_all)
        if stepper.sampled_steps:
            tries = max(self._effort, 1) * min(MOST_TRIES, MOST_STEPS / stepper.sampled_steps)
            found, stepper = self._by_snapshots(int(tries), samples_all)
        if (sampling := stepper.sampling) and sampling.unseen > MOST_UNSEEN:
            raise TooLargeError(
                f"{sampling.outcomes:,} tries of a step leave {sampling.unseen:.0%} of its "
                "outcomes unseen"
            )
        return found, stepper

    def _by_snapshots(self, samples: int, samples_all: bool) -> tuple[Enumeration, Any]:
        def stepper(world: HiddenWorld, limit: Limit) -> Stepper:
            world.prepare(draws := Draws(self._rng))
            return SnapshotStepper(world, limit, self._snapshots, draws, samples, samples_all)

        return self._enumerate(stepper)

    def _enumerate(
        self, stepper_of: Callable[[HiddenWorld, Limit], Stepper]
    ) -> tuple[Enumeration, Stepper]:
        limit = Limit(MOST_STATES, self._effort)
        with self._snapshots.borrowing():
            self._world.env.reset(seed=int(self._rng.integers(10**6)))
            stepper = stepper_of(self._world, limit)
            observe = attrgetter("observation")
            found = enumerated(stepper.starts(), stepper.step, observe, stepper.actions, limit)
        return found, stepper

    def _check(self, found: Enumeration, stepper: Stepper) -> tuple[Enumeration, Stepper]:
        with self._snapshots.borrowing():
            check(found, stepper, self._rng)
        return found, stepper
