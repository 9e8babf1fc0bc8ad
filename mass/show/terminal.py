"""One profile in the terminal."""

from collections.abc import Iterator, Mapping, Sequence

from rich.console import Group, RenderableType
from rich.padding import Padding
from rich.table import Table
from rich.text import Text

from mass.maze.cells import KIND_NAMES, SYMBOLS
from mass.maze.maze import Maze
from mass.measures.aliasing import CELL_TYPES, TYPE_MEANINGS
from mass.measures.pomdps import POMDPProfile
from mass.measures.profile import AliasingState, Profile
from mass.show.maps.maps import Atlas
from mass.show.maps.picture import FIRST_TYPE
from mass.show.maps.terminal import draw, fitting_cell_width, style_of
from mass.show.tables import pomdps
from mass.show.wording.difficulty import verdict
from mass.show.wording.memory import curve_table
from mass.show.wording.phrases import counted, first_few, reading
from mass.show.wording.statements import Statement, statements
from mass.utils.escaping import printable

_TALLEST_DRAWN = 60
_STATES_LISTED = 12
_CELLS_LISTED = 4
_TOO_LARGE = "It is too large to draw here. For a picture: mass render --map aliasing -o FILE.png"


def profile_view(maze: Maze, profile: Profile, width: int) -> RenderableType:
    """The maze with its aliasing cells marked, and its figures, for a terminal so wide."""
    title = Text.assemble((printable(profile.name), "bold"), f"  {printable(profile.source)}")
    title.rstrip()
    read_as = Text(f"read as {reading(maze)}", "dim")
    figures: list[RenderableType] = [_figures(statements(profile)), "", *_curve(profile)]
    return Group(
        title,
        read_as,
        aliasing_view(maze, profile, width),
        "",
        *figures,
        Text(verdict(profile), "bold"),
    )


def aliasing_view(maze: Maze, profile: Profile, width: int) -> RenderableType:
    """The maze with its aliasing cells marked, and a list of those."""
    blocks = _map(maze, profile, width - 2)
    return Group(*(Padding(block, (1, 0, 0, 2), expand=False) for block in blocks))


def pomdp_view(profile: POMDPProfile) -> RenderableType:
    title = Text.assemble((printable(profile.name), "bold"), "  a POMDP")
    parts: list[RenderableType] = [title, "", _figures(pomdps.statements(profile)), ""]
    parts += _curve(profile)
    table = pomdps.conflict_table(profile, _STATES_LISTED, _CELLS_LISTED)
    if table and not profile.counts_steps:  # There the verdict says what matters of them.
        parts.append(Text(table.text()))
    return Group(*parts, Text(pomdps.verdict(profile), "bold"))


def _curve(profile: Profile | POMDPProfile) -> list[Text]:
    table = curve_table(profile)
    return [Text(table.text())] if table else []


def _map(maze: Maze, profile: Profile, width: int) -> Iterator[RenderableType]:
    states = profile.aliasing_states or ()
    cell_width = 0
    if len(maze.cells) <= _TALLEST_DRAWN and maze.cells.shape[1] <= width:
        picture = Atlas.of(maze).aliasing()
        cell_width = fitting_cell_width(picture, width)
    if cell_width:
        yield draw(picture, cell_width)
    else:
        yield Text(_TOO_LARGE, "dim")
    if cell_width == 1 and states:
        yield Text("Look-alike cells are marked by type: p pseudo, 1 I, 2 II, 3 III.", "dim")
    if states:
        yield _legend(states, labelled=cell_width > 1)
        yield Text(_key(states), "dim")


def _legend(states: Sequence[AliasingState], *, labelled: bool) -> Table:
    """A row for each group of cells that look alike, with the hardest first."""
    table = Table(box=None, pad_edge=False, header_style="dim")
    if labelled:
        table.add_column("mark", overflow="fold")
    for heading in ("type", "percept", "cells that look alike (row, column)"):
        table.add_column(heading, overflow="fold")
    ranked = sorted(enumerate(states, 1), key=lambda each: -CELL_TYPES.index(each[1].type))
    for label, state in ranked[:_STATES_LISTED]:
        cells = first_few(state.cells, _CELLS_LISTED)
        style = style_of(FIRST_TYPE + CELL_TYPES.index(state.type) - 1)
        mark = [Text.assemble((f"{label:^3}", style))] if labelled else []
        table.add_row(*mark, state.type, Text(state.percept), Text(cells))
    if len(states) > _STATES_LISTED:
        more = counted(len(states) - _STATES_LISTED, "more group")
        table.caption = f"and {more}; --format json lists them all"
        table.caption_justify = "left"
    return table


def _key(states: Sequence[AliasingState]) -> str:
    """How to read the legend's percepts and types."""
    seen = "".join(state.percept for state in states)
    types = {state.type for state in states}
    symbols = (
        f"{sign} {kind}" for sign, kind in zip(SYMBOLS, KIND_NAMES, strict=True) if sign in seen
    )
    lines = []
    if seen:
        lines.append(f"A percept is what is seen, clockwise from north: {', '.join(symbols)}.")
    lines.append("A type compares the cells' distances to food, and their best moves:")
    lines += [f"  {name}: {TYPE_MEANINGS[name]}" for name in reversed(CELL_TYPES) if name in types]
    return "\n".join(lines)


def _figures(groups: Mapping[str, Sequence[Statement]]) -> Table:
    table = Table(box=None, pad_edge=False, show_header=False, padding=(0, 2, 0, 0))
    table.add_column(no_wrap=True)
    table.add_column(no_wrap=True)
    table.add_column(justify="right", style="bold", no_wrap=True)
    table.add_column(style="dim")
    for heading, group in groups.items():
        if table.row_count:
            table.add_row()
        table.add_row(Text(heading, "bold"))
        for name, value, remark, symbol in group:
            table.add_row(Text(f"  {name}"), Text(symbol), Text(value.text()), Text(remark))
    return table
