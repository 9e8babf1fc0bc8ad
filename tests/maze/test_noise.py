import gymnasium
import numpy as np
import pytest

import mass
from tests import users
from tests.exporting.pomdp_reader import read_pomdp

# One empty cell, with food to its east.
CELL = mass.parse("; moves: 4\n####\n#.F#\n####")


def test_the_informed_agent_by_hand():
    # A step arrives with probability 0.75 + 0.25 / 4.
    profile = mass.analyze(CELL, effector_noise=0.25)
    assert profile.informed_steps == pytest.approx(1 / 0.8125)
    assert profile.phi_star == pytest.approx(1 / 0.8125)
    assert profile.phi_prime is profile.psi is profile.memoryless_steps is None
    assert "are left out" in mass.tabulate(profile)
    assert mass.analyze(CELL).informed_steps == 1
    risky = mass.analyze("russell-norvig", effector_noise=0.2)
    assert "enemy counts as 1,000 steps" in mass.tabulate(risky).replace("\n", " ")


def test_the_informed_agent_against_the_transition_matrix():
    maze = mass.load("maze10")
    matrix, values = maze.transition_matrix("cell", effector_noise=0.25), np.zeros(19)
    for _ in range(500):
        values[:18] = 1 + (matrix @ values).reshape(19, 8).min(axis=1)[:18]
    assert mass.analyze(maze, effector_noise=0.25).informed_steps == pytest.approx(
        values[:18].mean()
    )


def test_noisy_transition_matrices():
    row = CELL.transition_matrix(move="E", effector_noise=0.25).toarray()[0]
    assert row.tolist() == [0.1875, 0.8125]
    labels = CELL.transition_labels(detector_noise=0.1)
    matrix = CELL.transition_matrix(move="N", detector_noise=0.1).toarray()
    chances = dict(zip(labels, matrix[0], strict=True))
    assert (labels[:2], len(labels)) == (["#F##", "food"], 3**4 + 1)
    assert (chances["#F##"], chances["#.##"]) == pytest.approx((0.9**4, 0.05 * 0.9**3))
    assert matrix.sum(axis=1) == pytest.approx(1)
    with pytest.raises(mass.MazeError, match="narrower --sensor"):
        mass.load("maze4", sensor="radius:2").transition_matrix(detector_noise=0.1)


def test_the_noisy_pomdp(tmp_path):
    mass.export(CELL, tmp_path / "a.POMDP", effector_noise=0.25, detector_noise=0.1)
    read_pomdp((tmp_path / "a.POMDP").read_text())  # It checks that each row sums to 1.
    lines = (tmp_path / "a.POMDP").read_text().splitlines()
    assert {"T: E : r1c1 : r1c2 0.8125", "T: N : r1c1 : r1c2 0.0625"} <= set(lines)
    assert sum(line.startswith("O: * : r1c1 :") for line in lines) == 81


def test_noise_in_gymnasium():
    noise = {"maze": CELL, "effector_noise": 0.25, "detector_noise": 0.1}
    many = gymnasium.make_vec("mass:mass/Maze-v0", 20_000, **noise)
    seen, _ = many.reset(seed=0)
    assert np.mean(seen != [1, 3, 1, 1]) == pytest.approx(0.1, abs=0.005)
    assert set(seen.ravel()) == {0, 1, 3}
    assert many.step(np.full(20_000, 1))[2].mean() == pytest.approx(0.8125, abs=0.01)
    one = gymnasium.make("mass:mass/Maze-v0", **noise)
    trials = [(one.reset(seed=seed)[0][0] != 1, one.step(1)[2]) for seed in range(2000)]
    assert np.mean(trials, axis=0) == pytest.approx([0.1, 0.8125], abs=0.03)


def test_noise_in_the_evaluator():
    study = {"runs": 1, "trials": 300, "every": 300}
    exact, plain = mass.evaluate(
        CELL, ["dyna-q", users.Fixed], settings={"move": 1}, effector_noise=0.25, **study
    )
    assert (
        exact.correctness.mean == pytest.approx(exact.informed_steps) == pytest.approx(1 / 0.8125)
    )
    assert (exact.sampled_runs, plain.sampled_runs, exact.optimal_runs) == (0, 0, None)
    assert plain.correctness.mean == pytest.approx(1 / 0.8125)
    assert exact.correctness_over_phi_star.mean == pytest.approx(1)
    assert "Under noise, a single figure for φ* is a proven lower bound" in mass.tabulate(exact)
    clean, blurred = (
        mass.evaluate("maze4", "q-learning", detector_noise=p, **study)[0] for p in (0, 0.2)
    )
    assert blurred.sampled_runs == 1
    assert blurred.rules.mean > 5 * clean.rules.mean
