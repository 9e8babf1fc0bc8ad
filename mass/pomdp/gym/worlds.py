"""What has to be known of an environment to model it: its state, its limit and its rewards."""

from collections.abc import Callable, Hashable, Iterable
from typing import Any, Final

from gymnasium import wrappers
from gymnasium.spaces import Discrete
from gymnasium.wrappers import TimeLimit

from mass.errors import MazeError, brief, brief_line, hint
from mass.pomdp.enumeration import MOST_ACTIONS, failure, unhashable
from mass.pomdp.gym.draws import Draws
from mass.pomdp.gym.snapshots import Env, layers_of
from mass.pomdp.interface import hashable, name_of
from mass.pomdp.tables import LARGEST_REWARD, Goal, Tables, goal_of

# These wrappers change no observation, reward or transition.
HARMLESS: Final = (
    TimeLimit,
    wrappers.OrderEnforcing,
    wrappers.PassiveEnvChecker,
    wrappers.RecordEpisodeStatistics,
)


def step_limit(env: Env) -> int | None:
    """The least of its time limits. Its spec knows only the outermost, if it has a spec at all."""
    limits = [each._max_episode_steps for each in layers_of(env) if isinstance(each, TimeLimit)]
    return min(limits, default=env.spec.max_episode_steps if env.spec else None)


class HiddenWorld:
    """An environment whose state a function gives, and whose rewards are taken as they are."""

    constant: tuple[type, ...] = ()  # objects that no step changes

    def __init__(self, env: Env, state: Callable[[Any], Any]) -> None:
        self.env = env
        self._state = state
        space = env.action_space
        if not isinstance(space, Discrete) or space.n > MOST_ACTIONS:
            raise MazeError(f"a model has up to {MOST_ACTIONS:,} discrete actions, not {space}")
        self.offered = tuple(range(int(space.start), int(space.start + space.n)))
        self.actions = self.offered  # those that may be taken
        self.horizon = step_limit(env)
        self._longest = 0  # the most steps after which an episode has gone on

    def choose(self, actions: Any) -> None:
        """Allow only these of its actions, by number or by name."""
        chosen = [*actions] if isinstance(actions, Iterable) else []
        if isinstance(actions, str) or not chosen:
            raise MazeError(f"actions must be a list of some of its actions, not {brief(actions)}")
        by_name = {self.action_name(each): each for each in self.offered}
        for each in chosen:
            if each not in (by_name if isinstance(each, str) else self.offered):
                raise MazeError(f"it has no action {brief(each)}{hint(str(each), by_name)}")
        self.actions = tuple(dict.fromkeys(int(by_name.get(each, each)) for each in chosen))

    def state(self, observation: Any) -> Hashable:
        """The hidden state, now that it has shown this."""
        try:
            state: Hashable = self._state(self.env)
        except Exception as error:
            raise failure("state(env)", error) from error
        try:
            hash(state)
        except TypeError:
            raise unhashable("state(env)", state) from None
        return state

    def state_name(self, state: Hashable) -> str:
        return name_of(state)

    def action_name(self, action: int) -> str:
        return str(action)

    def prepare(self, draws: Draws) -> None:
        """Have it take its random numbers from these."""
        self.env.unwrapped.np_random = draws

    def step(self, action: int, taken: int) -> tuple[Any, float, bool, bool]:
        """Take the step of this number, counting from 1. Its cuts show its limit."""
        try:
            answer = self.env.step(action)
        except Exception as error:
            raise failure(f"step({action})", error) from error
        try:
            observation, reward, terminated, truncated, _ = answer
            if not abs(reward := float(reward)) <= LARGEST_REWARD:
                raise ValueError
        except (TypeError, ValueError):
            raise MazeError(
                "its step must give (observation, reward, terminated, truncated, info), with a "
                f"finite reward, not {brief_line(answer)}"
            ) from None
        if not terminated:
            self._note(taken, bool(truncated))
        ended = bool(terminated)
        return observation, self._reward(reward, ended), ended, bool(truncated)

    def _note(self, taken: int, truncated: bool) -> None:
        if truncated:
            self.horizon = min(taken, self.horizon or taken)
        else:
            self._longest = max(self._longest, taken)
        if self.horizon and self._longest >= self.horizon:
            raise MazeError(
                f"it truncates some episodes at step {self.horizon} and not others, and a model "
                "can only have one limit; have it terminate them instead"
            )

    def _reward(self, paid: float, terminated: bool) -> float:
        return paid

    def goal(self, tables: Tables) -> Goal | None:
        return goal_of(tables)


class TabledWorld(HiddenWorld):
    """An environment with a table `P`. Its state is its `s`, or else what it shows."""

    def __init__(self, env: Env) -> None:
        super().__init__(env, lambda env: getattr(env.unwrapped, "s", None))

    def state(self, observation: Any) -> Hashable:
        state = super().state(observation)
        return hashable(observation if state is None else state)
