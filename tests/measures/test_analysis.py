import numpy as np
import pytest

import mass
from benchmarks import layouts
from mass.measures import expected_steps, physical


def test_woods101_by_hand():
    profile = mass.analyze("woods101")
    corners, dead_ends = profile.aliasing_states
    assert (corners.type, corners.percept, corners.cells) == ("III", "##..#..#", ((1, 2), (1, 4)))
    assert (dead_ends.type, dead_ends.cells) == ("pseudo", ((3, 1), (3, 5)))
    assert corners.communicating_cells == corners.cells
    assert profile.chain_lengths == ()
    assert (profile.phi, profile.phi_star, profile.phi_prime) == (2.7, 2.9, 2.9)
    assert profile.psi == pytest.approx((4000 + 15) / 27)
    assert profile.q_learning.stuck_share == pytest.approx(0.4)


def test_the_chains_that_the_paper_names():
    assert mass.analyze("e2", quick=True).chain_lengths == (36,)
    assert mass.analyze("woods102", quick=True).chain_lengths == (5, 5)


@pytest.mark.parametrize(
    ("classify", "values", "names"),
    [
        (physical.size_class, [49, 50, 100, 101], "small medium medium large"),
        (physical.density_class, [0.5, 0.51, 0.69, 0.7], "spacious average average restricted"),
        (physical.distance_class, [3, 3.1, 5, 5.1, 10], "extra-short short short medium long"),
    ],
)
def test_class_boundaries(classify, values, names):
    assert list(map(classify, values)) == names.split()


def test_an_added_wall_counts_like_a_drawn_one():
    drawn = mass.analyze("woods101").to_dict()
    added = mass.analyze(mass.parse(".....\n.#.#.\n.#F#.", toroidal=False)).to_dict()
    assert {key for key in drawn if drawn[key] != added[key]} == {
        "name",
        "source",
        "aliasing_states",
    }
    assert added["aliasing_states"][0]["cells"] == [[0, 1], [0, 3]]


def test_quick_leaves_the_searches_out():
    profile = mass.analyze("e1", quick=True)
    assert (profile.phi_prime, profile.phi_star_bounds, profile.psi) == (None, None, None)


def test_cut_off_cells_are_counted_and_the_first_is_named():
    maze = mass.parse("########\n#.F.#..#\n########")
    with pytest.raises(mass.MazeError, match=r"2 of 4 empty cells .* \(1, 5\); --reachable-only"):
        mass.analyze(maze)
    profile = mass.analyze(maze, reachable_only=True)
    assert (profile.empty_cells, profile.unreachable_cells, profile.phi) == (2, 2, 1)
    assert profile.obstacles == 1 + 9


def test_routes_go_round_enemies():
    assert mass.analyze(mass.parse(".EF\n...", toroidal=False, moves=4)).max_steps == 4
    with pytest.raises(mass.MazeError, match="no empty cell can reach food"):
        mass.analyze(mass.parse(".EF", toroidal=False), reachable_only=True)


@pytest.mark.parametrize("name", ["e3", "sutton", "lab1", "mazef9"])
def test_sampling_agrees_with_the_exact_walk(name, monkeypatch):
    exact = mass.analyze(name, q_runs=0)
    monkeypatch.setattr(expected_steps, "EXACT_WORK", 0)
    sampled = mass.analyze(name, q_runs=0)
    assert (exact.phi_prime_samples, exact.phi_prime_error) == (0, 0)
    assert sampled.phi_prime_samples == expected_steps.MOST_SAMPLES
    assert abs(sampled.phi_prime - exact.phi_prime) <= 4 * sampled.phi_prime_error + 1e-9
    assert sampled.phi_prime_error < 0.02


def test_woods7_is_sampled_and_proven():
    profile = mass.analyze("woods7", q_runs=0)
    assert 0 < profile.phi_prime_error < 0.03
    assert profile.phi_star == 2849 / 933


def test_an_open_room_gets_bounds_that_effort_narrows():
    rough, finer = (mass.analyze(layouts.room(14), q_runs=0, effort=e) for e in (0.0003, 0.01))
    assert rough.phi_star is None
    assert rough.phi < rough.phi_star_bounds[0] < finer.phi_star_bounds[0]
    assert finer.phi_star_bounds[1] < finer.phi_prime


def test_a_walk_past_every_budget_is_left_out():
    profile = mass.analyze(layouts.room(40), q_runs=0, effort=1e-5)
    assert profile.phi_prime is profile.phi_prime_error is profile.phi_star is None
    assert np.isfinite(profile.phi_star_bounds).all()


def test_a_long_snake_overflows_no_stack():
    profile = mass.analyze(layouts.snake(300), q_runs=1)
    assert profile.max_steps > 44_000
    assert profile.phi <= profile.phi_star_bounds[0] <= profile.phi_prime
    assert profile.q_learning.trial_cap == 5 * profile.max_steps
    assert profile.q_learning.trials < 20_000
    assert profile.aliasing_states is None


@pytest.mark.parametrize(
    "setting", [{"seed": -1}, {"q_runs": -1}, {"alpha": 0}, {"gamma": 2}, {"effort": float("nan")}]
)
def test_bad_settings(setting):
    with pytest.raises(mass.MazeError, match="must"):
        mass.analyze("woods1", **setting)
