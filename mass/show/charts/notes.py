"""What a chart says beneath itself, so that it can be read with nothing else at hand."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Final

from matplotlib.figure import Figure

from mass.experiments.explanation import Correlation
from mass.experiments.labels import protocol_notes
from mass.experiments.metrics import is_capped, is_sampled
from mass.experiments.results import Result, by_task, shortfalls
from mass.experiments.statistics.aggregate import Aggregate
from mass.experiments.statistics.ranking import Rank
from mass.show.charts.lettering import add_footnote
from mass.show.tables.comparisons import subject_columns
from mass.show.wording.conditions import subject_notes, tasks_sentence
from mass.show.wording.phrases import counted, listed, span
from mass.utils.iterables import grouped

_MOST_NAMED: Final = 8
FOOD: Final = "Food is the goal."
OPTIMUM: Final = "φ* is the fewest mean steps of any policy, with any memory."
TYPES: Final = (
    "Aliasing type is the worst way in which a maze's look-alike cells differ: pseudo, in "
    "nothing that matters; I, in distance to food; II, in distance and best move; III, in best "
    "move only."
)
_MEASURES: Final = {
    "correctness": "steps to food",
    "correctness_over_phi_star": "steps to food / φ*",
    "correctness_over_phi_prime": "steps to food / φ′",
    "value": "expected return",
    "online_steps": "steps to food while still learning",
    "convergence": "trials to converge",
    "steps": "environment steps",
    "rules": "rules or table entries",
    "knowledge": "share of moves predicted",
    "generalisation": "share of wildcards in rules",
    "trial_seconds": "seconds a trial",
    "reward": "reward a trial",
    "cut_share": "share of episodes stopped at the cap",
    "fall_share": "share of episodes that end in a fall",
}
MARKS: Final = {
    "sampled": "Sampled: estimated by simulation.",
    "capped": "Capped: some episodes (walks) were stopped at the cap.",
    "fell": "Fell: some episodes ended on an enemy or in a hole, which costs as much as the cap.",
}


def measure_words(metric: str) -> str:
    """For a reader who has not met the tables' names and symbols."""
    return _MEASURES.get(metric, metric.replace("_", " "))


def marks_of(results: Sequence[Result], metric: str) -> list[str]:
    """Those that apply to some run's last figure."""
    capped = [each for each in results if is_capped(each, metric)]
    applies = {
        "sampled": any(is_sampled(each, metric) for each in results),
        "capped": any(each.has_cut_walks or metric == "online_steps" for each in capped),
        "fell": any(each.has_falls for each in capped),
    }
    return [mark for mark, is_so in applies.items() if is_so]


def marked(label: str, marks: Iterable[str]) -> str:
    """With those of "sampled", "capped" and "fell" that apply to some of its values."""
    present = set(marks)
    remarks = ", ".join(f"some {mark}" for mark in MARKS if mark in present)
    return f"{label} ({remarks})" if remarks else label


def mark_notes(marks: Iterable[str]) -> list[str]:
    present = set(marks)
    return [note for mark, note in MARKS.items() if mark in present]


def left_out(results: Sequence[Result], drawn: Iterable[Result], why: str) -> Iterator[str]:
    """Name the results that are not drawn: by task, by agent, or else one by one."""
    shown = {(each.task, each.agent) for each in drawn}
    missing = [each for each in results if (each.task, each.agent) not in shown]
    tasks, agents = {task for task, _ in shown}, {agent for _, agent in shown}

    def name(result: Result) -> str:
        if result.task not in tasks:
            return result.task
        return f"{result.agent} on {result.task}" if result.agent in agents else result.agent

    has_failed = grouped(missing, lambda each: each.failed_runs == each.runs)
    if lacking := has_failed.get(False):
        yield f"Left out, {why}: {listed(dict.fromkeys(map(name, lacking)), _MOST_NAMED)}."
    if failed := has_failed.get(True):
        pairs = (f"{each.agent} on {each.task}" for each in failed)
        yield f"Left out, since every run failed: {listed(pairs, _MOST_NAMED)}."


def no_room(shown: int, count: int, noun: str) -> Iterator[str]:
    if shown < count:
        yield (
            f"Only the first {shown:,} of {count:,} {noun} are drawn. The chart's CSV has them all."
        )


def describe_runs(figure: Figure, drawn: Sequence[Result], *notes: str) -> None:
    """Add the tasks and conditions, the chart's own notes, and what sets some runs apart."""
    drawn = list({(each.task, each.agent): each for each in drawn}.values())
    runs = span(each.runs - each.failed_runs for each in drawn)
    where = " on each task" if len(by_task(drawn)) > 1 else ""
    add_footnote(figure, [*subject_notes(drawn), f"Runs of each agent{where}: {runs}."])
    failed = sum(each.failed_runs for each in drawn)
    failures = [f"Left out: {counted(failed, 'run')} that failed."] if failed else []
    add_footnote(figure, [*dict.fromkeys(notes), *failures])
    add_footnote(figure, protocol_notes(drawn))
    add_footnote(figure, shortfalls(drawn))


def describe_findings(
    figure: Figure, findings: Sequence[Rank | Aggregate | Correlation], *notes: str
) -> None:
    """The same for a chart that sums up many tasks under each of some conditions."""
    groups = grouped(findings, lambda each: each.condition)
    said = {
        condition: list(dict.fromkeys(note for each in own for note in _subject(each)))
        for condition, own in groups.items()
    }
    first, *others = said.values()
    shared = [note for note in first if all(note in other for other in others)]
    add_footnote(figure, shared)
    for condition, sentences in said.items():
        if own := [note for note in sentences if note not in shared]:
            add_footnote(figure, [f"[{condition}]", *own])
    marks = (mark for mark in ("sampled", "capped") if any(getattr(e, mark) for e in findings))
    add_footnote(figure, [*notes, *(f"Some values are {mark}." for mark in marks)])
    add_footnote(figure, shortfalls(findings))


def finding_columns(
    finding: Rank | Aggregate | Correlation, **figures: object
) -> dict[str, object]:
    """The columns of its data in a chart. One finding's conditions are known only in words."""
    marks = {name: getattr(finding, name) for name in ("sampled", "capped", "shortfall")}
    whose = {"agent": finding.agent, "measure": finding.metric}
    conditions = {"condition": finding.condition} | subject_columns(finding)
    shared_marks = {name: mark for name, mark in marks.items() if name not in figures}
    return whose | figures | shared_marks | conditions


def _subject(finding: Rank | Aggregate | Correlation) -> Iterator[str]:
    if not isinstance(finding, Correlation):
        yield tasks_sentence(finding.task_names)
    yield from finding.conditions
    if finding.tasks_left_out:
        tasks = counted(finding.tasks_left_out, "task")
        yield f"Left out: {tasks} for which some figure is missing."
    if finding.repeated_tasks:
        yield f"Left out: {counted(finding.repeated_tasks, 'task')} whose maze is counted already."
    if elsewhere := getattr(finding, "tasks_elsewhere", 0):
        yield f"Left out: {counted(elsewhere, 'task')} under conditions with too few results."
