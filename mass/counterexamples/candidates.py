"""The mazes to try: a ladder of sizes within an order, and the smaller mazes near a given one."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import replace
from itertools import cycle, islice, product, takewhile
from math import ceil, floor, sqrt
from typing import Any, Final

import numpy as np

from mass.defaults import MAZE_TYPES
from mass.errors import MazeError
from mass.generation.memory_rounds import play_memory_round
from mass.generation.order import ANY, Order, Range, allowed_counts, check_feasible, order_from
from mass.generation.rounds import play_round
from mass.generation.t_mazes import t_maze_rounds
from mass.generation.variants import meets, nudged, with_a_cell_closed
from mass.maze.cells import EMPTY, WALL, Grid
from mass.maze.maze import Maze
from mass.utils.seeding import Use, stream

_USUAL_MOST: Final = 60  # empty cells, unless the order asks for more
_MOST_CELLS: Final = 2500
_MOST_SIDE: Final = 200
_GROWTH: Final = 1.25  # from each rung to the next
_LONGEST_LINE: Final = 12  # A flat frame has room for a straight corridor of up to so many cells.
_CELLS_TO_AN_OPEN_ONE: Final = 2.5  # at least, in a frame
_STRAIGHTNESS: Final = (0.9, 0.5, 0.1)  # of a rung's rounds in turn
_STOCK: Final = 6  # new mazes taken from a round
_MOST_DRAWS: Final = 200  # of a round's mazes, among which those are sought
_MOST_MISSES: Final = 3  # rounds in a row without a new maze, after which a rung is given up
_NUDGES: Final = 6
_CELLS_A_MICROSECOND: Final = 20  # that the generator assesses


def empty_cells(maze: Maze) -> int:
    return int(np.count_nonzero(maze.cells == EMPTY))


def _side_for_starts(order: Order) -> int:
    """Of the least square that has them all inside its wall."""
    return max((max(start) + 2 for start in order.starts), default=0)


class Candidates:
    """Without a `size`, a maze is made in a frame that suits it, and loses any wall to spare.

    Attributes:
        work: What making them has cost so far.
    """

    def __init__(self, settings: Mapping[str, Any], seed: int) -> None:
        given = {key: value for key, value in settings.items() if value is not None}
        is_of_t_mazes = "cues" in given or "length" in given
        self._is_sized = is_of_t_mazes or "size" in given
        self._order = order_from(given if is_of_t_mazes else {"size": 3, "count": 1, **given})
        self._varies_straightness = "straightness" not in given
        self._seed = seed
        self._rng = stream(seed, Use.GENERATION)
        self._offered = set[Maze]()
        self._misses = Counter[Order]()
        self._stock = defaultdict[Order, list[Maze]](list)
        self._straightness = defaultdict[Order, Iterator[float]](lambda: cycle(_STRAIGHTNESS))
        self._rungs = [] if is_of_t_mazes else self._ladder()
        self.work = 0.0

    def ascending(self, fewer_than: float) -> Iterator[Maze | None]:
        """A maze for each rung and type, from the smallest, again and again while there are any.

        It gives None where a round gave no new maze, since that is work too.
        """
        if self._order.cues:
            played = (each for made in t_maze_rounds(self._order) for each in made.found)
            mazes = (self._maze(each.order or self._order, each.cells) for each in played)
            yield from takewhile(lambda maze: empty_cells(maze) < fewer_than, mazes)
        while rungs := [each for each in self._rungs if self._is_open(each, fewer_than)]:
            yield from (self._drawn(each, fewer_than) for each in rungs)

    def closures(self, maze: Maze) -> Iterator[Maze]:
        """Each maze of the order that closing one cell gives, from the smallest.

        Those of one size are shuffled, lest the cells that cannot be closed always come first.
        """
        if self._order.cues:
            return
        order = self._framing(maze.cells)
        closed = {each.tobytes(): each for each in with_a_cell_closed(order, maze.cells)}
        shuffled = self._rng.permutation(list(closed.values()))
        for cells in sorted(shuffled, key=lambda each: np.count_nonzero(each == EMPTY)):
            if meets(order, cells, self._rng):
                yield self._maze(order, cells)

    def nearby(self, maze: Maze) -> Maze | None:
        """A new and smaller maze of the order that a few edits lead to, if they do."""
        if self._order.cues:
            return None
        room = np.pad(maze.cells, int(self._is_trimmed), constant_values=WALL)
        order = self._framing(room)
        for cells in nudged(order, room, _NUDGES, self._rng):
            is_smaller = np.count_nonzero(cells == EMPTY) < empty_cells(maze)
            if is_smaller and meets(order, cells, self._rng):
                other = self._maze(order, cells)
                if self._is_new(other):
                    return other
        return None

    def _ladder(self) -> list[Order]:
        """The rungs: for each range of empty cells, an order for each type that could be met."""
        order = self._order
        if max(*order.size, _side_for_starts(order)) > _MOST_SIDE:
            raise MazeError(f"the search takes mazes of up to {_MOST_SIDE} cells a side")
        types = [order.type] if order.type or order.is_by_memory else MAZE_TYPES[::-1]
        rungs = []
        refusal = MazeError(
            f"empty_cells {order.empty_cells} cannot be met: the search takes from 1 to "
            f"{_MOST_CELLS:,}"
        )
        for cells, kind in product(self._sizes(), types):
            for size in self._frames_for(int(cells.most)):
                rung = replace(order, size=size, type=kind, empty_cells=cells)
                try:
                    check_feasible(rung)
                except MazeError as error:
                    refusal = error
                else:
                    rungs.append(rung)
                    break
        if not rungs:
            # If the order itself is at fault, this says so in its own terms, and not a rung's.
            check_feasible(order if self._is_sized else replace(order, size=(_MOST_SIDE,) * 2))
            raise refusal
        return rungs

    def _sizes(self) -> Iterator[Range]:
        """Ever wider ranges of empty cells, which together are all that the search may have."""
        order = self._order
        least, most = order.empty_cells
        if self._is_sized:
            check_feasible(order)
            counts = allowed_counts(order)
            least, most = counts[0] - order.food, counts[-1] - order.food
        elif most == ANY.most:
            most = max(_USUAL_MOST, 2 * least)
        most = floor(max(0, min(most, _MOST_CELLS)))
        least = ceil(max(1, min(least, most + 1)))
        while least <= most:
            top = min(most, max(least, floor(_GROWTH * (least - 1))))
            yield Range(least, top)
            least = top + 1

    def _frames_for(self, empty: int) -> list[tuple[int, int]]:
        """Sizes to try in turn. Where the share of walls is ordered, the usual one may not do."""
        order = self._order
        if self._is_sized:
            return [order.size]
        opened = empty + order.food
        side = ceil(sqrt(_CELLS_TO_AN_OPEN_ONE * opened))
        if not order.toroidal:
            side = max(side, min(opened, _LONGEST_LINE)) + 2
        side = max(side, _side_for_starts(order))
        sides = range(3, 3 * side) if self._counts_walls else [side]
        return [(each, each) for each in sides if each <= _MOST_SIDE]

    def _is_open(self, order: Order, fewer_than: float) -> bool:
        return order.empty_cells.least < fewer_than and self._misses[order] < _MOST_MISSES

    def _drawn(self, rung: Order, fewer_than: float) -> Maze | None:
        """One of a few from each round, which costs as much as a quick learner's run."""
        stock = [maze for maze in self._stock[rung] if empty_cells(maze) < fewer_than]
        if not stock:
            stock = list(islice(filter(self._is_new, self._round(rung, fewer_than)), _STOCK))
        self._misses[rung] = 0 if stock else self._misses[rung] + 1
        self._stock[rung] = stock[1:]
        return stock[0] if stock else None

    def _round(self, rung: Order, fewer_than: float) -> Iterator[Maze]:
        least, most = rung.empty_cells
        order = replace(rung, empty_cells=Range(least, min(most, fewer_than - 1)))
        if self._varies_straightness:
            order = replace(order, straightness=next(self._straightness[rung]))
        with suppress(MazeError):  # The open share may rule out what is left of the rung.
            played = (play_memory_round if order.is_by_memory else play_round)(order, self._rng)
            self.work += played.work / _CELLS_A_MICROSECOND
            yield from (self._maze(order, each.cells) for each in islice(played.found, _MOST_DRAWS))

    def _is_new(self, maze: Maze) -> bool:
        """A maze that is turned or mirrored is new, since a policy may tell the difference."""
        is_new = maze not in self._offered
        self._offered.add(maze)
        return is_new

    def _framing(self, cells: Grid) -> Order:
        return replace(self._order, size=(cells.shape[1], len(cells)))

    @property
    def _counts_walls(self) -> bool:
        return (self._order.density, self._order.open) != (ANY, ANY)

    @property
    def _is_trimmed(self) -> bool:
        """Whether the order is the same for a maze without its spare rows and columns of wall."""
        order = self._order
        return not (self._is_sized or order.toroidal or order.starts or self._counts_walls)

    def _maze(self, order: Order, cells: Grid) -> Maze:
        if self._is_trimmed:
            rows, columns = np.nonzero(cells != WALL)
            cells = cells[rows.min() - 1 : rows.max() + 2, columns.min() - 1 : columns.max() + 2]
        source = f"mass counterexample, seed {self._seed}"
        return order.maze(cells, name="counterexample", source=source)
