"""Ranks across tasks, against the example in Demšar, "Statistical Comparisons of Classifiers over
Multiple Data Sets", JMLR 7 (2006), Tables 5 and 6.
"""

import json
import re
from dataclasses import replace
from math import sqrt
from pathlib import Path

import numpy as np
import pytest
from scipy.stats import friedmanchisquare

import mass
from mass.experiments.results import Run, summarise
from mass.experiments.statistics.ranking import nemenyi, ranks_of
from mass.show.charts.comparisons import cliques, critical_difference_diagram
from tests.experiments.statistics.invented import page_text, result

METHODS = ("C4.5", "C4.5+m", "C4.5+cf", "C4.5+m+cf")
# The AUC in thousandths, on 14 data sets. The paper ranks the two figures of 975 apart, by digits
# that it does not print.
AUC = np.array([
    (763, 768, 771, 798), (599, 591, 590, 569), (954, 971, 968, 967), (628, 661, 654, 657),
    (882, 888, 886, 898), (936, 931, 916, 931), (661, 668, 609, 685), (583, 583, 563, 625),
    (775, 838, 866, 875), (1000, 1000, 1000, 1000), (940, 962, 965, 962), (619, 666, 614, 669),
    (972, 981, 975.1, 975), (957, 978, 946, 970),
])  # fmt: skip


def results_with(table, agents=METHODS, metric="reward"):
    real = result("any", [])
    return [
        summarise(
            replace(real, task=f"task {task}", task_hash=str(task), agent=agent),
            [Run(run=0, **{metric: x})],
        )
        for task, row in enumerate(table)
        for agent, x in zip(agents, row, strict=True)
    ]


def test_the_published_example():
    ranks = mass.compare(results_with(AUC.tolist()), "reward", across_tasks=True)
    means = {each.agent: round(each.mean_rank, 3) for each in ranks}
    assert means == dict(zip(METHODS, (3.143, 2.000, 2.893, 1.964), strict=True))
    best = ranks[0]
    assert (best.agent, best.tasks) == ("C4.5+m+cf", 14)
    assert best.uncorrected_statistic == pytest.approx(9.28, abs=0.005)
    assert best.critical_difference == pytest.approx(1.25, abs=0.005)
    assert (best.statistic, best.p_value) == pytest.approx(tuple(friedmanchisquare(*AUC.T)))
    # No pair differs at the 5% level, and C4.5 is worse than two at 10%.
    assert not any(gap.significant for each in ranks for gap in each.versus)
    assert [gap.agent for gap in ranks[-1].versus if gap.p_value < 0.1] == ["C4.5+m+cf", "C4.5+m"]


@pytest.mark.parametrize(("methods", "q"), [(2, 1.960), (3, 2.343), (5, 2.728), (10, 3.164)])
def test_the_published_critical_values(methods, q):
    critical_difference, _ = nemenyi(ranks_of(np.tile(np.arange(methods), (6, 1))))
    assert critical_difference == pytest.approx(q * sqrt(methods * (methods + 1) / 36), 1e-3)


def test_bars_join_neighbours_that_do_not_differ():
    # On 10 tasks the critical difference is 1.48, so only the next in rank is within it.
    ranks = mass.compare(results_with([(4, 3, 2, 1)] * 10), "reward", across_tasks=True)
    assert cliques(ranks) == [(0, 1), (1, 2), (2, 3)]
    tied = mass.compare(results_with([(1, 1, 1, 1)] * 3), "reward", across_tasks=True)
    assert (tied[0].p_value, cliques(tied)) == (1, [(0, 3)])


def test_long_names_leave_room_for_the_scale_in_one_column():
    agents = [f"acs2[beta=0.0{digit}]" for digit in range(4)]
    ranks = mass.compare(results_with([(4, 3, 2, 1)] * 3, agents), "reward", across_tasks=True)
    figure = critical_difference_diagram(ranks, width=3.4)
    figure.draw_without_rendering()
    assert "critical difference 2.71" in figure.axes[0].texts[-1].get_text()
    assert figure.axes[0].get_position().width > 0.4


def test_a_task_that_an_agent_lacks_is_left_out_and_counted():
    results = results_with([(2, 1)] * 3, "ab")
    ranks = mass.compare(results[:-1], "reward", across_tasks=True)
    assert (ranks[0].tasks, ranks[0].tasks_left_out) == (2, 1)
    assert "Left out: 1 task" in mass.tabulate(ranks)
    with pytest.raises(mass.MazeError, match="two tasks or more"):
        mass.compare(results[:3], "reward", across_tasks=True)


@pytest.mark.parametrize(
    ("steps", "ranks", "best"),
    [((2.901, 2.904), ["1.00", "2.00"], "a"), ((2.9, 2.9 + 1e-12), ["1.50", "1.50"], "ab")],
)
def test_tables_comparisons_and_pages_rank_alike(steps, ranks, best, tmp_path, monkeypatch):
    # No agent has the measure on the last task, so it counts in no mean rank.
    results = results_with([steps, steps, (None, None)], "ab", "correctness")
    compared = mass.compare(results, "correctness", across_tasks=True)
    assert [f"{each.mean_rank:.2f}" for each in compared] == ranks
    _, _, first, _, _, last, *_ = mass.tabulate(results, metric="correctness").splitlines()
    assert last.split() == ["mean", "rank", *ranks]
    assert first.split()[-2:] == ["*2.90" if agent in best else "2.90" for agent in "ab"]
    page = page_text(results, tmp_path / "page.html", monkeypatch)
    assert re.search(rf"\ba +{ranks[0]} +none\s+b +{ranks[1]} +none", page)
    assert re.search(rf"task 0 +{' = '.join(best)} +2\.90", page)


def test_the_command_ranks_and_draws(run):
    mass.evaluate(["maze4", "maze5"], ["random", "q-learning"], runs=1, trials=99, output="out")
    printed = run("compare", "out", "--across-tasks", "--format", "json", "-o", "ranks.svg").stdout
    assert [(each["agent"], each["mean_rank"]) for each in json.loads(printed)] == [
        ("q-learning", 1),
        ("random", 2),
    ]
    assert json.loads(printed)[0]["critical_difference"] == pytest.approx(1.39, abs=0.005)
    assert "2 tasks, sign test p = 0.500" in Path("ranks.svg").read_text("utf-8")
