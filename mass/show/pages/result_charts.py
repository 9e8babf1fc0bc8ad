"""The charts on the web page of an evaluation, each with what a reader needs to be told."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import groupby
from typing import Final, NamedTuple

import numpy as np

from mass.experiments.results import Result, Run, by_task
from mass.experiments.statistics.ranking import Rank
from mass.kernels.arrays import Reals
from mass.show.charts.common import MOST_LINES, Choices
from mass.show.charts.comparisons import critical_difference_diagram
from mass.show.charts.curves import measured_curve
from mass.show.charts.learning import MOST_APART
from mass.show.charts.plot import Drawn, draw, every_chart, undrawn_latent
from mass.show.pages.live_chart import live_chart
from mass.show.wording.phrases import listed, span

_FIRST_TRIALS: Final = 30
_AS_ONE: Final = 0.01  # Curves within this share of each other look like one.
_HEADINGS: Final = {
    "curves": "Learning curves",
    "first": "The first trials",
    "exploit": "Steps in exploit trials",
    "types": "By aliasing type",
    "sweep": "The sweep",
    "latent": "Latent learning",
}
_CAPTIONS: Final = {
    "curves": "How good each agent's policy was as training went on, measured with its learning "
    "frozen. Environment steps are a cost that all agents share, where their trials may differ.",
    "first": "The steps that each of the first exploit trials took, for learning that is over "
    "before the curves above begin.",
    "exploit": "The steps that the agent really took in exploit trials: those in which it does "
    "its best, and does not explore. It is still learning, so it can break out of a loop that "
    "would trap its frozen policy, and do better here than in the learning curves.",
    "types": "Every run, by the worst kind of look-alike cells in its maze, from none to type III.",
    "sweep": "The main measure against the settings and conditions that were varied.",
    "latent": "What the agents that build a model of the world have learnt. The number of rules is "
    "also called the population size.",
}


class Section(NamedTuple):
    kind: str
    heading: str
    paragraphs: list[str]
    charts: list[tuple[str, str]]  # each one's name for a file, and its HTML


def chart_content(results: Sequence[Result], ranks: Sequence[Rank]) -> dict[str, object]:
    return {
        "diagram": live_chart(critical_difference_diagram(ranks)) if ranks else None,
        "sections": list(chart_sections(results)),
    }


def chart_sections(results: Sequence[Result]) -> Iterator[Section]:
    charts = list(every_chart(results))
    if any((each.every or 1) > 1 for each in results) and (
        first := draw("exploit-steps", _beginnings(results), results, Choices(window=1))
    ):
        after_curves = max(1, sum(chart.kind == "curves" for chart in charts))
        charts.insert(after_curves, Drawn("first", "first-trials", first))
    remarks = {
        "curves": list(_remarks_on_curves(results)),
        "first": list(_late_exploiters(results)),
        "latent": [f"{note[0].upper()}{note[1:]}." for note in undrawn_latent(results)],
    }
    # The section of the "exploit-steps" chart is "exploit".
    for kind, own in groupby(charts, lambda chart: chart.kind.removesuffix("-steps")):
        drawn = [(each.name, live_chart(each.figure)) for each in own]
        yield Section(kind, _HEADINGS[kind], [_CAPTIONS[kind], *remarks.get(kind, ())], drawn)


def _late_exploiters(results: Sequence[Result]) -> Iterator[str]:
    if late := dict.fromkeys(each.agent for each in results if each.explore_only):
        yield f"Left out, since they only explore at first: {listed(late, 8)}."


def _beginnings(results: Sequence[Result]) -> list[Result]:
    """Of the runs that had exploit trials from the start."""

    def beginning(run: Run) -> Run:
        return replace(run, exploit_steps=run.exploit_steps[:_FIRST_TRIALS])

    alternating = (each for each in results if not each.explore_only)
    return [replace(each, history=tuple(map(beginning, each.history))) for each in alternating]


def _remarks_on_curves(results: Sequence[Result]) -> Iterator[str]:
    if gaps := span(each.every for each in results if each.every and each.every > 1):
        yield (
            f"The policy was measured every {gaps} trials, so a curve that starts flat may hide "
            "earlier learning. Evaluate with --every 1 to measure it after each trial."
        )
    tasks = by_task(results)
    if len(tasks) > MOST_APART or len({each.agent for each in results}) > MOST_LINES:
        return
    where: dict[tuple[str, ...], list[str]] = {}
    for task, own in tasks.items():
        for agents in _coinciding(own):
            where.setdefault(agents, []).append(task)
    if where:
        groups = (f"{listed(agents)} on {listed(names)}" for agents, names in where.items())
        yield (
            f"Some curves lie on top of each other, for half their length or more: "
            f"{'; '.join(groups)}. Each has its markers at other places."
        )


def _coinciding(results: Sequence[Result]) -> list[tuple[str, ...]]:
    """The groups of agents whose mean curves on one task are as one at half their points."""
    groups: list[tuple[tuple[Reals, Reals], list[str]]] = []
    for result in results:
        if result.is_scored or not (result.correctness or result.value):
            continue
        measured = measured_curve([result], "correctness" if result.correctness else "value")
        curve = measured.along, measured.mean
        for (trials, means), agents in groups:
            if np.isclose(np.interp(trials, *curve), means, rtol=_AS_ONE).mean() >= 0.5:
                agents.append(result.agent)
                break
        else:
            groups.append((curve, [result.agent]))
    return [tuple(agents) for _, agents in groups if len(agents) > 1]
