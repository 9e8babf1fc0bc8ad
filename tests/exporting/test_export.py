import csv
from dataclasses import replace
from functools import cache

import networkx as nx
import numpy as np
import pytest
from hypothesis import given, settings
from scipy.sparse import load_npz

import mass
from benchmarks import layouts
from mass.exporting.pomdp import pomdp_lines
from mass.problem.sources import problem_of
from tests.exporting.pomdp_reader import read_pomdp
from tests.reference import Reference
from tests.samples import EVERYTHING, HOSTILE
from tests.strategies import mazes


def rewards(model):
    """[action, state]"""
    return np.einsum("ast,ato,asto->as", model.T, model.O, model.R)


@pytest.mark.parametrize("by", ["percept", "cell"])
@pytest.mark.parametrize("maze", [mass.load("woods102"), EVERYTHING], ids=repr)
def test_csv_and_npz_hold_the_matrix(tmp_path, maze, by):
    mass.export(maze, tmp_path / "t.npz", by=by)
    mass.export(maze, tmp_path / "t.csv", "transitions", by=by)
    expected = maze.transition_matrix(by).toarray()
    assert np.array_equal(load_npz(tmp_path / "t.npz").toarray(), expected)
    with np.load(tmp_path / "t.npz", allow_pickle=False) as stored:
        labels = [list(map(str, np.atleast_1d(label))) for label in stored["labels"]]
        moves = list(stored["moves"])
    found = np.zeros_like(expected)
    _, *rows = csv.reader((tmp_path / "t.csv").read_text().splitlines())
    for *fields, chance in rows:
        middle = len(fields) // 2
        row = labels.index(fields[:middle]) * 8 + moves.index(fields[middle])
        found[row, labels.index(fields[middle + 1 :])] = float(chance)
    assert np.array_equal(found, expected)


def test_graphml_reads_back(tmp_path):
    mass.export(replace(EVERYTHING, name=HOSTILE + "\a"), tmp_path / "g.graphml")
    back, graph = nx.read_graphml(tmp_path / "g.graphml"), EVERYTHING.graph()
    assert back.graph["name"] == HOSTILE + r"\x07"
    back = nx.relabel_nodes(
        back, {node: (of["row"], of["column"]) for node, of in back.nodes.items()}
    )
    assert dict(back.edges) == dict(graph.edges)
    assert nx.get_node_attributes(back, "distance") == nx.get_node_attributes(graph, "distance")


@settings(max_examples=40)
@given(mazes(largest=5))
def test_the_pomdp_is_valid_and_knowing_the_cell_gives_phi(maze):
    model = read_pomdp(
        "\n".join(
            pomdp_lines(
                problem_of(replace(maze, name="é\u2028T: #"), {"reachable_only": True}), 1, False
            )
        )
    )
    value = np.zeros(len(model.states))
    for _ in model.states:
        value = (rewards(model) + model.T @ value).max(axis=0)
    assert -model.start @ value == pytest.approx(float(Reference(maze).phi()))


@pytest.mark.parametrize(
    ("name", "optimum"), [("woods101", 2.9), ("woods100", 14 / 6), ("maze7", 39 / 9)]
)
def test_solving_the_pomdp_with_a_first_look_gives_phi_star(tmp_path, name, optimum):
    mass.export(name, tmp_path / "m.POMDP", discount=1, first_look=True)
    model = read_pomdp((tmp_path / "m.POMDP").read_text())
    reward = rewards(model)

    @cache
    def value(mass_by_state, horizon):
        belief = np.array(mass_by_state)
        if not horizon or not belief.any():
            return 0
        return max(
            reward[action] @ belief
            + sum(value(tuple(belief @ moves * seen), horizon - 1) for seen in model.O[action].T)
            for action, moves in enumerate(model.T)
        )

    assert -value(tuple(model.start), 12) == pytest.approx(optimum)


def test_an_enemy_costs_the_cap():
    model = read_pomdp("\n".join(pomdp_lines(problem_of("russell-norvig", {}), 0.95, False)))
    assert rewards(model)[:, model.states.index("r2c3")].tolist() == [-1, -1, -1000, *[-1] * 5]


def test_tiny_probabilities_have_no_exponent():
    lines = pomdp_lines(problem_of(layouts.room(120), {}), 0.95, False)
    assert next(line for line in lines if line.startswith("start")).startswith("start: 0.0000694")


def test_the_format_and_the_extension_must_agree(tmp_path):
    with pytest.raises(mass.MazeError, match=r"unknown extension \.txt; use \.csv or \.npz"):
        mass.export("woods1", tmp_path / "t.txt", "transitions")
