"""A maze as a networkx graph."""

from __future__ import annotations

import networkx as nx

from mass.maze.cells import KIND_NAMES, Cell, is_wall, move_names
from mass.maze.maze import Maze
from mass.maze.views import neighbours, percept_texts
from mass.maze.world import UNREACHABLE, locate, world_of


def graph(maze: Maze) -> nx.DiGraph[Cell]:
    world = world_of(maze)
    places = locate(maze, world, slice(None))
    percepts = percept_texts(maze, world)
    blocked = is_wall(neighbours(maze, world))
    moves: nx.DiGraph[Cell] = nx.DiGraph(name=maze.name, toroidal=maze.toroidal, moves=maze.moves)
    for place, distance in zip(places, world.distance.tolist(), strict=True):
        moves.add_node(place, kind=KIND_NAMES[maze.cells[place]])
        if distance != UNREACHABLE:
            moves.nodes[place]["distance"] = distance
    if maze.corners != "cut":
        moves.graph["corners"] = maze.corners
    for place in maze.starts or ():
        moves.nodes[place]["start"] = True
    for cell, successors in enumerate(world.successor):
        moves.nodes[places[cell]]["percept"] = percepts[world.observation[cell]]
        ways: dict[int, list[str]] = {}  # On a narrow torus, several moves reach one cell.
        for name, is_blocked, target in zip(
            move_names(maze.moves), blocked[cell], successors, strict=True
        ):
            if not is_blocked:
                ways.setdefault(target, []).append(name)
        for target, names in ways.items():
            moves.add_edge(places[cell], places[target], move=",".join(names))
    return moves
