"""The leaderboard: an entry for each learner or policy on each maze, and their ranking."""

import csv
from collections.abc import Container, Iterable, Iterator, Mapping, Sequence
from importlib.resources import files
from math import floor
from statistics import fmean, geometric_mean
from typing import Final, NamedTuple, get_type_hints

import numpy as np
from matplotlib.colors import LogNorm
from matplotlib.figure import Figure

from mass.errors import MazeError, blaming
from mass.experiments.policies import policy_source
from mass.experiments.results import Result, Run
from mass.experiments.score import results_of, score
from mass.maze.maze import Maze
from mass.papers.exhibit import Exhibit
from mass.papers.studies import Studies
from mass.problem.conditions import Conditions
from mass.show.tables.table import Cell, Table, figures, words
from mass.show.wording.phrases import SAMPLED_NOTE, span
from mass.utils.iterables import grouped
from mass.utils.processes import Died, Request, in_child

SLIPS: Final = {0.0: "Without slip", 0.25: "With 25% slip"}  # by effector noise
_NEAR: Final = 1.05  # c over φ*
_FAIR: Final = 1.25
RARELY: Final = 0.0005  # a share of walks that would be printed as none

_INTRODUCTION = """Each learner has its default settings, and its own protocol, as in mass
    evaluate. ACS is the reduced form that Kozlowski and
    Unold ran, which does not credit the rule that earns a reward. Q-learning is the one behind ψ,
    which explores little once rewarded. To add your own agent or policy, run mass leaderboard."""


class Entry(NamedTuple):
    """One learner on one maze. A run that failed counts as one whose walks never arrive."""

    maze: str
    agent: str
    effector_noise: float
    phi_star: float  # its lower bound, unless `phi_star_proven`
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
    fall_share_mean: float = 0.0
    shortfall: str = ""  # what to say if it was given less than it needs

    @property
    def is_capped(self) -> bool:
        return self.cut_share_mean >= RARELY


Ranked = Mapping[str, Sequence[Entry]]  # by learner, the best first


def entry_of(result: Result) -> Entry:
    assert result.phi_star_bounds, "every built-in maze has bounds on φ*"
    assert result.walk_cap
    least = result.phi_star or result.phi_star_bounds[0]
    cap = result.walk_cap
    slip = float(result.conditions["effector_noise"])
    stuck = Run(run=0, correctness=cap, cut_share=1)
    runs = [stuck if run.error else run for run in result.history]

    def mean(measure: str) -> float:
        return fmean(getattr(run, measure) or 0 for run in runs)

    def lost_share(run: Run) -> float:
        """A higher cap would raise c by these walks. Under slip the best plan may fall as well."""
        return (run.cut_share or 0) + (0 if slip else run.fall_share or 0)

    def within(ratio: float) -> int:
        near = (run for run in runs if (run.correctness or cap) <= ratio * least)
        return sum(lost_share(run) < RARELY for run in near)

    return Entry(
        maze=result.task,
        agent=result.agent,
        effector_noise=slip,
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
        fall_share_mean=round(mean("fall_share"), 4),
        shortfall=result.shortfall or "",
    )


def stored_entries() -> list[Entry]:
    """Those of the built-in learners, as `mass reproduce leaderboard` last made them."""
    lines = (files("mass.reports") / "leaderboard.csv").read_text("utf-8").splitlines()
    kinds = get_type_hints(Entry)
    return [Entry(**{k: kinds[k](v) for k, v in row.items()}) for row in csv.DictReader(lines)]


def scored(name: str, mazes: Sequence[Maze], seed: int) -> list[Result]:
    """`name` is `module:function`: a policy, or what gives one as `mass.expert` does.

    It is scored in a process of its own, so that it cannot end the command.
    """
    request = Request.to_call(lambda: list(_scored(name, mazes, seed)), name, may_fork=True)
    results: list[Result] | Died = in_child(request)
    if isinstance(results, Died):
        raise MazeError(f"{name}: its process {results.cause}")
    return results


def _scored(name: str, mazes: Sequence[Maze], seed: int) -> Iterator[Result]:
    source = policy_source(name)
    for slip in SLIPS:
        for maze in mazes:
            with blaming(name):
                try:
                    policy = source.policy_for(maze, Conditions(effector_noise=slip))
                    made = score(policy, maze, agent=name, seed=seed, effector_noise=slip)
                except MazeError:
                    raise
                except BaseException as error:  # `sys.exit` too
                    raise MazeError(f"{maze.name}: {type(error).__name__}: {error}") from error
            yield from results_of([made])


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
        arriving=1 - fmean(entry.cut_share_mean + entry.fall_share_mean for entry in entries),
        closeness=1 / _over_phi_star(entries).value,
    )


def _over_phi_star(entries: Sequence[Entry]) -> Cell:
    """The geometric mean of c / φ* over these mazes."""
    ratios = [entry.correctness_over_phi_star_mean for entry in entries]
    return Cell(
        geometric_mean(ratios) if len(ratios) > 1 else ratios[0],
        ".2f",
        sampled=any(entry.sampled_runs for entry in entries),
        capped=any(entry.is_capped for entry in entries),
        short=any(entry.shortfall for entry in entries),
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
            figures("c / φ*", map(_over_phi_star, learners.values())),
            figures("trials", cost("trials", ",.0f")),
            figures("env steps", cost("steps_mean", ",.0f")),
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
    if fallen := dict.fromkeys(entry.maze for entry in entries if entry.fall_share_mean >= RARELY):
        yield (
            f"On {', '.join(fallen)} some walks fall, by meeting an enemy. They do not arrive, and "
            "cost as much in c as a walk that is cut. Under slip the best plan may fall too, so a "
            "run that falls can still count as near φ*."
        )
    yield from dict.fromkeys(f"§: {e.agent} {e.shortfall}." for e in entries if e.shortfall)
    if failed := dict.fromkeys(f"{e.agent} on {e.maze}" for e in entries if e.failed_runs):
        yield (
            "A run that fails or gives up counts as never arriving, with no steps or seconds. "
            f"Some did: {', '.join(failed)}."
        )
    if any(entry.sampled_runs for entry in entries):
        yield SAMPLED_NOTE
    if bounded := dict.fromkeys(entry.maze for entry in entries if not entry.phi_star_proven):
        yield (
            f"With slip, φ* has only bounds on {', '.join(bounded)}. The lower one stands for it, "
            "so a ratio there may be too high, and is never too low."
        )


def leaderboard(studies: Studies) -> Exhibit:
    entries = [entry_of(result) for slip in SLIPS for result in studies.leaderboard(slip)]
    boards = {heading: ranked(entries, slip) for slip, heading in SLIPS.items()}
    return Exhibit(
        " ".join([_INTRODUCTION, *legend(entries)]),
        {heading: ranking(board, "learner") for heading, board in boards.items()}
        | {f"{heading}: c / φ* on each maze": _by_maze(board) for heading, board in boards.items()},
        Table.of_records(entry._asdict() for entry in entries).text("csv"),
        pictures={"": _heat_maps(boards)},
    )


def _by_maze(learners: Ranked) -> Table:
    mazes = next(iter(learners.values()))
    optima = (Cell(e.phi_star, ".2f" if e.phi_star_proven else _at_least) for e in mazes)
    ratios = (
        figures(agent, (_over_phi_star([each]) for each in own)) for agent, own in learners.items()
    )
    return Table([words("maze", (each.maze for each in mazes)), figures("φ*", optima), *ratios])


def _at_least(bound: float) -> str:
    return f"≥ {floor(100 * bound) / 100:.2f}"


def _heat_maps(boards: dict[str, Ranked]) -> Figure:
    """The mazes run from the easiest to the hardest, in one order for all."""
    ratios = np.array(
        [
            [[entry.correctness_over_phi_star_mean for entry in own] for own in board.values()]
            for board in boards.values()
        ]
    )
    order = np.argsort(np.log(ratios).mean(axis=(0, 1)), kind="stable")
    figure = Figure(figsize=(10, 10.5), layout="constrained")
    scale = LogNorm(1, ratios.max())
    panels = figure.subplots(len(boards), sharex=True)
    for panel, (heading, board), own in zip(panels, boards.items(), ratios, strict=True):
        image = panel.imshow(own[:, order], cmap="YlGnBu", norm=scale, aspect="auto")
        mazes = [next(iter(board.values()))[at].maze for at in order]
        panel.set_xticks(range(len(mazes)), mazes, rotation=90)
        panel.set_yticks(range(len(board)), board)
        panel.set_title(heading)
    ticks = [1, 2, 5, 10, 20]
    label = "c / φ* (some capped)"
    figure.colorbar(image, ax=panels, label=label, ticks=ticks, format="{x:g}", shrink=0.5)
    return figure
