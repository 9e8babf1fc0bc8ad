"""What a search found, or what it tried, and how that is shown."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any, Final

from mass.defaults import Format
from mass.experiments.results import Result
from mass.maze.maze import Maze
from mass.measures.profile import as_plain
from mass.problem.conditions import in_words
from mass.show.maps.drawing import render
from mass.show.tables.cells import mean_of
from mass.show.tables.flat import flat
from mass.show.tables.table import Cell, Table, formatted, paragraph, words
from mass.show.tables.tabulate import table_html, text_html
from mass.show.wording.phrases import SAMPLED_NOTE, counted, listed, share, span, steps, type_name
from mass.training.trace import Trace

_STEPS_SHOWN: Final = 12
_TYPES: Final = {"none": "without aliasing", "pseudo": "pseudo-aliased"}


@dataclass(frozen=True, kw_only=True, repr=False)
class Counterexample:
    """What `mass.counterexample` returns. If nothing was found, `maze` and its figures are None.

    Attributes:
        maze: The smallest that was confirmed to defeat the agent.
        runs: The fresh runs that confirmed it, of which `failed_runs` ended too far above φ*.
        minimal: Whether every way of closing a cell was tried. False if the work ran out first.
        mazes_tried: With `runs_made`, `empty_cells_tried` and `types_tried`, what the search did.
        exhausted: Whether it ended because the generator had no more mazes to give.
        result: The fresh runs, as `mass.evaluate` gives them.
        trace: One failing walk, beside the expert's moves, or None if the agent gave none.

    >>> import mass
    >>> found = mass.counterexample(lambda percept, last_action, memory: (2, None))
    >>> found.empty_cells, found.trace.ending
    (1, 'cut')
    """

    agent: str
    maze: Maze | None = None
    empty_cells: int | None = None
    runs: int | None = None
    failed_runs: int | None = None
    minimal: bool | None = None
    tolerance: float
    mazes_tried: int
    runs_made: int
    empty_cells_tried: tuple[int, int]  # the fewest and the most
    types_tried: dict[str, int]  # the mazes of each aliasing type
    mazes_not_judged: int  # because no plan was found to set the agent beside
    mazes_not_confirmed: int  # on which it seemed to fail, until fresh runs were made
    exhausted: bool
    conditions: dict[str, Any]
    trials: int  # of each run; 0 for a policy
    shortfall: str | None  # what the agent was not given, of what it needs
    result: Result | None = None
    trace: Trace | None = field(default=None, compare=False)

    def __repr__(self) -> str:
        return self.text().rstrip("\n")

    def to_dict(self) -> dict[str, Any]:
        """Its object in the JSON output. The maze is its native text."""
        whole = ("maze", "result", "trace")
        record = {k: None if k in whole else as_plain(v) for k, v in vars(self).items()}
        del record["result"]
        of_runs = self.result.to_dict() if self.result else {}
        return record | {
            "maze": self.maze and str(self.maze),
            **{key: of_runs.get(key) for key in ("phi_star", "phi_star_bounds", "sampled_runs")},
            **{key: (of_runs.get(key) or {}).get("mean") for key in ("correctness", "cut_share")},
            "crashed_runs": of_runs.get("failed_runs"),
            "trace": self.trace.records() if self.trace else None,
        }

    def text(self, format: Format = "table") -> str:
        """As "table", "json", "csv", "markdown" or "latex"."""
        if format != "table":
            return formatted(format, self._tables, [self.to_dict()], [flat(self)])
        drawn = [render(self.maze, "aliasing").text()] if self.maze else []
        return "\n".join([paragraph(self.headline()), *drawn, self.details()])

    def headline(self) -> str:
        name = ("§" if self.shortfall else "") + self.agent
        if not (self.result and self.empty_cells):
            return f"No maze was found on which {name} fails."
        return f"{name} fails on this maze of {counted(self.empty_cells, 'empty cell')}."

    def details(self) -> str:
        """What follows the maze in the terminal."""
        walk = [self.trace.table(_STEPS_SHOWN).text()] if self.trace else []
        return "\n".join([*walk, paragraph(" ".join(self._sentences()))])

    def _repr_html_(self) -> str:
        picture = render(self.maze, "aliasing").svg() if self.maze else ""
        walk = table_html(self.trace.table(_STEPS_SHOWN)) if self.trace else ""
        return text_html(self.headline()) + picture + walk + text_html(" ".join(self._sentences()))

    def _tables(self) -> Iterator[Table]:
        summary = {
            "agent": self.agent,
            "empty cells": self.empty_cells,
            "failed runs": Cell(self.failed_runs, out_of=self.runs),
            "mazes tried": self.mazes_tried,
        }
        yield Table(Table.of_records([summary]).columns, [self.headline(), *self._sentences()])
        if self.maze:
            lines = render(self.maze, "aliasing").text().splitlines()
            columns = zip(*(line.split() for line in lines[: len(self.maze.cells)]), strict=True)
            grid = [words(str(number), each) for number, each in enumerate(columns)]
            yield Table(grid, ["Cells with one number look alike."])
        if self.trace:
            yield self.trace.table(_STEPS_SHOWN)

    def _sentences(self) -> Iterator[str]:
        yield (
            f"To fail is to end more than {100 * self.tolerance:g}% above φ*, the least mean steps "
            "of any agent, in most runs."
        )
        if self.result:
            yield from self._on_the_failure(self.result)
        kinds = (
            f"{n:,} {_TYPES.get(kind, type_name(kind))}" for kind, n in self.types_tried.items()
        )
        yield (
            f"Tried: {counted(self.mazes_tried, 'maze')} of {span(self.empty_cells_tried)} empty "
            f"cells ({listed(kinds)}), in {counted(self.runs_made, 'run')}."
        )
        if self.mazes_not_confirmed:
            seeming = counted(self.mazes_not_confirmed, "maze")
            yield f"On {seeming} it seemed to fail, but fresh runs did not confirm that."
        if self.mazes_not_judged:
            yield f"Not judged, for want of φ*: {counted(self.mazes_not_judged, 'maze')}."
        if not self.result:
            further = (
                "The generator had no more" if self.exhausted else "A higher --effort tries more"
            )
            yield f"That does not prove that there is none. {further}."
        if self.trials:
            yield f"Trials in each run: {self.trials:,}."
        if self.conditions:
            yield f"With {in_words(self.conditions)}."
        if self.shortfall:
            yield f"§: it {self.shortfall}."

    def _on_the_failure(self, result: Result) -> Iterator[str]:
        assert result.phi_star_bounds
        lower, upper = map(steps, result.phi_star_bounds)
        optimum = steps(result.phi_star) if result.phi_star else f"from {lower} to {upper}"
        mean = mean_of(result, "correctness")._replace(short=False)
        yield f"Here φ* is {optimum}" + (f", and it takes {mean}." if mean.is_computed else ".")
        if self.runs != 1:
            yield f"It failed in {self.failed_runs} of {self.runs} fresh runs."
        if result.sampled_runs:
            yield SAMPLED_NOTE
        if lost := sum(each.mean for each in (result.cut_share, result.fall_share) if each):
            yield f"†: {share(lost)} of walks never arrive, and count as {result.walk_cap} steps."
        if result.failed_runs:
            yield f"Counted as never arriving: {counted(result.failed_runs, 'run')} that broke off."
        if self.minimal:
            yield "No cell can be closed with the failure still confirmed."
        else:
            yield "The work ran out before every cell was tried; a higher --effort may close more."
