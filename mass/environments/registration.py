"""Registering with Gymnasium, without importing it.

``gymnasium.make("mass:mass/Maze-v0")`` expects that importing `mass` has registered the name. But
Gymnasium would double the time that every command takes to start, so if it is not loaded yet, the
registration waits until it is.
"""

import sys
from collections.abc import Sequence
from importlib.machinery import ModuleSpec
from importlib.util import find_spec
from types import ModuleType

from mass.defaults import EPISODE_CAP


def register_when_possible() -> None:
    if "gymnasium" in sys.modules:
        _register()
    else:
        sys.meta_path.insert(0, _AwaitGymnasium())


def _register() -> None:
    import gymnasium

    if "mass/Maze-v0" in gymnasium.registry:
        return
    gymnasium.register(
        "mass/Maze-v0",
        entry_point="mass.environments.maze_env:MazeEnv",
        vector_entry_point="mass.environments.maze_env:MazeVectorEnv",
        max_episode_steps=EPISODE_CAP,
    )
    gymnasium.register(
        "mass/POMDP-v0",
        entry_point="mass.environments.model_env:ModelEnv",
        vector_entry_point="mass.environments.model_env:ModelVectorEnv",
        max_episode_steps=EPISODE_CAP,
    )
    gymnasium.register("mass/RMPX-v0", "mass.environments.gridworld_envs:MultiplexerEnv")
    for name, world in (
        ("Corridor", "corridor"),
        ("Grid", "grid"),
        ("SimpleMaze", "simple-maze"),
    ):
        gymnasium.register(
            f"mass/{name}-v0",
            "mass.environments.gridworld_envs:GridworldEnv",
            kwargs={"name": world},
        )


class _AwaitGymnasium:
    """Leaves the finding to the usual finders, and adds a last step to the loading."""

    _looking = False

    def find_spec(
        self, name: str, path: Sequence[str] | None = None, target: ModuleType | None = None
    ) -> ModuleSpec | None:
        if name != "gymnasium" or self._looking:
            return None
        self._looking = True
        try:
            spec = find_spec(name)
        finally:
            self._looking = False
        if spec is None or spec.loader is None:
            return None
        load = spec.loader.exec_module

        def load_and_register(module: ModuleType) -> None:
            load(module)
            if module.__name__ == name:  # A loader may be shared between modules.
                _register()

        spec.loader.exec_module = load_and_register  # type: ignore[method-assign]
        return spec
