"""Experience as a graph of visits, and the merging of visits that were to one cell.

Moves are deterministic, so merging two visits merges their successors under equal moves. Where no
move takes two cells to one, it merges their predecessors as well. A visit has a *link* for each.
"""

from typing import Final, NamedTuple

import numpy as np

from mass.kernels.arrays import Indices, Offsets, Record, Records, grown, layout, record
from mass.kernels.compiling import kernel, step
from mass.learners.core.percepts import FAILURE, FIRST_PERCEPT, GOAL

STEP: Final = layout(percept="i4", action="i4", result="i4", first="?")
VISIT: Final = layout(
    parent="i4", percept="i4", merged="i4", next_alike="i4", anchor="?", confirmed="?", first="?"
)
_COUNTS: Final = layout(visits="i8", logged="i8", work="i8")
NO_LINK: Final = -1
JOINED: Final = -1  # in the log, in place of a link
CONFLICT: Final = -1  # in place of the number of visits joined


class Visits(NamedTuple):
    """The graph of visits. Visit 0 is none, and GOAL and FAILURE are the two ends of a trial."""

    visits: Records
    links: Indices  # [visit, link] the successors by move, and then any predecessors
    back: Offsets  # [move] the link that leads back after it, or NO_LINK
    queue: Indices  # pairs that are waiting to be merged
    log: Indices  # (visit, link) for each change, so that a merge can be undone
    counts: Record


def new_visits(back: Offsets) -> Visits:
    links = np.zeros((FIRST_PERCEPT, max(len(back), back.max() + 1)), np.int32)
    visits, pairs = np.zeros(FIRST_PERCEPT, VISIT), np.zeros((0, 2), np.int32)
    visits["parent"] = visits["percept"] = 0, GOAL, FAILURE
    return Visits(visits, links, back, pairs, pairs, record(_COUNTS, visits=FIRST_PERCEPT))


def with_room(graph: Visits, steps: int) -> Visits:
    needed = graph.counts.visits + 2 * steps
    visits, links = grown(graph.visits, needed), grown(graph.links, needed)
    if visits is graph.visits:
        return graph
    queue, log = np.empty((2, links.size + len(links), 2), np.int32)
    return graph._replace(visits=visits, links=links, queue=queue, log=log)


@kernel
def add_trials(graph: Visits, steps: Records) -> bool:
    """Add a visit for each step. False if a move failed to undo the one before it."""
    here = 0
    for made in steps:
        if made.first:
            here = _new_visit(graph, made.percept)
            graph.visits[here].first = True
        there = graph.links[here, made.action]
        if there and graph.visits[there].percept != made.result:
            return False
        if made.result < FIRST_PERCEPT:
            there = made.result
            graph.visits[here].anchor = True
        elif not there:
            there = _new_visit(graph, made.result)
            if graph.back[made.action] != NO_LINK:
                graph.links[there, graph.back[made.action]] = here
        graph.links[here, made.action] = there
        here = there
    return True


@step
def _new_visit(graph: Visits, percept: int) -> int:
    visit = int(graph.counts.visits)
    new = graph.visits[visit]
    new.parent, new.percept, new.merged = visit, percept, 1
    graph.counts.visits += 1
    return visit


@step
def root(graph: Visits, visit: int) -> int:
    """The visit that stands for all those merged with this one."""
    while graph.visits[visit].parent != visit:
        visit = graph.visits[visit].parent
    return visit


@step
def merge(graph: Visits, one: int, other: int) -> int:
    """How many visits were joined, or CONFLICT at different percepts or two confirmed places.

    Either way the changes stay until `undo` or `keep`.
    """
    graph.queue[0, 0] = one
    graph.queue[0, 1] = other
    head = 0
    tail = 1
    joined = 0
    while head < tail:
        kept, lost = root(graph, graph.queue[head, 0]), root(graph, graph.queue[head, 1])
        head += 1
        graph.counts.work += 1
        if kept == lost:
            continue
        this, that = graph.visits[kept], graph.visits[lost]
        if this.percept != that.percept or (this.confirmed and that.confirmed):
            return CONFLICT
        if that.confirmed or (not this.confirmed and that.merged > this.merged):
            kept, lost, this, that = lost, kept, that, this
        that.parent = kept
        this.merged += that.merged
        joined += 1
        _note(graph, lost, JOINED)
        for link in range(graph.links.shape[1]):
            own, gained = graph.links[kept, link], graph.links[lost, link]
            if gained and own:
                graph.queue[tail, 0] = own
                graph.queue[tail, 1] = gained
                tail += 1
            elif gained:
                graph.links[kept, link] = gained
                _note(graph, kept, link)
    return joined


@step
def _note(graph: Visits, visit: int, link: int) -> None:
    graph.log[graph.counts.logged, 0] = visit
    graph.log[graph.counts.logged, 1] = link
    graph.counts.logged += 1


@step
def undo(graph: Visits) -> None:
    for index in range(graph.counts.logged - 1, -1, -1):
        visit, link = graph.log[index, 0], graph.log[index, 1]
        if link == JOINED:
            this = graph.visits[visit]
            graph.visits[this.parent].merged -= this.merged
            this.parent = visit
        else:
            graph.links[visit, link] = 0
    keep(graph)


@step
def keep(graph: Visits) -> None:
    graph.counts.logged = 0
