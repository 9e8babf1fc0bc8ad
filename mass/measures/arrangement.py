"""How aliasing cells lie among their neighbours, which matters to learners that predict."""

import numpy as np

from mass.kernels.arrays import Flags, Indices
from mass.kernels.compiling import kernel
from mass.kernels.interpreting import interpreted_if_small
from mass.maze.cells import Grid
from mass.maze.world import World


@interpreted_if_small
def mismatched_states(world: World) -> Flags:
    """The states in which one move, made from two cells, can give different percepts."""
    mismatched = np.zeros(len(world.percept_key), np.bool_)
    _compare_next_percepts(world, mismatched)
    return mismatched


@interpreted_if_small
def chain_lengths(world: World, types: Grid) -> list[int]:
    """The sizes of the connected groups of two or more aliasing cells, longest first."""
    stack, lengths = np.empty((2, len(types)), np.int32)
    count = _follow_chains(world.successor, types > 0, stack, lengths)
    return sorted(lengths[:count].tolist(), reverse=True)


@interpreted_if_small
def communicating_cells(world: World) -> Flags:
    """The cells that share an empty neighbour with another cell of their state."""
    communicating = np.zeros(len(world.successor), np.bool_)
    _compare_neighbours(world.successor, world.observation, communicating)
    return communicating


@kernel
def _compare_next_percepts(world: World, mismatched: Flags) -> None:
    for cell in range(len(world.successor)):
        state = world.observation[cell]
        first = world.members[world.first_member[state]]
        for move in range(world.successor.shape[1]):
            seen = world.observation[world.successor[cell, move]]
            mismatched[state] |= seen != world.observation[world.successor[first, move]]


@kernel
def _follow_chains(successor: Indices, unvisited: Flags, stack: Indices, lengths: Indices) -> int:
    count = 0
    for start in range(len(successor)):
        if not unvisited[start]:
            continue
        stack[0], unvisited[start], depth, length = start, False, 1, 0
        while depth:
            depth, length = depth - 1, length + 1
            for neighbour in successor[stack[depth]]:
                if neighbour < len(successor) and unvisited[neighbour]:
                    stack[depth], unvisited[neighbour] = neighbour, False
                    depth += 1
        if length > 1:
            lengths[count] = length
            count += 1
    return count


@kernel
def _compare_neighbours(successor: Indices, state: Indices, communicating: Flags) -> None:
    empty, moves = successor.shape
    for cell in range(empty):
        for move in range(moves):
            one = successor[cell, move]
            if one == cell or one >= empty:
                continue
            for other in successor[cell, :move]:
                if state[one] == state[other] and other != one and other != cell:
                    communicating[one] = communicating[other] = True
