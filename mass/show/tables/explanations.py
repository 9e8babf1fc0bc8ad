"""What `mass.explain` finds, as tables and as a sentence for each agent."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Final

from mass.defaults import Format
from mass.experiments.explanation import TIMES_TAKEN, Correlation, WorstMaze
from mass.experiments.metrics import DIRECTIONS
from mass.experiments.results import shortfalls
from mass.experiments.statistics.aggregate import METRIC, Interval
from mass.experiments.statistics.correlation import FEWEST_MAZES
from mass.experiments.tasks import MOST_STARTS_LISTED
from mass.maze.cells import cells_text
from mass.measures.predictors import PREDICTORS
from mass.show.tables.comparisons import (
    context_of_findings,
    measure_name,
    shared_conditions,
    subject_columns,
    tasks_note,
    without_empty,
)
from mass.show.tables.flat import flat
from mass.show.tables.table import Cell, Table, figures, formatted, paragraph, words
from mass.show.wording.phrases import CAPPED_NOTE, SAMPLED_NOTE, counted, first_few, listed
from mass.utils.iterables import grouped

_MOST_NAMED: Final = 5  # measures in a sentence
_STARTS_SHOWN: Final = 4
_DISTANCES: Final = ("phi", "max_steps")
_RATIOS: Final = (METRIC, "correctness_over_phi_prime")
_BY_THE_CAP: Final = (
    " A gain with distance may be the cap's doing, since a lost walk then adds less to the ratio; "
    "--metric cut_share is free of that."
)
_NOT_RECORDED: Final = "not recorded"
_UNSETTLED_NOTE: Final = "†: some runs never settle, and count as their whole length."


def by_agent(found: Iterable[Correlation]) -> list[list[Correlation]]:
    """Those of each agent under each condition."""
    return list(grouped(found, lambda each: (each.metric, each.condition, each.agent)).values())


def subject_of(each: Correlation) -> str:
    return each.agent + (f" under {each.condition}" if each.condition else "")


def explanation_text(found: Sequence[Correlation], format: Format) -> str:
    objects = (each.to_dict() for each in found)
    rows = (flat(each) | subject_columns(each) for each in found)
    if format != "table":
        return formatted(format, lambda: explanation_tables(found, verdicts(found)), objects, rows)
    sentences = map(paragraph, verdicts(found))
    return "\n".join([*(table.text() for table in explanation_tables(found)), *sentences])


def explanation_tables(found: Sequence[Correlation], notes: Iterable[str] = ()) -> list[Table]:
    """The correlations, if there are any, and then the worst mazes with these notes."""
    tested = [each for each in found if each.correlation is not None]
    worst = _worst_table([own[0] for own in by_agent(found)], notes)
    return [_correlation_table(tested, found), worst] if tested else [worst]


def verdicts(found: Sequence[Correlation]) -> list[str]:
    """A sentence or two for each agent, or for those of which the same is said."""
    alike = grouped(by_agent(found), verdict)
    return [f"{listed(subject_of(own[0]) for own in who)}: {said}" for said, who in alike.items()]


def has_too_few(own: Sequence[Correlation]) -> bool:
    return max(each.tasks for each in own) < FEWEST_MAZES


def verdict(own: Sequence[Correlation]) -> str:
    """On one agent under one condition."""
    mazes = counted(max(each.tasks for each in own), "maze")
    if has_too_few(own):
        return (
            f"too few mazes to explain the results: {mazes}, and it takes {FEWEST_MAZES} or more."
        )
    if len({round(point.result, 9) for each in own for point in each.points}) == 1:
        return f"{measure_name(own[0].metric)} is the same on all {mazes}."
    if not (clear := [each for each in own if each.clear]):
        return f"on {mazes}, no measure clearly goes with the results. More mazes may show one."
    trends = grouped(clear, lambda each: (each.correlation or 0) * DIRECTIONS[each.metric] > 0)
    said = (
        f"{'improve' if is_better else 'worsen'} with {_named(rows, _MOST_NAMED)}"
        for is_better, rows in sorted(trends.items())
    )
    holding = [each for each in clear if each.holds]
    still = "none is shown to hold"
    if len(holding) > len(clear) / 2:
        others = _named(each for each in clear if not each.holds)
        still = f"this holds for all but {others}" if others else "this holds"
    elif holding:
        still = f"this holds for {_named(holding)}"
    gains_by_distance = any(each.measure in _DISTANCES for each in trends.get(True, ()))
    doubt = _BY_THE_CAP if gains_by_distance and own[0].capped and own[0].metric in _RATIOS else ""
    found = "; and ".join(said)
    return f"the results {found}. Once size and distance are allowed for, {still}.{doubt}"


def _named(rows: Iterable[Correlation], most: int | None = None) -> str:
    return listed((PREDICTORS[each.measure].label for each in rows), most)


def _correlation_table(tested: Sequence[Correlation], found: Sequence[Correlation]) -> Table:
    def between(interval: Interval | None) -> Cell:
        return Cell(None, ".2f", bounds=interval)

    columns = [
        words("condition", (each.condition for each in tested)),
        words("agent", (each.agent for each in tested)),
        words("measure", (PREDICTORS[each.measure].label for each in tested)),
        figures("mazes", (each.tasks for each in tested)),
        figures("ρ", (Cell(e.correlation, ".2f", short=bool(e.shortfall)) for e in tested)),
        figures("95% interval", (between(each.interval) for each in tested)),
        words("clear", ("yes" if each.clear else "no" for each in tested)),
        figures("partial ρ", (Cell(each.partial_correlation, ".2f") for each in tested)),
        words("holds", (("yes" if e.holds else "no") if e.clear else "" for e in tested)),
    ]
    first = tested[0]
    notes = [
        f"ρ: the rank correlation, over the mazes, of the measure with the agent's mean "
        f"{measure_name(first.metric)}. clear: its interval leaves out 0. The intervals allow for "
        f"the {counted(first.comparisons, 'correlation')} tried, so the chance of any false claim "
        "is at most 5%. partial ρ: what is left once size (empty cells) and distance (φ) are "
        "allowed for. holds: that is clear too. The measures are of the mazes without noise."
    ]
    if len(tested) < len(found):
        notes.append("Left out: measures that never vary, or that too few mazes have.")
    notes += [tasks_note(tested), *dict.fromkeys(_of_conditions(tested))]
    return without_empty(columns, notes, context_of_findings(tested))


def _worst_table(firsts: Sequence[Correlation], verdicts: Iterable[str]) -> Table:
    rows = [(each, maze) for each in firsts if each.tasks for maze in each.worst or [None]]
    columns = [
        words("condition", (each.condition for each, _ in rows)),
        words("agent", (each.agent for each, _ in rows)),
        words("worst mazes", (maze.task if maze else "none" for _, maze in rows)),
        figures(
            measure_name(firsts[0].metric), (maze and _mean(each, maze) for each, maze in rows)
        ),
        figures("runs", (maze and maze.runs for _, maze in rows)),
        words("starts lost (runs)", (maze and _lost(maze) for _, maze in rows)),
    ]
    context = context_of_findings(each for each, _ in rows)
    return without_empty(columns, [*_worst_notes(firsts), *verdicts], context)


def _mean(each: Correlation, maze: WorstMaze) -> Cell:
    return Cell(
        maze.mean,
        ",.2f" if maze.mean >= 1 else ".3g",
        sampled=maze.sampled,
        capped=maze.capped,
        unproven=maze.bounded,
        short=bool(each.shortfall),
    )


def _lost(maze: WorstMaze) -> str:
    if maze.lost_starts is None:
        return _NOT_RECORDED
    texts = [f"{cells_text([each.start])} ({each.runs})" for each in maze.lost_starts]
    return first_few(texts, _STARTS_SHOWN) or "none"


def _worst_notes(firsts: Sequence[Correlation]) -> Iterator[str]:
    if any(each.worst for each in firsts):
        yield "A start, given as row,column, is lost in a run if most walks from it never arrive."
    if not all(each.worst for each in firsts if each.tasks):
        yield "An agent has no worst maze if it reaches φ* on all."
    if any(maze.lost_starts is None for each in firsts for maze in each.worst):
        yield (
            f"{_NOT_RECORDED}: the runs failed or are from an earlier release, or the maze has "
            f"over {MOST_STARTS_LISTED:,} starts."
        )
    if any(each.sampled for each in firsts):
        yield SAMPLED_NOTE
    if any(each.capped for each in firsts):
        is_time = firsts[0].metric in TIMES_TAKEN
        yield _UNSETTLED_NOTE if is_time else CAPPED_NOTE
    if any(each.bounded_tasks for each in firsts):
        yield "‡: φ* has only bounds on some mazes. The lower is used, so c/φ* may be overstated."
    yield from shortfalls(firsts)
    yield from dict.fromkeys(_of_conditions(firsts))
    for each in firsts:
        if each.failed_runs:
            fate = "Counted as never arriving" if each.metric == METRIC else "Left out"
            yield f"{fate}: {counted(each.failed_runs, 'failed run')} of {subject_of(each)}."
    for said, own in grouped(firsts, _left_out).items():
        if said:
            whose = "" if len(own) == len(firsts) else f" for {listed(map(subject_of, own))}"
            yield f"Left out{whose}: {said}."


def _of_conditions(firsts: Sequence[Correlation]) -> Iterator[str]:
    yield from (shared := shared_conditions(firsts))
    for each in firsts:
        if own := [note for note in each.conditions if note not in shared]:
            yield f"For {each.condition or each.agent}: {' '.join(own)}"


def _left_out(each: Correlation) -> str:
    kinds = {
        "with no maze at hand, or no such result": each.tasks_left_out,
        "whose maze is counted already": each.repeated_tasks,
    }
    return listed(f"{counted(count, 'task')} {kind}" for kind, count in kinds.items() if count)
