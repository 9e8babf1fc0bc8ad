"""The maps of a maze."""

from typing import TypeVar

import numpy as np
from numpy.typing import NDArray

from mass.defaults import FOOD_REWARD
from mass.errors import MazeError
from mass.maze.cells import EMPTY
from mass.maze.maze import Maze
from mass.maze.views import percept_texts
from mass.maze.world import World, at_starts, start_count, total_distance, valencies
from mass.measures.aliasing import CELL_TYPES, TYPE_MEANINGS, cell_types
from mass.measures.memoryless import Memoryless
from mass.measures.q_learning import TRIALS, Protocol, Run
from mass.show.maps.palette import CUT_OFF, FIRST_TYPE, STUCK, on_scale
from mass.show.maps.picture import Coefficients, Key, Picture, Scale
from mass.show.maps.shapes import round_strides
from mass.solvers.hsvi.memoryless import StochasticPolicy

Value = TypeVar("Value", bound=np.generic)
_DECADES = 6  # of Q-values below the reward that the colours tell apart, at most
LEAST_DRAWN = 0.02  # A move with less chance than this gets no arrow.
_ENDLESS = 1000  # A cell that takes this many times the mean steps is drawn as stuck.


def steps_map(maze: Maze, world: World) -> Picture:
    distance = world.distance[: len(world.successor)]
    shades, scale = scaled(distance, "steps to food")
    title = f"steps to food, mean {total_distance(world) / start_count(world):.2f}"
    numbers = on_grid(maze, world, distance)
    return Picture(maze, "steps", title, shades_on_grid(maze, world, shades), numbers, scale=scale)


def policy_map(maze: Maze, world: World) -> Picture:
    shades, scale = scaled(world.distance[: len(world.successor)], "steps to food")
    arrows = on_grid(maze, world, world.best)
    return Picture(
        maze,
        "policy",
        "optimal moves",
        shades_on_grid(maze, world, shades),
        arrows=arrows,
        scale=scale,
    )


def aliasing_map(maze: Maze, world: World) -> Picture:
    types, aliased = cell_types(world), valencies(world) > 1
    labels = (np.cumsum(aliased) * aliased).astype(np.int32)[world.observation[: len(types)]]
    shades = np.where(types, types + (FIRST_TYPE - 1), EMPTY).astype(np.uint8)
    present = {
        code: CELL_TYPES[code] for code in np.flatnonzero(np.bincount(types)).tolist() if code
    }
    keys = [
        Key(FIRST_TYPE - 1 + code, f"{'type ' if code > 1 else ''}{name}: {TYPE_MEANINGS[name]}")
        for code, name in present.items()
    ]
    highest = CELL_TYPES[types.max()]
    title = {"distinct": "no aliasing", "pseudo": "pseudo-aliasing"}.get(highest)
    return Picture(
        maze,
        "aliasing",
        title or f"aliasing type {highest}",
        shades_on_grid(maze, world, shades),
        on_grid(maze, world, labels),
        keys=keys,
    )


def q_steps_map(maze: Maze, world: World, run: Run, protocol: Protocol) -> Picture:
    stuck = run.steps == protocol.stuck_cap
    steps = np.where(stuck, 0, run.steps)
    shades, scale = _scaled_or_stuck(steps, stuck, "steps taken")
    return Picture(
        maze,
        "q-steps",
        f"Q-learner's steps, {_stuck_starts(world, stuck)}",
        shades_on_grid(maze, world, shades),
        on_grid(maze, world, steps),
        scale=scale,
        caption=_training(run),
    )


def memoryless_map(maze: Maze, world: World, best: Memoryless) -> Picture:
    stuck = best.steps == best.cap
    shades, scale = _scaled_or_stuck(np.where(stuck, 0, best.steps), stuck, "steps taken")
    arrows = (1 << best.policy).astype(np.uint8)[world.observation[: len(stuck)]]
    return Picture(
        maze,
        "memoryless",
        f"deterministic memoryless, {_stuck_starts(world, stuck)}",
        shades_on_grid(maze, world, shades),
        arrows=on_grid(maze, world, arrows),
        scale=scale,
        caption=""
        if best.lower == best.mean
        else "The best found within the work budget; it is not proven.",
    )


def stochastic_map(maze: Maze, world: World, best: StochasticPolicy | None) -> Picture:
    if best is None:
        raise MazeError("the search for a stochastic policy is past its work budget here")
    # A cell that no trial visits may have no way out.
    stuck = best.state_costs > _ENDLESS * best.cost
    steps = np.where(stuck, 0, best.state_costs).round().astype(np.int32)
    shades, scale = _scaled_or_stuck(steps, stuck, "expected steps")
    chances = best.probability[world.observation[: len(stuck)]].astype(np.float32)
    return Picture(
        maze,
        "stochastic",
        f"stochastic memoryless, mean {best.cost:.2f}",
        shades_on_grid(maze, world, shades),
        arrows=on_grid(maze, world, likely_moves(chances)),
        chances=on_grid(maze, world, chances),
        scale=scale,
        caption=f"The best policy found. Each move with a chance of {LEAST_DRAWN:.0%} or more is "
        "shown; in a picture, likelier moves are longer.",
    )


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
    return Picture(
        maze,
        "q-values",
        "Q-learner's coefficients",
        shades_on_grid(maze, world, shades.max(axis=1)[state]),
        arrows=on_grid(maze, world, (1 << run.values.argmax(axis=1)).astype(np.uint8)[state]),
        coefficients=Coefficients(
            on_grid(maze, world, state + 1) - 1, run.values, shades, percept_texts(maze, world)
        ),
        scale=Scale("Q-value, log scale", ticks),
        caption=f"Arrows are the greedy moves. {_training(run)}",
    )


def on_grid(maze: Maze, world: World, values: NDArray[Value]) -> NDArray[Value]:
    """A value for each empty cell, laid out on the maze's grid with zeros elsewhere."""
    grid = np.zeros((maze.cells.size, *values.shape[1:]), values.dtype)
    grid[world.position[: len(values)]] = values
    return grid.reshape(*maze.cells.shape, *values.shape[1:])


def shades_on_grid(
    maze: Maze, world: World, of_empty_cells: NDArray[np.uint8]
) -> NDArray[np.uint8]:
    """The maze's cells, with these shades for the empty ones that can reach food."""
    shades = np.where(maze.cells == EMPTY, CUT_OFF, maze.cells).astype(np.uint8)
    shades.flat[world.position[: len(of_empty_cells)]] = of_empty_cells
    return shades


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
