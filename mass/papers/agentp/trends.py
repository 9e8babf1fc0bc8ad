"""What makes generated mazes slow or costly for AgentP: Figures 16 to 18."""

from collections.abc import Mapping, Sequence
from statistics import mean, stdev
from typing import Final

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from scipy import stats

from mass.experiments.results import Result
from mass.experiments.statistics.estimation import credible_interval, posterior
from mass.papers.agentp.new_mazes import ALIAS_SET, OTHER_MAZES, select
from mass.papers.agreement import LEVEL, Pair, claim, claim_of_all, unpublished
from mass.papers.exhibit import Exhibit, findings, side_by_side
from mass.papers.studies import MODES, Studies, protocol_of
from mass.show.charts.common import add_legend, styles_of, tidy, use_log_scale
from mass.show.wording.phrases import type_name
from mass.utils.seeding import Use, stream

_TYPES: Final = ("I", "II", "III")
_MARKERS: Final = dict(zip(MODES, "ox", strict=True))
_CONVERGENCE: Final = "trials to converge (mean of the runs that did)"
_NOT_SLOWER: Final = """A likely cause: our Gradual follows its whole trail back when it becomes
    sure of its place, where the paper's corrects one step (the manual's page on learners)."""

Points = Mapping[str, Sequence[tuple[float, float]]]  # by agent, one for each maze


def _means(results: Sequence[Result], measure: str) -> dict[str, float]:
    return {result.task: mean(values) for result in results if (values := result.values(measure))}


def figure_16(studies: Studies) -> Exhibit:
    def trials(agent: str, kind: str) -> list[float]:
        return list(_means(select(studies.alias, agent, kind), "convergence").values())

    samples = {agent: [trials(agent, kind) for kind in _TYPES] for agent in MODES}
    summary = {
        (type_name(kind), MODES[agent]): unpublished(mean(each), ".0f", error=stdev(each))
        for agent, own in samples.items()
        for kind, each in zip(_TYPES, own, strict=True)
    }
    return side_by_side(
        f"""Each maze gives one point, the mean of its runs that converged. {ALIAS_SET}
        {protocol_of(studies.alias)} The intervals are 95% ones, from the model of mass compare.""",
        findings(_on_types(samples, studies.seed))
        | {"Our trials to converge: mean ± standard deviation between mazes": summary},
        {"": _boxes(samples)},
    )


def _on_types(samples: Mapping[str, list[list[float]]], seed: int) -> dict[str, Pair]:
    adjusting, gradual = samples.values()
    quicker = [mean(a) < mean(g) for a, g in zip(adjusting, gradual, strict=True)]
    varied = [stdev(a) < stdev(g) for a, g in zip(adjusting, gradual, strict=True)]
    easiest = [mean(own[0]) < min(map(mean, own[1:])) for own in (adjusting, gradual)]
    _, on_ii, on_iii = map(mean, gradual)
    found = {
        "Self-Adjusting is the quicker on every type": claim_of_all(quicker, "types").because(
            _NOT_SLOWER
        ),
        "Gradual varies more on every type": claim_of_all(varied, "types").because(_NOT_SLOWER),
        "Both are quickest on type I": claim_of_all(easiest, "modes"),
        "Gradual is slower on type III than on type II": claim(
            on_iii > on_ii, f"{on_iii:.0f} against {on_ii:.0f} trials"
        ),
    }
    rng = stream(seed, Use.ESTIMATION)
    for mode, own in zip(MODES.values(), (adjusting, gradual), strict=True):
        first, second = (posterior(np.array(each), rng).draws for each in own[:2])
        low, high = credible_interval(second - first)
        found[f"Types I and II do not differ significantly: {mode}"] = claim(
            low <= 0 <= high, f"II less I is {low:.0f} to {high:.0f} trials"
        ).because(OTHER_MAZES)
    return found


def figure_17(studies: Studies) -> Exhibit:
    phi = {profile.name: profile.phi for profile in studies.alias_profiles}
    points = _points(studies.alias, phi, "convergence")
    adjusting, gradual = (mean(y for _, y in own) for own in points.values())
    slower = claim(gradual > adjusting, f"{gradual:.0f} against {adjusting:.0f} trials")
    return side_by_side(
        f"Each point is a maze. {ALIAS_SET} {protocol_of(studies.alias)}",
        findings(
            _rises(points, "Convergence slows as steps to food grow")
            | {"Gradual takes the longer": slower.because(_NOT_SLOWER)}
        ),
        {"": _scatter(points, "φ, steps to food", _CONVERGENCE, "y")},
    )


def figure_18(studies: Studies) -> Exhibit:
    phi_q = {profile.name: profile.phi_q or 0 for profile in studies.alias_profiles}
    points = _points(studies.alias, phi_q, "rules")
    label = "Q-learning's steps to food (median of its runs; a stuck walk counts as 1,000)"
    return side_by_side(
        f"Each point is a maze. {ALIAS_SET} {protocol_of(studies.alias)}",
        findings(_rises(points, "Rules grow with Q-learning's steps")),
        {"": _scatter(points, label, "rules (mean of the runs)", "x")},
    )


def _points(results: Sequence[Result], x: Mapping[str, float], measure: str) -> Points:
    return {
        agent: [(x[maze], y) for maze, y in _means(select(results, agent), measure).items()]
        for agent in MODES
    }


def _rises(points: Points, finding: str) -> dict[str, Pair]:
    found = {}
    for agent, own in points.items():
        x, y = zip(*own, strict=True)
        test = stats.spearmanr(x, y)
        chance = f"p {test.pvalue:.3f}" if test.pvalue >= 0.001 else "p below 0.001"
        found[f"{finding}: {MODES[agent]}"] = claim(
            bool(test.statistic > 0 and test.pvalue < LEVEL),
            f"rank correlation {test.statistic:.2f}, {chance}",
        ).because(OTHER_MAZES)
    return found


def _boxes(samples: Mapping[str, list[list[float]]]) -> Figure:
    figure, styles = Figure(figsize=(7.5, 3.8), layout="constrained"), styles_of(MODES)
    panels = figure.subplots(1, len(samples), sharey=True)
    for panel, (agent, own) in zip(panels, samples.items(), strict=True):
        tidy(panel).boxplot(
            own,
            tick_labels=list(map(type_name, _TYPES)),
            widths=0.5,
            medianprops={"color": styles[agent]["color"], "linewidth": 2.5},
        )
        panel.set_title(MODES[agent])
    use_log_scale(panels[0], "y")
    figure.supylabel(_CONVERGENCE, fontsize=10)
    return figure


def _scatter(points: Points, x_label: str, y_label: str, log_axis: str) -> Figure:
    figure = Figure(figsize=(7.5, 4.4), layout="constrained")
    panel = tidy(figure.add_subplot())
    for agent, own in points.items():
        draw_points(panel, agent, own)
    panel.set(xlabel=x_label, ylabel=y_label)
    use_log_scale(panel, log_axis)
    add_legend(figure)
    return figure


def draw_points(panel: Axes, agent: str, points: Sequence[tuple[float, float]]) -> None:
    """In the colour and with the marker of that mode."""
    x, y = zip(*points, strict=True)
    colour = styles_of(MODES)[agent]["color"]
    panel.plot(x, y, _MARKERS[agent], color=colour, markerfacecolor="none", label=MODES[agent])
