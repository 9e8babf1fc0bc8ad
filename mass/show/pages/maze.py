"""The web page of one maze."""

from base64 import b64encode
from collections.abc import Iterator
from typing import Final, NamedTuple

import numpy as np

from mass.maze.cells import KIND_NAMES, SYMBOLS, move_names
from mass.maze.maze import Maze
from mass.maze.sensors import sight_of
from mass.maze.views import kinds_shown, percept_texts
from mass.maze.world import World, at_starts, solvable_world
from mass.measures.aliasing import CELL_TYPES, cell_types
from mass.measures.memoryless import best_memoryless
from mass.measures.optima import best_stochastic_memoryless
from mass.measures.profile import Profile
from mass.measures.q_learning import Protocol, Run, median_run, protocol_for
from mass.show.maps import maps
from mass.show.maps.board import LONGEST_SIDE
from mass.show.maps.layout import figure
from mass.show.maps.picture import Picture
from mass.show.maps.scene import svg_text
from mass.show.pages.published import beside_published
from mass.show.wording import difficulty
from mass.show.wording.phrases import reading
from mass.show.wording.statements import statements

MOST_CELLS_TO_POINT_AT: Final = 300_000
_MAP_ROOM: Final = 1100
_TYPE_TEXTS: Final = {
    "distinct": "none",
    "pseudo": "pseudo: a look-alike has the same best move and distance",
    "I": "type I: a look-alike has the same best move, at another distance",
    "II": "type II: a look-alike needs another move, at another distance",
    "III": "type III: a look-alike needs another move, at the same distance",
}


class _Trained(NamedTuple):
    run: Run
    protocol: Protocol


def maze_content(maze: Maze, profile: Profile, effort: float) -> dict[str, object]:
    world = solvable_world(maze, reachable_only=True)
    trained = _median_q_learner(world, profile, effort)
    stuck = None
    if trained:
        steps = at_starts(world, trained.run.steps)
        stuck = int(np.count_nonzero(steps == trained.protocol.stuck_cap))
    pictures = _pictures(maze, world, profile, effort, trained) if is_drawable(maze) else ()
    figures = ((picture, figure(picture, _MAP_ROOM, named=False)) for picture in pictures)
    return {
        "title": maze.name,
        "source": maze.source,
        "reading": reading(maze),
        "toroidal": maze.toroidal,
        "is_noisy": profile.is_noisy,
        "notes": maze.notes,
        "grade": difficulty.grade(profile),
        "explanation": difficulty.explanation(profile),
        "steps": difficulty.steps_table(profile, stuck),
        "memory": difficulty.memory_needed(profile),
        "beside": beside_published(maze, profile),
        "groups": statements(profile),
        "maps": [(each.map, svg_text(drawn.scene, each.title), drawn) for each, drawn in figures],
        "cells": _cell_data(maze, world) if maze.cells.size <= MOST_CELLS_TO_POINT_AT else None,
        "symbols": {SYMBOLS[kind]: KIND_NAMES[kind] for kind in kinds_shown(maze)},
        "most_cells": MOST_CELLS_TO_POINT_AT,
    }


def is_drawable(maze: Maze) -> bool:
    return bool(max(maze.cells.shape) <= LONGEST_SIDE)


def _median_q_learner(world: World, profile: Profile, effort: float) -> _Trained | None:
    if not (learning := profile.q_learning):
        return None
    protocol = protocol_for(world, learning.alpha, learning.gamma, effort)
    return _Trained(median_run(world, protocol, learning.seed, learning.runs), protocol)


def _pictures(
    maze: Maze, world: World, profile: Profile, effort: float, trained: _Trained | None
) -> Iterator[Picture]:
    yield from (draw(maze, world) for draw in (maps.aliasing_map, maps.steps_map, maps.policy_map))
    if profile.memoryless_bounds:
        deterministic = best_memoryless(world, effort)
        yield maps.memoryless_map(maze, world, deterministic)
        if profile.stochastic_memoryless_steps not in (None, deterministic.mean):
            best = best_stochastic_memoryless(maze, world, deterministic, effort)
            yield maps.stochastic_map(maze, world, best)
    if trained:
        yield maps.q_steps_map(maze, world, *trained)
        yield maps.q_values_map(maze, world, trained.run)


def _cell_data(maze: Maze, world: World) -> dict[str, object]:
    """What the page's script needs, as grids of little-endian numbers in base 64."""
    empty = len(world.successor)
    grids = {
        "state": (world.observation[:empty] + 1).astype("<i4"),
        "distance": world.distance[:empty].astype("<i4"),
        "best": world.best,
        "type": cell_types(world),
    }
    encoded = {k: b64encode(maps.on_grid(maze, world, v).tobytes()) for k, v in grids.items()}
    return {key: text.decode() for key, text in encoded.items()} | {
        "rows": maze.cells.shape[0],
        "columns": maze.cells.shape[1],
        "toroidal": maze.toroidal,
        "moves": move_names(maze.moves),
        "percepts": percept_texts(maze, world),
        "seen": sight_of(maze.sensor, maze.moves, maze.toroidal).places[:, :2].tolist(),
        "types": [_TYPE_TEXTS[name] for name in CELL_TYPES],
    }
