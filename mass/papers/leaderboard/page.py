"""The page with every learner on every built-in maze, against φ*."""

import numpy as np
from matplotlib.colors import LogNorm
from matplotlib.figure import Figure

from mass.papers.exhibit import Exhibit
from mass.papers.leaderboard.entries import (
    SLIPS,
    Ranked,
    entry_of,
    legend,
    over_phi_star,
    ranked,
    ranking,
)
from mass.papers.studies import Studies
from mass.show.tables.table import Cell, Table, figures, words

_INTRODUCTION = """Each learner has its default settings, and the trials that its papers gave it,
    or the evaluator's usual number if that is more. ACS is the reduced form that Kozlowski and
    Unold ran, which does not credit the rule that earns a reward. Q-learning is the one behind ψ,
    which explores little once rewarded. To add your own agent or policy, run mass leaderboard."""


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
    optima = (Cell(e.phi_star, ".2f" if e.phi_star_proven else "≤ {:.2f}".format) for e in mazes)
    ratios = (
        figures(agent, (over_phi_star([each]) for each in own)) for agent, own in learners.items()
    )
    return Table([words("maze", (each.maze for each in mazes)), figures("φ*", optima), *ratios])


def _heat_maps(boards: dict[str, Ranked]) -> Figure:
    """The mazes run from the easiest to the hardest, in one order for all."""
    ratios = np.array(
        [
            [[entry.correctness_over_phi_star_mean for entry in own] for own in board.values()]
            for board in boards.values()
        ]
    )
    order = np.argsort(np.log(ratios).mean(axis=(0, 1)), kind="stable")
    figure, scale = Figure(figsize=(10, 10.5), layout="constrained"), LogNorm(1, ratios.max())
    panels = figure.subplots(len(boards), sharex=True)
    for panel, (heading, board), own in zip(panels, boards.items(), ratios, strict=True):
        image = panel.imshow(own[:, order], cmap="YlGnBu", norm=scale, aspect="auto")
        mazes = [next(iter(board.values()))[at].maze for at in order]
        panel.set_xticks(range(len(mazes)), mazes, rotation=90)
        panel.set_yticks(range(len(board)), board)
        panel.set_title(heading)
    ticks, label = [1, 2, 5, 10, 20], "c / φ* (some capped)"
    figure.colorbar(image, ax=panels, label=label, ticks=ticks, format="{x:g}", shrink=0.5)
    return figure
