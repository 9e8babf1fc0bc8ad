"""A picture as plain text."""

from collections.abc import Iterator
from functools import cache

import numpy as np

from mass.maze.cells import COMPASS, SYMBOLS, cells_text, cells_where, move_names
from mass.maze.read.text.partitions import drawing_lines
from mass.show.maps.picture import FIRST_TYPE, SIGNS, STUCK, Picture, keys_of, rules_of_play

_ARROWS = dict(zip(COMPASS, "↑↗→↘↓↙←↖", strict=True))


def plain_text(picture: Picture) -> str:
    """The grid, then the legend as comments. The step map is the bare grid, for programs."""
    maze = picture.maze
    if picture.map == "maze":
        return str(maze)
    rows = label_rows(picture)
    if picture.map == "steps":
        return "".join(" ".join(row) + "\n" for row in rows)
    width = picture.longest_label()
    if maze.partitions is None:
        lines = [" ".join(label.rjust(width) for label in row) for row in rows]
    else:
        padded = ([f" {label:>{width}} " for label in row] for row in rows)
        lines = list(drawing_lines(maze, padded, width + 2))
    wraps = "edges wrap" if maze.toroidal else ""
    notes = [picture.title, *_legend(picture), picture.caption, wraps, *rules_of_play(maze)]
    lines += [f"; {note}" for note in notes if note]
    lines += [*coefficient_table(picture), *_chance_table(picture)]
    return "".join(line + "\n" for line in lines)


def label_rows(picture: Picture) -> Iterator[list[str]]:
    """Each cell in a few characters, row by row."""
    signs = [SIGNS.get(shade, ".") for shade in range(256)]
    signs[: len(SYMBOLS)] = SYMBOLS

    @cache
    def with_arrows(sign: str, bits: int) -> str:
        names = move_names(picture.maze.moves)
        arrows = "".join(_ARROWS[name] for move, name in enumerate(names) if bits >> move & 1)
        return arrows + sign if sign == SIGNS[STUCK] else arrows or sign

    for row, shades in enumerate(picture.shades):
        labels = [signs[shade] for shade in shades.tolist()]
        if picture.numbers is not None:
            numbers = picture.numbers[row].tolist()
            labels = [str(number or sign) for number, sign in zip(numbers, labels, strict=True)]
        elif picture.arrows is not None:
            arrows = picture.arrows[row].tolist()
            labels = list(map(with_arrows, labels, arrows))
        yield labels


def coefficient_table(picture: Picture) -> Iterator[str]:
    """A row for each state, with the first of its cells."""
    if picture.coefficients is None:
        return
    state, values, _, percepts = picture.coefficients
    states, first = np.unique(state, return_index=True)
    yield ""
    names = move_names(picture.maze.moves)
    yield f"{'cell':<9} {'percept':<8}" + "".join(f" {name:>8}" for name in names)
    for percept, row, index in zip(percepts, values.tolist(), first[states >= 0], strict=True):
        cell = cells_text([divmod(index, state.shape[1])])
        yield f"{cell:<9} {percept:<8}" + "".join(f" {value:8.4g}" for value in row)


def _chance_table(picture: Picture) -> Iterator[str]:
    """A line for each cell in which the policy tosses a coin."""
    if picture.chances is None or picture.arrows is None:
        return
    names = move_names(picture.maze.moves)
    for row, column in np.argwhere(np.bitwise_count(picture.arrows) > 1).tolist():
        chances = zip(names, picture.chances[row, column].round(2), strict=True)
        yield f"; {row},{column}: " + ", ".join(f"{name} {p:.2f}" for name, p in chances if p)


def _legend(picture: Picture) -> Iterator[str]:
    for shade, text in keys_of(picture):
        if shade in SIGNS:
            yield f"{SIGNS[shade]} {text}"
        elif picture.map == "aliasing" and shade >= FIRST_TYPE and picture.numbers is not None:
            labels = np.unique(picture.numbers[picture.shades == shade]).tolist()
            yield f"{text}: in {' '.join(map(str, labels))}"
        elif shade >= FIRST_TYPE:
            yield f"{text}: at {cells_text(cells_where(picture.shades == shade))}"
