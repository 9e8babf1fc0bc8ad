"""The web page of several mazes or POMDPs."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any, Final, NamedTuple
from urllib.parse import quote

from mass.defaults import MAZE_TYPES
from mass.experiments.labels import files_apart
from mass.maze.maze import Maze
from mass.measures.options import Measuring
from mass.measures.profile import Profile
from mass.show.maps.board import Board
from mass.show.maps.layout import caption, legend, stacked
from mass.show.maps.maps import Atlas
from mass.show.maps.picture import keys_of
from mass.show.maps.scene import svg_text
from mass.show.pages.maze import is_drawable
from mass.show.pages.published import figure_text, measures_of
from mass.show.tables.flat import flat
from mass.show.tables.pomdps import pomdp_table
from mass.show.tables.profiles import profile_table
from mass.show.tables.table import Cell, Table, words
from mass.show.wording import difficulty, glossary
from mass.show.wording.phrases import counted, listed, type_name
from mass.show.wording.subjects import unseen_rules
from mass.utils.escaping import printable
from mass.utils.iterables import grouped

_MOST_ON_SHOW: Final = 5000
_MOST_AS_PATHS: Final = 1000  # cells of a picture; a bitmap of more is the smaller
_TILE_ROOM: Final = 240
_LEGEND_WIDTH: Final = 300
_HARDEST: Final = 3  # mazes that are named for each measure


class Entry(NamedTuple):
    maze: Any  # a Maze or a POMDPModel
    profile: Any  # a Profile or a POMDPProfile, to match
    measuring: Measuring
    path: str | None = None  # of its file


def set_content(entries: Sequence[Entry]) -> dict[str, object]:
    names = files_apart([each.maze.name for each in entries], [each.path for each in entries])
    entries = [
        entry._replace(profile=replace(entry.profile, name=name))
        for entry, name in zip(entries, names, strict=True)
    ]
    mazes = [entry for entry in entries if isinstance(entry.maze, Maze)]
    pomdps = [entry.profile for entry in entries if not isinstance(entry.maze, Maze)]
    counts = {"maze": len(mazes), "POMDP": len(pomdps)}
    return {
        "title": " and ".join(counted(count, kind) for kind, count in counts.items() if count),
        "mazes": _of_mazes(mazes) if mazes else None,
        "pomdps": pomdp_table(pomdps) if pomdps else None,
        "notes": [f"{each.profile.name}: {note}" for each in entries for note in each.maze.notes],
    }


def _of_mazes(mazes: Sequence[Entry]) -> dict[str, object]:
    from mass.show.charts.common import inline_svg
    from mass.show.charts.complexity import complexity_chart

    profiles = [entry.profile for entry in mazes]
    grades = list(map(difficulty.grade, profiles))
    links = {each.name: f"#maze={quote(printable(each.name))}" for each in profiles}
    chart = complexity_chart(profiles, links=links)
    assert chart
    tiles = []
    keys = set()
    for index, (maze, profile, *_) in enumerate(mazes[:_MOST_ON_SHOW]):
        if is_drawable(maze):
            picture = Atlas.of(maze).aliasing()
            keys |= set(keys_of(picture))
            tile = Board.fitting(picture, _TILE_ROOM).framed()
            tiles.append((index, profile.name, svg_text(tile, picture.title, _MOST_AS_PATHS)))
    rules = grouped((entry.maze for entry in mazes), unseen_rules)
    sentences = [
        f"With {text}" + (f": {listed((each.name for each in own), 8)}." if len(rules) > 1 else ".")
        for text, own in rules.items()
        if text
    ]
    remark = [caption(list(map(printable, sentences)), _LEGEND_WIDTH)] if sentences else []
    return {
        "count": len(mazes),
        "links": list(links.values()),
        "grades": listed(
            f"{count:,} {'is' if count == 1 else 'are'} {word.lower()}"
            for word, count in Counter(each.word for each in grades).most_common()
        ),
        "types": _types(profiles),
        "hardest": list(_hardest(profiles)),
        "verdicts": [f"{each.word}: {each.reason}." for each in grades],
        "learning": next((each.q_learning for each in profiles if each.q_learning), None),
        "chart": inline_svg(chart),
        "table": _graded(profile_table(profiles), grades),
        "meanings": glossary.MAZE_COLUMNS | {"difficulty": "By the rule at the top of the page."},
        "tiles": tiles,
        "legend": svg_text(stacked([legend(sorted(keys), _LEGEND_WIDTH), *remark], 8, 0), "legend"),
        "most": _MOST_ON_SHOW,
    }


def _graded(table: Table, grades: Sequence[difficulty.Grade]) -> Table:
    cells = (Cell(each.word.lower(), order=each.level) for each in grades)
    name, *others = table.columns
    return replace(table, keys=1, columns=[name, words("difficulty", cells), *others])


def _types(profiles: Sequence[Profile]) -> str:
    counts = Counter(each.aliasing_type for each in profiles)
    names = {"none": "no look-alikes", "pseudo": "pseudo-aliasing"}
    return listed(
        f"{counts[kind]:,} {'has' if counts[kind] == 1 else 'have'} "
        + names.get(kind, type_name(kind))
        for kind in MAZE_TYPES
        if counts[kind]
    )


def _hardest(profiles: Sequence[Profile]) -> Iterator[tuple[str, list[tuple[int, str, str]]]]:
    """For each measure: its name, and the place, name and figure of the highest."""
    measures = [measures_of(flat(each)) for each in profiles]
    for measure in (glossary.GAP, glossary.PSI, glossary.DISTANCE):
        values = {index: each[measure] for index, each in enumerate(measures) if measure in each}
        if len({figure_text(measure, value) for value in values.values()}) > 1:
            highest = sorted(values, key=lambda index: -values[index])[:_HARDEST]
            named = [(n, profiles[n].name, figure_text(measure, values[n])) for n in highest]
            yield measure, named
