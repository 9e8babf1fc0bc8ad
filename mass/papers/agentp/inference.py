"""The ways to read the AgentP paper, and the one that comes nearest to its tables."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from statistics import fmean, geometric_mean
from typing import Any, Final, NamedTuple

from matplotlib.figure import Figure

from mass.defaults import RUNS
from mass.experiments.protocol import MAZE_GAP, MAZE_TRIALS, Protocol
from mass.experiments.results import Result, Spread
from mass.papers import published
from mass.papers.agentp.literature import (
    QUICKER,
    always_optimal,
    convergence_pairs,
    correctness_pairs,
    matched,
    on_the_rest,
)
from mass.papers.agentp.new_mazes import (
    draw_points,
    large_pairs,
    over_phi_prime,
    select,
    solved_on_each_side,
)
from mass.papers.exhibit import (
    FINDINGS,
    PUBLISHED_RUNS,
    Exhibit,
    Pairs,
    claim,
    claim_of_all,
    findings,
    side_by_side,
    unpublished,
)
from mass.papers.studies import MODES, Studies, mazes_of, protocol_of
from mass.show.charts.common import add_legend, tidy, use_log_scale
from mass.show.charts.lettering import add_footnote
from mass.show.wording.phrases import NOT_COMPUTED
from mass.utils.settings import value_text

ALL: Final = "all three"
_CRITERION: Final = """The gap between a published figure and ours is their difference over the
    larger of the two, or the plain difference if they are shares. So it runs from 0 to 1, and it is
    1 where no run of ours converged. The quicker mode is taken as the ratio of the two modes'
    trials. A table's gap is the mean of its figures' gaps, and the three tables count equally."""

_EXPLORE_CAPS: Final = (None, 50, 25)
_CHANGE_RUNS: Final = 10
_LARGE_RUNS: Final = 2
_DEFAULT: Final = "default"
_INFERRED: Final = "inferred"
# What each choice means when it is false, and when it is true.
_WORDS: Final = {
    "count_explore": ("only exploit trials count", "explore trials count too"),
    "bumps": ("exploring avoids walls", "exploring bumps into walls"),
    "patience": (
        "a percept splits at once, as in the paper",
        "a split waits for patience and votes",
    ),
    "move_arrows": ("arrows stay, as in the paper", "arrows move"),
    "elimination": ("there is no elimination, as in the paper", "IDs are found by elimination"),
    "whole_trail": (
        "Gradual corrects one step back, as in the paper",
        "Gradual corrects its whole trail",
    ),
    "withdraw_contradicted": (
        "Gradual keeps contradicted IDs, as in the paper",
        "Gradual withdraws contradicted IDs",
    ),
    "keep_valency": (
        "Gradual may lower a valency, as in the paper",
        "Gradual never lowers a valency",
    ),
}


class Reading(NamedTuple):
    """The defaults are those of MASS. Each departure from the paper's algorithm is on if true."""

    count_explore: bool = False
    explore_cap: int | None = None
    bumps: bool = False
    patience: bool = True  # with its votes
    move_arrows: bool = True
    elimination: bool = True
    whole_trail: bool = True
    withdraw_contradicted: bool = True
    keep_valency: bool = True

    @property
    def settings(self) -> dict[str, Any]:
        """Those of AgentP that differ from its defaults."""
        settings = self.changes_from(Reading())
        for key in ("count_explore", "explore_cap"):
            settings.pop(key, None)
        return settings | ({} if self.patience else {"patience": 0, "votes": 1})

    @property
    def trials(self) -> int:
        """However they are counted, a run may make as many trials."""
        return MAZE_TRIALS * (2 if self.count_explore else 1)

    def changes_from(self, other: "Reading") -> dict[str, Any]:
        return {key: value for key, value in self._asdict().items() if value != getattr(other, key)}

    def alternatives(self, choice: str) -> Iterator["Reading"]:
        """The readings that differ from this one in that choice alone."""
        for value in _EXPLORE_CAPS if choice == "explore_cap" else (False, True):
            if value != getattr(self, choice):
                change: dict[str, Any] = {choice: value}
                yield self._replace(**change)

    def on_literature(self, studies: Studies, runs: int) -> list[Result]:
        protocol = self._protocol(every=MAZE_GAP, until_converged=True)
        return studies.agentp_with(self.settings, studies.literature_tasks, protocol, runs)

    def on_large(self, studies: Studies, runs: int) -> list[Result]:
        """Measured only at the end, which is all that Table 16 gives."""
        protocol = self._protocol(every=self.trials)
        return studies.agentp_with(self.settings, studies.large_tasks, protocol, runs)

    def _protocol(self, **rest: Any) -> Protocol:
        return Protocol(
            trials=self.trials,
            count_explore=self.count_explore,
            explore_cap=self.explore_cap,
            **rest,
        )


# Found by `python -m benchmarks.agentp_reading`.
INFERRED: Final = Reading(count_explore=True, explore_cap=50, bumps=True, elimination=False)


class _Trials(NamedTuple):
    """To convergence, on one maze."""

    published: float
    ours: float | None


def gap(theirs: float, ours: float | None) -> float:
    """The gap between two positive figures, from 0 to 1.

    >>> gap(40, 10), gap(10, 40), gap(10, None)
    (0.75, 0.75, 1.0)
    """
    return 1.0 if ours is None else abs(theirs - ours) / max(theirs, ours)


def table_gaps(literature: Sequence[Result], large: Sequence[Result]) -> dict[str, float]:
    """The gap from each table, and last from all three."""
    gaps = {
        "Table 10": fmean(_gaps_10(literature)),
        "Table 11": fmean(_gaps_11(literature)),
        "Table 16": fmean(_gaps_16(large)),
    }
    return gaps | {ALL: fmean(gaps.values())}


def _gaps_10(results: Sequence[Result]) -> Iterator[float]:
    for row, result in matched("agentp-table-10", results):
        optimal = (result.optimal_runs or 0) / result.runs
        yield abs(int(row["optimal_runs"]) / PUBLISHED_RUNS - optimal)
        yield gap(float(row["correctness"]), _mean(result.correctness))
    yield 1 - fmean(always_optimal(results))


def _gaps_11(results: Sequence[Result]) -> Iterator[float]:
    adjusting, gradual = (_trials_by_maze(results, agent) for agent in MODES)
    for maze, first in adjusting.items():
        second = gradual[maze]
        yield from (gap(*first), gap(*second))
        our_ratio = second.ours / first.ours if first.ours and second.ours else None
        yield gap(second.published / first.published, our_ratio)


def _gaps_16(results: Sequence[Result]) -> Iterator[float]:
    rows = published.table("agentp-table-16")
    for agent in MODES:
        theirs, ours = map(fmean, solved_on_each_side(results, agent))
        yield abs(theirs - ours)
        yield gap(*map(fmean, over_phi_prime(rows, results, agent)))


def _trials_by_maze(results: Sequence[Result], agent: str) -> dict[str, _Trials]:
    return {
        result.task: _Trials(float(row["convergence"]), _mean(result.convergence))
        for row, result in matched("agentp-table-11", results)
        if result.agent == agent
    }


def _mean(spread: Spread | None) -> float | None:
    return spread.mean if spread else None


class _Outcome(NamedTuple):
    literature: Sequence[Result]
    large: Sequence[Result]

    def tables(self) -> dict[str, Pairs]:
        correctness = correctness_pairs(self.literature)
        return {
            "Table 10": {at: pair for at, pair in correctness.items() if at[1] != "φ′"},
            "Table 11": convergence_pairs(self.literature),
            "Table 16": large_pairs(self.large),
        }


def inference(studies: Studies) -> Exhibit:
    runs = studies.runs or RUNS
    change_runs, large_runs = min(runs, _CHANGE_RUNS), min(runs, _LARGE_RUNS)

    def outcome(reading: Reading, runs: int) -> _Outcome:
        return _Outcome(reading.on_literature(studies, runs), reading.on_large(studies, large_runs))

    usual = _Outcome(studies.literature, Reading().on_large(studies, large_runs))
    inferred = outcome(INFERRED, runs)
    outcomes = {_DEFAULT: usual, _INFERRED: inferred}
    tables = {name: each.tables() for name, each in outcomes.items()}
    changed = {name: outcome(reading, change_runs) for name, reading in _changes()}
    sections = {"How near each comes": _nearness(outcomes, tables)}
    sections["What the paper finds, under the inferred reading"] = _findings(inferred.literature)
    sections["What each departure does"] = _effects(changed)
    for table, pairs in tables[_INFERRED].items():
        sections[table] = _beside(tables[_DEFAULT][table], pairs)
    choices = "; ".join(_in_words(*each) for each in INFERRED._asdict().items())
    return side_by_side(
        f"""This is an inference, and not what the paper says that it did. A search tried other
        protocols, and AgentP with and without each of our departures from the paper. It kept the
        one reading, for all mazes, that came nearest to these same tables, so agreeing with them
        does not confirm it. In that reading {choices}. Its options are {_options(INFERRED)}.
        {protocol_of(inferred.literature)} On the large mazes, which are not the paper's, each
        reading has {large_runs} runs of full length, and so differs from our Table 16. Only the
        inferred reading is marked ✓ or ✗.""",
        sections,
        {"": _chart(outcomes)},
        {
            "How near each comes": _CRITERION,
            "What each departure does": f"""Each row after the first changes one choice of the
            inferred reading, with {change_runs} runs on each maze of Table 11, so small differences
            are chance. SA is Self-Adjusting and G is Gradual. Trials are ours to converge over the
            paper's: the geometric mean over the mazes that Table 10 leaves out, where any run
            converged. Optimal runs are on all the mazes of Table 11, and c / φ′ is on the large
            ones.""",
        },
    )


def _in_words(choice: str, value: int | None) -> str:
    if choice == "explore_cap":
        return f"explore trials are cut at {f'{value} steps' if value else 'the usual cap'}"
    if_false, if_true = _WORDS[choice]
    return if_true if value else if_false


def _options(reading: Reading) -> str:
    """For `mass evaluate`."""
    options = ["--count-explore"] if reading.count_explore else []
    options.append(f"--trials {reading.trials}")
    if reading.explore_cap:
        options.append(f"--explore-cap {reading.explore_cap}")
    options += (f"--set {key}={value_text(value)}" for key, value in reading.settings.items())
    return " ".join(options)


def _changes() -> Iterator[tuple[str, Reading]]:
    yield "the inferred reading", INFERRED
    for choice in Reading._fields:
        for other in INFERRED.alternatives(choice):
            yield f"but {_in_words(choice, getattr(other, choice))}", other


def _nearness(outcomes: Mapping[str, _Outcome], tables: Mapping[str, dict[str, Pairs]]) -> Pairs:
    pairs = {}
    for name, outcome in outcomes.items():
        for table, gap in table_gaps(*outcome).items():
            own = (pairs for key, pairs in tables[name].items() if table in (key, ALL))
            agree = [bool(pair.agrees) for each in own for pair in each.values()]
            pairs[table, f"{name}: gap"] = unpublished(gap, ".2f")
            pairs[table, f"{name}: figures that agree"] = unpublished(
                f"{sum(agree)} of {len(agree)}"
            )
    return pairs


def _beside(usual: Pairs, inferred: Pairs) -> Pairs:
    """The reasons given for the default's differences do not hold for another reading."""
    pairs = {}
    for (row, column), pair in inferred.items():
        pairs[row, f"{column}: {_DEFAULT}"] = replace(usual[row, column], agrees=None, reason="")
        pairs[row, f"{column}: {_INFERRED}"] = replace(pair, reason="")
    return pairs


def _findings(results: Sequence[Result]) -> Pairs:
    quicker = (pair for (_, key), pair in convergence_pairs(results).items() if key == QUICKER)
    slower = [bool(pair.agrees) for pair in quicker if pair.published == "Self-Adjusting"]
    hard = [result for result in results if result.task in mazes_of("agentp-table-10")]
    adjusting, gradual = (sum(r.optimal_runs or 0 for r in select(hard, agent)) for agent in MODES)
    found = {
        "Gradual is significantly slower wherever Table 11 has it so": claim_of_all(
            slower, "mazes"
        ),
        "Gradual is optimal more often on the mazes of Table 10": claim(
            gradual > adjusting, f"{gradual} runs against {adjusting}"
        ),
    }
    return findings(found | on_the_rest(results))[FINDINGS]


def _effects(changed: Mapping[str, _Outcome]) -> Pairs:
    pairs = Pairs()
    hard = mazes_of("agentp-table-10")
    for name, (literature, large) in changed.items():
        pairs[name, "gap"] = unpublished(table_gaps(literature, large)[ALL], ".2f")
        for agent, mode in zip(MODES, ("SA", "G"), strict=True):
            trials = _trials_by_maze(literature, agent).items()
            ratios = [ours / theirs for maze, (theirs, ours) in trials if ours and maze not in hard]
            results = select(literature, agent)
            optimal = sum(r.optimal_runs or 0 for r in results) / sum(r.runs for r in results)
            excess = (e.mean for r in select(large, agent) if (e := r.correctness_over_phi_prime))
            pairs[name, f"{mode}: trials"] = (
                unpublished(geometric_mean(ratios), ".2f") if ratios else unpublished(NOT_COMPUTED)
            )
            pairs[name, f"{mode}: optimal runs"] = unpublished(optimal, ".0%")
            pairs[name, f"{mode}: c / φ′"] = unpublished(fmean(excess), ".1f")
    return pairs


def _chart(outcomes: Mapping[str, _Outcome]) -> Figure:
    figure = Figure(figsize=(8, 4.6), layout="constrained")
    panels = figure.subplots(1, len(outcomes), sharex=True, sharey=True)
    for panel, (name, outcome) in zip(panels, outcomes.items(), strict=True):
        for agent in MODES:
            trials = _trials_by_maze(outcome.literature, agent).values()
            draw_points(panel, agent, [(theirs, ours) for theirs, ours in trials if ours])
        ends = [10, 1000]
        tidy(panel).plot(ends, ends, "--", color="grey", linewidth=1, label="as published")
        panel.set(title=f"The {name} reading", xlabel="published trials to converge (Table 11)")
        use_log_scale(panel, "x", "y")
    panels[0].set_ylabel("our trials to converge (a point for each maze)")
    add_legend(figure)
    add_footnote(figure, ["AgentP on the mazes of its paper's Table 11, without noise."])
    return figure
