"""A learner's entry on the leaderboard for each maze, and the ranking that the entries give."""

import csv
from collections.abc import Container, Iterable, Iterator, Mapping, Sequence
from importlib.resources import files
from statistics import fmean, geometric_mean
from typing import Final, NamedTuple, get_type_hints

from mass.experiments.results import Result, Run
from mass.show.tables.table import Cell, Table, figures, words
from mass.show.wording.phrases import SAMPLED_NOTE, span
from mass.utils.iterables import grouped

SLIPS: Final = {0.0: "Without slip", 0.25: "With 25% slip"}  # by effector noise
_NEAR: Final = 1.05  # c over φ*
_FAIR: Final = 1.25
RARELY: Final = 0.0005  # a share of walks that would be printed as none


class Entry(NamedTuple):
    """One learner on one maze. A run that failed counts as one whose walks never arrive."""

    maze: str
    agent: str
    effector_noise: float
    phi_star: float  # its upper bound, unless `phi_star_proven`
    phi_star_proven: int
    walk_cap: int
    trials: int  # 0 for a policy that was trained elsewhere
    runs: int
    failed_runs: int
    runs_within_5_percent: int
    runs_within_25_percent: int
    sampled_runs: int
    correctness_mean: float
    correctness_over_phi_star_mean: float
    cut_share_mean: float
    steps_mean: int
    cpu_seconds_mean: float

    @property
    def is_capped(self) -> bool:
        return self.cut_share_mean >= RARELY


Ranked = Mapping[str, Sequence[Entry]]  # by learner, the best first


def entry_of(result: Result) -> Entry:
    assert result.phi_star_bounds, "every built-in maze has bounds on φ*"
    assert result.walk_cap
    least, cap = result.phi_star or result.phi_star_bounds[1], result.walk_cap
    stuck = Run(run=0, correctness=cap, cut_share=1)
    runs = [stuck if run.error else run for run in result.history]

    def mean(measure: str) -> float:
        return fmean(getattr(run, measure) or 0 for run in runs)

    def within(ratio: float) -> int:
        """A run with cut walks never counts, since a higher cap would raise its c."""
        arriving = (run for run in runs if (run.cut_share or 0) < RARELY)
        return sum((run.correctness or cap) <= ratio * least for run in arriving)

    return Entry(
        maze=result.task,
        agent=result.agent,
        effector_noise=float(result.conditions["effector_noise"]),
        phi_star=round(least, 4),
        phi_star_proven=int(result.phi_star is not None),
        walk_cap=cap,
        trials=result.trials + result.final_trials,
        runs=result.runs,
        failed_runs=sum(bool(run.error) for run in result.history),
        runs_within_5_percent=within(_NEAR),
        runs_within_25_percent=within(_FAIR),
        sampled_runs=result.sampled_runs,
        correctness_mean=round(mean("correctness"), 4),
        correctness_over_phi_star_mean=round(mean("correctness") / least, 4),
        cut_share_mean=round(mean("cut_share"), 4),
        steps_mean=round(mean("steps")),
        cpu_seconds_mean=round(mean("cpu_seconds"), 4),
    )


def stored_entries() -> list[Entry]:
    """Those of the built-in learners, as `mass reproduce leaderboard` last made them."""
    lines = (files("mass.reports") / "leaderboard.csv").read_text("utf-8").splitlines()
    kinds = get_type_hints(Entry)
    return [Entry(**{k: kinds[k](v) for k, v in row.items()}) for row in csv.DictReader(lines)]


class _Merit(NamedTuple):
    """What a learner is ranked by. Each field breaks the ties of the one before."""

    near: float  # the share of runs within 5% of φ*
    fair: float  # within 25%
    arriving: float  # the share of walks
    closeness: float  # φ* over c


def ranked(entries: Iterable[Entry], slip: float) -> Ranked:
    learners = grouped((e for e in entries if e.effector_noise == slip), lambda entry: entry.agent)
    return dict(sorted(learners.items(), key=lambda each: _merit(each[1]), reverse=True))


def _merit(entries: Sequence[Entry]) -> _Merit:
    return _Merit(
        near=round(fmean(entry.runs_within_5_percent / entry.runs for entry in entries), 9),
        fair=round(fmean(entry.runs_within_25_percent / entry.runs for entry in entries), 9),
        arriving=1 - fmean(entry.cut_share_mean for entry in entries),
        closeness=1 / over_phi_star(entries).value,
    )


def over_phi_star(entries: Sequence[Entry]) -> Cell:
    """The geometric mean of c / φ* over these mazes."""
    ratios = [entry.correctness_over_phi_star_mean for entry in entries]
    return Cell(
        geometric_mean(ratios) if len(ratios) > 1 else ratios[0],
        ".2f",
        sampled=any(entry.sampled_runs for entry in entries),
        capped=any(entry.is_capped for entry in entries),
    )


def ranking(learners: Ranked, heading: str, newcomers: Container[str] = ()) -> Table:
    """The heading is over the learners' names, of which the newcomers' are in bold."""
    merits = list(map(_merit, learners.values()))

    def cost(field: str, style: str) -> Iterator[Cell]:
        for own in learners.values():
            is_trained_here = own[0].trials > 0
            yield (
                Cell(fmean(getattr(e, field) for e in own), style) if is_trained_here else Cell("")
            )

    return Table(
        [
            words(heading, (Cell(name, best=name in newcomers) for name in learners)),
            figures("within 5%", (Cell(each.near, ".0%") for each in merits)),
            figures("25%", (Cell(each.fair, ".0%") for each in merits)),
            figures("arrive", (Cell(each.arriving, ".0%") for each in merits)),
            figures("c / φ*", map(over_phi_star, learners.values())),
            figures("trials", cost("trials", ",.0f")),
            figures("steps", cost("steps_mean", ",.0f")),
            figures("CPU s", cost("cpu_seconds_mean", ".3f")),
        ]
    )


def legend(entries: Sequence[Entry]) -> Iterator[str]:
    """What the columns and marks of a ranking mean."""
    runs = span(entry.runs for entry in entries if entry.trials)
    yield (
        "c is a learner's mean steps to food with learning frozen, and φ* the least that any agent "
        "with the same percepts and noise can take. Learners are ranked by the share of runs whose "
        "walks arrive and whose c is within 5% of φ*, then within 25%, and then by the share of "
        f"walks that arrive. Mazes: {len({entry.maze for entry in entries})}. Runs on each: {runs}."
    )
    yield (
        "c / φ* is the geometric mean over the mazes. Steps and CPU seconds are those of training "
        "in the mean run, without compiling or measuring."
    )
    if any(entry.is_capped for entry in entries):
        caps = span(entry.walk_cap for entry in entries)
        yield (
            f"†: at least one walk in {1 / RARELY:,.0f} on some maze is cut at {caps} steps and "
            "counted so. A large ratio then says that the learner is often stuck, and no more."
        )
    if failed := dict.fromkeys(f"{e.agent} on {e.maze}" for e in entries if e.failed_runs):
        yield (
            "A run that fails or gives up counts as never arriving, with no steps or seconds. "
            f"Some did: {', '.join(failed)}."
        )
    if any(entry.sampled_runs for entry in entries):
        yield SAMPLED_NOTE
    if bounded := dict.fromkeys(entry.maze for entry in entries if not entry.phi_star_proven):
        yield (
            f"With slip, φ* has only bounds on {', '.join(bounded)}. The upper one stands for it, "
            "so a ratio there can be under 1."
        )
