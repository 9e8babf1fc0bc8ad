"""The built-in mazes against the paper's tables and a separate implementation's."""

import csv
from pathlib import Path

import pytest

import mass


def rows(name, having="name"):
    with (Path(__file__).parents[1] / "data" / name).open() as stream:
        return [pytest.param(row, id=row["name"]) for row in csv.DictReader(stream) if row[having]]


@pytest.mark.parametrize("row", rows("published.csv"))
def test_published_figures(row):
    profile = mass.analyze(row["name"], q_runs=0)
    for measure in ("density", "phi", "phi_prime"):
        if row[measure]:
            assert getattr(profile, measure) == pytest.approx(float(row[measure]), abs=0.006)
    if row["aliasing_type"]:
        assert profile.aliasing_type == row["aliasing_type"]
    if row["agentp_rules"]:
        assert profile.possible_moves == int(row["agentp_rules"])


@pytest.mark.parametrize("row", rows("computed.csv"))
def test_computed_figures(row):
    profile = mass.analyze(row["name"], q_runs=0)
    found = profile.to_dict() | profile.cells_by_type
    for column, expected in row.items():
        if column in ("name", "aliasing_type"):
            assert found[column] == expected
        elif expected and not column.startswith("memoryless"):
            assert found[column] == pytest.approx(float(expected), abs=0.00006), column


@pytest.mark.parametrize("row", rows("published.csv", having="psi"))
def test_published_psi_lies_within_100_runs(row):
    lowest, highest = mass.analyze(row["name"], q_runs=100).psi_range
    assert 0.98 * lowest <= float(row["psi"]) <= 1.02 * highest


@pytest.mark.parametrize(("name", "obstacles"), [("russell-norvig", 10), ("gerard-sigaud", 12)])
def test_published_obstacles(name, obstacles):
    assert mass.analyze(name, quick=True).obstacles == obstacles


def test_all_layouts_are_built_in_with_a_source():
    mazes = [mass.load(name) for name in mass.builtin_names()]
    assert len(mazes) == 34
    assert all(maze.source for maze in mazes)
    assert [maze.name for maze in mazes] == mass.builtin_names()
