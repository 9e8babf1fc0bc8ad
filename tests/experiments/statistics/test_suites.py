"""Across tasks, each condition is ranked apart and no maze counts twice."""

from dataclasses import replace

import pytest

import mass
from mass.show.charts.comparisons import critical_difference_diagram
from tests.experiments.statistics.invented import page_text, result


def pair(task, steps=(3, 4), **facts):
    return [result(agent, [c], task, **facts) for agent, c in zip("ab", steps, strict=True)]


def tasks_ranked(results):
    return {each.condition: each.tasks for each in mass.compare(results, across_tasks=True)}


def test_two_noises_with_opposite_winners_are_ranked_apart(tmp_path, monkeypatch):
    results = [
        each
        for n in range(15)
        for noise, steps in {0.0: (3, 4), 0.25: (6, 5)}.items()
        # The default cap differs between mazes, and between noises.
        for each in pair(
            f"m{n}", steps, cap=50 + n + int(40 * noise), under={"effector_noise": noise}
        )
    ]
    ranks = mass.compare(results, across_tasks=True)
    assert [(each.condition, each.agent, each.tasks, each.beaten) for each in ranks] == [
        ("effector_noise=0", "a", 15, ["b"]),
        ("effector_noise=0", "b", 15, []),
        ("effector_noise=0.25", "b", 15, ["a"]),
        ("effector_noise=0.25", "a", 15, []),
    ]
    assert max(each.p_value for each in ranks) < 0.001
    assert "With effector noise 0.25." in ranks[-1].conditions
    titles = [each.get_title() for each in critical_difference_diagram(ranks).axes]
    assert [each.split()[0] for each in titles] == ["effector_noise=0", "effector_noise=0.25"]
    table = " ".join(mass.tabulate(results, metric="correctness").split())
    assert "mean rank[effector_noise=0] 1.00 2.00 mean rank[effector_noise=0.25] 2.00 1.00" in table
    page = page_text(results, tmp_path / "page.html", monkeypatch)
    assert "Over 15 tasks with effector_noise=0.25, b has the lowest mean rank (1.00)." in page


@pytest.mark.parametrize(
    ("caps", "expected"),
    [
        ([[50], [55], [90]], {"": 3}),
        ([[20, 30]] * 3, {"cap=20": 3, "cap=30": 3}),
        ([[20, 50], [20, 55], [20, 90]], {"cap=20": 3, "cap=other": 3}),
        ([[20, 50], [55], [90]], {"cap=other": 3}),
        ([[20, 30], [40, 50]], {"": 2}),
    ],
)
def test_a_cap_is_a_condition_only_where_a_maze_has_several(caps, expected):
    results = [r for n, own in enumerate(caps) for cap in own for r in pair(f"m{n}", cap=cap)]
    assert tasks_ranked(results) == expected


def test_a_maze_counts_once_and_the_table_says_so():
    results = [*pair("m"), *pair("n"), *pair("n again", task_hash="n")]
    assert tasks_ranked(results * 2) == {"": 2}
    assert "1 task whose maze is counted" in mass.tabulate(mass.compare(results, across_tasks=True))


def test_one_maze_under_two_noises_is_not_two_tasks():
    results = [*pair("m"), *pair("m", under={"effector_noise": 0.1})]
    with pytest.raises(mass.MazeError, match="different mazes under the same conditions"):
        tasks_ranked(results)
    table = mass.tabulate(mass.compare([*results, *pair("n")], across_tasks=True))
    assert "Not ranked: 1 task" in table


def test_mazes_that_differ_in_their_own_rules_are_ranked_together():
    other = [replace(r, conditions=r.conditions | {"sensor": "4"}) for r in pair("four moves")]
    assert tasks_ranked([*pair("m"), *other]) == {"": 2}


@pytest.mark.parametrize(("tasks", "beaten"), [(4, []), (5, []), (6, ["b"])])
def test_two_agents_get_the_sign_test(tasks, beaten):
    first, _ = mass.compare([r for n in range(tasks) for r in pair(f"m{n}")], across_tasks=True)
    assert (first.versus[0].p_value, first.beaten) == (pytest.approx(2 / 2**tasks), beaten)


def test_an_agent_whose_runs_all_failed_comes_last():
    ranks = mass.compare([*pair("m", (None, 9)), *pair("n", (None, 9))], across_tasks=True)
    assert [(each.agent, each.mean_rank) for each in ranks] == [("b", 1), ("a", 2)]


def test_an_environment_under_two_caps_is_one_task_in_each_ranking():
    results = [
        each
        for name in "mn"
        for cap in (20, 30)
        for each in pair(name, cap=cap, environment_hash=f"{name}{cap}")
    ]
    assert tasks_ranked(results) == {"cap=20": 2, "cap=30": 2}


def test_one_layout_under_two_names_counts_once():
    mazes = ["woods1", "woods100", replace(mass.load("woods100"), name="twin")]
    results = mass.evaluate(mazes, "random", runs=1, trials=1)
    [found] = mass.compare(results, aggregate=True)
    assert (found.tasks, found.repeated_tasks) == (2, 1)
