"""Other classifier systems: the columns of Table 8, and ZCS and XCS beside their authors' runs."""

from collections.abc import Iterator, Sequence
from math import inf
from statistics import mean, median
from typing import Final, NamedTuple

from mass.experiments.metrics import is_capped
from mass.experiments.protocol import MAZE_GAP, Protocol
from mass.experiments.results import Result, by_task
from mass.experiments.run import BAND, WINDOW
from mass.papers import published
from mass.papers.exhibit import (
    Exhibit,
    Pair,
    Pairs,
    claim_of_all,
    findings,
    side_by_side,
    unpublished,
    within,
)
from mass.papers.studies import Studies
from mass.show.tables.table import Cell

_SETTINGS: Final = """The paper's settings were not at hand, and none that we tried reached its
    figure (the manual's page on ZCS and XCS)."""
_COLUMNS: Final = """Steps are those of the last trials, while still learning, as the papers give
    them. Their mean must be within 20% of the published figure or, where
    that is the optimum, their median within 3%. c is with learning frozen. † marks a
    figure that counts some walk at its cap. Trials are those that explore + those of the
    final phase."""


class Replication(NamedTuple):
    """Our runs for one published figure."""

    agent: str
    trials: int
    final_trials: int = 0
    explore_only: bool = False
    is_optimum: bool = False  # whether the published figure is the best possible
    reason: str = ""  # for any difference

    def on(self, maze: str, studies: Studies) -> Result:
        protocol = Protocol(
            trials=self.trials,
            final_trials=self.final_trials,
            explore_only=self.explore_only,
            every=MAZE_GAP,
        )
        return studies.classifier_system(maze, self.agent, protocol)


def _zcs(agent: str, trials: int = 10_000, final_trials: int = 0) -> Replication:
    return Replication(agent, trials, final_trials, explore_only=True)


def _xcsm(maze: str, trials: int = 10_000) -> Replication:
    return Replication(f"xcsm[preset=table8-{maze}]", trials, 1000)


def _xcsmh(maze: str, trials: int = 10_000) -> Replication:
    return Replication(f"xcsmh[preset=table8-{maze}]", trials, 1000, is_optimum=True)


_GATED: Final = _zcs("zcsm[preset=gated]", 30_000, 2000)._replace(is_optimum=True, reason=_SETTINGS)
_ACS: Final = Replication("acs-sequences", 3000, 1000, explore_only=True)
# By maze and column, in the order of the cell's figures.
_TABLE_8: Final = {
    ("woods101", "ZCSM"): (_zcs("zcsm"), _GATED),
    ("woods102", "ZCSM"): (_zcs("zcsm[preset=cliff-ross-woods102]"),),
    ("woods101", "XCSM and XCSMH"): (_xcsm("woods101"), _xcsmh("woods101")),
    ("woods101.5", "XCSM and XCSMH"): (_xcsmh("woods101.5"),),
    ("woods102", "XCSM and XCSMH"): (_xcsm("woods102", 20_000), _xcsmh("woods102", 20_000)),
    ("maze7", "XCSM and XCSMH"): (_xcsm("maze7"), _xcsmh("maze7")),
    **{(maze, "ACS"): (_ACS._replace(is_optimum=True),) for maze in ("woods100", "mazef4")},
    ("e1", "ACS"): (_ACS,),
}
_BY_SOURCE: Final = {
    "Wilson": _zcs("zcs"),
    "Bull and Hurst": _zcs("zcs[preset=bull-hurst]", final_trials=2000),
    "Lanzi and Wilson": _xcsmh("woods102", 20_000)._replace(is_optimum=False),
}
_WITHOUT_ALIASING: Final = {
    **dict.fromkeys(("woods1", "woods2", "maze4", "maze5", "maze6"), "xcs"),
    "woods14": "xcs[preset=long-chains]",
}

OTHER_SYSTEMS: Final = f"""The paper read the other systems' steps off their authors' plots, and
    gives their population limit N or, for ACS, its rules. Few of their settings are known, so most
    of ours are tuned, with one set for each system. {_COLUMNS}"""


def other_systems(studies: Studies) -> dict[str, Pairs]:
    """Table 8's other columns, and what the paper concludes from them."""
    steps = Pairs()
    rivals = []
    for maze, figure, replication in _figures_of_table_8():
        result = replication.on(maze, studies)
        theirs, size = published.steps_and_size(figure)
        cells = _steps(theirs, result, replication)
        cells["N or rules"] = Pair(size, Cell(_size(result), ".0f"))
        steps |= _row(result, cells | _own(result))
        if replication.agent != _ACS.agent:
            rivals.append(result)
    return {"The other systems": steps} | _against_agentp(rivals, studies)


def _figures_of_table_8() -> Iterator[tuple[str, str, Replication]]:
    rows = {row["maze"]: row for row in published.table("agentp-table-8")}
    for (maze, column), replications in _TABLE_8.items():
        for figure, replication in zip(rows[maze][column].split("; "), replications, strict=True):
            yield maze, figure, replication


def _against_agentp(rivals: Sequence[Result], studies: Studies) -> dict[str, Pairs]:
    """AgentP is represented by the worse of its two modes."""
    agentp = by_task(studies.literature)
    pairs = Pairs()
    fewer: dict[str, list[bool]] = {"trials": [], "rules": []}
    for rival in rivals:
        for what, cost_of in (("trials", _convergence), ("rules", _rules)):
            theirs = cost_of(rival)
            own = max(map(cost_of, agentp[rival.task]))
            fewer[what].append(own < theirs)
            pairs |= _row(rival, {what: _cost(theirs), f"AgentP's {what}": _cost(own)})
    heading = f"The median run: trials until c stays within {BAND:.0%} for {WINDOW}, and rules"
    claims = {
        f"AgentP needs fewer {what} than ZCSM, XCSM and XCSMH": claim_of_all(
            cases, "rows, in the worse of its modes"
        )
        for what, cases in fewer.items()
    }
    return {heading: pairs} | findings(claims)


def baselines(studies: Studies) -> Exhibit:
    pairs, defaults = Pairs(), Pairs()
    for row in published.table("classifier-systems"):
        lanzi = Replication(f"xcs[preset=lanzi-{row['maze']}]", 5000)
        replication = _BY_SOURCE.get(row["source"], lanzi)
        result = replication.on(row["maze"], studies)
        assert result.rules
        cells = _steps(row["steps"], result, replication)
        rules = Cell(result.rules.mean, ".0f")
        theirs = row["rules"]
        cells["rules"] = within(theirs, rules, 0.1, share=True) if theirs else Pair(ours=rules)
        pairs |= _row(result, cells | _own(result))
    for maze, agent in _WITHOUT_ALIASING.items():
        result = Replication(agent, 1000).on(maze, studies)
        cells = {"φ": unpublished(result.phi, ".2f"), "rules": unpublished(_rules(result), ".0f")}
        defaults |= _row(result, cells | _own(result))
    return side_by_side(
        f"""XCS's published figures are the means that Lanzi released with xcslib. ZCS's with its
        defaults are read off Wilson's plots. The last two, Bull and Hurst's and Lanzi and Wilson's,
        are from memory of their papers. {_COLUMNS}""",
        {"": pairs, "XCS with our tuned settings": defaults},
    )


def _steps(theirs: str, result: Result, replication: Replication) -> dict[str, Pair]:
    """The mean is held to a published figure, but the median run to one that is the optimum."""
    steps = result.values("online_steps")
    capped = is_capped(result, "online_steps")
    of_all = Cell(mean(steps), ".2f", capped=capped)
    of_one = Cell(median(steps), ".2f", capped=capped)
    if replication.is_optimum:
        pairs = Pair(theirs, of_all), within(theirs, of_one, 0.03, share=True)
    else:
        pairs = within(theirs, of_all, 0.2, share=True), Pair(theirs, of_one)
    by_mean, by_median = (each.because(replication.reason) for each in pairs)
    return {"steps, mean": by_mean, "steps, median run": by_median}


def _own(result: Result) -> dict[str, Pair]:
    """The columns that no paper has."""
    capped = median(result.values("cut_share")) > 0
    final = f" + {result.final_trials:,}" if result.final_trials else ""
    return {
        "c, median run": unpublished(median(result.values("correctness")), ".2f", capped=capped),
        "optimal runs": unpublished(f"{result.optimal_runs} of {result.runs}"),
        "trials": unpublished(f"{result.trials:,}{final}"),
    }


def _row(result: Result, cells: dict[str, Pair]) -> Pairs:
    return {(f"{result.task}, {result.agent}", column): pair for column, pair in cells.items()}


def _size(result: Result) -> float:
    return float(result.settings.get("population") or _rules(result))


def _rules(result: Result) -> float:
    return median(result.values("rules"))


def _convergence(result: Result) -> float:
    return median(run.convergence or inf for run in result.history)


def _cost(count: float) -> Pair:
    return unpublished(count, ",.0f") if count < inf else unpublished("not within the run")
