"""Sarsa(λ) with each window, beside the window that MASS finds to be needed."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from math import ceil
from statistics import geometric_mean
from typing import Final

from matplotlib.figure import Figure

from mass.generation.generate import generate
from mass.maze.maze import Maze
from mass.papers.exhibit import Exhibit
from mass.papers.leaderboard import Entry, entry_of
from mass.papers.studies import Studies, built_in
from mass.show.tables.table import Cell, Table, figures, words
from mass.utils.iterables import grouped

WINDOWS: Final = range(1, 9)
_BEYOND: Final = 3  # the most by which a window is longer than is needed
_CORRIDORS: Final = (1, 3, 5)  # of the T-mazes
_ACROSS: Final = 6  # panels

_INTRODUCTION: Final = """The learner sarsa, with its defaults and a window of {first} to {last}
    percepts, but at most {beyond} more than is needed, on each built-in maze that needs memory and
    on three T-mazes. Each figure is c / φ*:
    the mean steps of the greedy policy after {trials:,} trials, over the optimum's, as the mean of
    {runs} runs. The bold one is at the window that MASS proves to be the shortest with which a
    deterministic policy is optimal."""
_CAPPED: Final = "†: some walks are cut or fall, and count as the cap."


def _t_mazes() -> Iterator[Maze]:
    for length in _CORRIDORS:
        [maze] = generate(cues=1, length=length)
        yield replace(maze, name=f"t-maze-{length}")


def windows(studies: Studies) -> Exhibit:
    mazes = [*built_in(), *_t_mazes()]
    profiles = studies.profiles(mazes, memory=True, quick=True)
    needed = {each.name: each.window_to_be_optimal or 1 for each in profiles}
    results = []
    for window in WINDOWS:
        chosen = [each for each in mazes if max(1, window - _BEYOND - 1) < needed[each.name]]
        results += studies.windows(chosen, f"sarsa[window={window}]") if chosen else []
    return exhibit_of(grouped(map(entry_of, results), lambda entry: entry.maze), needed)


def exhibit_of(rows: dict[str, list[Entry]], needed: dict[str, int]) -> Exhibit:
    rows = dict(sorted(rows.items(), key=lambda item: needed[item[0]]))
    first = next(iter(rows.values()))[0]
    introduction = _INTRODUCTION.format(
        first=WINDOWS[0], last=WINDOWS[-1], beyond=_BEYOND, trials=first.trials, runs=first.runs
    )
    records = (
        {"window": window, "window_to_be_optimal": needed[maze]} | entry._asdict()
        for maze, row in rows.items()
        for window, entry in enumerate(row, WINDOWS[0])
    )
    tables = {
        "Around the window that is needed": _summary(rows, needed),
        "Each maze": _by_maze(rows, needed),
    }
    return Exhibit(
        introduction, tables, Table.of_records(records).text("csv"), {"": _panels(rows, needed)}
    )


def _ratio(entries: Sequence[Entry]) -> Cell:
    ratios = [each.correctness_over_phi_star_mean for each in entries]
    is_capped = any(each.is_capped or each.fall_share_mean for each in entries)
    return Cell(
        geometric_mean(ratios),
        ".2f",
        sampled=any(each.sampled_runs for each in entries),
        capped=is_capped,
    )


def _summary(rows: dict[str, list[Entry]], needed: dict[str, int]) -> Table:
    """On the mazes that have all four of these windows."""
    offsets = {"one shorter": -1, "that needed": 0, "one longer": 1, "two longer": 2}
    whole = [maze for maze in rows if needed[maze] + max(offsets.values()) in WINDOWS]
    groups = [
        [rows[maze][WINDOWS.index(needed[maze] + by)] for maze in whole] for by in offsets.values()
    ]
    near = (
        Cell(sum(each.runs_within_5_percent for each in own), out_of=sum(each.runs for each in own))
        for own in groups
    )
    columns = [
        words("window", offsets),
        figures("c / φ*", map(_ratio, groups)),
        figures("runs within 5% of φ*", near),
    ]
    return Table(
        columns, [f"The geometric mean over the {len(whole)} mazes that have all four. {_CAPPED}"]
    )


def _by_maze(rows: dict[str, list[Entry]], needed: dict[str, int]) -> Table:
    ratios = (
        figures(
            str(window),
            (
                _ratio([row[at]])._replace(best=window == needed[maze]) if at < len(row) else ""
                for maze, row in rows.items()
            ),
        )
        for at, window in enumerate(WINDOWS)
    )
    return Table([words("maze", rows), figures("needed", (needed[maze] for maze in rows)), *ratios])


def _panels(rows: dict[str, list[Entry]], needed: dict[str, int]) -> Figure:
    down = ceil(len(rows) / _ACROSS)
    figure = Figure(figsize=(11, 0.6 + 2 * down), layout="constrained")
    panels = figure.subplots(down, _ACROSS, sharex=True, sharey=True, squeeze=False).ravel()
    for panel, (maze, row) in zip(panels, rows.items(), strict=False):
        panel.axvline(needed[maze], color="0.45", linestyle="--", linewidth=1)
        panel.plot(
            WINDOWS[: len(row)],
            [each.correctness_over_phi_star_mean for each in row],
            "o-",
            markersize=4,
        )
        panel.set(title=maze, yscale="log", xticks=WINDOWS)
        panel.set_yticks([1, 2, 5, 10], ["1", "2", "5", "10"])
        panel.minorticks_off()
        panel.grid(axis="y", color="0.9")
    for panel in panels[len(rows) :]:
        panel.set_visible(False)
    figure.supxlabel(
        "Sarsa's window, in percepts, without noise. The dashed line is the window needed to be "
        "optimal."
    )
    figure.supylabel("c / φ* (some capped)")
    return figure
