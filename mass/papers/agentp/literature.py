"""AgentP on the mazes of the literature: Tables 8 and 10 to 12, and Figures 12 and 13."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Final

from mass.experiments.results import Result, by_task
from mass.experiments.run import BAND
from mass.experiments.statistics.comparison import compare
from mass.papers import published
from mass.papers.classifier_systems import OTHER_SYSTEMS, other_systems
from mass.papers.exhibit import (
    PUBLISHED_RUNS,
    Exhibit,
    Pair,
    Pairs,
    claim_of_all,
    findings,
    like_mean,
    like_share,
    means_differ,
    rounds_to,
    side_by_side,
    unpublished,
)
from mass.papers.studies import EARLY_TRIALS, MODES, Studies, mazes_of, protocol_of
from mass.show.charts.common import styles_of
from mass.show.charts.learning import learning_curves
from mass.show.tables.table import Cell

_GAPS: Final = """A likely cause: the paper leaves gaps in AgentP's handling of wrong IDs, and ours
    fills them in its own way (the manual's page on learners)."""
_PACE: Final = """A likely cause: the paper does not say how much its agent explores, and ours moves
    at random throughout every other trial, which is not counted. The page that mass reproduce
    reading makes has an inferred protocol that comes nearer."""
QUICKER: Final = "quicker mode"
_NEITHER: Final = "neither"


def table_8(studies: Studies) -> Exhibit:
    tasks = by_task(studies.literature)
    pairs = Pairs()
    for row in published.table("agentp-table-8"):
        maze = row["maze"]
        places = len(row["correctness"].partition(".")[2])
        for symbol, key in {"φ": "phi", "φ′": "phi_prime"}.items():
            pairs[maze, symbol] = rounds_to(row[key], getattr(tasks[maze][0], key))
        for result in tasks[maze]:
            assert result.correctness
            mode = MODES[result.agent]
            pairs[maze, f"{mode}: c"] = rounds_to(
                row["correctness"], result.correctness.mean, places
            )
            pairs[maze, f"{mode}: rules"] = like_mean(row["rules"], "", result.values("rules"), 1)
    return side_by_side(
        f"""The paper gives one figure for both of AgentP's modes.
        {protocol_of(studies.literature)} {OTHER_SYSTEMS}""",
        {"": pairs} | other_systems(studies),
    )


def table_10(studies: Studies) -> Exhibit:
    return side_by_side(
        f"c is mean ± standard deviation. {protocol_of(studies.literature)}",
        {"": correctness_pairs(studies.literature)} | findings(on_the_rest(studies.literature)),
    )


def correctness_pairs(results: Sequence[Result]) -> Pairs:
    pairs = {}
    for row, result in matched("agentp-table-10", results):
        assert result.phi_prime
        assert result.optimal_runs is not None
        label = f"{result.task}, {MODES[result.agent]}"
        correctness = result.values("correctness")
        optimal = int(row["optimal_runs"]), PUBLISHED_RUNS, result.optimal_runs, result.runs
        pairs[label, "φ′"] = rounds_to(row["phi_prime"], result.phi_prime)
        pairs[label, "optimal runs"] = like_share(*optimal).because(_GAPS)
        c = like_mean(row["correctness"], row["correctness_sd"], correctness, 2)
        pairs[label, "c"] = c.because(_GAPS)
    return pairs


def always_optimal(results: Sequence[Result]) -> list[bool]:
    """For each mode on each maze that Table 10 leaves out."""
    hard = mazes_of("agentp-table-10")
    return [r.optimal_runs == r.runs for r in results if r.task not in hard]


def on_the_rest(results: Sequence[Result]) -> dict[str, Pair]:
    always = claim_of_all(always_optimal(results), "mazes and modes")
    return {"On the other twelve mazes, every run is optimal": always}


def table_11(studies: Studies) -> Exhibit:
    return side_by_side(
        f"""Mean ± standard deviation; ours are of the runs that converged.
        {protocol_of(studies.literature)} The paper marks significant differences in bold, which our
        copy has lost: its side of the last column is Welch's test at 5% on its printed figures.
        {_ours("quicker")} In P, its runs that never converged count as the slowest.""",
        {"": convergence_pairs(studies.literature)},
    )


def convergence_pairs(results: Sequence[Result]) -> Pairs:
    pairs = _by_mode("agentp-table-11", "convergence", results, 0, _PACE)
    return pairs | _lower("agentp-table-11", "convergence", results, QUICKER, _PACE)


def table_12(studies: Studies) -> Exhibit:
    pairs = _by_mode("agentp-table-12", "rules", studies.literature, 2, _GAPS)
    return side_by_side(
        f"""Mean ± standard deviation. {protocol_of(studies.literature)} The paper calls the
        difference on Maze10 significant; its side of the last column is Welch's test at 5% on its
        printed figures. {_ours("smaller")}""",
        {"": pairs | _lower("agentp-table-12", "rules", studies.literature, "fewer rules", _GAPS)},
    )


def _ours(lower: str) -> str:
    return f"""Ours is from mass compare: a mode is named if the 95% interval of the difference
        leaves out 0, and P is 1 less the p-value of Self-Adjusting's being the {lower}."""


def matched(table: str, results: Sequence[Result]) -> Iterator[tuple[published.Row, Result]]:
    found = {(result.task, result.agent): result for result in results}
    return ((row, found[row["maze"], row["agent"]]) for row in published.table(table))


def _by_mode(
    table: str, measure: str, results: Sequence[Result], places: int, reason: str
) -> Pairs:
    pairs = {}
    for row, result in matched(table, results):
        values = result.values(measure)
        pair = like_mean(row[measure], row[f"{measure}_sd"], values, places)
        if len(values) < result.runs:
            pair = replace(pair, ours=pair.ours._replace(remark=f"{len(values)} runs"))
        is_solved = result.optimal_runs == result.runs
        pairs[result.task, MODES[result.agent]] = pair.because(reason if is_solved else _GAPS)
    return pairs


def _lower(table: str, measure: str, results: Sequence[Result], column: str, reason: str) -> Pairs:
    """The mode whose measure is significantly the lower."""
    first, second = MODES.values()
    estimates = compare(results, measure)
    contrasts = {e.task: e.versus[0] for e in estimates if e.versus and MODES[e.agent] == first}
    pairs = {}
    for maze in mazes_of(table):
        one, other = (
            (float(row[measure]), float(row[f"{measure}_sd"] or 0), PUBLISHED_RUNS)
            for row in published.table(table)
            if row["maze"] == maze
        )
        theirs = _NEITHER
        if means_differ(one, other):
            theirs = first if one < other else second
        pairs[maze, column] = Pair(theirs)
        if contrast := contrasts.get(maze):
            low, high = contrast.interval
            ours = _NEITHER
            if not low <= 0 <= high:
                ours = first if high < 0 else second
            chance = f"P {contrast.beats:.2f}" if low < high else ""
            pair = Pair(theirs, Cell(ours, remark=chance), theirs == ours, "the same mode")
            is_hard = maze in mazes_of("agentp-table-10")
            pairs[maze, column] = pair.because(_GAPS if is_hard else reason)
    return pairs


def figure_12(studies: Studies) -> Exhibit:
    return _curves(studies, mazes_of("agentp-table-8"))


def figure_13(studies: Studies) -> Exhibit:
    return _curves(studies, mazes_of("agentp-table-9"), but="littman57")


def _curves(studies: Studies, mazes: Sequence[str], but: str = "") -> Exhibit:
    results = [result for result in studies.early_trials if result.task in mazes]
    chart = learning_curves(results, styles_of(MODES))
    assert chart
    # Judged on whole runs: the paper's own take longer on E1 than these curves last.
    judged = [result for result in studies.literature if result.task in set(mazes) - {but}]
    reached = [result.optimal_runs == result.runs for result in judged]
    finding = "Both modes reach φ′ on every maze" + (f" but {but}" if but else "")
    near = {(r.task, MODES[r.agent]): unpublished(_trial_near_optimum(r)) for r in results}
    return side_by_side(
        f"""The paper plots a moving average of steps to food. Ours is c, the steps from every start
        with learning frozen, after each trial. {protocol_of(results, until_converged=False)}""",
        findings({finding: claim_of_all(reached, "mazes and modes, in every run of Table 11")})
        | {f"The first trial at which our mean c is within {BAND:.0%} of φ′": near},
        {"": chart},
    )


def _trial_near_optimum(result: Result) -> int | str:
    curves = [run.curve["correctness"] for run in result.history]
    for trial, values in enumerate(zip(*curves, strict=True), 1):
        if sum(values) / len(values) <= (1 + BAND) * (result.phi_prime or 0):
            return trial
    return f"over {EARLY_TRIALS}"
