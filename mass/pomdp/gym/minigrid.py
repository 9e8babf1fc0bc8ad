"""What is particular to Minigrid: where its state lies, and that its reward falls with time."""

from collections.abc import Callable, Hashable
from itertools import chain, product
from math import inf, isclose
from typing import Any, Final, cast

import numpy as np
from minigrid.core.world_object import Lava, Wall, WorldObj

from mass.errors import MazeError
from mass.pomdp.gym.draws import Draws
from mass.pomdp.gym.snapshots import Env
from mass.pomdp.gym.worlds import HiddenWorld
from mass.pomdp.tables import Goal, Tables

_HEADINGS: Final = ("east", "south", "west", "north")
_NOTHING: Final = (0, 0, 0)
_PLAIN: Final = {int, bool, str, type(None)}
# These attributes are counted apart, or are no part of the state.
_APART: Final = {
    *("agent_pos", "agent_dir", "carrying", "grid", "step_count", "place_obj", "spec"),
    *("_np_random", "_np_random_seed", "actions", "action_space", "observation_space"),
    *("reward_range", "room_grid"),
}
_LOSS: Final = 0.9  # of the reward, over a whole episode
_NEVER: Final = 1e-15  # a chance that is lost in rounding


class MinigridWorld(HiddenWorld):
    """Its step count is no part of the state, so arriving pays 1, and it is judged in steps."""

    constant = (Wall, Lava)

    def __init__(self, env: Env, state: Callable[[Any], Any] | None) -> None:
        super().__init__(env, state or self._own_state)
        self._core = cast(Any, env.unwrapped)
        self._is_own = state is None
        self._scenes: dict[Hashable, int] = {}
        self._pays_as_usual = True
        self._is_stepping = False
        self._max_steps = 0  # Some tasks know theirs only once they are reset.

    def _own_state(self, env: Env) -> tuple[int, int, int, int]:
        """The agent's place and heading, and the number of all else: the *scene*."""
        core = self._core
        cells = core.grid.grid
        grid = bytes(chain.from_iterable([each.encode() if each else _NOTHING for each in cells]))
        hidden = [each.contains.encode() for each in cells if each and each.contains]
        # Such as the mission, the target's place, and the order in which obstacles move.
        facts = [
            value if type(value) in _PLAIN else _fact(value, cells)
            for name, value in vars(core).items()
            if name not in _APART
        ]
        carried = core.carrying and (core.carrying.encode(), _fact(core.carrying.contains, []))
        scene = self._scenes.setdefault((grid, carried, *hidden, *facts), len(self._scenes) + 1)
        x, y = core.agent_pos
        return int(x), int(y), int(core.agent_dir), scene

    def state_name(self, state: Any) -> str:
        if not self._is_own:
            return super().state_name(state)
        x, y, heading, scene = state
        return f"x{x}y{y}-{_HEADINGS[heading]}-{scene}"

    def action_name(self, action: int) -> str:
        is_own = self.env.action_space is self._core.action_space
        return str(self._core.actions(action).name) if is_own else super().action_name(action)

    def prepare(self, draws: Draws) -> None:
        """Minigrid draws places until one is free. One draw among the free ones is as good."""
        super().prepare(draws)
        core = self._core
        self._max_steps = core.max_steps
        self.horizon = min(self.horizon or core.max_steps, core.max_steps)
        place_obj = type(core).place_obj

        def place_at_once(
            obj: Any, top: Any = None, size: Any = None, reject_fn: Any = None, max_tries: Any = inf
        ) -> Any:
            if not (draws.is_scripted and core.np_random is draws):
                return place_obj(core, obj, top, size, reject_fn, max_tries)
            places = _places(core.grid, top, size)
            agent = core.agent_pos is not None and tuple(core.agent_pos)
            free = [each for each in places if core.grid.get(*each) is None and each != agent]
            free = [each for each in free if not (reject_fn and reject_fn(core, each))]
            failing = (1 - len(free) / len(places)) ** (max_tries + 1)
            # A reset that fails begins no episode.
            failing *= not free or (self._is_stepping and failing > _NEVER)
            chances = [(1 - failing) / len(free) for _ in free] + [failing] * (failing > 0)
            if (chosen := draws.among(chances)) == len(free):
                raise RecursionError("no free place was drawn")
            return place_obj(core, obj, free[chosen], (1, 1))

        core.place_obj = place_at_once

    def step(self, action: int, taken: int) -> tuple[Any, float, bool, bool]:
        self._is_stepping = True
        outcome = super().step(action, taken)
        self._is_stepping = False
        return outcome

    def _reward(self, paid: float, terminated: bool) -> float:
        if paid and not terminated:
            raise MazeError(
                f"it pays {paid:g} for a step on the way, and a Minigrid task is judged only by "
                "its steps to the goal; take off the wrapper that changes its rewards"
            )
        if paid <= 0:
            return paid
        usual = 1 - _LOSS * self._core.step_count / self._max_steps
        self._pays_as_usual &= isclose(paid, usual, rel_tol=1e-6)
        return 1.0

    def goal(self, tables: Tables) -> Goal:
        return Goal(1, -_LOSS / self._max_steps) if self._pays_as_usual else Goal()


def _fact(value: Any, cells: list[Any]) -> Hashable:
    """An object counts as what it is and where, and what is too complex to compare as nothing."""
    if isinstance(value, WorldObj):
        return value.encode(), cells.index(value) if value in cells else None
    if isinstance(value, list | tuple):
        return tuple([_fact(each, cells) for each in value])
    if type(value).__module__.endswith("babyai.core.verifier"):  # How far its mission has come.
        return _fact([*vars(value).values()], cells)
    return value if isinstance(value, int | str | np.integer) else None


def _places(grid: Any, top: Any, size: Any) -> list[tuple[int, int]]:
    """Those of a rectangle that are on the grid."""
    left, up = (max(each, 0) for each in ((0, 0) if top is None else top))
    width, height = (grid.width, grid.height) if size is None else size
    columns = range(left, min(left + width, grid.width))
    return list(product(columns, range(up, min(up + height, grid.height))))
