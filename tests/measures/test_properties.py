"""Random mazes against the definitions, and the laws that the measures obey."""

from collections import Counter

import networkx as nx
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import mass
from mass.maze.sensors import points_of
from tests.reference import TYPES, Reference
from tests.strategies import mazes, mirrored, rotated, shifted


def exact(maze, **options):
    return mass.analyze(maze, q_runs=0, reachable_only=True, **options)


def invariants(maze):
    fields = exact(maze, locations=False).to_dict()
    smallest = len(points_of(fields["smallest_sensor"], maze.moves))  # Its points turn too.
    return fields | {"width": None, "height": None, "smallest_sensor": smallest}


def assert_alike(maze, *others):
    expected = invariants(maze)
    for key in ("stochastic_memoryless_steps", "memory_gap"):  # A descent only comes near.
        expected[key] = expected[key] and pytest.approx(expected[key], rel=1e-4)
    assert [invariants(other) for other in others] == [expected] * len(others)


@settings(max_examples=300)
@given(mazes())
def test_aliasing_follows_the_definitions(maze):
    reference, profile = Reference(maze), exact(maze, quick=True)
    cells = reference.cells
    aliased = [cell for cell in cells if reference.look_alikes(cell)]
    assert profile.phi == float(reference.phi())
    assert profile.max_steps == max(reference.distance.values())
    assert profile.unreachable_cells == len(reference.empty) - len(cells)
    assert profile.possible_moves == sum(s in ".FG" for c in cells for s in reference.percept[c])
    assert profile.max_valency == max(map(len, reference.states.values()))
    assert +Counter(profile.cells_by_type) == Counter(map(reference.cell_type, cells))
    assert +Counter(profile.states_by_type) == Counter(
        max(map(reference.cell_type, state), key=TYPES.index) for state in reference.states.values()
    )
    assert +Counter(profile.mismatched_cells_by_type) == Counter(
        reference.cell_type(cell) for cell in aliased if reference.mismatched(cell)
    )
    assert profile.communicating_cells == sum(map(reference.communicates, aliased))
    assert {
        cell: (state.percept, kind, cell in state.communicating_cells)
        for state in profile.aliasing_states
        for cell, kind in zip(state.cells, state.cell_types, strict=True)
    } == {
        c: (reference.percept[c], reference.cell_type(c), reference.communicates(c))
        for c in aliased
    }
    touching = nx.Graph((a, b) for a in aliased for b in reference.neighbours(a) if b in aliased)
    assert sorted(profile.chain_lengths) == sorted(map(len, nx.connected_components(touching)))


@settings(max_examples=300)
@given(mazes())
def test_optima_equal_brute_force(maze):
    reference, profile = Reference(maze), exact(maze)
    assert profile.phi_prime == pytest.approx(float(reference.phi_prime()), abs=1e-9)
    assert profile.phi_star == float(reference.phi_star())


@settings(max_examples=200)
@given(mazes(largest=9))
def test_phi_then_phi_star_then_phi_prime(maze):
    profile = exact(maze)
    assert profile.phi <= profile.phi_star <= profile.phi_prime
    if profile.aliasing_type == "none":
        assert profile.phi == profile.phi_star == profile.phi_prime


@given(mazes(plain=True), st.sampled_from([1e-6, 1e-5, 1e-4]))
def test_bounds_hold_when_the_work_runs_out(maze, effort):
    optimum, hurried = exact(maze).phi_star, exact(maze, effort=effort)
    lower, upper = hurried.phi_star_bounds
    assert hurried.phi <= lower <= optimum <= upper + 1e-12
    assert hurried.phi_star == (optimum if lower == upper else None)


@given(mazes())
def test_rotating_and_mirroring_change_nothing(maze):
    assert_alike(maze, rotated(maze), mirrored(maze))


@given(mazes(toroidal=True), st.tuples(st.integers(0, 6), st.integers(0, 6)))
def test_shifting_a_torus_changes_nothing(maze, by):
    assert_alike(maze, shifted(maze, by))
