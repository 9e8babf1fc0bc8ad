import copy
from dataclasses import FrozenInstanceError, replace

import networkx as nx
import numpy as np
import pytest
from hypothesis import given

import mass
from tests.reference import Reference
from tests.strategies import mazes


def test_a_maze_cannot_be_changed():
    cells = np.array([[0, 3]])
    maze = mass.Maze(cells, partitions=np.array([[2, 2]]), toroidal=True)
    cells[0, 0] = 1
    assert maze.cells.tolist() == [[0, 3]]
    with pytest.raises(FrozenInstanceError):
        maze.moves = 4
    for array in (maze.cells, maze.partitions, copy.deepcopy(maze).cells):
        with pytest.raises(ValueError, match="WRITEABLE"):
            array.flags.writeable = True


def test_equality_is_by_layout_not_name():
    maze = mass.load("maze7")
    assert len({maze, replace(maze, name="other")}) == 1
    assert maze != replace(maze, moves=4)


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ({"cells": [[0, 1]]}, "no food"),
        ({"cells": [[3, 1]]}, "no empty cell"),
        ({"cells": [[0, 9]]}, "from 0 to 5"),
        ({"cells": ["#.F"]}, "mass.parse"),
        ({"cells": [[0, 3]], "moves": 6}, "4 or 8"),
        ({"cells": [[0, 3]], "start": (0, 1)}, "not an empty cell"),
        ({"cells": [[0, 3]], "partitions": [[1]]}, "same shape"),
    ],
)
def test_impossible_mazes(arguments, cause):
    with pytest.raises(mass.MazeError, match=cause):
        mass.Maze(**arguments)


def test_a_diagonal_needs_one_way_round_the_corner():
    def reaches(partitions):
        maze = mass.Maze([[0, 0], [0, 3]], partitions=partitions)
        return maze.graph().has_edge((0, 0), (1, 1))

    assert reaches([[1, 2], [0, 0]])
    assert not reaches([[3, 0], [0, 0]])
    assert not reaches([[1, 0], [1, 0]])


@given(mazes())
def test_the_graph_holds_the_moves_and_distances(maze):
    graph, reference = maze.graph(), Reference(maze)
    edges = {(cell, to) for (cell, _), to in reference.next.items() if to != cell}
    assert {(a, b) for a, b in graph.edges if a != b} == edges
    found = nx.multi_source_dijkstra_path_length(graph.reverse(), reference.food)
    assert found == reference.distance == nx.get_node_attributes(graph, "distance")


@given(mazes())
def test_transition_matrices_follow_the_definition(maze):
    reference = Reference(maze)
    cells, percepts = maze.transition_labels("cell"), maze.transition_labels()
    by_cell, by_percept = maze.transition_matrix("cell"), maze.transition_matrix().toarray()
    expected = np.zeros_like(by_percept)
    states = reference.by_percept(reference.empty)
    for (cell, move), to in reference.next.items():
        assert by_cell[cells.index(cell) * maze.moves + move, cells.index(to)] == 1
        seen = reference.percept.get(to, "food" if to in reference.food else "enemy")
        row = percepts.index(reference.percept[cell]) * maze.moves + move
        expected[row, percepts.index(seen)] += 1 / len(states[reference.percept[cell]])
    rows = len(states) * maze.moves
    assert np.allclose(by_percept[:rows], expected[:rows])
    assert np.allclose(by_percept.sum(axis=1), 1)
    assert np.allclose(by_cell.sum(axis=1), 1)


def test_only_aliasing_makes_a_transition_uncertain():
    assert set(mass.load("maze4").transition_matrix().data) == {1}
    assert set(mass.load("woods101").transition_matrix().data) == {0.5, 1}


def test_one_move_gives_a_square_matrix():
    maze = mass.load("gerard-sigaud")
    east = maze.transition_matrix("cell", "e").toarray()
    assert np.array_equal(east, maze.transition_matrix("cell").toarray()[1::4])
    assert np.array_equal(east, maze.transition_matrix("cell", 1).toarray())
    with pytest.raises(mass.MazeError, match="N, E, S, W"):
        maze.transition_matrix(move="NE")
