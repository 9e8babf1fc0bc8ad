"""The map that a survey gives, for exploring on and for planning on."""

from typing import Final, NamedTuple

import numpy as np

from mass.kernels.arrays import Indices, Offsets, Records, layout
from mass.kernels.compiling import kernel
from mass.learners.cartographer.visits import Visits, root
from mass.learners.core.percepts import FAILURE, FIRST_PERCEPT, GOAL, PerceptTable, is_onto_food
from mass.maze.world import UNREACHABLE, World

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
        place, percept = number[visit], graph.visits[visit].percept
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
    places, links32 = np.zeros(len(links), PLACE), links.astype(np.int32)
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
    head, tail = 0, 1
    while head < tail:
        place = queue[head]
        head += 1
        for origin in origins[first[place] : first[place + 1]]:
            if places[origin].distance == UNREACHABLE:
                places[origin].distance, queue[tail] = places[place].distance + 1, origin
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
