"""The conditions of a task: what is seen, the noise, where trials begin, and the walk cap."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, fields, replace
from typing import Any, Final

from mass.errors import MazeError, brief, check_count, hint
from mass.maze.maze import Maze, chosen_starts
from mass.maze.noise import Noise, noise_of
from mass.maze.sensors import sensor_named
from mass.utils.keywords import value_like
from mass.utils.labels import unquoted

MOST_CAP: Final = 1_000_000
_USUAL: Final = {
    "sensor": "8",
    "effector_noise": 0,
    "detector_noise": 0,
    "slip": "any",
    "corners": "cut",
}


@dataclass(frozen=True)
class Conditions:
    """As the user asked for them. None leaves the choice to the task."""

    effector_noise: float = 0
    detector_noise: float = 0
    slip: str = "any"
    sensor: str | int | None = None
    corners: str | None = None
    starts: object = None
    cap: int | None = None

    def __post_init__(self) -> None:
        noise_of(self.effector_noise, self.detector_noise, self.slip)
        sensor_named(self.sensor)
        if self.corners not in (None, "cut", "blocked"):
            raise MazeError(f"corners must be cut or blocked, not {brief(self.corners)}")
        if self.cap is not None:
            check_count("cap", self.cap, 1, MOST_CAP)

    @property
    def noise(self) -> Noise:
        return noise_of(self.effector_noise, self.detector_noise, self.slip)

    def changed(self, values: Mapping[str, Any]) -> "Conditions":
        """With some given anew, perhaps as text."""
        kinds = {"effector_noise": 0.0, "detector_noise": 0.0, "cap": 0}
        parsed = {k: value_like(kinds[k], k, v) for k, v in values.items() if k in kinds and v}
        texts = {k: unquoted(v) for k, v in values.items() if isinstance(v, str)}
        return replace(self, **{**values, **texts, **parsed})

    def check_for_pomdp(self) -> None:
        if self != Conditions(cap=self.cap):
            raise MazeError("is a POMDP model, so of the conditions only the cap can be chosen")

    def imposed_on(self, maze: Maze) -> Maze:
        changes: dict[str, Any] = {}
        if self.sensor is not None:
            changes["sensor"] = str(self.sensor)
        if self.corners is not None:
            changes["corners"] = self.corners
        if self.starts is not None:
            changes["starts"] = chosen_starts(self.start_cells, maze.start)
        return replace(maze, **changes) if changes else maze

    @property
    def start_cells(self) -> object:
        """`starts`, with text such as "2,1 6,1" read as cells."""
        if not (isinstance(self.starts, str) and "," in self.starts):
            return self.starts
        try:
            return [tuple(map(int, cell.split(","))) for cell in self.starts.split()]
        except ValueError:
            raise MazeError(f"starts are written as 2,1 6,1, not {brief(self.starts)}") from None


CONDITIONS: Final = tuple(each.name for each in fields(Conditions))


def conditions_from(keywords: Mapping[str, Any]) -> Conditions:
    for key in keywords:
        if key not in CONDITIONS:
            raise MazeError(f"unknown keyword {key!r}{hint(key, CONDITIONS)}")
    return Conditions(**keywords)


def conditions_of(
    noise: Noise,
    cap: int | None,
    starts: Iterable[Sequence[int] | int] | None = None,
    maze: Maze | None = None,
) -> dict[str, Any]:
    """The field `conditions` of a result. Only a maze has a sensor and corners."""
    return {
        "sensor": (maze.sensor or str(maze.moves)) if maze else None,
        "effector_noise": noise.effector_noise,
        "detector_noise": noise.detector_noise,
        "slip": noise.slip if noise.effector_noise else "any",
        "starts": [c if isinstance(c, int) else list(c) for c in starts] if starts else None,
        "corners": maze.corners if maze else None,
        "cap": cap,
    }


def has_noise(conditions: Mapping[str, Any]) -> bool:
    return bool(conditions.get("effector_noise") or conditions.get("detector_noise"))


def unusual(conditions: Mapping[str, Any]) -> dict[str, Any]:
    """Those that differ from a plain task's, leaving out the cap, which every task has."""
    return {
        key: value
        for key, value in conditions.items()
        if key != "cap" and value not in (None, _USUAL.get(key))
    }
