"""A plan written out, so that following it is a matter of looking things up."""

from typing import Final, NamedTuple

import numpy as np

from mass.kernels.arrays import Indices, Offsets, Records, layout
from mass.kernels.compiling import kernel, step
from mass.kernels.interpreting import check_deadline, interpreted_if_small
from mass.maze.world import World, among_starts
from mass.solvers.exact.beliefs import find, least_regret_move, new_stack, split, stack_parts
from mass.solvers.exact.planner import Search, bound

_NODE: Final = layout(move="i4", first_branch="i4", end_branch="i4", optimistic="?")
_BRANCH: Final = layout(observation="i4", node="i4")
NO_NODE: Final = 0


class Controller(NamedTuple):
    """A plan as a graph with a node for each belief. Knowing that it is in cell c is node c + 1."""

    nodes: Records
    branches: Records  # the node that follows if an observation is seen; the first that fits counts
    root: Indices  # [observation] the node for a start there


class _Stack(NamedTuple):
    cells: Indices
    ends: Offsets
    node: Offsets


@interpreted_if_small
def controller_of(world: World, search: Search) -> Controller:
    """The search's plan. Where it has none, the controller heads for the nearest food."""
    room = 8 * len(world.successor) + 8
    largest = len(search.parts.cell)
    stack = _Stack(*new_stack(search.parts), np.zeros(largest + 1, np.int64))
    while True:
        root = np.zeros(len(world.percept_key), np.int32)
        controller = Controller(np.zeros(room, _NODE), np.zeros(room, _BRANCH), root)
        if _write_out(world, among_starts(world), search, stack, controller):
            return controller
        room *= 4


@step
def next_node(controller: Controller, node: int, observation: int) -> int:
    """The node after an observation, or NO_NODE if the plan did not foresee it."""
    this = controller.nodes[node]
    for branch in controller.branches[this.first_branch : this.end_branch]:
        if branch.observation == observation:
            return int(branch.node)
    return NO_NODE


@kernel
def _write_out(
    world: World, starts: World, search: Search, stack: _Stack, controller: Controller
) -> bool:
    """Write a node for each cell, then for each belief, depth first. False if they do not fit."""
    nodes = len(world.successor) + 1
    branches = _write_cells(world, controller)
    parts = search.parts
    for observation in range(len(world.percept_key)):
        low, high = starts.first_member[observation], starts.first_member[observation + 1]
        members = starts.members[low:high]
        if len(members) == 1:
            controller.root[observation] = members[0] + 1
        if len(members) < 2:
            continue
        for index, cell in enumerate(members):
            stack.cells[index] = cell
        stack.ends[1] = len(members)
        stack.node[1] = nodes
        controller.root[observation] = nodes
        nodes = nodes + 1
        depth = 1
        while depth:
            check_deadline()
            cells = stack.cells[stack.ends[depth - 1] : stack.ends[depth]]
            this = controller.nodes[stack.node[depth]]
            if max(nodes, branches) + 2 * len(cells) >= len(controller.nodes):
                return False
            move = -1 if this.optimistic else searched_move(world, search, cells)
            # An optimistic node's children are optimistic too: going back to the search's moves
            # could undo its own, and so lead in a circle.
            if move < 0:
                move = least_regret_move(world, cells)[0]
                this.optimistic = True
            this.move = move
            this.first_branch = branches
            count = split(world, cells, move, parts)
            for part in range(count):
                branch = controller.branches[branches + part]
                branch.observation = world.observation[parts.cell[parts.first[part]]]
                branch.node = stack.node[depth + part] = nodes + part
                controller.nodes[branch.node].optimistic = this.optimistic
            nodes = nodes + count
            branches = branches + count
            if parts.first[count] < len(cells):
                branches = _branch_to_cells(world, controller, cells, move, branches)
            this.end_branch = branches
            depth = stack_parts(parts, count, stack.cells, stack.ends, depth)
    return True


@step
def _write_cells(world: World, controller: Controller) -> int:
    """Write the nodes in which the cell is known. Gives the number of their branches."""
    branches = 0
    for index, cell in enumerate(world.members):
        alone = world.members[index : index + 1]
        this = controller.nodes[cell + 1]
        move = least_regret_move(world, alone)[0]
        this.move = move
        this.first_branch = branches
        branches = _branch_to_cells(world, controller, alone, move, branches)
        this.end_branch = branches
        controller.root[world.observation[cell]] = cell + 1
    return branches


@step
def _branch_to_cells(
    world: World, controller: Controller, cells: Indices, move: int, count: int
) -> int:
    """Add a branch to the known cell that the move leads to from each. Gives the new count."""
    for cell in cells:
        there = world.successor[cell, move]
        if there < len(world.successor):
            branch = controller.branches[count]
            branch.observation = world.observation[there]
            branch.node = there + 1
            count += 1
    return count


@step
def searched_move(world: World, search: Search, cells: Indices) -> int:
    """A move that achieves the belief's upper bound, or -1."""
    belief = find(search.beliefs, cells)
    if belief >= 0 and search.first_choice[belief] and search.upper[belief] < np.inf:
        for move in range(world.successor.shape[1]):
            choice = search.first_choice[belief] + move
            if bound(search, search.upper, choice) <= search.upper[belief]:
                return move
    return -1
