"""Kozlowski and Unold's study of latent learning: Table 3, and Figures 7 to 11."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Final

import numpy as np

from mass.defaults import ENVIRONMENTS, PUBLISHED_AGENTS
from mass.experiments.metrics import range_of
from mass.experiments.statistics.comparison import compare
from mass.experiments.statistics.contrasts import Estimate
from mass.experiments.statistics.estimation import posterior
from mass.papers import published
from mass.papers.exhibit import Exhibit, Pair, Pairs, claim, findings, side_by_side, within
from mass.papers.studies import Studies
from mass.show.charts.common import styles_of
from mass.show.charts.comparisons import radar, radar_of
from mass.show.charts.learning import latent_learning
from mass.show.tables.table import Cell
from mass.utils.seeding import Use, stream

_MEASURES: Final = {  # with their headings
    "knowledge": "knowledge",
    "generalisation": "generalisation",
    "rules": "population",
    "trial_seconds": "ms a trial",
}
_SHARED_NUMBERS: Final = """The paper's runs were forked without reseeding, so they shared their
    random numbers, start cells included. Ours are independent."""
_REASONS: Final = {
    ("grid", "dyna-q"): _SHARED_NUMBERS,
    ("grid", "yacs"): "Its population varies widely from run to run, so the runs fix it poorly.",
    ("simple-maze", "acs"): """A run misses a whole number of the few moves, so many are tied, and
        ours is then a plain mean. The paper's model discounts outlying runs, which may
        account for it.""",
}


def _method(studies: Studies) -> str:
    return f"""Ours are from {studies.latent[0].runs} runs, with the faults of the paper's code that
        its figures rest on (mass evaluate --as-published). Both sides are Bayesian estimates after
        the last trial: the location of a Student-t model or, marked ¶, a bootstrap of the mean,
        since many of our runs are tied. Times are of other code on another machine, so they get no
        verdict."""


def _estimates(studies: Studies, task: str) -> list[Estimate]:
    """Those of `mass.compare`, with the location of the paper's model in place of each mean."""
    results = {each.agent: each for each in studies.latent if each.task == task}

    def modelled(estimate: Estimate) -> Estimate:
        result = results[estimate.agent]
        values = np.array(result.values(estimate.metric), float)
        rng = stream(studies.seed, Use.ESTIMATION)
        method, location, _ = posterior(values, rng, range_of(estimate.metric, result))
        return replace(estimate, method=method, estimate=location)

    return list(map(modelled, compare(results.values(), _MEASURES)))


def table_3(studies: Studies) -> Exhibit:
    return side_by_side(_method(studies), {task: _pairs(studies, task) for task in ENVIRONMENTS})


def _pairs(studies: Studies, task: str) -> Pairs:
    estimates = {(e.agent, e.metric): e for e in _estimates(studies, task)}
    return {
        (row["agent"], heading): _pair(row[measure], estimates[row["agent"], measure])
        for row in published.table("alcs-table-3")
        if row["task"] == task
        for measure, heading in _MEASURES.items()
    }


def _pair(printed: str, ours: Estimate) -> Pair:
    if ours.metric == "trial_seconds":
        milliseconds = round(1000 * float(printed))
        return Pair(str(milliseconds or "under 1"), Cell(1000 * ours.estimate, ".2g"))
    is_count = ours.metric == "rules"
    cell = Cell(
        ours.estimate, ".1f" if is_count else ".3f", bootstrapped=ours.method == "bootstrap"
    )
    pair = within(printed, cell, 0.1, share=True) if is_count else within(printed, cell, 0.03)
    return pair.because(_REASONS.get((ours.task, ours.agent), ""))


def curves_of(task: str, studies: Studies) -> Exhibit:
    results = [result for result in studies.latent if result.task == task]
    chart = latent_learning(results, styles_of(PUBLISHED_AGENTS))
    assert chart
    return side_by_side(
        f"The paper gives the ends of its curves in Table 3. {_method(studies)}",
        {"After the last trial": _pairs(studies, task)},
        {"": chart},
    )


def figure_11(studies: Studies) -> Exhibit:
    printed: dict[str, dict[tuple[str, str], float]] = {task: {} for task in ENVIRONMENTS}
    for row in published.table("alcs-table-3"):
        printed[row["task"]] |= {(row["agent"], key): float(row[key]) for key in _MEASURES}
    ours = [each for task in ENVIRONMENTS for each in _estimates(studies, task)]
    estimates = {(e.task, e.agent, e.metric): e.estimate for e in ours}

    def leads(agent: str, measure: str, among: Sequence[str] = PUBLISHED_AGENTS) -> Pair:
        """Whether it has the highest estimate everywhere. In a tie, the first of `among` has."""
        highest = [max(among, key=lambda a: estimates[task, a, measure]) for task in ENVIRONMENTS]
        count = highest.count(agent)
        return claim(count == len(highest), f"in {count} of {len(highest)} environments")

    found = {
        "ACS has the most general population": leads("acs", "generalisation"),
        "The genetic algorithm raises ACS2's generalisation, or leaves it": leads(
            "acs2-ga", "generalisation", among=("acs2-ga", "acs2")
        ),
        "YACS is the slowest": leads("yacs", "trial_seconds").because(
            "Time belongs to the code as much as to the algorithm, and ours indexes its match sets."
        ),
    }
    charts = {"": radar(ours), "-published": radar_of(printed)}
    charts[""].suptitle("Ours", x=0.02, ha="left", weight="bold")
    charts["-published"].suptitle("Published", x=0.02, ha="left", weight="bold")
    return side_by_side(
        "The first picture is of our Table 3, and the second is drawn from the paper's.",
        findings(found),
        charts,
    )
