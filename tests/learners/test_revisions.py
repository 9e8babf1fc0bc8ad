"""A change that alters a learner's runs must raise its `revision`, or old runs would be reused."""

import csv
from pathlib import Path

import pytest

import mass
from mass.learners.catalogue import BUILT_IN

with (Path(__file__).parents[1] / "data" / "revisions.csv").open() as table:
    RECORDED = {row[0]: row[1:] for row in csv.reader(table)}


@pytest.mark.parametrize("agent", BUILT_IN)
def test_it_learns_as_it_did_at_this_revision(agent):
    results = mass.evaluate(
        "woods101",
        agent,
        runs=1,
        trials=40,
        final_trials=0,
        explore_only=False,
        sweep={"effector_noise": [0, 0.2]},
    )
    counts = [count for each in results for count in each.values("steps") + each.values("rules")]
    now = [str(number) for number in (results[0].revision, *counts)]
    assert now == RECORDED.get(agent), (
        f"if {agent} has changed, raise `revision` in its class, and then put the new figures in "
        "tests/data/revisions.csv"
    )
