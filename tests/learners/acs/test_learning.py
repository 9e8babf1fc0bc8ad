"""Whole runs, against published figures and the optimum."""

from statistics import fmean

import numpy as np
import pytest

import mass
from mass.papers import anticipatory, published, studies
from mass.papers.catalogue import choose

SHORT = {"trials": 1500, "final_trials": 500, "explore_only": True, "every": 1500}
LONG = {"trials": 5000, "final_trials": 1000, "explore_only": True, "every": 5000}


@pytest.mark.parametrize(("agent", "protocol"), [("acs-full", LONG), ("macs", {"trials": 300})])
def test_it_learns_all_of_a_maze_without_aliasing(agent, protocol):
    for result in mass.evaluate(["mazef3", "maze4"], agent, runs=2, **protocol):
        assert result.knowledge.mean == 1
        assert result.correctness.mean <= 1.05 * result.phi


@pytest.mark.parametrize("agent", ["acs-sequences", "bacs", "beacs"])
def test_sequences_cross_the_aliased_cells_of_woods100(agent):
    [result] = mass.evaluate("woods100", agent, runs=3, **SHORT)
    assert result.correctness.mean == pytest.approx(7 / 3)


@pytest.mark.parametrize(("maze", "listed"), [("woods101", 2), ("mazef4", 1), ("maze4", 0)])
def test_beacs_lists_the_aliased_percepts(maze, listed):
    learner = mass.train(maze, "beacs", trials=1500, final_trials=0)._learner
    assert learner.arrays.is_aliased.sum() == listed


def test_beacs_gives_up_where_its_rules_multiply():
    with pytest.raises(mass.MazeError, match="over 20,000 rules in one action set"):
        mass.train("woods7", "beacs", trials=5000, explore_only=True)


def test_beacs_does_not_take_slipping_for_aliasing():
    trained = mass.train("mazef2", "beacs", trials=3000, final_trials=0, effector_noise=0.25)
    assert trained.result.knowledge.mean == 1
    assert not trained._learner.arrays.is_aliased.any()


@pytest.mark.parametrize("agent", ["bacs", "pepacs", "beacs"])
def test_compaction_comes_once_as_the_final_phase_begins(agent):
    protocol = {"trials": 200, "final_trials": 200, "every": 100}
    [result] = mass.evaluate("maze4", agent, runs=1, **protocol)
    _, explored, compacted, last = result.history[0].curve["rules"]
    assert explored > compacted == last


@pytest.mark.parametrize("agent", ["acs-sequences", "bacs", "pepacs", "beacs", "macs"])
def test_when_the_arrays_grow_makes_no_difference(agent, monkeypatch):
    def rules():
        return mass.train("e2", agent, trials=15, final_trials=0, effector_noise=0.2).rules

    usual, kind = rules(), type(mass.train("e2", agent, trials=1, final_trials=0)._learner)
    reserve = kind.reserve
    monkeypatch.setattr(kind, "reserve", lambda self, ids: reserve(self, ids + 20_000))
    assert rules() == usual


@pytest.mark.parametrize("agent", ["acs-full", "acs-sequences", "bacs", "pepacs", "beacs", "macs"])
def test_it_learns_a_task_that_is_no_maze(agent):
    [result] = mass.evaluate("corridor", agent, runs=1, every=1000)
    assert result.knowledge.mean > 0.9


def test_the_stored_results_are_reproduced(tmp_path, monkeypatch):
    rows = [row for row in published.table("orhand") if row["maze"] == "woods100"]
    monkeypatch.setattr(published, "table", lambda name: rows)
    own = studies.Studies(tmp_path, lambda name: lambda finished, total: finished, runs=3)
    for agent in ("bacs", "pepacs", "beacs"):
        assert anticipatory.stored_results_of(agent)(own).csv.count("True") == 2
    for row in rows:
        [result] = own.orhand(row["agent"], float(row["slip"]))
        assert result.explore_cap == 100
        assert fmean(result.values("rules")) == pytest.approx(
            float(row["compacted_rules"]), rel=0.2
        )
        assert np.isfinite(result.phi_star)


def test_the_pages_are_asked_for_by_name():
    assert [item.name for item in choose(["BEACS"])] == ["anticipatory-beacs"]
    assert [item.label for item in choose(["anticipatory"])] == ["ACS", "BACS", "PEPACS", "BEACS"]
