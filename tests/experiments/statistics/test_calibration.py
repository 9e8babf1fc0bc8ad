"""Verdicts are wrong no more often than they say, and real leads are found."""

from dataclasses import replace
from itertools import combinations

import numpy as np
import pytest
from scipy.stats import binom, permutation_test, t

import mass
from mass.experiments.statistics.comparison import all_estimates
from mass.experiments.statistics.permutation import chances
from mass.show.pages.leaders import findings, standings_of
from tests.experiments.statistics.invented import page_text, result

SHAPES = {
    "normal": lambda rng, n: rng.normal(20, 2, n),
    "skewed": lambda rng, n: 3 + rng.lognormal(0, 1.5, n),
    "two-humped": lambda rng, n: rng.choice([4, 45], n, p=[0.7, 0.3]) + rng.normal(0, 0.2, n),
    "two-valued": lambda rng, n: rng.choice([4.737, 4.789], n),
    "nearly all tied": lambda rng, n: rng.choice([4.737, 4.789, 50], n, p=[0.9, 0.07, 0.03]),
}


def compared(*samples):
    """Each agent's estimate, by the function that `mass.compare` calls."""
    results = [result(f"agent {n}", each) for n, each in enumerate(samples)]
    return all_estimates(results, ["correctness"])


def at_most(share, cases):
    """The most cases that a true share of that size gives, but once in a thousand."""
    return binom.ppf(0.999, cases, share)


@pytest.mark.parametrize("shape", SHAPES)
def test_two_samples_of_one_distribution_are_seldom_told_apart(shape):
    rng, draw = np.random.default_rng(0), SHAPES[shape]
    for sizes in [(2, 2), (3, 3), (5, 5), (10, 10), (50, 50), (3, 20)]:
        beats = clear = 0
        for _ in range(150):
            both = [each.versus[0] for each in compared(*(draw(rng, n) for n in sizes))]
            beats += any(each.beats > 0.975 for each in both)
            clear += any(each.clear for each in both)
        assert max(beats, clear) <= at_most(0.05, 150), sizes


@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize("sizes", [(3, 3), (5, 5), (2, 9)])
def test_of_all_the_ways_to_deal_one_agents_runs_at_most_one_in_twenty_is_a_lead(shape, sizes):
    runs = SHAPES[shape](np.random.default_rng(1), sum(sizes))
    deals = list(map(list, combinations(range(len(runs)), sizes[0])))
    leads = [min(chances(runs[deal], np.delete(runs, deal))) < 0.025 for deal in deals]
    assert np.mean(leads) <= 0.05


@pytest.mark.parametrize("shape", SHAPES)
def test_the_p_values_are_those_of_scipys_exact_test(shape):
    rng = np.random.default_rng(2)
    for _ in range(5):
        one, other = SHAPES[shape](rng, 6), SHAPES[shape](rng, 6)
        one, other = sorted([one, other], key=np.mean, reverse=True)
        exact = permutation_test(
            (one, other), lambda a, b, axis: a.sum(axis), alternative="greater", vectorized=True
        )
        # Rounding can only confuse deals whose totals are all but equal.
        near = 0.01 * (one.sum() - np.sort([*one, *other])[:6].sum())
        gaps = exact.null_distribution - exact.statistic
        assert np.mean(gaps > near) <= chances(one, other)[0] <= np.mean(gaps >= -near - 1e-9)


def test_few_runs_that_vary_do_not_beat_many_that_agree_on_the_same_mean():
    rng = np.random.default_rng(3)
    found = (chances(rng.normal(20, 4, 10), rng.normal(20, 0.1, 50)) for _ in range(300))
    assert sum(min(each) < 0.025 for each in found) <= at_most(0.07, 300)


@pytest.mark.parametrize(
    ("one", "other", "beats"),
    [
        ([4.737] * 10, [4.737] * 9 + [4.789], 0.5),
        ([4.737] * 3, [4.789] * 3, 0.95),
        ([4.737] * 2, [50] * 2, 5 / 6),
        ([4.737] * 50, [4.737] * 50, 0),
        ([3] * 1000, [3] * 996 + [50] * 4, 0.5),  # The four fall in one block.
    ],
)
def test_tied_runs_are_little_evidence(one, other, beats):
    first, second = compared(one, other)
    assert first.versus[0].beats == pytest.approx(beats)
    assert not any(each.versus[0].clear or each.leads for each in (first, second))


@pytest.mark.parametrize("runs", [2, 3, 5, 10])
def test_intervals_cover(runs):
    rng = np.random.default_rng(4)
    missed = np.zeros(2)
    for _ in range(300):
        first, _ = compared(rng.normal(20, 2, runs), rng.normal(23, 0.5, 4))
        intervals = {20: first.interval, -3: first.versus[0].interval}
        missed += [not low <= truth <= high for truth, (low, high) in intervals.items()]
    assert missed.max() <= at_most(0.05, 300)


def test_the_interval_is_students():
    [found] = compared([10, 12, 17])
    assert found.interval == pytest.approx(t.interval(0.95, 2, 13, np.sqrt(13 / 3)))


def test_ten_runs_two_standard_deviations_apart_are_told_apart():
    rng = np.random.default_rng(5)
    found = [compared(rng.normal(20, 1, 10), rng.normal(22, 1, 10))[0] for _ in range(200)]
    assert np.mean([e.versus[0].beats > 0.975 and e.versus[0].clear for e in found]) >= 0.9


@pytest.mark.parametrize("runs", [10, 50])
def test_a_large_lead_is_clear_among_many_agents(runs):
    rng = np.random.default_rng(6)
    rivals = [5 + draw(rng, runs) for draw in [*SHAPES.values()] * 5][:22]
    estimates = compared(rng.normal(4, 0.3, runs), *rivals)
    assert [each.leads for each in estimates] == [True] + [False] * 22


def test_a_lead_is_found_among_thousands_of_runs():
    rng = np.random.default_rng(7)
    first, _ = compared(rng.normal(20, 1, 2000), rng.normal(20.2, 1, 3001))
    assert first.leads


@pytest.mark.parametrize(("agents", "tasks"), [(2, 10), (6, 1)])
def test_few_pages_name_a_false_leader(agents, tasks):
    """The agents are alike, but for one that is far worse, and whose real losses spend no level."""
    rng = np.random.default_rng(8)
    wrong = 0
    for _ in range(100):
        means = [20] * agents + [30]
        results = [
            result(f"agent {n}", rng.normal(mean, 1, 10), f"maze {task}")
            for task in range(tasks)
            for n, mean in enumerate(means)
        ]
        wrong += any("is best" in said for _, said in findings(standings_of(results)))
    assert wrong <= at_most(0.05, 100)


def test_the_page_and_compare_name_the_same_leaders(tmp_path, monkeypatch):
    near = np.linspace(3, 4, 10)
    runs = {
        "won": {"a": near, "b": near + 2, "c": near + 3},
        # The lead over the second is clear, but not that over the third.
        "open": {"a": near, "b": near + 2, "c": [2.5] * 9 + [50]},
    }
    results = [result(a, x, task) for task, own in runs.items() for a, x in own.items()]
    estimates = mass.compare(results)
    assert [(each.task, each.agent) for each in estimates if each.leads] == [("won", "a")]
    assert [each.clear for each in estimates[3].versus] == [True, False]
    page = page_text(results, tmp_path / "page.html", monkeypatch)
    assert "a is best on won. Its lead over every other agent is clear." in page
    assert "No agent is shown to lead on open." in page
    assert page.count("is best") - page.count("1 is best") == 1


def test_stuck_runs_count_as_they_do_in_the_mean():
    mostly_better, steady = compared([2.9] * 40 + [50] * 10, [3.5] * 50)
    assert mostly_better.estimate == pytest.approx(12.32)
    assert (mostly_better.leads, steady.leads) == (False, True)


def test_a_lower_mean_never_wins_on_value():
    on_a_pomdp = {"metric": "value", "discount": 0.9}
    results = [result(a, x + np.arange(6), **on_a_pomdp) for a, x in {"a": -90, "b": -20}.items()]
    assert [each.agent for each in mass.compare(results, "value") if each.leads] == ["b"]
    assert next(findings(standings_of(results)))[0] == "b"


def test_no_agent_leads_by_the_runs_that_it_lacks():
    assert compared([3] * 10, [4] * 10)[0].leads
    assert compared([3] * 10 + [None], [4] * 10 + [None] * 9)[0].leads
    assert not any(each.leads for each in compared([3] * 10 + [None] * 40, [4] * 10))
    assert not compared([3] * 10, [4] * 10, [9])[0].leads  # One run shows nothing.


def test_a_value_that_is_not_finite_is_left_out():
    whole = result("a", [3, 4, 5])
    odd = replace(whole.history[0], run=3, correctness=np.inf)
    [found] = mass.compare(replace(whole, history=(*whole.history, odd)), "correctness")
    assert (found.runs, found.estimate) == (3, 4)


def test_it_says_when_there_are_too_few_runs():
    said = "with 1 pair compared, that takes 4 of each"
    assert said in " ".join(mass.tabulate(compared([3] * 3, [40] * 3)).split())
    assert "too few" not in mass.tabulate(compared([3, 4] * 2, [4, 3] * 2))
