"""Charts of an evaluation: learning curves, exploit steps, box plots and latent learning."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from itertools import compress
from typing import Any, Final, Literal

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from mass.defaults import MOVING_WINDOW
from mass.experiments.results import Result, by_task
from mass.kernels.arrays import Reals
from mass.show.charts.common import (
    LINE_COLOURS,
    Styles,
    add_footnote,
    add_legend,
    grid_of,
    tidy,
    title_of,
    use_log_scale,
    wrapped,
)
from mass.show.maps.picture import FAINT
from mass.show.tables.results import by_type
from mass.show.wording.phrases import counted, listed
from mass.utils.iterables import grouped

XAxis = Literal["trials", "steps"]

MOST_PANELS: Final = 20
# The points of a curve of exploit steps. Very many runs get fewer, to save memory.
_FEWEST_POINTS = 50
_MOST_POINTS = 2000
_MOST_VALUES = 5_000_000
_MOST_STEP_POINTS: Final = 500  # of a curve against environment steps
_MOST_UNEQUAL: Final = 4  # the longest curve over the shortest, on a linear axis
_MARKERS: Final = "os^Dv<>p"
_HATCHES: Final = ("", "////", "....")  # for when the colours come round again
_BAND: Final = "(mean; 10th to 90th percentile shaded)"
_X_LABELS: Final = {"trials": f"trials {_BAND}", "steps": f"environment steps of training {_BAND}"}
_LATENT: Final = {
    "rules": "population size",
    "knowledge": "knowledge",
    "generalisation": "generalisation",
    "trial_seconds": "seconds a trial",
}


def learning_curves(
    results: Sequence[Result], styles: Styles, width: float | None = None, x: XAxis = "trials"
) -> Figure | None:
    """A panel for each task or, where they are many, for each aliasing type."""
    if not any(result.correctness for result in results):
        return _value_curves(results, styles, width, x)
    results = [result for result in results if result.correctness]
    curves = partial(_curves, measure="correctness", x=x)
    figure = _curve_chart(results, styles, width, _X_LABELS[x], curves)
    if figure:
        name = f"c / {_yardstick(results)}" if _is_pooled(results) else "c, steps to food"
        figure.supylabel(_label(name, results, of_curves=True), fontsize=10)
        for panel in figure.axes:
            use_log_scale(panel, "x", "y")
    return figure


def _value_curves(
    results: Sequence[Result], styles: Styles, width: float | None, x: XAxis
) -> Figure | None:
    """A panel for each of the first tasks that are judged by value."""
    tasks = list(by_task(result for result in results if result.value).values())
    shown = [result for own in tasks[:MOST_PANELS] for result in own]
    curves = partial(_curves, measure="value", x=x)
    figure = _curve_chart(shown, styles, width, _X_LABELS[x], curves)
    if figure:
        figure.supylabel(_label("value", results, of_curves=True), fontsize=10)
        if x == "steps" and not any(each.is_scored for each in shown):  # A score may be at 0.
            for panel in figure.axes:
                use_log_scale(panel, "x")
        if len(tasks) > MOST_PANELS:
            add_footnote(figure, [f"The first {MOST_PANELS} of {len(tasks):,} tasks."])
    return figure


def exploit_steps(
    results: Sequence[Result],
    styles: Styles,
    width: float | None = None,
    window: int = MOVING_WINDOW,
) -> Figure | None:
    """The moving average of the steps in exploit trials, as the papers plot it."""
    results = [result for result in results if result.main_metric != "value"]
    kept = [sum(bool(run.exploit_steps) for run in each.history) for each in results]
    lacking = sum(each.runs - each.failed_runs for each in results) - sum(kept)
    results = list(compress(results, kept))
    averages = partial(_moving_averages, window=window)
    figure = _curve_chart(results, styles, width, f"exploit trials {_BAND}", averages)
    if figure:
        what = "steps to food" if all(each.correctness for each in results) else "steps"
        if _is_pooled(results):
            what = f"steps / {_yardstick(results)}"
        label = f"{what}, capped"
        if window > 1:
            label += f"\n(mean of the last {window:,} trials)"
        figure.supylabel(label, fontsize=10, multialignment="center")
        if lacking:
            add_footnote(figure, [f"Left out: {counted(lacking, 'run')} without exploit steps."])
        if late := dict.fromkeys(each.agent for each in results if each.explore_only):
            add_footnote(
                figure,
                [f"Exploring was over before the first of these trials for {listed(late, 8)}."],
            )
        lengths = [
            each.final_trials + (0 if each.explore_only else each.trials) for each in results
        ]
        for panel in figure.axes:
            panel.set_ylim(bottom=0)
            if max(lengths) > _MOST_UNEQUAL * min(lengths):
                use_log_scale(panel, "x")
    return figure


def _moving_average(values: Reals, window: int) -> Reals:
    """Of each value and those before it. At first there are fewer than the window holds.

    >>> _moving_average(np.array([2, 4, 9, 1]), 2).tolist()
    [2.0, 3.0, 6.5, 5.0]
    """
    sums = np.append(0, np.cumsum(values))
    ends = np.arange(1, len(values) + 1)
    starts = np.maximum(ends - window, 0)
    return np.asarray((sums[ends] - sums[starts]) / (ends - starts))


def _is_pooled(results: Sequence[Result]) -> bool:
    """Whether the tasks are so many that each aliasing type gets one panel."""
    return len(by_task(results)) > MOST_PANELS


def _curve_chart(
    results: Sequence[Result],
    styles: Styles,
    width: float | None,
    x_label: str,
    curves: Callable[[Sequence[Result], bool], tuple[Reals, Reals]],
) -> Figure | None:
    pooled = _is_pooled(results)
    groups = by_type(results) if pooled else by_task(results)
    if not groups:
        return None
    figure, panels = _panels(len(groups), width)
    for panel, (title, group) in zip(panels, groups.items(), strict=False):
        for agent, own in grouped(group, lambda result: result.agent).items():
            _draw_band(panel, *curves(own, pooled), styles, agent)
        for level, dashes, label in _yardsticks(group[0], pooled):
            if level is not None:
                panel.axhline(level, color=FAINT, linestyle=dashes, linewidth=1, label=label)
        first = group[0]
        optimum = (
            ""
            if pooled or not first.phi_star
            else f" (φ* {'≈' * first.estimated}{first.phi_star:.2f})"
        )
        panel.set_title(title_of(title, optimum), fontsize=10, parse_math=False)
    figure.supxlabel(wrapped(x_label, figure), fontsize=10)
    add_legend(figure)
    return figure


def _yardsticks(result: Result, relative: bool) -> Iterator[tuple[float | None, str, str]]:
    """The level, dashes and label of each line that a task's curves are set against."""
    if result.main_metric == "value":
        for bound in result.optimal_value_bounds or ():
            yield bound, "--", "bounds on the optimum"
        yield result.memoryless_value, ":", "best memoryless found"
    elif result.phi_star_bounds:
        yield 1 if relative else result.phi_star, "--", "φ*"
        yield None if relative else result.phi_prime, ":", "φ′"
    else:
        yield 1 if relative else result.informed_steps, "-.", "informed agent"


def box_plots(
    results: Sequence[Result], styles: Styles, width: float | None = None
) -> Figure | None:
    """Every run, by the aliasing type of its maze."""
    groups = by_type(result for result in results if result.correctness)
    if not groups:
        return None
    mazes = [result for group in groups.values() for result in group]
    agents = list(dict.fromkeys(result.agent for result in mazes))
    labels = {
        "correctness": _label(f"c / {_yardstick(mazes)}", mazes),
        "convergence": "trials to converge, if it did",
        "rules": "rules",
    }
    labels = {key: label for key, label in labels.items() if any(r.values(key) for r in mazes)}
    ticks = [title_of(name) for name in groups]
    has_conditions = any(name.shown for name in groups)
    slant: dict[str, Any] = {"rotation": 90, "fontsize": 8} if has_conditions else {}
    figure, panels = _panels(len(labels), width, height=5 if has_conditions else 3.6)
    room = 0.8 / len(agents)
    for panel, (measure, label) in zip(panels, labels.items(), strict=True):
        for index, agent in enumerate(agents):
            colour = styles[agent]["color"]
            panel.boxplot(
                [_run_values(group, agent, measure) for group in groups.values()],
                positions=np.arange(len(groups)) + (index + 0.5) * room - 0.4,
                widths=0.85 * room,
                patch_artist=True,
                boxprops={
                    "facecolor": (colour, 0.35),
                    "edgecolor": colour,
                    "linewidth": 0,
                    "hatch": _HATCHES[index // len(LINE_COLOURS) % len(_HATCHES)],
                },
                medianprops={"color": colour, "linewidth": 2.5},
                whiskerprops={"color": colour},
                showcaps=False,
                flierprops={"markersize": 2.5, "markeredgecolor": colour},
                label=styles[agent]["label"],
            )
        panel.set_xticks(range(len(groups)), ticks, parse_math=False, **slant)
        panel.set_ylabel(label)
        if measure != "rules":
            use_log_scale(panel, "y")
    add_legend(figure)
    return figure


def latent_learning(
    results: Sequence[Result], styles: Styles, width: float | None = None, x: XAxis = "trials"
) -> Figure | None:
    """Kozlowski and Unold's four panels, for one task."""
    if not any(map(is_latent, results)):
        return None
    labels = _LATENT
    if not any(result.knowledge for result in results):  # Gymnasium's tasks have no test of it.
        labels = {"reward" if k == "knowledge" else k: v for k, v in labels.items()}
        labels["reward"] = "reward a trial"
    figure, panels = _panels(4, width, most_columns=2)
    for panel, (measure, label) in zip(panels, labels.items(), strict=True):
        for result in filter(lambda each: each.values(measure), results):
            _draw_band(panel, *_curves([result], measure=measure, x=x), styles, result.agent)
        panel.locator_params(axis="x", nbins=5)
        sampled = measure == "knowledge" and results[0].knowledge_sampled
        panel.set_ylabel(f"{label}, sampled" if sampled else label)
    panels[-1].set_yscale("log")
    panels[0].set_title(title_of(results[0].task), loc="left", weight="bold", parse_math=False)
    figure.supxlabel(wrapped(_X_LABELS[x], figure), fontsize=10)
    add_legend(figure)
    return figure


def is_latent(result: Result) -> bool:
    return bool(result.knowledge or (result.reward and result.main_metric == "reward"))


def mean_curve(result: Result) -> tuple[Reals, Reals] | None:
    """The trials and the mean of its runs' main measure, if it is one that the curves show."""
    if result.is_scored or not (result.correctness or result.value):
        return None
    trials, rows = _curves([result], measure="correctness" if result.correctness else "value")
    return trials, rows.mean(axis=0)


def _unit(result: Result, relative: bool) -> float:
    """φ*, or the best bound from below, if figures are to be compared between mazes."""
    if not relative:
        return 1
    return result.phi_star_bounds[0] if result.phi_star_bounds else result.informed_steps or 1


def _run_values(results: Sequence[Result], agent: str, measure: str) -> list[float]:
    """The measure in each of an agent's runs, with c relative to each maze's optimum."""
    own = (result for result in results if result.agent == agent)
    return [v / _unit(each, measure == "correctness") for each in own for v in each.values(measure)]


def _label(name: str, results: Sequence[Result], of_curves: bool = False) -> str:
    """With remarks on the runs' last figures, and on their earlier ones if those are drawn."""
    curves = [run.curve for each in results for run in each.history] if of_curves else []

    def earlier(*keys: str) -> bool:
        return any(any(curve.get(key, ())) for curve in curves for key in keys)

    errors = "correctness_error", "value_error"
    remarks = {
        "some sampled": any(r.sampled_runs or r.estimated for r in results) or earlier(*errors),
        "some capped": any(r.has_cut_walks for r in results) or earlier("cut_share"),
        "some fell": any(r.has_falls for r in results) or earlier("fall_share"),
    }
    text = ", ".join(remark for remark, applies in remarks.items() if applies)
    return f"{name} ({text})" if text else name


def _yardstick(results: Sequence[Result]) -> str:
    if not any(result.phi_star_bounds for result in results):
        return "informed steps"
    return "φ*" if all(result.phi_star for result in results) else "a lower bound on φ*"


def _curves(
    results: Sequence[Result], relative: bool = False, *, measure: str, x: XAxis = "trials"
) -> tuple[Reals, Reals]:
    """The trials or steps, and a row for each run. One that ended early keeps its last value."""
    along, align = ("steps", _as_last_measured) if x == "steps" else ("trial", _aligned)
    curves = ((run.curve, r) for r in results for run in r.history if not run.error)
    return align([(c[along], np.divide(c[measure], _unit(r, relative))) for c, r in curves])


def _moving_averages(results: Sequence[Result], relative: bool, window: int) -> tuple[Reals, Reals]:
    runs = []
    count = sum(result.runs for result in results)
    points = np.clip(_MOST_VALUES // count, _FEWEST_POINTS, _MOST_POINTS)
    for result in results:
        for steps in filter(None, (run.exploit_steps[:] for run in result.history)):
            kept = np.linspace(0, len(steps) - 1, min(len(steps), points), dtype=int)
            averages = _moving_average(np.array(steps), window)
            runs.append((kept + 1, averages[kept] / _unit(result, relative)))
    return _aligned(runs)


def _aligned(runs: Sequence[tuple[Any, Reals]]) -> tuple[Reals, Reals]:
    trials = np.asarray(max((own for own, _ in runs), key=lambda own: own[-1]))
    return trials, np.array([np.interp(trials, own, values) for own, values in runs])


def _as_last_measured(runs: Sequence[tuple[Any, Reals]]) -> tuple[Reals, Reals]:
    """Runs are measured after different numbers of steps. At each, every run has its latest value.

    To interpolate would credit it with what it had yet to learn. They begin once all have a value.

    >>> steps, rows = _as_last_measured([([1, 4], np.array([9, 3])), ([2, 6], np.array([8, 2]))])
    >>> steps.tolist(), rows.tolist()
    ([2, 4, 6], [[9, 3, 3], [8, 8, 2]])
    """
    steps = np.unique(np.concatenate([own for own, _ in runs]))
    steps = steps[steps >= max(own[0] for own, _ in runs)]
    steps = steps[np.linspace(0, len(steps) - 1, min(len(steps), _MOST_STEP_POINTS), dtype=int)]
    rows = [values[np.searchsorted(own, steps, side="right") - 1] for own, values in runs]
    return steps, np.array(rows)


def _draw_band(panel: Axes, trials: Reals, rows: Reals, styles: Styles, agent: str) -> None:
    """Each agent has its markers at other places, so that curves that coincide all show."""
    index = list(styles).index(agent)
    low, high = np.percentile(rows, [10, 90], axis=0)
    style: dict[str, Any] = {"marker": _MARKERS[index % len(_MARKERS)], "markersize": 4}
    style |= styles[agent]
    if len(trials) > 1:
        style["markevery"] = 0.25 * (index + 0.5) / len(styles), 0.25
    band: dict[str, Any] = {"color": style["color"], "alpha": 0.18, "linewidth": 0}
    panel.fill_between(trials, low, high, label=f"_{style['label']}", **band)  # _: not in a legend
    panel.plot(trials, rows.mean(axis=0), **style)


def _panels(
    count: int, width: float | None, most_columns: int = 4, height: float = 2.7
) -> tuple[Figure, list[Axes]]:
    figure, panels = grid_of(count, most_columns, (3, height), width)
    return figure, list(map(tidy, panels))
