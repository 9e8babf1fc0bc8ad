"""The web page of one maze."""

from base64 import b64encode
from collections.abc import Iterator
from typing import Final

import numpy as np

from mass.maze.cells import KIND_NAMES, SYMBOLS, move_names
from mass.maze.maze import Maze
from mass.maze.sensors import sight_of
from mass.maze.views import kinds_shown, percept_texts
from mass.maze.world import at_starts
from mass.measures.aliasing import CELL_TYPES, cell_types
from mass.measures.options import Measuring
from mass.measures.profile import Profile
from mass.show.maps.board import LONGEST_SIDE
from mass.show.maps.layout import figure
from mass.show.maps.maps import Atlas
from mass.show.maps.picture import Picture
from mass.show.maps.scene import svg_text
from mass.show.pages.play import MOST_CELLS, play_content
from mass.show.pages.published import beside_published
from mass.show.wording import difficulty
from mass.show.wording.phrases import reading
from mass.show.wording.statements import statements

_MOST_CELLS_TO_POINT_AT: Final = 300_000
_MAP_ROOM: Final = 1100
_TYPE_TEXTS: Final = {
    "distinct": "none",
    "pseudo": "pseudo: a look-alike has the same best move and distance",
    "I": "type I: a look-alike has the same best move, at another distance",
    "II": "type II: a look-alike needs another move, at another distance",
    "III": "type III: a look-alike needs another move, at the same distance",
}


def maze_content(maze: Maze, profile: Profile, measuring: Measuring) -> dict[str, object]:
    atlas = Atlas.of(maze, q_learner=measuring, effort=measuring.effort)
    stuck = None
    if profile.q_learning:
        steps = at_starts(atlas.world, atlas.q_run.steps)
        stuck = int(np.count_nonzero(steps == profile.q_learning.stuck_cap))
    pictures = _pictures(atlas, profile) if is_drawable(maze) else ()
    figures = ((picture, figure(picture, _MAP_ROOM)) for picture in pictures)
    cells = _cell_data(atlas) if maze.cells.size <= _MOST_CELLS_TO_POINT_AT else None
    play = None
    if cells and is_drawable(maze) and profile.empty_cells <= MOST_CELLS:
        play = play_content(maze, profile, measuring)
        cells["model"] = play["model"]
    return {
        "title": maze.name,
        "maze": maze,
        "reading": reading(maze),
        "is_noisy": profile.is_noisy,
        "grade": difficulty.grade(profile),
        "explanation": difficulty.explanation(maze, profile),
        "steps": difficulty.steps_table(profile, stuck),
        "memory": difficulty.memory_needed(profile),
        "beside": beside_published(maze, profile),
        "groups": statements(profile),
        "maps": [(each.map, svg_text(drawn.scene, each.title), drawn) for each, drawn in figures],
        "cells": cells,
        "play": play,
        "most_to_play": MOST_CELLS,
        "symbols": {SYMBOLS[kind]: KIND_NAMES[kind] for kind in kinds_shown(maze)},
        "most_cells": _MOST_CELLS_TO_POINT_AT,
    }


def is_drawable(maze: Maze) -> bool:
    return bool(max(maze.cells.shape) <= LONGEST_SIDE)


def _pictures(atlas: Atlas, profile: Profile) -> Iterator[Picture]:
    yield from (atlas.aliasing(), atlas.steps(), atlas.policy())
    if profile.memoryless_bounds:
        yield atlas.memoryless()
        if profile.stochastic_memoryless_steps not in (None, atlas.deterministic.mean):
            yield atlas.stochastic()
    if profile.q_learning:
        yield from (atlas.q_steps(), atlas.q_values())


def _cell_data(atlas: Atlas) -> dict[str, object]:
    """What the page's script needs, as grids of little-endian numbers in base 64."""
    maze = atlas.maze
    grids = {
        "state": (atlas.observation + 1).astype("<i4"),
        "distance": atlas.distance.astype("<i4"),
        "best": atlas.world.best,
        "type": cell_types(atlas.world),
    }
    encoded = {k: b64encode(atlas.on_grid(v).tobytes()).decode() for k, v in grids.items()}
    return encoded | {
        "rows": maze.cells.shape[0],
        "columns": maze.cells.shape[1],
        "toroidal": maze.toroidal,
        "moves": move_names(maze.moves),
        "percepts": percept_texts(maze, atlas.world),
        "seen": sight_of(maze.sensor, maze.moves, maze.toroidal).places[:, :2].tolist(),
        "types": [_TYPE_TEXTS[name] for name in CELL_TYPES],
    }
