"""What a learner has made of a maze."""

from collections import Counter
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from mass.learners.core.maps import CellIds, Layout, LearntMap
from mass.maze.cells import EMPTY
from mass.maze.maze import Maze
from mass.maze.world import World, solvable_world, valencies
from mass.show.maps.maps import LEAST_DRAWN, laid_out, likely_moves, scaled, steps_map
from mass.show.maps.palette import CUT_OFF, FIRST_TYPE
from mass.show.maps.picture import Picture, keys_shown

_APART, _SHARED, _CONFUSED = range(FIRST_TYPE + 1, FIRST_TYPE + 4)
_MEANINGS = {
    _APART: "told apart from its look-alikes",
    _SHARED: "shares its ID with a look-alike",
    _CONFUSED: "has no ID, or several",
}


def learnt_pictures(learnt: LearntMap, maze: Maze, agent: str) -> list[Picture]:
    world = solvable_world(maze, reachable_only=True)
    if isinstance(learnt, CellIds):
        return [_id_map(maze, world, learnt.ids, agent)]
    layout = _layout_map(learnt, maze)
    chances = [] if learnt.chances is None else [_chance_map(layout, learnt.chances)]
    return [steps_map(maze, world), layout, *chances]


def _id_map(maze: Maze, world: World, ids: list[set[int]], agent: str) -> Picture:
    states, aliased = world.observation[: len(ids)].tolist(), valencies(world) > 1
    holders = Counter((state, id) for state, own in zip(states, ids, strict=True) for id in own)
    numbers = np.array([min(own) if len(own) == 1 else 0 for own in ids], np.int32)
    shared = [holders[pair] > 1 for pair in zip(states, numbers.tolist(), strict=True)]
    verdicts = np.where(numbers == 0, _CONFUSED, np.where(shared, _SHARED, _APART))
    shades = np.where(aliased[states], verdicts, EMPTY).astype(np.uint8)
    picture = laid_out(maze, world, "ids", f"IDs given by {agent}", shades, numbers=numbers)
    caption = "IDs count from 1 within each percept."
    return replace(picture, keys=keys_shown(_MEANINGS, shades), caption=caption)


def _layout_map(layout: Layout, like: Maze) -> Picture:
    """A map that was laid out from its moves, with the steps to food that it predicts."""
    kinds, known, steps, clashes, _ = layout
    shades, _ = scaled(steps, "")
    shades = np.where(steps > 0, shades, np.where(known, kinds, CUT_OFF))
    shades = np.where(clashes, _SHARED, shades)
    meanings = {CUT_OFF: "not seen", _SHARED: "places that fall on one another"}
    return Picture(
        Maze(kinds, moves=like.moves, name="learnt map"),
        "learnt",
        "steps to food, as learnt",
        shades.astype(np.uint8),
        steps,
        keys=keys_shown(meanings, shades),
        caption="Laid out by its moves: a torus is unrolled, and unlinked parts lie apart.",
    )


def _chance_map(layout: Picture, chances: NDArray[np.float32]) -> Picture:
    return replace(
        layout,
        title="where the best move goes",
        numbers=None,
        arrows=likely_moves(chances),
        chances=chances,
        caption="An arrow for each way that the move towards food was learnt to go, with a "
        f"chance of {LEAST_DRAWN:.0%} or more. Likelier ways are longer.",
    )
