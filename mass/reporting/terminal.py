"""One profile in the terminal."""

from collections.abc import Iterator, Sequence

from rich.console import Group, RenderableType
from rich.padding import Padding
from rich.table import Table
from rich.text import Text

from mass.complexity.aliasing import CELL_TYPES
from mass.complexity.profile import AliasingState, Profile
from mass.escaping import printable
from mass.maze.maze import Maze
from mass.rendering.terminal import TYPE_STYLES, draw, drawn_width
from mass.reporting.figures import counted, reading
from mass.reporting.statements import statements

_TALLEST_DRAWN = 60
_STATES_LISTED, _CELLS_LISTED = 12, 4


def profile_view(maze: Maze, profile: Profile, width: int) -> RenderableType:
    """The maze with its aliasing cells marked, and its figures, for a terminal so wide."""
    title = Text.assemble((printable(profile.name), "bold"), f"  {printable(profile.source)}")
    title.rstrip()
    read_as = Text(f"read as {reading(maze.dialect, maze.toroidal, maze.moves)}", "dim")
    blocks = (
        Padding(block, (1, 0, 0, 2), expand=False) for block in _map(maze, profile, width - 2)
    )
    return Group(title, read_as, *blocks, "", _figures(profile))


def _map(maze: Maze, profile: Profile, width: int) -> Iterator[RenderableType]:
    states = profile.aliasing_states or ()
    roomy = max(3, len(str(len(states))) + 1)
    cell_width = next((each for each in (roomy, 1) if drawn_width(maze, each) <= width), 0)
    if not cell_width or len(maze.cells) > _TALLEST_DRAWN:
        yield Text("(too large to draw here)", "dim")
    else:
        marks = {
            cell: (
                str(label) if cell_width > 1 else "p123"[CELL_TYPES.index(kind) - 1],
                TYPE_STYLES[kind],
            )
            for label, state in enumerate(states, 1)
            for cell, kind in zip(state.cells, state.cell_types, strict=True)
        }
        yield draw(maze, marks, cell_width)
        if cell_width == 1 and states:
            yield Text("Aliasing cells are marked by type: p pseudo, 1 I, 2 II, 3 III.", "dim")
    if states:
        yield _legend(states, labelled=cell_width > 1)


def _legend(states: Sequence[AliasingState], *, labelled: bool) -> Table:
    """The hardest states first."""
    table = Table(box=None, pad_edge=False, header_style="dim")
    for heading in ["mark"] * labelled + ["type", "percept", "cells (row, column)"]:
        table.add_column(heading)
    ranked = sorted(enumerate(states, 1), key=lambda each: -CELL_TYPES.index(each[1].type))
    for label, state in ranked[:_STATES_LISTED]:
        cells = " ".join(map(str, state.cells[:_CELLS_LISTED]))
        if state.valency > _CELLS_LISTED:
            cells += f" and {state.valency - _CELLS_LISTED:,} more"
        mark = Text.assemble((f"{label:^3}", TYPE_STYLES[state.type]))
        table.add_row(*[mark] * labelled, state.type, Text(state.percept), Text(cells))
    if len(states) > _STATES_LISTED:
        more = counted(len(states) - _STATES_LISTED, "more state")
        table.caption, table.caption_justify = f"and {more}; --format json lists them all", "left"
    return table


def _figures(profile: Profile) -> Table:
    table = Table(box=None, pad_edge=False, show_header=False, padding=(0, 2, 0, 0))
    table.add_column(no_wrap=True)
    table.add_column(no_wrap=True)
    table.add_column(justify="right", style="bold", no_wrap=True)
    table.add_column(style="dim")
    for heading, group in statements(profile).items():
        if table.row_count:
            table.add_row()
        table.add_row(Text(heading, "bold"))
        for name, symbol, value, remark in group:
            table.add_row(Text(f"  {name}"), Text(symbol), Text(value), Text(remark))
    return table
