"""What `mass.compare` finds, as tables: estimates on each task, mean ranks and aggregates."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import combinations, pairwise
from math import ceil, floor, log10
from typing import Any, Final

from mass.defaults import Format
from mass.experiments.explanation import Correlation
from mass.experiments.labels import condition_notes
from mass.experiments.metrics import DIRECTIONS
from mass.experiments.results import shortfalls
from mass.experiments.statistics.aggregate import Aggregate
from mass.experiments.statistics.contrasts import Contrast, Estimate
from mass.experiments.statistics.estimation import ROUNDING
from mass.experiments.statistics.permutation import LEVEL, can_be_clear, runs_needed
from mass.experiments.statistics.ranking import Rank
from mass.show.tables.flat import flat
from mass.show.tables.table import Cell, Column, Table, context_of, figures, formatted, words
from mass.show.wording.conditions import tasks_sentence
from mass.show.wording.phrases import CAPPED_NOTE, SAMPLED_NOTE, counted
from mass.utils.iterables import grouped

Finding = Estimate | Rank | Aggregate | Correlation

_NAMES: Final = {"correctness_over_phi_prime": "c/φ′", "correctness_over_phi_star": "c/φ*"}
_AFTER_THE_CONTRAST: Final = (
    *("conditions", "sampled", "capped", "shortfall"),
    *("steps", "leads", "clearly_beats", "pairs"),
)
_LEAST_P: Final = 0.001
_MOST_PAIRED: Final = 5  # agents on a task, for a table to list every pair of them
_MARK_NOTES: Final = {
    "≈": SAMPLED_NOTE,
    "†": CAPPED_NOTE,
    "§": "§: one of the two had less training than it needs.",
}
_COST_NOTE: Final = "env steps: the environment steps that a run took, on average."


def measure_name(metric: str) -> str:
    return _NAMES.get(metric, metric.replace("_", " "))


def costs(steps: Iterable[float | None]) -> Column:
    return figures("env steps", (Cell(each, ",.0f") for each in steps))


def without_empty(
    columns: Iterable[Column], notes: Iterable[str], context: Sequence[Column] = ()
) -> Table:
    return Table([each for each in columns if not each.is_empty], list(notes), context)


def context_of_findings(findings: Iterable[Rank | Aggregate | Correlation]) -> Sequence[Column]:
    """For a table with a row for each."""
    return context_of({"metric": each.metric} | subject_columns(each) for each in findings)


def subject_columns(finding: Rank | Aggregate | Correlation) -> dict[str, str]:
    """What its row in CSV is of."""
    return {"conditions": " ".join(finding.conditions), "task_names": "; ".join(finding.task_names)}


def tasks_note(findings: Iterable[Rank | Aggregate | Correlation]) -> str:
    return tasks_sentence(name for each in findings for name in each.task_names)


def estimates_text(estimates: Sequence[Estimate], format: Format) -> str:
    objects = (each.to_dict() for each in estimates)
    rows = (row for each in estimates for row in _contrast_rows(each))
    return formatted(format, lambda: _estimate_tables(estimates), objects, rows)


def _estimate_tables(estimates: Sequence[Estimate]) -> Iterator[Table]:
    yield _estimate_table(estimates)
    if any(each.versus for each in estimates):
        yield _pair_table(estimates)


def _estimate_table(estimates: Sequence[Estimate]) -> Table:
    numbers = {agent: n for n, agent in enumerate(dict.fromkeys(e.agent for e in estimates), 1)}
    columns = [
        words("task", (each.task for each in estimates)),
        words("measure", (measure_name(each.metric) for each in estimates)),
        words("agent", (f"{numbers[each.agent]} {each.agent}" for each in estimates)),
        figures("runs", (each.runs for each in estimates)),
        figures("mean", map(_estimate, estimates)),
        figures("95% interval", map(interval, estimates)),
        costs(each.steps for each in estimates),
        words("clearly better than", (_beaten(each, numbers) for each in estimates)),
    ]
    return without_empty(columns, _estimate_notes(estimates))


def _estimate(each: Estimate) -> Cell:
    style = interval(each).style or (".4g" if each.estimate % 1 else ".0f")
    return Cell(
        each.estimate,
        style,
        sampled=each.sampled,
        capped=each.capped,
        short=bool(each.shortfall),
        best=each.leads,
    )


def interval(estimate: Estimate | Aggregate, if_constant: str = "") -> Cell:
    """To as many places as its width warrants."""
    if estimate.interval is None:
        return Cell()
    low, high = estimate.interval
    if low == high:
        return Cell(if_constant)
    return Cell(None, f".{max(0, 1 - floor(log10(high - low)))}f", bounds=estimate.interval)


def _beaten(estimate: Estimate, numbers: dict[str, int]) -> str:
    if estimate.leads:
        return "all"
    beaten = ", ".join(str(numbers[each.agent]) for each in estimate.versus if each.clear)
    return beaten or ("none" if estimate.versus else "")


def _pair_table(estimates: Sequence[Estimate]) -> Table:
    """Each pair once, with the agent that has the better mean first."""
    contests = grouped(estimates, lambda each: (each.task, each.metric)).values()
    is_crowded = any(len(rivals) > _MOST_PAIRED for rivals in contests)
    pairs = [pair for rivals in contests for pair in _pairs(rivals, is_crowded)]
    contrasts = [contrast for *_, contrast in pairs]
    differences = [
        Cell(
            contrast.difference,
            ",.4g",
            sampled=own.sampled or other.sampled,
            capped=own.capped or other.capped,
            short=bool(own.shortfall or other.shortfall),
        )
        for own, other, contrast in pairs
    ]
    columns = [
        words("task", (own.task for own, *_ in pairs)),
        words("measure", (measure_name(own.metric) for own, *_ in pairs)),
        words("pair", (f"{own.agent} vs {other.agent}" for own, other, _ in pairs)),
        figures("difference", differences),
        figures("p-value", (p_value(each.beats) for each in contrasts)),
        figures("P(equal)", (Cell(each.equivalent, ".2f") for each in contrasts)),
        words("lead", ("clear" if each.clear else "not shown" for each in contrasts)),
    ]
    notes = [
        "difference: the first agent's mean less the second's. p-value: of the first one's lead, "
        "one-sided, by an exact permutation test of this pair alone. P(equal): the probability "
        "that the difference is too small to matter (--rope). lead: clear only if it is "
        "significant after allowing for every pair.",
        *(note for mark, note in _MARK_NOTES.items() if any(mark in d.marks for d in differences)),
        *condition_notes(estimates),
    ]
    if is_crowded:
        notes.append("Each agent is paired only with the next best; CSV and JSON have every pair.")
    return Table(columns, notes)


def _pairs(
    rivals: Sequence[Estimate], neighbours_only: bool
) -> Iterator[tuple[Estimate, Estimate, Contrast]]:
    ordered = sorted(rivals, key=lambda each: -DIRECTIONS[each.metric] * each.estimate)
    for own, other in pairwise(ordered) if neighbours_only else combinations(ordered, 2):
        yield from ((own, other, each) for each in own.versus if each.agent == other.agent)


def p_value(beats: float) -> Cell:
    """From a contrast's `beats`. It is rounded up, and never 0, since no lead is certain."""

    def style(p: float) -> str:
        return f"{max(ceil(p / _LEAST_P - ROUNDING) * _LEAST_P, _LEAST_P):.3f}"

    return Cell(1 - beats, style)


def _estimate_notes(estimates: Sequence[Estimate]) -> Iterator[str]:
    yield "The mean of the runs, with Student's confidence interval."
    if any(each.method == "constant" for each in estimates):
        yield "No interval: every run gave this value, which does not prove that all would."
    if any(each.steps is not None for each in estimates):
        yield _COST_NOTE
    if any(each.versus for each in estimates):
        yield "clearly better than: other agents, by the numbers before their names."
        yield (
            f"A lead is clear if it is significant at the {LEVEL:.0%} level, allowing for every "
            "pair that is compared by its measure. A mean is marked as best only if all its leads "
            "are."
        )
        yield from too_few_runs(estimates)
    if any(each.capped for each in estimates):
        yield CAPPED_NOTE
    if any(each.sampled for each in estimates):
        yield SAMPLED_NOTE
    if any(each.metric == "convergence" for each in estimates):
        yield "Convergence is of the runs that converged."
    yield from estimates[0].protocols
    yield from shortfalls(estimates)
    yield from condition_notes(estimates)


def too_few_runs(estimates: Sequence[Estimate]) -> Iterator[str]:
    """A sentence if some pair has so few runs that no lead could have been clear."""
    runs = {(each.task, each.metric, each.agent): each.runs for each in estimates}

    def is_hopeless(own: Estimate, other: Contrast) -> bool:
        other_runs = runs.get((own.task, own.metric, other.agent), own.runs)
        return not can_be_clear(own.runs, other_runs, own.pairs)

    undecided = (each for each in estimates if not any(other.clear for other in each.versus))
    if pairs := [e.pairs for e in undecided if any(is_hopeless(e, other) for other in e.versus)]:
        yield (
            f"Some agents have too few runs for any lead to be shown: with "
            f"{counted(max(pairs), 'pair')} compared, that takes {runs_needed(max(pairs))} of each."
        )


def _contrast_rows(estimate: Estimate) -> Iterator[dict[str, Any]]:
    """One for each other agent, or one with blanks if there is none."""
    own = flat(estimate)
    remarks = {key: own.pop(key) for key in _AFTER_THE_CONTRAST}
    for each in estimate.versus or [None]:
        contrast = {
            "versus": each and each.agent,
            "difference": each and each.difference,
            "difference_lower": each and each.interval[0],
            "difference_upper": each and each.interval[1],
            "beats": each and each.beats,
            "rope": each and each.rope,
            "equivalent": each and each.equivalent,
            "clear": each and each.clear,
        }
        yield own | contrast | remarks


def ranks_text(ranks: Sequence[Rank], format: Format) -> str:
    objects = (each.to_dict() for each in ranks)
    rows = (row for each in ranks for row in _gap_rows(each))
    return formatted(format, lambda: map(rank_table, by_ranking(ranks)), objects, rows)


def by_ranking(ranks: Iterable[Rank]) -> list[list[Rank]]:
    """Those of each measure and condition."""
    return list(grouped(ranks, lambda each: (each.metric, each.condition)).values())


def rank_table(ranks: Sequence[Rank]) -> Table:
    """For one measure and condition, from the best mean rank."""
    first = ranks[0]
    columns = [
        words("condition", (each.condition for each in ranks)),
        words("agent", (each.agent for each in ranks)),
        figures("mean rank", (Cell(e.mean_rank, ".2f", short=bool(e.shortfall)) for e in ranks)),
        costs(each.steps for each in ranks),
        words("significantly better than", (", ".join(each.beaten) or "none" for each in ranks)),
    ]
    measure = measure_name(first.metric)
    notes = [f"Ranked by mean {measure} on each of {first.tasks} tasks; 1 is best."]
    if len(ranks) == 2:
        verdict = "they differ" if first.versus[0].significant else "no difference is shown"
        notes.append(f"The sign test: {p_text(first.versus[0].p_value)}, so {verdict}.")
    else:
        verdict = "the agents differ" if first.p_value < LEVEL else "no difference is shown"
        notes += [
            f"Friedman's test: χ² = {first.statistic:.2f}, {p_text(first.p_value)}, so {verdict}.",
            f"Nemenyi's test: mean ranks {first.critical_difference:.2f} or more apart differ at "
            f"the {LEVEL:.0%} level. Both tests are approximate, and rough with under ten tasks.",
        ]
    if any(each.steps is not None for each in ranks):
        notes.append(_COST_NOTE)
    notes += rough_values(ranks)
    notes += [
        *shortfalls(ranks),
        tasks_note(ranks),
        *first.conditions,
        *_left_out(first, "this measure"),
    ]
    if first.tasks_elsewhere:
        tasks = counted(first.tasks_elsewhere, "task")
        notes.append(f"Not ranked: {tasks} under other conditions, with too few tasks or agents.")
    return without_empty(columns, notes, context_of_findings(ranks))


def shared_conditions(findings: Sequence[Rank | Aggregate | Correlation]) -> list[str]:
    """The sentences that hold under every condition."""
    return [note for note in findings[0].conditions if all(note in e.conditions for e in findings)]


def rough_values(findings: Sequence[Finding]) -> list[str]:
    """A sentence if some rest on sampled values, and one if on capped values."""
    kinds = (word for word in ("sampled", "capped") if any(getattr(e, word) for e in findings))
    return [f"Some values are {word}." for word in kinds]


def _left_out(finding: Rank | Aggregate, needed: str) -> Iterator[str]:
    under = f" under {finding.condition}" if finding.condition else ""
    if finding.tasks_left_out:
        tasks = counted(finding.tasks_left_out, "task")
        yield f"Left out{under}: {tasks} that not every agent was run on, or without {needed}."
    if finding.repeated_tasks:
        tasks = counted(finding.repeated_tasks, "task")
        yield f"Left out{under}: {tasks} whose maze is counted already."


def p_text(p: float) -> str:
    return f"p < {_LEAST_P}" if p < _LEAST_P else f"p = {p:.3f}"


def _gap_rows(rank: Rank) -> Iterator[dict[str, Any]]:
    """One for each other agent."""
    own = flat(rank) | subject_columns(rank)
    for gap in rank.versus:
        yield own | {
            "versus": gap.agent,
            "difference": gap.difference,
            "versus_p_value": gap.p_value,
            "significant": gap.significant,
        }


def aggregates_text(aggregates: Sequence[Aggregate], format: Format) -> str:
    objects = (each.to_dict() for each in aggregates)
    rows = (flat(each) | subject_columns(each) for each in aggregates)
    return formatted(format, lambda: [aggregate_table(aggregates)], objects, rows)


def aggregate_table(aggregates: Sequence[Aggregate]) -> Table:
    columns = [
        words("condition", (each.condition for each in aggregates)),
        words("agent", (each.agent for each in aggregates)),
        figures("tasks", (each.tasks for each in aggregates)),
        figures("runs", (each.runs for each in aggregates)),
        figures("IQM of c/φ*", map(_interquartile_mean, aggregates)),
        figures("95% interval", map(interval, aggregates)),
        costs(each.steps for each in aggregates),
    ]
    return without_empty(columns, _aggregate_notes(aggregates), context_of_findings(aggregates))


def _interquartile_mean(each: Aggregate) -> Cell:
    return Cell(
        each.estimate,
        max(".2f", str(interval(each).style)),
        sampled=each.sampled,
        capped=each.capped,
        unproven=bool(each.bounded_tasks),
        short=bool(each.shortfall),
    )


def _aggregate_notes(aggregates: Sequence[Aggregate]) -> Iterator[str]:
    yield (
        "IQM: the interquartile mean, that of the middle half of the runs on all tasks. 1 is "
        "optimal. Its interval is from a stratified bootstrap, and holds for these tasks only."
    )
    if any(each.interval is None for each in aggregates):
        yield "There is no interval where a task has a single run."
    if any(each.interval and each.interval[0] == each.interval[1] for each in aggregates):
        yield "No interval: every resample gave this value, though more runs might not."
    if any(each.steps is not None for each in aggregates):
        yield _COST_NOTE
    if any(each.sampled for each in aggregates):
        yield SAMPLED_NOTE
    if any(each.capped for each in aggregates):
        yield CAPPED_NOTE
    if any(each.bounded_tasks for each in aggregates):
        yield "‡: φ* has only bounds on some tasks. The lower is used, so c/φ* may be overstated."
    for each in aggregates:
        if each.failed_runs:
            under = f" under {each.condition}" if each.condition else ""
            runs = counted(each.failed_runs, "failed run")
            yield f"Counted as never arriving: {runs} of {each.agent}{under}."
    yield from shortfalls(aggregates)
    yield tasks_note(aggregates)
    yield from (shared := shared_conditions(aggregates))
    for first, *_ in grouped(aggregates, lambda each: each.condition).values():
        if own := [note for note in first.conditions if note not in shared]:
            yield f"In the rows of {first.condition}: {' '.join(own)}"
        yield from _left_out(first, "a φ*")
    if elsewhere := aggregates[0].tasks_elsewhere:
        tasks = counted(elsewhere, "task")
        yield f"Left out: {tasks} under other conditions, where none has a φ* and every agent."
