"""A controller as a table of rules, and replaying one in the maze."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from mass.maze.world import World
from mass.solvers.exact.controller import Controller

# (internal state, percept) → (move, next internal state). Every start is in internal state 0.
ControllerTable = dict[tuple[int, int], tuple[int, int]]
Node = tuple[int, int]  # a cell and an internal state


class Replay(NamedTuple):
    total: int | None  # the steps from all starts, if all arrive
    loops: list[list[Node]]
    used: ControllerTable


def replay(world: World, table: ControllerTable) -> Replay:
    """Walk from every start. Walks that meet go on alike, so each node is walked once."""
    empty = len(world.successor)
    steps = dict[Node, float]()
    loops = []
    used = ControllerTable()
    starts = np.flatnonzero(world.is_start).tolist()
    for start in starts:
        node = (start, 0)
        path = dict[Node, int]()
        while node[0] < empty and node not in steps and node not in path:
            path[node] = len(path)
            entry = (node[1], world.observation.item(node[0]))
            move, internal = used[entry] = table[entry]
            node = world.successor.item(node[0], move), internal
        if node in path:
            loops.append(list(path)[path[node] :])
        ahead = 0 if world.distance[node[0]] == 0 else steps.get(node, float("inf"))
        steps |= {each: ahead + len(path) - index for each, index in path.items()}
    total = sum(steps[start, 0] for start in starts)
    return Replay(int(total) if total < float("inf") else None, loops, used)


def size_of(table: ControllerTable) -> int:
    return len({internal for internal, _ in table})


def table_of_plan(plan: Controller) -> ControllerTable:
    """A large controller that follows a plan: its internal state is the node last acted on."""
    table = ControllerTable()
    number = {0: 0}
    waiting = [0]
    for node in waiting:
        for observation, following in _branches(plan, node):
            if (number[node], observation) in table:
                continue
            if following not in number:
                number[following] = len(number)
                waiting.append(following)
            move = int(plan.nodes["move"][following])
            table[number[node], observation] = move, number[following]
    return table


def _branches(plan: Controller, node: int) -> Iterator[tuple[int, int]]:
    """Each observation and the node that follows. Node 0 stands for the start of a trial."""
    if not node:
        return enumerate(plan.root.tolist())
    this = plan.nodes[node]
    branches = plan.branches[this.first_branch : this.end_branch]
    return ((int(each.observation), int(each.node)) for each in branches)
