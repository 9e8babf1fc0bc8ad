"""Charts of how learning went: learning curves, exploit steps and latent learning."""

from collections.abc import Callable, Iterator, Sequence
from typing import Final

from mass.experiments.results import Result, by_task
from mass.show.charts.common import AS_USUAL, Choices, Styles, XAxis, by_aliasing
from mass.show.charts.curve_chart import Along, Plan, curve_chart
from mass.show.charts.curves import Curve, exploit_curve, measured_curve
from mass.show.charts.data import DataFigure
from mass.show.charts.lettering import title_of
from mass.show.charts.notes import FOOD, TYPES, left_out, measure_words
from mass.show.charts.yardsticks import optimum_text, unit_name, yardsticks
from mass.show.wording.phrases import counted, listed

MOST_APART: Final = 20  # mazes that have a panel each
_MOST_UNEQUAL: Final = 4  # the longest curve over the shortest, on a linear axis
_ALONG: Final = {
    "trials": Along("trial", "trial", "trials (episodes)"),
    "steps": Along("steps", "environment steps", "environment steps"),
}
_EXPLOIT_TRIALS: Final = Along("exploit_trial", "exploit trial", "exploit trials")
_PAPERS_TERMS: Final = (
    "The share of moves predicted is called knowledge, and that of wildcards generalisation."
)
_LATEST: Final = "At each point a run has its latest measurement, or its last if it has ended."


def learning_curves(
    results: Sequence[Result], styles: Styles, choices: Choices = AS_USUAL
) -> DataFigure | None:
    """A panel for each task or, where mazes are many, for each aliasing type."""
    drawn = [each for each in results if each.correctness or each.value]
    if not drawn:
        return None
    x = choices.x or ("steps" if any(each.is_scored for each in drawn) else "trials")
    plans = []
    for pool, group in _groups(drawn):
        measure = "correctness" if group[0].correctness else "value"
        plan = _plan(pool, group, measure, _measured(measure, x, relative=bool(pool)))
        in_steps = measure == "correctness"
        plans.append(plan._replace(log_x=in_steps or x == "steps", log_y=in_steps))
    notes = [
        "Each point tests the policy with learning frozen.",
        *([FOOD] if any(each.correctness for each in drawn) else []),
        *([_LATEST] if x == "steps" else []),
        *_pooling_notes(plans),
        *left_out(results, drawn, "since only reward is measured, which the latent chart shows"),
    ]
    return curve_chart(plans, _ALONG[x], styles, choices, notes)


def exploit_steps(
    results: Sequence[Result], styles: Styles, choices: Choices = AS_USUAL
) -> DataFigure | None:
    """The moving average of the steps in exploit trials, as the papers plot it."""
    in_steps = [result for result in results if result.main_metric != "value"]
    kept = [sum(bool(run.exploit_steps) for run in each.history) for each in in_steps]
    drawn = [each for each, runs in zip(in_steps, kept, strict=True) if runs]
    if not drawn:
        return None
    lengths = [each.final_trials + (0 if each.explore_only else each.trials) for each in drawn]
    is_unequal = max(lengths) > _MOST_UNEQUAL * min(lengths)

    def plan_of(pool: str | None, group: list[Result]) -> Plan:
        def curve_of(own: list[Result], points: int) -> Curve:
            return exploit_curve(own, bool(pool), choices.window, points)

        plan = _plan(pool, group, "correctness", curve_of)
        return plan._replace(
            measure=plan.measure.replace("correctness", "exploit_steps"),
            label=plan.label if group[0].correctness else "steps",
            log_x=is_unequal,
            from_zero=True,
        )

    plans = [plan_of(*each) for each in _groups(drawn)]
    notes = ["An exploit trial is an episode in which the agent learns, but does not explore."]
    if choices.window > 1:
        notes.append(f"Each point is the mean of the last {choices.window:,} of them.")
    if any(each.correctness for each in drawn):
        notes.append("Food is the goal, and a trial that misses it counts as the cap.")
    if late := dict.fromkeys(each.agent for each in drawn if each.explore_only):
        notes.append(f"Exploring was over before the first of these trials for {listed(late, 8)}.")
    notes += _pooling_notes(plans)
    notes += left_out(results, drawn, "with no exploit trials that are judged by their steps")
    if lacking := sum(each.runs - each.failed_runs for each in drawn) - sum(kept):
        notes.append(f"Left out: {counted(lacking, 'run')} without exploit steps.")
    return curve_chart(plans, _EXPLOIT_TRIALS, styles, choices, notes)


def latent_learning(
    results: Sequence[Result], styles: Styles, choices: Choices = AS_USUAL
) -> DataFigure | None:
    """Kozlowski and Unold's four panels, for one task."""
    if not any(map(is_latent, results)):
        return None
    x = choices.x or "trials"
    # Gymnasium's tasks have no test of knowledge.
    second = "knowledge" if any(result.knowledge for result in results) else "reward"
    title = list(title_of(results[0].task, results[0].conditions))
    plans = []
    notes = [_PAPERS_TERMS, *([_LATEST] if x == "steps" else [])]
    for measure in ("rules", second, "generalisation", "trial_seconds"):
        label = measure_words(measure)
        own = [each for each in results if each.values(measure)]
        if own:
            is_time = measure == "trial_seconds"
            plans.append(Plan(title, own, measure, label, _measured(measure, x), log_y=is_time))
            notes += left_out(results, own, f"with no “{label}”")
        else:
            notes.append(f"No agent has “{label}”.")
    return curve_chart(plans, _ALONG[x], styles, choices, notes, most_columns=2)


def is_latent(result: Result) -> bool:
    return bool(result.knowledge or (result.reward and result.main_metric == "reward"))


def _measured(
    measure: str, x: XAxis, relative: bool = False
) -> Callable[[list[Result], int], Curve]:
    return lambda results, points: measured_curve(results, measure, relative, x, points)


def _groups(results: Sequence[Result]) -> Iterator[tuple[str | None, list[Result]]]:
    """The results for each panel, with the name of any pool of mazes."""
    mazes = [each for each in results if each.aliasing_type and each.correctness]
    tasks = by_task(mazes)
    pools = by_aliasing(mazes) if len(tasks) > MOST_APART else {}
    if is_pooled := 0 < len(pools) < len(tasks):
        yield from pools.items()
    for task, own in by_task(results).items():
        if not (is_pooled and task in tasks):
            yield None, own


def _plan(
    pool: str | None,
    results: list[Result],
    measure: str,
    curve_of: Callable[[list[Result], int], Curve],
) -> Plan:
    first = results[0]
    if not pool:
        title = list(title_of(first.task, first.conditions, optimum_text(first)))
        levels = list(yardsticks(first, measure))
        return Plan(title, results, measure, measure_words(measure), curve_of, None, levels)
    shared = {k: v for k, v in first.conditions.items() if all(_has(r, k, v) for r in results)}
    title = list(title_of(pool, shared, f" ({counted(len(by_task(results)), 'maze')})"))
    least_known = min(results, key=lambda each: bool(each.phi_star))
    levels = list(yardsticks(least_known, "relative"))
    label = f"steps to food / {unit_name(results)}"
    return Plan(title, results, f"{measure}_over_phi_star", label, curve_of, pool, levels)


def _has(result: Result, condition: str, value: object) -> bool:
    return bool(result.conditions.get(condition) == value)


def _pooling_notes(plans: Sequence[Plan]) -> list[str]:
    return ["Mazes are pooled by type.", TYPES] if any(plan.pool for plan in plans) else []
