"""A change that alters a learner's runs must raise its `revision`, or old runs would be reused."""

import csv
import platform
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path

import numpy as np
import pytest

import mass
from mass.learners.catalogue import BUILT_IN

with (Path(__file__).parents[1] / "data" / "revisions.csv").open() as table:
    RECORDED = {row[0]: row[1:] for row in csv.reader(table)}


@pytest.fixture(scope="module")
def plain_processor():
    """A process that rounds alike on every x86 processor, since it uses no wide vectors."""
    with ProcessPoolExecutor(1, get_context("spawn")) as process:
        with pytest.MonkeyPatch.context() as patch:
            extensions = np.show_config("dicts")["SIMD Extensions"].get("found", [])
            patch.setenv("NPY_DISABLE_CPU_FEATURES", " ".join(extensions))
            patch.setenv("OPENBLAS_CORETYPE", "Nehalem")
            process.submit(int).result()
        yield process


@pytest.mark.parametrize("agent", BUILT_IN)
def test_it_learns_as_it_did_at_this_revision(agent, plain_processor):
    if agent == "cartographer" and platform.machine().lower() not in ("x86_64", "amd64"):
        pytest.skip("under noise, rounding chooses between its equally good plans")
    results = plain_processor.submit(
        mass.evaluate,
        "woods101",
        agent,
        runs=1,
        trials=40,
        final_trials=0,
        explore_only=False,
        sweep={"effector_noise": [0, 0.2]},
    ).result()
    counts = [count for each in results for count in each.values("steps") + each.values("rules")]
    now = [str(number) for number in (results[0].revision, *counts)]
    assert now == RECORDED.get(agent), (
        f"if {agent} has changed, raise `revision` in its class, and then put the new figures in "
        "tests/data/revisions.csv"
    )
