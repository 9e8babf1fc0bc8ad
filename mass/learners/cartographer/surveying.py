"""From visits to places, merging on the strongest evidence first.

A percept whose visits can all be merged is taken to be one cell: an *anchor*. From the anchors
outward, each visit is then merged with the look-alike place that fits it best, or else *confirmed*
as a new place.
"""

from typing import Final, NamedTuple

import numpy as np

from mass.kernels.arrays import Offsets, Records, grown, layout
from mass.kernels.compiling import kernel, step
from mass.learners.cartographer.visits import (
    CONFLICT,
    JOINED,
    Visits,
    add_trials,
    keep,
    merge,
    new_visits,
    root,
    undo,
    with_room,
)
from mass.learners.core.percepts import FIRST_PERCEPT

_PERCEPT: Final = layout(anchor="i8", latest_place="i8")
_ALIASED: Final = -1
_WORK_A_STEP: Final = 400  # in pairs of visits compared


class _Places(NamedTuple):
    visit: Offsets  # [place]
    percepts: Records
    fringe: Offsets  # neighbours of places, which are not places themselves
    budget: int


class Survey:
    """The places found in some trials. More can be added, but a merge is never taken back."""

    def __init__(self, back: Offsets) -> None:
        self.graph = new_visits(back)
        self._percepts = np.zeros(0, _PERCEPT)
        self._places = np.zeros(0, np.int64)
        self._count = 0
        self._steps = 0
        self.starts = np.zeros(0, np.int64)  # the visits with which trials began

    @property
    def places(self) -> Offsets:
        """The visit that stands for each."""
        return self._places[: self._count]

    def add(self, steps: Records, percepts: int) -> bool:
        """Take in some trials. False if they contradict themselves."""
        first = int(self.graph.counts.visits)
        graph = with_room(self.graph, len(steps))
        self.graph = graph
        self._percepts = grown(self._percepts, percepts)
        self._places = grown(self._places, len(graph.visits))
        self._steps = self._steps + len(steps)
        if not add_trials(graph, steps):
            return False
        began = np.flatnonzero(graph.visits["first"][first : graph.counts.visits])
        self.starts = np.append(self.starts, first + began)
        seen = graph.visits["percept"][first : graph.counts.visits]
        commonest_first = first + np.lexsort((seen, -np.bincount(seen)[seen]))
        _merge_anchors(graph, self._percepts, commonest_first)
        anchors = first + np.flatnonzero(graph.visits["anchor"][first : graph.counts.visits])
        anchors = anchors[np.argsort(-graph.visits["merged"][anchors], kind="stable")]
        fringe = np.empty(1 + graph.counts.visits * graph.links.shape[1], np.int64)
        places = _Places(self._places, self._percepts, fringe, _WORK_A_STEP * self._steps)
        self._count = _settle(graph, places, self._count, anchors)
        return True

    def forget_visits(self) -> None:
        """Keep the places, and nothing of how they were found."""
        graph = self.graph
        kept = np.append(np.arange(FIRST_PERCEPT), self.places)
        roots = graph.visits["parent"]
        while not np.array_equal(roots, roots[roots]):
            roots = roots[roots]
        number = np.zeros(len(roots), np.int32)
        number[kept] = np.arange(len(kept))
        number = number[roots]
        visits = graph.visits[kept]
        percepts = self._percepts
        for array, field in (
            (visits, "parent"),
            (visits, "next_alike"),
            (percepts, "latest_place"),
            (percepts, "anchor"),
        ):
            array[field] = np.where(array[field] == _ALIASED, _ALIASED, number[array[field]])
        graph.counts.visits = len(kept)
        self._places = number[self.places].astype(np.int64)
        self.starts = np.unique(number[self.starts]).astype(np.int64)
        self.graph = graph._replace(
            visits=visits,
            links=number[graph.links[kept]],
            queue=np.zeros((0, 2), np.int32),
            log=np.zeros((0, 2), np.int32),
        )


@kernel
def _merge_anchors(graph: Visits, percepts: Records, commonest_first: Offsets) -> None:
    """Merge all the visits of each percept, or none."""
    start = 0
    visits = graph.visits
    for end in range(1, len(commonest_first) + 1):
        percept = visits[commonest_first[start]].percept
        if end < len(commonest_first) and visits[commonest_first[end]].percept == percept:
            continue
        anchor = percepts[percept].anchor or commonest_first[start]
        for visit in commonest_first[start:end]:
            if anchor != _ALIASED and merge(graph, anchor, visit) == CONFLICT:
                anchor = _ALIASED
                undo(graph)
        keep(graph)
        if anchor != _ALIASED:
            visits[root(graph, anchor)].anchor = True
        percepts[percept].anchor = anchor
        start = end


@kernel
def _settle(graph: Visits, places: _Places, count: int, anchors: Offsets) -> int:
    """Grow the map from its places, and then from each anchor. Gives the number of places."""
    size = 0
    for place in places.visit[:count]:
        size = _add_neighbours(graph, place, places.fringe, size)
    count = _spread(graph, places, count, size)
    for anchor in anchors:
        places.fringe[0] = anchor
        count = _spread(graph, places, count, 1)
    return count


@step
def _spread(graph: Visits, places: _Places, count: int, size: int) -> int:
    """Merge or confirm each visit of the fringe, those with the most evidence first."""
    percepts, fringe, budget = places.percepts, places.fringe, places.budget
    enough = np.inf
    while size and graph.counts.work <= budget:
        size = _still_open(graph, fringe, size)
        strongest = 0
        for index in range(size):
            visit = root(graph, fringe[index])
            this = graph.visits[visit]
            if this.confirmed or graph.counts.work > budget:
                continue
            place, joined = _best_fit(graph, percepts, visit)
            if not place:
                this.confirmed = True
                this.next_alike = percepts[this.percept].latest_place
                percepts[this.percept].latest_place = places.visit[count] = visit
                count += 1
                size = _add_neighbours(graph, visit, fringe, size)
            elif joined >= enough:
                merge(graph, place, visit)
                size = _add_gained_neighbours(graph, fringe, size)
            strongest = max(strongest, joined)
        enough = strongest / 2 if strongest else np.inf
    return count


@step
def _still_open(graph: Visits, fringe: Offsets, size: int) -> int:
    """Drop from the fringe what is settled, and give its size."""
    kept = 0
    for visit in fringe[:size]:
        fringe[kept] = visit
        kept += not graph.visits[root(graph, visit)].confirmed
    return kept


@step
def _add_neighbours(graph: Visits, place: int, fringe: Offsets, size: int) -> int:
    for neighbour in graph.links[place]:
        fringe[size] = neighbour
        size += neighbour >= FIRST_PERCEPT
    return size


@step
def _add_gained_neighbours(graph: Visits, fringe: Offsets, size: int) -> int:
    """Keep the latest merge, and add the visits to which it linked a place."""
    for index in range(graph.counts.logged):
        visit, link = graph.log[index, 0], graph.log[index, 1]
        if link != JOINED and graph.visits[visit].confirmed:
            fringe[size] = graph.links[visit, link]
            size += fringe[size] >= FIRST_PERCEPT
    keep(graph)
    return size


@step
def _best_fit(graph: Visits, percepts: Records, visit: int) -> tuple[int, int]:
    """The look-alike place whose merge with a visit joins the most, if any, and how many."""
    best = 0
    most = 0
    place = percepts[graph.visits[visit].percept].latest_place
    while place:
        joined = merge(graph, place, visit)
        undo(graph)
        if joined >= most:  # On a tie, the older place.
            best = place
            most = joined
        place = graph.visits[place].next_alike
    return best, most
