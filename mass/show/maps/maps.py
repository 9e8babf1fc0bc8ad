"""The maps of a maze, and of what a learner has made of it."""

from collections import Counter
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from mass.defaults import FOOD_REWARD
from mass.errors import MazeError
from mass.learners.core.learner import CellIds, Layout, LearntMap
from mass.maze.cells import EMPTY, Grid
from mass.maze.maze import Maze
from mass.maze.views import percept_texts
from mass.maze.world import World, at_starts, solvable_world, stuck_cap, valencies
from mass.measures.aliasing import CELL_TYPES, TYPE_MEANINGS, cell_types
from mass.measures.memoryless import Memoryless, best_memoryless
from mass.measures.optima import best_stochastic_memoryless
from mass.measures.options import QLearner
from mass.measures.q_learning import TRIALS, Run, median_run, protocol_for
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

_DECADES = 6  # of Q-values below the reward that the colours tell apart, at most
_LEAST_DRAWN = 0.02  # A move with less chance than this gets no arrow.
_ENDLESS = 1000  # A cell that takes this many times the mean steps is drawn as stuck.
_ALIASING_TITLES = {"distinct": "no aliasing", "pseudo": "pseudo-aliasing"}
_NOT_PROVEN = "The best found within the work budget; it is not proven."
_CHANCES = (
    f"The best policy found. Each move with a chance of {_LEAST_DRAWN:.0%} or more is shown; in a "
    "picture, likelier moves are longer."
)

_TYPE_KEYS = {
    shade: f"{'' if name == 'pseudo' else 'type '}{name}: {TYPE_MEANINGS[name]}"
    for shade, name in enumerate(CELL_TYPES[1:], FIRST_TYPE)
}
_APART, _SHARED, _CONFUSED = range(FIRST_TYPE + 1, FIRST_TYPE + 4)
_ID_KEYS = {
    _APART: "told apart from its look-alikes",
    _SHARED: "shares its ID with a look-alike",
    _CONFUSED: "has no ID, or several",
}


@dataclass(frozen=True)
class Atlas:
    """The maps of one maze, with a method for each. A policy that several show is found once.

    Until they are laid out, arrays have an entry for each empty cell that can reach food.
    """

    maze: Maze
    world: World
    q_learner: QLearner = field(default_factory=QLearner)
    effort: float = 1

    @classmethod
    def of(cls, maze: Maze, **options: Any) -> "Atlas":
        return cls(maze, solvable_world(maze, reachable_only=True), **options)

    @property
    def distance(self) -> NDArray[np.int32]:
        return self.world.distance[: len(self.world.successor)]

    @property
    def observation(self) -> NDArray[np.int32]:
        return self.world.observation[: len(self.world.successor)]

    @cached_property
    def deterministic(self) -> Memoryless:
        return best_memoryless(self.world, self.effort)

    @cached_property
    def q_run(self) -> Run:
        learner = self.q_learner
        protocol = protocol_for(self.world, learner.alpha, learner.gamma, self.effort)
        return median_run(self.world, protocol, learner.seed, learner.q_runs)

    def steps(self) -> Picture:
        title = f"steps to food, mean {at_starts(self.world, self.distance).mean():.2f}"
        shades, scale = _scaled(self.distance, "steps to food")
        return self.laid_out("steps", title, shades, numbers=self.distance, scale=scale)

    def policy(self) -> Picture:
        shades, scale = _scaled(self.distance, "steps to food")
        return self.laid_out("policy", "optimal moves", shades, arrows=self.world.best, scale=scale)

    def aliasing(self) -> Picture:
        types = cell_types(self.world)
        aliased = valencies(self.world) > 1
        labels = (np.cumsum(aliased) * aliased).astype(np.int32)[self.observation]
        shades = np.where(types, types + (FIRST_TYPE - 1), EMPTY).astype(np.uint8)
        highest = CELL_TYPES[types.max()]
        title = _ALIASING_TITLES.get(highest, f"aliasing type {highest}")
        keys = keys_shown(_TYPE_KEYS, shades)
        return self.laid_out("aliasing", title, shades, numbers=labels, keys=keys)

    def memoryless(self) -> Picture:
        best = self.deterministic
        stuck = best.steps == best.cap
        shades, scale = _scaled(best.steps, "steps taken", stuck)
        moves = (1 << best.policy).astype(np.uint8)[self.observation]
        title = f"deterministic memoryless, {self._stuck_starts(stuck)}"
        caption = "" if best.lower == best.mean else _NOT_PROVEN
        return self.laid_out(
            "memoryless", title, shades, arrows=moves, scale=scale, caption=caption
        )

    def stochastic(self) -> Picture:
        best = best_stochastic_memoryless(self.maze, self.world, self.deterministic, self.effort)
        if best is None:
            raise MazeError("the search for a stochastic policy is past its work budget here")
        # A cell that no trial visits may have no way out.
        stuck = best.state_costs > _ENDLESS * best.cost
        shades, scale = _scaled(best.state_costs.round(), "expected steps", stuck)
        chances = best.probability[self.observation].astype(np.float32)
        title = f"stochastic memoryless, mean {best.cost:.2f}"
        return self.laid_out("stochastic", title, shades, chances, scale=scale, caption=_CHANCES)

    def q_steps(self) -> Picture:
        stuck = self.q_run.steps == stuck_cap(self.world)
        steps = np.where(stuck, 0, self.q_run.steps)
        shades, scale = _scaled(steps, "steps taken", stuck)
        title = f"Q-learner's steps, {self._stuck_starts(stuck)}"
        caption = _training(self.q_run)
        return self.laid_out("q-steps", title, shades, numbers=steps, scale=scale, caption=caption)

    def q_values(self) -> Picture:
        values = self.q_run.values
        shades, scale = _log_scaled(values)
        states = self.on_grid(self.observation + 1) - 1
        return self.laid_out(
            "q-values",
            "Q-learner's coefficients",
            shades.max(axis=1)[self.observation],
            arrows=(1 << values.argmax(axis=1)).astype(np.uint8)[self.observation],
            coefficients=Coefficients(states, values, shades, percept_texts(self.maze, self.world)),
            scale=scale,
            caption=f"Arrows are the greedy moves. {_training(self.q_run)}",
        )

    def laid_out(
        self,
        name: str,
        title: str,
        shades: Grid,
        chances: NDArray[np.float32] | None = None,
        *,
        numbers: NDArray[np.int32] | None = None,
        arrows: Grid | None = None,
        **legend: Any,
    ) -> Picture:
        """The picture of these arrays. Any further keywords are those of `Picture`."""
        grid = np.where(self.maze.cells == EMPTY, CUT_OFF, self.maze.cells).astype(np.uint8)
        grid.flat[self.world.position[: len(shades)]] = shades
        if chances is not None:
            arrows = _likely_moves(chances)
        given = {"numbers": numbers, "arrows": arrows, "chances": chances}
        labels = {key: self.on_grid(each) for key, each in given.items() if each is not None}
        return Picture(self.maze, name, title, grid, **labels, **legend)

    def on_grid(self, values: NDArray[Any]) -> Any:
        """These values on the maze's grid, with zeros elsewhere."""
        grid = np.zeros((self.maze.cells.size, *values.shape[1:]), values.dtype)
        grid[self.world.position[: len(values)]] = values
        return grid.reshape(*self.maze.cells.shape, *values.shape[1:])

    def _stuck_starts(self, stuck: NDArray[np.bool_]) -> str:
        starts = at_starts(self.world, stuck)
        return f"{starts.sum():,} of {len(starts):,} starts stuck"


def learnt_pictures(learnt: LearntMap, maze: Maze, agent: str) -> list[Picture]:
    atlas = Atlas.of(maze)
    if isinstance(learnt, CellIds):
        return [_id_map(atlas, learnt.ids, agent)]
    layout = _layout_map(learnt, maze)
    chances = [] if learnt.chances is None else [_chance_map(layout, learnt.chances)]
    return [atlas.steps(), layout, *chances]


def _id_map(atlas: Atlas, ids: list[set[int]], agent: str) -> Picture:
    states = atlas.observation.tolist()
    aliased = valencies(atlas.world) > 1
    holders = Counter((state, id) for state, own in zip(states, ids, strict=True) for id in own)
    numbers = np.array([min(own) if len(own) == 1 else 0 for own in ids], np.int32)
    shared = [holders[pair] > 1 for pair in zip(states, numbers.tolist(), strict=True)]
    verdicts = np.where(numbers == 0, _CONFUSED, np.where(shared, _SHARED, _APART))
    shades = np.where(aliased[states], verdicts, EMPTY).astype(np.uint8)
    picture = atlas.laid_out("ids", f"IDs given by {agent}", shades, numbers=numbers)
    caption = "IDs count from 1 within each percept."
    return replace(picture, keys=keys_shown(_ID_KEYS, shades), caption=caption)


def _layout_map(layout: Layout, like: Maze) -> Picture:
    """A map that was laid out from its moves, with the steps to food that it predicts."""
    kinds, known, steps, clashes, _ = layout
    shades, _ = _scaled(steps, "")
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
        arrows=_likely_moves(chances),
        chances=chances,
        caption="An arrow for each way that the move towards food was learnt to go, with a "
        f"chance of {_LEAST_DRAWN:.0%} or more. Likelier ways are longer.",
    )


def _likely_moves(chances: NDArray[np.float32]) -> Grid:
    """A bit for each move that is likely enough to draw. Moves are the last axis."""
    return np.packbits(chances >= _LEAST_DRAWN, axis=-1, bitorder="little")[..., 0]


def _scaled(
    steps: NDArray[Any], title: str, stuck: NDArray[np.bool_] | bool = False
) -> tuple[Grid, Scale | None]:
    """Shades for steps from 1 up, and their colour bar, unless every cell is stuck."""
    steps = np.where(stuck, 0, steps).astype(np.int32)
    most = max(int(steps.max()), 2)
    stride = next(each for each in round_strides() if each >= most / 5)
    inner = [tick for tick in range(stride, most, stride) if 1 < tick <= most - 0.8 * stride]
    ticks = [((tick - 1) / (most - 1), f"{tick:,}") for tick in (1, *inner, most)]
    shades = np.where(stuck, STUCK, on_scale((steps - 1) / np.float32(most - 1)))
    return shades, None if np.all(stuck) else Scale(title, ticks)


def _log_scaled(values: NDArray[np.float64]) -> tuple[Grid, Scale]:
    """Shades for Q-values, and their colour bar."""
    decades = np.log10(values / FOOD_REWARD)
    span = int(np.clip(np.ceil(-decades.min()), 1, _DECADES))
    ticks = [(step / span, f"{FOOD_REWARD / 10 ** (span - step):g}") for step in range(span + 1)]
    if decades.min() < -span:
        ticks[0] = 0, "≤" + ticks[0][1]
    return on_scale(1 + decades / span), Scale("Q-value, log scale", ticks)


def _training(run: Run) -> str:
    cut_short = f", cut to {run.trials:,} trials by the work budget" if run.trials < TRIALS else ""
    return f"The median run{cut_short}; other seeds may differ."
