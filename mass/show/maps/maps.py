"""The maps of a maze, and of what a learner has made of it."""

from collections import Counter
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from mass.defaults import FOOD_REWARD
from mass.errors import MazeError
from mass.learners.core.learner import CellIds, Layout, LearntMap
from mass.maze.cells import EMPTY
from mass.maze.maze import Maze
from mass.maze.views import percept_texts
from mass.maze.world import World, at_starts, solvable_world, start_count, total_distance, valencies
from mass.measures.aliasing import CELL_TYPES, TYPE_MEANINGS, cell_types
from mass.measures.memoryless import Memoryless
from mass.measures.q_learning import TRIALS, Protocol, Run
from mass.show.maps.picture import (
    CUT_OFF,
    FIRST_TYPE,
    STUCK,
    Coefficients,
    Picture,
    Scale,
    keys_shown,
    on_scale,
)
from mass.show.maps.scene import round_strides
from mass.solvers.hsvi.memoryless import StochasticPolicy

_DECADES = 6  # of Q-values below the reward that the colours tell apart, at most
LEAST_DRAWN = 0.02  # A move with less chance than this gets no arrow.
_ENDLESS = 1000  # A cell that takes this many times the mean steps is drawn as stuck.
_ALIASING_TITLES = {"distinct": "no aliasing", "pseudo": "pseudo-aliasing"}
_NOT_PROVEN = "The best found within the work budget; it is not proven."
_CHANCES = (
    f"The best policy found. Each move with a chance of {LEAST_DRAWN:.0%} or more is shown; in a "
    "picture, likelier moves are longer."
)

_APART, _SHARED, _CONFUSED = range(FIRST_TYPE + 1, FIRST_TYPE + 4)
_MEANINGS = {
    _APART: "told apart from its look-alikes",
    _SHARED: "shares its ID with a look-alike",
    _CONFUSED: "has no ID, or several",
}


def steps_map(maze: Maze, world: World) -> Picture:
    distance = world.distance[: len(world.successor)]
    shades, scale = scaled(distance, "steps to food")
    title = f"steps to food, mean {total_distance(world) / start_count(world):.2f}"
    return replace(laid_out(maze, world, "steps", title, shades, numbers=distance), scale=scale)


def policy_map(maze: Maze, world: World) -> Picture:
    shades, scale = scaled(world.distance[: len(world.successor)], "steps to food")
    picture = laid_out(maze, world, "policy", "optimal moves", shades, arrows=world.best)
    return replace(picture, scale=scale)


def aliasing_map(maze: Maze, world: World) -> Picture:
    types = cell_types(world)
    aliased = valencies(world) > 1
    labels = (np.cumsum(aliased) * aliased).astype(np.int32)[world.observation[: len(types)]]
    shades = np.where(types, types + (FIRST_TYPE - 1), EMPTY).astype(np.uint8)
    meanings = {
        shade: f"{'' if name == 'pseudo' else 'type '}{name}: {TYPE_MEANINGS[name]}"
        for shade, name in enumerate(CELL_TYPES[1:], FIRST_TYPE)
    }
    highest = CELL_TYPES[types.max()]
    title = _ALIASING_TITLES.get(highest, f"aliasing type {highest}")
    keys = keys_shown(meanings, shades)
    return replace(laid_out(maze, world, "aliasing", title, shades, numbers=labels), keys=keys)


def q_steps_map(maze: Maze, world: World, run: Run, protocol: Protocol) -> Picture:
    stuck = run.steps == protocol.stuck_cap
    steps = np.where(stuck, 0, run.steps)
    shades, scale = _scaled_or_stuck(steps, stuck, "steps taken")
    title = f"Q-learner's steps, {_stuck_starts(world, stuck)}"
    picture = laid_out(maze, world, "q-steps", title, shades, numbers=steps)
    return replace(picture, scale=scale, caption=_training(run))


def memoryless_map(maze: Maze, world: World, best: Memoryless) -> Picture:
    stuck = best.steps == best.cap
    shades, scale = _scaled_or_stuck(np.where(stuck, 0, best.steps), stuck, "steps taken")
    arrows = (1 << best.policy).astype(np.uint8)[world.observation[: len(stuck)]]
    title = f"deterministic memoryless, {_stuck_starts(world, stuck)}"
    picture = laid_out(maze, world, "memoryless", title, shades, arrows=arrows)
    return replace(picture, scale=scale, caption="" if best.lower == best.mean else _NOT_PROVEN)


def stochastic_map(maze: Maze, world: World, best: StochasticPolicy | None) -> Picture:
    if best is None:
        raise MazeError("the search for a stochastic policy is past its work budget here")
    # A cell that no trial visits may have no way out.
    stuck = best.state_costs > _ENDLESS * best.cost
    steps = np.where(stuck, 0, best.state_costs).round().astype(np.int32)
    shades, scale = _scaled_or_stuck(steps, stuck, "expected steps")
    chances = best.probability[world.observation[: len(stuck)]].astype(np.float32)
    title = f"stochastic memoryless, mean {best.cost:.2f}"
    picture = laid_out(maze, world, "stochastic", title, shades, chances=chances)
    return replace(picture, scale=scale, caption=_CHANCES)


def likely_moves(chances: NDArray[np.float32]) -> NDArray[np.uint8]:
    """A bit for each move that is likely enough to draw. Moves are the last axis."""
    return np.packbits(chances >= LEAST_DRAWN, axis=-1, bitorder="little")[..., 0]


def q_values_map(maze: Maze, world: World, run: Run) -> Picture:
    decades = np.log10(run.values / FOOD_REWARD)
    span = int(np.clip(np.ceil(-decades.min()), 1, _DECADES))
    shades = on_scale(1 + decades / span)
    ticks = [(step / span, f"{FOOD_REWARD / 10 ** (span - step):g}") for step in range(span + 1)]
    if decades.min() < -span:
        ticks[0] = 0, "≤" + ticks[0][1]
    state = world.observation[: len(world.successor)]
    title = "Q-learner's coefficients"
    greedy = (1 << run.values.argmax(axis=1)).astype(np.uint8)[state]
    states = on_grid(maze, world, state + 1) - 1
    return replace(
        laid_out(maze, world, "q-values", title, shades.max(axis=1)[state], arrows=greedy),
        coefficients=Coefficients(states, run.values, shades, percept_texts(maze, world)),
        scale=Scale("Q-value, log scale", ticks),
        caption=f"Arrows are the greedy moves. {_training(run)}",
    )


def laid_out(
    maze: Maze,
    world: World,
    name: str,
    title: str,
    shades: NDArray[np.uint8],
    *,
    numbers: NDArray[np.int32] | None = None,
    arrows: NDArray[np.uint8] | None = None,
    chances: NDArray[np.float32] | None = None,
) -> Picture:
    """A picture from arrays that have an entry for each empty cell that can reach food."""
    grid = np.where(maze.cells == EMPTY, CUT_OFF, maze.cells).astype(np.uint8)
    grid.flat[world.position[: len(shades)]] = shades
    if chances is not None:
        arrows = likely_moves(chances)
    given = {"numbers": numbers, "arrows": arrows, "chances": chances}
    labels = {key: on_grid(maze, world, each) for key, each in given.items() if each is not None}
    return Picture(maze, name, title, grid, **labels)


def on_grid(maze: Maze, world: World, values: NDArray[Any]) -> Any:
    """A value for each empty cell, laid out on the maze's grid with zeros elsewhere."""
    grid = np.zeros((maze.cells.size, *values.shape[1:]), values.dtype)
    grid[world.position[: len(values)]] = values
    return grid.reshape(*maze.cells.shape, *values.shape[1:])


def scaled(steps: NDArray[np.int32], title: str) -> tuple[NDArray[np.uint8], Scale]:
    """Shades for steps from 1 up, and their colour bar."""
    most = max(int(steps.max()), 2)
    stride = next(each for each in round_strides() if each >= most / 5)
    inner = [tick for tick in range(stride, most, stride) if 1 < tick <= most - 0.8 * stride]
    ticks = [((tick - 1) / (most - 1), f"{tick:,}") for tick in (1, *inner, most)]
    return on_scale((steps - 1) / np.float32(most - 1)), Scale(title, ticks)


def _scaled_or_stuck(
    steps: NDArray[np.int32], stuck: NDArray[np.bool_], title: str
) -> tuple[NDArray[np.uint8], Scale | None]:
    """As `scaled`, with stuck cells in their own shade, and no bar if all of them are stuck."""
    shades, scale = scaled(steps, title)
    shades[stuck] = STUCK
    return shades, None if stuck.all() else scale


def _stuck_starts(world: World, stuck: NDArray[np.bool_]) -> str:
    return f"{np.count_nonzero(at_starts(world, stuck)):,} of {start_count(world):,} starts stuck"


def _training(run: Run) -> str:
    cut_short = f", cut to {run.trials:,} trials by the work budget" if run.trials < TRIALS else ""
    return f"The median run{cut_short}; other seeds may differ."


def learnt_pictures(learnt: LearntMap, maze: Maze, agent: str) -> list[Picture]:
    world = solvable_world(maze, reachable_only=True)
    if isinstance(learnt, CellIds):
        return [_id_map(maze, world, learnt.ids, agent)]
    layout = _layout_map(learnt, maze)
    chances = [] if learnt.chances is None else [_chance_map(layout, learnt.chances)]
    return [steps_map(maze, world), layout, *chances]


def _id_map(maze: Maze, world: World, ids: list[set[int]], agent: str) -> Picture:
    states = world.observation[: len(ids)].tolist()
    aliased = valencies(world) > 1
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
