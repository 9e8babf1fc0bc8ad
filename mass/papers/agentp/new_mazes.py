"""AgentP on generated mazes: Tables 13 to 16 and Figures 16 to 18.

The paper's own mazes are lost, so these use ours.
"""

from collections.abc import Iterable, Mapping, Sequence
from statistics import mean, stdev
from typing import Final

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from scipy import stats

from mass.experiments.results import Result, by_task
from mass.experiments.statistics.estimation import credible_interval, posterior
from mass.papers import published
from mass.papers.exhibit import (
    LEVEL,
    Exhibit,
    Pair,
    Pairs,
    claim,
    claim_of_all,
    findings,
    like_mean,
    like_share,
    side_by_side,
    unpublished,
)
from mass.papers.studies import MODES, Studies, protocol_of
from mass.show.charts.common import add_legend, styles_of, tidy, use_log_scale
from mass.show.charts.lettering import add_footnote
from mass.show.wording.phrases import type_name
from mass.utils.seeding import Use, stream

OTHER_MAZES: Final = "The mazes are not the same, and the paper does not say how open its own were."
_SUBJECT: Final = "AgentP on the generated set alias-10x10, without noise."
ALIAS_SET: Final = """The paper's mazes are lost. Ours are the alias-10x10 set, made to the same
    design: twenty 10×10 tori of each aliasing type."""
_SOLVED: Final = """A run has solved a maze if its c is at most φ′, or what AgentP scores with a
    perfect map where that is more."""

_TYPES: Final = ("I", "II", "III")
_MARKERS: Final = dict(zip(MODES, "ox", strict=True))
_CONVERGENCE: Final = "trials to converge (mean of the runs that did)"
_NOT_SLOWER: Final = """A likely cause: our Gradual follows its whole trail back when it becomes
    sure of its place, where the paper's corrects one step (the manual's page on learners)."""

Points = Mapping[str, Sequence[tuple[float, float]]]  # by agent, one for each maze


def select(results: Iterable[Result], agent: str, kind: str | None = None) -> list[Result]:
    return [r for r in results if r.agent == agent and kind in (None, r.aliasing_type)]


def _is_solved(result: Result) -> bool:
    return result.solved_runs == result.runs


def table_13(studies: Studies) -> Exhibit:
    pairs, by_valency = {}, {}
    for row in published.table("agentp-table-13"):
        own = select(studies.alias, row["agent"], row["aliasing_type"])
        pair = like_share(
            int(row["solved"]), int(row["mazes"]), sum(map(_is_solved, own)), len(own)
        )
        pairs[type_name(row["aliasing_type"]), MODES[row["agent"]]] = pair.because(OTHER_MAZES)
    for valency in sorted({result.max_valency or 1 for result in studies.alias}):
        for agent, mode in MODES.items():
            own = [r for r in select(studies.alias, agent) if r.max_valency == valency]
            solved = sum(map(_is_solved, own))
            by_valency[str(valency), mode] = unpublished(solved, out_of=len(own))
    type_i = [_is_solved(result) for result in studies.alias if result.aliasing_type == "I"]
    always = claim_of_all(type_i, "mazes and modes").because(
        """Ours can close a run of look-alike cells into a loop, whatever their aliasing type, so
        its failures follow valency."""
    )
    return side_by_side(
        f"Mazes solved in every run. {ALIAS_SET} {protocol_of(studies.alias)} {_SOLVED}",
        {"": pairs}
        | findings({"Type I mazes are always solved": always})
        | {"Ours, by the maze's highest valency": by_valency},
    )


def table_14(studies: Studies) -> Exhibit:
    rows = published.table("agentp-table-14")
    pairs = {}
    unsolved = [result for result in studies.alias if not _is_solved(result)]
    total = sum(int(r["mazes"]) for r in published.table("agentp-table-13")) // len(MODES)
    for agent, mode in MODES.items():
        theirs = sum(row["agent"] == agent for row in rows)
        counts = theirs, total, len(select(unsolved, agent)), len(select(studies.alias, agent))
        pairs["mazes not solved in every run", mode] = like_share(*counts).because(OTHER_MAZES)
        pairs["their c / φ′", mode] = _excess(rows, unsolved, agent)
    return side_by_side(
        f"""c is mean ± standard deviation, and a blank means solved in every run. {ALIAS_SET}
        {protocol_of(studies.alias)} {_SOLVED}""",
        {"": pairs, "The paper's mazes": _their_mazes(rows), "Our mazes": _our_mazes(unsolved)},
    )


def table_15(studies: Studies) -> Exhibit:
    pairs = {}
    for row in published.table("agentp-table-15"):
        own = select(studies.alias, row["agent"], row["aliasing_type"])
        pair = like_mean(row["rules"], None, [mean(r.values("rules")) for r in own], 0, len(own))
        pairs[type_name(row["aliasing_type"]), MODES[row["agent"]]] = pair.because(
            f"A solved maze has a rule for each possible move. {OTHER_MAZES}"
        )
    return side_by_side(
        f"""Mean rules, ± their standard deviation between mazes. {ALIAS_SET}
        {protocol_of(studies.alias)}""",
        {"": pairs},
    )


def table_16(studies: Studies) -> Exhibit:
    return side_by_side(
        f"""The paper's six mazes, of up to 30×30, are lost. Ours are the large set: 18 tori of
        20×20 to 30×30. With so few mazes, only a great difference would show.
        {protocol_of(studies.large)} {_SOLVED}""",
        {
            "": large_pairs(studies.large),
            "The paper's mazes": _their_mazes(published.table("agentp-table-16")),
            "Our mazes": _our_mazes(studies.large),
        },
    )


def large_pairs(results: Sequence[Result]) -> Pairs:
    pairs = {}
    for agent, mode in MODES.items():
        theirs, ours = solved_on_each_side(results, agent)
        pair = like_share(sum(theirs), len(theirs), sum(ours), len(ours))
        pairs["mazes solved in every run", mode] = pair.because(OTHER_MAZES)
        pairs["c / φ′", mode] = _excess(published.table("agentp-table-16"), results, agent)
    return pairs


def solved_on_each_side(results: Sequence[Result], agent: str) -> tuple[list[bool], list[bool]]:
    """Whether each of the paper's large mazes was solved in every run, and each of ours."""
    rows = published.table("agentp-table-16")
    theirs = [r["correctness"] == r["phi_prime"] for r in rows if r["agent"] == agent]
    return theirs, list(map(_is_solved, select(results, agent)))


def over_phi_prime(
    rows: Sequence[published.Row], results: Sequence[Result], agent: str
) -> tuple[list[float], list[float]]:
    """c / φ′ on each of the paper's mazes, and on each of ours."""
    theirs = [float(r["correctness"]) / float(r["phi_prime"]) for r in rows if r["agent"] == agent]
    ours = [each.mean for r in select(results, agent) if (each := r.correctness_over_phi_prime)]
    return theirs, ours


def _excess(rows: Sequence[published.Row], results: Sequence[Result], agent: str) -> Pair:
    theirs, ours = over_phi_prime(rows, results, agent)
    pair = like_mean(f"{mean(theirs):.2f}", f"{stdev(theirs):.2f}", ours, 2, len(theirs))
    return pair.because(f"{OTHER_MAZES} Nor does it say what a walk that never arrives counts as.")


def _their_mazes(rows: Sequence[published.Row]) -> Pairs:
    pairs = {(row["maze"], "φ′"): Pair(row["phi_prime"]) for row in rows}
    for row in rows:
        detail = f"±{row['correctness_sd']}" if "correctness_sd" in row else ""
        pairs[row["maze"], MODES[row["agent"]]] = Pair(row["correctness"], published_detail=detail)
    return pairs


def _our_mazes(results: Sequence[Result]) -> Pairs:
    pairs = {}
    for task, (first, *_) in by_task(results).items():
        pairs[task, "φ′"] = unpublished(first.phi_prime, ".2f", sampled=bool(first.phi_prime_error))
    for agent, mode in MODES.items():
        for result in select(results, agent):
            spread = result.correctness
            assert spread
            pairs[result.task, mode] = unpublished(spread.mean, ".2f", error=spread.sd or None)
    return pairs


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
        {protocol_of(studies.alias)} The intervals are 95% ones, from Kruschke's model.""",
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
    figure = Figure(figsize=(7.5, 3.8), layout="constrained")
    styles = styles_of(MODES)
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
    add_footnote(figure, [_SUBJECT])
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
    add_footnote(figure, [_SUBJECT])
    return figure


def draw_points(panel: Axes, agent: str, points: Sequence[tuple[float, float]]) -> None:
    """In the colour and with the marker of that mode."""
    x, y = zip(*points, strict=True)
    colour = styles_of(MODES)[agent]["color"]
    panel.plot(x, y, _MARKERS[agent], color=colour, markerfacecolor="none", label=MODES[agent])
