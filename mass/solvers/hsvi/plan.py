"""The plan behind an upper bound: a graph with an action at each node, and links by observation.

Links lead to older nodes or to NONE, where the memoryless policy takes over for good. An
observation has no link if it cannot come next.
"""

from typing import NamedTuple

import numpy as np

from mass.kernels.arrays import Indices, Offsets, Reals, Record, layout, record
from mass.kernels.compiling import by_reference, kernel, step
from mass.solvers.hsvi.beliefs import BeliefSpace, begin, expected_cost, predict, size_of
from mass.solvers.hsvi.bounds import NONE


class Plan(NamedTuple):
    """The last node is the root. It has no action, and its links are by first observation."""

    action: Indices  # [node]
    observation: Indices  # [node] one with the support for which it was made
    first_link: Offsets  # [node], and one more to end the last
    seen: Indices  # [link] its observation
    target: Indices  # [link] its node
    state: Record


def new_plan(nodes: int, links: int) -> Plan:
    """An empty plan, with so much room."""
    return Plan(
        action=np.empty(nodes, np.int32),
        observation=np.empty(nodes, np.int32),
        first_link=np.zeros(nodes + 1, np.int64),
        seen=np.empty(links, np.int32),
        target=np.empty(links, np.int32),
        state=record(layout(nodes=np.int64)),
    )


@step
def add_node(plan: Plan, observation: int, action: int) -> int:
    node = int(plan.state.nodes)
    plan.action[node] = action
    plan.observation[node] = observation
    plan.first_link[node + 1] = plan.first_link[node]
    plan.state.nodes = node + 1
    return node


@step
def add_link(plan: Plan, seen: int, target: int) -> None:
    """Add a link from the newest node."""
    link = plan.first_link[plan.state.nodes]
    plan.seen[link] = seen
    plan.target[link] = target
    plan.first_link[plan.state.nodes] = link + 1


def run_plan(space: BeliefSpace, plan: Plan, start: Reals, fallback: Reals) -> float:
    """A plan's expected cost, by following it forwards from the start, without its vectors."""
    sizes = np.diff(space.sources.first)[plan.observation[: plan.state.nodes]]
    first = np.append(0, sizes.cumsum())
    starts = np.flatnonzero(start)
    visits = np.zeros(first[-1])
    links = np.full(len(space.support), NONE, np.int32)
    return _run(space, plan, starts, start[starts], fallback, visits, first, links)


@kernel
def _run(
    space: BeliefSpace,
    plan: Plan,
    starts: Offsets,
    probability: Reals,
    fallback: Reals,
    visits: Reals,
    first: Offsets,
    links: Indices,
) -> float:
    """`visits` has, from `first[node]` on, how often a trial is at that node in each state."""
    space = by_reference(space)
    root = plan.state.nodes - 1
    total = 0.0
    for node in range(root, -1, -1):
        here = visits[first[node] : first[node + 1]]
        shown = 0
        if node == root:
            shown = begin(space, starts, probability)
        elif _is_visited(here):
            total += expected_cost(space, plan.observation[node], here, plan.action[node])
            shown = predict(space, plan.observation[node], here, plan.action[node])
        for link in range(plan.first_link[node], plan.first_link[node + 1] if shown else 0):
            links[plan.seen[link]] = plan.target[link]
        for observation in space.shown[:shown]:
            target = links[observation]
            links[observation] = NONE
            for place in range(size_of(space, observation)):
                entry = space.sources.first[observation] + place
                weight = space.joint[entry] * (1.0 if node == root else space.discount)
                if target == NONE:
                    total += weight * fallback[entry]
                else:
                    visits[first[target] + place] += weight
    return total


@step
def _is_visited(visits: Reals) -> bool:
    total = 0.0
    for weight in visits:
        total += weight
    return total > 0
