"""The table of pairs that `mass compare` prints."""

import mass
from tests.experiments.statistics.invented import result


def pair_rows(results):
    lines = mass.tabulate(mass.compare(results)).splitlines()
    return [line.split()[2:] for line in lines if " vs " in line]


def test_each_pair_is_given_once_with_the_better_mean_first():
    rows = pair_rows([result("worse", [7, 8, 9, 10]), result("better", [3, 4, 5, 6])])
    # One of the 70 ways to deal the runs gives so large a lead, and 1/70 is rounded up.
    assert rows == [["better", "vs", "worse", "-4", "0.015", "0.00", "clear"]]


def test_of_many_agents_only_neighbours_are_paired_and_the_table_says_so():
    results = [result(name, [n + 3, n + 3.5]) for n, name in enumerate("fedcba")]
    assert [row[0] + row[2] for row in pair_rows(results)] == ["fe", "ed", "dc", "cb", "ba"]
    assert "only with the next best" in mass.tabulate(mass.compare(results))
