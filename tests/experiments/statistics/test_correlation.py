"""Rank correlations against scipy and against simulations."""

import numpy as np
import pytest
from scipy import stats

from mass.experiments.statistics.correlation import rank_correlations


def correlate(outcome, predictor, level=0.05, controls=None):
    outcome, predictor = np.asarray(outcome, float), np.asarray(predictor, float)
    rng = np.random.default_rng(0)
    return rank_correlations(outcome, predictor[:, None], level, rng, controls)[0]


def test_a_correlation_worked_by_hand():
    # The ranks differ by 1 in four places: 1 - 6 * 4 / (8 * 63).
    found = correlate([1, 2, 3, 4, 5, 6, 7, 80], [2, 1, 3, 4, 5, 6, 8, 7])
    assert found.value == pytest.approx(20 / 21)
    reach = 1.959964 * np.sqrt((1 + (20 / 21) ** 2 / 2) / 5)
    assert found.interval == pytest.approx(np.tanh(np.arctanh(20 / 21) + np.array([-reach, reach])))


@pytest.mark.parametrize("seed", range(5))
def test_plain_and_partial_correlations_with_ties_are_those_of_scipy(seed):
    x, y, z = np.random.default_rng(seed).integers(5, size=(3, 25)).cumsum(axis=0)
    xy, xz, yz = (stats.spearmanr(*pair).statistic for pair in ((x, y), (x, z), (y, z)))
    assert correlate(y, x).value == pytest.approx(xy)
    partial = (xy - xz * yz) / np.sqrt((1 - xz**2) * (1 - yz**2))
    assert correlate(y, x, controls=z[:, None].astype(float)).value == pytest.approx(partial)


def test_there_is_none_where_nothing_is_left_to_vary():
    rising = np.arange(12.0)
    assert correlate(np.ones(12), rising) is None
    assert correlate(rising % 5, 1 + 1e-13 * rising) is None
    assert correlate(rising % 5, -(rising**2), controls=rising[:, None]) is None


def test_one_odd_maze_shows_nothing_however_perfect_the_correlation():
    odd = np.arange(15) == 3
    found = correlate(odd, odd)
    assert found.value == pytest.approx(1)
    assert found.sign == 0  # One shuffle in 15 does as well.
    assert correlate(np.arange(15) < 5, np.arange(15) < 5).sign == 1


@pytest.mark.parametrize(("mazes", "pearson"), [(10, 0.5), (15, 0.9), (60, 0.7)])
def test_the_interval_covers_the_true_correlation(mazes, pearson):
    rng = np.random.default_rng(1)
    true = 6 / np.pi * np.arcsin(pearson / 2)
    samples = rng.multivariate_normal([0, 0], [[1, pearson], [pearson, 1]], (400, mazes))
    intervals = np.array([correlate(*each.T).interval for each in samples])
    assert np.mean((intervals[:, 0] <= true) & (true <= intervals[:, 1])) >= 0.93


def test_two_quantities_that_bend_alike_with_a_control_do_not_go_together():
    rng = np.random.default_rng(2)
    signs = []
    for _ in range(100):
        size = rng.random(200)
        outcome, predictor = (size - 0.4) ** 2 + 0.1 * rng.normal(size=(2, 200))
        assert correlate(outcome, predictor).sign == 1
        signs.append(correlate(outcome, predictor, controls=size[:, None]).sign)
    assert np.count_nonzero(signs) <= 10
