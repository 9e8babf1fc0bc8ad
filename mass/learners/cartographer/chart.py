"""The map that a survey gives, for exploring on, planning on and drawing."""

from collections import defaultdict
from typing import Final, NamedTuple

import numpy as np

from mass.errors import MazeError
from mass.kernels.arrays import Indices, Offsets, Reals, Records, layout
from mass.kernels.compiling import kernel
from mass.learners.cartographer.visits import Visits, root
from mass.learners.core.learner import Layout
from mass.learners.core.percepts import FAILURE, FIRST_PERCEPT, GOAL, PerceptTable, is_onto_food
from mass.maze.cells import COLUMN_STEP, EMPTY, ENEMY, FOOD, ROW_STEP, WALL, Cell
from mass.maze.world import UNREACHABLE, World
from mass.pomdp.model import UNSEEN

UNTRIED: Final = 0
PLACE: Final = layout(
    percept="i4",
    next_alike="i4",
    distance="i4",
    came_from="i4",
    came_by="i4",
    heading="i4",
    searched="i8",
    is_start="?",
)

_GAP: Final = 4  # columns from one part of a map to the next


class Chart(NamedTuple):
    """The learnt map. Places count from FIRST_PERCEPT, so a link can also be GOAL or FAILURE."""

    places: Records
    links: Indices  # [place, move]
    tries: Indices  # [place, move] how little doubt is left about the link
    first_alike: Indices  # [percept] its first place


def chart_of(graph: Visits, visits: Offsets, starts: Offsets, percepts: PerceptTable) -> Chart:
    """The map of the places that `visits` stand for. Trials begin at the places of `starts`."""
    links, tries = np.zeros((2, FIRST_PERCEPT + len(visits), len(graph.back)), np.int32)
    first_alike = np.zeros(len(percepts.symbols), np.int32)
    chart = Chart(np.zeros(len(links), PLACE), links, tries, first_alike)
    number = np.zeros(graph.counts.visits, np.int32)
    number[np.append(np.arange(FIRST_PERCEPT), visits)] = np.arange(len(links))
    chart.places["percept"][:FIRST_PERCEPT] = 0, GOAL, FAILURE
    _draw(graph, visits, starts, number, percepts, chart)
    _measure_distances(chart)
    return chart


@kernel
def _draw(
    graph: Visits,
    visits: Offsets,
    starts: Offsets,
    number: Indices,
    percepts: PerceptTable,
    chart: Chart,
) -> None:
    for visit in visits:
        place = number[visit]
        percept = graph.visits[visit].percept
        chart.places[place].percept = percept
        chart.places[place].next_alike = chart.first_alike[percept]
        chart.first_alike[percept] = place
    for visit in visits:
        place = number[visit]
        this = chart.places[place]
        is_distinct = chart.first_alike[this.percept] == place and not this.next_alike
        for move in range(chart.links.shape[1]):
            link = number[root(graph, graph.links[visit, move])]
            if link == UNTRIED and is_onto_food(percepts, this.percept, move):
                link = GOAL  # What is seen need not be tried.
            chart.links[place, move] = link
            if link != UNTRIED:  # One from a look-alike is more in doubt.
                chart.tries[place, move] = 2 if is_distinct else 1
    for visit in starts:
        chart.places[number[root(graph, visit)]].is_start = True


def chart_of_links(links: Offsets, percept: Offsets) -> Chart:
    """A map to draw, from each place's links and percept."""
    places = np.zeros(len(links), PLACE)
    links32 = links.astype(np.int32)
    places["percept"] = percept
    chart = Chart(places, links32, np.zeros_like(links32), np.zeros(0, np.int32))
    _measure_distances(chart)
    return chart


def _measure_distances(chart: Chart) -> None:
    """Find each place's steps to food, searching backwards since a link may be one-way."""
    targets = chart.links.ravel()
    origins = np.argsort(targets, kind="stable") // chart.links.shape[1]
    first = np.append(0, np.bincount(targets, minlength=len(chart.places)).cumsum())
    chart.places["distance"] = UNREACHABLE
    _spread(chart.places, origins, first, np.empty(len(chart.places), np.int64))


@kernel
def _spread(places: Records, origins: Offsets, first: Offsets, queue: Offsets) -> None:
    places[GOAL].distance = 0
    queue[0] = GOAL
    head = 0
    tail = 1
    while head < tail:
        place = queue[head]
        head += 1
        for origin in origins[first[place] : first[place + 1]]:
            if places[origin].distance == UNREACHABLE:
                places[origin].distance = places[place].distance + 1
                queue[tail] = origin
                tail += 1


def world_of_chart(chart: Chart) -> World:
    """The places with a known way to food, as a maze's arrays. It observes the percepts.

    A move that is untried, or that leaves those places, stays where it is. It is for planning only:
    `members` are in no order, `position` holds places, and `percept_key` is blank.
    """
    distance, percept = chart.places["distance"], chart.places["percept"]
    places = np.flatnonzero((distance > 0) & (distance != UNREACHABLE))
    kept = np.append(places, [GOAL, FAILURE])
    number = np.full(len(distance), -1, np.int32)
    number[kept] = np.arange(len(kept))
    successor = number[chart.links[places]]
    successor = np.where(successor < 0, number[places, None], successor)
    percepts, empty = len(chart.first_alike), len(successor)
    observation = np.append(percept[places], [percepts, percepts + 1]).astype(np.int32)
    distance = distance[kept]
    best = np.packbits(distance[successor] < distance[:empty, None], axis=1, bitorder="little")
    return World(
        successor=successor,
        observation=observation,
        distance=distance,
        best=np.ascontiguousarray(best[:, 0]),
        position=kept.astype(np.int32),
        percept_key=np.zeros(percepts, np.int64),
        members=np.argsort(observation[:empty], kind="stable").astype(np.int32),
        first_member=np.append(0, np.bincount(observation[:empty], minlength=percepts).cumsum()),
        is_start=chart.places["is_start"][places],
    )


def laid_out(chart: Chart, percepts: PerceptTable, chances: Reals | None = None) -> Layout:
    """The cartographer's places on a grid, by the compass points of the moves between them.

    `chances` are by place and move, as a `Layout` has them by cell.
    """
    stride = len(ROW_STEP) // chart.links.shape[1]  # With four moves, it skips the diagonals.
    moves = list(zip(ROW_STEP[::stride], COLUMN_STEP[::stride], strict=True))
    at = _positions(chart, moves)
    if not at or not (chart.links == GOAL).any():
        raise MazeError("the cartographer has no map with food on it yet")
    shape = np.max(list(at.values()), axis=0) + 2
    layout = Layout(
        np.full(shape, WALL, np.uint8),
        np.zeros(shape, bool),
        np.zeros(shape, np.int32),
        np.zeros(shape, bool),
        None if chances is None else np.zeros((*shape, len(moves)), np.float32),
    )
    for place, (row, column) in at.items():
        seen = percepts.symbols[chart.places[place].percept]
        for move, (down, across) in enumerate(moves):
            kind = seen[percepts.ahead[move, 0]] if percepts.ahead[move, 0] != UNSEEN else None
            kind = kind or {GOAL: FOOD, FAILURE: ENEMY}.get(chart.links[place, move])
            if kind and layout.kinds[row + down, column + across] == WALL:
                layout.kinds[row + down, column + across] = kind
                layout.known[row + down, column + across] = True
    for place, cell in at.items():
        distance = chart.places[place].distance
        layout.clashes[cell] = layout.kinds[cell] == EMPTY
        layout.kinds[cell] = EMPTY
        layout.known[cell] = True
        layout.steps[cell] = 0 if distance == UNREACHABLE else distance
        if chances is not None and layout.chances is not None:
            layout.chances[cell] = chances[place]
    return layout


def _positions(chart: Chart, moves: list[Cell]) -> dict[int, Cell]:
    """The row and column of each place. Unconnected parts lie side by side."""
    ways = defaultdict[int, list[tuple[int, Cell]]](list)
    for place, move in np.argwhere(chart.links >= FIRST_PERCEPT).tolist():
        there = int(chart.links[place, move])
        (down, across) = moves[move]
        ways[place].append((there, (down, across)))
        ways[there].append((place, (-down, -across)))
    positions = dict[int, Cell]()
    left = 1
    for first in np.argsort(chart.places["distance"], kind="stable").tolist():
        if first in positions or first < FIRST_PERCEPT:
            continue
        part = {first: (0, 0)}
        waiting = [first]
        for place in waiting:
            for there, (down, across) in ways[place]:
                if there not in part:
                    part[there] = part[place][0] + down, part[place][1] + across
                    waiting.append(there)
        top, least = map(min, zip(*part.values(), strict=True))
        positions |= {place: (r - top + 1, c - least + left) for place, (r, c) in part.items()}
        left = max(positions[place][1] for place in part) + _GAP
    return positions
