"""BEACS beside pyalcs's ACS2, the table of 23 mazes, and the cost of a step."""

from collections.abc import Iterator

import mass
from benchmarks.agentp import steps_a_second
from benchmarks.classifiers import pyalcs_trial, rate_of
from benchmarks.measuring import Result, seconds
from mass.papers.studies import mazes_of

_EXPLORING = {"trials": 5000, "explore_only": True, "cap": 100}


def run() -> Iterator[Result]:
    yield from rates()
    yield from step_costs()
    study = _EXPLORING | {"final_trials": 1500, "every": 5000, "as_published": True, "jobs": 2}
    agents = ["bacs", "pepacs", "beacs"]
    time = seconds(lambda: mass.evaluate(mazes_of("orhand"), agents, runs=10, **study))
    yield Result("23 mazes × 3 systems × 10 runs, two cores", time, "s", at_most=1200)


def rates() -> Iterator[Result]:
    peer = rate_of(pyalcs_trial("woods101"))
    yield Result("pyalcs's ACS2, Woods101", peer, "steps/s")
    for what, slip, target in (("", 0, 200_000), (", 25% slip", 0.25, 50_000)):
        rate = steps_a_second("woods101", "beacs", runs=10, effector_noise=slip, **_EXPLORING)
        yield Result(f"beacs exploring Woods101{what}", rate, "steps/s", at_least=target)
        yield Result("  ratio to pyalcs's ACS2 without slip", rate / peer, "times")
    for agent in ("acs-full", "acs-sequences", "bacs", "pepacs", "macs"):
        rate = steps_a_second("woods101", agent, runs=3, **_EXPLORING)
        yield Result(f"{agent} exploring Woods101", rate, "steps/s")


def step_costs() -> Iterator[Result]:
    """On rMPX the population grows with the bins, but a match set hardly does."""
    for bins in (4, 8, 14):
        study = {"trials": 60 * bins**3, "every": 10 * bins**3, "settings": {"bins": bins}}
        [result] = mass.evaluate("rmpx", "beacs", runs=1, **study)
        what = f"a step of beacs on rMPX, with {result.rules.mean:,.0f} rules"
        yield Result(what, 1e6 * result.trial_seconds.mean, "µs")
