"""The anticipatory systems for aliased and noisy mazes, beside their published results and φ*."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from statistics import fmean, median, stdev
from typing import Final

from mass.experiments.protocol import Protocol
from mass.experiments.results import Result
from mass.papers import published
from mass.papers.agreement import Pair, claim, within
from mass.papers.exhibit import Exhibit, Pairs, side_by_side
from mass.papers.leaderboard.entries import RARELY
from mass.papers.studies import ACS_PROTOCOL, ORHAND_CAP, ORHAND_PROTOCOL, Studies
from mass.show.wording.phrases import phi_star

_LAST: Final = 500  # trials, whose steps are averaged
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
        {ORHAND_CAP} steps. Steps are the mean of the last {_LAST} trials ± the standard deviation
        over runs, so by chance they can be below φ*, the least mean of any agent with the same
        percepts and noise. c is the median run's with learning frozen. † marks a figure that counts
        some trial or walk at the cap. Our knowledge counts each cell, and theirs each percept."""


def _cells(row: published.Row, result: Result) -> dict[str, Pair]:
    steps, theirs = _last_steps(result), float(row["steps"])
    agrees = abs(fmean(steps) - theirs) <= max(0.1 * theirs, 2 * float(row["steps_sd"]))
    criterion = "within 10% or two of the published standard deviations"
    ours, details = f"{fmean(steps):.2f}", (f"±{row['steps_sd']}", _spread(result))
    explored = (
        run.curve["rules"][run.curve["trial"].index(result.trials)] for run in result.history
    )
    return {
        "steps": Pair(row["steps"], ours, agrees, criterion, *details),
        "φ*": Pair(ours=phi_star(result)),
        "c": _frozen(result),
        "knowledge, %": Pair(row["knowledge"], f"{100 * fmean(result.values('knowledge')):.1f}"),
        "rules": Pair(row["rules"], f"{fmean(explored):.0f}"),
        "compacted": Pair(row["compacted_rules"], f"{fmean(result.values('rules')):.0f}"),
    }


def _last_steps(result: Result) -> Sequence[float]:
    return [fmean(run.exploit_steps[-_LAST:]) for run in result.history]


def _spread(result: Result) -> str:
    is_capped = any(result.walk_cap in run.exploit_steps[-_LAST:] for run in result.history)
    return f"±{stdev(_last_steps(result)):.2f}{' †' if is_capped else ''}"


def _frozen(result: Result) -> Pair:
    capped = "†" if median(result.values("cut_share")) >= RARELY else ""
    sampled = "≈" if result.sampled_runs else ""
    return Pair(ours=f"{sampled}{median(result.values('correctness')):.2f}", our_detail=capped)


def acs_and_macs(studies: Studies) -> Exhibit:
    column, learnt = Pairs(), Pairs()
    for row in (row for row in published.table("agentp-table-8") if row["ACS"]):
        maze, (steps, _, rules) = row["maze"], row["ACS"].partition(" ")
        result = studies.classifier_system(maze, "acs-sequences", ACS_PROTOCOL)
        pair = within(steps, fmean(_last_steps(result)), 2, 0.03, share=True)
        column[maze, "steps"] = replace(pair, our_detail=_spread(result)).because(_UNKNOWN_PROTOCOL)
        column[maze, "φ*"], column[maze, "c"] = Pair(ours=phi_star(result)), _frozen(result)
        column[maze, "rules"] = Pair(rules.strip("()"), f"{fmean(result.values('rules')):.0f}")
    for agent, protocol in (("acs-full", ACS_PROTOCOL), ("macs", Protocol(every=1000))):
        for maze in ("mazef3", "maze4"):
            cells = _learns_it_all(studies.classifier_system(maze, agent, protocol))
            learnt |= {(f"{maze}, {agent}", name): pair for name, pair in cells.items()}
    return side_by_side(
        f"""Ours are from {result.runs} runs. Both forms of ACS have {ACS_PROTOCOL.trials:,}
        explore trials and then {ACS_PROTOCOL.final_trials:,} that learn only rewards. MACS has the
        evaluator's usual trials. Steps are the mean of the last {_LAST} exploit trials ± the
        standard deviation over runs. c is the median run's with learning frozen. † marks a figure
        that counts some trial or walk at the cap.""",
        {"ACS with behavioural sequences, beside Table 8": column, "Without aliasing": learnt},
    )


def _learns_it_all(result: Result) -> dict[str, Pair]:
    assert result.phi
    steps, knowledge = fmean(_last_steps(result)), result.values("knowledge")
    near = claim(steps <= 1.05 * result.phi, f"{steps / result.phi - 1:+.1%}")
    return {
        "runs that know every move": Pair(ours=f"{knowledge.count(1)} of {result.runs}"),
        "φ": Pair(ours=f"{result.phi:.2f}"),
        "steps": Pair(ours=f"{steps:.2f}", our_detail=_spread(result)),
        "within 5% of φ": replace(near, published=""),
        "c": _frozen(result),
        "rules": Pair(ours=f"{fmean(result.values('rules')):.0f}"),
    }
