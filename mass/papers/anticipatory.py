"""The anticipatory systems for aliased and noisy mazes, beside their published results and φ*."""

from collections.abc import Callable
from dataclasses import replace
from statistics import fmean, median, stdev
from typing import Final

from mass.experiments.protocol import Protocol
from mass.experiments.results import Result
from mass.papers import published
from mass.papers.exhibit import Exhibit, Pair, Pairs, claim, side_by_side, unpublished, within
from mass.papers.leaderboard import RARELY
from mass.papers.studies import ACS_PROTOCOL, ORHAND_CAP, ORHAND_PROTOCOL, Studies
from mass.show.tables.cells import phi_star
from mass.show.tables.table import Cell

_ENDING: Final = 500  # the last trials, whose steps are averaged
_SECTIONS: Final = {0.0: "Without slip", 0.25: "With 25% slip (--effector-noise 0.25)"}
_UNKNOWN_PROTOCOL: Final = """The paper's protocol and settings are unknown, and this system is
    rebuilt from memory of its own paper."""


def stored_results_of(agent: str) -> Callable[[Studies], Exhibit]:
    """Of BACS, PEPACS or BEACS."""

    def exhibit(studies: Studies) -> Exhibit:
        sections = dict[str, Pairs]()
        rows = [row for row in published.table("orhand") if row["agent"] == agent]
        for slip, heading in _SECTIONS.items():
            results = {result.task: result for result in studies.orhand(agent, slip)}
            sections[heading] = {
                (row["maze"], column): pair
                for row in rows
                if float(row["slip"]) == slip
                for column, pair in _cells(row, results[row["maze"]]).items()
            }
        return side_by_side(_method(results[rows[-1]["maze"]]), sections)

    return exhibit


def _method(result: Result) -> str:
    protocol = ORHAND_PROTOCOL
    return f"""The published figures are Orhand's stored results, of 30 runs. Ours are from
        {result.runs} runs with --as-published, of {protocol.trials:,} explore trials, compaction,
        and {protocol.final_trials:,} trials that learn only rewards. Every trial is cut at
        {ORHAND_CAP} steps. Steps are the mean of the last {_ENDING} trials ± the standard deviation
        over runs, so by chance they can be below φ*, the least mean of any agent with the same
        percepts and noise. c is the median run's with learning frozen. † marks a figure that counts
        some trial or walk at the cap. Our knowledge counts each cell, and theirs each percept."""


def _cells(row: published.Row, result: Result) -> dict[str, Pair]:
    steps = _last_steps(result)
    theirs = float(row["steps"])
    agrees = abs(steps.value - theirs) <= max(0.1 * theirs, 2 * float(row["steps_sd"]))
    criterion = "within 10% or two of the published standard deviations"
    explored = (
        run.curve["rules"][run.curve["trial"].index(result.trials)] for run in result.history
    )
    knowledge = 100 * fmean(result.values("knowledge"))
    return {
        "steps": Pair(row["steps"], steps, agrees, criterion, f"±{row['steps_sd']}"),
        "φ*": Pair(ours=phi_star(result)),
        "c": _frozen(result),
        "knowledge, %": Pair(row["knowledge"], Cell(knowledge, ".1f")),
        "rules": Pair(row["rules"], Cell(fmean(explored), ".0f")),
        "compacted": Pair(row["compacted_rules"], _rules(result)),
    }


def _last_steps(result: Result) -> Cell:
    trials = [run.exploit_steps[-_ENDING:] for run in result.history]
    means = list(map(fmean, trials))
    capped = any(result.walk_cap in steps for steps in trials)
    return Cell(fmean(means), ".2f", error=stdev(means), capped=capped)


def _rules(result: Result) -> Cell:
    return Cell(fmean(result.values("rules")), ".0f")


def _frozen(result: Result) -> Pair:
    capped = median(result.values("cut_share")) >= RARELY
    correctness = median(result.values("correctness"))
    return unpublished(correctness, ".2f", sampled=bool(result.sampled_runs), capped=capped)


def acs_and_macs(studies: Studies) -> Exhibit:
    column, learnt = Pairs(), Pairs()
    for row in (row for row in published.table("agentp-table-8") if row["ACS"]):
        maze = row["maze"]
        steps, rules = published.steps_and_size(row["ACS"])
        result = studies.classifier_system(maze, "acs-sequences", ACS_PROTOCOL)
        pair = within(steps, _last_steps(result), 0.03, share=True)
        column[maze, "steps"] = pair.because(_UNKNOWN_PROTOCOL)
        column[maze, "φ*"] = Pair(ours=phi_star(result))
        column[maze, "c"] = _frozen(result)
        column[maze, "rules"] = Pair(rules, _rules(result))
    for agent, protocol in (("acs-full", ACS_PROTOCOL), ("macs", Protocol(every=1000))):
        for maze in ("mazef3", "maze4"):
            cells = _learns_it_all(studies.classifier_system(maze, agent, protocol))
            learnt |= {(f"{maze}, {agent}", name): pair for name, pair in cells.items()}
    return side_by_side(
        f"""Ours are from {result.runs} runs. Both forms of ACS have {ACS_PROTOCOL.trials:,}
        explore trials and then {ACS_PROTOCOL.final_trials:,} that learn only rewards. MACS has the
        evaluator's usual trials. Steps are the mean of the last {_ENDING} exploit trials ± the
        standard deviation over runs. c is the median run's with learning frozen. † marks a figure
        that counts some trial or walk at the cap.""",
        {"ACS with behavioural sequences, beside Table 8": column, "Without aliasing": learnt},
    )


def _learns_it_all(result: Result) -> dict[str, Pair]:
    assert result.phi
    steps = _last_steps(result)
    near = claim(steps.value <= 1.05 * result.phi, f"{steps.value / result.phi - 1:+.1%}")
    knowing = result.values("knowledge").count(1)
    return {
        "runs that know every move": unpublished(f"{knowing} of {result.runs}"),
        "φ": unpublished(result.phi, ".2f"),
        "steps": Pair(ours=steps),
        "within 5% of φ": replace(near, published=""),
        "c": _frozen(result),
        "rules": Pair(ours=_rules(result)),
    }
