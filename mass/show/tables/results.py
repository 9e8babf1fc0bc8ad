"""The results of an evaluation as tables."""

from collections.abc import Iterable, Iterator, Sequence
from math import inf
from typing import Final

from mass.defaults import MAZE_TYPES, Format
from mass.experiments.labels import (
    Label,
    by_conditions,
    condition_notes,
    protocol_notes,
    tasks_apart,
)
from mass.experiments.metrics import chosen_metric, cost_of, is_capped, is_sampled
from mass.experiments.results import Result, shortfalls
from mass.experiments.run import WINDOW
from mass.problem.conditions import has_noise
from mass.show.tables import cells
from mass.show.tables.by_metric import context_of_results, points_of, sweep_table
from mass.show.tables.comparisons import costs
from mass.show.tables.flat import flat
from mass.show.tables.table import Cell, Column, Style, Table, figures, formatted, words
from mass.show.wording import phrases
from mass.show.wording.conditions import subject_notes
from mass.show.wording.glossary import RESULT_COLUMNS, in_brief

_FEWEST_FOR_SHARES: Final = 10  # mazes
# Bands of valency, by their highest.
_VALENCIES: Final = {1: "1", 2: "2", 3: "3", 4: "4", 6: "5–6", 10: "7–10", inf: "above 10"}
_PLAIN_HEADINGS: Final = {"c/φ*", "rules", "ms/trial"}  # They need no note.
# The measures by which a learner is judged, which bear the mark § if it had less than it needs.
_VERDICTS: Final = (
    *("online_steps", "correctness", "correctness_over_phi_star"),
    *("value", "reward", "knowledge"),
)


def results_text(results: Sequence[Result], format: Format) -> str:
    """In JSON and CSV a task keeps its plain name, since its conditions are beside it."""
    objects = (result.to_dict() for result in results)
    return formatted(
        format, lambda: result_tables(tasks_apart(results)), objects, map(flat, results)
    )


def result_tables(results: Sequence[Result]) -> list[Table]:
    judged = [result for result in results if result.optimal_runs is not None]
    tables = [main_table(results)]
    if points := points_of(results):
        tables.append(sweep_table(points, chosen_metric(results)))
    if len({result.task for result in judged}) >= _FEWEST_FOR_SHARES:
        tables.append(_share_table(judged))
    return tables


def main_table(results: Sequence[Result]) -> Table:
    names = words("task", (r.task for r in results)), words("agent", (r.agent for r in results))
    measures = [column for column in _measures(results) if not column.is_empty]
    return Table([*names, *measures], list(_notes(results, measures)), context_of_results(results))


def _measures(results: Sequence[Result]) -> Iterator[Column]:
    """The columns that are of interest for these results. Some may be empty."""

    def runs(heading: str, count: str) -> Column:
        each = (Cell(getattr(r, count), out_of=r.runs, sampled=r.sampled_runs > 0) for r in results)
        return figures(heading, each)

    def mean(heading: str, measure: str, style: Style) -> Column:
        return figures(heading, (_mean(each, measure, style) for each in results))

    def spread(heading: str, measure: str, places: int, scale: float = 1) -> Column:
        return figures(heading, (_spread(each, measure, places, scale) for each in results))

    has_mazes = any(r.aliasing_type for r in results)
    if has_mazes:
        phi_primes = (Cell(r.phi_prime, ".2f", sampled=bool(r.phi_prime_error)) for r in results)
        yield figures("φ′", phi_primes)
    yield figures("φ*", map(cells.phi_star, results))
    informed = (r.informed_steps if has_noise(r.conditions) else None for r in results)
    yield figures("informed steps", (Cell(each, ".2f") for each in informed))
    if has_mazes:
        yield runs("c≤φ′", "optimal_runs")
        yield runs("c=φ*", "phi_star_runs")
    if any(r.solved_runs not in (None, r.optimal_runs) for r in results):
        yield runs("solved", "solved_runs")
    if any(r.trials_needed or r.final_trials or r.explore_only for r in results):
        yield spread("online", "online_steps", 2)
    yield spread("c", "correctness", 2)
    if has_mazes or any(r.task_kind == "pomdp" for r in results):
        yield mean("c/φ*", "correctness_over_phi_star", ".2f")
    yield figures("optimum", map(cells.optimum, results))
    yield figures("memoryless", map(cells.memoryless_value, results))
    yield figures("value", (_spread(r, "value", cells.value_places(r), 1) for r in results))
    if any(r.correctness is None and r.discount is None for r in results):
        yield spread("reward", "reward", 1)
    yield costs(map(cost_of, results))
    if any(r.has_cut_walks for r in results):
        yield mean("cut", "cut_share", phrases.share)
    if any(r.has_falls for r in results):
        yield mean("fell", "fall_share", phrases.share)
    if any(r.trials + r.final_trials > WINDOW for r in results):
        yield runs("converged", "converged_runs")
    yield spread("at trial", "convergence", 0)
    yield spread("rules", "rules", 1)
    yield spread("steps kept", "experience", 0)
    yield spread("knowledge", "knowledge", 3)
    yield spread("general", "generalisation", 3)
    if not all(r.aliasing_type for r in results):
        yield spread("ms/trial", "trial_seconds", 3, scale=1000)
    if any(r.failed_runs for r in results):
        yield figures("failed", (Cell(r.failed_runs, out_of=r.runs) for r in results))


def _mean(result: Result, measure: str, style: Style) -> Cell:
    spread = getattr(result, measure)
    short = _is_short(result, measure)
    return Cell(
        spread and spread.mean,
        style,
        sampled=bool(result.sampled_runs or result.estimated),
        short=short,
    )


def _spread(result: Result, measure: str, places: int, scale: float) -> Cell:
    """With no ± where the runs agree. Cut walks have a column, so only online steps get a †."""
    if not (spread := getattr(result, measure)):
        return Cell()
    is_one_count = places == 1 and not spread.sd and spread.mean == int(spread.mean)
    cell = Cell(
        spread.mean * scale,
        ".0f" if is_one_count else cells.to_places(places),
        error=spread.sd * scale if spread.sd else None,
        sampled=is_sampled(result, measure),
        capped=measure == "online_steps" and is_capped(result, measure),
        short=_is_short(result, measure),
    )
    return cells.with_sampling_error(cell, result, measure, places)


def _is_short(result: Result, measure: str) -> bool:
    return measure in _VERDICTS and bool(result.shortfall)


def training_text(trained: Sequence[Result]) -> str:
    """How many trials a run had, and of what kind."""
    if protocol_notes(trained):
        return (
            f"{phrases.span(r.trials + r.final_trials for r in trained)}, by each agent's protocol"
        )
    text = phrases.span(r.trials for r in trained)
    if all(r.explore_only for r in trained):
        text += ", all exploring"
    if all(r.count_explore for r in trained):
        text += ", half of them exploring"
    if caps := [r.explore_cap for r in trained if r.explore_cap]:
        some = "" if len(caps) == len(trained) else "some "
        text += f", with {some}explore trials cut at {phrases.span(caps)} steps"
    if any(r.final_trials for r in trained):
        text += f", then {phrases.span(r.final_trials for r in trained)} without exploration"
    return text


def _notes(results: Sequence[Result], columns: Sequence[Column]) -> Iterator[str]:
    shown = {column.heading for column in columns}
    trained = [result for result in results if not result.is_scored]
    runs = phrases.span(result.runs for result in results)
    caps = phrases.span(result.walk_cap for result in results if result.walk_cap)
    lengths = f" Trials in each: {training_text(trained)}." if trained else ""
    yield f"{'' if runs == '1' else 'Mean ± standard deviation. '}Runs: {runs}.{lengths}"
    if scored := dict.fromkeys(result.agent for result in results if result.is_scored):
        yield f"Not trained here, and shown by each run's latest score: {', '.join(scored)}."
    yield from protocol_notes(results)
    yield from shortfalls(results)
    yield from condition_notes(results)
    meanings = RESULT_COLUMNS | {
        "informed steps": "least expected steps of an agent that knows where it is"
        + (f"; an enemy counts as {caps}" if any(r.fall_share for r in results) else ""),
        "cut": f"walks still going at the cap of {caps} steps, each counted as that many",
        "fell": f"walks that end on an enemy or in a hole, each counted as {caps} steps",
    }
    if any(r.fall_share and has_noise(r.conditions) for r in results):
        meanings["converged"] = meanings["converged"].rstrip(".") + " or, under noise, falling"
    if not any(r.correctness for r in results):
        meanings["cut"] = "walks that reach the cap, and earn no more"
    yield in_brief(meanings, (key for key in meanings if key in shown - _PLAIN_HEADINGS))
    if forfeits := sorted({r.forfeit for r in results if r.forfeit and r.has_cut_walks}):
        loss = " to ".join(dict.fromkeys(f"{each:,.6g}" for each in (forfeits[0], forfeits[-1])))
        yield f"Only policies that end count, so each walk that is cut loses {loss}, undiscounted."
    if "online" in shown and any(is_capped(result, "online_steps") for result in results):
        yield "†: some of those trials never arrived, and count as their cap."
    if any(has_noise(result.conditions) for result in results):
        yield (
            "Under noise, a single figure for φ* is a proven lower bound that is within 0.1% of "
            "it. φ′ is left out, and so are the counts of runs that reach φ′ or φ*."
        )
    if any(cell.sampled and cell.is_computed for column in columns for cell in column.cells):
        yield phrases.SAMPLED_NOTE
    if any(result.estimated for result in results):
        yield "Some task's model is an estimate. ± after its optimum is the standard error."
    with_errors = ["correctness", "value", *(["online_steps"] if "online" in shown else [])]
    if any(r.sampling_error(each) for r in results for each in with_errors):
        yield phrases.ERROR_NOTE
    if any(r.phi_star_bounds and r.phi_star is None for r in results):
        yield phrases.BOUNDS_NOTE
    if any(r.aliasing_type and 0 < r.trials + r.final_trials <= WINDOW for r in results):
        yield f"Convergence cannot be seen in {WINDOW} trials or fewer."


def by_type(results: Iterable[Result]) -> dict[Label, list[Result]]:
    """Those on mazes, by aliasing type from the mildest, and by any conditions that differ."""
    mazes = [result for result in results if result.aliasing_type]
    return {
        conditions.renamed(phrases.type_name(kind)): group
        for conditions, alike in by_conditions(mazes).items()
        for kind in MAZE_TYPES
        if (group := [result for result in alike if result.aliasing_type == kind])
    }


def _by_valency(results: Sequence[Result]) -> dict[Label, list[Result]]:
    def band(result: Result) -> str:
        return next(name for most, name in _VALENCIES.items() if (result.max_valency or 1) <= most)

    return {
        conditions.renamed(f"valency {name}"): group
        for conditions, alike in by_conditions(results).items()
        for name in _VALENCIES.values()
        if (group := [result for result in alike if band(result) == name])
    }


def _share_table(results: Sequence[Result]) -> Table:
    """How many mazes each agent solved in every run, by aliasing type and by highest valency."""
    groups = by_type(results) | _by_valency(results)
    columns = [words("mazes", groups)]
    for agent in dict.fromkeys(result.agent for result in results):
        own = ([r for r in group if r.agent == agent] for group in groups.values())
        columns.append(figures(agent, map(_solved, own)))
    meaning = "Mazes on which every run had c at most φ′ or, for AgentP, was solved."
    conditions = " ".join(subject_notes(results))
    table = Table(columns, [meaning, *protocol_notes(results), *shortfalls(results)])
    return table.about({"conditions": conditions}, conditions)


def _solved(results: Sequence[Result]) -> Cell:
    if not results:
        return Cell()
    solved = sum(r.runs in (r.optimal_runs, r.solved_runs) for r in results)
    sampled = any(r.sampled_runs for r in results)
    share = solved / len(results)
    short = any(r.shortfall for r in results)
    return Cell(
        solved, out_of=len(results), with_share=True, order=share, sampled=sampled, short=short
    )
